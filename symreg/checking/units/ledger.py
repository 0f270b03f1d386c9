"""The units that the recent lines of a document have given its letters."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import NamedTuple

from symreg.checking.dialects.links import Link, has_matrices, is_lone, written
from symreg.checking.dialects.outlines import outline
from symreg.checking.units.algebra import Unit
from symreg.checking.units.inference import LostPower, UnitClashError, UnitInference, key, name_of
from symreg.notation.identifiers import Identifier, spell
from symreg.notation.syntax import Node

_FREE_AFTER = 3  # lines that hold in any unit of a letter, which is then taken to be free
_REMEMBERED = 15  # lines, after which a letter is likely to have a new use
_MAX_EDITS = 300  # as each takes a pass over the line
_ERRORS = ("σ", "s", "e", "u", "ε")


class _Entry(NamedTuple):
    unit: Unit
    uses: int = 0
    last_use: int = 0


class UnitLedger:
    """The variables of a model have units of their own, and its errors have the response's."""

    def __init__(
        self, response: Identifier | None = None, regressors: Iterable[Identifier] = ()
    ) -> None:
        variables = [*map(key, regressors), key(response)] if response else ["x", "y"]
        self._entries = {letter: _Entry(Unit.of(letter)) for letter in variables}
        if response:
            self._entries |= dict.fromkeys(_ERRORS, self._entries[key(response)])
        self._lasting = frozenset(self._entries)
        self._inverted: set[str] = set()
        self._line = 0

    def forget(self, names: Iterable[Identifier]) -> None:
        for name in names:
            self._entries.pop(key(name), None)

    def learn(self, link: Link) -> UnitClashError | None:
        """A line that clashes teaches nothing."""
        self._line += 1
        self._inverted |= {key(x) for x in link.names if x.power and spell(x.power) == "-1"}
        found = self._infer(link)
        if isinstance(found, UnitClashError):
            return found
        for letter in dict.fromkeys(found.used):
            unit = found.equations.solved(found.letters[letter])
            uses = self._entries.get(letter, _Entry(unit)).uses + 1
            self._entries[letter] = _Entry(unit, uses, self._line)
            if uses >= _FREE_AFTER and len(unit.powers) == 1 and unit.unknowns:
                found.equations.equate(unit, Unit.of(letter))
        self._entries = {
            letter: entry._replace(unit=found.equations.solved(entry.unit))
            for letter, entry in self._entries.items()
            if letter in self._lasting or self._line - entry.last_use < _REMEMBERED
        }
        return None

    def is_mendable(self, link: Link) -> bool:
        """Whether a square, a root or an inverse would make it follow from the known units."""
        sides = [link.right] if is_lone(link.left) else [link.left, link.right]
        parts = [part for side in sides for part in outline(side).walk()]
        edits = [LostPower([part], power) for part in parts for power in self._powers(part, link)]
        edits += (LostPower(x.parts[1:], Fraction(-1)) for x in parts if x.each("product")[2:])
        known = {base for entry in self._entries.values() for base in entry.unit.unknowns}
        results = (self._infer(link, each) for each in edits[:_MAX_EDITS])
        return any(
            isinstance(each, UnitInference) and known.isdisjoint(each.equations.solutions)
            for each in results
        )

    def _powers(self, part: Node, link: Link) -> Iterator[Fraction]:
        """A matrix has lost no square, and a letter an inverse only if it has had one."""
        name = name_of(part)
        if part.kind == "transpose":
            return
        is_scalar = not any(each.base.isupper() for each in written(part))
        if is_scalar or not has_matrices(link.tree):
            yield from (Fraction(2), Fraction(1, 2))
        if name is None or name.power or key(name) in self._inverted:
            yield Fraction(-1)

    def _infer(self, link: Link, edit: LostPower | None = None) -> UnitInference | UnitClashError:
        found = UnitInference({letter: entry.unit for letter, entry in self._entries.items()}, edit)
        try:
            found.relate(outline(link.left), link.operator, outline(link.right))
        except UnitClashError as clash:
            return clash
        return found
