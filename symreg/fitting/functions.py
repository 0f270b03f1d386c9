"""fit.evaluate: any formula on a fit's own data."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.api import as_floats, constant_columns, over_batch
from symreg.evaluation.compiler import keyword
from symreg.evaluation.formulas import ROBUST_F, robust_covariance
from symreg.evaluation.matrices import evaluate_matrices, is_matrix_formula
from symreg.evaluation.program import Program, program
from symreg.evaluation.sample import Sample
from symreg.evaluation.sums import pairs
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.formats import is_short
from symreg.kernel.numbers import as_fraction
from symreg.kernel.terms import Term
from symreg.model.formula import column

EXACT_ROWS = 10_000  # up to here formulas and pages take exact sums, so that a 0 is 0


class BoundProgram(NamedTuple):
    """A formula, with the fit's sample and any further sequences, and with its constants."""

    program: Program
    sample: Sample
    constants: dict[str, Column]

    @property
    def is_batch(self) -> bool:
        return any(each.values.ndim > 1 for each in self.constants.values())


def bind(fit: Figures, expression: Any, arguments: Mapping[str, Any]) -> BoundProgram:
    """The argument `given` has definitions, and the others are values."""
    values, sample = dict(arguments), fit.design.sample
    compiled = program(expression, fit.design.model, values.pop("given", ()), fit.covariance.robust)
    bound = compiled.bind(values | _robust_figures(fit, compiled), present=list(sample.columns))
    if taken := [key for key in bound if key in sample.columns and key not in compiled.constants]:
        raise SymregError(
            f"{taken[0]!r} is a column of the fit: for other data, use symreg.lambdify"
        )
    further = {key: as_column(key, bound[key]) for key in bound if key not in compiled.constants}
    constants = constant_columns(compiled, bound)
    for key, each in further.items():
        if each.values.shape != (sample.n,) or each.gaps().any():
            raise SymregError(f"{key!r} needs a value for each of the fit's {sample.n:,} rows")
    for each in (*further.values(), *constants.values()):
        each.typed = fit.solution.literal
    sample = dataclasses.replace(sample, columns=sample.columns | further)
    sample.refuse_categories([column(key) for key in compiled.sequences])
    sample.refuse_undefined(list(map(column, further)))
    return BoundProgram(compiled, sample, constants)


def evaluate(fit: Figures, expression: Any, arguments: Mapping[str, Any]) -> Any:
    values, model = dict(arguments), fit.design.model
    if is_matrix_formula(expression, model, given := values.pop("given", ())):
        exact, robust = fit.solution.literal, fit.covariance.robust
        return evaluate_matrices(expression, model, _numbers(fit), values, given, exact, robust)
    bound, solution = bind(fit, expression, arguments), fit.solution
    compiled, sample, constants = bound
    if bound.is_batch or compiled.needs_rows:
        fit.design.table.check_unchanged()
    if bound.is_batch or (compiled.needs_rows and not (solution.literal or solution.perfect)):
        return over_batch(*bound)
    value = compiled.exactly(sample, constants, exact_sums(fit, compiled.variables))
    if solution.literal and is_short(value):
        return as_fraction(value)
    return as_floats(value)


def _numbers(fit: Figures) -> dict[str, Column]:
    """The columns behind the design matrix and the response, with each level's written out."""
    fit.design.table.check_unchanged()
    columns = (fit.design.sample.columns[name] for name in fit.design.formula.columns)
    return {
        name: Column(name, each.take(slice(None)), each.typed)
        for name, each in zip(fit.design.formula.columns, columns, strict=True)
    }


def exact_sums(fit: Figures, variables: list[Term]) -> list[Any]:
    """The best sums that cost no long pass, as fractions."""
    solution = fit.solution.exact if fit.nobs <= EXACT_ROWS else fit.solution
    return fit.design.sums(EXACT_ALGEBRA, solution.gram, variables)


def _robust_figures(fit: Figures, compiled: Program) -> dict[str, float]:
    """The covariances and the F that a formula reads, so that its SE(...) is the fit's own."""
    if not fit.covariance.robust:
        return {}
    matrix = fit.cov_params
    known = {robust_covariance(*pair): matrix[pair] for pair in pairs(len(matrix))}
    if ROBUST_F in compiled.constants.values():
        known[ROBUST_F] = fit.fvalue
    read = {keyword(s.name): v for s, v in known.items() if keyword(s.name) in compiled.constants}
    if not all(map(math.isfinite, read.values())):
        reason = fit.covariance.undefined or "the covariance is singular"
        raise SymregError(f"the fit's standard errors or its F are undefined: {reason}")
    return read
