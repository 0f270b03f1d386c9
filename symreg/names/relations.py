"""The links of a claim: comparisons, limits, laws, membership of a set, and independence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, cast

from symreg.kernel.terms import (
    UNIT,
    Add,
    Collection,
    Distribution,
    Div,
    Limit,
    Mul,
    Neg,
    Operator,
    Pow,
    Relation,
    Term,
    add,
    multiply,
    sequences,
    substitute,
    walk,
)
from symreg.model.population import in_population
from symreg.names.calls import bracketed
from symreg.names.observations import conditioned
from symreg.names.resolver import ANY, Function, Layer, Resolver
from symreg.notation.identifiers import Identifier
from symreg.notation.reader import Application
from symreg.notation.syntax import Node, join

Family = Literal["normal", "chi-squared", "t", "F"]
_FAMILIES: dict[str, Family] = {
    **dict.fromkeys(("N", "𝒩", "Normal", "NID"), "normal"),
    "χ": "chi-squared",
    "t": "t",
    "F": "F",
}
_PARAMETERS = {"normal": 2, "chi-squared": 1, "t": 1, "F": 2}
_LAWS = r"write a law as N(m, v), \chi^2_d, t_d or F_{a,b}"
_IID = ("iid", "IID", "i.i.d.", "i.i.d")


def links(node: Node, names: Resolver) -> tuple[Relation, ...]:
    """One relation for each link of a chain."""
    *more, last = node.each("list")
    if more and [each.text for each in last.each("chain")[1::2]] == ["∈"]:  # x, z ∈ {0, 1}
        members = (*more, last.parts[0])
        return tuple(_link(member, *last.parts[1:], names=names) for member in members)
    if moments := as_moments(node):
        return tuple(link for each in moments for link in links(each, names))
    if node.kind != "chain":
        raise node.error("give one claim at a time" if more else r"a claim needs =, \ne, < or \le")
    for sign in node.parts[1:-2:2]:
        if sign.text in ("∼", "→d", "∈"):
            raise sign.error("a law or a set ends a claim: give what follows as another claim")
    places = range(0, len(node.parts) - 1, 2)
    return _beside_limits([_link(*node.parts[at : at + 3], names=names) for at in places])


def _beside_limits(chain: Sequence[Relation]) -> tuple[Relation, ...]:
    """Where a chain has a limit, a moment of one row, such as E[xᵢ²], is the population's."""
    sides = [side for link in chain for side in link.sides]
    if chain[-1].operator != "→d" and not any(isinstance(x, Limit) for x in walk(*sides)):
        return tuple(chain)
    return tuple(link.map(partial(in_population, variables=sequences(*sides))) for link in chain)


def _link(*parts: Node, names: Resolver) -> Relation:
    left, sign, right = parts
    match sign.text:
        case "→":
            raise sign.error(
                r"say which limit this is: \xrightarrow{p} in probability, or \xrightarrow{d} in "
                "distribution"
            )
        case "→p":
            return Relation(Limit("plim", names.read(left)), "=", names.read(right))
        case "∼" | "→d" as operator:
            subject, *condition = left.each("given")
            terms = (names.read(subject),)
            (statistic,) = conditioned(terms, condition[0], names)[0] if condition else terms
            statistic, law = _solved(statistic, _law(right, names), right)
            return Relation(statistic, operator, law)
        case "∈" if right.kind == "set":
            return Relation(names.read(left), "∈", Collection(tuple(map(names.read, right.parts))))
        case "∈":
            raise right.error(r"list the values, as in \{0, 1\}, or write inequalities")
        case "⊥":
            return _independence(left, right, names)
    return Relation(names.read(left), cast(Operator, sign.text), names.read(right))


def _independence(left: Node, right: Node, names: Resolver) -> Relation:
    """It is of the population, so vᵢ ⊥ wᵢ says what v ⊥ w does."""
    groups = [(bracketed(side) if side.kind == "group" else None) or side for side in (left, right)]
    first, second = (tuple(map(names.read, group.each("list"))) for group in groups)
    stated = Relation(Collection(first), "⊥", Collection(second))
    if len(stated.free) != 1 or not all(term.free for term in (*first, *second)):
        raise join("list", [left, right]).error(
            r"independence is between variables, as in v \perp w: for two observations, write "
            "their covariance"
        )
    return stated.map(lambda side: substitute(side, dict.fromkeys(stated.free, UNIT)))


# Laws


def as_moments(chain: Node) -> list[Node]:
    """u ∼ iid(0, σ²) names no law, but gives a mean and a variance."""
    if chain.kind != "chain" or [sign.text for sign in chain.parts[1::2]] != ["∼"]:
        return []
    subject, sign, law = chain.parts
    *word, pair = law.each("product")
    values = pair.parts[0].each("list") if pair.kind == "group" else ()
    if len(values) != 2 or any(each.text not in _IID for each in word):
        return []
    equals = sign._replace(text="=")
    moments = (moment_of(kind, subject) for kind in ("E", "Var"))
    return [join("chain", [x, equals, value]) for x, value in zip(moments, values, strict=True)]


def moment_of(kind: str, subject: Node) -> Node:
    function = subject._replace(kind="word", text=kind, parts=(), bold=False)
    return join("product", [function, join("group", [subject], "[")])


def _law(node: Node, names: Resolver) -> Term:
    """An expression in which N, χ, t and F with their parameters are distributions."""
    first, *rest = node.each("product")
    if rest and first.text in _IID:
        node = join("product", rest)

    def called(call: Application, _: Resolver) -> Term:
        return _distribution(call.function, call.argument, call.power, names)

    layer = Layer(
        {key + ANY: partial(_subscripted, names) for key in ("χ", "t", "F")},
        dict.fromkeys(_FAMILIES, Function(called, _has_parameters)),
    )
    return replace(names, layers=(layer, *names.layers)).read(node)


def _has_parameters(name: Identifier, following: Node | None, names: Resolver) -> bool:
    return not name.sub and bracketed(following) is not None


def _subscripted(names: Resolver, name: Identifier, _: Resolver) -> Term | None:
    return name.sub and _distribution(name, bracketed(name.sub) or name.sub, None, names)


def _distribution(name: Identifier, listed: Node, power: Node | None, names: Resolver) -> Term:
    family, parameters = _FAMILIES[name.base], listed.each("list")
    square = "2" if family == "chi-squared" else None
    is_marked = name.accent or name.tag or power or (name.power and name.power.text) != square
    if is_marked or len(parameters) != _PARAMETERS[family]:
        raise name.node.error(_LAWS)
    return Distribution(family, tuple(map(names.read, parameters)))


def _solved(statistic: Term, law: Term, node: Node) -> tuple[Term, Distribution]:
    """SSR ∼ σ²χ² as SSR/σ² ∼ χ², and likewise for a divisor or a shift."""
    match law:
        case Distribution():
            return statistic, law
        case Pow(Distribution("chi-squared") as inner):  # the 2 of χ²
            return statistic, inner
        case Neg(inner):
            return _solved(-statistic, inner, node)
        case Div(inner, divisor) if not _has_law(divisor):
            return _solved(multiply(divisor, statistic), inner, node)
        case Mul(factors):
            inner, rest = _parted(factors, node)
            return _solved(statistic / multiply(*rest), inner, node)
        case Add(terms):
            inner, rest = _parted(terms, node)
            return _solved(statistic - add(rest), inner, node)
    raise node.error(_LAWS)


def _parted(terms: Sequence[Term], node: Node) -> tuple[Term, list[Term]]:
    """The one term with a distribution, and the others."""
    laws = list(filter(_has_law, terms))
    if len(laws) != 1:
        raise node.error(_LAWS)
    return laws[0], [term for term in terms if term not in laws]


def _has_law(term: Term) -> bool:
    return any(isinstance(part, Distribution) for part in walk(term))
