"""Which letters a setup makes variables, and which standard names it makes constants."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from symreg.errors import SymregError
from symreg.kernel.terms import UNIT, Element, Moment, Name, Named, Symbol, Term, sequences, walk
from symreg.names.calls import bracketed
from symreg.names.qualifiers import parsed
from symreg.names.resolver import ANY, Layer, Resolver, Variable
from symreg.names.roles import DRAWN, Roles
from symreg.names.standard import MOMENTS
from symreg.names.textbooks import ONE_ERROR
from symreg.notation.calculus import rate
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.limits import INDICES
from symreg.notation.reader import new_draws
from symreg.notation.syntax import Node, parse

_ERRORS = frozenset("uε")


def written_variables(claims: Sequence[Node], given: Sequence[Node], names: Resolver) -> set[str]:
    """The letters that are variables by where they stand. A star is part of the letter."""
    alone = [each for tree in (*claims, *given) for node in tree.walk() for each in _listed(node)]
    for tree in given:
        alone += [
            each for inside in _moments(tree) for each in inside.each("given")[0].each("list")
        ]
        if [sign.text for sign in tree.each("chain")[1::2]] == ["∼"]:
            alone.append(tree.parts[0])
    found = {_letter(name) for name in map(identifier, alone) if name and _is_letter(name)}
    for tree in (*claims, *given):
        starred = (name for name in _identifiers(tree) if name.tag == "*")
        found |= {_letter(name) for name in starred if name.label in INDICES}
    for tree in filter(_has_error_term, given):  # y = β₀ + β₁x + γz + u
        if not any(name.label in INDICES for name in _identifiers(tree)):
            letters = (name for name in _identifiers(tree) if _is_letter(name))
            found |= {_letter(name) for name in letters if name.base in DRAWN or name.tag}
    return found - names.sizes


def drawn_variables(terms: Sequence[Term], trees: Sequence[Node], roles: Roles) -> set[str]:
    """The letters that were read as constants, and yet are inside a moment of the population."""
    operands = [
        operand
        for part in walk(*(term for term in terms if term.has_moments))
        if isinstance(part, Moment) and all(map(_is_of_population, part.operands))
        for operand in part.operands
    ]
    defining = _constants(walk(*operands)) - roles.beside_indices  # the v of q = x + v
    found = (_constants(walk(*operands, stop=Named)) | defining) & (DRAWN | roles.sequences)
    values = (name for tree in trees for name in (*_condition_values(tree), *varied(tree)))
    return found and found - {name.base for name in values}


def varied(tree: Node) -> Iterator[Identifier]:
    """The names by which a formula differentiates."""
    for node in tree.walk():
        with suppress(NotationError):
            if derivative := rate(node):
                yield from filter(None, map(identifier, derivative.variables))


def constant_layer(given: Sequence[Node], names: Resolver) -> Layer:
    """The β₂ of a true equation with more terms than the model, and the ρ of correlated errors."""
    constants = set()
    for tree in given:
        written = [name for name in _identifiers(tree) if not (name.accent or name.tag)]
        if _has_error_term(tree) or _is_about(tree, _responses(names)):
            constants |= {Name("β", sub=name.label) for name in written if _is_extra(name, names)}
        has_rho = any(name.base == "ρ" and name.is_bare for name in written)
        observed = {name.base for name in written if name.sub}
        if has_rho and (_mentions(tree, _ERRORS) or observed & _responses(names)):
            constants.add(Name("ρ"))

    def meaning(name: Identifier, _: Resolver) -> Term | None:
        constant = Name(name.base, sub=name.label, sup=name.tag)
        return Symbol(constant) if constant in constants else None

    return Layer({constant.base + ANY: meaning for constant in constants})


def noise_layer(given: Sequence[Node], names: Resolver) -> Layer:
    """In x = w + e, the e is a variable of its own if the model's error has another letter."""
    equations = list(filter(_noise, given))
    of_response = (_noise(tree) for tree in equations if _is_about(tree, _responses(names)))
    of_error = (identifier(tree.parts[0]) for tree in equations)
    errors = {name.base for name in (*of_response, *of_error) if name} & _ERRORS
    others = {name.base for name in map(_noise, equations) if name and errors} - errors
    has_both = any(_mentions(x, frozenset("u")) and _mentions(x, frozenset("ε")) for x in given)
    if names.regression.error.name.base in others or len(errors) > 1 or (has_both and not others):
        raise SymregError(ONE_ERROR)
    return Layer({each + ANY: Variable(_own_variable) for each in others})


def _own_variable(name: Identifier, names: Resolver) -> Term:
    return names.free_letter(name) if name.sub else Element(Name(name.base), UNIT)


def _noise(tree: Node) -> Identifier | None:
    """The u, ε or e that is added last in an equation for one variable."""
    match tree:
        case Node("chain", _, (left, Node(text="="), Node("sum", _, (*_, last)))):
            has_estimate = any(name.accent for name in _identifiers(tree))
            name = identifier(last.parts[0]) if identifier(left) and not has_estimate else None
            return name if name and name.base in "uεe" and not name.power else None
    return None


def restates_model(hypothesis: Node, names: Resolver) -> bool:
    """Whether it may give the response or the error another equation, mean or variance."""
    if not _is_about(hypothesis, _ERRORS | _responses(names)):
        return False
    return any(name.base not in ("σ", "N") for name in _identifiers(hypothesis.parts[2]))


def _identifiers(node: Node) -> Iterator[Identifier]:
    """The names in a formula, apart from those in subscripts and under bars."""
    if name := identifier(node):
        yield name
    elif (node.kind, node.text) != ("accent", "bar"):
        for part in node.parts[:1] if node.kind == "sub" else node.parts:
            yield from _identifiers(part)


def _is_letter(name: Identifier) -> bool:
    return len(name.base) == 1 and not (name.accent or name.sub or name.power)


def _letter(name: Identifier) -> str:
    return name.base + name.tag


def _mentions(node: Node, letters: frozenset[str]) -> bool:
    return any(name.base in letters and not name.accent for name in _identifiers(node))


def _responses(names: Resolver) -> frozenset[str]:
    return frozenset({"y", "Y", *(name.base for name in sequences(names.regression.y))})


def _is_about(tree: Node, letters: frozenset[str]) -> bool:
    """Whether it is an equation or a law with one of the letters on its left, in no sum."""
    if tree.kind != "chain" or tree.parts[1].text not in ("=", "∼"):
        return False
    return _mentions(tree.parts[0], letters) and all(n.kind != "fold" for n in tree.parts[0].walk())


def _has_error_term(tree: Node) -> bool:
    """Whether it is an equation for one variable, with the error in it."""
    if tree.kind != "chain" or tree.parts[1].text != "=" or any(_moments(tree)):
        return False
    return _mentions(tree, _ERRORS)


def _is_extra(name: Identifier, names: Resolver) -> bool:
    try:
        if name.base == "β":
            names.look_up(name)
    except CoefficientError:
        return name.label not in INDICES
    return False


def _moments(tree: Node) -> Iterator[Node]:
    """What is inside the brackets of each E, Var, Cov and the like."""
    for node in tree.walk():
        for function, following in pairwise(node.each("product")):
            if stem(function).text in MOMENTS and (inside := bracketed(following)):
                yield inside


def _listed(node: Node) -> Iterator[Node]:
    """What this node lists as variables, in a model formula, after a bar or beside ⊥."""
    if node.kind == "formula":
        with suppress(SymregError):
            yield from map(parse, parsed(node).columns)
    elif node.kind == "given":
        yield from node.parts[1].each("list")
    elif node.kind == "chain" and any(sign.text == "⊥" for sign in node.parts[1::2]):
        for side in node.parts[::2]:
            yield from (bracketed(side) or side).each("list")


def _condition_values(tree: Node) -> Iterator[Identifier]:
    """The z of E[y | x = z]."""
    conditions = (node.parts[1] for node in tree.walk() if node.kind == "given")
    for part in (part for condition in conditions for part in condition.each("list")):
        for value in part.each("chain")[2:]:
            yield from _identifiers(value)


def _is_of_population(term: Term) -> bool:
    return term.free <= {UNIT} and not (term.is_of_sample or new_draws(term))


def _constants(terms: Iterator[Term]) -> set[str]:
    symbols = (term.name for term in terms if isinstance(term, Symbol))
    return {name.base for name in symbols if name == Name(name.base)}
