"""The Durbin-Watson test of a fit."""

import math
from functools import cached_property

import numpy as np

from symreg.kernel.terms import ONE, Term
from symreg.model.statistics import sqrt
from symreg.numeric import durbin_watson
from symreg.numeric.centred import Centred
from symreg.numeric.estimation import ROW, Estimation, at_rows, per_row
from symreg.numeric.formats import conclusion
from symreg.numeric.values import blocks
from symreg.numeric.whitening import whitened


class DurbinWatson:
    """The rows are taken in the order given. The p-values are exact for normal errors."""

    name = "Durbin-Watson (two-sided)"

    def __init__(self, estimation: Estimation, level: float) -> None:
        self._estimation, self.level = estimation, level
        self.statistic, self.undefined = math.nan, "the fit is perfect"
        if not estimation.perfect:
            estimation.design.check_unchanged()
            (self.statistic,) = estimation.rows.figures(_statistic)
            fixed = estimation.n - estimation.shape.p < 2
            self.undefined = "with one degree of freedom, the data cannot change DW" * fixed

    @property
    def p_positive(self) -> float:
        """Against positive autocorrelation: the chance of a lower statistic."""
        return self._tails[0]

    @property
    def p_negative(self) -> float:
        return self._tails[1]

    @property
    def p_two_sided(self) -> float:
        return min(2 * min(self._tails), 1.0)

    @property
    def d_lower(self) -> float:
        """Below this, any design of this size shows positive autocorrelation."""
        return self._bounds[0]

    @property
    def d_upper(self) -> float:
        """Above this none does. Between the two, the tables are inconclusive."""
        return self._bounds[1]

    @property
    def zone(self) -> str:
        """What the tables say: "positive", "negative", "none" or "inconclusive"."""
        if self.undefined:
            return "undefined"
        nearer = min(self.statistic, 4 - self.statistic)
        if nearer < self.d_lower:
            return "positive" if self.statistic < 2 else "negative"
        return "none" if nearer > self.d_upper else "inconclusive"

    @property
    def finding(self) -> str:
        if self.p_two_sided < self.level:
            return f"{'positive' if self.p_positive < 0.5 else 'negative'} autocorrelation"
        return "no sign of autocorrelation"

    @property
    def conclusion(self) -> str:
        return conclusion(self.finding, self.level, self.undefined)

    @cached_property
    def _tails(self) -> tuple[float, float]:
        if self.undefined:
            return math.nan, math.nan
        self._estimation.design.check_unchanged()
        return durbin_watson.tails(self.statistic, _basis(self._estimation))

    @cached_property
    def _bounds(self) -> tuple[float, float]:
        n, regression = self._estimation.n, self._estimation.shape
        if n - regression.p < 2:
            return math.nan, math.nan
        constant = regression.intercept and regression.weight == ONE
        return durbin_watson.bounds(n, regression.p, constant, self.level)

    def __repr__(self) -> str:
        return f"DurbinWatson(statistic={self.statistic!r}, p_two_sided={self.p_two_sided!r})"


def _statistic(regression: Centred) -> list[Term]:
    return [regression.durbin_watson]


def _row_scale(regression: Centred) -> list[Term]:
    return [sqrt(regression.weight)[ROW]]


def _basis(estimation: Estimation) -> np.ndarray:
    """Orthonormal rows that span the weighted design."""
    rows, intercept = estimation.rows, estimation.shape.intercept
    table = np.ones((estimation.shape.p, rows.n))
    variables = whitened(rows, centred=intercept)
    for span in blocks(rows.n):
        for line, variable in zip(table[intercept:], variables(at_rows(rows, span)), strict=True):
            line[span] = variable
    if estimation.design.weight is not None:
        table *= per_row(rows, _row_scale)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    return table
