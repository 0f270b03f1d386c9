"""A workbook's sheet as a grid of text, with notes on what its values alone do not show."""

import io
import re
import zipfile
from contextlib import suppress
from typing import Any
from xml.etree import ElementTree

import numpy as np

from symreg.data.columns import without_mark
from symreg.data.grid import HEADER_WITHIN, Grid, find_header, no_header, table_of
from symreg.data.headings import plain
from symreg.data.request import Request
from symreg.errors import SymregError

_PERCENT_STYLE = re.compile(rb'<xf [^>]*numFmtId="(9|10)"|formatCode="[^"]*[0#] ?%')
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row(?=[^>]* hidden="(?:1|true)")[^>]* r="(\d+)"')


def workbook_grid(content: bytes, request: Request) -> Grid:
    """From the chosen sheet, or else the first visible one that has the columns."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    heads = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = book.sheets_metadata
        titles = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        if request.sheet is not None:
            titles = [each for each in book.sheet_names if plain(each) == plain(str(request.sheet))]
            titles.sort(key=lambda each: each != request.sheet)
        for title in titles:
            sheet = book.get_sheet_by_name(title, load_merged_cells=False)
            rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
            heads.append(rows[:HEADER_WITHIN])
            if (at := find_header(heads[-1], request.in_header())) is not None:
                header, lines = rows[at], np.arange(at + 1, len(rows)) + 1
                is_merged = _unmerge(book, title, rows, at)
                table = table_of(rows[at + 1 :], len(header))
                grid = Grid(header, table, lines, np.full(len(lines), len(header)))
                if is_merged:
                    grid.notes.append("A cell that is merged over several rows counts in each.")
                grid.hidden = _hidden_lines(content, title)
                if len(titles) > 1:
                    grid.notes.append(f"The data is from {title}, the first sheet to have it.")
                grid.notes += _on_percentages(content, request)
                return grid
    except CalamineError as error:
        raise SymregError(
            f"the file is no readable workbook ({error}): unpack it, or save it as xlsx or CSV"
        ) from None
    listed = (
        f"Choose with --sheet (in Python, sheet=) among {', '.join(map(repr, book.sheet_names))}"
    )
    if not heads:
        raise SymregError(f"there is no sheet {request.sheet!r}. {listed}")
    refusal = no_header(heads, request.in_header())
    raise SymregError(f"{refusal}. {listed}") if len(sheets) > len(titles) else refusal


def _unmerge(book: Any, title: str, rows: list[list[str]], header: int) -> bool:
    """Copy down each cell that spans rows beneath the header. True if there is one."""
    from python_calamine import MergedCellsNotSupported

    ranges = []
    if any("" in row for row in rows[header + 1 :]):  # loading them takes a second pass
        with suppress(MergedCellsNotSupported):
            ranges = book.get_sheet_by_name(title, load_merged_cells=True).merged_cell_ranges
    is_merged = False
    for (top, left), (bottom, right) in ranges:
        if header < top < min(bottom, len(rows)) and left == right < len(rows[top]):
            is_merged = True
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return is_merged


def _text(cell: Any) -> str:
    if not isinstance(cell, float):
        return str(cell)
    return without_mark(cell) if cell % 1 > 0 else f"{cell:.0f}"


def _on_percentages(content: bytes, request: Request) -> list[str]:
    """A note if any cell is shown as a percentage. Calamine gives values, but not their formats."""
    if not _PERCENT_STYLE.search(_part(content, "xl/styles.xml")):
        return []
    if any(reading.unit == "%" for reading in request.readings.values()):
        raise SymregError("the fit read 5% as 5, but a workbook holds 0.05: save it as CSV")
    return ["A cell that the workbook shows as 5% is read as 0.05."]


def _hidden_lines(content: bytes, title: str) -> list[int]:
    """The rows of a sheet that were hidden or filtered out, which Calamine does not tell."""
    with suppress(ElementTree.ParseError, StopIteration):  # only xlsx has these parts
        book = ElementTree.fromstring(_part(content, "xl/workbook.xml"))
        links = ElementTree.fromstring(_part(content, "xl/_rels/workbook.xml.rels"))
        sheet = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == title)
        key = next(value for name, value in sheet.items() if name.endswith("}id"))
        target = next(link.get("Target", "") for link in links if link.get("Id") == key)
        rows = _part(content, target[1:] if target.startswith("/") else f"xl/{target}")
        return list(map(int, _HIDDEN_ROW.findall(rows)))
    return []


def _part(content: bytes, name: str) -> bytes:
    with suppress(zipfile.BadZipFile, KeyError), zipfile.ZipFile(io.BytesIO(content)) as archive:
        return archive.read(name)
    return b""
