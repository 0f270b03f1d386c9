"""The distribution theory that the catalogue cites. Simulations test what is drawn from it."""

from symreg.derivations.steps import Theorem
from symreg.kernel.setting import Assumption

_INDEPENDENT = frozenset({Assumption.ZERO_MEAN, Assumption.INDEPENDENT})
_NORMAL = _INDEPENDENT | {Assumption.NORMAL}

CHEBYSHEV = Theorem(
    "Chebyshev's inequality",
    "The chance that a variable lies at least a given distance from its mean is at most its "
    "variance over the square of that distance.",
)
NORMAL_COMBINATION = Theorem(
    "the law of normal combinations",
    "A constant plus a linear combination of independent normal variables is normal.",
    _NORMAL,
)
COCHRAN = Theorem(
    "Cochran's theorem",
    "The squared length of a projection of independent standard normal variables is chi-squared, "
    "with the trace of the projection for its degrees of freedom. It is independent of every "
    "linear combination that is uncorrelated with the projection.",
    _NORMAL,
)
STUDENT = Theorem(
    "Student's ratio",
    "A standard normal variable, divided by the root of an independent chi-squared variable over "
    "its degrees of freedom, has the t distribution with those degrees of freedom.",
)
FISHER = Theorem(
    "the variance ratio",
    "The ratio of two independent chi-squared variables, each over its degrees of freedom, has "
    "the F distribution.",
)
DURBIN_WATSON = Theorem(
    "Durbin and Watson's bounds",
    "With an intercept and independent normal errors, the statistic lies between two variables "
    "whose distributions do not depend on the values of the regressors.",
    _NORMAL,
)
KOENKER = Theorem(
    "the limit of the Lagrange multiplier test",
    "If the errors, scaled by any weights, are independent draws from one distribution with a "
    "finite fourth moment, then in large samples the statistic is chi-squared, with one degree "
    "of freedom for each auxiliary regressor.",
    _INDEPENDENT | {Assumption.IDENTICAL},
)
BREUSCH_PAGAN = Theorem(
    "Breusch and Pagan's limit",
    "If the errors are also normal, the original statistic has the same limit.",
    _NORMAL,
)
