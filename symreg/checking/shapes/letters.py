"""The letters that have shapes, and what a document's typing shows of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from symreg.checking.links import TREES, is_lone
from symreg.notation.identifiers import identifier
from symreg.notation.syntax import Node

Size = str | int  # a name such as "n", which equals no other, or an unknown
_NUMBERS = frozenset("σρλnNkKpTs")  # unless they are transposed
_UNKNOWNS = count()


class Shape(NamedTuple):
    rows: Size
    columns: Size

    @property
    def transposed(self) -> "Shape":
        return Shape(self.columns, self.rows)

    @property
    def is_matrix(self) -> bool:
        return any(isinstance(size, str) and size != "1" for size in self)

    def __str__(self) -> str:
        return " × ".join(size if isinstance(size, str) else "?" for size in self)


SCALAR = Shape("1", "1")


def unknown() -> Shape:
    return Shape(next(_UNKNOWNS), next(_UNKNOWNS))


class Letter(NamedTuple):
    """What has one shape: β with its estimates, or xᵢ with xⱼ."""

    base: str
    marks: str = ""
    bold: bool = False

    @property
    def is_number(self) -> bool:
        return self.base in _NUMBERS and not (self.bold or (self.base == "s" and self.marks))

    @property
    def may_be_design(self) -> bool:
        """J may be ones, and X₋ᵢ has fewer rows."""
        return self.base.isupper() and self.base != "J" and "-" not in self.marks

    @property
    def is_observation(self) -> bool:
        """yᵢ is a number, even where it is transposed."""
        return self.base in "yYεeu" and self.marks in ("i", "j", "t") and not self.bold


@lru_cache(maxsize=TREES)
def letter(node: Node) -> Letter | None:
    if node.bold and node.text == "1":
        return Letter("ι", bold=True)
    name = identifier(node) if is_lone(node) else None
    if name is None:
        return None
    is_parameter = name.base.islower() and not name.base.isascii() and name.base != "ε"
    label = "i" if name.label in ("i", "t") and name.base in "xzwXZ" else name.label
    is_method = is_parameter and name.accent and label.isalpha() and (label[1:] or label.isupper())
    is_method = is_method or (name.base == "θ" and label[:1] in ("t", "k"))  # an iterate
    accent = "" if name.accent == "hat" or is_parameter else name.accent
    marks = "" if is_method else accent + label + name.tag
    return Letter(name.base, marks, any(part.bold for part in node.walk()))


@dataclass
class Typing:
    transposed: frozenset[Letter]  # anywhere in the document
    matrices: frozenset[Letter]  # those, and the bold ones
    rows: frozenset[Letter] = frozenset()  # the small letters that are no columns
    sizes: dict[str, str] = field(default_factory=lambda: {"N": "n", "T": "n", "K": "k", "p": "k"})

    @classmethod
    def of(cls, outlines: Iterable[Node]) -> "Typing":
        nodes = [node for each in outlines for node in each.walk()]
        primed = (letter(node.parts[0]) for node in nodes if node.kind == "transpose")
        transposed = frozenset(x for x in primed if x and not x.is_observation)
        bold = (key for key in map(letter, nodes) if key and key.bold and key.base not in _NUMBERS)
        return cls(transposed, transposed.union(bold))

    def size(self, text: str) -> str:
        """A slip of one is not worth telling from a change in what k counts."""
        name = text.removesuffix("+1")
        return self.sizes.get(name, name)

    def first_shape(self, key: Letter, is_inner: bool) -> Shape | None:
        """That of a new letter, if it is a matrix. So is a capital `is_inner` between two."""
        rows, columns = unknown()
        if key.base == "I":
            size = self.size(key.marks) if self.size(key.marks) in ("n", "k") else rows
            return Shape(size, size)
        if key.base.isupper():
            is_matrix = key in self.matrices or (is_inner and not (key.is_number or key.base[1:]))
            return Shape(rows, columns) if is_matrix else None
        if key not in self.matrices and key[:2] != ("e", ""):  # which may stand beside ε̂
            return None
        return Shape("1", columns) if key in self.rows else Shape(rows, "1")
