"""Terms: frozen expression trees that keep the author's order. Building one simplifies nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from itertools import chain, count
from typing import Any, Literal, NamedTuple, dataclass_transform

from symreg.kernel.caching import cached


class Name(NamedTuple):
    """How a quantity is written: Name("β", "hat", "1") is β̂₁. Every part is plain text."""

    base: str
    accent: Literal["", "hat", "tilde", "bar"] = ""
    sub: str = ""
    sup: str = ""


class Term:
    """A real-valued expression. Python's operators build larger ones."""

    __match_args__: tuple[str, ...] = ()

    @cached
    def fields(self) -> tuple[Any, ...]:
        return tuple([getattr(self, field) for field in self.__match_args__])

    @cached
    def children(self) -> tuple[Term, ...]:
        """The terms that this one's value depends on."""
        groups = (field if type(field) is tuple else (field,) for field in self.fields)
        return tuple([child for group in groups for child in group if isinstance(child, Term)])

    @cached
    def free(self) -> frozenset[Index]:
        """The indices that nothing in this term binds."""
        return frozenset().union(*[child.free for child in self.children])

    def map(self, change: Callable[[Term], Term]) -> Term:
        """This node with `change` applied to each term directly inside it."""

        def apply(field: Any) -> Any:
            if type(field) is tuple:
                return tuple([change(item) for item in field])
            return change(field) if isinstance(field, Term) else field

        return type(self)(*[apply(field) for field in self.fields])

    def __getitem__(self, position: Term | int) -> Term:
        """An unindexed expression at one observation: (x * y)[i] is xᵢyᵢ."""
        return _at(self, as_term(position))

    @cached
    def height(self) -> int:
        """How deeply names are nested in it."""
        return max((child.height for child in self.children), default=0) + isinstance(self, Named)

    @cached
    def has_moments(self) -> bool:
        return isinstance(self, Moment) or any(child.has_moments for child in self.children)

    @cached
    def is_of_sample(self) -> bool:
        """Whether it involves n or a sum, outside any limit."""
        if isinstance(self, Fold | Limit):
            return isinstance(self, Fold)
        return self == N or any(child.is_of_sample for child in self.children)

    @cached
    def _hash(self) -> int:
        return hash((type(self).__name__, self.fields))

    @cached
    def _kin(self) -> object:
        """Shared by terms that were found equal, so that a definition is compared only once."""
        return object()

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        if type(other) is not type(self) or self._hash != other._hash:
            return False
        if self._kin is not other._kin:
            if self.fields != other.fields:
                return False
            other.__dict__["_kin"] = self._kin
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.fields  # the cached hash holds in this process only

    def __neg__(self) -> Term:
        return Neg(self)

    def __add__(self, other: Term | int) -> Term:
        return Add((*(self.terms if isinstance(self, Add) else (self,)), as_term(other)))

    def __sub__(self, other: Term | int) -> Term:
        return self + Neg(as_term(other))

    def __mul__(self, other: Term | int) -> Term:
        return Mul((*(self.factors if isinstance(self, Mul) else (self,)), as_term(other)))

    def __truediv__(self, other: Term | int) -> Term:
        return Div(self, as_term(other))

    def __pow__(self, other: Term | int) -> Term:
        return Pow(self, as_term(other))

    def __radd__(self, other: int) -> Term:
        return as_term(other) + self

    def __rsub__(self, other: int) -> Term:
        return as_term(other) - self

    def __rmul__(self, other: int) -> Term:
        return as_term(other) * self

    def __rtruediv__(self, other: int) -> Term:
        return as_term(other) / self

    __iter__ = None  # or Python would iterate for ever through __getitem__


@dataclass_transform(frozen_default=True)
def node(cls: type) -> Any:
    return dataclass(frozen=True, eq=False)(cls)


@node
class Number(Term):
    """A number without a sign, with the decimal places that its author typed."""

    value: Decimal


@node
class Symbol(Term):
    """A real constant."""

    name: Name


@node
class Index(Term):
    """An integer that a sum binds or, where it is free, any of 1..n."""

    letter: str

    @cached
    def free(self) -> frozenset[Index]:
        return frozenset({self})


@node
class Element(Term):
    """One value of a real sequence: xᵢ, xᵢ₋₁, xₙ, or at UNIT the unindexed x."""

    name: Name
    position: Term


@node
class Named(Term):
    """An abbreviation, which carries its own definition. Only `value` has meaning.

    The other fields say how it is written: hᵢⱼ and S_xy show their `args` as a subscript,
    SE(β̂₁) as a call, and a mean under a bar. `gloss` spells it out in words.
    """

    name: Name
    value: Term
    args: tuple[Term, ...] = ()
    form: Literal["subscript", "call", "bar"] = "subscript"
    gloss: str = ""

    @cached
    def children(self) -> tuple[Term, ...]:
        return (self.value,)

    @cached
    def positions(self) -> tuple[Term, ...]:
        """The args that say which observation is meant, such as i and j in hᵢⱼ."""
        return tuple(arg for arg in self.args if _is_position(arg))

    @cached
    def free(self) -> frozenset[Index]:
        return self.value.free.union(*[position.free for position in self.positions])


@node
class Add(Term):
    terms: tuple[Term, ...]


@node
class Neg(Term):
    operand: Term


@node
class Mul(Term):
    factors: tuple[Term, ...]


@node
class Div(Term):
    numerator: Term
    denominator: Term


@node
class Pow(Term):
    base: Term
    exponent: Term


@node
class Call(Term):
    function: Literal["sqrt", "abs", "ln", "exp"]
    operand: Term


ZERO, ONE = Number(Decimal(0)), Number(Decimal(1))
N, PI = Symbol(Name("n")), Symbol(Name("π"))
# The index that is not written: one unit drawn from the population, apart from the sample.
UNIT = Index("")


@node
class Fold(Term):
    """`body` over index = lower..upper, leaving out the position `skip`."""

    index: Index
    body: Term
    lower: Term = ONE
    upper: Term = N
    skip: Term | None = None

    @cached
    def free(self) -> frozenset[Index]:
        limits = (limit.free for limit in (self.lower, self.upper, self.skip) if limit is not None)
        return (self.body.free - {self.index}).union(*limits)


@node
class Sum(Fold):
    pass


@node
class Product(Fold):
    pass


@node
class Moment(Term):
    """E, Var or Cov over the errors and, unless `conditional` on the regressors, over UNIT."""

    kind: Literal["E", "Var", "Cov"]
    operands: tuple[Term, ...]
    conditional: bool = False
    written: frozenset[Name] = frozenset()  # after the bar, if that is not X. Only for printing

    @cached
    def free(self) -> frozenset[Index]:
        free = frozenset().union(*[operand.free for operand in self.operands])
        return free if self.conditional else free - {UNIT}


@node
class Derivative(Term):
    """By a symbol, a power of one (σ²) or a Named; `held` are other Nameds that stay fixed."""

    body: Term
    variable: Term
    held: tuple[Term, ...] = ()

    @property
    def varied(self) -> Term:
        """What everything moves with: σ for a derivative by σ², and s² for one by s."""
        match self.variable:
            case Pow(inner) | Named(value=Call("sqrt", Named() as inner)):
                return inner
        return self.variable


@node
class KroneckerDelta(Term):
    """The Kronecker delta: 1 if two positions are the same, and otherwise 0."""

    first: Term
    second: Term


@node
class Limit(Term):
    """As n grows: the limit in probability, or the mean or the variance of a normal limit."""

    kind: Literal["plim", "mean", "variance"]
    operand: Term


@node
class Distribution(Term):
    """What stands after ∼ or →d. The parameters of a normal one are its mean and variance."""

    family: Literal["normal", "chi-squared", "t", "F"]
    parameters: tuple[Term, ...]


@node
class Collection(Term):
    """The numbers that stand after ∈, or the variables on one side of ⊥."""

    members: tuple[Term, ...]


Comparison = Literal["=", "!=", "<", "<=", ">", ">="]
Operator = Literal[Comparison, "∼", "→d", "∈", "⊥"]


@dataclass(frozen=True)
class Relation:
    left: Term
    operator: Operator
    right: Term

    @property
    def sides(self) -> tuple[Term, Term]:
        return self.left, self.right

    @property
    def free(self) -> frozenset[Index]:
        return self.left.free | self.right.free

    def map(self, change: Callable[[Term], Term]) -> Relation:
        return Relation(change(self.left), self.operator, change(self.right))


@lru_cache(maxsize=1024)
def _at(term: Term, position: Term) -> Term:
    return substitute(term, {UNIT: position})


def _is_position(term: Term) -> bool:
    return not isinstance(term, Element | Named) and all(map(_is_position, term.children))


def as_term(value: Term | int | Fraction) -> Term:
    if isinstance(value, Term):
        return value
    if value < 0:
        return Neg(as_term(-value))
    whole = Number(Decimal(value.numerator))
    return whole if value.denominator == 1 else whole / value.denominator


def add(terms: Iterable[Term]) -> Term:
    """The sum of the terms that are not 0."""
    kept = tuple(term for term in terms if term != ZERO)
    return Add(kept) if len(kept) > 1 else kept[0] if kept else ZERO


def multiply(*factors: Term) -> Term:
    """One flat product of the factors that are not 1."""
    groups = (factor.factors if isinstance(factor, Mul) else (factor,) for factor in factors)
    kept = tuple(factor for group in groups for factor in group if factor != ONE)
    return Mul(kept) if len(kept) > 1 else kept[0] if kept else ONE


def walk(*terms: Term, stop: type | tuple[type, ...] = ()) -> Iterator[Term]:
    """Each distinct subterm once, outermost first, through the definitions of names.

    It does not look inside a term of the kind `stop`.
    """
    seen, pending = set(), list(reversed(terms))
    while pending:
        if (term := pending.pop()) not in seen:
            seen.add(term)
            yield term
            pending.extend(() if isinstance(term, stop) else reversed(term.children))


def sequences(*terms: Term) -> frozenset[Name]:
    return frozenset(part.name for part in walk(*terms) if isinstance(part, Element))


def rewrite(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """Replace each outermost subterm for which the rule gives something. It must bind nothing."""
    done: dict[Term, Term] = {}

    def visit(part: Term) -> Term:
        if part not in done:
            result = rule(part) or part.map(visit)
            done[part] = part if result == part else result  # which is quickest to compare
        return done[part]

    return visit(term)


def position_in(term: Term, variable: Term) -> Term | None:
    """The position at which a term is an unindexed variable, such as y or ln y, if it is."""
    if type(term) is not type(variable):
        return None
    first = next((part for part in walk(term) if isinstance(part, Element)), None)
    return first.position if first and variable[first.position] == term else None


def fresh_index(*terms: Term) -> Index:
    """The first of i, j, k ... that is free in none of the terms."""
    letters = chain("ijklm", (f"i{number}" for number in count(1)))
    return next(i for i in map(Index, letters) if all(i not in term.free for term in terms))


def substitute(term: Term, values: Mapping[Any, Term]) -> Term:
    """Replace subterms all at once. A bound index is never replaced and never captures."""
    outgoing = frozenset().union(*[old.free for old in values])
    all_indexed = all(old.free for old in values)
    incoming = frozenset().union(*[part.free for pair in values.items() for part in pair])
    done: dict[Term, Term] = dict(values)

    def visit(term: Term) -> Term:
        if term not in done:
            untouched = all_indexed and term.free.isdisjoint(outgoing)
            done[term] = term if untouched else rebuild(term)
        return done[term]

    def rebuild(term: Term) -> Term:
        if isinstance(term, Fold):
            if term.index in incoming:
                index = fresh_index(term.body, *incoming)
                body = substitute(term.body, {term.index: index})
                term = dataclasses.replace(term, index=index, body=body)
        elif isinstance(term, Moment) and UNIT in values and not term.conditional:
            return substitute(term, {old: new for old, new in values.items() if old != UNIT})
        return term.map(visit)

    return visit(term)
