"""The evaluator's limits: a term on ever more copies of a small population.

It shares no logic with `limits`. The variance of a limit is the mean square of the statistic's
response to a little more weight on one draw, which is von Mises' influence function.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

from flint import fmpq

from symreg.kernel import terms as t
from symreg.kernel.example import Member
from symreg.kernel.numbers import Dual, Random, Undefined, Value, apply, parts, power

_HALF = fmpq(1, 2)
_LEVEL = 100  # of the slope in 1/√n, which is outside that of any derivative
_SUMMED, _FAVOURED = 0, -1  # the numbers of two errors: in a sum, and of the draw with more weight

Scope = Mapping[t.Index, Any]


class Population(NamedTuple):
    size: int
    # The value of a term with no sum in it, where the errors have the given number.
    value: Callable[[t.Term, Scope, int], Value]
    moment: Callable[[int], fmpq]  # of a standardised error


class Growth(NamedTuple):
    """n^order times a coefficient, whose slope is the next term in 1/√n."""

    order: fmpq
    coefficient: Value


def limit(term: t.Limit, population: Population) -> Value:
    positions = (part.position for part in t.walk(term) if isinstance(part, t.Element))
    if term.free or not all(isinstance(position, t.Index) for position in positions):
        raise Undefined
    order, coefficient = _Sample(population, None).of(term.operand, {})
    if order <= 0:
        return coefficient if order == 0 and term.kind != "variance" else fmpq(0)
    if order != _HALF or term.kind == "plim":
        raise Undefined
    samples = (_Sample(population, Member(row)) for row in range(population.size))
    slopes = [parts(sample.of(term.operand, {}).coefficient, _LEVEL)[1] for sample in samples]

    def mean(values: list[Value]) -> Value:
        return _expect(sum(values) * fmpq(1, len(values)), _FAVOURED, population)

    if term.kind == "mean":
        return mean(slopes)
    return mean([slope * slope for slope in slopes]) - mean(slopes) ** 2


class _Sample:
    """A large sample, with 1/√n more weight on a draw from the row `favoured`."""

    def __init__(self, population: Population, favoured: Member | None) -> None:
        self.population, self.favoured = population, favoured
        self._memo: dict[t.Term, Growth] = {}

    def of(self, term: t.Term, scope: Scope, error: int = _SUMMED) -> Growth:
        if not term.is_of_sample:
            return Growth(fmpq(0), self.population.value(term, scope, error))
        if term.free:
            return self._compute(term, scope, error)
        if term not in self._memo:
            self._memo[term] = self._compute(term, {}, _SUMMED)
        return self._memo[term]

    def _compute(self, term: t.Term, scope: Scope, error: int) -> Growth:
        if term == t.N:
            return Growth(fmpq(1), fmpq(1))
        if isinstance(term, t.Sum) and term.fields[2:] == (t.ONE, t.N, None) and not term.free:
            return self._sum(term)
        if not isinstance(term, t.Add | t.Mul | t.Neg | t.Div | t.Pow | t.Call | t.Named):
            raise Undefined
        operands = [self.of(child, scope, error) for child in term.children]
        (order, value), (last_order, last) = operands[0], operands[-1]
        match term:
            case t.Named():
                return operands[0]
            case t.Add():
                return reduce(self._add, operands)
            case t.Mul():
                return reduce(lambda a, b: Growth(a[0] + b[0], a[1] * b[1]), operands)
            case t.Neg():
                return Growth(order, value * -1)
            case t.Div():
                return Growth(order - last_order, value * apply("inverse", last))
            case t.Pow(_, exponent) if not exponent.is_of_sample and isinstance(last, fmpq):
                return Growth(order * last, power(value, last))
            case t.Call("sqrt" | "abs" as function):
                return Growth(order / 2 if function == "sqrt" else order, apply(function, value))
            case t.Call(function) if order == 0:
                return Growth(order, apply(function, value))
        raise Undefined

    def _add(self, first: Growth, second: Growth) -> Growth:
        large, small = (first, second) if first.order >= second.order else (second, first)
        if (gap := large.order - small.order) == 0:
            return Growth(large.order, large.coefficient + small.coefficient)
        if gap > _HALF or self.favoured is None:
            return large
        if gap < _HALF:
            raise Undefined
        bias = Dual(_LEVEL, fmpq(0), parts(small.coefficient, _LEVEL)[0])
        return Growth(large.order, bias + large.coefficient)

    def _sum(self, term: t.Sum) -> Growth:
        size = self.population.size
        rows = [self.of(term.body, {term.index: Member(row)}) for row in range(size)]
        orders, values = zip(*rows, strict=True)
        if len(set(orders)) > 1:
            raise Undefined
        mean = _expect(sum(values) * fmpq(1, size), _SUMMED, self.population)
        if self.favoured is not None:
            drawn = self.of(term.body, {term.index: self.favoured}, _FAVOURED).coefficient
            mean = Dual(_LEVEL, fmpq(0), parts(drawn + mean * -1, _LEVEL)[0]) + mean
        return Growth(orders[0] + 1, mean)


def _expect(value: Value, error: int, population: Population) -> Value:
    """The mean over one error, which may leave a polynomial in the other."""
    if isinstance(value, Dual):
        both = (_expect(part, error, population) for part in (value.value, value.slope))
        return Dual(value.level, *both)
    if not isinstance(value, Random):
        return value
    result: Value = fmpq(0)
    for monomial, part in value.terms.items():
        part = part * population.moment(monomial.count(error))
        rest = tuple(other for other in monomial if other != error)
        result = result + (Random({rest: part}, value.spend) if rest else part)
    return result
