"""The sums of products of some variables: in floats, or exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from symreg.errors import SymregError
from symreg.evaluation import exact
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.values import BLOCK, blocks
from symreg.kernel.caching import cached

# The values in a block, which should stay in the cache, and its least rows, or the time goes to
# Python. A short table would spend more on fresh pages for a large block than on its sums.
LONG_TABLE, SHORT_TABLE = (2**17, 2048), (2**15, 1024)
FEW_LINES, SHORT_LINE = 6, 500  # BLAS multiplies few long lines quicker one by one
_RAMP = np.sqrt(np.arange(1, BLOCK + 1))

Read = Callable[[Arithmetic, slice], tuple[Sequence[Any], Any]]  # variables, and weights or None


class Table:
    """A line of ones, and a line for each variable less its shift. It is read block by block.

    A shift is a typical value, so that the sums lose no digits to a large mean. It is 0 unless
    the table is `centred`. If the data is `borrowed`, every pass checks that it has not changed.
    In floats, the variables may have leading axes for a batch.
    """

    def __init__(self, read: Read, n: int, count: int, centred: bool, borrowed: bool = False):
        self.read, self.n, self.centred, self.borrowed = read, n, centred, borrowed
        values, least = LONG_TABLE if n > BLOCK else SHORT_TABLE
        self.spans = blocks(n, min(max(values // (count + 1), least), BLOCK))
        self.shifts: Any = None  # until the first block is read
        self._whole: tuple[np.ndarray, np.ndarray | None] | None = None  # if it is one block
        self._checksums: dict[tuple[int, int], int] = {}

    def block(self, span: slice) -> tuple[np.ndarray, np.ndarray | None]:
        """The lines and the weights on some rows. They must not be written to."""
        if self._whole is not None and span == self.spans[0]:
            return self._whole
        variables, weights = self.read(FLOATS, span)
        length = span.stop - span.start
        if self.shifts is None:
            self.shifts = _typical(variables, length, self.centred)
        lines = np.empty((len(variables) + 1, *self.shifts.shape[1:], length))
        lines[0] = 1
        shifts = self.shifts.tolist() if self.shifts.ndim == 1 else self.shifts[..., None]
        for j, variable in enumerate(variables):
            np.subtract(variable, shifts[j], lines[j + 1])
        if self.borrowed:
            self._check(span, lines[1:], weights)
        elif length == self.n:
            self._whole = lines, weights
        return lines, weights

    @cached
    @np.errstate(all="ignore")
    def gram(self) -> np.ndarray:
        """The weighted sums of products of the lines, with any batch on the last axes."""
        total = lost = 0
        for lines, weights in map(self.block, self.spans):
            part = _products(lines if weights is None else lines * np.sqrt(weights))
            if len(self.spans) == 1:
                return part
            # Kahan's summation, so that the error does not grow with the number of blocks.
            before, part = total, part - lost
            total = before + part
            lost = (total - before) - part
        return np.asarray(total)

    @cached
    def exact_gram(self) -> np.ndarray:
        total = fmpq_mat(*self.gram.shape)
        self.check_unchanged()
        for span in blocks(self.n):
            lines, weights = self._exact_block(span)
            weighted = lines if weights is None else [line * weights for line in lines]
            total += exact.products(lines, weighted, span.stop - span.start)
        raw, shifts = np.array(total.tolist(), object), self._exact_shifts
        half = raw - np.outer(shifts, raw[0])
        return half - np.outer(half[:, 0], shifts)

    def combine_exactly(self, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """For each column of weights, the part of that combination which is in the chosen lines.

        The ones must be among them. It is rounded only at the end.
        """
        unshifted = weights[chosen].T.copy()
        unshifted[:, 0] -= self._exact_shifts[chosen] @ weights[chosen]
        matrix, parts = fmpq_mat(unshifted.tolist()), []
        for span in blocks(self.n):
            lines, _ = self._exact_block(span)
            parts.append(exact.combinations(matrix, [lines[j] for j in chosen]))
        return np.hstack(parts)

    def exact_row(self, row: int) -> tuple[np.ndarray, fmpq]:
        """The lines and the weight there."""
        lines, weights = self._exact_block(slice(row, row + 1))
        values = np.array([exact.EXACT.total(line, 1) for line in lines], object)
        weight = fmpq(1) if weights is None else exact.EXACT.total(weights, 1)
        return values - self._exact_shifts, weight

    def check_unchanged(self) -> None:
        """Call this before reading the rows in any other way than by `block`."""
        if self.borrowed:
            with np.errstate(all="ignore"):
                for span in self.spans:
                    self.block(span)

    @property
    def _exact_shifts(self) -> np.ndarray:
        return EXACT_ALGEBRA.array([0, *self.shifts.tolist()])

    def _exact_block(self, span: slice) -> tuple[list[exact.Vector], Any]:
        variables, weights = self.read(exact.EXACT, span)
        return [exact.Binary(np.ones(span.stop - span.start), fmpq(1)), *variables], weights

    def _check(self, span: slice, lines: np.ndarray, weights: np.ndarray | None) -> None:
        ramp = _RAMP[: lines.shape[-1]]  # which shows an exchange of rows too
        checksum = hash(np.vecdot(lines, ramp if weights is None else ramp * weights).tobytes())
        if self._checksums.setdefault((span.start, span.stop), checksum) != checksum:
            raise SymregError(
                "the data has changed since it was fitted, and was too large for the fit to copy: "
                "fit it again, or give fit a copy"
            )


def _typical(variables: Sequence[np.ndarray], length: int, centred: bool) -> np.ndarray:
    """The median of a few rows, which is one of the values, and no outlier."""
    step = length // 9 + 1
    some = np.array([variable[..., ::step] for variable in variables])
    if not centred:
        return np.zeros(some.shape[:-1])
    some.sort()
    return some[..., some.shape[-1] // 2]


def _products(lines: np.ndarray) -> np.ndarray:
    if lines.ndim == 2 and (len(lines) > FEW_LINES or lines.shape[1] < SHORT_LINE):
        return lines @ lines.T
    dot: Any = np.ndarray.dot if lines.ndim == 2 else np.vecdot
    products, each = np.empty((len(lines), *lines.shape[:-1])), list(lines)
    for a, b in pairs(len(lines)):
        products[a, b] = products[b, a] = dot(each[a], each[b])
    return products


def combine(weights: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A combination of the lines for each row of weights."""
    if len(lines) > FEW_LINES or lines.shape[1] < SHORT_LINE:
        return weights @ lines
    return (weights[:, None] @ lines)[:, 0]


def centred_sums(gram: np.ndarray) -> np.ndarray:
    """Of the variables, from the sums of products of a table's lines."""
    return gram[1:, 1:] - gram[1:, :1] * (gram[:1, 1:] / gram[:1, :1])


def sample_sums(gram: np.ndarray, shifts: np.ndarray, centred: bool) -> list[Any]:
    """The total weight, the means, and the lower triangle of the sums of products."""
    crosses = centred_sums(gram) if centred else gram[1:, 1:]
    means = shifts + gram[0, 1:] / gram[0, 0]
    return [gram[0, 0], *means, *(crosses[pair] for pair in pairs(len(means)))]


@cache
def pairs(count: int) -> list[tuple[int, int]]:
    return [(a, b) for a in range(count) for b in range(a + 1)]
