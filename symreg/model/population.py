"""Moments of the population, from which the unindexed x, y and ε are drawn."""

from symreg.kernel.terms import Moment, Name, Named, Term
from symreg.model.statistics import sqrt


def expected(term: Term) -> Named:
    return Named(Name("μ"), Moment("E", (term,)), (term,), gloss="population mean")


def variance(term: Term) -> Named:
    return Named(Name("σ", sup="2"), Moment("Var", (term,)), (term,), gloss="variance")


def deviation(term: Term) -> Named:
    return Named(Name("σ"), sqrt(variance(term)), (term,), gloss="standard deviation")


def covariance(first: Term, second: Term) -> Named:
    value = Moment("Cov", (first, second))
    return Named(Name("σ"), value, (first, second), gloss="covariance")


def correlation(first: Term, second: Term) -> Named:
    spread = sqrt(Moment("Var", (first,)) * Moment("Var", (second,)))
    value = Moment("Cov", (first, second)) / spread
    return Named(Name("ρ"), value, (first, second), gloss="population correlation")
