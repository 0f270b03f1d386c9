"""Heteroskedasticity-consistent standard errors."""

import math
from contextlib import suppress
from functools import lru_cache

import numpy as np

from symreg.kernel.terms import UNIT, Name, Named, Term, multiply
from symreg.model import inference
from symreg.numeric.centred import Centred
from symreg.numeric.estimation import ROW, Estimation
from symreg.numeric.solution import Solution
from symreg.numeric.steps import Step, step

_KINDS = ("HC0", "HC1"), ("HC2", "HC3")  # the second pair divides by 1 − h


def robust_errors(estimation: Estimation) -> dict[str, list[float]]:
    estimation.design.check_unchanged()
    p = estimation.shape.p
    errors = {kind: [math.nan] * p for kind in inference.SANDWICH}
    if estimation.n == p:
        return errors
    for kinds in _KINDS:
        with suppress(ZeroDivisionError):
            rows, origin = estimation.rows, estimation.origin
            if kinds == _KINDS[1] and estimation.accuracy.rows and _leverage_near_one(rows):
                rows, origin = estimation.exact, [0.0] * len(origin)
            number = rows.arithmetic.number
            zero = [-number(*shift.as_integer_ratio()) for shift in origin]
            values = rows.given(dict(zip(inference.new_point(rows.regression), zero, strict=False)))
            variances = values.totals(ROW, range(1, rows.n + 1), _summands(rows.regression, kinds))
            roots = [rows.arithmetic.rounded(rows.arithmetic.sqrt(each)) for each in variances]
            roots = [0.0] * len(roots) if estimation.perfect else roots
            errors |= {kind: roots[j * p : (j + 1) * p] for j, kind in enumerate(kinds)}
    return errors


@lru_cache(maxsize=64)
def _summands(regression: Centred, kinds: tuple[str, ...]) -> list[Step]:
    """The rows are shifted, so the intercept is the fitted value at a point other than 0."""
    influences = [inference.influence(regression, j) for j in range(regression.p)]
    if regression.intercept:
        at_zero = regression.line_covariance(inference.new_point(regression), regression.regressors)
        influences[0] = multiply(regression.weight, at_zero)
    variances = [inference.SANDWICH[kind](regression) for kind in kinds]
    sums = (inference.sandwich(_shared(c), _shared(v)) for v in variances for c in influences)
    return [step(each.body) for each in sums]


def _shared(term: Term) -> Named:
    """What has a name is computed once for all the sums."""
    return Named(Name(""), term, (UNIT,))


@np.errstate(all="ignore")
def _leverage_near_one(rows: Solution) -> bool:
    leverage = step(rows.regression.hat(ROW, ROW))
    blocks = rows.along(ROW, range(1, rows.n + 1))
    return any(np.max(block[leverage]) > 1 - 1e-4 for block in blocks)
