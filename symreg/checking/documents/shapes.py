"""The shapes that a document states: "X is n × k", "the n × k matrix X", and X ∈ ℝ^{n × k}."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symreg.checking.documents.chains import RelationChain, Side, syntax
from symreg.notation.identifiers import Identifier, identifier
from symreg.notation.syntax import Node

_PRODUCT = re.compile(r"\(?(?P<rows>[^{}=]+?)(?:\\times|×)(?P<columns>[^{}=]+)")
_SPACE = re.compile(r".*R\W*\^\s*\{?(?P<rows>[^{}]+?)(?:(?:\\times|×)(?P<columns>[^{}]+))?\}?\s*")
_SUBSCRIPT = re.compile(r"[^_]*_\s*\{(?P<rows>[^{}]+?)\\times(?P<columns>[^{}]+)\}\s*")
_IS = re.compile(r"\s*(?:is|be|has|of|denotes?|\(|:)[\w\s-]{0,40}")
_NOUNS = "matrix|vector|design|Jacobian|derivative|weight"
_MATRIX = re.compile(rf"(?!.*\band\b)[\w\s-]{{0,30}}(?:{_NOUNS})[\w\s-]{{0,20}}")
_NAMED = re.compile(rf" (?:\w+ )?(?:{_NOUNS}) ")  # in "b comes from an n × k design X"


class StatedShape(NamedTuple):
    name: Identifier
    rows: Node
    columns: Node


def stated_shapes(chains: Sequence[RelationChain | None]) -> Iterator[StatedShape]:
    """Those that the middle of three neighbouring chains states."""
    before, chain, after = chains
    assert chain
    first, last = chain.sides[0], chain.sides[-1]
    if last.operator == "∈":
        yield from _shape(first, _SPACE.fullmatch(last.text))
    elif first is last and (size := _PRODUCT.fullmatch(first.text)):
        if after and _NAMED.fullmatch(after.formula.before):
            yield from _shape(after.sides[0], size)
        elif before and not before.sides[2:] and _IS.fullmatch(chain.formula.before):
            yield from _shape(before.sides[0], size)
        elif after and _MATRIX.fullmatch(after.formula.before):
            yield from _shape(after.sides[0], size)
    else:
        yield from _shape(first, _SUBSCRIPT.fullmatch(first.text))


def _shape(side: Side, size: re.Match[str] | None) -> Iterator[StatedShape]:
    name = identifier(side.tree) if size and isinstance(side.tree, Node) else None
    if name and size and not name.power:
        rows, columns = (syntax(_trimmed(size[each] or "1")) for each in ("rows", "columns"))
        if isinstance(rows, Node) and isinstance(columns, Node):
            yield StatedShape(name, rows, columns)


def _trimmed(size: str) -> str:
    return re.sub(r"^(?:[( ]|\\,)+|(?:[) ]|\\,)+$", "", size)
