"""Results beyond the first course. Their chapters follow its last one."""

from symreg.derivations.topic import Topic
from symreg.derivations.topics.further import (
    correlated_errors,
    endogeneity,
    groups,
    influence,
    instruments,
    large_samples,
    nested_models,
    other_units,
    second_regressor,
)

CHAPTERS: dict[str, tuple[Topic, ...]] = {
    "Changing the variables": (other_units.rescaling, other_units.reverse_regression),
    "A second regressor": (
        second_regressor.partialling_out,
        second_regressor.variance_inflation,
        second_regressor.irrelevant_regressor,
    ),
    "Nested models": (nested_models.r_squared_never_falls, nested_models.exclusion_test),
    "Comparing groups": (groups.difference_of_means, groups.difference_in_differences),
    "Influential observations": (influence.leave_one_out, influence.cooks_distance),
    "Correlated errors": (correlated_errors.serial_correlation, correlated_errors.equicorrelation),
    "Large samples": (large_samples.probability_limits, large_samples.asymptotic_normality),
    "Endogeneity and measurement error": (
        endogeneity.endogeneity,
        endogeneity.measurement_error_in_x,
        endogeneity.measurement_error_in_y,
    ),
    "Instrumental variables": (
        instruments.iv_identification,
        instruments.iv_consistency,
        instruments.iv_variance,
        instruments.wald_ratio,
        instruments.two_stage_least_squares,
    ),
}
