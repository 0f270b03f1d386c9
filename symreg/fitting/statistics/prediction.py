"""The fitted mean at new points, with its confidence and prediction intervals."""

import dataclasses
import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from symreg.data.columns import Column, Dataset, Kind, Reading
from symreg.data.gathering import gather
from symreg.data.request import Request
from symreg.data.values import NO_DATES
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
from symreg.report.files import InputFile, input_files
from symreg.report.presentable import Presentable

SHOWN_ROWS = 20
_FIGURES = ("mean", "se", "conf_int", "pred_se", "pred_int")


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
    notes: tuple[str, ...] = ()  # on how the points were read
    sources: tuple[InputFile, ...] = ()

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        return self.sources

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data, with None where one is undefined."""
        arrays = {key: getattr(self, key) for key in _FIGURES}
        return {
            "points": {name: values.tolist() for name, values in self.points.items()},
            **{k: np.where(np.isfinite(v), v, np.array(None)).tolist() for k, v in arrays.items()},
            "notes": list(self.notes),
        }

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
        notes = list(self.notes)
        if more := len(self.mean) - len(rows):
            notes.append(f"{more:,} more points are not shown.")
        return Document("Predictions", (Table(header, rows, labels=0), *map(Paragraph, notes)))


def predict(
    estimation: Estimation,
    data: Any,
    confidence: float,
    inputs: tuple[InputFile, ...] = (),
    sheet: str | None = None,
    rows: tuple[int, int] | None = None,
) -> Prediction:
    if isinstance(data, Real | list | tuple | range):
        raise SymregError("name each regressor's new values, as in predict(x=[10, 21])")
    design = estimation.design
    regressors, fitted = design.variables[:-1], design.sample.columns
    names = column_names(*regressors)
    weights = [name for name in [design.model.weights] if name and name not in names]
    readings = {name: _frozen(fitted[name].reading) for name in (*names, *weights)}
    request = Request(readings, sheet, rows, optional=weights, totals_matter=False)
    given = gather(data, request) if readings else Dataset({})
    count = max((each.values.size for each in given.columns.values()), default=1)
    columns = {
        name: _as_fitted(each, fitted[name], count, given) for name, each in given.columns.items()
    }
    points = Sample(columns, common_length(columns) if columns else 1, given.place)
    points.refuse_undefined([*regressors, *map(column, columns)])
    prediction = at_points(estimation, regressors, points, confidence)
    return dataclasses.replace(prediction, notes=given.notes, sources=inputs + input_files(data))


def _frozen(reading: Reading) -> Reading:
    """What was fitted as numbers stays so, even where it looks like 20240201."""
    if reading.kind == "dates":
        return reading
    return dataclasses.replace(reading, date_format=NO_DATES)


def _stands_for(kind: Kind, fitted: Reading, in_memory: bool) -> bool:
    if kind == "numbers" and fitted.kind == "dates":
        # A program may count the days. In a file, or beside a format, they are miswritten dates.
        return in_memory and fitted.date_format is None
    return kind in (fitted.kind, "numbers") or (kind, fitted.kind) == ("truth values", "numbers")


def _as_fitted(new: Column, old: Column, count: int, given: Dataset) -> Column:
    """A single value holds at every point."""
    values = new.values if new.values.ndim else np.repeat(new.values, count)
    if values.ndim > 1 or new.gaps().any() or not values.size:
        where = f": see {given.place(int(new.gaps().argmax()))}" if new.gaps().any() else ""
        raise SymregError(f"{new.name!r} needs one value for each point, with none missing{where}")
    was, now = old.reading.kind, new.reading.kind
    if not _stands_for(now, old.reading, in_memory=given.borrowed):
        raise SymregError(f"{new.name!r} was fitted as {was}: give {was}, not {now}")
    if new.reading.unit not in ("", old.reading.unit):
        raise SymregError(
            f"{new.name!r} was not fitted in {new.reading.unit}: write it as the fit's data does"
        )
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
