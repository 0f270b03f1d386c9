"""What a reader of the document knows so far."""

import math
from collections.abc import Sequence
from dataclasses import replace

from symreg.checking.dialects.conventions import COEFFICIENTS, EXPLAINED, REGRESSORS, RESIDUAL
from symreg.checking.dialects.glossary import Glossary
from symreg.checking.dialects.reading import Reading
from symreg.checking.dialects.schemes import DocumentModel, Letter, scheme_of, usual_schemes
from symreg.checking.documents import prose
from symreg.checking.documents.chains import Side
from symreg.checking.documents.scanning import MathSpan
from symreg.checking.hypotheses import (
    ENDOGENEITY,
    VARIANCE,
    Hypotheses,
    Hypothesis,
    Subject,
    letters,
)
from symreg.checking.links import (
    ANYTHING,
    Link,
    has_matrices,
    written,
)
from symreg.checking.shapes.misfits import Misfit
from symreg.kernel.terms import Name
from symreg.model.specification import Model
from symreg.notation.syntax import Node, parse

_TOPIC_REACH = 25  # formulas
_SENTENCE = 200  # characters
_EARLIER_MODELS = 2
LOOK_BACK = 3  # sections, over which an assumption on the errors may still be meant


class Scope:
    def __init__(self, model: Model | None, is_strict: bool) -> None:
        self.glossary, self.hypotheses = Glossary(), Hypotheses()
        self.is_strict, self.is_off = is_strict, False
        self.free: set[str] = set()  # the letters that a comment says are arbitrary
        self.misfits: dict[Side, Misfit] = {}  # of the whole document
        self.stated_shapes: dict[Name, tuple[Node, Node]] = {}

        # The place in the document
        self.heading, self.formulas = "", 0
        self._formula: MathSpan | None = None
        self._topic_until = math.inf if model else -1
        self.slip: tuple[int, Reading] | None = None  # the last fault, with its formula

        # This section
        self.is_strange = False  # whether it has a setup that symreg cannot follow
        self.properties: set[str] = set()  # that it says its matrices have
        self.redefined: set[str] = set()  # the means that it may have of its own

        # The author's habits
        self.hatted_links: float = 0  # proved links with hats, until one does without them
        self.has_random_x = False  # whether x has had a moment or a law
        self.has_counts = False  # whether k or p has been written
        self.shown: set[tuple[str, str]] = set()  # each meaning of k, p or SSE that a proof needed

        # The models, the present one first
        self.in_matrices = bool(model and model.parsed.dot)
        self.schemes = [scheme_of(model)] if model and not self.in_matrices else usual_schemes()
        self.error = ""  # the letter of the last model's error
        self.errors: set[str] = set()  # those of every model so far
        self.coefficients: set[Letter] = set()  # likewise
        self._is_declared = model is not None  # by a comment or an option
        self.is_certain = self._is_declared  # whether the text cannot have gone back to another
        self._since = self.glossary.section  # in which the present model was stated
        self._model_section = self._since  # the same, but also for one in matrices
        self._unread_in: int | None = None  # the section of a later model that is not followed
        if model and self.in_matrices:
            self.restate(errors=model.errors)

    # Moving on

    def next_chain(self, formula: MathSpan) -> None:
        if formula is not self._formula:
            self._formula, self.formulas = formula, self.formulas + 1
            self._read_prose(formula)

    def _read_prose(self, formula: MathSpan) -> None:
        self.properties |= prose.properties(formula.nearby)
        lead = formula.context[-_SENTENCE:]
        if prose.has_other_errors(formula.context.rpartition("=")[2]):  # since the last equation
            self.depart(VARIANCE)
        if prose.has_endogeneity(lead) and ENDOGENEITY not in self.hypotheses.departures:
            self.depart(ENDOGENEITY, Link(parse("Cov(x, ε)"), "!=", ANYTHING))
        if prose.has_population(formula.nearby):
            self.glossary.sizes.discard("N")
        for name in prose.residual_sums(lead):
            self.glossary.settle("SSE", RESIDUAL if name == "SSE" else EXPLAINED)
        for letter in prose.counts_of_slopes(lead):
            self.glossary.settle(self.glossary.counts[letter], REGRESSORS)
        for letter in prose.counts_of_coefficients(lead):
            self.glossary.settle(self.glossary.counts[letter], COEFFICIENTS)

    def next_section(self, heading: str) -> None:
        self.heading, self.is_strange, self.is_certain = heading, False, self._is_declared
        self.properties, self.redefined = prose.properties(heading), set()
        self.in_matrices &= self.is_on_topic or self.glossary.matrices.is_stated
        short = self.scheme.fitted
        if short and short.accent == "hat" and self.scheme.nests(short):  # hats may go back
            self.schemes[:1] = [replace(self.scheme, fitted=None), short]
        self.hypotheses.next_section()
        self.glossary.next_section()

    def notice(self, sides: Sequence[Node]) -> None:
        """What the mere typing of a chain shows."""
        for side in sides:
            self.glossary.notice(side)
            has_transpose = any(x.kind == "transpose" for x in side.walk())
            self.in_matrices |= has_transpose and has_matrices(side)
            self.has_counts |= any(x.base in self.glossary.counts for x in written(side))
        self.glossary.notice_whitening(sides)

    @property
    def is_on_topic(self) -> bool:
        return self.formulas <= self._topic_until

    def keep_topic(self) -> None:
        """Note that the text is, at this point, about regression."""
        self._topic_until = max(self._topic_until, self.formulas + _TOPIC_REACH)

    # Models

    @property
    def scheme(self) -> DocumentModel:
        return self.schemes[0]

    @property
    def has_fresh_model(self) -> bool:
        return self.scheme.stated and self._since == self.glossary.section

    @property
    def is_near_model(self) -> bool:
        """Whether it was stated in this section or the last."""
        return self._is_declared or self.glossary.section - self._model_section <= 1

    @property
    def has_unread_model(self) -> bool:
        return self._unread_in is not None and self.glossary.section - self._unread_in <= LOOK_BACK

    def enter_unread(self) -> None:
        """A model that symreg cannot follow."""
        self._unread_in = self.glossary.section

    def enter(self, scheme: DocumentModel, in_passing: bool = False) -> None:
        """The first model of a document is never forgotten."""
        stated = [each for each in self.schemes if each.stated and each != scheme]
        kept = dict.fromkeys([*stated[:_EARLIER_MODELS], *stated[-1:]])
        self.schemes = [scheme, *kept, *usual_schemes()]
        self.is_certain, self._is_declared = not in_passing, False
        self._since = self._model_section = self.glossary.section
        self.in_matrices = self.is_strange = False
        self.error, self._unread_in = scheme.error, None
        self.errors.add(self.error)
        self.keep_topic()

    def enter_matrices(self, error: str) -> None:
        self.in_matrices = self.is_certain = True
        self._unread_in = None
        self.error, self._model_section = error or self.error, self.glossary.section
        self.keep_topic()

    def declare(self, model: Model) -> None:
        """One that a comment gives, from which the text cannot go back unawares."""
        if model.parsed.dot:
            self.restate(errors=model.errors)
        else:
            self.enter(scheme_of(model))
        self.in_matrices, self._is_declared = bool(model.parsed.dot), True

    def prefer(self, scheme: DocumentModel) -> None:
        """Once a line has shown which regression the hats belong to, the next ones follow it."""
        if scheme.fitted and replace(scheme, fitted=None) == self.scheme:
            self.schemes[0] = scheme

    def restate(self, **changes: str) -> None:
        self.schemes = [scheme.but(**changes) for scheme in self.schemes]

    # Hypotheses

    def hypothesis(
        self, link: Link, is_asserted: bool = True, is_brief: bool = False
    ) -> Hypothesis:
        plain = replace(link, loose=frozenset())
        return Hypothesis(plain, self.glossary.section, self.formulas, is_asserted, is_brief)

    def depart(self, subject: Subject, link: Link | None = None) -> None:
        """From a usual assumption on the errors. With no link, it is not known how."""
        self.hypotheses.departures[subject] = self.hypothesis(
            link or Link(ANYTHING, "!=", ANYTHING)
        )

    def letters(self, link: Link) -> set[str]:
        """The letters of a link, also through its definitions."""
        names = [*link.names, *self.scheme.measured]
        return letters([*names, *self.glossary.defining(names)])

    def setup_of(self, premises: Sequence[Link], link: Link) -> tuple[Link, ...]:
        """The assumptions that a link has through its premises, as that of Ω through P′P = Ω⁻¹."""
        used = self.letters(link).union(*map(self.letters, premises))
        return self.hypotheses.setup(link, used, self.glossary.section) if premises else ()

    def departures(self) -> dict[Subject, Hypothesis]:
        """Those that came with the present model, or lately after it."""
        now, start = self.glossary.section, self._model_section
        return {
            subject: each
            for subject, each in self.hypotheses.departures.items()
            if each.section == start or each.section >= max(start, now - LOOK_BACK)
        }
