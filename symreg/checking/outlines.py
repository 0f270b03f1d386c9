"""The structure of a side, found without knowing what any name means. It never fails.

An outline is a syntax tree in which a product has only factors. A slash becomes a `frac`, and a
function, a sum or a derivative becomes a `call`, whose parts are its sign and its operand.
"""

from collections import deque
from contextlib import suppress
from functools import lru_cache

from symreg.checking.links import (
    TREES,
    has_dot_product,
    has_matrices,
    is_lone,
    is_word,
    letters_of,
)
from symreg.errors import SymregError
from symreg.kernel.terms import Symbol
from symreg.names.calls import bracketed, is_at_number
from symreg.names.matrix_letters import spelt
from symreg.names.matrix_syntax import core
from symreg.names.standard import MOMENTS
from symreg.notation.calculus import Rate, rate
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.syntax import Node, join, product_of
from symreg.notation.unicode import unicode

_SCRIPTED = ("sub", "sup", "transpose", "without")
_FUNCTIONS = {*MOMENTS - {"V"}, "tr", "det", "ln", "exp", "SE", "se", "Δ"}  # even with no brackets
_POWERS = {"^2": "²", "^-1": "⁻¹"}
_FUNCTION_LETTERS = frozenset("fgℓφΦ")


@lru_cache(maxsize=TREES)
def outline(node: Node) -> Node:
    if derivative(node):
        return node._replace(kind="derivative")
    items = deque(piece for item in node.each("product") for piece in letters_of(item))
    if has_dot_product(list(items)):
        return node._replace(kind="unclear", parts=tuple(map(outline, items)))
    if len(items) > 1:
        return _product(items)
    if node.kind == "sup" and spell(node.parts[1]) == "t":
        return join("transpose", [outline(node.parts[0])], "⊤")
    if (
        node.text == "["
        and node.parts[0].kind == "product"
        and all(map(is_lone, node.parts[0].parts))
    ):
        return node.parts[0]._replace(kind="matrix")  # [X₁ X₂]
    if node.kind == "group" and node.text != "|":
        return outline(node.parts[0])
    if is_lone(node) or node.kind == "formula":
        return node
    count = 1 if node.kind in _SCRIPTED else len(node.parts)
    return node._replace(parts=(*map(outline, node.parts[:count]), *node.parts[count:]))


def derivative(node: Node) -> Rate | None:
    """Of a syntax tree, or of the outline of one, which has kept only its parts."""
    if node.kind == "derivative":
        node = node._replace(kind={1: "group", 2: "frac"}.get(len(node.parts), "product"))
    with suppress(SymregError):
        return rate(node)
    return None


def normal_law(node: Node) -> tuple[Node, ...]:
    """The mean and the variance in the outline of N(m, V)."""
    is_normal = node.kind == "call" and node.text in ("N", "Normal")
    parameters = node.parts[1].each("list") if is_normal else ()
    return parameters if len(parameters) == 2 else ()


def _product(items: deque[Node], until_fold: bool = False) -> Node:
    factors = [_factor(items)]
    while items and not (until_fold and _starts_fold(items)):
        if items[0].kind == "operator" and items.popleft().text == "/":
            below = [_factor(items)]
            while items and items[0].kind != "operator" and not _starts_fold(items):
                below.append(_factor(items))
            kind = "unclear" if below[1:] else "frac"  # a/bc
            factors = [join(kind, [product_of(factors), product_of(below)])]
        else:
            factors.append(_factor(items))
    return product_of(factors)


def _starts_fold(items: deque[Node]) -> bool:
    return core(items[items[0].kind == "operator"]).kind == "fold"


def _factor(items: deque[Node]) -> Node:
    item = items.popleft()
    if not items or items[0].kind == "operator":
        return outline(item)
    if item.kind == "sign":
        return join("signed", [_factor(items)], item.text)
    sign = core(item)
    if sign.kind == "fold":
        return join("call", [item, _product(items, until_fold=True)], sign.text)
    if (found := derivative(item)) and not found.body:
        return join("call", [item, _product(items)], "∂")
    name = identifier(item.parts[0] if item.kind == "transpose" else item)
    word = name.base if name else sign.text
    is_open = not bracketed(items[0]) or (word == "plim" and len(items) > 1)
    if word in ("plim", "tr") and is_open:
        return join("call", [item, _product(items)], word)
    if word in ("σ", "s") and core(items[0]).text == r"\{":  # σ²{Y} is a variance
        return _called(item, items.popleft(), "Var")
    has_brackets = core(items[0]).kind == "group" and core(items[0]).text not in "{|"
    inside = core(items[0]).parts[0] if has_brackets else None
    is_called = inside and (_takes(word, inside) or (name and _is_at_value(name, inside)))
    if inside and is_called and not (name and _is_matrix(item, name, inside)):
        return _called(item, items.popleft(), word)
    if word in _FUNCTIONS and item.kind != "transpose" and not (word == "E" and sign.bold):
        return join("call", [item, _factor(items)], word)
    return outline(item)


def _is_matrix(item: Node, name: Identifier, inside: Node) -> bool:
    """As the first letter is in L⁻¹(L⁻¹)′, φ′(y − a) and Φ(t − Φw)."""
    if name.base not in _FUNCTION_LETTERS or inside.kind != "sum":
        return bool(name.power and spell(name.power) == "-1" and not name.base[1:])
    return item.kind == "transpose" or any(x.text == name.base for x in inside.walk())


def _is_at_value(name: Identifier, inside: Node) -> bool:
    """γ(0), or ridge's β̂(0)."""
    return is_at_number(name, inside) or bool(name.accent and not name.sub and inside.text == "0")


def _takes(word: str, inside: Node) -> bool:
    """A product would not put one name, or a list, in brackets."""
    is_argument = is_lone(inside) or inside.kind in ("list", "given", "chain")
    is_argument |= word in ("γ", "ρ", "σ") and inside.kind == "signed" and is_lone(inside.parts[0])
    is_argument |= word == "r" and has_matrices(inside)  # a rank
    is_named = word[1:].islower() and is_word(word)
    is_function = word in _FUNCTIONS or word in _FUNCTION_LETTERS or word == "plim" or is_named
    return word[:1].isalpha() and (is_function or is_argument)


def _called(function: Node, brackets: Node, word: str) -> Node:
    """The scripts of the brackets go on the value."""
    if brackets.kind == "group":
        return Node(
            "call", word, (function, outline(brackets.parts[0])), function.start, brackets.end
        )
    inner = _called(function, brackets.parts[0], word)
    return brackets._replace(parts=(inner, *brackets.parts[1:]), start=function.start)


@lru_cache(maxsize=TREES)
def shown(node: Node) -> str:
    """An outline as plain text, which is the same for the usual ways of typing it."""
    if is_lone(node) and (name := identifier(node)):
        power = f"^{spell(name.power)}" if name.power else ""
        return unicode(Symbol(spelt(name))) + _POWERS.get(power, power)
    first, *rest = [*map(shown, node.parts)] or [node.text]
    match node.kind:
        case "call":
            return f"{'Σ' if node.text == 'Σ' else first.replace('var', 'Var')}({rest[0]})"
        case "sum" | "list" | "given":
            return {"list": ", ", "given": " | "}.get(node.kind, " ").join([first, *rest])
        case "signed":
            return f"{node.text.replace('-', '−')} {_enclosed(node.parts[0], ('sum',))}"
        case "product":
            return " ".join(_enclosed(each, ("sum", "signed", "frac")) for each in node.parts)
        case "frac" | "unclear":
            return "/".join(map(_enclosed, node.parts))
        case "transpose":
            return _enclosed(node.parts[0]) + "′"
        case "sup":
            power = f"^{spell(node.parts[1])}"
            return _enclosed(node.parts[0]) + _POWERS.get(power, power)
        case "without":
            return f"{first}_({rest[0]})"
        case "root":
            return "√" + _enclosed(node.parts[0])
    return spell(node)


def _enclosed(node: Node, kinds: tuple[str, ...] = ("sum", "signed", "frac", "product")) -> str:
    return f"({shown(node)})" if node.kind in kinds else shown(node)
