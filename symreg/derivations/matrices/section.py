"""One result of the catalogue in matrix form, and the shorthand in which its script is written."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from symreg.derivations.matrices.derivation import is_definition
from symreg.derivations.matrices.solutions import Solution
from symreg.kernel.terms import Distribution, Limit, Relation, Term
from symreg.report.blocks import Reference, Text, equation

NORMAL_ERRORS = r"\epsilon \sim N(0, \sigma^2 I)"
_RELATIONS: dict[str, Any] = {"=": "=", r"\ge": ">=", r"\le": "<=", r"\sim": "∼"}
_POINTER = re.compile(r" @([a-z]+(?:-[a-z]+)*)")


class Section(Solution):
    """In its texts, " @name" points to an earlier result."""

    @property
    def intercept(self) -> bool:
        return self.linear.intercept

    def let(self, *hypotheses: str) -> Self:
        """Suppose these for the rest of the section."""
        self._suppose(hypotheses)
        return self

    def _announce(self, hypotheses: Sequence[Relation]) -> None:
        """Each definition gets a line."""
        definitions = [each for each in reversed(hypotheses) if is_definition(each)]
        self.show(*(equation(each, "definition") for each in definitions))
        super()._announce([each for each in hypotheses if each not in definitions])

    def calc(self, rows: str, conclude: bool = True) -> Self:
        """A chain: its start, and then one row a line, as "= term % reason".

        A reason may stand on the next line.
        """
        first, *rest = re.sub(r"\n +%", " %", rows.strip()).splitlines()
        self.start(first)
        for row in rest:
            sign, _, written = row.strip().partition(" ")
            term, reason = written.split(" % ")
            self.step(term, self._pointing(reason), _RELATIONS[sign])
        return self.conclude() if conclude else self

    def lemma(self, rows: str) -> Self:
        """A chain that is no result."""
        return self.calc(rows, conclude=False)

    def say(self, *text: Text) -> Self:
        return super().say(*map(self._pointing, text))

    def term(self, source: str) -> Term:
        term: Term = self._supposed.term(source)
        return term

    def limit(self, statistic: str, value: str) -> Relation:
        return Relation(Limit("plim", self.term(statistic)), "=", self.term(value))

    def limit_law(self, statistic: str, family: Any, *parameters: str) -> Relation:
        law = Distribution(family, tuple(map(self.term, parameters)))
        return Relation(self.term(statistic), "→d", law)

    def _pointing(self, text: Text) -> Text:
        if not isinstance(text, str):
            return text
        parts = _POINTER.split(text)
        self.sources |= dict.fromkeys(parts[1::2])
        return tuple(Reference(part) if at % 2 else part for at, part in enumerate(parts))


Script = Callable[[Section], None]


class MatrixTopic(NamedTuple):
    """One that is `spherical` needs errors with equal variances."""

    name: str
    title: str
    script: Script
    spherical: bool


def topic(title: str, spherical: bool = False) -> Callable[[Script], MatrixTopic]:
    """Make a script a topic, named after it."""
    return lambda script: MatrixTopic(script.__name__.replace("_", "-"), title, script, spherical)
