"""What the normal equations say about the residuals and the fitted line."""

from collections.abc import Sequence

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    dot,
    equal,
    i,
    line,
    objective,
    summed,
    trial_values,
    weighted,
)
from symreg.derivations.topics.least_squares import normal_equations, normal_sums, ols_estimates
from symreg.kernel.terms import ZERO, Term, add, multiply
from symreg.model.regression import Regression


def residual_sums(m: Regression) -> list[Term]:
    """The sums that the fit makes zero."""
    return [summed(m, x, m.residual) for x in m.formula.row(m.regressors)]


@topic("Properties of the residuals")
def residual_properties(proof: Derivation) -> None:
    m = proof.regression
    e, sums = m.residual, residual_sums(m)
    proof.define(m.fitted, e)
    products = "products with each regressor and with" if m.regressors else "products with"
    proof.state(
        f"The {weighted(m, 'residuals')} add up to zero, and so do their {products} the fitted "
        "values."
        if m.intercept
        else f"The {weighted(m, 'residuals')}' {products} the fitted values add up to zero."
    )
    for each, normal in zip(sums, normal_sums(m), strict=True):
        proof.start(each).step(normal, "write out the residual")
        proof.step(ZERO, ("a normal equation", normal_equations.used_by(proof, normal))).conclude()
    proof.start(summed(m, m.fitted, e)).step(dot(m.estimates, sums), "write out the fitted value")
    proof.step(ZERO, ("each sum is zero", proof.refer(*sums))).conclude()
    proof.interpret(
        "The fit has taken from the response all that the model can express. It does so for any "
        "data, so these sums are no evidence that the model is right."
    )
    if not m.intercept:
        proof.refute(
            equal(summed(m, e), ZERO),
            f"Without an intercept, nothing makes the {weighted(m, 'residuals')} add up to zero.",
        )
    proof.refute(
        equal(summed(m, m.columns[0], m.error), ZERO),
        ("None of this holds for the errors ", m.error[i], ", which are measured from the true "),
        f"{line(m)} and not from the fitted one.",
    )


@topic("The line through the means", instruments=True)
def line_through_means(proof: Derivation) -> None:
    m = proof.regression
    height, mean = (
        dot(m.estimates, m.formula.row([*map(m.mean, m.regressors)])),
        weighted(m, "mean"),
    )
    proof.state(
        f"The fitted {line(m)} passes through the point of {mean}s."
        if m.intercept
        else f"The fitted {line(m)} misses the point of {mean}s by the {mean} residual."
    )
    proof.say(f"Take its height where each regressor is at its {mean}.")
    proof.start(height).step(m.mean(m.fitted), "average the fitted values")
    proof.step(m.mean(m.y) - m.mean(m.residual), "a fitted value is the response less the residual")
    if not m.intercept:
        proof.conclude().interpret("Without an intercept the fit is tied to the origin instead.")
        proof.refute(equal(height, m.mean(m.y)))
        return
    by = "" if m.formula.instruments else residual_properties.used_by(proof, residual_sums(m)[0])
    proof.step(m.mean(m.y), (f"the {weighted(m, 'residuals')} add up to zero", by)).conclude()
    proof.interpret("The fit predicts an average response for an average observation.")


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
        "A zero derivative could be a maximum or a saddle. So compare any trial values with the ",
        ("estimates", ols_estimates.used_by(proof), ", whose sum of squares is"),
    )
    proof.define(m.ss_residual)
    crosses = [multiply(2 * gap, summed(m, x, e)) for gap, x in zip(gaps, m.columns, strict=True)]
    excess = excess_squares(m, b)
    proof.state("No trial values give a smaller sum of squares than the estimates.")
    proof.say(
        f"A deviation from the trial {line(m)} is the residual plus the gap between the two fits."
    )
    proof.start(objective(m, b))
    proof.step(summed(m, add([e, *shifts]) ** 2), "add and subtract the fitted value")
    proof.step(add([m.ss_residual, *crosses, excess]), "expand the square")
    by = residual_properties.used_by(proof, *residual_sums(m))
    proof.step(m.ss_residual + excess, ("the cross terms vanish", by)).conclude()
    proof.step(m.ss_residual, "a sum of squares is not negative", ">=").conclude()
    proof.interpret(
        "The normal equations find the least sum of squares. Other values match it only if they "
        "give the same fitted value at every observation."
    )
