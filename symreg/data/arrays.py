"""Columns from arrays, lists and series, of whatever type."""

from __future__ import annotations

import datetime
import math
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

import numpy as np

from symreg.data.columns import Column, row_number
from symreg.data.spelling import Spelling
from symreg.errors import SymregError

DAY = np.timedelta64(1, "D")


def as_column(name: str, source: Any) -> Column:
    if type(source) is np.ndarray and source.dtype.kind in "fiu":
        return Column(name, source)
    values, missing = _unwrapped(name, source)
    match values.dtype.kind:
        case "f" | "i" | "u":
            return Column(name, values, missing=missing)
        case "b":
            return Column(name, values.astype(np.uint8), missing=missing)
        case "M" | "m":
            return time_column(name, values, missing)
        case "O" | "U" | "S" | "T":
            objects = values.astype(str if values.dtype.kind == "S" else object).astype(object)
            if missing is not None:
                objects[missing] = None
            return _from_objects(name, objects)
    raise SymregError(f"column {name!r} holds {values.dtype} values: give real numbers")


def _unwrapped(name: str, source: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The array inside, and its gaps where NaN cannot mark them."""
    if isinstance(source, np.ma.MaskedArray):
        return np.asarray(source), np.ma.getmaskarray(source) if np.ma.is_masked(source) else None
    if not isinstance(source, list | tuple | range) and not _has_numpy_type(source):
        import narwhals

        series = narwhals.from_native(source, series_only=True, pass_through=True)
        if isinstance(series, narwhals.Series):
            return _from_series(name, series)
    try:
        return np.asarray(source), None
    except ValueError:
        raise SymregError(f"the rows of {name!r} differ in length: give one number a row") from None


def _has_numpy_type(source: Any) -> bool:
    return isinstance(getattr(source, "dtype", None), np.dtype)


def _from_series(name: str, series: Any) -> tuple[np.ndarray, np.ndarray | None]:
    import narwhals

    if series.dtype in (narwhals.Categorical, narwhals.Enum):
        raise SymregError(f"column {name!r} holds categories: give a 0/1 column for each but one")
    if series.dtype == narwhals.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_integer() and series.null_count():  # NumPy would round them to floats
        return series.fill_null(0).to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def time_column(name: str, times: np.ndarray, missing: np.ndarray | None = None) -> Column:
    if np.datetime_data(times.dtype)[0] in ("Y", "M", "generic"):
        times = times.astype(f"{times.dtype.kind}8[D]")
    absent = np.isnat(times) if missing is None else np.isnat(times) | missing
    if times.dtype.kind == "m" or absent.all():
        days = np.where(absent, np.nan, times.view(times.dtype.str.replace("M", "m")) / DAY)
        return Column(name, days, note=f"{name} holds durations, counted in days.")
    origin = times[~absent].min()
    note = f"{name} holds dates, counted in days since {np.datetime_as_string(origin, 'auto')}."
    return Column(name, np.where(absent, np.nan, (times - origin) / DAY), origin=origin, note=note)


def _from_objects(name: str, objects: np.ndarray) -> Column:
    missing = np.array([_is_gap(item) for item in objects.flat], bool).reshape(objects.shape)
    present = objects[~missing]
    kinds = set(map(type, present))
    if all(issubclass(kind, Real | Decimal | np.bool_) for kind in kinds):
        return _from_numbers(name, np.where(missing, 0, objects), missing, kinds)
    for python, unit in (
        (datetime.date, "datetime64[us]"),
        (datetime.timedelta, "timedelta64[us]"),
    ):
        if all(issubclass(kind, python) for kind in kinds):
            times = np.full(objects.shape, "NaT", unit)
            times[~missing] = [_in_utc(item) for item in present]
            return time_column(name, times)
    if objects.ndim > 1 or (objects.ndim == 0 and kinds != {str}):
        raise SymregError(f"{name!r} is no column of numbers: give a list, an array or a series")
    from symreg.data.cells import read_cells

    texts = ["" if gap else str(item) for item, gap in zip(objects.flat, missing.flat, strict=True)]
    column = read_cells({name: texts}, row_number, Spelling())[name]
    column.values = column.values.reshape(objects.shape)
    return column


def _from_numbers(name: str, numbers: np.ndarray, missing: np.ndarray, kinds: set[type]) -> Column:
    gaps = missing if missing.any() else None
    infinite = any(item in (math.inf, -math.inf) for item in numbers.flat)
    if infinite or all(issubclass(kind, float | np.floating | np.bool_) for kind in kinds):
        return Column(name, numbers.astype(float), missing=gaps)
    return Column(name, np.vectorize(_fraction, [object])(numbers), missing=gaps)


def _fraction(number: Any) -> Fraction:
    whole = isinstance(number, Integral | np.bool_)
    return Fraction(int(number)) if whole else Fraction(*number.as_integer_ratio())


def _is_gap(item: Any) -> bool:
    """None, NaN, and pandas' and NumPy's own marks."""
    if item is None or item is np.ma.masked or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, float | np.floating | Decimal) and math.isnan(item)


def _in_utc(time: Any) -> Any:
    aware = getattr(time, "tzinfo", None) is not None
    return time.astimezone(datetime.UTC).replace(tzinfo=None) if aware else time
