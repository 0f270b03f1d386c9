"""The shapes of a derivative: ∂/∂β, ∂S/∂β, d²S/db² and ∂²/∂a∂b."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from symreg.errors import LimitError
from symreg.kernel.terms import Derivative, Term
from symreg.notation.identifiers import scripts, split, stem
from symreg.notation.syntax import Node, join

MAX_ORDER = 4


class Rate(NamedTuple):
    """A derivative as it is written. A variable is repeated for each order."""

    body: Sequence[Node]  # the factors in the numerator; without any, those that follow
    variables: Sequence[Node]


def rate(node: Node) -> Rate | None:
    """The parts of a derivative, if the node is one."""
    halves = _halves(node)
    if halves is None:
        return None
    top, bottom = ([piece for item in half for piece in _peel(item)] for half in halves)
    if not (_is_sign(top[0]) and _is_sign(bottom[0]) and bottom[1:]) or "sub" in scripts(top[0]):
        return None
    variables = bottom[1::2]
    if len(bottom) % 2 or not all(_is_sign(sign) and not sign.parts for sign in bottom[::2]):
        raise node.error(r"write one variable after each \partial")
    written = scripts(top[0]).get("sup")
    order = written.text if written else "1"
    if order not in map(str, range(1, MAX_ORDER + 1)):
        raise node.error(f"the order of a derivative is a number from 1 to {MAX_ORDER}")
    if len(variables) == 1 < int(order):
        variables = [_without_power(variables[0], order)] * int(order)
    if len(variables) != int(order):
        raise node.error("the order of this derivative differs above and below the line")
    return Rate(top[1:], variables)


def check_order(term: Term) -> None:
    """Derivatives inside each other add up, however they are written."""

    @cache
    def order(part: Term) -> int:
        inner = max(map(order, part.children), default=0)
        return inner + 1 if isinstance(part, Derivative) else inner

    if order(term) > MAX_ORDER:
        raise LimitError(f"derivatives inside each other are limited to order {MAX_ORDER} in all")


def _halves(node: Node) -> tuple[Sequence[Node], Sequence[Node]] | None:
    if node.kind == "frac":
        top, bottom = node.parts
        return top.unbraced().each("product"), bottom.unbraced().each("product")
    if node.kind == "group" and node.text != "|":
        inner = _halves(node.parts[0])
        return inner if inner and len(inner[0]) == 1 and stem(inner[0][0]).text == "∂" else None
    if node.kind == "product" and stem(node.parts[0]).text == "∂":
        for place, part in enumerate(node.parts):
            if part.text == "/":
                below = node.parts[place + 1 :]
                bracketed = len(below) == 1 and below[0].kind == "group"
                return node.parts[:place], below[0].parts[0].each("product") if bracketed else below
    return None


def _peel(item: Node) -> list[Node]:
    """dS as d and S."""
    word = stem(item)
    glued = word.kind == "word" and word.text[0] == "d" and word.text[1:]
    return split(item, ["d", glued]) if glued and (len(glued) == 1 or glued.isupper()) else [item]


def _is_sign(item: Node) -> bool:
    return stem(item).text in ("∂", "d")


def _without_power(variable: Node, order: str) -> Node:
    marks = scripts(variable)
    if "sup" not in marks or marks["sup"].text != order:
        raise variable.error(f"a derivative of order {order} needs that power on its variable")
    return join("sub", [stem(variable), marks["sub"]]) if "sub" in marks else stem(variable)
