"""The names in an outline, as they are written."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from symreg.checking.links import TREES, Link, is_lone
from symreg.checking.outlines import outline
from symreg.kernel.terms import Name
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import barred, identifier, scripts, spell, split
from symreg.notation.syntax import Node

_TIME = re.compile(r"[stk]([-+]\d)?")
_LAG = re.compile(r"([a-z])[-+]\d")
_LABEL = re.compile(r"[A-Za-z]{2,}|[A-Zλ]|.*[(*].*")  # a superscript that is no power
_MAX_RUN = 3  # letters in a subscript that may each be an index, as in yᵢⱼₖ


class Mention(NamedTuple):
    """`places` are the parts of its subscript, which may be indices."""

    name: Name
    places: tuple[Node, ...] = ()
    power: Node | None = None

    @property
    def family(self) -> Name:
        """What xᵢ has in common with xⱼ and x₁."""
        return self.name._replace(sub="·" * len(self.places))

    @property
    def subscripts(self) -> frozenset[str]:
        return _words(self.places)

    def is_indexed(self, indices: Collection[str]) -> bool:
        return bool(self.subscripts) and self.subscripts.issubset(indices)


@lru_cache(maxsize=TREES)
def _words(nodes: tuple[Node, ...]) -> frozenset[str]:
    return frozenset(x.text for each in nodes for x in each.walk() if x.kind == "word")


@lru_cache(maxsize=TREES)
def mention(node: Node) -> Mention | None:
    """Time in brackets, as in x(t), is a subscript. Y is y."""
    if node.kind == "call" and _TIME.fullmatch(spell(node.parts[1])):
        found = mention(node.parts[0])
        is_plain = found and not found.places and found.name.base not in MOMENTS
        return found._replace(places=node.parts[1:]) if found and is_plain else None
    if node.kind == "without" and (found := mention(node.parts[0])):
        less = found.name._replace(sub=spell(node.parts[1]), sup=f"{found.name.sub}−")
        return Mention(less, node.parts[1:])
    name = (identifier(node) or barred(node)) if is_lone(node) else None
    if name is None:
        return None
    accent: Any = name.accent
    sub, power = name.sub or scripts(node).get("sub"), name.power
    label = spell(power) if power and _LABEL.fullmatch(spell(power)) else ""
    base = "y" if name.base == "Y" else name.base
    spelt = Name(base, accent, spell(sub) if sub else "", name.tag + label)
    return Mention(spelt, tuple(places(sub)) if sub else (), None if label else power)


def places(sub: Node) -> Iterator[Node]:
    for part in (x for each in sub.unbraced().each("list") for x in each.each("product")):
        is_run = part.kind in ("word", "number") and 1 < len(part.text) <= _MAX_RUN
        yield from split(part._replace(kind="word"), list(part.text)) if is_run else [part]


@lru_cache(maxsize=TREES)
def mentions(node: Node) -> tuple[Mention, ...]:
    """But for those in subscripts."""
    if found := mention(node):
        return (found,)
    inner = node.parts[:1] if node.kind == "sub" else node.parts
    return tuple(each for part in inner for each in mentions(part))


class Usage(NamedTuple):
    """What the typing of a link shows."""

    names: tuple[Mention, ...]
    marked: frozenset[Name]  # the bold and the transposed ones, with their families
    indices: frozenset[str]  # the letters that a sum runs over, or that have a lag


@lru_cache(maxsize=TREES)
def usage(link: Link) -> Usage:
    sides = (outline(link.left), outline(link.right))
    nodes = [node for side in sides for node in side.walk()]
    names = tuple(each for side in sides for each in mentions(side))
    turned = [node.parts[0] for node in nodes if node.kind == "transpose"]
    bold = (node for node in nodes if mention(node) and any(x.bold for x in node.walk()))
    marked = [x for x in map(mention, (*turned, *bold)) if x and x.name.base not in "σn"]
    limits = (scripts(x.parts[0]).get("sub") for x in nodes if (x.kind, x.text) == ("call", "Σ"))
    lags = (_LAG.fullmatch(each.name.sub) for each in names)
    return Usage(
        names,
        frozenset(name for each in marked for name in (each.name, each.family)),
        frozenset([*(spell(x)[0] for x in limits if x), *(lag[1] for lag in lags if lag)]),
    )
