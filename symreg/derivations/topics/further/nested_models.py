"""A regression beside a shorter one, which leaves out some of its regressors."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Independence
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    equal,
    follows,
    i,
    j,
    over,
    summed,
    with_equal_variances,
)
from symreg.derivations.topics.further.models import regress, several_regressors
from symreg.derivations.topics.least_squares import normal_equations
from symreg.kernel.terms import ZERO, Add, Name, Named, Relation, as_term, multiply
from symreg.kernel.theorems import COCHRAN, FISHER
from symreg.model.estimators import Estimator
from symreg.report.blocks import listed


def _shorter(m: Estimator) -> Estimator:
    return regress(m, m.y, m.regressors[0])


@topic("More regressors never lower the coefficient of determination")
def r_squared_never_falls(proof: Derivation) -> None:
    by = normal_equations.used_by(proof)
    m = several_regressors(proof)
    (x, *added), e, short = m.regressors, m.residual, _shorter(m)
    gap = m.fitted - short.fitted
    cross, saved = summed(m, e, gap), m.total(gap**2)
    proof.state(
        ("The brackets mark the statistics of the regression on ", x, " alone. Adding "),
        (listed(added), " cannot raise the residual sum of squares, and so cannot lower "),
        (m.r_squared, "."),
    )
    proof.say(
        "The fitted values of either regression are a constant plus multiples of the regressors, "
        "and so is their difference."
    )
    proof.start(cross).step(ZERO, ("by the normal equations", by)).number()
    proof.start(short.ss_residual).step(m.total((m.y - short.fitted) ** 2), "by definition")
    proof.step(m.total(Add((e, gap)) ** 2), ("add and subtract ", m.fitted[i]))
    proof.step(m.ss_residual + 2 * cross + saved, "expand the square")
    proof.step(m.ss_residual + saved, ("the cross term vanishes", proof.refer(cross))).conclude()
    proof.say("The total sum of squares is the same in both regressions.")
    proof.start(m.r_squared).step(m.r_squared.value, "by definition")
    proof.step(
        1 - short.ss_residual / m.ss_total + saved / m.ss_total,
        ("put in the residual sum", proof.refer(short.ss_residual)),
    )
    proof.step(short.r_squared + saved / m.ss_total, "by definition")
    proof.step(short.r_squared, "sums of squares are not negative", ">=").conclude()
    proof.interpret(
        "Least squares could always give a new regressor a slope of zero, so it can do no worse. ",
        ("A rise in ", m.r_squared, " is therefore not enough to show that a regressor belongs."),
    )
    adjusted = Relation(m.adjusted_r_squared, ">=", short.adjusted_r_squared)
    proof.refute(adjusted, "The adjusted form charges for each regressor, and can fall.")


@topic("The F test of exclusions")
def exclusion_test(proof: Derivation) -> None:
    by = r_squared_never_falls.used_by(proof)
    several_regressors(proof, added=2)
    m = with_equal_variances(proof)
    (x, *excluded), short, df = m.regressors, _shorter(m), m.df_residual
    count, gap = as_term(len(excluded)), m.fitted - short.fitted
    rise = short.ss_residual - m.ss_residual
    ratio, scale = rise / multiply(count, m.error_variance), over(df, count)
    f = Named(Name("F", sub="ex"), ratio, gloss="F statistic of the exclusions")
    proof.say(
        ("To test whether ", listed(excluded), " can be left out, regress on ", x, " alone, and "),
        "see how far the residual sum of squares rises for each regressor that is left out. ",
        ("Compare that with the whole model's ", m.error_variance, "."),
    )
    proof.define(f)
    proof.state("The statistic can be found from the two coefficients of determination.")
    proof.start(f).step(scale * (rise / m.ss_residual), ("write out ", m.error_variance))
    proof.step(
        scale * (Add((1 - short.r_squared, -(1 - m.r_squared))) / (1 - m.r_squared)),
        ("divide each sum by ", m.ss_total),
    )
    proof.step(scale * ((m.r_squared - short.r_squared) / (1 - m.r_squared)), "subtract").conclude()
    with proof.supposing(*(equal(slope, ZERO) for slope in m.coefficients[2:])):
        proof.state(
            "With independent normal errors, the statistic is then a ratio of independent "
            "chi-squared variables, each over its degrees of freedom."
        )
        proof.say(
            "Both models are now true, so the difference between their fitted values depends on "
            "the errors alone. Like the residuals, it is a projection of them. The mean of its "
            "sum of squares gives its trace."
        )
        proof.start(m.total(gap**2)).step(rise, ("the rise in the residual sum", by))
        proof.start(E(rise))
        proof.step(short.df_residual * SIGMA2 - df * SIGMA2, "each has its degrees of freedom")
        proof.step(multiply(count, SIGMA2), "subtract")
        proof.start(Cov(gap[i], m.residual[j]))
        proof.step(ZERO, "no residual is correlated with an estimate")
        proof.cite(
            COCHRAN,
            follows(rise / SIGMA2, "chi-squared", count),
            follows(m.ss_residual / SIGMA2, "chi-squared", df),
            Independence(rise, m.ss_residual),
        )
        # The kernel proves this law, but with three regressors it can run out of work.
        proof.cite(FISHER, follows(f, "F", count, df))
    proof.interpret(
        "Leaving regressors out raises the residual sum even when they do not matter, by ",
        (SIGMA2, " for each on average. Reject the exclusions if it rises by much more than that."),
    )
