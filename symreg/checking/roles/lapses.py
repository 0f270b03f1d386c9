"""A link that is neither proved nor a fault may still have changed what later lines mean."""

import re

from symreg.checking.dialects.equations import added_noise
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import foreign
from symreg.checking.links import has_matrices, moments_in, written
from symreg.checking.roles import definitions
from symreg.checking.steps import Step
from symreg.notation.identifiers import barred, spell
from symreg.notation.syntax import Node, parse

# In an objective: a penalty, a weight, an absolute value or a constraint.
_NOT_LEAST_SQUARES = re.compile(r"lambda|\bw_|W|Omega|\|_\{?1|(?<!\\)\||\\ge|:|s\.t\.")
_RESPONSE = re.compile("[yY][it]?")


def notice_lapse(step: Step, finding: Finding) -> None:
    if finding.status not in ("skipped", "undecided") or prose.is_denied(step.chain):
        return
    if step.right.operator == "=" and re.search(r"arg\W*min", step.right.text):
        if _has_usual_estimate(step.left.tree) and _NOT_LEAST_SQUARES.search(step.right.text):
            _lose_estimates(step)
    elif step.has_trees and not step.is_derivation and step.right.operator == "=":
        _of_equation(step, finding)


def _has_usual_estimate(side: Node | str) -> bool:
    """β̂ or β̂₁, where β̂_ridge would leave them alone."""
    names = written(side) if isinstance(side, Node) else ()
    return any(x.base == "β" and not (x.label.isalpha() or x.tag or x.power) for x in names)


def _of_equation(step: Step, finding: Finding) -> None:
    link, scope = step.as_written, step.scope
    if finding.code not in ("unmatched", "undefined"):
        return
    has_error = (noise := added_noise(link.right)) is not None and noise.base == scope.error
    if _is_moment_of_response(link.left) or (_RESPONSE.fullmatch(spell(link.left)) and has_error):
        scope.enter_unread()
    elif barred(link.left) and foreign(written(link.right)):
        scope.redefined.add(spell(link.left))
    elif has_matrices(link.tree) and _is_normal_equation(step):
        _lose_estimates(step)


def _is_moment_of_response(side: Node) -> bool:
    """As Var(yᵢ) and Cov(yᵢ, yⱼ) are."""
    moments = list(moments_in(side))
    operands = moments[0].parts[1].each("group")[0].each("given")[0].each("list") if moments else ()
    return bool(operands) and all(re.fullmatch("[yY].?", spell(each)) for each in operands)


def _is_normal_equation(step: Step) -> bool:
    """With weights, instruments or a penalty."""
    names = {name.base + name.accent for name in step.as_written.names}
    return {"βhat", "X"} <= names <= {"βhat", *"XyYWZΩIλ"} and not names.isdisjoint("WZΩλ")


def _lose_estimates(step: Step) -> None:
    if step.scope.in_matrices or r"\|" in step.right.text:
        found = definitions.symbol(parse(r"\hat β"))
        assert found
        definitions.define(found, None, step, borrowed=True)
    else:
        step.scope.enter_unread()
