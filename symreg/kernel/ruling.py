"""Rulings. `prove` and `refute` are the only ways to a verdict other than undecided."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypeVar

from flint import arb, fmpq

from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.case import Bound, Case, Certify
from symreg.kernel.case_splits import Premises, holds, is_plain
from symreg.kernel.evaluation import MAX_STEPS, Evaluator, Example
from symreg.kernel.functions import simplify
from symreg.kernel.hypotheses import ambiguity, general_indices
from symreg.kernel.indices import Unit, new_index
from symreg.kernel.normal_form import Library, NormalForm
from symreg.kernel.numbers import Undefined, as_fraction
from symreg.kernel.ring import MAX_WORK, RationalFunction, Ring, RingFull, Undecided
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.solutions import meeting

# Arithmetic slows with the number of variables, so a proof starts narrow and starts over if full.
WIDTHS = (24, 64, 256)
_EXACT_BITS, _LARGEST_LOG = 2_000, 1_000_000  # of the values that a counterexample can show
T = TypeVar("T")


@dataclass(frozen=True)
class Counterexample:
    """Data on which a claim fails. A side that is irrational or very long is rounded."""

    example: Example
    left: Fraction | Decimal
    right: Fraction | Decimal


@dataclass(frozen=True)
class Ruling:
    status: Literal["proved", "refuted", "undecided"]
    conditions: tuple[t.Relation, ...] = ()
    assumptions: frozenset[Assumption] = frozenset()
    counterexample: Counterexample | None = None
    reason: str = ""


@dataclass(frozen=True)
class Problem:
    claim: t.Relation
    setting: Setting
    given: Sequence[t.Relation] = ()

    @cached
    def ambiguity(self) -> str:
        return ambiguity(self.claim, self.given, self.setting)


@dataclass(frozen=True)
class Tactics:
    """Untrusted help: what it offers is checked.

    `certify` looks for proofs of signs, `hints` are further terms whose signs may be useful,
    and `examples` offers data on which the hypotheses hold and the claim is defined.
    `worth_cases` is asked before a proof by cases is begun.
    """

    certify: Certify
    hints: Sequence[t.Term]
    examples: Iterator[Example]
    worth_cases: Callable[[Case, RationalFunction], bool]


def refute(problem: Problem, evaluator: Evaluator) -> Ruling | None:
    """A refutation, if the evaluator's example meets the hypotheses and breaks the claim."""
    with suppress(Undefined):
        met = not problem.ambiguity and meeting(evaluator, problem.given, None)
        if met and not met.holds(problem.claim):
            sides = (_plain(met.value(side)) for side in problem.claim.sides)
            return Ruling("refuted", counterexample=Counterexample(evaluator.example, *sides))
    return None


def _plain(value: fmpq | arb) -> Fraction | Decimal:
    if isinstance(value, fmpq) and value.height_bits() <= _EXACT_BITS:
        return as_fraction(value)
    if abs(arb(value).abs_upper().log()) > _LARGEST_LOG and not arb(value).contains(0):
        raise Undefined
    return Decimal(0 if arb(value).contains(0) else arb(value).str(15, radius=False))


def prove(
    problem: Problem,
    tactics: Tactics,
    work: int = MAX_WORK,
    unopened: int = 0,
    library: Library | None = None,
) -> Ruling:
    """Proved or undecided. Names up to the height `unopened` are left as unknowns.

    With a library the proof is done in its ring, and raises RingFull if that is too narrow.
    """
    if problem.ambiguity:
        return Ruling("undecided", reason=problem.ambiguity)

    def attempt(ring: Ring) -> Ruling:
        form = NormalForm(Case(ring, tactics.certify), problem.setting, unopened, library)
        return _prove(problem, tactics, form)

    try:
        if library is None:
            return in_ring(attempt, work)
        library.ring.work = work
        return attempt(library.ring)
    except Undecided as obstacle:
        return Ruling("undecided", reason=str(obstacle))


def in_ring(task: Callable[[Ring], T], work: int = MAX_WORK) -> T:
    for width in WIDTHS:
        try:
            return task(Ring(width, work))
        except RingFull:
            continue
        except RecursionError:
            raise LimitError("the claim is nested too deeply: split it up") from None
    raise LimitError(f"the claim has over {WIDTHS[-1]} distinct sums and symbols: split it up")


def _prove(problem: Problem, tactics: Tactics, form: NormalForm) -> Ruling:
    case, claim = form.case, problem.claim
    zeros, restrictions = [], []
    for hypothesis in problem.given:
        value, sign = _against_zero(form, hypothesis, general_indices(hypothesis, claim))
        if sign == "=":
            zeros.append(value)
        else:
            form.assume(value, sign)
            if sign != "!=":
                restrictions.append(Bound(value, sign == ">"))
    value, sign = _against_zero(form, claim, frozenset())
    for condition, needed in form.conditions.items():
        if condition.operator != "!=":
            restrictions.append(Bound(needed, condition.operator == ">"))

    premises = Premises(case, tuple(zeros), tuple(restrictions))
    try:
        for hint in tactics.hints:
            form.of(hint, {})
        plain = is_plain(case, value, sign)
        if not (plain or (tactics.worth_cases(case, value) and holds(premises, value, sign))):
            raise Undecided("no proof was found")
    except LimitError:
        raise Undecided("the search for a proof reached its limit of work") from None
    # What is defined nowhere, or assumes a contradiction, would otherwise be proved.
    doubtful = problem.given or restrictions or form.unopened or not plain
    if doubtful and not _has_witness(problem, tactics):
        raise Undecided(
            "no data were found on which the hypotheses hold and both sides are defined"
            if problem.given
            else "no data were found on which both sides are defined"
        )
    return Ruling("proved", tuple(form.conditions), frozenset(form.errors.used))


def _against_zero(
    form: NormalForm, relation: t.Relation, general: frozenset[t.Index]
) -> tuple[RationalFunction, t.Operator]:
    """The relation as value = 0, value ≠ 0, value ≥ 0 or value > 0."""
    case, ring = form.case, form.ring
    scope: dict[t.Index, RationalFunction] = {}
    for index in sorted(general, key=lambda index: index.letter):
        taken = frozenset().union(*[position.depends for position in scope.values()])
        number = new_index(case, taken, ring.one, case.size)
        scope[index] = case.variable(Unit(True)) if index == t.UNIT else ring.variables[number]
    left, right = form.of(relation.left, scope), form.of(relation.right, scope)
    if relation.operator != "=":
        form.note_sign(relation.left, left)
        form.note_sign(relation.right, right)
    if relation.operator in ("<", "<="):
        return simplify(case, right - left), ">" if relation.operator == "<" else ">="
    return simplify(case, left - right), relation.operator


def _has_witness(problem: Problem, tactics: Tactics) -> bool:
    steps = MAX_STEPS
    for example in tactics.examples:
        evaluator = Evaluator(example, problem.setting, steps)
        with suppress(Undefined):
            if met := meeting(evaluator, problem.given, problem.claim):
                met.gap(problem.claim)
                return True
        if (steps := evaluator.steps) <= 0:
            break
    return False
