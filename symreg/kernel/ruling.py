"""Rulings. Only this file makes one that is proved or refuted."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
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
from symreg.kernel.proof import in_ring as in_ring
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.solutions import meeting

GLANCE = 300_000  # the work that it is worth to drop a condition: some milliseconds


@dataclass(frozen=True)
class Refutation:
    """Data on which a claim fails. A side that is irrational or very long is rounded."""

    example: Example
    left: Fraction | Decimal
    right: Fraction | Decimal


Counterexample = Refutation


@dataclass(frozen=True)
class Ruling:
    status: Literal["proved", "refuted", "undecided"]
    conditions: tuple[t.Relation, ...] = ()
    assumptions: frozenset[Assumption] = frozenset()
    counterexample: Refutation | None = None
    reason: str = ""


def undecided(reason: str) -> Ruling:
    return Ruling("undecided", reason=reason)


def refute(problem: Problem, evaluator: Evaluator) -> Ruling | None:
    """A refutation, if the evaluator's example meets the hypotheses and breaks the claim."""
    assert evaluator.setting == problem.setting
    with suppress(Undefined):
        met = not problem.ambiguity and meeting(evaluator, problem.given, None)
        if met and not met.holds(problem.claim):
            sides = displayed(*map(met.value, problem.claim.sides))
            return Ruling("refuted", counterexample=Refutation(evaluator.used(), *sides))
    return None


def conclude(
    problem: Problem, proof: Proof, searches: Searches, has_witness: Callable[[], bool]
) -> Ruling:
    """Proved, unless the claim may be defined nowhere or the hypotheses may be contradictory."""
    if proof.may_be_void and not has_witness():
        return without_witness(problem)
    conditions = _simplified(proof.conditions, problem.setting, searches)
    return Ruling("proved", conditions, proof.assumptions)


def without_witness(problem: Problem) -> Ruling:
    if problem.given:
        return undecided(
            "no data were found on which the hypotheses hold and both sides are defined"
        )
    return undecided("no data were found on which both sides are defined")


def is_witness(problem: Problem, evaluator: Evaluator) -> bool:
    """Whether the hypotheses hold on the evaluator's example, and the claim is defined there."""
    with suppress(Undefined):
        if met := meeting(evaluator, problem.given, problem.claim):
            met.gap(problem.claim)
            return True
    return False


@lru_cache(maxsize=1024)
def _simplified(
    conditions: Iterable[t.Relation], setting: Setting, searches: Searches
) -> tuple[t.Relation, ...]:
    def follows(condition: t.Relation, others: Sequence[t.Relation]) -> bool:
        with suppress(Undecided, SymregError):
            return bool(attempt(Problem(condition, setting, others), searches, Strategy(GLANCE)))
        return False

    return simplified(conditions, setting, follows)
