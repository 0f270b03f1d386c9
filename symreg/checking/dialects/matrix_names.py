"""The letters of a link about matrices, as its author uses them."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from symreg.checking.dialects.conventions import (
    AT_ESTIMATES,
    COEFFICIENTS,
    Choices,
    sigma,
    statistic,
    variance,
)
from symreg.checking.dialects.glossary import Entry, Glossary
from symreg.checking.dialects.shorthand import for_matrices
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.terms import ONE, N, Name, Named, Symbol, Term
from symreg.model.matrices import ONES, LinearModel
from symreg.names.definitions import Key, named
from symreg.names.matrix_letters import Letters, Usage, is_observed, spelt
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import Identifier
from symreg.notation.syntax import Node

_SCALARS = frozenset("σρα")
_BLOCKS = {Name(base, sub=number) for base in "XM" for number in "12"}
_ERRORS = {"e": "e", "ε": "ε", "u": "ε"}  # with the convention that says which is meant


class Leeway(NamedTuple):
    """The other shapes that an author may mean, where the usual ones do not conform."""

    rows: bool = False  # whether xᵢ is a row
    row_vectors: bool = False  # whether the undefined small letters are
    freed: frozenset[str] | None = None  # the letters that are not the model's here


class DocumentLetters(Letters):
    read: Callable[[Node], Term]  # which the reader sets, for the definitions

    def __init__(
        self,
        model: LinearModel,
        usage: Usage,
        scalars: Collection[Name],
        glossary: Glossary,
        choose: Choices,
        leeway: Leeway,
        words: Collection[str],
    ) -> None:
        super().__init__(model, usage, scalars)
        self._glossary, self._choose, self._leeway = glossary, choose, leeway
        self._words = words
        self._expanding: set[Key] = set()

    @property
    def words(self) -> Collection[str]:
        return self._words

    def error_variance(self) -> Term:
        return variance("SE²", self.model, self._choose)

    def meaning(self, name: Identifier) -> Term:
        if found := self.look_up(name):
            return found
        is_operator = name.base in "ijΔ" if name.is_bare else name.base == "E"
        if name.base[1:] or not name.base.isalpha() or is_operator:
            raise name.node.error(f"{name.base} is not a name that the document defines")
        return self._unknown(name)

    def look_up(self, name: Identifier) -> Term | None:
        if found := self._authors(name):
            return found
        if name.base in (self._leeway.freed or ()) or name.tag or spelt(name) in self.free:
            return self.free.get(spelt(name))
        if (ours := self._in_our_letters(name)) is None:
            return None
        if name.base != "S" and (found := statistic(name, self.model, self._choose)):
            return found
        positions = self.positions(name.sub) if name.sub else []
        is_indexed = any(isinstance(each, t.Index) for each in positions)
        if is_indexed and not positions[1:] and self._is_row(ours):
            return self._row(ours, positions[0])
        is_known = (
            is_observed(spelt(ours)) or ours.base in "βhσ" or ours.base in self.model.column_names
        )
        if is_indexed and not (
            positions[1:] or is_known or self._glossary.find(name._replace(sub=None))
        ):
            return None
        if name.label.isdecimal() and not self.model.column_names:
            has_blocks = self._leeway.freed is None and not _BLOCKS.isdisjoint(self.usage.names)
            is_block = (has_blocks or self._glossary.matrices.is_partitioned) and name.label in "12"
            if not (is_block or (name.base, name.label) == ("M", "0") or name.base in "Iι"):
                return None
        if name.is_bare and name.base in "σJFΩ":
            return self._by_convention(name)
        if name.base == "σ" and name.label in _ERRORS and not name.accent:
            return sigma(self.model, self._choose)
        try:
            found = super().look_up(ours)
        except NotationError:
            return None
        self.marked += [found] if isinstance(found, m.Identity) else []  # which is never 1 × 1
        return found

    def letter(self, name: Name) -> m.Matrix | Symbol:
        """Any letter may be a scalar, unless it is bold or transposed."""
        if name not in self.free:
            is_marked, unknown = name in self.usage.vectors, self.sizes.unknown
            if shape := self._glossary.shapes.get(name):
                self.free[name] = m.Matrix(name, *(size or unknown() for size in shape))
            elif not is_marked and (name.base in _SCALARS or name in self._scalars):
                self.free[name] = Symbol(name)
            else:
                sizes = (unknown(), unknown() if name.base.isupper() else ONE)
                matrix = m.Matrix(name, *(sizes[::-1] if self._leeway.row_vectors else sizes))
                (self.marked if is_marked else self.guessed).append(matrix)
                self.free[name] = matrix
        return self.free[name]

    def _size_letter(self, name: Name) -> Term | None:
        plain = Identifier(Node("word", name.base, (), 0, 0), name.base)
        is_bare = name == Name(name.base)
        entry = self._glossary.find(plain) if is_bare else None
        if name in self.usage.vectors or (entry and not self._glossary.is_stale(entry)):
            return None
        if is_bare and name.base in self._glossary.sizes:
            return N
        if not is_bare or name.base not in self._glossary.counts:
            return super()._size_letter(name) if name.sub else None
        counts_all = self._choose(self._glossary.counts[name.base]) == COEFFICIENTS
        return self.model.k if counts_all else Named(name, self.model.k - 1)

    def _in_our_letters(self, name: Identifier) -> Identifier | None:
        """The name as symreg writes it, or None for one of our letters that is not the model's."""
        notation, choose = self._glossary.matrices, self._choose
        base, label = notation.coefficient
        is_block = notation.is_partitioned and name.label in ("1", "2")
        if name.base == base and (name.label == label or not label or name.accent):
            name = name._replace(base="β", sub=None if name.label == label else name.sub)
        elif name.base == "b" and (is_block or not name.label.isdecimal()):
            if not is_block and {each.base for each in self.usage.names}.isdisjoint("XxyYβ"):
                return None
            is_estimate = name.accent == "hat" or choose("trial values") == AT_ESTIMATES
            return name._replace(base="β", accent=name.accent or "hat") if is_estimate else None
        if name.base == "β" and not name.accent and choose("coefficients") == AT_ESTIMATES:
            return name._replace(accent="hat")
        if name.base in _ERRORS and not name.accent:
            is_error = choose(_ERRORS[name.base]) == "the error"
            return name._replace(base="ε" if is_error else "e")
        if name.base.upper() == notation.design:
            return name._replace(base="X" if name.base.isupper() else "x")
        return None if name.base in "xX" else name

    def _by_convention(self, name: Identifier) -> Term | None:
        if name.base == "σ":
            return sigma(self.model, self._choose)
        if name.base == "J":
            return Named(Name("J"), ONES * m.Transpose(ONES))
        return None  # F and Ω are the author's to define

    # Rows

    def _is_row(self, name: Identifier) -> bool:
        if name.base in self.model.column_names and spelt(name) not in self.usage.vectors:
            return False
        if name.base in "xXzZ":
            return True
        return spelt(name) in self.usage.vectors and not (
            is_observed(spelt(name)) or name.base == "β"
        )

    def _row(self, name: Identifier, position: Term) -> Term | None:
        """xⱼ is as often a column of X, unless xᵢ stands beside it."""
        if name.label == "j" and spelt(name)._replace(sub="i") not in self.usage.names:
            return self.letter(spelt(name))
        if name.base in "xX" and not name.accent:
            whole: Term = self.model.design
        elif name.base in "xXzZ":
            whole = self.meaning(name._replace(base=name.base.upper(), sub=None, power=None))
        else:
            stacked = spelt(name)._replace(sub="·")
            whole = self.free.setdefault(stacked, m.Matrix(stacked, N, self.sizes.unknown()))
        if not self.sizes.agree(self.sizes.of(whole).rows, N):
            raise ShapeError("a row for each observation", (whole, self.sizes.of(whole)))
        value = m.Transpose(whole) * m.UnitVector(N, position)
        row = Named(spelt(name)._replace(sub=""), value, (position,))
        self.marked.append(row)
        return Named(row.name, m.Transpose(value), row.args) if self._leeway.rows else row

    def _unknown(self, name: Identifier) -> Term:
        """An undefined letter with an index is an entry of a vector, unless it is a vector."""
        positions = self.positions(name.sub) if name.sub else []
        is_entry = any(isinstance(each, t.Index) for each in positions)
        if not is_entry or (name.label == "j" and not name.base.islower()):
            return self.letter(spelt(name))
        stacked = spelt(name)._replace(sub="·")
        is_vector = not positions[1:] and not {
            spelt(name),
            spelt(name)._replace(accent=""),
        }.isdisjoint(self.usage.vectors)
        if stacked not in self.free:
            width = self.sizes.unknown() if is_vector or positions[1:] else ONE
            self.free[stacked] = m.Matrix(stacked, self.sizes.unknown(), width)
        whole = self.free[stacked]
        if not is_vector:
            return Named(stacked._replace(sub=""), m.Entry(whole, *positions), tuple(positions))
        row = m.Transpose(whole) * m.UnitVector(self.sizes.of(whole).rows, positions[0])
        self.marked.append(Named(stacked._replace(sub=""), row, tuple(positions)))
        return self.marked[-1]

    # Definitions

    def _authors(self, name: Identifier) -> Term | None:
        """Within its own definition, a name has its usual meaning."""
        entry = self._glossary.find(name)
        if entry is None or entry.head.key in self._expanding:
            return None
        is_stale = self._glossary.is_stale(entry)
        positions = self.positions(name.sub) if name.sub else []
        if (is_stale and not entry.is_matrix) or (entry.head.position and len(positions) != 1):
            return None
        if entry.body is None or (is_stale and self._leeway.freed is not None):
            return self._unknown(name)
        value = self._value(entry, entry.body)
        self.marked += [value] if name.base.isupper() and spelt(name) in self.usage.vectors else []
        if entry.head.position:
            return t.substitute(value, {t.Index(entry.head.position): positions[0]})
        return value

    def _value(self, entry: Entry, body: Node) -> Term:
        head, name = entry.head, spelt(entry.head.name)
        if name not in self.defined:
            self._expanding.add(head.key)
            value = self.read(for_matrices(body, self._glossary.without(entry)))
            self._expanding.remove(head.key)
            index = (t.Index(head.position),) if head.position else ()
            value = t.Call("exp", value) if head.logged else value
            self.defined[name] = named(head.key, bool(head.name.power), value, index)
        return self.defined[name]
