"""What a fit reports. Each figure is a term of the model, evaluated when it is first asked for."""

import math
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from symreg.errors import SymregError
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import Family
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.solving.rows import ROW
from symreg.fitting.solving.solution import r_squared
from symreg.fitting.statistics.autocorrelation import DurbinWatson
from symreg.fitting.statistics.distributions import f_tail, t_critical, t_tails
from symreg.fitting.statistics.heteroskedasticity import (
    Auxiliaries,
    VarianceTest,
    original,
    studentised,
)
from symreg.fitting.statistics.labelled import Labelled, place
from symreg.fitting.statistics.robust import leverages, robust_errors
from symreg.kernel.caching import cached
from symreg.kernel.terms import Name, Symbol, Term
from symreg.model import inference
from symreg.model.regression import Regression
from symreg.model.statistics import ln, total

NULL = Symbol(Name("b"))

# The terms behind each attribute, for any regression: a fit's numbers and its pages both use these.
TERMS: dict[str, Family] = {
    "params": lambda r: r.estimates,
    "bse": lambda r: map(r.standard_error, r.estimates),
    "tvalues": lambda r: map(r.t_statistic, range(r.p)),
    "conf_int": lambda r: [end for j in range(r.p) for end in inference.coefficient_interval(r, j)],
    "ss_total": lambda r: [r.ss_total],
    "ss_explained": lambda r: [r.ss_explained],
    "ss_residual": lambda r: [r.ss_residual],
    "ms_explained": lambda r: [r.ms_explained],
    "ms_residual": lambda r: [r.ms_residual],
    "rsquared": r_squared,
    "rsquared_adj": lambda r: [r.adjusted_r_squared],
    "sigma": lambda r: [r.error_deviation],
    "fvalue": lambda r: [r.f],
    "loglik": lambda r: [r.maximum_likelihood.log_likelihood],
    "aic": lambda r: [inference.aic(r)],
}


class TTest(NamedTuple):
    statistic: float
    pvalue: float
    df: int


class CorrelationTest(NamedTuple):
    r: float
    statistic: float
    pvalue: float
    df: int


class RobustErrors(dict[str, Labelled]):
    """By kind, as a key or an attribute: HC0, HC1, HC2 and HC3."""

    def __init__(self, errors: dict[str, Labelled]) -> None:
        super().__init__(errors)
        vars(self).update(errors)


def _figure(name: str) -> Any:
    family = TERMS[name]
    return property(lambda self: self.estimation.solution.figures(family)[0])


def _by_term(name: str) -> Any:
    family = TERMS[name]
    return property(lambda self: Labelled(self._terms, self.estimation.solution.figures(family)))


class Figures:
    """An undefined figure is NaN. `confidence` sets the intervals and the level of tests."""

    def __init__(self, estimation: Estimation, confidence: float) -> None:
        self.estimation, self.confidence = estimation, confidence
        self.model = estimation.design.model
        self.nobs, self.df_resid = estimation.n, estimation.n - estimation.shape.p
        self.df_model = estimation.shape.df_explained
        self.left_out = estimation.design.sample.left_out
        labels = self.model.parsed.labels[1:]
        self._terms = ("Intercept", *labels) if estimation.shape.intercept else labels

    @property
    def terms(self) -> list[str]:
        return list(self._terms)

    # Coefficients

    params = _by_term("params")
    bse = _by_term("bse")
    tvalues = _by_term("tvalues")

    @property
    def pvalues(self) -> Labelled:
        statistics = self.estimation.solution.figures(TERMS["tvalues"])
        return Labelled(self._terms, [t_tails(t, self.df_resid) for t in statistics])

    @cached
    def conf_int(self) -> Labelled:
        ends = [math.nan] * 2 * len(self._terms)
        if self.df_resid:
            critical = {inference.CRITICAL_T: t_critical(self.confidence, self.df_resid)}
            ends = self.estimation.solution.figures(TERMS["conf_int"], critical)
        return Labelled(self._terms, list(zip(ends[::2], ends[1::2], strict=True)))

    def t_test(
        self,
        term: str | int,
        null: float = 0,
        alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    ) -> TTest:
        """Test that a coefficient, given by its term or its place, equals `null`."""
        if alternative not in ("two-sided", "greater", "less"):
            raise SymregError(
                f"alternative cannot be {alternative!r}: choose two-sided, greater, less"
            )
        if not isinstance(null, Real) or not math.isfinite(null):
            raise SymregError(f"null must be a finite number, not {null!r}")
        by_place = isinstance(term, Integral) and term in range(-len(self._terms), len(self._terms))
        j = int(term) if by_place else place(self._terms, str(term))
        t = self.estimation.solution.figures(_against_null, {NULL: float(null)})[j]
        sign, sides = -1 if alternative == "less" else 1, 2 if alternative == "two-sided" else 1
        return TTest(t, t_tails(sign * t, self.df_resid, sides), self.df_resid)

    @cached
    def robust_bse(self) -> RobustErrors:
        errors = robust_errors(self.estimation)
        return RobustErrors({kind: Labelled(self._terms, each) for kind, each in errors.items()})

    # The whole fit

    ss_total = _figure("ss_total")
    ss_explained = _figure("ss_explained")
    ss_residual = _figure("ss_residual")
    ms_explained = _figure("ms_explained")
    ms_residual = _figure("ms_residual")
    sigma = _figure("sigma")
    fvalue = _figure("fvalue")

    @property
    def rsquared(self) -> float:
        return self.estimation.solution.with_r_squared(TERMS["rsquared"])[0]

    @property
    def rsquared_adj(self) -> float:
        return self.estimation.solution.with_r_squared(TERMS["rsquared_adj"])[0]

    @property
    def f_pvalue(self) -> float:
        return f_tail(self.fvalue, self.df_model, self.df_resid)

    @property
    def loglik(self) -> float:
        return float(self.estimation.solution.figures(TERMS["loglik"], self.log_weights)[0])

    @property
    def aic(self) -> float:
        return float(self.estimation.solution.figures(TERMS["aic"], self.log_weights)[0])

    @cached
    def log_weights(self) -> dict[Term, float]:
        """The one sum over the rows that a weighted likelihood has."""
        if (weight := self.estimation.design.weight) is None:
            return {}
        self.estimation.design.check_unchanged()
        value = self.estimation.design.sample.values(FLOATS)[compile_term(total(ln(weight)))]
        return {total(ln(weight)): value, self.estimation.shape.log_weights: value}

    @cached
    def correlation(self) -> CorrelationTest | None:
        """Of the regressor with the response, in a model with an intercept and one regressor."""
        if not self.estimation.shape.is_simple:
            return None
        solution = self.estimation.solution.in_fractions
        (r,), (t,) = solution.figures(_correlation), solution.figures(correlation_t)
        t = math.nan if self.estimation.perfect else t
        return CorrelationTest(r, t, t_tails(t, self.df_resid), self.df_resid)

    # Rows, in the order given, without those that were left out

    @property
    def resid(self) -> np.ndarray:
        rows = self.estimation.checked_rows()
        if self.estimation.perfect:
            return np.zeros(self.nobs)
        return rows.table(_residual)[0] * EXACT.rounded(rows.unit)

    @property
    def fittedvalues(self) -> np.ndarray:
        design = self.estimation.design
        return design.sample.variable(FLOATS, design.variables[-1], slice(None)) - self.resid

    @property
    def leverage(self) -> np.ndarray:
        return self.estimation.checked_rows().table(leverages)[0]

    # Diagnostics

    @cached
    def durbin_watson(self) -> DurbinWatson:
        perfect = self.estimation.perfect
        statistic = math.nan if perfect else self.auxiliaries.residuals.durbin_watson
        return DurbinWatson(self.estimation, statistic, 1 - self.confidence)

    @cached
    def auxiliaries(self) -> Auxiliaries:
        return Auxiliaries(self.estimation, 1 - self.confidence)

    @cached
    def breusch_pagan(self) -> VarianceTest:
        """Koenker's form, nR², which needs no normal errors."""
        name = "Breusch-Pagan (Koenker)"
        return self.auxiliaries.test(name, self.auxiliaries.breusch_pagan, studentised)

    @cached
    def breusch_pagan_original(self) -> VarianceTest:
        name = "Breusch-Pagan (original)"
        return self.auxiliaries.test(name, self.auxiliaries.breusch_pagan, original)

    @cached
    def white(self) -> VarianceTest:
        return self.auxiliaries.test("White", self.auxiliaries.white, studentised)

    @property
    def variance_tests(self) -> tuple[VarianceTest, ...]:
        return self.breusch_pagan, self.breusch_pagan_original, self.white


def _against_null(regression: Regression) -> list[Term]:
    return [regression.t_statistic(j, NULL) for j in range(regression.p)]


def _correlation(regression: Regression) -> list[Term]:
    return [inference.regressor_correlation(regression)]


def correlation_t(regression: Regression) -> list[Term]:
    return [inference.correlation_t(inference.regressor_correlation(regression))]


def _residual(regression: Regression) -> list[Term]:
    return [regression.residual[ROW]]
