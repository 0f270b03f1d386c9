"""The estimates and sums of squares of a design: in floats if those are enough, or exactly."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from symreg.derivations import gram_formulas
from symreg.derivations.pipeline import least_squares_function
from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA, FLOAT_ALGEBRA, Algebra
from symreg.evaluation.formulas import has_closed_form
from symreg.fitting.solving.accuracy import ImpreciseError, floats_suffice
from symreg.fitting.solving.basis import Basis, Combination, cancelling
from symreg.fitting.solving.degeneracy import screened
from symreg.fitting.solving.design import Design
from symreg.kernel.caching import cached

T = TypeVar("T")


class Solution:
    """`normal` is the matrix of the normal equations in the shifted columns, `bread` its inverse.

    A `literal` solution is exact, and takes the data to have no rounding.
    """

    estimates: np.ndarray
    ss_total: Any
    ss_explained: Any
    ss_residual: Any

    def __init__(
        self, design: Design, algebra: Algebra, gram: np.ndarray, literal: bool = False
    ) -> None:
        self.design, self.algebra, self.gram, self.literal = design, algebra, gram, literal
        self.shifts, self.perfect = algebra.array(design.table.shifts), False
        x, z = design.columns, design.instruments
        self.normal, right = gram[x, x], gram[x, -1:]
        if z:
            blocks = gram[np.ix_(z, z)], gram[z, x], gram[z, -1:]
            self.normal, right = gram_formulas.second_stage(algebra, *blocks)
        self.bread = gram_formulas.bread(algebra, self.normal)
        if has_closed_form(design.formula):
            self._by_closed_form()
        else:
            self._by_matrices(right)

    def _by_closed_form(self) -> None:
        design, gram, shifts = self.design, self.gram.tolist(), self.shifts.tolist()
        y, totals = len(shifts), gram[0]
        drifts = [total / totals[0] for total in totals]
        means = [shifts[a - 1] + drifts[a] for a in (y, *range(1, y))]
        pairs = [*((a, b) for a in range(1, y) for b in (y, *range(a, y))), (y, y)]
        crosses = [
            gram[a][b] - totals[a] * drifts[b] if design.intercept else gram[a][b] for a, b in pairs
        ]
        function = least_squares_function(y - 1, design.intercept)
        *found, self.ss_total, self.ss_explained, self.ss_residual = function(
            self.algebra.arithmetic, [totals[0], *means, *crosses]
        )
        self.estimates = np.array(found[y - 1 :] + found[: y - 1])

    def _by_matrices(self, right: np.ndarray) -> None:
        design, algebra, gram, x = self.design, self.algebra, self.gram, self.design.columns
        b = gram_formulas.estimates(algebra, self.bread, right)
        blocks = gram[x, x], gram[x, -1:], gram[-1:, -1:]
        self.ss_residual = gram_formulas.sum_of_squares(algebra, *blocks, b).item()
        self.estimates = self.unshifted(b)[:, 0]
        with_response = gram[-1]
        if design.intercept:
            self.estimates[0] += self.shifts[-1]
            with_response = with_response - gram[0] * (gram[0, -1] / gram[0, 0])
        self.ss_total = with_response.item(-1)
        if design.instruments:
            self.ss_explained = self.ss_total - self.ss_residual
        else:  # the difference would lose a small R²
            self.ss_explained = (with_response[x] @ b).item()

    def unshifted(self, matrix: np.ndarray) -> np.ndarray:
        """From rows for the coefficients of the shifted columns to rows for the model's own."""
        if not self.design.intercept:
            return matrix
        changed = matrix.copy()
        changed[0] -= self.shifts[: len(matrix) - 1].dot(matrix[1:])
        return changed

    @cached
    def residual(self) -> np.ndarray:
        """The combination of the table's lines that it is."""
        weights = self.algebra.array(np.eye(1, len(self.gram), len(self.gram) - 1)[0])
        weights[self.design.columns] = -self.estimates
        if self.design.intercept:  # the mean residual is 0, and that sum does not cancel
            weights[0] = -self.gram[0, 1:].dot(weights[1:]) / self.gram[0, 0]
        return weights

    @cached
    def length(self) -> Any:
        """The length of the residuals."""
        return self.algebra.arithmetic.sqrt(self.ss_residual)

    @cached
    def root(self) -> np.ndarray:
        """It takes the shifted columns, or their first stage, to orthonormal ones."""
        return self.algebra.whitening(self.normal)

    @cached
    def first_stage(self) -> np.ndarray:
        """Each column's fitted values from the instruments, as a combination of the lines."""
        z, x = self.design.instruments, self.design.columns
        weights = self.algebra.array(np.zeros((len(self.gram), self.design.p)))
        weights[z] = gram_formulas.first_stage(
            self.algebra, self.gram[np.ix_(z, z)], self.gram[z, x]
        )
        return weights

    @cached
    def own_basis(self) -> np.ndarray:
        """`root`, as combinations of the lines."""
        weights = self.algebra.array(np.zeros((len(self.gram), self.design.p)))
        weights[self.design.columns] = self.root
        return weights

    @cached
    def basis(self) -> Basis:
        design, algebra, own = self.design, self.algebra, self.own_basis
        parts = [algebra.product(self.first_stage, self.root), own] if design.instruments else [own]
        return Basis(design, algebra, np.hstack([*parts, self.residuals.weights]), design.p)

    @cached
    def residuals(self) -> Combination:
        """Over their length."""
        weights = self.residual[:, None] * (0 if self.perfect else 1 / self.length)
        return Combination(self.design.table, weights, cancelling(self.design, weights))

    @cached
    def exact(self) -> Solution:
        return self if self.algebra is EXACT_ALGEBRA else _exactly(self.design, literal=False)

    def precisely(self, compute: Callable[[Solution], T]) -> T:
        """From this solution or, if floats prove too coarse for the purpose, from the exact one."""
        try:
            return compute(self)
        except ImpreciseError:
            return compute(self.exact)


def solve(design: Design, literal: bool = False) -> Solution:
    if not literal:
        try:
            with np.errstate(all="ignore"):
                solution = Solution(design, FLOAT_ALGEBRA, design.table.gram)
                if floats_suffice(solution):
                    return solution
        except ArithmeticError:
            pass
    return _exactly(design, literal)


def _exactly(design: Design, literal: bool) -> Solution:
    gram, perfect = screened(design, literal)
    try:
        solution = Solution(design, EXACT_ALGEBRA, gram, literal)
    except ZeroDivisionError:
        raise SymregError(
            "the instruments do not identify the model, as the first stage's fitted values are "
            "collinear: add an instrument that is related to the endogenous regressors"
        ) from None
    if perfect:
        solution.perfect, solution.ss_explained = True, solution.ss_total
        solution.ss_residual = EXACT_ALGEBRA.arithmetic.number(0)
    return solution
