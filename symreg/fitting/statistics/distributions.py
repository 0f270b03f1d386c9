"""Tail areas and quantiles. A tail too small for a float keeps its logarithm."""

import math
from collections.abc import Callable
from decimal import MIN_EMIN, Context, Decimal
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import special
from scipy.special.cython_special import chdtrc, fdtrc, stdtr  # quicker than ufuncs on one number

SMALLEST = 1e-300
FAR = 1e-200  # SciPy's tails lose digits some way beyond this, before they underflow
_NODES, _WEIGHTS = np.polynomial.laguerre.laggauss(20)


class Tiny(float):
    """A p-value below 1e-300. As a float it may be 0, but it prints as what it is."""

    def __new__(cls, logarithm: float) -> Self:
        return super().__new__(cls, math.exp(logarithm))

    def __init__(self, logarithm: float) -> None:
        self._logarithm = logarithm

    @property
    def exact(self) -> Decimal:
        return Context(8, Emin=MIN_EMIN).exp(Decimal(self._logarithm))

    def __reduce__(self) -> tuple[Any, ...]:
        return Tiny, (self._logarithm,)

    def __repr__(self) -> str:
        return f"{self.exact:e}"

    def __format__(self, specification: str) -> str:
        return format(self.exact, specification or "e")


def t_tails(t: float, df: int, sides: int = 2) -> float:
    """The chance of a t beyond this one: on both sides, or above it."""
    p = sides * stdtr(float(df), -abs(t) if sides == 2 else -t)
    return _far(partial(_log_t_tails, t, df, sides), t) if p < FAR else p


def f_tail(f: float, above: int, below: int) -> float:
    p = fdtrc(float(above), float(below), float(f))
    return _far(partial(_log_f_tail, math.log(f), above, below), f) if p < FAR else p


def chi_squared_tail(statistic: float, df: int) -> float:
    p = chdtrc(float(df), float(statistic))
    return _far(partial(_log_gamma_tail, df / 2, statistic / 2), statistic) if p < FAR else p


def t_critical(confidence: float, df: int) -> float:
    return -float(special.stdtrit(df, (1 - confidence) / 2))


def _far(logarithm: Callable[[], float], statistic: float) -> float:
    if math.isinf(statistic):
        return 0.0
    found = logarithm()
    return Tiny(found) if found < math.log(SMALLEST) else math.exp(found)


def _log_t_tails(t: float, df: int, sides: int) -> float:
    return _log_f_tail(2 * math.log(abs(t)), 1, df) + math.log(sides / 2)


def _log_gamma_tail(a: float, x: float) -> float:
    return _log_integral(lambda v: (a - 1) * np.log(x + v)) - x - math.lgamma(a)


def _log_f_tail(log_f: float, above: int, below: int) -> float:
    """The incomplete beta integral up to x, in the variable v for which u = x exp(−v/a)."""
    a, b = below / 2, above / 2
    log_x = -float(np.logaddexp(0, log_f + math.log(b / a)))
    integral = _log_integral(lambda v: (b - 1) * np.log(-np.expm1(log_x - v / a)))
    return a * log_x - math.log(a) - special.betaln(a, b) + integral


def _log_integral(log_factor: Callable[[np.ndarray], np.ndarray]) -> float:
    """Of exp(−v) times a factor that, this far out, varies slowly."""
    logarithms = log_factor(_NODES)
    return logarithms[0] + math.log(_WEIGHTS.dot(np.exp(logarithms - logarithms[0])))
