r"""Names as they are typed. \hat{\beta_1}^2, {\hat\beta}_1^2 and β̂₁² are one identifier."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from symreg.notation.characters import ACCENTS
from symreg.notation.syntax import Node

_NUMBERED = re.compile(r"([0-9])([ijkt])|([ijkt]),?([0-9])")
_TAGS = frozenset({"*", "w", "adj"})  # superscripts that are part of a name, and no power
_METHOD = re.compile(r"[0-9]?[A-Z]{2,}")  # and so is the IV or 2SLS on an estimate


class Identifier(NamedTuple):
    """A name with its marks. A `tag` is a superscript that is no power, such as the * of x*."""

    node: Node
    base: str
    accent: str = ""
    sub: Node | None = None
    tag: str = ""
    power: Node | None = None

    @property
    def label(self) -> str:
        return spell(self.sub) if self.sub else ""

    @property
    def is_bare(self) -> bool:
        """Whether it has no mark, other than a power."""
        return not (self.accent or self.sub or self.tag)

    @property
    def is_quoted(self) -> bool:
        """Whether it is in backticks, which are all that its letters have around them."""
        word = stem(self.node)
        return word.kind == "text" and word.end - word.start == len(word.text) + 2

    def numbered(self) -> tuple[str, Node | None]:
        """The number and the index in c_{1,i}, x_{1i} or x_{i1}. Otherwise "" and the subscript."""
        if self.sub and self.sub.kind == "list" and self.sub.parts[0].kind == "number":
            number, index, *more = self.sub.parts
            return ("", self.sub) if more else (number.text, index)
        if self.sub and (found := _NUMBERED.fullmatch(self.label)):
            letter = found[2] or found[3]
            return found[1] or found[4], self.sub._replace(kind="word", text=letter, parts=())
        return "", self.sub


def identifier(node: Node) -> Identifier | None:
    """The node as a name with at most a hat or tilde, a subscript and a superscript."""
    if node.kind in ("word", "text"):
        return Identifier(node, node.text)
    wraps = node.kind in ("sub", "sup") or (node.kind, node.text) in _WRAPPERS
    inner = identifier(node.parts[0]) if wraps else None
    if inner is None:
        return None
    _, base, accent, sub, tag, power = inner
    if node.kind == "accent":
        return None if accent else Identifier(node, base, node.text, sub, tag, power)
    if node.kind == "sub":
        return None if sub else Identifier(node, base, accent, node.parts[1].unbraced(), tag, power)
    if node.kind == "sup":
        script = node.parts[1].unbraced()
        is_method = accent and _METHOD.fullmatch(spell(script))
        if ((script.text in _TAGS and not script.parts) or is_method) and not tag:
            return Identifier(node, base, accent, sub, spell(script), power)
        return None if power else Identifier(node, base, accent, sub, tag, script)
    return Identifier(node, base, accent, sub, tag, power)


_WRAPPERS = {("group", "{"), ("accent", "hat"), ("accent", "tilde")}


def written_names(node: Node) -> Iterator[Identifier]:
    """Each name with its marks, and none of those inside its subscript."""
    if name := identifier(node):
        yield name
    else:
        for part in node.parts[:1] if node.kind in ("sub", "without") else node.parts:
            yield from written_names(part)


def barred(node: Node) -> Identifier | None:
    """The node as one name under a bar."""
    bar = stem(node)
    inner = identifier(bar.parts[0]) if (bar.kind, bar.text) == ("accent", "bar") else None
    return inner and inner._replace(node=node, accent="bar", power=scripts(node).get("sup"))


def spell(node: Node) -> str:
    r"""A subscript as plain text: "α/2,n-2" for \alpha/2, n - 2."""
    inside = ("," if node.kind == "list" else "").join(map(spell, node.parts))
    match node.kind:
        case "accent":
            return inside + ACCENTS[node.text]
        case "group":
            return inside if node.text == "{" else f"({inside})"
        case "frac":
            return "/".join(map(spell, node.parts))
        case "sup":
            return "^".join(map(spell, node.parts))
    return node.text + inside


def stem(node: Node) -> Node:
    """What the scripts of a node are attached to."""
    return stem(node.parts[0]) if node.kind in ("sub", "sup") else node


def scripts(node: Node) -> dict[str, Node]:
    """A node's "sub" and "sup", where it has them."""
    if node.kind not in ("sub", "sup"):
        return {}
    return {**scripts(node.parts[0]), node.kind: node.parts[1].unbraced()}


def listed(sub: Node, is_word: Callable[[str], bool]) -> Sequence[Node]:
    """The variables or indices that a subscript lists: two in xy, xε, ij and speed,dist."""
    if sub.kind == "list":
        return sub.parts
    pieces: list[Node] = []
    for part in sub.each("product"):
        word = part.parts[0] if part.kind in ("sub", "sup", "accent") else part
        glued = word.kind == "word" and len(word.text) == 2 and not is_word(word.text)
        pieces += split(part, list(word.text)) if glued else [part]
    return pieces


def split(node: Node, words: Sequence[str]) -> list[Node]:
    """A run of letters as these words. The last one keeps the scripts: nR² is n and R²."""
    if node.kind == "word":
        starts = [node.start + len("".join(words[:k])) for k in range(len(words))]
        kinds = ["number" if word.isdecimal() else "word" for word in words]  # the 1 of δᵢ₁
        leaves = zip(kinds, words, starts, strict=True)
        return [Node(kind, word, (), at, at + len(word)) for kind, word, at in leaves]
    *first, last = split(node.parts[0], words)
    return [*first, node._replace(parts=(last, *node.parts[1:]), start=last.start)]
