"""The theorems of distribution theory that a proof may cite. The kernel proves their premises."""

from dataclasses import dataclass

from symreg.kernel.setting import Assumption


@dataclass(frozen=True)
class Theorem:
    name: str
    statement: str
    assumptions: frozenset[Assumption] = frozenset()


_NORMAL = frozenset({Assumption.ZERO_MEAN, Assumption.INDEPENDENT, Assumption.NORMAL})

LARGE_NUMBERS = Theorem(
    "the law of large numbers",
    "The mean of independent draws from one distribution tends in probability to its expectation, "
    "and a continuous function of such means tends to that function of the expectations.",
    frozenset({Assumption.RANDOM_SAMPLE}),
)
DELTA_METHOD = Theorem(
    "the central limit theorem with the delta method",
    "A smooth function of means of independent draws, less its limit and times the root of the "
    "sample size, tends to a normal variable with the variance of its linear approximation.",
    frozenset({Assumption.RANDOM_SAMPLE}),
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
THEOREMS = (LARGE_NUMBERS, DELTA_METHOD, NORMAL_COMBINATION, COCHRAN, STUDENT, FISHER)
