"""The one pass over a fit's residuals that all its diagnostics share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import compiled
from symreg.evaluation.program import reading_error
from symreg.evaluation.sums import Source, entry, float_products
from symreg.evaluation.values import Values
from symreg.fitting.solving.accuracy import ROW_ERROR
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.solving.rows import ROW
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Sum, Term
from symreg.model import inference
from symreg.model.regression import Regression

MAX_WHITE_REGRESSORS = 12


class ResidualSums:
    """Durbin and Watson's statistic, and the sums for the tests of equal variances.

    `auxiliary` has those of White's regression or, if that is too wide, of Breusch and Pagan's.
    """

    @np.errstate(all="ignore")
    def __init__(self, estimation: Estimation) -> None:
        self._estimation, rows = estimation, estimation.checked_rows()
        now, before, change, changes, statistic = compiled(_serial, estimation.shape)
        totals = []

        def add_changes(span: slice, values: Values) -> None:
            pairs = rows.block(slice(span.start + 1, span.stop))
            pairs[now], pairs[before] = values[now][1:], values[now][:-1]
            totals.append(FLOATS.total(pairs[change], 1))

        wide = len(estimation.shape.regressors) <= MAX_WHITE_REGRESSORS
        self.auxiliary = float_products(self.source(wide, add_changes))[0].sums()
        rows.solution[changes] = sum(totals)
        self.durbin_watson: float = rows.solution[statistic]

    def source(self, wide: bool, visit: Callable[[slice, Values], None] | None = None) -> Source:
        """The auxiliary regression's variables. Any with the same span give the same statistics.

        `visit` sees each block, with the row before it.
        """
        estimation = self._estimation
        steps = compiled(_wide if wide else _narrow, estimation.shape)

        def block(_: Arithmetic, span: slice) -> tuple[list[Any], None]:
            overlap = min(span.start, 1)
            span = slice(span.start - overlap, span.stop)
            values = estimation.rows.block(span)
            if visit:
                visit(span, values)
            if not estimation.shape.intercept:
                values = self._centred(values, span)
            return [values[each][overlap:] for each in steps], None

        return Source(block, estimation.n, centred=True)

    def _centred(self, values: Values, span: slice) -> Values:
        """Without an intercept nothing has centred the regressors, and their squares need it."""
        estimation, centred = self._estimation, Values(FLOATS, 0)
        *regressors, squares = compiled(_narrow, estimation.shape)
        sums, design = estimation.solution.in_fractions.sums, estimation.design
        for a, (regressor, x) in enumerate(zip(regressors, design.variables, strict=False)):
            size = EXACT.rounded(EXACT.sqrt(sums.gram[entry(a, a)] / sums.weight))
            mean = EXACT.rounded(sums.shifts[a] + sums.drifts[a])
            deviations = design.sample.variable(FLOATS, x, span) - mean
            if reading_error(design.sample, x, size, 1) > ROW_ERROR * np.abs(deviations).max():
                deviations = EXACT.rounded(design.sample.variable(EXACT, x, span) - rational(mean))
            centred[regressor] = deviations / size
        centred[squares] = values[squares]
        return centred


def _serial(regression: Regression) -> list[Term]:
    statistic, residual = regression.durbin_watson, regression.residual
    changes = next(part for part in statistic.value.children if isinstance(part, Sum))
    return [residual[ROW], residual[ROW - 1], changes.body, changes, statistic]


def response(regression: Regression) -> Term:
    """The squared residuals, scaled to have mean 1 so that nothing overflows."""
    return inference.auxiliary_response(regression) / regression.ml_variance


def _narrow(regression: Regression) -> list[Term]:
    return [term[ROW] for term in (*regression.regressors, response(regression))]


def _wide(regression: Regression) -> list[Term]:
    *regressors, squares = _narrow(regression)
    return [*inference.white_regressors(regressors), squares]
