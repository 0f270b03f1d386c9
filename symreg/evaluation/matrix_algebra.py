"""Operations that keep a large matrix, such as I − X(X′X)⁻¹X′, in its factors.

Leading axes run over indices, so that xᵢ is one array for all i. They count from the right.
"""

import math
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from symreg.data.columns import Column
from symreg.errors import LimitError
from symreg.evaluation.matrix_arithmetic import Array, Numbers

MAX_ENTRIES = 25_000_000  # of an array that is larger than its operands: 400 MB with its bounds


class Factored(NamedTuple):
    """A diagonal matrix plus the products of some pairs. The `diagonal` is a column or a scalar."""

    shape: tuple[int, int]
    pairs: tuple[tuple[Array, Array], ...] = ()
    diagonal: Array | None = None


Value = Array | Factored


def require_room(*shape: int) -> None:
    if math.prod(shape) > MAX_ENTRIES:
        raise LimitError(
            f"the formula needs an array of {' × '.join(f'{n:,}' for n in shape if n > 1)} "
            f"numbers, and the limit is {MAX_ENTRIES:,}: ask for a part, such as h_{{ii}} or H y"
        )


def padded(array: Array, axes: int) -> Array:
    return array.reshape((1,) * (axes - array.ndim) + array.shape)


def stretched(array: Array, axis: int, length: int) -> Array:
    shape = list((array := padded(array, -axis)).shape)
    shape[axis] = length
    return np.broadcast_to(array, shape)


def joined(arrays: list[Array], axis: int) -> Array:
    """Side by side along the axis -1, or stacked along -2."""
    batch = np.broadcast_shapes(*(each.shape[:-2] for each in arrays))
    return np.concatenate([np.broadcast_to(a, (*batch, *a.shape[-2:])) for a in arrays], axis)


def transposed(value: Any) -> Any:
    if not isinstance(value, Factored):
        return value.mT
    return Factored(value.shape[::-1], tuple((b.mT, a.mT) for a, b in value.pairs), value.diagonal)


def rows_at(array: Array, places: Array) -> Array:
    """The row at each of the places, which are a stack of 1 × 1 whole numbers."""
    axes = max(array.ndim, places.ndim)
    return np.take_along_axis(padded(array, axes), padded(places, axes), -2)


class MatrixAlgebra:
    def __init__(self, numbers: Numbers) -> None:
        self.numbers = numbers

    def constant(self, values: Any) -> Array:
        return self.numbers.read(Column("", padded(np.asarray(values), 2)))

    def filled(self, rows: int, columns: int, value: int) -> Array:
        return np.broadcast_to(self.constant(value), (rows, columns))

    def dense(self, value: Value) -> Array:
        if not isinstance(value, Factored):
            return value
        if min(value.shape) > 1:
            require_room(*value.shape)
        parts = [self.dot(*pair) for pair in value.pairs]
        if value.diagonal is not None:
            require_room(*value.diagonal.shape[:-2], *value.shape)
            parts.append(
                np.where(np.eye(height(value), dtype=bool), value.diagonal, self.constant(0))
            )
        return reduce(self.add, parts) if parts else self.filled(*value.shape, 0)

    def dot(self, first: Array, second: Array) -> Array:
        """A stack and a single matrix make one long product."""
        shape = _product_shape(first, second)
        if math.prod(shape) > 2 * (first.size + second.size):
            require_room(*shape)
        if math.prod(second.shape[:-2]) == 1:
            flat = first.reshape(-1, first.shape[-1]), second.reshape(second.shape[-2:])
            return self.numbers.dot(*flat).reshape(shape)
        if math.prod(first.shape[:-2]) == 1:
            return self.dot(second.mT, first.mT).mT
        return self.numbers.dot(first, second)

    def multiply(self, first: Array, second: Array) -> Array:
        """Entry by entry."""
        return self.numbers.multiply(*_with_room(first, second))

    def add(self, first: Any, second: Any) -> Any:
        if not (isinstance(first, Factored) and isinstance(second, Factored)):
            return self.numbers.add(*_with_room(self.dense(first), self.dense(second)))
        diagonals = [each.diagonal for each in (first, second) if each.diagonal is not None]
        diagonal = reduce(self.add, diagonals) if diagonals else None
        return Factored(first.shape, first.pairs + second.pairs, diagonal)

    def scaled(self, factor: Array, value: Value) -> Value:
        """By a scalar, or each row by an entry of a column."""
        if not isinstance(value, Factored):
            return self.multiply(factor, value)
        pairs = tuple(
            (a, self.multiply(factor, b))
            if factor.shape[-2] == 1 and b.size < a.size
            else (self.multiply(factor, a), b)
            for a, b in value.pairs
        )
        diagonal = None if value.diagonal is None else self.multiply(factor, value.diagonal)
        return Factored(value.shape, pairs, diagonal)

    def times(self, first: Value, second: Value) -> Value:
        if first.shape[-2:] == (1, 1):
            return self.scaled(self.dense(first), second)
        if second.shape[-2:] == (1, 1):
            return self.scaled(self.dense(second), first)
        shape = first.shape[-2], second.shape[-1]
        if isinstance(first, Factored):
            parts = [self.times(a, self.dense(self.times(b, second))) for a, b in first.pairs]
            parts += [] if first.diagonal is None else [self.scaled(first.diagonal, second)]
            return reduce(self.add, parts) if parts else Factored(shape)
        if isinstance(second, Factored):
            return transposed(self.times(transposed(second), first.mT))
        if math.prod(_product_shape(first, second)) > first.size + second.size:
            return Factored(shape, ((first, second),))
        return self.dot(first, second)

    def entry(self, value: Value, row: Array, column: Array) -> Array:
        if not isinstance(value, Factored):
            return rows_at(rows_at(value, row).mT, column)
        parts = [self.dot(rows_at(a, row), rows_at(b.mT, column).mT) for a, b in value.pairs]
        if value.diagonal is not None:
            entries = rows_at(stretched(value.diagonal, -2, height(value)), row)
            parts.append(self.multiply(entries, self.constant(np.equal(*_with_room(row, column)))))
        return reduce(self.add, parts) if parts else self.constant(0)

    def row(self, value: Value, places: Array) -> Value:
        if not isinstance(value, Factored):
            return rows_at(value, places)
        if value.diagonal is not None:
            return self.times(self.unit(height(value), places).mT, value)
        pairs = tuple((rows_at(a, places), b) for a, b in value.pairs)
        return Factored((1, value.shape[1]), pairs)

    def unit(self, size: int, places: Array) -> Array:
        return self.constant(np.equal(*_with_room(np.arange(size)[:, None], places)))

    def trace(self, value: Value) -> Array:
        if not isinstance(value, Factored):
            return self.total(value.diagonal(0, -2, -1)[..., None], -2, np.arange(height(value)))
        parts = [self.trace(self.dot(b, a)) for a, b in value.pairs]
        if value.diagonal is not None:
            entries = stretched(value.diagonal, -2, height(value))
            parts.append(self.total(entries, -2, np.arange(height(value))))
        return reduce(self.add, parts) if parts else self.constant(0)

    def total(self, value: Value, axis: int, places: Array) -> Any:
        """The sum over some places along an axis, which is left with the length 1."""

        def chosen(array: Array) -> Array:
            if padded(array, -axis).shape[axis] == 1:
                return stretched(array, axis, len(places))
            return array.take(places, axis)

        def folded(array: Array) -> Array:
            """With the axis merged into that of the rows."""
            moved = np.moveaxis(chosen(array), axis, -3)
            return np.expand_dims(moved.reshape(*moved.shape[:-3], -1, moved.shape[-1]), axis)

        if not isinstance(value, Factored):
            terms = chosen(value).swapaxes(axis, -1)
            return self.dot(terms, self.filled(len(places), 1, 1)).swapaxes(axis, -1)
        diagonal = None if value.diagonal is None else self.total(value.diagonal, axis, places)
        parts = [self.times(folded(a.mT).mT, folded(b)) for a, b in value.pairs]
        return reduce(self.add, parts, Factored(value.shape, (), diagonal))

    def inverse(self, value: Value) -> Value:
        if value.shape[-2:] == (1, 1):
            return self.numbers.apply("reciprocal", self.dense(value))
        if isinstance(value, Factored) and value.diagonal is None and _rank(value) < height(value):
            raise ZeroDivisionError
        if (parts := self._woodbury(value)) is None:
            return self.numbers.inverse(self.dense(value))
        diagonal, left, core, right = parts
        middle = self.multiply(self.constant(-1), self.numbers.inverse(core))
        pair = self.dot(left, middle), self.multiply(right, diagonal.mT)
        return Factored(value.shape[-2:], (pair,), diagonal)

    def _woodbury(self, value: Value) -> tuple[Array, Array, Array, Array] | None:
        """For D + LR, they are D⁻¹, D⁻¹L, I + RD⁻¹L and R. None unless that saves work."""
        if not isinstance(value, Factored) or value.diagonal is None:
            return None
        size = height(value)
        pairs = value.pairs or ((self.filled(size, 1, 0), self.filled(1, size, 0)),)
        if _rank(value) < size:
            with suppress(ArithmeticError):
                diagonal = self.numbers.apply("reciprocal", value.diagonal)
                left = self.multiply(diagonal, joined([a for a, _ in pairs], -1))
                right = joined([b for _, b in pairs], -2)
                identity = self.constant(np.eye(left.shape[-1], dtype=int))
                return diagonal, left, self.add(identity, self.dot(right, left)), right
        return None

    def determinant(self, value: Value) -> Array:
        if isinstance(value, Factored) and value.diagonal is None and _rank(value) < height(value):
            return self.constant(0)
        if not isinstance(value, Factored) or (parts := self._woodbury(value)) is None:
            return self.numbers.determinant(self.dense(value))
        entries = stretched(np.asarray(value.diagonal), -2, height(value))
        while (half := entries.shape[-2] // 2) > 0:
            products = self.multiply(entries[..., :half, :], entries[..., half : 2 * half, :])
            entries = joined([products, entries[..., 2 * half :, :]], -2)
        return self.multiply(entries, self.numbers.determinant(parts[2]))

    def power(self, value: Value, exponent: int) -> Value:
        """By squaring. The exponent is not negative."""
        if exponent < 2:
            return value if exponent else Factored(value.shape[-2:], (), self.constant(1))
        root = self.power(value, exponent // 2)
        square = self.times(root, root)
        return self.times(square, value) if exponent % 2 else square


def height(value: Value) -> int:
    return value.shape[-2]


def _rank(value: Factored) -> int:
    """The most that the rank of its pairs can be."""
    return sum(a.shape[-1] for a, _ in value.pairs)


def _product_shape(first: Array, second: Array) -> tuple[int, ...]:
    batch = np.broadcast_shapes(first.shape[:-2], second.shape[:-2])
    return *batch, first.shape[-2], second.shape[-1]


def _with_room(first: Array, second: Array) -> tuple[Array, Array]:
    if (
        math.prod(shape := np.broadcast_shapes(first.shape, second.shape))
        > first.size + second.size
    ):
        require_room(*shape)
    return first, second
