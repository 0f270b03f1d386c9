"""An outline as a product of powers, in which the order and the grouping are lost."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from symreg.checking.links import TREES
from symreg.checking.outlines import shown
from symreg.notation.identifiers import identifier, spell
from symreg.notation.syntax import Node, join

_ONE = Fraction(1)
_MARKS = re.compile("[_{}, \u0302\u0303]")
_SQUARES = re.compile(r"MS(?:E|[Rr]es)(.*)|Var\(([A-Za-zεην])[ijt]?\)")  # of s, and of σᵤ


class Factor(NamedTuple):
    """`terms` are those of a bracket, or the summand of a Σ."""

    name: str
    power: Fraction
    terms: tuple["Monomial", ...] = ()


class Monomial(NamedTuple):
    is_negative: bool
    factors: tuple[Factor, ...]


def plain(node: Node) -> str:
    """Without hats and scripts, as in σu2 for σ̂ᵤ²."""
    return _MARKS.sub("", unicodedata.normalize("NFKD", shown(node)))


@lru_cache(maxsize=TREES)
def monomial(node: Node) -> Monomial:
    if node.kind == "signed":
        inner = monomial(node.parts[0])
        return inner._replace(is_negative=inner.is_negative != (node.text == "-"))
    return Monomial(False, tuple(_factors(node, _ONE)))


def _factors(node: Node, power: Fraction) -> Iterator[Factor]:
    name = identifier(node)
    if degrees := _degrees(node):
        yield Factor("F", power)
        yield from (*_factors(degrees[0], power), *_factors(degrees[1], -power))
    elif name and name.power and (raised := exponent(name.power)):
        yield from _factors(_unpowered(node), power * raised)
    elif node.kind == "sup" and node.parts[0].kind == "norm":
        yield Factor("Σ" + plain(node), power)  # a sum of squares
    elif node.kind == "sup" and (raised := exponent(node.parts[1])):
        yield from _operand(node.parts[0], power * raised)
    elif node.kind == "product":
        yield from (each for part in _paired(node.parts) for each in _operand(part, power))
    elif node.kind == "frac":
        yield from (*_factors(node.parts[0], power), *_factors(node.parts[1], -power))
    elif node.kind in ("root", "transpose"):
        yield from _factors(node.parts[0], power / 2 if node.kind == "root" else power)
    elif square := _SQUARES.fullmatch(text := plain(node)):
        yield Factor("σ" + (square[1] or square[2] or ""), 2 * power)
    elif text != "1":
        terms = (
            node.parts if node.kind == "sum" else node.parts[1:] if node.text in ("Σ", "ln") else ()
        )
        yield Factor(text, power, tuple(map(monomial, terms)))


def _operand(node: Node, power: Fraction) -> Iterator[Factor]:
    """A product of matrices in brackets stays whole."""
    is_matrix = node.kind == "product" and any(x.kind == "transpose" for x in node.parts)
    return iter([Factor(plain(node), power)]) if is_matrix else _factors(node, power)


def _paired(parts: Sequence[Node]) -> Iterator[Node]:
    """With e′e and X′ΩX as one factor each."""
    match parts:
        case Node("transpose", _, (first,)), *rest:
            names = [*map(shown, rest if shown(first) == "X" else rest[:1])]
            count = names.index(shown(first)) + 2 if shown(first) in names else 1
            yield join("product", parts[:count]) if count > 1 else parts[0]
            yield from _paired(parts[count:])
        case first, *rest:
            yield from (first, *_paired(rest))


def _degrees(node: Node) -> Sequence[Node]:
    """Those of an F law, which then count as a ratio."""
    is_law = node.kind in ("sub", "call") and node.parts[0].text == "F"
    listed = node.parts[1].unbraced().each("list") if is_law else ()
    return listed if len(listed) == 2 else ()


def exponent(node: Node) -> Fraction | None:
    with suppress(ValueError, ZeroDivisionError):
        return Fraction(spell(node))
    return None


def _unpowered(name: Node) -> Node:
    if name.kind == "sup" and exponent(name.parts[1]):
        return name.parts[0]
    return name._replace(parts=(_unpowered(name.parts[0]), *name.parts[1:]))
