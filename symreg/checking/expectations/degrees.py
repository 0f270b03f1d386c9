"""The t law of an estimate has the degrees of freedom of the s² in its denominator."""

import re

from symreg.checking.dialects.atoms import as_term, atoms, decide_as_algebra
from symreg.checking.findings import Finding
from symreg.checking.links import Link, is_lone, written
from symreg.checking.outlines import outline, shown
from symreg.checking.steps import Step
from symreg.kernel.terms import Relation, Term
from symreg.notation.identifiers import identifier, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node

_VARIANCE = re.compile("[sS]e?\\^2|σ\u0302\\^2|MSE")


def of_degrees(step: Step) -> Finding | None:
    """Without observation i, it has one fewer."""
    if not step.has_trees or step.right.operator != "∼":
        return None
    link, law = step.as_written, identifier(step.as_written.right)
    ratio = outline(link.left)
    if not (law and law.base == "t" and law.sub and ratio.kind == "frac"):
        return None
    is_of_fit = any(x.accent == "hat" or x.base in "beE" for x in written(ratio.parts[0]))
    equations = step.scope.hypotheses.equations(step.scope.formulas)
    divisors = list(filter(None, map(_divisor, equations)))
    if not (is_of_fit and divisors and atoms(law.sub) <= atoms(divisors[-1])):
        return None
    is_deleted = any(node.kind == "without" for node in ratio.parts[1].walk())
    may_be_deleted = any(name.label in INDICES for name in written(ratio.parts[0]))
    stated, full = as_term(outline(law.sub)), as_term(divisors[-1])
    meant = [full - 1] if is_deleted else [full, full - 1] if may_be_deleted else [full]
    if not all(_differ(stated, each) for each in meant):
        return None
    fewer = ", less one for the observation left out" if is_deleted else ""
    return Finding("formula", f"its variance has {shown(divisors[-1])} degrees of freedom{fewer}")


def _differ(first: Term, second: Term) -> bool:
    ruling = decide_as_algebra(Relation(first, "=", second))
    return ruling is not None and ruling.status == "refuted"


def _divisor(equation: Link) -> Node | None:
    """The n − k of s² = e′e/(n − k)."""
    if not (is_lone(equation.left) and _VARIANCE.fullmatch(spell(equation.left))):
        return None
    below = (x.parts[1] for x in outline(equation.right).walk() if x.kind == "frac")
    return next((each for each in below if each.kind == "sum"), None)
