"""What the normal equations say about the residuals and the fitted line."""

from collections.abc import Sequence

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import dot, equal, i, objective, summed, trial_values
from symreg.derivations.topics.least_squares import normal_equations, ols_estimates
from symreg.kernel.terms import ZERO, Term, add, multiply
from symreg.model.regression import Regression


@topic("Properties of the residuals")
def residual_properties(proof: Derivation) -> None:
    m = proof.regression
    e, by = m.residual, normal_equations.used_by(proof)
    proof.define(m.fitted, e)
    proof.say("The normal equations", by, " are statements about the residuals.")
    for x in m.columns:
        proof.start(summed(m, x, e))
        proof.step(summed(m, x, m.deviation(m.estimates)), "write out the residual")
        proof.step(ZERO, "a normal equation").conclude()
    proof.say(
        "The fitted values combine the same columns, so they are orthogonal to the residuals."
    )
    proof.start(summed(m, m.fitted, e))
    proof.step(dot(m.estimates, [summed(m, x, e) for x in m.columns]), "write out the fitted value")
    proof.step(ZERO, "each sum is zero").conclude()
    if not m.intercept:
        proof.refute(
            equal(summed(m, e), ZERO),
            "Without an intercept, no normal equation makes the residuals add up to zero.",
        )
    proof.refute(
        equal(summed(m, m.columns[0], m.error), ZERO),
        ("None of this holds for the errors ", m.error[i], ", which are measured from the true "),
        "line and not from the fitted one.",
    )


@topic("The line through the means")
def line_through_means(proof: Derivation) -> None:
    m = proof.regression
    means = m.formula.row([*map(m.mean, m.regressors)])
    height = dot(m.estimates, means)
    proof.say("Take the height of the fitted line where each regressor is at its mean.")
    proof.start(height).step(m.mean(m.fitted), "average the fitted values")
    proof.step(m.mean(m.y) - m.mean(m.residual), "a fitted value is the response less the residual")
    if m.intercept:
        by = residual_properties.used_by(proof)
        proof.step(m.mean(m.y), ("the residuals add up to zero", by)).conclude()
        proof.say("So the line passes through the point of means.")
    else:
        proof.conclude()
        proof.refute(
            equal(height, m.mean(m.y)),
            "With an intercept the mean residual is zero, and the line passes through the point "
            "of means. This line passes through the origin instead.",
        )


def excess_squares(m: Regression, trial: Sequence[Term]) -> Term:
    """How far the sum of squares at trial values exceeds its minimum."""
    return summed(m, dot(_gaps(m, trial), m.columns) ** 2)


def _gaps(m: Regression, trial: Sequence[Term]) -> list[Term]:
    return [estimate - value for estimate, value in zip(m.estimates, trial, strict=True)]


@topic("The estimates give the global minimum")
def global_minimum(proof: Derivation) -> None:
    m = proof.regression
    b, e = trial_values(m), m.residual
    gaps = _gaps(m, b)
    shifts = [*map(multiply, gaps, m.columns)]
    proof.say(
        "A zero derivative could be a maximum or a saddle. So compare the estimates",
        ols_estimates.used_by(proof),
        " with any trial values, starting from",
    )
    proof.define(m.ss_residual)
    crosses = [multiply(2 * gap, summed(m, x, e)) for gap, x in zip(gaps, m.columns, strict=True)]
    excess = excess_squares(m, b)
    proof.say("A deviation from the trial line is the residual plus the gap between the lines.")
    proof.start(objective(m, b))
    proof.step(summed(m, add([e, *shifts]) ** 2), "add and subtract the fitted value")
    proof.step(add([m.ss_residual, *crosses, excess]), "expand the square")
    by = residual_properties.used_by(proof)
    proof.step(m.ss_residual + excess, ("the cross terms vanish", by)).conclude()
    proof.step(m.ss_residual, "a sum of squares is not negative", ">=").conclude()
    proof.say("The two are equal only if the lines agree at every observation.")
