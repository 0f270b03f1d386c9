"""How many digits floats have lost, estimated from a solution's own figures."""

from collections.abc import Sequence
from math import inf, sqrt
from operator import mul
from typing import Any, NamedTuple

import numpy as np

from symreg.kernel.terms import Element, Term
from symreg.numeric.arithmetic import ROUNDING
from symreg.numeric.balls import BALLS
from symreg.numeric.centred import Centred
from symreg.numeric.design import Design
from symreg.numeric.sample import Sample
from symreg.numeric.solution import Solution
from symreg.numeric.values import BLOCK

# The largest relative errors that are let pass.
SLOPE_ERROR = 3e-13
VARIANCE_ERROR = 5e-12  # and the intercept's, which is often a small difference of large numbers
ROW_ERROR = 1e-10  # of one residual or leverage

SMALLEST, LARGEST = 1e-60, 1e60  # sums of squares whose products neither overflow nor underflow


class Accuracy(NamedTuple):
    sums: bool  # the solution is good enough
    refinable: bool  # a second pass may be
    rows: bool  # floats are good enough for residuals and leverages


POOR = Accuracy(False, False, False)


def gauges(regression: Centred) -> list[Term]:
    variances = [regression.estimate_covariance(j, j) for j in range(regression.p)]
    return [regression.ss_residual, *regression.estimates, *variances]


def accuracy(design: Design, solution: Solution, refined: bool = False) -> Accuracy:
    """Two things magnify rounding: regressors that nearly repeat each other, and a close fit.

    An error in the rows is magnified once by each, and one in the sums of a first pass twice.
    """
    p, first, n = design.shape.p, design.shape.intercept, solution.n
    squares = design.products.squares()
    residual, *figures = solution.figures(gauges)
    estimates, variances = figures[:p], figures[p:]
    if not (min(squares) > SMALLEST and max(squares) < LARGEST and residual > 0 < min(variances)):
        return POOR
    length, deviations = sqrt(residual), list(map(sqrt, variances))
    gains = deviations[first:]
    leverages = [*[abs(slope) / length for slope in estimates[first:]], 1 / length]

    spreads = list(map(sqrt, squares))
    root = sqrt(design.products.triangle[0])
    sizes = [abs(at) * root + s for at, s in zip(design.products.shifts, spreads, strict=True)]
    in_full = sum(_magnified(sizes, gains, leverages))
    if in_full * max([column.resolution for column in design.sample.columns.values()]) > 0.1:
        return POOR  # the data's last digits may be all that there is to fit

    inflation, closeness = _magnified(spreads, gains, leverages)
    in_rows = ROUNDING * (inflation + closeness)
    if any(errors := reading_errors(design.sample, design.variables, sizes, root)):
        in_rows += sum(_magnified(list(map(float, errors)), gains, leverages))
    # Errors of either sign cancel over many rows, though less well where values repeat.
    damping = max(4 / sqrt(n), 1 / 64)
    noise, in_sums = in_rows * damping, 0.0
    if not refined:
        noise += ROUNDING * max(inflation, 1) * closeness * max(damping, 1 / 8)
        in_sums = ROUNDING * (inflation**2 + closeness**2)
    t = [abs(b) / (length * deviation) for b, deviation in zip(estimates, deviations, strict=True)]
    good = (
        in_rows * damping + in_sums < VARIANCE_ERROR
        and noise < SLOPE_ERROR * min(t[first:], default=inf)
        and (not first or noise + ROUNDING * in_full / sqrt(n) < VARIANCE_ERROR * t[0])
    )
    return Accuracy(good, inflation < 1e5, in_rows + ROUNDING * inflation**2 < ROW_ERROR)


def _magnified(
    sizes: Sequence[float], gains: Sequence[float], leverages: Sequence[float]
) -> tuple[float, float]:
    return max(map(mul, sizes, gains), default=0), sum(map(mul, sizes, leverages))


def reading_errors(
    sample: Sample, variables: Sequence[Term], sizes: Sequence[Any], root: Any
) -> list[Any]:
    """The length of each variable's rounding errors as floats, given its own and that of 1."""
    errors = []
    for variable, size in zip(variables, sizes, strict=True):
        if type(variable) is Element:
            errors.append(ROUNDING * size * sample.columns[variable.name.base].rounds(size / root))
        else:  # a difference can lose far more than its last digit, which the first rows will show
            with np.errstate(all="ignore"):
                first = sample.variable(BALLS, variable, slice(BLOCK)).error
            errors.append(np.maximum(ROUNDING * size, root * np.mean(first)))
    return errors
