"""Three tests of one slope that always agree: t, F and the test of the correlation."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    EQUAL_VARIANCES,
    abbreviated,
    equal,
    focus,
    follows,
    hypothesis,
    i,
    is_heteroskedastic,
    multiplier,
    over,
    summed,
    variance_factor,
    with_equal_variances,
)
from symreg.derivations.topics.correlation import r_squared_correlation
from symreg.derivations.topics.goodness_of_fit import explained_sum
from symreg.derivations.topics.significance import t_test
from symreg.kernel.terms import UNIT, ZERO, Name, Named, Term, multiply
from symreg.kernel.theorems import STUDENT
from symreg.model import population
from symreg.model.inference import correlation_t, regressor_correlation
from symreg.model.regression import Regression
from symreg.model.statistics import correlation, sqrt


@topic("The square of t is F")
def t_squared_f(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    if is_heteroskedastic(m):  # the algebra holds, but neither statistic is then a test
        proof.lack = EQUAL_VARIANCES
    slope, s2 = m.estimates[focus(m)], m.error_variance
    proof.define(m.t)
    if len(m.regressors) > 1:
        _one_restriction(proof, m)
        return
    proof.state("With one regressor, the square of the slope's t statistic is the F statistic.")
    proof.start(m.t**2).step(slope**2 * m.gram[0][0] / s2, "put in the standard error")
    proof.step(m.ss_explained / s2, ("the explained sum of squares", explained_sum.used_by(proof)))
    proof.step(m.f, "the ratio of the two mean squares").conclude()
    proof.interpret("The two-sided t test and the F test always reach the same decision.")


def _restricted_squares(m: Regression) -> tuple[Named, Named]:
    """The residual, and its sum of squares, when the first regressor is left out."""
    place = focus(m)
    scale = multiply(variance_factor(m, place), m.weight)
    value = m.residual + m.estimates[place] * multiplier(m, place) / scale
    name, squares = m.residual.name._replace(sup="*"), m.ss_residual.name._replace(sub="0")
    residual = Named(name, value, (UNIT,), gloss="residual without the first regressor")
    return residual, Named(
        squares, summed(m, residual**2), gloss="restricted residual sum of squares"
    )


def _one_restriction(proof: Derivation, m: Regression) -> None:
    place = focus(m)
    slope, factor = m.estimates[place], variance_factor(m, place)
    residual, squares = _restricted_squares(m)
    proof.refute(
        equal(m.t**2, m.f),
        "With several regressors F tests all the slopes at once, and is not the square of any t.",
    )
    proof.say("Compare the model with the smaller one that drops ", m.regressors[0][i], ". Take")
    proof.define(residual, squares)
    proof.state("The square of t is the F statistic for dropping that regressor alone.")
    proof.say(
        ("Written out, ", residual[i], " has no term in ", m.regressors[0][i], ": it is the "),
        "response less a fit of the smaller model. It is that model's residual, since it "
        "satisfies its normal equations:",
    )
    for x in m.columns[:place] + m.columns[place + 1 :]:
        proof.start(summed(m, x, residual)).step(ZERO)
    proof.start(squares)
    proof.step(m.ss_residual + slope**2 / factor, "expand: the cross term vanishes").number()
    proof.start(m.t**2).step(slope**2 / (m.error_variance * factor), "put in the standard error")
    proof.step(
        (squares - m.ss_residual) / m.error_variance,
        ("the rise in the residual sum", proof.refer(squares)),
    ).conclude()
    proof.interpret("A t test asks what one regressor adds, when the others are already there.")


@topic("The test of the correlation")
def correlation_test(proof: Derivation) -> None:
    require(proof.regression.regressors, "a regressor")
    m = with_equal_variances(proof)
    place = focus(m)
    x = m.regressors[0]
    if m.is_simple:
        r, baseline = regressor_correlation(m), m.ss_total
        null = hypothesis(equal(population.correlation(x, m.y), ZERO))
        proof.say(
            ("The hypothesis ", null, " is about the population, where it says that the slope "),
            (
                "is zero. It is tested with the sample correlation",
                r_squared_correlation.used_by(proof),
                ".",
            ),
        )
    else:
        r, baseline = _partial_correlation(proof, m)
    statistic = correlation_t(r, m.df_residual)
    proof.define(statistic)
    proof.state("The test of this correlation is the t test of the slope.")
    proof.say("Write both parts in terms of the fit.")
    scaled = _per(m, baseline)
    proof.start(r).step(scaled, "by the formula for the slope")
    proof.start(1 - r**2).step(m.ss_residual / baseline, "the share left unexplained")
    proof.start(statistic)
    proof.step(r * sqrt(m.df_residual) / sqrt(m.ss_residual / baseline), "put in the second")
    proof.step(_per(m, m.error_variance), ("put in the first, and ", baseline, " cancels"))
    proof.step(
        abbreviated(m.t, variance_factor(m, place)), "the slope over its standard error"
    ).conclude()
    with proof.supposing(equal(m.coefficients[place], ZERO)):
        proof.state("With independent normal errors, the statistic then has a t distribution.")
        proof.say("It equals the slope's statistic", t_test.used_by(proof), ".")
        proof.cite(STUDENT, follows(statistic, "t", m.df_residual))
    proof.interpret("This correlation is significant exactly when the slope is.")


def _per(m: Regression, spread: Term) -> Term:
    """The slope over √(spread × its variance factor), with no fraction inside a fraction."""
    slope = m.estimates[focus(m)]
    if len(m.regressors) == 1:
        return slope * sqrt(m.gram[0][0] / spread)
    return slope / sqrt(spread * variance_factor(m, focus(m)))


def _partial_correlation(proof: Derivation, m: Regression) -> tuple[Named, Named]:
    """The correlation that does give the slope's t, and the sum of squares that it divides."""
    x, place = m.regressors[0], focus(m)
    proof.refute(
        equal(correlation_t(correlation(x, m.y)), m.t),
        ("The usual statistic ", correlation_t(correlation(x, m.y)), " of a correlation is the "),
        ("slope's statistic ", m.t, " only with an intercept and one regressor."),
    )
    if len(m.regressors) == 1:
        proof.say("Through the origin, the correlation to use is the uncentred one.")
        own, response, baseline, gloss = x, m.y, m.ss_total, "uncentred correlation"
    else:
        by = t_squared_f.used_by(proof)
        proof.say(
            "Take from both the regressor and the response what the smaller model", by, " fits."
        )
        own = over(multiplier(m, place), m.weight)
        (response, baseline), gloss = _restricted_squares(m), "partial correlation"
    value = summed(m, own, response) / sqrt(baseline * summed(m, own**2))
    r = Named(Name("r", sub="1"), value, gloss=gloss)
    proof.define(r)
    return r, baseline
