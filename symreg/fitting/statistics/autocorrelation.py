"""The Durbin-Watson test of a fit."""

import math

import numpy as np

from symreg.fitting.solving.basis import Combination
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics import durbin_watson
from symreg.fitting.statistics.distributions import SMALLEST
from symreg.fitting.statistics.formats import conclusion
from symreg.kernel.caching import cached

MAX_COEFFICIENTS = 101  # the exact law takes time that grows with the cube of their number


class DurbinWatson:
    """The rows are taken in the order given. The p-values are exact for normal errors."""

    name = "Durbin-Watson (two-sided)"

    def __init__(self, solution: Solution, level: float) -> None:
        self._solution, self.level, design = solution, level, solution.design
        self.statistic = math.nan if solution.perfect else _statistic(solution.residuals)
        self.undefined = ""
        if solution.perfect:
            self.undefined = "the fit is perfect"
        elif design.instruments:
            self.undefined = "its law is that of least squares, and the model has instruments"
        elif design.n - design.p < 2:
            self.undefined = "with one degree of freedom, the data cannot change DW"
        elif design.p > MAX_COEFFICIENTS:
            self.undefined = f"it is limited to {MAX_COEFFICIENTS - 1} regressors"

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
        return f"{self._sign or 'no sign'}, in row order"

    @property
    def conclusion(self) -> str:
        found = f"{self._sign or 'no sign of'} autocorrelation, with the rows in the order given"
        return conclusion(found, self.level, self.undefined)

    @property
    def _sign(self) -> str:
        if self.p_two_sided < self.level:
            return "positive" if self.p_positive < 0.5 else "negative"
        return ""

    @cached
    def _tails(self) -> tuple[float, float]:
        if self.undefined:
            return math.nan, math.nan
        design = self._solution.design
        basis = np.empty((design.p, design.n))
        for rows in self._solution.basis.rows():
            basis[:, rows.span] = rows.basis
        return durbin_watson.tails(self.statistic, basis)

    @cached
    def _bounds(self) -> tuple[float, float]:
        design = self._solution.design
        if design.n - design.p < 2 or design.p > MAX_COEFFICIENTS:
            return math.nan, math.nan
        constant = design.intercept and design.weight is None
        return durbin_watson.bounds(design.n, design.p, constant, self.level)

    def __repr__(self) -> str:
        return f"DurbinWatson(statistic={self.statistic!r}, p_two_sided={self.p_two_sided!r})"


def _statistic(residuals: Combination) -> float:
    """The residuals have length 1, so it is the sum of their squared changes."""
    total, last = 0.0, None
    for (values,), weights in map(residuals.block, residuals.table.spans):
        scaled = values if weights is None else values * np.sqrt(weights)
        changes = scaled[1:] - scaled[:-1]
        total += changes.dot(changes) + (0 if last is None else (scaled[0] - last) ** 2)
        last = scaled[-1]
    return float(total)
