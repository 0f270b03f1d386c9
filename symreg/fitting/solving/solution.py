"""A regression's formulas, given its sums."""

import math
from collections.abc import Mapping
from typing import Any

from symreg.evaluation.arithmetic import Arithmetic
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import Family, compiled, sums_of
from symreg.evaluation.sums import Sums
from symreg.evaluation.values import SIZE, Reader, Values, no_rows
from symreg.kernel.caching import cached
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Term
from symreg.model.regression import Regression


class Solution(Values):
    def __init__(
        self,
        regression: Regression,
        arithmetic: Arithmetic,
        n: int,
        sums: Sums,
        read: Reader = no_rows,
    ) -> None:
        self.regression, self.sums = regression, sums
        self.arithmetic, self.n, self.read = arithmetic, n, read
        self[SIZE] = arithmetic.number(n)
        self.update(zip(sums_of(regression), sums.known(), strict=True))

    def figures(self, family: Family, constants: Mapping[Any, float] | None = None) -> list[float]:
        """The values of a family's terms, as floats. If one is undefined, all are NaN."""
        steps = compiled(family, self.regression)
        values: Values = self
        if constants is not None:
            number = self.arithmetic.number
            values = self.given({t: number(*c.as_integer_ratio()) for t, c in constants.items()})
        try:
            return list(map(self.arithmetic.rounded, map(values.__getitem__, steps)))
        except ArithmeticError:
            return [math.nan] * len(steps)

    @cached
    def in_fractions(self) -> "Solution":
        """Over the same sums, for formulas that would cancel in floats."""
        if self.arithmetic is EXACT:
            return self
        return Solution(self.regression, EXACT, self.n, self.sums.map(rational))

    def with_r_squared(self, family: Family) -> list[float]:
        """Figures that rest on R², which floats lose in 1 − SSR/SST when it is small."""
        found = self.figures(r_squared)
        if not found[0] > 1e-4:
            return self.in_fractions.figures(family)
        return found if family is r_squared else self.figures(family)


def r_squared(regression: Regression) -> list[Term]:
    return [regression.r_squared]
