"""The limits of the slope over a growing random sample.

The working is written for any instrument. In least squares the regressor is its own.
"""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import SIGMA2, Cov, E, Var, covariance, equal, summed
from symreg.derivations.topics.further.models import plain_line
from symreg.kernel.terms import ZERO, Distribution, Limit, N, Named, Term
from symreg.model.regression import Regression
from symreg.model.statistics import product, sqrt
from symreg.report.blocks import Text

RANDOM_ROWS = (
    "Here the rows are independent draws from one population with finite moments, so that every "
    "variable is random. A letter without an index belongs to one such draw. "
)


def plim(term: Term) -> Term:
    return Limit("plim", term)


def per_row(m: Regression, first: Term, second: Term) -> Term:
    """A sample covariance with the divisor n."""
    return 1 / N * m.cross(first, second)


def normal(variance: Term) -> Term:
    return Distribution("normal", (ZERO, variance))


def _noise(m: Regression) -> Term:
    """The slope less its coefficient, as a ratio of two sample covariances."""
    (x,), (z,) = m.regressors, m.instruments
    return per_row(m, z, m.error) / per_row(m, z, x)


def limit_of_slope(proof: Derivation, slope: Named) -> None:
    """Start a chain, and take it as far as it goes whatever the error covaries with."""
    m = proof.regression
    (x,), (z,), beta, S = m.regressors, m.instruments, m.coefficients[1], m.cross
    proof.start(slope).step(S(z, m.y) / S(z, x), "its formula")
    proof.step(
        (beta * S(z, x) + S(z, m.error)) / S(z, x),
        "put in the model",
    )
    proof.step(beta + _noise(m), ("cancel, and divide both sums by ", N))
    proof.start(plim(slope))
    proof.step(
        beta + plim(per_row(m, z, m.error)) / plim(per_row(m, z, x)),
        "a limit passes through a ratio",
    )
    proof.step(
        beta + Cov(z, m.error) / covariance(z, x), "sample covariances tend to the population's"
    )


def limit_law(proof: Derivation, slope: Named) -> Term:
    """Prove that the slope tends to be normal, and conclude it. Returns the variance."""
    m = proof.regression
    (x,), (z,), error, root = m.regressors, m.instruments, m.error, sqrt(N)
    score, scaled = (z - E(z)) * error, root * (slope - m.coefficients[1])
    main, rest = 1 / root * m.total(score), root * (m.mean(z) - E(z)) * m.mean(error)
    numerator, denominator = 1 / root * m.cross(z, error), per_row(m, z, x)
    spread = E((z - E(z)) ** 2 * error**2)
    proof.start(scaled).step(numerator / denominator, "as in the proof of consistency")
    proof.start(numerator).step(
        1 / root * summed(m, m.centred(z), error), "it is enough to centre one factor"
    )
    proof.step(main - rest, ("add and subtract ", E(z)))
    proof.say(
        "The terms of this sum are independent draws from one distribution, whose mean is zero."
    )
    proof.start(Var(score)).step(spread, "as the mean is zero")
    if m.process.errors != "heteroskedastic":
        proof.step(SIGMA2 * Var(z), ("the error has variance ", SIGMA2, " at every ", z))
        spread = SIGMA2 * Var(z)
    proof.start(main).step(normal(spread), "the central limit theorem", "→d")
    proof.say(
        ("In the other term, ", root * (m.mean(z) - E(z)), " has a limiting distribution too, "),
        ("and it is multiplied by ", m.mean(error), ", which tends to zero. So that term "),
        "drops out. ",
        "By Slutsky's theorem we may then replace the denominator by its limit, whose square "
        "divides the variance.",
    )
    proof.start(numerator).step(normal(spread), "only the sum matters", "→d")
    proof.start(plim(denominator)).step(covariance(z, x), "the law of large numbers")
    variance = spread / covariance(z, x) ** 2
    proof.start(scaled).step(normal(variance), "by Slutsky's theorem", "→d")
    return variance


@topic("Consistency in a random sample")
def probability_limits(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), y, error, (intercept, slope) = m.regressors, m.y, m.error, m.estimates
    proof.say(
        RANDOM_ROWS,
        "The probability limit of a statistic, its plim, is the number to which it converges in "
        "probability. By the law of large numbers, that of a mean is the expectation.",
    )
    proof.state(
        "If the regressor varies in the population, each estimate tends to its coefficient."
    )
    proof.say("A sample covariance is made of means, and so tends to that of the population.")
    proof.start(plim(per_row(m, x, error)))
    proof.step(plim(m.mean(product(x, error)) - m.mean(x) * m.mean(error)), "multiply out")
    proof.step(E(x * error) - E(x) * E(error), "the law of large numbers")
    proof.step(Cov(x, error), "the formula for a covariance")
    proof.start(plim(per_row(m, x, x))).step(Var(x), "in the same way")
    limit_of_slope(proof, slope)
    proof.step(m.coefficients[1], "the error is uncorrelated with the regressor").conclude()
    proof.start(plim(intercept)).step(plim(intercept.value), "its formula")
    proof.step(E(y) - m.coefficients[1] * E(x), "take the limit of each part")
    proof.step(m.coefficients[0] + E(error), "put in the model")
    proof.step(m.coefficients[0], "the error has mean zero").conclude()
    proof.interpret(
        "The estimates are consistent. Of the error we used only that it has mean zero and is "
        "uncorrelated with the regressor. It need not be normal, nor have a constant variance."
    )


@topic("Asymptotic normality")
def asymptotic_normality(proof: Derivation) -> None:
    m = plain_line(proof)
    (x,), (slope,) = m.regressors, m.slopes
    proof.say("The rows are again a random sample", probability_limits.used_by(proof), ".")
    proof.state(
        ("The slope less its coefficient, times ", sqrt(N), ", tends in distribution "),
        "to a normal variable, whether or not the errors are normal.",
    )
    limit_law(proof, slope)
    if m.process.errors == "heteroskedastic":
        tests: Text = "A robust standard error estimates this spread, and the usual one need not."
    else:
        proof.step(normal(SIGMA2 / Var(x)), "cancel")
        estimate = proof.check(equal(plim(m.error_variance), SIGMA2)).relation
        tests = "Since also ", estimate, ", the usual tests and intervals are then nearly right."
    proof.conclude().interpret(
        "In a large sample the slope is roughly normal, and four times the data halve its "
        "standard deviation. ",
        tests,
    )
