"""The criterion, its first-order conditions, and their solution."""

from symreg.derivations import diagrams
from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    i,
    illustrate,
    less,
    letter,
    line,
    objective,
    summed,
    sympy_solver,
    trial,
    trial_values,
    weighted,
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


@topic("Means and centred sums", instruments=True)
def centred_sums(proof: Derivation) -> None:
    m = proof.regression
    require(m.intercept, "an intercept")
    x, y, size = (*m.regressors, m.y)[0], m.y, summed(m)
    proof.say("A bar marks a mean, and a centred sum multiplies deviations from two means.")
    proof.define(m.mean(x), centred_sum(x, y, m.weight))
    proof.state(
        f"The {weighted(m, 'deviations')} from a mean add up to zero. So in a centred sum it is "
        "enough to centre one of the two factors."
    )
    proof.start(summed(m, m.centred(x)))
    proof.step(summed(m, x) - multiply(size, m.mean(x)), "sum term by term")
    proof.step(ZERO, "by the definition of the mean").conclude()
    once = summed(m, x, m.centred(y))
    proof.start(m.cross(x, y))
    proof.step(once - m.mean(x) * summed(m, m.centred(y)), "multiply out the first factor")
    proof.step(once, ("the second sum is zero", proof.refer(summed(m, m.centred(x))))).conclude()
    products = summed(m, product(x, y))
    proof.step(products - m.mean(y) * summed(m, x), "multiply out")
    means = product(m.mean(x), m.mean(y))
    proof.step(products - multiply(size, means), "by the definition of the mean").conclude()
    proof.interpret("A centred sum can be found from plain sums, in one pass through the data.")


@topic("Why squares")
def why_squares(proof: Derivation) -> None:
    m = proof.regression
    b = trial_values(m)
    plain = summed(m, m.deviation(b))
    proof.say("To choose the ", trial(m), ", we need one measure of misfit.")
    illustrate(proof, diagrams.deviations)
    proof.state(
        f"The plain sum of the {weighted(m, 'deviations')} will not do. It has no single minimum",
        ", and it is zero for many fits." if m.intercept and m.regressors else ".",
    )
    totals = (_scaled(value, summed(m, x)) for value, x in zip(b, m.columns, strict=True))
    proof.start(plain).step(less(summed(m, m.y), totals), "sum term by term").conclude()
    proof.say("This is linear in the trial values, so it is constant or falls without limit.")
    if m.intercept and m.regressors:
        centred = [multiply(v, m.centred(x)) for v, x in zip(b[1:], m.regressors, strict=True)]
        proof.say(
            "Asking for a sum of zero is no better. Deviations above and below cancel for every "
            f"{line(m)} through the means, however badly it fits:"
        )
        proof.start(summed(m, less(m.centred(m.y), centred)))
        by = centred_sums.used_by(proof, summed(m, m.centred(m.regressors[0])))
        proof.step(ZERO, (f"{weighted(m, 'deviations')} from a mean add up to zero", by)).conclude()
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
    proof.say("So every value between the two is as good as any other.")
    proof.state("Squared deviations single out the midpoint.")
    proof.start((low - fit) ** 2 + (high - fit) ** 2)
    gap = fit - (low + high) / 2
    proof.step((high - low) ** 2 / 2 + 2 * gap**2, "complete the square").conclude()
    proof.say("Only the last term depends on ", fit, ", and it is zero at the midpoint alone.")
    proof.interpret(
        "Squares cannot cancel, can be differentiated, and give one answer. The price is that a "
        "few large deviations count for much."
    )


@topic("The normal equations")
def normal_equations(proof: Derivation) -> None:
    from symreg.derivations import calculus  # late, as in sympy_solver

    m = proof.regression
    b = trial_values(m)
    squares, deviation = objective(m, b), m.deviation(b)
    proof.say("Least squares chooses the ", trial(m), " so as to minimise")
    proof.define(squares)
    proof.state("The estimates satisfy the normal equations, one for each coefficient.")
    proof.say("Differentiate with the data held fixed.")
    summand = multiply(m.weight, deviation**2)
    for value in b:
        number, factor = calculus.factor_of_derivative(summand, value, deviation)
        proof.start(Derivative(squares, value))
        if value == b[0]:
            proof.step(total(Derivative(summand, value)), "differentiate term by term")
        proof.step(number * total(multiply(factor, deviation)), "by the chain rule")
    proof.say("At a minimum every derivative is zero. Put in the estimates, and divide by −2.")
    for each in normal_sums(m):
        proof.start(each).step(ZERO).conclude()
    proof.say("Summed term by term, they are linear in the estimates.")
    for x in m.columns:
        sums = [summed(m, product(x, column)) for column in (m.y, *m.columns)]
        proof.start(less(sums[0], map(_scaled, m.estimates, sums[1:]))).step(ZERO)
    if m.is_simple and not m.weighted:
        proof.say("Each sum is ", N, " times a mean:")
        for x in m.columns:
            sums = [_as_mean(m, product(x, column)) for column in (m.y, *m.columns)]
            proof.start(less(sums[0], map(multiply, sums[1:], m.estimates))).step(ZERO)
    proof.interpret(
        "Finding the best fit comes down to solving one linear equation for each unknown."
    )


def normal_sums(m: Estimator) -> list[Term]:
    """The left side of each normal equation."""
    return [summed(m, x, m.deviation(m.estimates)) for x in m.columns]


def _scaled(estimate: Term, size: Term) -> Term:
    return N * estimate if size == N else estimate * size


def _as_mean(m: Estimator, term: Term) -> Term:
    return N if term == ONE else N * m.mean(term)


@topic("The least-squares estimates")
def ols_estimates(proof: Derivation) -> None:
    m = proof.regression
    unless = ", unless a denominator below is zero" if m.regressors else ""
    proof.state("The normal equations have exactly one solution", unless, ".")
    proof.say(
        "Start from the normal equations", normal_equations.used_by(proof, *normal_sums(m)), "."
    )
    solve_normal_equations(proof, m)
    if m.is_simple:
        _forms_of_the_slope(proof, m)
    proof.interpret(_meaning_of_the_estimates(m))


def _meaning_of_the_estimates(m: Estimator) -> str:
    if not m.regressors:
        return f"The constant that fits best is the {weighted(m, 'mean')}."
    if m.regressors[1:]:
        return (
            "A slope is the change in the fitted value for one more unit of its regressor, with "
            "the others held fixed. It exists only if the regressors are not collinear."
        )
    needs = "takes more than one value" if m.intercept else "is not always zero"
    return (
        "The slope is the change in the fitted value for one more unit of the regressor. It "
        f"exists only if the regressor {needs}."
    )


def solve_normal_equations(proof: Derivation, m: Estimator) -> None:
    """Eliminate the intercept and solve for the slopes. `m` may be an auxiliary regression."""
    slopes, derived = m.slopes, sympy_solver().estimates(m)
    if m.intercept:
        first = less(m.mean(m.y), map(multiply, m.estimates, [ONE, *map(m.mean, m.regressors)]))
        proof.start(first).step(ZERO, ("divide the first normal equation by ", summed(m)))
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
            by = centred_sums.used_by(proof, _example_of_a_centred_sum(proof.regression))
            proof.step(zero, ("one centred factor is enough", by))
        else:
            proof.step(zero, "sum term by term")
    proof.say(
        "Solve for the slope."
        if len(slopes) == 1
        else "Solve these linear equations for the slopes, by Cramer's rule."
    )
    for place in m.slope_places:
        proof.start(m.estimates[place]).step(derived[place].value).conclude()


def _example_of_a_centred_sum(m: Estimator) -> Term:
    return m.cross((*m.regressors, m.y)[0], m.y)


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
