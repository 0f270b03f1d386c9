"""A fit's rows in orthonormal coordinates, in which floats are enough whatever the data.

Residuals, leverages, robust variances and diagnostics depend only on what the regressors span.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from symreg.evaluation.algebra import EXACT_ALGEBRA, Algebra
from symreg.evaluation.arithmetic import FLOATS, ROUNDING
from symreg.evaluation.exact import EXACT
from symreg.evaluation.sums import Table, combine
from symreg.fitting.solving.accuracy import ImpreciseError
from symreg.fitting.solving.design import Design
from symreg.kernel.caching import cached

ROW_ERROR = 1e-10  # of one residual or leverage
NEARLY_ONE = 1e-4  # a leverage so near to 1 is computed exactly, since 1 − h cancels
ONE_IN_FLOATS, ONE_EXACTLY = 1e-11, 1e-80  # one so near is 1


class Combination:
    """Combinations of a table's lines, one for each column of `weights`.

    They are formed in floats, unless they `cancel`. Then they are formed exactly, and kept.
    """

    def __init__(self, table: Table, weights: np.ndarray, cancel: bool) -> None:
        self.table, self.weights, self.cancel = table, weights, cancel

    def block(self, span: slice) -> tuple[np.ndarray, np.ndarray | None]:
        """With the weights of the rows, if they have any."""
        lines, row_weights = self.table.block(span)
        return self._exact[:, span].copy() if self.cancel else combine(
            self._floats, lines
        ), row_weights

    def whole(self) -> np.ndarray:
        values = np.empty((self.weights.shape[1], self.table.n))
        for span in self.table.spans:
            values[:, span] = self.block(span)[0]
        return values

    @cached
    def _floats(self) -> np.ndarray:
        exact = self.weights.dtype == object
        return (EXACT_ALGEBRA.rounded(self.weights) if exact else self.weights).T.copy()

    @cached
    def _exact(self) -> np.ndarray:
        return self.table.combine_exactly(self.weights)


@np.errstate(all="ignore")
def cancels(design: Design, weights: np.ndarray) -> bool:
    """Whether floats would lose combinations of length 1. Where they could solve, they do not."""
    if weights.dtype != object:
        return False
    spreads = EXACT_ALGEBRA.rounded(EXACT_ALGEBRA.sqrt(design.table.exact_gram.diagonal()))
    errors = ROUNDING * spreads + [0, *(error for _, _, error in design.lengths)]
    return not (errors @ np.abs(EXACT_ALGEBRA.rounded(weights))).max() < ROW_ERROR


class Rows(NamedTuple):
    """Some rows, each times the root of its weight. Over all rows, the residuals have length 1.

    `own` is `basis` too, unless that is of the first stage and not of the regressors themselves.
    """

    span: slice
    basis: np.ndarray
    own: np.ndarray
    residual: np.ndarray

    @property
    def leverage(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.basis, self.own)


RowFormula = Callable[..., Any]  # of an arithmetic, a residual, a leverage, n and p


class Basis(Combination):
    """`weights` make p orthonormal columns, with instruments p more, and last the residual."""

    def __init__(self, design: Design, algebra: Algebra, weights: np.ndarray, p: int) -> None:
        super().__init__(design.table, weights, cancels(design, weights))
        self.design, self.algebra, self.p = design, algebra, p

    def rows(self) -> Iterator[Rows]:
        for span in self.table.spans:
            values, weights = self.block(span)
            if weights is not None:
                values *= np.sqrt(weights)
            yield self._split(span, values)

    def evaluate(self, formula: RowFormula, rows: Rows) -> tuple[np.ndarray, list[int]]:
        """A formula that divides by 1 − h. It is NaN at the places listed, where that cancels."""
        leverage = rows.leverage
        with np.errstate(all="ignore"):
            values = formula(FLOATS, rows.residual, leverage, self.design.n, self.p)
        slack = np.abs(1 - leverage)
        near = np.flatnonzero(slack < NEARLY_ONE)
        values[near] = np.nan
        if not self.design.narrow:  # where a category may well have a level with one row
            near = near[slack[near] > ONE_IN_FLOATS]
        return values, near.tolist()

    def exactly(self, formula: RowFormula, row: int) -> tuple[np.ndarray, Any]:
        """One row's coordinates, and the formula there. It is None if the leverage is 1."""
        if self.algebra is not EXACT_ALGEBRA:
            raise ImpreciseError
        lines, weight = self.table.exact_row(row)
        values = self.algebra.product(self.weights.T, lines[:, None]) * EXACT.sqrt(weight)
        _, basis, own, (residual,) = self._split(slice(row, row + 1), values)
        leverage = (basis * own).sum()
        if abs(EXACT.rounded(1 - leverage)) < ONE_EXACTLY:
            return basis, None
        sizes = map(EXACT.number, (self.design.n, self.p))
        try:
            return basis, formula(EXACT, residual, leverage, *sizes)
        except ArithmeticError:
            return basis, None

    def _split(self, span: slice, values: np.ndarray) -> Rows:
        return Rows(span, values[: self.p], values[-1 - self.p : -1], values[-1])
