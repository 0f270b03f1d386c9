"""Instrumental variables, with one regressor and one instrument."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import SIGMA2, Cov, Var, i, letter, with_equal_variances
from symreg.derivations.topics.further.groups import groups, is_binary, pool_the_means
from symreg.derivations.topics.further.large_samples import (
    RANDOM_ROWS,
    limit_law,
    limit_of_slope,
    normal,
)
from symreg.derivations.topics.further.models import instrumented, regress, variable
from symreg.kernel.terms import ZERO, N, Name, Named, Relation
from symreg.model import population
from symreg.model.estimators import Estimator
from symreg.model.statistics import sqrt


def _estimate(m: Estimator) -> Named:
    """It has a name of its own, since the rest of a handout keeps β̂₁ for least squares."""
    (slope,) = m.slopes
    return Named(slope.name._replace(sub="IV"), slope.value, gloss="instrumental-variables slope")


def _relevance(m: Estimator) -> Relation:
    return Relation(Cov(*m.instruments, *m.regressors), "!=", ZERO)


def _introduce(proof: Derivation, opening: str = "") -> None:
    m = proof.regression
    proof.say(
        opening,
        ("The error may covary with ", *m.regressors, ", but it has mean zero whatever the "),
        ("instrument ", *m.instruments, " is. The slope is estimated by"),
    )
    proof.define(_estimate(m))


@topic("An instrument identifies the slope", instruments=True)
def iv_identification(proof: Derivation) -> None:
    m = instrumented(proof)
    (x,), (z,), y, error, beta = m.regressors, m.instruments, m.y, m.error, m.coefficients[1]
    proof.say(
        ("Here ", x, ", ", y, ", ", z, " and ", error, " belong to one unit drawn from the "),
        ("population, and the error may covary with ", x, ". An instrument ", z, " must be "),
        ("exogenous, which means that the error has mean zero whatever ", z, " is. It must also "),
        ("be relevant, which means that it covaries with ", x, "."),
    )
    with proof.supposing(_relevance(m)):
        proof.state("The coefficient is a ratio of covariances of variables that we can observe.")
        proof.start(Cov(z, y)).step(Cov(z, m.process.line + error), "put in the model")
        proof.step(beta * Cov(z, x) + Cov(z, error), "a covariance is linear in each argument")
        proof.step(beta * Cov(z, x), "the instrument is exogenous")
        proof.start(beta).step(Cov(z, y) / Cov(z, x), "it is relevant, so we may divide").conclude()
    proof.interpret(
        "The data can show whether an instrument is relevant. That a lone instrument is exogenous "
        "must be argued, since the error is never seen. To estimate the slope, put the sample's "
        "covariances in the place of the population's. Their divisors cancel."
    )
    proof.define(_estimate(m))


@topic("The instrumental-variables slope is consistent", instruments=True)
def iv_consistency(proof: Derivation) -> None:
    m = instrumented(proof)
    _introduce(proof, RANDOM_ROWS)
    with proof.supposing(_relevance(m)):
        proof.state("The estimate tends to the coefficient, even if the regressor is endogenous.")
        limit_of_slope(proof, _estimate(m))
        proof.step(m.coefficients[1], "the instrument is exogenous").conclude()
    proof.interpret(
        "This is a promise about large samples only: in general the estimate is not unbiased. "
        "The last fraction shows the danger of a weak instrument. If its denominator is small, "
        "even a slight covariance with the error would put the limit far out."
    )


@topic("The variance of the instrumental-variables slope", instruments=True)
def iv_variance(proof: Derivation) -> None:
    by = iv_consistency.used_by(proof)
    instrumented(proof)
    m = with_equal_variances(proof)
    (x,), (z,) = m.regressors, m.instruments
    rho = population.correlation(z, x)
    proof.say(
        ("Take the same random sample and instrument", by, ", and let the error have variance "),
        (SIGMA2, " whatever ", z, " is. The strength of the instrument is measured by"),
    )
    proof.define(rho)
    with proof.supposing(_relevance(m)):
        proof.state(
            ("The estimate less the coefficient, times ", sqrt(N), ", tends in "),
            "distribution to a normal variable.",
        )
        limit_law(proof, _estimate(m))
        proof.step(normal(SIGMA2 / (Var(x) * rho**2)), "by the definition of the correlation")
    proof.conclude().interpret(
        ("With an exogenous regressor, least squares has the same variance without ", rho**2),
        ", which is at most 1. So an instrument costs precision, and a weak one costs a great "
        "deal: a correlation of 0.1 makes the standard deviation ten times as large.",
    )


@topic("A binary instrument gives the Wald ratio", instruments=True)
def wald_ratio(proof: Derivation) -> None:
    m = instrumented(proof)
    (x,), (z,), y, estimate = m.regressors, m.instruments, m.y, _estimate(m)
    (n0, x0, y0), (n1, x1, y1) = (
        (g.size(m), g.mean(m, x, "x"), g.mean(m, y, "y")) for g in groups(z)
    )
    _introduce(proof)
    with proof.supposing(is_binary(z)):
        proof.say("Each observation is then in group 0 or in group 1. Neither may be empty.")
        proof.define(n0, n1, y0, y1, x0, x1)
        proof.state(
            "The estimate is the difference between the groups in the mean response, over their "
            "difference in the mean regressor."
        )
        pool_the_means(proof, z, y, "y")
        proof.start(m.cross(z, x)).step(n0 * n1 / N * (x1 - x0), "in the same way").number()
        by = proof.refer(m.cross(z, y), m.cross(z, x))
        proof.start(estimate).step((y1 - y0) / (x1 - x0), ("divide the sums", by)).conclude()
    proof.interpret(
        "Say that winning a lottery raises the chance of taking a course from 0.5 to 0.75, and "
        "affects earnings in no other way. The estimated effect of the course is then four times "
        "the gap in mean earnings between the winners and the losers."
    )


@topic("Two-stage least squares", instruments=True)
def two_stage_least_squares(proof: Derivation) -> None:
    m = instrumented(proof)
    (x,), (z,), y, S = m.regressors, m.instruments, m.y, m.cross
    first = Named(Name(letter(m, "γ"), "hat"), S(z, x) / S(z, z), gloss="slope of the first stage")
    value = m.mean(x) + first * m.centred(z)
    w = variable(Name(letter(m, "wξ")), value, "fitted value of the first stage")
    (second,) = regress(m, y, w).slopes
    _introduce(proof)
    proof.say("In a first stage, regress ", x, " on ", z, " by least squares.")
    proof.define(first, w)
    proof.state(
        ("In a second stage, regress ", y, " on ", w, ". Its slope, ", second, ", is the "),
        "instrumental-variables estimate.",
    )
    proof.start(m.centred(w)[i]).step(
        first * m.centred(z)[i], ("the mean of ", w, " is ", m.mean(x))
    )
    proof.start(second).step(second.value, "the formula for a slope")
    proof.step(first * S(z, y) / (first**2 * S(z, z)), "put in the deviations")
    proof.step(S(z, y) / (first * S(z, z)), "cancel")
    proof.step(S(z, y) / S(z, x), "put in the first slope")
    proof.step(_estimate(m), "by definition").conclude()
    proof.interpret(
        "The first stage keeps only the variation in the regressor that the instrument explains, "
        "and the second uses nothing else. The second stage's own standard errors are not the ",
        ("right ones, because its residuals are formed with ", w, " and not with ", x, "."),
    )
