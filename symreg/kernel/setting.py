"""What a claim is judged under: the signs that are known, and the law of the observations."""

from dataclasses import dataclass
from enum import Enum
from typing import Literal

from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.terms import Element, Name, Term, sequences, walk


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

    @cached
    def random(self) -> frozenset[Name]:
        """The sequences behind the response, less those that the mean holds fixed."""
        return sequences(self.response) - sequences(self.mean) - sequences(self.variance)

    def is_random(self, term: Term) -> bool:
        """Whether it involves a response outside E, Var and Cov."""
        parts = walk(term, stop=t.Moment)
        return any(isinstance(part, Element) and part.name in self.random for part in parts)

    def is_nonnegative(self, term: Term, strictly: bool = False) -> bool:
        """Whether the way a term is written shows its sign."""
        match term:
            case t.Number(value):
                return value > 0 or not strictly
            case t.Symbol(name) | Element(name):
                return term in (t.N, t.PI) or name in self.positive
            case t.Call("exp"):
                return True
            case t.Call("sqrt" | "abs") | t.Moment("Var") if not strictly:
                return True
            case t.Pow(_, t.Number(power)) if power.as_integer_ratio()[0] % 2 == 0 and not strictly:
                return True
            case t.Sum() if strictly and (term.lower, term.upper, term.skip) != (t.ONE, t.N, None):
                return False  # it may be empty
            case t.Fold(body=inner) | t.Pow(base=inner) | t.Call("sqrt", inner):
                return self.is_nonnegative(inner, strictly)
            case t.Add() | t.Mul() | t.Div() | t.Named() | t.Moment("E"):
                return all(self.is_nonnegative(part, strictly) for part in term.children)
        return False

    def observed_at(self, term: Term) -> Term | None:
        """The position at which `term` is the response, if it is."""
        if type(term) is not type(self.response):
            return None
        first = next((part for part in walk(term) if isinstance(part, Element)), None)
        if first is None or sequences(term).isdisjoint(self.random):
            return None
        return first.position if self.response[first.position] == term else None
