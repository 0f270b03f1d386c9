"""fit.evaluate, lambdify and the worked solution, and that the numbers come from the terms."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

import symreg
from symreg import SymregError
from symreg.errors import LimitError
from symreg.evaluation.formulas import over_sums
from symreg.evaluation.program import program
from symreg.kernel.terms import Relation
from symreg.model.regression import regression
from symreg.verification.decision import decide

X, Y = np.arange(1, 6), np.array([2, 4, 5, 4, 7])
E = Y - 1.4 - X


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ x", "y ~ 0 + x", "y ~ x + z"])
@pytest.mark.parametrize("name", ["ss_total", "ss_explained", "ss_residual"])
def test_the_kernel_proves_the_centred_forms(formula, weights, name):
    model = symreg.Model(formula, weights=weights)
    claim = Relation(getattr(over_sums(model), name), "=", getattr(regression(model), name))
    assert decide(claim, regression(model).setting).status == "proved"


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        (r"\frac{SSE}{SST}", 25 / 33),
        ("SST - SSE - SSR", 0),
        (r"\sum e_i x_i", 0),
        ("r_{xy}", np.corrcoef(X, Y)[0, 1]),
        ("S_{yx} + n + p", 17),
        (r"\sum |e_i|", np.abs(E).sum()),
        (r"\sum \ln(y_i) \sqrt{x_i}", np.log(Y) @ np.sqrt(X)),
        (r"\sum \frac{y_i}{x_i} + \pi", (Y / X).sum() + math.pi),
        (r"\sum (-1)^i i y_i", (-1.0) ** X * X @ Y),
        (r"\sum x_i^{1.5} \exp(-y_i)", X**1.5 @ np.exp(-Y)),
        (r"\sum_{i=2}^n e_i e_{i-1}", E[1:] @ E[:-1]),
        (r"\sum_{i=1}^{n-1} y_{i+1} x_{n-i}", Y[1:] @ X[3::-1]),
        ("y_n - y_1", 5),
        (r"\prod y_i", Y.prod()),
        (r"\sum_i \sum_j h_{ij}^2", 2),
        (r"\sum_i \sum_j |y_i - y_j|", np.abs(Y[:, None] - Y).sum()),
        (r"\sum_i \sum_{j \ne i} x_i y_j", X.sum() * Y.sum() - X @ Y),
        (r"\sum_i \sum_{j \ne i} \frac{y_i}{x_i - x_j}", Y @ [-25, -10, 0, 10, 25] / 12),
        (r"\sum_{i<j} x_i y_j", np.triu(np.outer(X, Y), 1).sum()),
        (r"\sum_i \sum_{j=1}^{i} x_i y_j", np.tril(np.outer(X, Y)).sum()),
        ("e_i", E),
        (r"\hat y", Y - E),
        (r"\sum_{j=1}^{i} y_j", np.cumsum(Y)),
        ("h_{ij}", 0.2 + np.outer(X - 3, X - 3) / 10),
        (r"\frac{1}{\sum e_i}", math.nan),
        (r"\sqrt{-SSR}", math.nan),
        (r"\frac{SSR - SSR}{SSR - SSR}", math.nan),
        (r"|\exp(s^0)|", math.e),
    ],
)
def test_any_formula(formula, value):
    expected = approx(value, rel=1e-12, abs=0, nan_ok=True)
    assert symreg.fit(x=X, y=Y).evaluate(formula) == expected
    assert np.array(symreg.fit(x=X, y=Y, exact=True).evaluate(formula), float) == expected
    assert symreg.lambdify(formula)(x=X, y=Y) == expected
    assert symreg.lambdify(formula)(x=X, y=[Y, Y])[1] == expected


def test_constants_and_sequences_are_keywords():
    fit = symreg.fit(x=X, y=Y)
    assert fit.evaluate(r"\hat\beta_0 + \hat\beta_1 c", c=10) == approx(11.4)
    assert fit.evaluate(r"\hat y_0", x_0=[0, 10]) == approx([1.4, 11.4])
    assert fit.evaluate(r"\sum c_i y_i", c=[1, 0, 0, 0, -1]) == -5
    assert fit.evaluate(r"\sum \epsilon_i^2 / \sigma^2", beta_0=1.4, beta1=1, sigma=2) == approx(
        0.8
    )
    assert fit.evaluate(sympy.Symbol("SSE") / sympy.Symbol("n")) == approx(2)


def test_expectations_and_derivatives_go_through_their_closed_forms():
    fit = symreg.fit(x=X, y=Y)
    assert fit.evaluate(r"Var(\hat\beta_1) / \sigma^2") == approx(0.1)
    assert fit.evaluate("E[SSR]", sigma=2) == approx(12)
    assert fit.evaluate(r"SE(\hat\beta_0 + 3 \hat\beta_1)") == approx(fit.predict(x=3).se[0])
    assert fit.evaluate(r"\frac{\partial}{\partial b} \sum (y_i - b x_i)^2", b=0) == -2 * X @ Y


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        (r"\beta_1", {}, "β₁, which has no value on data"),
        (r"\sum \epsilon_i", {"beta_1": 1}, "β₀, which has no value on data"),
        ("E[SSR]", {}, "σ, which has no value on data"),
        ("Var(x)", {}, "about the population"),
        ("c SSR", {}, "needs c"),
        ("c SSR", {"c": math.inf}, "finite"),
        ("SSR", {"d": 1}, "no 'd'"),
        ("SSR", {"x": X}, "column of the fit"),
        (r"\sum c_i", {"c": [1, 2]}, "5 rows"),
        (r"\sum e_{i-1}", {}, "observation 0"),
        (r"\sum_{i=1}^{n/2} x_i", {}, "no whole number"),
        (r"\sum_{i=1}^{10^{10}} i", {}, "limited"),
        ("SSR^{10^{10}}", {}, "limited"),
    ],
)
def test_refusals(formula, arguments, message):
    with pytest.raises(SymregError, match=message):
        symreg.fit(x=X, y=Y).evaluate(formula, **arguments)


def test_double_sums_are_linear_or_limited():
    x, y = np.random.default_rng(0).normal(size=(2, 50_000))
    fit = symreg.fit(x=x, y=y)
    pairs = r"\frac{\sum_i \sum_j (x_i - x_j)(y_i - y_j)}{\sum_i \sum_j (x_i - x_j)^2}"
    assert fit.evaluate(pairs) == approx(fit.params["x"], rel=1e-12)
    with pytest.raises(LimitError):
        fit.evaluate(r"\sum_i \sum_j |x_i - x_j|")


FORMULAS = [
    r"\hat\beta_0",
    "t",
    "DW",
    r"\sum x_i y_i - n \bar x \bar y",
    r"\sum e_i^2 h_{ii}",
    r"\ln(\overline{x^2}) - \ln(\bar x^2)",
]


@settings(max_examples=60)
@given(
    st.sampled_from(FORMULAS),
    st.sampled_from([0.5, 1e3, 1e6, 1.7e9]),
    st.sampled_from([1, 1e-170, 1e150]),
    st.sampled_from(["y ~ x", "y ~ x + I(x**2) + I(x**3)"]),
    st.integers(0, 99),
)
def test_floats_are_used_only_where_they_are_right(formula, offset, scale, model, seed):
    x, y = np.random.default_rng(seed).normal(size=(2, 12)) + offset
    function, y = symreg.lambdify(formula, model), y * scale
    sample = symreg.fit(x=x, y=y).design.sample
    exact = program(formula, symreg.Model(model)).exactly(sample, {})
    assert function(x=x, y=y) == approx(Fraction(int(exact.p), int(exact.q)), rel=1e-12, abs=1e-320)


def test_leading_axes_are_a_batch():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(40, 50)), rng.normal(size=(3, 40, 50))
    slopes = symreg.lambdify(r"\hat\beta_1")(x=x, y=y)
    assert slopes.shape == (3, 40)
    assert slopes[2] == approx(
        [stats.linregress(*pair).slope for pair in zip(x, y[2], strict=True)]
    )
    assert symreg.lambdify(r"\bar x")(x=x) == approx(x.mean(1))
    with pytest.raises(SymregError, match="leading axes"):
        symreg.lambdify(r"\hat\beta_1")(x=x[:7], y=y)


def test_each_sample_of_a_batch_stands_alone():
    slope = symreg.lambdify(r"\hat\beta_1")
    x = np.ma.masked_equal([[*X, 6], [*X, -1], [*X, math.nan], [0.1] * 6], -1)
    assert slope(x=x, y=[*Y, 7.4]) == approx([1, 1, 1, math.nan], nan_ok=True)
    with pytest.raises(SymregError, match="not finite in row 2"):
        slope(x=[1, math.inf, 3], y=[1, 2, 3])


def test_lambdify_takes_any_model():
    rng = np.random.default_rng(0)
    data = dict(zip("abcdevw", rng.uniform(1, 2, (7, 30)), strict=True))
    model = symreg.Model("log(v) ~ a + b + c + d + e", weights="w")
    assert symreg.lambdify(r"SE(\hat\beta_5)", model)(**data) == approx(
        symreg.fit(model, data).bse[5]
    )
    with pytest.raises(SymregError, match="must be positive"):
        symreg.lambdify("F", model)(**data | {"w": data["w"] - 1.5})


def test_exact_mode_shows_fractions():
    fit = symreg.fit(x=X / 10, y=Y, exact=True)
    assert (fit.evaluate(r"\hat\beta_0"), fit.evaluate("R^2")) == (Fraction(7, 5), Fraction(25, 33))
    assert isinstance(fit.evaluate("s"), float)
    assert "7/5" in str(fit)
    assert r"\frac{7}{5}" in fit.explain("params").latex()


def test_a_worked_solution_has_the_formula_the_numbers_and_the_result():
    text = " ".join(str(symreg.fit(x=X, y=Y).explain("bse")).split())
    assert "= (1 − 3)² + (2 − 3)² + (3 − 3)² + (4 − 3)² + (5 − 3)² = 10" in text
    assert "s² = SSR/(n − 2)" in text
    assert "= 3.2/(5 − 2) = 1.06667" in text
    assert text.endswith("= 0.326599")
    assert str(symreg.fit(x=X, y=Y).explain(r"c \bar y", c=2)).endswith("8.8")


def test_a_batch_of_long_samples():
    x, y = np.random.default_rng(0).normal(size=(2, 3, 20_002))
    slopes = [np.polyfit(*pair, 1)[0] for pair in zip(x, x + y, strict=True)]
    assert symreg.lambdify(r"\hat\beta_1")(x=x, y=x + y) == pytest.approx(slopes, rel=1e-12)


WIDE = dict(zip("xzvy", np.random.default_rng(0).normal(size=(4, 20)), strict=True))


@pytest.mark.parametrize("errors", ["iid", "heteroskedastic"])
@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z + v", "y ~ x + z | v + z"])
def test_a_combination_of_estimates_has_a_standard_error(formula, errors):
    fit = symreg.fit(symreg.Model(formula, errors), WIDE)
    covariance = fit.cov_params
    expected = math.sqrt(covariance[1, 1] - 6 * covariance[1, 2] + 9 * covariance[2, 2])
    assert fit.evaluate(r"SE(\hat\beta_1 - c \hat\beta_2 + 5)", c=3) == approx(expected)


def test_matrix_formulas_run_on_a_fit_and_on_arrays():
    fit = symreg.fit("y ~ x + g", WIDE | {"g": list("abcd") * 5})
    assert fit.evaluate("(X'X)^{-1} X'y").ravel() == approx(fit.params.tolist())
    assert (fit.evaluate("tr(H)"), fit.evaluate("y'My")) == approx((5, fit.ss_residual))
    exact = symreg.fit(x=X, y=Y, exact=True).evaluate(r"\hat\beta")
    assert exact.ravel().tolist() == [Fraction(7, 5), 1]
    assert symreg.lambdify("y'My")(X=np.c_[np.ones(5), X], y=Y) == approx(E @ E)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + z + v", "y ~ x + z | v + z"])
def test_the_notation_of_setups(formula):
    fit, columns = symreg.fit(formula, WIDE), symreg.Model(formula).parsed.columns
    others = ({name: np.delete(WIDE[name], row) for name in WIDE} for row in range(20))
    for expression, defined, expected in [
        (r"\hat\beta_{1(i)}", [], [symreg.fit(formula, each).params[1] for each in others]),
        ("R^2[x ~ z]", [], np.corrcoef(WIDE["x"], WIDE["z"])[0, 1] ** 2),
        (r"SE(\hat\beta_1[y ~ x | z])", [], symreg.fit("y ~ x | z", WIDE).bse[1]),
        (
            r"\tilde\beta_1",
            [r"\tilde\beta_1 = \sum \hat r_i y_i / \sum \hat r_i^2", r"\hat r_i = e_i[x ~ z]"],
            symreg.fit("y ~ x + z", WIDE).params[1],
        ),
    ]:
        assert fit.evaluate(expression, given=defined) == approx(expected)
        function = symreg.lambdify(expression, formula, given=defined)
        assert function(**{name: WIDE[name] for name in columns}) == approx(expected)


@pytest.mark.parametrize(
    ("expression", "given", "message"),
    [
        (r"E[\hat\beta_1]", ["E[u_i] = 1"], "an assumption"),
        (r"\hat\beta_1", [r"y_i = \beta_0 + \gamma z_i + u_i"], "an assumption"),
        (r"plim \hat\beta_1", [], "a limit"),
        ("E[y | z]", [], "condition on all"),
    ],
)
def test_what_needs_a_setup_is_refused(expression, given, message):
    with pytest.raises(SymregError, match=message):
        symreg.lambdify(expression, given=given)
