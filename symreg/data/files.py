"""The columns that a formula names, from a file of any size."""

import csv
import gzip
import io
import json
import os
import re
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from symreg.data.arrow import keep, matches
from symreg.data.cells import point_may_group, read_cells
from symreg.data.columns import CellError, Column, Dataset, Reading
from symreg.data.frames import read_frame
from symreg.data.grid import Grid, text_grid
from symreg.data.headings import locate, plain
from symreg.data.layout import choose_rows, data_rows, if_no_data, line
from symreg.data.request import Request
from symreg.data.totals import LAST_ROWS, find_summary
from symreg.data.values import refuse_compact_dates
from symreg.data.workbooks import workbook_grid
from symreg.errors import LimitError, SymregError

MAX_UNPACKED_BYTES = 2**31
MAX_WITNESSES = 8  # unused columns of numbers in which a total is looked for: each takes time
_NUMBER = r"^[^\pL\pN]*\d[\d.,\s%]*([eE][-+]?\d+)?$"
_GZIP, _ZIP, _OLD_EXCEL, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_INDEX = re.compile(r"__index_level_\d+__")  # where pandas keeps the labels of its rows


def read_file(source: Any, request: Request) -> Dataset:
    """`source` is a path, or an open file."""
    content = _content(source)
    if content.startswith(_PARQUET):
        return read_frame(*_parquet(content, request))
    if content.startswith((_ZIP, _OLD_EXCEL)):
        return _read_grid(workbook_grid(content, request), request)
    if request.sheet is not None:
        raise SymregError("the file is no workbook, and has no sheets: leave out --sheet")
    if (encoding := json.detect_encoding(content)) != "utf-8" or not content.isascii():
        content = content.decode(encoding, "replace").encode()
    content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in content else content
    try:
        grid = text_grid(content, request.in_header())
    except (csv.Error, pa.ArrowInvalid) as error:
        reason = str(error)[:100]
        raise SymregError(f"the file is no table ({reason}): look for an unclosed quote") from None
    del content  # it is as large as the grid
    return _read_grid(grid, request)


def _content(source: Any) -> bytes:
    try:
        read = source.read if hasattr(source, "read") else Path(source).expanduser().read_bytes
        content = read()
        content = content.encode() if isinstance(content, str) else content
        if content.startswith(_GZIP):
            content = gzip.open(io.BytesIO(content)).read(MAX_UNPACKED_BYTES + 1)  # noqa: SIM115
            if len(content) > MAX_UNPACKED_BYTES:
                raise LimitError("a compressed file is limited to 2 GiB: unpack it first")
    except (OSError, ValueError, EOFError, RuntimeError, zlib.error) as error:
        name = os.fspath(source)[:200] if isinstance(source, str | os.PathLike) else "the file"
        reason = getattr(error, "strerror", None) or error
        raise SymregError(f"cannot read {name!r}: {reason}. Give the path of a data file") from None
    return content


def _parquet(content: bytes, request: Request) -> tuple[Any, Request]:
    from pyarrow.parquet import ParquetFile

    try:
        file = ParquetFile(pa.BufferReader(content))
        headings = file.schema_arrow.names
        request = request.settled(each for each in headings if not _INDEX.fullmatch(each))
        wanted = [headings[j] for j in locate(request.names(headings), headings)]
        for column in (file.schema_arrow.pandas_metadata or {}).get("columns", []):
            if column.get("field_name") in wanted and column["numpy_type"].startswith("period"):
                raise SymregError(
                    f"column {column['field_name']!r} holds periods, in a code of pandas' own: "
                    "save them as dates, with to_timestamp(), or pass the data frame itself"
                )
        return file.read(wanted), request
    except (pa.ArrowException, OSError) as error:
        raise SymregError(f"the Parquet file is damaged ({error}): save it again") from None


def _read_grid(grid: Grid, request: Request) -> Dataset:
    header = list(grid.header)
    if plain(header[0]) not in map(plain, request.readings):
        header[0] = header[0].removeprefix("#")
    request = request.settled(header)
    names = request.names(header)
    places = dict(zip(names, locate(names, header), strict=True))
    chosen = None if request.rows is None else request.span(len(grid.table))
    data = data_rows(grid, {j: request.readings[name] for name, j in places.items()}, chosen)
    table, place = keep(grid.table, data), partial(_line_number, grid.lines[data])
    columns = {}
    for name, j in places.items():
        others = (table[k] for k in places.values() if k != j)
        european = grid.separator == ";" or point_may_group(table[j], table.columns)
        doubtful = ".," if european else ","
        try:
            columns[name] = read_cells(name, table[j], request.readings[name], others, doubtful)
            refuse_compact_dates(columns[name])
        except CellError as error:
            remedy = if_no_data(np.flatnonzero(data), error.row) if error.row or error.alone else ""
            raise SymregError(error.describe(name, place) + remedy) from None
    # A last row of NA is the user's word that the rows above are data.
    vouched = all(matches(table[j][-1:], "^NA$").any() for j in places.values())
    numbers = {places[name]: each for name, each in columns.items() if not each.is_category}
    if request.totals_matter and chosen is None and numbers and not vouched:
        unused = [cells for j, cells in enumerate(table.columns) if j not in numbers]
        _refuse_summary(grid, data, list(numbers.values()), unused)
    positions = 0 if data.all() else np.flatnonzero(data)
    return Dataset(columns, place, tuple(grid.notes), borrowed=False, positions=positions)


def _line_number(lines: np.ndarray, row: int) -> str:
    return f"line {lines[row]:,}"


def _refuse_summary(grid: Grid, data: np.ndarray, used: list[Column], unused: list[Any]) -> None:
    """A total is never dropped unasked, as a far point can look just like one."""
    witnesses, reading = [], Reading(used[0].reading.decimal, missing=used[0].reading.missing)
    for cells in [each for each in unused if matches(each[:1], _NUMBER).any()][:MAX_WITNESSES]:
        with suppress(CellError):
            witnesses.append(read_cells("", cells, reading))
    rows = np.flatnonzero(data)
    foot = int(np.flatnonzero(np.diff(rows, prepend=-2) > 1).max(initial=0))
    if (summary := find_summary(used, witnesses, unused, foot)) is None:
        return
    if summary.row == 0 < summary.end:
        remedy = choose_rows(rows[1:])
    elif summary.row >= summary.end >= max(len(rows) - LAST_ROWS, 1):
        remedy = choose_rows(rows[: summary.end])
    else:
        remedy = "delete it and any like it"
    raise SymregError(
        f"{line(grid, int(rows[summary.row]))} holds the sums or means of other rows, or another "
        f"statistic of them. If it is a summary, {remedy}. If it is data, {choose_rows(rows)}"
    )
