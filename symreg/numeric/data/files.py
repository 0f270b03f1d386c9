"""The columns that a formula names, from a file. The names show its header and its separator."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.csv

from symreg.errors import SymregError
from symreg.numeric.data.cells import MISSING, Spelling, float_column, read_cells
from symreg.numeric.data.frames import frame_columns, locate
from symreg.numeric.data.tables import (
    HEADER_WITHIN,
    Body,
    Line,
    body,
    has_row_names,
    header_among,
    is_summary,
    no_header,
)
from symreg.numeric.engine.sample import Sample, common_length

SEPARATORS = ("\t", ";", ",", "|", " ")
LARGE_BYTES, PROGRESS_BYTES = 2**20, 32 * 2**20
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_TAIL_BYTES = 2048
_WORD = re.compile(r'"([^"]*)"|(\S+)')


def read_file(source: Any, names: Sequence[str], spelling: Spelling) -> Sample:
    """`source` is a path, or an open file."""
    content = _content(source)
    if content.startswith(_PARQUET):
        return _parquet(content, names)
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _sample(_workbook(content, names, spelling), names, spelling)
    try:
        return _text(content, names, spelling)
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


def _sample(found: Body, names: Sequence[str], spelling: Spelling) -> Sample:
    place = partial(_line, found.lines)
    columns = read_cells(dict(zip(names, found.cells, strict=True)), place, spelling)
    return Sample(columns, len(found.lines), place, notes=tuple(found.notes))


def _line(lines: list[int], row: int) -> str:
    return f"line {lines[row]:,}"


def _parquet(content: bytes, names: Sequence[str]) -> Sample:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        headers = file.schema_arrow.names
        table = file.read([headers[place] for place in locate(names, headers)])
    except (pa.ArrowException, OSError) as error:
        raise SymregError(f"the Parquet file is damaged ({error}): save it again") from None
    columns = frame_columns(table, names)
    return Sample(columns, common_length(columns))


def _workbook(content: bytes, names: Sequence[str], spelling: Spelling) -> Body:
    """From the first sheet that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook

    def text(cell: Any) -> str:
        if not isinstance(cell, float):
            return str(cell)
        # With all its digits, a number is never taken for one with a thousands separator.
        return (
            f"{cell:.0f}"
            if cell.is_integer()
            else f"{cell:.16e}".replace(".", spelling.decimal or ".")
        )

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        heads = {}
        for title in book.sheet_names:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = sheet.to_python(skip_empty_area=False)
            lines = ((number, list(map(text, row))) for number, row in enumerate(rows, 1))
            head = heads[title] = list(islice(lines, HEADER_WITHIN))
            if (at := header_among(head, names)) is not None:
                found = body(head[at][1], chain(head[at + 1 :], lines), names, aligned=False)
                found.notes += [f"The data is from the sheet {title}."] * (
                    len(book.sheet_names) > 1
                )
                return found
    except CalamineError as error:
        raise SymregError(
            f"the file is no readable workbook ({error}): save it as xlsx or CSV"
        ) from None
    raise no_header(heads.values(), names)


def _text(content: bytes, names: Sequence[str], spelling: Spelling) -> Sample:
    heads = {
        mark: list(islice(_lines(io.BytesIO(content), content, mark), HEADER_WITHIN))
        for mark in SEPARATORS
    }
    found = {
        mark: at for mark, head in heads.items() if (at := header_among(head, names)) is not None
    }
    if not found:
        raise no_header(heads.values(), names)
    # A title may hold the names as words, so a real separator comes first.
    separator = next(
        (mark for mark in found if len(heads[mark][found[mark]][1]) > 1), next(iter(found))
    )
    at = found[separator]
    number, header = heads[separator][at]
    if separator.isspace() and has_row_names(header, heads[separator][at + 1 :]):
        header = ["", *header]
    spelling = spelling._replace(semicolons=separator == ";")

    def carefully() -> Sample:
        with _with_progress(content) as stream:
            lines = islice(_lines(stream, content, separator), at + 1, None)
            return _sample(body(header, lines, names, aligned=separator == " "), names, spelling)

    last = _lines(io.BytesIO(content[-_TAIL_BYTES:]), content, separator)
    if len(content) > LARGE_BYTES and not any(is_summary(cells) for _, cells in last):
        with suppress(pa.ArrowInvalid, SymregError):
            return _quickly(content, separator, number, header, names, spelling)
    return carefully()


def _lines(stream: BinaryIO, content: bytes, separator: str) -> Iterator[Line]:
    text = io.TextIOWrapper(stream, json.detect_encoding(content), errors="replace", newline="")
    if separator == " ":
        for number, line in enumerate(text, 1):
            yield number, [quoted or bare for quoted, bare in _WORD.findall(line)]
    else:
        reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
        yield from ((reader.line_num, cells) for cells in reader)


def _with_progress(content: bytes, opened: Any = io.BytesIO) -> AbstractContextManager[BinaryIO]:
    if len(content) < PROGRESS_BYTES or not sys.stderr.isatty():
        return nullcontext(opened(content))
    from rich.console import Console
    from rich.progress import wrap_file

    stream, console = io.BytesIO(content), Console(stderr=True)
    return wrap_file(stream, len(content), description="Reading", console=console, transient=True)


def _quickly(
    content: bytes,
    separator: str,
    skipped: int,
    header: list[str],
    names: Sequence[str],
    spelling: Spelling,
) -> Sample:
    """Arrow reads a large, regular table. Anything else is left to the careful reader."""
    keys = list(map(str, range(len(header))))
    wanted = [keys[place] for place in locate(names, header)]
    encoding = json.detect_encoding(content).removesuffix("-sig")

    def read(kind: Any) -> dict[str, Any]:
        types = dict.fromkeys(wanted, kind)
        with _with_progress(content, pa.BufferReader) as stream:
            table = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=keys, encoding=encoding),
                pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=b'"' in content),
                pyarrow.csv.ConvertOptions(
                    column_types=types, include_columns=wanted, null_values=MISSING
                ),
            )
        return dict(zip(names, table.columns, strict=True))

    columns: dict[str, Any] = {}
    if spelling == Spelling():
        with suppress(pa.ArrowInvalid):
            columns = {
                name: float_column(name, c.to_numpy()) for name, c in read(pa.float64()).items()
            }
    if not columns or None in columns.values():
        columns = read_cells(read(pa.string()), _data_row, spelling)
    return Sample(columns, common_length(columns), _data_row)


def _data_row(row: int) -> str:
    return f"row {row + 1:,} of the data"
