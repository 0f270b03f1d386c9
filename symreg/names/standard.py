"""The built-in names of docs/notation.md, each as a function of the regression in question."""

from collections.abc import Callable

from symreg.kernel.terms import PI, Name, Term, as_term
from symreg.model import population, statistics
from symreg.model.estimators import Estimator
from symreg.model.process import SIGMA
from symreg.names import calls, functions, qualifiers, quantities
from symreg.names.observations import numbered_regressor, observed, variable
from symreg.names.quantities import quantity, root_of, statistic
from symreg.names.resolver import ANY, Function, Layer, Meaning, Resolver, Variable, table
from symreg.notation.identifiers import Identifier


def _regressor(name: Identifier, names: Resolver) -> Term | None:
    regressors = names.regression.regressors
    if len(regressors) == 1:
        return observed(regressors[0], name, names)
    return numbered_regressor(name, names)


def _weight(names: Resolver) -> Term | None:
    return names.regression.weight if names.regression.weighted else None


def _swapped(fit: Estimator) -> bool:
    return fit.notation.sums == "SSR/SSE"


def _count(fit: Estimator) -> Term:
    return fit.named(Name("p"), as_term(fit.p), "number of coefficients")


def _of_x_and_y(correlation: Callable[[Term, Term], Term]) -> Meaning:
    return quantity(
        lambda fit: correlation(fit.regressors[0], fit.y) if len(fit.regressors) == 1 else None
    )


VALUES: dict[str, Meaning] = table(
    {
        # Variables, and the model
        "x… X…": Variable(_regressor, lambda names: len(names.regression.regressors) == 1),
        "y… Y…": variable(lambda names: names.regression.y),
        "w…": variable(_weight),
        "ŷ… Ŷ…": variable(lambda names: names.fit.fitted),
        "ε… u…": variable(lambda names: names.regression.error),
        "e… ê… ε̂… û…": variable(lambda names: names.fit.residual),
        "β… β̂… α… α̂…": quantities.coefficient,
        "σ": quantity(lambda fit: SIGMA),
        "π": quantity(lambda fit: PI),
        "p": quantity(_count),
        # The fit
        "SST TSS SS_tot SS_total": quantity(lambda fit: fit.ss_total),
        "ESS SS_reg": quantity(lambda fit: fit.ss_explained),
        "RSS SS_res": quantity(lambda fit: fit.ss_residual),
        "EMS MS_reg": quantity(lambda fit: fit.ms_explained),
        "RMS MS_res": quantity(lambda fit: fit.ms_residual),
        "SSE": quantity(lambda fit: fit.ss_residual if _swapped(fit) else fit.ss_explained),
        "SSR": quantity(lambda fit: fit.ss_explained if _swapped(fit) else fit.ss_residual),
        "MSE": quantity(lambda fit: fit.ms_residual if _swapped(fit) else fit.ms_explained),
        "MSR": quantity(lambda fit: fit.ms_explained if _swapped(fit) else fit.ms_residual),
        "R": quantity(lambda fit: root_of(fit.r_squared)),
        "R_adj": quantity(lambda fit: root_of(fit.adjusted_r_squared)),
        "s σ̂": quantity(lambda fit: fit.error_deviation),
        "σ̃": quantity(lambda fit: root_of(fit.ml_variance)),
        "t": quantity(lambda fit: fit.t),
        "t…": quantities.t_statistic,
        "F": quantity(lambda fit: fit.f),
        "DW": quantity(lambda fit: fit.durbin_watson),
        "h…": quantities.hat_matrix,
        "δ…": quantities.kronecker_delta,
        # Statistics of the variables in a subscript
        "S…": quantities.centred_sum,
        "Sxx Sxy Syx Syy SXX SXY SYX SYY": quantities.run_together,
        "s…": quantities.sample_deviation,
        "σ̂…": quantities.standard_error,
        "r": _of_x_and_y(statistics.correlation),
        "r… R…": statistic(of_two=statistics.correlation),
        "μ…": quantities.population_mean,
        "σ…": quantities.population_deviation,
        "ρ": _of_x_and_y(population.correlation),
        "ρ…": statistic(of_two=population.correlation),
    }
)
FUNCTIONS: dict[str, Function] = table(
    {
        "E": Function(functions.expectation, calls.is_called, functions.refuse_unclear_power),
        "Var var VAR": Function(functions.variance, calls.is_called),
        "V": Function(functions.variance, calls.has_brackets),
        "Cov cov COV": Function(functions.covariance, calls.is_called),
        "Corr corr Cor cor": Function(functions.correlation, calls.is_called),
        "SD sd Sd": Function(functions.deviation, calls.is_called),
        "SE se Se s.e.": Function(functions.standard_error, calls.is_called),
        "σ": Function(functions.sigma_of, calls.is_spread),
        "s": Function(functions.estimated_deviation, calls.is_spread),
        "y Y": Function(functions.fitted_at, calls.is_fitted_at),
        "mean": Function(functions.mean, calls.is_called, takes_subscript=True),
        "hat": Function(functions.hat, calls.is_called),
        "ln": Function(functions.elementary("ln"), calls.is_called, functions.refuse_unclear_power),
        "exp": Function(functions.elementary("exp"), calls.is_called),
        "abs": Function(functions.elementary("abs"), calls.is_called),
        "∂": Function(functions.derivative, calls.never),
        "regression": Function(qualifiers.in_regression, calls.never),
        "without": Function(qualifiers.without_observation, calls.never),
        "Δ": Function(calls.refuse_difference, calls.is_difference),
        ANY: Function(calls.refuse_call, calls.looks_applied),
    }
)
_MOMENTS = (
    functions.expectation,
    functions.variance,
    functions.covariance,
    functions.correlation,
    functions.deviation,
)
MOMENTS = frozenset(key for key, function in FUNCTIONS.items() if function.apply in _MOMENTS)
STANDARD = Layer(VALUES, FUNCTIONS)
