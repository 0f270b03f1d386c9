"""What check found, and its forms: text, JSON and GitHub's annotations."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from symreg.checking.documents.pages import location
from symreg.names.resolver import table
from symreg.notation.characters import printable

Status = Literal[
    "proved", "refuted", "malformed", "definition", "assumption", "undecided", "skipped"
]
CODES: dict[str, Status] = table(
    {
        "proved arithmetic": "proved",
        "false formula only-at-estimates only-by-default wrong-arithmetic": "refuted",
        "bracket coefficient index no-value shape": "malformed",
        "definition": "definition",
        "model assumption denied supposed": "assumption",
        "undecided": "undecided",
        "unreadable relation comment missing-input rounded bridged": "skipped",
        "after-slip special-case": "skipped",
    }
)
_COUNTED_AS = {
    "refuted": "faulty",
    "malformed": "faulty",
    "definition": "taken as given",
    "assumption": "taken as given",
}


class Finding(NamedTuple):
    """The judgement of a link. `offset` is the place of a fault on the page, if it is known."""

    code: str
    message: str
    offset: int | None = None
    counterexample: str = ""
    help: str = ""

    @property
    def status(self) -> Status:
        return CODES.get(self.code, "skipped")  # as that of a suppression is

    @property
    def is_fault(self) -> bool:
        return _COUNTED_AS.get(self.status) == "faulty"


def worst(findings: Iterable[Finding]) -> Finding | None:
    """The finding for a link that is judged in parts."""
    return max(findings, key=lambda each: (each.is_fault, each.status != "proved"), default=None)


@dataclass(frozen=True)
class Statement:
    """One link of one chain. `cell` is None outside notebooks."""

    path: str
    cell: int | None
    line: int
    source: str
    status: Status
    message: str
    counterexample: str = ""
    help: str = ""
    code: str = ""

    @property
    def is_fault(self) -> bool:
        return _COUNTED_AS.get(self.status) == "faulty"

    def __str__(self) -> str:
        lines = [
            f"{location(self.path, self.cell, self.line)}: {self.status}: {self.message}",
            f"    {self.source}",
        ]
        if self.counterexample:
            lines.append(f"  {self.counterexample}")
        if self.help:
            lines.append(f"  help: {self.help}")
        return "\n".join(map(printable, lines))

    def annotation(self) -> str:
        """A workflow command. GitHub knows no cells, so a notebook's place is in the title."""
        place, title = f"line={self.line}", f"symreg {self.status}"
        if self.cell is not None:
            place, title = "line=1", f"{title} in cell {self.cell} line {self.line}"
        path = printable(self.path).replace("%", "%25").replace(":", "%3A").replace(",", "%2C")
        lines = [printable(self.message), *str(self).split("\n")[1:]]
        text = "%0A".join(line.replace("%", "%25") for line in lines)
        return f"::error file={path},{place},title={title}::{text}"


@dataclass(frozen=True, repr=False)
class Report:
    statements: tuple[Statement, ...]

    @property
    def faults(self) -> tuple[Statement, ...]:
        return tuple(statement for statement in self.statements if statement.is_fault)

    @property
    def unchecked(self) -> tuple[Statement, ...]:
        return tuple(each for each in self.statements if each.status in ("skipped", "undecided"))

    @property
    def summary(self) -> str:
        counts = Counter(_COUNTED_AS.get(each.status, each.status) for each in self.statements)
        kinds = ("proved", "faulty", "undecided", "skipped", "taken as given")
        return ", ".join(f"{counts[kind]} {kind}" for kind in kinds)

    def text(self, verbose: bool = False) -> str:
        """The faults, or with `verbose` every statement, and then the counts."""
        return "\n\n".join([*map(str, self.statements if verbose else self.faults), self.summary])

    def annotations(self) -> str:
        return "\n".join([*(fault.annotation() for fault in self.faults), self.summary])

    def as_json(self) -> dict[str, Any]:
        def entry(statement: Statement) -> dict[str, Any]:
            return {
                name: value for name, value in vars(statement).items() if value not in (None, "")
            }

        return {"statements": list(map(entry, self.statements))}

    def __repr__(self) -> str:
        return self.text()
