"""Worked numbers. Whole numbers are exact, and a decimal may have been rounded."""

import math
from collections.abc import Callable, Sequence
from decimal import Context, Decimal
from functools import cache

from flint import arb, fmpq

from symreg.checking.findings import Finding
from symreg.kernel.evaluation import PRECISION
from symreg.kernel.numbers import (
    MAX_BITS,
    Undefined,
    Value,
    apply,
    midpoint,
    power,
    precision,
    rational,
)
from symreg.kernel.terms import Add, Call, Div, Mul, Neg, Number, Pow, Relation, Term

_LARGEST = fmpq(2) ** MAX_BITS
_DIGITS = 6  # of each side in a message, unless more are needed to tell them apart


def judge(claim: Relation, is_exact: bool) -> Finding:
    """`is_exact` says that the kernel has proved the claim, with every number taken as typed."""
    if claim.operator != "=" or not (claim.left.children or claim.right.children):
        return Finding("data", "it only compares numbers")
    if is_exact:
        return Finding("arithmetic", "the arithmetic is right")
    with precision(PRECISION):
        try:
            left, right = (_value(side, _as_typed) for side in claim.sides)
        except Undefined:
            return Finding("unreadable", "the arithmetic has no value, or one that is too large")
        if abs(left - right) <= max(map(_rounding_error, claim.sides)):
            return Finding("arithmetic", "the arithmetic is right, to the digits shown")
        if not _surely_differ(left, right):
            return Finding("undecided", "the sides are too close to tell apart")
        if _has_standard_error(claim):
            return Finding("data", "its last number may be a standard error")
        values = _sides(left, right)
        if _may_agree(claim):
            return Finding("rounded", f"it holds only roughly: {values}")
        return Finding("wrong-arithmetic", "the arithmetic is wrong", counterexample=values)


def _has_standard_error(claim: Relation) -> bool:
    """As in 1.04/2 = 0.52 (0.11)."""
    match claim.right:
        case Mul((Number() as result, Number())) | Neg(Mul((Number() as result, Number()))):
            return _may_agree(Relation(Call("abs", claim.left), "=", result))
    return False


def _rounding_error(side: Term, error: Callable[[Number], fmpq] | None = None) -> Value:
    """How far off a side may be, if it is a result such as −0.67 or 6.7 × 10⁻³."""
    match side:
        case Number():
            return (error or _half_unit)(side)
        case Neg(result):
            return _rounding_error(result, error)
        case Mul((result, Pow(Number(base)) as scale)) if base == 10:
            return _rounding_error(result, error) * _value(scale, _as_typed)
    return fmpq(0)


def _may_agree(claim: Relation) -> bool:
    """Whether the sides could be equal, had every decimal and the result been rounded."""
    try:
        left, right = (_value(side, _as_rounded) for side in claim.sides)
    except Undefined:  # a denominator may be 0, so a side may be anything
        return True
    if slack := max(map(_whole_error, claim.sides)):
        return not abs(left - right) > slack
    return not _surely_differ(left, right)


def _whole_error(side: Term) -> Value:
    """67968/22 = 3089 proves nothing, as 1/3 = 0 does not, but it is no slip. Nor is 3 × 10³."""
    return fmpq(0) if _rounding_error(side) else _rounding_error(side, lambda _: fmpq(1, 2))


def _surely_differ(left: Value, right: Value) -> bool:
    return bool(left - right > 0 or left - right < 0)


def _as_typed(number: Number) -> fmpq:
    return rational(number.value)


def _as_rounded(number: Number) -> Value:
    error = _half_unit(number)
    return _as_typed(number) + arb(0, error) if error else _as_typed(number)


def _half_unit(number: Number) -> fmpq:
    places = -int(number.value.as_tuple().exponent)
    return fmpq(1, 2 * 10**places) if places > 0 else fmpq(0)


def _value(term: Term, read: Callable[[Number], Value]) -> Value:
    """A rational number or, where that is not possible, an interval that holds the value."""

    @cache  # as the entries of a product of matrices share their parts
    def of(part: Term) -> Value:
        if isinstance(part, Number):
            return read(part)
        if isinstance(part, Pow):  # an exponent such as 0.5 is no measurement
            return _power(of(part.base), _value(part.exponent, _as_typed))
        return _combined(part, list(map(of, part.children)))

    return of(term)


def _power(base: Value, exponent: Value) -> Value:
    value = power(base, exponent)
    if isinstance(value, arb) and not 1 / _LARGEST < value.abs_upper() < _LARGEST:
        raise Undefined
    return value


def _combined(term: Term, operands: Sequence[Value]) -> Value:
    match term:
        case Add():
            return sum(operands)
        case Mul():
            return math.prod(operands)
        case Neg():
            return -operands[0]
        case Div():
            return operands[0] * apply("inverse", operands[1])
        case Call(function):
            return apply(function, operands[0])
    raise Undefined  # such as a letter, which a matrix of numbers may have


def _sides(left: Value, right: Value) -> str:
    digits = _DIGITS
    while _written(left, digits) == _written(right, digits):
        digits *= 2
    return (
        f"the left side is {_written(left, digits)} and the right side is {_written(right, digits)}"
    )


def _written(value: Value, digits: int) -> str:
    exact = midpoint(value) if isinstance(value, arb) else value
    return format(Context(prec=digits).divide(Decimal(int(exact.p)), Decimal(int(exact.q))), "g")
