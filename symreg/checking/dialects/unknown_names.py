"""The layers for names that neither the document nor the model defines."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NoReturn

from symreg.checking.links import Link
from symreg.kernel.terms import UNIT, Element, Name, Symbol, Term
from symreg.model import population
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names import calls, functions
from symreg.names.resolver import ANY, Function, Layer, Resolver
from symreg.names.standard import MOMENTS, STANDARD
from symreg.notation.characters import ACCENTS
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.limits import INDICES
from symreg.notation.reader import Application
from symreg.notation.syntax import Node

NO_MODEL = regression(Model("response ~ 1"))  # none of whose names a formula has
_CONSTANTS = frozenset("abcdkmαβγδθλμρσφπτ")  # in a moment, unless they have a hat or an index
_ALGEBRA = (*MOMENTS, "mean", "ln", "exp", "abs", "∂", "regression", "without")


def unknown_layer(names: Sequence[Identifier]) -> Layer:
    """A word or an accented letter is a constant or, with an index, a sequence."""
    unknown = (name for name in names if name.accent or stem(name.node).kind == "text")
    return Layer({_key(name): letter_of for name in unknown if name.base.isalpha()})


def algebra_layer(link: Link, premises: Sequence[Link]) -> Layer:
    seen = [name for each in (link, *premises) for name in each.names if name.base.isalpha()]
    meaning = partial(_drawn, seen) if link.is_about_chance else letter_of
    values = {_key(name): meaning for name in seen}
    applied = {key: _unconditional(STANDARD.functions[key]) for key in _ALGEBRA}
    applied["E"] = applied["E"]._replace(encloses_power=_is_of_sum)
    factors = _factors(link.tree)

    def is_called(name: Identifier, following: Node | None, names: Resolver) -> bool:
        inside = calls.bracketed(following)
        is_factor = name.base in factors and inside is not None and inside.kind == "sum"
        return not is_factor and _looks_called(name, following, names)

    return Layer(values, {**applied, ANY: Function(_refuse, is_called)})


def _is_of_sum(call: Application, names: Resolver) -> bool:
    return functions.is_sum(call.argument)


def _factors(tree: Node) -> set[str]:
    """The letters that stand somewhere without a bracket after them, as p does in p(1 − p)."""
    pairs = (pair for node in tree.walk() for pair in pairwise(node.each("product")))
    called = {part for first, second in pairs if calls.bracketed(second) for part in first.walk()}
    return {node.text for node in tree.walk() if node.kind == "word" and node not in called}


def _key(name: Identifier) -> str:
    return name.base + ACCENTS.get(name.accent, "") + ANY


def _spelt(name: Identifier, label: str) -> Name:
    accent: Any = name.accent
    return Name(name.base, accent, label, name.tag)


def letter_of(name: Identifier, names: Resolver) -> Term | None:
    if not (name.accent or name.base[1:]):
        return None
    number, index = name.numbered()
    position = names.position(index) if index else None
    if position and position.free:
        return Element(_spelt(name, number), position)
    if names.scope.averaging:
        return Element(_spelt(name, name.label), UNIT)
    return Symbol(_spelt(name, name.label))


def _drawn(seen: Sequence[Identifier], name: Identifier, names: Resolver) -> Term:
    """σᵥ is the deviation of v."""
    of = identifier(name.sub) if name.base == "σ" and name.sub and not name.accent else None
    if of and not of.base[1:] and of.base not in _CONSTANTS | INDICES:
        rows = (x.label for x in seen if x.base == of.base and x.label in INDICES)
        return population.deviation(Element(Name(of.base, sub=next(rows, "")), UNIT))
    is_estimate = name.accent or (name.base == "b" and name.sub)
    is_constant = name.base in _CONSTANTS and not is_estimate
    spelt = _spelt(name, name.label)
    return Symbol(spelt) if is_constant else Element(spelt, UNIT)


def _unconditional(function: Function) -> Function:
    return function._replace(apply=partial(_apply, function))


def _apply(function: Function, call: Application, names: Resolver) -> Term:
    if call.argument.kind == "given" or call.function.accent:
        raise call.argument.error("this moment needs a model")
    return function.apply(call, names)


def _looks_called(name: Identifier, following: Node | None, names: Resolver) -> bool:
    """f(a + b) and MSE(θ̂) are no products, though MSE(1 − hᵢᵢ) is one."""
    group = stem(following) if following else None
    if group is None or group.text not in ("(", "[") or name.accent == "bar" or name.power:
        return False
    is_argument = group.parts[0].kind in ("list", "given") or bool(identifier(group.parts[0]))
    if calls.is_at_number(name, group.parts[0]):
        return True
    if name.base[1:] and not STANDARD.has_word(name.base):
        return True
    if name.sub:
        return name.base in ("f", "g", "p", "F", "P", "E") or (is_argument and name.base.isascii())
    if name.base[1:] or name.accent or name.base in names.sizes:
        return name.base != "n" and is_argument
    is_function = name.base in calls.FUNCTION_LETTERS or name.base.isupper()
    is_defined = names.layers[0].has_word(name.base) and names.regression is not NO_MODEL
    return is_function and not (is_defined or names.is_variable(name.base))


def _refuse(call: Application, names: Resolver) -> NoReturn:
    name = call.function
    raise name.node.error(f"the document does not define the function {name.base}")


UNDEFINED_FUNCTION = Function(_refuse, _looks_called)
