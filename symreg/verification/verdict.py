"""A verdict: the rulings on the links of a claim, for programs and for readers."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from symreg.errors import SymregError
from symreg.kernel.hypotheses import general_indices
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import UNIT, ZERO, Distribution, Limit, Moment, Named, Relation, Term, walk
from symreg.model.regression import regression
from symreg.model.specification import Model, SumNames
from symreg.names.vocabulary import Reading, read
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode
from symreg.report.blocks import Block, Chain, Document, Paragraph, Row, Strong, Text, listed
from symreg.report.presentable import Presentable
from symreg.report.terminal import plain_text
from symreg.verification.counterexamples import Counterexample, describe
from symreg.verification.description import constants, is_population_moment
from symreg.verification.remarks import assuming, in_words, written_names
from symreg.verification.setups import Setup


def judge(sources: tuple[Any, ...], model: Model) -> "Verdict":
    """The verdict on a scalar claim, which comes first, under its hypotheses."""
    reading = _read(sources, model)
    links, setup, rulings = _links(reading), Setup.of(regression(model), reading), []
    for link in links:
        rulings.append(setup.decide(link))
        if rulings[-1].status == "refuted":
            break
    given = (*reading.definitions, *reading.hypotheses)
    return Verdict(model, sources, links, given, tuple(rulings), reading=reading, setup=setup)


def _read(sources: Sequence[Any], model: Model, *more: Relation) -> Reading:
    reading = read(sources[:1], sources[1:], regression(model))
    return reading._replace(hypotheses=(*reading.hypotheses, *more))


def _links(reading: Reading) -> tuple[Relation, ...]:
    (links,) = reading.items
    if isinstance(links, Term):
        raise SymregError(r"a claim needs a relation, such as =, \ne, < or \le")
    return links


@dataclass(frozen=True, repr=False)
class Verdict(Presentable):
    """True only if proved. A chain a = b ≤ c has a ruling for each link up to a false one."""

    model: Model
    sources: tuple[Any, ...]
    links: tuple[Relation, ...]
    given: tuple[Relation, ...]
    rulings: tuple[Ruling, ...]
    reading: Reading | None = field(default=None, kw_only=True)
    setup: Setup | None = field(default=None, kw_only=True)

    @property
    def status(self) -> Literal["proved", "refuted", "undecided"]:
        return self._decisive[1].status

    def __bool__(self) -> bool:
        return self.status == "proved"

    @property
    def conditions(self) -> tuple[str, ...]:
        """What must hold for both sides to be defined."""
        return tuple(map(unicode, self._conditions))

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the proof uses of the errors."""
        return in_words({each for ruling in self.rulings for each in ruling.assumptions if self})

    @property
    def citations(self) -> tuple[str, ...]:
        """The theorems that the verdict rests on. The kernel proved their premises."""
        rulings = self.rulings if self else self._decisive[1:]
        return tuple(dict.fromkeys(each.name for ruling in rulings for each in ruling.citations))

    @property
    def counterexample(self) -> Counterexample | None:
        if (found := self._decisive[1].counterexample) is None:
            return None
        if self.setup is None or self.reading is None:
            return Counterexample.of(found)
        defined = {each.left: self.setup.interpret(each.left) for each in self.reading.definitions}
        return Counterexample.of(found).with_values(defined, found.example, self.setup.setting)

    @property
    def reason(self) -> str:
        """Why it is undecided, or is refuted without a counterexample."""
        return self._decisive[1].reason

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Other readings under which a refuted claim is proved, and what a default makes 0."""
        readings = self._other_readings() if self.status == "refuted" else ()
        holding = (note for note, model, more in readings if self._holds_for(model, more))
        return *holding, *self._estimates(), *self._defaults(), *self._held_fixed()

    def as_json(self) -> dict[str, Any]:
        """Numbers other than integers are strings, such as "7/5" or "1.41421356237310"."""

        def plain(value: Any) -> Any:
            if isinstance(value, dict):
                return {name: plain(inner) for name, inner in value.items()}
            if isinstance(value, tuple):
                return list(map(plain, value))
            return value if isinstance(value, int) else str(value)

        found = self.counterexample
        return {
            "status": self.status,
            "claim": list(map(latex, self.links)),
            "given": list(map(latex, self.given)),
            "model": self.model.formula,
            "conditions": list(self.conditions),
            "assumptions": list(self.assumptions),
            "citations": list(self.citations),
            "setup": [plain_text(sentence) for sentence in (self._reading(), *self._setup())],
            "counterexample": found and plain(vars(found)),
            "reason": self.reason or None,
            "notes": list(self.notes),
        }

    def document(self) -> Document:
        blocks: list[Block] = [*_chains(self.links)]
        if self.given:
            blocks.append(Paragraph(("Given ", listed(map(self._quantified, self.given)), ".")))
        blocks += map(Paragraph, [*self._findings(), *self.notes, self._reading()])
        if sentences := self._setup():
            blocks.append(Paragraph(tuple(part for each in sentences for part in (" ", each))[1:]))
        return Document(self.status.capitalize(), tuple(blocks))

    @property
    def _decisive(self) -> tuple[Relation, Ruling]:
        worst_first = ("refuted", "undecided", "proved")
        pairs = zip(self.links, self.rulings, strict=False)
        return min(pairs, key=lambda pair: worst_first.index(pair[1].status))

    @property
    def _conditions(self) -> list[Relation]:
        needed = (each for ruling in self.rulings for each in ruling.conditions if self)
        return list({unicode(each): each for each in needed}.values())

    @property
    def _sides(self) -> list[Term]:
        return [side for link in (*self.links, *self.given) for side in link.sides]

    def _quantified(self, hypothesis: Relation) -> Text:
        general = general_indices(hypothesis, self._decisive[0]) - {UNIT}
        indices = sorted(general, key=lambda index: index.letter)
        return (hypothesis, " for every ", listed(indices)) if indices else hypothesis

    def _findings(self) -> Iterator[Text]:
        link, ruling = self._decisive
        which: Text = ("the link ", link) if len(self.links) > 1 else "it"
        failing: Text = ("The link ", link, " fails: ") if len(self.links) > 1 else "It fails: "
        limiting = any(isinstance(part, Limit) for part in walk(*_terms([link])))
        scope = "in every population" if limiting else "for every n and all data"
        if found := ruling.counterexample:
            if isinstance(link.right, Distribution) and found.relation:
                by = (", by ", listed(self.citations)) if self.citations else ""
                failing = (failing, "that law would give ", found.relation, by, ". But ")
            yield failing, describe(found), "."
        elif ruling.status == "refuted":
            yield failing, f"{ruling.reason}."
        elif not self:
            yield "No counterexample to ", which, f" was found, but {ruling.reason}."
        else:
            conditions = (" with ", listed(self._conditions)) if self._conditions else ""
            source = (", and is proved from ", listed(self.citations)) if self.citations else ""
            yield f"It holds {scope}", conditions, source, "."
        if self.assumptions:
            yield Strong("Assumes"), " that ", assuming(self.assumptions), "."

    def _reading(self) -> Text:
        """The model, and what each name was taken to mean."""
        model = self.model
        implied = self._decisive[1].counterexample
        sides = [*self._sides, *(implied.relation.sides if implied and implied.relation else ())]
        names = {(named.name, named.gloss): named for named in written_names(sides)}
        meanings: list[Text] = [("; ", n, f": {n.gloss}") for n in names.values() if n.gloss]
        for letter in constants(regression(model).process, self._sides):
            meanings.append(("; ", letter, ": a constant"))
        weights = f", weights {model.weights}" if model.weights else ""
        is_usual = self.setup is None or self.setup.has_usual_errors
        errors = f", {model.errors} errors" if is_usual else ""
        return f"Model {model.formula}{errors}{weights}", *meanings, "."

    def _setup(self) -> list[Text]:
        return self.setup.description(*_terms(self.links)) if self.setup else []

    def _defaults(self) -> Iterator[str]:
        """For each written moment that is zero only by default, the verdict without that."""
        if self.setup is None or self.reading is None or self.status == "undecided":
            return
        for moment in self.setup.zero_by_default(self.links, self.reading):
            outcome = "undecided"
            with suppress(SymregError):
                outcome = self._status_with(self.model, Relation(moment, "!=", ZERO))
            verb = {"proved": "holds", "refuted": "fails", "undecided": "is undecided"}[outcome]
            yield f"{unicode(moment)} is zero only by default. Without that, the claim {verb}."

    def _estimates(self) -> Iterator[str]:
        """Many books write b for β̂."""
        if self.status != "refuted":
            return
        parts = walk(*self._sides, stop=Named)
        names = {x.name for x in parts if not isinstance(x, Named) and hasattr(x, "name")}
        letters = sorted(x.sub for x in names if x.base == "b" and x.sub in ("", "0", "1", "2"))
        labels = [f"_{each}" if each else "" for each in letters]
        given = [rf"b{each} = \hat\beta{each}" for each in labels]
        defined = dataclasses.replace(self, sources=(*self.sources, *given))
        if given and defined._holds_for(self.model, []):
            yield f"It holds given {', '.join(given)}."

    def _held_fixed(self) -> Iterator[str]:
        """Books that draw the regressors at random write Cov(Xᵢ, Yᵢ) for the population's."""
        parts = list(walk(*_terms(self.links)))
        if self.setup is None or any(isinstance(part, Limit) for part in parts):
            return
        moments = [x for x in parts if isinstance(x, Moment) and not x.conditional]
        of_sample = [x for x in moments if not is_population_moment(x)]
        for moment in (x for x in of_sample if x.kind != "E" and self.setup.is_held_at_zero(x)):
            yield (
                f"{unicode(moment)} is zero because the regressors are held fixed. For the "
                "population's, leave out the index."
            )
        if self.status == "refuted" and of_sample and len(of_sample) < len(moments):
            yield "The sample's regressors are held fixed, and are not drawn from the population."

    def _other_readings(self) -> Iterator[tuple[str, Model, list[Relation]]]:
        model = self.model
        other: SumNames = "SSE/SSR" if model.sums == "SSR/SSE" else "SSR/SSE"
        explained, residual = other.split("/")
        yield (
            f"It holds if {explained} is the explained and {residual} the residual sum of squares, "
            f"as in many books: choose sums {other}.",
            dataclasses.replace(model, sums=other),
            [],
        )
        if model.errors == "iid":
            yield "It holds for normal errors.", dataclasses.replace(model, errors="normal"), []
        free = sorted(self._decisive[0].free - {UNIT}, key=lambda index: index.letter)
        if apart := [Relation(i, "!=", j) for i, j in combinations(free, 2)]:
            yield f"It holds given {', '.join(map(unicode, apart))}.", model, apart

    def _holds_for(self, model: Model, more: Sequence[Relation]) -> bool:
        with suppress(SymregError):
            return self._status_with(model, *more, refute=False) == "proved"
        return False

    def _status_with(self, model: Model, *more: Relation, refute: bool = True) -> str:
        reading = _read(self.sources, model, *more)
        setup = Setup.of(regression(model), reading)
        statuses = (setup.decide(link, refute=refute).status for link in _links(reading))
        return next((status for status in statuses if status != "proved"), "proved")


def _terms(links: Sequence[Relation]) -> list[Term]:
    """The sides, with the statistic of a limit law inside a limit."""
    limits = [Limit("mean", link.left) for link in links if link.operator == "→d"]
    return [*limits, *(side for link in links for side in link.sides)]


def _chains(links: Sequence[Relation]) -> list[Chain]:
    chains: list[Chain] = []
    for link in links:
        row = Row(link.operator, link.right)
        if chains and chains[-1].rows[-1].term == link.left:
            chains[-1] = Chain(chains[-1].first, (*chains[-1].rows, row))
        else:
            chains.append(Chain(link.left, (row,)))
    return chains
