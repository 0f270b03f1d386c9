"""A row that holds sums or other statistics of other rows, found by arithmetic in any language.

A real row can agree with a sum or a mean by chance, so each agreement is weighed by that chance.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial
from math import prod
from typing import NamedTuple

import numpy as np

from symreg.data.arrow import Cells
from symreg.data.columns import Column
from symreg.data.subtotals import find_subtotal

LAST_ROWS = 6  # a block of summaries may have a count, extremes and a spread beside a mean
NEARBY = 200  # rows that show how a column's values and labels are usually written
MAX_ROUNDING = 0.05  # of a column's range: a greater miss is no rounding
CLEAR = 1.5  # times every other value: the sum of three rows or more is usually so much larger
# The chance below which agreement counts: for a row with a label of its own, for one without,
# for a table's only column, and for a labelled sum that is clear of the other values.
LABELLED, UNLABELLED, ALONE, FAR = 0.03, 0.01, 0.001, 0.1
_FINEST = 1e-14  # of the largest value, so that sums in these units fit in 64 bits
GROUPED_WITHIN = 5000  # rows, in which subtotals are looked for
_STATISTICS = (np.median, np.min, np.max, len, partial(np.std, ddof=1))


class Summary(NamedTuple):
    """A row, which sums up the other rows above `end`, or a group of rows if `end` is 0."""

    row: int
    end: int


class _Agreement(NamedTuple):
    chance: float = 1.0  # of a real value being so near to the sum or the mean
    clear: bool = False  # it is a sum, far above the other values


class _Figures:
    """A column of numbers, with its running sums."""

    def __init__(self, column: Column) -> None:
        values = column.floats(slice(None))
        self.known = np.isfinite(values) & ~column.gaps()
        self.values = values if self.known.all() else np.where(self.known, values, 0)
        self.sums = np.cumsum(self.values)
        first = self.values[:NEARBY]
        self.place = max(min(map(_last_place, set(first))), _FINEST * np.abs(self.values).max())

    def peaks(self) -> list[int]:
        """The rows that are clear of all above them, as a subtotal is, and then the largest."""
        sizes = np.abs(self.values)
        largest = int(sizes.argmax())
        highest = np.maximum.accumulate(sizes[:largest])
        return [*1 + np.flatnonzero(sizes[1 : largest + 1] > CLEAR * highest)[:NEARBY], largest]

    def agreement(self, row: int, end: int) -> _Agreement | None:
        """None if the column has too little to say."""
        among = self.known[:end].copy()
        among[row : row + 1] = False
        value, count = self.values[row], np.count_nonzero(among)
        if not self.known[row] or count < max(2, end / 2):
            return None
        total = self.sums[end - 1] - (value if row < end else 0)
        nearby = np.append(self.values[:end][-NEARBY:], value)
        place = min(map(_last_place, nearby))
        for target, rounding in ((total, place * count**0.5), (total / count, place / count**0.5)):
            miss = abs(value - target)
            if miss > _last_place(value) / 2 + rounding:
                continue
            others = self.values[:end][among]
            reach = max(others.max(), value) - min(others.min(), value)
            if not reach:
                return None
            # In a series of dilutions, every row is nearly the sum of those above it.
            doubling = np.allclose([others[-1], value], 2 * others[-2:], rtol=0.05, atol=0)
            if miss <= MAX_ROUNDING * reach and not doubling:
                step = place * abs(np.gcd.reduce(np.rint(nearby / place).astype(int)))
                as_near = np.mean(np.abs(others - target) <= miss + step / 4)
                chance = min(max((2 * miss + step) / reach, as_near), 1)
                clear = count > 2 and abs(value) > CLEAR * np.abs(others).max()
                return _Agreement(chance, bool(clear))
        return self._with_gaps_filled(row, end, among)

    def _with_gaps_filled(self, row: int, end: int, among: np.ndarray) -> _Agreement:
        """A total may count values that were withheld, each no larger than the largest shown."""
        others, value = self.values[:end][among], self.values[row]
        excess, withheld = value - others.sum(), np.count_nonzero(~self.known[:end])
        largest = others.max()
        if len(others) > 2 and value > CLEAR * largest and 0 < excess <= withheld * largest:
            return _Agreement(min((excess + self.place) / value, 1))
        return _Agreement()

    def statistic_chances(self, rows: range, data: slice) -> np.ndarray:
        """For each row and statistic, the chance of being that of the data, or NaN if it is not."""
        others = self.values[data][self.known[data]]
        chances = np.full((len(rows), len(_STATISTICS)), np.nan)
        if len(others) < 4 or not (reach := np.ptp(others)):
            return chances
        targets = np.array([statistic(others) for statistic in _STATISTICS])
        for j, value in enumerate(self.values[rows]):
            width = min(_last_place(value), self.place)
            chance = max(width / reach, np.mean(np.abs(others - value) <= width / 2))
            chances[j, np.abs(targets - value) <= width * 0.501] = chance
        return chances


def _last_place(value: float) -> float:
    """The worth of the last digit shown, of at most 12, as sums in floats are no better."""
    return 10.0 ** int(Decimal(f"{value:.12g}").as_tuple().exponent)


@np.errstate(all="ignore")
def find_summary(
    used: Sequence[Column], witnesses: Sequence[Column], labels: Sequence[Cells], foot: int
) -> Summary | None:
    """Among the rows that would be fitted. `labels` are the unused columns, and `witnesses` are
    those of them that hold numbers. `foot` is the row after the last blank one, or 0.
    """
    columns, n = [*used, *witnesses], len(used[0].values)
    if n <= 3:  # the sum of two rows is often the next value, as in 1, 2, 3
        return None
    figures = [_Figures(column) for column in columns if column.reading.kind != "dates"]
    left_out = np.any([column.gaps() for column in used], axis=0)
    candidates = (each for each in _candidates(figures, n) if not left_out[each.row])
    found = next((each for each in candidates if _is_summary(each, n, figures, labels)), None)
    if found or not figures:
        return found
    values = np.array([column.values[:GROUPED_WITHIN] for column in figures])
    places = np.array([column.place for column in figures])
    if (row := find_subtotal(values, places, ~left_out[:GROUPED_WITHIN])) is not None:
        return Summary(row, 0)
    return _other_statistics(figures, labels, ~left_out, foot)


def _other_statistics(
    figures: Sequence[_Figures], labels: Sequence[Cells], fitted: np.ndarray, foot: int
) -> Summary | None:
    """Medians, extremes, counts or spreads, in the first row or in a block of the last rows.

    Real rows tie with these too, so the block must be set apart, by a blank row or by its labels.
    """
    n = len(fitted)
    blocks = [(range(end, n), slice(end)) for end in range(max(n - LAST_ROWS, 4), n)]
    for rows, data in [*blocks, (range(1), slice(1, n))]:
        row, end = rows[0], data.stop
        apart = 0 < foot == row
        # Sorted data ends with its extreme, which the next row may well repeat.
        repeats = sum(each.values[row] == each.values[row - 1 if row else 1] for each in figures)
        labelled = any(_novelty(cells, row, end) for cells in labels)
        if not (apart or (labelled and 2 * repeats <= len(figures))):
            continue
        chances = np.array([column.statistic_chances(rows, data) for column in figures])
        agreed = 2 * np.isfinite(chances).sum(axis=0) > len(figures)
        each_statistic = np.where(agreed, np.nanprod(chances, axis=0), 1).min(axis=0)
        every_row = agreed.any(axis=1).all()
        limit = LABELLED if apart and every_row else ALONE
        if fitted[rows].any() and (apart or every_row) and each_statistic.prod() < limit:
            return Summary(row, end)
    return None


def _is_summary(
    candidate: Summary, n: int, figures: Sequence[_Figures], labels: Sequence[Cells]
) -> bool:
    row, end = candidate
    novelties = [novelty for cells in labels if (novelty := _novelty(cells, row, end))]
    if not (novelties or end == n or max(n - 2, 3) <= row == end):
        return False  # without a label, only the first, the last two and the largest are suspected
    found = [each for column in figures if (each := column.agreement(row, end))]
    at_an_end = n - LAST_ROWS <= end <= row or row == 0
    if not (at_an_end or any(each.clear for each in found)):
        return False
    # The further from the last row, the more places there were to find one that agrees.
    doubt = (min(n - end, LAST_ROWS) ** 2 or LAST_ROWS) * min(novelties, default=1)
    if novelties and any(each.clear and doubt * each.chance < FAR for each in found):
        return True  # the other columns may be rates, which have no sum
    chances = [each.chance for each in found if each.chance < 1]
    limit = ALONE if len(chances) == 1 else LABELLED if novelties else UNLABELLED
    return 2 * len(chances) > len(found) and doubt * prod(chances) < limit


def _candidates(figures: Sequence[_Figures], n: int) -> Iterator[Summary]:
    """Each peak and each of the last rows, with the rows above; a first or largest, with all."""
    peaks = [column.peaks() for column in figures]
    yield from (Summary(row, row) for row in sorted({int(row) for each in peaks for row in each}))
    for end in range(max(n - LAST_ROWS, 2), n):
        yield from (Summary(row, end) for row in range(end, n))
    yield from (Summary(row, n) for row in sorted({0, *(each[-1] for each in peaks)}))


def _novelty(labels: Cells, row: int, end: int) -> float | None:
    """The chance of a label unlike the others, or None if the row's is like one of them."""
    start = max(end - NEARBY, 0)
    others = [text for j, text in enumerate(labels[start:end].to_pylist(), start) if j != row]
    shapes = set(map(_shape, others))
    return (
        None if not others or _shape(labels[row].as_py()) in shapes else len(shapes) / len(others)
    )


def _shape(label: str) -> str:
    """Labels that differ only in a number or a single letter are alike."""
    return re.sub(r"[-+]?\d[-+\d.,e]*|\b[A-Za-z]\b", "0", label.strip())
