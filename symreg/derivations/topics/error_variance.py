"""The hat matrix, the spread of the residuals, and what the sums of squares estimate."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    dot,
    equal,
    i,
    j,
    k,
    multiplier,
    over,
    summed,
    times,
    true_slopes,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import linear_estimator
from symreg.derivations.topics.goodness_of_fit import sst_decomposition
from symreg.kernel.terms import ZERO, N, Sum, Term, add, as_term, multiply
from symreg.model.regression import Regression
from symreg.model.statistics import total


@topic("The hat matrix and leverage")
def hat_matrix(proof: Derivation) -> None:
    m = proof.regression
    by = linear_estimator.used_by(proof)
    cs = [multiplier(m, place) for place in range(m.p)]
    entry = dot([c[j] for c in cs], [x[i] for x in m.columns])
    proof.say("The estimates are linear in the responses", by, ", and so are the fitted values.")
    proof.start(m.fitted[i]).step(m.fitted.value[i])
    proof.step(Sum(j, multiply(entry, m.y[j])), ("collect the multiples of each ", m.y[j]))
    proof.step(Sum(j, m.hat(i, j) * m.y[j]), ("call them ", m.hat(i, j))).conclude()
    proof.start(m.hat(i, j)).step(m.hat(i, j).value, "write out the multipliers").conclude()
    proof.say(
        ("The leverage ", m.hat(i, i), " is the pull of an observation on its own fitted value. "),
        "The leverages add up to the number of coefficients.",
    )
    proof.start(Sum(i, m.hat(i, i)))
    proof.step(add(map(total, map(multiply, cs, m.columns))), "sum term by term")
    proof.step(as_term(m.p), ("each sum is 1", by)).conclude()
    proof.say("Fitting the fitted values again changes nothing, so the matrix is a projection:")
    proof.start(Sum(k, m.hat(i, k) * m.hat(k, j))).step(m.hat(i, j)).conclude()


@topic("The variance of a residual")
def residual_variance(proof: Derivation) -> None:
    m = proof.regression
    e, error, h = m.residual[i], m.error[i], m.hat(i, i)
    by, fitted = hat_matrix.used_by(proof), Sum(j, m.hat(i, j) * m.error[j])
    proof.say("The fit reproduces the true line exactly, so a residual holds only errors.")
    proof.start(e).step(m.y[i] - Sum(j, m.hat(i, j) * m.y[j]), ("by the hat matrix", by))
    proof.step(error - fitted, "the true line cancels").conclude()
    proof.start(E(e)).step(ZERO, "each error has mean zero").conclude()
    m = with_equal_variances(proof, equal(Var(e), Var(error) * (1 - h)))
    own = m.setting.variance[i]
    squares = SIGMA2 * Sum(j, over(m.hat(i, j) ** 2, m.weight[j]))
    proof.start(Var(e))
    proof.step(Var(error) - 2 * Cov(error, fitted) + Var(fitted), "the variance of a difference")
    proof.step(own - times(2 * h, own) + squares, "different errors are uncorrelated")
    proof.step(own - times(2 * h, own) + times(h, own), ("the matrix is a projection", by))
    proof.step(own * (1 - h), "collect terms").conclude()
    proof.say("A residual varies less than its error, and least where the leverage is high.")


@topic("An unbiased estimate of the error variance")
def error_variance(proof: Derivation) -> None:
    m = proof.regression
    average = summed(m, m.setting.variance) / N
    m = with_equal_variances(proof, equal(E(m.error_variance), average))
    e, by = m.residual[i], residual_variance.used_by(proof)
    proof.say("The fit absorbs part of the errors: one variance for each coefficient.")
    proof.start(E(m.ss_residual))
    proof.step(Sum(i, multiply(m.weight[i], E(e**2))), "the mean of a sum")
    proof.step(Sum(i, multiply(m.weight[i], Var(e))), ("a residual has mean zero", by))
    proof.step(SIGMA2 * Sum(i, 1 - m.hat(i, i)), ("the variance of a residual", by))
    trace = (f"the leverages add up to {m.p}", hat_matrix.used_by(proof))
    proof.step(m.df_residual * SIGMA2, trace).conclude()
    proof.say("So we divide by the degrees of freedom, ", m.df_residual, ".")
    proof.define(m.error_variance)
    proof.start(E(m.error_variance)).step(E(m.ss_residual) / m.df_residual).step(SIGMA2).conclude()


def signal(m: Regression) -> Term:
    """How far the true line lies from its own mean."""
    return dot(true_slopes(m), [*map(m.centred, m.regressors)])


def signal_squares(m: Regression) -> Term:
    if len(m.regressors) == 1:
        return m.coefficients[-1] ** 2 * m.gram[0][0]
    return summed(m, signal(m) ** 2) if m.regressors else ZERO


@topic("The bias in the total sum of squares")
def sst_bias(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    noise, freedom = m.centred(m.error), m.df_total
    squares = summed(m, noise**2)
    proof.say("The total sum of squares holds the variation of both the true line and the errors.")
    proof.start(E(m.ss_total))
    proof.step(E(summed(m, add([signal(m), noise]) ** 2)), "put in the model")
    if m.regressors:
        cross = 2 * E(summed(m, signal(m), noise))
        proof.step(add([signal_squares(m), cross, E(squares)]), "expand the square")
        proof.step(signal_squares(m) + E(squares), "the errors have mean zero")
    if m.intercept:
        parts = [E(summed(m, m.error**2)), -multiply(summed(m), E(m.mean(m.error) ** 2))]
        proof.step(add([signal_squares(m), *parts]), "multiply out the centred sum")
        mean_square = (E(m.mean(m.error) ** 2), " is ", SIGMA2 / summed(m))
        proof.step(add([signal_squares(m), N * SIGMA2, -SIGMA2]), mean_square)
    proof.step(add([freedom * SIGMA2, signal_squares(m)]), "collect terms").conclude()
    if not m.regressors:
        proof.say("With no regressor, ", m.ss_total / freedom, " is unbiased for ", SIGMA2, ".")
        return
    proof.say("So the total mean square overstates ", SIGMA2, ", unless the true line is flat.")
    proof.start(E(m.ss_total / freedom)).step(SIGMA2 + signal_squares(m) / freedom).conclude()
    proof.say("The whole excess lies in the explained part.")
    proof.start(E(m.ss_explained))
    by_parts, by_residual = sst_decomposition.used_by(proof), error_variance.used_by(proof)
    proof.step(E(m.ss_total) - E(m.ss_residual), ("the total less the residual", by_parts))
    explained = multiply(as_term(m.df_explained), SIGMA2) + signal_squares(m)
    proof.step(explained, ("put in both means", by_residual)).conclude()
