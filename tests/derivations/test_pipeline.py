"""Objective → diff → solve → the kernel's check → lambdify, from end to end."""

import inspect
import unicodedata

import numpy as np
import pytest
import sympy
from pytest import approx
from scipy import optimize, stats

import symreg
from symreg.derivations import pipeline, topic
from symreg.derivations.lambdified import function_of
from symreg.derivations.steps import StepError
from symreg.evaluation import formulas, program
from symreg.kernel.terms import add
from symreg.model.estimators import Estimator
from symreg.model.regression import regression

DATA = dict(zip("xzyw", np.random.default_rng(0).uniform(1, 3, (4, 30)), strict=True))
DESIGNS = {
    "y ~ 1": [np.ones(30)],
    "y ~ x": [np.ones(30), DATA["x"]],
    "y ~ 0 + x": [DATA["x"]],
    "y ~ log(x) + x:z": [np.ones(30), np.log(DATA["x"]), DATA["x"] * DATA["z"]],
    "y ~ 0 + x + z": [DATA["x"], DATA["z"]],
}


@pytest.fixture
def afresh():
    """Nothing that was derived before the test is used in it, and nothing from it afterwards."""

    def forget():
        caches = pipeline.least_squares, pipeline.likelihood, regression, formulas.over_sums
        for each in (*caches, pipeline.least_squares_function, program._cached, topic.derived):
            each.cache_clear()

    forget()
    yield
    forget()


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("formula", DESIGNS)
def test_the_derived_formulas_give_numerical_least_squares(formula, weights):
    design, y = np.transpose(DESIGNS[formula]), DATA["y"]
    w = DATA["w"] if weights else np.ones(30)
    estimates, (ssr,), *_ = np.linalg.lstsq(design * np.sqrt(w)[:, None], y * np.sqrt(w))
    level = 0 if "0" in formula else np.average(y, weights=w)
    fitted = design @ estimates
    best = optimize.minimize_scalar(
        lambda sigma: -stats.norm.logpdf(y, fitted, sigma / np.sqrt(w)).sum(), bounds=(0.1, 9)
    )

    model = symreg.Model(formula, weights=weights)
    fit = symreg.fit(model, DATA)
    assert fit.params.tolist() == approx(estimates, rel=1e-11)
    assert (fit.ss_total, fit.ss_explained, fit.ss_residual) == approx(
        (w @ (y - level) ** 2, w @ (fitted - level) ** 2, ssr)
    )
    assert fit.loglik == approx(-best.fun)
    columns = {name: DATA[name] for name in (*model.parsed.columns, *filter(None, [weights]))}
    last = rf"\hat\beta_{len(model.parsed.regressors)}"
    assert symreg.lambdify(last, model)(**columns) == approx(estimates[-1], rel=1e-11)


def test_the_handout_prints_the_expression_that_a_fit_runs():
    model = symreg.Model("y ~ x + z")
    proof, run = symreg.derive("ols-estimates", model), formulas.over_sums(model)
    assert [step.relation.right for step in proof.conclusions] == [b.value for b in run.estimates]
    explained = symreg.derive("explained-sum", model).conclusions[0].relation.right
    assert "SSE = β̂₁ S_xy + β̂₂ S_zy" in unicodedata.normalize(
        "NFC", str(symreg.fit(model, DATA).explain("ss_explained"))
    )
    assert explained == pipeline.SYMPY.sums_of_squares(regression(model)).explained.value


def test_the_estimates_are_one_function_of_the_sums():
    function = function_of(pipeline.least_squares(1, True, False).estimates)
    assert "S_x1y/S_x1x1" in inspect.getsource(function)
    mean_y, mean_x, s_xy, s_xx = 7, 2, 12, 4
    assert function(None, mean_y, mean_x, s_xy, s_xx) == [3, 1]


@pytest.mark.parametrize("first_penalised", [0, 1])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ log(x) + x:z"])
def test_a_ridge_penalty_gives_ridges_numbers(formula, first_penalised, afresh, monkeypatch):
    squares = Estimator.objective
    monkeypatch.setattr(
        Estimator,
        "objective",
        lambda fit, b: squares(fit, b) + 5 * add(each**2 for each in b[first_penalised:]),
    )
    design, y = np.transpose(DESIGNS[formula]), DATA["y"]
    penalty = np.diag([5.0 * (j >= first_penalised) for j in range(design.shape[1])])
    ridge = np.linalg.solve(design.T @ design + penalty, design.T @ y)

    fit = symreg.fit(formula, DATA)
    assert fit.params.tolist() == approx(ridge)
    assert fit.ss_residual == approx(np.sum((y - design @ ridge) ** 2))
    columns = {name: DATA[name] for name in fit.model.parsed.columns}
    assert symreg.lambdify(r"\hat\beta_1", formula)(**columns) == approx(ridge[1])


@pytest.mark.parametrize("name", ["diff", "solve"])
def test_nothing_is_fitted_without_sympy(name, afresh, monkeypatch):
    monkeypatch.setattr(sympy, name, None)
    with pytest.raises(TypeError, match="not callable"):
        symreg.fit("y ~ x", DATA)
    with pytest.raises(TypeError, match="not callable"):
        symreg.lambdify(r"\hat\beta_1")
    with pytest.raises(TypeError, match="not callable"):
        pipeline.likelihood(False)


def test_a_wrong_answer_from_sympy_is_neither_shown_nor_run(afresh, monkeypatch):
    solve = sympy.solve

    def wrongly(*problem, **options):
        return [{unknown: 2 * value for unknown, value in solve(*problem, **options)[0].items()}]

    monkeypatch.setattr(sympy, "solve", wrongly)
    with pytest.raises(StepError, match="cannot confirm"):
        symreg.derive("ols-estimates")
    with pytest.raises(StepError, match="cannot confirm"):
        symreg.fit("y ~ x", DATA)
    with pytest.raises(StepError, match="cannot confirm"):
        pipeline.likelihood(False)
