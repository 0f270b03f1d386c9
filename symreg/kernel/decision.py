"""Deciding a claim: the order in which proofs and counterexamples are tried, within one limit."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symreg.errors import SymregError
from symreg.kernel.caching import cached
from symreg.kernel.distributions import reductions
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.example import Example
from symreg.kernel.normal_form import Library
from symreg.kernel.problem import Problem
from symreg.kernel.proof import Proof, Searches, Strategy, attempt
from symreg.kernel.ring import OutOfWork, Ring, RingFull, Undecided
from symreg.kernel.ruling import (
    Ruling,
    conclude,
    is_witness,
    refute,
    refute_by_discreteness,
    undecided,
    without_witness,
)
from symreg.kernel.terms import ZERO, Distribution, Relation

QUICK_TRIES, MAX_TRIES = 6, 300  # examples: most false claims fail on one of the first few
SHORT_ATTEMPTS, SHORT_SHARE = 6, 12  # together they add half to the work
WORK_PER_STEP = 600  # so that each search for examples takes a third as long as the proofs
MIN_STEPS = 1_000  # enough for a few small examples
MAX_REDUCTIONS = 6  # of a claim about a distribution, which share the work
LAW_WIDTH = 96  # variables of the ring in which all the premises of one law are proved
LIBRARY_WIDTH, MAX_ENTRIES, MAX_LIBRARIES = 40, 500, 16

_shelf: dict[int, Library] = {}  # by the identity of the setting, which the library keeps alive


class Decision:
    def __init__(self, problem: Problem, searches: Searches, work: int) -> None:
        self.problem, self.searches, self.work = problem, searches, work
        self._steps = max(work // WORK_PER_STEP, MIN_STEPS)

    def ruling(self, refuting: bool = True, expected: bool | None = None) -> Ruling:
        """Without `refuting`, a false claim is left undecided.

        The `expected` truth only orders the work: examples first, or proofs first.
        """
        problem = self.problem
        if problem.ambiguity:
            return undecided(problem.ambiguity)
        if isinstance(problem.claim.right, Distribution):
            return self._distribution(refuting)
        if refuting and expected is False and (first := self._refutation(1)):
            return first
        try:
            proof = self.proof(is_expected=bool(expected))
        except Undecided as obstacle:
            found = refuting and (self.quick_refutation or self._refutation(MAX_TRIES))
            return found or self._undecided(str(obstacle))
        return conclude(problem, proof, self.searches, self.has_witness)

    def _distribution(self, refuting: bool) -> Ruling:
        """A theorem reduces it to relations, which are proved or refuted as any others are."""
        problem = self.problem
        for reduction in islice(reductions(problem, self.searches), MAX_REDUCTIONS):
            if (proof := self._all(reduction.premises)) is None:
                continue
            if reduction.sufficient and (rest := self._all(reduction.consequences)):
                proof &= rest & Proof(may_be_void=True, citations=frozenset(reduction.theorems))
                return conclude(problem, proof, self.searches, self.has_witness)
            if refuting and (found := self._failing(reduction.consequences)):
                return replace(found, citations=reduction.theorems)
        discrete = refute_by_discreteness(problem, lambda p: self._part(p).has_witness())
        return (refuting and discrete) or self._undecided("no theorem was found to apply")

    def _all(self, premises: Iterable[Relation]) -> Proof | None:
        """One attempt for each. They share a library, as they have the same large parts."""
        proof, context = Proof(), self.problem.claim
        for problem in (replace(self.problem, claim=each, context=context) for each in premises):
            if problem.ambiguity:
                return None
            strategy = Strategy(self.work // MAX_REDUCTIONS, library=self._library)
            try:
                proof &= attempt(problem, self.searches, strategy)
            except (Undecided, SymregError, RingFull, RecursionError):
                return None
        return proof

    @cached
    def _library(self) -> Library:
        return Library(Ring(LAW_WIDTH, 0), self.problem.setting)

    def _failing(self, consequences: Sequence[Relation]) -> Ruling | None:
        """An example on which the statistic is defined, but one of these is false."""
        problems = [replace(self.problem, claim=each) for each in consequences]
        steps = self._steps // MAX_REDUCTIONS
        examples = self.searches.examples(self.problem, None, steps)
        for evaluator in islice(self._evaluators(examples, 2 * steps), MAX_TRIES):
            if is_witness(self.problem, evaluator):
                for problem in problems:
                    if found := refute(problem, evaluator):
                        return found
        return None

    def _part(self, problem: Problem) -> Decision:
        return Decision(problem, self.searches, self.work // MAX_REDUCTIONS)

    def _undecided(self, reason: str) -> Ruling:
        """Say so if the trouble lies in the hypotheses themselves."""
        problem = self.problem
        if problem.given or problem.setting.may_be_impossible:
            nothing = replace(problem, claim=Relation(ZERO, "=", ZERO))
            if not self._part(nothing).has_witness():
                return without_witness(problem)
        return undecided(reason)

    def proof(self, is_expected: bool = False) -> Proof:
        """Raises Undecided if none is found.

        Short attempts come first, most with names left unopened. Large models and many
        inequalities are far easier that way: DW ≤ 4 holds for any sequence, not only for residuals.
        """
        strategy = Strategy(self.work, worth_cases=lambda: not self.quick_refutation)
        height = max(side.height for side in self.problem.claim.sides)
        for unopened in (0, *range(height, 1, -1))[:SHORT_ATTEMPTS]:
            short = replace(strategy, work=self.work // SHORT_SHARE, unopened=unopened)
            with suppress(OutOfWork, Undecided):
                return self._attempt(short)
            if not is_expected and self.quick_refutation:
                raise Undecided("no proof was found")
        return attempt(self.problem, self.searches, strategy)

    @cached
    def quick_refutation(self) -> Ruling | None:
        return self._refutation(QUICK_TRIES)

    def has_witness(self) -> bool:
        examples = self.searches.examples(self.problem, self.problem.claim, 2 * self._steps)
        tries = islice(self._evaluators(examples, 2 * self._steps), MAX_TRIES)
        return any(is_witness(self.problem, evaluator) for evaluator in tries)

    def _attempt(self, strategy: Strategy) -> Proof:
        """A plain equation uses a library. One in use is off the shelf, so no threads share it."""
        problem, setting = self.problem, self.problem.setting
        if problem.claim.operator == "=" and not (problem.given or strategy.unopened):
            library = _shelf.pop(id(setting), None) or Library(Ring(LIBRARY_WIDTH, 0), setting)
            with suppress(RingFull, RecursionError):
                try:
                    proof = attempt(problem, self.searches, replace(strategy, library=library))
                except Undecided:
                    _shelve(library)
                    raise
                _shelve(library)
                return proof
        return attempt(problem, self.searches, strategy)

    def _refutation(self, tries: int) -> Ruling | None:
        rulings = (refute(self.problem, each) for each in islice(self._candidates, tries))
        return next(filter(None, rulings), None)

    @cached
    def _candidates(self) -> Iterator[Evaluator]:
        examples = self.searches.examples(self.problem, None, self._steps)
        return self._evaluators(examples, 2 * self._steps)

    def _evaluators(self, examples: Iterable[Example], steps: int) -> Iterator[Evaluator]:
        """One for each example, until they have spent the steps between them."""
        for example in examples:
            yield (evaluator := Evaluator(example, self.problem.setting, steps))
            if (steps := evaluator.steps) <= 0:
                return


def _shelve(library: Library) -> None:
    if len(_shelf) >= MAX_LIBRARIES:
        _shelf.clear()
    if len(library.entries) < MAX_ENTRIES:
        _shelf[id(library.setting)] = library
