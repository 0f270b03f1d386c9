"""Roots, logarithms and powers of fractions, against the standard library's decimals."""

import random
from decimal import Context, Decimal

import numpy as np
import pytest
from flint import ctx, fmpq, fmpq_mat

from symreg.evaluation.exact import EXACT, Binary, Vector, products
from symreg.kernel.numbers import rational

LONG = Context(100)


@pytest.mark.parametrize("seed", range(20))
def test_functions_have_seventy_digits_and_leave_flints_precision_alone(seed):
    draw, before = random.Random(seed), ctx.prec
    value = Decimal(draw.randint(1, 10**9)).scaleb(draw.randint(-60, -7))
    exact = rational(value)
    for found, expected in [
        (EXACT.sqrt(exact), LONG.sqrt(value)),
        (EXACT.log(exact), LONG.ln(value)),
        (EXACT.exp(-exact), LONG.exp(-value)),
        (EXACT.power(exact, fmpq(-7, 5)), LONG.power(value, Decimal("-1.4"))),
    ]:
        assert abs(found / rational(expected) - 1) < fmpq(1, 10**70)
    assert ctx.prec == before


def test_a_short_result_is_exact():
    assert EXACT.power(fmpq(8), fmpq(1, 3)) == EXACT.power(fmpq(32), fmpq(1, 5)) == 2
    assert EXACT.log(fmpq(1)) == EXACT.power(fmpq(0), fmpq(1, 3)) == 0
    assert EXACT.power(-1 - fmpq(1, 2**200), 100_001) < -1


@pytest.mark.parametrize(
    ("function", "arguments"),
    [("log", [0]), ("log", [-1]), ("sqrt", [-2]), ("power", [-8, "1/3"]), ("power", [0, "-1/3"])],
)
def test_what_has_no_value_raises(function, arguments):
    with pytest.raises(ArithmeticError):
        getattr(EXACT, function)(*map(fmpq, arguments))


@pytest.mark.parametrize("bits", [0, 15, 16, 70, 700])
def test_products_by_digits_are_exact(bits):
    draw = random.Random(bits)
    whole = [*(draw.randint(-(2**bits), 2**bits) for _ in range(98)), 2**bits, -(2**bits)]
    floats = np.array([draw.gauss(0, 1) * 10 ** draw.randint(-9, 9) for _ in whole])
    vectors = [Vector(np.array(whole, object), fmpq(2, 3)), Binary(floats, fmpq(1))]
    entries = fmpq_mat([[fmpq(2, 3) * each for each in whole], list(map(rational, floats))])
    assert products(vectors, vectors, 100) == entries * entries.transpose()
