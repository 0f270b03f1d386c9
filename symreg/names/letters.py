"""Letters that have no meaning of their own: indices, constants and sequences."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import TypeVar

from symreg.kernel.terms import UNIT, Add, Element, Index, N, Name, Neg, Number, Symbol, Term
from symreg.notation.identifiers import Identifier
from symreg.notation.reader import Reader
from symreg.notation.syntax import Node

INDICES = "ijklmt"
Read = TypeVar("Read")


class LetterReader(Reader):
    r"""A letter's role can depend on a later part of a formula: z is a sequence where \bar z
    occurs, and k an index where x_k does. So `settled` reads twice, and the second time counts.
    """

    def __init__(self) -> None:
        super().__init__()
        self.constants: set[str] = set()  # written bare
        self.sequences: set[str] = set()  # written with an index
        self.variables: set[str] = set()  # written under a bar, or as in S_{xz}
        self.averaging = False  # whether this place is under a bar, or in such a subscript

    def settled(self, read: Callable[[], Read]) -> Read:
        self._unsettled = False
        first = read()
        return read() if self._unsettled else first

    def letter(self, name: Identifier) -> Term:
        """A real constant or, with an index, a fixed real sequence."""
        letter, plain = name.base, Name(name.base, sup=name.tag)
        self._unsettled = True
        if name.sub is None:
            if letter in self.variables or (self.averaging and letter not in self.constants):
                return Element(plain, UNIT)
            if not self.averaging:
                self.constants.add(letter)
            return Symbol(plain)
        number, index = name.numbered()
        position = self.position(index or name.sub)
        if position is not None and (position.free or letter in self.sequences | self.variables):
            self.sequences.add(letter)
            return Element(plain._replace(sub=number), position)
        if any(
            part.text in self.bound or part.text in ("i", "j") for part in self._letters(name.sub)
        ):
            raise name.sub.error("a sequence takes one index, such as i or i - 1")
        return Symbol(plain._replace(sub=name.label))

    def index(self, name: Identifier) -> Index | None:
        """The index that a bare letter stands for, if it is one."""
        letter = name.base + name.label
        if letter in INDICES[2:]:
            self._unsettled = True
        known = letter in self.bound or letter in ("i", "j") or letter in self.free
        return Index(letter) if known and not name.accent and not name.tag else None

    def position(self, node: Node) -> Term | None:
        """A subscript as one of 1..n, such as i, i - 1, 1 or n. Anything else is a label."""
        position = self._whole_number(node)
        if position is None or position in (Number(Decimal(0)), N + 1):
            return None
        return position

    def limit(self, node: Node) -> Term:
        return self._whole_number(node) or self.term(node)

    def is_size(self, letter: str) -> bool:
        return letter in ("n", "N")

    @contextmanager
    def averaged(self) -> Iterator[None]:
        outside, self.averaging = self.averaging, True
        try:
            yield
        finally:
            self.averaging = outside

    def _whole_number(self, node: Node) -> Term | None:
        parts = [self._whole_number(part) for part in node.parts if node.kind in ("sum", "signed")]
        whole = tuple(part for part in parts if part is not None)
        match node.kind:
            case "number" if node.text.isdecimal() and len(node.text) < 10:
                return Number(Decimal(node.text))
            case "word" if self.is_size(node.text):
                return N
            case "word" if node.text in self.bound or node.text in list(INDICES):
                return Index(node.text)
            case "sub" if (letter := "".join(part.text for part in node.parts)) in self.bound:
                return Index(letter)
            case "signed" if whole:
                return Neg(whole[0]) if node.text == "-" else whole[0]
            case "sum" if len(whole) == len(parts):
                return Add(whole)
        return None

    def _letters(self, sub: Node) -> list[Node]:
        """The letters of a subscript, unless they spell a word."""
        words = [part for part in sub.walk() if part.kind == "word" and len(part.text) <= 2]
        return [word._replace(text=letter) for word in words for letter in word.text]
