"""A link that claims something: its proof, unless that would say nothing, or why there is none."""

from symreg.checking.claims import conformity
from symreg.checking.claims.caveats import of_caveat
from symreg.checking.claims.diagnosis import Diagnosis
from symreg.checking.claims.idle_proofs import of_idle_proof
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.links import Link, is_lone, is_numeric, unconditioned
from symreg.checking.roles import definitions
from symreg.checking.steps import Step
from symreg.checking.worked import arithmetic
from symreg.kernel.terms import UNIT, Fold, Name, Relation, Symbol, walk
from symreg.names.matrices import ShapeMismatch
from symreg.notation.errors import CoefficientError
from symreg.notation.identifiers import identifier, spell


def of_claim(step: Step, diagnosis: Diagnosis) -> Finding:
    link, reading, error = step.link, step.outcome.reading, step.outcomes[0].unreadable
    if lacking := _lacking_coefficient(step):
        return lacking
    if reading is None:
        found = definitions.symbol(link.left)
        if found and not step.is_readable(step.right):
            definitions.define_unread(step)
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
        if doubt := of_idle_proof(diagnosis, step.proof):
            return doubt
        caveat, proved = of_caveat(step, step.proof), _proved(step, step.proof)
        return caveat or proved
    return _wrong_index(reading.claim) or definitions.explicit(step) or diagnosis.of_failure()


def _defined_unread(step: Step) -> Finding | None:
    """One that is marked as a definition, or of a name with another shape than it has had."""
    is_reshaped = isinstance(step.outcomes[0].unreadable, ShapeMismatch)
    may_redefine = is_reshaped and step.right not in step.scope.misfits
    return definitions.explicit(step) or (definitions.redefinition(step) if may_redefine else None)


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
    scope.hatted_links += float("-inf") if proof.has_beta_as_estimate else step.has_hats
    _notice_meanings(step, proof)
    topics = step.topics & proof.choices.keys()
    other = step.alone(step.link.right) if topics else None
    for topic in sorted(topics - {*other.choices}) if other else ():
        if scope.glossary.settle(topic, proof.choices[topic], not step.chain.formula.display):
            return Finding("definition", f"{topic} is {proof.choices[topic]}")
    return Finding("proved", str(proof))


def _notice_meanings(step: Step, proof: Reading) -> None:
    """Two lines that hold only if p counts the intercept, or if SSE is residual, settle that."""
    glossary = step.scope.glossary
    for topic in proof.choices.keys() & {"p", "k", "SSE"} - glossary.meanings.keys():
        if step.needs_meaning(proof, topic):
            if (topic, proof.choices[topic]) in step.scope.shown:
                glossary.settle(topic, proof.choices[topic])
            step.scope.shown.add((topic, proof.choices[topic]))


def _lacking_coefficient(step: Step) -> Finding | None:
    """A coefficient that no model so far has. Each is reported only once."""
    error, chain, scope = step.outcomes[0].unreadable, step.chain, step.scope
    if not isinstance(error, CoefficientError) or prose.is_about_more_regressors(chain):
        return None
    letters = scope.scheme.letters
    is_numbered = scope.has_fresh_model and letters[0][0] == "β" and letters[-1][1].isdecimal()
    is_elsewhere = scope.is_strange or scope.in_matrices or is_numeric(step.link.right)
    if not is_numbered or is_elsewhere or prose.is_denied(chain):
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
            if part.upper == Symbol(Name(letter)):
                return Finding("unreadable", f"{letter} is read both as a size and as an index")
            return Finding("index", f"it runs over {part.index.letter}, with terms in {letter}")
    return None
