"""Intervals, robust variances and tests of a regression, in terms. Pages and numbers share them."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

from symreg.kernel.terms import (
    ONE,
    UNIT,
    ZERO,
    Element,
    N,
    Name,
    Named,
    Symbol,
    Term,
    add,
    multiply,
)
from symreg.model.regression import Regression
from symreg.model.statistics import correlation, product, sqrt, total, total_weight

CRITICAL_T = Symbol(Name("t", sub="c"))  # the quantile of t with n − p degrees of freedom
NEW_WEIGHT = Symbol(Name("w", sub="0"))

# Intervals


def interval(centre: Term, standard_error: Term, critical: Term = CRITICAL_T) -> tuple[Term, Term]:
    margin = critical * standard_error
    return add([centre, -margin]), add([centre, margin])


def coefficient_interval(model: Regression, j: int) -> tuple[Term, Term]:
    return interval(model.estimates[j], model.standard_error(model.estimates[j]))


def new_point(model: Regression) -> tuple[Symbol, ...]:
    """The regressors' values at a new observation: x₀, z₀ and so on."""
    return tuple(
        Symbol(Name(x.name.base if isinstance(x, Element) else f"x{j}", sub="0"))
        for j, x in enumerate(model.regressors, 1)
    )


def prediction(model: Regression, point: Sequence[Term]) -> Named:
    value = add(map(multiply, model.estimates, [ONE] * model.intercept + [*point]))
    return Named(model.fitted.name._replace(sub="0"), value, gloss="prediction at a new point")


def mean_standard_error(model: Regression, point: Sequence[Term]) -> Named:
    value = sqrt(model.error_variance * model.line_covariance(point, point))
    return Named(Name("SE", sub="mean"), value, gloss="standard error of the estimated mean")


def prediction_standard_error(model: Regression, point: Sequence[Term]) -> Named:
    own = ONE if model.weight == ONE else 1 / NEW_WEIGHT
    value = sqrt(model.error_variance * (own + model.line_covariance(point, point)))
    return Named(Name("SE", sub="pred"), value, gloss="standard error of a new observation")


# Robust variances


def leverage(model: Regression) -> Named:
    """Unindexed, as the residual is: leverage(model)[i] is hᵢᵢ."""
    return model.hat(UNIT, UNIT)


def influence(model: Regression, j: int) -> Term:
    """The unindexed c for which estimate j is Σ cᵢyᵢ."""
    offsets = [model.centred(x) for x in model.regressors]
    if j >= model.intercept:
        selector = [ONE if k == j else ZERO for k in range(model.intercept, model.p)]
        return multiply(model.weight, model.inverse_form(selector, offsets))
    shift = model.inverse_form([model.mean(x) for x in model.regressors], offsets)
    level = 1 / total_weight(model.weight)
    return multiply(model.weight, level if shift == ZERO else level - shift)


# What each variant puts in the place of an observation's error variance.
SANDWICH: dict[str, Callable[[Regression], Term]] = {
    "HC0": lambda model: model.residual**2,
    "HC1": lambda model: N / model.df_residual * model.residual**2,
    "HC2": lambda model: model.residual**2 / (1 - leverage(model)),
    "HC3": lambda model: model.residual**2 / (1 - leverage(model)) ** 2,
}


def sandwich_part(influence: Term, variance: Term) -> Term:
    return multiply(influence**2, variance)


def sandwich(influence: Term, variance: Term) -> Term:
    """The variance of Σ cᵢyᵢ, given each observation's own."""
    return total(sandwich_part(influence, variance))


def robust_variance(model: Regression, j: int, kind: str = "HC0") -> Named:
    value = sandwich(influence(model, j), SANDWICH[kind](model))
    gloss = f"heteroskedasticity-consistent variance, {kind}"
    return Named(Name("V", "hat", kind), value, (model.estimates[j],), "call", gloss)


def robust_standard_error(model: Regression, j: int, kind: str = "HC0") -> Named:
    value = sqrt(robust_variance(model, j, kind))
    gloss = f"robust standard error, {kind}"
    return Named(Name("SE", sub=kind), value, (model.estimates[j],), "call", gloss)


# Correlation and likelihood


def regressor_correlation(model: Regression) -> Named:
    """Of the first regressor with the response."""
    x, y = model.regressors[0], model.y
    if model.weight == ONE:
        return correlation(x, y)
    value = model.cross(x, y) / sqrt(model.cross(x, x) * model.cross(y, y))
    return Named(Name("r", sup="w"), value, (x, y), gloss="weighted correlation")


def correlation_t(r: Term) -> Named:
    value = r * sqrt(N - 2) / sqrt(1 - r**2)
    return Named(Name("t", sub="r"), value, gloss="t statistic of the correlation")


def maximised_log_likelihood(model: Regression) -> Named:
    value = model.log_likelihood(model.ss_residual, model.ml_variance)
    return Named(Name("ℓ", "hat"), value, gloss="maximised log-likelihood")


def aic(model: Regression) -> Named:
    value = 2 * (model.p + 1) - 2 * maximised_log_likelihood(model)
    return Named(Name("AIC"), value, gloss="Akaike's criterion, counting σ as a parameter")


# Heteroskedasticity. An auxiliary regression always has a constant, and no weights.


def auxiliary_response(model: Regression) -> Term:
    return multiply(model.weight, model.residual**2)


def white_regressors(regressors: Sequence[Term]) -> tuple[Term, ...]:
    """Breusch-Pagan's test uses the regressors alone; White's adds their squares and products."""
    return *regressors, *(product(*pair) for pair in combinations_with_replacement(regressors, 2))


def lagrange_multiplier(auxiliary: Regression) -> Named:
    """nR²: White's statistic, and Koenker's form of Breusch and Pagan's."""
    return Named(Name("LM"), N * auxiliary.r_squared, gloss="Lagrange multiplier statistic, nR²")


def original_breusch_pagan(auxiliary: Regression) -> Named:
    """The form that needs normal errors. The mean of the auxiliary response is σ̃²."""
    value = auxiliary.ss_explained / (2 * auxiliary.mean(auxiliary.y) ** 2)
    return Named(Name("BP"), value, gloss="Breusch-Pagan statistic, original form")
