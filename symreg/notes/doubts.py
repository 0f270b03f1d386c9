"""Reasons not to trust a refutation. A false alarm costs more than a missed slip."""

from collections.abc import Iterator
from typing import NamedTuple

from symreg.kernel.terms import (
    UNIT,
    ZERO,
    Derivative,
    Fold,
    Moment,
    Named,
    Number,
    Pow,
    Term,
    walk,
)
from symreg.model.operators import sequences
from symreg.notation.names import mention, stem
from symreg.notation.syntax import Node
from symreg.notes import prose
from symreg.notes.arithmetic import is_numeric
from symreg.notes.context import Context
from symreg.notes.findings import Status
from symreg.notes.readings import Link, Reading
from symreg.notes.steps import Step


class Doubt(NamedTuple):
    """A doubt that is not `final` gives way if one small edit makes the link provable."""

    reason: str
    final: bool = False
    status: Status = "skipped"


def doubts(step: Step, reading: Reading) -> Iterator[Doubt]:
    link, chain, context = step.link, step.chain, step.context
    yield from _of_shape(link, reading)
    yield from _of_symbols(reading)
    if prose.is_denied(chain):
        yield Doubt("the text does not assert it", True, "assumption")
    if prose.is_supposed(chain):
        yield Doubt("the text supposes it", not is_lone(link.left), "assumption")
    if prose.is_conditional(chain):
        yield Doubt("it may rest on a premise in the text")
    if context.is_lost:
        yield Doubt("it may be about a model that symreg cannot follow")
    if not (context.is_on_topic or _is_about_fit(reading)):
        yield Doubt("it may be about another topic")


def is_lone(side: Node) -> bool:
    barred = stem(side).text == "bar" and mention(stem(side).parts[0])
    return bool(mention(side) or barred)


def _of_shape(link: Link, reading: Reading) -> Iterator[Doubt]:
    claim = reading.claim
    numeric = [is_numeric(side) for side in (link.left, link.right)]
    lone = [is_lone(side) for side in (link.left, link.right)]
    if link.operator != "=":
        conditional = link.operator in ("!=", "<", ">") or any(numeric) or all(lone)
        yield Doubt("it is a condition, and does not always hold", conditional, "assumption")
    elif any(numeric) and any(lone):
        yield Doubt("it gives a value, in an example or a special case", True)
    elif all(lone):
        yield Doubt(
            "it is a special case",
            not any(
                isinstance(p, Pow) or (isinstance(p, Named) and p.name.sup)
                for p in (claim.left, claim.right)
            ),
            "assumption",
        )
    elif any(numeric) and not (ZERO in (claim.left, claim.right) and _is_about_fit(reading)):
        yield Doubt("it gives a value, in an example or a special case")
    numbers = [part.value for part in walk(claim.left, claim.right) if isinstance(part, Number)]
    if any(number % 1 or number > 12 for number in numbers if number.adjusted() < 20):
        yield Doubt("it holds numbers from a data set", True)
    elif any(number > 2 and number != 4 for number in numbers):
        yield Doubt("it holds numbers from a data set")
    if UNIT in claim.free:
        yield Doubt(
            "its variables may be vectors, or the axes of a line",
            not (claim.free == {UNIT} and _is_about_fit(reading) and not any(lone)),
        )


def _of_symbols(reading: Reading) -> Iterator[Doubt]:
    left, right = reading.claim.left, reading.claim.right
    parts, random = list(walk(left, right)), reading.setting.random
    structured = any(isinstance(part, Fold | Moment | Derivative | Named) for part in parts)
    if unbound := reading.unbound:
        shared = reading.dialect.unbound(left) == reading.dialect.unbound(right)
        yield Doubt(f"nothing defines {', '.join(sorted(unbound))}", not (shared and structured))
    if not structured:
        yield Doubt("it may be about another topic", True)
    operands = [each for part in parts if isinstance(part, Moment) for each in part.operands]
    if any(
        sequences(each) and not sequences(each) & random and UNIT not in each.free
        for each in operands
    ):
        yield Doubt("the regressor may be random here", not _is_about_fit(reading))
    if any(isinstance(side, Moment) for side in (left, right)) and not _is_about_fit(reading):
        yield Doubt("it is an assumption about the errors", False, "assumption")
    if not all(entry.declared for entry in reading.dialect.used.values()):
        yield Doubt("it rests on a definition that may be wrong, or out of date")


def _is_about_fit(reading: Reading) -> bool:
    estimates: set[Term] = set(reading.case.scheme.regression.estimates)
    return not estimates.isdisjoint(walk(reading.claim.left, reading.claim.right))
