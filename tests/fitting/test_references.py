"""Against R, NIST's certified values, statsmodels, NumPy and SciPy."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats
from statsmodels.stats.diagnostic import het_breuschpagan, het_white
from statsmodels.stats.stattools import durbin_watson

import symreg
from symreg.cli import main


def powers(degree):
    return "y ~ x + " + " + ".join(f"I(x**{k})" for k in range(2, degree + 1))


R_FIGURES = json.loads(Path(__file__).with_name("r_figures.json").read_text())
NIST = {
    "Norris": "y ~ x",
    "Pontius": powers(2),
    "NoInt1": "y ~ 0 + x",
    "NoInt2": "y ~ 0 + x",
    "Filip": powers(10),
    "Longley": "y ~ x1 + x2 + x3 + x4 + x5 + x6",
    **{f"Wampler{k}": powers(5) for k in range(1, 6)},
}


def assert_matches(found, expected):
    if isinstance(expected, dict):
        for key in expected:
            assert_matches(found[key], expected[key])
    elif isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_matches(*pair)
    elif expected is None:
        assert found is None
    else:  # R has rounding noise for one statistic that is 0
        assert found == approx(expected, rel=1e-7, abs=0 if found else 1e-30)


def assert_has_the_figures_of_r(case, folder, capsys):
    assert main(["fit", str(folder / case["file"]), case["formula"], "--format", "json"]) == 0
    assert_matches(json.loads(capsys.readouterr().out), case["expected"])


@pytest.mark.parametrize("case", R_FIGURES["cases"], ids=lambda case: case["formula"])
def test_the_examples_have_the_figures_of_r(case, capsys):
    assert_has_the_figures_of_r(case, Path(__file__).parents[2] / "examples", capsys)


@pytest.mark.parametrize("number", range(13))
def test_json_has_the_figures_of_r(shared, capsys, number):
    case = json.loads((shared / "data/r/reference.json").read_text())[number]
    assert_has_the_figures_of_r(case, shared / "data/r", capsys)


@pytest.mark.parametrize("name", NIST)
def test_nist_to_thirteen_digits(shared, name):
    text = (shared / f"data/nist/{name}.dat").read_text()
    certified = np.array(re.findall(r"^\s+B\d+\s+(\S+)\s+(\S+)", text, re.MULTILINE), float)
    header, *rows = text.rpartition("Data:")[2].strip().splitlines()
    fit = symreg.fit(NIST[name], dict(zip(header.split(), np.loadtxt(rows).T, strict=True)))
    assert fit.params.tolist() == approx(certified[:, 0], rel=1e-13, abs=0)
    assert fit.bse.tolist() == approx(certified[:, 1], rel=1e-13, abs=0)


@settings(max_examples=40)
@given(st.integers(0, 10**6), st.sampled_from([3, 7, 50, 9000]))
def test_a_line_agrees_with_linregress(seed, n):
    x, noise = np.random.default_rng(seed).normal(size=(2, n))
    fit, peer = symreg.fit(x=x, y=1 + x + noise), stats.linregress(x, 1 + x + noise)
    assert fit.params.tolist() == approx([peer.intercept, peer.slope])
    assert fit.bse.tolist() == approx([peer.intercept_stderr, peer.stderr])
    assert (fit.pvalues["x"], fit.correlation.r) == approx((peer.pvalue, peer.rvalue))
    assert fit.correlation.statistic == approx(fit.tvalues["x"])


@pytest.mark.parametrize("n", [40, 20_000])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("k", "intercept"), [(1, 1), (1, 0), (2, 1), (3, 0), (5, 1)])
def test_every_figure_agrees_with_statsmodels(k, intercept, weighted, n):
    rng = np.random.default_rng(k)
    xs, w = rng.normal(2, 1, (k, n)), rng.uniform(0.5, 2, n) if weighted else np.ones(n)
    y = 1 + xs.sum(0) + rng.normal(size=n)
    data = {"y": y, "w": w} | {f"x{j}": x for j, x in enumerate(xs)}
    formula = f"y ~ {intercept} + " + " + ".join(f"x{j}" for j in range(k))
    fit = symreg.fit(formula, data, weights="w" if weighted else None, confidence=0.9)
    design = sm.add_constant(xs.T) if intercept else xs.T
    peer = sm.WLS(y, design, w).fit()

    def close(ours, theirs):
        np.testing.assert_allclose(np.asarray(ours), theirs, rtol=1e-8, atol=1e-290)

    close(fit.params, np.linalg.lstsq(design * w[:, None] ** 0.5, y * w**0.5)[0])
    for name in [
        "bse",
        "tvalues",
        "pvalues",
        "rsquared",
        "rsquared_adj",
        "fvalue",
        "f_pvalue",
        "fittedvalues",
    ]:
        close(getattr(fit, name), getattr(peer, name))
    close(fit.conf_int, peer.conf_int(0.1))
    close([fit.ss_explained, fit.ss_residual, fit.loglik], [peer.ess, peer.ssr, peer.llf])
    close(fit.aic, peer.aic + 2)
    close([fit.resid, fit.fittedvalues], [peer.resid, peer.fittedvalues])
    whitened = sm.OLS(peer.model.wendog, peer.model.wexog).fit()
    close(fit.leverage, whitened.get_influence().hat_matrix_diag)
    for kind, errors in fit.robust_bse.items():
        close(errors, getattr(whitened, f"{kind}_se"))
    close(fit.durbin_watson.statistic, durbin_watson(peer.wresid))
    for test, theirs in [
        (fit.breusch_pagan, het_breuschpagan(peer.wresid, sm.add_constant(xs.T))),
        (fit.breusch_pagan_original, het_breuschpagan(peer.wresid, sm.add_constant(xs.T), False)),
        (fit.white, het_white(peer.wresid, sm.add_constant(xs.T))),
    ]:
        close([test.statistic, test.pvalue], theirs[:2])
    ours = fit.predict({name: values[:9] for name, values in data.items()})
    theirs = peer.get_prediction(design[:9], weights=w[:9])
    close([ours.mean, ours.se], [theirs.predicted_mean, theirs.se_mean])
    close(ours.conf_int, theirs.conf_int(alpha=0.1))
    close(ours.pred_int, theirs.conf_int(obs=True, alpha=0.1))


def test_the_estimates_maximise_the_likelihood():
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    y = 1 + 2 * x + noise
    fit = symreg.fit(x=x, y=y)
    best = optimize.minimize(
        lambda t: -stats.norm.logpdf(y, t[0] + t[1] * x, math.exp(t[2])).sum(), [0, 0, 0]
    )
    assert fit.params.tolist() == approx(best.x[:2], rel=1e-5)
    assert fit.evaluate(r"\tilde\sigma") == approx(math.exp(best.x[2]), rel=1e-5)
    assert fit.loglik == approx(-best.fun, rel=1e-9)


def test_the_mean_alone_is_a_one_sample_t_test():
    y = [2.0, 4.5, 5, 4, 7]
    fit = symreg.fit("y ~ 1", y=y)
    for side in ("two-sided", "greater", "less"):
        peer = stats.ttest_1samp(y, 3, alternative=side)
        assert fit.t_test("Intercept", 3, side) == approx((peer.statistic, peer.pvalue, 4))
    assert fit.predict().conf_int[0] == approx(stats.ttest_1samp(y, 0).confidence_interval())
