"""The one small edit that makes a false link provable, if there is one."""

import dataclasses
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from symreg.errors import SymregError
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.numbers import Undefined
from symreg.kernel.ruling import Problem
from symreg.notation.syntax import Node, parse
from symreg.notes.chains import Side
from symreg.notes.edits import Edit, edits
from symreg.notes.glossary import Glossary
from symreg.notes.readings import Link, Reading, readings
from symreg.search.examples import examples

MAX_EDITS, MAX_READINGS, MAX_PROOFS = 400, 6, 12
_STEPS = 300_000  # for all the screening of one link


class Repair(NamedTuple):
    side: Side
    edit: Edit

    @property
    def offset(self) -> int:
        return self.side.offset(self.edit.span[0])

    @property
    def adds(self) -> bool:
        return len(self.edit.applied(self.side.text)) > len(self.side.text)

    def __str__(self) -> str:
        old = self.side.text[slice(*self.edit.span)]
        new = self.edit.applied(self.side.text, *self.edit.span)
        each = "each " * (len(self.edit.changes) > 1)
        return f"it holds with {new} in place of {each}{old}"


def find_repair(
    link: Link, side: Side, like: Reading, glossary: Glossary, identity: bool = False
) -> Repair | None:
    """Try each edit of one side. For an `identity`, the estimates play no part."""
    # Evaluating on one data set rules out nearly every edit far faster than a proof could.
    example = next(islice(examples(Problem(like.claim, like.setting, like.case.given)), 4, None))
    screen, proofs = Evaluator(example, like.setting, _STEPS), 0
    for repair, edited in islice(_candidates(link, side), MAX_EDITS):
        if identity and repair.edit.is_hat:
            continue
        try:
            for reading in islice(readings(edited, like.case, glossary), MAX_READINGS):
                reading = reading.freed() if identity else reading
                if (identity and reading.at_estimates) or not _may_hold(reading, screen):
                    continue
                if reading.decide(refute=False).status == "proved":
                    return repair
                proofs += 1
        except SymregError:
            continue
        if proofs > MAX_PROOFS or screen.steps < 0:
            break
    return None


def _candidates(link: Link, side: Side) -> Iterator[tuple[Repair, Link]]:
    assert isinstance(side.tree, Node)
    for edit in edits(side.tree, side.text) if side.text != "0" else ():
        try:
            tree = parse(edit.applied(side.text))
        except SymregError:
            continue
        left, right = (tree, link.right) if side.tree is link.left else (link.left, tree)
        yield Repair(side, edit), Link(left, link.operator, right, link.loose)


def _may_hold(reading: Reading, screen: Evaluator) -> bool:
    try:
        return "indices" in reading.choices or screen.holds(reading.claim)
    except Undefined:
        return screen.steps >= 0
