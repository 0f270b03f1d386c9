"""What a fit reports. Each figure is computed when it is first asked for."""

import math
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import numpy as np

from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.sums import centred_sums
from symreg.fitting.solving.coding import Coding
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics import instruments
from symreg.fitting.statistics.autocorrelation import DurbinWatson
from symreg.fitting.statistics.covariance import Covariance, FTest, Variant
from symreg.fitting.statistics.distributions import f_tail, t_critical, t_tails
from symreg.fitting.statistics.formulas import of_row, of_sums
from symreg.fitting.statistics.heteroskedasticity import Auxiliaries, VarianceTest
from symreg.fitting.statistics.labelled import Labelled
from symreg.fitting.statistics.restrictions import restrictions
from symreg.kernel.caching import cached
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Term
from symreg.model import inference
from symreg.model.estimators import Estimator
from symreg.model.specification import Model
from symreg.model.statistics import ln, total

SMALL_R_SQUARED = 1e-4  # floats lose a smaller one in 1 − SSR/SST
_LIKELIHOOD = ("loglik", "aic", "bic")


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


def _of_sums(name: str) -> Any:
    return property(lambda self: _as_float(self.unrounded(name)))


def _as_float(value: Any) -> float:
    return float(value) if isinstance(value, float) else EXACT.rounded(value)


class Figures:
    """An undefined figure is NaN. `confidence` sets the intervals and the level of tests."""

    def __init__(
        self, model: Model, solution: Solution, coding: Coding, variant: Variant, confidence: float
    ) -> None:
        self.solution, self.coding, self.confidence = solution, coding, confidence
        design = self.design = solution.design
        self.model, self.nobs, self.df_resid = model, design.n, design.n - design.p
        self.df_model, self.left_out = len(design.formula.regressors), design.sample.left_out
        self._covariances: dict[Variant, Covariance] = {}
        self.covariance = self.covariance_of(variant)

    @property
    def terms(self) -> list[str]:
        return list(self.design.terms)

    @property
    def cov_type(self) -> str:
        """Which covariance is behind the standard errors, tests and intervals."""
        return self.covariance.name

    @property
    def df_tests(self) -> int:
        """Of t, and of F's denominator: `df_resid`, or with clusters one less than their number."""
        return self.covariance.df

    def covariance_of(self, variant: Variant) -> Covariance:
        if variant not in self._covariances:
            self._covariances[variant] = self.solution.precisely(lambda s: Covariance(s, variant))
        return self._covariances[variant]

    # Coefficients

    @cached
    def params(self) -> Labelled:
        return self._by_term(self.solution.algebra.rounded(self.solution.estimates).tolist())

    @cached
    def bse(self) -> Labelled:
        return self._standard_errors(self.covariance)

    @cached
    def tvalues(self) -> Labelled:
        return self._by_term(list(map(_t, self.params, self.bse)))

    @cached
    def pvalues(self) -> Labelled:
        return self._by_term([t_tails(t, self.covariance.df) for t in self.tvalues])

    @cached
    def conf_int(self) -> Labelled:
        critical = t_critical(self.confidence, self.covariance.df)
        pairs = zip(self.params, self.bse, strict=True)
        return self._by_term([(b - critical * se, b + critical * se) for b, se in pairs])

    @property
    def cov_params(self) -> np.ndarray:
        if self.covariance.undefined:
            return np.full((self.design.p, self.design.p), math.nan)
        matrix = self.covariance.algebra.rounded(self.covariance.matrix)
        return matrix / 2 + matrix.T / 2

    @cached
    def robust_bse(self) -> RobustErrors:
        covariances = {kind: self.covariance_of(Variant(kind)) for kind in inference.SANDWICH}
        return RobustErrors({k: self._standard_errors(each) for k, each in covariances.items()})

    @cached
    def vif(self) -> Labelled:
        """1/(1 − R²) of each regressor on the others. With instruments, in the second stage."""
        solution, first = self.solution, self.design.p - self.df_model
        normal = centred_sums(solution.normal) if self.design.intercept else solution.normal
        factors = solution.algebra.rounded(normal.diagonal() * solution.bread.diagonal()[first:])
        return Labelled(self.design.terms[first:], factors.tolist())

    def _by_term(self, values: list[Any]) -> Labelled:
        return Labelled(self.design.terms, values)

    def _standard_errors(self, covariance: Covariance) -> Labelled:
        if covariance.undefined:
            return self._by_term([math.nan] * self.design.p)
        return self._by_term(covariance.algebra.rounded(covariance.standard_errors()).tolist())

    # Tests

    def t_test(
        self,
        term: str | int,
        null: float = 0,
        alternative: Literal["two-sided", "greater", "less"] = "two-sided",
    ) -> TTest:
        """Test that a coefficient, or a combination such as "wt - qsec", equals `null`.

        A coefficient is given by its term or its place.
        """
        if alternative not in ("two-sided", "greater", "less"):
            raise SymregError(
                f"alternative cannot be {alternative!r}: choose two-sided, greater, less"
            )
        if not isinstance(null, Real) or not math.isfinite(null):
            raise SymregError(f"null must be a finite number, not {null!r}")
        t, df = _t(*self.combination(term, float(null))), self.covariance.df
        sign, sides = -1 if alternative == "less" else 1, 2 if alternative == "two-sided" else 1
        return TTest(t, t_tails(sign * t, df, sides), df)

    def combination(self, term: str | int, null: float = 0) -> tuple[float, float]:
        """How far a linear combination of the estimates is from `null`, and its standard error."""
        p, covariance, algebra = self.design.p, self.covariance, self.covariance.algebra
        by_place = isinstance(term, Integral) and term in range(-p, p)
        text = f"`{self.terms[int(term)]}`" if by_place else term
        if isinstance(text, Integral):
            raise SymregError(f"the model has no term at place {text}: its last is {p - 1}")
        weights, values = self._restrictions(text)
        if len(values) > 1:
            raise SymregError(f"{term!r} is {len(values)} restrictions: use f_test")
        if null and values[0]:
            raise SymregError(f"{term!r} has a value of its own: leave that out, or null")
        estimates = EXACT_ALGEBRA.array(covariance.solution.estimates)
        distance = EXACT.rounded(weights[0].dot(estimates) - values[0] - rational(null))
        if covariance.undefined:
            return distance, math.nan
        return distance, algebra.rounded(covariance.standard_errors(algebra.array(weights))).item()

    def f_test(self, hypothesis: str) -> FTest:
        """Test restrictions jointly, as in "hp = 0, qsec = 0", or a whole term, as in "C(cyl)"."""
        return self.covariance.f_test(*self._restrictions(hypothesis))

    def _restrictions(self, text: Any) -> tuple[np.ndarray, np.ndarray]:
        first = self.design.p - self.df_model
        effects = {name: [first + j for j in each] for name, each in self.coding.effects.items()}
        return restrictions(text, self.design.terms, effects)

    # The whole fit

    ss_total = _of_sums("ss_total")
    ss_explained = _of_sums("ss_explained")
    ss_residual = _of_sums("ss_residual")
    ms_explained = _of_sums("ms_explained")
    ms_residual = _of_sums("ms_residual")
    rsquared = _of_sums("rsquared")
    rsquared_adj = _of_sums("rsquared_adj")
    sigma = _of_sums("sigma")
    loglik = _of_sums("loglik")
    aic = _of_sums("aic")
    bic = _of_sums("bic")

    def unrounded(self, name: str) -> Any:
        """One of `formulas.FIGURES`, which is a fraction if the solution is exact."""
        solution, n, p = self.solution, self.nobs, self.design.p
        if name in _LIKELIHOOD and (self.design.instruments or solution.perfect):
            return math.nan
        sums = solution.ss_total, solution.ss_explained, solution.ss_residual
        log_weights = self.log_weights if name in _LIKELIHOOD else 0
        inputs = [n, p, self.df_model + n - p, self.df_model, *sums, log_weights]
        arithmetic = solution.algebra.arithmetic
        if arithmetic is EXACT or abs(sums[1]) < SMALL_R_SQUARED * sums[0]:
            arithmetic, inputs = EXACT, EXACT_ALGEBRA.array(np.array(inputs, object)).tolist()
            inputs[4] = inputs[5] + inputs[6]
        try:
            return of_sums(name)(arithmetic, *inputs)
        except ArithmeticError:
            return math.nan

    @cached
    def log_weights(self) -> float:
        """The one sum over the rows that a weighted likelihood has."""
        if (weight := self.design.weight) is None:
            return 0.0
        self.design.table.check_unchanged()
        return self.design.sample.values(FLOATS)[compile_term(total(ln(weight)))]

    @property
    def f_is_wald(self) -> bool:
        """Whether F is no ratio of mean squares."""
        return self.covariance.robust or bool(self.design.instruments)

    @cached
    def fvalue(self) -> float:
        """That all the slopes are 0."""
        if not self.f_is_wald:
            return _as_float(self.unrounded("fvalue"))
        slopes = np.eye(self.design.p)[self.design.p - self.df_model :]
        return self.covariance.f_test(slopes, np.zeros(self.df_model)).statistic

    @property
    def f_pvalue(self) -> float:
        return f_tail(self.fvalue, self.df_model, self.covariance.df)

    @cached
    def correlation(self) -> CorrelationTest | None:
        """Of the regressor with the response, in a line. Its test is that of the slope."""
        if not self.design.intercept or self.df_model != 1 or self.design.instruments:
            return None
        r = math.copysign(math.sqrt(self.rsquared), self.params[1])
        return CorrelationTest(r, self.tvalues[1], self.pvalues[1], self.covariance.df)

    # Rows, in the order given, without those that were left out

    @property
    def rows(self) -> np.ndarray:
        """Where each row that was used stands in the data, counted from 0."""
        return self.design.sample.positions()

    @property
    def resid(self) -> np.ndarray:
        return self.solution.residuals.whole()[0] * _as_float(self.solution.length)

    @property
    def fittedvalues(self) -> np.ndarray:
        response = self.design.sample.variable(FLOATS, self.design.formula.response, slice(None))
        return response - self.resid

    @property
    def leverage(self) -> np.ndarray:
        return np.concatenate([rows.leverage for rows in self.solution.basis.rows()])

    @property
    def cooks_distance(self) -> np.ndarray:
        return self.solution.precisely(partial(_influence, inference.cooks_distance, 1))

    @property
    def resid_studentized(self) -> np.ndarray:
        """External: σ is estimated without the row itself."""
        return self.solution.precisely(partial(_influence, inference.studentised_residual, 2))

    # Diagnostics

    @cached
    def durbin_watson(self) -> DurbinWatson:
        return DurbinWatson(self.solution, 1 - self.confidence)

    @cached
    def auxiliaries(self) -> Auxiliaries:
        return Auxiliaries(self.solution, 1 - self.confidence)

    @cached
    def breusch_pagan(self) -> VarianceTest:
        """Koenker's form, nR², which needs no normal errors."""
        name = "Breusch-Pagan (Koenker)"
        return self.auxiliaries.test(name, self.auxiliaries.breusch_pagan, "studentised")

    @cached
    def breusch_pagan_original(self) -> VarianceTest:
        name = "Breusch-Pagan (original)"
        return self.auxiliaries.test(name, self.auxiliaries.breusch_pagan, "original")

    @cached
    def white(self) -> VarianceTest:
        return self.auxiliaries.test("White", self.auxiliaries.white, "studentised")

    @property
    def variance_tests(self) -> tuple[VarianceTest, ...]:
        return self.breusch_pagan, self.breusch_pagan_original, self.white

    # Instruments. A test is None where the model has nothing for it to test.

    @cached
    def first_stages(self) -> dict[str, FTest]:
        """For each endogenous regressor, the F test of the excluded instruments."""
        if not self.design.instruments:
            return {}
        return instruments.first_stages(self.solution, self.covariance.variant)

    @property
    def weak_instruments(self) -> FTest | None:
        """The weakest of the `first_stages`."""
        tests = self.first_stages.values()
        return min(tests, key=lambda t: (math.isnan(t.statistic), t.statistic), default=None)

    @cached
    def wu_hausman(self) -> FTest | None:
        if not self.design.formula.endogenous:
            return None
        return instruments.wu_hausman(self.solution, self.covariance.variant)

    @cached
    def sargan(self) -> instruments.ChiSquaredTest | None:
        return instruments.sargan(self.solution) if self.design.formula.overidentified else None


def _t(distance: float, error: float) -> float:
    return distance / error if error else math.nan


def _influence(quantity: Callable[[Estimator], Term], df: int, solution: Solution) -> np.ndarray:
    """A figure of least squares for each row, which needs `df` residual degrees of freedom."""
    design, basis, formula = solution.design, solution.basis, of_row(quantity)
    found = np.full(design.n, math.nan)
    if solution.perfect or design.instruments or design.n - design.p < df:
        return found
    for rows in basis.rows():
        found[rows.span], near = basis.evaluate(formula, rows)
        for row in (rows.span.start + j for j in near):
            if (value := basis.exactly(formula, row)[1]) is not None:
                found[row] = EXACT.rounded(value)
    return found
