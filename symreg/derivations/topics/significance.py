"""Sampling distributions, and the t, F and correlation tests that rest on them."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Independence
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    abbreviated,
    equal,
    focus,
    follows,
    hypothesis,
    i,
    in_full,
    j,
    letter,
    multiplier,
    over,
    times,
    true_slopes,
    variance_factor,
    with_equal_variances,
)
from symreg.derivations.topics.error_variance import hat_matrix, residual_variance, sst_bias
from symreg.derivations.topics.estimators import (
    linear_estimator,
    unbiasedness,
    usual_variance_is_right,
    variances,
)
from symreg.derivations.topics.goodness_of_fit import r_squared
from symreg.kernel.terms import ZERO, Name, Named, Sum, as_term, multiply
from symreg.kernel.theorems import COCHRAN, FISHER, NORMAL_COMBINATION, STUDENT
from symreg.model.statistics import sqrt


@topic("Sampling distributions")
def sampling_distributions(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    proof.say(
        "Let the errors be independent and normal. Each estimate is linear in them",
        (linear_estimator.used_by(proof), ", and we know its mean", unbiasedness.used_by(proof)),
        (" and its variance", variances.used_by(proof), "."),
    )
    laws = [
        follows(m.estimates[p], "normal", m.coefficients[p], times(SIGMA2, variance_factor(m, p)))
        for p in range(m.p)
    ]
    proof.cite(NORMAL_COMBINATION, *laws)
    proof.say(
        ("The residuals are a projection of the errors", residual_variance.used_by(proof)),
        ". Its trace is",
    )
    by = hat_matrix.used_by(proof)
    proof.start(Sum(i, 1 - m.hat(i, i))).step(m.df_residual, ("the sum of the leverages", by))
    proof.conclude().say("No residual is correlated with an estimate.")
    for place in in_full(m):
        c = multiplier(m, place)
        own, fitted = over(c[i], m.weight[i]), Sum(j, over(m.hat(i, j) * c[j], m.weight[j]))
        proof.start(Cov(m.estimates[place], m.residual[i]))
        proof.step(SIGMA2 * (own - fitted), "both are sums of uncorrelated errors")
        proof.step(ZERO, "a combination of the columns is fitted exactly").conclude()
    apart = [Independence(m.ss_residual, estimate) for estimate in m.estimates]
    proof.cite(COCHRAN, follows(m.ss_residual / SIGMA2, "chi-squared", m.df_residual), *apart)


@topic("The t tests of the coefficients")
def t_test(proof: Derivation) -> None:
    m = with_equal_variances(proof, usual_variance_is_right(proof.regression))
    proof.say(
        ("A standard error is an estimate's standard deviation, with ", m.error_variance),
        (" in the place of the unknown ", SIGMA2, "."),
    )
    for place in in_full(m):
        factor = variance_factor(m, place)
        proof.start(abbreviated(m.standard_error(m.estimates[place]), factor))
        proof.step(sqrt(times(m.error_variance, factor))).conclude()
    _students_ratio(proof, focus(m))
    pivots = [m.t_statistic(place, m.coefficients[place]) for place in range(m.p)]
    proof.cite(STUDENT, *(follows(pivot, "t", m.df_residual) for pivot in pivots))
    for place in in_full(m):
        null = hypothesis(equal(m.coefficients[place], ZERO))
        proof.say("To test ", null, ", compute ", m.t_statistic(place), ".")
    proof.say(
        "Reject the hypothesis if the absolute value exceeds the critical value of this "
        "distribution. To test any other value, subtract it from the estimate first."
    )


def _students_ratio(proof: Derivation, place: int) -> None:
    m = proof.regression
    estimate, coefficient = m.estimates[place], m.coefficients[place]
    standardised = (estimate - coefficient) / sqrt(Var(estimate))
    z = Named(Name(letter(m, "ZU")), standardised, gloss="standardised estimate")
    v = Named(Name(letter(m, "VW")), m.ss_residual / SIGMA2, gloss="scaled residual sum of squares")
    proof.say(
        ("With normal errors, ", z, " below is standard normal, ", v, " is chi-squared, and the "),
        ("two are independent", sampling_distributions.used_by(proof), "."),
    )
    proof.define(z, v)
    proof.start(abbreviated(m.t_statistic(place, coefficient), variance_factor(m, place)))
    proof.step(z * sqrt(SIGMA2 / m.error_variance), "the two deviations differ by this factor")
    proof.step(z / sqrt(v / m.df_residual), ("by the definition of ", m.error_variance)).conclude()


@topic("The F test")
def f_test(proof: Derivation) -> None:
    require(proof.regression.regressors, "a regressor")
    m = with_equal_variances(proof)
    null = [equal(slope, ZERO) for slope in true_slopes(m)]
    count = as_term(m.df_explained)
    proof.say("To test ", hypothesis(*null), ", compare two mean squares.")
    proof.define(m.ms_explained, m.ms_residual, m.f)
    share = m.df_residual * m.r_squared / multiply(count, 1 - m.r_squared)
    proof.start(m.f).step(share, ("divide both by ", m.ss_total, r_squared.used_by(proof)))
    proof.conclude()
    with proof.supposing(*null):
        proof.say(
            "Then the explained parts are a projection of the errors alone, and the mean of "
            "their sum of squares gives its trace."
        )
        proof.start(E(m.ss_explained / SIGMA2))
        proof.step(count, ("the true line is flat", sst_bias.used_by(proof)))
        proof.start(Cov(m.explained[i], m.residual[j]))
        by = sampling_distributions.used_by(proof)
        proof.step(ZERO, ("no residual is correlated with an estimate", by))
        proof.cite(
            COCHRAN,
            follows(m.ss_explained / SIGMA2, "chi-squared", count),
            Independence(m.ss_explained, m.ss_residual),
        )
        proof.cite(FISHER, follows(m.f, "F", count, m.df_residual))
    proof.say(
        "A slope raises the explained part on average, so reject the hypothesis if ",
        m.f,
        " is large.",
    )
