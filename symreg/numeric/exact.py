"""Exact arithmetic: fractions, and vectors of integers that share one fraction as their scale.

Roots, logarithms, and quotients too long to write out are rounded to PRECISION bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import repeat
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat, fmpz_mat
from mpmath import libmp  # takes its precision as an argument, so threads do not meet

from symreg.errors import LimitError
from symreg.numeric.columns import Column, Rows

PRECISION = 192
MAX_BITS = 50_000_000  # of one number
_SHORT_BITS = 4096  # powers and common denominators up to this length are kept exact


class Vector:
    """integers · scale. The integers are Python's own, so nothing overflows."""

    def __init__(self, integers: np.ndarray, scale: fmpq) -> None:
        self.integers: np.ndarray = integers if scale else integers * 0
        self.scale: fmpq = scale or fmpq(1)

    @staticmethod
    def of(ratios: Iterable[tuple[int, int]]) -> Vector:
        numerators, denominators = np.array(list(ratios), dtype=object).T
        common = math.lcm(*set(denominators))
        return Vector(numerators * (common // denominators), fmpq(1, common))

    def entries(self) -> Iterator[fmpq]:
        return (self.scale * integer for integer in self.integers)

    def map(self, function: Callable[[fmpq], fmpq]) -> Vector:
        return Vector.of((int(each.p), int(each.q)) for each in map(function, self.entries()))

    def reciprocal(self) -> Vector:
        distinct = set(self.integers)
        if sum(map(int.bit_length, distinct)) > _SHORT_BITS:
            return self.map(lambda value: shortened(1 / value))
        return Vector.of((1, integer) for integer in self.integers) / self.scale

    def __neg__(self) -> Vector:
        return Vector(self.integers, -self.scale)

    def __add__(self, other: Vector | fmpq) -> Vector:
        if not other:
            return self
        integers, scale = (other.integers, other.scale) if isinstance(other, Vector) else (1, other)
        ratio = self.scale / scale
        return Vector(self.integers * int(ratio.p) + integers * int(ratio.q), scale / ratio.q)

    def __mul__(self, other: Vector | fmpq) -> Vector:
        if isinstance(other, Vector):
            return Vector(self.integers * other.integers, self.scale * other.scale)
        return Vector(self.integers, self.scale * other)

    __radd__, __rmul__ = __add__, __mul__

    def __sub__(self, other: Vector | fmpq) -> Vector:
        return self + -other

    def __rsub__(self, other: fmpq) -> Vector:
        return -self + other

    def __truediv__(self, other: Vector | fmpq) -> Vector:
        return self * (1 / other)

    def __rtruediv__(self, other: fmpq | int) -> Vector:
        return self.reciprocal() * fmpq(other)


def products(vectors: Sequence[Vector], weighted: Sequence[Vector]) -> list[fmpq]:
    """The dot product of each weighted vector with each vector up to its own place."""
    left = fmpz_mat([vector.integers.tolist() for vector in weighted])
    right = left if vectors is weighted else fmpz_mat([v.integers.tolist() for v in vectors])
    table = left * right.transpose()
    places = ((a, b) for a in range(len(vectors)) for b in range(a + 1))
    return [table[a, b] * weighted[a].scale * vectors[b].scale for a, b in places]


def fraction(value: Any) -> fmpq:
    """A float, Decimal, Fraction or integer, exactly."""
    return fmpq(*value.as_integer_ratio())


def _binary(values: np.ndarray) -> Vector:
    mantissas, exponents = np.frexp(values)
    lowest = int(exponents.min())
    integers = np.ldexp(mantissas, 53).astype(np.int64).astype(object)
    return Vector(integers << (exponents - lowest).astype(object), fmpq(2) ** (lowest - 53))


def _decimal(values: np.ndarray) -> Vector:
    """The shortest decimals that round to the floats, which are the ones that were typed."""
    largest = float(np.abs(values).max())
    for power in (10**places for places in range(16) if largest * 10**places < 1e15):
        integers = np.rint(values * np.float64(power))
        if np.array_equal((integers / power).astype(values.dtype), values):
            return Vector(integers.astype(np.int64).astype(object), fmpq(1, power))
    return Vector.of(Decimal(str(value)).as_integer_ratio() for value in values)


def _approximately(function: Callable[..., Any], *values: fmpq) -> fmpq:
    arguments = [libmp.from_rational(int(v.p), int(v.q), 2 * PRECISION) for v in values]
    try:
        result = function(*arguments, PRECISION, libmp.round_nearest)
    except libmp.ComplexResult:
        raise ArithmeticError from None
    _, mantissa, exponent, _ = result
    if exponent and not mantissa:  # the logarithm of zero
        raise ArithmeticError
    _limit(abs(exponent))
    return fmpq(*map(int, libmp.to_rational(result)))


def shortened(value: fmpq) -> fmpq:
    return _approximately(libmp.mpf_pos, value)


def _limit(bits: Any) -> None:
    if bits > MAX_BITS:
        raise LimitError(f"a number is limited to {MAX_BITS:,} bits: use smaller powers")


def _elementwise(function: Callable[[fmpq], fmpq]) -> Callable[[Any], Any]:
    return lambda value: value.map(function) if isinstance(value, Vector) else function(value)


def _sqrt(value: fmpq) -> fmpq:
    if value >= 0 and value.p.is_square() and value.q.is_square():
        return fmpq(value.p.isqrt(), value.q.isqrt())
    return _approximately(libmp.mpf_sqrt, value)


def _exp(value: fmpq) -> fmpq:
    _limit(abs(value))
    return _approximately(libmp.mpf_exp, value)


def _power(base: fmpq, exponent: fmpq) -> fmpq:
    if exponent.q == 2:
        return _power(_sqrt(base), exponent * 2)
    if exponent.q == 1 and abs(exponent) * (base.height_bits() - 1) <= 16 * _SHORT_BITS:
        return base ** int(exponent)
    _limit(abs(exponent))
    return _approximately(libmp.mpf_pow, base, exponent)


def _float(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


class Exact:
    sqrt = staticmethod(_elementwise(_sqrt))
    exp = staticmethod(_elementwise(_exp))
    log = staticmethod(_elementwise(lambda value: _approximately(libmp.mpf_log, value)))

    def number(self, numerator: int, denominator: int = 1) -> fmpq:
        return fmpq(numerator, denominator)

    def read(self, column: Column, rows: Rows) -> Vector:
        values = column.values[rows]
        if values.dtype.kind in "iu":
            return Vector(values.astype(object), fmpq(1))
        if values.dtype.kind == "O" or values.itemsize > 8:
            return Vector.of(value.as_integer_ratio() for value in values)
        return _decimal(values) if column.typed else _binary(column.floats(rows))

    def pi(self) -> fmpq:
        return _approximately(libmp.mpf_pi)

    def power(self, base: Any, exponent: Any) -> Any:
        if isinstance(exponent, Vector):
            bases = base.entries() if isinstance(base, Vector) else repeat(base)
            return exponent.map(lambda each: _power(next(bases), each))
        exponent = fmpq(exponent)
        if isinstance(base, Vector) and exponent.q == 1 and exponent > 0:
            length = int(np.abs(base.integers).max()).bit_length()
            if exponent <= 2 or length * exponent <= _SHORT_BITS:
                _limit(length * len(base.integers) // 100)
                return Vector(base.integers ** int(exponent), _power(base.scale, exponent))
        return _elementwise(lambda each: _power(each, exponent))(base)

    def abs(self, value: Any) -> Any:
        if isinstance(value, Vector):
            return Vector(np.abs(value.integers), abs(value.scale))
        return abs(value)

    def total(self, value: Any, count: int) -> fmpq:
        return value.scale * value.integers.sum() if isinstance(value, Vector) else value * count

    def inverse(self, matrix: Sequence[Sequence[fmpq]]) -> list[list[fmpq]]:
        return fmpq_mat([list(row) for row in matrix]).inv().tolist()

    def rounded(self, value: Any) -> Any:
        if not isinstance(value, Vector):
            return _float(int(value.p), int(value.q))
        numerator, denominator = int(value.scale.p), int(value.scale.q)
        return np.array([_float(each * numerator, denominator) for each in value.integers])


EXACT = Exact()
