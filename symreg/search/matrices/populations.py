"""Small populations, whose rows come in groups on which the errors have the stated moments."""

from flint import fmpq

from symreg.kernel.matrices import grids
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import MatrixEvaluator
from symreg.kernel.matrices.grids import Grid
from symreg.kernel.matrices.problem import MatrixProblem, letters
from symreg.kernel.terms import N, Symbol, Term
from symreg.search.matrices.allowance import Allowance
from symreg.search.matrices.examples import Examples

# Errors of mean 0 and variance 1. The squares of the skewed ones vary, and so can follow a Z.
SYMMETRIC, SKEWED = (fmpq(1), fmpq(-1)), (fmpq(2), *[fmpq(-1, 2)] * 4)


class Populations(Examples):
    """What is exogenous is the same on all the rows of a group."""

    def __init__(self, problem: MatrixProblem, allowance: Allowance | None = None) -> None:
        super().__init__(problem, allowance)
        self._exogenous = {each for mean in problem.means for each in mean.given}
        self._kept = {self.setting.response, *self._exogenous}
        # The σ, or the vector of the σᵢ, if the errors' variance is known
        scales = letters(*(mean.vector for mean in problem.means)) - {N, self.setting.response}
        self._scale = next(iter(scales), None)
        self._letters.sort(key=lambda letter: letter == self.setting.response)

    def _sized(self, attempt: int) -> MatrixEvaluator:
        evaluator = super()._sized(attempt)
        self._group = SKEWED if attempt % 3 == 2 else SYMMETRIC
        values = {**evaluator.fixed, N: [[evaluator.scalar(N) * len(self._group)]]}
        return evaluator.given(values)

    def _value(self, letter: Term, evaluator: MatrixEvaluator, attempt: int) -> Grid:
        grid, size = super()._value(letter, evaluator, attempt), len(self._group)
        if not (isinstance(letter, m.Matrix) and letter in self._kept):
            return grid
        if letter != self.setting.response:
            rows = _orthogonal(grid[::size]) if attempt % 4 == 3 else grid[::size]
            return [row for row in rows for _ in self._group]
        if isinstance(self._scale, Symbol):
            grid = evaluator.of(self._scale) * len(grid)
        elif self._scale:
            grid = evaluator.of(self._scale)
        return [[scale * error] for (scale,) in grid[::size] for error in self._group]


def _orthogonal(grid: Grid) -> Grid:
    """By Gram and Schmidt, for a hypothesis that regressors are uncorrelated."""
    columns: Grid = []
    for column in grids.transposed(grid):
        for other in filter(any, columns):
            slope = grids.dot(column, other) / grids.dot(other, other)
            column = [a - slope * b for a, b in zip(column, other, strict=True)]
        columns.append(column)
    return grids.transposed(columns)
