"""From a syntax tree to a term: how far each sum, function and slash reaches.

This reads structure alone. What a name means is asked of `Names`.
"""

from collections import deque
from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import NamedTuple, Protocol, cast

from symreg.errors import LimitError
from symreg.kernel.terms import (
    UNIT,
    Add,
    Call,
    Div,
    Fold,
    Index,
    Limit,
    Mul,
    Name,
    Named,
    Neg,
    Number,
    Pow,
    Product,
    Sum,
    Term,
    as_term,
    walk,
)
from symreg.notation.calculus import Rate, rate
from symreg.notation.identifiers import Identifier, barred, identifier, scripts, spell, split, stem
from symreg.notation.limits import Range, ranges
from symreg.notation.syntax import MAX_NESTING, Node, join, product_of

MAX_DIGITS = 1000
_ABOVE_OR_BELOW = r"is this above or below the slash? Add brackets, or use \frac"
Items = deque[Node]


class Scope(NamedTuple):
    """What surrounds one place in a formula."""

    free: frozenset[str] = frozenset()  # the indices that the formula leaves free somewhere
    has_unindexed: bool = False  # whether it has a variable with no index outside every sum
    bound: frozenset[str] = frozenset()  # the indices of the sums around this place
    averaging: bool = False  # whether this is under a bar, or in a subscript such as that of S_xy
    depth: int = 0

    def deeper(self) -> "Scope":
        if self.depth >= MAX_NESTING:
            raise LimitError(f"a formula is limited to {MAX_NESTING} levels of nesting")
        return Scope(self.free, self.has_unindexed, self.bound, self.averaging, self.depth + 1)


class Application(NamedTuple):
    """A function with its argument, which may be a list and may have a condition."""

    function: Identifier
    argument: Node
    brackets: Node | None = None  # the argument with its brackets and their scripts
    sub: Node | None = None
    power: Node | None = None
    following: Node | None = None  # the next factor


class Names(Protocol):
    """The meanings of names, at one place in a formula."""

    @property
    def scope(self) -> Scope: ...

    def within(self, scope: Scope) -> "Names": ...

    def words(self, run: Node) -> Sequence[str]:
        """The names in a run of letters, such as n and SSR in nSSR."""

    def value(self, name: Identifier) -> Term:
        """What a name stands for, apart from its power."""

    def function(
        self, name: Identifier, following: Node | None
    ) -> Callable[[Application], Term] | None:
        """The function that a name is, if it is one in front of what follows it."""

    def operator(self, key: str, application: Application) -> Term:
        """The value of a function that is written as a sign: "mean" for a bar, "∂" ..."""

    def limit(self, node: Node) -> Term:
        """A limit of a sum."""


def expression(node: Node, names: Names) -> Term:
    match node.kind:
        case "sum":
            return Add(tuple(expression(part, names) for part in node.parts))
        case "signed":
            operand = expression(node.parts[0], names)
            return Neg(operand) if node.text == "-" else operand
        case "chain":
            raise node.parts[1].error("an expression is needed here, without a relation")
        case "list" | "given":
            raise node.error("one expression is needed here")
    if node.kind == "product" and (slashed := rate(node)):
        return _derivative(node, slashed, deque(), names)
    return _product(deque(factors(node, names.words)), names)


def factors(node: Node, words: Callable[[Node], Sequence[str]]) -> list[Node]:
    """The items of a product, with runs of letters taken apart."""
    items = []
    for item in node.each("product"):
        word = stem(item)
        if word.kind == "accent" and word.start == word.parts[0].start:  # a combining mark
            word = word.parts[0]
        is_run = word.kind == "word" and len(word.text) > 1
        items += split(item, words(word)) if is_run else [item]
    return items


def raised(base: Term, power: Node | None, names: Names) -> Term:
    """A term to a power, if there is one. s² and R² are names, and not squares of roots."""
    if power is None:
        return base
    if power.text == "(" and len(spell(power)) == 3 and power.end - power.start == 3:
        raise power.error("a superscript in brackets is no power: write an index as a subscript")
    exponent = expression(power, names)
    match base:
        case Named(value=Call("sqrt", Named(Name(sup="2")) as square)) if exponent == as_term(2):
            return square
    return Pow(base, exponent)


def unindexed(term: Term) -> bool:
    """Whether a variable in a term has no index, as x and ŷ have not."""
    if UNIT not in term.free:
        return False
    if isinstance(term, Named):
        return bool(term.args)
    return term == UNIT or any(map(unindexed, term.children))


def new_draws(term: Term) -> list[Named]:
    """The names in a term for a new observation, such as y₀: they vary, yet take no index."""
    parts = walk(term, stop=Named)
    return [
        part for part in parts if isinstance(part, Named) and UNIT in part.free and not part.args
    ]


# Products


def _product(items: Items, names: Names, until_fold: bool = False) -> Term:
    terms = [_factor(items, names)]
    while items and not (until_fold and _starts_fold(items)):
        operator = items.popleft().text if items[0].kind == "operator" else ""
        if operator == "/":
            terms = [Div(_multiplied(*terms), _denominator(items, terms[-1], names))]
        elif items[0].text == "{" and items[0].unbraced().kind in ("sum", "signed"):
            raise items[0].error("braces do not show in print: use brackets")
        else:
            terms.append(_factor(items, names))
    return _multiplied(*terms)


def _multiplied(*terms: Term) -> Term:
    flat = [part for term in terms for part in (term.factors if isinstance(term, Mul) else (term,))]
    return Mul(tuple(flat)) if len(flat) > 1 else flat[0]


def _denominator(items: Items, numerator: Term, names: Names) -> Term:
    last, is_fold, count = items[-1], _starts_fold(items), len(items)
    denominator = _factor(items, names)
    match denominator:
        case Limit(_, Mul() | Div()) if count - len(items) > 2:  # a / plim b · c
            raise last.error(_ABOVE_OR_BELOW)
    if is_fold:
        _check_fold_below_slash(denominator, last)
    if items and items[0].kind != "operator":
        is_average = isinstance(numerator, Number) and _starts_fold(items)  # 1/n Σ
        if not is_average:
            raise items[0].error(_ABOVE_OR_BELOW)
    return denominator


def _check_fold_below_slash(term: Term, last: Node) -> None:
    """In a / Σxᵢ² · x̄, a last factor without the index may be meant to stand outside."""
    indices = set()
    while isinstance(term, Fold):
        indices.add(term.index)
        term = term.body
    if isinstance(term, Mul | Div) and indices.isdisjoint(term.children[-1].free):
        raise last.error(_ABOVE_OR_BELOW)


def _factor(items: Items, outer: Names) -> Term:
    """Read one factor from the front of `items`, with all that it reaches over."""
    names = outer.within(outer.scope.deeper())
    item = items.popleft()
    if item.kind == "sign":
        operand = _factor(items, names)
        return Neg(operand) if item.text == "-" else operand
    if stem(item).kind == "fold":
        return _fold(item, items, names)
    if item.kind == "function":
        if not items:  # as under a power
            raise item.error(f"{item.text} needs something to act on")
        return _limit(items, names)
    if derivative := rate(item):
        return _derivative(item, derivative, items, names)
    name = identifier(item)
    head = name or barred(item)
    if head and (function := names.function(head, items[0] if items else None)):
        return function(_application(head, items, names))
    if name is None:
        return _compound(item, names)
    if item.kind == "group":  # braces may hold a run of letters
        return expression(item.parts[0], names)
    return _power_of_name(name, names)


def _power_of_name(name: Identifier, names: Names) -> Term:
    if name.power and name.power.kind != "number" and name.is_bare and name.base == "e":
        return Call("exp", expression(name.power, names))
    return raised(names.value(name), name.power, names)


def _compound(node: Node, names: Names) -> Term:
    """A factor that is neither a name nor an operator."""
    marks, base = scripts(node), stem(node)
    if base.kind == "group" and base.text == "{" and base.unbraced().kind == "accent":
        base = base.unbraced()
    if (base.kind, base.text) == ("accent", "bar"):
        bar = Identifier(node, "mean")
        mean = Application(bar, base.parts[0], None, marks.get("sub"), marks.get("sup"))
        return names.operator("mean", mean)
    if "sub" in marks:
        raise marks["sub"].error("only a name takes a subscript")
    if node.kind in ("regression", "without"):
        return names.operator(node.kind, Application(Identifier(node, node.kind), node))
    if marks:
        return raised(expression(base, names), marks["sup"], names)
    match node.kind, node.text:
        case "number", digits if len(digits) <= MAX_DIGITS:
            return Number(Decimal(digits))
        case "number", _:
            raise LimitError(f"a number is limited to {MAX_DIGITS:,} digits")
        case "frac", _:
            return Div(*(expression(part, names) for part in node.parts))
        case "root", _ if node.parts[0].text == "[":
            raise node.error("write other roots than the square root as powers")
        case "root", _:
            return Call("sqrt", expression(node.parts[0], names))
        case "group", "|":
            return Call("abs", expression(node.parts[0], names))
        case "group", _:
            return expression(node.parts[0], names)
    raise node.error("a hat or tilde goes over one name")


# Functions


def _application(function: Identifier, items: Items, names: Names) -> Application:
    if not items or items[0].kind == "operator":
        raise function.node.error(f"{function.base} needs an argument, as in {function.base}(x)")
    group, marks = stem(items[0].unbraced()), scripts(items[0].unbraced())
    if items[0].text == "{" and group.kind != "group":
        group, marks = items[0], {}
    if marks and group.kind == "regression" and group.parts[0].kind == "group":
        raise items[0].error("put the formula inside the brackets, after its statistic")
    if group.kind != "group" or group.text == "|":
        return Application(function, _unbracketed(items, names))
    brackets, sub, power = items.popleft(), marks.get("sub"), marks.get("sup")
    return Application(function, group.parts[0], brackets, sub, power, items[0] if items else None)


def _unbracketed(items: Items, names: Names) -> Node:
    """The argument in ln x, in ln 2πσ², or in E Σ xᵢ."""
    taken = [items.popleft()]
    while items and (name := identifier(taken[-1])) and names.function(name, items[0]):
        taken.append(items.popleft())
    takes_rest = stem(taken[-1]).kind == "fold"
    while items and (takes_rest or not _ends_argument(items[0], names)):
        if not takes_rest and taken[0].kind != "number":
            raise items[0].error("is this part of the function's argument? Add brackets")
        taken.append(items.popleft())
    return product_of(taken)


def _ends_argument(item: Node, names: Names) -> bool:
    name = identifier(item)
    return stem(item).kind in ("operator", "fold") or bool(name and names.function(name, None))


def _limit(items: Items, names: Names) -> Term:
    """plim runs to the end of its product, or to the next plim."""
    ends = (k for k, item in enumerate(items) if k and item.kind == "function")
    end = next(ends, len(items))
    if items[end - 1].kind == "operator":
        end -= 1
    return Limit("plim", _product(deque([items.popleft() for _ in range(end)]), names))


def _derivative(node: Node, derivative: Rate, items: Items, names: Names) -> Term:
    """The arguments of "∂" are the body and then the variables."""
    body = list(derivative.body)
    if not body:
        body += items
        items.clear()
    if not body or body[0].kind == "operator":
        raise node.error("this derivative has nothing to act on")
    arguments = join("list", [join("product", body), *derivative.variables])
    return names.operator("∂", Application(Identifier(node, "∂"), arguments))


# Sums and products over an index


def _starts_fold(items: Items) -> bool:
    first = items[1] if items[0].kind == "operator" else items[0]
    return stem(first).kind == "fold"


def _fold(sign: Node, items: Items, names: Names) -> Term:
    """A sum runs to the end of its product, but a later sum that ignores it is a new factor."""
    scope, last = names.scope, items[-1]
    spans = _ranges(sign, names)
    if not sign.parts and stem(items[0]).kind == "fold" and len(_ranges(items[0], names)) > 1:
        return _factor(items, names)  # ΣΣ_{i<j}
    while not sign.parts and (items[0].kind, items[0].text) == (sign.kind, sign.text):
        spans += _ranges(items.popleft(), names)  # ΣΣ
    named = {span.over.letter for span in spans if span.over}
    inside = names.within(scope._replace(bound=scope.bound | named))
    body = _product(items, inside, until_fold=True)
    first = _bind(sign, spans, body, scope)
    if not items:
        return first
    divides = items[0].kind == "operator" and items.popleft().text == "/"
    later = _product(items, inside)
    if divides:
        _check_fold_below_slash(later, last)
    combine: Callable[[Term, Term], Term] = Div if divides else _multiplied
    indices = {first.index, *(span.over for span in spans)}
    if indices.isdisjoint(later.free) and not indices.isdisjoint(first.body.free):
        return combine(first, later)
    return _bind(sign, spans, combine(body, later), scope)


def _ranges(sign: Node, names: Names) -> list[Range]:
    return ranges(sign, names.limit, names.scope.bound | names.scope.free)


def _bind(sign: Node, spans: Sequence[Range], body: Term, scope: Scope) -> Fold:
    kind = Sum if stem(sign).text == "Σ" else Product
    for outer, span in reversed(list(enumerate(spans))):
        index = span.over or _implied_index(sign, body, scope, outer)
        if unindexed(body):
            body = _with_index(sign, body, index, scope)
        body = kind(index, body, *span[1:])
    return cast(Fold, body)


def _implied_index(sign: Node, body: Term, scope: Scope, outer_signs: int) -> Index:
    """The index of a sum without limits: the summand's only one, or that not used elsewhere."""
    letters = {index.letter for index in body.free - {UNIT}}
    unused = letters if len(letters) <= 1 else letters - scope.bound - scope.free
    if len(letters) > 1 and not 0 < len(unused) <= 1 + outer_signs:
        choices = " or ".join(rf"\sum_{letter}" for letter in sorted(letters))
        raise sign.error(f"which index does this run over? Write {choices}")
    return Index(max(unused, default="i"))


def _with_index(sign: Node, body: Term, index: Index, scope: Scope) -> Term:
    """Σ(x − x̄)² leaves out every index. In Σ(xᵢ − x)², x is one point if it is so elsewhere."""
    if body.free == {UNIT} and not new_draws(body):
        return body[index]
    if not scope.has_unindexed:
        raise sign.error("this sum has a variable with no index among others: give it an index")
    return body
