"""The criterion, its first-order conditions, and their solution."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    i,
    less,
    letter,
    objective,
    summed,
    sympy_solver,
    trial_values,
)
from symreg.kernel.terms import (
    ONE,
    ZERO,
    Call,
    Derivative,
    N,
    Name,
    Relation,
    Symbol,
    Term,
    multiply,
)
from symreg.model.estimators import Estimator
from symreg.model.statistics import centred_sum, product, sample_covariance, sample_variance, total
from symreg.report.blocks import listed


@topic("Means and centred sums")
def centred_sums(proof: Derivation) -> None:
    m = proof.regression
    require(m.intercept, "an intercept")
    x, y, size = (*m.regressors, m.y)[0], m.y, summed(m)
    proof.say("A bar marks a mean, and a centred sum multiplies deviations from two means.")
    proof.define(m.mean(x), centred_sum(x, y, m.weight))
    proof.say("Deviations from a mean add up to zero.")
    proof.start(summed(m, m.centred(x)))
    proof.step(summed(m, x) - multiply(size, m.mean(x)), "sum term by term")
    proof.step(ZERO, "by the definition of the mean").conclude()
    proof.say("So it is enough to centre one of the two factors.")
    once = summed(m, x, m.centred(y))
    proof.start(m.cross(x, y))
    proof.step(once - m.mean(x) * summed(m, m.centred(y)), "multiply out the first factor")
    proof.step(once, "the second sum is zero").conclude()
    products = summed(m, product(x, y))
    proof.step(products - m.mean(y) * summed(m, x), "multiply out")
    means = product(m.mean(x), m.mean(y))
    proof.step(products - multiply(size, means), "by the definition of the mean").conclude()


@topic("Why squares")
def why_squares(proof: Derivation) -> None:
    m = proof.regression
    b = trial_values(m)
    plain = summed(m, m.deviation(b))
    proof.say("Which trial values ", listed(b), " fit best? First try adding up the deviations.")
    totals = (_scaled(value, summed(m, x)) for value, x in zip(b, m.columns, strict=True))
    proof.start(plain).step(less(summed(m, m.y), totals), "sum term by term").conclude()
    proof.say("This is linear in the trial values, so it has no single minimum.")
    if m.intercept and m.regressors:
        centred = [multiply(v, m.centred(x)) for v, x in zip(b[1:], m.regressors, strict=True)]
        proof.say(
            "Asking for a sum of zero is no better. Deviations above and below cancel for every "
            "line through the means, however badly it fits:"
        )
        proof.start(summed(m, less(m.centred(m.y), centred)))
        proof.step(
            ZERO,
            "deviations from a mean add up to zero",
        ).conclude()
    _absolute_against_squared(proof, m)


def _absolute_against_squared(proof: Derivation, m: Estimator) -> None:
    low, fit, high = (Symbol(Name(letter(m, "aλ"), sub=sub)) for sub in "102")
    proof.say(
        "Absolute deviations do not cancel. But they have no derivative at zero, so calculus "
        "gives no formula, and they need not single out one fit. Take two equally weighted ",
        ("responses ", low, " and ", high, " that must share one fitted value ", fit, "."),
    )
    with proof.supposing(Relation(low, "<=", fit), Relation(fit, "<=", high)):
        proof.start(Call("abs", low - fit) + Call("abs", high - fit))
        proof.step(high - low, "the fitted value cancels")
    proof.say("Every value between the two is as good as any other. Squares prefer the midpoint:")
    proof.start((low - fit) ** 2 + (high - fit) ** 2)
    gap = fit - (low + high) / 2
    proof.step((high - low) ** 2 / 2 + 2 * gap**2, "complete the square").conclude()


@topic("The normal equations")
def normal_equations(proof: Derivation) -> None:
    from symreg.derivations import calculus  # late, as in sympy_solver

    m = proof.regression
    b = trial_values(m)
    squares, deviation = objective(m, b), m.deviation(b)
    proof.say("Least squares chooses the trial values ", listed(b), " that minimise")
    proof.define(squares)
    proof.say("Differentiate with the data held fixed.")
    summand = multiply(m.weight, deviation**2)
    for value in b:
        number, factor = calculus.factor_of_derivative(summand, value, deviation)
        proof.start(Derivative(squares, value))
        if value == b[0]:
            proof.step(total(Derivative(summand, value)), "differentiate term by term")
        proof.step(number * total(multiply(factor, deviation)), "by the chain rule")
    proof.say("At the estimates every derivative is zero. These are the normal equations:")
    for x in m.columns:
        proof.start(summed(m, x, m.deviation(m.estimates))).step(ZERO).conclude()
    proof.say("Summed term by term, they are linear in the estimates.")
    for x in m.columns:
        sums = [summed(m, product(x, column)) for column in (m.y, *m.columns)]
        proof.start(less(sums[0], map(_scaled, m.estimates, sums[1:]))).step(ZERO)
    if m.is_simple and not m.weighted:
        proof.say("Each sum is ", N, " times a mean:")
        for x in m.columns:
            sums = [_as_mean(m, product(x, column)) for column in (m.y, *m.columns)]
            proof.start(less(sums[0], map(multiply, sums[1:], m.estimates))).step(ZERO)


def _scaled(estimate: Term, size: Term) -> Term:
    return N * estimate if size == N else estimate * size


def _as_mean(m: Estimator, term: Term) -> Term:
    return N if term == ONE else N * m.mean(term)


@topic("The least-squares estimates")
def ols_estimates(proof: Derivation) -> None:
    m = proof.regression
    proof.say("We solve the normal equations", normal_equations.used_by(proof), ".")
    solve_normal_equations(proof, m)
    if m.is_simple:
        _forms_of_the_slope(proof, m)


def solve_normal_equations(proof: Derivation, m: Estimator) -> None:
    """Eliminate the intercept and solve for the slopes. `m` may be an auxiliary regression."""
    slopes, derived = m.slopes, sympy_solver().estimates(m)
    if m.intercept:
        first = less(m.mean(m.y), map(multiply, m.estimates, [ONE, *map(m.mean, m.regressors)]))
        proof.start(first).step(ZERO, ("the first normal equation, over ", summed(m)))
        proof.start(m.estimates[0]).step(derived[0].value, "solve for the intercept").conclude()
    if not slopes:
        return
    zeros = [
        less(right, map(multiply, slopes, row))
        for right, row in zip(m.response_sums, m.gram, strict=True)
    ]
    centred = less(m.centred(m.y), map(multiply, slopes, map(m.centred, m.regressors)))
    for x, zero in zip(m.regressors, zeros, strict=True):
        proof.start(ZERO)
        proof.step(summed(m, x, m.deviation(m.estimates)), ("the normal equation of ", x[i]))
        proof.step(summed(m, x, centred), "put in the intercept")
        if m.intercept:
            proof.step(zero, ("one centred factor is enough", centred_sums.used_by(proof)))
        else:
            proof.step(zero, "sum term by term")
    proof.say(
        "If the denominator is not zero, there is exactly one solution."
        if len(slopes) == 1
        else "By Cramer's rule there is exactly one solution, unless the regressors are collinear."
    )
    for place in m.slope_places:
        proof.start(m.estimates[place]).step(derived[place].value).conclude()


def _forms_of_the_slope(proof: Derivation, m: Estimator) -> None:
    (x,), y, slope = m.regressors, m.y, m.estimates[1]
    proof.say("The slope has other usual forms.")
    centred = summed(m, m.centred(x), m.centred(y)) / summed(m, m.centred(x) ** 2)
    proof.start(slope).step(centred, "write out the centred sums")
    above, below = (m.mean(product(x, z)) - product(m.mean(x), m.mean(z)) for z in (y, x))
    proof.step(above / below, ("multiply out, and divide both by ", summed(m))).conclude()
    if not m.weighted:
        proof.say("Divided by ", N - 1, ", the centred sums are the covariance and the variance:")
        proof.start(slope).step(sample_covariance(x, y) / sample_variance(x)).conclude()
