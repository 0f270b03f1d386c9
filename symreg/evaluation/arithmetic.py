"""The kinds of number that a formula can be run on, and the quickest of them.

A value is a scalar, or a vector with an entry for each row of a block. It has + − * and /.
What has no value raises ArithmeticError or, in a vector of floats, is not finite.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from symreg.data.columns import Column, Rows

ROUNDING = 2.0**-53  # the largest relative error of one operation on floats


class Arithmetic(Protocol):
    def number(self, numerator: int, denominator: int = 1) -> Any: ...
    def read(self, column: Column, rows: Rows) -> Any: ...
    def pi(self) -> Any: ...
    def power(self, base: Any, exponent: Any) -> Any: ...
    def sqrt(self, value: Any) -> Any: ...
    def log(self, value: Any) -> Any: ...
    def exp(self, value: Any) -> Any: ...
    def abs(self, value: Any) -> Any: ...
    def total(self, value: Any, count: int) -> Any: ...
    def inverse(self, matrix: Sequence[Sequence[Any]]) -> Any: ...
    def rounded(self, value: Any) -> Any:
        """As a float, or an array of them."""


class Floats:
    """Plain floats, for where an error estimate has shown that they are enough."""

    log, exp, abs = np.log, np.exp, np.abs

    def number(self, numerator: int, denominator: int = 1) -> float:
        return numerator / denominator

    def read(self, column: Column, rows: Rows) -> np.ndarray:
        return column.floats(rows)

    def pi(self) -> float:
        return math.pi

    def power(self, base: Any, exponent: Any) -> Any:
        return base**exponent if type(exponent) is int else np.power(base, exponent)

    def sqrt(self, value: Any) -> Any:
        return math.sqrt(value) if type(value) is float and value >= 0 else np.sqrt(value)

    def total(self, value: Any, count: int) -> float:
        return float(np.add.reduce(value) if type(value) is np.ndarray else value * count)

    def inverse(self, matrix: Sequence[Sequence[float]]) -> Any:
        raise ArithmeticError("floats invert nothing without a bound on their error")

    def rounded(self, value: Any) -> Any:
        return value


FLOATS: Arithmetic = Floats()
