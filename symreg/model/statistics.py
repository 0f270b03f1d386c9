"""Descriptive statistics of any unindexed terms: mean(x), centred_sum(x, y) and so on.

With a `weight` other than 1 they are the weighted statistics, and are marked with a w.
`without` is the position of an observation that is left out.
"""

from functools import lru_cache

from symreg.kernel.linear import product as product
from symreg.kernel.terms import (
    ONE,
    Call,
    KroneckerDelta,
    N,
    Name,
    Named,
    Sum,
    Term,
    fresh_index,
    multiply,
)
from symreg.model.notation import qualified

_built_once = lru_cache(maxsize=512)  # a term is quickest to compare with itself


def total(term: Term, weight: Term = ONE, without: Term | None = None) -> Sum:
    """The sum over the sample of an unindexed term."""
    i = fresh_index(term, weight, without or ONE)
    return Sum(i, multiply(weight, term)[i], skip=without)


def total_weight(weight: Term, without: Term | None = None) -> Term:
    if weight != ONE:
        return total(weight, without=without)
    return N if without is None else N - 1


def sqrt(term: Term) -> Term:
    return Call("sqrt", term)


def ln(term: Term) -> Term:
    return Call("ln", term)


def delta(i: Term, j: Term) -> Named:
    return Named(
        Name("δ"), KroneckerDelta(i, j), (i, j), gloss="1 if the indices are equal, else 0"
    )


@_built_once
def mean(term: Term, weight: Term = ONE, without: Term | None = None) -> Named:
    value = total(term, weight, without) / total_weight(weight, without)
    mark, gloss = ("", "mean") if weight == ONE else ("w", "weighted mean")
    return qualified(Named(Name("", sub=mark), value, (term,), "bar", gloss), without=without)


@_built_once
def centred_sum(
    first: Term, second: Term, weight: Term = ONE, without: Term | None = None
) -> Named:
    deviations = (term - mean(term, weight, without) for term in (first, second))
    value = total(product(*deviations), weight, without)
    mark, gloss = ("", "centred sum") if weight == ONE else ("w", "weighted centred sum")
    named = Named(Name("S", sup=mark), value, (first, second), gloss=gloss)
    return qualified(named, without=without)


@_built_once
def sample_covariance(first: Term, second: Term) -> Named:
    value = centred_sum(first, second) / (N - 1)
    return Named(Name("s"), value, (first, second), gloss="sample covariance, divisor n − 1")


@_built_once
def sample_variance(term: Term) -> Named:
    value = sample_covariance(term, term).value
    return Named(Name("s", sup="2"), value, (term,), gloss="sample variance, divisor n − 1")


def sample_deviation(term: Term) -> Named:
    value = sqrt(sample_variance(term))
    return Named(Name("s"), value, (term,), gloss="sample standard deviation, divisor n − 1")


@_built_once
def correlation(first: Term, second: Term) -> Named:
    spread = sqrt(centred_sum(first, first) * centred_sum(second, second))
    value = centred_sum(first, second) / spread
    return Named(Name("r"), value, (first, second), gloss="sample correlation")
