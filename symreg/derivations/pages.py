"""How a derivation is laid out: its model, its cited theorems, what it rests on, and its JSON."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from symreg.derivations.record import Record
from symreg.derivations.steps import (
    LAWS,
    Citation,
    Conclusion,
    Independence,
    Probability,
    Step,
)
from symreg.kernel.matrices.terms import Selector
from symreg.kernel.ruling import Refutation
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.terms import (
    ONE,
    UNIT,
    ZERO,
    Index,
    Limit,
    N,
    Name,
    Named,
    Relation,
    Term,
    as_term,
    walk,
)
from symreg.kernel.theorems import Theorem
from symreg.model.process import Process
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode
from symreg.report.blocks import (
    Block,
    Chain,
    Display,
    Document,
    Glyph,
    Math,
    Note,
    Paragraph,
    Strong,
    Text,
    equation,
    listed,
)
from symreg.report.layout import linked, spaced
from symreg.report.terminal import plain_text
from symreg.report.typesetting import PAGE, formula, width
from symreg.verification.counterexamples import describe
from symreg.verification.description import constants
from symreg.verification.remarks import assuming, written_names
from symreg.verification.setups import Setup

Question = Term | tuple[Relation, ...]  # an expression, or the links of a claim

PROOF = Paragraph(Strong("Proof."))
_I, _DEFINITION = Index("i"), "definition: "
_QUESTIONS = {
    "=": "equal to",
    "!=": "different from",
    "<": "less than",
    "<=": "at most",
    ">": "greater than",
    ">=": "at least",
    "∼": "distributed as",
    "→d": "distributed in the limit as",
}


def title(asked: Question) -> Text:
    if isinstance(asked, Term):
        return "Find a closed form for ", asked
    return "Show that ", linked(asked)


def page(proof: Record, preamble: Sequence[Block], notes: Sequence[Text]) -> Document:
    """A derivation that stands alone."""
    return Document(proof.title, (*preamble, *proof.blocks, *_results(proof), Note(tuple(notes))))


def notes(proof: Record) -> list[Text]:
    stated = (step.setup for step in proof.steps if step.setup and step.setup.equations)
    restated = {setup.regression.error.name for setup in stated}
    return [*_sources(proof), *setups(proof), *glossary(proof.blocks, restated)]


def model_equation(process: Process) -> list[Block]:
    weights = (" with weights ", process.weight[_I]) if process.weight != ONE else ""
    given = process.formula.instruments
    instruments: Text = ""
    if given:
        role = " as instruments," if given.terms[1:] else " as an instrument,"
        instruments = (", with ", listed(z[_I] for z in given.terms), role)
    fitted = ("For ", N, " observations", weights, ", the model that we fit", instruments, " is")
    return [Paragraph(fitted), true_equation(process)]


def true_equation(process: Process) -> Chain:
    model = Relation(process.formula.response, "=", process.line + process.error)
    return equation(model.map(lambda side: side[_I]))


def setups(proof: Record) -> Iterator[Text]:
    """Each setup in which steps were judged, and the letters that were taken as constants."""
    judged: dict[tuple[Setup, tuple[Relation, ...]], list[Term]] = {}
    for step in proof.steps:
        if step.setup:
            judged.setdefault((step.setup, step.given), []).extend(step.relation.sides)
    said: set[Text] = set()
    for (setup, given), terms in judged.items():
        sentences = setup.description(*terms)
        if not said.issuperset(sentences):
            where = (" where ", listed(given)) if given and len(judged) > 1 else ""
            yield Strong("Setup"), where, ":", *((" ", each) for each in sentences)
            said.update(sentences)
    relations = [each for step in proof.steps for each in (step.relation, *step.given)]
    if letters := constants(proof.regression.process, (s for r in relations for s in r.sides)):
        yield Strong("Constants:"), " ", listed(letters), "."


def grounds(proof: Record, conditions: Sequence[Text]) -> Iterator[Text]:
    """What the result rests on."""
    used = proof.assumptions
    is_restated = any(getattr(step.setup, "equations", None) for step in proof.steps)
    said = assuming(used, is_restated)
    yield Strong("Assumes"), " that " if used else " nothing about the errors", said, "."
    if conditions:
        yield Strong("Holds"), " where ", listed(conditions), "."
    if proof.proved_from:
        yield Strong("Proved from"), " ", listed(proof.proved_from), "."
    if proof.cited:
        yield Strong("Cites"), ", without proof, ", listed(proof.cited), "."
    if any(step.leap for step in proof.steps):
        yield Strong("A leap"), " is a step that was checked, but is not explained here."


def reason(step: Step) -> Text:
    """What stands beside a step. It names the step's theorems, unless its author said why."""
    words = step.reason or (("by ", listed(step.theorems)) if step.theorems else "")
    if not step.leap:
        return words
    return Strong("leap:"), " ", words or "checked, but not explained"


def conditions(proof: Record) -> list[Text]:
    """As a reader would put them: n > 2 for n ≠ 1 and n ≠ 2, and S_xx > 0 for S_xx ≠ 0."""
    sizes = [Relation(N, "!=", as_term(k)) for k in range(proof.regression.p + 1)]
    least = [Relation(N, ">", each.right) for each in sizes if each in proof.requirements]
    others = [each for each in proof.requirements if each not in sizes]
    short = list(filter(_is_worth_writing, others))
    signed = (_signed(each, proof.regression.setting) for each in short)
    rest = ["every expression is defined"] if short != others else []
    return [*dict.fromkeys([*least[-1:], *signed]), *rest]


def _is_worth_writing(condition: Relation) -> bool:
    """Not a long determinant or a limit, nor that a statistic under a root is not negative."""
    if isinstance(condition.left, Limit):
        return False
    is_radicand = condition.operator == ">=" and condition.left.is_of_sample
    return (condition.left == N or not is_radicand) and width(condition.left) <= PAGE.room / 2


def _signed(condition: Relation, setting: Setting) -> Relation:
    is_nonzero = (condition.operator, condition.right) == ("!=", ZERO)
    if is_nonzero and setting.is_nonnegative(condition.left):
        return Relation(condition.left, ">", ZERO)
    return condition


def _results(proof: Record) -> list[Block]:
    if proof.is_stated or len(proof.steps) <= 1 or not proof.conclusions:
        return []
    results = (equation(step.relation, _proviso(proof, step)) for step in proof.conclusions)
    return [Paragraph(Strong("Proved:")), *results]


def _proviso(proof: Record, step: Step) -> Text:
    """What a result needs beyond the model at the head of the page."""
    variances = step.assumptions & {Assumption.EQUAL_VARIANCE, Assumption.WEIGHTED_VARIANCE}
    extra = [each.value for each in variances if proof.model.errors == "heteroskedastic"]
    provisos: list[Text] = [*_as_stated(step.given), *extra]
    return ("if ", listed(provisos)) if provisos else ""


def _sources(proof: Record) -> Iterator[Text]:
    if proof.used:
        names = (other.title for other in proof.used)
        yield Strong("Builds on"), " ", listed(names), "."


def glossary(blocks: Iterable[Block], restated: Collection[Name]) -> Iterator[Text]:
    """One example of each abbreviation that the page uses and does not define.

    A name that a true equation has `restated` no longer has the value that it carries.
    """
    chains = [block for block in blocks if isinstance(block, Chain)]
    terms = [term for c in chains for term in (c.first, *(row.term for row in c.rows))]
    reasons = {chain.rows[0].reason for chain in chains}
    entries: dict[str, Text] = {}
    for name in written_names(terms):
        if name.gloss and _DEFINITION + name.gloss not in reasons:
            has_formula = name.name not in restated and _has_short_formula(name)
            shown = Relation(name, "=", name.value) if has_formula else name
            entries.setdefault(name.gloss, (shown, f", {name.gloss}"))
    if entries:
        parts = [part for entry in entries.values() for part in ("; ", entry)]
        yield Strong("Notation:"), " ", *parts[1:], "."


def _has_short_formula(name: Named) -> bool:
    value = name.value
    if not value.children or isinstance(value, Named) or width(value) > PAGE.room / 3:
        return False
    if UNIT in value.free and UNIT not in name.args:  # ε₀ is a further draw, which has no index
        return False
    if any(isinstance(part, Selector) for part in walk(value, stop=Named)):
        return False  # books do not write X₁ as a product
    return unicode(name) != unicode(value)  # δᵢⱼ is written as its own value is


def definition(name: Named) -> Chain:
    left, right = (side[_I] if UNIT in name.args else side for side in (name, name.value))
    return equation(Relation(left, "=", right), _DEFINITION + name.gloss)


def headed(word: str, text: Text) -> Paragraph:
    return Paragraph((Strong(word), " ", text))


def hypotheses(given: Sequence[Relation]) -> list[Block]:
    return [Paragraph(("Suppose that ", listed(_as_stated(given)), "."))] if given else []


def _as_stated(given: Sequence[Relation]) -> list[Text]:
    """With i ≠ j attached to the hypothesis that it restricts."""
    apart = [h for h in given if h.operator == "!=" and {*h.sides} == h.free]
    restricted = {
        h: each for h in given for each in apart if h.operator == "=" and h.free == each.free
    }
    rest = (h for h in given if h not in restricted.values())
    return [(h, " for ", restricted[h]) if h in restricted else h for h in rest]


def counterexample(claim: Relation, found: Refutation) -> Paragraph:
    """The claim is not written as a relation, so that no reader takes it for a true one."""
    question = (" Is ", claim.left, f" always {_QUESTIONS[claim.operator]} ", claim.right, "? No")
    implied = found.relation or claim
    sides = (", or ", implied.left, " would be ", implied.right) if claim.operator in LAWS else ""
    return Paragraph((Strong("Counterexample."), question, sides, ": ", describe(found), "."))


def citation(cited: Citation) -> list[Block]:
    return [citing(cited.theorem), *(Display(_statement(each)) for each in cited.conclusions)]


def citing(theorem: Theorem, again: bool = False) -> Paragraph:
    statement = "" if again else f" {theorem.statement}"
    return Paragraph((Strong(f"Cited, not proved: {theorem.name}."), statement, " It gives"))


def _statement(conclusion: Conclusion) -> Math:
    match conclusion:
        case Independence(first, second):
            words = " is independent of "
            return Math((first, Glyph(words, rf"\text{{{words}}}"), second))
        case Probability(event, operator, bound):
            chance = (Glyph("P(", r"P\bigl("), *linked(event).parts, Glyph(")", r"\bigr)"))
            return Math((*chance, spaced(operator), bound))
    return Math((conclusion,))


def as_json(proof: Record, setup: Iterable[Text]) -> dict[str, Any]:
    def written(relation: Relation) -> dict[str, str]:
        return {"text": unicode(relation), "latex": latex(relation)}

    def step(proved: Step) -> dict[str, Any]:
        return written(proved.relation) | {
            "reason": plain_text(proved.reason),
            "given": [*map(written, proved.given)],
            "leap": proved.leap,
            "citations": [theorem.name for theorem in proved.theorems],
        }

    def cited(each: Citation, conclusion: Conclusion) -> dict[str, Any]:
        math, given = _statement(conclusion), [*map(written, each.given)]
        shown = {"text": plain_text(math), "latex": formula(math)}
        return shown | {"theorem": each.theorem.name, "given": given}

    return {
        "name": proof.name or None,
        "title": plain_text(proof.title),
        "model": dataclasses.asdict(proof.model),
        "steps": [*map(step, proof.steps)],
        "results": [written(each.relation) for each in proof.conclusions],
        "cited": [cited(each, c) for each in proof.citations for c in each.conclusions],
        "refuted": [*map(written, proof.counterexamples)],
        "conditions": list(proof.conditions),
        "assumptions": list(proof.assumptions),
        "theorems": [theorem.name for theorem in proof.theorems],
        "setup": [*map(plain_text, setup)],
        "uses": [other.name for other in proof.used],
    }
