"""The results of a first course, in teaching order.

A result is a function that yields pairs of equal terms, with `i` and `j` for any observations.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations, permutations
from typing import NamedTuple

from symreg.derivations.planner import atoms
from symreg.derivations.topics.common import E, Var, covariance
from symreg.kernel import terms as t
from symreg.kernel.theorems import LARGE_NUMBERS
from symreg.model import statistics
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula
from symreg.model.process import SIGMA
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text

i, j, k = t.Index("#i"), t.Index("#j"), t.Index("k")
Pairs = Iterator[tuple[t.Term, t.Term]]

# The ranks that rules give to their own moves. Those of RESULTS follow.
DEVIATIONS, ONE_CENTRED, SHORTCUT = 1, 2, 3
NORMAL_EQUATIONS, IN_ERRORS = "the normal equations", "the estimate in terms of the errors"
GIVEN = "given"


class Result(NamedTuple):
    words: Text
    pairs: Callable[..., Pairs]
    about_errors: bool
    is_basic: bool


RESULTS: list[Result] = []  # in teaching order, so that no claim is shown from a later result


def result(
    words: Text, about_errors: bool = False, is_basic: bool = False
) -> Callable[[Callable[..., Pairs]], None]:
    """One `about_errors` takes the error too, and is offered only if the claim needs errors.

    One that `is_basic` defines the estimates, and so may be quoted for any claim.
    """
    return lambda pairs: RESULTS.append(Result(words, pairs, about_errors, is_basic))


def is_ordinary(fit: Estimator) -> bool:
    """Whether every result holds for it, given the usual errors."""
    return fit.intercept and not fit.weighted and fit.formula.instruments is None


def slopes_times(fit: Estimator, slopes: tuple[t.Term, ...], of: Callable[..., t.Term]) -> t.Term:
    return t.add(slope * of(x) for slope, x in zip(slopes, fit.regressors, strict=True))


def _without(fit: Estimator, x: t.Term, response: t.Term) -> Estimator:
    """A regression on all the regressors but one."""
    others = tuple(each for each in fit.regressors if each != x)
    right = [*([] if fit.intercept else ["0"]), *map(unicode, others)]
    notation = replace(fit.notation, label=f"{unicode(response)} ~ {' + '.join(right)}")
    return fit.but(formula=Formula(response, others, fit.intercept), notation=notation)


def partial_regression(fit: Estimator, x: t.Term) -> Estimator:
    """The regression of one regressor on the others."""
    return _without(fit, x, x)


def _partials(fit: Estimator) -> Iterator[tuple[t.Term, t.Term, Estimator]]:
    """If there are several regressors: each, with its slope and its regression on the others."""
    if len(fit.regressors) > 1:
        yield from (
            (x, b, partial_regression(fit, x))
            for x, b in zip(fit.regressors, fit.slopes, strict=True)
        )


def _linear_form(fit: Estimator, place: int, variable: t.Term) -> t.Term:
    """A slope as a weighted sum of the response, with `variable` in the place of that."""
    x = fit.regressors[fit.slope_places.index(place)]
    if len(fit.regressors) > 1:
        other = partial_regression(fit, x)
        return fit.total(other.residual * variable) / other.ss_residual
    (z,) = fit.instruments
    return fit.total(fit.centred(z) * variable) / fit.cross(z, x)


def error_weights(fit: Estimator, place: int) -> tuple[t.Term, t.Term, t.Term] | None:
    """The w and the d for which an estimate's error is Σ wᵢεᵢ/d, and that w written out."""
    match fit.regressors, place in fit.slope_places:
        case (), _:
            return t.ONE, t.N, t.ONE
        case (_,), True:
            return (weight := fit.centred(fit.instruments[0])), fit.gram[0][0], weight
        case (x,), False:
            pull = t.multiply(t.N, fit.mean(x), fit.centred(fit.instruments[0])) / fit.gram[0][0]
            return 1 - pull, t.N, 1 - pull
        case (_, _), True:
            other = partial_regression(fit, fit.regressors[fit.slope_places.index(place)])
            fitted = other.slopes[0].value * other.centred(other.regressors[0])
            return other.residual, other.ss_residual, t.Add((other.centred(other.y), -fitted))
    return None


@result(NORMAL_EQUATIONS, is_basic=True)
def _(fit: Estimator) -> Pairs:
    for z in fit.formula.row(fit.instruments):
        yield fit.total(t.multiply(z, fit.deviation(fit.estimates))), t.ZERO


@result(NORMAL_EQUATIONS)
def _(fit: Estimator) -> Pairs:
    for z in fit.formula.row(fit.instruments):
        yield fit.total(t.multiply(z, fit.residual)), t.ZERO
    for z in fit.instruments:
        yield fit.cross(z, fit.residual), t.ZERO
        yield fit.mean(fit.residual), t.ZERO
        if len(fit.regressors) > 1 or (fit.intercept and not fit.notation.label):
            yield fit.cross(z, fit.y), slopes_times(fit, fit.slopes, lambda x: fit.cross(z, x))  # noqa: B023
    for z in fit.formula.row(fit.instruments) if fit.is_simple and not fit.notation.label else ():
        level = fit.total_weight if z == t.ONE else fit.total(z)
        tilt = fit.total(t.multiply(statistics.product(z, *fit.regressors)))
        yield fit.total(t.multiply(z, fit.y)), t.add(map(atoms.times, fit.estimates, (level, tilt)))


@result("the line passes through the means")
def _(fit: Estimator) -> Pairs:
    if fit.intercept:
        yield (
            fit.fitted[i],
            t.add([fit.mean(fit.y), slopes_times(fit, fit.slopes, fit.centred)])[i],
        )
        yield fit.explained[i], slopes_times(fit, fit.slopes, fit.centred)[i]
        shift = slopes_times(fit, fit.slopes, fit.centred)
        yield fit.residual[i], atoms.minus(fit.centred(fit.y), shift)[i]


@result("the residuals are orthogonal to the fitted values")
def _(fit: Estimator) -> Pairs:
    yield fit.total(fit.fitted * fit.residual), t.ZERO
    yield fit.cross(fit.fitted, fit.residual), t.ZERO


@result("the fitted values have the mean of the responses")
def _(fit: Estimator) -> Pairs:
    yield fit.mean(fit.fitted), fit.mean(fit.y)
    yield fit.cross(fit.fitted, fit.fitted), fit.ss_explained


@result("the response is the fitted value plus a residual that is uncorrelated with it")
def _(fit: Estimator) -> Pairs:
    if fit.intercept:
        yield fit.cross(fit.y, fit.fitted), fit.cross(fit.fitted, fit.fitted)


@result("the residuals are orthogonal to any combination of the regressors")
def _(fit: Estimator) -> Pairs:
    for x, _, other in _partials(fit):
        fitted = _without(fit, x, fit.y).fitted
        for a, b in combinations((other.residual, fitted, fit.residual), 2):
            yield fit.total(a * b), t.ZERO


@result("the fitted part of the response is orthogonal to the residuals")
def _(fit: Estimator) -> Pairs:
    yield fit.total(fit.y * fit.residual), fit.ss_residual
    yield fit.cross(fit.y, fit.residual), fit.ss_residual


@result("the decomposition of the sum of squares")
def _(fit: Estimator) -> Pairs:
    total, explained, residual = fit.sums_of_squares
    yield from [(total, explained + residual), (explained, total - residual)]
    yield residual, total - explained


@result("the residuals add up to zero, and so do their products with a regressor")
def _(fit: Estimator) -> Pairs:
    if fit.intercept and fit.formula.instruments is None:
        yield from ((fit.total(fit.centred(x) * fit.residual), t.ZERO) for x in fit.regressors)


@result("the formula for the explained sum of squares")
def _(fit: Estimator) -> Pairs:
    yield fit.ss_explained, slopes_times(fit, fit.slopes, lambda x: fit.cross(x, fit.y))
    if len(fit.regressors) == 1:
        yield fit.ss_explained, fit.slopes[0] ** 2 * fit.gram[0][0]
        yield fit.slopes[0] ** 2, fit.ss_explained / fit.gram[0][0]


@result("the total sum of squares less the explained one")
def _(fit: Estimator) -> Pairs:
    if len(fit.regressors) == 1:
        explained = fit.response_sums[0] ** 2 / fit.gram[0][0]
        yield fit.ss_residual, fit.cross(fit.y, fit.y) - explained


@result("with no regressor, the residuals are the deviations from the mean", is_basic=True)
def _(fit: Estimator) -> Pairs:
    if not fit.regressors:
        yield fit.ss_residual, fit.cross(fit.y, fit.y)
        yield fit.residual[i], fit.centred(fit.y)[i]


@result("R² is the explained share")
def _(fit: Estimator) -> Pairs:
    yield fit.r_squared, fit.ss_explained / fit.ss_total


@result("with one regressor, R² is the squared correlation")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        square = statistics.correlation(fit.regressors[0], fit.y) ** 2
        yield from [(fit.r_squared, square), (square, fit.r_squared)]
        yield fit.r_squared, atoms.squared(square.children[0].value)  # type: ignore[attr-defined]


@result("the slope and the correlation")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        across, up = map(statistics.sample_deviation, (fit.regressors[0], fit.y))
        r, spread = statistics.correlation(fit.regressors[0], fit.y), fit.cross(fit.y, fit.y)
        yield fit.slopes[0], r * up / across
        yield fit.slopes[0], r * statistics.sqrt(spread / fit.gram[0][0])


@result("the share of the total that is not explained")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        r = statistics.correlation(fit.regressors[0], fit.y)
        yield fit.ss_residual, (1 - r**2) * fit.cross(fit.y, fit.y)


@result("the slope is a weighted sum of the responses")
def _(fit: Estimator) -> Pairs:
    if len(fit.regressors) == 1:
        yield fit.slopes[0], _linear_form(fit, fit.slope_places[0], fit.y)


@result("the intercept is a weighted sum of the responses")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        yield fit.estimates[0], statistics.total(atoms.tidied(fit.influence(0)) * fit.y)


@result("the Frisch–Waugh theorem")
def _(fit: Estimator) -> Pairs:
    for _, slope, other in _partials(fit):
        yield slope, fit.total(other.residual * fit.y) / other.ss_residual


@result("the fall in the residual sum of squares when a regressor is added")
def _(fit: Estimator) -> Pairs:
    for x, slope, other in _partials(fit):
        yield _without(fit, x, fit.y).ss_residual, fit.ss_residual + slope**2 * other.ss_residual


@result("what one regressor explains, plus what the other adds")
def _(fit: Estimator) -> Pairs:
    if len(fit.regressors) == 2:
        for (x, _), (z, slope) in permutations(zip(fit.regressors, fit.slopes, strict=True)):
            own = fit.cross(z, z) - fit.cross(x, z) ** 2 / fit.cross(x, x)
            yield fit.ss_explained, fit.cross(x, fit.y) ** 2 / fit.cross(x, x) + slope**2 * own


@result(IN_ERRORS, about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.is_simple:
        shift = fit.cross(fit.instruments[0], error) / fit.gram[0][0]
        yield fit.slopes[0], fit.coefficients[1] + shift
    for place in fit.slope_places:
        yield fit.estimates[place], fit.coefficients[place] + _linear_form(fit, place, error)
    if fit.intercept:
        gaps = zip(fit.slopes, fit.coefficients[1:], fit.regressors, strict=True)
        shifts = [-((estimate - true) * fit.mean(x)) for estimate, true, x in gaps]
        yield fit.estimates[0], t.add([fit.coefficients[0], fit.mean(error), *shifts])


@result("the model, averaged", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.mean(error)), t.ZERO
    if fit.intercept:
        line = [
            fit.coefficients[0],
            *atoms.summands(slopes_times(fit, fit.coefficients[1:], fit.mean)),
        ]
        yield E(fit.mean(fit.y)), t.add(line)


@result("the slope is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((E(fit.estimates[place]), fit.coefficients[place]) for place in fit.slope_places)


@result("the intercept is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.intercept:
        yield E(fit.estimates[0]), fit.coefficients[0]


@result("the fitted values are unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.fitted[i]), fit.line(fit.coefficients)[i]


@result("the covariance of two slopes", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for a, b in combinations(fit.slope_places, 2):
        yield covariance(fit.estimates[a], fit.estimates[b]), scaled(fit.estimate_covariance(a, b))


@result("the variance of a slope", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places:
        yield Var(fit.estimates[place]), scaled(fit.estimate_covariance(place, place))
    for _, slope, other in _partials(fit):
        yield Var(slope), SIGMA**2 / other.ss_residual


@result("the standard error of a slope")
def _(fit: Estimator) -> Pairs:
    for _, slope, other in _partials(fit):
        yield fit.standard_error(slope), statistics.sqrt(fit.error_variance / other.ss_residual)


@result("the mean and the slope are uncorrelated", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((covariance(fit.mean(fit.y), slope), t.ZERO) for slope in fit.slopes)


@result("the variance of a mean", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for mean in (fit.mean(fit.y), fit.mean(error)):
        yield Var(mean), SIGMA**2 / fit.total_weight


@result("the covariance of the intercept and a slope", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places if fit.intercept else ():
        pair = fit.estimates[0], fit.estimates[place]
        yield covariance(*pair), scaled(fit.estimate_covariance(0, place))


@result("the variance of the intercept", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    if fit.intercept:
        yield Var(fit.estimates[0]), scaled(fit.estimate_covariance(0, 0))


@result("the hat matrix gives the fitted values")
def _(fit: Estimator) -> Pairs:
    fitted = t.Sum(k, fit.hat(i, k) * fit.y[k])
    yield from [(fit.fitted[i], fitted), (fitted, fit.fitted[i])]


@result("the hat matrix is symmetric")
def _(fit: Estimator) -> Pairs:
    yield fit.hat(j, i), fit.hat(i, j)


@result("the hat matrix reproduces each regressor")
def _(fit: Estimator) -> Pairs:
    yield from ((t.Sum(k, t.multiply(fit.hat(i, k), x[k])), x[i]) for x in fit.columns)


@result("the leverages add up to the number of coefficients")
def _(fit: Estimator) -> Pairs:
    yield t.Sum(k, fit.hat(k, k)), t.as_term(fit.p)


@result("the hat matrix is idempotent")
def _(fit: Estimator) -> Pairs:
    for second in (fit.hat(k, j), fit.hat(j, k)):
        yield t.Sum(k, fit.hat(i, k) * second), fit.hat(i, j)


@result("the fitted values in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield (
        fit.fitted[i],
        t.add([*atoms.summands(fit.line(fit.coefficients)[i]), t.Sum(k, fit.hat(i, k) * error[k])]),
    )


@result("the residuals in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield fit.residual[i], error[i] - t.Sum(k, fit.hat(i, k) * error[k])
    yield fit.residual[i], t.Sum(k, (statistics.delta(i, k) - fit.hat(i, k)) * error[k])


@result("the residuals have mean zero", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.residual[i]), t.ZERO


@result("the covariance of a residual with its error", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield covariance(fit.residual[i], error[i]), (1 - fit.hat(i, i)) * Var(error[i])


@result("the variance of a residual", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    residual = fit.residual[i]
    yield Var(residual), atoms.over(SIGMA**2 * (1 - fit.hat(i, i)), fit.weight[i])


@result("the covariances of the residuals", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    entry = statistics.delta(i, j) - fit.hat(i, j)
    yield covariance(fit.residual[i], fit.residual[j]), atoms.over(SIGMA**2 * entry, fit.weight[j])


@result("the variance of a fitted value", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.fitted[i]), atoms.over(SIGMA**2 * fit.hat(i, i), fit.weight[i])


@result("the estimates and the residuals are uncorrelated", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for estimate in (*fit.estimates, *([] if fit.regressors else [fit.mean(fit.y)])):
        yield covariance(estimate, fit.residual[i]), t.ZERO


@result(
    "an error less its residual is linear in the regressors, and so orthogonal to the residuals",
    about_errors=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield fit.ss_residual, fit.total(fit.residual * error)


@result("the mean of the residual sum of squares", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.ss_residual), fit.df_residual * SIGMA**2


@result("the estimate of the error variance is unbiased", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield E(fit.error_variance), SIGMA**2


@result(
    "the estimates and the residuals are normal and uncorrelated, and so are independent",
    about_errors=True,
    is_basic=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield from ((covariance(each, fit.ss_residual), t.ZERO) for each in fit.estimates)


@result("scale by the error variance", about_errors=True, is_basic=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.ss_residual), SIGMA**4 * Var(fit.ss_residual / SIGMA**2)


@result(
    "by Cochran's theorem it is χ², whose variance is twice its degrees of freedom",
    about_errors=True,
    is_basic=True,
)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield Var(fit.ss_residual / SIGMA**2), 2 * fit.df_residual


@result("the residual sum of squares in terms of the errors", about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    gaps = zip(fit.slopes, fit.coefficients[fit.slope_places.start :], fit.regressors, strict=True)
    fitted = (-((estimate - true) * fit.cross(x, error)) for estimate, true, x in gaps)
    yield fit.ss_residual, t.add([fit.cross(error, error), *fitted])


@result(("the slope is consistent, by ", LARGE_NUMBERS), about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    for place in fit.slope_places:
        yield t.Limit("plim", fit.estimates[place]), fit.coefficients[place]


@result(("the intercept is consistent, by ", LARGE_NUMBERS), about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield t.Limit("plim", fit.estimates[0]), fit.coefficients[0]


@result(("the estimate of the error variance is consistent, by ", LARGE_NUMBERS), about_errors=True)
def _(fit: Estimator, error: t.Term) -> Pairs:
    yield t.Limit("plim", fit.error_variance), SIGMA**2


@result("take one observation out of the sum", is_basic=True)
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        rest, (x,) = fit.but(without=i), fit.regressors
        for v in (x, fit.y):
            yield rest.mean(v), fit.mean(v) - fit.centred(v)[i] / (t.N - 1)
            own = statistics.product(fit.centred(x), fit.centred(v))[i]
            yield rest.cross(x, v), fit.cross(x, v) - t.N * own / (t.N - 1)


@result("the change in the slope when an observation is left out")
def _(fit: Estimator) -> Pairs:
    if fit.is_simple:
        pull = (fit.centred(fit.regressors[0]) * fit.residual)[i]
        change = pull / (fit.gram[0][0] * (1 - fit.hat(i, i)))
        yield fit.but(without=i).slopes[0], fit.slopes[0] - change


def scaled(factor: t.Term) -> t.Term:
    """σ² times it."""
    if isinstance(factor, t.Neg):
        return -scaled(factor.operand)
    if isinstance(factor, t.Div):
        return atoms.times(SIGMA**2, factor.numerator) / factor.denominator
    return SIGMA**2 * factor
