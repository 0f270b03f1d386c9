"""From a syntax tree to a term. What the names mean is left to a subclass."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, cast

from symreg.errors import LimitError
from symreg.kernel.terms import (
    UNIT,
    Add,
    Call,
    Div,
    Fold,
    Index,
    Mul,
    Neg,
    Number,
    Operator,
    Pow,
    Product,
    Relation,
    Sum,
    Term,
    substitute,
)
from symreg.notation.calculus import Rate, rate
from symreg.notation.identifiers import Identifier, identifier, scripts, spell, split, stem
from symreg.notation.limits import Range, ranges
from symreg.notation.syntax import MAX_NESTING, Node, join

MAX_DIGITS = 1000
Items = deque[Node]


class Reader(ABC):
    """Reads one formula, or several that share their letters. Not for use by two threads."""

    def __init__(self) -> None:
        self.bound: list[str] = []  # the indices of the sums around this place
        self.free: set[str] = set()  # letters that are known to be free indices
        self._depth = 0
        self._unsettled = False  # whether a later part of the formula could change what was read

    @abstractmethod
    def words(self, run: Node) -> Sequence[str]:
        """The names in a run of letters, such as n and SSR in nSSR."""

    @abstractmethod
    def name(self, name: Identifier) -> Term:
        """What a name stands for, apart from its power."""

    @abstractmethod
    def function(self, name: Identifier, following: Node | None) -> str | None:
        """The standard name of the function that this is, if it is one."""

    @abstractmethod
    def apply(self, kind: str, function: Identifier, argument: Node) -> Term:
        """A function's value. The argument may be a list, and may have a condition."""

    @abstractmethod
    def mean(self, operand: Node, sub: Node | None) -> Term: ...

    @abstractmethod
    def derivative(self, body: Term, variable: Node) -> Term: ...

    @abstractmethod
    def limit(self, node: Node) -> Term:
        """A limit of a sum."""

    def relations(self, node: Node) -> tuple[Relation, ...]:
        """One relation for each link of a chain."""
        if node.kind != "chain":
            many = node.kind == "list"
            raise node.error(
                "give one claim at a time" if many else r"a claim needs =, \ne, < or \le"
            )
        sides = [self.whole(side) for side in node.parts[::2]]
        operators = (cast(Operator, operator.text) for operator in node.parts[1::2])
        return tuple(map(Relation, sides, operators, sides[1:]))

    def whole(self, node: Node) -> Term:
        """A term that no sum encloses."""
        term = self.term(node)
        self.free.update(index.letter for index in term.free)
        return term

    def term(self, node: Node) -> Term:
        match node.kind:
            case "sum":
                return Add(tuple(map(self.term, node.parts)))
            case "signed":
                operand = self.term(node.parts[0])
                return Neg(operand) if node.text == "-" else operand
            case "chain":
                raise node.parts[1].error("an expression is needed here, without a relation")
            case "list" | "given":
                raise node.error("one expression is needed here")
        if node.kind == "product" and (slashed := rate(node)):
            return self._derivative(node, slashed, deque())
        return self._product(deque(self.factors(node)))

    def factors(self, node: Node) -> list[Node]:
        """The items of a product, with runs of letters taken apart."""
        items = []
        for item in node.each("product"):
            word = stem(item)
            if word.kind == "accent" and word.start == word.parts[0].start:  # a combining mark
                word = word.parts[0]
            run = word.kind == "word" and len(word.text) > 1
            items += split(item, self.words(word)) if run else [item]
        return items

    def power(self, base: Term, exponent: Term) -> Term:
        return Pow(base, exponent)

    def _product(self, items: Items, until_fold: bool = False) -> Term:
        factors = [self._factor(items)]
        while items and not (until_fold and _starts_fold(items)):
            operator = items.popleft().text if items[0].kind == "operator" else ""
            if operator == "/":
                factors = [Div(_product(factors), self._denominator(items, factors))]
            elif items[0].text == "{" and items[0].unbraced().kind in ("sum", "signed"):
                raise items[0].error("braces do not show in print: use brackets")
            else:
                factors.append(self._factor(items))
        return _product(factors)

    def _denominator(self, items: Items, numerator: Sequence[Term]) -> Term:
        denominator = self._factor(items)
        if items and items[0].kind != "operator":
            average = isinstance(numerator[-1], Number) and _starts_fold(items)  # 1/n Σ
            if not average:
                raise items[0].error(
                    r"is this above or below the slash? Add brackets, or use \frac"
                )
        return denominator

    def _factor(self, items: Items) -> Term:
        """Read one factor from the front of `items`, with all that it reaches over."""
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise LimitError(f"a formula is limited to {MAX_NESTING} levels of nesting")
            return self._reach(items.popleft(), items)
        finally:
            self._depth -= 1

    def _reach(self, item: Node, items: Items) -> Term:
        if item.kind == "sign":
            operand = self._factor(items)
            return Neg(operand) if item.text == "-" else operand
        if stem(item).kind == "fold":
            return self._fold(item, items)
        if derivative := rate(item):
            return self._derivative(item, derivative, items)
        if (name := identifier(item)) is None:
            return self._shape(item)
        if kind := self.function(name, items[0] if items else None):
            return self._call(kind, name, items)
        if item.kind == "group":  # braces may hold a run of letters
            return self.term(item.parts[0])
        euler = (name.base, name.accent, name.sub) == ("e", "", None)
        if euler and name.power and name.power.kind != "number":
            return Call("exp", self.term(name.power))
        return self._raised(self.name(name), name.power)

    def _raised(self, base: Term, power: Node | None) -> Term:
        if power and power.text == "(" and len(spell(power)) == 3 and power.end - power.start == 3:
            raise power.error(
                "a superscript in brackets is no power: write an index as a subscript"
            )
        return self.power(base, self.term(power)) if power else base

    def _shape(self, node: Node) -> Term:
        marks, base = scripts(node), stem(node)
        if base.kind == "group" and base.text == "{" and base.unbraced().kind == "accent":
            base = base.unbraced()
        if (base.kind, base.text) == ("accent", "bar"):
            return self._raised(self.mean(base.parts[0], marks.get("sub")), marks.get("sup"))
        if "sub" in marks:
            raise marks["sub"].error("only a name takes a subscript")
        if marks:
            return self._raised(self.term(base), marks["sup"])
        match node.kind, node.text:
            case "number", digits if len(digits) <= MAX_DIGITS:
                return Number(Decimal(digits))
            case "number", _:
                raise LimitError(f"a number is limited to {MAX_DIGITS:,} digits")
            case "frac", _:
                return Div(*map(self.term, node.parts))
            case "root", _ if node.parts[0].text == "[":
                raise node.error("write other roots than the square root as powers")
            case "root", _:
                return Call("sqrt", self.term(node.parts[0]))
            case "group", "|":
                return Call("abs", self.term(node.parts[0]))
            case "group", _:
                return self.term(node.parts[0])
        raise node.error("a hat or tilde goes over one name")

    def _call(self, kind: str, function: Identifier, items: Items) -> Term:
        if not items or items[0].kind == "operator":
            raise function.node.error(
                f"{function.base} needs an argument, as in {function.base}(x)"
            )
        group, marks = stem(items[0].unbraced()), scripts(items[0].unbraced())
        if items[0].text == "{" and group.kind != "group":
            group, marks = items[0], {}
        if group.kind != "group" or group.text == "|":
            item = inside = self._unbracketed(items)
            marks = {}
        else:
            item, inside = items.popleft(), group.parts[0]
        if kind == "mean":
            value = self.mean(inside, marks.get("sub"))
        elif "sub" in marks:
            raise marks["sub"].error("only a name takes a subscript")
        elif "sup" in marks and kind in ("E", "ln") and _is_sum(inside):
            return self.power_of_call(function, item)
        else:
            value = self.apply(kind, function, inside)
        return self._raised(self._raised(value, function.power), marks.get("sup"))

    def power_of_call(self, function: Identifier, power: Node) -> Term:
        """E(x - μ)², which books use for both E[(x - μ)²] and (E[x - μ])²."""
        raise power.error(f"is the power inside {function.base} or outside it? Add brackets")

    def _unbracketed(self, items: Items) -> Node:
        """The argument in ln x, in ln 2πσ², or in E Σ xᵢ."""
        taken = [items.popleft()]
        while items and (name := identifier(taken[-1])) and self.function(name, items[0]):
            taken.append(items.popleft())
        whole = stem(taken[-1]).kind == "fold"
        while items and (whole or not self._stands_apart(items[0])):
            if not whole and taken[0].kind != "number":
                raise items[0].error("is this part of the function's argument? Add brackets")
            taken.append(items.popleft())
        return join("product", taken)

    def _stands_apart(self, item: Node) -> bool:
        name = identifier(item)
        return stem(item).kind in ("operator", "fold") or bool(name and self.function(name, None))

    def _derivative(self, node: Node, derivative: Rate, items: Items) -> Term:
        if derivative.body:
            term = self.term(join("product", derivative.body))
        elif items and items[0].kind != "operator":
            term = self._product(items)
        else:
            raise node.error("this derivative has nothing to act on")
        for variable in reversed(derivative.variables):
            term = self.derivative(term, variable)
        return term

    def _fold(self, sign: Node, items: Items) -> Term:
        """A sum runs to the end of its product, but a later sum that ignores it is a new factor."""
        spans = self._ranges(sign)
        doubled = not sign.parts and stem(items[0]).kind == "fold"
        if doubled and len(self._ranges(items[0])) > 1:  # ΣΣ_{i<j}
            return self._factor(items)
        outside = len(self.bound)
        self.bound += [span.over.letter for span in spans if span.over]
        try:
            body = self._product(items, until_fold=True)
            divides = bool(items) and items[0].kind == "operator" and items.popleft().text == "/"
            later = self._product(items) if items else None
        finally:
            del self.bound[outside:]
        kind = Sum if stem(sign).text == "Σ" else Product
        combine: Any = Div if divides else lambda *factors: _product(factors)
        if later is None:
            return self._bind(kind, spans, body)
        first = self._bind(kind, spans, body)
        indices = {first.index, *(span.over for span in spans)}
        if indices.isdisjoint(later.free) and not indices.isdisjoint(first.body.free):
            return combine(first, later)
        return self._bind(kind, spans, combine(body, later))

    def _ranges(self, sign: Node) -> list[Range]:
        spans = ranges(sign, self.limit, {*self.bound, *self.free})
        self._unsettled |= len(spans) > 1
        return spans

    def _bind(self, kind: type[Fold], spans: Sequence[Range], body: Term) -> Fold:
        for span in reversed(spans):
            index = span.over or self._implied(body)
            if body.free == {UNIT}:  # Σ(x - x̄)² leaves out every index
                body = self.at_index(body, index)
            body = kind(index, body, *span[1:])
        return cast(Fold, body)

    def at_index(self, body: Term, index: Index) -> Term:
        return substitute(body, {UNIT: index})

    def _implied(self, body: Term) -> Index:
        """The index of a sum without limits: i, unless the summand has just one other."""
        indices = body.free - {UNIT}
        if len(indices) > 1:
            indices = frozenset(index for index in indices if index.letter not in self.bound)
        return next(iter(indices)) if len(indices) == 1 else Index("i")


def _is_sum(node: Node) -> bool:
    return node.kind == "sum" or stem(node.each("product")[0]).kind == "fold"


def _starts_fold(items: Items) -> bool:
    return stem(items[items[0].kind == "operator"]).kind == "fold"


def _product(factors: Sequence[Term]) -> Term:
    flat = [part for f in factors for part in (f.factors if isinstance(f, Mul) else (f,))]
    return Mul(tuple(flat)) if len(flat) > 1 else flat[0]
