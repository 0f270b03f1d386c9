"""Limits as n grows, over independent and identically distributed rows with finite moments.

A power sum is n (m + d/√n), where m is a population moment and d tends to a normal variable.
Any function of power sums is expanded in the same way, to the same two terms.
"""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

from symreg.kernel.case import Case, Constant
from symreg.kernel.expectation import Cumulant, Errors
from symreg.kernel.functions import Exp, Log, Root, Sign, simplify
from symreg.kernel.indices import Item, Position, Unit
from symreg.kernel.ring import RationalFunction, Undecided
from symreg.kernel.sums import Average, PowerSum

HALF = Fraction(1, 2)
_DEGENERATE = "a denominator or a root may tend to zero"


class Expansion(NamedTuple):
    """n^order (value + d/√n + less), where d has the mean and the variance of `influence`.

    The influence is a function of one row of the population.
    """

    order: Fraction
    value: RationalFunction
    influence: RationalFunction


class Asymptotics:
    """`case` knows the population, and nothing of a sample. Without `smooth`, no influence."""

    def __init__(self, case: Case, errors: Errors, smooth: bool) -> None:
        self.case, self.ring, self.errors, self.smooth = case, case.ring, errors, smooth
        self._atoms: dict[int, Expansion] = {}

    def limit(self, statistic: RationalFunction) -> RationalFunction:
        """In probability."""
        order, value, _ = self.expansion(statistic)
        if order > 0:
            raise Undecided("a statistic may have no limit")
        return self._settled(value if order == 0 else self.ring.zero)

    def normal_limit(
        self, statistic: RationalFunction
    ) -> tuple[RationalFunction, RationalFunction]:
        """Its mean and variance in the limit, if the statistic over √n tends to 0."""
        order, _, influence = self.expansion(statistic)
        if order != HALF:
            return self.limit(statistic), self.ring.zero
        mean = self.errors.population_mean(self._settled(influence))
        return mean, self.errors.population_mean((influence - mean) ** 2)

    def expansion(self, value: RationalFunction) -> Expansion:
        value = self._without_growing_logarithms(value)
        top, bottom = self._polynomial(value.numerator), self._polynomial(value.denominator)
        if not self.case.is_nonzero(bottom.value):
            raise Undecided(_DEGENERATE)
        quotient = top.value / bottom.value
        influence = (top.influence - quotient * bottom.influence) / bottom.value
        return Expansion(top.order - bottom.order, simplify(self.case, quotient), influence)

    def _polynomial(self, polynomial: RationalFunction) -> Expansion:
        ring = self.ring
        parts = {variable: self._atom(variable) for variable in polynomial.variables}
        ring.spend(len(polynomial.num) * ring.width)
        layers: dict[Fraction, dict] = {}
        for powers, coefficient in polynomial.num.terms():
            order = sum((part.order * int(powers[v]) for v, part in parts.items()), Fraction(0))
            layers.setdefault(order, {})[powers] = coefficient
        order = max(layers, default=Fraction(0))
        leading, following = (
            ring.context.from_dict(layers.get(each, {})) for each in (order, order - HALF)
        )

        def at_limit(part: object) -> RationalFunction:
            value = ring.polynomial(part)  # type: ignore[arg-type]
            return value.substitute({v: parts[v].value for v in value.variables})

        if not self.smooth:
            return Expansion(order, at_limit(leading), ring.zero)
        if any(order - HALF < other < order for other in layers):
            raise Undecided("a statistic has terms of a fractional order")
        moving = (v for v, part in parts.items() if part.influence)
        slopes = (at_limit(leading.derivative(v)) * parts[v].influence for v in moving)
        return Expansion(order, at_limit(leading), ring.sum(slopes) + at_limit(following))

    def _atom(self, variable: int) -> Expansion:
        if variable not in self._atoms:
            self._atoms[variable] = self._expand_atom(variable)
        return self._atoms[variable]

    def _expand_atom(self, variable: int) -> Expansion:
        case, ring, itself = self.case, self.ring, self.ring.variables[variable]
        match atom := ring.atoms[variable]:
            case Constant() if itself == case.size:
                return Expansion(Fraction(1), ring.one, ring.zero)
            case Constant() | Average() | Cumulant() | Item():
                return Expansion(Fraction(0), itself, ring.zero)
            case PowerSum(body, index, upper):
                if upper == case.size and _is_of_one_row(case, body, ring.variables[index]):
                    row = case.move(body, {index: case.variable(Unit(bound=True))})
                    mean = self.errors.population_mean(row)
                    return Expansion(Fraction(1), mean, row - mean if self.smooth else ring.zero)
            case Sign(operand) | Root(operand) | Log(operand) | Exp(operand):
                return self._function(atom, self.expansion(operand))
        raise Undecided("a limit is taken of more than sums over single rows")

    def _function(self, function: Sign | Root | Log | Exp, operand: Expansion) -> Expansion:
        case, (order, value, influence) = self.case, operand
        if isinstance(function, Exp) and order == 0:
            image = Exp(value).value(case)
            return Expansion(order, image, image * influence)
        if isinstance(function, Root) and not self.smooth:
            return Expansion(order / 2, Root(value).value(case), influence)
        if isinstance(function, Exp) or (isinstance(function, Log) and order != 0):
            raise Undecided("a logarithm or an exponential grows with n")
        if not case.is_nonzero(value):
            raise Undecided(_DEGENERATE)
        image = type(function)(value).value(case)
        if isinstance(function, Root):
            return Expansion(order / 2, image, image * influence / (value * 2))
        rate = influence / value if isinstance(function, Log) else self.ring.zero
        return Expansion(Fraction(0), image, rate)

    def _without_growing_logarithms(self, value: RationalFunction) -> RationalFunction:
        """ln f = ln (f/nᵏ) + k ln n, where the terms in ln n may then cancel."""
        case, scaled = self.case, {}
        for variable, log in value.having(Log):
            order = self.expansion(log.operand).order
            if log.operand != case.size and order and order.denominator == 1:
                steady = case.variable(Log(log.operand / case.size ** int(order)))
                scaled[variable] = steady + Log(case.size).value(case) * int(order)
        return value.substitute(scaled)

    def _settled(self, value: RationalFunction) -> RationalFunction:
        """A single observation is bounded, but tends to nothing."""
        atoms = (self.ring.atoms[variable] for variable in value.depends)
        items = (atom for atom in atoms if isinstance(atom, Item | Position))
        if any(getattr(item, "position", value).atom != Unit(bound=True) for item in items):
            raise Undecided("a limit depends on a single observation")
        return value


def _is_of_one_row(case: Case, value: RationalFunction, index: RationalFunction) -> bool:
    """Whether it is a fixed function of the row at an index."""

    def allowed(variable: int) -> bool:
        match case.ring.atoms[variable]:
            case Item(_, position):
                return position == index
            case Sign(operand) | Root(operand) | Log(operand) | Exp(operand):
                return _is_of_one_row(case, operand, index)
            case Average() | Constant():
                return case.size.variables[0] not in case.ring.depends[variable]
        return False

    return all(map(allowed, value.variables))
