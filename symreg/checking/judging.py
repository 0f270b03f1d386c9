"""The status of each link of a chain: its shapes, then its role, and for a claim its proof."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from symreg.checking import arithmetic, conformity, definitions, models, prose
from symreg.checking.assumptions import assumption
from symreg.checking.diagnosis import Diagnosis
from symreg.checking.dialects.conventions import AT_ESTIMATES
from symreg.checking.dialects.glossary import Entry
from symreg.checking.dialects.links import Link, has_array, is_lone, is_numeric, unconditioned
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.equations import model_equation, normal_mean
from symreg.checking.expectations import arrays
from symreg.checking.expectations.consequences import of_consequence
from symreg.checking.expectations.estimates import of_estimate
from symreg.checking.expectations.formulas import of_formula
from symreg.checking.expectations.intervals import of_interval
from symreg.checking.findings import Finding
from symreg.checking.scope import Scope
from symreg.checking.steps import Step
from symreg.checking.units.clashes import of_units
from symreg.kernel.terms import UNIT, Fold, Relation, walk
from symreg.names.matrices import ShapeMismatch
from symreg.notation.errors import CoefficientError
from symreg.notation.identifiers import identifier, spell
from symreg.notation.symbols import COMPARISONS
from symreg.notation.syntax import Node

# The codes of a link that nothing has put to the test.
_UNTESTED = {
    *("definition", "model", "assumption", "unreadable", "unmatched", "plain", "undefined"),
    *("setup", "premise", "special", "stale", "off-topic", "other-topic", "data"),
}
_JUDGED = (*COMPARISONS, *"⪰≻⪯≺∼→", "→p", "→d")


def judge(chain: RelationChain, scope: Scope) -> Iterator[Finding]:
    """One finding for each link. Past an unreadable side a slip can be seen, but nothing proved."""
    scope.notice([side.tree for side in chain.sides if isinstance(side.tree, Node)])
    vouched: set[Side] = set()  # the sides of the links that are proved
    anchor, before_slip, is_pending = chain.sides[0], None, False
    for previous, side in pairwise(chain.sides):
        step, earlier = Step(chain, scope, anchor, side), _entry(chain, scope)
        unseen = (previous, side) if previous is chain.sides[0] else (side,)
        finding = _of_link(step, unseen, Diagnosis(step, anchor in vouched, before_slip))
        if step.has_trees and not before_slip:
            finding = of_units(step, finding) or finding
        if finding.status == "proved" and anchor is not previous:
            finding = Finding("bridged", "it agrees with an earlier side, but the last is unread")
        yield finding
        if not (finding.is_fault or before_slip):
            _remember(step)
        if finding.status == "proved":
            vouched |= {anchor, side}
        elif finding.is_fault and side.operator == "=":
            before_slip = before_slip or anchor
            _revise_definition(step, finding)
        if (entry := _entry(chain, scope)) is not earlier and entry and previous is chain.sides[0]:
            is_pending = not entry.body or finding.is_fault
            if finding.is_fault:  # so that the fault does not spread
                definitions.define(entry.head, None, step)
        elif is_pending:
            is_pending = _define_late(step)
        is_unread = finding.code in ("unreadable", "shape", "bracket") and side.operator == "="
        is_unread &= side is not chain.sides[-1]
        if not (is_unread and _is_readable(anchor, step) and not _is_readable(side, step)):
            anchor = side


def _of_link(step: Step, unseen: Sequence[Side], diagnosis: Diagnosis) -> Finding:
    """Its shapes, then its role or its proof. Where those leave room for a slip, weaker tests."""
    if stray := _unbalanced(unseen):
        return stray
    worked = arrays.of_numbers(step) if step.has_trees else of_interval(step)
    if worked and not prose.is_denied(step.chain):
        return worked
    misfit = None if diagnosis.before_slip else conformity.of_sides(unseen, step)
    if misfit and misfit.help:
        return misfit
    finding = _of_role(step) or _of_claim(step, diagnosis)
    finding = misfit if misfit and not finding.help else finding
    if finding.code == "definition" and step.has_trees:
        finding = of_estimate(step) or finding
    if finding.code in _UNTESTED and step.has_trees and not diagnosis.before_slip:
        finding = arrays.of_entries(step) or of_consequence(step) or finding
    if finding.is_fault or finding.status == "proved" or prose.is_mistake(step.chain):
        return finding
    slips = (of_formula(side, step.chain.sides[0]) for side in unseen)
    return next(filter(None, slips), finding)


def of_expression(chain: RelationChain, scope: Scope) -> Finding | None:
    """A display with no relation says nothing, but may have a fault in itself."""
    (side,) = chain.sides
    if prose.is_mistake(chain):
        return None
    return conformity.of_sides([side], Step(chain, scope, side, side)) or of_formula(side, side)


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


def _is_readable(side: Side, step: Step) -> bool:
    return isinstance(side.tree, Node) and step.alone(side.tree) is not None


def _revise_definition(step: Step, slip: Finding) -> None:
    """Redefine a symbol that a faulty side defined, so that the fault does not spread."""
    found = definitions.symbol(step.chain.sides[0].tree)
    entry = found and step.scope.glossary.entries.get(found.key)
    if found and entry and entry.body is step.left.tree and isinstance(step.right.tree, Node):
        if slip.offset is None:
            definitions.define(found, None, step)
        elif slip.offset < step.right.offset():
            definitions.define(found, step.right.tree, step)


def _entry(chain: RelationChain, scope: Scope) -> Entry | None:
    """The definition of the symbol that heads a chain."""
    found = definitions.symbol(chain.sides[0].tree)
    return scope.glossary.entries.get(found.key) if found else None


def _define_late(step: Step) -> bool:
    """A side in the place of a faulty or unreadable definition. True if a later one may be."""
    found, body = definitions.symbol(step.chain.sides[0].tree), step.right.tree
    if not found or step.right.operator != "=":
        return False
    if isinstance(body, str) or is_numeric(body) or not step.alone(body):
        return True
    definitions.define(found, body, step)
    return False


def _unbalanced(sides: Sequence[Side]) -> Finding | None:
    for stray in filter(None, (side.stray_bracket for side in sides)):
        return Finding("bracket", f"the bracket {stray.text} has no partner", stray.start)
    return None


def _of_role(step: Step) -> Finding | None:
    """The finding for a link that is no claim, or that cannot be read. None for a claim."""
    left, right, operator = step.left.tree, step.right.tree, step.right.operator
    may_define = operator == "=" and not prose.is_denied(step.chain)
    if isinstance(left, str):
        return (may_define and _objective(step)) or Finding("unreadable", left)
    if isinstance(right, str):
        _define_unread(step)
        return Finding("unreadable", right)
    mean = normal_mean(right) if operator == "∼" else None
    if mean and (equation := model_equation(left, mean)):
        found = models.adopt(equation, Link(left, "=", mean), step.scope, in_passing=True)
        return assumption(step) and found
    in_passing = not step.chain.formula.display
    may_model = may_define and not _rewrites_model(step)
    stated = models.follow(step.as_written, step.scope, in_passing) if may_model else None
    if stated := stated or assumption(step):
        return stated
    if operator not in _JUDGED:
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


def _define_unread(step: Step) -> None:
    """What the author defines by what we cannot read has none of its earlier meanings."""
    side, found = step.left.tree, definitions.symbol(step.left.tree)
    may_define = found and step.right.operator == "=" and not prose.is_denied(step.chain)
    if found and may_define and (definitions.is_own(side, step) or definitions.is_new(side, step)):
        definitions.define(found, None, step)


def _of_claim(step: Step, diagnosis: Diagnosis) -> Finding:
    link, reading, error = step.link, step.outcome.reading, step.outcomes[0].unreadable
    if lacking := _lacking_coefficient(step):
        return lacking
    if reading is None:
        found = definitions.symbol(link.left)
        if found and not _is_readable(step.right, step):
            _define_unread(step)
        elif defined := _defined_unread(step):
            return defined
        return conformity.of_blocks(step) or Finding(
            "unreadable", getattr(error, "reason", str(error))
        )
    if is_numeric(link.left) and is_numeric(link.right) and reading.case.dialect == "scalars":
        worked = arithmetic.judge(reading.claim, step.proof is not None)
        is_meant = worked.is_fault and prose.is_mistake(step.chain)
        return Finding("denied", "the text does not assert it") if is_meant else worked
    if _is_range(link):
        return Finding("condition", "it is a condition")
    if step.proof and (restated := _restatement(step, step.proof.case)):
        return restated
    if step.proof and not (step.proof.case.remark and prose.is_denied(step.chain)):
        doubt = diagnosis.of_coincidence(step.proof) or diagnosis.of_default(step.proof)
        doubt = doubt or diagnosis.of_vanishing(step.proof) or diagnosis.of_departure(step.proof)
        return doubt or _proved(step, step.proof)
    return _wrong_index(reading.claim) or definitions.explicit(step) or diagnosis.of_failure()


def _defined_unread(step: Step) -> Finding | None:
    """A function of the author's own, or a name with another shape than it has had."""
    found, error = definitions.symbol(step.link.left), step.outcomes[0].unreadable
    if isinstance(error, ShapeMismatch) and step.right not in step.scope.misfits:
        return definitions.explicit(step) or definitions.redefinition(step)
    return definitions.explicit(step) if found and found.parameters else None


def _restatement(step: Step, case: Scenario) -> Finding | None:
    """The finding for a link that holds only because the text or a default has said so."""
    link, sides = step.link, (step.link.left, step.link.right)
    if any(_is_alike(link, each) for each in (*case.premises, *case.given)):
        return Finding("supposed", "it repeats a premise")
    entries = filter(None, map(step.scope.glossary.find, link.names))
    if all(map(is_lone, sides)) and any(each.body and is_lone(each.body) for each in entries):
        return Finding("definition", "it repeats a definition")
    if len({*map(spell, sides)}) > len({spell(unconditioned(each)) for each in sides}):
        return Finding("assumption", "it says that a condition does not matter")
    return None


def _is_alike(link: Link, other: Link) -> bool:
    first, second = ({spell(each.left), spell(each.right)} for each in (link, other))
    return link.operator == other.operator and first == second


def _is_range(link: Link) -> bool:
    """|ρ| < 1 and s ≥ 0 are not about our correlation and our deviation."""
    is_letter = [x.base for x in link.names if x.is_bare and not x.power] in (["ρ"], ["s"])
    return is_letter and not link.names[1:] and link.operator != "="


def _proved(step: Step, proof: Reading) -> Finding:
    """Record a proof. A standard name alone on its side settles which meaning it has."""
    scope = step.scope
    has_coefficient = not {*proof.estimates.values()}.isdisjoint(walk(*proof.claim.sides))
    if (proof.is_about_fit and not prose.has_general_names(step.chain)) or has_coefficient:
        scope.keep_topic()
    scope.prefer(proof.case.scheme)
    is_unhatted = proof.choices.get("coefficients") == AT_ESTIMATES
    scope.hatted_links += float("-inf") if is_unhatted else step.has_hats
    topics = step.topics & proof.choices.keys()
    other = step.alone(step.link.right) if topics else None
    for topic in topics - {*other.choices} if other else ():
        if scope.glossary.settle(topic, proof.choices[topic], not step.chain.formula.display):
            return Finding("definition", f"{topic} is {proof.choices[topic]}")
    return Finding("proved", str(proof))


def _lacking_coefficient(step: Step) -> Finding | None:
    """A coefficient that no model so far has. Each is reported only once."""
    error, chain, scope = step.outcomes[0].unreadable, step.chain, step.scope
    if not isinstance(error, CoefficientError) or prose.is_about_more_regressors(chain):
        return None
    letters = scope.scheme.letters
    is_numbered = scope.scheme.stated and letters[0][0] == "β" and letters[-1][1].isdecimal()
    if not is_numbered or scope.is_strange or scope.in_matrices or prose.is_denied(chain):
        return None
    for side, tree in ((step.left, step.link.left), (step.right, step.link.right)):
        names = (identifier(x) for x in tree.walk() if (x.start, x.end) == (error.start, error.end))
        for letter in {
            (x.base, x.label) for x in names if x and x.base == "β"
        } - scope.coefficients:
            scope.coefficients.add(letter)
            return Finding("coefficient", error.reason, side.offset(error.start))
    return None


def _wrong_index(claim: Relation) -> Finding | None:
    """A sum that ignores its index, and leaves another one loose on just one side."""
    loose = (claim.left.free ^ claim.right.free) - {UNIT}
    for part in walk(*claim.sides):
        if isinstance(part, Fold) and part.index not in part.body.free and loose & part.body.free:
            letter = min(index.letter for index in loose & part.body.free)
            return Finding("index", f"it runs over {part.index.letter}, with terms in {letter}")
    return None
