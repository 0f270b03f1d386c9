"""Columns from arrays of numbers or of times, whether those came from text or from memory."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from symreg.data.columns import CellError, Column, Reading

NO_DATES = "none"
_EARLIEST, _LATEST = 1500_01_01, 2199_12_31  # beyond them, eight digits are taken for a number
_DAY = np.timedelta64(1, "D")


def number_column(
    name: str, numbers: np.ndarray, reading: Reading, gaps: np.ndarray | None = None
) -> Column:
    """With the user's codes for a missing value among the gaps, however each is written."""
    gaps = np.zeros(numbers.shape, bool) if gaps is None else gaps
    for code in reading.missing:
        with suppress(ValueError, OverflowError):  # the code is no such number
            number = int(code) if code.lstrip("-").isdigit() else float(code)
            rounded = type(number) is float and numbers.dtype == object
            gaps = gaps | ((numbers.astype(float) if rounded else numbers) == number)
    reading = replace(reading, kind="numbers")
    return Column(name, numbers, missing=gaps if gaps.any() else None, reading=reading)


def time_column(name: str, times: np.ndarray, reading: Reading) -> Column:
    """Durations in days, or dates in days since the reading's origin or else the earliest."""
    if np.datetime_data(times.dtype)[0] in ("Y", "M", "generic"):
        times = times.astype(f"{times.dtype.kind}8[D]")
    if times.dtype.kind == "m":
        return Column(name, np.asarray(times / _DAY), reading=replace(reading, kind="durations"))
    known = times[~np.isnat(times)]
    if not known.size:
        return Column(name, np.full(times.shape, np.nan), reading=reading)
    origin = known.min() if reading.origin is None else reading.origin
    days = np.asarray((times - origin) / _DAY)
    return Column(name, days, reading=replace(reading, kind="dates", origin=origin))


def refuse_compact_dates(column: Column) -> None:
    """Numbers that are all valid dates, as 20240201 and 202402 are, could be either."""
    values = column.values
    if column.reading.date_format == NO_DATES or column.reading.labels or not values.size:
        return
    first = values.item(0)  # which settles most columns at once
    if column.missing is None and (first < _EARLIEST // 100 or first > _LATEST):
        return
    values, rows = values.reshape(-1), np.flatnonzero(~column.gaps())
    months = bool(rows.size and values[rows[0]] < _EARLIEST)
    if rows.size and _are_dates(values[rows], months):
        raise CellError(
            int(rows[0]),
            str(int(values[rows[0]])),
            f"may be a date or a number, like all its column: choose with --date-format "
            f"%Y%m{'' if months else '%d'} or --date-format {NO_DATES} (in Python, date_format=)",
        )


def _are_dates(numbers: np.ndarray, without_days: bool) -> bool:
    low, high = np.array([numbers.min(), numbers.max()]).tolist()
    scale = 100 if without_days else 1
    if low < _EARLIEST // scale or high > _LATEST // scale or (numbers % 1).any():
        return False
    whole = 100 * numbers.astype(int) + 1 if without_days else numbers.astype(int)
    year, month, day = whole // 10_000, whole // 100 % 100, whole % 100
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    within = (months.astype("M8[D]") + day - 1).astype("M8[M]") == months
    return bool((within & (month >= 1) & (month <= 12)).all())
