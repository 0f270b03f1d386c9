"""The value of a matrix term in one kind of number."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import reduce

import numpy as np

from symreg.data.columns import Column
from symreg.errors import LimitError, SymregError
from symreg.evaluation.matrix_algebra import (
    Factored,
    MatrixAlgebra,
    Value,
    joined,
    padded,
    require_room,
    rows_at,
    stretched,
    transposed,
)
from symreg.evaluation.matrix_arithmetic import Array, Numbers
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shapes, count
from symreg.kernel.terms import ONE, UNIT, Term
from symreg.notation.unicode import unicode

MAX_POWER = 64  # of a matrix


class NoValue(SymregError):
    """A part of the formula is undefined, as far as one kind of number can tell."""


class ArrayEvaluator:
    """`data` has the letters and columns, as 2-D arrays. `rows` has the letters that are made
    from columns, each with one of its rows."""

    def __init__(
        self,
        numbers: Numbers,
        data: Mapping[Term, Column],
        rows: Mapping[Term, Term],
        sizes: Mapping[Term, int],
    ) -> None:
        self.numbers, self.algebra, self.shapes = numbers, MatrixAlgebra(numbers), Shapes()
        self._data, self._rows, self._sizes = data, rows, {ONE: 1, **sizes}
        self._values: dict[Term, Value] = {}
        self._axes: dict[Term, int] = {UNIT: -3}
        self._ranges: dict[Term, int] = {}

    def result(self, term: Term) -> Array:
        """With an axis for each free index, in alphabetical order, and none where a size is 1."""
        array, shape = self.array(term), self.shapes.of(term)
        indices = sorted(term.free, key=lambda index: index.letter)
        for index in indices:
            array = stretched(array, self._axis(index), self._ranges[index])
        array = np.moveaxis(array, [*map(self._axis, indices)], range(len(indices)))
        lengths = [self.size(size) for size in shape if not self.shapes.same(size, ONE)]
        return array.reshape([*array.shape[: len(indices)], *lengths])

    def size(self, size: Term) -> int:
        if not self._sizes.keys() >= dict(count(size)).keys():
            raise SymregError(f"{unicode(size)} is not known as a size or a limit of a sum")
        return sum(self._sizes[letter] * times for letter, times in count(size))

    def _axis(self, index: Term) -> int:
        return self._axes.setdefault(index, -3 - len(self._axes))

    def _places(self, position: Term, size: Term) -> Array:
        """A position, or all those of an index along its axis, counted from 0."""
        length = self.size(size)
        if not isinstance(position, t.Index):
            if not 1 <= self.size(position) <= length:
                raise SymregError(f"there is no position {unicode(position)} among {length:,}")
            return np.array([[self.size(position) - 1]])
        if self._ranges.setdefault(position, length) != length:
            raise SymregError(f"{position.letter} runs over two ranges: use another index for one")
        return np.arange(length).reshape(length, *[1] * (-1 - self._axis(position)))

    def array(self, term: Term) -> Array:
        return self.algebra.dense(self.of(term))

    def of(self, term: Term) -> Value:
        if term not in self._values:
            try:
                self._values[term] = self._value(term)
            except ArithmeticError:
                raise NoValue(f"{self._fault(term)} on this data") from None
        return self._values[term]

    def _fault(self, term: Term) -> str:
        if isinstance(term, t.Pow) and (m.as_rational(term.exponent) or 0) < 0:
            if self.shapes.is_scalar(self.shapes.of(term)):
                return f"the formula divides by {unicode(term.base)}, which is 0"
            return f"{unicode(term.base)} has no inverse: it is singular"
        if isinstance(term, t.Call) and not self.shapes.is_scalar(self.shapes.of(term)):
            return (
                f"{unicode(term.operand)} has no square root: it is not symmetric positive definite"
            )
        return f"{unicode(term)} has no real value"

    def _value(self, term: Term) -> Value:
        algebra, of, size = self.algebra, self.of, self.size
        match term:
            case m.Matrix() | t.Symbol() if term in self._data:
                return self._given(self._data[term])
            case _ if term in self._rows:
                stack = stretched(self.array(self._rows[term]), -3, size(t.N))
                return stack.reshape(size(t.N), -1)
            case t.Element(name, position):
                column = self.numbers.read(self._data[t.Element(name, UNIT)])
                return rows_at(column, self._places(position, t.N))
            case t.Number(value):
                return algebra.constant(Fraction(value))
            case t.PI:
                return self.numbers.pi()
            case t.Symbol():
                return algebra.constant(size(term))
            case m.Zero(rows, columns):
                return Factored((size(rows), size(columns)))
            case m.Identity(length):
                return Factored((size(length), size(length)), (), algebra.constant(1))
            case m.Ones(length):
                return algebra.filled(size(length), 1, 1)
            case m.UnitVector(length, position):
                return algebra.unit(size(length), self._places(position, length))
            case m.Omission(length, position):
                n, places = size(length), self._places(position, length)
                require_room(places.size, n, n - 1)
                kept = np.arange(n - 1) + (np.arange(n - 1) >= places)
                return algebra.constant(np.arange(n)[:, None] == kept)
            case m.Selector():
                return of(term.blocks)
            case m.Blocks():
                return joined([joined([*map(self.array, row)], -1) for row in term.grid], -2)
            case m.Transpose(operand):
                return transposed(of(operand))
            case m.Trace(operand):
                return algebra.trace(of(operand))
            case m.Determinant(operand):
                return algebra.determinant(of(operand))
            case m.Norm():
                return of(t.Call("sqrt", term**2))
            case t.Pow(m.Norm(operand), two) if m.as_rational(two) == 2:
                return of(m.Trace(t.Mul((m.Transpose(operand), operand))))
            case m.Entry(operand, row, column):
                rows, columns = self.shapes.of(operand)
                at = self._places(row, rows), self._places(column, columns)
                return algebra.entry(of(operand), *at)
            case t.Named(value=value):
                return of(value)
            case t.Neg(operand):
                return algebra.scaled(algebra.constant(-1), of(operand))
            case t.Add(terms):
                return reduce(algebra.add, map(of, terms))
            case t.Mul(factors):
                return reduce(algebra.times, map(self._chain, self._chains(factors)))
            case t.Div(numerator, denominator):
                return algebra.times(of(m.inverse(denominator)), of(numerator))
            case t.Call("sqrt", operand):
                return self._root(operand)
            case t.Call(function, operand):
                return self.numbers.apply(function, self.array(operand))
            case t.Pow(base, exponent):
                return self._power(base, exponent)
            case t.Sum():
                return self._sum(term)
        raise SymregError(f"{unicode(term)} cannot be evaluated in a formula with matrices")

    def _given(self, column: Column) -> Value:
        values, array = column.values, self.numbers.read(column)
        is_square = len(values) == values.shape[1] > 1
        if is_square and np.count_nonzero(values) == np.count_nonzero(values.diagonal()):
            return Factored(values.shape, (), array.diagonal()[:, None].copy())
        return array

    def _chains(self, factors: Sequence[Term]) -> list[list[Term]]:
        """A product, cut wherever the size is 1. Scalars come first."""
        scalars: list[list[Term]] = []
        chains: list[list[Term]] = [[]]
        for factor in factors:
            if self.shapes.is_scalar(shape := self.shapes.of(factor)):
                scalars.append([factor])
            else:
                chains[-1].append(factor)
                chains += [[]] if self.shapes.same(shape.columns, ONE) else []
        return [*scalars, *filter(None, chains)]

    def _chain(self, factors: list[Term]) -> Value:
        """A unit vector at an end picks a row or a column. The narrower end is multiplied first."""
        algebra = self.algebra
        match factors:
            case [m.Transpose(m.UnitVector(_, i)), *inner, m.UnitVector(size, j)]:
                return self.of(m.Entry(t.Mul((*inner,)) if inner else m.Identity(size), i, j))
            case [m.Transpose(m.UnitVector(size, position)), *rest] if rest:
                return algebra.row(self._chain(rest), self._places(position, size))
            case [*rest, m.UnitVector(size, position)] if rest:
                whole = transposed(self._chain(rest))
                return transposed(algebra.row(whole, self._places(position, size)))
        values = list(map(self.of, factors))
        if values[0].shape[-2] < values[-1].shape[-1]:
            return reduce(algebra.times, values)
        return reduce(lambda right, left: algebra.times(left, right), reversed(values))

    def _power(self, base: Term, exponent: Term) -> Value:
        power, is_scalar = m.as_rational(exponent), self.shapes.is_scalar(self.shapes.of(base))
        if power is None or power.denominator > 2:
            if not is_scalar:
                raise SymregError("the power of a matrix is a whole number or a half")
            if self._sizes.keys() >= dict(count(exponent)).keys():
                return self.of(base ** self.size(exponent))
            return self.of(t.Call("exp", exponent * t.Call("ln", base)))
        if not is_scalar and abs(power) > MAX_POWER:
            raise LimitError(f"the power of a matrix is limited to {MAX_POWER}")
        value = self.of(t.Call("sqrt", base) if power.denominator == 2 else base)
        value = self.algebra.inverse(value) if power < 0 else value
        return self.algebra.power(value, abs(power.numerator))

    def _root(self, square: Term) -> Value:
        if (value := self.of(square)).shape[-2:] == (1, 1):
            return self.numbers.apply("sqrt", self.algebra.dense(value))
        if isinstance(value, Factored) and value.diagonal is not None and not value.pairs:
            return value._replace(diagonal=self.numbers.apply("sqrt", value.diagonal))
        return self.numbers.root(self.algebra.dense(value))

    def _sum(self, total: t.Sum) -> Value:
        index, body = total.index, total.body
        if total.skip is not None:
            if (total.lower, total.upper) != (ONE, t.N):
                raise SymregError("a sum that leaves out a position runs over all observations")
            return self.of(t.Sum(index, body) - t.substitute(body, {index: total.skip}))
        match body:
            case t.Mul((*weights, m.UnitVector(size, at) as unit, m.Transpose(other))) if (
                unit,
                at,
                total.lower,
                total.upper,
            ) == (other, index, ONE, size) and self.shapes.is_scalar(
                self.shapes.of(weight := t.Mul((ONE, *weights)))
            ):
                axis, length = self._axis(index), self.size(size)
                entries = padded(self.array(weight), -axis).swapaxes(axis, -2)
                return Factored((length, length), (), entries)
        value, places = self.of(body), np.arange(self.size(total.lower) - 1, self.size(total.upper))
        length = self._ranges[index] if index in body.free else self.size(total.upper)
        if not (len(places) and 0 <= places[0] <= places[-1] < length):
            raise SymregError(f"the sum over {index.letter} must lie within 1 to {length:,}")
        return self.algebra.total(value, self._axis(index), places)
