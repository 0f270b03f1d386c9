"""Collinear regressors and perfect fits, exactly or up to the rounding of the data itself."""

from collections import defaultdict
from itertools import product

import numpy as np
from flint import fmpq

from symreg.data.columns import Column, Rows
from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.balls import Ball, Balls
from symreg.evaluation.sums import centred_sums
from symreg.evaluation.values import blocks
from symreg.fitting.solving.design import Design
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Term
from symreg.model.formula import column_names

MAX_NAMED = 6
_CROSSED = ". An interaction needs enough rows in each of its cells, and categories cross as a*b"

Noise = dict[tuple[int, int], fmpq]  # sums of products of the lines' rounding errors


def screened(design: Design, literal: bool) -> tuple[np.ndarray, bool]:
    """The exact Gram matrix, and whether the fit is perfect. Collinear columns are refused.

    A fit that is perfect but for rounding is made so. With `literal`, the data has no rounding.
    """
    gram = design.table.exact_gram
    spreads = (centred_sums(gram) if design.intercept else gram[1:, 1:]).diagonal()
    spreads = np.array([gram[0, 0], *spreads], object)
    noise = {} if literal else _noise_products(design, gram)
    x, y = list(range(len(gram))[design.columns]), len(gram) - 1
    for lines in (design.instruments, [*x, y]):
        if not lines:
            continue
        block = gram[np.ix_(lines, lines)]
        root = EXACT_ALGEBRA.whitening(block)
        place = _first_dependent(root, lines, noise)
        if place is not None and lines[place] != y:
            raise _collinear(design, block, root, lines[: place + 1], spreads)
    if place is None:
        return gram, False
    gram = gram.copy()
    if spreads[y] <= noise.get((y, y), 0):  # the response is constant
        level = gram[0, y] / gram[0, 0] if design.intercept else 0
        gram[y] = gram[:, y] = gram[0] * level
    inverse = EXACT_ALGEBRA.inverse(gram[np.ix_(x, x)])
    gram[y, y] = EXACT_ALGEBRA.product(gram[y:, x], inverse, gram[x, y:]).item()
    return gram, True


def _first_dependent(root: np.ndarray, lines: list[int], noise: Noise) -> int | None:
    """The first line of which no more is left than its rounding, once those before are removed."""
    places = {line: j for j, line in enumerate(lines)}
    errors = [(places[a], places[b], v) for (a, b), v in noise.items() if {a, b} <= places.keys()]
    for j, weights in enumerate(root.T):
        if not weights[j] or sum(weights[a] * weights[b] * v for a, b, v in errors) >= 1:
            return j
    return None


def _noise_products(design: Design, gram: np.ndarray) -> Noise:
    """Functions of one column, such as its powers, err together and as their spreads do."""
    crosses = centred_sums(gram) if design.intercept else gram[1:, 1:]
    families = defaultdict(list)
    for a, variable in enumerate(design.variables):
        names = column_names(variable)
        families[names if len(names) == 1 else a].append(a)
    products = {}
    for first, *others in families.values():
        noise = products[first, first] = _noise(design, design.variables[first]) * gram[0, 0]
        if others and crosses[first, first]:
            pairs = product([first, *others], repeat=2)
            products |= {(a, b): noise * crosses[a, b] / crosses[first, first] for a, b in pairs}
    return {(a + 1, b + 1): value for (a, b), value in products.items() if value}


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


def _collinear(
    design: Design, block: np.ndarray, root: np.ndarray, lines: list[int], spreads: np.ndarray
) -> SymregError:
    """The last of these lines is a combination of the others."""
    *before, line = lines
    j, labels, spread = len(before), design.labels, spreads[line]
    weights = EXACT_ALGEBRA.product(root[:j, :j], root[:j, :j].T, block[:j, j : j + 1])[:, 0]
    others = [
        repr(labels[other])
        for other, weight in zip(before, weights, strict=True)
        if other and weight**2 * spreads[other] * 10**16 > spread > 0
    ]
    hint = _CROSSED if _crosses_a_category(design, design.variables[line - 1]) else ""
    # Where much of its own spread is left, that spread is no more than rounding.
    if not others or 0 < root[j, j] ** 2 * spread < 1000:
        fault = "is the same in every row, so it cannot be told from the intercept"
        fault = fault if 0 in before else "is 0 in every row"
        return SymregError(f"{labels[line]!r} {fault}: remove it from the formula{hint}")
    if len(others) > MAX_NAMED:
        others[MAX_NAMED - 1 :] = [f"{len(others) - MAX_NAMED + 1} more"]
    return SymregError(
        f"{labels[line]!r} is collinear with {' and '.join(others)}, so their coefficients cannot "
        f"be told apart: remove one of them from the formula{hint}"
    )


def _crosses_a_category(design: Design, variable: Term) -> bool:
    columns = [design.sample.columns[name] for name in column_names(variable)]
    return len(columns) > 1 and any(each.level is not None for each in columns)
