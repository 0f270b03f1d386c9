"""Which rows of a grid are data.

The table is the block beneath the header. Blank rows, comments, and remarks above and beneath the
data are passed over. A remark is known by its lack of figures, never by a word that it contains.
Where the block breaks off and more data follows, the user must choose the rows.
"""

from collections.abc import Mapping

import numpy as np

from symreg.data.arrow import Cells, among, keep, literal, matches
from symreg.data.cells import FIGURE, SHEET_ERROR, missing_pattern
from symreg.data.columns import Reading, as_shown
from symreg.data.grid import HEADER_WITHIN, Grid
from symreg.data.subheadings import second_headings
from symreg.errors import SymregError

MAX_NOTED_LINES = 5
_PHRASE = r"\pL{4}\S* +\pL| \pL{4}\pL*\W*$"  # "1 Provisional data" is one, and "3.5 kg" is not
_BLANK = r"^[\s\pZ]*(:?[-=_]{2,}:?\s*)?$"  # or a piece of a rule across the table


def data_rows(grid: Grid, used: Mapping[int, Reading], chosen: slice | None) -> np.ndarray:
    """A mask of the rows of data. `used` has the reading of each wanted column, by its place.

    Among `chosen` rows, any that could be data is.
    """
    numeric = [j for j in sorted(used) if _holds_numbers(grid.table[j], used[j])]
    blank, remark, header = _without_figures(grid, used, numeric)
    misfit, hashed = _misfits(grid), _commented(grid.table[0], numeric=0 in numeric)
    comment = hashed & (misfit | remark | header | (0 in numeric))
    inside = np.zeros(len(blank), bool)
    inside[chosen or slice(None)] = True
    data = inside & ~(blank | comment | remark | header)
    remark &= ~_shares_label(grid, [j for j in used if j not in numeric], remark & ~header, data)
    data = inside & ~(blank | comment | remark | header)
    between = np.logical_or.accumulate(data) & np.logical_or.accumulate(data[::-1])[::-1]
    breaks = between & (header | (remark & ~comment & np.roll(blank, 1)))
    # Any other remark among the data is a row: its cells are missing, or will be refused.
    titles = between & remark & ~comment & ~breaks
    data |= titles
    if chosen is None and data.any():
        breaks |= second_headings(grid, data, titles, numeric)
    if data.sum() > 1 and breaks[data.argmax()]:
        rows = np.flatnonzero(data)
        raise SymregError(
            f"{line(grid, rows[0])} may be a second line of the header. If it is, "
            f"{choose_rows(rows[1:])}. If it is data, {choose_rows(rows)}"
        )
    if chosen is None and breaks.any():
        row, rows = int(breaks.argmax()), np.flatnonzero(data)
        raise SymregError(
            f"a second table seems to start at {line(grid, row)}. For the first one, "
            f"{choose_rows(rows[rows < row])}. To pool them, {choose_rows(rows)}"
        )
    if chosen is None and (data & hashed).any() and (plain := data & ~hashed).any():
        rows, others = np.flatnonzero(data), np.flatnonzero(plain)
        at_the_ends = not (data & hashed)[others[0] : others[-1]].any()
        remedy = choose_rows(others) if at_the_ends else "delete them"
        raise SymregError(
            f"{line(grid, int((data & hashed).argmax()))} may be data or a comment. If such lines "
            f"are comments, {remedy}. If they are data, {choose_rows(rows)}"
        )
    if (data & misfit).any():
        row = int((data & misfit).argmax())
        raise SymregError(
            f"line {grid.lines[row]:,} has {grid.widths[row]} cells and the header has "
            f"{len(grid.header)}: put a cell that holds the separator in quotes, and write NA for "
            f"a missing value{if_no_data(np.flatnonzero(data), data[:row].sum())}"
        )
    _note_passed(grid, np.flatnonzero(inside & ~data & ~blank))
    if grid.hidden and len(hidden := np.intersect1d(grid.lines[data], grid.hidden)):
        grid.notes.append(
            f"Rows that the sheet hides are read like the others: {len(hidden):,} in all, from "
            f"line {hidden[0]:,}. To leave them out, copy the visible rows to a new sheet."
        )
    return data


def _without_figures(grid: Grid, used: Mapping[int, Reading], numeric: list[int]) -> np.ndarray:
    """Three masks: of blank rows, of remarks, and of the header again.

    A remark has no figure in the used columns of numbers. It has words there, or is a lone cell.
    """
    masks = np.zeros((3, len(grid.table)), bool)
    # A figure in the last such column makes a row data, and that settles nearly every row.
    odd = ~matches(grid.table[numeric[-1]], FIGURE) if numeric else ~masks[0]
    if not odd.any():
        return masks
    rows = keep(grid.table, odd)
    filled = np.sum([~matches(cells, _BLANK) for cells in rows.columns], axis=0)
    lettered = np.any([matches(cells, r"\pL") for cells in rows.columns], axis=0)
    present = {j: ~matches(rows[j], missing_pattern(used[j])) for j in used}
    lone = (filled == 1) & lettered & ~np.all(list(present.values()), axis=0)
    words = np.any([present[j] for j in numeric], axis=0)
    figures = [matches(rows[j], FIGURE) & ~matches(rows[j], _PHRASE) for j in numeric]
    headings = [matches(rows[j], rf"(?i)^\s*{literal(grid.header[j].strip())}\s*$") for j in used]
    masks[:, odd] = filled == 0, (lone | words) & ~np.any(figures, axis=0), np.all(headings, axis=0)
    return masks


def _shares_label(
    grid: Grid, labelled: list[int], remark: np.ndarray, data: np.ndarray
) -> np.ndarray:
    """The rows such as "north, pending", which have a level of the data and so are no remarks."""
    shares = np.zeros(len(remark), bool)
    for j in labelled if remark.any() else ():
        cells = keep(grid.table[j], remark)
        is_level = among(cells, keep(grid.table[j], data)) & ~matches(cells, _BLANK)
        shares[remark] |= is_level & (grid.widths[remark] == len(grid.header))
    return shares


def _holds_numbers(cells: Cells, reading: Reading) -> bool:
    """Whether a column is mostly numbers, so that words are out of place in it."""
    if reading.labels or reading.kind == "categories":
        return False
    first = cells[:HEADER_WITHIN]
    present = ~matches(first, rf"{missing_pattern(reading)}|^\s*#")
    return bool(2 * matches(first, FIGURE).sum() >= present.sum())


def _commented(first: Cells, numeric: bool) -> np.ndarray:
    """The rows that start with a #, or with a caption such as "Source:" in place of a number."""
    led = matches(first, r"^\s*(#|\pL+: )" if numeric else r"^\s*#")
    return led & ~matches(first, rf"^\s*{SHEET_ERROR}\s*$") if led.any() else led


def _misfits(grid: Grid) -> np.ndarray:
    """The rows with more cells than the header, or with fewer where only spaces part them."""
    if grid.separator == " ":
        return grid.widths != len(grid.header)
    beyond = [~matches(cells, _BLANK) for cells in grid.table.columns[len(grid.header) :]]
    return np.any([np.zeros(len(grid.table), bool), *beyond], axis=0)


def _note_passed(grid: Grid, rows: np.ndarray) -> None:
    for row in rows[:MAX_NOTED_LINES]:
        text = _text(grid, int(row))
        grid.notes.append(f"Line {grid.lines[row]:,} is not data and was passed over: {text}")
    if len(rows) > MAX_NOTED_LINES:
        grid.notes.append(f"There are {len(rows) - MAX_NOTED_LINES:,} more such lines.")


def _text(grid: Grid, row: int) -> str:
    texts = (as_shown(cells[row].as_py()) for cells in grid.table.columns)
    return " ".join(" ".join(texts).split())[:60]


def line(grid: Grid, row: int) -> str:
    return f"line {grid.lines[row]:,} ({_text(grid, row)})"


def choose_rows(rows: np.ndarray) -> str:
    first, last = rows[0] + 1, rows[-1] + 1
    return f"give --rows {first}:{last} (in Python, rows=({first}, {last}))"


def if_no_data(rows: np.ndarray, faulty: int) -> str:
    """The way past one of the rows, which may be a footer or, if it is the first, hold units."""
    if faulty:
        return f". If the table ends above it, {choose_rows(rows[:faulty])}"
    return f". If the data starts beneath it, {choose_rows(rows[1:])}" if len(rows) > 1 else ""
