"""Cells of text as numbers, dates or truth values, however a spreadsheet or a person wrote them."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from symreg.data.arrays import time_column
from symreg.data.columns import Column
from symreg.data.dates import read_dates
from symreg.data.spelling import (
    MISSING,
    NOT_UTF8,
    TRUTHS,
    UNDECODED,
    Spelling,
    decimal_column,
    float_column,
)
from symreg.errors import SymregError

_UNIT = "[$€£¥%]"
_SPACE = "\u00a0\u2009\u202f "
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1,234 is a thousand and more, or a little over one
_LONG = r"^[-+]?[0-9.]*[1-9](\.?\d){17}[0-9.]*([eE][-+]?\d\d?)?$"  # more digits than a float has
_CLOCK = r"^(?P<h>\d{1,6}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
_NAMES = {".": "point", ",": "comma"}

Place = Callable[[int], str]


def read_cells(texts: Mapping[str, Any], place: Place, spelling: Spelling) -> dict[str, Column]:
    """The columns are read together, since one may show what a comma means in another."""
    if spelling.decimal not in (None, *_NAMES):
        raise SymregError(f"decimal cannot be {spelling.decimal!r}: choose '.' or ','")
    cells = {name: _trimmed(each) for name, each in texts.items()}
    if spelling == Spelling():
        with suppress(pa.ArrowInvalid):
            return {name: _numbers(name, each) for name, each in cells.items()}
    others = {name: _not_numbers(name, each, place, spelling) for name, each in cells.items()}
    bare = {name: _bare(each) for name, each in cells.items() if others[name] is None}
    marks = {name: _evident_mark(each) for name, each in bare.items()}
    evident = set(marks.values()) - {None}
    shared = evident.pop() if len(evident) == 1 else None

    def numbers(name: str) -> Column:
        mark = spelling.decimal or marks[name] or shared
        mark = mark or _default_mark(name, bare[name], place, spelling)
        column = _numbers(name, _plain(name, cells[name], bare[name], mark, place))
        column.note = _unit_note(name, cells[name], place)
        return column

    return {name: other or numbers(name) for name, other in others.items()}


def _trimmed(texts: Any) -> Any:
    cells = pc.utf8_trim_whitespace(
        pa.chunked_array([texts], pa.string()) if isinstance(texts, list) else texts
    )
    missing = pc.is_in(cells, pa.array(MISSING))
    return pc.if_else(missing, None, cells) if pc.any(missing).as_py() else cells


def _numbers(name: str, cells: Any) -> Column:
    floats = cells.cast(pa.float64()).to_numpy()
    if column := float_column(name, floats):
        return column
    gaps = np.isnan(floats)
    missing = gaps if gaps.any() else None
    if not np.isinf(floats).any():
        with suppress(pa.ArrowInvalid):
            return Column(name, cells.fill_null("0").cast(pa.int64()).to_numpy(), missing=missing)
        if pc.any(pc.match_substring_regex(cells, _LONG)).as_py():
            texts = pc.if_else(gaps, "0", cells).to_pylist()
            return Column(name, np.array(list(map(Decimal, texts)), object), missing=missing)
    return decimal_column(name, floats)


def _not_numbers(name: str, cells: Any, place: Place, spelling: Spelling) -> Column | None:
    """Truth values, times or dates, if that is what the first cell is."""
    first = next((cell.as_py() for cell in cells if cell.is_valid), "")
    if first.lower() in TRUTHS:
        found = pc.index_in(pc.utf8_lower(cells), pa.array(list(TRUTHS)))
        _refuse_first(
            pc.and_(found.is_null(), cells.is_valid()), name, cells, place, "is no truth value"
        )
        note = f"{name} counts true or yes as 1, and false or no as 0."
        return Column(
            name, pa.array(list(TRUTHS.values()), pa.float64()).take(found).to_numpy(), note=note
        )
    if re.fullmatch(r"\d+:[\d:.]+", first):
        return time_column(name, _durations(name, cells, place))
    dates = read_dates(name, cells, first, place, spelling.date_format)
    return None if dates is None else time_column(name, dates)


def _durations(name: str, cells: Any, place: Place) -> np.ndarray:
    parts = pc.extract_regex(cells, _CLOCK)
    faulty = pc.and_(parts.is_null(), cells.is_valid())
    _refuse_first(
        faulty, name, cells, place, "is no time in hours:minutes:seconds: write all three"
    )
    h, m, s = (pc.struct_field(parts, key).cast(pa.float64()).to_numpy() for key in "hms")
    return np.rint((3600 * h + 60 * m + s) * 1e6).astype("timedelta64[us]")


def _bare(cells: Any) -> Any:
    """With narrow digits, no unit, and a plain minus, which accountants write as brackets."""
    if pc.any(pc.match_substring_regex(cells, "[０-９]")).as_py():
        wide = pc.match_substring_regex(cells, r"^[\x00-\x7f！-～]*$")
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in (
        (rf"^([-+−(]?){_UNIT}[{_SPACE}]?|[{_SPACE}]?{_UNIT}(\)?)$", r"\1\2"),
        (r"^\((.*)\)$|^[−–](.*)$", r"-\1\2"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _grammar(mark: str) -> str:
    between = f"[{',' if mark == '.' else '.'}{_SPACE}'’]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({between}\d{{2,3}})*{between}\d{{3}})"
    return rf"^[-+]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def _evident_mark(cells: Any) -> str | None:
    """The decimal mark of the first cell that can be read only one way."""
    point, comma = (pc.match_substring_regex(cells, _grammar(mark)) for mark in ".,")
    row = pc.index(pc.not_equal(point, comma), True).as_py()
    return None if row < 0 else "." if point[row].as_py() else ","


def _default_mark(name: str, cells: Any, place: Place, spelling: Spelling) -> str:
    doubtful = pc.match_substring_regex(
        cells, _EITHER if spelling.semicolons else _EITHER.replace(".,", ",")
    )
    fault = (
        "may have a decimal mark or a thousands separator: say which mark is the decimal one, "
        "with --decimal , or --decimal . (in Python, decimal=)"
    )
    _refuse_first(doubtful, name, cells, place, fault)
    return "."


def _plain(name: str, cells: Any, bare: Any, mark: str, place: Place) -> Any:
    faulty = pc.invert(pc.match_substring_regex(bare, _grammar(mark)))
    if (row := pc.index(faulty, True).as_py()) >= 0:
        fault = "is not a number: correct it or empty the cell. For categories, make 0/1 columns"
        if re.search("^[-+0-9., ]+$", bare[row].as_py()):
            fault = f"is not a number with a decimal {_NAMES[mark]}: write the whole column one way"
        elif UNDECODED in bare[row].as_py():
            fault = f"cannot be read. {NOT_UTF8}"
        _refuse_first(faulty, name, cells, place, fault)
    digits = pc.replace_substring_regex(bare, f"[{',' if mark == '.' else '.'}{_SPACE}'’]", "")
    return pc.replace_substring(digits, ",", ".")


def _unit_note(name: str, cells: Any, place: Place) -> str:
    """A unit is dropped only if no cell has another, and a percentage only if every cell is one."""
    units = pc.struct_field(pc.extract_regex(cells, f"(?P<unit>{_UNIT})"), 0)
    if (unit := next(iter(pc.unique(units).drop_null().to_pylist()), None)) is None:
        return ""
    other = pc.not_equal(units, unit).fill_null(unit == "%")
    fault = f"is not in {unit} as other cells are: write the whole column one way"
    _refuse_first(pc.and_(other, cells.is_valid()), name, cells, place, fault)
    return f"{name} is in {unit}, as written."


def _refuse_first(faulty: Any, name: str, cells: Any, place: Place, fault: str) -> None:
    if (row := pc.index(faulty, True).as_py()) >= 0:
        raise SymregError(f"in column {name!r}, {place(row)}, {cells[row].as_py()[:60]!r} {fault}")
