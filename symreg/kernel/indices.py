"""Indices, the elements of sequences, and the Kronecker delta."""

from __future__ import annotations

from itertools import count

from flint import fmpq

from symreg.kernel.case import Atom, Case, Moves, Squarable, atom
from symreg.kernel.ring import RationalFunction, Undecided
from symreg.kernel.terms import Name

MAX_OVERHANG = 8


@atom
class Position(Atom):
    """An integer from lower to upper but for `skip`: free if labelled by a letter, else bound.

    The range is part of its identity, so a fact about it never reaches a wider range.
    """

    label: str | int
    lower: RationalFunction
    upper: RationalFunction
    skip: RationalFunction | None = None

    def remake(self, case: Case, moves: Moves, afresh: bool) -> RationalFunction:
        return case.variable(self)


@atom
class Unit(Atom):
    """A draw from the population, which is none of the sample's positions."""

    bound: bool


@atom
class Randomness(Atom):
    """What every random atom depends on."""


@atom
class Item(Atom):
    name: Name
    position: RationalFunction

    def value(self, case: Case) -> RationalFunction:
        if (key := (self.name, bool(self.position.having(Unit)))) in case.sequences:
            index, definition = case.sequences[key]
            return case.move(definition, {index: self.position}, afresh=True)
        return case.variable(self)


@atom
class PositiveItem(Item):
    sign = "positive"


@atom
class BinaryItem(Item, Squarable):
    sign = "nonnegative"

    def square(self, case: Case) -> RationalFunction:
        return case.variable(self)


@atom
class Decay(Atom):
    """base to the power |gap|, for a whole gap, as in the covariances of an autoregression."""

    base: RationalFunction
    gap: RationalFunction

    def value(self, case: Case) -> RationalFunction:
        if (steps := self.gap.integer) is not None:
            return self.base ** abs(steps)
        if self.base.integer in (0, 1):
            return self.base if self.base else Delta(self.gap).value(case)
        falling = self.gap.num.leading_coefficient() < 0
        return case.variable(Decay(self.base, -self.gap if falling else self.gap))


@atom
class Delta(Squarable):
    """1 where `gap` is 0, and 0 elsewhere."""

    gap: RationalFunction
    sign = "nonnegative"

    def value(self, case: Case) -> RationalFunction:
        if not self.gap:
            return case.ring.one
        apart = any((least(case, side) or 0) > 0 for side in (self.gap, -self.gap))
        if apart or self.gap.having(Unit) or case.is_nonzero(self.gap):
            return case.ring.zero
        return case.variable(Delta(self.gap / self.gap.num.leading_coefficient()))

    def square(self, case: Case) -> RationalFunction:
        return case.variable(self)


def new_index(
    case: Case,
    taken: frozenset[int],
    lower: RationalFunction,
    upper: RationalFunction,
    skip: RationalFunction | None = None,
) -> int:
    """The variable of the first bound index over this range that is not taken."""
    numbers = (case.ring.number(Position(depth, lower, upper, skip)) for depth in count())
    return next(number for number in numbers if number not in taken)


def is_bound(atom: object) -> bool:
    return atom == Unit(bound=True) or (isinstance(atom, Position) and isinstance(atom.label, int))


def is_universal(ratio: RationalFunction, apart_from: int | None = None) -> bool:
    """Whether it mentions a bound index, and so speaks of every value of that index."""
    return any(is_bound(ratio.ring.atoms[variable]) for variable in ratio.depends - {apart_from})


def is_whole(case: Case, ratio: RationalFunction) -> bool:
    """Whether it is a combination of 1, n and indices with integer coefficients."""
    integers = {*case.size.variables, *(variable for variable, _ in ratio.having(Position))}
    linear = ratio.den.is_one() and ratio.degree <= 1 and integers.issuperset(ratio.variables)
    return linear and all(coefficient.q == 1 for coefficient in ratio.num.coeffs())


def least(case: Case, ratio: RationalFunction) -> fmpq | None:
    """A lower bound for a linear function of indices and n, from their ranges."""
    ring = case.ring
    while (value := ratio.constant) is None:
        variable = ratio.variables[-1]  # a range mentions only earlier variables
        index, (rest, *higher) = ring.atoms[variable], ratio.coefficients(variable)
        if len(higher) != 1 or not ratio.den.is_one() or (slope := higher[0].constant) is None:
            return None
        if isinstance(index, Position):
            end = index.lower if slope > 0 else index.upper
        elif ring.variables[variable] is case.size and slope > 0:
            end = ring.constant(case.least_size)
        else:
            return None
        ratio = rest + end * slope
    return value


def at_extreme(value: RationalFunction, sign: int) -> RationalFunction:
    """The greatest (sign 1) or least (−1) that its bound indices can make a linear function."""
    while bound := [pair for pair in value.having(Position) if is_bound(pair[1])]:
        variable, index = bound[-1]  # a range mentions only earlier variables
        rest, slope = value.coefficients(variable)
        rising = sign * slope.num.leading_coefficient() > 0
        value = rest + slope * (index.upper if rising else index.lower)
    return value


def length(index: Position) -> RationalFunction:
    """How many values an index takes, if the one that it skips is in its range."""
    return index.upper - index.lower + (0 if index.skip is not None else 1)


def may_be_empty(case: Case, variable: int) -> bool:
    """Whether it is an index whose range is not known to have a member."""
    index = case.ring.atoms[variable]
    return isinstance(index, Position) and (least(case, length(index)) or 0) < 1


def within(
    case: Case, position: RationalFunction, lower: RationalFunction, upper: RationalFunction
) -> RationalFunction:
    """1 if lower ≤ position ≤ upper and otherwise 0, given that lower ≤ upper + 1."""
    inside = case.ring.one
    for margin in (position - lower, upper - position):
        if (smallest := least(case, margin)) is None or smallest < -MAX_OVERHANG:
            raise Undecided("an index may or may not lie within the limits of a sum")
        for step in range(int(smallest.floor()), 0):
            inside -= Delta(margin - step).value(case)
    return inside
