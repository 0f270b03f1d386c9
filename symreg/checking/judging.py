"""The status of each link of a chain: its shapes, then its role, and for a claim its proof."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from symreg.checking.claims import conformity
from symreg.checking.claims.diagnosis import Diagnosis
from symreg.checking.claims.rulings import of_claim
from symreg.checking.documents import prose
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.expectations.bars import of_lost_bar
from symreg.checking.expectations.degrees import of_degrees
from symreg.checking.expectations.estimates import of_estimate
from symreg.checking.expectations.formulas import of_formula
from symreg.checking.findings import Finding
from symreg.checking.links import Link, has_array, is_numeric
from symreg.checking.roles.classification import of_role
from symreg.checking.roles.heads import ChainHead
from symreg.checking.roles.lapses import notice_lapse
from symreg.checking.scope import Scope
from symreg.checking.simulation.consequences import of_consequence
from symreg.checking.steps import Step
from symreg.checking.worked import arrays
from symreg.checking.worked.intervals import of_interval
from symreg.checking.worked.lines import of_fitted_line
from symreg.kernel.ring import Undecided
from symreg.notation.syntax import Node

# The codes of a link that nothing has put to the test.
_UNTESTED = {
    *("definition", "assumption", "unreadable", "unmatched", "plain", "undefined"),
    *("setup", "premise", "special", "stale", "off-topic", "other-topic", "data"),
    *("undecided", "random", "estimator"),
}


def judge(chain: RelationChain, scope: Scope) -> Iterator[Finding]:
    """One finding for each link. Past an unreadable side a slip can be seen, but nothing proved."""
    scope.notice([side.tree for side in chain.sides if isinstance(side.tree, Node)])
    vouched: set[Side] = set()  # the sides of the links that hold
    anchor, before_slip, head = chain.sides[0], None, ChainHead(chain, scope)
    for previous, side in pairwise(chain.sides):
        step = Step(chain, scope, anchor, side)
        unseen = (previous, side) if previous is chain.sides[0] else (side,)
        try:
            finding = _of_link(step, unseen, Diagnosis(step, anchor in vouched, before_slip))
        except Undecided as reason:
            finding = Finding("undecided", str(reason))
        if finding.status == "proved" and step.is_bridged:
            finding = Finding("bridged", "it agrees with an earlier side, but the last is unread")
        yield finding
        if not (finding.is_fault or before_slip):
            _remember(step)
        if finding.status == "proved" or finding.code == "special-case":
            vouched |= {anchor, side}
        elif finding.is_fault and side.operator == "=":
            before_slip = before_slip or anchor
        head.follow(step, finding)
        notice_lapse(step, finding)
        if not _is_passed_over(step, finding):
            anchor = side


def _of_link(step: Step, unseen: Sequence[Side], diagnosis: Diagnosis) -> Finding:
    """Its shapes, then its role or its proof. Where those leave room for a slip, weaker tests."""
    if stray := _unbalanced(unseen):
        return stray
    worked = arrays.of_numbers(step) if step.has_trees else of_interval(step)
    if worked and not prose.is_denied(step.chain):
        return worked
    finding = _of_meaning(step, unseen, diagnosis)
    if finding.code in _UNTESTED and step.has_trees:
        finding = _of_untested(step, finding, diagnosis) or finding
    if finding.is_fault or finding.status == "proved" or prose.is_mistake(step.chain):
        return finding
    slips = [of_formula(side, step.chain.sides[0]) for side in unseen]
    return next(filter(None, [*slips, of_degrees(step)]), finding)


def _of_meaning(step: Step, unseen: Sequence[Side], diagnosis: Diagnosis) -> Finding:
    """A clash of shapes comes first, unless only the full reading finds a repair."""
    misfit = None if diagnosis.before_slip else conformity.of_sides(unseen, step)
    if misfit and misfit.help:
        return misfit
    finding = of_role(step) or of_claim(step, diagnosis)
    return misfit if misfit and not finding.help else finding


def _of_untested(step: Step, finding: Finding, diagnosis: Diagnosis) -> Finding | None:
    if finding.code == "definition" and (slip := of_estimate(step)):
        return slip
    if diagnosis.before_slip or (finding.code == "assumption" and step.right.operator == "∼"):
        return None
    found = arrays.of_entries(step) or of_fitted_line(step) or of_lost_bar(step)
    return found or of_consequence(step, diagnosis.left_is_sound)


def of_expression(chain: RelationChain, scope: Scope) -> Finding | None:
    """A display with no relation says nothing, but may have a fault in itself."""
    (side,) = chain.sides
    if prose.is_mistake(chain):
        return None
    return conformity.of_sides([side], Step(chain, scope, side, side)) or of_formula(side, side)


def _is_passed_over(step: Step, finding: Finding) -> bool:
    """Whether the next side is to be compared with this link's left, as its right is unread."""
    is_unread = finding.code in ("unreadable", "shape", "bracket") and step.right.operator == "="
    is_inner = is_unread and step.right is not step.chain.sides[-1]
    return is_inner and step.is_readable(step.left) and not step.is_readable(step.right)


def _remember(step: Step) -> None:
    """That the head of the chain equals this side, unless that is only a case or an example."""
    chain, scope = step.chain, step.scope
    head, side = chain.sides[0].tree, step.right.tree
    so_far = chain.sides[1 : chain.sides.index(step.right) + 1]
    if isinstance(head, str) or isinstance(side, str) or any(x.operator != "=" for x in so_far):
        return
    is_example = is_numeric(side) and not (side.text in ("0", "1") or has_array(side))
    if not (is_example or prose.is_denied(chain) or prose.is_case(chain)):
        scope.hypotheses.written.append(scope.hypothesis(Link(head, "=", side)))


def _unbalanced(sides: Sequence[Side]) -> Finding | None:
    for stray in filter(None, (side.stray_bracket for side in sides)):
        return Finding("bracket", f"the bracket {stray.text} has no partner", stray.start)
    return None
