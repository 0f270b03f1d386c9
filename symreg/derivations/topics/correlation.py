"""The correlation coefficient, in the sample and in the population."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import Cov, Var, dot, equal, summed, true_slopes
from symreg.derivations.topics.goodness_of_fit import explained_sum, r_squared, sst_decomposition
from symreg.derivations.topics.least_squares import ols_estimates
from symreg.kernel.terms import Call, Name, Named
from symreg.model import population
from symreg.model.inference import cosine, regressor_correlation
from symreg.model.statistics import correlation, sqrt


@topic("The coefficient of determination is a squared correlation")
def r_squared_correlation(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    x, y = m.regressors[0], m.y
    by_share, by_slopes = r_squared.used_by(proof, m.r_squared), explained_sum.used_by(proof)
    if m.is_simple:
        r = regressor_correlation(m)
        proof.define(r)
        proof.state(m.r_squared, " is the square of the correlation, which is a rescaled slope.")
        proof.start(m.r_squared).step(
            m.ss_explained / m.ss_total, ("the explained share", by_share)
        )
        ratio = m.cross(x, y) ** 2 / (m.cross(x, x) * m.cross(y, y))
        proof.step(ratio, ("put in the explained sum", by_slopes))
        proof.step(r**2, "by the definition of the correlation").conclude()
        slope = m.estimates[1]
        proof.start(slope).step(slope.value, ("the slope", ols_estimates.used_by(proof, slope)))
        proof.step(r * sqrt(m.cross(y, y) / m.cross(x, x)), "by the definition of the correlation")
        proof.conclude().interpret(
            "The correlation is the slope when both variables are measured in standard "
            "deviations. It has the sign of the slope, and lies between −1 and 1."
        )
        return
    proof.refute(
        equal(m.r_squared, correlation(x, y) ** 2),
        ("With an intercept and one regressor, ", m.r_squared, " is the squared correlation of "),
        "that regressor with the response. In this model it is not.",
    )
    kind = "correlation" if m.intercept else "uncentred correlation"
    r = Named(Name("r", sub="fit"), cosine(m, y, m.fitted), gloss=f"{kind} with the fitted values")
    proof.say("What holds in every model uses the fitted values in place of the regressor.")
    proof.define(r)
    proof.state(m.r_squared, f" is the squared {kind} of the response with its fitted values.")
    cross = summed(m, m.explained, m.residual)
    proof.start(m.cross(y, m.fitted))
    proof.step(m.ss_explained + cross, "the response is the fitted value plus the residual")
    proof.step(m.ss_explained, ("the last sum is zero", sst_decomposition.used_by(proof, cross)))
    proof.start(r**2).step(m.ss_explained**2 / (m.ss_total * m.ss_explained), "name the three sums")
    proof.step(m.r_squared, ("the explained share", by_share)).conclude()
    proof.interpret(m.r_squared, " measures how closely the fitted values follow the response.")


@topic("The correlation in the population")
def population_correlation(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    x, y, error, line = m.regressors[0], m.y, m.error, m.process.line
    slopes, rho = true_slopes(m), population.correlation(x, y)
    proof.say(
        ("Here ", x, ", ", y, " and ", error, " belong to one unit drawn from the population. "),
        "The error has mean zero whatever the regressors are, so it is uncorrelated with them.",
    )
    proof.state("The coefficients and the variances determine the correlation in the population.")
    covariance = dot(slopes, [Var(x), *(Cov(x, other) for other in m.regressors[1:])])
    proof.start(Cov(x, y)).step(Cov(x, line + error), "put in the model")
    proof.step(covariance + Cov(x, error), "a covariance is linear in each argument")
    proof.step(covariance, "the error is uncorrelated with the regressor")
    signal = slopes[0] ** 2 * Var(x) if len(slopes) == 1 else Var(line)
    proof.start(Var(y)).step(Var(line) + 2 * Cov(line, error) + Var(error), "the variance of a sum")
    proof.step(signal + Var(error), "the error is uncorrelated with the rest")
    proof.start(rho).step(Cov(x, y) / sqrt(Var(x) * Var(y)), "by definition")
    proof.step(covariance / sqrt(Var(x) * (signal + Var(error))), "put in both").conclude()
    if len(slopes) == 1:
        (slope,) = slopes
        spread = population.deviation(x) / population.deviation(y)
        proof.step(slope * spread, "in standard deviations").conclude()
        proof.start(rho**2).step(
            1 - Var(error) / Var(y), "square, and put in the variance"
        ).conclude()
        proof.interpret(
            "The correlation has the sign of the slope, and is zero exactly when the slope is. "
            "It would be 1 or −1 only if there were no error."
        )
        proof.refute(equal(rho, slope / Call("abs", slope)))
    else:
        proof.interpret(
            "A regressor's correlation with the response takes in the effects of the others that "
            "move with it. So it need not have the sign of its own slope."
        )
