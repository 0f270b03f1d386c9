"""Intervals, robust variances and tests of a regression, in terms. Pages and numbers share them."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement

from symreg.kernel.terms import ONE, UNIT, Element, N, Name, Named, Symbol, Term, add, multiply
from symreg.model.estimators import Estimator
from symreg.model.statistics import ln, product, sqrt, total

CRITICAL_T = Symbol(Name("t", sub="c"))  # the quantile of t with n − p degrees of freedom
NEW_WEIGHT = Symbol(Name("w", sub="0"))

# Intervals


def interval(centre: Term, standard_error: Term, critical: Term = CRITICAL_T) -> tuple[Term, Term]:
    margin = critical * standard_error
    return add([centre, -margin]), add([centre, margin])


def coefficient_interval(fit: Estimator, j: int) -> tuple[Term, Term]:
    return interval(fit.estimates[j], fit.standard_error(fit.estimates[j]))


def new_point(fit: Estimator) -> tuple[Symbol, ...]:
    """The regressors' values at a new observation: x₀, z₀ and so on."""
    return tuple(
        Symbol(Name(x.name.base if isinstance(x, Element) else f"x{j}", sub="0"))
        for j, x in enumerate(fit.regressors, 1)
    )


def prediction(fit: Estimator, point: Sequence[Term]) -> Named:
    value = add(map(multiply, fit.estimates, fit.formula.row(point)))
    return fit.named(fit.fitted.name._replace(sub="0"), value, "prediction at a new point")


def mean_standard_error(fit: Estimator, point: Sequence[Term]) -> Named:
    value = sqrt(fit.error_variance * fit.line_covariance(point, point))
    return fit.named(Name("SE", sub="mean"), value, "standard error of the estimated mean")


def prediction_standard_error(fit: Estimator, point: Sequence[Term]) -> Named:
    own = 1 / NEW_WEIGHT if fit.weighted else ONE
    value = sqrt(fit.error_variance * (own + fit.line_covariance(point, point)))
    return fit.named(Name("SE", sub="pred"), value, "standard error of a new observation")


# Robust variances


def leverage(fit: Estimator) -> Named:
    """Unindexed, as the residual is: leverage(fit)[i] is hᵢᵢ."""
    return fit.hat(UNIT, UNIT)


# What each variant puts in the place of an observation's error variance.
SANDWICH: dict[str, Callable[[Estimator], Term]] = {
    "HC0": lambda fit: fit.residual**2,
    "HC1": lambda fit: fit.size / fit.df_residual * fit.residual**2,
    "HC2": lambda fit: fit.residual**2 / (1 - leverage(fit)),
    "HC3": lambda fit: fit.residual**2 / (1 - leverage(fit)) ** 2,
}


def sandwich_part(influence: Term, variance: Term) -> Term:
    return multiply(influence**2, variance)


def sandwich(fit: Estimator, influence: Term, variance: Term) -> Term:
    """The variance of Σ cᵢyᵢ, given each observation's own."""
    return total(sandwich_part(influence, variance), without=fit.without)


def robust_variance(fit: Estimator, j: int, kind: str = "HC0") -> Named:
    value = sandwich(fit, fit.influence(j), SANDWICH[kind](fit))
    gloss = f"heteroskedasticity-consistent variance, {kind}"
    return Named(Name("V", "hat", kind), value, (fit.estimates[j],), "call", gloss)


def robust_standard_error(fit: Estimator, j: int, kind: str = "HC0") -> Named:
    value = sqrt(robust_variance(fit, j, kind))
    gloss = f"robust standard error, {kind}"
    return Named(Name("SE", sub=kind), value, (fit.estimates[j],), "call", gloss)


# Correlation and likelihood


def cosine(fit: Estimator, first: Term, second: Term) -> Term:
    """A correlation that is weighted and centred as the model's own sums are."""
    spread = sqrt(fit.cross(first, first) * fit.cross(second, second))
    return fit.cross(first, second) / spread


def regressor_correlation(fit: Estimator) -> Named:
    """Of the regressor with the response, in a model with an intercept and one regressor."""
    x, y = fit.regressors[0], fit.y
    mark, gloss = ("w", "weighted correlation") if fit.weighted else ("", "sample correlation")
    return fit.named(Name("r", sup=mark), cosine(fit, x, y), gloss, x, y)


def correlation_t(r: Term, df: Term = N - 2) -> Named:
    value = r * sqrt(df) / sqrt(1 - r**2)
    return Named(Name("t", sub="r"), value, gloss="t statistic of the correlation")


def aic(fit: Estimator) -> Named:
    value = 2 * (fit.p + 1) - 2 * fit.maximum_likelihood.log_likelihood
    return fit.named(Name("AIC"), value, "Akaike's criterion, counting σ as a parameter")


def bic(fit: Estimator) -> Named:
    value = (fit.p + 1) * ln(fit.size) - 2 * fit.maximum_likelihood.log_likelihood
    return fit.named(Name("BIC"), value, "Schwarz's criterion, counting σ as a parameter")


# Influence, in least squares


def cooks_distance(fit: Estimator) -> Named:
    """How far the fitted values move when an observation is left out."""
    h = leverage(fit)
    value = auxiliary_response(fit) * h / (fit.p * fit.error_variance * (1 - h) ** 2)
    return fit.named(Name("D"), value, "Cook's distance", UNIT)


def studentised_residual(fit: Estimator) -> Named:
    """Over its standard error, with σ estimated from the other observations."""
    slack = 1 - leverage(fit)
    variance = (fit.ss_residual - auxiliary_response(fit) / slack) / (fit.df_residual - 1)
    value = fit.scaled(fit.residual) / sqrt(variance * slack)
    return fit.named(Name("t"), value, "externally studentised residual", UNIT)


# Heteroskedasticity. An auxiliary regression always has a constant, and no weights.


def auxiliary_response(fit: Estimator) -> Term:
    return multiply(fit.weight, fit.residual**2)


def white_regressors(regressors: Sequence[Term]) -> tuple[Term, ...]:
    """Breusch-Pagan's test uses the regressors alone; White's adds their squares and products."""
    return *regressors, *(product(*pair) for pair in combinations_with_replacement(regressors, 2))


def lagrange_multiplier(r_squared: Term) -> Named:
    """nR²: White's statistic, and Koenker's form of Breusch and Pagan's."""
    return Named(Name("LM"), N * r_squared, gloss="Lagrange multiplier statistic, nR²")


def original_breusch_pagan(auxiliary: Estimator) -> Named:
    """The form that needs normal errors. The mean of the auxiliary response is σ̃²."""
    value = auxiliary.ss_explained / (2 * auxiliary.mean(auxiliary.y) ** 2)
    return Named(Name("BP"), value, gloss="Breusch-Pagan statistic, original form")
