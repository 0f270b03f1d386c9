"""Every way in which a link could be meant in one scenario, and the kernel's ruling on each."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from symreg.checking.dialects.conventions import CONVENTIONS, UNHATTED, Choices
from symreg.checking.dialects.glossary import Glossary
from symreg.checking.dialects.matrices import read_matrices
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.dialects.scalars import read_scalars
from symreg.checking.links import Link
from symreg.errors import MalformedError, SymregError
from symreg.names.matrices import ShapeMismatch

MAX_READINGS, _LIKELIEST = 24, 4
_SHAPING = ("trial values", "k", "p")  # the conventions on which a shape depends


@dataclass
class Outcome:
    """What came of the readings of a link. They stop at a proof, or once none is likely."""

    case: Scenario
    proof: Reading | None = None
    refuted: list[Reading] = field(default_factory=list)
    undecided: list[tuple[Reading, str]] = field(default_factory=list)
    meaningless: list[tuple[Reading, str]] = field(default_factory=list)
    unreadable: SymregError | None = None

    @property
    def reading(self) -> Reading | None:
        """The one to speak of: with the coefficients at the estimates, if a false one has them."""
        failed = self.refuted or [each for each, _ in self.undecided or self.meaningless]
        estimated = (x for x in failed if x.at_estimates and x.choices.get("σ", "free") == "free")
        return self.proof or next(estimated, failed[0] if failed else None)

    @property
    def is_closed(self) -> bool:
        """Whether every letter has a meaning."""
        return self.reading is not None and not any(self.reading.unbound)


def readings(link: Link, case: Scenario, glossary: Glossary) -> Iterator[Reading]:
    """The likeliest first. It raises only if there is none.

    Each reading shows which choices there were to make, and so what is left to try.
    """
    pending: list[dict[str, str]] = [dict(link.fixed)]
    errors: list[SymregError] = []
    read = False
    while pending and len(errors) < (MAX_READINGS if read else _LIKELIEST):
        chosen, reading = pending.pop(0), None
        choose = Choices(glossary.meanings, link.loose, chosen)
        try:
            reading = _read(link, case, glossary, choose)
        except SymregError as error:
            errors.append(error)
        is_misshapen = reading is None and isinstance(errors[-1], ShapeMismatch)
        for topic, options in choose.offered.items():
            if topic not in chosen and (topic in _SHAPING or not is_misshapen):
                pending += [{**chosen, topic: other} for other in options[1:]]
                chosen = {**chosen, topic: options[0]}
        pending.sort(key=_rarity)
        if reading:
            read = True
            yield reading
    if not read:
        raise errors[0]


def _read(link: Link, case: Scenario, glossary: Glossary, choose: Choices) -> Reading:
    if case.dialect in ("scalars", "algebra"):
        return read_scalars(link, case, glossary, choose)
    return read_matrices(link, case, glossary, choose)


def _rarity(choices: dict[str, str]) -> int:
    topics = choices.keys() & CONVENTIONS.keys() - UNHATTED.keys()
    return sum(choices[topic] in CONVENTIONS[topic].rare for topic in topics)


def attempt(link: Link, case: Scenario, glossary: Glossary) -> Outcome:
    """A scenario with a remark is an unlikely one, and gets only the likeliest readings."""
    if not link.is_judged:
        return Outcome(case, unreadable=SymregError(f"{link.operator} is not checked"))
    outcome = Outcome(case)
    try:
        for number, reading in enumerate(
            islice(readings(link, case, glossary), _LIKELIEST if case.remark else MAX_READINGS + 1)
        ):
            if number == MAX_READINGS:
                outcome.undecided.append((reading, "its names have too many possible meanings"))
            else:
                _rule(reading, outcome)
            is_hopeless = reading.unbound[0] != reading.unbound[1] and not case.premises
            is_beyond = outcome.undecided and (outcome.undecided[1:] or case.premises)
            if outcome.proof or is_beyond or is_hopeless:
                break
    except SymregError as error:
        outcome.unreadable = error
    return outcome


def _rule(reading: Reading, outcome: Outcome) -> None:
    try:
        ruling = reading.ruling
    except MalformedError as error:
        outcome.meaningless.append((reading, str(error)))
        return
    if ruling.status == "proved":
        outcome.proof = reading
    elif ruling.status == "refuted":
        outcome.refuted.append(reading)
    elif not (outcome.refuted and reading.choices.get("σ", "free") != "free"):  # a long shot
        outcome.undecided.append((reading, ruling.reason))
