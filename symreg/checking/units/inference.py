"""The unit of an outline, given those that its letters have."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from operator import mul
from typing import NamedTuple

from symreg.checking.dialects.links import is_lone
from symreg.checking.dialects.outlines import derivative, normal_law, outline, shown
from symreg.checking.expectations.monomials import exponent
from symreg.checking.units.algebra import PURE, Unit, UnitEquations
from symreg.notation.calculus import Rate
from symreg.notation.identifiers import Identifier, barred, identifier, listed, stem
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join, parse

Part = tuple[Node, Unit]
_ROW = re.compile(r"[git]( [−+] \w)?")
_LINEAR = ("E", "Σ", "plim", "tr", "Δ", "SE", "se", "sd")
_QUADRATIC = ("var", "cov", "v", "avar")


class UnitClashError(Exception):
    def __init__(self, part: Node, other: Node, ratio: Unit) -> None:
        self.part, self.other, self.ratio = part, other, ratio

    def __str__(self) -> str:
        part, other = (shown(each).lstrip("+− ") for each in (self.part, self.other))
        return f"{part} has the units of {other} times those of {self.ratio}"


class LostPower(NamedTuple):
    """The square, the root or the inverse that a part may have lost."""

    parts: Sequence[Node]  # one, or the last factors of a product
    power: Fraction


def key(name: Identifier) -> str:
    """What has one unit: xᵢ with x̄ and X, or β with its estimates."""
    number, index = name.numbered()
    label = number if index and _ROW.fullmatch(shown(index)) else name.label
    is_method = name.accent and label[1:] and label.isalpha()
    is_new_row = name.base in "xyYeuε" and label in ("0", "f", "h", "new")
    base = name.base.lower() if name.base in "XYZ" else name.base
    tilde = "\u0303" if name.accent == "tilde" and base.isascii() else ""
    return base + tilde + ("" if is_method or is_new_row else label + name.tag)


def name_of(node: Node) -> Identifier | None:
    """But x̄₁ may be the mean of a group, or of another variable."""
    if not is_lone(node) or (node.kind == "sub" and barred(node)):
        return None
    return identifier(node) or barred(node)


@dataclass
class UnitInference:
    letters: dict[str, Unit]
    edit: LostPower | None = None
    equations: UnitEquations = field(default_factory=UnitEquations)
    used: list[str] = field(default_factory=list)  # the letters of this line

    def relate(self, left: Node, operator: str, right: Node) -> None:
        if law := normal_law(right):
            unit = self._common([left, law[0]])
            if law[1].kind != "number" and not is_lone(law[1]):  # which may be the deviation
                self._need(law[1], (join("sup", [left, parse("2")]), unit**2))
        elif operator not in ("∼", "→d"):
            self._common([left, right])
        elif stem(right.parts[0] if right.kind == "call" else right).text in ("t", "F", "χ"):
            self._need(left, (right, PURE))

    def _need(self, part: Node, other: Part) -> None:
        unit = self._of(part)
        if not self.equations.equate(unit, other[1]):
            raise UnitClashError(part, other[0], self.equations.solved(unit / other[1]))

    def _common(self, nodes: Sequence[Node]) -> Unit:
        unit = self._of(nodes[0])
        for other in nodes[1:]:
            self._need(other, (nodes[0], unit))
        return unit

    def _of(self, node: Node) -> Unit:
        unit = self._as_written(node)
        is_edited = self.edit and any(part is node for part in self.edit.parts)
        return unit**self.edit.power if self.edit and is_edited else unit

    def _as_written(self, node: Node) -> Unit:
        if name := name_of(node):
            return _raised(self._letter(name), name.power)
        match node.kind, node.parts:
            case "number", _ if node.text in ("1", "2"):  # any other may be a value
                return PURE
            case "sum", terms:
                return self._common(terms)
            case "product", factors if all(x.kind != "derivative" for x in factors[:-1]):
                return reduce(mul, map(self._of, factors))  # unlike ∂Q/∂θ (θ₀)
            case "frac", (top, bottom):
                return self._of(top) / self._of(bottom)
            case "root", (operand,):
                return self._of(operand) ** Fraction(1, 2)
            case "sup", (base, power):
                return _raised(self._of(base), power)
            case ("signed" | "transpose" | "norm", (operand,)) | (
                "sub",
                (Node("norm") as operand, _),
            ):
                return self._of(operand)
            case "call", (sign, operand):
                return self._call(node.text, sign, operand.each("given")[0].each("list"))
            case "derivative", _ if (rate := derivative(node)) and rate.body:
                return self._of(outline(join("product", rate.body))) / self._variables(rate)
        return Unit.unknown()

    def _letter(self, name: Identifier) -> Unit:
        """σₓ has the unit of x."""
        if name.base in ("I", "n", "χ") or (name.base == "t" and name.sub):
            return PURE
        if name.base in ("σ", "s", "S") and name.sub and name.label not in INDICES:
            variables = listed(name.sub, lambda _: False)
            if all(map(is_lone, variables)) and (name.base != "S" or variables[1:]):
                return reduce(mul, map(self._of, variables))
        self.used.append(key(name))
        return self.letters.setdefault(key(name), Unit.unknown())

    def _call(self, word: str, sign: Node, operands: Sequence[Node]) -> Unit:
        if word == "exp":
            self._need(operands[0], (parse("1"), PURE))
        units = list(map(self._of, operands))
        if word in ("exp", "ln"):
            return PURE
        if word == "∂" and (rate := derivative(sign)):
            return units[0] / self._variables(rate)
        if sign.kind == "sup" and word != "Σ":  # as in Var⁻¹(b)
            return Unit.unknown()
        if word.lower() in _QUADRATIC:
            return units[0] * units[-1]
        return units[0] if word in _LINEAR else Unit.unknown()

    def _variables(self, rate: Rate) -> Unit:
        return reduce(mul, (self._of(outline(each)) for each in rate.variables))


def _raised(unit: Unit, power: Node | None) -> Unit:
    value = exponent(power) if power else 1
    return Unit.unknown() if value is None else unit**value
