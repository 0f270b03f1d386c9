r"""The limits of a sum or product: \sum_{i=2}^n, \sum_{j \ne i}, \sum_{i<j} and so on."""

from collections.abc import Callable, Collection
from decimal import Decimal
from typing import NamedTuple

from symreg.kernel.terms import ONE, Add, Index, N, Neg, Number, Term
from symreg.notation.identifiers import identifier, scripts
from symreg.notation.syntax import Node

INDICES = frozenset("ijklmt")  # the letters that are indices with no sum to bind them


class Range(NamedTuple):
    """The values of one index."""

    over: Index | None  # None where the sign does not name it
    lower: Term = ONE
    upper: Term = N
    skip: Term | None = None


def ranges(sign: Node, read: Callable[[Node], Term], taken: Collection[str]) -> list[Range]:
    """The ranges of one sign, outermost first. The `taken` indices have their meaning already."""
    marks = scripts(sign)
    upper = read(_after_equals(marks["sup"])) if "sup" in marks else N
    if "sub" not in marks:
        return [Range(None, ONE, upper)]
    if marks["sub"].kind == "number":
        return [Range(None, read(marks["sub"]), upper)]
    found: list[Range] = []
    for part in marks["sub"].each("list"):
        sides, operators = part.each("chain")[::2], [op.text for op in part.each("chain")[1::2]]
        match operators:
            case []:
                found.append(Range(_index(part), ONE, upper))
            case ["="]:
                found.append(Range(_index(sides[0]), read(sides[1]), upper))
            case ["!="] if found and found[-1].over == _index(sides[0]):
                found[-1] = found[-1]._replace(skip=read(sides[1]))
            case ["!=" | "<" | ">" | "<=" | ">=" as operator] if not found:
                found = _compared(_index(sides[0]), operator, read(sides[1]), upper, taken)
            case ["<=", "<="]:
                found.append(Range(_index(sides[1]), read(sides[0]), read(sides[2])))
            case ["<=", "<", "<="] if read(sides[0]) == ONE and not found:
                found = _compared(_index(sides[1]), "<", _index(sides[2]), read(sides[3]), ())
            case _:
                raise part.error(r"these limits cannot be read: write them as in \sum_{i=1}^n")
    return found


def whole_number(node: Node, bound: Collection[str], sizes: Collection[str]) -> Term | None:
    """A subscript or limit that is made of indices, whole numbers and n: i, i − 1, n."""
    match node.kind:
        case "number" if node.text.isdecimal() and len(node.text) < 10:
            return Number(Decimal(node.text))
        case "word" if node.text in sizes:
            return N
        case "word" if node.text in bound or node.text in INDICES:
            return Index(node.text)
        case "sub" if (letter := "".join(part.text for part in node.parts)) in bound:
            return Index(letter)
        case "signed" if operand := whole_number(node.parts[0], bound, sizes):
            return Neg(operand) if node.text == "-" else operand
        case "sum":
            parts = [whole_number(part, bound, sizes) for part in node.parts]
            return None if None in parts else Add(tuple(filter(None, parts)))
    return None


def _compared(
    first: Index, operator: str, second: Term, upper: Term, taken: Collection[str]
) -> list[Range]:
    """i < j and i ≠ j run over both indices, unless one is taken; j ≠ i runs over j."""
    if isinstance(second, Index) and first.letter < second.letter and second.letter not in taken:
        inner = _bounded(second, _MIRRORED[operator], first, upper)
        return [inner] if first.letter in taken else [Range(first, ONE, upper), inner]
    return [_bounded(first, operator, second, upper)]


_MIRRORED = {"!=": "!=", "<": ">", ">": "<", "<=": ">=", ">=": "<="}


def _bounded(index: Index, operator: str, bound: Term, upper: Term) -> Range:
    return {
        "!=": Range(index, ONE, upper, bound),
        "<": Range(index, ONE, bound - 1),
        "<=": Range(index, ONE, bound),
        ">": Range(index, bound + 1, upper),
        ">=": Range(index, bound, upper),
    }[operator]


def _after_equals(limit: Node) -> Node:
    return limit.parts[2] if limit.kind == "chain" and limit.parts[1].text == "=" else limit


def _index(node: Node) -> Index:
    name = identifier(node)
    letter = name.base + name.label if name and not (name.accent or name.tag or name.power) else ""
    if not (letter[:1].isalpha() and letter[0] != "n" and (letter[1:] or "0").isdecimal()):
        raise node.error("an index is one letter, other than n")
    return Index(letter)
