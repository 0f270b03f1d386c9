"""Headings that could pass for data: years or column numbers, and a title among the rows."""

import re
from collections.abc import Sequence

import numpy as np

from symreg.data.arrow import Cells, keep, matches
from symreg.data.grid import HEADER_WITHIN, Grid

MAX_SUSPECTS = 20  # rows of each sort. Where there are more, they are the table's own habit
_YEAR = r"^\s*(19|20)\d\d\s*$"
_NUMBERED = r"^\s*[(\[]\d\d?[)\]]\s*$"


def second_headings(
    grid: Grid, data: np.ndarray, titles: np.ndarray, numeric: Sequence[int]
) -> np.ndarray:
    """A mask of the rows of `data` that head the rows beneath. `titles` have words only."""
    rows, found = np.flatnonzero(data), np.zeros(len(data), bool)
    table = keep(grid.table, data)
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)[:MAX_SUSPECTS]
    labels = _label_column(table.columns, numeric)
    unlabelled = [] if labels is None else np.flatnonzero(~matches(labels, r"\S")).tolist()
    if len(unlabelled) > min(MAX_SUSPECTS, len(rows) / 4):
        unlabelled = []
    for row in {*starts.tolist(), *unlabelled} - {len(rows) - 1}:
        bare = row in unlabelled
        after_a_gap = bare and row > 0 and row in starts
        found[rows[row]] = after_a_gap or _is_series([table[j] for j in numeric], row, bare)
    if labels is not None:
        for row in np.flatnonzero(titles[data])[:MAX_SUSPECTS]:
            found[rows[row]] |= _starts_again(labels, int(row))
    return found


def _label_column(columns: Sequence[Cells], numeric: Sequence[int]) -> Cells | None:
    """The first that is filled in, unless its numbers are fitted."""
    for j, cells in enumerate(columns):
        if j in numeric:
            break
        if matches(cells[:HEADER_WITHIN], r"\S").any():
            return cells
    return None


def _is_series(columns: Sequence[Cells], row: int, unlabelled: bool) -> bool:
    """Whether a row has years or counts its columns, in a way that the rows near it do not."""
    texts = [cells[row].as_py() for cells in columns]
    for form in (_YEAR, _NUMBERED, r"^\s*[1-9]\s*$") if unlabelled else (_YEAR, _NUMBERED):
        if len(texts) < 2 or not all(re.match(form, text) for text in texts):
            continue
        if form != _YEAR and len(set(texts)) < len(texts):
            return False
        near = [cells[max(row - HEADER_WITHIN, 0) : row + HEADER_WITHIN] for cells in columns]
        alike = np.array([matches(cells, form) for cells in near])
        # Several tables have several such rows. A column of years has them in other rows too.
        in_all = alike.all(axis=0)
        return bool((alike == in_all).all() and in_all.sum() <= max(in_all.size / 4, 1))
    return False


def _starts_again(labels: Cells, row: int) -> bool:
    """Whether labels that were all different come round again beneath a row, and its own not."""
    above, beneath = labels[:row].to_pylist(), labels[row + 1 : 2 * row + 2].to_pylist()
    distinct = set(above)
    return (
        1 < len(distinct) == row and beneath[0] in distinct and labels[row].as_py() not in beneath
    )
