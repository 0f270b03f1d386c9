"""The most general shapes under which a line conforms, given those that its letters have."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from symreg.checking.outlines import normal_law, shown
from symreg.checking.shapes.letters import (
    SCALAR,
    Letter,
    Shape,
    Size,
    Typing,
    letter,
    unknown,
)
from symreg.notation.identifiers import identifier, spell
from symreg.notation.syntax import Node, join

Part = tuple[Node, Shape]
_ALIKE = ("=", "→p", "→", "≈", "⪰", "⪯", "<=", ">=")  # the relations whose sides have one shape
_SQUARE, _NUMBER = "square", "1 × 1"


class ClashError(Exception):
    def __init__(self, operation: str, *parts: Part) -> None:
        self.operation, self.parts = operation, parts

    def __str__(self) -> str:
        facts = " and ".join(
            f"{shown(node).lstrip('+− ')} is {shape}" for node, shape in self.parts
        )
        if self.operation in (_SQUARE, _NUMBER):
            return f"it conforms only if {shown(self.parts[0][0])} is {self.operation}"
        return f"{facts}, which does not suit {self.operation}"


@dataclass
class Inference:
    """A letter with no shape, and no sign of being a matrix, may be anything at each place."""

    typing: Typing
    letters: dict[Letter, Shape]
    _equal: dict[Size, Size] = field(default_factory=dict)
    _matrices: list[Part] = field(default_factory=list)  # which are not 1 × 1
    _data: list[Part] = field(default_factory=list)  # which are not square
    _designs: list[Part] = field(default_factory=list)  # which also have n rows

    def learn(self, sides: Sequence[Node], operator: str = "") -> dict[Letter, Shape]:
        """The shapes of the letters after one side, or two and their relation."""
        name = letter(sides[0]) if sides[1:] and "^" not in spell(sides[0]) else None
        is_new = name is not None and name not in self.letters and not name.bold
        parts = [(x, unknown() if is_new and x is sides[0] else self._of(x)) for x in sides]
        if name and name.base in "ΣΩ":
            self._matrices.append(parts[0])
        if operator in ("∼", "→d", "→") and (law := normal_law(sides[-1])):
            self._law(parts[0], *((each, self._of(each)) for each in law))
        elif operator in _ALIKE:
            self._common("a comparison", parts)
        self._refuse_degenerate(sides)
        if operator in _ALIKE and (shape := self._solved(parts[0][1])).is_matrix:
            for key in (x for x in map(letter, sides) if x and x.base != "I"):
                self.letters.setdefault(key, shape)
        solved = {key: self._solved(shape) for key, shape in self.letters.items()}
        return {key: x for key, x in solved.items() if key.base != "X" or x.rows != x.columns}

    def _refuse_degenerate(self, sides: Sequence[Node]) -> None:
        """Nearly any line conforms if its matrices are numbers, or its designs are square."""
        for node, shape in self._matrices:
            is_defined = node in sides and shown(node)[0] not in "ΣΩ"
            self._need(is_defined or self._solved(shape) != SCALAR, _NUMBER, (node, shape))
        uses = Counter(letter(node) for node, _ in self._data)
        # Xᵢ may be a column in one line and a row in the next.
        fixed = {key for key, count in uses.items() if key and (count > 1 or "i" not in key.marks)}
        data = (part for part in self._data if letter(part[0]) in fixed)
        for node, shape in (*data, *self._designs):
            rows, columns = self._solved(shape)
            self._need(rows != columns, _SQUARE, (node, shape))
        for node, (rows, columns) in self._designs:
            self._agree(rows, "n")
            self._agree(columns, "k" if shown(node) == "X" else f"cols({shown(node)})")

    # Sizes

    def _size(self, size: Size) -> Size:
        while size in self._equal:
            size = self._equal[size]
        return size

    def _solved(self, shape: Shape) -> Shape:
        return Shape(self._size(shape.rows), self._size(shape.columns))

    def _agree(self, *sizes: Size) -> bool:
        first, second = sorted(map(self._size, sizes), key=lambda size: isinstance(size, str))
        if first != second and isinstance(first, int):
            self._equal[first] = second
        return self._size(first) == second

    def _need(self, is_met: bool, operation: str, *parts: Part) -> None:
        if not is_met:
            raise ClashError(operation, *((node, self._solved(shape)) for node, shape in parts))

    def _common(self, operation: str, parts: Sequence[Part]) -> Shape:
        for other in parts[1:]:
            self._need(all(map(self._agree, parts[0][1], other[1])), operation, parts[0], other)
        return parts[0][1]

    def _square(self, operation: str, node: Node, shape: Shape) -> Shape:
        self._need(self._agree(*shape), operation, (node, shape))
        return shape

    def _law(self, statistic: Part, mean: Part, variance: Part) -> None:
        rows, columns = self._common("a normal law", [statistic, mean])
        if self._size(columns) == "1":
            is_met = all(self._agree(rows, size) for size in variance[1])
            self._need(is_met, "a normal law", statistic, variance)

    # Outlines

    def _of(self, node: Node, is_inner: bool = False) -> Shape:
        if key := letter(node):
            return self._letter(node, key, is_inner)
        match node.kind, node.parts:
            case "number", _:
                return unknown() if node.text == "0" or node.bold else SCALAR
            case "signed" | "root", (operand,):
                return self._of(operand)
            case "transpose", (operand,):
                return self._of(operand).transposed
            case "sum", terms:
                return self._common("a sum", [(each, self._of(each)) for each in terms])
            case "product", factors:
                return self._product(factors)
            case "frac", parts:
                top, bottom = map(self._of, parts)
                return unknown() if self._solved(bottom).is_matrix else top
            case "sup", (base, power):
                return self._power(base, power)
            case "call", (_, operand):
                return self._call(node.text, operand)
            case "derivative", _:
                return unknown()
        for part in node.parts[:1] if node.kind == "sub" else node.parts:
            self._of(part)
        return SCALAR if node.kind == "norm" else unknown()

    def _letter(self, node: Node, key: Letter, is_inner: bool) -> Shape:
        name = identifier(node)
        power = spell(name.power) if name and name.power else ""
        if any(map(str.isalpha, power)):  # a label, as in b⁽ᵗ⁾
            return unknown()
        if power and (key.base.islower() or key.base + power == "R2"):
            return unknown() if key in self.typing.matrices else SCALAR
        shape = self.letters.get(key) or self.typing.first_shape(key, is_inner)
        if shape is None:
            return SCALAR if key.is_number else unknown()
        if key.base != "I":
            self.letters[key] = shape
        if key.base == "I" or key in self.typing.transposed:
            self._matrices.append((node, shape))
        if key.base in "XZ" and key in self.typing.transposed:
            self._data.append((node, shape))
        return self._square("a power or an inverse", node, shape) if power else shape

    def _power(self, base: Node, power: Node) -> Shape:
        shape = self._of(base)
        if not spell(power).startswith("-"):  # some write e² for e′e
            return shape if self._size(shape.rows) == self._size(shape.columns) else unknown()
        match base.each("product"):
            case first, Node("transpose", _, (last,)) if shown(first) == shown(last) == "X":
                self._designs.append((last, self._of(last)))
            case Node("transpose", _, (first,)), last if (key := letter(last)) == letter(first):
                is_open = key in self.letters and isinstance(self._size(shape.columns), int)
                if key and key.may_be_design and is_open:
                    self._designs.append((last, self._of(last)))
        return self._square("an inverse", base, shape)

    def _call(self, word: str, operand: Node) -> Shape:
        shapes = [self._solved(self._of(each)) for each in operand.each("given")[0].each("list")]
        if word in ("E", "Σ", "plim") and not shapes[1:]:
            return shapes[0]
        if word == "tr":
            self._square("a trace", operand, shapes[0])
            return SCALAR
        if word.lower() in ("var", "cov", "v", "avar") and {x.columns for x in shapes} == {"1"}:
            return Shape(shapes[0].rows, shapes[-1].rows)
        return unknown()

    def _product(self, factors: Sequence[Node]) -> Shape:
        """A stretch that is 1 × 1 is a number, which may stand anywhere."""
        stretches: list[Part] = []
        has_left = is_called = False
        for factor in factors:
            shape = self._solved(self._of(factor, has_left and factor is not factors[-1]))
            if is_called and factor.kind in ("sum", "product"):  # as in F(x′β)
                shape = unknown()
            key = letter(factor)
            if has_left and factor.kind == "word" and key and key.is_number:
                shape = self.letters.get(key) or unknown()  # the λ of R′λ is a vector
            is_called = (
                bool(key and key.base != "I" and key not in self.letters) and shape != SCALAR
            )
            if shape != SCALAR:
                has_left |= not is_called
                stretches.append((factor, shape))
                is_apart = stretches[1:] and self._size(stretches[-2][1].columns) != "1"
                if stretches[1:] and not (is_apart and shape.rows == "1"):
                    self._multiply(stretches)
        while stretches[1:]:
            self._multiply(stretches)
        return stretches[0][1] if stretches else SCALAR

    def _multiply(self, stretches: list[Part]) -> None:
        """The last two. One whose other size is open may turn out to be a number."""
        (left, before), (right, after) = stretches[-2:]
        if self._agree(before.columns, after.rows):
            shape = Shape(before.rows, after.columns)
        elif self._size(before.columns) == "1" and self._agree(before.rows, "1"):
            shape = after
        else:
            is_number = self._size(after.rows) == "1" and self._agree(after.columns, "1")
            self._need(is_number, "a product", *stretches[-2:])
            shape = before
        both = join("product", [*left.each("product"), *right.each("product")])
        stretches[-2:] = [] if self._solved(shape) == SCALAR else [(both, shape)]
