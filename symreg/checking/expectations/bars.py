"""The x of Σ(xᵢ − x)² has lost its bar, if the link is proved with one."""

from dataclasses import replace

from symreg.checking.findings import Finding
from symreg.checking.links import is_lone, moments_in, written
from symreg.checking.scenarios import likeliest
from symreg.checking.steps import Step
from symreg.notation.identifiers import identifier, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join


def of_lost_bar(step: Step) -> Finding | None:
    link = step.link
    if all(node.kind != "fold" for node in link.right.walk()):
        return None
    indexed = {name.base for name in link.names if name.label in INDICES}
    bare = [node for node in _unmarked(link.right) if node.text in indexed]
    drawn = {node for moment in moments_in(link.right) for node in moment.parts[1].parts}  # E[y]
    if len(bare) != 1 or bare[0] in drawn or step.scope.glossary.find(written(bare[0])[0]):
        return None
    mended = replace(link, right=_barred(link.right, bare[0]))
    if not step.attempt(likeliest(mended, step.scope), mended).proof:
        return None
    letter, offset = spell(bare[0]), step.right.offset(bare[0].start)
    remedy = rf"it holds with \bar{{{letter}}} in place of {letter}"
    return Finding("index", f"{letter} has no index, unlike its neighbours", offset, help=remedy)


def _unmarked(node: Node) -> list[Node]:
    """The letters with no accent and no subscript."""
    if node.kind == "word":
        return [node]
    if node.kind in ("sub", "accent") or (is_lone(node) and not identifier(node)):
        return []
    inner = node.parts[:1] if node.kind == "given" else node.parts
    return [each for part in inner for each in _unmarked(part)]


def _barred(node: Node, letter: Node) -> Node:
    if node is letter:
        return join("accent", [node], "bar")
    return node._replace(parts=tuple(_barred(part, letter) for part in node.parts))
