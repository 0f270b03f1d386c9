"""The estimates as linear functions of the errors: their means, variances and limits."""

from itertools import combinations

from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Probability
from symreg.derivations.theorems import CHEBYSHEV
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    dot,
    equal,
    focus,
    i,
    in_brief,
    in_full,
    kronecker,
    letter,
    likewise,
    multiplier,
    over,
    summed,
    times,
    variance_factor,
    with_equal_variances,
)
from symreg.derivations.topics.least_squares import ols_estimates
from symreg.kernel.terms import (
    Call,
    Name,
    Operator,
    Relation,
    Sum,
    Symbol,
    Term,
    multiply,
)
from symreg.model.regression import Regression
from symreg.model.statistics import product, total
from symreg.report.blocks import Text, listed


def noise(m: Regression, place: int) -> Term:
    """What the errors add to an estimate."""
    return total(multiplier(m, place) * m.error)


@topic("The estimates are linear in the errors")
def linear_estimator(proof: Derivation) -> None:
    m = proof.regression
    proof.say(
        ("Each estimate", ols_estimates.used_by(proof), " is a sum of the responses, "),
        "with multipliers that depend on the regressors alone.",
    )
    for place in in_full(m):
        c = multiplier(m, place)
        proof.define(c)
        proof.start(m.estimates[place]).step(m.estimates[place].value)
        proof.step(total(c * m.y), ("collect the multiples of each ", m.y[i])).conclude()
    if others := [multiplier(m, place)[i] for place in in_brief(m)]:
        proof.say("The other estimates have multipliers of the same kind: ", listed(others), ".")
    proof.say(
        "If the response were exactly one of the model's columns, the fit would be perfect: "
        "that column would get the coefficient 1, and any other 0. So"
    )
    for place in in_full(m):
        for other, x in enumerate(m.columns):
            proof.start(total(multiply(multiplier(m, place), x))).step(kronecker(place, other))
    proof.say("An estimate is therefore its coefficient plus a sum of the errors.")
    for place in in_full(m):
        c = multiplier(m, place)
        sums = [total(multiply(c, x)) for x in m.columns]
        proof.start(m.estimates[place])
        proof.step(total(c * (m.process.line + m.error)), "put in the model")
        proof.step(dot(m.coefficients, sums) + noise(m, place), "sum term by term")
        proof.step(m.coefficients[place] + noise(m, place), "by the sums above").conclude()
    likewise(proof, (equal(m.estimates[p], m.coefficients[p] + noise(m, p)) for p in in_brief(m)))


@topic("Unbiasedness")
def unbiasedness(proof: Derivation) -> None:
    m = proof.regression
    by = linear_estimator.used_by(proof)
    proof.say("Expectations are over the errors, with the regressors held fixed.")
    for place in in_full(m):
        coefficient, c = m.coefficients[place], multiplier(m, place)
        proof.start(E(m.estimates[place]))
        proof.step(E(coefficient + noise(m, place)), ("the estimate is linear in the errors", by))
        proof.step(coefficient + Sum(i, c[i] * E(m.error[i])), "the multipliers are fixed")
        proof.step(coefficient, "each error has mean zero").conclude()
    likewise(proof, (equal(E(m.estimates[p]), m.coefficients[p]) for p in in_brief(m)))
    proof.say("The variances of the errors, and their correlations, played no part.")


@topic("Variances and covariances of the estimates")
def variances(proof: Derivation) -> None:
    if proof.regression.process.errors == "heteroskedastic":
        for place in in_full(proof.regression):
            weigh_error_variances(proof, place, place)
            proof.conclude()
    m = with_equal_variances(proof, usual_variance_is_right(proof.regression))
    proof.say("Only the sum of the errors in an estimate varies from sample to sample.")
    pairs = [(place, place) for place in in_full(m)] + [*combinations(range(m.p), 2)][:1]
    for first, second in pairs:
        c, other = multiplier(m, first), multiplier(m, second)
        weigh_error_variances(proof, first, second)
        proof.step(SIGMA2 * total(over(product(c, other), m.weight)), "put in the error variance")
        if len(m.regressors) <= 1:
            written = over(multiply(c, other.value), m.weight)
            proof.step(SIGMA2 * total(written), "write out one multiplier")
        closed = times(SIGMA2, m.estimate_covariance(first, second))
        proof.step(
            closed, ("by the sums of the multipliers", linear_estimator.used_by(proof))
        ).conclude()
    rest = [(place, place) for place in in_brief(m)]
    likewise(
        proof,
        (equal(_spread(m, *pair), times(SIGMA2, m.estimate_covariance(*pair))) for pair in rest),
    )
    if len(m.regressors) > 1:
        factors = [variance_factor(m, place) for place in range(m.p)]
        proof.say("For short, write these variances as ", SIGMA2, " times ", listed(factors), ".")


def usual_variance_is_right(m: Regression, operator: Operator = "=") -> Relation:
    """The claim that the squared standard error is right on average."""
    usual = times(E(m.error_variance), variance_factor(m, focus(m)))
    return Relation(usual, operator, Var(m.estimates[focus(m)]))


def _spread(m: Regression, first: int, second: int) -> Term:
    return _second_moment(m.estimates[first], m.estimates[second])


def _second_moment(first: Term, second: Term) -> Term:
    return Var(first) if first == second else Cov(first, second)


def weigh_error_variances(proof: Derivation, first: int, second: int) -> None:
    """Start a chain, and take it as far as it goes for errors of any variances."""
    m = proof.regression
    by = linear_estimator.used_by(proof)
    proof.start(_spread(m, first, second))
    proof.step(_second_moment(noise(m, first), noise(m, second)), ("linear in the errors", by))
    both = product(multiplier(m, first), multiplier(m, second))
    proof.step(Sum(i, both[i] * Var(m.error[i])), "different errors are uncorrelated")


@topic("Consistency")
def consistency(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    by_mean, by_variance = unbiasedness.used_by(proof), variances.used_by(proof)
    distance = Symbol(Name(letter(m, "δ")))
    proof.say("The mean squared error of an estimate is its variance.")
    chances = []
    for place in in_full(m):
        estimate, coefficient = m.estimates[place], m.coefficients[place]
        variance = times(SIGMA2, variance_factor(m, place))
        proof.start(E((estimate - coefficient) ** 2))
        proof.step(Var(estimate) + (E(estimate) - coefficient) ** 2, "variance plus squared bias")
        proof.step(Var(estimate), ("there is no bias", by_mean))
        proof.step(variance, ("its variance", by_variance)).conclude()
        miss = Relation(Call("abs", estimate - coefficient), ">=", distance)
        chances.append(Probability((miss,), "<=", Var(estimate) / distance**2))
    proof.say("Take any positive distance ", distance, ".")
    proof.cite(CHEBYSHEV, *chances)
    proof.say(
        "Wherever more data drive the variance to zero, this chance goes to zero too: the "
        "estimate converges in probability to the coefficient.",
        _growth(m),
    )


def _growth(m: Regression) -> Text:
    if len(m.regressors) != 1:
        return ""
    bounded = (" while ", m.mean(m.regressors[0]), " stays bounded") if m.intercept else ""
    return (
        " It is enough that ",
        m.gram[0][0],
        " and ",
        summed(m),
        " grow without limit",
        bounded,
        ".",
    )
