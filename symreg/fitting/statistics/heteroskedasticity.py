"""Breusch and Pagan's and White's tests, from one pass over the squared residuals."""

import math
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np

from symreg.data.columns import Column
from symreg.evaluation.algebra import EXACT_ALGEBRA, FLOAT_ALGEBRA, Algebra
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.sums import Table, centred_sums
from symreg.fitting.solving.accuracy import MAX_INFLATION, ImpreciseError, well_conditioned
from symreg.fitting.solving.basis import Combination, cancelling
from symreg.fitting.solving.design import Design
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics.distributions import chi_squared_tail
from symreg.fitting.statistics.formats import conclusion
from symreg.fitting.statistics.formulas import of_auxiliary
from symreg.kernel.caching import cached

MAX_WHITE_REGRESSORS = 12
# Shares of a sum of squares that rounding may make: in the orthonormal rows, and in the data.
NOISE, DATA_NOISE = 1e-18, 1e-28


@dataclass(frozen=True)
class VarianceTest:
    """A chi-squared test that the errors have equal variances. `undefined` gives a NaN's reason."""

    name: str
    statistic: float
    pvalue: float
    df: int
    level: float = field(repr=False)
    undefined: str = field(default="", repr=False)

    @property
    def finding(self) -> str:
        return "unequal variances" if self.pvalue < self.level else "no sign of unequal variances"

    @property
    def conclusion(self) -> str:
        return conclusion(self.finding, self.level, self.undefined)


class Auxiliary(NamedTuple):
    """A regression of the squared residuals, which are scaled to have mean 1."""

    sums: tuple[float, ...]  # the values of formulas.AUXILIARY_INPUTS
    df: int


class Auxiliaries:
    """The squared residuals on the regressors, and on their squares and products too.

    Any variables with the same span give the same statistics, so orthonormal ones are used.
    """

    def __init__(self, solution: Solution, level: float) -> None:
        self.solution, self.level = solution, level
        self.wide = len(solution.design.formula.regressors) <= MAX_WHITE_REGRESSORS

    def test(self, name: str, auxiliary: Auxiliary | str, form: str) -> VarianceTest:
        if isinstance(auxiliary, str):
            return VarianceTest(name, math.nan, math.nan, 0, self.level, auxiliary)
        value, df = of_auxiliary(form)(FLOATS, *auxiliary.sums), auxiliary.df
        if value <= NOISE:
            value = 0.0
        return VarianceTest(name, value, chi_squared_tail(value, df), df, self.level)

    @cached
    def breusch_pagan(self) -> Auxiliary | str:
        """The auxiliary regression, or why there is none."""
        return self._regression(products=False)

    @cached
    def white(self) -> Auxiliary | str:
        if not self.wide:
            return f"it is limited to {MAX_WHITE_REGRESSORS} regressors"
        return self._regression(products=True)

    def _regression(self, products: bool) -> Auxiliary | str:
        n = self.solution.design.n
        if self.solution.perfect:
            return "the fit is perfect"
        if self.solution.design.instruments:
            return "it belongs to least squares, and the model has instruments"
        if (count := self._variables.weights.shape[1] - 1) == 0:
            return "no regressor varies"
        # The table has the squared residuals, the regressors, and then their products.
        lines = slice(None) if products else slice(count + 2)
        algebra: Algebra = FLOAT_ALGEBRA
        gram = self._table.gram[lines, lines]
        sums, squares = centred_sums(gram), np.maximum(gram.diagonal()[2:], n)
        try:
            if sums[0, 0] * MAX_INFLATION < n:
                raise ImpreciseError
            root = well_conditioned(sums[1:, 1:], squares)
        except ImpreciseError:  # such as where the square of a 0/1 regressor repeats it
            algebra, sums = EXACT_ALGEBRA, centred_sums(self._table.exact_gram[lines, lines])
            root = EXACT_ALGEBRA.whitening(sums[1:, 1:], NOISE * squares)
        parts = algebra.rounded(algebra.product(sums[:1, 1:], root))[0]
        total, df = algebra.rounded(sums[:1, 0]).item(), int(np.count_nonzero(root.diagonal()))
        if total <= NOISE * n:
            return "the squared residuals are all equal"
        if df + 1 >= n:
            return "its auxiliary regression has as many coefficients as there are rows"
        return Auxiliary((n, total, float(parts.dot(parts)), 1.0), df)

    @cached
    def _variables(self) -> Combination:
        """The regressors, centred and whitened, and the residual. Each has a mean square of 1."""
        solution, design = self.solution, self.solution.design
        algebra, weights = solution.algebra, solution.basis.weights[:, 1:]
        if not design.intercept:  # nothing has centred the regressors, and their squares need it
            design, algebra = Design(design.model, design.sample, centred=True), EXACT_ALGEBRA
            gram = design.table.exact_gram[:-1, :-1]
            root = EXACT_ALGEBRA.whitening(gram, gram.diagonal() * algebra.array(DATA_NOISE))
            residual = algebra.array(solution.basis.weights[:, -1])
            residual[0] += algebra.array(design.table.shifts).dot(residual[1:])
            kept = root[:, np.flatnonzero(root.diagonal())[1:]]
            weights = np.column_stack([np.vstack([kept, 0 * kept[:1]]), residual])
        scale = algebra.arithmetic.sqrt(algebra.array(solution.gram[0, :1]).item())
        return Combination(design.table, weights * scale, cancelling(design, weights))

    @cached
    def _table(self) -> Table:
        design, variables = self.solution.design, self._variables
        scale = design.n / self.solution.algebra.rounded(self.solution.gram[0, :1]).item()

        def read(arithmetic: Arithmetic, span: slice) -> tuple[list[Any], None]:
            (*regressors, residual), weights = variables.block(span)
            squares = residual * residual
            lines = [squares if weights is None else squares * (weights * scale), *regressors]
            if self.wide:
                lines += [a * b for a, b in combinations_with_replacement(regressors, 2)]
            if arithmetic is not FLOATS:
                lines = [arithmetic.read(Column("", line), slice(None)) for line in lines]
            return lines, None

        table = Table(read, design.n, variables.weights.shape[1], centred=True)
        table.spans = design.table.spans  # whose checksums show if the data has changed
        return table
