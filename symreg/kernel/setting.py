"""What a claim is judged under: the signs that are known, and the law of the observations."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum
from typing import Literal

from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.terms import Element, Name, Term, sequences, walk


class Assumption(Enum):
    """A fact about the errors that a proof can use."""

    RANDOM_SAMPLE = "the rows are independent draws from one distribution with finite moments"
    ZERO_MEAN = "the model is right and the errors have mean zero"
    STATED_MEAN = "the errors have the stated mean"
    UNCORRELATED = "the errors are uncorrelated"
    EQUAL_VARIANCE = "the errors have equal variances"
    WEIGHTED_VARIANCE = "the error variances are inversely proportional to the weights"
    STATED_VARIANCE = "the errors have the stated variances"
    STATED_COVARIANCE = "the errors have the stated covariances"
    INDEPENDENT = "the errors are independent"
    IDENTICAL = "the errors have one distribution"
    NORMAL = "the errors are normal"


ROW, COLUMN = t.Index("row"), t.Index("column")  # of the errors' covariance matrix


@dataclass(frozen=True)
class Setting:
    """Observations of `response`, with this mean and variance given the exogenous variables.

    The three terms are unindexed. `law` says what is known of the higher moments: nothing,
    that all observations share them, or that they are the normal ones. The assumptions are
    what a proof relies on when it uses `variance` or `mean`.
    """

    response: Term
    mean: Term
    variance: Term
    law: Literal["independent", "identical", "normal"]
    variance_assumption: Assumption | None
    positive: frozenset[Name]
    _: KW_ONLY
    mean_assumption: Assumption = Assumption.ZERO_MEAN
    # Of the different observations ROW and COLUMN. Without it they are independent.
    covariance: Term | None = None
    # Exogenous, as the variables in the mean and the variance are. Of others nothing is known.
    conditioned: frozenset[Name] = frozenset()
    # Random in the sample too. Its moments hold all other variables fixed.
    endogenous: frozenset[Name] = frozenset()
    # Pairs of groups of variables, which are independent in the population.
    independent: tuple[tuple[frozenset[Name], frozenset[Name]], ...] = ()
    binary: frozenset[Name] = frozenset()

    @cached
    def exogenous(self) -> frozenset[Name]:
        return (self.conditioned | sequences(self.mean, self.variance)) - self.endogenous

    @cached
    def random(self) -> frozenset[Name]:
        """The sequences behind the response, less those that the mean holds fixed."""
        return sequences(self.response) - self.exogenous - self.endogenous

    @cached
    def is_random_sample(self) -> bool:
        """Whether the rows are independent, and nothing depends on their order."""
        parts = walk(self.mean, self.variance, stop=Element)
        ordered = (
            isinstance(p, t.Index) or getattr(p, "position", t.UNIT) != t.UNIT for p in parts
        )
        sampled = self.mean.is_of_sample or self.variance.is_of_sample
        return self.covariance is None and not (sampled or any(ordered))

    @cached
    def may_be_impossible(self) -> bool:
        """Whether it takes an example to show that any errors have these second moments."""
        return self.covariance is not None or not self.is_nonnegative(self.variance)

    def is_random(self, term: Term) -> bool:
        """Whether it involves a response outside E, Var, Cov and limits."""
        parts = walk(term, stop=(t.Moment, t.Limit))
        return any(isinstance(part, Element) and part.name in self.random for part in parts)

    def is_nonnegative(self, term: Term, strictly: bool = False) -> bool:
        """Whether the way a term is written shows its sign."""
        match term:
            case t.Number(value):
                return value > 0 if strictly else value >= 0
            case t.Symbol(name) | Element(name):
                positive = term in (t.N, t.PI) or name in self.positive
                return positive or (type(term) is Element and name in self.binary and not strictly)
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
        return t.position_in(term, self.response)
