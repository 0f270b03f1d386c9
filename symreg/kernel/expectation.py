"""Expectations of polynomials in independent errors, for a symbolic n.

E moves inside every sum. What is left is a product of single errors, whose expectation is a sum
over the ways to group them: each group gives a cumulant, if its members are at one position.
"""

from collections.abc import Callable, Iterator
from itertools import combinations

from symreg.kernel.case import Atom, Case, atom
from symreg.kernel.indices import Delta, Item, new_index
from symreg.kernel.ring import RationalFunction, Undecided, product
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.sums import PowerSum, linear, total_over
from symreg.kernel.terms import Name

MAX_ORDER = 8


@atom
class Randomness(Atom):
    """What every random atom depends on."""


@atom
class Noise(Item):
    """An observation less its mean."""

    def depends(self) -> frozenset[int]:
        return self.position.depends | {self.position.ring.number(Randomness())}


@atom
class Cumulant(Atom):
    """Of the error at a position, or of every error."""

    order: int
    position: RationalFunction | None


class Errors:
    """The law of the errors, which notes each assumption as it is used."""

    def __init__(
        self, case: Case, setting: Setting, variance: Callable[[RationalFunction], RationalFunction]
    ) -> None:
        self.case, self.setting, self.variance = case, setting, variance
        self.used: set[Assumption] = set()
        self._moments: dict[RationalFunction, RationalFunction] = {}

    def noise(self, position: RationalFunction) -> RationalFunction:
        self.used.add(Assumption.ZERO_MEAN)
        self.case.ring.number(Randomness())
        return self.case.variable(Noise(Name(""), position))

    def expect(self, ratio: RationalFunction) -> RationalFunction:
        return linear(self.case, ratio, self.case.ring.number(Randomness()), self._moment)

    def _moment(self, monomial: RationalFunction) -> RationalFunction:
        if not monomial.den.is_one():
            raise Undecided("a denominator inside an expectation is random")
        if monomial not in self._moments:
            sums = monomial.having(PowerSum)
            found = self._through_sum(monomial, *sums[0]) if sums else self._of_errors(monomial)
            self._moments[monomial] = found
        return self._moments[monomial]

    def _through_sum(
        self, monomial: RationalFunction, variable: int, power_sum: PowerSum
    ) -> RationalFunction:
        case, ring = self.case, self.case.ring
        index = new_index(case, monomial.depends, ring.one, power_sum.upper)
        summand = case.move(power_sum.body, {power_sum.index: ring.variables[index]})
        return total_over(case, self.expect(monomial / ring.variables[variable] * summand), index)

    def _of_errors(self, monomial: RationalFunction) -> RationalFunction:
        errors, degrees = monomial.having(Noise), monomial.num.degrees()
        if len(errors) < len(monomial.variables):
            raise Undecided("what is inside an expectation is not a polynomial in the errors")
        if monomial.degree > MAX_ORDER:
            raise Undecided(f"moments are limited to order {MAX_ORDER}")
        if len(errors) > 1:
            self.used.add(
                Assumption.INDEPENDENT if monomial.degree > 2 else Assumption.UNCORRELATED
            )
        positions = [error.position for v, error in errors for _ in range(int(degrees[v]))]
        ring = self.case.ring
        moment = ring.sum(product(ring, map(self._joint, way)) for way in _groupings(positions))
        return moment * monomial.num.leading_coefficient()

    def _joint(self, group: list[RationalFunction]) -> RationalFunction:
        """The joint cumulant of the errors at these positions."""
        case, (first, *others) = self.case, group
        together = product(
            case.ring, (Delta(first - at).value(case) for at in dict.fromkeys(others))
        )
        if not together:
            return together
        if len(group) == 2:
            self.used.update(filter(None, [self.setting.variance_assumption]))
            return together * self.variance(first)
        if self.setting.law == "normal":
            self.used.add(Assumption.NORMAL)
            return case.ring.zero
        if self.setting.law == "identical":
            self.used.add(Assumption.IDENTICAL)
            return together * case.variable(Cumulant(len(group), None))
        return together * case.variable(Cumulant(len(group), first))


def _groupings(items: list[RationalFunction]) -> Iterator[list[list[RationalFunction]]]:
    """The partitions into groups of two or more; a lone error has mean zero."""
    if not items:
        yield []
    for size in range(1, len(items)):
        for partners in combinations(range(1, len(items)), size):
            rest = [item for place, item in enumerate(items) if place and place not in partners]
            for way in _groupings(rest):
                yield [[items[0], *(items[place] for place in partners)], *way]
