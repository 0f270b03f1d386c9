"""Intervals for a coefficient, for the mean at a new point, and for a new observation."""

from functools import partial
from itertools import combinations

from symreg.derivations import diagrams
from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Probability
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    E,
    Var,
    abbreviated,
    collected,
    dot,
    focus,
    follows,
    illustrate,
    letter,
    times,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import unbiasedness, variances
from symreg.derivations.topics.significance import sampling_distributions, t_test
from symreg.kernel.terms import (
    ONE,
    ZERO,
    Add,
    Moment,
    Name,
    Named,
    Relation,
    Symbol,
    Term,
    add,
    multiply,
    substitute,
)
from symreg.kernel.theorems import STUDENT
from symreg.model import inference
from symreg.model.inference import CRITICAL_T, NEW_WEIGHT
from symreg.model.regression import Regression
from symreg.model.statistics import product, sqrt
from symreg.report.blocks import Text, listed


def level(m: Regression) -> Symbol:
    """The chance of a false alarm."""
    return Symbol(Name(letter(m, "α")))


def _coverage(m: Regression, target: Term, ends: tuple[Term, Term]) -> Probability:
    event = Relation(ends[0], "<=", target), Relation(target, "<=", ends[1])
    return Probability(event, "=", 1 - level(m))


@topic("Confidence intervals for the coefficients")
def confidence_intervals(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    place = focus(m)
    coefficient, error = m.coefficients[place], m.standard_error(m.estimates[place])
    pivot = m.t_statistic(place, coefficient)
    lower, upper = inference.coefficient_interval(m, place)
    proof.say(
        ("Let ", CRITICAL_T, " cut off a chance of ", level(m) / 2, " in each tail of the "),
        ("t distribution with ", m.df_residual, " degrees of freedom. Go that many standard "),
        ("errors to either side of the estimate, and measure how far ", coefficient, " lies "),
        "inside each end.",
    )
    for room, side in (
        (coefficient - lower, CRITICAL_T - pivot),
        (upper - coefficient, CRITICAL_T + pivot),
    ):
        proof.start(room).step(error * side, "take out the standard error").conclude().number()
    proof.state(
        ("If the errors are independent and normal, the interval from ", lower, " to ", upper),
        (" covers ", coefficient, " with probability ", 1 - level(m), "."),
    )
    proof.say(
        "It does so when neither distance is negative, that is, when the ratio",
        (t_test.used_by(proof, pivot), " lies between ", -CRITICAL_T, " and ", CRITICAL_T, "."),
    )
    intervals = [inference.coefficient_interval(m, place) for place in range(m.p)]
    proof.cite(STUDENT, *map(partial(_coverage, m), m.coefficients, intervals))
    proof.interpret(
        "The ends vary from sample to sample; the coefficient does not. The interval holds just "
        "those values that the two-sided t test would not reject."
    )


def _true_mean(m: Regression) -> Named:
    value = dot(m.coefficients, m.formula.row(inference.new_point(m)))
    return Named(Name(letter(m, "μ"), sub="0"), value, gloss="true mean at the new point")


def _line_factor(m: Regression) -> Term:
    """Var/σ² of the prediction. It is long with several regressors, and so gets a name."""
    point = inference.new_point(m)
    value = m.line_covariance(point, point)
    if len(point) <= 1:
        return value
    return Named(Name("h", sub="new"), value, gloss="variance of the prediction, over σ²")


@topic("A confidence interval for the mean response")
def mean_interval(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    point = inference.new_point(m)
    fitted, mean = inference.prediction(m, point), _true_mean(m)
    row = m.formula.row(point)
    values = [(x, " takes the value ", at) for x, at in zip(m.regressors, point, strict=True)]
    where = (" at a new point, where ", listed(values)) if point else ""
    proof.say("We estimate the mean response", where, ".")
    proof.define(mean, fitted)
    if isinstance(_line_factor(m), Named):
        proof.say("Write the variance of ", fitted, " as ", SIGMA2 * _line_factor(m), ".")
    _state_interval(proof, "the true mean", inference.mean_standard_error(m, point))
    proof.start(E(fitted)).step(
        mean, ("the estimates are unbiased", unbiasedness.used_by(proof, *map(E, m.estimates)))
    )
    proof.conclude()
    pairs = [*zip(row, m.estimates, strict=True)]
    own = [multiply(product(x, x), Var(b)) for x, b in pairs]
    mixed = [multiply(2 * ONE, x, z, Cov(b, c)) for (x, b), (z, c) in combinations(pairs, 2)]
    proof.start(Var(fitted)).step(add(own + mixed), "the variance of a sum")
    by = variances.used_by(proof, *map(Var, m.estimates), Cov(m.estimates[0], m.estimates[-1]))
    how: Text = ("put in each, and collect terms", by)
    if m.is_simple:
        how = "complete the square"
        scales = {(0, 0): ONE, (1, 1): point[0] ** 2, (0, 1): 2 * point[0]}
        parts = [times(scale, m.estimate_covariance(*pair)) for pair, scale in scales.items()]
        proof.step(SIGMA2 * (parts[0] + parts[1] + parts[2]), ("put in each", by))
    proof.step(times(SIGMA2, collected(m.line_covariance(point, point))), how).conclude()
    _interval(proof, mean, _line_factor(m), inference.mean_standard_error(m, point))
    centre = "the point of means" if m.intercept else "the origin"
    proof.interpret(
        f"The mean response is known best at {centre}, and ever less well away from there."
        if m.regressors
        else "With no regressor, this is the interval for the intercept."
    )


def _state_interval(proof: Derivation, target: str, error: Term) -> None:
    m = proof.regression
    lower, upper = inference.interval(inference.prediction(m, inference.new_point(m)), error)
    proof.state(
        ("If the errors are independent and normal, the interval from ", lower, " to ", upper),
        (f" covers {target} with probability ", 1 - level(m), ", where"),
    )


def _interval(proof: Derivation, target: Term, factor: Term, error: Term) -> None:
    m = proof.regression
    fitted = inference.prediction(m, inference.new_point(m))
    proof.say("Put ", m.error_variance, " in the place of ", SIGMA2, " for the standard error.")
    proof.start(abbreviated(error, _line_factor(m)))
    proof.step(sqrt(times(m.error_variance, factor))).conclude()
    proof.say(
        ("With normal errors, ", fitted - target, " is normal and independent of ", m.ss_residual),
        (sampling_distributions.used_by(proof), ". The interval follows as for a coefficient"),
        (confidence_intervals.used_by(proof), ", with the critical value ", CRITICAL_T, "."),
    )
    law = follows((fitted - target) / error, "t", m.df_residual)
    proof.cite(STUDENT, law, _coverage(m, target, inference.interval(fitted, error)))


@topic("A prediction interval for a new observation")
def prediction_interval(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    point = inference.new_point(m)
    fitted, mean = inference.prediction(m, point), _true_mean(m)
    # The unindexed error is that of a unit from outside the sample.
    error = Named(m.error.name._replace(sub="0"), m.error, gloss="error of the new observation")
    new = Named(fitted.name._replace(accent=""), mean + error, gloss="new observation")
    by, weighted = mean_interval.used_by(proof), m.weighted
    its_weight = (" and has weight ", NEW_WEIGHT) if weighted else ()
    proof.say(
        ("A new observation misses the true mean ", mean, by, " by an error of its own, "),
        ("which is independent of the sample", its_weight, "."),
    )
    proof.define(new)
    standard_error = inference.prediction_standard_error(m, point)
    _state_interval(proof, "the new observation", standard_error)
    proof.start(E(new - fitted)).step(ZERO, ("both have mean ", mean)).conclude()
    weight = Named(NEW_WEIGHT.name, m.weight, gloss="weight of the new observation")
    miss, own = (Moment("Var", (term,), conditional=weighted) for term in (new - fitted, error))
    proof.start(miss).step(own + Var(fitted), "the new error is not in the fit")
    line = _line_factor(m)
    parts = line.terms if isinstance(line, Add) else (line,)
    factor = add([1 / weight if weighted else ONE, *parts])
    proof.step(
        SIGMA2 * factor,
        ("the variance of the prediction", mean_interval.used_by(proof, Var(fitted))),
    ).conclude()
    _interval(proof, new, factor, substitute(standard_error, {NEW_WEIGHT: weight}))
    proof.interpret(
        "More data can shrink the interval for the mean to a point, but never this one: the new "
        "observation keeps its own error."
    )
    illustrate(proof, diagrams.bands)
