"""Columns from arrays, lists and series, of whatever type."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from symreg.data.columns import DEFAULT, CellError, Column, Reading, row_number
from symreg.data.values import NO_DATES, number_column, refuse_compact_dates, time_column
from symreg.errors import SymregError

_LISTED = list | tuple | range | Real | str
_NUMBER = Real | Decimal | np.bool_


def as_column(
    name: str, source: Any, reading: Reading | None = None, rows: slice | None = None
) -> Column:
    """Without a `reading`, nobody can say that 20240201 is a date, so it is a number."""
    series = _as_series(source) if _is_foreign(source) else None
    values, gaps = _unwrapped(name, source) if series is None else _from_series(series)
    declared = None if series is None else _declared_levels(series)
    if declared is not None:
        reading = replace(reading or DEFAULT, kind="categories", is_declared=True)
    if rows is not None:
        values, gaps = values[rows], None if gaps is None else gaps[rows]
    try:
        column = _column(name, values, gaps, reading or DEFAULT)
        if reading is not None and reading.kind == "categories":
            return _in_order(column.as_category(), declared or [])
        if reading is not None and not column.is_category:
            refuse_compact_dates(column)
    except CellError as error:
        place = partial(row_number, skipped=rows.start if rows else 0)
        raise SymregError(error.describe(name, place)) from None
    return column


def _unwrapped(name: str, source: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """The array inside, and its gaps where NaN cannot mark them."""
    if type(source) is np.ndarray:
        return source, None
    if isinstance(source, np.ma.MaskedArray):
        return np.asarray(source), np.ma.getmaskarray(source) if np.ma.is_masked(source) else None
    listed = isinstance(source, _LISTED)
    try:
        values = np.asarray(source)
    except ValueError:
        raise SymregError(f"the rows of {name!r} differ in length: give one number a row") from None
    if listed and values.dtype.kind == "f" and (np.abs(values) >= 2**53).any():
        return np.array(source, object), None  # integers among them would have been rounded
    return values, None


def _is_foreign(source: Any) -> bool:
    return not (isinstance(getattr(source, "dtype", None), np.dtype) or isinstance(source, _LISTED))


def _declared_levels(series: Any) -> list[str] | None:
    """None unless its type makes it a category. Only one that is ordered lists its levels."""
    import narwhals

    if series.dtype == narwhals.Enum:
        return list(map(str, series.dtype.categories))
    return [] if series.dtype == narwhals.Categorical else None


def _in_order(category: Column, order: list[str]) -> Column:
    if not set(order).issuperset(category.levels):
        return category
    return category.with_levels(category.places(order), tuple(order), category.gaps())


def _as_series(source: Any) -> Any:
    """The narwhals series for any library's column, or None."""
    import narwhals

    arrow, pandas = narwhals.dependencies.get_pyarrow(), narwhals.dependencies.get_pandas()
    if arrow and isinstance(source, arrow.Array):
        source = arrow.chunked_array([source])
    elif pandas and isinstance(source, pandas.Index | pandas.api.extensions.ExtensionArray):
        source = pandas.Series(source)
    series = narwhals.from_native(source, series_only=True, pass_through=True)
    return series if isinstance(series, narwhals.Series) else None


def _from_series(series: Any) -> tuple[np.ndarray, np.ndarray | None]:
    import narwhals

    if series.dtype in (narwhals.Categorical, narwhals.Enum):
        return np.array(series.to_list(), object), None
    if series.dtype in (narwhals.Int128, narwhals.UInt128):  # NumPy has no such type
        return np.array(series.to_list(), object), None
    if series.dtype == narwhals.Datetime and series.dtype.time_zone:
        series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    if series.dtype.is_integer() and series.null_count():  # NumPy would round them to floats
        return series.fill_null(0).to_numpy(), series.is_null().to_numpy()
    return series.to_numpy(), None


def _column(name: str, values: np.ndarray, gaps: np.ndarray | None, reading: Reading) -> Column:
    kind = values.dtype.kind
    if kind in "fiu" and reading is DEFAULT:
        return Column(name, values, missing=gaps)
    if kind in "fiub":
        return _numbers(name, values.astype(np.uint8) if kind == "b" else values, gaps, reading)
    if kind in "Mm":
        return time_column(name, values if gaps is None else _without(values, gaps), reading)
    if kind in "OUST":
        objects = (values.astype(str) if kind == "S" else values).astype(object)
        return _from_objects(name, objects if gaps is None else _without(objects, gaps), reading)
    raise SymregError(f"column {name!r} holds {values.dtype} values: give real numbers")


def _without(values: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    values = values.copy()
    values[gaps] = None
    return values


def _numbers(name: str, numbers: np.ndarray, gaps: np.ndarray | None, reading: Reading) -> Column:
    """Whole numbers are dates where the reading's format, such as %Y%m%d, fits them."""
    column = number_column(name, numbers, reading, gaps)
    if reading.date_format in (None, NO_DATES):
        return column
    gaps = column.gaps()
    with np.errstate(invalid="ignore"):
        if (numbers[~gaps] % 1 != 0).any():
            return column
    texts = np.where(gaps, "", np.vectorize(int, [object])(np.where(gaps, 0, numbers)).astype(str))
    dates = _from_text(name, texts, reading)
    return dates if dates.reading.kind == "dates" else column


def _from_objects(name: str, objects: np.ndarray, reading: Reading) -> Column:
    gaps = np.array([_is_gap(item) for item in objects.flat], bool).reshape(objects.shape)
    types = set(map(type, objects[~gaps]))
    if np.timedelta64 not in types and all(issubclass(each, _NUMBER) for each in types):
        return _numbers(name, _exact(np.where(gaps, 0, objects), types), gaps, reading)
    if objects.ndim == 0 and isinstance(objects.item(), Set | Mapping | Iterator):
        raise SymregError(f"{name!r} is no column of numbers: give a list, an array or a series")
    return _from_text(name, np.where(gaps, "", objects), reading)


def _from_text(name: str, texts: np.ndarray, reading: Reading) -> Column:
    import pyarrow as pa  # it takes long to load, and numbers do not need it

    from symreg.data.cells import read_cells

    # Dates and durations print as a file would write them. A period of pandas' has a start.
    cells = [str(getattr(item, "start_time", item)).encode(errors="replace") for item in texts.flat]
    column = read_cells(name, pa.chunked_array([cells], pa.string()), reading)
    column.values = column.values.reshape(texts.shape)
    column.missing = None if column.missing is None else column.missing.reshape(texts.shape)
    return column


def _exact(numbers: np.ndarray, types: set[type]) -> np.ndarray:
    """Python's numbers as floats if that is what they are, and otherwise as Fractions."""
    infinite = any(item in (math.inf, -math.inf) for item in numbers.flat)
    if infinite or all(issubclass(each, float | np.floating | np.bool_) for each in types):
        return numbers.astype(float)
    return np.vectorize(_fraction, [object])(numbers)


def _fraction(number: Any) -> Fraction:
    whole = isinstance(number, Integral | np.bool_)
    return Fraction(int(number)) if whole else Fraction(*number.as_integer_ratio())


def _is_gap(item: Any) -> bool:
    """None, NaN, and pandas' and NumPy's own marks."""
    if item is None or item is np.ma.masked or type(item).__name__ in ("NAType", "NaTType"):
        return True
    return isinstance(item, float | np.floating | Decimal) and math.isnan(item)
