"""The evaluator's numbers: exact where they can be, and otherwise intervals that hold the truth.

A comparison of intervals is true only where it is certain, so `not a != b` never stands for a == b.
Two more kinds are built on those: polynomials in the errors, and pairs that carry a derivative.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq

Value = Any  # fmpq, arb, Random or Dual
MAX_BITS = 100_000
_EXACT_BITS, _LARGEST_LOG = 2_000, 1_000_000  # of the values that a counterexample can show
_DIGITS = range(15, 76, 10)  # up to all that the evaluator's intervals hold
_PRECISION_LOCK = threading.RLock()


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Compute intervals with this many bits. FLINT has one precision for all threads."""
    with _PRECISION_LOCK, ctx.workprec(bits):
        yield


class Undefined(Exception):
    """The term has no value on this example, or none that can be certified."""


class NotPolynomial(Undefined):
    """The errors occur below a line, or inside a function."""


class _Arithmetic:
    def __add__(self, other: Value) -> Value:
        raise NotImplementedError

    def __mul__(self, other: Value) -> Value:
        raise NotImplementedError

    def __radd__(self, other: Value) -> Value:
        return self + other

    def __rmul__(self, other: Value) -> Value:
        return self * other


@dataclass(frozen=True)
class Random(_Arithmetic):
    """A polynomial in standardised errors. A monomial is the sorted tuple of their numbers."""

    terms: dict[tuple[int, ...], Value]
    spend: Callable[[int], None]

    def __add__(self, other: Value) -> Value:
        if isinstance(other, Dual):
            return NotImplemented
        terms = dict(self.terms)
        for monomial, part in other.terms.items() if isinstance(other, Random) else [((), other)]:
            terms[monomial] = terms[monomial] + part if monomial in terms else part
        return Random(terms, self.spend)

    def __mul__(self, other: Value) -> Value:
        if isinstance(other, Dual):
            return NotImplemented
        theirs = other.terms if isinstance(other, Random) else {(): other}
        self.spend(len(self.terms) * len(theirs) // 2)
        terms: dict[tuple[int, ...], Value] = {}
        for first, a in self.terms.items():
            for second, b in theirs.items():
                monomial = tuple(sorted(first + second))
                terms[monomial] = terms[monomial] + a * b if monomial in terms else a * b
        return Random(terms, self.spend)


@dataclass(frozen=True)
class Dual(_Arithmetic):
    """A value and its slope. The level keeps nested derivatives apart; the higher is outside."""

    level: int
    value: Value
    slope: Value

    def __add__(self, other: Value) -> Value:
        level = max(self.level, getattr(other, "level", 0))
        (a, da), (b, db) = parts(self, level), parts(other, level)
        return Dual(level, a + b, da + db)

    def __mul__(self, other: Value) -> Value:
        level = max(self.level, getattr(other, "level", 0))
        (a, da), (b, db) = parts(self, level), parts(other, level)
        return Dual(level, a * b, a * db + da * b)


def rational(value: Fraction | Decimal | float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


def as_fraction(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))


def midpoint(interval: arb) -> fmpq:
    mantissa, exponent = interval.mid().man_exp()
    return mantissa * fmpq(2) ** exponent


def displayed(left: fmpq | arb, right: fmpq | arb) -> tuple[Fraction | Decimal, ...]:
    """Two values as fractions or, rounded, with enough digits to tell them apart."""

    def shown(value: fmpq | arb, other: fmpq | arb, digits: int) -> Fraction | Decimal:
        if isinstance(value, fmpq) and value.height_bits() <= _EXACT_BITS:
            return as_fraction(value)
        if (interval := arb(value)) == 0:
            return Fraction(0)
        if interval.contains(0) and interval.rad() * 10**digits < abs(other):
            return Decimal(0)
        if interval.rel_accuracy_bits() < 20 or not abs(abs(interval).log()) < _LARGEST_LOG:
            raise Undefined
        return Decimal(interval.str(digits, radius=False))

    with precision(300):
        for digits in _DIGITS:
            sides = shown(left, right, digits), shown(right, left, digits)
            if sides[0] != sides[1] or left == right:
                return sides
    raise Undefined


def parts(value: Value, level: int) -> tuple[Value, Value]:
    if isinstance(value, Dual) and value.level == level:
        return value.value, value.slope
    return value, fmpq(0)


def sign(value: fmpq | arb) -> int:
    if value > 0 or value < 0:
        return 1 if value > 0 else -1
    if value == 0:
        return 0
    raise Undefined


def apply(function: str, value: Value) -> Value:
    """One of inverse, sqrt, abs, ln and exp."""
    if isinstance(value, Random):
        raise NotPolynomial
    if isinstance(value, Dual):
        image = apply(function, value.value)
        return Dual(value.level, image, _RATES[function](value.value, image) * value.slope)
    if function == "abs":
        return abs(value)
    if function == "exp":
        return fmpq(1) if value == 0 else arb(value).exp()
    if sign(value) not in _DOMAINS[function]:
        raise Undefined
    if function == "inverse":
        return 1 / value
    if function == "ln":
        return fmpq(0) if value == 1 else arb(value).log()
    square = isinstance(value, fmpq) and value.p.is_square() and value.q.is_square()
    return value.sqrt() if square else arb(value).sqrt()


_DOMAINS = {"inverse": (-1, 1), "sqrt": (0, 1), "ln": (1,)}
_RATES: dict[str, Callable[[Value, Value], Value]] = {
    "inverse": lambda _, image: image * image * -1,
    "sqrt": lambda _, image: apply("inverse", image * 2),
    "abs": lambda value, image: value * apply("inverse", image),
    "ln": lambda value, _: apply("inverse", value),
    "exp": lambda _, image: image,
}


def power(base: Value, exponent: Value) -> Value:
    if not isinstance(exponent, fmpq) or exponent.q > 2:
        return apply("exp", exponent * apply("ln", base))
    if exponent.q == 2:
        base = apply("sqrt", base)
    if exponent < 0:
        base = apply("inverse", base)
    count = abs(int(exponent.p))
    if count * (base.height_bits() if isinstance(base, fmpq) else 100) > MAX_BITS:
        raise Undefined
    if isinstance(base, fmpq):
        return base**count
    result = fmpq(1)
    for _ in range(count):
        result = base * result
    return result
