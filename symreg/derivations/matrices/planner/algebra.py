"""School algebra on matrix terms, in which every name, inverse, trace and moment is opaque."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, reduce
from typing import Any, NamedTuple, TypeVar, cast

from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices import shapes
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, ZERO, Term

MAX_SUMMANDS = 40  # nobody reads a longer line
MAX_POWER = 4  # that is written out as a product
_LEAVES = (t.Named, m.Matrix, m.Zero, m.Identity, m.Ones, m.UnitVector, m.Omission, m.Selector)
Word = tuple[Term, ...]

F = TypeVar("F", bound=Callable[..., Any])
_CACHES: list[Any] = []


def remembered(function: F) -> F:
    _CACHES.append(cached := cache(function))
    return cast("F", cached)


def forget() -> None:
    """Before each question. The terms of earlier ones would slow every comparison."""
    for each in _CACHES:
        each.cache_clear()


class _Shapes(shapes.Shapes):
    def of(self, term: Term) -> shapes.Shape:
        return shape(term)


@remembered
def shape(term: Term) -> shapes.Shape:
    return _Shapes()._shape(term)


@remembered
def _shared(term: Term) -> Term:
    """One object for equal terms, which are then compared at a glance. It doubles the speed."""
    return term


@remembered
def is_number(term: Term) -> bool:
    return shape(term) == shapes.SCALAR


@remembered
def _is_column(term: Term) -> bool:
    return shape(term).columns == ONE


@remembered
def _is_row(term: Term) -> bool:
    return shape(term).rows == ONE


def is_square(term: Term) -> bool:
    rows, columns = shape(term)
    return shapes.count(rows) == shapes.count(columns)


def zero(like: Term) -> Term:
    return ZERO if is_number(like) else m.Zero(*shape(like))


def identity(size: Term) -> Term:
    return ONE if size == ONE else m.Identity(size)


def product(*factors: Term) -> Term:
    return _shared(t.Mul(factors)) if factors[1:] else factors[0] if factors else ONE


def factors(term: Term) -> Word:
    return term.factors if isinstance(term, t.Mul) else (term,)


def inside(term: Term, change: Callable[[Term], Term]) -> Term:
    """With a change made to each part that is written out. Names and sizes stay."""
    if isinstance(term, t.Derivative):
        return t.Derivative(change(term.body), term.variable, term.held)
    return _shared(term if isinstance(term, _LEAVES) or not term.children else term.map(change))


def put_in(term: Term, images: Mapping[Term, Term]) -> Term:
    """With the image for each outermost part that has one."""
    if images.keys().isdisjoint(_visible(term)):
        return term
    return images.get(term) or inside(term, lambda part: put_in(part, images))


def everywhere(term: Term, rule: Callable[[Term], Term | None]) -> Term:
    """With a rule applied to each outermost part that it suits."""
    return rule(term) or inside(term, lambda part: everywhere(part, rule))


def visible(*terms: Term) -> tuple[Term, ...]:
    """The parts that are written out, outermost first."""
    return _visible(*terms) if len(terms) == 1 else tuple(t.walk(*terms, stop=_LEAVES))


@remembered
def _visible(term: Term) -> tuple[Term, ...]:
    return tuple(t.walk(term, stop=_LEAVES))


@remembered
def size(term: Term) -> int:
    """About how many symbols it is written with."""
    match term:
        case _ if isinstance(term, _LEAVES) or not term.children:
            return 1
        case t.Pow(inner) | m.Entry(inner) | t.Sum(body=inner):
            return 1 + size(inner)
        case t.Mul() | t.Neg() | m.Transpose():
            return sum(map(size, term.children))
    return 1 + sum(map(size, term.children))


class Monomial(NamedTuple):
    """A number, times powers of scalars, times a product of matrices with no 1 × 1 stretch."""

    coefficient: Fraction = Fraction(1)
    scalars: tuple[tuple[Term, int], ...] = ()
    word: Word = ()

    def times(self, other: Monomial) -> Monomial:
        powers, word = dict(self.scalars), list(self.word)
        for base, power in other.scalars:
            powers[base] = powers.get(base, 0) + power
        for factor in other.word:
            word.append(factor)
            if _is_column(factor) and (rows := [at for at, f in enumerate(word) if _is_row(f)]):
                stretch, word = product(*word[rows[-1] :]), word[: rows[-1]]
                powers[stretch] = powers.get(stretch, 0) + 1
        roots = {base: p // 2 for base, p in powers.items() if _is_root(base) and p and p % 2 == 0}
        scalars = tuple(pair for pair in powers.items() if pair[1] and pair[0] not in roots)
        whole = Monomial(self.coefficient * other.coefficient, scalars, tuple(word))
        radicands = (monomial(root.children[0] ** power) for root, power in roots.items())
        return reduce(Monomial.times, radicands, whole)

    @property
    def scale(self) -> Term:
        """All of it but the word."""
        return self._replace(word=()).written(ONE)

    @remembered
    def written(self, rows: Term) -> Term:
        """`rows` is the size of the identity that an empty word stands for."""

        def powers(sign: int, whole: int) -> list[Term]:
            ordered = sorted(self.scalars, key=lambda pair: _place(pair[0]))
            found = [b if p == sign else b ** (p * sign) for b, p in ordered if p * sign > 0]
            return found if whole == 1 else [t.as_term(whole), *found]

        above = powers(1, abs(self.coefficient.numerator))
        below = powers(-1, self.coefficient.denominator)
        word = self.word or (() if rows == ONE else (m.Identity(rows),))
        stretches: list[Term] = [each for each in above if isinstance(each, t.Mul)]
        above = [each for each in above if each not in stretches]
        if len(stretches) == 1 and not word:
            stretches = list(factors(stretches[0]))
        if not below:
            whole = product(*above, *word, *stretches)
        elif word:
            whole = product(product(*above) / product(*below), *word, *stretches)
        else:
            whole = product(*above, *stretches) / product(*below)
        return -whole if self.coefficient < 0 else whole


def _is_root(scalar: Term) -> bool:
    return isinstance(scalar, t.Call) and scalar.function == "sqrt"


def _place(scalar: Term) -> tuple[bool, bool]:
    """As in (n − k) σ² tr(A)."""
    return m.has_matrices(scalar), not isinstance(scalar, t.Add)


@remembered
def monomial(term: Term) -> Monomial:
    """A sum in it stays in its brackets."""
    match term:
        case t.Number(value):
            return Monomial(Fraction(value))
        case m.Zero():
            return Monomial(Fraction(0))
        case m.Identity():
            return Monomial()
        case t.Neg(operand):
            return Monomial(Fraction(-1)).times(monomial(operand))
        case t.Mul(parts):
            return reduce(Monomial.times, map(monomial, parts))
        case t.Div(top, bottom):
            return monomial(top).times(monomial(m.inverse(bottom)))
        case t.Pow(base, exponent) if (power := m.as_rational(exponent)) and power.denominator == 1:
            number, scalars, word = inner = monomial(base)
            if word and 0 < power <= MAX_POWER:
                return reduce(Monomial.times, [inner] * int(power))
            if number and abs(power) <= MAX_SUMMANDS:
                raised = tuple((each, own * int(power)) for each, own in scalars)
                rest = (t.Pow(product(*word), exponent),) if word else ()
                return Monomial(number ** int(power), raised, rest)
    term = _shared(term)
    return Monomial(scalars=((term, 1),)) if is_number(term) else Monomial(word=(term,))


def summands(term: Term) -> list[Monomial]:
    if isinstance(term, t.Add):
        return [each for part in term.terms for each in summands(part)]
    if isinstance(term, t.Neg):
        return [each._replace(coefficient=-each.coefficient) for each in summands(term.operand)]
    return [each for each in [monomial(term)] if each.coefficient]


def collected(parts: Iterable[Monomial]) -> list[Monomial]:
    found: dict[object, Monomial] = {}
    for part in parts:
        key = (frozenset(part.scalars), part.word)
        if earlier := found.get(key):
            part = earlier._replace(coefficient=earlier.coefficient + part.coefficient)
        found[key] = part
    return [part for part in found.values() if part.coefficient]


def total(parts: Iterable[Monomial], like: Term) -> Term:
    """Their sum, with like terms collected. It has the shape of `like`."""
    found = collected(parts)
    if len(found) == 2 and found[0].coefficient < 0 < found[1].coefficient:
        found.reverse()  # a − b, and not −b + a
    kept = [part.written(shape(like).rows) for part in found]
    return _shared(t.add(kept)) if kept else zero(like)


@remembered
def tidy(term: Term) -> Term:
    """With flat products, scalars in front, like terms collected, and no factor I or term 0."""
    term = inside(term, tidy)
    if isinstance(term, m.Trace | m.Entry) and not is_number(term.operand):
        part = monomial(term.operand)
        if part.scale != ONE:
            body = product(*part.word or [identity(shape(term.operand).rows)])
            return tidy(product(part.scale, replace(term, operand=body)))
    if isinstance(term, m.Trace | m.Entry | m.Transpose | t.Moment | t.Sum):
        operands = [term.body] if isinstance(term, t.Sum) else term.children
        return term if all(map(summands, operands)) else zero(term)
    if not isinstance(term, t.Add | t.Neg | t.Mul | t.Div | t.Pow):
        return term
    once = total(summands(term), term)
    return total(summands(once), term)  # a bracket may have lost its last factor


def plus(parts: Sequence[Term], like: Term) -> Term:
    return t.Add(tuple(parts)) if parts else zero(like)


@remembered
def transposed(term: Term, symmetric: frozenset[Term] = frozenset()) -> Term:
    """Its transpose, with the primes on single letters."""

    def turned(part: Term) -> Term:
        return transposed(part, symmetric)

    if is_number(term) or term in symmetric:
        return term
    match term:
        case m.Transpose(operand):
            return operand
        case m.Identity() | t.Moment("Var"):
            return term
        case m.Zero(rows, columns):
            return m.Zero(columns, rows)
        case t.Add():
            return term.map(turned)
        case t.Pow(base, exponent):
            return t.Pow(turned(base), exponent)
        case t.Mul() | t.Neg() | t.Div():
            part = monomial(term)
            return tidy(product(part.scale, *flipped(part.word, symmetric), turned(_unit(term))))
        case m.Blocks():
            cells = (turned(cell) for column in zip(*term.grid, strict=True) for cell in column)
            return m.Blocks(tuple(cells), len(term.grid))
    return m.Transpose(term)


def _unit(term: Term) -> Term:
    """A factor that keeps the shape of a transposed product whose word is empty."""
    return identity(shape(term).rows)


def flipped(word: Word, symmetric: frozenset[Term] = frozenset()) -> Word:
    return tuple(transposed(factor, symmetric) for factor in reversed(word))


@remembered
def expanded(term: Term) -> tuple[Monomial, ...]:
    """Multiplied out. A sum of plain numbers, such as n − k, stays whole as a factor."""

    def choices(factor: Term) -> Sequence[Monomial]:
        match factor:
            case t.Add() if m.has_matrices(factor):
                return collected(expanded(factor))
            case m.Transpose(t.Add() as operand):
                return collected(expanded(transposed(operand)))
            case t.Mul(parts):
                return multiplied([Monomial()], parts)
        return [monomial(factor)]

    def multiplied(found: list[Monomial], parts: Iterable[Term]) -> list[Monomial]:
        for part in parts:
            found = [first.times(second) for first in found for second in choices(part)]
            if len(found) > MAX_SUMMANDS:
                raise LimitError("the product has too many terms")
        return found

    result: list[Monomial] = []
    for number, scalars, word in summands(term):
        kept = tuple((base, power) for base, power in scalars if not 0 < power <= MAX_POWER)
        opened = [base for base, power in scalars if 0 < power <= MAX_POWER for _ in range(power)]
        if not (kept or word or opened[1:]) and opened and isinstance(opened[0], t.Add):
            result += [Monomial(number).times(each) for each in expanded(opened[0])]
        else:
            result += multiplied([Monomial(number, kept)], [*opened, *word])
    return tuple(result)


@remembered
def multiplied_out(term: Term) -> Term:
    if isinstance(term, t.Add | t.Neg | t.Mul | t.Div | t.Pow):
        term = total(expanded(term), term)
    return inside(term, multiplied_out)


def turned_inverses(term: Term) -> int:
    """The transposes that have a power of a matrix inside. To open one is more than algebra."""
    turned = {part.operand for part in visible(term) if isinstance(part, m.Transpose)}
    return sum(any(isinstance(p, t.Pow) and not is_number(p) for p in visible(x)) for x in turned)


def within_brackets(term: Term) -> Term | None:
    """A product, with each of its brackets multiplied out inside."""
    return inside(term, multiplied_out) if isinstance(term, t.Mul) else None


def multiplied_out_around(term: Term, brackets: Sequence[Term]) -> Term:
    """Multiplied out, but for these brackets."""
    names: dict[Term, Term] = {each: t.Named(t.Name(""), each) for each in brackets}
    wide = multiplied_out(put_in(term, names))
    return tidy(put_in(wide, {name: each for each, name in names.items()}))


def over_one_denominator(term: Term) -> Term | None:
    """A sum of plain numbers, such as (n − 1)/(n − k) − 1."""
    parts = summands(term) if isinstance(term, t.Add) and not m.has_matrices(term) else []
    below = dict.fromkeys(base for part in parts for base, power in part.scalars if power < 0)
    above = (part.times(monomial(product(*below))).scale for part in parts)
    return multiplied_out(tidy(t.add(above))) / product(*below) if below else None


def grouped(term: Term) -> Term | None:
    """A sum, with the first factor that only some of its terms begin with taken out of those."""
    parts = summands(term) if isinstance(term, t.Add) else []
    for start in (part.word[:1] for part in parts if part.word[1:]):
        alike = [part for part in parts if part.word[:1] == start]
        if 1 < len(alike) < len(parts) and (group := factored(total(alike, term))):
            return total([part for part in parts if part not in alike], term) + group
    return None


def factored(term: Term) -> Term | None:
    """A sum, with the factors that all its terms share taken out."""
    if not isinstance(term, t.Add) or len(parts := summands(term)) < 2:
        return None
    shared = tuple(pair for pair in parts[0].scalars if all(pair in p.scalars for p in parts))
    rests = [Monomial(scalars=tuple(s for s in p.scalars if s not in shared)) for p in parts]
    words = [part.word for part in parts]
    if all(len(rest.scalars) == 1 and rest.scalars[0][1] == 1 for rest in rests) and is_number(
        term
    ):
        words, rests = [factors(rest.scalars[0][0]) for rest in rests], [Monomial()] * len(parts)
    left = _common_start(words)
    words = [word[len(left) :] for word in words]
    right = _common_start([word[::-1] for word in words])[::-1]
    if not (shared or left or right):
        return None
    unit = identity(shape(left[-1]).columns if left else shape(term).rows)
    middles = (
        product(t.as_term(part.coefficient), rest.scale, unit, *word[: len(word) - len(right)])
        for part, rest, word in zip(parts, rests, words, strict=True)
    )
    return product(Monomial(scalars=shared).scale, *left, t.Add(tuple(middles)), *right)


def _common_start(words: Sequence[Word]) -> Word:
    columns = list(zip(*words, strict=False))
    same = next((at for at, column in enumerate(columns) if len({*column}) > 1), len(columns))
    return words[0][:same]


_PRIME = 2**61 - 1


@remembered
def fingerprint(
    term: Term, symmetric: frozenset[Term] | None = None
) -> frozenset[tuple[object, int]]:
    """The same for two terms that school algebra makes equal.

    Given the `symmetric` matrices, it also lets a number be transposed and a trace be rotated.
    """
    sums: dict[object, int] = {}
    for number, scalars, word in expanded(term):
        values = (pow(_residue(base, symmetric), power, _PRIME) for base, power in scalars)
        value = number.numerator * pow(number.denominator, -1, _PRIME) * math.prod(values)
        key = _spelling(word, symmetric)
        sums[key] = (sums.get(key, 0) + value) % _PRIME
    return frozenset(item for item in sums.items() if item[1])


def _spelling(word: Word, symmetric: frozenset[Term] | None) -> tuple[object, ...]:
    return tuple(_atom(factor, symmetric) for factor in word)


@remembered
def _atom(term: Term, symmetric: frozenset[Term] | None) -> object:
    if isinstance(term, _LEAVES) or not term.children:
        return term
    kind = getattr(term, "kind", None) or getattr(term, "function", None)
    return type(term), kind, *(fingerprint(child, symmetric) for child in term.children)


@remembered
def _residue(scalar: Term, symmetric: frozenset[Term] | None) -> int:
    """The number that stands in for a scalar."""
    words: list[Word]
    match scalar:
        case t.Add():
            return sum(value for _, value in fingerprint(scalar, symmetric)) or 1
        case t.Mul(word) if symmetric is not None:
            words = [word, flipped(word, symmetric)]
        case t.Mul(word):
            words = [word]
        case m.Trace(operand) if (
            symmetric is not None and factors(operand) == monomial(operand).word
        ):
            both = (factors(operand), flipped(factors(operand), symmetric))
            words = [word[at:] + word[:at] for word in both for at in range(len(word))]
        case m.Entry(operand, row, column) if symmetric is not None and operand in symmetric:
            words = [(operand, row, column), (operand, column, row)]
        case _:
            words = [(scalar,)]
    spellings = frozenset(_spelling(word, symmetric) for word in words)
    return hash((type(scalar), spellings)) % _PRIME or 1
