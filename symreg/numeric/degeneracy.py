"""Collinear regressors and perfect fits, exactly or up to the rounding of the data itself."""

from collections.abc import Sequence

import numpy as np
from flint import fmpq

from symreg.errors import SymregError
from symreg.kernel.terms import Term
from symreg.model.formula import column_names
from symreg.numeric.balls import Ball, Balls
from symreg.numeric.columns import Column, Rows
from symreg.numeric.design import Design
from symreg.numeric.elimination import NOTHING, Elimination, eliminate_fractions
from symreg.numeric.exact import EXACT, fraction
from symreg.numeric.solution import Solution
from symreg.numeric.steps import step
from symreg.numeric.sums import Sums, entry, square
from symreg.numeric.values import blocks


def screened(design: Design, sums: Sums, literal: bool) -> Sums:
    """Refuse collinear regressors, and make a fit that is perfect but for rounding perfect.

    With `literal`, the data is taken to have no rounding.
    """
    k = len(design.variables) - 1
    noises = [fmpq(0) if literal else _noise(design, v) * sums.weight for v in design.variables]
    gram = square(sums.gram, k)
    one_column = design.polynomial and gram[0][0] > noises[0]  # rounding moves all its powers alike
    found = eliminate_fractions(gram, noises=() if one_column else noises[:k])
    if len(found.kept) < k:
        raise _collinear(design, gram, found)

    regression = design.shape
    solution = Solution(regression, EXACT, design.sample.n, sums)
    total, explained = (solution[step(ss)] for ss in (regression.ss_total, regression.ss_explained))
    if total <= noises[k]:
        return sums._replace(gram=[*sums.gram[: entry(k, 0)], *[fmpq(0)] * (k + 1)])
    if design.polynomial:  # its coefficients cancel, so take the curve's typical slope
        passed_on = noises[0] * explained / gram[0][0]
    else:
        slopes = (solution[step(slope)] for slope in regression.slopes)
        passed_on = sum(slope**2 * noise for slope, noise in zip(slopes, noises, strict=False))
    perfect = total - explained <= noises[k] + passed_on + total * fraction(NOTHING)
    return sums._replace(gram=[*sums.gram[:-1], explained]) if perfect else sums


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
    return (2 * fraction(typical)) ** 2


def _is_exact(column: Column) -> bool:
    """Integers and fractions are, and so are whole floats whose neighbours are not whole."""
    if column.values.dtype.kind != "f":
        return True
    parts = (column.floats(rows) for rows in blocks(len(column.values)))
    limit = 2 / column.resolution
    return all(np.all((np.rint(part) == part) & (np.abs(part) < limit)) for part in parts)


def _collinear(design: Design, gram: Sequence[Sequence[fmpq]], found: Elimination) -> SymregError:
    a = next(a for a in range(len(gram)) if a not in found.kept)
    labels, weights = design.labels, list(map(fraction, found.transform[a]))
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
