"""The fitted mean at new points, with its confidence and prediction intervals."""

import dataclasses
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from symreg.data.arrays import DAY
from symreg.data.columns import Column
from symreg.data.frames import frame_columns, has_column
from symreg.errors import SymregError
from symreg.evaluation.sample import Sample, common_length
from symreg.fitting.solving.centred import Centred, compiled
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.statistics.distributions import t_critical
from symreg.fitting.statistics.formats import figure, percent
from symreg.kernel.terms import Term
from symreg.model import inference
from symreg.model.formula import column, column_names
from symreg.report.blocks import Document, Paragraph, Table
from symreg.report.presentable import Presentable

SHOWN_ROWS = 20


@dataclass(frozen=True, repr=False, eq=False)
class Prediction(Presentable):
    """An entry for each point. `conf_int` is for the mean there, `pred_int` for one observation."""

    points: dict[str, np.ndarray]
    mean: np.ndarray
    se: np.ndarray
    conf_int: np.ndarray
    pred_se: np.ndarray
    pred_int: np.ndarray
    confidence: float

    def document(self) -> Document:
        level = percent(self.confidence)
        header = (
            *self.points,
            "Mean",
            "Std. error",
            f"{level} for the mean",
            f"{level} prediction",
        )
        rows = tuple(
            (
                *(figure(float(each[j])) for each in (*self.points.values(), self.mean, self.se)),
                *(" to ".join(map(figure, ends[j])) for ends in (self.conf_int, self.pred_int)),
            )
            for j in range(min(len(self.mean), SHOWN_ROWS))
        )
        more = len(self.mean) - len(rows)
        rest = [Paragraph(f"{more:,} more points are not shown.")] * bool(more)
        return Document("Predictions", (Table(header, rows, labels=0), *rest))


def predict(estimation: Estimation, data: Any, confidence: float) -> Prediction:
    design = estimation.design
    names = list(column_names(*design.variables[:-1]))
    if isinstance(data, Real | list | tuple | range):
        raise SymregError("name each regressor's new values, as in predict(x=[10, 21])")
    if design.model.weights and has_column(data, design.model.weights):
        names.append(design.model.weights)
    given = frame_columns(data, names)
    count = max((each.values.size for each in given.values()), default=1)
    columns = {name: _as_fitted(given[name], design.sample.columns[name], count) for name in names}
    points = Sample(columns, common_length(columns) if columns else 1)
    points.refuse_undefined([*design.variables[:-1], *map(column, columns)])
    return at_points(estimation, design.variables[:-1], points, confidence)


def _as_fitted(new: Column, old: Column, count: int) -> Column:
    """Dates are counted from the fit's origin, and a single value holds at every point."""
    values = new.values if new.values.ndim else np.repeat(new.values, count)
    if values.ndim > 1 or new.gaps().any() or not values.size:
        raise SymregError(f"{new.name!r} needs one value for each point, with none missing")
    if new.origin is not None:
        if old.origin is None:
            raise SymregError(f"{new.name!r} was fitted as numbers: give numbers, not dates")
        values = values + (new.origin - old.origin) / DAY
    return dataclasses.replace(new, values=values, typed=new.typed or old.typed, missing=None)


def at_points(
    estimation: Estimation, regressors: Sequence[Term], points: Sample, confidence: float
) -> Prediction:
    design = estimation.design
    rows, (*origin, level) = estimation.solution.in_fractions, [0.0] * len(design.variables)
    if estimation.accuracy.rows:
        rows, (*origin, level) = estimation.rows.solution, estimation.rows.origin
    arithmetic, everywhere = rows.arithmetic, slice(None)
    given: dict[Term, Any] = {}
    for symbol, x, shift in zip(
        inference.new_point(rows.regression), regressors, origin, strict=True
    ):
        values = points.variable(arithmetic, x, everywhere)
        given[symbol] = values - shift if shift else values
    if design.weight is not None and design.model.weights in points.columns:
        points.refuse_weights(design.weight)
        given[inference.NEW_WEIGHT] = points.variable(arithmetic, design.weight, everywhere)
    if (df := estimation.n - rows.regression.p) > 0:
        given[inference.CRITICAL_T] = arithmetic.number(
            *t_critical(confidence, df).as_integer_ratio()
        )

    values, table = rows.given(given), np.full((7, points.n), math.nan)
    known = 7 if design.weight is None or inference.NEW_WEIGHT in given else 4
    with suppress(ArithmeticError):
        for line, each in zip(table[:known], compiled(_figures, rows.regression), strict=False):
            line[:] = arithmetic.rounded(values[each])
    mean, se, pred_se = table[0] + level, table[1], table[4]
    shown = {name: each.floats(everywhere).copy() for name, each in points.columns.items()}
    return Prediction(
        shown, mean, se, table[2:4].T + level, pred_se, table[5:].T + level, confidence
    )


def _figures(regression: Centred) -> Sequence[Term]:
    point = inference.new_point(regression)
    mean = inference.prediction(regression, point)
    narrow = inference.mean_standard_error(regression, point)
    wide = inference.prediction_standard_error(regression, point)
    return mean, narrow, *inference.interval(mean, narrow), wide, *inference.interval(mean, wide)
