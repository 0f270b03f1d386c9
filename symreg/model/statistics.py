"""Descriptive statistics of any unindexed terms: mean(x), centred_sum(x, y) and so on.

With a `weight` other than 1 they are the weighted statistics, and are marked with a w.
"""

from functools import lru_cache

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

_built_once = lru_cache(maxsize=512)  # a term is quickest to compare with itself


def total(term: Term, weight: Term = ONE) -> Sum:
    """The sum over the sample of an unindexed term."""
    i = fresh_index(term)
    return Sum(i, multiply(weight, term)[i])


def total_weight(weight: Term) -> Term:
    return N if weight == ONE else total(weight)


def product(first: Term, second: Term) -> Term:
    return first**2 if first == second != ONE else multiply(first, second)


def sqrt(term: Term) -> Term:
    return Call("sqrt", term)


def ln(term: Term) -> Term:
    return Call("ln", term)


def delta(i: Term, j: Term) -> Named:
    return Named(
        Name("δ"), KroneckerDelta(i, j), (i, j), gloss="1 if the indices are equal, else 0"
    )


@_built_once
def mean(term: Term, weight: Term = ONE) -> Named:
    value = total(term, weight) / total_weight(weight)
    if weight == ONE:
        return Named(Name(""), value, (term,), "bar", "mean")
    return Named(Name("", sub="w"), value, (term,), "bar", "weighted mean")


@_built_once
def centred_sum(first: Term, second: Term, weight: Term = ONE) -> Named:
    value = total(product(first - mean(first, weight), second - mean(second, weight)), weight)
    if weight == ONE:
        return Named(Name("S"), value, (first, second), gloss="centred sum")
    return Named(Name("S", sup="w"), value, (first, second), gloss="weighted centred sum")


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
