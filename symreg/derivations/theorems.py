"""Theorems whose premises the kernel cannot check. Simulations test what is drawn from them."""

from symreg.kernel.setting import Assumption
from symreg.kernel.theorems import Theorem

_INDEPENDENT = frozenset({Assumption.ZERO_MEAN, Assumption.INDEPENDENT})
_NORMAL = _INDEPENDENT | {Assumption.NORMAL}

CHEBYSHEV = Theorem(
    "Chebyshev's inequality",
    "The chance that a variable lies at least a given distance from its mean is at most its "
    "variance over the square of that distance.",
)
DURBIN_WATSON = Theorem(
    "Durbin and Watson's bounds",
    "With an intercept and independent normal errors, the statistic lies between two variables "
    "whose distributions do not depend on the values of the regressors.",
    _NORMAL,
)
_LIMIT = (
    "are independent draws from one distribution with a finite fourth moment, then in large "
    "samples the statistic is chi-squared, with one degree of freedom for each auxiliary regressor."
)
KOENKER = Theorem(
    "the limit of the Lagrange multiplier test",
    f"If the errors {_LIMIT}",
    _INDEPENDENT | {Assumption.IDENTICAL},
)
WEIGHTED_KOENKER = Theorem(
    KOENKER.name, f"If the errors, each times the root of its weight, {_LIMIT}", _INDEPENDENT
)
BREUSCH_PAGAN = Theorem(
    "Breusch and Pagan's limit",
    "If the errors are also normal, the original statistic has the same limit.",
    _NORMAL,
)
