"""A model's variables on a sample, and the first pass over them."""

from __future__ import annotations

import math

import numpy as np

from symreg.errors import SymregError
from symreg.evaluation.algebra import Algebra
from symreg.evaluation.program import reading_error
from symreg.evaluation.sample import Sample
from symreg.evaluation.sums import sample_sums
from symreg.kernel.caching import cached
from symreg.kernel.terms import ONE, Term
from symreg.model.specification import Model
from symreg.notation.unicode import unicode

NARROW = 12  # regressors: the cost of exact sums grows with the square of their number


class Design:
    """Its table's lines are the ones, the regressors, any other instruments, and the response.

    `columns` are the lines of the design matrix, and `instruments` those of Z, if there is one.
    The lines are shifted if there is an intercept to take that up, or if they are to be `centred`.
    """

    def __init__(self, model: Model, sample: Sample, centred: bool = False) -> None:
        formula = self.formula = model.parsed
        self.model, self.sample = model, sample
        self.weight = None if model.weight == ONE else model.weight
        self.intercept, self.n = formula.intercept, sample.n
        self.columns = slice(0 if self.intercept else 1, len(formula.regressors) + 1)
        self.p = needed = self.columns.stop - self.columns.start
        self.variables, self.instruments = formula.variables, []
        if formula.instruments is not None:
            terms, constant = formula.instruments
            lines = {v: j for j, v in enumerate(dict.fromkeys([ONE, *formula.regressors, *terms]))}
            self.variables = (*list(lines)[1:], formula.response)
            self.instruments = [lines[z] for z in ((ONE, *terms) if constant else terms)]
            needed = len(self.instruments)
        if sample.n < needed:
            raise _too_few(sample, needed)
        self.narrow = len(self.variables) <= NARROW + 1
        self.table = sample.table(self.variables, self.weight, centred or self.intercept)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the table's lines."""
        response, *regressors = self.formula.labels
        others = map(unicode, self.variables[len(regressors) : -1])
        return "Intercept", *regressors, *others, response

    @cached
    def terms(self) -> tuple[str, ...]:
        return self.labels[self.columns]

    @cached
    def lengths(self) -> list[tuple[float, float, float]]:
        """For each variable: its length as shifted, as it stands, and that of its float's error."""
        squares = self.table.gram.diagonal().tolist()
        root, *spreads = map(math.sqrt, squares)
        lengths = []
        for variable, shift, spread in zip(
            self.variables, self.table.shifts.tolist(), spreads, strict=True
        ):
            size = abs(shift) * root + spread
            lengths.append((spread, size, reading_error(self.sample, variable, size, root)))
        return lengths

    def sums(self, algebra: Algebra, gram: np.ndarray, variables: list[Term]) -> list[object]:
        """The total weight, and the means and sums of products of some variables."""
        places = np.array([self.variables.index(each) for each in variables], int)
        own = algebra.array(gram[np.ix_([0, *places + 1], [0, *places + 1])])
        return sample_sums(own, algebra.array(self.table.shifts[places]), self.intercept)


def design(model: Model, sample: Sample) -> Design:
    """Finite sums show that the rows are clean, so most samples are never searched."""
    marked = [each for each in sample.columns.values() if each.missing is not None]
    found = None if marked else Design(model, sample)
    if found is None or not math.isfinite(sum(found.table.gram.diagonal().tolist())):
        found = Design(model, sample.without_gaps())
        found.sample.refuse_undefined([*found.variables, *filter(None, [found.weight])])
    if found.weight is not None:
        found.sample.refuse_weights(found.weight)
    return found


def _too_few(sample: Sample, needed: int) -> SymregError:
    left_out = f", after {sample.left_out:,} with a missing value" if sample.left_out else ""
    return SymregError(
        f"the model needs a row for each coefficient, {needed} in all, and the data has "
        f"{sample.n}{left_out}: give more rows or use fewer terms"
    )
