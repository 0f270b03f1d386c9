"""The whole course as one document. Each result is derived once, and later ones refer to it."""

from collections.abc import Mapping, Sequence
from typing import Any

from symreg.derivations import pages
from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import MeaninglessError, Topic, derived
from symreg.derivations.topics.common import E, Var, equal, i
from symreg.kernel.terms import ZERO
from symreg.model.specification import Model
from symreg.report.blocks import (
    Code,
    Contents,
    Document,
    Heading,
    Items,
    Note,
    Paragraph,
    Strong,
    Text,
)


class Handout(Derivation):
    """Its steps, citations and conclusions are those of its sections, which are in `used`."""

    used: list[Derivation]  # type: ignore[assignment]

    def __init__(self, chapters: Mapping[str, Sequence[Topic]], model: Model) -> None:
        super().__init__("Least-squares regression", model, name="all")
        self.blocks.append(Contents())
        self._introduce()
        lacking: dict[str, list[Text]] = {}
        for number, (title, topics) in enumerate(chapters.items(), 1):
            sections = []
            for topic in topics:
                try:
                    sections.append(self._section(topic))
                except MeaninglessError as error:
                    lacking.setdefault(error.lack, []).append(
                        (topic.title, " (", Code(topic.name), ")")
                    )
            if sections:
                self.blocks.append(Heading(title, 1, f"chapter-{number}"))
            for section in sections:
                self._include(section)
        if lacking:
            self.blocks.append(Heading("Left out"))
        for lack, names in lacking.items():
            needs = "These results need " if names[1:] else "This result needs "
            self.say(needs, lack, ":").show(Items(tuple(names)))

    def _section(self, topic: Topic) -> Derivation:
        """A result that holds only if it supposes what the model denies has no place here."""
        section = derived(topic, self.model)
        if section.lack:
            raise MeaninglessError(section.lack)
        return section

    def _introduce(self) -> None:
        m = self.regression
        self.blocks += [Heading("The model"), *pages.model_equation(m.process)]
        self.say(
            "The instruments" if m.formula.instruments else "The regressors",
            " are held fixed. We assume that the errors are independent",
            " and normal" if m.process.errors == "normal" else "",
            (", with ", equal(E(m.error[i]), ZERO), " and "),
            (equal(Var(m.error[i]), m.setting.variance[i]), ". Each section ends with the "),
            "assumptions that it really uses.",
        )
        self.say(
            "Every step in a chain was proved by symreg, for all data at which both sides are "
            "defined. A step that rests on a theorem about distributions names it. A conclusion "
            "that is taken from a theorem without such a check is marked as ",
            Strong("cited"),
            ".",
        )

    def _include(self, section: Derivation) -> None:
        heading = Heading(section.title, 2, section.name)
        stated = {pages.citing(each): pages.citing(each, again=True) for each in self.cited}
        blocks = [stated.get(b, b) if isinstance(b, Paragraph) else b for b in section.blocks]
        self.blocks += [heading, *blocks, Note(tuple(section.grounds()))]
        self.steps += section.steps
        self.citations += section.citations
        self.counterexamples += section.counterexamples
        self._concluded += section.conclusions
        self.use(section)

    def document(self) -> Document:
        return Document(self.title, tuple(self.blocks))

    def as_json(self) -> dict[str, Any]:
        return {"derivations": [section.as_json() for section in self.used]}
