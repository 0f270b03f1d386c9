"""What a reader of the document knows so far, and so the scenarios in which a link is read."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg.checking.dialects.conventions import COEFFICIENTS, REGRESSORS
from symreg.checking.dialects.glossary import Entry, Glossary
from symreg.checking.dialects.reading import Dialect, Reading, Scenario
from symreg.checking.dialects.schemes import DocumentModel, Letter, scheme_of, usual_schemes
from symreg.checking.documents import prose
from symreg.checking.documents.chains import Side
from symreg.checking.documents.scanning import Comment, MathSpan
from symreg.checking.hypotheses import (
    ENDOGENEITY,
    VARIANCE,
    Hypotheses,
    Hypothesis,
    Subject,
    foreign,
    letters,
)
from symreg.checking.links import (
    ANYTHING,
    Link,
    has_array,
    has_matrices,
    unconditioned,
    written,
)
from symreg.checking.shapes.misfits import Misfit
from symreg.errors import SymregError
from symreg.kernel.terms import Name
from symreg.model.specification import Model
from symreg.names.columns import columns_of
from symreg.names.definitions import head
from symreg.names.matrix_letters import spelt
from symreg.notation.identifiers import barred, identifier
from symreg.notation.limits import INDICES
from symreg.notation.syntax import EXTENSIONS, Node, parse

_TOPIC_REACH = 25  # formulas
_SENTENCE = 200  # characters
_EARLIER_MODELS = 2
_LOOK_BACK = 3  # sections, over which an assumption on the errors may still be meant
_USAGE = "write skip, off, on, model FORMULA, let NAME = EXPRESSION, or free LETTERS"


class Scope:
    def __init__(self, model: Model | None, is_strict: bool) -> None:
        self.glossary, self.hypotheses = Glossary(), Hypotheses()
        self.is_strict, self.is_off, self.heading = is_strict, False, ""
        self.in_matrices = bool(model and model.parsed.dot)
        self.is_strange = False  # whether this section has a setup that symreg cannot follow
        self.error = ""  # the letter of the last model's error
        self.coefficients: set[Letter] = set()  # of every model so far
        self.hatted_links: float = 0  # proved links with hats, until one does without them
        self.properties: set[str] = set()  # that this section says its matrices have
        self.misfits: dict[Side, Misfit] = {}  # of the whole document
        self.stated_shapes: dict[Name, tuple[Node, Node]] = {}
        self.errors: set[str] = set()  # the letters of every model's
        self.redefined: set[str] = set()  # the means that this section may have of its own
        self.free: set[str] = set()  # the letters that a comment says are arbitrary
        self.has_random_x = False  # whether it has had a moment or a law
        self.has_counts = False  # whether k or p has been written
        self.shown: set[tuple[str, str]] = set()  # each meaning of k or p that a proof needed
        self.formulas = 0
        self.slip: tuple[int, Reading] | None = None  # the last fault, with its formula
        self._topic_until = math.inf if model else -1
        is_named = model and not self.in_matrices
        self._schemes = [scheme_of(model)] if model and is_named else usual_schemes()
        self._since = self.glossary.section  # in which the present model was stated
        self._model_section = self._since  # the same, but also for one in matrices
        self._unread_in: int | None = None  # the section of a later model that is not followed
        self._is_declared = model is not None  # by a comment or an option
        self._is_certain = self._is_declared  # whether the text cannot have gone back to another
        self._formula: MathSpan | None = None
        if model and not is_named:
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
        for letter in prose.counts_of_slopes(lead):
            self.glossary.settle(self.glossary.counts[letter], REGRESSORS)
        for letter in prose.counts_of_coefficients(lead):
            self.glossary.settle(self.glossary.counts[letter], COEFFICIENTS)

    def next_section(self, heading: str) -> None:
        self.heading, self.is_strange, self._is_certain = heading, False, self._is_declared
        self.properties, self.redefined = prose.properties(heading), set()
        self.in_matrices &= self.is_on_topic or self.glossary.matrices.is_stated
        short = self.scheme.fitted
        if short and short.accent == "hat" and self.scheme.nests(short):  # hats may go back
            self._schemes[:1] = [replace(self.scheme, fitted=None), short]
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

    # Models

    @property
    def scheme(self) -> DocumentModel:
        return self._schemes[0]

    @property
    def has_fresh_model(self) -> bool:
        return self.scheme.stated and self._since == self.glossary.section

    @property
    def is_near_model(self) -> bool:
        """Whether it was stated in this section or the last."""
        return self._is_declared or self.glossary.section - self._model_section <= 1

    @property
    def has_unread_model(self) -> bool:
        return self._unread_in is not None and self.glossary.section - self._unread_in <= _LOOK_BACK

    def enter_unread(self) -> None:
        """A model that symreg cannot follow."""
        self._unread_in = self.glossary.section

    def enter(self, scheme: DocumentModel, in_passing: bool = False) -> None:
        """The first model of a document is never forgotten."""
        stated = [each for each in self._schemes if each.stated and each != scheme]
        kept = dict.fromkeys([*stated[:_EARLIER_MODELS], *stated[-1:]])
        self._schemes = [scheme, *kept, *usual_schemes()]
        self._since, self._is_certain, self._is_declared = (
            self.glossary.section,
            not in_passing,
            False,
        )
        self.in_matrices = self.is_strange = False
        self.error, self._model_section, self._unread_in = scheme.error, self.glossary.section, None
        self.errors.add(self.error)
        self.keep_topic()

    def enter_matrices(self, error: str) -> None:
        self.in_matrices = self._is_certain = True
        self._unread_in = None
        self.error, self._model_section = error or self.error, self.glossary.section
        self.keep_topic()

    def prefer(self, scheme: DocumentModel) -> None:
        """Once a line has shown which regression the hats belong to, the next ones follow it."""
        if scheme.fitted and replace(scheme, fitted=None) == self.scheme:
            self._schemes[0] = scheme

    def restate(self, **changes: str) -> None:
        self._schemes = [scheme.but(**changes) for scheme in self._schemes]

    # Scenarios

    def letters(self, link: Link) -> set[str]:
        """The letters of a link, also through its definitions."""
        names = [*link.names, *self.scheme.measured]
        return letters([*names, *self.glossary.defining(names)])

    def scenarios(self, link: Link, invokes: bool = False) -> Iterator[Scenario]:
        """Those in which a proof counts, the likeliest first. `invokes` says "then" or "if"."""
        own, hypotheses = self.letters(link), self.hypotheses
        given = hypotheses.setup(link, own, self.glossary.section)
        premises = hypotheses.premises(link, own, self.formulas, invokes)
        asserted = tuple(each.link for each in premises if each.is_asserted)
        first, *others = self._dialects(link)
        plain = Scenario(first, self.scheme, given)
        yield plain
        if asserted:
            yield plain._replace(premises=asserted)
        if (every := hypotheses.setup(link, own, self.glossary.section, _LOOK_BACK)) != given:
            yield plain._replace(given=every)
        for dialect in others:
            yield Scenario(dialect, self.scheme, given, remark=_naming(self.scheme))
        for scheme in dict.fromkeys(self._other_schemes()) if first == "scalars" else ():
            if scheme != self.scheme:
                yield Scenario(first, scheme, given, remark=_naming(scheme))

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
            if each.section == start or each.section >= max(start, now - _LOOK_BACK)
        }

    def last_resorts(self, link: Link) -> Iterator[Scenario]:
        """For a link with names that those do not have."""
        if has_matrices(link.tree) or self.has_capitals(link):
            return
        if self._dialects(link)[0] != "scalars":
            yield Scenario("scalars", self.scheme, remark=_naming(self.scheme))
        elif any(name.base in "αβγδ" or name.base[1:] for name in link.names):
            for scheme in dict.fromkeys(self._schemes[1:]):
                yield Scenario("scalars", scheme, remark=_naming(scheme))
        yield Scenario("algebra", self.scheme)

    def has_capitals(self, link: Link) -> bool:
        """Only the context marks the matrices in PX = X, whose letters do not commute."""
        capitals = {
            x.base
            for x in link.names
            if x.base.isupper() and not x.base[1:] and x.label not in INDICES
        }
        is_random = link.is_about_chance and capitals.isdisjoint("HMPI")
        is_declared = not self.glossary.shapes.keys().isdisjoint(map(spelt, link.names))
        is_meant = self.in_matrices or is_declared or "matrices" in self.properties
        return is_meant and bool(capitals - {*"EVNRFS"}) and not is_random

    def _other_schemes(self) -> Iterator[DocumentModel]:
        scheme = replace(self.scheme, fitted=None)
        earlier = [each for each in self._schemes[1:] if each.stated == scheme.stated]
        for other in earlier:
            if scheme.nests(other) or other.nests(scheme):
                long, short = (scheme, other) if scheme.nests(other) else (other, scheme)
                yield replace(long, fitted=short)
        if self.scheme.fitted:
            yield scheme
        yield from () if self._is_certain else earlier

    def _dialects(self, link: Link) -> list[Dialect]:
        needed = self.glossary.needed_by(link.names)
        is_marked = has_matrices(link.tree)
        is_scalar = any(map(_is_scalars_own, link.tree.walk()))
        if self.glossary.matrices.is_partitioned and any(x.base in "MP" for x in link.names):
            is_scalar = False  # its β₁ is a block
        is_named = self.scheme.stated and bool(columns_of(self.scheme.regression))
        is_given = is_marked and not has_matrices(unconditioned(link.tree))
        if is_given and is_scalar and (is_named or not self.glossary.matrices.is_partitioned):
            return ["scalars", "columns"]  # as E[β̂₁ | X] is, with a bold X
        if is_marked or (any(entry.is_matrix for entry in needed) and not is_scalar):
            has_blocks = has_array(link.tree)
            both: list[Dialect] = ["matrices", "columns"]
            is_foreign = foreign(link.names) - {*"HMPhSsrR"}
            has_sums = any(node.kind == "fold" for node in link.tree.walk())
            is_written_out = has_blocks and not is_foreign and (is_named or has_sums)
            if (is_named and is_scalar) or is_written_out:
                return both[::-1]
            has_count = any(name.base in self.glossary.counts for name in link.names)
            return both if is_named and not (is_foreign or has_count) else both[:1]
        if is_scalar or not ((self.in_matrices and link.names) or self.has_capitals(link)):
            return ["scalars"]
        may_go_back = is_named and not (self._is_certain or self.has_capitals(link))
        return ["matrices", "scalars"] if may_go_back else ["matrices"]

    # Comments

    def obey(self, comment: Comment) -> None:
        word, _, rest = comment.text.partition(" ")
        try:
            match word:
                case "skip":
                    pass  # it is applied by line, when the findings are reported
                case "off" | "on":
                    self.is_off = word == "off"
                case "model":
                    self._declare(_model(rest))
                case "let":
                    self._let(rest)
                case "free":
                    self.free.update(part.text for part in parse(rest).walk())
                    self.glossary.constants |= self.free
                case _:
                    raise SymregError(f"this comment is not understood: {_USAGE}")
        except SymregError as error:
            raise SymregError(f"{comment.page.place(comment.start)}: {error}") from None

    def _declare(self, model: Model) -> None:
        if model.parsed.dot:
            self.restate(errors=model.errors)
        else:
            self.enter(scheme_of(model))
        self.in_matrices, self._is_declared = bool(model.parsed.dot), True

    def _let(self, source: str) -> None:
        parts = parse(source, EXTENSIONS).each("chain")
        name = head(parts[0])
        if name is None or len(parts) != 3 or parts[1].text != "=":
            raise SymregError(r"write a definition as in: let c_i = x_i - \bar x")
        self.glossary.entries[name.key] = Entry(name, parts[2], None, has_matrices(parts[2]))


def _naming(scheme: DocumentModel) -> str:
    fitted = f", fitted as {scheme.fitted.model.formula}" if scheme.fitted else ""
    return f"in the model {scheme.model.formula}{fitted}"


def _is_scalars_own(node: Node) -> bool:
    """Whether it is a name that only a model with named regressors has, such as β₀, x̄ or S_xx."""
    if (name := identifier(node)) and not any(part.bold for part in node.walk()):
        is_statistic = name.base in "Ssr" and not {*name.label}.isdisjoint("xX")
        return is_statistic or (name.base in "βb" and name.label in ("0", "1"))
    return bool((name := barred(node)) and name.base in "xX" and not node.parts[0].unbraced().bold)


def _model(text: str) -> Model:
    """y ~ x + z, errors=normal, weights=w"""
    formula, *options = re.split(r"[,\s]+(?=(?:errors|weights)\s*=)", text.strip())
    pairs = (option.replace(" ", "").partition("=") for option in options)
    return Model(formula, **{name: value for name, _, value in pairs})  # type: ignore[arg-type]
