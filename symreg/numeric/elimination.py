"""Which variables add something to those before them, from their sums of products."""

import decimal
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

from flint import fmpq

DIGITS = 200
NOTHING = Decimal(
    "1e-100"
)  # a share of a sum of squares that is within the rounding of a logarithm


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
    gram: Sequence[Sequence[fmpq]], least: float = 0, noises: Sequence[fmpq] = ()
) -> Elimination:
    """In long decimals, as fractions would grow. `noises` is each variable's own sum of squares."""
    with decimal.localcontext(
        decimal.Context(DIGITS, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX)
    ):
        own = list(map(_decimal, noises))
        return eliminate(
            [list(map(_decimal, row)) for row in gram],
            max(Decimal(least), NOTHING),
            lambda row: sum(weight**2 * noise for weight, noise in zip(row, own, strict=False)),
        )


def _decimal(value: fmpq) -> Decimal:
    return Decimal(int(value.p)) / int(value.q)
