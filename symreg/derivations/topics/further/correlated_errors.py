"""The variances of the estimates when different errors are correlated."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    Var,
    equal,
    i,
    j,
    multiplier,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import linear_estimator, noise
from symreg.derivations.topics.further.models import constant, straight_line
from symreg.kernel.terms import Call, N, Sum, Term
from symreg.model.statistics import delta, total


def _over_pairs(term: Term) -> Term:
    return Sum(i, Sum(j, term))


def _weigh_covariances(proof: Derivation) -> None:
    """Start a chain, and take it as far as it goes for errors of any covariances."""
    m = proof.regression
    c, by = multiplier(m, 1), linear_estimator.used_by(proof)
    proof.start(Var(*m.slopes)).step(Var(noise(m, 1)), ("only the errors vary", by))
    proof.step(_over_pairs(c[i] * c[j] * Cov(m.error[i], m.error[j])), "the variance of a sum")


@topic("Errors that are correlated over time")
def serial_correlation(proof: Derivation) -> None:
    straight_line(proof)
    m = with_equal_variances(proof)
    (x,), c, rho = m.regressors, multiplier(m, 1), constant(m, "ρ")
    fading, squares = rho ** Call("abs", i - j), m.cross(x, x)
    proof.say(
        ("Let the observations be in order of time, and let neighbouring errors have correlation "),
        (rho, ", between −1 and 1, which fades with distance. The regressor is held fixed."),
    )
    with proof.supposing(equal(Cov(m.error[i], m.error[j]), SIGMA2 * fading)):
        proof.state("The slope has its usual variance, plus a term for each pair of observations.")
        _weigh_covariances(proof)
        proof.step(SIGMA2 * _over_pairs(fading * c[i] * c[j]), "put in the covariances")
        pairs = Sum(i, Sum(j, fading * c[i] * c[j], skip=i))
        proof.step(
            SIGMA2 * total(c**2) + SIGMA2 * pairs, ("set apart the terms with ", equal(j, i))
        )
        pairs = Sum(i, Sum(j, fading * m.centred(x)[i] * m.centred(x)[j], skip=i))
        proof.step(SIGMA2 / squares + SIGMA2 / squares**2 * pairs, "write out the multipliers")
    proof.conclude().interpret(
        "The slope is still unbiased, but the usual formula for its variance leaves out the "
        "second term. That term is typically positive when the errors are positively correlated "
        "and the regressor changes slowly. The usual standard error then tends to be too small."
    )


@topic("Errors that are all equally correlated")
def equicorrelation(proof: Derivation) -> None:
    straight_line(proof)
    m = with_equal_variances(proof)
    (x,), c, rho = m.regressors, multiplier(m, 1), constant(m, "ρ")
    pair, pattern = Cov(m.error[i], m.error[j]), rho + (1 - rho) * delta(i, j)
    proof.say(
        ("Let every two errors have the same correlation ", rho, ", as they do if one shock is "),
        ("common to them all. The regressor is held fixed, and ", delta(i, j), " is 1 if ", i),
        (" and ", j, " are equal, and otherwise 0."),
    )
    with proof.supposing(equal(pair, SIGMA2 * pattern)):
        proof.state(
            "A positive correlation raises the variance of the mean response, and lowers that of "
            "the slope."
        )
        proof.start(Var(m.mean(m.y))).step(Var(m.mean(m.error)), "only the errors vary")
        proof.step(_over_pairs(pair) / N**2, "the variance of a sum")
        proof.step(
            (N * SIGMA2 + N * (N - 1) * rho * SIGMA2) / N**2, "count the variances and covariances"
        )
        proof.step(SIGMA2 / N * (1 + (N - 1) * rho), "cancel").conclude()
        _weigh_covariances(proof)
        proof.step(SIGMA2 * _over_pairs(c[i] * c[j] * pattern), "put in the covariances")
        proof.step(
            SIGMA2 * rho * total(c) ** 2 + SIGMA2 * (1 - rho) * total(c**2), "sum term by term"
        )
        proof.step(SIGMA2 * (1 - rho) * total(c**2), "the slope's multipliers add up to zero")
        proof.step(SIGMA2 * (1 - rho) / m.cross(x, x), "write out the multipliers").conclude()
    proof.interpret(
        ("However large the sample, the variance of the mean is at least ", rho * SIGMA2, ": a "),
        "shock that all share does not average out. It moves every point alike, and so it does "
        "not disturb the slope.",
    )
