"""A model's variables on a sample, from wherever the user keeps the data."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from symreg.errors import SymregError
from symreg.kernel.caching import cached
from symreg.kernel.terms import Add, Div, Element, Index, Mul, Neg, Number, Pow, Term, walk
from symreg.model.formula import column, column_names
from symreg.model.specification import Model
from symreg.numeric.centred import shape
from symreg.numeric.frames import frame_columns
from symreg.numeric.sample import Sample, common_length
from symreg.numeric.sums import Products, float_products

COPIED_BYTES = 2**20  # a fit keeps its own copy of this much data, and only looks at more


class Design:
    """The variables are the regressors and then the response. `products` is the first pass."""

    def __init__(self, model: Model, sample: Sample) -> None:
        formula = model.parsed
        self.model, self.sample = model, sample
        self.variables = (*formula.regressors, formula.response)
        self.weight = None if model.weights is None else column(model.weights)
        self.shape = shape(len(formula.regressors), formula.intercept, self.weight is not None)
        if sample.n < self.shape.p:
            raise _too_few(sample, self.shape.p)
        self.source = sample.source(self.variables, self.weight, formula.intercept)
        self.products, self._fingerprint = self._first_pass()

    @np.errstate(all="ignore")
    def _first_pass(self) -> tuple[Products, np.ndarray]:
        return float_products(self.source)

    def check_unchanged(self) -> None:
        """Call this before any later pass over the rows."""
        if self.sample.borrowed and self._first_pass()[1].tobytes() != self._fingerprint.tobytes():
            raise SymregError(
                "the data has changed since it was fitted, and was too large for the fit to copy: "
                "fit it again, or give fit a copy"
            )

    @property
    def labels(self) -> tuple[str, ...]:
        response, *regressors = self.model.parsed.labels
        return *regressors, response

    @cached
    def polynomial(self) -> bool:
        """Whether all regressors are polynomials in one column."""
        regressors = self.variables[:-1]
        return len(column_names(*regressors)) == 1 and all(map(_is_polynomial, walk(*regressors)))


def _is_polynomial(part: Term) -> bool:
    match part:
        case Pow(_, Number(exponent)):
            return exponent == int(exponent)
        case Div(_, denominator):
            return not denominator.free
    return not part.free or isinstance(part, Element | Index | Add | Neg | Mul)


def gather(data: Any, names: Sequence[str], decimal: str | None, date_format: str | None) -> Sample:
    if isinstance(data, str | os.PathLike) or hasattr(type(data), "readline"):
        from symreg.numeric.cells import Spelling
        from symreg.numeric.files import read_file

        return read_file(data, names, Spelling(decimal, date_format))
    if decimal or date_format:
        raise SymregError("decimal and date_format are for files: give the file's path as the data")
    columns = frame_columns(data, names)
    n = common_length(columns)
    borrowed = 8 * n * len(columns) > COPIED_BYTES
    for name, each in columns.items():
        if each.values.ndim > 1:
            raise SymregError(
                f"{name!r} has the shape {each.values.shape}: fit takes one value a row, "
                "and symreg.lambdify takes a batch of samples"
            )
        if not borrowed:
            each.values = each.values.copy()
    return Sample(columns, n, borrowed=borrowed)


def design(model: Model, sample: Sample) -> Design:
    """Finite sums show that the rows are clean, so most samples are never searched."""
    marked = any(each.missing is not None for each in sample.columns.values())
    found = None if marked else Design(model, sample)
    if found is None or not math.isfinite(sum(found.products.triangle)):
        found = Design(model, sample.without_gaps())
        found.sample.refuse_undefined([*found.variables, *filter(None, [found.weight])])
    if found.weight is not None:
        found.sample.refuse_weights(found.weight)
    return found


def _too_few(sample: Sample, p: int) -> SymregError:
    left_out = f", after {sample.left_out:,} with a missing value" * bool(sample.left_out)
    return SymregError(
        f"the model needs a row for each coefficient, {p} in all, and the data has {sample.n}"
        f"{left_out}: give more rows or use fewer terms"
    )
