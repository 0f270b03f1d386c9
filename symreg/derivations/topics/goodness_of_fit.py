"""How the variation in the response divides, and the share that the model explains."""

from symreg.derivations import diagrams
from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    dot,
    equal,
    i,
    illustrate,
    summed,
    sympy_solver,
    weighted,
)
from symreg.derivations.topics.least_squares import ols_estimates
from symreg.derivations.topics.residuals import residual_properties, residual_sums
from symreg.kernel.terms import ONE, ZERO, Add, Term, add
from symreg.model.estimators import Estimator


@topic("The decomposition of the total sum of squares")
def sst_decomposition(proof: Derivation) -> None:
    m = proof.regression
    e, explained = m.residual, m.explained
    proof.say("Three sums measure the variation in the response.")
    proof.define(m.ss_total, m.ss_explained, m.ss_residual)
    illustrate(proof, diagrams.decomposition)
    proof.state("The total sum of squares is the explained sum plus the residual sum.")
    proof.say("First take the sum of products of the explained part and the residual.")
    cross, fitted = summed(m, explained, e), summed(m, m.fitted, e)
    proof.start(cross)
    if m.intercept:
        plain = residual_sums(m)[0]
        proof.step(fitted - m.mean(m.y) * plain, "multiply out")
        by = residual_properties.used_by(proof, fitted, plain)
        proof.step(ZERO, ("the normal equations make both sums zero", by)).number()
    else:
        proof.step(ZERO, ("by the normal equations", residual_properties.used_by(proof, fitted)))
    proof.say("Now split each term of the total into these two parts.")
    proof.start(m.ss_total)
    proof.step(summed(m, Add((explained, e)) ** 2), "add and subtract the fitted value")
    proof.step(add([m.ss_explained.value, 2 * cross, m.ss_residual.value]), "expand the square")
    proof.step(
        m.ss_explained + m.ss_residual, ("the cross term vanishes", proof.refer(cross))
    ).conclude()
    proof.interpret(
        "The variation in the response divides, with nothing left over, into what the fit "
        "accounts for and what it does not."
    )
    if not m.intercept:
        total, centred = (summed(m, (each - m.mean(m.y)) ** 2) for each in (m.y, m.fitted))
        proof.refute(
            equal(total, centred + m.ss_residual),
            f"These sums are uncentred. Without an intercept the {weighted(m, 'residuals')} need "
            "not add up to zero, and the usual identity, with sums about the mean, fails.",
        )


def explained_by_slopes(m: Estimator) -> Term:
    """The explained sum of squares as Σ slope × S_xy."""
    return sympy_solver().sums_of_squares(m).explained.value


@topic("The explained sum of squares from the slopes")
def explained_sum(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    slopes, explained = m.slopes, m.explained
    by = sst_decomposition.used_by(proof, summed(m, explained, m.residual))
    proof.state("The explained sum of squares can be found from the slopes.")
    proof.say("The explained part of an observation depends on the slopes alone.")
    how = ("put in the intercept", ols_estimates.used_by(proof, m.estimates[0]))
    part = dot(slopes, [*map(m.centred, m.regressors)])
    proof.start(explained[i]).step(part[i], how if m.intercept else "by definition").number()
    proof.start(m.ss_explained)
    both = summed(m, explained, m.centred(m.y))
    proof.step(both - summed(m, explained, m.residual), "one factor is the total less the residual")
    proof.step(both, ("the cross term vanishes", by))
    proof.step(
        explained_by_slopes(m), ("write out the explained part", proof.refer(explained[i]))
    ).conclude()
    if len(slopes) == 1:
        (x,), (slope,) = m.regressors, slopes
        proof.step(
            m.cross(x, m.y) ** 2 / m.cross(x, x),
            ("put in the slope", ols_estimates.used_by(proof, slope)),
        )
        proof.step(slope**2 * m.cross(x, x), "by the same formula").conclude()
    proof.interpret("A fit explains much if it is steep, and if the regressors are spread widely.")


@topic("The coefficient of determination")
def r_squared(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    by, share = sst_decomposition.used_by(proof, m.ss_total), m.ss_explained / m.ss_total
    proof.define(m.r_squared)
    proof.state(m.r_squared, " is the explained share of the variation, and lies between 0 and 1.")
    proof.start(m.r_squared)
    proof.step((m.ss_total - m.ss_residual) / m.ss_total, "over a common denominator")
    proof.step(share, ("the total is explained plus residual", by)).conclude()
    proof.step(ZERO, "both are sums of squares", ">=").conclude()
    proof.start(m.r_squared).step(m.r_squared.value, "by definition")
    proof.step(ONE, "the fraction is not negative", "<=").conclude()
    proof.interpret(
        "It is 1 for a perfect fit, and 0 if every slope is zero. Another regressor can never "
        "lower it, since the larger model could give that regressor a slope of zero."
    )
    proof.say("The adjusted form makes a charge for each regressor.").define(m.adjusted_r_squared)
    proof.state("The adjusted form divides each sum of squares by its degrees of freedom.")
    ratio = m.df_total * m.ss_residual / (m.df_residual * m.ss_total)
    proof.start(m.adjusted_r_squared)
    unexplained = m.ss_residual / m.ss_total * (m.df_total / m.df_residual)
    proof.step(1 - unexplained, ("put in the definition of ", m.r_squared))
    proof.step(1 - ratio, "as one fraction").conclude()
    proof.interpret("It can fall when a regressor is added, and it can be negative.")
