"""Limit theorems that the catalogue cites, without a check of their premises."""

from symreg.kernel.setting import Assumption
from symreg.kernel.theorems import Theorem

_MEAN = frozenset({Assumption.ZERO_MEAN})

WHITE = Theorem(
    "White's theorem",
    "With independent errors, and with bounded regressors and error moments beyond the fourth, "
    "the squared residuals may stand in for the variances in a mean over the rows.",
    _MEAN | {Assumption.INDEPENDENT},
)
CLUSTERS = Theorem(
    "Liang and Zeger's theorem",
    "If the clusters are independent and of bounded size, and their number grows, then under "
    "White's conditions on the moments the products of residuals within clusters may stand in "
    "for the covariances.",
    _MEAN,
)
NEWEY_WEST = Theorem(
    "Newey and West's theorem",
    "If dependence dies out fast enough, the moments are bounded, and the number of lags grows "
    "more slowly than the fourth root of the sample size, the weighted products of residuals may "
    "stand in for the covariances.",
    _MEAN,
)
SLUTSKY = Theorem(
    "the central limit theorem with Slutsky's theorem",
    "A mean of independent draws of a vector with mean zero and finite variance tends to zero, and "
    "times the root of the sample size it tends to a normal vector with that variance. A matrix "
    "that multiplies it may be replaced by its limit.",
    _MEAN | {Assumption.RANDOM_SAMPLE},
)
