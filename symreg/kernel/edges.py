"""A summand at a position outside its range.

A sum from 2 is the sum from 1 less its first term, and that term may divide by zero. So a power
sum is taken to give each undefined term some real value, and an Edge stands for that value.
"""

from collections.abc import Iterator
from contextlib import suppress

from symreg.kernel.case import Atom, Case, atom
from symreg.kernel.functions import Exp, Log, Root, Sign
from symreg.kernel.ring import RationalFunction, Undecided


@atom
class Hole(Atom):
    """An index of which nothing is known."""

    label: int


@atom
class Edge(Atom):
    body: RationalFunction
    hole: int
    position: RationalFunction

    def depends(self) -> frozenset[int]:
        return (self.body.depends - {self.hole}) | self.position.depends

    def value(self, case: Case) -> RationalFunction:
        there = {self.hole: self.position}
        with suppress(Undecided):
            needed = [*divisors(self.body), *_signed(self.body)]
            if all(case.is_nonzero(case.move(each, there)) for each in needed):
                return case.move(self.body, there)
        return case.variable(self)


def at_edge(
    case: Case, body: RationalFunction, index: int, position: RationalFunction
) -> RationalFunction:
    """`body` with `index` at a position where it may not be defined."""
    # |f|/f is Sign(f), which has lost its denominator, and is arbitrary where f is 0.
    needed = [*divisors(body), *filter(case.is_nonzero, _signed(body))]
    if not any(index in each.depends for each in needed):
        return case.move(body, {index: position})
    hole = case.ring.number(Hole(index))
    return Edge(case.move(body, {index: case.ring.variables[hole]}), hole, position).value(case)


def divisors(value: RationalFunction) -> Iterator[RationalFunction]:
    """What must not vanish for it to be defined. Sums and edges always have a value."""
    if not value.den.is_one():
        yield value.denominator
    for function in _functions(value):
        yield function.operand.denominator
        if isinstance(function, Log):
            yield function.operand


def _signed(value: RationalFunction) -> list[RationalFunction]:
    return [function.operand for function in _functions(value) if isinstance(function, Sign)]


def _functions(value: RationalFunction) -> Iterator[Sign | Root | Log | Exp]:
    for _, function in value.having((Sign, Root, Log, Exp)):
        yield function
        yield from _functions(function.operand)
