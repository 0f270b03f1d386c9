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

ROW_ERROR = 3e-11  # that one variable may cause in a residual or a leverage
NEARLY_ONE = 1e-4  # a leverage so near to 1 is computed exactly, since 1 − h cancels
ONE_IN_FLOATS, ONE_EXACTLY = 1e-11, 1e-80  # one so near is 1


class Combination:
    """Combinations of a table's lines, one for each column of `weights`.

    They are formed in floats. The parts that `cancelling` marks are formed exactly, and kept.
    """

    def __init__(
        self, table: Table, weights: np.ndarray, cancelling: np.ndarray | None = None
    ) -> None:
        self.table, self.weights, self.cancelling = table, weights, cancelling
        self._floats = EXACT_ALGEBRA.rounded(weights) if weights.dtype == object else weights
        if cancelling is not None:
            self._lines = np.union1d([0], np.flatnonzero(cancelling.any(1)))
            self._places = np.flatnonzero(cancelling.any(0))
            self._floats[np.ix_(self._lines, self._places)] = 0

    def block(self, span: slice) -> tuple[np.ndarray, np.ndarray | None]:
        """With the weights of the rows, if they have any."""
        lines, row_weights = self.table.block(span)
        values = combine(self._floats.T, lines)
        if self.cancelling is not None:
            values[self._places] += self._exact[:, span]
        return values, row_weights

    def whole(self) -> np.ndarray:
        values = np.empty((self.weights.shape[1], self.table.n))
        for span in self.table.spans:
            values[:, span] = self.block(span)[0]
        return values

    @cached
    def _exact(self) -> np.ndarray:
        return self.table.combine_exactly(self._lines, self.weights[:, self._places])


@np.errstate(all="ignore")
def cancelling(design: Design, weights: np.ndarray) -> np.ndarray | None:
    """Marks the parts that floats would lose, of combinations of length 1, if there are any.

    There are none where floats were enough to solve.
    """
    if weights.dtype != object:
        return None
    spreads = EXACT_ALGEBRA.rounded(EXACT_ALGEBRA.sqrt(design.table.exact_gram.diagonal()))
    errors = ROUNDING * spreads + [0, *(error for _, _, error in design.lengths)]
    marks = ~(errors[:, None] * np.abs(EXACT_ALGEBRA.rounded(weights)) < ROW_ERROR)
    return marks if marks.any() else None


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
        super().__init__(design.table, weights, cancelling(design, weights))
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
