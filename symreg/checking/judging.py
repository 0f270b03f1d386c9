"""The status of each link of a chain."""

from collections.abc import Iterator
from itertools import pairwise

from symreg.checking import arithmetic, prose
from symreg.checking.context import Context
from symreg.checking.definitions import DefinitionTarget
from symreg.checking.diagnosis import Diagnosis
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.equations import model_equation, normal_mean
from symreg.checking.findings import Finding
from symreg.checking.readings import Reading
from symreg.checking.steps import ChainStep
from symreg.kernel.terms import UNIT, Fold, Relation, walk
from symreg.notation.errors import CoefficientError
from symreg.notation.identifiers import identifier
from symreg.notation.syntax import Node


def judge(chain: RelationChain, context: Context) -> Iterator[Finding]:
    """One finding for each link. An unreadable side is passed over, and its neighbours compared."""
    vouched: set[Side] = set()  # the sides of the links that are proved
    anchor, before_slip = chain.sides[0], None
    for previous, side in pairwise(chain.sides):
        context.glossary.notice(side.tree)
        step = ChainStep(chain, context, anchor, side)
        finding = _unbalanced(chain, previous, side) or _without_proving(step)
        finding = finding or _by_proving(step, Diagnosis(step, anchor in vouched, before_slip))
        yield finding
        if finding.status == "proved":
            vouched |= {anchor, side}
        elif (
            finding.status in ("refuted", "malformed")
            and isinstance(anchor.tree, Node)
            and side.operator == "="
        ):
            before_slip = anchor
            _revise_definition(step, finding)
        passed_over = side.operator == "=" and finding.status != "proved"
        if not (passed_over and not _is_readable(side, context) and _is_readable(anchor, context)):
            anchor = side


def _revise_definition(step: ChainStep, slip: Finding) -> None:
    """Redefine a symbol that a faulty side defined, so that the fault does not spread."""
    target = DefinitionTarget(step.chain.sides[0].tree, step.context)
    if target.body is step.left.tree and isinstance(step.right.tree, Node):
        if slip.offset is None:
            target.define(None)
        elif slip.offset < step.right.offset():
            target.define(step.right.tree)


def _is_readable(side: Side, context: Context) -> bool:
    return DefinitionTarget(side.tree, context).is_readable


def _unbalanced(chain: RelationChain, previous: Side, side: Side) -> Finding | None:
    for each in (previous, side) if previous is chain.sides[0] else (side,):
        if stray := each.stray_bracket:
            return Finding("malformed", f"the bracket {stray.text} has no partner", stray.start)
    return None


def _without_proving(step: ChainStep) -> Finding | None:
    """The finding for a definition, an assumption or an unreadable side. None for a claim."""
    left, right, context = step.left.tree, step.right.tree, step.context
    if not step.right.operator:
        mean = normal_mean(right) if isinstance(right, Node) else None
        if mean and isinstance(left, Node) and (equation := model_equation(left, mean)):
            return Finding("assumption", context.adopt(equation, in_passing=True))
        return Finding("skipped", "only equations and inequalities are checked")
    defines = step.right.operator == "=" and not prose.is_denied(step.chain)
    if isinstance(left, str):
        objective = DefinitionTarget(step.left.objective, context)
        if defines and objective.is_new and isinstance(right, Node):
            return objective.define(right)
        return Finding("skipped", left)
    if isinstance(right, str):
        if defines and (step.target.is_new or step.target.is_own):
            step.target.define(None)
        return Finding("skipped", right)
    return _definition(step, left, right) if defines else None


def _definition(step: ChainStep, left: Node, right: Node) -> Finding | None:
    equation = model_equation(left, right)
    if equation and (equation.is_model or not step.context.knows(equation)):
        return Finding("assumption", step.context.adopt(equation, not step.chain.formula.display))
    if arithmetic.is_numeric(left) or arithmetic.is_numeric(right):
        return None
    target, other = step.target, DefinitionTarget(right, step.context)
    if target.is_new or target.is_deviation(right):
        return _define(target, other, right)
    last = step.right is step.chain.sides[-1]
    if last and other.is_new and other.head and not other.head.parameters:
        return _define(other, target, left)
    return None


def _define(symbol: DefinitionTarget, meaning: DefinitionTarget, body: Node) -> Finding:
    """Define a symbol, unless it names a moment of the sample.

    The μ of μ = E[X̄] stays arbitrary: with x fixed it would be x̄, and prove too much.
    """
    if meaning.averages_fixed:
        return Finding("assumption", "it names a moment of a random sample")
    return symbol.define(body)


def _by_proving(step: ChainStep, diagnosis: Diagnosis) -> Finding:
    link, outcome = step.link, step.outcome
    if lacking := _lacking_coefficient(step):
        return lacking
    if outcome.first is None:
        return _unreadable(step)
    if arithmetic.is_numeric(link.left) and arithmetic.is_numeric(link.right):
        return arithmetic.judge(outcome.first.claim, outcome.proof is not None)
    if outcome.proof:
        return diagnosis.of_coincidence(outcome.proof) or _proved(step, outcome.proof)
    return _wrong_index(outcome.first.claim) or diagnosis.of_failure()


def _proved(step: ChainStep, proof: Reading) -> Finding:
    """Record a proof. A standard name alone on its side settles which meaning it has."""
    if proof.is_about_fit and not prose.has_general_names(step.chain):
        step.context.keep_topic()
    step.context.note_hats(proof, step.has_hats)
    topics = step.target.topics & proof.choices.keys()
    for topic in (
        topics - DefinitionTarget(step.right.tree, step.context).mentions if topics else ()
    ):
        if step.link.operator == "=" and step.context.glossary.settle(
            topic, proof.choices[topic], not step.chain.formula.display
        ):
            return Finding("definition", f"{topic} is {proof.choices[topic]}")
    return Finding("proved", str(proof))


def _lacking_coefficient(step: ChainStep) -> Finding | None:
    error, chain = step.outcome.unreadable, step.chain
    if not isinstance(error, CoefficientError) or prose.is_about_more_regressors(chain):
        return None
    place = (error.start, error.end)
    for side, tree in ((step.left, step.link.left), (step.right, step.link.right)):
        names = (identifier(part) for part in tree.walk() if (part.start, part.end) == place)
        letters = [(name.base, name.label) for name in names if name and name.base == "β"]
        if letters and not prose.is_denied(chain) and step.context.lacks(letters[0]):
            return Finding("malformed", error.reason, side.offset(error.start))
    return None


def _unreadable(step: ChainStep) -> Finding:
    reason = getattr(step.outcome.unreadable, "reason", str(step.outcome.unreadable))
    if step.link.operator == "=" and step.target.is_own:
        step.target.define(step.link.right)
    return Finding("skipped", reason)


def _wrong_index(claim: Relation) -> Finding | None:
    """A sum that ignores its index, and leaves another one loose on just one side."""
    loose = (claim.left.free ^ claim.right.free) - {UNIT}
    for part in walk(*claim.sides):
        if isinstance(part, Fold) and part.index not in part.body.free and loose & part.body.free:
            letter = min(index.letter for index in loose & part.body.free)
            return Finding("malformed", f"it runs over {part.index.letter}, with terms in {letter}")
    return None
