"""Where the formulas come from: objective → diff → solve → the kernel's check → lambdify.

What SymPy finds here is what a handout prints, what `proof.result` holds, and what `fit` and
`symreg.lambdify` run: `ClosedForms` carries each result to its one `sympy.lambdify`. A shape of
model is derived once, in variables x1, x2 and y, so no text of a user's reaches SymPy.
Past two regressors, a fit takes the same road in matrices: see `gram_formulas`.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import sympy

from symreg.derivations.calculus import SumsAsSymbols
from symreg.derivations.lambdified import ClosedForms, function_of
from symreg.derivations.steps import StepError
from symreg.kernel.setting import Setting
from symreg.kernel.terms import ONE, ZERO, Derivative, Named, Relation, Term, add, substitute
from symreg.model.estimators import (
    DEFINITIONS,
    Estimator,
    MaximumLikelihood,
    Solver,
    SumsOfSquares,
    require_closed_form,
)
from symreg.model.formula import Formula, column
from symreg.model.process import Process
from symreg.notation.unicode import unicode
from symreg.verification.decision import decide


class LeastSquares(NamedTuple):
    estimates: ClosedForms
    total: ClosedForms
    parts: ClosedForms  # the explained and the residual sum of squares


@cache
def least_squares(regressors: int, intercept: bool, weighted: bool) -> LeastSquares:
    """Minimise the objective, and split the total sum of squares at the minimum."""
    fit, setting = _generic(regressors, intercept, weighted)
    symbols = SumsAsSymbols(fit, fit.estimates)  # the estimates cross as unknowns
    unknowns = [symbols.of(each) for each in fit.estimates]
    objective = symbols.over_sums(fit.objective(fit.estimates))

    gradient = [sympy.diff(objective, unknown) for unknown in unknowns]

    first = fit.slope_places.start  # the intercept goes first, which leaves only centred sums
    constant = _solve(gradient[:first], unknowns[:first])
    equations = [each.xreplace(constant) for each in gradient[first:]]
    solution = _solve(equations, unknowns[first:]) | constant
    estimates = ClosedForms.of(symbols.terms(solution), fit.sample_sums)

    # The normal equations simplify the explained part, and reduce the cross term to zero.
    sst, sse, ssr = (symbols.over_sums(s.value).xreplace(constant) for s in fit.sums_of_squares)
    explained, cross = (symbols.reduced(each, equations) for each in (sse, sse + ssr - sst))
    residual = add([fit.ss_total, -fit.ss_explained, cross])
    total = ClosedForms.of({fit.ss_total: symbols.term(sst)}, fit.sample_sums)
    parts = ClosedForms.of(
        {fit.ss_explained: explained, fit.ss_residual: residual},
        (*fit.sample_sums, *fit.slopes, fit.ss_total),
    )

    # Nothing is returned until the kernel has proved it.
    derived = LeastSquares(estimates, total, parts)
    found = _estimates(derived, fit)
    _check_stationary(fit.objective(found), found, setting)
    at_solution = dict(zip(fit.estimates, found, strict=True))
    for name, form in zip(fit.sums_of_squares, _sums_of_squares(derived, fit), strict=True):
        _check(Relation(name, "=", form).map(lambda side: substitute(side, at_solution)), setting)
    return derived


@cache
def least_squares_function(regressors: int, intercept: bool) -> Callable[..., list[Any]]:
    """From an arithmetic and `Estimator.sample_sums` to the slopes, any intercept, SST, SSE, SSR.

    Weights change the sums, and not the formulas over them.
    """
    places: dict[Term, int] = {}
    stages = []
    for forms in least_squares(regressors, intercept, False):
        for term in (*forms.inputs, *forms.results):
            places.setdefault(term, len(places))
        stages.append((function_of(forms), [places[term] for term in forms.used()]))

    def function(arithmetic: Any, sums: list[Any]) -> list[Any]:
        known = sums.copy()
        for stage, used in stages:
            known += stage(arithmetic, *[known[place] for place in used])
        return known[len(sums) :]

    return function


@cache
def likelihood(weighted: bool) -> tuple[ClosedForms, ClosedForms]:
    """The variance that maximises the log-likelihood, and the maximum.

    The coefficients enter only through the sum of squares, so any model's design will do.
    """
    fit, setting = _generic(0, True, weighted)
    variance, maximum = fit.maximum_likelihood
    symbols = SumsAsSymbols(fit, [variance, fit.ss_residual])
    objective, unknown = fit.log_likelihood(fit.ss_residual, variance), symbols.of(variance)
    solution = _solve([sympy.diff(symbols.of(objective), unknown)], [unknown])
    inputs = (fit.size, fit.ss_residual, fit.log_weights)
    maximiser = ClosedForms.of(symbols.terms(solution), inputs)
    found = maximiser.applied([variance], inputs)
    _check_stationary(fit.log_likelihood(fit.ss_residual, *found), found, setting)
    return maximiser, ClosedForms.of({maximum: objective}, (*inputs, variance))


def _generic(regressors: int, intercept: bool, weighted: bool) -> tuple[Estimator, Setting]:
    formula = Formula(column("y"), tuple(column(f"x{j + 1}") for j in range(regressors)), intercept)
    weight = column("w") if weighted else ONE
    return Estimator(formula, weight), Process(formula, weight=weight).setting


def _solve(zeros: Sequence[Any], unknowns: Sequence[Any]) -> dict[Any, Any]:
    if not unknowns:
        return {}
    numerators = [zero.together().as_numer_denom()[0] for zero in zeros]
    (solution,) = sympy.solve(numerators, unknowns, dict=True, simplify=False, check=False)
    return {unknown: solution[unknown] for unknown in unknowns}


def _check_stationary(objective: Term, solution: Sequence[Named], setting: Setting) -> None:
    """The kernel takes the derivatives again, by its own rules, with the sums written out."""
    for each in solution:
        others = tuple(other for other in solution if other != each)
        _check(Relation(Derivative(objective, each, others), "=", ZERO), setting)


def _check(claim: Relation, setting: Setting) -> None:
    if decide(claim, setting, refute=False).status != "proved":
        raise StepError(f"the kernel cannot confirm what SymPy derived: {unicode(claim)}")


# From the generic variables to an estimator's own


class SymPySolver(Solver):
    """Writes an estimator's quantities as SymPy derived them, under their usual names."""

    def estimates(self, fit: Estimator) -> tuple[Named, ...]:
        return _estimates(_derived_for(fit), fit)

    def sums_of_squares(self, fit: Estimator) -> SumsOfSquares:
        return _sums_of_squares(_derived_for(fit), fit)

    def maximum_likelihood(self, fit: Estimator) -> MaximumLikelihood:
        maximiser, maximum = likelihood(fit.weighted)
        names = DEFINITIONS.maximum_likelihood(fit)
        inputs = (fit.size, fit.ss_residual, fit.log_weights)
        (variance,) = maximiser.applied(names[:1], inputs)
        return MaximumLikelihood(variance, *maximum.applied(names[1:], (*inputs, variance)))


SYMPY = SymPySolver()


def _derived_for(fit: Estimator) -> LeastSquares:
    fit.formula.require_no_instruments()
    require_closed_form(len(fit.regressors))
    return least_squares(len(fit.regressors), fit.intercept, fit.weighted)


def _estimates(derived: LeastSquares, fit: Estimator) -> tuple[Named, ...]:
    """The slopes are computed first, and the intercept is listed first."""
    names, first, count = DEFINITIONS.estimates(fit), fit.slope_places.start, len(fit.regressors)
    found = derived.estimates.applied((*names[first:], *names[:first]), fit.sample_sums)
    return *found[count:], *found[:count]


def _sums_of_squares(derived: LeastSquares, fit: Estimator) -> SumsOfSquares:
    names = DEFINITIONS.sums_of_squares(fit)
    (total,) = derived.total.applied(names[:1], fit.sample_sums)
    parts = derived.parts.applied(names[1:], (*fit.sample_sums, *fit.slopes, total))
    return SumsOfSquares(total, *parts)
