"""Shapes are checked even where the rest of a line cannot be judged."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symreg.checking.dialects.outcomes import readings
from symreg.checking.documents.chains import Side
from symreg.checking.findings import Finding
from symreg.checking.scenarios import likeliest
from symreg.checking.steps import Step
from symreg.errors import SymregError
from symreg.names.matrices import ShapeMismatch
from symreg.notation.latex import latex
from symreg.notation.syntax import Node

_MAX_EDITS, _MAX_READINGS = 12, 3  # that conform, and of each of them


def of_sides(sides: Sequence[Side], step: Step) -> Finding | None:
    """Authors use one letter for two things, so a clash is a fault only if it has a plain cause."""
    for misfit in filter(None, map(step.scope.misfits.get, sides)):
        edits = list(islice(misfit.mended(), _MAX_EDITS))
        if edits or misfit.is_plain:
            remedies = (_remedy(side, new, step) for side, new in edits)
            remedy = next(filter(None, remedies), "")
            return Finding("shape", str(misfit.clash), misfit.sides[-1].offset(), help=remedy)
    return None


def of_blocks(step: Step) -> Finding | None:
    """The sizes of blocks add up, which only the full reading of a link follows."""
    mismatch = step.outcomes[0].unreadable if step.has_trees else None
    if not isinstance(mismatch, ShapeMismatch) or not step.scope.has_counts:
        return None
    blocks = (x for node in step.link.tree.walk() if node.kind == "matrix" for x in node.walk())
    has_products = any(x.kind == "transpose" for x in blocks)
    is_plain = not any(name.sub for name in step.link.names)  # y₁ may be the response of one group
    if has_products and is_plain and step.alone(step.link.left) and step.alone(step.link.right):
        return Finding("shape", str(mismatch), step.right.offset())
    return None


def _remedy(side: Side, new: Node, step: Step) -> str:
    """The help to give, if the link is proved with this edit."""
    end = "left" if side is step.left else "right"
    if side in (step.left, step.right) and step.left is not step.right and step.has_trees:
        link = replace(step.link, left=new) if end == "left" else replace(step.link, right=new)
        with suppress(SymregError):
            case = likeliest(step.link, step.scope)
            for reading in islice(readings(link, case, step.scope.glossary), _MAX_READINGS):
                if reading.claim.left != reading.claim.right and reading.is_proved:
                    mended = latex(reading.as_typed(getattr(reading.claim, end)))
                    return f"it holds with {mended} on the {end}"
    return ""
