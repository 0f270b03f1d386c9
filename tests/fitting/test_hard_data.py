"""Ordinary data on which established tools go wrong. The right values come from fractions."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import symreg
from symreg import SymregError
from symreg.evaluation.formulas import over_sums
from symreg.model import inference

X, Y = np.arange(1, 6), np.array([2.0, 4, 5, 4, 7])
EIGHT = np.array([2.0, 3, 5, 4, 8, 5, 12, 6])


def digits(value, count):
    return approx(value, rel=10.0**-count, abs=0)


def exactly(y, *columns):
    """The slopes and their standard errors, with an intercept."""
    table = np.array([[Fraction(v) for v in np.asarray(c).tolist()] for c in (*columns, y)])
    table = table - table.sum(1, keepdims=True) / len(y)
    gram, k = sympy.Matrix(table @ table.T), len(columns)
    inverse = gram[:k, :k].inv()
    slopes = inverse * gram[:k, k]
    variance = (gram[k, k] - slopes.dot(gram[:k, k])) / (len(y) - k - 1)
    errors = [sympy.sqrt(sympy.N(variance * inverse[j, j], 30)) for j in range(k)]
    return list(map(float, slopes)), list(map(float, errors))


@pytest.mark.parametrize(
    ("x", "y", "scale"),
    [
        (X + 1.7e9, Y, 1),
        (X + 1_700_000_000_000_000_000, Y, 1),
        (X.astype(np.uint64) + np.uint64(2**63), Y, 1),
        ([10**30 + int(v) for v in X], Y, 1),
        (X.astype(np.float32) + 10**7, Y.astype(np.float16), 1),
        (X, Y + 1e12, 1),
        *((X * scale, Y, 1 / scale) for scale in (1e15, 1e-16, 1e160, 1e-160, 1e300)),
        *((X, Y * scale, scale) for scale in (1e100, 1e200, 1e-200)),
    ],
)
def test_offsets_and_scales_change_nothing(x, y, scale):
    fit, base = symreg.fit(x=x, y=y), symreg.fit(x=X, y=Y)
    assert fit.params["x"] == digits(scale, 13)
    assert fit.bse["x"] == digits(0.326598632371090 * scale, 13)
    assert (fit.pvalues["x"], fit.rsquared) == digits((0.0549125238536, 25 / 33), 11)
    assert fit.white.pvalue == digits(base.white.pvalue, 10)
    assert fit.durbin_watson.p_positive == digits(base.durbin_watson.p_positive, 10)
    assert fit.robust_bse.HC3["x"] == digits(base.robust_bse.HC3["x"] * scale, 10)
    raw = r"\frac{\overline{xy} - \bar x \bar y}{\overline{x^2} - \bar x^2}"
    assert fit.evaluate(raw) == symreg.lambdify(raw)(x=x, y=y) == digits(scale, 12)
    assert "estimated slope" in str(fit.explain("bse")) + str(fit.explain("params")) + str(fit)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 1000),
    n=st.sampled_from([4, 30, 300, 9000]),
    offset=st.sampled_from([0, 1e3, 1.7e9, 1e12]),
    slope=st.sampled_from([0, 1e-6, 0.3, 1e4]),
    noise=st.sampled_from([1, 1e-3, 1e-7]),
    layout=st.sampled_from(["random", "sorted", "periodic", "outlier", "symmetric"]),
)
def test_twelve_digits_in_the_slope_and_eleven_in_its_error(seed, n, offset, slope, noise, layout):
    rng, rows = np.random.default_rng(seed), np.arange(n)
    shape = {
        "random": rng.normal(size=n),
        "sorted": rows * 0.1,
        "periodic": rows % 2 * 0.7,
        "outlier": rng.normal(size=n) + 1e7 * (rows == n // 4),
        "symmetric": np.linspace(-1, 1, n),
    }[layout]
    x = offset + shape
    y = 5 + slope * (x - offset) + noise * rng.normal(size=n) + (layout == "symmetric") * shape**2
    fit = symreg.fit(x=x, y=y)
    (b,), (error,) = exactly(y, x)
    assert fit.params["x"] == digits(b, 12)
    assert fit.solution.perfect or fit.bse["x"] == digits(error, 11)


@pytest.mark.parametrize("n", [30, 3000])
@pytest.mark.parametrize("closeness", [1e-1, 1e-3, 1e-5, 1e-9])
def test_nearly_collinear_regressors(n, closeness):
    x, z, w, noise = np.random.default_rng(1).normal(size=(4, n))
    z, y = x + closeness * z, x + w + noise
    fit = symreg.fit("y ~ x + z + w", x=x, z=z, w=w, y=y)
    slopes, errors = exactly(y, x, z, w)
    assert (fit.params[1:], fit.bse[1:]) == (digits(slopes, 12), digits(errors, 11))
    apart = symreg.fit("y ~ x + z + w", x=x, z=(z - x) / closeness, w=w, y=y)
    assert (fit.white.df, fit.white.statistic) == digits((9, apart.white.statistic), 7)
    assert fit.durbin_watson.p_positive == digits(apart.durbin_watson.p_positive, 7)
    assert fit.robust_bse.HC3["w"] == digits(apart.robust_bse.HC3["w"], 7)


@pytest.mark.parametrize("offset", [1000, 20_000, 1_700_000_000])
def test_a_polynomial_far_from_the_origin(offset):
    x, formula = np.arange(8.0) / 4, "y ~ x + I(x**2)"
    near, far = symreg.fit(formula, x=x, y=EIGHT), symreg.fit(formula, x=x + offset, y=EIGHT)
    assert (far.params[2], far.bse[2]) == digits((near.params[2], near.bse[2]), 12)
    assert (far.white.df, far.white.statistic) == digits((4, near.white.statistic), 9)


def test_transformations_are_not_rounded_first():
    start = 1_700_000_000_000_000_000
    assert symreg.fit(f"y ~ I(x - {start})", x=X + start, y=Y).params[1] == 1
    assert symreg.fit(f"y ~ I(x - {start})", x=X * 1001 + start, y=Y).params[1] == digits(
        1 / 1001, 13
    )
    assert symreg.fit("y ~ log(x)", x=X + 1e15, y=Y).params[1] == digits(1e15, 13)
    x = np.arange(10_000, 60_001, 10_000, dtype=np.int32)
    assert symreg.fit("y ~ I(x^2)", x=x, y=np.arange(1, 7) ** 2).params[1] == digits(1e-8, 14)


@pytest.mark.parametrize("offset", [0, 20_000, 1.7e9, 1_700_000_000_000_000_000])
def test_variance_tests_by_name(offset):
    fit = symreg.fit(x=np.arange(1, 9) + offset, y=EIGHT)
    white = (fit.white.statistic, fit.white.df, fit.white.pvalue)
    assert white == digits((5.06025090391, 2, 0.0796490275328), 11)
    assert fit.breusch_pagan.pvalue == digits(0.0285320088728, 11)
    assert fit.breusch_pagan_original.pvalue == digits(0.0576654307896, 11)
    assert "Koenker" in fit.breusch_pagan.name
    assert "finds unequal variances" in fit.breusch_pagan.conclusion
    assert "no sign of unequal variances" in fit.white.conclusion


@pytest.mark.parametrize("n", [12, 20_000])
@pytest.mark.parametrize("levels", [(0, 1), (0.1, 0.7), (False, True)])
def test_white_counts_a_repeated_column_once(n, levels):
    rng = np.random.default_rng(0)
    fit = symreg.fit(x=rng.choice(levels, n), y=rng.normal(size=n))
    assert (fit.white.df, fit.white.statistic) == digits((1, fit.breusch_pagan.statistic), 9)


def test_a_close_fit_keeps_its_standard_error():
    y = [1.000000001, 1.999999998, 3, 4.000000002, 4.999999999]
    assert symreg.fit(x=X, y=y).bse["x"] == digits(exactly(y, X)[1][0], 13)
    assert symreg.fit(x=X, y=list(map(str, y))).bse["x"] == digits(1e-9 / math.sqrt(3), 13)


@pytest.mark.parametrize("n", [8, 20_000])
@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_a_perfect_fit_has_no_residual_tests(n, kind):
    x = np.arange(1, n + 1)
    fit = symreg.fit(x=x, y=(0.1 + 0.3 * x).astype(kind))
    assert (fit.rsquared, fit.bse["x"], fit.params["x"]) == (1, 0, approx(0.3))
    undefined = [fit.white.pvalue, fit.breusch_pagan.pvalue, fit.durbin_watson.p_positive]
    assert np.isnan([*undefined, fit.durbin_watson.statistic, fit.evaluate("t")]).all()
    assert "perfect" in " ".join(fit.notes)


@pytest.mark.parametrize("y", [[0.1, 0.1, 0.1], [0.3, 0.1 + 0.2, 0.3], [0, 0, 0]])
def test_a_constant_response(y):
    fit = symreg.fit(x=[1, 2, 4], y=y)
    assert fit.params.tolist() == [approx(y[0]), 0]
    assert np.isnan([fit.rsquared, fit.tvalues["x"], fit.pvalues["x"]]).all()
    assert "constant" in " ".join(fit.notes)


def test_two_points_give_the_line_alone():
    fit = symreg.fit(x=[1, 3], y=[2, 8])
    assert fit.params.tolist() == [-1, 3]
    assert np.isnan([*fit.bse, *fit.pvalues, *fit.conf_int[1], *fit.robust_bse.HC0]).all()
    assert fit.to_dict()["bse"] == [None, None]
    assert fit.predict(x=2).mean == [5]
    with pytest.raises(SymregError, match="a row for each coefficient"):
        symreg.fit(x=[1], y=[2])


@pytest.mark.parametrize("n", [6, 20_000])
def test_constant_and_collinear_columns_are_named(n):
    a, b, y = np.random.default_rng(0).normal(size=(3, n))
    for x in (np.full(n, 0.1), np.zeros(n), np.resize([0.3, 0.1 + 0.2], n)):
        with pytest.raises(SymregError, match="'x' is the same in every row"):
            symreg.fit(x=x, y=y)
    for c in (2 * a, 0.1 * a + 1e6, (a / 3).astype(np.float32)):
        with pytest.raises(SymregError, match="'c' is collinear with 'a', "):
            symreg.fit("y ~ a + b + c", a=a, b=b, c=c, y=y)
    with pytest.raises(SymregError, match="'c' is collinear with 'a' and 'b'"):
        symreg.fit("y ~ a + b + c", a=a, b=b, c=a + b, y=y)
    with pytest.raises(SymregError, match=r"'log\(2\*x\)' is collinear with 'log\(x\)'"):
        symreg.fit("y ~ log(x) + log(2*x)", x=np.arange(1, n + 1), y=y)


def test_without_an_intercept_r_squared_is_labelled():
    fit = symreg.fit("y ~ 0 + x", x=X, y=[11, 9, 12, 10, 11])
    assert fit.rsquared == digits(5120 / 6237, 14)
    assert "Uncentred R²" in str(fit)


def test_a_small_r_squared_keeps_its_digits():
    y = [1, -1, -1, 1 + 2**-20]
    assert symreg.fit(x=X[:4], y=y).rsquared == digits(0.45 * 2**-40 / np.var(y) / 4, 12)


def test_a_tiny_p_value_is_never_printed_as_zero():
    x = np.arange(1, 201)
    fit = symreg.fit(x=x, y=10 * x + (-1) ** x)
    right = arb(198 / (198 + fit.tvalues["x"] ** 2)).beta_lower(99, 0.5, regularized=1)
    assert float(arb(repr(fit.pvalues["x"])) / right) == approx(1, rel=1e-7)
    assert f"{fit.pvalues['x']:.1e}" == f"{fit.f_pvalue:.1e}" == "9.6e-549"
    assert "9.6e−549" in str(fit)


def test_durbin_watson_takes_the_rows_as_they_come():
    test = symreg.fit(x=np.arange(1, 7), y=np.arange(1, 7) ** 2).durbin_watson
    assert (test.statistic, test.p_positive) == digits((15 / 14, 0.00354412373282), 11)
    assert "finds positive autocorrelation" in test.conclusion
    x = np.array([1, 3, 6, 4, 2, 5])
    assert symreg.fit(x=x, y=x**2).durbin_watson.statistic == digits(3, 13)


def test_leverage_one_leaves_two_robust_errors_undefined():
    fit = symreg.fit(x=[0.1, 0.1, 0.1, 0.1, 0.7], y=Y)
    assert np.isnan([fit.robust_bse.HC2, fit.robust_bse.HC3]).all()
    assert np.isfinite([fit.robust_bse.HC0, fit.robust_bse.HC1]).all()
    assert "leverage 1" in " ".join(fit.notes)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x + z", "y ~ x + I(x**2) + z"])
@pytest.mark.parametrize(("offset", "outlier"), [(0, 0), (1.7e9, 0), (0, 1e7)])
def test_figures_of_the_rows_are_their_definitions(formula, weights, offset, outlier):
    x, z, y, w = np.random.default_rng(0).uniform(1, 2, (4, 12))
    x[3] += outlier
    fit = symreg.fit(formula, {"x": x + offset, "z": z, "y": y, "w": w}, weights=weights)
    model = over_sums(fit.model)
    for kind, errors in fit.robust_bse.items():
        terms = [inference.robust_standard_error(model, j, kind) for j in range(model.p)]
        assert errors.tolist() == digits(list(map(fit.evaluate, terms)), 8)
    assert fit.resid == approx(fit.evaluate("e_i"), abs=1e-9)
    assert fit.leverage == digits(fit.evaluate("h_{ii}"), 9)
    assert (fit.durbin_watson.statistic, fit.aic) == digits(
        (fit.evaluate("DW"), fit.evaluate(inference.aic(model))), 9
    )


def test_squared_residuals_that_do_not_vary():
    fit = symreg.fit(x=[1, 1, 2, 2, 3, 3], y=[0.2, 0.4, 0.5, 0.7, 0.8, 1.0])
    assert math.isnan(fit.breusch_pagan.statistic)
    assert "all equal" in " ".join(fit.notes)


@pytest.mark.parametrize("n", [7, 300])
def test_variance_tests_through_the_origin_keep_large_integers(n):
    k, y = 7 * np.arange(n), np.random.default_rng(n).normal(size=n)
    fit = symreg.fit("y ~ 0 + x", {"x": k + 17 * 10**17, "y": y})
    for test, degree in ((fit.breusch_pagan, 1), (fit.white, 2)):
        squares = fit.resid**2
        explained = np.polynomial.Polynomial.fit(k, squares, degree)(k)
        assert test.statistic == pytest.approx(n * explained.var() / squares.var(), rel=1e-9)


@pytest.mark.parametrize("n", [3, 10_001, 25_000])
@pytest.mark.parametrize("weights", [None, "w"])
def test_durbin_watson_joins_the_blocks(n, weights):
    data = dict(zip("xyw", np.random.default_rng(n).uniform(1, 2, (3, n)), strict=True))
    fit = symreg.fit("y ~ x", data, weights=weights)
    e = fit.resid * np.sqrt(data.get(weights, 1))
    assert fit.durbin_watson.statistic == pytest.approx(
        np.sum(np.diff(e) ** 2) / (e @ e), rel=1e-11
    )


def test_a_formula_that_cancels_is_zero():
    fit = symreg.fit(x=[1, 2, 3, 4, 5], y=[2, 4, 5, 4, 7])
    assert fit.evaluate(r"\hat\beta_0 - 1.4") == 0


def figures_of(fit):
    tests = [fit.weak_instruments, fit.wu_hausman, fit.sargan, fit.white]
    statistics = [test.statistic for test in tests if test and not math.isnan(test.statistic)]
    return np.array([*fit.params, *fit.bse, fit.sigma, fit.fvalue]), np.array(statistics)


def test_floats_are_kept_only_where_they_agree_with_exact_sums(monkeypatch):
    rng, in_floats = np.random.default_rng(0), 0
    for _ in range(120):
        n, weights = rng.choice([12, 200]), rng.choice([None, "w"])
        a, b, c, d, u = rng.normal(size=(5, n))
        near, strength, noise = 10.0 ** -rng.choice([0, 0, 0, 1, 2, 4, 7], 3)
        offset, unit = rng.choice([0, 0, 1e3, 1e9]), 10.0 ** rng.integers(-20, 20)
        x = strength * c + b + u
        data = {"a": (a + offset) * unit, "b": a + near * b, "c": c, "d": c + near * d, "x": x}
        data |= {"y": 2 + a + x + noise * u, "w": rng.uniform(1, 9, n), "g": np.arange(n) % 6}
        formula = rng.choice(["y ~ a + b + x", "y ~ 0 + a + b + x", "y ~ a + x | a + c + d"])
        options = rng.choice([{}, {"cov": "HC3"}, {"cov": "HAC", "lags": 2}, {"cluster": "g"}])
        fit = symreg.fit(formula, data, weights=weights, **options)
        with monkeypatch.context() as patch:
            patch.setattr("symreg.fitting.solving.solution.floats_suffice", lambda _: False)
            exact = symreg.fit(formula, data, weights=weights, **options)
        in_floats += fit.solution.gram.dtype == float
        (figures, tests), (right, right_tests) = figures_of(fit), figures_of(exact)
        assert figures == approx(right, rel=1e-10, abs=0, nan_ok=True)
        assert tests == approx(right_tests, rel=1e-7, abs=1e-9)
    assert in_floats > 20


def test_a_polynomial_beside_many_levels():
    rng = np.random.default_rng(0)
    data = {"g": np.arange(600) % 30, "t": rng.integers(-15, 15, 600), "y": rng.normal(size=600)}
    formula = "y ~ C(g) + t + I(t^2) + I(t^3)"
    near = symreg.fit(formula, data, cov="HC3")
    far = symreg.fit(formula, data | {"t": data["t"] + 200_000}, cov="HC3")
    assert far.tvalues[[*range(1, 30), -1]] == digits(near.tvalues[[*range(1, 30), -1]], 9)
    assert far.breusch_pagan.statistic == digits(near.breusch_pagan.statistic, 9)
