"""The means and centred sums of products of some variables: in floats, or exactly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from operator import add
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from symreg.evaluation import exact
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.elimination import eliminate, invert_fractions
from symreg.evaluation.values import BLOCK, blocks
from symreg.kernel.numbers import rational

_LINE = 8  # floats in a cache line


class Source(NamedTuple):
    """`block` gives the variables on some rows, and the weights there or None."""

    block: Callable[[Arithmetic, slice], tuple[Sequence[Any], Any]]
    n: int
    centred: bool


class Sums(NamedTuple):
    """A variable's mean is its shift plus its drift, which keeps digits that one float would lose.

    `gram` is the lower triangle of the sums of products, row by row, centred if the source is.
    """

    weight: Any
    shifts: Sequence[Any]
    drifts: Sequence[Any]
    gram: Sequence[Any]

    def known(self) -> list[Any]:
        """The total weight, the means and the sums of products."""
        return [self.weight, *map(add, self.shifts, self.drifts), *self.gram]

    def subset(self, places: Sequence[int]) -> Sums:
        gram = [self.gram[entry(places[a], places[b])] for a, b in pairs(len(places))]
        shifts, drifts = ([part[j] for j in places] for part in (self.shifts, self.drifts))
        return Sums(self.weight, shifts, drifts, gram)

    def map(self, change: Callable[[Any], Any]) -> Sums:
        shifts, drifts, gram = (list(map(change, part)) for part in self[1:])
        return Sums(change(self.weight), shifts, drifts, gram)


@cache
def pairs(count: int) -> list[tuple[int, int]]:
    return [(a, b) for a in range(count) for b in range(a + 1)]


def entry(a: int, b: int) -> int:
    """Where a pair stands in a lower triangle."""
    return a * (a + 1) // 2 + b if a >= b else entry(b, a)


def square(triangle: Sequence[Any], count: int) -> list[list[Any]]:
    return [[triangle[entry(a, b)] for b in range(count)] for a in range(count)]


class Products(NamedTuple):
    """The lower triangle of the weighted sums of products of 1 and the shifted variables."""

    shifts: Sequence[Any]
    triangle: Sequence[Any]
    centred: bool

    def sums(self) -> Sums:
        triangle, weight = self.triangle, self.triangle[0]
        totals, _, places = _layout(len(self.shifts))
        drifts = [triangle[j] / weight for j in totals]
        if self.centred:
            gram = [triangle[j] - triangle[total] * drifts[b] for j, total, b in places]
        else:
            gram = [triangle[j] for j, _, _ in places]
        return Sums(weight, self.shifts, drifts, gram)

    def squares(self) -> list[Any]:
        """Of each shifted variable. Rounding errors go with these, not with the centred sums."""
        return [self.triangle[j] for j in _layout(len(self.shifts))[1]]


@cache
def _layout(count: int) -> tuple[list[int], list[int], list[tuple[int, int, int]]]:
    """Where Products keeps each variable's total and square, and each pair's product."""
    totals = [entry(a + 1, 0) for a in range(count)]
    squares = [entry(a + 1, a + 1) for a in range(count)]
    return totals, squares, [(entry(a + 1, b + 1), totals[a], b) for a, b in pairs(count)]


def float_products(source: Source, transform: np.ndarray | None = None) -> tuple[Products, Any]:
    """One pass, after subtracting a row from near the start. With leading axes, entries are arrays.

    Also gives each block's own sums, which change if the data does. Call it under np.errstate.
    """
    spans = blocks(source.n)
    ordered = len(spans) > 1
    parts: list[list[Any]] = []
    lines: list[np.ndarray] = []
    for rows in spans:
        variables, weights = source.block(FLOATS, rows)
        length = rows.stop - rows.start
        if not parts:
            batch, middle = variables[0].shape[:-1], length // 2
            shifts = [
                (v[..., middle, None] if batch else v.item(middle)) if source.centred else 0.0
                for v in variables
            ]
            buffer = _buffer((len(variables) + 1, *batch), length + 1)
        if not parts or lines[0].shape[-1] != length:
            lines = [buffer[j, ..., :length] for j in range(len(buffer))]
        for j, variable in enumerate(variables):
            np.subtract(variable, shifts[j], lines[j + 1])
        final = lines if transform is None else list(transform @ buffer[:, :length])
        parts.append(_block_sums(final, weights, ordered))
    record = np.array(parts, float)
    # NumPy adds pairwise only along the last axis.
    totals = record.T.copy().sum(-1).T[:-1] if ordered else record[0]
    triangle = list(totals[..., None]) if batch else totals.tolist()
    return Products(shifts, triangle, source.centred), record


def _block_sums(lines: list[np.ndarray], weights: np.ndarray | None, ordered: bool) -> list[Any]:
    """The first line is 1. With `ordered`, a last sum shows an exchange of rows too."""
    batch, length = lines[0].shape[:-1], lines[0].shape[-1]
    dot: Any = np.vecdot if batch else np.ndarray.dot
    if weights is None:
        left, sums = lines, [np.full(batch, length) if batch else length]
    else:
        left, sums = [line * weights for line in lines], [weights.sum(-1)]
    sums += [dot(left[a], lines[b]) for a, b in pairs(len(lines))[1:]]
    if ordered:
        sums.append(dot(lines[-1], _ramp()[:length]))
    return sums


def _buffer(shape: tuple[int, ...], length: int) -> np.ndarray:
    """Its first row is 1. Long rows start on a cache line, which BLAS reads twice as fast."""
    if length < 2048:
        buffer = np.empty((*shape, length))
    else:
        spare = np.empty((*shape, (length // _LINE + 2) * _LINE))
        buffer = spare[..., -spare.ctypes.data // spare.itemsize % _LINE :]
    buffer[0] = 1
    return buffer


@cache
def _ramp() -> np.ndarray:
    (row,) = _buffer((1,), BLOCK)
    return np.sqrt(np.arange(len(row)), out=row)


def refined_sums(source: Source, first: Products) -> Sums:
    """A second pass, on each variable less what the first says that those before it explain.

    Nothing cancels in those sums, and the change of variables is undone in fractions.
    """
    count = len(first.shifts) + 1
    skipped = 0 if source.centred else 1
    matrix = [row[skipped:] for row in square(first.triangle, count)[skipped:]]
    transform = np.eye(count)
    transform[skipped:, skipped:] = eliminate(matrix, 1e-12).transform
    with np.errstate(all="ignore"):
        second, _ = float_products(source, transform)
    undo = fmpq_mat(invert_fractions(_fractions(transform.tolist()).tolist()))
    table = undo * _fractions(square(second.triangle, count)) * undo.transpose()
    shifts = list(map(rational, second.shifts))
    return Products(shifts, [table[pair] for pair in pairs(count)], source.centred).sums()


def _fractions(matrix: list[list[float]]) -> fmpq_mat:
    return fmpq_mat([list(map(rational, row)) for row in matrix])


def exact_sums(source: Source) -> Sums:
    parts = []
    for rows in blocks(source.n):
        variables, weights = source.block(exact.EXACT, rows)
        table = [exact.Binary(np.ones(rows.stop - rows.start), fmpq(1)), *variables]
        weighted = table if weights is None else [vector * weights for vector in table]
        parts.append(exact.products(table, weighted))
    triangle = [sum(column) for column in zip(*parts, strict=True)]
    return Products([fmpq(0)] * len(variables), triangle, source.centred).sums()
