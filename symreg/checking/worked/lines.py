"""A fitted line that is simplified, as in (6.1 − 1.5) + 2x = 4.6 + 2x, is worked at two points."""

from symreg.checking.dialects.atoms import as_term, atoms
from symreg.checking.findings import Finding
from symreg.checking.outlines import outline
from symreg.checking.steps import Step
from symreg.checking.worked import arithmetic
from symreg.kernel import terms as t


def of_fitted_line(step: Step) -> Finding | None:
    """It finds a slip and proves nothing, since the sides need not be straight."""
    link = step.as_written
    if not step.is_derivation or link.operator != "=":
        return None
    before, after = (
        [node.text for node in side.walk() if node.kind == "number"]
        for side in (link.left, link.right)
    )
    # With no fewer numbers it may be an equation to solve, as where supply meets demand.
    is_worked = len(after) < len(before) and any("." in each for each in after)
    if not is_worked or not (letters := atoms(link.right)) or letters != atoms(link.left):
        return None
    for value in (t.ZERO, t.ONE):
        point: dict[t.Term, t.Term] = dict.fromkeys(letters, value)
        left, right = (t.substitute(as_term(outline(x)), point) for x in (link.left, link.right))
        if (found := arithmetic.judge(t.Relation(left, "=", right), is_exact=False)).is_fault:
            place = f"with {'0' if value == t.ZERO else '1'} for each letter"
            return found._replace(counterexample=f"{place}, {found.counterexample}")
    return None
