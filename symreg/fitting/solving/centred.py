"""A regression's formulas as they are run on data: over means and centred sums."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from symreg.evaluation.steps import Inverse, Solved, Step, step
from symreg.evaluation.sums import pairs
from symreg.kernel.caching import cached
from symreg.kernel.terms import ZERO, Name, Named, Term, add, multiply
from symreg.model.formula import column_names
from symreg.model.regression import Regression
from symreg.model.specification import Model
from symreg.model.statistics import mean, total_weight

MAX_EXPANDED_REGRESSORS = 2


class Centred(Regression):
    """Its sums of squares need no second pass, and a test has the kernel prove them the same.

    With many regressors the normal equations are solved, where Regression expands their solution.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._sums: dict[tuple[Term, Term], Term] = {}
        self.expanded = len(self.regressors) <= MAX_EXPANDED_REGRESSORS
        self.variables = (*self.regressors, self.y)
        self.names = column_names(*self.variables)
        self.slopes = self.estimates[self.intercept :]
        sums = (self.cross(x, self.y) for x in self.regressors)
        explained = add(map(multiply, self.slopes, sums))
        self.ss_total = dataclasses.replace(self.ss_total, value=self.cross(self.y, self.y))
        self.ss_explained = dataclasses.replace(self.ss_explained, value=explained)
        residual = self.ss_total - self.ss_explained
        self.ss_residual = dataclasses.replace(self.ss_residual, value=residual)

    def inverse_form(self, left: Sequence[Term], right: Sequence[Term]) -> Term:
        if self.expanded:
            return super().inverse_form(left, right)
        vector = tuple(right)
        parts = ((a, Solved(j, self._inverse, vector)) for j, a in enumerate(left) if a != ZERO)
        return add(multiply(*part) for part in parts)

    def estimate_covariance(self, j: int, k: int) -> Term:
        value = super().estimate_covariance(j, k)
        numbers = ",".join(self.coefficients[m].name.sub or "0" for m in (j, k))
        gloss = "variance as a multiple of σ²"
        return value if self.expanded else Named(Name("v", sub=numbers), value, gloss=gloss)

    def mean(self, term: Term) -> Named:
        return _mean(term, self.weight)

    def cross(self, first: Term, second: Term) -> Term:
        if (first, second) not in self._sums:
            self._sums[first, second] = _interned(super().cross(first, second))
        return self._sums[first, second]

    @cached
    def _inverse(self) -> Inverse:
        return _interned(Inverse(len(self.gram), tuple(chain.from_iterable(self.gram))))

    @cached
    def leaves(self) -> list[Step]:
        return self.leaves_of(self.variables)

    def leaves_of(self, variables: Sequence[Term]) -> list[Step]:
        """What one pass gives: the total weight, the means and the sums of products."""
        sums = (self.cross(variables[b], variables[a]) for a, b in pairs(len(variables)))
        return list(map(step, [total_weight(self.weight), *map(self.mean, variables), *sums]))


_mean = lru_cache(maxsize=1024)(mean)


def _interned(term: Term) -> Any:
    """Large terms compare at once only if they are one object."""
    return step(term).term


@lru_cache(maxsize=64)
def centred(model: Model) -> Centred:
    return Centred(model)


@lru_cache(maxsize=64)
def shape(regressors: int, intercept: bool = True, weighted: bool = False) -> Centred:
    """Models that differ only in their variables share these formulas, and their compilation."""
    terms = [str(int(intercept)), *(f"x{j}" for j in range(regressors))]
    return Centred(Model(f"y ~ {' + '.join(terms)}", weights="w" if weighted else None))


Family = Callable[[Centred], Iterable[Term]]


@lru_cache(maxsize=1024)
def compiled(family: Family, regression: Centred) -> list[Step]:
    return list(map(step, family(regression)))
