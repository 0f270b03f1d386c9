"""The symbols that an author defines, and the conventions that the definitions reveal."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

from symreg.checking.dialects.conventions import CONVENTIONS, RESIDUAL
from symreg.checking.dialects.schemes import Letter
from symreg.checking.links import TREES, written
from symreg.kernel.terms import Name, Term
from symreg.names.definitions import Definition, Head, Key, key_of
from symreg.names.matrix_letters import spelt
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.syntax import Node

COVARIANCES = frozenset("ΩΣVWΨΦΛ")  # symmetric and positive definite, even if nobody says so
_DEVIATION = re.compile(r"[yY][it]-\(?([a-dw]\d?)[-+]([a-dmw]\d?)[xX][it]")
_RESIDUAL = re.compile("[εue]\u0302|(?<![A-Za-z])e[it]|['⊤T]e")
_BLOCK_INVERSE = re.compile(r"\(['⊤T]X([12])(?:M[12])?X\1\)\^-1")
_DEGREES = re.compile(r"(?<!I)[nN]-P")  # whose P is no projection
_SIZE = re.compile(r"Σ[ist]=1\^([nNmT])|Σ\^([nNmT])[ist]=1")


@dataclass(frozen=True)
class Entry(Definition):
    """A definition. One that is `borrowed` gives a standard scalar its meaning for one section."""

    section: int | None = None  # none for one that a comment declares, which never ages
    is_matrix: bool = False
    is_borrowed: bool = False

    @property
    def lasts(self) -> bool:
        """Beyond its section. The f of one example is not that of the next theorem."""
        is_generic = bool(self.head.parameters) and self.head.name.base in ("f", "g", "p")
        return self.section is None or (not is_generic and (self.is_matrix or not self.is_borrowed))


class MatrixNotation(NamedTuple):
    """The author's letters in y = Xβ + ε."""

    design: str = "X"
    coefficient: Letter = ("β", "")
    is_stated: bool = False
    is_foreign: bool = False  # whether they have other shapes than n × k and k × 1
    is_partitioned: bool = False  # whether X₁ and β₁ are blocks


@dataclass
class Glossary:
    """What a document has defined so far, and which meanings of the standard names it uses."""

    entries: dict[Key, Entry] = field(default_factory=dict)
    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The letters of a trial line, by place. They are free or, failing that, the estimates.
    trial: dict[Letter, int] = field(default_factory=lambda: {("b", "0"): 0, ("b", "1"): 1})
    constants: set[str] = field(default_factory=set)  # declared to be arbitrary
    errors: set[str] = field(default_factory=set)  # the letters of those in other equations
    sizes: set[str] = field(default_factory=lambda: {"n", "N"})
    counts: dict[str, str] = field(default_factory=lambda: {"p": "p", "k": "k", "K": "k"})
    matrices: MatrixNotation = MatrixNotation()  # noqa: RUF009
    shapes: dict[Name, tuple[Term | None, Term | None]] = field(default_factory=dict)
    vectors: set[Name] = field(default_factory=set)  # the xᵢ and zᵢ that have been transposed
    has_residuals: bool = False  # whether they have had a letter of their own
    hatted: frozenset[str] = frozenset()  # the letters with a hat anywhere in the document
    section: int = 0
    _limits: set[str] = field(default_factory=set)

    def next_section(self) -> None:
        self.section += 1
        self.entries = {key: entry for key, entry in self.entries.items() if entry.lasts}
        self.shapes, self.vectors = {}, set()

    def forget(self, letters: Collection[str]) -> None:
        """A model or an assumption takes its letters back."""
        kept = (
            (key, x)
            for key, x in self.entries.items()
            if key.accent or key.base + key.tag not in letters
        )
        self.entries = dict(kept)

    def usual(self) -> "Glossary":
        """Without the definitions that may no longer be meant."""
        entries = self.entries.values()
        return self.without(*(each for each in entries if each.is_borrowed or self.is_stale(each)))

    def without(self, *dropped: Entry) -> "Glossary":
        keys = {entry.head.key for entry in dropped}
        return replace(self, entries={k: e for k, e in self.entries.items() if k not in keys})

    def is_stale(self, entry: Entry) -> bool:
        return entry.section not in (None, self.section)

    def find(self, name: Identifier) -> Entry | None:
        return next(filter(None, map(self.entries.get, _keys(name))), None)

    def needed_by(self, names: list[Identifier]) -> list[Entry]:
        """The definitions of these names, and of those that they are defined by."""
        needed: dict[Key, Entry] = {}
        pending = list(names) if self.entries else []
        while pending:
            if (entry := self.find(pending.pop())) and entry.head.key not in needed:
                needed[entry.head.key] = entry
                pending += written(entry.body) if entry.body else ()
        return list(needed.values())

    def defining(self, names: list[Identifier]) -> list[Identifier]:
        """The names in those definitions."""
        bodies = (entry.body for entry in self.needed_by(names) if entry.body)
        return [name for body in bodies for name in written(body)]

    def notice(self, side: Node) -> None:
        """Take the letters of a trial line from yᵢ − a − bxᵢ, and the sample size from Σₜ₌₁ᵀ."""
        text = spell(side)
        if found := _DEVIATION.search(text):
            self.trial |= {(letter[0], letter[1:]): at for at, letter in enumerate(found.groups())}
        if _DEGREES.search(text):
            self.counts.setdefault("P", "p")
        if _BLOCK_INVERSE.search(text):
            self.matrices = self.matrices._replace(is_partitioned=True)
        primed = (identifier(node.parts[0]) for node in side.walk() if node.kind == "transpose")
        rows = (x for x in primed if x and x.label in ("i", "t") and x.base in "xz")
        self.vectors.update(map(spelt, rows))
        self.has_residuals |= bool(_RESIDUAL.search(text))
        if found := _SIZE.search(text):
            self._limits.add(found[1] or found[2])
            self.sizes |= self._limits & {"T"} if self._limits & {"n", "N"} else self._limits

    def notice_whitening(self, sides: Sequence[Node]) -> None:
        """The P of P′P = Ω⁻¹ is no projection."""
        names = [name for side in sides for name in written(side) if name.base not in "InNσ"]
        roots = [Head(name._replace(power=None)) for name in names if name.base == "P"]
        others = {name.base for name in names} - {"P"}
        if len(roots) > 1 and len(others) == 1 and others <= COVARIANCES:
            earlier = self.entries.get(roots[0].key)
            if not (earlier and earlier.body and others <= {x.base for x in written(earlier.body)}):
                self.entries[roots[0].key] = Entry(roots[0], None, is_matrix=True)

    def settle(self, topic: str, meaning: str, in_passing: bool = False) -> bool:
        """Record the meaning that a definition gives a name. True if its options changed."""
        before = self.meanings.get(topic, CONVENTIONS[topic].usual)
        aside = in_passing and topic in self.meanings
        kept = before if aside or CONVENTIONS[topic].coexist else ()
        self.meanings[topic] = tuple(dict.fromkeys([*kept, meaning]))
        if (topic, meaning) == ("SSE", RESIDUAL):  # the mean squares follow
            self.meanings.setdefault("MSR", ("the explained mean square",))
            self.meanings.setdefault("MSE", ("SSres/(n − p)", "SSres/n"))
        return self.meanings[topic] != before


@lru_cache(maxsize=TREES)
def _keys(name: Identifier) -> tuple[Key, ...]:
    return tuple(key_of(name, kind) for kind in ("value", "sequence", "function"))
