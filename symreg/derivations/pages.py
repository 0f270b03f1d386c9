"""How a derivation is laid out: its model, its cited theorems, what it rests on, and its JSON."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from symreg.derivations.record import Record
from symreg.derivations.steps import (
    Citation,
    Conclusion,
    Independence,
    Probability,
    Step,
)
from symreg.kernel.ruling import Counterexample
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import ONE, UNIT, Distribution, Index, N, Named, Relation
from symreg.kernel.theorems import Theorem
from symreg.model.process import Process
from symreg.model.regression import regression
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode
from symreg.report.blocks import (
    Block,
    Chain,
    Code,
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
from symreg.report.layout import OPERATORS
from symreg.report.terminal import plain_text
from symreg.report.typesetting import PAGE, formula, width
from symreg.verification.counterexamples import describe
from symreg.verification.remarks import assuming, written_names

_I, _DEFINITION = Index("i"), "definition: "
_FAMILIES = {
    "normal": Glyph("N", "N"),
    "chi-squared": Glyph("χ²", r"\chi^2"),
    "t": Glyph("t", "t"),
    "F": Glyph("F", "F"),
}
_OPEN, _CLOSE, _COMMA = Glyph("(", r"\left("), Glyph(")", r"\right)"), Glyph(", ", r",\,")


def page(proof: Record) -> Document:
    """A derivation that stands alone."""
    blocks = [*model_equation(regression(proof.model).process), *proof.blocks, *_results(proof)]
    notes = [*grounds(proof), *_sources(proof), *_glossary(proof.blocks)]
    return Document(proof.title, (*blocks, Note(tuple(notes))))


def model_equation(process: Process) -> list[Block]:
    weights = (" with weights ", process.weight[_I]) if process.weight != ONE else ""
    model = Relation(process.formula.response, "=", process.line + process.error)
    return [
        Paragraph(("For ", N, " observations", weights, ", the model is")),
        equation(model.map(lambda side: side[_I])),
    ]


def grounds(proof: Record) -> Iterator[Text]:
    """What the result rests on."""
    used = proof.assumptions
    yield Strong("Assumes"), " that " if used else " nothing about the errors", assuming(used), "."
    if conditions := dict.fromkeys([*proof.hypotheses, *map(_briefly, proof.requirements)]):
        yield Strong("Holds"), " where ", listed(conditions), "."
    if proof.proved_from:
        yield Strong("Proved from"), " ", _names(proof.proved_from), "."
    if proof.cited:
        yield Strong("Cites"), ", without proof, ", _names(proof.cited), "."
    if any(step.leap for step in proof.steps):
        yield Strong("A leap"), " is a step that was checked, but is not explained here."


def reason(step: Step) -> Text:
    """What stands beside a step. It names the step's theorems, unless its author said why."""
    words = step.reason or (("by ", _names(step.theorems)) if step.theorems else "")
    if not step.leap:
        return words
    return Strong("leap:"), " ", words or "checked, but not explained"


def _names(theorems: Iterable[Theorem]) -> Text:
    return listed(theorem.name for theorem in theorems)


def _briefly(condition: Relation) -> Text:
    """With three regressors, a determinant would fill the lines."""
    if condition.operator == ">=":
        return "every root is real"
    return condition if width(condition.left) <= PAGE.room / 2 else "every value is defined"


def _results(proof: Record) -> list[Block]:
    if len(proof.steps) <= 1 or not proof.conclusions:
        return []
    results = (equation(step.relation, _proviso(proof, step)) for step in proof.conclusions)
    return [Paragraph(Strong("Proved:")), *results]


def _proviso(proof: Record, step: Step) -> Text:
    """What a result needs beyond the model at the head of the page."""
    variances = step.assumptions & {Assumption.EQUAL_VARIANCE, Assumption.WEIGHTED_VARIANCE}
    extra = [each.value for each in variances if proof.model.errors == "heteroskedastic"]
    provisos: list[Text] = [*step.given, *extra]
    return ("if ", listed(provisos)) if provisos else ""


def _sources(proof: Record) -> Iterator[Text]:
    if proof.used:
        names = (Code(other.name) if other.name else other.title for other in proof.used)
        yield Strong("Builds on"), " ", listed(names), "."


def _glossary(blocks: Iterable[Block]) -> Iterator[Text]:
    """One example of each abbreviation that the page uses and does not define."""
    chains = [block for block in blocks if isinstance(block, Chain)]
    terms = [term for c in chains for term in (c.first, *(row.term for row in c.rows))]
    reasons = {chain.rows[0].reason for chain in chains}
    entries: dict[str, Text] = {}
    for name in written_names(terms):
        if name.gloss and _DEFINITION + name.gloss not in reasons:
            plain = name.value.children and not isinstance(name.value, Named)
            short = plain and width(name.value) <= PAGE.room / 3
            shown = Relation(name, "=", name.value) if short else name
            entries.setdefault(name.gloss, (shown, f", {name.gloss}"))
    if entries:
        parts = [part for entry in entries.values() for part in ("; ", entry)]
        yield Strong("Notation:"), " ", *parts[1:], "."


def definition(name: Named) -> Chain:
    left, right = (side[_I] if UNIT in name.args else side for side in (name, name.value))
    return equation(Relation(left, "=", right), _DEFINITION + name.gloss)


def hypotheses(given: Sequence[Relation]) -> list[Block]:
    return [Paragraph(("Suppose that ", listed(given), "."))] if given else []


def counterexample(claim: Relation, found: Counterexample) -> Paragraph:
    """The claim is not written as a relation, so that no reader takes it for a true one."""
    sides = (" Set ", claim.left, " on the left against ", claim.right, " on the right: ")
    return Paragraph((Strong("Counterexample."), sides, describe(found), "."))


def citation(cited: Citation) -> list[Block]:
    return [citing(cited.theorem), *(Display(_statement(each)) for each in cited.conclusions)]


def citing(theorem: Theorem, again: bool = False) -> Paragraph:
    statement = "" if again else f" {theorem.statement}"
    return Paragraph((Strong(f"Cited, not proved: {theorem.name}."), statement, " It gives"))


def _statement(conclusion: Conclusion) -> Math:
    match conclusion:
        case Relation(statistic, operator, Distribution(family, parameters)):
            follows = _spaced(operator)
            inside = [part for parameter in parameters for part in (_COMMA, parameter)][1:]
            return Math((statistic, follows, _FAMILIES[family], _OPEN, *inside, _CLOSE))
        case Independence(first, second):
            words = " is independent of "
            return Math((first, Glyph(words, rf"\text{{{words}}}"), second))
        case Probability(event, operator, bound):
            links = [part for link in event for part in (_spaced(link.operator), link.right)]
            chance = (Glyph("P(", r"P\bigl("), event[0].left, *links, Glyph(")", r"\bigr)"))
            return Math((*chance, _spaced(operator), bound))
    return Math((conclusion,))


def _spaced(operator: str) -> Glyph:
    return Glyph(f" {OPERATORS[operator].text}", OPERATORS[operator].latex)


def as_json(proof: Record) -> dict[str, Any]:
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
        "uses": [other.name for other in proof.used],
    }
