"""Large tables of text through Arrow, wherever that gives what reading line by line would."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from symreg.data.cells import read_cells
from symreg.data.columns import Dataset, common_length
from symreg.data.spelling import MISSING, Spelling, float_column
from symreg.data.tables import LABEL_COLUMNS, REMARK, SUMMARY, Line, places_of
from symreg.errors import SymregError


def read_regular(
    content: bytes,
    opened: Callable[[Any], Any],
    separator: str,
    header: Line,
    names: Sequence[str],
    spelling: Spelling,
) -> Dataset | None:
    """None unless each line beneath the header is one row of data, and none is refused."""
    skipped, headings = header
    keys = list(map(str, range(len(headings))))
    wanted = [keys[place] for place in places_of(names, headings)]
    labels = [key for key in keys[:LABEL_COLUMNS] if key not in wanted]

    def read(kind: Any) -> dict[str, Any]:
        types = dict.fromkeys(wanted, kind) | dict.fromkeys(labels, pa.binary())
        with opened(pa.BufferReader) as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=keys),
                pyarrow.csv.ParseOptions(delimiter=separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=MISSING
                ),
            )
        if any(_has_remarks(table[key]) for key in labels) or (
            b'"' in content and skipped + len(table) != _line_count(content)
        ):
            raise SymregError("some line is no row of data")
        return dict(zip(names, table.columns, strict=False))

    columns: dict[str, Any] = {}
    try:
        if spelling == Spelling():
            with suppress(pa.ArrowInvalid):
                floats = read(pa.float64())
                columns = {name: float_column(name, floats[name].to_numpy()) for name in names}
        if not columns or None in columns.values():
            columns = read_cells(read(pa.string()), _data_row, spelling)
    except (pa.ArrowInvalid, SymregError):
        return None
    sample = Dataset(columns, common_length(columns), _data_row)
    # A blank line or a footnote is no row with missing values.
    blank = rf"\n[ {separator}]+(?:[\r\n]|\Z)".encode()
    footnote = content[-100:].rstrip(b"\r\n").endswith(2 * separator.encode())
    gaps = all(column.gaps().any() for column in columns.values())
    return None if gaps and (footnote or re.search(blank, content)) else sample


def _has_remarks(labels: Any) -> bool:
    pattern = f"^(?:{REMARK.pattern}|{SUMMARY.pattern}$)"
    return pc.any(pc.match_substring_regex(labels, pattern, ignore_case=True)).as_py()


def _line_count(content: bytes) -> int:
    """But for blank lines at the end."""
    tail = content[-1000:]
    return content.count(b"\n") - tail[len(tail.rstrip()) :].count(b"\n") + 1


def _data_row(row: int) -> str:
    return f"row {row + 1:,} of the data"
