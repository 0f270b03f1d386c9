"""A solution before it is checked: sentences and calculations."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from symreg.kernel.terms import Operator, Term, substitute
from symreg.report.blocks import Paragraph, Text


class Line(NamedTuple):
    """An `algebra` line follows from the one before with every atom left opaque."""

    term: Term
    reason: Text
    kind: Literal["rule", "algebra", "leap"] = "rule"
    operator: Operator = "="


class Calculation(NamedTuple):
    first: Term
    lines: tuple[Line, ...]

    @property
    def last(self) -> Term:
        return self.lines[-1].term if self.lines else self.first

    def substituted(self, images: Mapping[Term, Term]) -> "Calculation":
        lines = (line._replace(term=substitute(line.term, images)) for line in self.lines)
        return Calculation(substitute(self.first, images), tuple(lines))


Plan = tuple[Paragraph | Calculation, ...]  # the last calculation shows what was asked


def leap(left: Term, operator: Operator, right: Term) -> Plan:
    return (Calculation(left, (Line(right, "", "leap", operator),)),)


def lines(plan: Plan) -> list[Line]:
    return [line for part in plan if isinstance(part, Calculation) for line in part.lines]
