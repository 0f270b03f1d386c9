"""The fitted mean at new points, with its confidence and prediction intervals."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from symreg.data.columns import Column, Dataset, Kind, Reading, common_length
from symreg.data.gathering import gather
from symreg.data.request import Request
from symreg.data.values import NO_DATES
from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.sample import Sample
from symreg.fitting.solving.basis import Combination
from symreg.fitting.solving.operations import with_derived
from symreg.fitting.statistics.distributions import t_critical
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.formats import figure, percent
from symreg.kernel.terms import Term
from symreg.model.expressions import column, column_names, source_names
from symreg.report.blocks import Document, Paragraph, Table
from symreg.report.files import InputFile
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
                *(_cell(each.item(j)) for each in (*self.points.values(), self.mean, self.se)),
                *(" to ".join(map(figure, ends[j])) for ends in (self.conf_int, self.pred_int)),
            )
            for j in range(min(len(self.mean), SHOWN_ROWS))
        )
        notes = list(self.notes)
        if more := len(self.mean) - len(rows):
            notes.append(f"{more:,} more points are not shown.")
        return Document("Predictions", (Table(header, rows, labels=0), *map(Paragraph, notes)))


def _cell(value: str | float) -> str:
    return value if isinstance(value, str) else figure(value)


def predict(
    fit: Figures,
    data: Any,
    inputs: tuple[InputFile, ...] = (),
    sheet: str | None = None,
    rows: tuple[int, int] | None = None,
) -> Prediction:
    if isinstance(data, Real | list | tuple | range):
        raise SymregError("name each regressor's new values, as in predict(x=[10, 21])")
    design, written = fit.design, fit.coding.written
    regressors, fitted = design.formula.regressors, design.sample.columns
    names = source_names(written.derived, *written.regressors)
    weights = [name for name in column_names(design.model.weight) if name not in names]
    readings = {name: _frozen(fitted[name].reading) for name in (*names, *weights)}
    request = Request(readings, sheet, rows, optional=weights, totals_matter=False)
    given = gather(data, request) if readings else Dataset({})
    count = max((each.values.size for each in given.columns.values()), default=1)
    columns = {
        name: _as_fitted(each, fitted[name], count, given) for name, each in given.columns.items()
    }
    points = Sample(columns, common_length(columns) if columns else 1, given.place)
    points.refuse_undefined(list(map(column, columns)))
    derived = with_derived(points, written.derived)
    if derived.columns and (gaps := derived.gaps()).any():
        raise SymregError(f"a condition has no value in {points.place(int(gaps.argmax()))}")
    coded = fit.coding.coded(derived)
    coded.refuse_undefined(regressors)
    return dataclasses.replace(
        at_points(fit, regressors, coded),
        points={name: _shown(each) for name, each in columns.items()},
        notes=given.notes,
        sources=inputs,
    )


def _shown(new: Column) -> np.ndarray:
    return np.array(new.levels)[new.values] if new.levels else new.floats(slice(None)).copy()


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


def at_points(fit: Figures, regressors: Sequence[Term], points: Sample) -> Prediction:
    """Each point is taken to the fit's orthonormal coordinates, as the fit's own rows were."""
    design, covariance, solution = fit.design, fit.covariance, fit.covariance.solution
    algebra, lines = solution.algebra, len(regressors) + 1
    table = points.table(regressors, None, design.intercept)
    table.shifts = design.table.shifts[: lines - 1]
    weights = np.column_stack([solution.own_basis, -solution.residual])[:lines]
    weights[0, -1] += solution.shifts[-1]
    exactly = np.ones(weights.shape, bool) if algebra is EXACT_ALGEBRA else None
    values = Combination(table, weights, exactly).whole()
    basis, mean = values[:-1], values[-1]
    se, noise = np.full((2, points.n), math.nan)
    if not covariance.undefined:
        shares = (basis * (algebra.rounded(covariance.meat) @ basis)).sum(0)
        se = np.sqrt(np.maximum(shares, 0)) * algebra.arithmetic.rounded(solution.length)
    if design.weight is None:
        noise[:] = fit.sigma
    elif points.columns.keys() >= set(column_names(design.weight)):
        points.refuse_undefined([design.weight])
        points.refuse_weights(design.weight)
        noise = fit.sigma / np.sqrt(points.variable(FLOATS, design.weight, slice(None)))
    margins = t_critical(fit.confidence, covariance.df) * np.array([-1, 1])
    pred_se = np.hypot(se, noise)
    conf_int, pred_int = (mean[:, None] + np.outer(each, margins) for each in (se, pred_se))
    return Prediction({}, mean, se, conf_int, pred_se, pred_int, fit.confidence)
