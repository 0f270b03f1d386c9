"""A model's variables on a sample, and the first pass over them."""

from __future__ import annotations

import math

import numpy as np

from symreg.errors import SymregError
from symreg.evaluation.formulas import shape
from symreg.evaluation.sample import Sample
from symreg.evaluation.sums import Products, float_products
from symreg.model.formula import column
from symreg.model.specification import Model


class Design:
    """The variables are the regressors and then the response. `products` is the first pass."""

    def __init__(self, model: Model, sample: Sample) -> None:
        formula = model.parsed
        formula.require_no_instruments()
        self.model, self.sample = model, sample
        self.variables = formula.variables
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


def design(model: Model, sample: Sample) -> Design:
    """Finite sums show that the rows are clean, so most samples are never searched."""
    marked = [each for each in sample.columns.values() if each.missing is not None]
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
