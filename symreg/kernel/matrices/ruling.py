"""Rulings on matrices. Only this file makes one that is proved or refuted."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from symreg.errors import LimitError
from symreg.kernel.matrices.evaluation import PRECISION, MatrixEvaluator, MatrixExample
from symreg.kernel.matrices.grids import Grid
from symreg.kernel.matrices.laws import reductions
from symreg.kernel.matrices.population import LimitReduction
from symreg.kernel.matrices.problem import MatrixProblem, letters
from symreg.kernel.matrices.proof import MatrixCertificate, MatrixProof
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.numbers import Undefined, Value, displayed, precision
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Ring, Undecided
from symreg.kernel.ruling import Ruling
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Relation

MAX_WORK = 8_000_000
Shown = tuple[tuple[Fraction | Decimal, ...], ...]


@dataclass(frozen=True)
class Failure:
    """Matrices on which a claim fails. An entry of a side that is irrational is rounded."""

    relation: Relation  # the claim, or for a law what follows from it
    example: MatrixExample
    left: Shown
    right: Shown
    is_skewed: bool  # whether it rests on the example's distribution of the errors


@dataclass(frozen=True)
class MatrixRuling(Ruling):
    """`intercept` says that the proof uses the column of ones."""

    intercept: bool = False
    failure: Failure | None = None


def refute(problem: MatrixProblem, example: MatrixExample) -> MatrixRuling | None:
    """A refutation, if the example meets the hypotheses and breaks the claim."""
    shapes, evaluator = Shapes(), MatrixEvaluator(example, problem.setting)
    for relation in (problem.claim, *problem.given):
        shapes.of_relation(relation)
    with suppress(Undefined), precision(PRECISION):
        if (
            not problem.ambiguity
            and evaluator.meets(problem)
            and not evaluator.holds(problem.claim)
        ):
            first, second = map(evaluator.of, problem.claim.sides)
            left, right = _shown(first, second), _shown(second, first)
            return MatrixRuling(
                "refuted",
                failure=Failure(problem.claim, example, left, right, evaluator.tally.is_skewed),
            )
    return None


def _shown(grid: Grid, other: Grid) -> Shown:
    """Each entry to digits that it has, and where it can be, told apart from the other's."""

    def number(value: Value, beside: Value) -> Fraction | Decimal:
        with suppress(Undefined):
            return displayed(value, beside)[0]
        return displayed(value, abs(value) + 1)[0]

    return tuple(tuple(map(number, *rows)) for rows in zip(grid, other, strict=True))


def prove(
    problem: MatrixProblem, certificate: MatrixCertificate, witnesses: Iterable[MatrixExample]
) -> MatrixRuling:
    """Proved, if the certificate checks and on some witness all hypotheses and conditions hold.

    Without a witness, M⁻¹M = I would be proved, though M has no inverse. A witness needs the
    column of ones only if the proof does: with it, X′X = I leaves one row.
    """

    def check(ring: Ring) -> MatrixProof:
        proof = MatrixProof(problem, certificate, ring)
        if not proof.is_complete:
            raise Undecided("no proof was found")
        return proof

    if problem.ambiguity:
        return MatrixRuling("undecided", reason=problem.ambiguity)
    try:
        form = in_ring(check, MAX_WORK).form
    except Undecided as obstacle:
        return MatrixRuling("undecided", reason=str(obstacle))
    except (LimitError, LookupError):
        return MatrixRuling("undecided", reason="no proof could be checked")
    intercept = certificate.intercept and problem.setting.intercept
    witnessed = replace(problem, setting=replace(problem.setting, intercept=intercept))
    for example in witnesses:
        evaluator = MatrixEvaluator(example, witnessed.setting)
        with suppress(Undefined), precision(PRECISION):
            met = (evaluator.holds_throughout(*condition) for condition in form.conditions)
            if evaluator.meets(witnessed) and _has_rows_enough(problem, evaluator) and all(met):
                conditions = tuple(dict.fromkeys(condition for condition, _ in form.conditions))
                return MatrixRuling(
                    "proved", conditions, frozenset(form.assumptions), intercept=intercept
                )
    reason = (
        "no matrices with n > k were found on which the hypotheses hold and every inverse exists"
    )
    return MatrixRuling("undecided", reason=reason)


def _has_rows_enough(problem: MatrixProblem, evaluator: MatrixEvaluator) -> bool:
    """With a square X, H is I and most slips are true. So n > k, unless n = k is stated."""
    design = problem.setting.design
    sizes = letters(design.rows, design.columns)
    is_stated = any(h.operator == "=" and letters(*h.sides) == sizes for h in problem.given)
    if is_stated or design not in problem.parts:
        return True
    return evaluator.size(design.rows) > evaluator.size(design.columns)


def rule_on_law(
    problem: MatrixProblem,
    certify: Callable[[MatrixProblem], MatrixCertificate | None],
    examples: Callable[[MatrixProblem], Iterable[MatrixExample]],
) -> MatrixRuling:
    """On a claim that a statistic has a law. The two searches offer what is then checked."""

    def proofs(relations: Iterable[Relation]) -> list[MatrixRuling] | None:
        found = []
        for part in (replace(problem, claim=relation) for relation in relations):
            if (certificate := certify(part)) is None:
                return None
            found.append(prove(part, certificate, examples(part)))
        return found if all(each.status == "proved" for each in found) else None

    for reduction in reductions(problem):
        if (premises := proofs(reduction.premises)) is None:
            continue
        conditions = tuple(each for ruling in premises for each in ruling.conditions)
        if reduction.sufficient and (consequences := proofs(reduction.consequences)):
            rulings = [*premises, *consequences]
            return MatrixRuling(
                "proved",
                tuple(dict.fromkeys(each for ruling in rulings for each in ruling.conditions)),
                frozenset({Assumption.NORMAL}).union(*(ruling.assumptions for ruling in rulings)),
                citations=reduction.theorems,
                intercept=any(ruling.intercept for ruling in rulings),
            )
        for consequence in reduction.consequences:
            part = replace(problem, claim=consequence, conditions=conditions)
            if found := next(filter(None, (refute(part, each) for each in examples(part))), None):
                return replace(found, citations=reduction.theorems)
    return MatrixRuling("undecided", reason="no theorem was found that gives this law")


def rule_on_limit(
    problem: MatrixProblem, decide: Callable[[MatrixProblem], MatrixRuling]
) -> MatrixRuling:
    """On a claim with a limit, from rulings on the populations that its rows can come from."""
    assert problem.setting.population
    rulings, assumptions = [], {Assumption.RANDOM_SAMPLE}
    try:
        reduction = LimitReduction(problem, problem.setting.population)
        for consequence in reduction.consequences:
            finite, used = reduction.finite(consequence)
            rulings.append(found := decide(finite))
            assumptions |= used
            if found.failure and reduction.can_be_refuted:
                failure = replace(found.failure, relation=consequence)
                return replace(found, failure=failure, citations=(reduction.theorem,))
            if found.failure:
                raise Undecided("a small population cannot have normal errors")
            if found.status != "proved":
                return found
    except Undecided as obstacle:
        return MatrixRuling("undecided", reason=str(obstacle))
    conditions = [*reduction.conditions, *(each for one in rulings for each in one.conditions)]
    return MatrixRuling(
        "proved",
        tuple(dict.fromkeys(map(reduction.as_written, conditions))),
        frozenset(assumptions),
        citations=(reduction.theorem,),
        intercept=any(ruling.intercept for ruling in rulings),
    )
