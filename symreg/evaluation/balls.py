"""Floats that carry a bound on their rounding error, so that a formula can tell when it cancels.

The last axis holds a block's rows, or has length 1 for a scalar. Leading axes are a batch.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from symreg.data.columns import Column, Rows
from symreg.evaluation.arithmetic import ROUNDING

SUM_ROUNDING = 4 * ROUNDING  # of a sum, relative to the sum of its terms' sizes


class Ball:
    """The true value lies within `error` of `value`."""

    __slots__ = ("error", "value")

    def __init__(self, value: Any, error: Any = 0.0) -> None:
        self.value, self.error = np.asarray(value, float), error

    @staticmethod
    def around(value: Any, inherited: Any = 0.0) -> Ball:
        """The result of one rounded operation."""
        return Ball(value, inherited + ROUNDING * np.abs(value))

    def through(self, monotone: Callable[[Any], Any]) -> Ball:
        """The ends, which are rounded too, bound a function that rises or falls between them."""
        reach = self.error + np.where(self.error, ROUNDING * np.abs(self.value), 0)
        width = np.abs(monotone(self.value + reach) - monotone(self.value - reach))
        return Ball.around(monotone(self.value), width)

    def __neg__(self) -> Ball:
        return Ball(-self.value, self.error)

    def __add__(self, other: Ball) -> Ball:
        return Ball.around(self.value + other.value, self.error + other.error)

    def __sub__(self, other: Ball) -> Ball:
        return Ball.around(self.value - other.value, self.error + other.error)

    def __mul__(self, other: Ball) -> Ball:
        spread = np.abs(self.value) * other.error + (np.abs(other.value) + other.error) * self.error
        return Ball.around(self.value * other.value, spread)

    def __truediv__(self, other: Ball) -> Ball:
        quotient = self.value / other.value
        least = np.maximum(np.abs(other.value) - other.error, 0)
        return Ball.around(quotient, (self.error + np.abs(quotient) * other.error) / least)

    def __rtruediv__(self, other: int) -> Ball:
        return Ball(other) / self


class Balls:
    def number(self, numerator: int, denominator: int = 1) -> Ball:
        value = numerator / denominator
        exact = value.as_integer_ratio() == (numerator, denominator)
        return Ball(value) if exact else Ball.around(value)

    def read(self, column: Column, rows: Rows) -> Ball:
        values = column.floats(rows)
        if column.rounds(0):
            return Ball.around(values)
        whole = column.values.dtype.kind in "iu"
        return (
            Ball.around(values) if whole and column.rounds(np.abs(values).max()) else Ball(values)
        )

    def pi(self) -> Ball:
        return Ball.around(np.pi)

    def power(self, base: Ball, exponent: Ball | int) -> Ball:
        if isinstance(exponent, int):
            slope = exponent * (np.abs(base.value) + base.error) ** (exponent - 1)
            return Ball.around(base.value**exponent, slope * base.error)
        return self.exp(exponent * self.log(base))

    def sqrt(self, value: Ball) -> Ball:
        return value.through(np.sqrt)

    def log(self, value: Ball) -> Ball:
        return value.through(np.log)

    def exp(self, value: Ball) -> Ball:
        return value.through(np.exp)

    def abs(self, value: Ball) -> Ball:
        return Ball(np.abs(value.value), value.error)

    def total(self, value: Ball, count: int) -> Ball:
        if value.value.shape[-1:] != (count,):
            return value * Ball(count)
        error = value.error + SUM_ROUNDING * np.abs(value.value)
        return Ball(value.value.sum(-1, keepdims=True), error.sum(-1, keepdims=True))

    def inverse(self, matrix: Sequence[Sequence[Ball]]) -> list[list[Ball]]:
        """To first order, an error E in the matrix is one of A⁻¹ E A⁻¹ in its inverse."""
        size, entries = len(matrix), [entry for row in matrix for entry in row]
        parts = np.broadcast_arrays(*(e.value for e in entries), *(e.error for e in entries))
        both = np.stack(parts, -1).reshape(*parts[0].shape, 2, size, size)
        values, errors = np.moveaxis(both, -3, 0)
        try:
            inverse = np.linalg.inv(values)
        except np.linalg.LinAlgError:
            raise ZeroDivisionError from None
        left_over = np.abs(np.eye(size) - inverse @ values)
        spread = np.abs(inverse) @ (errors + ROUNDING * np.abs(values))
        bound = (left_over + spread) @ np.abs(inverse)
        return [
            [Ball(inverse[..., a, b], bound[..., a, b]) for b in range(size)] for a in range(size)
        ]

    def rounded(self, value: Ball) -> Any:
        return value.value


BALLS = Balls()
