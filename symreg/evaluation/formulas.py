"""A regression's formulas as they are run on data: over means and centred sums."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from symreg.derivations.pipeline import SYMPY
from symreg.evaluation.compiler import CompiledTerm, Inverse, Solved, compile_term
from symreg.evaluation.sums import pairs
from symreg.kernel.terms import ZERO, Name, Named, Term, add, multiply
from symreg.model.estimators import Estimator, MaximumLikelihood, Solver, SumsOfSquares
from symreg.model.regression import Regression, regression
from symreg.model.specification import Model

MAX_EXPANDED_REGRESSORS = 2  # a longer closed form cancels badly in floats, and cannot be read


class NumericalSolver(Solver):
    """For wide fits: the normal equations are solved when their sums are numbers."""

    def slopes(self, fit: Estimator) -> list[Term]:
        inverse, sums = _inverse(fit), tuple(fit.response_sums)
        return [Solved(j, inverse, sums) for j in range(len(sums))]

    def inverse_form(self, fit: Estimator, left: Sequence[Term], right: Sequence[Term]) -> Term:
        inverse, vector = _inverse(fit), tuple(right)
        return add(multiply(a, Solved(j, inverse, vector)) for j, a in enumerate(left) if a != ZERO)

    def sums_of_squares(self, fit: Estimator) -> SumsOfSquares:
        total = fit.sum_of_squares("total", fit.cross(fit.y, fit.y))
        value = add(map(multiply, fit.slopes, fit.response_sums))
        explained = fit.sum_of_squares("explained", value)
        return SumsOfSquares(total, explained, fit.sum_of_squares("residual", total - explained))

    def maximum_likelihood(self, fit: Estimator) -> MaximumLikelihood:
        return SYMPY.maximum_likelihood(fit)

    def abbreviate_covariance(self, fit: Estimator, j: int, k: int, value: Term) -> Term:
        numbers = ",".join(fit.coefficients[m].name.sub or "0" for m in (j, k))
        return Named(Name("v", sub=numbers), value, gloss="variance as a multiple of σ²")


@lru_cache(maxsize=128)
def _inverse(fit: Estimator) -> Any:
    """It goes through `compile_term` so that equal matrices are one object, and compare at once."""
    return compile_term(Inverse(len(fit.gram), tuple(chain.from_iterable(fit.gram)))).term


NUMERICAL = NumericalSolver()


def over_sums(model: Model) -> Regression:
    """A model's regression, written so that its figures need no second pass over the rows."""
    wide = len(model.parsed.regressors) > MAX_EXPANDED_REGRESSORS
    return regression(model, solver=NUMERICAL if wide else SYMPY)


@lru_cache(maxsize=64)
def shape(regressors: int, intercept: bool = True, weighted: bool = False) -> Regression:
    """Models that differ only in their variables share these formulas, and their compilation."""
    terms = ["1" if intercept else "0", *(f"x{j}" for j in range(regressors))]
    return over_sums(Model(f"y ~ {' + '.join(terms)}", weights="w" if weighted else None))


@lru_cache(maxsize=256)
def sums_of(fit: Estimator, variables: tuple[Term, ...] | None = None) -> list[CompiledTerm]:
    """What one pass gives: the total weight, the means and the sums of products.

    They are of all the formula's variables, unless some are chosen.
    """
    chosen = fit.formula.variables if variables is None else variables
    crosses = (fit.cross(chosen[b], chosen[a]) for a, b in pairs(len(chosen)))
    return list(map(compile_term, [fit.total_weight, *map(fit.mean, chosen), *crosses]))


Family = Callable[[Regression], Iterable[Term]]  # the terms behind a figure, for any regression


@lru_cache(maxsize=1024)
def compiled(family: Family, fit: Regression) -> list[CompiledTerm]:
    return list(map(compile_term, family(fit)))
