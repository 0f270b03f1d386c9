"""The exact law of the Durbin-Watson statistic, under independent normal errors.

DW ≤ d just when Σ (λⱼ − d) zⱼ² ≤ 0, for standard normal zⱼ and the eigenvalues λⱼ of the difference
matrix among the possible residuals. Imhof's integral gives that chance. On a contour through the
saddlepoint nothing in it cancels, so small chances keep their digits.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from symreg.fitting.statistics.distributions import SMALLEST

DENSE_ROWS = 200  # up to here, eigenvalues are quicker than a series
_STEP = 1 / 16
_NEGLIGIBLE = math.log(1e-17)

Cumulants = Callable[[np.ndarray], np.ndarray]  # ln E[exp(s Σ (λⱼ − d) zⱼ²)], at complex s


def tails(d: float, basis: np.ndarray) -> tuple[float, float]:
    """The chances of a lower and of a higher statistic, given as SMALLEST where they are below it.

    The rows of `basis` are orthonormal and span the design.
    """
    p, n = basis.shape
    if n > max(DENSE_ROWS, 10 * p):
        low = d < 2
        log_tail = _long_tail(d, basis, low)
        if log_tail is not None:
            return _both(log_tail, low)
    rest = np.linalg.qr(basis.T, mode="complete").Q[:, p:]
    changes = np.diff(rest, axis=0)
    return _eigenvalue_tails(np.linalg.eigvalsh(changes.T @ changes) - d)


@lru_cache(maxsize=256)
def bounds(n: int, p: int, intercept: bool, level: float) -> tuple[float, float]:
    """d_L and d_U: the least and the greatest critical value that any design of this size has."""
    from scipy.optimize import brentq

    def critical(left_out: np.ndarray) -> float:
        def excess(d: float) -> float:
            return _bounding_tail(d, n, left_out) - level

        reach = 4 if n <= max(DENSE_ROWS, 10 * p) else (20 + 4 * p / math.sqrt(n)) / math.sqrt(n)
        return brentq(excess, max(2 - reach, 0), min(2 + reach, 4), xtol=1e-12)

    return critical(np.r_[:intercept, n - p + intercept : n]), critical(np.arange(p))


def _eigenvalues(n: int, places: np.ndarray) -> np.ndarray:
    """Of the difference matrix itself."""
    return (2 * np.sin(np.pi * places / (2 * n))) ** 2


def _bounding_tail(d: float, n: int, left_out: np.ndarray) -> float:
    if n <= max(DENSE_ROWS, 10 * len(left_out)):
        return _eigenvalue_tails(np.delete(_eigenvalues(n, np.arange(n)), left_out) - d)[0]
    removed = _of_eigenvalues(_eigenvalues(n, left_out) - d)

    def cumulants(s: np.ndarray) -> np.ndarray:
        return _whole(d, n, s)[0] - removed(s)

    low = d < 2
    s, steps = _contour(cumulants, _pole(d, low), 4)
    return _both(_log_integral(cumulants(s), s, steps), low)[0]


def _of_eigenvalues(shifted: np.ndarray) -> Cumulants:
    return lambda s: -np.log(1 - 2 * np.outer(s, shifted)).sum(1) / 2


def _eigenvalue_tails(shifted: np.ndarray) -> tuple[float, float]:
    low = bool(shifted.sum() > 0)
    extreme = shifted.min() if low else shifted.max()
    if (extreme if low else -extreme) > -1e-14:  # d is at the end of its range
        return _both(-math.inf, low)
    cumulants = _of_eigenvalues(shifted)
    s, steps = _contour(cumulants, 1 / (2 * extreme), 4 + 80 / len(shifted))
    return _both(_log_integral(cumulants(s), s, steps), low)


def _pole(d: float, low: bool) -> float:
    return 1 / (2 * ((0 if low else 4) - d))


def _whole(d: float, n: int, s: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cumulants with no regressor, and κ and ρ: 1 − 2s(λ − d) = κ(1 − 2ρ cos θ + ρ²).

    The eigenvalues are λ = 2 − 2 cos θ for θ = πj/n, so their product has a closed form.
    """
    first, last = np.sqrt(1 + 2 * s * d), np.sqrt(1 - 2 * s * (4 - d))
    kappa, rho = ((first + last) / 2) ** 2, (last - first) / (last + first)
    ends = np.log(1 - (rho * rho) ** n) - np.log(1 - rho * rho) + 2 * np.log(first)
    return -((n - 1) * np.log(kappa) + ends) / 2, kappa, rho


def _long_tail(d: float, basis: np.ndarray, low: bool) -> float | None:
    """The design enters through its autocovariances, as a series in ρ. None if that is too long."""
    n = basis.shape[1]
    s, steps = _contour(lambda s: _whole(d, n, s)[0], _pole(d, low), 4)
    whole, kappa, rho = _whole(d, n, s)
    if whole[0].real < 2 * math.log(SMALLEST):  # the regressors change little of so large a number
        return -math.inf
    needed = (_NEGLIGIBLE - (whole - whole[0]).real) / np.log(np.abs(rho))
    lags = np.arange(math.ceil(needed.max()) + 1)
    if len(lags) > n:
        return None
    powers = np.where(lags, 2, 1) * rho[:, None] ** lags / (kappa * (1 - rho * rho))[:, None]
    resolvent = np.tensordot(powers, [_autocovariance(basis, lag) for lag in lags], 1)
    # Its eigenvalues lie right of the imaginary axis, so their logarithms need no unwinding.
    return _log_integral(whole - np.log(np.linalg.eigvals(resolvent)).sum(1) / 2, s, steps)


def _autocovariance(basis: np.ndarray, lag: int) -> np.ndarray:
    """With the rows mirrored at both ends, as the difference matrix's eigenvectors are."""
    n = basis.shape[1]
    head, tail = basis[:, :lag], basis[:, n - lag :]
    inside = basis[:, lag:] @ basis[:, : n - lag].T
    return (inside + inside.T + head @ head[:, ::-1].T + tail @ tail[:, ::-1].T) / 2


def _contour(cumulants: Cumulants, pole: float, reach: float) -> tuple[np.ndarray, np.ndarray]:
    """Nodes, and their steps, up the line through the saddlepoint between 0 and the pole."""

    def height(s: np.ndarray) -> np.ndarray:
        return cumulants(s + 0j).real - np.log(np.abs(s))

    centre = 0.0
    for span in (24, 1.5, 0.1):  # a grid in log-odds, as it may lie very near 0
        odds = np.minimum(centre + np.linspace(-span, span, 33), 9)
        centre = odds[np.argmin(height(pole / (1 + np.exp(-odds))))]
    saddle = pole / (1 + math.exp(-centre))
    room = min(abs(saddle), abs(pole - saddle)) / 8
    curvature = np.diff(height(saddle + room * np.array([-1, 0, 1])), 2)[0] / room**2
    u = np.arange(0, reach, _STEP)
    width = 1 / math.sqrt(curvature)
    return saddle + 1j * width * np.sinh(u), width * np.cosh(u) * np.where(u, _STEP, _STEP / 2)


def _log_integral(cumulants: np.ndarray, s: np.ndarray, steps: np.ndarray) -> float:
    area = np.sum((np.exp(cumulants - cumulants[0]) / s).real * steps) / np.pi
    return float(cumulants[0].real) + math.log(abs(area))


def _both(log_tail: float, low: bool) -> tuple[float, float]:
    tail = max(math.exp(log_tail), SMALLEST)
    return (tail, 1 - tail) if low else (1 - tail, tail)
