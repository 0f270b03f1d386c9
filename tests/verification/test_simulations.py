"""Limits and laws that the kernel proves, against simulation with NumPy and SciPy."""

import numpy as np
import pytest
from scipy import stats

import symreg

ROWS, SAMPLES = 4_000, 1_500
MEASUREMENT = [
    r"y_i = \beta_0 + \beta_1 w_i + u_i",
    "x_i = w_i + v_i",
    "Cov(w, v) = 0",
    "Cov(v, u) = 0",
]


def cov(a, b):
    return ((a - a.mean(-1, keepdims=True)) * (b - b.mean(-1, keepdims=True))).mean(-1)


def slope(y, x, z=None):
    z = x if z is None else z
    return cov(z, y) / cov(z, x)


def residual_squares(y, x):
    return (cov(y, y) - cov(x, y) ** 2 / cov(x, x)) * y.shape[-1]


def draws(count, shape):
    """Independent and skewed, with mean 0, variance 1, and third and fourth moments 2 and 9."""
    return np.random.default_rng(count).exponential(size=(count, *shape)) - 1


def proved(claim, model="y ~ x", errors="iid", given=()):
    verdict = symreg.verify(claim, symreg.Model(model, errors), given=given)
    assert verdict, str(verdict)
    assert verdict.citations
    assert "proved from" in " ".join(str(verdict).split())


def test_measurement_error_attenuates():
    proved(r"plim \hat\beta_1 = \beta_1 \frac{Var(w)}{Var(w) + Var(v)}", given=MEASUREMENT)
    w, v, u = draws(3, (400_000,))
    assert slope(1 + 3 * (2 * w) + u, 2 * w + v) == pytest.approx(3 * 4 / 5, rel=0.01)


def test_endogeneity_biases_the_slope_and_the_variance():
    given = [r"Cov(x, u) \ne 0"]
    proved(r"plim \hat\beta_1 = \beta_1 + \frac{Cov(x, u)}{Var(x)}", given=given)
    proved(r"plim s^2 = \sigma^2 - \frac{Cov(x, u)^2}{Var(x)}", given=given)
    z, u = draws(2, (400_000,))
    x = z + u
    assert slope(3 * x + u, x) == pytest.approx(3 + 1 / 2, rel=0.01)
    assert residual_squares(3 * x + u, x) / len(x) == pytest.approx(1 - 1 / 2, rel=0.02)


@pytest.mark.parametrize(
    ("statistic", "variance", "options", "simulate", "expected"),
    [
        (r"\hat\beta_1 - \beta_1", r"\sigma^2 / Var(x)", {}, lambda z, u: slope(u, 2 * z), 1 / 4),
        (
            r"\hat\beta_1 - \beta_1",
            r"\frac{E[(x - E[x])^2 u^2]}{Var(x)^2}",
            {"errors": "heteroskedastic"},
            lambda z, u: slope(z * u, z),
            9,
        ),
        (
            r"\hat\beta_1 - \beta_1",
            r"\frac{\sigma^2}{Var(x) Corr(x, z)^2}",
            {"model": "y ~ x | z"},
            lambda z, u: slope(u, 2 * z + u, z),
            1 / 4,
        ),
        (
            r"s^2 - \sigma^2",
            r"E[u^4] - \sigma^4",
            {},
            lambda z, u: residual_squares(u, z) / (ROWS - 2) - 1,
            8,
        ),
        (
            r"\hat\beta_1^2 - \beta_1^2",
            r"4 \beta_1^2 \sigma^2 / Var(x)",
            {},
            lambda z, u: slope(3 * z + u, z) ** 2 - 9,
            36,
        ),
    ],
)
def test_a_limit_law(statistic, variance, options, simulate, expected):
    proved(rf"\sqrt{{n}} ({statistic}) \xrightarrow{{d}} N(0, {variance})", **options)
    simulated = np.sqrt(ROWS) * simulate(*draws(2, (SAMPLES, ROWS)))
    assert stats.kstest(simulated, stats.norm(0, np.sqrt(expected)).cdf).pvalue > 0.001
    assert simulated.var() == pytest.approx(expected, rel=0.12)


X = np.array([1.0, 2, 4, 7, 8, 12])
SXX = cov(X, X) * len(X)


def t_ratio(u):
    return slope(u, X) / np.sqrt(residual_squares(u, X) / 4 / SXX)


@pytest.mark.parametrize(
    ("claim", "given", "simulate", "law"),
    [
        (
            r"\hat\beta_1 \sim N(\beta_1, \sigma^2 / S_{xx})",
            [],
            lambda u: slope(3 * X + u, X),
            stats.norm(3, 2 / SXX**0.5),
        ),
        (
            r"SSR / \sigma^2 \sim \chi^2_{n-2}",
            [],
            lambda u: residual_squares(u, X) / 4,
            stats.chi2(4),
        ),
        (
            r"SST / \sigma^2 \sim \chi^2_{n-1}",
            [r"\beta_1 = 0"],
            lambda u: cov(u, u) * 6 / 4,
            stats.chi2(5),
        ),
        (r"\frac{\hat\beta_1 - \beta_1}{SE(\hat\beta_1)} \sim t_{n-2}", [], t_ratio, stats.t(4)),
        (r"F \sim F_{1, n-2}", [r"\beta_1 = 0"], lambda u: t_ratio(u) ** 2, stats.f(1, 4)),
    ],
)
def test_an_exact_law(claim, given, simulate, law):
    proved(claim, errors="normal", given=given)
    errors = np.random.default_rng(0).normal(0, 2, (100_000, len(X)))
    assert stats.kstest(simulate(errors), law.cdf).pvalue > 0.001
