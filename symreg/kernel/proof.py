"""One attempt to prove a relation: its normal form, then its sign, then cases."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TypeVar

from symreg.errors import LimitError, MalformedError
from symreg.kernel import terms as t
from symreg.kernel.case import Bound, Case
from symreg.kernel.case_splits import Premises, holds, is_plain
from symreg.kernel.certificates import SignSearch, checked, in_sandbox
from symreg.kernel.example import Example
from symreg.kernel.functions import simplify
from symreg.kernel.hypotheses import general_indices
from symreg.kernel.indices import Unit, new_index
from symreg.kernel.normal_form import Library, NormalForm
from symreg.kernel.problem import Problem
from symreg.kernel.ring import MAX_WORK, RationalFunction, Ring, RingFull, Undecided
from symreg.kernel.setting import Assumption
from symreg.kernel.theorems import Theorem

# Arithmetic slows with the number of variables, so a proof starts narrow and starts over if full.
WIDTHS = (24, 64, 256)
T = TypeVar("T")


@dataclass(frozen=True)
class Searches:
    """Untrusted help. Each is given frozen data or copies, and what it offers is checked."""

    signs: SignSearch
    # Further terms whose signs may be useful.
    hints: Callable[[t.Relation], Iterable[t.Term]]
    # Data that meet the hypotheses, which share the free indices of the claim if one is passed.
    examples: Callable[[Problem, t.Relation | None, int], Iterable[Example]]
    # Whether a value is negative at a sample point, so that a proof by cases is not worth trying.
    looks_negative: Callable[[Case, RationalFunction], bool]
    # Numerators and denominators that may make a statistic a t or an F ratio.
    ratios: Callable[[Problem], Iterable[tuple[t.Term, t.Term]]]


@dataclass(frozen=True)
class Strategy:
    """How a proof is attempted. Names up to the height `unopened` are left as unknowns.

    With a library the proof is done in its ring, and raises RingFull if that is too narrow.
    `worth_cases` is asked before a proof by cases is begun.
    """

    work: int = MAX_WORK
    unopened: int = 0
    library: Library | None = None
    worth_cases: Callable[[], bool] = lambda: True


@dataclass(frozen=True)
class Proof:
    """The claim holds wherever it is defined and the hypotheses hold, which may be nowhere."""

    conditions: tuple[t.Relation, ...] = ()
    assumptions: frozenset[Assumption] = frozenset()
    may_be_void: bool = False
    citations: frozenset[Theorem] = frozenset()

    def __and__(self, other: Proof) -> Proof:
        conditions = tuple(dict.fromkeys(self.conditions + other.conditions))
        void = self.may_be_void or other.may_be_void
        assumptions = self.assumptions | other.assumptions
        return Proof(conditions, assumptions, void, self.citations | other.citations)


def attempt(problem: Problem, searches: Searches, strategy: Strategy) -> Proof:
    """Raises Undecided if it finds no proof."""

    def run(ring: Ring) -> Proof:
        return _prove(problem, searches, strategy, ring, frozenset())

    if strategy.library is None:
        return in_ring(run, strategy.work)
    strategy.library.ring.work = strategy.work
    return run(strategy.library.ring)


def in_ring(task: Callable[[Ring], T], work: int = MAX_WORK) -> T:
    for width in WIDTHS:
        ring = Ring(width, work)
        try:
            return task(ring)
        except RingFull:
            work = ring.work
        except RecursionError:
            raise LimitError("the claim is nested too deeply: split it up") from None
    raise LimitError(f"the claim has over {WIDTHS[-1]} distinct sums and symbols: split it up")


def _prove(
    problem: Problem,
    searches: Searches,
    strategy: Strategy,
    ring: Ring,
    empty: frozenset[RationalFunction],
) -> Proof:
    """For the case that the sums with these numbers of terms are empty."""
    case, claim = Case(ring, checked(searches.signs)), problem.claim
    form = NormalForm(case, problem.setting, strategy.unopened, strategy.library, empty)
    domain, zeros = form.domain, list(empty)
    try:
        for hypothesis in problem.given:
            general = general_indices(hypothesis, problem.context or claim)
            value, sign = _against_zero(form, hypothesis, general)
            if sign == "=":
                zeros.append(value)
                continue
            domain.assume(value, sign)
            if sign != "!=":
                domain.restrictions.append(Bound(value, sign == ">"))
        value, sign = _against_zero(form, claim, frozenset())
    except MalformedError:
        if empty:  # the claim divides by the empty sum, and so says nothing of this case
            return Proof()
        raise

    def holds_by_cases() -> bool:
        """This is slowest on what is false, so look for signs of that first."""
        goals = (
            [] if problem.given or empty else {"=": [value, -value], "!=": []}.get(sign, [value])
        )
        if any(in_sandbox(case, goal, searches.looks_negative) for goal in goals):
            return False
        premises = Premises(case, tuple(zeros), tuple(dict.fromkeys(domain.restrictions)))
        return strategy.worth_cases() and holds(premises, value, sign)

    try:
        for hint in searches.hints(claim):
            form.learn_from(hint)
        if not ((plain := is_plain(case, value, sign)) or holds_by_cases()):
            raise Undecided("no proof was found")
    except LimitError:
        raise Undecided("the search for a proof reached its limit of work") from None
    void = bool(problem.given or strategy.unopened or domain.may_be_void or not plain)
    proof = Proof(
        tuple(domain.conditions), frozenset(form.errors.used), void, frozenset(form.cited)
    )
    for count in domain.nonempty:
        proof &= _prove(problem, searches, replace(strategy, library=None), ring, empty | {count})
    return proof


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
