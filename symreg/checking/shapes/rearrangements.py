"""The slips that spoil a shape, as edits of a side that would undo them."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from symreg.checking.links import is_lone, letters_of
from symreg.checking.outlines import outline, shown
from symreg.names.matrix_syntax import core
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node, join, product_of

_MOMENTS = MOMENTS - {"V"}  # which is as often a matrix


def rearranged(node: Node) -> Iterator[Node]:
    """With a transpose or an inverse moved, two factors swapped, or an I of another size."""
    items = [piece for item in node.each("product") for piece in letters_of(item)]

    def spliced(at: int, count: int, *new: Node) -> Node:
        parts = [*items[:at], *new, *items[at + count :]]
        return product_of(parts)

    operands = [at for at in range(len(items)) if _is_operand(items, at)]
    yield from (spliced(at, 1, _turned(items[at])) for at in operands)
    for at in (at for at in operands if at + 1 in operands):
        yield spliced(at, 2, _turned(items[at]), _turned(items[at + 1]))
        yield spliced(at, 2, items[at + 1], items[at])
        yield spliced(at, 2, _turned(items[at + 1]), _turned(items[at]))
    for first, last in combinations(operands, 2):  # AΣA′ for A′ΣA
        if last > first + 1 and _shown(_turned(items[first])) == _shown(items[last]):
            yield spliced(
                first, last - first + 1, items[last], *items[first + 1 : last], items[first]
            )
    for at, item in enumerate(items):
        yield from (spliced(at, 1, new) for new in _with_power_outside(item))
        if item.kind == "sub" and spell(item.parts[0]) == "I":
            yield spliced(at, 1, item.parts[0])
        if is_lone(core(item)) or core(item).kind == "fold":
            continue
        for k, part in enumerate(_without_script(item)):
            for new in rearranged(part):
                yield spliced(
                    at, 1, item._replace(parts=(*item.parts[:k], new, *item.parts[k + 1 :]))
                )


def _with_power_outside(item: Node) -> Iterator[Node]:
    """(X′X)⁻¹ for (X′X⁻¹)."""
    match item.parts[0].each("product") if item.kind == "group" and item.parts else ():
        case *first, Node("sup", _, (base, power)) as last if first:
            inside = item._replace(parts=(join("product", [*first, base]),))
            yield last._replace(parts=(inside, power))


def _is_operand(items: list[Node], at: int) -> bool:
    inner = core(items[at])
    is_argument = at > 0 and (items[at - 1].text in _MOMENTS or items[at - 1].kind == "function")
    is_scalar = inner.text in {*_MOMENTS, *"σnN∂"} or outline(items[at]).kind == "sup"
    return (inner.bold or inner.kind in ("word", "accent", "group")) and not (
        is_argument or is_scalar
    )


def _shown(item: Node) -> str:
    return shown(outline(item))


def _turned(item: Node) -> Node:
    is_transposed = item.kind != "group" and outline(item).kind == "transpose"
    return item.parts[0] if is_transposed else join("transpose", [item], "'")


def _without_script(node: Node) -> Sequence[Node]:
    """Its parts, but for a subscript or an exponent."""
    return node.parts[:1] if node.kind in ("sub", "sup") else node.parts
