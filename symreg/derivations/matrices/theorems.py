"""Limit theorems for matrices. The kernel takes no such limits, so these are only cited."""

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
INSTRUMENTS = Theorem(
    "the central limit theorem with Slutsky's theorem",
    "Let the rows be independent draws from one distribution, with errors of mean zero and of one "
    "variance given the instruments. Then the mean of the instruments times the errors tends to "
    "zero, and times the root of the sample size to a normal vector. A matrix that multiplies it "
    "may be replaced by its limit.",
    frozenset({Assumption.RANDOM_SAMPLE}),
)
