"""The estimates as linear functions of the errors: their means, variances and limits."""

from itertools import combinations

from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Probability
from symreg.derivations.theorems import CHEBYSHEV
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    E,
    Var,
    collected,
    covariance,
    dot,
    equal,
    focus,
    i,
    in_brief,
    in_full,
    is_heteroskedastic,
    kronecker,
    letter,
    likewise,
    multiplier,
    multiplier_sums,
    over,
    per_weight,
    summed,
    times,
    variance_factor,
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
    proof.say("Give each observation a multiplier that does not depend on the responses.")
    proof.define(*(multiplier(m, place) for place in in_full(m)))
    if others := [multiplier(m, place)[i] for place in in_brief(m)]:
        proof.say("The other estimates have multipliers of the same kind: ", listed(others), ".")
    proof.state(
        "Each estimate is a sum of multiples of the responses. It is also its coefficient plus "
        "the same sum of the errors."
    )
    for place in in_full(m):
        estimate = m.estimates[place]
        proof.start(estimate).step(
            estimate.value, ("its formula", ols_estimates.used_by(proof, estimate))
        )
        proof.step(total(multiplier(m, place) * m.y), ("collect the multiples of each ", m.y[i]))
        proof.conclude()
    proof.say(
        ("That holds whatever the responses are. If each ", m.y[i], " were "),
        tuple(part for x in m.columns for part in (", or if each were ", x[i]))[1:],
        ", one term of the model would fit them perfectly. Its estimate would be 1",
        ", and any other 0. So" if m.p > 1 else ". So",
    )
    for place in in_full(m):
        for other, each in enumerate(multiplier_sums(m, place)):
            proof.start(each).step(kronecker(place, other)).number()
    proof.say("Now let the responses follow the model.")
    for place in in_full(m):
        c, sums = multiplier(m, place), multiplier_sums(m, place)
        proof.start(m.estimates[place])
        proof.step(total(c * (m.process.line + m.error)), "put in the model")
        proof.step(dot(m.coefficients, sums) + noise(m, place), "sum term by term")
        by = ("by the sums of the multipliers", proof.refer(*sums))
        proof.step(m.coefficients[place] + noise(m, place), by).conclude()
    likewise(proof, (equal(m.estimates[p], m.coefficients[p] + noise(m, p)) for p in in_brief(m)))
    proof.interpret(
        "An estimate misses its coefficient only because of the errors. Its mean, its variance "
        "and its distribution all follow from that last sum."
    )


def _in_errors(proof: Derivation, *places: int) -> Text:
    m = proof.regression
    forms = (equal(m.estimates[p], m.coefficients[p] + noise(m, p)) for p in places)
    return linear_estimator.used_by(proof, *forms)


@topic("Unbiasedness")
def unbiasedness(proof: Derivation) -> None:
    m = proof.regression
    proof.state("Each estimate is unbiased: its mean is the coefficient that it estimates.")
    proof.say("Expectations are over the errors, with the regressors held fixed.")
    for place in in_full(m):
        coefficient, c = m.coefficients[place], multiplier(m, place)
        by = _in_errors(proof, place)
        proof.start(E(m.estimates[place]))
        proof.step(E(coefficient + noise(m, place)), ("the estimate is linear in the errors", by))
        proof.step(coefficient + Sum(i, c[i] * E(m.error[i])), "the multipliers are fixed")
        proof.step(coefficient, "each error has mean zero").conclude()
    likewise(proof, (equal(E(m.estimates[p]), m.coefficients[p]) for p in in_brief(m)))
    proof.interpret(
        "Over many samples the estimates are right on average, though any one may be far out. "
        "The variances of the errors, and their correlations, played no part."
    )


@topic("Variances and covariances of the estimates")
def variances(proof: Derivation) -> None:
    m = proof.regression
    proof.state("From sample to sample, the estimates vary as follows.")
    for first, second in [(p, p) for p in in_full(m)] + [*combinations(range(m.p), 2)][:1]:
        weigh_error_variances(proof, first, second)
        if is_heteroskedastic(m):
            proof.step(_covariance(m, first, second), "put in each error variance")
        else:
            _sum_the_multipliers(proof, first, second)
        proof.conclude()
    likewise(proof, (equal(_spread(m, p, p), _covariance(m, p, p)) for p in in_brief(m)))
    if is_heteroskedastic(m):
        proof.interpret("An error's variance counts most where its multiplier is large.")
        if m.regressors or m.weighted:  # a plain mean escapes the damage
            proof.refute(
                usual_variance_is_right(m),
                "The usual formula, which takes the variances to be ",
                "inversely proportional to the weights" if m.weighted else "equal",
                ", is not even right on average.",
            )
        return
    spread = ", and when the regressors are spread widely" if m.regressors else ""
    apart = " and do not move together" if m.regressors[1:] else ""
    proof.interpret(
        f"Estimates are precise when the errors are small, when the sample is large{spread}{apart}."
    )
    if len(m.regressors) > 1:
        factors = [variance_factor(m, place) for place in range(m.p)]
        proof.say("For short, write these variances as ", SIGMA2, " times ", listed(factors), ".")


def _covariance(m: Regression, first: int, second: int) -> Term:
    if is_heteroskedastic(m):
        return total(
            multiply(product(multiplier(m, first), multiplier(m, second)), m.setting.variance)
        )
    return times(SIGMA2, collected(m.estimate_covariance(first, second)))


def _sum_the_multipliers(proof: Derivation, first: int, second: int) -> None:
    m = proof.regression
    c, other = multiplier(m, first), multiplier(m, second)
    shown = first if first in in_full(m) else second
    by = linear_estimator.used_by(proof, *multiplier_sums(m, shown))
    proof.step(SIGMA2 * total(over(product(c, other), m.weight)), "put in the error variance")
    reason = "write out one multiplier, and use the sums of the other"
    if len(m.regressors) <= 1:
        proof.step(SIGMA2 * total(multiply(c, per_weight(m, second))), "write out one multiplier")
        reason = "by the sums of the multipliers"
    proof.step(_covariance(m, first, second), (reason, by))


def usual_variance_is_right(m: Regression, operator: Operator = "=") -> Relation:
    """The claim that the squared standard error is right on average."""
    usual = times(E(m.error_variance), variance_factor(m, focus(m)))
    return Relation(usual, operator, Var(m.estimates[focus(m)]))


def _spread(m: Regression, first: int, second: int) -> Term:
    return covariance(m.estimates[first], m.estimates[second])


def weigh_error_variances(proof: Derivation, first: int, second: int) -> None:
    """Start a chain, and take it as far as it goes for errors of any variances."""
    m = proof.regression
    by = _in_errors(proof, first, second)
    proof.start(_spread(m, first, second))
    proof.step(covariance(noise(m, first), noise(m, second)), ("only the errors vary", by))
    both = product(multiplier(m, first), multiplier(m, second))
    proof.step(Sum(i, both[i] * Var(m.error[i])), "different errors are uncorrelated")


@topic("Consistency")
def consistency(proof: Derivation) -> None:
    m = proof.regression
    distance = Symbol(Name(letter(m, "δ")))
    proof.state(
        "Since an estimate is unbiased, its mean squared error is its variance. If more data "
        "drive that to zero, the estimate converges in probability to its coefficient."
    )
    chances = []
    for place in in_full(m):
        estimate, coefficient = m.estimates[place], m.coefficients[place]
        variance = _covariance(m, place, place)
        proof.start(E((estimate - coefficient) ** 2))
        proof.step(Var(estimate) + (E(estimate) - coefficient) ** 2, "variance plus squared bias")
        proof.step(Var(estimate), ("there is no bias", unbiasedness.used_by(proof, E(estimate))))
        short = variance if is_heteroskedastic(m) else times(SIGMA2, variance_factor(m, place))
        proof.step(short, ("its variance", variances.used_by(proof, Var(estimate)))).conclude()
        miss = Relation(Call("abs", estimate - coefficient), ">=", distance)
        chances.append(Probability((miss,), "<=", Var(estimate) / distance**2))
    proof.say("Take any positive distance ", distance, ".")
    proof.cite(CHEBYSHEV, *chances)
    proof.say("If the variance goes to zero, so does this chance.")
    proof.interpret("With enough data, a miss of any given size becomes unlikely.", _growth(m))


def _growth(m: Regression) -> Text:
    if len(m.regressors) != 1:
        return ""
    growing = [m.gram[0][0], summed(m)] if m.intercept else [m.gram[0][0]]
    bounded: list[Term] = [m.mean(m.regressors[0])] if m.intercept else []
    bounded += [multiply(m.weight, m.setting.variance)[i]] if is_heteroskedastic(m) else []
    provided = (", with ", listed(bounded), " bounded") if bounded else ""
    return " It is enough for ", listed(growing), " to grow without limit", provided, "."
