"""Where a claim is defined. A proof may assume that, since it speaks of nowhere else.

A sum that is empty needs nothing of its summand. So what a summand needs is assumed only for
the case that the sum has a term, and the other case is left for a proof of its own.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from symreg.errors import MalformedError
from symreg.kernel import terms as t
from symreg.kernel.case import Bound, Case
from symreg.kernel.conditions import is_generic, order_condition
from symreg.kernel.functions import Root
from symreg.kernel.indices import (
    Position,
    at_extreme,
    is_bound,
    is_universal,
    least,
    length,
    may_be_empty,
)
from symreg.kernel.ring import RationalFunction, Undecided
from symreg.kernel.setting import Setting

_UNSURE = "a summand may be undefined where its sum is empty"


class Domain:
    """`empty` are the numbers of terms, such as n − 1, that this proof takes to be 0."""

    def __init__(
        self, case: Case, setting: Setting, empty: frozenset[RationalFunction] = frozenset()
    ) -> None:
        self.case, self.setting, self.empty = case, setting, empty
        # As they were written and innermost first, each with the value of its left side.
        self.conditions: dict[t.Relation, RationalFunction | None] = {}
        self.needs: list[RationalFunction] = []  # the values of those that were not known to hold
        self.restrictions: list[Bound] = []  # the signs that were assumed
        self.nonempty: dict[RationalFunction, None] = {}  # the numbers of terms taken not to be 0
        self.may_be_void = False  # whether it takes an example to show that it has a point
        self._doubtful: list[int] = []  # the enclosing indices whose ranges may be empty

    @property
    def is_guarded(self) -> bool:
        """Whether this place is inside a sum that may be empty."""
        return bool(self._doubtful)

    @property
    def is_ragged(self) -> bool:
        """Whether it is inside a sum that is empty for some values of an outer index."""
        return any(is_universal(length(self._range(index))) for index in self._doubtful)

    def include(self, other: Domain) -> None:
        self.conditions |= other.conditions
        self.nonempty |= other.nonempty
        self.needs += other.needs
        self.restrictions += other.restrictions
        self.may_be_void |= other.may_be_void

    @contextmanager
    def inside(self, index: int) -> Iterator[None]:
        outside = self._doubtful
        self._doubtful = [*outside, index] if may_be_empty(self.case, index) else outside
        try:
            yield
        finally:
            self._doubtful = outside

    def is_empty(self, index: int) -> bool:
        return bool(self.empty) and self._most_terms(index) in self.empty

    def require(self, term: t.Term, sign: t.Operator, value: RationalFunction) -> None:
        """The term, which has this value, must be nonzero, positive or not negative."""
        case = self.case
        if self.empty and self._doubtful and (number := value.constant) is not None and number <= 0:
            raise Undecided(_UNSURE)
        if not value and sign != ">=":
            what = "a denominator" if sign == "!=" else "the operand of a logarithm"
            raise MalformedError(f"{what} is always zero")
        if (number := value.constant) is not None:
            if number < 0 and sign != "!=":
                raise MalformedError("a root or a logarithm is taken of what is always negative")
            return
        if (smallest := least(case, value)) is not None and smallest > 0:
            self.assume(value, sign)
            return
        self.conditions[t.Relation(term, sign, t.ZERO)] = value
        if sign != "!=":
            self._need_sign(value, known=self.setting.is_nonnegative(term))
        if sign != ">=":
            self._need_nonzero(value)
        if sign == ">" and not self.is_ragged:
            self.assume(value, sign)

    def require_order(self, margin: RationalFunction) -> None:
        """A whole combination of n and indices must not be negative."""
        if (smallest := least(self.case, margin)) is not None and smallest >= 0:
            return
        worst = at_extreme(margin, -1)
        if worst.constant is not None:
            raise Undecided("a subscript is out of range, or a sum's limits may be reversed")
        self.conditions[order_condition(self.case, worst)] = None
        if is_universal(margin):  # the worst case may lie in a sum that is empty
            self.needs.append(worst)
            self.may_be_void = True
        else:
            self._need_sign(margin, known=False)

    def assume(self, value: RationalFunction, sign: t.Operator) -> None:
        if sign != "!=":
            self.case.bounds.append(Bound(value, strict=sign == ">"))
        elif value not in self.case.nonzero:
            self.case.nonzero.append(value)
            for variable, root in value.having(Root):
                if not value.num % self.case.ring.variables[variable].num:
                    self.assume(root.operand, sign)

    def _need_sign(self, value: RationalFunction, known: bool) -> None:
        bound = Bound(value, strict=False)
        if not (known or bound in self.case.bounds):
            self.needs.append(value)
            self.may_be_void = True
            self._guard()
        if not self.is_ragged:
            self.restrictions.append(bound)
            self.case.bounds.append(bound)

    def _need_nonzero(self, value: RationalFunction) -> None:
        case = self.case
        if value in case.nonzero:
            return
        if not (self._doubtful and case.is_nonzero(value)):
            positive = value.atom is not None and value.atom.sign == "positive"
            self.needs += [] if positive else [value]
            self.may_be_void |= not (positive or is_generic(case, value))
            self._guard()
            self._check_ragged(value)
        self.assume(value, "!=")

    def _guard(self) -> None:
        """Note that a new assumption rests on the enclosing sums having terms."""
        if sum(is_universal(length(self._range(index))) for index in self._doubtful) > 1:
            raise Undecided(_UNSURE)
        for index in self._doubtful:
            if (count := self._most_terms(index)) is None:
                raise Undecided(_UNSURE)
            if (least(self.case, count) or 0) < 1:
                self.nonempty[count] = None

    def _check_ragged(self, value: RationalFunction) -> None:
        """In Σᵢ Σ_{j<i} 1/(i − 1), i − 1 ≠ 0 is false of the first i, and cannot be assumed."""
        ring = self.case.ring
        for index in self._doubtful:
            outer = {v for v in length(self._range(index)).depends if is_bound(ring.atoms[v])}
            for factor, _ in value.factors[1] if outer else ():
                escapes = index not in factor.depends and outer & factor.depends
                if escapes and not self.case.is_nonzero(factor):
                    raise Undecided(_UNSURE)

    def _most_terms(self, index: int) -> RationalFunction | None:
        """The most terms that a sum has for any values of the outer indices, if that is plain."""
        over = self._range(index)
        count = length(over)
        if any(is_bound(outer) and outer.skip is not None for _, outer in count.having(Position)):
            return None
        if over.skip is not None:
            margins = (
                least(self.case, m) for m in (over.skip - over.lower, over.upper - over.skip)
            )
            if any(margin is None or margin < 0 for margin in margins):
                return None
        return at_extreme(count, 1)

    def _range(self, index: int) -> Position:
        over = self.case.ring.atoms[index]
        assert isinstance(over, Position)
        return over
