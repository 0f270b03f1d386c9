"""The prime of y′ is a transpose to most authors, and marks another y to some."""

from collections.abc import Sequence

from symreg.checking.documents.chains import Side
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_HABIT = 5  # transposes with T for each prime


def mark_other_primes(sides: Sequence[Side]) -> None:
    """Those of a document that writes its transposes with T, or never needs one.

    Nobody writes a transpose in two ways side by side, as in X′Xᵀ.
    """
    trees = {side: side.tree for side in sides if isinstance(side.tree, Node)}
    nodes = [node for tree in trees.values() for node in tree.walk()]
    primes = sum(map(_is_primed, nodes))
    others = sum(node.kind == "transpose" for node in nodes) - primes
    is_rare = primes * _HABIT <= others or (primes <= others and any(map(_has_both, nodes)))
    if is_rare or not any(map(_needs_transpose, nodes)):
        for side, tree in trees.items():
            side.has_other_prime = any(_is_primed(x) and not x.parts[0].bold for x in tree.walk())


def _needs_transpose(node: Node) -> bool:
    """As (AB)′, X′y, xx′ and PΩP′ do, but not Y′, b₁X′ or f′(b)."""
    if node.kind == "product":
        first, *_, last = node.parts
        is_scaled = len(node.parts) == 2 and spell(last) != "'" + spell(first)
        inner = node.parts[:-1] if is_scaled else node.parts
        return any(_is_primed(each) and each.parts[0].text not in ("f", "g") for each in inner)
    return _is_primed(node) and node.parts[0].kind == "group"


def _has_both(node: Node) -> bool:
    turned = [x for x in (node, *node.parts) if x.kind == "transpose"]
    return len({*map(_is_primed, turned)}) > 1


def _is_primed(node: Node) -> bool:
    return node.kind == "transpose" and node.text == "'"
