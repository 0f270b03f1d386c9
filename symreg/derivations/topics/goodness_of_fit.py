"""How the variation in the response divides, and the share that the model explains."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import dot, equal, i, summed, sympy_solver
from symreg.derivations.topics.least_squares import normal_equations
from symreg.kernel.terms import ONE, ZERO, Add, Term, add, multiply
from symreg.model.estimators import Estimator


@topic("The decomposition of the total sum of squares")
def sst_decomposition(proof: Derivation) -> None:
    m = proof.regression
    e, explained = m.residual, m.explained
    proof.say("Three sums measure the variation in the response.")
    proof.define(m.ss_total, m.ss_explained, m.ss_residual)
    proof.say("We shall need the sum of products of the explained part and the residual.")
    cross, sums = summed(m, explained, e), [summed(m, x, e) for x in m.columns]
    level = [m.mean(m.y) * sums[0]] if m.intercept else []
    proof.start(cross)
    proof.step(
        add([*map(multiply, m.estimates, sums), *(-term for term in level)]),
        "write out the fitted value",
    )
    proof.step(ZERO, ("each sum is zero, by a normal equation", normal_equations.used_by(proof)))
    proof.say("Now split each term of the total into these two parts.")
    proof.start(m.ss_total)
    proof.step(summed(m, Add((explained, e)) ** 2), "add and subtract the fitted value")
    proof.step(add([m.ss_explained.value, 2 * cross, m.ss_residual.value]), "expand the square")
    proof.step(m.ss_explained + m.ss_residual, "the cross term vanishes").conclude()
    if not m.intercept:
        total, fitted = (summed(m, (each - m.mean(m.y)) ** 2) for each in (m.y, m.fitted))
        proof.refute(
            equal(total, fitted + m.ss_residual),
            "These sums are uncentred. Without an intercept the residuals need not add up to "
            "zero, and the usual identity, with sums about the mean, fails.",
        )


def explained_by_slopes(m: Estimator) -> Term:
    """The explained sum of squares as Σ slope × S_xy."""
    return sympy_solver().sums_of_squares(m).explained.value


@topic("The explained sum of squares from the slopes")
def explained_sum(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    slopes, explained = m.slopes, m.explained
    by = sst_decomposition.used_by(proof)
    proof.say("The explained part of an observation depends on the slopes alone.")
    proof.start(explained[i]).step(
        dot(slopes, [*map(m.centred, m.regressors)])[i], "put in the estimates"
    )
    proof.start(m.ss_explained)
    both = summed(m, explained, m.centred(m.y))
    proof.step(both - summed(m, explained, m.residual), "one factor is the total less the residual")
    proof.step(both, ("the cross term vanishes", by))
    proof.step(explained_by_slopes(m), "write out the explained part").conclude()
    if len(slopes) == 1:
        (x,), (slope,) = m.regressors, slopes
        proof.step(m.cross(x, m.y) ** 2 / m.cross(x, x), "put in the slope")
        proof.step(slope**2 * m.cross(x, x), "by the formula for the slope").conclude()


@topic("The coefficient of determination")
def r_squared(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    by, share = sst_decomposition.used_by(proof), m.ss_explained / m.ss_total
    proof.define(m.r_squared)
    proof.say("It is the explained share of the variation, and so lies between 0 and 1.")
    proof.start(m.r_squared)
    proof.step((m.ss_total - m.ss_residual) / m.ss_total, "over a common denominator")
    proof.step(share, ("the total is explained plus residual", by)).conclude()
    proof.step(ZERO, "both are sums of squares", ">=").conclude()
    proof.start(m.r_squared).step(m.r_squared.value)
    proof.step(ONE, "the fraction is not negative", "<=").conclude()
    proof.say("Another regressor can never lower it. The adjusted form charges for each one:")
    proof.define(m.adjusted_r_squared)
    ratio = m.df_total * m.ss_residual / (m.df_residual * m.ss_total)
    proof.start(m.adjusted_r_squared)
    proof.step(1 - ratio, "each sum is divided by its degrees of freedom").conclude()
