"""The named results, in teaching order, and `derive`."""

import re
from difflib import get_close_matches
from typing import Any

from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.derivations.topic import Topic
from symreg.derivations.topics import (
    correlation,
    equivalent_tests,
    error_variance,
    estimators,
    further,
    gauss_markov,
    goodness_of_fit,
    heteroskedasticity,
    intervals,
    least_squares,
    likelihood,
    omitted_variable,
    residual_checks,
    residuals,
    significance,
)
from symreg.errors import SymregError
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.vocabulary import read_term

_FIRST_COURSE: dict[str, tuple[Topic, ...]] = {
    "Least squares": (
        least_squares.centred_sums,
        least_squares.why_squares,
        least_squares.normal_equations,
        least_squares.ols_estimates,
        residuals.residual_properties,
        residuals.line_through_means,
        residuals.global_minimum,
    ),
    "Goodness of fit": (
        goodness_of_fit.sst_decomposition,
        goodness_of_fit.explained_sum,
        goodness_of_fit.r_squared,
        correlation.r_squared_correlation,
        correlation.population_correlation,
    ),
    "The estimates from sample to sample": (
        estimators.linear_estimator,
        estimators.unbiasedness,
        estimators.variances,
        estimators.consistency,
        gauss_markov.gauss_markov,
    ),
    "The error variance": (
        error_variance.hat_matrix,
        error_variance.residual_variance,
        error_variance.error_variance,
        error_variance.sst_bias,
    ),
    "Maximum likelihood": (
        likelihood.mle_equivalence,
        likelihood.ml_variance_bias,
        likelihood.aic,
    ),
    "Tests and intervals": (
        significance.sampling_distributions,
        significance.t_test,
        significance.f_test,
        equivalent_tests.t_squared_f,
        equivalent_tests.correlation_test,
        intervals.confidence_intervals,
        intervals.mean_interval,
        intervals.prediction_interval,
    ),
    "Checking the assumptions": (
        residual_checks.residual_plots,
        residual_checks.durbin_watson,
        heteroskedasticity.breusch_pagan,
        heteroskedasticity.white_test,
    ),
    "When the assumptions fail": (
        heteroskedasticity.heteroskedastic_variance,
        omitted_variable.omitted_variable_bias,
    ),
}
CHAPTERS = _FIRST_COURSE | further.CHAPTERS
TOPICS = {topic.name: topic for chapter in CHAPTERS.values() for topic in chapter}
_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9_ -]*")


def derive(what: Any, model: Model | str | None = None) -> Derivation:
    """A named result, the whole course ("all"), or the closed form of an expression."""
    model = as_model(model)
    words = isinstance(what, str) and _WORDS.fullmatch(what.strip())
    name = re.sub("[ _]", "-", what.strip().lower()) if words else ""
    if name in TOPICS:
        return TOPICS[name].derive(model)
    if name == "all":
        return Handout(CHAPTERS, model)
    try:
        term = read_term(what, regression(model))
    except SymregError:
        if suggestions := _nearest(name):
            raise SymregError(
                f"no result is named {what.strip()}: did you mean {' or '.join(suggestions)}? "
                "`symreg derive` lists the names"
            ) from None
        raise
    from symreg.derivations.closed_form import derive_expression

    return derive_expression(term, regression(model))


def _nearest(name: str) -> list[str]:
    containing = [each for each in TOPICS if name in each] if len(name) > 2 else []
    return (
        get_close_matches(name, TOPICS, 1, 0.75) or containing or get_close_matches(name, TOPICS, 1)
    )
