"""Rulings. Only this file makes one that is proved or refuted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.conditions import simplified
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.example import Example
from symreg.kernel.numbers import Undefined, displayed
from symreg.kernel.problem import Problem
from symreg.kernel.proof import Proof, Searches, Strategy, attempt
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import ROW, Assumption, Setting
from symreg.kernel.solutions import meeting
from symreg.kernel.theorems import THEOREMS, Theorem

GLANCE = 300_000  # the work that it is worth to drop a condition: some milliseconds


@dataclass(frozen=True)
class Refutation:
    """Data on which a claim fails. A side that is irrational or very long is rounded."""

    example: Example
    left: Fraction | Decimal
    right: Fraction | Decimal
    relation: t.Relation | None = None  # the claim, or for a distribution what it implies


@dataclass(frozen=True)
class Ruling:
    status: Literal["proved", "refuted", "undecided"]
    conditions: tuple[t.Relation, ...] = ()
    assumptions: frozenset[Assumption] = frozenset()
    counterexample: Refutation | None = None
    reason: str = ""
    citations: tuple[Theorem, ...] = ()


def undecided(reason: str) -> Ruling:
    return Ruling("undecided", reason=reason)


def refute(problem: Problem, evaluator: Evaluator) -> Ruling | None:
    """A refutation, if the evaluator's example meets the hypotheses and breaks the claim."""
    assert evaluator.setting == problem.setting
    with suppress(Undefined):
        met = not problem.ambiguity and meeting(evaluator, problem.given, None)
        if met and not met.holds(problem.claim):
            left, right = displayed(*map(met.value, problem.claim.sides))
            found = Refutation(evaluator.used(), left, right, problem.claim)
            return Ruling("refuted", counterexample=found)
    return None


def conclude(
    problem: Problem, proof: Proof, searches: Searches, has_witness: Callable[[], bool]
) -> Ruling:
    """Proved, unless the claim may be defined nowhere or the hypotheses may be contradictory."""
    if (proof.may_be_void or problem.setting.may_be_impossible) and not has_witness():
        return without_witness(problem)
    conditions = _simplified(proof.conditions, problem.setting, searches)
    citations = tuple(sorted(proof.citations, key=THEOREMS.index))
    assumptions = proof.assumptions.union(*[theorem.assumptions for theorem in citations])
    if problem.setting.mean_assumption is not Assumption.ZERO_MEAN:
        assumptions -= {Assumption.ZERO_MEAN}
    if problem.setting.covariance is not None:
        assumptions -= {Assumption.INDEPENDENT}
    return Ruling("proved", conditions, assumptions, citations=citations)


def refute_by_discreteness(
    problem: Problem, has_witness: Callable[[Problem], bool]
) -> Ruling | None:
    """Errors that need not be normal may take only a few values, and then so does any statistic.

    Such errors can take any given values with some chance, if their variances are positive.
    """
    setting, law = problem.setting, problem.claim.right
    assert isinstance(law, t.Distribution)
    sides = [side for hypothesis in problem.given for side in hypothesis.sides]
    stated = any(isinstance(part, t.Moment) for part in t.walk(*sides)) or any(
        map(setting.is_random, sides)
    )
    if stated or problem.claim.operator != "∼" or setting.law == "normal" or setting.covariance:
        return None
    spreads = (setting.variance[ROW], law.parameters[-1])
    continuous = [t.Relation(spread, ">", t.ZERO) for spread in spreads]
    if not has_witness(replace(problem, given=(*problem.given, *continuous))):
        return None
    reason = "errors that are not normal may take only a few values, and then so does the statistic"
    return Ruling("refuted", reason=reason)


def without_witness(problem: Problem) -> Ruling:
    wanted = "the hypotheses hold and both sides are" if problem.given else "both sides are"
    reason = f"no data were found on which {wanted} defined"
    if problem.setting.may_be_impossible:
        return undecided(
            f"{reason}: there may be no errors with the stated variances and covariances"
        )
    return undecided(
        f"{reason}: the hypotheses may contradict each other" if problem.given else reason
    )


def is_witness(problem: Problem, evaluator: Evaluator) -> bool:
    """Whether the hypotheses hold on the evaluator's example, and the claim is defined there."""
    with suppress(Undefined):
        if met := meeting(evaluator, problem.given, problem.claim):
            left, right = problem.claim.sides
            for side in (
                (left, *right.children) if isinstance(right, t.Distribution) else (left, right)
            ):
                met.value(side)
            return True
    return False


@lru_cache(maxsize=1024)
def _simplified(
    conditions: Iterable[t.Relation], setting: Setting, searches: Searches
) -> tuple[t.Relation, ...]:
    def follows(condition: t.Relation, others: Sequence[t.Relation]) -> bool:
        return _is_plain(Problem(condition, setting, others), searches)

    return simplified(conditions, setting, follows)


@lru_cache(maxsize=1024)
def _is_plain(problem: Problem, searches: Searches) -> bool:
    with suppress(Undecided, SymregError):
        return bool(attempt(problem, searches, Strategy(GLANCE)))
    return False
