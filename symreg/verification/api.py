"""The verb verify: a verdict on a claim about a model."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

from symreg.errors import SymregError
from symreg.kernel.hypotheses import general_indices, letters
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import PI, UNIT, N, Named, Relation, Symbol, walk
from symreg.model.regression import regression
from symreg.model.specification import Model, SumNames, as_model
from symreg.names.vocabulary import read_claims
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode
from symreg.report.blocks import Block, Chain, Document, Paragraph, Row, Strong, Text, listed
from symreg.report.presentable import Presentable
from symreg.search.decision import decide
from symreg.verification.counterexamples import Counterexample, describe
from symreg.verification.premises import refuse_other_models, with_definitions
from symreg.verification.remarks import assuming, in_words, written_names


def verify(claim: Any, model: Model | str | None = None, *, given: Any = ()) -> "Verdict":
    """Prove or refute a claim in LaTeX or SymPy, for every n. `given` are hypotheses."""
    chosen = as_model(model)
    sources = (claim, *(given if isinstance(given, list | tuple) else [given]))
    links, hypotheses = _read(sources, chosen)
    refuse_other_models(hypotheses, regression(chosen))
    rulings = []
    for link in links:
        rulings.append(_ruling(link, hypotheses, chosen))
        if rulings[-1].status == "refuted":
            break
    return Verdict(chosen, sources, links, hypotheses, tuple(rulings))


def _read(sources: Sequence[Any], model: Model) -> tuple[tuple[Relation, ...], ...]:
    """The links of the claim, which comes first, and those of all its hypotheses."""
    links, *premises = read_claims(sources, regression(model))
    return links, tuple(relation for premise in premises for relation in premise)


def _ruling(link: Relation, given: Sequence[Relation], model: Model, refute: bool = True) -> Ruling:
    link, given = with_definitions(link, given, regression(model))
    return decide(link, regression(model).setting, given, refute=refute)


@dataclass(frozen=True, repr=False)
class Verdict(Presentable):
    """True only if proved. A chain a = b ≤ c has a ruling for each link up to a false one."""

    model: Model
    sources: tuple[Any, ...]
    links: tuple[Relation, ...]
    given: tuple[Relation, ...]
    rulings: tuple[Ruling, ...]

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
    def counterexample(self) -> Counterexample | None:
        found = self._decisive[1].counterexample
        return Counterexample.of(found) if found else None

    @property
    def reason(self) -> str:
        """Why it is undecided."""
        return self._decisive[1].reason

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Other readings under which a refuted claim is proved."""
        readings = self._other_readings() if self.status == "refuted" else ()
        return tuple(note for note, model, more in readings if self._holds_for(model, more))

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
            "counterexample": found and plain(vars(found)),
            "reason": self.reason or None,
            "notes": list(self.notes),
        }

    def document(self) -> Document:
        blocks: list[Block] = [*_chains(self.links)]
        if self.given:
            blocks.append(Paragraph(("Given ", listed(map(self._quantified, self.given)), ".")))
        blocks += map(Paragraph, [*self._findings(), *self.notes, self._reading()])
        return Document(self.status.capitalize(), tuple(blocks))

    @property
    def _decisive(self) -> tuple[Relation, Ruling]:
        worst_first = ("refuted", "undecided", "proved")
        pairs = zip(self.links, self.rulings, strict=False)
        return min(pairs, key=lambda pair: worst_first.index(pair[1].status))

    @property
    def _conditions(self) -> list[Relation]:
        return list(dict.fromkeys(each for r in self.rulings for each in r.conditions if self))

    def _quantified(self, hypothesis: Relation) -> Text:
        general = general_indices(hypothesis, self._decisive[0]) - {UNIT}
        indices = sorted(general, key=lambda index: index.letter)
        return (hypothesis, " for every ", listed(indices)) if indices else hypothesis

    def _findings(self) -> Iterator[Text]:
        link, ruling = self._decisive
        which: Text = ("the link ", link) if len(self.links) > 1 else "it"
        if ruling.counterexample:
            failing = ("The link ", link, " fails: ") if len(self.links) > 1 else "It fails: "
            yield failing, describe(ruling.counterexample), "."
        elif not self:
            yield "No counterexample to ", which, f" was found, but {ruling.reason}."
        elif self._conditions:
            yield "It holds for every n and all data with ", listed(self._conditions), "."
        else:
            yield "It holds for every n and all data."
        if self.assumptions:
            yield Strong("Assumes"), " that ", assuming(self.assumptions), "."

    def _reading(self) -> Text:
        """The model, and what each name was taken to mean."""
        model = self.model
        sides = [side for link in (*self.links, *self.given) for side in link.sides]
        names = {(named.name, named.gloss): named for named in written_names(sides)}
        meanings: list[Text] = [("; ", n, f": {n.gloss}") for n in names.values() if n.gloss]
        setting = regression(model).setting
        known = letters(N, PI, setting.mean, setting.variance)
        for part in walk(*sides, stop=Named):
            if isinstance(part, Symbol) and part.name not in known:
                meanings.append(("; ", part, ": a constant"))
        weights = f", weights {model.weights}" if model.weights else ""
        return f"Model {model.formula}, {model.errors} errors{weights}", *meanings, "."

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
        try:
            links, given = _read(self.sources, model)
            rulings = (_ruling(link, [*given, *more], model, refute=False) for link in links)
            return all(ruling.status == "proved" for ruling in rulings)
        except SymregError:
            return False


def _chains(links: Sequence[Relation]) -> list[Chain]:
    chains: list[Chain] = []
    for link in links:
        row = Row(link.operator, link.right)
        if chains and chains[-1].rows[-1].term == link.left:
            chains[-1] = Chain(chains[-1].first, (*chains[-1].rows, row))
        else:
            chains.append(Chain(link.left, (row,)))
    return chains
