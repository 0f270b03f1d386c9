"""Columns of numbers, and how each was read."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from symreg.errors import LimitError, SymregError

Rows = slice | np.ndarray
Place = Callable[[int], str]  # says where a row stood in the user's data
Kind = Literal["numbers", "dates", "durations", "truth values", "categories"]
NOT_UTF8 = 'The file is not UTF-8: save it as "CSV UTF-8" or as xlsx'
UNDECODED = "\ufffd"  # stands for bytes that are not UTF-8
_FLOAT = np.dtype(float)


@dataclass(frozen=True, slots=True)
class Reading:
    """How values become numbers. None leaves a choice to the data.

    A column keeps its reading with the choices that were made, so that new data is read alike.
    """

    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()  # the user's own codes
    kind: Kind = "numbers"
    unit: str = ""  # a sign beside the numbers, such as $ or %
    origin: np.datetime64 | None = None  # dates are days since then
    labels: bool = False  # the values only tell rows apart, so words may stand among numbers
    is_declared: bool = False  # its type makes it a category, so that NA and + are levels too


DEFAULT = Reading()


@dataclass(slots=True, eq=False)
class Column:
    """Floats, integers of any size, Fractions or Decimals. The last axis runs over the rows.

    `typed` floats stand for the decimals that were typed. `missing` marks gaps other than NaN.
    With `levels`, the values are places among those. With a `level`, the column is 1 where the
    value is that place, and 0 elsewhere.
    """

    name: str
    values: np.ndarray
    typed: bool = False
    missing: np.ndarray | None = None
    reading: Reading = DEFAULT
    levels: tuple[str, ...] = ()
    level: int | None = None

    @property
    def is_category(self) -> bool:
        return self.reading.kind == "categories"

    def as_category(self) -> Column:
        """Its levels are its values, in their order."""
        if self.levels:
            return self
        gaps = self.gaps()
        distinct, places = np.unique(self.values[~gaps], return_inverse=True)
        codes = np.zeros(gaps.shape, np.int32)
        codes[~gaps] = places
        return self.with_levels(codes, tuple(map(self._written, distinct)), gaps)

    def with_levels(self, codes: np.ndarray, levels: tuple[str, ...], gaps: np.ndarray) -> Column:
        reading = dataclasses.replace(self.reading, kind="categories")
        missing = gaps if gaps.any() else None
        return Column(self.name, codes, False, missing, reading, levels or ("",))

    def places(self, levels: Sequence[str]) -> np.ndarray:
        """Where each row's level stands among these, or −1."""
        known = {level: j for j, level in enumerate(levels)}
        return np.array([known.get(level, -1) for level in self.levels], np.int32)[self.values]

    def _written(self, value: Any) -> str:
        if self.reading.origin is not None:
            time = self.reading.origin + np.timedelta64(round(value * 86_400_000), "ms")
            return str(np.datetime_as_string(time, "auto"))
        return str(int(value) if abs(value) < np.inf and value % 1 == 0 else value)

    def take(self, rows: Rows) -> np.ndarray:
        values = self.values[..., rows]
        return values if self.level is None else (values == self.level).view(np.uint8)

    def floats(self, rows: Rows) -> np.ndarray:
        values = self.take(rows)
        try:
            return values if values.dtype is _FLOAT else values.astype(float)
        except OverflowError:
            raise LimitError(
                f"column {self.name!r} has a number past 1.8e308: give it in a larger unit"
            ) from None

    def rounds(self, size: Any) -> Any:
        """Whether `floats` may change a value of this size."""
        kind = self.values.dtype.kind
        if kind in "iu":
            return size > 2**52
        return self.typed or kind == "O" or self.values.itemsize > 8

    @property
    def resolution(self) -> float:
        """The relative distance between neighbouring values of its type, as floats."""
        dtype = self.values.dtype
        return float(np.finfo(dtype).eps) if dtype.itemsize < 8 and dtype.kind == "f" else 2.0**-52

    @property
    def note(self) -> str:
        """What a reader must know to interpret the numbers."""
        match self.reading:
            case Reading(kind="dates", origin=np.datetime64() as origin):
                since = np.datetime_as_string(origin, "auto")
                return f"{self.name} holds dates, counted in days since {since}."
            case Reading(kind="durations"):
                return f"{self.name} holds durations, counted in days."
            case Reading(kind="truth values"):
                return f"{self.name} counts true or yes as 1, and false or no as 0."
            case Reading(unit=unit) if unit:
                return f"{self.name} is in {unit}, as written."
        return ""

    def gaps(self) -> np.ndarray:
        floating = self.values.dtype.kind == "f"
        gaps = np.isnan(self.values) if floating else np.zeros(self.values.shape, bool)
        return gaps if self.missing is None else gaps | self.missing

    def select(self, chosen: Any) -> Column:
        missing = None if self.missing is None else self.missing[chosen]
        return dataclasses.replace(self, values=self.values[chosen], missing=missing)


class CellError(Exception):
    """A cell that cannot be read. Whoever knows where its row stood makes the refusal."""

    def __init__(self, row: int, text: str, fault: str, alone: bool = False) -> None:
        self.row, self.text, self.fault = row, text, fault
        self.alone = alone  # the other cells are known to be sound

    def describe(self, name: str, place: Place) -> str:
        return f"in column {name!r}, {place(self.row)}, {as_shown(self.text)[:60]!r} {self.fault}"


def without_mark(number: float) -> str:
    """A workbook's 1.25 as 125e-0002, which no choice of decimal mark can misread."""
    places = -int((decimal := Decimal(repr(number))).as_tuple().exponent)
    return f"{decimal.scaleb(places):f}e-{places:04}"


def as_shown(cell: str) -> str:
    """Undo `without_mark`, whose exponent has more digits than anyone writes."""
    return str(float(cell)) if re.fullmatch(r"-?\d+e-0\d{3}", cell) else cell


def row_number(row: int, skipped: int = 0) -> str:
    return f"row {skipped + row + 1:,}"


@dataclass(slots=True)
class Dataset:
    """The columns that were asked for, with notes on how the whole was read."""

    columns: dict[str, Column]
    place: Place = row_number
    notes: tuple[str, ...] = ()
    borrowed: bool = True  # the arrays may be the user's own
    positions: np.ndarray | int = 0  # of the rows in the user's data, or of the first of a run


def common_length(columns: dict[str, Column]) -> int:
    lengths = {column.values.shape[-1:] for column in columns.values()}
    if len(lengths) > 1 or () in lengths:
        sizes = (
            f"{name!r} has {column.values.shape[-1] if column.values.ndim else 'a single value'}"
            for name, column in columns.items()
        )
        raise SymregError(f"each column needs one value for each row, but {', '.join(sizes)}")
    return lengths.pop()[0]
