"""The columns that a formula names, from a file. The names show its header and its separator."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, dropwhile, islice
from pathlib import Path
from typing import Any, BinaryIO

from symreg.data.columns import Dataset, common_length
from symreg.data.frames import frame_columns, locate
from symreg.data.spelling import Spelling, plain_column
from symreg.data.tables import (
    HEADER_WITHIN,
    Body,
    Line,
    body,
    free_of_total,
    header_among,
    no_header,
    over_the_rows,
)
from symreg.errors import SymregError

SEPARATORS = ("\t", ";", ",", "|", " ")
LARGE_BYTES, PROGRESS_BYTES = 2**20, 32 * 2**20
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_WORD = re.compile(r'"([^"]*)"|(\S+)')


def read_file(source: Any, names: Sequence[str], spelling: Spelling) -> Dataset:
    """`source` is a path, or an open file."""
    content = _content(source)
    if content.startswith(_PARQUET):
        return _parquet(content, names)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return free_of_total(_sample(_workbook(content, names, spelling), names, spelling))
    if (encoding := json.detect_encoding(content)) != "utf-8":
        content = content.decode(encoding, "replace").encode()
    try:
        return free_of_total(_text(content, names, spelling))
    except csv.Error as error:
        raise SymregError(
            f"the file is no table of text ({error}): look for an unclosed quote"
        ) from None


def _content(source: Any) -> bytes:
    try:
        content = (
            source.read() if hasattr(source, "read") else Path(source).expanduser().read_bytes()
        )
    except (OSError, ValueError) as error:
        name = os.fspath(source)[:200] if isinstance(source, str | os.PathLike) else "the file"
        reason = getattr(error, "strerror", None) or error
        raise SymregError(f"cannot read {name!r}: {reason}. Give the path of a data file") from None
    return content.encode() if isinstance(content, str) else content


def _sample(found: Body, names: Sequence[str], spelling: Spelling) -> Dataset:
    place = partial(_line, found.lines)
    cells = dict(zip(names, found.cells, strict=True))
    columns: dict[str, Any] = {}
    if spelling == Spelling():
        columns = {name: plain_column(name, each) for name, each in cells.items()}
    if not columns or None in columns.values():
        from symreg.data.cells import read_cells  # Arrow takes long to load

        columns = read_cells(cells, place, spelling)
    return Dataset(columns, len(found.lines), place, notes=tuple(found.notes))


def _line(lines: list[int], row: int) -> str:
    return f"line {lines[row]:,}"


def _parquet(content: bytes, names: Sequence[str]) -> Dataset:
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        headers = file.schema_arrow.names
        table = file.read([headers[place] for place in locate(names, headers)])
    except (pa.ArrowException, OSError) as error:
        raise SymregError(f"the Parquet file is damaged ({error}): save it again") from None
    columns = frame_columns(table, names)
    return Dataset(columns, common_length(columns))


def _workbook(content: bytes, names: Sequence[str], spelling: Spelling) -> Body:
    """From the first sheet that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: Any) -> str:
        if not isinstance(cell, float):
            return str(cell)
        # With all its digits, a number is never taken for one with a thousands separator.
        digits = f"{cell:.0f}" if cell.is_integer() else f"{cell:.16e}"
        return digits.replace(".", spelling.decimal or ".")

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        heads = {}
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            lines = ((number, list(map(text, row))) for number, row in enumerate(rows, 1))
            head = heads[title] = list(islice(lines, HEADER_WITHIN))
            if (at := header_among(head, names)) is not None:
                found = body(head[at][1], chain(head[at + 1 :], lines), names)
                if len(book.sheet_names) > 1:
                    found.notes.append(f"The data is from {title}, the first sheet to have it.")
                return found
    except CalamineError as error:
        raise SymregError(
            f"the file is no readable workbook ({error}): save it as xlsx or CSV"
        ) from None
    raise no_header(heads.values(), names)


def _text(content: bytes, names: Sequence[str], spelling: Spelling) -> Dataset:
    separator, ((number, header), *rows) = _table_start(content, names)
    header = over_the_rows(header, rows, separator)
    spelling = spelling._replace(semicolons=separator == ";")
    opened = partial(_with_progress, content)
    if len(content) > LARGE_BYTES:
        from symreg.data.bulk import read_regular

        if sample := read_regular(content, opened, separator, (number, header), names, spelling):
            return sample
    with opened(io.BytesIO) as stream:
        lines = dropwhile(lambda line: line[0] <= number, _lines(stream, separator))
        return _sample(body(header, lines, names, separator), names, spelling)


def _table_start(content: bytes, names: Sequence[str]) -> tuple[str, list[Line]]:
    """The separator, and the first lines from the header on."""
    heads = {s: list(islice(_lines(io.BytesIO(content), s), HEADER_WITHIN)) for s in SEPARATORS}
    places = {separator: header_among(head, names) for separator, head in heads.items()}
    found = {separator: heads[separator][at:] for separator, at in places.items() if at is not None}
    if not found:
        raise no_header(heads.values(), names)

    def is_even(separator: str) -> bool:
        return len({len(cells) for _, cells in found[separator] if cells}) == 1

    if found.keys() >= {"\t", " "} and is_even(" ") and not is_even("\t"):
        return " ", found[" "]  # the tabs only line the columns up
    # A title may hold the names as words, so a real separator comes first.
    return max(found.items(), key=lambda each: len(each[1][0][1]) > 1)


def _lines(stream: BinaryIO, separator: str) -> Iterator[Line]:
    text = io.TextIOWrapper(stream, "utf-8", errors="replace", newline="")
    if separator == " ":
        for number, line in enumerate(text, 1):
            yield number, [quoted or bare for quoted, bare in _WORD.findall(line)]
    else:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        yield from ((reader.line_num, cells) for cells in reader)


def _with_progress(content: bytes, opened: Any) -> AbstractContextManager[BinaryIO]:
    if len(content) < PROGRESS_BYTES or not sys.stderr.isatty():
        return nullcontext(opened(content))
    from rich.console import Console
    from rich.progress import wrap_file

    stream, console = io.BytesIO(content), Console(stderr=True)
    return wrap_file(stream, len(content), description="Reading", console=console, transient=True)
