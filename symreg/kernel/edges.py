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
        with suppress(Undecided):
            moved = case.move(self.body, {self.hole: self.position})
            if all(map(case.is_nonzero, _divisors(moved))):
                return moved
        return case.variable(self)


def at_edge(
    case: Case, body: RationalFunction, index: int, position: RationalFunction
) -> RationalFunction:
    """`body` with `index` at a position where it may not be defined."""
    if not any(index in divisor.depends for divisor in _divisors(body)):
        return case.move(body, {index: position})
    hole = case.ring.number(Hole(index))
    return Edge(case.move(body, {index: case.ring.variables[hole]}), hole, position).value(case)


def _divisors(ratio: RationalFunction) -> Iterator[RationalFunction]:
    """What must not vanish for it to be defined. Sums and edges always have a value."""
    yield ratio.denominator
    for _, function in ratio.having((Sign, Root, Log, Exp)):
        yield from _divisors(function.operand)
        if isinstance(function, Log):
            yield function.operand
