"""How many digits floats have lost, estimated from a solution's own figures."""

from math import hypot, sqrt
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


def _gauges(regression: Centred) -> list[Term]:
    variances = [regression.estimate_covariance(j, j) for j in range(regression.p)]
    return [regression.ss_residual, *regression.estimates, *variances]


def accuracy(design: Design, solution: Solution, refined: bool = False) -> Accuracy:
    """Two things magnify rounding: regressors that nearly repeat each other, and a close fit.

    An error in the rows is magnified once by each, and one in the sums of a first pass twice.
    """
    p, first, products = design.shape.p, design.shape.intercept, design.products
    residual, *figures = solution.figures(_gauges)
    estimates, variances, squares = figures[:p], figures[p:], products.squares()
    if not (min(squares) > SMALLEST and max(squares) < LARGEST and residual > 0 < min(variances)):
        return POOR
    length, root = sqrt(residual), sqrt(products.triangle[0])

    inflation = closeness = in_reading = in_full = 0.0
    for j, variable in enumerate(design.variables):
        spread = sqrt(squares[j])
        size = abs(products.shifts[j]) * root + spread
        # What a unit of error in this variable does to the variances, and to the residuals.
        gain = sqrt(variances[first + j]) if first + j < p else 0
        pull = (abs(estimates[first + j]) if gain else 1) / length
        inflation, closeness = hypot(inflation, spread * gain), hypot(closeness, spread * pull)
        in_full += size * (gain + pull)
        in_reading += reading_error(design.sample, variable, size, root) * (gain + pull)
    if in_full * design.sample.resolution() > 0.1:  # the last digits may be all there is to fit
        return POOR

    in_rows = ROUNDING * (inflation + closeness) + in_reading
    # Errors of either sign cancel over many rows, though less well where values repeat.
    damping = max(4 / sqrt(solution.n), 1 / 64)
    noise = in_variances = in_rows * damping
    in_means = 0.0
    if not refined:
        noise += 2 * ROUNDING * (inflation or 1) * closeness * max(damping, 1 / 8)
        in_variances += 2 * ROUNDING * (inflation**2 + closeness**2)
        in_means = ROUNDING * in_full * length / root

    good = in_variances < VARIANCE_ERROR
    for j, estimate in enumerate(estimates):
        error, size = noise * length * sqrt(variances[j]), abs(estimate)
        good &= (
            error + in_means < VARIANCE_ERROR * size if j < first else error < SLOPE_ERROR * size
        )
    return Accuracy(good, inflation < 1e5, in_rows + ROUNDING * inflation**2 < ROW_ERROR)


def reading_error(sample: Sample, variable: Term, size: Any, root: Any) -> Any:
    """The length of a variable's rounding errors as floats, given its own length and that of 1."""
    if type(variable) is Element:
        return ROUNDING * size * sample.columns[variable.name.base].rounds(size / root)
    # A difference can lose far more than its last digit, which the first rows will show.
    with np.errstate(all="ignore"):
        first = sample.variable(BALLS, variable, slice(BLOCK)).error
    return np.maximum(ROUNDING * size, root * np.mean(first))
