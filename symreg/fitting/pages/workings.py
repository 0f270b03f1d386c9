"""A term worked out as on a blackboard: its formula, the numbers put in, and the result."""

from collections.abc import Iterator
from typing import Any

from symreg.evaluation.compiler import Solved, compile_term
from symreg.evaluation.separation import separate
from symreg.evaluation.values import Values
from symreg.fitting.statistics.formats import figure, figure_term, is_short
from symreg.kernel.terms import (
    PI,
    Add,
    Element,
    Fold,
    Name,
    Named,
    Number,
    Sum,
    Symbol,
    Term,
    as_term,
    substitute,
)
from symreg.report.blocks import Chain, Row

DOTS = Symbol(Name("⋯"))
WRITTEN_OUT = 5  # a sum of more terms shows its first two and its last


class Workings:
    """`values` is exact. A name is worked out once, before the first formula that uses it."""

    def __init__(self, values: Values, fractions: bool) -> None:
        self.values, self.fractions = values, fractions
        self._seen: set[Term] = set()

    def chains(self, term: Term) -> Iterator[Chain]:
        yield from self._names(term)
        if not isinstance(term, Named):
            yield self.chain(term)

    def _names(self, term: Term) -> Iterator[Chain]:
        if term not in self._seen:
            self._seen.add(term)
            for child in term.children:
                yield from self._names(child)
            if isinstance(term, Named) and not term.free:
                yield self.chain(term)

    def chain(self, term: Term) -> Chain:
        formula, gloss = (term.value, term.gloss) if isinstance(term, Named) else (term, "")
        if _solves(formula):
            gloss, formula = f"{gloss}, by solving the normal equations", term
        forms, decimal = [term, formula], ""
        try:
            inside = self._written_out(formula) if type(formula) is Sum else formula
            forms += [self.with_numbers(inside), self.number(term)]
            if self.fractions and is_short(value := self.value(term)) and value.q != 1:
                decimal = f"as a decimal, {figure(value)}"
        except ArithmeticError:
            gloss = f"{gloss}: undefined for this data".removeprefix(": ")
        first, *rest = dict.fromkeys(forms)
        reasons = {len(rest) - 1: decimal, 0: gloss or decimal * (len(rest) == 1)}
        return Chain(
            first, tuple(Row("=", each, reasons.get(j, "")) for j, each in enumerate(rest))
        )

    def value(self, term: Term) -> Any:
        return self.values[compile_term(separate(term))]

    def number(self, term: Term) -> Term:
        value = self.value(term)
        if (
            self.fractions
            and isinstance(term, Element)
            and is_short(value)
            and 10**15 % value.q == 0
        ):
            return figure_term(value, digits=15)  # as it was typed
        return figure_term(value, fractions=self.fractions)

    def with_numbers(self, term: Term) -> Term:
        if term in (PI, DOTS) or isinstance(term, Number):
            return term
        if isinstance(term, Named | Symbol | Element | Fold):
            return self.number(term)
        return term.map(self.with_numbers)

    def _written_out(self, total: Sum) -> Term:
        if total.skip is not None:
            return total
        lower, upper = (int(self.value(limit).p) for limit in (total.lower, total.upper))
        rows: list[int] = list(range(lower, upper + 1)[: WRITTEN_OUT + 1])
        shortened = len(rows) > WRITTEN_OUT
        rows = [*rows[:2], upper] if shortened else rows
        terms = [substitute(total.body, {total.index: as_term(row)}) for row in rows]
        terms[2:2] = [DOTS] * shortened
        return Add(tuple(terms)) if len(terms) > 1 else total


def _solves(formula: Term) -> bool:
    """Whether it holds a part of the normal equations' solution that has no name."""
    if isinstance(formula, Named):
        return False
    return isinstance(formula, Solved) or any(map(_solves, formula.children))
