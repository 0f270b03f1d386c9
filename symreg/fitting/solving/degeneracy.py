"""Collinear regressors and perfect fits, exactly or up to the rounding of the data itself."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

import numpy as np
from flint import fmpq

from symreg.data.columns import Column, Rows
from symreg.errors import SymregError
from symreg.evaluation.balls import Ball, Balls
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.elimination import Elimination, eliminate_fractions
from symreg.evaluation.exact import EXACT
from symreg.evaluation.sums import Sums, entry, square
from symreg.evaluation.values import blocks
from symreg.fitting.solving.design import Design
from symreg.fitting.solving.solution import Solution
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Term
from symreg.model.formula import column_names

Gram = Sequence[Sequence[fmpq]]


def screened(design: Design, sums: Sums, literal: bool) -> Sums:
    """Refuse collinear regressors, and make a fit that is perfect but for rounding perfect.

    With `literal`, the data is taken to have no rounding.
    """
    regression, k = design.shape, len(design.variables) - 1
    gram = square(sums.gram, k + 1)
    noise = {} if literal else _noise_products(design, gram, sums.weight)
    found = eliminate_fractions(gram, noise=noise)
    if found.kept[:k] != list(range(k)):
        raise _collinear(design, gram, found)
    if k in found.kept:
        return sums
    if gram[k][k] <= noise.get((k, k), 0):
        return sums._replace(gram=[*sums.gram[: entry(k, 0)], *[fmpq(0)] * (k + 1)])
    explained = Solution(regression, EXACT, design.sample.n, sums)[
        compile_term(regression.ss_explained)
    ]
    return sums._replace(gram=[*sums.gram[:-1], explained])


def _noise_products(design: Design, gram: Gram, weight: fmpq) -> dict[tuple[int, int], fmpq]:
    """The sums of products of the variables' rounding errors.

    Functions of one column, such as its powers, err together and in proportion to their spreads.
    """
    families = defaultdict(list)
    for a, variable in enumerate(design.variables):
        names = column_names(variable)
        families[names if len(names) == 1 else a].append(a)
    products = {}
    for first, *others in families.values():
        noise = products[first, first] = _noise(design, design.variables[first]) * weight
        if others and gram[first][first]:
            pairs = product([first, *others], repeat=2)
            products |= {(a, b): noise * gram[a][b] / gram[first][first] for a, b in pairs}
    return products


class _Coarse(Balls):
    """Reads a value as anything that would round to it."""

    def read(self, column: Column, rows: Rows) -> Ball:
        values = column.floats(rows)
        return Ball(values, np.abs(values) * column.resolution / 2)


@np.errstate(all="ignore")
def _noise(design: Design, variable: Term) -> fmpq:
    """The square of a variable's typical rounding error, with room for a few operations."""
    sample = design.sample
    if all(_is_exact(sample.columns[name]) for name in column_names(variable)):
        return fmpq(0)
    errors = (sample.variable(_Coarse(), variable, rows).error for rows in blocks(sample.n))
    typical = sum(float(np.sum(e / sample.n, where=np.isfinite(e))) for e in errors)
    return (2 * rational(typical)) ** 2


def _is_exact(column: Column) -> bool:
    """Integers and fractions are, and so are whole floats whose neighbours are not whole."""
    if column.values.dtype.kind != "f":
        return True
    parts = (column.floats(rows) for rows in blocks(len(column.values)))
    limit = 2 / column.resolution
    return all(np.all((np.rint(part) == part) & (np.abs(part) < limit)) for part in parts)


def _collinear(design: Design, gram: Gram, found: Elimination) -> SymregError:
    a = next(a for a in range(len(gram)) if a not in found.kept)
    labels, weights = design.labels, list(map(rational, found.transform[a]))
    others = [b for b in range(a) if weights[b] ** 2 * gram[b][b] * 10**16 > gram[a][a] > 0]
    if not others or found.shares[a] > 0.001:
        fault = "is the same in every row, so it cannot be told from the intercept"
        fault = fault if design.shape.intercept else "is 0 in every row"
        return SymregError(f"{labels[a]!r} {fault}: remove it from the formula")
    names = " and ".join(repr(labels[b]) for b in others)
    return SymregError(
        f"{labels[a]!r} is collinear with {names}, so their coefficients cannot be told apart: "
        "remove one of them from the formula"
    )
