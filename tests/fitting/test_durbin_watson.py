import math

import numpy as np
import pytest
from flint import arb, ctx
from pytest import approx
from scipy import integrate

import symreg
from symreg.fitting.statistics import distributions
from symreg.fitting.statistics.durbin_watson import bounds, tails


def imhof(shifted):
    """The chance that Σ shifted·z² ≤ 0, along the real line."""

    def integrand(u):
        size = np.exp(-np.log1p((shifted * u) ** 2).sum() / 4)
        return np.sin(np.arctan(shifted * u).sum() / 2) * size / u

    return 0.5 - integrate.quad(integrand, 0, np.inf, epsabs=1e-13, limit=500)[0] / np.pi


@pytest.mark.parametrize("n", [6, 30, 99, 201, 600])
@pytest.mark.parametrize("intercept", [True, False])
def test_p_values_agree_with_dense_eigenvalues(n, intercept):
    design = np.c_[np.ones(n), np.arange(n), np.random.default_rng(n).normal(size=n)]
    basis = np.linalg.qr(design[:, 1 - intercept :]).Q
    residuals = np.diff(np.eye(n) - basis @ basis.T, axis=0)
    eigenvalues = np.linalg.eigvalsh(residuals.T @ residuals)[basis.shape[1] :]
    for z in (-2, -0.3, 0, 1.5):
        d = eigenvalues.mean() + z / math.sqrt(n)
        p = imhof(eigenvalues - d)
        assert tails(d, basis.T) == approx((p, 1 - p), rel=1e-8)


def test_a_far_tail_keeps_its_digits(monkeypatch):
    basis = np.linalg.qr(np.c_[np.ones(400), np.arange(400)]).Q.T
    series = tails(0.5, basis)[0]
    monkeypatch.setattr("symreg.fitting.statistics.durbin_watson.DENSE_ROWS", 400)
    assert 1e-100 < series == approx(tails(0.5, basis)[0], rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("n", "p", "level", "printed"),
    [(15, 2, 0.05, (1.077, 1.361)), (50, 4, 0.01, (1.245, 1.491)), (200, 2, 0.05, (1.758, 1.779))],
)
def test_bounds_are_those_of_the_tables(n, p, level, printed):
    assert bounds(n, p, True, level) == approx(printed, abs=6e-4)


@pytest.mark.parametrize("n", [40, 1000])
def test_the_lowest_frequency_reaches_the_upper_bound(n):
    basis = np.linalg.qr(np.c_[np.ones(n), np.cos(np.pi * (np.arange(n) + 0.5) / n)]).Q.T
    assert tails(bounds(n, 2, True, 0.05)[1], basis)[0] == approx(0.05)


def test_zones():
    x = np.arange(15)
    waves = {"positive": 0.5, "inconclusive": 1.2, "none": 1.6, "negative": 3}
    for zone, frequency in waves.items():
        assert symreg.fit(x=x, y=np.cos(frequency * (x - 7))).durbin_watson.zone == zone


def test_weights_scale_the_design():
    x, y, w = np.random.default_rng(0).uniform(1, 5, (3, 25))
    root = np.sqrt(w)
    weighted = symreg.fit(x=x, y=y, weights=w).durbin_watson
    scaled = symreg.fit("y ~ 0 + c + x", c=root, x=root * x, y=root * y).durbin_watson
    assert (weighted.p_positive, weighted.d_lower) == approx((scaled.p_positive, scaled.d_lower))


def test_a_long_smooth_series_is_past_the_smallest_p_value():
    x = np.arange(100_000)
    fit = symreg.fit(x=x, y=np.sin(x / 5000))
    assert fit.durbin_watson.p_positive == 1e-300
    assert "<1e−300" in str(fit)


@pytest.mark.parametrize(("above", "below"), [(1, 300), (7, 5000), (60, 200), (900, 100_000)])
def test_f_tails_keep_their_digits_down_to_the_least_float(above, below):
    compared = 0
    for f in np.geomspace(2, 1e6, 400):
        if 1e-300 < (p := distributions.f_tail(f, above, below)) < 1e-150:
            with ctx.workprec(4000):
                x = arb(below) / (below + above * arb(f))
                right = float(x.beta_lower(below / 2, above / 2, regularized=1))
            assert p == approx(right, rel=1e-9, abs=0)
            compared += 1
    assert compared > 3


def test_an_infinite_t_has_no_digits_in_its_p_value():
    assert repr(distributions.t_tails(math.inf, 5)) == "0.0"


def test_logarithms_of_far_tails():
    chi_squared = arb(2000).gamma_upper(2.5, regularized=1)
    f = (arb(5000) / (5000 + 7 * 900)).beta_lower(2500, 3.5, regularized=1)
    assert float(arb(repr(distributions.chi_squared_tail(4000, 5))) / chi_squared) == approx(1)
    assert float(arb(repr(distributions.f_tail(900, 7, 5000))) / f) == approx(1)
    assert float(arb(repr(distributions.t_tails(1e200, 2, 1))) * 10**400) == approx(0.5)
