"""Sampling distributions, and the t, F and correlation tests that rest on them."""

from dataclasses import replace

from symreg.derivations import diagrams
from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Independence
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    abbreviated,
    combination,
    equal,
    focus,
    follows,
    hypothesis,
    i,
    in_full,
    j,
    letter,
    multiplier,
    normal_errors,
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
from symreg.kernel.terms import ZERO, Distribution, Name, Named, Sum, as_term, multiply
from symreg.kernel.theorems import COCHRAN, FISHER, STUDENT
from symreg.model.inference import CRITICAL_T
from symreg.model.statistics import sqrt


@topic("Sampling distributions")
def sampling_distributions(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    by = residual_variance.used_by(proof, m.residual[i])
    proof.say(
        ("Two facts come first. The residuals are what the hat matrix leaves of the errors", by),
        (". What a projection", hat_matrix.used_by(proof), " leaves is a projection too, and "),
        "this one has the trace",
    )
    by = hat_matrix.used_by(proof, Sum(i, m.hat(i, i)))
    proof.start(Sum(i, 1 - m.hat(i, i))).step(m.df_residual, ("the sum of the leverages", by))
    scaled = over(multiplier(m, focus(m)), m.weight)[i]
    proof.conclude().number().say(
        ("Second, no residual is correlated with an estimate. A multiplier such as ", scaled),
        (" is ", combination(m), ", which the hat matrix leaves unchanged."),
    )
    for place in in_full(m):
        c = multiplier(m, place)
        own, fitted = over(c[i], m.weight[i]), Sum(j, over(m.hat(i, j) * c[j], m.weight[j]))
        proof.start(Cov(m.estimates[place], m.residual[i]))
        proof.step(SIGMA2 * (own - fitted), "both are sums of uncorrelated errors")
        proof.step(ZERO, "the two terms are equal").conclude().number()
    proof.state(
        "If the errors are independent and normal, each estimate is normal. The residual sum of ",
        ("squares, over ", SIGMA2, ", is chi-squared, and is independent of the estimates."),
    )
    proof.say(
        ("Each estimate is linear in the errors", linear_estimator.used_by(proof), ", and we "),
        ("know its mean", unbiasedness.used_by(proof, *map(E, m.estimates)), " and its variance"),
        (variances.used_by(proof, *map(Var, m.estimates)), "."),
    )
    with normal_errors(proof):
        for place, estimate in enumerate(m.estimates):
            moments = (m.coefficients[place], times(SIGMA2, variance_factor(m, place)))
            proof.start(estimate).step(Distribution("normal", moments), relation="∼").conclude()
    proof.say("The two facts above are what the next theorem needs.")
    apart = [Independence(m.ss_residual, estimate) for estimate in m.estimates]
    proof.cite(COCHRAN, follows(m.ss_residual / SIGMA2, "chi-squared", m.df_residual), *apart)
    proof.interpret("These three facts give every exact test and interval that follows.")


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
        by = variances.used_by(proof, Var(m.estimates[place]))
        proof.step(
            sqrt(times(m.error_variance, factor)), ("from the variance", by)
        ).conclude().number()
    _students_ratio(proof, focus(m))
    pivots = [m.t_statistic(place, m.coefficients[place]) for place in range(m.p)]
    proof.cite(STUDENT, *(follows(pivot, "t", m.df_residual) for pivot in pivots))
    place = focus(m)
    proof.interpret(
        ("To test ", hypothesis(equal(m.coefficients[place], ZERO)), ", compute "),
        (m.t_statistic(place), ". Reject the hypothesis if its absolute value exceeds the "),
        ("critical value ", CRITICAL_T, " of this distribution. To test another value, subtract "),
        "it from the estimate first.",
        " Every coefficient is tested in the same way." if m.p > 1 else "",
    )
    proof.show(diagrams.rejection_region(CRITICAL_T))


def _students_ratio(proof: Derivation, place: int) -> None:
    m = proof.regression
    estimate, coefficient = m.estimates[place], m.coefficients[place]
    standardised = (estimate - coefficient) / sqrt(Var(estimate))
    z = Named(Name(letter(m, "ZU")), standardised, gloss="standardised estimate")
    v = Named(Name(letter(m, "VW")), m.ss_residual / SIGMA2, gloss="scaled residual sum of squares")
    proof.say("The tests rest on two standardised quantities.").define(z, v)
    proof.state(
        "If the errors are independent and normal, an estimate's distance from its coefficient, "
        "in standard errors, has a t distribution."
    )
    proof.say(
        ("We know that ", z, " is standard normal, that ", v, " is chi-squared, and that the two "),
        ("are independent", sampling_distributions.used_by(proof), "."),
    )
    proof.start(abbreviated(m.t_statistic(place, coefficient), variance_factor(m, place)))
    proof.step(
        z * sqrt(SIGMA2 / m.error_variance),
        ("the standard error has ", m.error_variance, " for ", SIGMA2),
    )
    proof.step(z / sqrt(v / m.df_residual), ("by the definition of ", m.error_variance))
    proof.conclude()


@topic("The F test")
def f_test(proof: Derivation) -> None:
    require(proof.regression.regressors, "a regressor")
    m = with_equal_variances(proof)
    null = [equal(slope, ZERO) for slope in true_slopes(m)]
    count = as_term(m.df_explained)
    proof.say("To test ", hypothesis(*null), ", compare two mean squares.")
    proof.define(replace(m.ms_explained, value=over(m.ss_explained, count)), m.ms_residual, m.f)
    if m.ms_explained.name.base == "MSE":
        proof.say(
            ("Take care: here the E in ", m.ms_explained, " stands for explained. Most books use "),
            "the two names the other way round, with E for error and R for regression.",
        )
    proof.state("The statistic depends on the data only through ", m.r_squared, ".")
    share = m.df_residual * m.r_squared / multiply(count, 1 - m.r_squared)
    squares = m.df_residual * m.ss_explained / multiply(count, m.ss_residual)
    proof.start(m.f).step(squares, "put in the mean squares")
    proof.step(share, ("divide both sums by ", m.ss_total, r_squared.used_by(proof, m.r_squared)))
    proof.conclude()
    with proof.supposing(*null):
        proof.state("With independent normal errors, the statistic then has an F distribution.")
        proof.say(
            (
                "The explained parts now hold errors alone. Like the fitted values",
                hat_matrix.used_by(proof),
            ),
            ", they are a projection, and the mean of their sum of squares gives its trace.",
        )
        proof.start(E(m.ss_explained / SIGMA2))
        proof.step(count, ("every slope is zero", sst_bias.used_by(proof, E(m.ss_explained))))
        proof.start(Cov(m.explained[i], m.residual[j]))
        by = sampling_distributions.used_by(proof, Cov(m.estimates[focus(m)], m.residual[i]))
        proof.step(ZERO, ("no residual is correlated with an estimate", by))
        proof.cite(
            COCHRAN,
            follows(m.ss_explained / SIGMA2, "chi-squared", count),
            Independence(m.ss_explained, m.ss_residual),
        )
        proof.cite(FISHER, follows(m.f, "F", count, m.df_residual))
    proof.interpret(
        ("Under the hypothesis both mean squares estimate ", SIGMA2, ". A slope raises only the "),
        ("explained one, so reject the hypothesis if ", m.f, " is large."),
    )
