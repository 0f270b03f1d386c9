"""A link of a chain, and what its typing shows before any name has a meaning."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

from symreg.kernel.terms import Name
from symreg.names.matrix_letters import spelt
from symreg.names.standard import MOMENTS, STANDARD
from symreg.notation.identifiers import Identifier, barred, identifier, spell, split
from symreg.notation.symbols import COMPARISONS
from symreg.notation.syntax import Node, join

# A run of letters that is no product. Those of a line, as in 2mcx, are one.
_WORD = re.compile(r"(?!(?:mc?|ab?|bc?)[xy]+$).*[a-z]{3}|[SM]S|SER$|RSE$|[A-Z]{1,3}SS|df|.*\d")
_PIECE = re.compile("Var|Cov|.")  # of a run of letters
ANYTHING = Node("number", "0", (), 0, 0)  # the other side of one that is read alone
ARGUMENT = "argument"  # stands for the w that ∇J leaves out
GROUP_MEAN = "ȳ"  # in ȳ₁, which is a name for the author to define
TREES = 4096  # that a cache keeps, since a link and its definitions are read again and again
_POSTFIX = ("sub", "sup", "transpose")


@dataclass(frozen=True)
class Link:
    """Two sides and their relation. For the `loose` conventions, every meaning is to be tried."""

    left: Node
    operator: str
    right: Node
    loose: frozenset[str] = frozenset()
    fixed: tuple[tuple[str, str], ...] = ()  # the names that have just one meaning here

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """Each link looks up all those before it in caches."""
        return hash((self.left, self.operator, self.right))

    @cached_property
    def tree(self) -> Node:
        sign = Node("relation", self.operator, (), self.right.start, self.right.start)
        return join("chain", [self.left, sign, self.right])

    @cached_property
    def names(self) -> list[Identifier]:
        return list(written(self.tree))

    @cached_property
    def has_limit(self) -> bool:
        return any(node.text in ("plim", "→p", "→d") for node in self.tree.walk())

    @cached_property
    def has_array(self) -> bool:
        return has_array(self.tree)

    @property
    def is_judged(self) -> bool:
        """Whether the kernel has its relation."""
        return self.operator in (*COMPARISONS, *"⪰≻⪯≺∼", "→p", "→d")

    @property
    def relates_projections(self) -> bool:
        """As PP₀ = P₀P does, which is true if words say that one space holds the other."""
        labels = {x for name in self.names if name.sub for x in written(name.sub)}
        return all(name.base in "HMP" for name in self.names if name not in labels)

    @property
    def may_need_normality(self) -> bool:
        """Whether it has a law, or a moment beyond the second."""
        is_high = any(
            node.kind == "sup" and spell(node.parts[1]) in ("3", "4") for node in self.tree.walk()
        )
        return self.operator == "∼" or (is_high and self.is_about_chance)

    @cached_property
    def is_about_chance(self) -> bool:
        """Whether it has a moment, a limit or a law."""
        spreads = any(name.base == "σ" and name.sub for name in self.names)
        moments = any(x.base in MOMENTS - {"V"} for x in self.names) or any(moments_in(self.tree))
        return spreads or moments or self.has_limit or self.operator == "∼"


@lru_cache(maxsize=TREES)
def written(tree: Node) -> tuple[Identifier, ...]:
    """Every name, also those in scripts and in runs of letters such as Xb."""
    names: list[Identifier] = []
    for item in (piece for part in tree.each("product") for piece in letters_of(part)):
        name = identifier(item) if is_lone(item) else None
        names += [name] if name else ()
        if item.kind == "formula":  # as in β̂₁[y ~ w]
            names += (Identifier(item, word) for word in re.findall(r"[A-Za-z]\w*", item.text))
        for part in filter(None, (name.sub, name.power)) if name else item.parts:
            names += written(part)
    return tuple(names)


def letters_in(tree: Node) -> set[Name]:
    """Its names, with their accents and subscripts but not their powers."""
    return {*map(spelt, written(tree))}


def moments_in(tree: Node) -> Iterator[Node]:
    """Each moment or plim, with its argument. A V is a matrix unless it is plain and called."""
    for node in tree.walk():
        for function, argument in pairwise(node.each("product")):
            is_matrix = function.text == "V" and (function.bold or argument.kind != "group")
            if function.text in {*MOMENTS, "plim"} and not is_matrix:
                yield join("product", [function, argument])


def letters_of(item: Node) -> list[Node]:
    """One item of a product as its factors. The last keeps the scripts."""
    run = item
    while run.kind in _POSTFIX:
        run = run.parts[0]
    if run.kind != "word" or not run.text[1:] or is_word(run.text):
        return [item]
    return [_in_font(piece, run.bold) for piece in split(item, _PIECE.findall(run.text))]


def _in_font(piece: Node, bold: bool) -> Node:
    if not piece.parts:
        return piece._replace(bold=bold)
    return piece._replace(parts=(_in_font(piece.parts[0], bold), *piece.parts[1:]))


def is_word(run: str) -> bool:
    return bool(_WORD.match(run)) or STANDARD.has_word(run)


def is_lone(side: Node) -> bool:
    """Whether a side is one name."""
    return bool(identifier(side) or barred(side)) and not letters_of(side.unbraced())[1:]


def is_numeric(side: Node) -> bool:
    return all(part.kind not in ("word", "text", "fold") for part in side.walk())


def has_dot_product(items: Sequence[Node]) -> bool:
    """Of two vectors. It may also be meant entry by entry."""
    return any(map(_is_dot_product, items, items[1:], items[2:]))


def _is_dot_product(first: Node, sign: Node, second: Node) -> bool:
    vectors = (x for each in (first, second) for x in each.walk() if x.bold and x.text.islower())
    return sign.text == "*" and is_lone(first) and is_lone(second) and len([*vectors]) == 2


def unconditioned(node: Node) -> Node:
    """Without what its moments are given."""
    if node.kind == "given":
        return unconditioned(node.parts[0])
    return node._replace(parts=tuple(map(unconditioned, node.parts)))


def has_array(side: Node) -> bool:
    """Whether it has a matrix that is written out."""
    return any(node.kind == "matrix" for node in side.walk())


@lru_cache(maxsize=TREES)
def has_matrices(side: Node) -> bool:
    """A bold E is an expectation, and a prime that stands alone, as in x′, may mark another x."""
    for node in side.walk():
        if node.kind in ("norm", "matrix") or (node.kind, node.text) == ("function", "tr"):
            return True
        if node.kind == "relation" and node.text in "⪰≻⪯≺":
            return True
        if node.bold and node.text not in MOMENTS:
            return True
        if node.kind == "transpose" and (node.text != "'" or not is_lone(node.parts[0])):
            return True
        if node.kind == "product" and any(part.kind == "transpose" for part in node.parts):
            return True
    return False
