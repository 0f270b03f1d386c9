"""Preparing a tree with matrices for the one reader of structure, which knows only scalars.

Each piece that the reader does not know is sealed in a nameless leaf. The reader asks for that
leaf's value as for any name's, and the matrix reader then opens it.
"""

import re
from collections.abc import Callable, Collection
from itertools import pairwise

from symreg.notation.calculus import rate
from symreg.notation.identifiers import identifier, scripts, spell, split, stem
from symreg.notation.syntax import Node, join, product_of

_POSTFIX = ("sub", "sup", "transpose", "without")
_SEALED = ("transpose", "norm", "matrix", "without")
_WORD = re.compile(r"[a-z]{3}|\d")  # in a run of letters that is no product
_COVARIANCE = re.compile(r"(?i)cov[\s}]*(\\[a-z]+\s*)?$")
_RANGE = re.compile(r"[ijt]|.+[=<>]")
_INDEXED = re.compile(r"[^=+]*?(?:_\{?[ij]|[ᵢⱼ])")  # an index later in the same summand
OPEN_RANGE = "open range"


def sealed(node: Node) -> Node:
    return Node("text", "", (node,), node.start, node.end)


def unsealed(node: Node) -> Node | None:
    """What a leaf holds, if it is sealed, whatever scripts it has."""
    leaf = stem(node.unbraced()).unbraced()
    return leaf.parts[0] if leaf.kind == "text" and leaf.parts else None


def core(node: Node) -> Node:
    """What a factor's scripts and primes are attached to."""
    return core(node.parts[0]) if node.kind in _POSTFIX else node


def with_blocks(node: Node, source: str) -> Node:
    """[A, B; C, D] as a matrix, unless its brackets hold the arguments of Cov."""
    parts = tuple(with_blocks(part, source) for part in node.parts)
    is_listed = (node.kind, node.text) == ("group", "[") and parts[0].kind == "list"
    if not is_listed or _COVARIANCE.search(source, 0, node.start):
        return node._replace(parts=parts)
    rows = [[parts[0].parts[0]]]
    for before, cell in pairwise(parts[0].parts):
        if ";" in source[before.end : cell.start].replace(r"\;", ""):
            rows.append([])
        rows[-1].append(cell)
    return node._replace(kind="matrix", text="", parts=tuple(join("row", row) for row in rows))


def with_capital_sigmas(node: Node, source: str) -> Node:
    """Σ and Π as matrices, as in MΣM, unless a subscript gives them an index to run over."""
    sign, limits = stem(node), scripts(node).get("sub")
    if sign.kind != "fold":
        return node._replace(parts=tuple(with_capital_sigmas(part, source) for part in node.parts))
    is_letter = source[sign.start : sign.end] in ("Σ", "Π", r"\Sigma")
    if not is_letter or (limits and _RANGE.match(spell(limits))):
        return node
    if _INDEXED.match(source, node.end):
        raise node.error(r"is this a sum or a matrix? Write \sum_i, or \mathbf{\Sigma}")
    if node.parts:
        return node._replace(parts=(with_capital_sigmas(node.parts[0], source), node.parts[1]))
    return node._replace(kind="word")


class Sealer:
    """`words` are the runs of letters that are one name, and `functions` take what follows."""

    def __init__(self, words: Collection[str], functions: Collection[str]) -> None:
        self._functions, self._words = functions, {*words, *functions}
        longer = sorted((word for word in self._words if word[1:]), key=len, reverse=True)
        self._names = re.compile("|".join([*map(re.escape, longer), "."]))

    def prepared(self, node: Node) -> Node:
        if node.kind in ("chain", "list", "given", "sum", "signed", "row"):
            return self._inside(node)
        if node.kind in ("relation", "set", "reals"):
            return node
        items = [piece for item in node.each("product") for piece in self._split(item)]
        done: list[Node] = []
        while items:
            item = items.pop(0)
            if items and self._is_call(item, items[0]):
                done.append(self._call(item, items.pop(0), items[:1]))
            else:
                done.append(self._factor(item))
        return product_of(done)

    def _inside(self, node: Node) -> Node:
        return node._replace(parts=tuple(map(self.prepared, node.parts)))

    def _split(self, item: Node) -> list[Node]:
        word = core(item)
        if word.kind == "accent" and word.start == word.parts[0].start:  # a combining mark
            word = word.parts[0]
        if word.kind != "word" or len(word.text) == 1 or word.text in self._words:
            return [item]
        names = self._names.findall(word.text)
        if _WORD.search("".join(name if len(name) == 1 else " " for name in names)):
            raise word.error(
                f"{word.text} is not a name: for a product, put spaces between letters"
            )
        return split(item, names)

    def _is_call(self, item: Node, following: Node) -> bool:
        name = identifier(item)
        is_function = (item.kind, item.text) == ("function", "tr") or (
            name and name.base in self._functions
        )
        return bool(is_function) and core(following).kind == "group"

    def _call(self, function: Node, argument: Node, later: list[Node]) -> Node:
        """The scripts and primes on a function's brackets go on its value, where that is plain."""
        brackets, word = core(argument), stem(function).text
        if word == "E" and brackets.text == "(" and brackets.parts[0].kind == "sum":
            if argument != brackets or any(core(each).kind == "group" for each in later):
                raise argument.error("how far does this E reach? Write E[...] around all of it")
        elif word == "tr" and argument.kind == "sup" and argument.parts[1].unbraced().text == "-":
            raise argument.error("is the inverse inside the trace? Add brackets")
        call = join("product", [self._factor(function), self._inside(brackets)])
        return self._factor(argument, lambda _: sealed(join("group", [call], "(")))

    def _factor(self, node: Node, base: Callable[[Node], Node] | None = None) -> Node:
        if core(node).kind == "fold":
            return _with_open_range(node)
        if node.kind in _POSTFIX:
            if (core(node).kind, core(node).text) == ("function", "plim"):
                raise node.error("plim takes no power, prime or subscript")
            node = node._replace(parts=(self._factor(node.parts[0], base), *node.parts[1:]))
            is_entry = node.kind == "sub" and stem(node).kind == "group" and not identifier(node)
            if is_entry and core(node).text != "{":
                return node._replace(parts=(sealed(node.parts[0]), node.parts[1]))
        elif base:
            return base(node)
        elif node.kind == "function":
            return node if node.text == "plim" else node._replace(kind="text")
        elif node.kind == "number" and (node.bold or node.text == "0"):
            return sealed(node)
        elif node.kind in ("regression", "top"):
            raise node.error("this cannot be read in a claim about matrices")
        elif node.kind != "accent" or node.text == "bar":
            node = self._inside(node)
        if node.kind == "group" and node.text != "{" and _is_plain_product(node):
            return node._replace(parts=(sealed(node.parts[0]),))
        return sealed(node) if node.kind in _SEALED else node


def _is_plain_product(group: Node) -> bool:
    """Its brackets matter, since in A(b′c) the A does not multiply b′."""
    inside = group.parts[0]
    return inside.kind == "product" and not rate(group) and stem(inside.parts[0]).text != "∂"


def _with_open_range(sign: Node) -> Node:
    """A sum with no upper limit runs over all the positions that its index has."""
    if any(part.kind == "sup" for part in sign.walk()):
        return sign
    return join("sup", [sign, Node("text", OPEN_RANGE, (), sign.end, sign.end)])
