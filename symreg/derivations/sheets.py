"""Several questions as one document: a question sheet, or its answers, numbered alike."""

from collections.abc import Sequence
from typing import Any

from symreg.derivations import pages
from symreg.derivations.derivation import Derivation
from symreg.kernel.terms import Limit, Relation, Term, walk
from symreg.report.blocks import (
    Block,
    Document,
    Glyph,
    Heading,
    Math,
    Note,
    Paragraph,
    Strong,
    Text,
)
from symreg.report.presentable import Presentable
from symreg.report.terminal import plain_text
from symreg.verification.remarks import written_names


class Sheet(Presentable):
    """With `questions`, it shows only what is asked. A setup is given when it changes."""

    def __init__(self, answers: Sequence[Derivation], questions: bool = False) -> None:
        self.answers, self.questions = answers, questions

    def document(self) -> Document:
        blocks: list[Block] = []
        in_force: list[Block] = []
        for number, answer in enumerate(self.answers, 1):
            page = answer.document().blocks
            if (setup := _setup(answer)) != in_force:
                if blocks:  # or it would read as part of the question before
                    blocks.append(Heading(f"The setup from question {number} on"))
                blocks += (in_force := setup)
                blocks += self._assumptions(setup) if self.questions else []
            blocks += [Heading(f"Question {number}"), Paragraph(_question(answer))]
            if not self.questions:
                blocks += (block for block in page if block not in setup)
        blocks += self._notation() if self.questions else []
        return Document("Questions" if self.questions else "Solutions", tuple(blocks))

    def _assumptions(self, setup: list[Block]) -> list[Block]:
        """What the questions in this setup need of the errors. An answer says so in its notes."""
        unnamed = (each for each in self.answers if not each.name)  # a result states its own
        steps = (s for each in unnamed if _setup(each) == setup for s in each.steps)
        said = (text for s in steps if s.setup for text in s.setup.description(*s.relation.sides))
        sentences = tuple(part for text in dict.fromkeys(said) for part in (" ", text))[1:]
        return [Paragraph(sentences)] if sentences else []

    def _notation(self) -> list[Block]:
        """In words, since a formula could give an answer away."""
        terms = [term for answer in self.answers for term in _terms(answer.title)]
        names = {name.gloss: name for name in reversed(written_names(terms)) if name.gloss}
        parts = [x for gloss, name in reversed(names.items()) for x in ("; ", name, f", {gloss}")]
        notes: list[Text] = [(Strong("Notation:"), " ", *parts[1:], ".")] if parts else []
        if any(isinstance(part, Limit) for part in walk(*terms)):
            notes.append("A limit is over independent rows from one population.")
        return [Note(tuple(notes))] if notes else []

    def as_json(self) -> dict[str, Any]:
        if self.questions:
            return {"questions": [plain_text(_question(answer)) for answer in self.answers]}
        return {"derivations": [answer.as_json() for answer in self.answers]}


def _setup(answer: Derivation) -> list[Block]:
    """The model and the hypotheses, with which its page begins."""
    given = answer.steps[0].given if answer.steps and not answer.name else ()
    return [*answer.preamble(), *pages.hypotheses(given)]


def _question(answer: Derivation) -> Text:
    return ("State and prove: " if answer.name else "", answer.title, ".")


def _terms(text: Text) -> list[Term]:
    if isinstance(text, Relation):
        return list(text.sides)
    if isinstance(text, Math):
        return [term for part in text.parts if not isinstance(part, Glyph) for term in _terms(part)]
    if isinstance(text, tuple):
        return [term for part in text for term in _terms(part)]
    return [text] if isinstance(text, Term) else []
