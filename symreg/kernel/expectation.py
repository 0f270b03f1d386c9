"""Expectations of polynomials in the errors, for a symbolic n.

E moves inside every sum. What is left is a product of single errors, whose expectation is a sum
over the ways to group them: each group gives a cumulant, if its members are at one position.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations

from symreg.kernel.case import Atom, Case, atom
from symreg.kernel.indices import Delta, Item, Randomness, Unit, new_index
from symreg.kernel.ring import RationalFunction, Undecided, product
from symreg.kernel.setting import COLUMN, ROW, Assumption, Setting
from symreg.kernel.sums import Average, PowerSum, linear, total_over
from symreg.kernel.terms import UNIT, Index, Name, Term, sequences

MAX_ORDER = 8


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
    """The law of the errors, which notes each assumption as it is used.

    `normal_form` gives the value of one of the setting's terms at some positions.
    """

    def __init__(
        self,
        case: Case,
        setting: Setting,
        normal_form: Callable[[Term, Mapping[Index, RationalFunction]], RationalFunction],
    ) -> None:
        self.case, self.setting, self.normal_form = case, setting, normal_form
        self.used: set[Assumption] = set()
        self._moments: dict[RationalFunction, RationalFunction] = {}

    def noise(self, position: RationalFunction) -> RationalFunction:
        self.used.add(self.setting.mean_assumption)
        return self.case.variable(Noise(Name(""), position))

    def expect(self, ratio: RationalFunction) -> RationalFunction:
        """Given all the variables, of which those from the population must be exogenous."""
        return linear(self.case, ratio, self.case.ring.number(Randomness()), self._moment)

    def population_mean(self, ratio: RationalFunction) -> RationalFunction:
        """Over the errors, and over a row drawn from the population."""
        case = self.case
        if self.setting.independent or not self.is_exogenous(ratio):
            ratio = linear(case, ratio, case.ring.number(Unit(bound=True)), self._if_unknown)
        return Average(self.expect(ratio)).value(case)

    def is_exogenous(self, ratio: RationalFunction) -> bool:
        return self._drawn(ratio) <= self.setting.exogenous | self.setting.random

    def _drawn(self, ratio: RationalFunction) -> frozenset[Name]:
        """The variables that it takes from a row of the population, outside any average."""
        names: set[Name] = set()
        for part in (self.case.ring.atoms[variable] for variable in ratio.variables):
            if isinstance(part, Item) and part.position.having(Unit):
                names |= self.setting.random if isinstance(part, Noise) else {part.name}
            elif not isinstance(part, Average):
                inner = (field for field in part.fields if isinstance(field, RationalFunction))
                names = names.union(*map(self._drawn, inner))
        return frozenset(names)

    def _if_unknown(self, monomial: RationalFunction) -> RationalFunction:
        """The mean of a monomial in one row, unless the errors' own moments settle it."""
        case, ring, setting = self.case, self.case.ring, self.setting
        if ring.number(Randomness()) not in monomial.depends and not setting.independent:
            return monomial
        noise = monomial.having(Noise)
        others = (v for v in monomial.variables if not isinstance(ring.atoms[v], Noise))
        if any(ring.number(Randomness()) in ring.depends[variable] for variable in others):
            raise Undecided("what is inside an expectation is not a polynomial in the errors")
        if not (noise and sequences(setting.mean)):  # or the noise is not the error itself
            for first, second in setting.independent:
                if parts := self._split(monomial, first, second):
                    return product(ring, map(self.population_mean, parts))
        known = not noise or self.is_exogenous(monomial)
        return monomial if known else case.variable(Average(monomial))

    def _split(
        self, monomial: RationalFunction, *groups: frozenset[Name]
    ) -> list[RationalFunction] | None:
        """As a product of one function of each group of variables."""
        ring, parts = self.case.ring, []
        for group in groups:
            own = [(f, k) for f, k in monomial.factors[1] if self._drawn(f) <= group]
            parts.append(product(ring, (factor**k for factor, k in own)))
        whole = all(part.variables for part in parts) and product(ring, parts) == monomial
        return parts if whole else None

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
        if self.setting.covariance is not None:
            if monomial.degree > 2 and self.setting.law != "normal":
                raise Undecided("higher moments of correlated errors need normality")
        elif len(errors) > 1:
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
        if len(group) == 2:
            return self._covariance(first, others[0], together)
        if not together:
            return together
        if self.setting.law == "normal":
            self.used.add(Assumption.NORMAL)
            return case.ring.zero
        if self.setting.law == "identical":
            self.used.add(Assumption.IDENTICAL)
            return together * case.variable(Cumulant(len(group), None))
        return together * case.variable(Cumulant(len(group), first))

    def _covariance(
        self, first: RationalFunction, second: RationalFunction, same: RationalFunction
    ) -> RationalFunction:
        setting, result = self.setting, self.case.ring.zero
        if same:
            self.used.update(filter(None, [setting.variance_assumption]))
            result = same * self.normal_form(setting.variance, {UNIT: first})
        if setting.covariance is not None and same.integer != 1:
            if (first - second).having(Unit):
                raise Undecided("the covariance of a new error with the sample's is not stated")
            self.used.add(Assumption.STATED_COVARIANCE)
            result -= (same - 1) * self.normal_form(
                setting.covariance, {ROW: first, COLUMN: second}
            )
        return result


def _groupings(items: list[RationalFunction]) -> Iterator[list[list[RationalFunction]]]:
    """The partitions into groups of two or more; a lone error has mean zero."""
    if not items:
        yield []
    for size in range(1, len(items)):
        for partners in combinations(range(1, len(items)), size):
            rest = [item for place, item in enumerate(items) if place and place not in partners]
            for way in _groupings(rest):
                yield [[items[0], *(items[place] for place in partners)], *way]
