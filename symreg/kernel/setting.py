"""What a claim is judged under: the signs that are known, and the law of the observations."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Literal

from symreg.kernel.terms import Element, Name, Term, walk


class Assumption(Enum):
    """A fact about the errors that a proof can use."""

    ZERO_MEAN = "the model is right and the errors have mean zero"
    UNCORRELATED = "the errors are uncorrelated"
    EQUAL_VARIANCE = "the errors have equal variances"
    WEIGHTED_VARIANCE = "the error variances are inversely proportional to the weights"
    INDEPENDENT = "the errors are independent"
    IDENTICAL = "the errors have one distribution"
    NORMAL = "the errors are normal"


@dataclass(frozen=True)
class Setting:
    """Independent observations of `response`, with the given mean and variance.

    The three terms are unindexed. `law` says what is known of the higher moments: nothing,
    that all observations share them, or that they are the normal ones. `variance_assumption`
    is what a proof relies on when it uses `variance`.
    """

    response: Term
    mean: Term
    variance: Term
    law: Literal["independent", "identical", "normal"]
    variance_assumption: Assumption | None
    positive: frozenset[Name]

    @cached_property
    def random(self) -> frozenset[Name]:
        """The sequences behind the response, less those that the mean holds fixed."""
        return _sequences(self.response) - _sequences(self.mean) - _sequences(self.variance)

    def observed_at(self, term: Term) -> Term | None:
        """The position at which `term` is the response, if it is."""
        if type(term) is not type(self.response):
            return None
        first = next((part for part in walk(term) if isinstance(part, Element)), None)
        if first is None or _sequences(term).isdisjoint(self.random):
            return None
        return first.position if self.response[first.position] == term else None


def _sequences(term: Term) -> frozenset[Name]:
    return frozenset(part.name for part in walk(term) if isinstance(part, Element))
