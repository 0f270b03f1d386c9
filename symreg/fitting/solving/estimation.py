"""Solving a design in the quickest arithmetic that is accurate enough."""

from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.sums import Sums, exact_sums, refined_sums
from symreg.fitting.solving.accuracy import POOR, accuracy
from symreg.fitting.solving.degeneracy import screened
from symreg.fitting.solving.design import Design
from symreg.fitting.solving.rows import Restated, moved, reader, uncorrelated
from symreg.fitting.solving.solution import Solution
from symreg.kernel.caching import cached

FEW_ROWS = 100  # exact sums of so few cost no more than a second pass in floats
EXACT_ROWS = 10_000  # up to here formulas and pages take exact sums, so that a 0 is 0


class Estimation:
    """Tries one pass in floats, then a second that corrects the first, then exact sums.

    A `literal` estimation is exact from the start, and takes the data to have no rounding.
    """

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

    @cached
    def exact(self) -> Solution:
        self.design.check_unchanged()
        sums = exact_sums(self.design.source)
        if not self.accuracy.rows:
            sums = screened(self.design, sums, self.literal)
        return Solution(self.shape, EXACT, self.n, sums, reader(self.design, EXACT))

    @property
    def fractions(self) -> Sums:
        """The best sums that cost no long pass."""
        return (self.exact if self.n <= EXACT_ROWS else self.solution.in_fractions).sums

    @cached
    def perfect(self) -> bool:
        return not self.solution[compile_term(self.shape.ss_residual)]

    @cached
    def rows(self) -> Restated:
        if self.accuracy.rows:
            return moved(self.design, self.solution)
        return uncorrelated(self.design, self.exact.sums)

    def checked_rows(self) -> Restated:
        """For a pass over the data."""
        self.design.check_unchanged()
        return self.rows
