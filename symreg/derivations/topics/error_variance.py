"""The hat matrix, the spread of the residuals, and what the sums of squares estimate."""

from dataclasses import replace

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    combination,
    dot,
    equal,
    i,
    in_full,
    is_heteroskedastic,
    j,
    k,
    line,
    multiplier,
    multiplier_sums,
    over,
    summed,
    true_slopes,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import linear_estimator
from symreg.derivations.topics.goodness_of_fit import sst_decomposition
from symreg.kernel.terms import ZERO, N, Relation, Sum, Term, add, as_term, multiply
from symreg.model.regression import Regression
from symreg.model.statistics import total
from symreg.report.blocks import Text


@topic("The hat matrix and leverage")
def hat_matrix(proof: Derivation) -> None:
    m = proof.regression
    cs, h = [multiplier(m, place) for place in range(m.p)], m.hat(i, j)
    entry = dot([c[j] for c in cs], [x[i] for x in m.columns])
    sums = [each for place in in_full(m) for each in multiplier_sums(m, place)]
    by = linear_estimator.used_by(proof, *sums)
    proof.state(
        ("Each fitted value is a sum of multiples ", h, " of the responses. Set out in a square, "),
        ("these form the hat matrix. Its diagonal entries ", m.hat(i, i), " are the leverages, "),
        "and their sum, its trace, is the number of coefficients.",
    )
    proof.start(m.fitted[i]).step(m.fitted.value[i], "by definition")
    linear = linear_estimator.used_by(proof, *m.estimates)
    proof.step(Sum(j, multiply(entry, m.y[j])), ("each estimate is such a sum", linear))
    proof.step(Sum(j, h * m.y[j]), ("call the multiples ", h)).conclude()
    proof.start(h).step(h.value, "write out the multipliers").conclude()
    proof.start(Sum(i, m.hat(i, i)))
    proof.step(add(map(total, map(multiply, cs, m.columns))), "sum term by term")
    proof.step(as_term(m.p), ("each sum is 1", by)).conclude()
    proof.say("Responses that the model fits perfectly are their own fitted values. So")
    for each, x in zip(_refitted(m), m.columns, strict=True):
        proof.start(each).step(x[i]).number()
    proof.say("For any one ", j, ", the entry ", m.hat(k, j), " is ", combination(m, k), ". So")
    proof.start(Sum(k, m.hat(i, k) * m.hat(k, j))).step(h).conclude()
    apart = "Apart from its weight, the" if m.weighted else "The"
    proof.say(apart, " formula for ", h, " is symmetric in ", i, " and ", j, ".")
    symmetric = _symmetry(m)
    proof.start(symmetric.left).step(symmetric.right).number()
    proof.start(_row_squares(m))
    proof.step(over(Sum(j, h * m.hat(j, i)), m.weight[i]), ("by symmetry", proof.refer(symmetric)))
    by = proof.refer(Sum(k, m.hat(i, k) * m.hat(k, j)))
    proof.step(over(m.hat(i, i), m.weight[i]), ("by the sum of products", by)).number()
    proof.interpret(
        "A leverage is the pull of an observation on its own fitted value. A symmetric matrix "
        "that changes nothing when it is applied a second time is called a projection. The hat "
        "matrix is one",
        ", once each observation is scaled by the root of its weight." if m.weighted else ".",
    )


def _refitted(m: Regression) -> list[Term]:
    """The fitted values of each column, taken as the response."""
    return [Sum(j, multiply(m.hat(i, j), x[j])) for x in m.columns]


def _symmetry(m: Regression) -> Relation:
    return equal(over(m.hat(i, j), m.weight[j]), over(m.hat(j, i), m.weight[i]))


def _row_squares(m: Regression) -> Term:
    return Sum(j, over(m.hat(i, j) ** 2, m.weight[j]))


@topic("The variance of a residual")
def residual_variance(proof: Derivation) -> None:
    m = proof.regression
    e, error, h, own = m.residual[i], m.error[i], m.hat(i, i), m.setting.variance[i]
    fitted, mean = Sum(j, m.hat(i, j) * m.error[j]), m.process.line
    proof.state(
        "A residual is its error less a sum of multiples of all the errors. It has mean zero, "
        "but not the variance of its error."
    )
    proof.start(e)
    by = hat_matrix.used_by(proof, m.fitted[i])
    proof.step(m.y[i] - Sum(j, m.hat(i, j) * m.y[j]), ("by the hat matrix", by))
    proof.step(add([mean[i], error, -Sum(j, m.hat(i, j) * mean[j]), -fitted]), "put in the model")
    by = hat_matrix.used_by(proof, *_refitted(m))
    proof.step(error - fitted, ("the terms without errors cancel", by)).conclude()
    proof.start(E(e)).step(ZERO, "each error has mean zero").conclude()
    proof.start(Var(e))
    proof.step(Var(error) - 2 * Cov(error, fitted) + Var(fitted), "the variance of a difference")
    if is_heteroskedastic(m):
        others = Sum(j, m.hat(i, j) ** 2 * m.setting.variance[j])
        proof.step(own * (1 - 2 * h) + others, "different errors are uncorrelated").conclude()
        proof.interpret("A residual takes in the variances of the other errors as well as its own.")
        return
    squares = SIGMA2 * _row_squares(m)
    proof.step(own * (1 - 2 * h) + squares, "different errors are uncorrelated")
    by = hat_matrix.used_by(proof, _row_squares(m))
    proof.step(own * (1 - h), ("put in the sum of squares", by)).conclude()
    proof.interpret(
        "A residual tends to be smaller than its error, most of all where the leverage is high, "
        "because the fit leans towards each observation."
    )


@topic("Estimating the error variance")
def error_variance(proof: Derivation) -> None:
    m = proof.regression
    e, h, s2 = m.residual[i], m.hat(i, i), m.error_variance
    unequal = is_heteroskedastic(m)
    proof.define(replace(s2, gloss="usual estimate of the error variance") if unequal else s2)
    proof.state(
        ("With unequal variances, ", s2, " estimates a weighted sum of them.")
        if unequal
        else ("With the divisor ", m.df_residual, ", ", s2, " is unbiased for ", SIGMA2, ".")
    )
    proof.start(E(m.ss_residual))
    proof.step(Sum(i, multiply(m.weight[i], E(e**2))), "the mean of a sum")
    by = residual_variance.used_by(proof, E(e))
    proof.step(Sum(i, multiply(m.weight[i], Var(e))), ("a residual has mean zero", by))
    by = ("the variance of a residual", residual_variance.used_by(proof, Var(e)))
    if unequal:
        _mean_of_unequal_squares(proof, by)
        return
    proof.step(SIGMA2 * Sum(i, 1 - h), by)
    trace = (f"the leverages add up to {m.p}", hat_matrix.used_by(proof, Sum(i, h)))
    proof.step(m.df_residual * SIGMA2, trace).conclude()
    proof.start(E(s2)).step(E(m.ss_residual) / m.df_residual, "by definition")
    proof.step(SIGMA2, ("put in that mean", proof.refer(E(m.ss_residual)))).conclude()
    proof.interpret(
        "The fit absorbs part of the errors: one degree of freedom for each coefficient. Dividing ",
        ("by ", N, " would understate their variance."),
    )


def _mean_of_unequal_squares(proof: Derivation, by: Text) -> None:
    """Continue the chain from the sum of the residuals' variances."""
    m = proof.regression
    h, own = m.hat(i, i), multiply(m.weight, m.setting.variance)[i]
    others = Sum(i, Sum(j, multiply(m.weight[i], m.hat(i, j) ** 2, m.setting.variance[j])))
    proof.step(Sum(i, multiply(own, 1 - 2 * h)) + others, by)
    by = hat_matrix.used_by(proof, _symmetry(m), _row_squares(m))
    mean = Sum(i, multiply(own, 1 - h))
    proof.step(mean, ("sum over ", i, " first, using symmetry", by)).conclude()
    proof.start(E(m.error_variance)).step(mean / m.df_residual, "by definition").conclude()
    proof.interpret("The higher an observation's leverage, the less its variance counts.")
    if m.regressors or m.weighted:  # in a plain mean, the leverages are equal
        proof.refute(equal(E(m.error_variance), summed(m, m.setting.variance) / N))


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
    proof.state(
        (
            f"The total sum of squares holds the variation of the true {line(m)} as well as ",
            "that of the errors. The whole excess lies in the explained part.",
        )
        if m.regressors
        else "With no regressor, the total sum of squares holds the variation of the errors alone."
    )
    proof.start(E(m.ss_total))
    proof.step(E(summed(m, add([signal(m), noise]) ** 2)), "put in the model")
    if m.regressors:
        cross = 2 * E(summed(m, signal(m), noise))
        proof.step(add([signal_squares(m), cross, E(squares)]), "expand the square")
        proof.step(signal_squares(m) + E(squares), "the errors have mean zero")
    why: Text = ("each ", E(multiply(m.weight, m.error**2)[i]), " is ", SIGMA2)
    if m.intercept:
        parts = [E(summed(m, m.error**2)), -multiply(summed(m), E(m.mean(m.error) ** 2))]
        proof.step(add([signal_squares(m), *parts]), "multiply out the centred sum")
        why = (why, ", and ", E(m.mean(m.error) ** 2), " is ", SIGMA2 / summed(m))
    proof.step(add([freedom * SIGMA2, signal_squares(m)]), why).conclude()
    if not m.regressors:
        proof.interpret("So ", m.ss_total / freedom, " is unbiased for ", SIGMA2, ".")
        return
    proof.start(E(m.ss_total / freedom)).step(
        SIGMA2 + signal_squares(m) / freedom, ("divide by ", freedom)
    ).conclude()
    proof.start(E(m.ss_explained))
    by_parts = sst_decomposition.used_by(proof, m.ss_total)
    by_residual = error_variance.used_by(proof, E(m.ss_residual))
    proof.step(E(m.ss_total) - E(m.ss_residual), ("the total less the residual", by_parts))
    explained = multiply(as_term(m.df_explained), SIGMA2) + signal_squares(m)
    proof.step(explained, ("put in both means", by_residual)).conclude()
    proof.interpret(
        (
            "The variation of the response overstates ",
            SIGMA2,
            ", unless every slope is zero. That ",
        ),
        "is why the error variance is estimated from the residuals.",
    )
