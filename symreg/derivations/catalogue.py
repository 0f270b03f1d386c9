"""The named results, in teaching order."""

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

FIRST_COURSE: dict[str, tuple[Topic, ...]] = {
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
CHAPTERS = FIRST_COURSE | further.CHAPTERS
TOPICS = {topic.name: topic for chapter in CHAPTERS.values() for topic in chapter}
