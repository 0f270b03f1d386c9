"""Which variables add something to those before them, from their sums of products."""

import decimal
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from flint import fmpq, fmpq_mat

from symreg.kernel.numbers import rational

DIGITS = 200
MAX_EXACT_INVERSE = 12
NOTHING = Decimal("1e-100")  # a share of a sum of squares that rounding a logarithm may make
_LONG = decimal.Context(DIGITS, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)


class Elimination(NamedTuple):
    """Row a of `transform` makes variable a less what the kept ones before it explain.

    `shares` is the part of each one's sum of squares that then remains.
    """

    transform: list[list[Any]]
    shares: list[Any]
    kept: list[int]


def eliminate(
    gram: Sequence[Sequence[Any]], least: Any, noise: Callable[[list[Any]], Any] | None = None
) -> Elimination:
    """A variable is kept if more than the `least` share, and than its row's `noise`, remains."""
    count = len(gram)
    rows = [[*row, *(int(a == b) for b in range(count))] for a, row in enumerate(gram)]
    shares, kept = [], []
    for a, own in enumerate(rows):
        shares.append(own[a] / gram[a][a] if gram[a][a] else 0)
        if shares[a] > least and (noise is None or own[a] > noise(own[count:])):
            kept.append(a)
            for row in rows[a + 1 :]:
                factor, changed = row[a] / own[a], slice(a, count + a + 1)
                row[changed] = [
                    x - factor * y for x, y in zip(row[changed], own[changed], strict=True)
                ]
    return Elimination([row[count:] for row in rows], shares, kept)


def eliminate_fractions(
    gram: Sequence[Sequence[fmpq]], least: float = 0, noise: Mapping[tuple[int, int], fmpq] = {}
) -> Elimination:
    """In long decimals, as fractions would grow. `noise` is a sparse Gram matrix of errors."""
    with decimal.localcontext(_LONG):
        errors = [(a, b, _decimal(value)) for (a, b), value in noise.items()]
        return eliminate(
            [list(map(_decimal, row)) for row in gram],
            max(Decimal(least), NOTHING),
            lambda row: sum(row[a] * row[b] * value for a, b, value in errors),
        )


def invert(matrix: Sequence[Sequence[Any]], number: Callable[[int], Any]) -> list[list[Any]]:
    """Gauss-Jordan in place, in any kind of number. No row of a Gram matrix needs an exchange."""
    rows = [list(row) for row in matrix]
    for j, own in enumerate(rows):
        pivot, own[j] = own[j], number(1)
        own[:] = [entry / pivot for entry in own]
        for row in (row for row in rows if row is not own):
            factor, row[j] = row[j], number(0)
            row[:] = [entry - factor * other for entry, other in zip(row, own, strict=True)]
    return rows


def invert_fractions(matrix: Sequence[Sequence[fmpq]]) -> list[list[fmpq]]:
    """Exactly, or if it is large in long decimals."""
    if len(matrix) <= MAX_EXACT_INVERSE:
        return fmpq_mat(list(map(list, matrix))).inv().tolist()
    with decimal.localcontext(_LONG):
        inverse = invert([list(map(_decimal, row)) for row in matrix], Decimal)
    return [list(map(rational, row)) for row in inverse]


def _decimal(value: fmpq) -> Decimal:
    return Decimal(int(value.p)) / int(value.q)
