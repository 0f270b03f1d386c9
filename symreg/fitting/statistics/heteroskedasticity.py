"""Breusch and Pagan's and White's tests, as auxiliary regressions through the same formulas."""

import math
from dataclasses import dataclass, field

import numpy as np

from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.elimination import eliminate, eliminate_fractions
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import Family, shape
from symreg.evaluation.sums import Sums, float_products, refined_sums, square
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics.distributions import chi_squared_tail
from symreg.fitting.statistics.formats import conclusion
from symreg.fitting.statistics.residuals import MAX_WHITE_REGRESSORS, ResidualSums
from symreg.kernel.caching import cached
from symreg.kernel.terms import Term
from symreg.model import inference
from symreg.model.regression import Regression

# Shares of a sum of squares: one that a single pass measures well, and one that rounding may make.
CLEAR, NOISE = 1e-5, 1e-18


@dataclass(frozen=True)
class VarianceTest:
    """A chi-squared test that the errors have equal variances. `undefined` gives a NaN's reason."""

    name: str
    statistic: float
    pvalue: float
    df: int
    level: float = field(repr=False)
    undefined: str = field(default="", repr=False)

    @property
    def finding(self) -> str:
        return "unequal variances" if self.pvalue < self.level else "no sign of unequal variances"

    @property
    def conclusion(self) -> str:
        return conclusion(self.finding, self.level, self.undefined)


class Auxiliaries:
    """The squared residuals on the regressors, and on their squares and products too."""

    def __init__(self, estimation: Estimation, level: float) -> None:
        self.estimation, self.level = estimation, level
        self.k = len(estimation.shape.regressors)

    def test(self, name: str, auxiliary: Solution | str, statistic: Family) -> VarianceTest:
        if isinstance(auxiliary, str):
            return VarianceTest(name, math.nan, math.nan, 0, self.level, auxiliary)
        (value,), df = auxiliary.with_r_squared(statistic), auxiliary.regression.df_explained
        if value <= NOISE:
            value = 0.0
        return VarianceTest(name, value, chi_squared_tail(value, df), df, self.level)

    @cached
    def breusch_pagan(self) -> Solution | str:
        """The auxiliary regression, or why there is none."""
        return self._solve(wide=False)

    @cached
    def white(self) -> Solution | str:
        if self.k > MAX_WHITE_REGRESSORS:
            return f"it is limited to {MAX_WHITE_REGRESSORS} regressors"
        return self._solve(wide=True)

    def _solve(self, wide: bool) -> Solution | str:
        n = self.estimation.n
        if self.estimation.perfect:
            return "the fit is perfect"
        sums = self.residuals.auxiliary
        if not wide:
            sums = sums.subset([*range(self.k), len(sums.shifts) - 1])
        count, arithmetic = len(sums.shifts) - 1, FLOATS
        if len(eliminate(square(sums.gram, count), CLEAR).kept) < count or _even(sums, n, CLEAR):
            sums, arithmetic = self._refined(wide), EXACT
            if _even(sums.map(EXACT.rounded), n, NOISE):
                return "the squared residuals are all equal"
            count = len(sums.shifts) - 1
        if not count:
            return "no regressor varies"
        if count + 1 >= n:
            return "its auxiliary regression has as many coefficients as there are rows"
        return Solution(shape(count), arithmetic, n, sums)

    @cached
    def residuals(self) -> ResidualSums:
        return ResidualSums(self.estimation)

    @np.errstate(all="ignore")
    def _refined(self, wide: bool) -> Sums:
        """Without the variables that repeat others, as the square of a 0/1 regressor does."""
        self.estimation.design.check_unchanged()
        source = self.residuals.source(wide)
        sums = refined_sums(source, float_products(source)[0])
        count = len(sums.shifts) - 1
        return sums.subset([*eliminate_fractions(square(sums.gram, count), NOISE).kept, count])


def _even(sums: Sums, n: int, share: float) -> bool:
    """Whether the squared residuals, whose mean is 1, hardly vary."""
    return sums.gram[-1] <= share * n


def studentised(auxiliary: Regression) -> list[Term]:
    return [inference.lagrange_multiplier(auxiliary.r_squared)]


def original(auxiliary: Regression) -> list[Term]:
    return [inference.original_breusch_pagan(auxiliary)]
