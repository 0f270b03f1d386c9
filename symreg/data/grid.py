"""The text beneath a file's header, cell by cell. The formula's names show which row that is."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from symreg.data.arrow import matches, to_numpy
from symreg.data.headings import plain, unknown_column
from symreg.errors import SymregError

HEADER_WITHIN = 1000  # rows
SEPARATORS = ("\t", ";", ",", "|", " ")
_NUMERIC = re.compile(r"\W*\d")

Head = list[list[str]]  # the cells of a file's first rows


@dataclass
class Grid:
    """Every row beneath the header, blank ones too, in a table at least as wide as the header."""

    header: list[str]
    table: Any  # a pyarrow.Table of strings
    lines: np.ndarray  # the line that each row starts on
    widths: np.ndarray  # how many cells each row had
    separator: str = ""  # none in a workbook
    notes: list[str] = field(default_factory=list)
    hidden: list[int] = field(default_factory=list)  # the lines that a workbook does not show


def table_of(rows: Sequence[Sequence[str]], width: int) -> Any:
    columns = ([row[j] if j < len(row) else "" for row in rows] for j in range(width))
    return pa.table({str(j): pa.array(cells, pa.string()) for j, cells in enumerate(columns)})


def find_header(head: Head, names: Sequence[str]) -> int | None:
    """The last row before the data that has every name, as a title may have them too."""
    wanted, found = set(map(plain, names)), None
    for j, cells in enumerate(head):
        if cells and wanted <= {*map(plain, cells), plain(cells[0].removeprefix("#"))}:
            if found is None or not cells[0].startswith("#") or head[found][0].startswith("#"):
                found = j
        elif found is not None and any(map(_NUMERIC.match, cells[:1] + cells[-1:])):
            break
    return found


def no_header(heads: Iterable[Head], names: Sequence[str]) -> SymregError:
    """The likeliest header is as wide as most rows, and has the most names, or else words."""
    wanted = set(map(plain, names))

    def merit(cells: list[str]) -> tuple[int, int]:
        words = sum(bool(re.match(r"\s*[^\W\d]", cell)) for cell in cells)
        return len(wanted & set(map(plain, cells))), words

    widths = [(head, _usual_width(head)) for head in heads]
    rows = (cells for head, width in widths for cells in head if len(cells) == width)
    header = max(rows, key=merit, default=[])
    formats = "CSV, TSV, text, xlsx or Parquet"
    if any("\0" in cell for head, _ in widths for cells in head for cell in cells):
        return SymregError(f"the file's format is not one that can be read: save it as {formats}")
    if merit(header)[1]:
        return unknown_column(next(n for n in names if plain(n) not in map(plain, header)), header)
    return SymregError(
        f"no row names the columns {', '.join(map(repr, names))}: put a header row above the "
        f"data, in a {formats} file"
    )


def text_grid(content: bytes, names: Sequence[str]) -> Grid:
    """`content` is UTF-8, and its lines end in \\n."""
    separator, header, rows, skipped = _table_start(content, names)
    if separator == " ":
        content = _single_spaced(content)
    elif b' "' in content:  # Arrow sees a quote only straight after a separator
        content = re.sub(re.escape(separator.encode()) + b' +"', f'{separator}"'.encode(), content)
    start = sum(map(len, islice(io.BytesIO(content), skipped)))
    header = _aligned(header, rows, separator, quoted=content.startswith(b'"', start))
    usual = _usual_width(rows)
    table, widths = _parse(pa.py_buffer(content)[start:], separator, usual, max(usual, len(header)))
    grid = Grid(header, table, skipped + 1 + np.arange(len(table)), widths, separator)
    if content.find(b'"', start) >= 0:
        _count_quoted_lines(grid)
    return grid


def _table_start(content: bytes, names: Sequence[str]) -> tuple[str, list[str], Head, int]:
    """The separator, the header, the first rows beneath it, and the header's line."""
    start = b"".join(islice(io.BytesIO(content), HEADER_WITHIN))
    heads, found = [], {}
    for separator in SEPARATORS:
        reader = _reader((_single_spaced(start) if separator == " " else start).decode(), separator)
        numbered = [(cells, reader.line_num) for cells in reader]
        heads.append(head := [cells for cells, _ in numbered])
        if (at := find_header(head, names)) is not None:
            found[separator] = (separator, head[at], head[at + 1 :], numbered[at][1])
    if not found:
        raise no_header(heads, names)

    def is_even(separator: str) -> bool:
        _, header, rows, _ = found[separator]
        return all(len(cells) == len(header) for cells in rows if cells)

    if found.keys() >= {"\t", " "} and is_even(" ") and not is_even("\t"):
        return found[" "]  # the tabs only line the columns up
    # A title may hold the names as words, so a real separator comes first.
    return max(found.values(), key=lambda each: len(each[1]) > 1)


def _reader(text: str, separator: str) -> Any:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)


def _single_spaced(content: bytes) -> bytes:
    content = content.replace(b"\t", b" ")
    while b"  " in content:
        content = content.replace(b"  ", b" ")
    return content.replace(b"\n ", b"\n").replace(b" \n", b"\n").strip(b" ")


def _usual_width(rows: Head) -> int:
    return mode([len(cells) for cells in rows if any(cells)] or [1])


def _aligned(header: list[str], rows: Head, separator: str, quoted: bool) -> list[str]:
    """NumPy's savetxt starts a header with #. R's write.table has none over its rows' names."""
    width = _usual_width(rows)
    if separator == " " and header[0] == "#" and width == len(header) - 1:
        return header[1:]
    rows = [cells for cells in rows if len(cells) == width]
    if width != len(header) + 1 or not any(cells[-1].strip() for cells in rows):
        return header
    # With commas, the row 1,2,5 could as well have a decimal comma in it.
    named = (cells[0] == str(j) or not _NUMERIC.match(cells[0]) for j, cells in enumerate(rows, 1))
    return ["", *header] if quoted or (separator.isspace() and all(named)) else header


def _parse(body: Any, separator: str, usual: int, width: int) -> tuple[Any, np.ndarray]:
    """The table, `width` wide and with any overflow in one more column, and each row's width.

    Arrow takes the rows of the usual width. It hands back the others, which are put in their place.
    """
    keys = list(map(str, range(usual)))
    uneven: dict[int, str] = {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(body if body.size else b"\n"),
        pyarrow.csv.ReadOptions(column_names=keys, use_threads=False),  # or rows have no number
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
    )
    for j in range(usual, width + 1 if uneven else width):
        table = table.append_column(str(j), pa.repeat("", len(table)))
    widths = np.full(len(table) + len(uneven), usual, np.int32)
    if uneven:
        rows: Head = [next(_reader(text, separator), []) for text in uneven.values()]
        widths[list(uneven)] = list(map(len, rows))
        rows = [[*row[:width], separator.join(filter(None, row[width:]))] for row in rows]
        order = np.concatenate([np.delete(np.arange(len(widths)), list(uneven)), list(uneven)])
        table = pa.concat_tables([table, table_of(rows, width + 1)]).take(np.argsort(order))
    return table, widths


def _count_quoted_lines(grid: Grid) -> None:
    """Allow for line breaks inside cells. Whole rows inside one show a stray quote."""
    separator = f"[{grid.separator}]"
    for cells in grid.table.columns:
        breaks = to_numpy(pc.count_substring(cells, "\n"), np.int32)
        if not breaks.any():
            continue
        separators = to_numpy(pc.count_substring(cells, grid.separator), np.int32)
        numbers = matches(cells, rf"({separator}|\n) *-?[\d.,]+ *({separator}|\n)")
        if (stray := (breaks > 0) & (separators >= len(grid.header) - 1) & numbers).any():
            raise SymregError(
                f"a quote in line {grid.lines[stray.argmax()]:,} has rows inside it: remove the "
                'stray " marks'
            )
        grid.lines += np.cumsum(breaks) - breaks
