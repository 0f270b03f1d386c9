"""The Durbin-Watson test of a fit."""

import math

import numpy as np

from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.solving.rows import ROW, Restated
from symreg.fitting.statistics import durbin_watson
from symreg.fitting.statistics.distributions import SMALLEST
from symreg.fitting.statistics.formats import conclusion
from symreg.kernel.caching import cached
from symreg.kernel.terms import Term
from symreg.model.regression import Regression


class DurbinWatson:
    """The rows are taken in the order given. The p-values are exact for normal errors."""

    name = "Durbin-Watson (two-sided)"

    def __init__(self, estimation: Estimation, statistic: float, level: float) -> None:
        self._estimation, self.statistic, self.level = estimation, statistic, level
        self.undefined = ""
        if estimation.perfect:
            self.undefined = "the fit is perfect"
        elif estimation.n - estimation.shape.p < 2:
            self.undefined = "with one degree of freedom, the data cannot change DW"

    @property
    def p_positive(self) -> float:
        """Against positive autocorrelation: the chance of a lower statistic."""
        return self._tails[0]

    @property
    def p_negative(self) -> float:
        return self._tails[1]

    @property
    def p_two_sided(self) -> float:
        smaller = min(self._tails)
        return SMALLEST if smaller <= SMALLEST else min(2 * smaller, 1.0)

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

    @cached
    def _tails(self) -> tuple[float, float]:
        if self.undefined:
            return math.nan, math.nan
        return durbin_watson.tails(self.statistic, _basis(self._estimation.checked_rows()))

    @cached
    def _bounds(self) -> tuple[float, float]:
        n, regression = self._estimation.n, self._estimation.shape
        if n - regression.p < 2:
            return math.nan, math.nan
        constant = regression.intercept and not regression.weighted
        return durbin_watson.bounds(n, regression.p, constant, self.level)

    def __repr__(self) -> str:
        return f"DurbinWatson(statistic={self.statistic!r}, p_two_sided={self.p_two_sided!r})"


def _design(regression: Regression) -> list[Term]:
    columns = regression.formula.row(list(map(regression.centred, regression.regressors)))
    return [regression.scaled(column)[ROW] for column in columns]


def _basis(rows: Restated) -> np.ndarray:
    """Orthonormal rows that span the weighted design, by Gram and Schmidt's method in place."""
    table = rows.table(_design)
    for j, line in enumerate(table):
        for other in table[:j]:
            line -= np.einsum("i,i", line, other) * other
        line /= np.sqrt(np.einsum("i,i", line, line))
    return table
