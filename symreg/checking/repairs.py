"""The one small edit that makes a false link provable, if there is one."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from symreg.checking.documents.chains import Side
from symreg.checking.edits import Edit, Kind, edits
from symreg.checking.glossary import Glossary
from symreg.checking.readings import Link, Reading, readings
from symreg.checking.suppressions import is_lone
from symreg.errors import SymregError
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.numbers import Undefined
from symreg.kernel.problem import Problem
from symreg.kernel.ruling import refute
from symreg.kernel.terms import Moment, Named, Term, sequences, walk
from symreg.notation.syntax import Node, parse
from symreg.search.examples import examples

MAX_EDITS, MAX_READINGS, MAX_PROOFS = 400, 6, 12
_EXAMPLES = 10
_STEPS = 300_000  # for all the screening of one link


class Repair(NamedTuple):
    side: Side
    edit: Edit

    @property
    def offset(self) -> int:
        return self.side.offset(self.edit.changes[0].start)

    @property
    def adds(self) -> bool:
        start, end, new = self.edit.changes[0]
        return len(new) > end - start

    def __str__(self) -> str:
        (start, end, new), *others = self.edit.changes
        old = self.side.text[start:end]
        return f"it holds with {new.strip()} in place of {'each ' if others else ''}{old}"


@dataclass
class Repairer:
    """Edits a link that `like` reads as false. An `identity` must hold away from the estimates."""

    link: Link
    like: Reading
    glossary: Glossary
    barred: Collection[Kind] = ()
    identity: bool = False

    @cached_property
    def _screen(self) -> Evaluator:
        """One data set rules out nearly every edit, far faster than a proof could."""
        problem = Problem(self.like.claim, self.like.setting, self.like.case.given)
        for example in islice((each for each in examples(problem) if each.n > 3), _EXAMPLES):
            screen = Evaluator(example, self.like.setting, _STEPS)
            if refute(problem, screen):
                break
        return screen

    def mend(self, side: Side) -> Repair | None:
        found = islice(self._plausible(side), MAX_PROOFS)
        return next((Repair(side, edit) for edit, reading in found if reading.is_proved), None)

    def _plausible(self, side: Side) -> Iterator[tuple[Edit, Reading]]:
        assert isinstance(side.tree, Node)
        candidates = (each for each in edits(side.tree, side.text) if each.kind not in self.barred)
        for edit in islice(candidates, 0 if side.text == "0" else MAX_EDITS):
            with suppress(SymregError):
                tree, link = parse(edit.applied(side.text)), self.link
                link = (
                    replace(link, left=tree)
                    if side.tree is link.left
                    else replace(link, right=tree)
                )
                for reading in islice(readings(link, self.like.case, self.glossary), MAX_READINGS):
                    reading = reading.freed() if self.identity else reading
                    if self._is_fair(reading) and self._may_hold(reading):
                        yield edit, reading
            if self._screen.steps < 0:
                return

    def _is_fair(self, reading: Reading) -> bool:
        """To write the same on both sides is no repair, nor is to leave a variance of nothing."""
        left, right = reading.claim.sides
        if (self.identity and reading.at_estimates) or left == right:
            return False
        if _is_constant_spread(reading.claim.left) and not _is_constant_spread(
            self.like.claim.left
        ):
            return False
        pairs = ((self.link.left, left, right), (self.link.right, right, left))
        return not any(
            is_lone(node) and name in walk(other, stop=Named) for node, name, other in pairs
        )

    def _may_hold(self, reading: Reading) -> bool:
        try:
            self._screen.gap(reading.claim)
        except Undefined:
            return False
        with suppress(Undefined):  # an interval around 0 has no sign
            return "indices" in reading.choices or self._screen.holds(reading.claim)
        return True


def _is_constant_spread(side: Term) -> bool:
    return isinstance(side, Moment) and side.kind != "E" and not all(map(sequences, side.operands))
