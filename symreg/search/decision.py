"""Deciding a claim: ask the kernel for a proof, and hunt for a counterexample."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice

from symreg.kernel import terms as t
from symreg.kernel.case import Case
from symreg.kernel.evaluation import Evaluator, Example
from symreg.kernel.normal_form import Library
from symreg.kernel.ring import MAX_WORK, OutOfWork, RationalFunction, Ring, RingFull
from symreg.kernel.ruling import Problem, Ruling, Tactics, prove
from symreg.kernel.ruling import refute as check_counterexample
from symreg.kernel.setting import Setting
from symreg.search.certificates import certify
from symreg.search.conditions import tidy, written_conditions
from symreg.search.examples import examples, frozen
from symreg.search.hints import hints
from symreg.search.probes import AMPLE_SIZES, looks_negative

QUICK_TRIES, MAX_TRIES = 6, 300
SHARE_PER_ATTEMPT = 12
WORK_PER_STEP = 200  # an evaluator's step takes about as long as this much of the kernel's work
LIBRARY_WIDTH, MAX_ENTRIES, MAX_LIBRARIES = 40, 500, 16

_shelf: dict[int, Library] = {}  # by the identity of the setting, which the library keeps alive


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
    steps = work // WORK_PER_STEP
    stream = examples(problem, steps=steps)

    @cache
    def hunt(tries: int) -> Ruling | None:
        return _counterexample(problem, islice(stream, tries), steps)

    def worth_cases(case: Case, value: RationalFunction) -> bool:
        """Proof by cases is slowest on what is false, so look for signs of that first."""
        goals = {"=": [value, -value], "!=": []}.get(claim.operator, [value])
        if not given and any(looks_negative(case, goal, AMPLE_SIZES) for goal in goals):
            return False
        return not hunt(QUICK_TRIES)

    tactics = Tactics(
        certify,
        hints(claim),
        examples=islice(examples(problem, claim, 2 * steps), MAX_TRIES),
        worth_cases=worth_cases,
    )
    for unopened, ruling in _short_attempts(problem, tactics, work // SHARE_PER_ATTEMPT):
        if ruling and ruling.status == "proved":
            return _tidied(ruling, problem, unopened)
        if found := hunt(QUICK_TRIES):
            return found if refute else Ruling("undecided", reason="no proof was found")
    ruling = prove(problem, tactics, work)
    if ruling.status == "proved":
        return _tidied(ruling, problem, 0)
    return (refute and hunt(MAX_TRIES)) or ruling


def _short_attempts(
    problem: Problem, tactics: Tactics, work: int
) -> Iterator[tuple[int, Ruling | None]]:
    """Each height up to which names are left unopened, with its ruling unless work ran out.

    Large models and many inequalities are far easier that way: DW ≤ 4 holds for any sequence,
    not only for the residuals.
    """
    for unopened in (0, *range(max(side.height for side in problem.claim.sides), 1, -1)):
        try:
            yield unopened, _attempt(problem, tactics, work, unopened)
        except OutOfWork:
            yield unopened, None


def _attempt(problem: Problem, tactics: Tactics, work: int, unopened: int) -> Ruling:
    """A plain equation uses a library. One in use is off the shelf, so no threads share it."""
    if problem.claim.operator == "=" and not (problem.given or unopened):
        setting = problem.setting
        library = _shelf.pop(id(setting), None) or Library(Ring(LIBRARY_WIDTH, work), setting)
        with suppress(RingFull, RecursionError):
            ruling = prove(problem, tactics, work, library=library)
            if len(_shelf) >= MAX_LIBRARIES:
                _shelf.clear()
            if len(library.entries) < MAX_ENTRIES:
                _shelf[id(setting)] = library
            return ruling
    return prove(problem, tactics, work, unopened)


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
