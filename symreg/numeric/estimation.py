"""Solving a design in the quickest arithmetic that is accurate enough."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from symreg.kernel.terms import Index, Term
from symreg.numeric.accuracy import POOR, accuracy
from symreg.numeric.arithmetic import FLOATS, Arithmetic
from symreg.numeric.centred import Centred, Family, compiled
from symreg.numeric.columns import Rows
from symreg.numeric.degeneracy import screened
from symreg.numeric.design import Design
from symreg.numeric.exact import EXACT, fraction
from symreg.numeric.solution import Solution
from symreg.numeric.steps import step
from symreg.numeric.sums import Sums, exact_sums, refined_sums
from symreg.numeric.values import Values, blocks

FEW_ROWS = 100  # exact sums of so few cost no more than a second pass in floats
ROW = Index("i")


class Estimation:
    """Tries one pass in floats, then a second that corrects the first, then exact sums."""

    def __init__(self, design: Design, literal: bool = False) -> None:
        self.design, self.literal = design, literal
        self.shape, self.n = design.shape, design.sample.n
        self.accuracy = POOR
        if not literal:
            self.solution = Solution(self.shape, FLOATS, self.n, design.products.sums())
            self.accuracy = accuracy(design, self.solution)
        if not self.accuracy.sums and self.accuracy.refinable and self.n > FEW_ROWS:
            sums = refined_sums(design.source, design.products)
            self.solution = Solution(self.shape, EXACT, self.n, sums)
            self.accuracy = accuracy(design, self.solution, refined=True)
        if not self.accuracy.sums:
            self.solution = self.exact

    @cached_property
    def exact(self) -> Solution:
        self.design.check_unchanged()
        sums = exact_sums(self.design.source)
        if not self.accuracy.rows:
            sums = screened(self.design, sums, self.literal)
        return self._with_rows(EXACT, sums, [0] * len(sums.shifts))

    @cached_property
    def perfect(self) -> bool:
        return not self.solution[step(self.shape.ss_residual)]

    @cached_property
    def origin(self) -> Sequence[float]:
        """What `rows` subtracts from each variable."""
        floats = self.accuracy.rows
        return self.design.products.shifts if floats else [0.0] * len(self.design.variables)

    @cached_property
    def rows(self) -> Solution:
        """For residuals, leverages and their sums, none of which minds where the origin is."""
        if not self.accuracy.rows:
            return self.exact
        solution, rounded = self.solution, self.solution.arithmetic.rounded
        sums = solution.sums
        if solution.arithmetic is EXACT:
            moved = zip(sums.shifts, sums.drifts, self.origin, strict=True)
            sums = sums._replace(drifts=[s + d - fraction(o) for s, d, o in moved]).map(rounded)
        rows = self._with_rows(FLOATS, sums._replace(shifts=[0.0] * len(sums.shifts)), self.origin)
        rows.update({each: rounded(solution[each]) for each in compiled(_delicate, self.shape)})
        return rows

    def _with_rows(self, arithmetic: Arithmetic, sums: Sums, origin: Sequence[float]) -> Solution:
        sample, names = self.design.sample, self.shape.names
        meanings = dict(zip(names, zip(self.design.variables, origin, strict=True), strict=True))
        if self.design.weight is not None:
            meanings["w"] = self.design.weight, 0

        def read(name: str, rows: Rows) -> Any:
            term, shift = meanings[name]
            values = sample.variable(arithmetic, term, rows)
            return values - shift if shift else values

        return Solution(self.shape, arithmetic, self.n, sums, read)


def _delicate(regression: Centred) -> list[Term]:
    """What rounded sums would give less well than the solution has."""
    return [*regression.slopes, regression.ss_residual]


def at_rows(rows: Values, span: slice) -> Values:
    return rows.at(ROW, range(span.start + 1, span.stop + 1))


def per_row(rows: Solution, family: Family) -> np.ndarray:
    """Terms in the index ROW as floats: an array for each."""
    steps, rounded = compiled(family, rows.regression), rows.arithmetic.rounded
    table = np.empty((len(steps), rows.n))
    for span in blocks(rows.n):
        block = at_rows(rows, span)
        for line, each in zip(table, steps, strict=True):
            line[span] = rounded(block[each])
    return table
