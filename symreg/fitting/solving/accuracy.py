"""How many digits floats have lost, estimated from a solution's own figures."""

from math import hypot, sqrt
from typing import NamedTuple

from symreg.evaluation.arithmetic import ROUNDING
from symreg.evaluation.program import reading_error
from symreg.evaluation.sample import Sample
from symreg.evaluation.values import BLOCK
from symreg.fitting.solving.design import Design
from symreg.fitting.solving.solution import Solution
from symreg.kernel.terms import Term
from symreg.model.regression import Regression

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


def _gauges(regression: Regression) -> list[Term]:
    variances = [regression.estimate_covariance(j, j) for j in range(regression.p)]
    return [regression.ss_residual, *regression.estimates, *variances]


class _Magnifiers(NamedTuple):
    """An error in the rows is magnified once by each of the first two, and one in a sum twice."""

    inflation: float  # by regressors that nearly repeat each other
    closeness: float  # by a close fit
    in_full: float  # both, for errors in proportion to the values and not to their spread
    in_reading: float  # the magnified error of reading the variables as floats


def accuracy(design: Design, solution: Solution, refined: bool = False) -> Accuracy:
    p, first, n = design.shape.p, design.shape.intercept, solution.n
    residual, *figures = solution.figures(_gauges)
    estimates, variances, squares = figures[:p], figures[p:], design.products.squares()
    if not (min(squares) > SMALLEST and max(squares) < LARGEST and residual > 0 < min(variances)):
        return POOR
    length = sqrt(residual)
    magnifiers = _magnifiers(design, squares, estimates[first:], variances[first:], length)
    inflation, closeness, in_full, in_reading = magnifiers
    if in_full * design.sample.resolution() > 0.1:  # the last digits may be all there is to fit
        return POOR
    in_rows = ROUNDING * (inflation + closeness) + in_reading
    in_means = 0 if refined else ROUNDING * in_full * length / sqrt(design.products.triangle[0])

    def allows(damping: float, growth: float) -> bool:
        in_sums = 0 if refined else 2 * ROUNDING * growth
        noise = in_rows * damping + in_sums * (inflation or 1) * closeness * max(damping, 1 / 8)
        for j, estimate in enumerate(estimates):
            allowed = VARIANCE_ERROR if j < first else SLOPE_ERROR
            error = noise * length * sqrt(variances[j]) + in_means * (j < first)
            if error > allowed * abs(estimate):
                return False
        return in_rows * damping + in_sums * (inflation**2 + closeness**2) < VARIANCE_ERROR

    # Errors of either sign cancel over many rows. Where values repeat they add up instead.
    good = allows(1, 1 + min(n, BLOCK) / 400) or (
        allows(min(max(4 / sqrt(n), 1 / 64), 1), 1) and not _repeats(design.sample)
    )
    return Accuracy(good, inflation < 1e5, in_rows + ROUNDING * inflation**2 < ROW_ERROR)


def _magnifiers(
    design: Design, squares: list[float], slopes: list[float], variances: list[float], length: float
) -> _Magnifiers:
    """`length` is that of the residuals."""
    inflation = closeness = in_full = in_reading = 0.0
    shifts, sample = design.products.shifts, design.sample
    root = sqrt(design.products.triangle[0])
    for j, variable in enumerate(design.variables):
        spread = sqrt(squares[j])
        size = abs(shifts[j]) * root + spread
        # What a unit of error in this variable does to the variances, and to the residuals.
        gain = sqrt(variances[j]) if j < len(slopes) else 0
        pull = (abs(slopes[j]) if gain else 1) / length
        inflation, closeness = hypot(inflation, spread * gain), hypot(closeness, spread * pull)
        in_full += size * (gain + pull)
        in_reading += reading_error(sample, variable, size, root) * (gain + pull)
    return _Magnifiers(inflation, closeness, in_full, in_reading)


def _repeats(sample: Sample) -> bool:
    """Whether some column takes few values, by a look at a hundred rows from all over."""
    looks = (each.values[:: sample.n // 100 + 1].tolist() for each in sample.columns.values())
    return any(len(set(look)) < 0.75 * len(look) for look in looks)
