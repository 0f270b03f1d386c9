"""A regression's formulas as they are run on data: over means and centred sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, product
from typing import Any

from symreg.derivations.calculus import differentiate
from symreg.derivations.pipeline import SYMPY
from symreg.errors import LimitError
from symreg.evaluation.compiler import CompiledTerm, Inverse, Solved, compile_term
from symreg.evaluation.sums import pairs
from symreg.kernel.caching import cached
from symreg.kernel.terms import (
    ZERO,
    Name,
    Named,
    Symbol,
    Term,
    add,
    multiply,
    sequences,
    substitute,
    walk,
)
from symreg.model.estimators import DEFINITIONS, Estimator, MaximumLikelihood, Solver, SumsOfSquares
from symreg.model.formula import Formula
from symreg.model.notation import Qualified
from symreg.model.process import Process
from symreg.model.regression import Regression
from symreg.model.specification import Model
from symreg.model.statistics import sqrt

MAX_EXPANDED_REGRESSORS = 2  # a longer closed form cancels badly in floats, and cannot be read
MAX_NAMED_REGRESSORS = 100  # each pair of them has a term


def has_closed_form(formula: Formula) -> bool:
    return len(formula.regressors) <= MAX_EXPANDED_REGRESSORS and formula.instruments is None


class NumericalSolver(Solver):
    """For wide fits: the normal equations are solved when their sums are numbers."""

    def slopes(self, fit: Estimator) -> list[Term]:
        inverse, sums = _inverse(fit), tuple(fit.response_sums)
        return [Solved(j, inverse, sums) for j in range(len(sums))]

    def inverse_form(self, fit: Estimator, left: Sequence[Term], right: Sequence[Term]) -> Term:
        inverse, vector = _inverse(fit), tuple(right)
        return add(multiply(a, Solved(j, inverse, vector)) for j, a in enumerate(left) if a != ZERO)

    def sums_of_squares(self, fit: Estimator) -> SumsOfSquares:
        if fit.formula.instruments is not None:
            return super().sums_of_squares(fit)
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
ROBUST_F = Symbol(Name("F", sub="Wald"))


def robust_covariance(j: int, k: int) -> Symbol:
    return Symbol(Name("V", "hat", f"{min(j, k)},{max(j, k)}"))


def is_classical(term: Term) -> bool:
    """Whether it is a standard error that no robust covariance is behind, or another fit's F."""
    if is_standard_error(term):
        names = (part.name for part in walk(term) if isinstance(part, Symbol))
        return all((name.base, name.accent) != ("V", "hat") for name in names)
    return isinstance(term, Qualified) and term.name == Name("F")


def is_standard_error(term: Term) -> bool:
    return isinstance(term, Named) and (term.name, term.form) == (Name("SE"), "call")


@dataclass(frozen=True, eq=False, kw_only=True)
class NumericalRegression(Regression):
    """If it is `robust`, the estimates' covariances and F are symbols, whose values a fit has."""

    robust: bool = False

    def but(self, **changes: Any) -> Estimator:
        """Definitions keep another regression's label, and can take sums that leave out row i."""
        other = super().but(**changes)
        defined = other.without is not None or has_closed_form(other.formula)
        return other.but(solver=DEFINITIONS if defined else NUMERICAL)

    def standard_error(self, term: Term) -> Named:
        """Any linear combination of the estimates has one, from their covariances."""
        if (term in self.estimates and not self.robust) or not (weights := self._weights(term)):
            return super().standard_error(term)
        entry = robust_covariance if self.robust else self.estimate_covariance
        both = product(weights.items(), repeat=2)
        variance = add(multiply(a, b, entry(j, k)) for (j, a), (k, b) in both)
        value = sqrt(variance if self.robust else self.error_variance * variance)
        return Named(Name("SE"), value, (term,), "call", "estimated standard error")

    @cached
    def f(self) -> Named:
        if self.robust:
            return self.named(Name("F"), ROBUST_F, "Wald's F statistic")
        return Regression.f.compute(self)  # type: ignore[attr-defined]

    def _weights(self, term: Term) -> dict[int, Term]:
        """Of each estimate in a term, if it is linear in them and nothing else in it is random."""
        unknowns = [Symbol(Name("estimate", sub=str(j))) for j in range(self.p)]
        line = _unfolded(
            substitute(term, dict(zip(self.estimates, unknowns, strict=True))), unknowns
        )
        parts = set(walk(line))
        weights = {j: differentiate(line, each) for j, each in enumerate(unknowns) if each in parts}
        is_random = sequences(line) & sequences(self.y) - sequences(*self.regressors)
        return {} if is_random or set(walk(*weights.values())) & set(unknowns) else weights


def _unfolded(term: Term, unknowns: Sequence[Term]) -> Term:
    """With the names that hold an unknown written out, as a derivative holds names fixed."""
    if set(unknowns).isdisjoint(walk(term)):
        return term
    if isinstance(term, Named):
        return _unfolded(term.value, unknowns)
    return term.map(lambda part: _unfolded(part, unknowns))


@lru_cache(maxsize=128)
def over_sums(model: Model, robust: bool = False) -> Regression:
    """A model's regression, written so that its figures need no second pass over the rows."""
    formula, weight, notation = model.parsed, model.weight, model.notation
    if len(formula.regressors) > MAX_NAMED_REGRESSORS:
        raise LimitError(
            f"formulas in scalars are limited to {MAX_NAMED_REGRESSORS} regressors: write it in "
            "matrices, or use the fit's attributes"
        )
    process = Process(formula, model.errors, weight, notation)
    solver = SYMPY if has_closed_form(formula) else NUMERICAL
    return NumericalRegression(
        formula, weight, notation, solver=solver, model=model, process=process, robust=robust
    )


@lru_cache(maxsize=256)
def sums_of(fit: Estimator, variables: tuple[Term, ...] | None = None) -> list[CompiledTerm]:
    """What one pass gives: the total weight, the means and the sums of products.

    They are of all the formula's variables, unless some are chosen.
    """
    chosen = fit.formula.variables if variables is None else variables
    crosses = (fit.cross(chosen[b], chosen[a]) for a, b in pairs(len(chosen)))
    return list(map(compile_term, [fit.total_weight, *map(fit.mean, chosen), *crosses]))
