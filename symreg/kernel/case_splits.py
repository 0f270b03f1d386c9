"""Proof by cases: on signs, on whether indices meet, and on small values of n."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from symreg.kernel.case import Bound, Case
from symreg.kernel.equations import MAX_SMALL_SIZE, impose, never_zero
from symreg.kernel.functions import Sign, freshest
from symreg.kernel.indices import Delta, Position, is_bound, is_universal
from symreg.kernel.ring import RationalFunction
from symreg.kernel.terms import Operator

MAX_SPLITS = 5


@dataclass(frozen=True)
class Premises:
    """What one case adds to the facts of the `whole` proof."""

    whole: Case
    zeros: tuple[RationalFunction, ...]
    restrictions: tuple[Bound, ...]  # bounds that were assumed, and so might be contradicted
    nonzero: tuple[RationalFunction, ...] = ()
    least_size: int = 1

    def where_zero(self, value: RationalFunction) -> Premises:
        return replace(self, zeros=(value, *self.zeros))

    def where_positive(self, value: RationalFunction) -> Premises:
        return replace(self, restrictions=(*self.restrictions, Bound(value, strict=True)))

    def case(self) -> Case | None:
        """These premises put into force, or None if they plainly contradict each other."""
        case = Case(self.whole.ring, self.whole.certify)
        case.least_size = self.least_size
        case.bounds = list(dict.fromkeys([*self.whole.bounds, *self.restrictions]))
        case.nonzero = [*self.whole.nonzero, *self.nonzero]
        for zero in self.zeros:
            if not (impose(case, zero) and _refresh_nonzero(case)):
                return None
        for fact in (fact for fact in self.restrictions if not is_universal(fact.value)):
            number = freshest(case, fact.value).constant
            if number is not None and (number <= 0 if fact.strict else number < 0):
                return None
        return case

    def are_contradictory(self, case: Case) -> bool:
        for fact in (fact for fact in self.restrictions if not is_universal(fact.value)):
            opposite = case.bound(-freshest(case, fact.value))
            if opposite and (opposite.strict or fact.strict):
                return True
        return False


def _refresh_nonzero(case: Case) -> bool:
    """False if something that cannot vanish does."""
    for value in sorted(case.nonzero, key=lambda value: len(value.num)):
        fresh = freshest(case, value)
        if not (fresh or is_universal(value)):
            return False
        if fresh and fresh not in case.nonzero:
            case.nonzero.append(fresh)
    return True


def holds(premises: Premises, value: RationalFunction, operator: Operator) -> bool:
    """Whether `value` is =, ≠, ≥ or > 0 for every n: small ones singly, then the rest at once."""
    size = premises.whole.size
    for least_size in range(1, MAX_SMALL_SIZE + 1):
        smallest = premises.where_zero(size - least_size)
        if smallest.case() is None:
            continue
        if _holds(replace(premises, least_size=least_size), value, operator, MAX_SPLITS):
            return True
        if not _holds(smallest, value, operator, MAX_SPLITS):
            return False
    return _holds(replace(premises, least_size=MAX_SMALL_SIZE + 1), value, operator, MAX_SPLITS)


def _holds(premises: Premises, value: RationalFunction, operator: Operator, splits: int) -> bool:
    if (case := premises.case()) is None:
        return True
    facts = (Bound(freshest(case, fact.value), fact.strict) for fact in case.bounds)
    case.bounds = [fact for fact in dict.fromkeys(facts) if fact.value.constant is None]
    case.memo.clear()
    value = freshest(case, value)
    if is_plain(case, value, operator):
        return True
    branches = next(_branchings(premises, case, value), None) if splits else None
    if branches and all(_holds(branch, value, operator, splits - 1) for branch in branches):
        return True
    return premises.are_contradictory(case)


def is_plain(case: Case, value: RationalFunction, operator: Operator) -> bool:
    """Whether the relation holds in this case, with no further split."""
    match operator:
        case "=":
            return not value
        case "!=":
            return never_zero(case, value)
        case ">":
            return case.is_positive(value)
    return case.bound(value) is not None


def _branchings(
    premises: Premises, case: Case, value: RationalFunction
) -> Iterator[list[Premises]]:
    """Ways to split this case into ones that cover it."""
    ring = case.ring
    if (size := case.refresh(case.size).integer) is not None:
        for index in sorted(value.depends):
            if isinstance(ring.atoms[index], Position) and not is_bound(ring.atoms[index]):
                yield [premises.where_zero(ring.variables[index] - k - 1) for k in range(size)]
    for _, delta in value.having(Delta):
        apart = replace(premises, nonzero=(*premises.nonzero, delta.gap))
        yield [premises.where_zero(delta.gap), apart]
    for _, sign in value.having(Sign):
        positive, negative = map(premises.where_positive, (sign.operand, -sign.operand))
        yield [positive, negative, premises.where_zero(sign.operand)]
