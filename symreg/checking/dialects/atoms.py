"""A link as school algebra: each name, sum and moment is an atom, and a named matrix is 1 × 1.

What follows from some equations does so here too. The converse fails, so this proves no link.
"""

from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any

from symreg.checking.dialects.unknown_names import NO_MODEL
from symreg.checking.links import TREES, has_array
from symreg.checking.outlines import outline, shown
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices.terms import Blocks, Transpose
from symreg.kernel.ruling import Ruling
from symreg.notation.identifiers import identifier, spell
from symreg.notation.syntax import Node
from symreg.verification.setups import build


def decide_as_algebra(claim: t.Relation) -> Ruling | None:
    """With no model and no premise. None if the claim is refused."""
    with suppress(SymregError):
        return build(NO_MODEL, ()).decide(claim, expected=True)
    return None


@lru_cache(maxsize=TREES)
def atoms(side: Node) -> frozenset[t.Symbol]:
    return frozenset(x for x in t.walk(as_term(outline(side))) if isinstance(x, t.Symbol))


@lru_cache(maxsize=TREES)
def as_term(node: Node) -> t.Term:
    """Of an outline."""
    if name := identifier(node):
        accent: Any = name.accent
        letter = t.Symbol(t.Name(name.base, accent, name.label, name.tag))
        atom = t.ONE if name.base == "I" and name.label not in ("i", "t") else letter
        return _power(atom, name.power, node) if name.power else atom
    match node.kind, node.parts:
        case "number", _ if not (node.bold and node.text == "1"):
            return t.Number(Decimal(node.text))
        case "matrix", rows if rows[0].kind == "row" and len({len(x.parts) for x in rows}) == 1:
            return Blocks(tuple(as_term(x) for row in rows for x in row.parts), len(rows[0].parts))
        case "signed", (operand,) if node.text in "+-":
            return -as_term(operand) if node.text == "-" else as_term(operand)
        case "sum", terms:
            return t.Add(tuple(map(as_term, terms)))
        case "product", factors:
            return t.Mul(tuple(map(as_term, factors)))
        case "frac", (top, bottom):
            return as_term(top) / as_term(bottom)
        case "transpose", (operand,):
            return Transpose(as_term(operand)) if has_array(operand) else as_term(operand)
        case "root", (operand,):
            return t.Call("sqrt", as_term(operand))
        case "sup", (base, power):
            return _power(as_term(base), power, node)
    return _atom(node)


def _power(base: t.Term, power: Node, whole: Node) -> t.Term:
    text = spell(power)
    if not text.removeprefix("-").isdecimal():
        return _atom(whole)
    size = t.as_term(abs(int(text)))
    return t.Pow(base, -size if text.startswith("-") else size)


def _atom(node: Node) -> t.Term:
    return t.Symbol(t.Name(shown(node)))
