"""The evaluator against NumPy, quadrature and plain enumeration."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest

from symreg.kernel.evaluation import evaluate
from symreg.kernel.example import Example
from symreg.kernel.numbers import Undefined
from symreg.kernel.terms import Name
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_term

X, Y = np.array([1, 2, 4, 7]), np.array([3, 1, 4, 9])
EXAMPLE = Example(
    4,
    constants={Name("σ"): 2, Name("β", sub="0"): 1, Name("β", sub="1"): 3, Name("b"): 2},
    sequences={Name("x"): X.tolist(), Name("y"): Y.tolist()},
    skews=[Fraction(2)],
)


def value(source, errors="iid"):
    model = regression(Model(errors=errors))
    return float(evaluate(read_term(source, model), EXAMPLE, model.setting))


def residual_squares(y):
    return np.linalg.lstsq(np.column_stack([np.ones(4), X]), y)[1][0]


def expectation(function, outcomes):
    return sum(
        math.prod(chance for _, chance in draw) * function(1 + 3 * X + [2 * z for z, _ in draw])
        for draw in itertools.product(outcomes, repeat=4)
    )


def test_sums_roots_and_logarithms():
    assert value("SSR") == pytest.approx(residual_squares(Y))
    assert value("r_{xy}") == pytest.approx(np.corrcoef(X, Y)[0, 1])
    assert value(r"\ln \prod x_i") == pytest.approx(np.log(X).sum())


def test_derivatives():
    assert value(r"\frac{\partial}{\partial b} \sum (y_i - b x_i)^2") == -2 * X @ (Y - 2 * X)
    assert value(r"\frac{\partial^2}{\partial b^2} \ln(b^3)") == pytest.approx(-3 / 4)


@pytest.mark.parametrize(("source", "power"), [("E[SSR^2]", 2), (r"E[\sqrt{SSR}]", 0.5)])
def test_expectations_over_two_point_errors(source, power):
    outcomes = [(2, 1 / 5), (-1 / 2, 4 / 5)]
    expected = expectation(lambda y: residual_squares(y) ** power, outcomes)
    assert value(source) == pytest.approx(expected)


def test_expectations_over_normal_errors():
    nodes, weights = np.polynomial.hermite_e.hermegauss(4)
    outcomes = list(zip(nodes, weights / weights.sum(), strict=True))
    expected = expectation(lambda y: residual_squares(y) ** 3, outcomes)
    assert value("E[SSR^3]", "normal") == pytest.approx(expected)


@pytest.mark.parametrize(
    "source", ["x_5", r"\frac{1}{x_2 - 2}", r"\sqrt{-b}", r"\ln(x_1 - 1)", r"E[\sqrt{SSR}]"]
)
def test_what_has_no_certain_value_is_undefined(source):
    with pytest.raises(Undefined):
        value(source, "normal")
