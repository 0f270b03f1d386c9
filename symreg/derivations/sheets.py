"""Several questions as one document: a question sheet, or its answers, numbered alike."""

from collections.abc import Sequence
from typing import Any

from symreg.derivations import pages
from symreg.derivations.derivation import Derivation
from symreg.report.blocks import Block, Document, Heading, Paragraph, Text
from symreg.report.presentable import Presentable
from symreg.report.terminal import plain_text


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
        return Document("Questions" if self.questions else "Solutions", tuple(blocks))

    def _assumptions(self, setup: list[Block]) -> list[Block]:
        """What the questions in this setup need of the errors. An answer says so in its notes."""
        unnamed = (each for each in self.answers if not each.name)  # a result states its own
        steps = (s for each in unnamed if _setup(each) == setup for s in each.steps)
        said = (text for s in steps if s.setup for text in s.setup.description(*s.relation.sides))
        sentences = tuple(part for text in dict.fromkeys(said) for part in (" ", text))[1:]
        return [Paragraph(sentences)] if sentences else []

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
