"""An interval of numbers is worked at each end."""

from symreg.checking.dialects.atoms import as_term
from symreg.checking.documents.chains import Side, syntax
from symreg.checking.findings import Finding, worst
from symreg.checking.links import is_numeric
from symreg.checking.outlines import outline
from symreg.checking.steps import Step
from symreg.checking.worked import arithmetic
from symreg.kernel.terms import Relation, Term
from symreg.notation.syntax import Node


def of_interval(step: Step) -> Finding | None:
    """As in 5 ± 2 × 1.5 = (2, 8)."""
    if step.right.operator != "=" or r"\pm" not in step.left.text:
        return None
    left, right = _ends(step.left), _ends(step.right)
    if not (left and right):
        return None
    pairs = zip(left, right, strict=True)
    return worst(arithmetic.judge(Relation(a, "=", b), is_exact=False) for a, b in pairs)


def _ends(side: Side) -> list[Term]:
    if side.text.count(r"\pm") == 1:
        trees = [syntax(side.text.replace(r"\pm", sign)) for sign in "-+"]
    else:
        trees = [*outline(side.tree).each("list")] if isinstance(side.tree, Node) else []
    numbers = [x for x in trees if isinstance(x, Node) and is_numeric(x)]
    return [as_term(outline(x)) for x in numbers] if len(numbers) == len(trees) == 2 else []
