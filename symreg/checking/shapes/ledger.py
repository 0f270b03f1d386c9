"""The shapes that a document has given its letters, in words or by using them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from symreg.checking.dialects.equations import MatrixEquation
from symreg.checking.documents.shapes import StatedShape
from symreg.checking.outlines import outline
from symreg.checking.shapes.inference import ClashError, Inference
from symreg.checking.shapes.letters import Letter, Shape, Typing, letter
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_DESIGN = Shape("n", "k")
_USUAL = (("X", _DESIGN), ("e", Shape("n", "1")), ("ε", Shape("n", "1")))
_GENERIC = frozenset("ABCDIΛc")


class Ledger:
    def __init__(self, typing: Typing) -> None:
        self._typing = replace(typing, sizes=dict(typing.sizes))
        self._usual: dict[tuple[str, str], Shape] = {("X", ""): Shape("n", "k")}  # in the model
        self.letters: dict[Letter, Shape] = {}
        self.stated: set[Letter] = set()  # in words, or by the model
        self.carried: set[Letter] = set()  # whose shapes rest on the use in an earlier section
        self._used: set[Letter] = set()  # in this section

    def copy(self) -> "Ledger":
        twin = Ledger(self._typing)
        twin.letters, twin.stated, twin.carried = {**self.letters}, {*self.stated}, {*self.carried}
        return twin

    def next_section(self) -> None:
        """A letter that a whole section has done without is free for another use."""
        if self._used:
            self.forget(
                [x for x in self.letters if x not in self._used and x[:2] not in self._usual]
            )
        self.carried = {key for key in self.letters if not self.is_stated(key)}
        self._used = set()

    def notice(self, sides: Iterable[Node]) -> None:
        """xⱼ is a row of X in one line and a column in the next, and (AB)′ is about any A and B."""
        self._used.update(keys := letters_in(sides))
        self.forget([key for key in self.letters if key.marks == "j" and key not in self.stated])
        if all(key.base in _GENERIC and key[:2] not in self._usual for key in keys):
            self.forget(keys)
        if self.carried.intersection(keys):
            self.carried.update(key for key in keys if key not in self.letters)

    def is_stated(self, key: Letter) -> bool:
        """In words, by the model, or by use as one of its letters."""
        is_usual = (key.base, self.letters.get(key)) in _USUAL
        return (
            key in self.stated or is_usual or (key.is_number and key.base != "s") or key.base == "I"
        )

    def state(self, stated: StatedShape) -> None:
        """Each I has a size of its own."""
        if (key := letter(stated.name.node)) and key.base != "I":
            self.letters[key] = Shape(*(self._typing.size(spell(x)) for x in stated[1:]))
            self.stated.add(key)
            self._used.add(key)
            self._learn_sizes(key)

    def adopt(self, equation: MatrixEquation, sides: Sequence[Node]) -> None:
        """A model takes its letters back."""
        keys = letters_in(sides)
        if equation.is_foreign:
            self.forget(keys)
            return
        self._usual = {
            (equation.design, ""): Shape("n", "k"),
            equation.coefficient: Shape("k", "1"),
            **{(base, ""): Shape("n", "1") for base in ("y", "Y", equation.error)},
        }
        for number in "12" if equation.is_partitioned else "":
            self._usual[equation.design, number] = Shape("n", f"k{number}")
            self._usual[equation.coefficient[0], number] = Shape(f"k{number}", "1")
        for key in (key for key in keys if key[:2] in self._usual):
            if key in self.stated:
                self._learn_sizes(key)
            self.letters[key] = self._usual[key[:2]]
            self.stated.add(key)
        self.letters.setdefault(Letter(equation.design, bold=any(x.bold for x in keys)), _DESIGN)

    def _learn_sizes(self, key: Letter) -> None:
        """That X is m × d says what the author calls n and k."""
        shape, usual = self.letters[key], self._usual.get(key[:2])
        is_alike = usual and [x == "1" for x in shape] == [x == "1" for x in usual]
        if usual and not is_alike:  # then the model's other letters may have changed too
            self.forget([x for x in self.letters if x != key and x[:2] in self._usual])
        elif usual and shape.columns != "n":
            names = {str(own): str(ours) for own, ours in zip(shape, usual, strict=True)}
            self._typing.sizes |= names
            for each, old in self.letters.items():
                self.letters[each] = Shape(*(names.get(str(size), size) for size in old))

    def forget(self, keys: Iterable[Letter]) -> None:
        for key in keys:
            self.letters.pop(key, None)
            self.stated.discard(key)
            self.carried.discard(key)

    def infer(self, sides: Sequence[Node], operator: str = "") -> dict[Letter, Shape] | ClashError:
        try:
            return Inference(self._typing, dict(self.letters)).learn(
                [*map(outline, sides)], operator
            )
        except ClashError as clash:
            return clash


def letters_in(sides: Iterable[Node]) -> list[Letter]:
    keys = (letter(node) for side in sides for node in outline(side).walk())
    return list(dict.fromkeys(filter(None, keys)))
