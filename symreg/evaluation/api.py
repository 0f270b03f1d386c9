"""symreg.lambdify: a formula as a function of arrays."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from symreg.data.arrays import as_column
from symreg.data.columns import Column, common_length
from symreg.data.frames import frame_columns
from symreg.errors import SymregError
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.exact import EXACT
from symreg.evaluation.matrices import is_matrix_formula, lambdify_matrices
from symreg.evaluation.program import Program, program
from symreg.evaluation.sample import Sample
from symreg.model.formula import column, column_names
from symreg.model.specification import CodedModel, Model, as_model, parse_weight
from symreg.notation.unicode import unicode

BATCH_VALUES = 2**16  # of one column at a time, so that the work stays in the cache


def lambdify(
    expression: Any, model: Model | str | None = None, given: Any = ()
) -> Callable[..., Any]:
    r"""A function of the formula's columns and constants, each given by its name.

    The last axis of a column runs over the rows, and leading axes are a batch of samples:
    `lambdify(r"\hat\beta_1")(x=x, y=y)`. As in a fit, rows with a missing value are left out.
    A figure that a sample leaves undefined is NaN. `given` defines further names, as in `verify`.
    A formula with matrices takes them by their letters, as in `X=`, and gives an array.
    """
    stated = None if model is None else as_model(model)
    if is_matrix_formula(expression, stated, given):
        return lambdify_matrices(expression, stated, given)
    model = as_model(model)
    model.parsed.require_named_regressors()
    weight = model.weight if model.weights is None else parse_weight(model.weights)
    compiled = program(expression, CodedModel.of(model, model.parsed, weight), given)

    def function(**arguments: Any) -> Any:
        bound = compiled.bind(arguments)
        names = [key for key in bound if key not in compiled.constants]
        if not names:
            raise SymregError("give a column of the model, so that the number of rows is known")
        columns = frame_columns(bound, names)
        sample = Sample(columns, common_length(columns))
        sample.refuse_categories(list(map(column, columns)))
        return over_batch(compiled, sample, constant_columns(compiled, bound))

    written = expression if isinstance(expression, str) else unicode(compiled.term)
    function.__doc__ = f"{written}, of {', '.join([*compiled.sequences, *compiled.constants])}."
    return function


def constant_columns(compiled: Program, bound: Mapping[str, Any]) -> dict[str, Column]:
    """Each constant as a column of one row."""
    columns = {key: as_column(key, np.expand_dims(bound[key], -1)) for key in compiled.constants}
    for key, each in columns.items():
        if each.gaps().any() or not np.isfinite(each.floats(slice(1))).all():
            raise SymregError(f"{key} must be a finite number")
    return columns


def over_batch(compiled: Program, sample: Sample, constants: Mapping[str, Column]) -> Any:
    everything = {**sample.columns, **constants}
    try:
        batch = np.broadcast_shapes(*(each.values.shape[:-1] for each in everything.values()))
    except ValueError:
        shapes = ", ".join(f"{key} {c.values.shape[:-1]}" for key, c in everything.items())
        raise SymregError(
            f"the leading axes do not match: {shapes}. Give one batch shape"
        ) from None
    if not sample.n:
        raise SymregError("the columns are empty: give at least one row")
    flat = {key: _flattened(each, batch) for key, each in everything.items()}

    def part(chosen: Any) -> tuple[Sample, dict[str, Column]]:
        columns = {key: flat[key].select(chosen) for key in sample.columns}
        return Sample(columns, sample.n), {key: flat[key].select(chosen) for key in constants}

    count, size = math.prod(batch), max(BATCH_VALUES // sample.n, 1)
    result = np.empty((count, *compiled.shape(sample.n)))
    for start in range(0, count, size):
        result[start : start + size] = compiled.approximately(*part(slice(start, start + size)))
    doubtful = ~np.isfinite(result).all(axis=tuple(range(1, result.ndim)))
    for j in np.flatnonzero(doubtful | _unusual(compiled, flat)):
        result[j] = _exactly(compiled, *part(j))
    result = result.reshape(batch + result.shape[1:])
    return result if result.ndim else float(result)


def _flattened(column: Column, batch: tuple[int, ...]) -> Column:
    def flatten(array: np.ndarray) -> np.ndarray:
        length = array.shape[-1]
        return np.broadcast_to(array, (*batch, length)).reshape(math.prod(batch), length)

    missing = None if column.missing is None else flatten(column.missing)
    return dataclasses.replace(column, values=flatten(column.values), missing=missing)


def _unusual(compiled: Program, columns: Mapping[str, Column]) -> Any:
    """Marks the samples with a gap or a bad weight, which may still give a finite result."""
    marks = [c.missing.any(-1) for c in columns.values() if c.missing is not None]
    marks += [c.gaps().any(-1) for key, c in columns.items() if key not in compiled.sequences]
    if _has_weights(compiled, columns):
        with np.errstate(all="ignore"):
            weights = Sample(dict(columns), 0).variable(
                FLOATS, compiled.regression.weight, slice(None)
            )
        marks.append((weights <= 0).any(-1))
    return np.logical_or.reduce(marks)


def _has_weights(compiled: Program, columns: Mapping[str, Column]) -> bool:
    regression = compiled.regression
    return regression.weighted and columns.keys() >= set(column_names(regression.weight))


def _exactly(compiled: Program, sample: Sample, constants: Mapping[str, Column]) -> Any:
    gaps = sample.gaps()
    if gaps.any():
        result = np.full(compiled.shape(sample.n), math.nan)
        if not gaps.all():
            kept = np.ix_(*[~gaps] * result.ndim)
            result[kept] = over_batch(compiled, sample.without_gaps(), constants)
        return result
    sample.refuse_undefined([*compiled.variables, *map(column, compiled.sequences)])
    if _has_weights(compiled, sample.columns):
        sample.refuse_weights(compiled.regression.weight)
    return as_floats(compiled.exactly(sample, constants))


def as_floats(value: Any) -> Any:
    return value if isinstance(value, float | np.ndarray) else EXACT.rounded(value)
