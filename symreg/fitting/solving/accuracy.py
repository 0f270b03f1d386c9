"""Whether floats are enough for a fit, judged from its own figures in floats."""

from __future__ import annotations

from math import hypot, sqrt
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from symreg.evaluation.algebra import FLOAT_ALGEBRA
from symreg.evaluation.arithmetic import ROUNDING

if TYPE_CHECKING:
    from symreg.fitting.solving.solution import Solution

SMALLEST, LARGEST = 1e-60, 1e60  # sums of squares whose products neither overflow nor underflow
MAX_INFLATION = 1e5  # of the variances in an auxiliary regression, on average
SMALL_WORK = 10**6  # products in the Gram matrix: exact sums of so few take milliseconds


class ImpreciseError(ArithmeticError):
    """Floats are not enough for something that is asked of a fit."""


class Tolerance(NamedTuple):
    """Of bounds on relative errors. The errors themselves are seldom a tenth of them."""

    slope: float
    intercept: float  # which is often a small difference of large numbers
    variance: float


# Among many slopes or rows, some are near 0 by chance. Their errors stay far below their
# standard errors, so a large fit turns exact only for one that may be 0 itself.
SMALL, LARGE = Tolerance(3e-13, 5e-12, 5e-12), Tolerance(1e-6, 1e-6, 1e-9)
HUGE = Tolerance(1e-4, 1e-4, 1e-7)  # where an exact solution takes from seconds to minutes
HUGE_COLUMNS = 101


def floats_suffice(solution: Solution) -> bool:
    design, gram = solution.design, solution.gram
    squares, variances = gram.diagonal().tolist(), solution.bread.diagonal().tolist()
    if not (min(squares) > SMALLEST and max(squares) < LARGEST and solution.ss_residual > 0):
        return False
    length, first = sqrt(solution.ss_residual), 1 if design.intercept else 0
    estimates = solution.estimates.tolist()

    # An error in a row is magnified by regressors that nearly repeat each other, and by a close
    # fit. One in a sum is magnified by their squares.
    inflation = sqrt(squares[0] * variances[0]) if design.intercept else 0.0
    closeness = in_full = in_reading = 0.0
    gains, pulls = list(map(sqrt, variances[first:])), estimates[first:]
    if design.instruments:
        gains, pulls = _with_instruments(solution, gains, pulls)
    for (spread, size, error), gain, pull in zip(
        design.lengths, [*gains, 0], [*pulls, 1], strict=True
    ):
        pull = abs(pull) / length
        inflation, closeness = hypot(inflation, spread * gain), hypot(closeness, spread * pull)
        in_full += size * (gain + pull)
        in_reading += error * (gain + pull)
    if in_full * design.sample.resolution() > 0.1:  # the last digits may be all there is to fit
        return False

    small = design.narrow and design.n * len(squares) ** 2 <= SMALL_WORK
    allowed = SMALL if small else LARGE if design.p <= HUGE_COLUMNS else HUGE
    # Where values repeat, the errors within a block's sums add up and do not cancel.
    in_sums = 2 * ROUNDING * (1 + design.table.spans[0].stop / 400)
    if not in_reading + in_sums * (inflation**2 + closeness**2) < allowed.variance:
        return False
    noise = (in_reading + 2 * ROUNDING * max(inflation, 1) * closeness) * length
    if first:
        in_means = ROUNDING * in_full * length / sqrt(squares[0])
        if noise * sqrt(variances[0]) + in_means > allowed.intercept * abs(estimates[0]):
            return False
    slopes = zip(estimates[first:], variances[first:], strict=True)
    return all(noise * sqrt(variance) < allowed.slope * abs(b) for b, variance in slopes)


def well_conditioned(gram: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """The whitening of an auxiliary regression, whose sums err in proportion to `squares`."""
    try:
        root = FLOAT_ALGEBRA.whitening(gram)
    except ZeroDivisionError:
        raise ImpreciseError from None
    if not np.vecdot(root, root).dot(squares) < MAX_INFLATION * len(root):
        raise ImpreciseError
    return root


def _with_instruments(
    solution: Solution, gains: list[float], pulls: list[float]
) -> tuple[list[float], list[float]]:
    """An instrument acts through the first stage, where it may nearly repeat the others."""
    z, algebra = solution.design.instruments, solution.algebra
    own = np.zeros(len(solution.gram))
    own[z] = algebra.inverse(solution.gram[np.ix_(z, z)]).diagonal()
    through = ((solution.first_stage @ solution.root) ** 2).sum(1)
    weakness = (solution.gram.diagonal()[solution.design.columns] * solution.bread.diagonal()).max()
    spare = len(own) - 2 - len(gains)
    found = np.sqrt(own * np.sqrt(weakness) + through)[1:-1] + np.pad(gains, (0, spare))
    return found.tolist(), [*pulls, *[0.0] * spare]
