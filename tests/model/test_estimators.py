"""Estimators that are built from terms, against NumPy and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from statsmodels.sandbox.regression.gmm import IV2SLS

import symreg
from symreg import SymregError
from symreg.kernel.terms import ONE, UNIT, ZERO, Index, Name, Named, Relation, as_term, sequences
from symreg.model import inference
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula, column, parse_formula
from symreg.model.notation import Notation
from symreg.model.process import Process
from symreg.verification.decision import decide

ROWS = 9
DATA = dict(zip("xyzvqw", np.random.default_rng(0).uniform(1, 3, (6, ROWS)), strict=True))
x, y, z, v, q, w = map(column, DATA)
i, j = Index("i"), Index("j")
SETTING = Process(Formula(y, (x,))).setting


def value(term):
    return symreg.lambdify(term)(**{name.base: DATA[name.base] for name in sequences(term)})


def matrix(terms, intercept):
    columns = [value(term) for term in terms]
    return np.transpose([np.ones(ROWS), *columns] if intercept else columns)


def proved(left, right):
    return decide(Relation(left, "=", right), SETTING).status == "proved"


@pytest.mark.parametrize("weight", [ONE, w], ids=["unweighted", "weighted"])
@pytest.mark.parametrize(
    "text",
    [
        "y ~ x | z",
        "y ~ 0 + x | 0 + z",
        "y ~ x + q | z + q",
        "y ~ x + q | v + z",
        "y ~ x | z + v",
        "y ~ 0 + x | z",
        "y ~ x + q | q + z + v",
    ],
)
def test_instruments_agree_with_two_stage_least_squares(text, weight):
    formula = parse_formula(text)
    fit = Estimator(formula, weight)
    root = np.sqrt(DATA["w"]) if fit.weighted else np.ones(ROWS)
    design, exogenous = matrix(formula.regressors, formula.intercept), matrix(*formula.exogenous)
    peer = IV2SLS(DATA["y"] * root, design * root[:, None], exogenous * root[:, None]).fit()

    assert [value(each) for each in fit.estimates] == approx(peer.params)
    assert [value(fit.standard_error(each)) for each in fit.estimates] == approx(peer.bse)
    assert value(fit.fitted) == approx(design @ peer.params)
    assert value(fit.residual) == approx(peer.resid / root)
    assert value(fit.error_variance) == approx(peer.scale)
    assert value(fit.error_variance * fit.estimate_covariance(0, fit.p - 1)) == approx(
        peer.cov_params()[0, -1]
    )
    assert [value(fit.influence(k)) @ DATA["y"] for k in range(fit.p)] == approx(peer.params)
    assert value(fit.hat(i, j)) @ DATA["y"] == approx(design @ peer.params)


def test_the_kernel_proves_what_instruments_promise():
    simple, staged = (Estimator(parse_formula(text)) for text in ("y ~ x | z", "y ~ x | z + v"))
    assert simple.estimates[1].value == simple.cross(z, y) / simple.cross(z, x)
    assert proved(simple.total(z * simple.residual), ZERO)
    assert not proved(simple.total(x * simple.residual), ZERO)
    second_stage = Estimator(Formula(y, (simple.first_stage(x).fitted,)))
    assert proved(second_stage.estimates[1], simple.estimates[1])
    assert proved(staged.total(staged.first_stage(x).fitted * staged.residual), ZERO)


@pytest.mark.parametrize("name", ["f", "ml_variance"])
def test_what_holds_only_for_least_squares_is_refused_with_instruments(name):
    with pytest.raises(SymregError, match="has instruments"):
        getattr(Estimator(parse_formula("y ~ x | z")), name)


@pytest.mark.parametrize("weight", [ONE, w], ids=["unweighted", "weighted"])
@pytest.mark.parametrize("text", ["y ~ x", "y ~ 0 + x", "y ~ x + z"])
def test_leaving_one_out_is_a_fit_to_the_other_rows(text, weight):
    formula = parse_formula(text)
    fit = Estimator(formula, weight, without=i)
    design = matrix(formula.regressors, formula.intercept)
    weights = DATA["w"] if fit.weighted else np.ones(ROWS)
    peers = [sm.WLS(DATA["y"][k], design[k], weights[k]).fit() for k in ~np.eye(ROWS, dtype=bool)]
    slope = fit.estimates[-1]
    for term, expected in [
        (fit.estimates[0], lambda peer: peer.params[0]),
        (slope, lambda peer: peer.params[-1]),
        (fit.standard_error(slope), lambda peer: peer.bse[-1]),
        (fit.ss_residual, lambda peer: peer.ssr),
        (fit.adjusted_r_squared, lambda peer: peer.rsquared_adj),
        (fit.f, lambda peer: peer.fvalue),
        (inference.aic(fit), lambda peer: peer.aic + 2),
        (inference.robust_standard_error(fit, fit.p - 1, "HC1"), lambda peer: peer.HC1_se[-1]),
    ]:
        assert value(term) == approx([expected(peer) for peer in peers])
    third = fit.but(without=as_term(3))
    assert value(third.estimates[-1]) == approx(peers[2].params[-1])


def test_the_kernel_proves_the_deleted_residual():
    fit = Estimator(Formula(y, (x,)))
    assert proved(fit.but(without=i).residual[i], fit.residual[i] / (1 - fit.hat(i, i)))


def test_residuals_and_defined_sequences_are_variables_like_any_other():
    partial = Estimator(Formula(x, (z,)), notation=Notation(label="x ~ z")).residual
    long, short = Estimator(Formula(y, (x, z))), Estimator(Formula(y, (partial,)))
    assert proved(short.estimates[1], long.estimates[1])

    doubled = Named(Name("d"), 2 * y + 1, (UNIT,))
    fit = Estimator(Formula(doubled, (partial,)), 1 / x**2)
    peer = sm.WLS(2 * DATA["y"] + 1, matrix([partial], True), DATA["x"] ** -2).fit()
    assert [value(each) for each in fit.estimates] == approx(peer.params)


def test_another_regressions_statistic_carries_its_label():
    main = Estimator(Formula(y, (x,)))
    labelled, shorter = main.but(notation=Notation(label="y ~ x")), main.but(without=i)
    assert labelled.r_squared != main.r_squared
    assert proved(labelled.r_squared, main.r_squared)
    assert labelled.residual[j].label == labelled.estimates[1].label == "y ~ x"
    assert shorter.estimates[1].without == shorter.mean(x).without == i
    assert Estimator(parse_formula("y ~ x | z + v")).instruments[0].label == "x ~ z + v"


@pytest.mark.parametrize(
    ("formula", "message"), [("y ~ .", "dot"), ("y ~ 0 + .", "dot"), ("y ~ x | z", "instruments")]
)
def test_no_verb_ignores_a_dot_or_instruments(formula, message):
    columns = {name: DATA[name] for name in "xyz"}
    intercept = "0" not in formula
    if message == "dot":
        peer = sm.OLS(DATA["y"], matrix([x, z], intercept)).fit()
        assert symreg.lambdify("SSR", formula)(X=peer.model.exog, y=DATA["y"]) == approx(peer.ssr)
    else:
        peer = IV2SLS(DATA["y"], matrix([x], intercept), matrix([z], intercept)).fit()
        assert symreg.lambdify("SSR", formula)(**columns) == approx(peer.ssr)
    for fit in (symreg.fit(formula, columns), symreg.fit(formula, **columns)):
        assert fit.params.tolist() == approx(peer.params)
    if message == "dot":
        assert "β̂ = (X′X)⁻¹ X′y" in str(symreg.derive("ols-estimates", formula))
    else:
        with pytest.raises(SymregError, match=message):
            symreg.derive("ols-estimates", formula)
