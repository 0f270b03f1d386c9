"""Deciding a claim: ask the kernel for a proof, and hunt for a counterexample."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator, Example
from symreg.kernel.case import Case
from symreg.kernel.ring import MAX_WORK, Ratio
from symreg.kernel.ruling import Problem, Ruling, Tactics, prove
from symreg.kernel.ruling import refute as check_counterexample
from symreg.kernel.setting import Setting
from symreg.search.certificates import certify
from symreg.search.conditions import tidy, written_conditions
from symreg.search.examples import examples, frozen
from symreg.search.probes import AMPLE_SIZES, looks_negative

QUICK_TRIES, MAX_TRIES = 6, 300
SHARE_PER_ATTEMPT = 12
WORK_PER_STEP = 100  # an evaluator's step takes about as long as this much of the kernel's work


def decide(
    claim: t.Relation,
    setting: Setting,
    given: Sequence[t.Relation] = (),
    *,
    refute: bool = True,
    work: int = MAX_WORK,
) -> Ruling:
    """Proved, refuted or undecided. Without `refute`, a false claim is left undecided."""
    problem = Problem(claim, setting, given)
    stream = examples(problem)

    @cache
    def hunt(tries: int) -> Ruling | None:
        return _counterexample(problem, islice(stream, tries), work // WORK_PER_STEP)

    def worth_cases(case: Case, value: Ratio) -> bool:
        """Proof by cases is slowest on what is false, so look for signs of that first."""
        goals = {"=": [value, -value], "!=": []}.get(claim.operator, [value])
        if not given and any(looks_negative(case, goal, AMPLE_SIZES) for goal in goals):
            return False
        return not hunt(QUICK_TRIES)

    tactics = Tactics(
        certify,
        _hints(claim),
        examples=lambda: islice(examples(problem, claim), MAX_TRIES),
        worth_cases=worth_cases,
    )
    for unopened in _plan(problem):
        with suppress(LimitError):
            ruling = prove(problem, tactics, work // SHARE_PER_ATTEMPT, unopened)
            if ruling.status == "proved":
                return _tidied(ruling, problem, unopened)
        if found := hunt(QUICK_TRIES):
            return found if refute else Ruling("undecided", reason="no proof was found")
    ruling = prove(problem, tactics, work)
    if ruling.status == "proved":
        return _tidied(ruling, problem, 0)
    return (refute and (hunt(QUICK_TRIES) or hunt(MAX_TRIES))) or ruling


def _plan(problem: Problem) -> Iterator[int]:
    """The heights up to which names are left unopened, in the short attempts that come first.

    Most equations fall to the plain normal form. Inequalities, and large models, are far easier
    with their names unopened: DW ≤ 4 holds for any sequence, not only for the residuals.
    """
    claim = problem.claim
    moments = (isinstance(part, t.Moment) for part in t.walk(*claim.sides, stop=t.Named))
    if claim.operator == "=" or problem.given or any(moments):
        yield 0
    yield from range(max(side.height for side in claim.sides), 1, -1)


def _tidied(ruling: Ruling, problem: Problem, unopened: int) -> Ruling:
    conditions = [*ruling.conditions, *(written_conditions(problem.claim) if unopened else ())]
    return dataclasses.replace(ruling, conditions=tidy(conditions, problem.setting))


def _counterexample(problem: Problem, tries: Iterator[Example], steps: int) -> Ruling | None:
    for example in tries:
        evaluator = Evaluator(example, problem.setting, steps)
        if ruling := check_counterexample(problem, evaluator):
            assert ruling.counterexample
            found = dataclasses.replace(ruling.counterexample, example=frozen(evaluator))
            return dataclasses.replace(ruling, counterexample=found)
        if (steps := evaluator.steps) <= 0:
            break
    return None


def _hints(claim: t.Relation) -> list[t.Term]:
    """Squares that an inequality may rest on, and that need no more than the claim to be defined.

    Σ(a + b)² goes with a lagged Σ(a − b)². Where Var(a) meets Var(b), or Σa² meets Σb², the
    difference is often that of a − b, as in Pythagoras' theorem.
    """
    if claim.operator == "=":
        return []
    hints: list[t.Term] = []
    for part in t.walk(*claim.sides):
        match part:
            case t.Sum(_, t.Pow(t.Add((a, t.Neg(b)))), lower) if lower != t.ONE and not part.free:
                hints.append(dataclasses.replace(part, body=(a + b) ** 2))
    match [side.value if isinstance(side, t.Named) else side for side in claim.sides]:
        case t.Moment("Var", (a,)), t.Moment("Var", (b,)):
            hints.append(t.Moment("Var", (a - b,)))
        case t.Sum(i, first) as whole, t.Sum(j, second) as other if whole.fields[2:] == other.fields[2:]:
            (weights, a), (_, b) = _squared(first), _squared(t.substitute(second, {j: i}))
            if a and b and i not in other.free:
                hints.append(dataclasses.replace(whole, body=t.multiply(*weights, (a - b) ** 2)))
    return hints


def _squared(summand: t.Term) -> tuple[Sequence[t.Term], t.Term | None]:
    """The w and the a of a summand w a²."""
    *weights, last = summand.factors if isinstance(summand, t.Mul) else (summand,)
    return weights, last.base if isinstance(last, t.Pow) and last.exponent == t.as_term(2) else None
