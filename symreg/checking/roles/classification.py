"""The links that are no claims: models, assumptions, definitions, and those that cannot be read."""

from symreg.checking.dialects.equations import model_equation, normal_mean
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.links import Link, is_lone
from symreg.checking.roles import definitions, models
from symreg.checking.roles.assumptions import assumption
from symreg.checking.roles.variables import STRANGE
from symreg.checking.steps import Step
from symreg.notation.identifiers import identifier, spell
from symreg.notation.syntax import Node


def of_role(step: Step) -> Finding | None:
    """The finding for a link that is no claim, or that cannot be read. None for a claim."""
    left, right, operator = step.left.tree, step.right.tree, step.right.operator
    may_define = operator == "=" and not prose.is_denied(step.chain)
    if isinstance(left, str):
        return (may_define and _objective(step)) or Finding("unreadable", left)
    if isinstance(right, str):
        definitions.define_unread(step)
        return Finding("unreadable", right)
    mean = normal_mean(right) if operator == "∼" else None
    if mean and (equation := model_equation(left, mean)):
        found = models.adopt(equation, Link(left, "=", mean), step.scope, in_passing=True)
        return assumption(step) and found
    if operator == "∼" and is_lone(left) and spell(left).rstrip("0123456789") == "β":
        step.scope.enter_unread()  # a prior
        return STRANGE
    in_passing = not step.chain.formula.display
    may_model = may_define and not _rewrites_model(step)
    stated = models.follow(step.as_written, step.scope, in_passing) if may_model else None
    if stated := stated or assumption(step):
        return stated
    if not step.as_written.is_judged:
        return Finding("relation", f"a relation with {operator} is not checked")
    return None if prose.is_denied(step.chain) else definitions.definition(step)


def _rewrites_model(step: Step) -> bool:
    """y = β(x − u) + ε has the look of a model, but may follow from the present one."""
    link = step.as_written
    has_bracket = any(x.text == "(" and x.parts[0].kind == "sum" for x in link.right.walk())
    name = identifier(link.left)
    is_variable = name and not name.accent and name.base in ("y", "Y", step.scope.error)
    return bool(has_bracket and is_variable and step.scope.scheme.stated and step.proof)


def _objective(step: Step) -> Finding | None:
    """The definition in min S(a, b) = ..."""
    side, body = step.left.objective, step.right.tree
    found = definitions.symbol(side)
    if found and isinstance(body, Node) and definitions.is_new(side, step):
        return definitions.define(found, body, step)
    return None
