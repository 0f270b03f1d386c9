"""Moments of the population, from which the unindexed x, y and ε are drawn."""

from symreg.kernel.terms import UNIT, Element, Moment, Name, Named, Term, rewrite, substitute, walk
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


def in_population(term: Term, variables: frozenset[Name]) -> Term:
    """With each moment of one observation of these variables, such as Cov(xᵢ, uᵢ), unindexed."""

    def unindexed(part: Term) -> Term | None:
        if not isinstance(part, Moment) or part.conditional or len(part.free) != 1:
            return None
        (index,) = part.free
        row = part.map(lambda operand: substitute(operand, {index: UNIT}))
        elements = [each for each in walk(row) if isinstance(each, Element)]
        plain = not row.is_of_sample and all(each.position == UNIT for each in elements)
        return row if plain and any(each.name in variables for each in elements) else None

    return rewrite(term, unindexed) if variables else term
