"""The named results in matrix form, in teaching order, and their handout."""

from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.derivations.matrices.derivation import MatrixDerivation, introduction
from symreg.derivations.matrices.section import MatrixTopic, Section
from symreg.derivations.matrices.topics import (
    extensions,
    inference,
    least_squares,
    partitions,
    sampling,
)
from symreg.derivations.topic import MAX_REGRESSORS, MeaninglessError
from symreg.errors import SymregError
from symreg.model.specification import Model
from symreg.report.blocks import Heading, Strong

CHAPTERS: dict[str, tuple[MatrixTopic, ...]] = {
    "Least squares": (
        least_squares.centred_sums,
        least_squares.why_squares,
        least_squares.normal_equations,
        least_squares.ols_estimates,
        least_squares.residual_properties,
        least_squares.line_through_means,
        least_squares.global_minimum,
        least_squares.projections,
        least_squares.hat_matrix,
        least_squares.rescaling,
    ),
    "Goodness of fit": (
        least_squares.sst_decomposition,
        least_squares.explained_sum,
        least_squares.r_squared,
        least_squares.r_squared_correlation,
    ),
    "The estimate from sample to sample": (
        sampling.linear_estimator,
        sampling.unbiasedness,
        sampling.variances,
        sampling.consistency,
        sampling.gauss_markov,
    ),
    "The error variance": (
        sampling.residual_variance,
        sampling.quadratic_forms,
        sampling.error_variance,
        sampling.sst_bias,
    ),
    "Maximum likelihood": (sampling.mle_equivalence, sampling.ml_variance_bias, sampling.aic),
    "Blocks, restrictions and rows": (
        partitions.frisch_waugh_lovell,
        partitions.partitioned_inverse,
        partitions.r_squared_never_falls,
        partitions.omitted_variable_bias,
        partitions.irrelevant_regressor,
        partitions.restricted_least_squares,
        partitions.leave_one_out,
        partitions.cooks_distance,
    ),
    "Tests and intervals": (
        inference.sampling_distributions,
        inference.t_test,
        inference.f_test,
        partitions.general_f_test,
        inference.t_squared_f,
        inference.confidence_intervals,
        inference.mean_interval,
        inference.prediction_interval,
    ),
    "Checking the assumptions": (
        inference.residual_plots,
        inference.durbin_watson,
        inference.breusch_pagan,
        inference.white_test,
    ),
    "Beyond the classical model": (
        extensions.generalised_least_squares,
        extensions.aitken,
        extensions.heteroskedastic_variance,
        extensions.sandwich,
        extensions.asymptotic_normality,
        extensions.ridge_regression,
        extensions.two_stage_least_squares,
    ),
}
TOPICS = {topic.name: topic for chapter in CHAPTERS.values() for topic in chapter}
TITLES = {name: topic.title for name, topic in TOPICS.items()}
# Results for named regressors that are a case of one here
CASES = {
    "partialling-out": partitions.frisch_waugh_lovell,
    "variance-inflation": partitions.partitioned_inverse,
    "exclusion-test": partitions.general_f_test,
    "serial-correlation": extensions.sandwich,
    "probability-limits": extensions.asymptotic_normality,
    "iv-consistency": extensions.two_stage_least_squares,
    "iv-variance": extensions.two_stage_least_squares,
}


def result(name: str, model: Model) -> Derivation:
    """A named result, or with "all" the handout."""
    if name == "all":
        return MatrixHandout(model)
    if topic := TOPICS.get(name) or CASES.get(name):
        return derive_topic(topic, model)
    raise MeaninglessError(f"at most {MAX_REGRESSORS} named regressors", name)


def derive_topic(topic: MatrixTopic, model: Model) -> Section:
    """For any number of regressors, which covers those that a model names.

    A result that is not `spherical` uses no variance, or states its own.
    """
    formula = model.parsed
    if topic not in (extensions.generalised_least_squares, extensions.aitken):
        _refuse_weights(model)
    if formula.instruments and topic.name != "two-stage-least-squares":
        raise MeaninglessError("a least-squares fit, without instruments", topic.name)
    if topic.spherical and model.errors == "heteroskedastic":
        raise MeaninglessError("equal error variances", topic.name)
    general = replace(
        model, formula="y ~ ." if formula.intercept else "y ~ 0 + .", errors="iid", weights=None
    )
    earlier = dict(takewhile(lambda pair: pair[0] != topic.name, TITLES.items()))
    proof = Section(topic.title, general, (), earlier, topic.name)
    try:
        topic.script(proof)
    except MeaninglessError as error:
        raise MeaninglessError(error.lack, topic.name) from None
    proof.model = model
    return proof


def _refuse_weights(model: Model) -> None:
    if model.weights:
        raise SymregError(
            "in matrix form, weights are a case of generalised-least-squares: derive that, or "
            f"name at most {MAX_REGRESSORS} regressors"
        )


_derived = lru_cache(maxsize=256)(derive_topic)  # nothing adds to a section of a handout


class MatrixHandout(Handout, MatrixDerivation):
    def __init__(self, model: Model) -> None:
        _refuse_weights(model)
        super().__init__(CHAPTERS, model)  # type: ignore[arg-type]
        self.title = "The linear model in matrix form"

    def _section(self, topic: MatrixTopic) -> Derivation:  # type: ignore[override]
        return _derived(topic, self.model)

    def _introduce(self) -> None:
        self.blocks += [Heading("The model"), *introduction(self.model)]
        spread = (
            "variances of their own" if self.model.errors == "heteroskedastic" else "one variance"
        )
        self.say(
            r"A prime marks a transpose, and $A \succeq B$ says that $A - B$ is "
            f"positive semidefinite. The errors have mean zero and {spread}, and are "
            "uncorrelated, unless a section supposes otherwise. Each section ends with the "
            "assumptions that it really uses."
        )
        self.say(
            "Every step in a chain was proved by symreg, for matrices of any size at which both "
            "sides are defined. A step that rests on a theorem about distributions names it. A "
            "conclusion that is taken from a theorem without such a check is marked as ",
            Strong("cited"),
            ".",
        )
