"""A model and hypotheses, under which a derivation's formulas are read and judged."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from symreg.errors import SymregError
from symreg.kernel.terms import ZERO, Relation, Term
from symreg.model.regression import Regression
from symreg.names.vocabulary import Reading, read
from symreg.report.blocks import Text
from symreg.report.layout import linked
from symreg.verification.setups import Setup

# Pandoc's rule, which leaves "$5 or $6" alone: no space inside a sign, and no digit after it.
_DOLLARS = re.compile(r"(\$[^\s$](?:[^$]*[^\s$])?\$(?!\d))")


def typeset(text: Text, formula: Callable[[str], Text]) -> Text:
    """As running text, with each $...$ as a formula if it can be read."""
    if isinstance(text, tuple):
        return tuple(typeset(part, formula) for part in text)
    if not isinstance(text, str):
        return text
    text = re.sub(r"\s+", " ", text)
    if "$" not in text:
        return text
    parts = enumerate(_DOLLARS.split(text))
    return tuple(formula(part) if place % 2 else part for place, part in parts)


class Suppositions(NamedTuple):
    """`given` stay as they were written, since they define names for the formulas that follow."""

    regression: Regression
    given: tuple[Any, ...]

    def stated(self) -> tuple[Relation, ...]:
        """The definitions and the hypotheses. Raises SymregError if they make no setup."""
        reading = self._read()
        Setup.of(self.regression, reading)
        return *reading.definitions, *reading.hypotheses

    def setup(self, claim: Relation) -> Setup:
        return Setup.of(self.regression, self._read(claim))

    def term(self, source: Any) -> Term:
        item = source if isinstance(source, Term) else self._item(source)
        if not isinstance(item, Term):
            raise SymregError("an expression is needed here, without a relation")
        return item

    def law(self, source: Any) -> Term:
        """N(0, 1) is a distribution only after ∼."""
        if not isinstance(source, str):
            return self.term(source)
        link, *more = self.claim(rf"0 \sim {source.strip().strip('$')}")
        if more or link.left != ZERO:  # the reader moves a factor, as in σ²χ², to the left
            raise SymregError("give the distribution alone, and scale the statistic instead")
        return link.right

    def claim(self, source: Any) -> tuple[Relation, ...]:
        """One relation for each link of a chain."""
        item = (source,) if isinstance(source, Relation) else self._item(source)
        if isinstance(item, Term):
            raise SymregError("a claim is a relation, such as a = b")
        return item

    def typeset(self, text: Text) -> Text:
        return typeset(text, self._formula)

    def _formula(self, source: str) -> Text:
        with suppress(SymregError):
            (item,) = self._read(source).items
            return item if isinstance(item, Term) else linked(item)
        return source

    def _item(self, source: Any) -> Term | tuple[Relation, ...]:
        reading = self._read(source)
        Setup.of(self.regression, reading)  # it refuses a moment given the wrong variables
        return reading.items[0]

    def _read(self, *sources: Any) -> Reading:
        return read(sources, self.given, self.regression)
