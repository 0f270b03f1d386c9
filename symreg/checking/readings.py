"""Every way in which a link could be meant, and the kernel's ruling on each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import combinations, islice
from typing import NamedTuple

from symreg.checking.dialect import Dialect
from symreg.checking.glossary import CONVENTIONS, UNHATTED, Glossary
from symreg.checking.models import DocumentModel
from symreg.errors import LimitError, MalformedError, SymregError
from symreg.kernel.ruling import Ruling, undecided
from symreg.kernel.setting import Setting
from symreg.kernel.terms import UNIT, Derivative, Named, Operator, Relation, Term, substitute, walk
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode
from symreg.verification.decision import decide

MAX_READINGS = 24
WORK = 2_000_000  # for one ruling, so that no equation stalls its file


@dataclass(frozen=True)
class Link:
    """Two sides and their relation, with what the chain around them allows."""

    left: Node
    operator: Operator
    right: Node
    loose: frozenset[str]  # the conventions of which every meaning is to be tried


class Scenario(NamedTuple):
    """A model, with any facts that are taken to hold in it."""

    scheme: DocumentModel
    given: tuple[Relation, ...] = ()
    remark: str = ""


class Reading(NamedTuple):
    """A link as a claim, under one choice of meanings for its names."""

    case: Scenario
    claim: Relation
    choices: Mapping[str, str]
    dialect: Dialect

    @property
    def at_estimates(self) -> bool:
        return any(self.choices.get(topic, "free") != "free" for topic in UNHATTED)

    @property
    def setting(self) -> Setting:
        return self.case.scheme.regression.setting

    @property
    def given(self) -> tuple[Relation, ...]:
        if "indices" not in self.choices:
            return self.case.given
        free = sorted(self.claim.free - {UNIT}, key=lambda index: index.letter)
        return (*self.case.given, *(Relation(i, "!=", j) for i, j in combinations(free, 2)))

    @property
    def unbound(self) -> set[str]:
        return self.dialect.unbound(self.claim.left, self.claim.right)

    @property
    def is_about_fit(self) -> bool:
        estimates: set[Term] = set(self.case.scheme.regression.estimates)
        return not estimates.isdisjoint(walk(*self.claim.sides))

    def __str__(self) -> str:
        remarks = [unicode(self.claim), self.case.remark]
        if self.at_estimates:
            remarks.append("at the estimates")
        if "indices" in self.choices:
            remarks.append("for distinct indices")
        return ", ".join(filter(None, remarks))

    def decide(self, refute: bool = True) -> Ruling:
        return _decide(self.claim, self.setting, self.given, refute)

    @property
    def is_proved(self) -> bool:
        try:
            return self.decide(refute=False).status == "proved"
        except SymregError:
            return False

    def freed(self) -> "Reading":
        """Under a derivative by an estimate, the estimates are variables like any other."""
        parts = walk(*self.claim.sides, stop=Named)
        if not any(isinstance(p, Derivative) and isinstance(p.variable, Named) for p in parts):
            return self
        model = self.case.scheme.regression
        free = dict(zip(model.estimates, model.coefficients, strict=True))
        return self._replace(claim=self.claim.map(lambda side: substitute(side, free)))


@dataclass
class Outcome:
    """What came of all the readings of a link. It stops at the first proof."""

    proof: Reading | None = None
    refuted: list[tuple[Reading, Ruling]] = field(default_factory=list)
    undecided: list[tuple[Reading, str]] = field(default_factory=list)
    meaningless: list[tuple[Reading, str]] = field(default_factory=list)
    unreadable: SymregError | None = None

    @property
    def first(self) -> Reading | None:
        failed = (*self.refuted, *self.undecided, *self.meaningless)
        return failed[0][0] if failed else self.proof

    @property
    def main_failure(self) -> Reading:
        """The failed reading to speak of: with the coefficients at the estimates, if one is."""
        failed = [each for each, _ in self.refuted or self.undecided or self.meaningless]
        estimated = (
            each for each in failed if each.at_estimates and each.choices.get("σ", "free") == "free"
        )
        return next(estimated, failed[0])


def readings(link: Link, case: Scenario, glossary: Glossary) -> Iterator[Reading]:
    """The readings of a link, the likeliest first. It raises only if there is none.

    Each reading shows which choices there were to make, and so what is left to try.
    """
    pending: list[dict[str, str]] = [{}]
    errors: list[SymregError] = []
    read = False
    while pending and len(errors) < MAX_READINGS:
        chosen, claim = pending.pop(0), None
        dialect = Dialect(case.scheme, glossary, link.loose, chosen)
        try:
            claim = dialect.claim(link.left, link.operator, link.right)
        except SymregError as error:
            errors.append(error)
        for topic, options in dialect.consulted.items():
            if topic not in chosen:
                pending += [{**chosen, topic: other} for other in options[1:]]
                chosen = {**chosen, topic: options[0]}
        pending.sort(key=_rarity)
        if claim:
            read = True
            yield Reading(case, claim, chosen, dialect)
            if len(claim.free - {UNIT}) > 1:
                yield Reading(case, claim, {**chosen, "indices": "distinct"}, dialect)
    if not read:
        raise errors[0]


def _rarity(choices: Mapping[str, str]) -> int:
    return sum(
        c in CONVENTIONS[topic].rare for topic, c in choices.items() if topic not in UNHATTED
    )


def attempt(link: Link, case: Scenario, glossary: Glossary, refute: bool = True) -> Outcome:
    """Judge the readings of a link until one is proved."""
    outcome = Outcome()
    try:
        for number, reading in enumerate(islice(readings(link, case, glossary), MAX_READINGS + 1)):
            if number == MAX_READINGS:
                outcome.undecided.append((reading, "its names have too many possible meanings"))
            elif _rule(reading, outcome, refute):
                break
    except SymregError as error:
        outcome.unreadable = error
    return outcome


def _rule(reading: Reading, outcome: Outcome, refute: bool) -> bool:
    try:
        ruling = reading.decide(refute)
    except MalformedError as error:
        outcome.meaningless.append((reading, str(error)))
        return False
    except LimitError as error:
        ruling = undecided(str(error))
    if ruling.status == "proved":
        outcome.proof = reading
    elif ruling.status == "refuted":
        outcome.refuted.append((reading, ruling))
    else:
        outcome.undecided.append((reading, ruling.reason))
    return outcome.proof is not None


@lru_cache(maxsize=256)
def _decide(claim: Relation, setting: Setting, given: tuple[Relation, ...], refute: bool) -> Ruling:
    return decide(claim, setting, given, refute=refute, work=WORK)
