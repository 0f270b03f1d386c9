"""fit.evaluate: any formula on a fit's own data."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.errors import SymregError
from symreg.evaluation.api import as_floats, constant_columns, over_batch
from symreg.evaluation.program import Program, program
from symreg.evaluation.sample import Sample
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.statistics.formats import is_short
from symreg.kernel.numbers import as_fraction
from symreg.model.formula import column


def with_arguments(
    compiled: Program, estimation: Estimation, given: Mapping[str, Any]
) -> tuple[Sample, dict[str, Column]]:
    """A fit's sample with any further sequences, and the constants."""
    sample = estimation.design.sample
    bound = compiled.bind(given, present=list(sample.columns))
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
        each.typed = estimation.literal
    sample = dataclasses.replace(sample, columns=sample.columns | further)
    sample.refuse_undefined(list(map(column, further)))
    return sample, constants


def evaluate(estimation: Estimation, expression: Any, given: Mapping[str, Any]) -> Any:
    compiled = program(expression, estimation.design.model)
    sample, constants = with_arguments(compiled, estimation, given)
    batch = any(each.values.ndim > 1 for each in constants.values())
    if batch or compiled.needs_rows:
        estimation.design.check_unchanged()
    if batch or (compiled.needs_rows and not (estimation.literal or estimation.perfect)):
        return over_batch(compiled, sample, constants)
    value = compiled.exactly(sample, constants, compiled.own(estimation.fractions))
    if estimation.literal and is_short(value):
        return as_fraction(value)
    return as_floats(value)
