"""The ways of typing that notes have and `verify` has not, rewritten as those that it has."""

from collections.abc import Mapping
from functools import lru_cache, partial

from symreg.checking.dialects.glossary import Glossary
from symreg.checking.links import (
    ARGUMENT,
    TREES,
    has_dot_product,
    is_lone,
    letters_of,
    written,
)
from symreg.names.calls import bracketed, is_at_number, is_random
from symreg.names.definitions import Key, key_of
from symreg.names.matrix_syntax import core
from symreg.names.standard import MOMENTS
from symreg.notation.identifiers import Identifier, identifier, spell, stem
from symreg.notation.syntax import Node, join, parse

_FUNCTION_LETTERS = frozenset("fghlrℓφψFGΦ")


@lru_cache(maxsize=TREES)
def for_scalars(node: Node) -> Node:
    """Without the OLS of an estimate, and with Eₙ[a] as a mean."""
    if node.kind in ("sub", "sup") and spell(node.parts[1]) in ("OLS", "ols", "LS"):
        return for_scalars(node.parts[0])
    if node.kind == "given" and any(x.accent for x in written(node.parts[1])):
        raise node.error("a moment given an estimate is not read")
    if not node.parts:
        return node._replace(bold=False) if node.text in MOMENTS else node
    parts = list(map(for_scalars, node.parts))
    for at in reversed(range(len(parts) - 1)) if node.kind == "product" else ():
        if spell(parts[at]) == "En" and core(parts[at + 1]).kind == "group":
            mean = join(
                "product", [*parse(r"\frac1n \sum_{i=1}^n a").parts[:-1], core(parts[at + 1])]
            )
            parts[at : at + 2] = [_in_place_of_core(parts[at + 1], _grouped(mean))]
    return _with_parts(node, parts)


def apart(node: Node) -> Node:
    """With each run of letters, such as NT, as a product."""
    items = [piece for item in node.each("product") for piece in letters_of(item)]
    if items[1:]:
        return join("product", list(map(apart, items)))
    return node if identifier(node) else node._replace(parts=tuple(map(apart, node.parts)))


def run_on(node: Node) -> Node:
    """Σa + b as Σ(a + b), where the summand has no brackets of its own."""
    parts = [run_on(part) for part in node.parts]
    for at, term in reversed(list(enumerate(parts[:-1]))) if node.kind == "sum" else ():
        items = list((term.parts[0] if term.kind == "signed" else term).each("product"))
        signs = [place for place, item in enumerate(items) if stem(item).kind == "fold"]
        later = (part for each in parts[at + 1 :] for part in each.walk())
        if signs and core(items[-1]).kind != "group" and all(x.kind != "fold" for x in later):
            summand = _with_parts(join("product", items), items[signs[-1] + 1 :])
            whole = _grouped(join("sum", [summand, *parts[at + 1 :]]))
            product = join("product", [*items[: signs[-1] + 1], whole])
            parts[at:] = [term._replace(parts=(product,)) if term.kind == "signed" else product]
    return parts[0] if node.kind == "sum" and not parts[1:] else node._replace(parts=tuple(parts))


def for_matrices(side: Node, glossary: Glossary) -> Node:
    return _expanded(for_scalars(side), glossary, _left_out(side, glossary))


def _left_out(side: Node, glossary: Glossary) -> dict[Key, Node]:
    """The w of ∇J is the parameter that J was defined with."""
    places = [key_of(name, "value") for name in written(side) if name.base == ARGUMENT]
    if not places:
        return {}
    functions = filter(None, map(glossary.find, written(side)))
    parameters = [each.head.parameters[0] for each in functions if each.head.parameters]
    return dict.fromkeys(places, parameters[0]) if parameters else {}


def with_small_entries(node: Node) -> Node:
    """Beside a design that is written out, Xᵢ and X̄ are those of its one regressor."""
    if node.kind == "sub" or node.text == "bar":
        letter = node.parts[0].unbraced()
        if letter.text == "X" and not letter.bold:
            return node._replace(parts=(letter._replace(text="x"), *node.parts[1:]))
    return node._replace(parts=tuple(map(with_small_entries, node.parts)))


def _expanded(node: Node, glossary: Glossary, arguments: Mapping[Key, Node]) -> Node:
    """`arguments` take the place of the parameters of the function that this is the body of."""
    if node.kind == "sup" and spell(node.parts[1]) == "t":
        node = node._replace(kind="transpose", text="⊤", parts=node.parts[:1])
    if node.kind == "sub" and node.parts[0].text == "1":  # the ones, as 1ₙ
        return node._replace(parts=(node.parts[0]._replace(bold=True), node.parts[1]))
    items = [piece for item in node.each("product") for piece in letters_of(item)]
    if has_dot_product(items):
        raise node.error("a dot product is read only as a′b")
    if items[1:]:
        items = [_expanded(item, glossary, arguments) for item in items]
        return _with_parts(join("product", items), _with_squares(_with_calls(items, glossary)))
    if is_lone(node) and (name := identifier(node)) and not name.power:
        return arguments.get(key_of(name, "value"), node)
    if node.text == "bar" and spell(node.parts[0]) in ("y", "Y") and node.parts[0].unbraced().bold:
        return _grouped(parse(r"\bar y \iota"))
    count = 1 if node.kind == "sub" or stem(node).kind == "fold" else len(node.parts)
    inner = (_expanded(part, glossary, arguments) for part in node.parts[:count])
    return node._replace(parts=(*inner, *node.parts[count:]))


def _with_calls(items: list[Node], glossary: Glossary) -> list[Node]:
    """With the author's functions written out. Any other function is refused."""
    done: list[Node] = []
    for item in items:
        name = identifier(done[-1]) if done and core(item).text == "(" else None
        entry = name and glossary.entries.get(key_of(name, "function"))
        given = core(item).parts[0].each("given")[0].each("list") if name else ()
        if done and _is_variance(done[-1], item):
            done[-1:] = [done[-1]._replace(kind="text", text="Var", parts=()), item]
        elif entry and entry.body and len(given) == len(entry.head.parameters):
            values = dict(map(partial(_argument, entry.body), entry.head.parameters, given))
            body = _expanded(for_scalars(entry.body), glossary.without(entry), values)
            if entry.head.logged and [each.text for each in done[-2:-1]] != ["ln"]:
                raise item.error("only the logarithm of this function is defined")
            done[-1 - entry.head.logged :] = [_in_place_of_core(item, _grouped(body))]
        elif name and bracketed(item) and (entry or _may_be_function(name, item)):
            raise name.node.error(f"the document does not define the function {name.base}")
        elif done and spell(done[-1]) == "s^2" and item.text == r"\{":
            raise item.error("an estimated variance is not read in matrices")
        else:
            done.append(item)
    return done


def _argument(body: Node, parameter: Node, value: Node) -> tuple[Key, Node]:
    """No other value can be put in for σ², nor for the β of S(β) = u′u or the x of T(x) = Σxᵢ."""
    name = identifier(parameter)
    assert name
    is_written = {x.label for x in written(body) if x.base == name.base} == {name.label}
    if (name.power or not is_written) and spell(value) != spell(parameter):
        raise value.error(f"only {spell(parameter)} itself is read in this place")
    return key_of(name, "value"), stem(value) if name.power else _grouped(value)


def _is_variance(first: Node, second: Node) -> bool:
    """V(β̂) and σ²{β̂}"""
    is_sign = first.text == "V" or (spell(first) == "σ^2" and second.text == r"\{")
    is_estimate = any(node.text == "tilde" for node in second.walk())
    return is_sign and second.kind == "group" and (is_estimate or is_random(second))


def _may_be_function(name: Identifier, argument: Node) -> bool:
    """Such as g(β) and β̂(λI). But σ̂²(X′X)⁻¹, X̂(X̂′X̂)⁻¹ and φₖ(y − a) are products."""
    if name.sub and core(argument).parts[0].kind == "sum":
        return False
    is_estimate = bool(name.accent and name.base in "βδθγ")
    return (
        name.base in _FUNCTION_LETTERS or is_estimate or is_at_number(name, core(argument).parts[0])
    )


def _with_squares(items: list[Node]) -> list[Node]:
    """With e′e in brackets: in (X′X)⁻¹e′e it is a number, which nothing multiplies in part."""
    for at in reversed(range(1, len(items) - 1)):
        first, second = items[at : at + 2]
        name = identifier(second) if first.kind == "transpose" else None
        if name and name.base.islower() and spell(first.parts[0]) == spell(second):
            items = [*items[:at], _grouped(join("product", [first, second])), *items[at + 2 :]]
    return items


def _grouped(node: Node) -> Node:
    """But a name needs no brackets, and Φ(w) for Φw would look like a call."""
    name = identifier(node)
    return node if name and not name.power else join("group", [node], "(")


def _in_place_of_core(item: Node, new: Node) -> Node:
    if item is core(item):
        return new
    return item._replace(parts=(_in_place_of_core(item.parts[0], new), *item.parts[1:]))


def _with_parts(node: Node, parts: list[Node]) -> Node:
    is_single = node.kind == "product" and len(parts) == 1
    return parts[0] if is_single else node._replace(parts=tuple(parts))
