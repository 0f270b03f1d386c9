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
from flint import arb, arb_mat, fmpq, fmpq_mat, fmpz_mat

from symreg.data.columns import Column, Rows
from symreg.errors import LimitError
from symreg.kernel.caching import cached
from symreg.kernel.numbers import midpoint, precision

PRECISION = 256
MAX_EXACT_INVERSE = 16  # rows: the fractions in a larger one grow too long
MATRIX_PRECISION = 640  # leaves 90 digits where one part in 1e100 of a sum of squares remains
MAX_BITS = 500_000  # of one number
_DIGIT_BITS = 19  # twice this, and the 14 bits of a block's length, fit in a float
_FEW_ROWS, _MAX_DIGIT_BITS = 50, 600  # FLINT is the quicker for fewer rows or longer numbers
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

    @cached
    def bits(self) -> int:
        return int(np.abs(self.integers).max()).bit_length()

    def digits(self) -> tuple[Sequence[np.ndarray], list[fmpq]]:
        """Whole floats so short that BLAS multiplies and adds them exactly, and their worths."""
        count = self.bits // 16 + 1
        written = b"".join(
            each.to_bytes(2 * count, "little", signed=True) for each in self.integers
        )
        table = np.frombuffer(written, "<u2").reshape(-1, count).T
        digits = [*table[:-1].astype(float), table[-1].view("<i2").astype(float)]
        return digits, [self.scale * 2 ** (16 * j) for j in range(count)]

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


class Binary(Vector):
    """floats · unit, whose integers are made only if a formula needs them."""

    def __init__(self, floats: np.ndarray, unit: fmpq) -> None:
        self.floats, self.unit = floats, unit
        self._lowest = int(np.frexp(floats)[1].min()) - 53
        self.scale = unit * fmpq(2) ** self._lowest

    @cached
    def integers(self) -> np.ndarray:
        mantissas, exponents = np.frexp(self.floats)
        shifts = (exponents - 53 - self._lowest).astype(object)
        return np.ldexp(mantissas, 53).astype(np.int64).astype(object) << shifts

    def digits(self) -> tuple[Sequence[np.ndarray], list[fmpq]]:
        """By Ozaki's splitting, which needs no integers."""
        exponent = math.frexp(np.abs(self.floats).max())[1]
        rest = np.ldexp(self.floats, -exponent)
        digits: list[np.ndarray] = []
        while not digits or rest.any():
            rest *= 2**_DIGIT_BITS
            digits.append(np.rint(rest))
            rest -= digits[-1]
        places = (exponent - _DIGIT_BITS * j for j in range(1, len(digits) + 1))
        return digits, [self.unit * fmpq(2) ** place for place in places]


def products(vectors: Sequence[Vector], weighted: Sequence[Vector], rows: int) -> fmpq_mat:
    """The dot product of each weighted vector with each vector."""
    short = (isinstance(v, Binary) or v.bits <= _MAX_DIGIT_BITS for v in (*vectors, *weighted))
    if rows > _FEW_ROWS and all(short):
        digits, worths = _in_digits(weighted)
        others, their_worths = (digits, worths) if vectors is weighted else _in_digits(vectors)
        table = fmpz_mat((digits @ others.T).astype(np.int64).tolist())
        return worths * table * their_worths.transpose()
    left, right = (_diagonal([each.scale for each in side]) for side in (weighted, vectors))
    return left * (_integers(weighted) * _integers(vectors).transpose()) * right


def combinations(weights: fmpq_mat, vectors: Sequence[Vector]) -> np.ndarray:
    """For each row of weights, that combination of the vectors, rounded only at the end."""
    above, below = (weights * _diagonal([each.scale for each in vectors])).numer_denom()
    rows, denominator = (above * _integers(vectors)).tolist(), int(below)
    return np.array([[_float(int(entry), denominator) for entry in row] for row in rows])


def _integers(vectors: Sequence[Vector]) -> fmpz_mat:
    return fmpz_mat([each.integers.tolist() for each in vectors])


def _diagonal(entries: Sequence[fmpq]) -> fmpq_mat:
    matrix = fmpq_mat(len(entries), len(entries))
    for j, entry in enumerate(entries):
        matrix[j, j] = entry
    return matrix


def _in_digits(vectors: Sequence[Vector]) -> tuple[np.ndarray, fmpq_mat]:
    """All their digits, and the matrix that puts the vectors together from those."""
    groups, worths = zip(*(each.digits() for each in vectors), strict=True)
    digits = np.array([digit for group in groups for digit in group])
    matrix = fmpq_mat(len(vectors), len(digits))
    for j, (a, worth) in enumerate((a, w) for a, own in enumerate(worths) for w in own):
        matrix[a, j] = worth
    return digits, matrix


def _decimal(values: np.ndarray) -> Vector:
    """The shortest decimals that round to the floats, which are the ones that were typed."""
    largest = float(np.abs(values).max())
    for power in (10**places for places in range(16) if largest * 10**places < 1e15):
        integers = np.rint(values * np.float64(power))
        if np.array_equal((integers / power).astype(values.dtype), values):
            return Binary(integers, fmpq(1, power))
    return Vector.of(Decimal(str(value)).as_integer_ratio() for value in values)


def _approximately(function: Callable[..., arb], *values: fmpq) -> fmpq:
    """The nearest number of PRECISION bits, so that the cube root of 8 is exactly 2."""
    with precision(2 * PRECISION):
        result = function(*map(arb, values))
    if not result.is_finite():
        raise ArithmeticError
    mantissa, exponent = map(int, result.mid().man_exp())
    spare = max(mantissa.bit_length() - PRECISION, 0)
    _limit(abs(exponent + spare))
    return ((mantissa + (1 << spare) // 2) >> spare) * fmpq(2) ** (exponent + spare)


def shortened(value: fmpq) -> fmpq:
    return _approximately(arb, value)


def _limit(bits: Any) -> None:
    if bits > MAX_BITS:
        raise LimitError(f"a number is limited to {MAX_BITS:,} bits: use smaller powers")


def _elementwise(function: Callable[[fmpq], fmpq]) -> Callable[[Any], Any]:
    return lambda value: value.map(function) if isinstance(value, Vector) else function(value)


def _sqrt(value: fmpq) -> fmpq:
    if value >= 0 and value.p.is_square() and value.q.is_square():
        return fmpq(value.p.isqrt(), value.q.isqrt())
    return _approximately(arb.sqrt, value)


def _exp(value: fmpq) -> fmpq:
    _limit(abs(value))
    return _approximately(arb.exp, value)


def _power(base: fmpq, exponent: fmpq) -> fmpq:
    if exponent.q == 2:
        return _power(_sqrt(base), exponent * 2)
    if exponent.q == 1 and abs(exponent) * (base.height_bits() - 1) <= 16 * _SHORT_BITS:
        return base ** int(exponent)
    _limit(abs(exponent))
    return _approximately(pow, base, exponent)


def _float(numerator: int, denominator: int) -> float:
    try:
        return numerator / denominator
    except OverflowError:
        return math.inf if numerator > 0 else -math.inf


class Exact:
    sqrt = staticmethod(_elementwise(_sqrt))
    exp = staticmethod(_elementwise(_exp))
    log = staticmethod(_elementwise(lambda value: _approximately(arb.log, value)))

    def number(self, numerator: int, denominator: int = 1) -> fmpq:
        return fmpq(numerator, denominator)

    def read(self, column: Column, rows: Rows) -> Vector:
        values = column.take(rows)
        if values.dtype.kind in "iu":
            if values.min() > -(2**53) and values.max() < 2**53:
                return Binary(values.astype(float), fmpq(1))
            return Vector(values.astype(object), fmpq(1))
        if values.dtype.kind == "O" or values.itemsize > 8:
            return Vector.of(value.as_integer_ratio() for value in values)
        return _decimal(values) if column.typed else Binary(column.floats(rows), fmpq(1))

    def pi(self) -> fmpq:
        return _approximately(arb.pi)

    def power(self, base: Any, exponent: Any) -> Any:
        if isinstance(exponent, Vector):
            bases = base.entries() if isinstance(base, Vector) else repeat(base)
            return exponent.map(lambda each: _power(next(bases), each))
        exponent = fmpq(exponent)
        if isinstance(base, Vector) and exponent.q == 1 and exponent > 0:
            length = base.bits
            if exponent <= 2 or length * exponent <= _SHORT_BITS:
                _limit(length)
                return Vector(base.integers ** int(exponent), _power(base.scale, exponent))
        return _elementwise(lambda each: _power(each, exponent))(base)

    def abs(self, value: Any) -> Any:
        if isinstance(value, Vector):
            return Vector(np.abs(value.integers), abs(value.scale))
        return abs(value)

    def total(self, value: Any, count: int) -> fmpq:
        return value.scale * value.integers.sum() if isinstance(value, Vector) else value * count

    def inverse(self, matrix: Sequence[Sequence[fmpq]]) -> list[list[fmpq]]:
        rows = list(map(list, matrix))
        if len(rows) <= MAX_EXACT_INVERSE:
            return fmpq_mat(rows).inv().tolist()
        with precision(MATRIX_PRECISION):
            return [list(map(midpoint, row)) for row in arb_mat(rows).inv().tolist()]

    def rounded(self, value: Any) -> Any:
        if not isinstance(value, Vector):
            return _float(int(value.p), int(value.q))
        numerator, denominator = int(value.scale.p), int(value.scale.q)
        return np.array([_float(each * numerator, denominator) for each in value.integers])


EXACT = Exact()
