"""A solution before it is checked: sentences and calculations."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from symreg.kernel.terms import Operator, Relation, Term
from symreg.report.blocks import Equations, Paragraph, Text, pieces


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


Plan = tuple[Paragraph | Calculation, ...]  # the last calculation shows what was asked


def leap(left: Term, operator: Operator, right: Term) -> Plan:
    return (Calculation(left, (Line(right, "", "leap", operator),)),)


def lines(plan: Plan) -> list[Line]:
    return [line for part in plan if isinstance(part, Calculation) for line in part.lines]


def cited(plan: Plan) -> list[Relation]:
    """The equations that its reasons say were shown above."""
    pointers = (p for line in lines(plan) for p in pieces(line.reason) if isinstance(p, Equations))
    return list(dict.fromkeys(label for pointer in pointers for label in pointer.labels))


def renamed(plan: Plan, change: Callable[[Term], Term]) -> Plan:
    """With every term changed, in the reasons and the sentences too."""

    def visit(part: Any) -> Any:
        match part:
            case Term():
                return change(part)
            case Relation():
                return part.map(change)
            case Paragraph(inner) | Equations(inner):
                return type(part)(visit(inner))
            case Line() | Calculation():
                return type(part)(*map(visit, part))
            case tuple():
                return tuple(map(visit, part))
        return part

    return tuple(map(visit, plan))
