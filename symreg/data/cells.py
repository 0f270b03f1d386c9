"""Cells of text as numbers, dates, truth values or categories, however they were written."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from symreg.data.arrow import Cells, keep, literal, matches, to_numpy
from symreg.data.columns import NOT_UTF8, UNDECODED, CellError, Column, Reading, as_shown
from symreg.data.dates import read_dates, read_durations
from symreg.data.values import number_column, time_column
from symreg.errors import SymregError

SHEET_ERROR = r"#(N/A|DIV/0!|NAME\?|NULL!|NUM!|REF!|VALUE!)"
_CURRENCY = (
    r"[A-Z]{0,3}\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|kr\.?|Rs\.?|zł"
)
_UNIT = f"(?:{_CURRENCY}|%)"
# A cell that starts as a number does.
FIGURE = rf"^[^\pL\pN]*(({_CURRENCY})?[^\pL\pN]*\pN|∞|(?i:inf(inity)?)\s*$)"
_MISSING = rf"[^\pL\pN∞]*|NA|na|(?i:n/a|n\.a\.)|NaN|NAN|nan|NULL|null|<NA>|NaT|{SHEET_ERROR}"
_WORDS = ("None", "Na", "Nan", "Null")  # missing among numbers, but levels like Low among words
_SAMPLE = 1000  # cells that show how a column is written
_TRUTH = "^(?i:true|false|yes|no)$"
_ACCOUNTING_ZERO = r"^[\s\pZ]*(?:([$€£¥])[\s\pZ]*[-–—]|[-–—][\s\pZ]*([$€£¥]))[\s\pZ]*$"
_SPACE = "\u00a0\u2009\u202f "
_GROUPING = {".": f"[,{_SPACE}'’]", ",": f"[.{_SPACE}'’]"}  # by the decimal mark
_LONG = r"^[-+]?[0-9.]*[1-9](\.?\d){17}[0-9.]*([eE][-+]?\d\d?)?$"  # more digits than a float has


def missing_pattern(reading: Reading) -> str:
    codes = reading.missing if reading.kind == "categories" else (*reading.missing, *_WORDS)
    usual = "" if reading.is_declared else _MISSING
    return rf"^\s*({'|'.join([usual, *map(literal, codes)])})\s*$"


def read_cells(
    name: str, cells: Cells, reading: Reading, others: Iterable[Cells] = (), doubtful: str = ","
) -> Column:
    """The column, of the kind that its first value is. It is a category if no cell is a number.

    Where its own cells leave a `doubtful` mark open, as in 1,234, the `others` may settle it.
    """
    if reading.kind == "categories":
        return _as_category(name, cells, reading)
    column = _of_any_kind(name, cells, reading, others, doubtful)
    if reading.labels and column.reading.kind == "numbers":
        _refuse_merged_labels(cells, column)
    return column


def _refuse_merged_labels(cells: Cells, column: Column) -> None:
    """1.1 and 1.10 are one dose, but two sections. So are 01 and 001. Only 1.0 is surely 1."""
    present = ~column.gaps()
    texts = keep(cells, present)
    distinct = pa.chunked_array([pc.unique(texts)])
    values = column.values[present][to_numpy(pc.index_in(distinct, texts), np.int64)]
    if len(np.unique(values)) == len(values):
        return
    spellings: dict[float, str] = {}
    for value, text in zip(values.tolist(), distinct.to_pylist(), strict=True):
        spelt = re.sub(r"[.,]0+$", "", as_shown(text).strip())
        if (other := spellings.setdefault(value, spelt)) != spelt:
            raise SymregError(
                f"in column {column.name!r}, {other!r} and {spelt!r} may be one label or two: "
                "write them alike or, if they differ, start each with a letter (in Python, make "
                "the column categorical)"
            )


def _of_any_kind(
    name: str, cells: Cells, reading: Reading, others: Iterable[Cells], doubtful: str
) -> Column:
    if column := _as_a_program_writes(name, cells, reading, doubtful):
        return column
    filled = ~matches(cells, missing_pattern(reading))
    named = any(re.search(_UNIT, code) for code in reading.missing)  # the user calls $ - missing
    if not named and (zeros := matches(keep(cells, ~filled), _ACCOUNTING_ZERO)).any():
        cells = pc.replace_substring_regex(cells, _ACCOUNTING_ZERO, r"\1\20")
        filled[~filled] = zeros
    present = pc.utf8_trim_whitespace(keep(cells, filled))
    try:
        column = (
            _as_a_program_writes(name, present, reading, doubtful)
            or _as_times(name, present, reading)
            or _as_truth_values(name, present, reading)
        )
        if column is None and not matches(present, FIGURE).any() and len(present):
            return _as_category(name, cells, reading)
        column = column or _as_numbers(name, present, reading, others, doubtful)
    except CellError as error:
        if reading.labels:
            return _as_category(name, cells, reading)
        error.row = int(np.flatnonzero(filled)[error.row])
        raise
    values, gaps = np.zeros(len(cells), column.values.dtype), ~filled
    values[filled], gaps[filled] = column.values, column.gaps()
    return replace(column, values=values, missing=gaps if gaps.any() else None)


def point_may_group(cells: Cells, table: Iterable[Cells]) -> bool:
    """Whether 1.200 may be 1200: no cell rules it out, and 950 or a decimal comma suggests it."""
    first = _bare(pc.utf8_trim_whitespace(cells[:_SAMPLE]))
    if not matches(first, r"\d\.\d{3}$").any() or _evident_mark(first):
        return False
    return bool(matches(first, r"^[-+]?\d{3}$").any()) or any(
        _shared_mark([column[:_SAMPLE]]) == "," for column in table
    )


def _as_a_program_writes(name: str, cells: Cells, reading: Reading, doubtful: str) -> Column | None:
    """Most columns are plain numbers, which need no cleaning."""
    point = reading.decimal == "." or (reading.decimal is None and "." not in doubtful)
    # A format such as %Y%m%d makes dates of what looks like numbers.
    digits_are_dates = reading.date_format and re.fullmatch(
        r"(%\w|[\d.])+( from .*)?", reading.date_format
    )
    if point and not digits_are_dates:
        with suppress(pa.ArrowInvalid):
            return _plain_numbers(name, cells, reading)
    return None


def _as_times(name: str, cells: Cells, reading: Reading) -> Column | None:
    found = len(cells) and (read_durations(cells, reading) or read_dates(cells, reading))
    return time_column(name, *found) if found else None


def _as_truth_values(name: str, cells: Cells, reading: Reading) -> Column | None:
    if not (matches(cells[:1], _TRUTH).any() and matches(cells, _TRUTH).all()):
        return None
    values = matches(cells, "^(?i:true|yes)$").astype(float)
    return Column(name, values, reading=replace(reading, kind="truth values"))


def _as_category(name: str, cells: Cells, reading: Reading) -> Column:
    """The levels are sorted as R sorts them, with letter case deciding last."""
    reading, cells = replace(reading, kind="categories"), pc.utf8_trim_whitespace(cells)
    distinct = pa.chunked_array([pc.unique(cells)])
    places = to_numpy(pc.index_in(cells, distinct.chunk(0)), np.int64)
    missing = matches(distinct, missing_pattern(reading))
    texts = [unicodedata.normalize("NFC", as_shown(text)) for text in distinct.to_pylist()]
    found = Column(name, places, reading=reading, levels=tuple(texts))
    present = {text for text, gap in zip(texts, missing, strict=True) if not gap}
    levels = tuple(sorted(present, key=lambda text: (text.casefold(), text.swapcase())))
    if any(UNDECODED in level for level in levels):  # two levels could then pass for one
        raise SymregError(f"the words in column {name!r} cannot be read. {NOT_UTF8}")
    return found.with_levels(np.maximum(found.places(levels), 0), levels, missing[places])


def _as_numbers(
    name: str, cells: Cells, reading: Reading, others: Iterable[Cells], doubtful: str
) -> Column:
    bare = _bare(cells)
    mark = reading.decimal or _evident_mark(bare) or _shared_mark(others)
    if mark is None:
        _refuse_first(
            matches(bare, rf"^[-+]?[1-9]\d{{0,2}}[{doubtful}]\d{{3}}$"),
            cells,
            "may have a decimal mark or a thousands separator: say which mark is the decimal "
            "one, with --decimal , or --decimal . (in Python, decimal=)",
        )
    digits = _digits(cells, bare, mark or ".")
    return _plain_numbers(name, digits, replace(reading, decimal=mark, unit=_unit(cells)))


def _plain_numbers(name: str, cells: Cells, reading: Reading) -> Column:
    """Floats, unless digits past a float's could matter: in huge values, or ones close together."""
    floats = to_numpy(cells, np.float64)
    low, high = np.fmin.reduce(floats, initial=np.inf), np.fmax.reduce(floats, initial=-np.inf)
    size, fractional = max(-low, high), bool((np.floor(floats) < floats).any())
    if fractional and reading.decimal is None:
        reading = replace(reading, decimal=".")
    if size < np.inf and (size >= 2**53 or 0 <= high - low < size / 1000):
        gaps, digits = np.isnan(floats), pc.replace_substring_regex(cells, "(?i).*nan.*", "0")
        with suppress(pa.ArrowInvalid):
            return number_column(name, to_numpy(digits, np.int64), reading, gaps)
        if matches(digits, _LONG).any():
            decimals = np.array(list(map(Decimal, digits.to_pylist())), object)
            return number_column(name, decimals, reading, gaps)
    return replace(number_column(name, floats, reading), typed=fractional or bool(size >= 2**53))


def _bare(cells: Cells) -> Cells:
    """With narrow digits, no unit, and a plain minus, which accountants write in other ways."""
    if not matches(cells, r"[^-+\d.,eE]|-$").any():
        return cells
    if matches(cells, "[０-９]").any():
        wide = pc.match_substring_regex(cells, r"^[\x00-\x7f！-～]*$")  # 10² is not 102
        cells = pc.if_else(wide, pc.utf8_normalize(cells, "NFKC"), cells)
    for pattern, replacement in (
        (rf"^([-+−(]?){_UNIT}[{_SPACE}]?|[{_SPACE}]?{_UNIT}(\)?)$", r"\1\2"),
        (r"^\((.*)\)$|^[−–](.*)$|^(.*)-$", r"-\1\2\3"),
    ):
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _grammar(mark: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}({_GROUPING[mark]}\d{{2,3}})*{_GROUPING[mark]}\d{{3}})"
    return rf"^[-+]?(({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?|(?i:inf|infinity))$"


def _evident_mark(cells: Cells) -> str | None:
    """The decimal mark of the first cell that can be read in only one way."""
    point, comma = matches(cells, _grammar(".")), matches(cells, _grammar(","))
    if (point == comma).all():
        return None
    return "." if point[(point != comma).argmax()] else ","


def _shared_mark(columns: Iterable[Cells]) -> str | None:
    marks = {_evident_mark(_bare(pc.utf8_trim_whitespace(cells))) for cells in columns} - {None}
    return marks.pop() if len(marks) == 1 else None


def _digits(cells: Cells, bare: Cells, mark: str) -> Cells:
    """The numbers with a decimal point and no separators."""
    if (faulty := ~matches(bare, _grammar(mark))).any():
        text = bare[int(faulty.argmax())].as_py()
        if re.fullmatch("[-+0-9., ]+", text):
            written = "point" if mark == "." else "comma"
            fault = f"is not a number with a decimal {written}: write the whole column one way"
        elif UNDECODED in text:
            fault = f"cannot be read. {NOT_UTF8}"
        else:
            fault = (
                "is not a number: correct it, or name it with --missing (in Python, missing=). "
                "If the column is a category, write it inside C()"
            )
        if faulty.all():
            fault += ". If it holds dates, give their --date-format, such as %d-%b for 13-Jan"
        _refuse_first(faulty, cells, fault)
    return pc.replace_substring(pc.replace_substring_regex(bare, _GROUPING[mark], ""), ",", ".")


def _unit(cells: Cells) -> str:
    """A unit is dropped only if no cell has another, and a percentage only if every cell is one."""
    marked = matches(cells, _UNIT)
    if not marked.any():
        return ""
    unit = re.findall(_UNIT, cells[int(marked.argmax())].as_py())[0]
    other = (marked | (unit == "%")) & ~matches(cells, rf"(^|\PL){literal(unit)}")
    _refuse_first(other, cells, f"is not in {unit} as other cells are: write them all one way")
    return unit


def _refuse_first(faulty: np.ndarray, cells: Cells, fault: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise CellError(row, cells[row].as_py(), fault, alone=faulty.sum() == 1)
