"""Regressors that covary with the error, and variables that are measured with error."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import Cov, E, Var, equal, i, letter
from symreg.derivations.topics.further.large_samples import (
    RANDOM_ROWS,
    limit_of_slope,
    per_row,
    plim,
)
from symreg.derivations.topics.further.models import plain_line
from symreg.kernel.terms import UNIT, ZERO, Element, N, Relation, Term
from symreg.model.formula import column
from symreg.model.regression import Regression


@topic("An endogenous regressor")
def endogeneity(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), (slope,), leak = m.regressors, m.slopes, Cov(m.regressors[0], m.error)
    proof.say(RANDOM_ROWS, "A regressor is called endogenous if it covaries with the error.")
    with proof.supposing(Relation(leak, "!=", ZERO)):
        proof.state("The slope then tends to a number other than its coefficient.")
        limit_of_slope(proof, slope)
        proof.conclude()
    proof.interpret(
        ("Least squares credits ", x, " with the part of the error that moves with it. The limit "),
        "is too high if the covariance is positive, and too low if it is negative, and more data "
        "do not help. Nor do the residuals give a warning, for the fit always makes them "
        "uncorrelated with the regressor. Common causes are an omitted variable, a regressor "
        "that is measured with error, and a response that acts back on the regressor.",
    )


def _bare_error(m: Regression) -> Term:
    """The model's own error is the response less the fitted equation, which is not true here."""
    return Element(m.error.name, UNIT)


def _ratio_of_moments(proof: Derivation) -> None:
    m = proof.regression
    (x,), (slope,) = m.regressors, m.slopes
    proof.start(plim(slope))
    proof.step(plim(per_row(m, x, m.y) / per_row(m, x, x)), ("divide both sums by ", N))
    proof.step(Cov(x, m.y) / Var(x), "sample covariances tend to the population's")


@topic("Measurement error in the regressor")
def measurement_error_in_x(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), y, error, (level, beta) = m.regressors, m.y, _bare_error(m), m.coefficients
    w, v = column(letter(m, "wξ")), column(letter(m, "vψ"))
    truth = level + beta * w + error
    proof.say(
        RANDOM_ROWS,
        ("The response depends on ", w, ", but we see only ", x, ", which is ", w, " plus noise "),
        (v, ". The error has mean zero whatever ", w, " is."),
    )
    equations = equal(y[i], truth[i]), equal(x[i], (w + v)[i])
    with proof.supposing(*equations, equal(Cov(w, v), ZERO), equal(Cov(v, error), ZERO)):
        proof.state("The slope on ", x, " tends to a fraction of its coefficient.")
        proof.start(Cov(x, y)).step(Cov(w + v, truth), "put in both equations")
        proof.step(
            beta * Var(w) + Cov(w, error) + beta * Cov(w, v) + Cov(v, error),
            "a covariance is linear in each argument",
        )
        proof.step(beta * Var(w), "the three covariances are zero").number()
        proof.start(Var(x)).step(Var(w) + 2 * Cov(w, v) + Var(v), "the variance of a sum")
        proof.step(Var(w) + Var(v), "the covariance is zero").number()
        _ratio_of_moments(proof)
        by = proof.refer(Cov(x, y), Var(x))
        proof.step(beta * (Var(w) / (Var(w) + Var(v))), ("put in both", by)).conclude()
    proof.interpret(
        "The fraction is the share of the observed variance that is not noise, and lies between "
        "0 and 1. So the slope is pulled towards zero, which is called attenuation. If the noise "
        "varies as much as the true regressor, the slope tends to half of its coefficient."
    )


@topic("Measurement error in the response")
def measurement_error_in_y(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), y, error, (level, beta) = m.regressors, m.y, _bare_error(m), m.coefficients
    v, intercept = column(letter(m, "vψ")), m.estimates[0]
    truth = m.process.line + error + v
    proof.say(
        RANDOM_ROWS,
        ("The response is recorded with noise ", v, ". The error has mean zero whatever ", x),
        (" and ", v, " are."),
    )
    with proof.supposing(equal(y[i], truth[i]), equal(Cov(x, v), ZERO)):
        proof.state(
            "The slope is still consistent. The intercept takes up the mean of the noise, and the "
            "scatter about the true line takes up its variance."
        )
        _ratio_of_moments(proof)
        proof.step(Cov(x, truth) / Var(x), "put in the recorded response")
        proof.step(
            beta + (Cov(x, error) + Cov(x, v)) / Var(x), "a covariance is linear in each argument"
        )
        proof.step(beta, "both covariances are zero").conclude()
        proof.start(plim(intercept)).step(plim(intercept.value), "its formula")
        proof.step(E(y) - beta * E(x), "take the limit of each part")
        proof.step(level + E(error) + E(v), "put in the recorded response")
        proof.step(level + E(v), "the error has mean zero").conclude()
        proof.start(Var(y - level - beta * x)).step(Var(error + v), "put in the recorded response")
        proof.step(Var(error) + Var(v), "the two are uncorrelated").conclude()
    proof.interpret(
        "Noise in the response is one more part of the error. If it is unrelated to the "
        "regressor it costs precision, but unlike noise in the regressor it does not shrink the "
        "slope."
    )
