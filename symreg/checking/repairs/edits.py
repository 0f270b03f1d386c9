"""The small slips that people make, as edits of a term that would undo them."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, pairwise
from typing import NamedTuple, Protocol

from symreg.checking.dialects.reading import Kind
from symreg.kernel import terms as t
from symreg.kernel.matrices.terms import (
    Blocks,
    Entry,
    Identity,
    Matrix,
    Trace,
    Transpose,
    has_matrices,
    inverse,
)
from symreg.kernel.terms import Term
from symreg.model.process import SIGMA

Rule = Callable[[Term], Iterator[Term]]
_NAMES = (t.Named, t.Symbol, t.Element, Matrix)


class Edit(NamedTuple):
    """`side` is the result. `summand` is the place of the one that changed, or None for each."""

    kind: Kind
    old: Term
    new: Term
    side: Term
    summand: int | None


class Vocabulary(Protocol):
    """A claim, with what its parts may have been meant to be. A Reading is one."""

    @property
    def claim(self) -> t.Relation: ...

    @property
    def counts(self) -> Sequence[Term]: ...

    @property
    def factors(self) -> Sequence[Term]: ...

    def confusions(self, name: Term) -> Iterator[tuple[Kind, Term]]: ...


class _Place(NamedTuple):
    term: Term
    put: Callable[[Term], Term]  # the side, with another term here
    is_summand: bool
    summand: int


def edits(side: Term, reading: Vocabulary) -> Iterator[Edit]:
    """The likeliest first."""
    places = list(_places(side, lambda new: new, True, None))
    summands = [place for place in places if place.is_summand]
    unsigned = [_unsigned(place) for place in summands]
    written = [p.term for each in reading.claim.sides for p in _places(each, _same, True, None)]
    names = [x for x in dict.fromkeys(written) if _is_name(x.base if isinstance(x, t.Pow) else x)]
    confusions = partial(_confusions, side, places, reading)
    yield from confusions(("hat",))
    yield from _each(summands, _negated, "mark")
    if isinstance(side, t.Add) and isinstance(side.terms[-1], t.Neg) and not side.terms[2:]:
        turned = side.terms[-1].operand - side.terms[0]
        yield Edit("mark", side, turned, turned, 0)
    yield from _each(places, _inverted, "inverse")
    if has_matrices(side):
        yield from _each(places, _gram_inverted, "inverse")
        yield from _each(places, _transposed, "mark")
        yield from _each(places, _reordered, "mark")
        yield from _each(places, _blocks_exchanged, "mark")
    whole = [_Place(side, _same, True, 0)] if isinstance(side, t.Add) else []
    yield from _each([*whole, *places], partial(_counted, reading.counts), "mark")
    yield from confusions(("mark", "bar", "variable", "number"))
    yield from _each([x for x in places if not _may_project(x.term)], _powers, "power")
    yield from _each(places, partial(_exchanged, True), "mark")
    yield from _each(places, _divided, "inverse")
    yield from _each(unsigned, _scaled, "mark")
    yield from _each(unsigned, _narrowed, "mark")
    yield from confusions(("name", "letter"))
    yield from _each(places, partial(_namesakes, names), "name")
    yield from _each(places, partial(_other_letters, names), "letter")
    yield from _each(places, partial(_exchanged, False), "letter")
    yield from _each(places, _without_factor, "extra")
    complements = [t.ONE - name for name in names if isinstance(name, t.Symbol)]  # as 1 − ρ is
    roots = [x for x in dict.fromkeys(written) if isinstance(x, t.Call) and _is_name(x.operand)]
    factors = [*names, *roots, *reading.factors, *(x for x in complements if x not in written)]
    yield from _each(unsigned, partial(_with_factor, factors), "factor")


def _same(term: Term) -> Term:
    return term


def _is_name(term: Term) -> bool:
    return isinstance(term, _NAMES) and term != t.N


def _may_project(term: Term) -> bool:
    """As P₀ and H − H₁ may, and then it goes without saying that its square is itself."""
    names = [part for part in t.walk(term, stop=(*_NAMES, Identity)) if _is_name(part)]
    return has_matrices(term) and all(_letter(each) in "HMP" for each in names)


def _places(
    term: Term, put: Callable[[Term], Term], is_summand: bool, summand: int | None
) -> Iterator[_Place]:
    """Each part that is written, with the top summand that it is in."""
    if not isinstance(term, t.Add | t.Distribution):
        yield _Place(term, put, is_summand, summand or 0)
    elif isinstance(term, t.Add) and summand is not None:
        yield _Place(term, put, is_summand, summand)
    for at, child in enumerate(term.children[: _written_children(term)]):
        if not isinstance(child, t.Index):
            inner = partial(_put, put, term, at)
            opens = not isinstance(term, t.Mul | t.Neg | t.Pow | Transpose)
            top = at if summand is None and isinstance(term, t.Add) else summand or 0
            yield from _places(child, inner, opens, top)


def _written_children(term: Term) -> int | None:
    if isinstance(term, t.Fold):
        return 2  # its index and its body
    if isinstance(term, t.Pow | t.Derivative | Entry):
        return 1
    return None if isinstance(term, Transpose) or not _is_closed(term) else 0


def _is_closed(term: Term) -> bool:
    """Whether its children are its value or its sizes, and are not written."""
    return isinstance(term, _NAMES) or type(term).__name__ in ("Identity", "Ones", "Zero")


def _put(put: Callable[[Term], Term], parent: Term, at: int, new: Term) -> Term:
    children = iter((*parent.children[:at], new, *parent.children[at + 1 :]))
    return put(parent.map(lambda _: next(children)))


def _unsigned(place: _Place) -> _Place:
    if not isinstance(place.term, t.Neg):
        return place
    return place._replace(term=place.term.operand, put=lambda new: place.put(-new))


def _each(places: Sequence[_Place], rule: Rule, kind: Kind) -> Iterator[Edit]:
    for place in places:
        for new in rule(place.term):
            yield Edit(kind, place.term, new, place.put(new), place.summand)


def _confusions(
    side: Term, places: Sequence[_Place], reading: Vocabulary, kinds: Sequence[Kind]
) -> Iterator[Edit]:
    """A name for one that is often mistaken for it, at one place and then at each."""
    counts = Counter(place.term for place in places)
    for place in (each for each in places if _is_name(each.term)):
        is_first = counts.pop(place.term, 0) > 1
        for kind, new in (pair for pair in reading.confusions(place.term) if pair[0] in kinds):
            yield Edit(kind, place.term, new, place.put(new), place.summand)
            if is_first:
                yield Edit(kind, place.term, new, _everywhere(side, {place.term: new}), None)


def _everywhere(side: Term, changes: Mapping[Term, Term]) -> Term:
    return t.rewrite(side, lambda part: changes.get(part, part if _is_name(part) else None))


def _negated(term: Term) -> Iterator[Term]:
    yield term.operand if isinstance(term, t.Neg) else -term


def _turned(term: Term) -> Term:
    return term.operand if isinstance(term, Transpose) else Transpose(term)


def _transposed(term: Term) -> Iterator[Term]:
    if isinstance(term, Transpose | Matrix | t.Named | t.Add | t.Mul) and has_matrices(term):
        yield _turned(term)


def _reordered(term: Term) -> Iterator[Term]:
    """With two neighbours swapped, or with the transpose on the other one, or both."""
    factors = term.factors if isinstance(term, t.Mul) else ()
    for at, (first, second) in enumerate(pairwise(factors)):
        if has_matrices(first) and has_matrices(second):
            turned = (_turned(first), _turned(second))
            for pair in ((second, first), turned, turned[::-1]):
                yield t.Mul((*factors[:at], *pair, *factors[at + 2 :]))
    if factors[2:] and has_matrices(term):
        yield t.Mul(factors[::-1])


def _inverted(term: Term) -> Iterator[Term]:
    """Upside down, or with an inverse put in or left out."""
    match term:
        case t.Div(top, bottom):
            yield bottom if top == t.ONE else t.Div(bottom, top)
        case t.Pow(base, t.Neg(exponent)):
            yield base if exponent == t.ONE else t.Pow(base, exponent)
        case t.Pow(base, t.Div() as exponent):
            yield t.Pow(base, -exponent)
        case t.Mul((scale, *factors)) if has_matrices(*factors[1:]) and not has_matrices(scale):
            yield from (inverse(term), scale * inverse(t.Mul(tuple(factors))))
        case t.Add() | t.Mul() | t.Named() | Matrix() | Blocks() if has_matrices(term):
            yield inverse(term)


def _gram_inverted(term: Term) -> Iterator[Term]:
    """With an X′X inverted that has no brackets of its own."""
    factors = term.factors if isinstance(term, t.Mul) else ()
    for at, (first, second) in enumerate(pairwise(factors) if factors[2:] else ()):
        if first == Transpose(second):
            yield t.Mul((*factors[:at], inverse(first * second), *factors[at + 2 :]))


def _divided(term: Term) -> Iterator[Term]:
    """With one factor on the other side of the bar."""
    factors = term.factors if isinstance(term, t.Mul) and not has_matrices(term) else ()
    for at, factor in enumerate(factors):
        yield t.multiply(*factors[:at], *factors[at + 1 :]) / factor


def _counted(counts: Sequence[Term], term: Term) -> Iterator[Term]:
    """With other degrees of freedom, or a small number off by one or by half."""
    match term:
        case t.Add((t.N, t.Neg(t.Number(count)))) if count > 1:
            yield from (t.N, *counts, t.N - int(count + 1), t.N - int(count - 1))
        case t.Add((t.N, *lost)):
            yield from (t.N, *counts, term - 1, t.add([t.N, *lost[:-1]]), term + 1)
        case t.N:
            yield from counts
        case Trace(Identity()):
            yield from (Trace(Identity(size)) for size in (t.N, *counts))
        case t.Number(value) if value in (1, 2, 3, 4):
            yield from (t.as_term(int(value) + step) for step in (1, -1) if value + step)
            yield from [t.N] if value == 1 else ()
            yield from [t.as_term(6 - int(value))] if value in (2, 4) else ()


def _flipped(term: Term) -> Term:
    return next(_negated(term))


def _powers(term: Term) -> Iterator[Term]:
    """With a square or a root put in, left out, or moved across a bracket or a sum."""
    match term:
        case t.Pow(base, t.Number(power)):
            yield base if power == 2 else base**2
            yield from [base**4, base**3] if power == 2 else ()
            if isinstance(base, t.Sum):
                yield replace(base, body=t.Pow(base.body, term.exponent))
            if isinstance(base, t.Add) and isinstance(last := base.terms[-1], t.Neg):
                yield t.Add((*base.terms[:-1], -t.Pow(last.operand, term.exponent)))
        case t.Call("sqrt", operand):
            yield operand
        case t.Mul((t.Number(2), first, *others)):
            yield from (t.multiply(first**2, *others), t.Call("sqrt", term))
        case t.Sum(body=t.Pow(base, power)):
            yield from (t.Pow(replace(term, body=base), power), term**2, t.Call("sqrt", term))
        case t.Named(t.Name(sup="2")) | t.Div() | t.Mul():
            yield t.Call("sqrt", term)
            yield from [term**2] if isinstance(term, t.Mul) else ()
        case t.Add((first, t.Neg(t.Pow(base, t.Number(2))))) if first == t.ONE:
            yield from (term**2, t.Call("sqrt", term), (first - base) ** 2)
        case _ if not isinstance(term, t.Number | t.Neg | t.Pow | Transpose | Identity):
            yield term**2
            yield from [t.Call("sqrt", term)] if not term.free or isinstance(term, t.Call) else ()


def _scaled(term: Term) -> Iterator[Term]:
    yield from (t.multiply(t.N, term), t.multiply(t.as_term(2), term), term / t.N)
    if isinstance(term, t.Div) and term.denominator in (t.N, t.as_term(2)):
        yield term.numerator


def _narrowed(term: Term) -> Iterator[Term]:
    """With the last term moved out of its brackets, or with a product for their sum."""
    match term:
        case t.Mul((t.Add((first, second)), *factors)) if _is_name(first) and _is_name(second):
            yield t.Mul((first, second, *factors))
        case t.Mul((*factors, t.Add((*inside, last)))) if inside[1:]:
            yield t.Add((t.Mul((*factors, t.Add(tuple(inside)))), last))


def _namesakes(names: Sequence[Term], term: Term) -> Iterator[Term]:
    """The same letter as it stands elsewhere in the link: σᵥ² for σ², or uₜ₋₁ for uₜ."""
    letter = _letter(term)
    for other in (x for x in names if letter and _letter(x) == letter and x != term):
        if letter != "X" or type(other) is type(term):  # X̂ is seldom a slip for X
            yield other


def _other_letters(names: Sequence[Term], term: Term) -> Iterator[Term]:
    """Another letter of the link: Var(A) for Var(S), or X′y for Z′y."""
    others = (x for x in names if _is_name(x) and _letter(x) != _letter(term))
    yield from (other for other in others if _is_name(term) and other.free == term.free)


def _exchanged(are_namesakes: bool, term: Term) -> Iterator[Term]:
    """With two of its names or brackets in each other's place."""
    if not isinstance(term, t.Add | t.Div):
        return
    inside = list(dict.fromkeys(place.term for place in _places(term, _same, True, None)))
    names = list(filter(_is_name, inside))
    brackets = [part for part in inside if isinstance(part, t.Add) and part != term]
    for first, second in (*combinations(names, 2), *combinations(brackets, 2)):
        if (_letter(first) == _letter(second)) == are_namesakes:
            yield _everywhere(term, {first: second, second: first})


def _blocks_exchanged(term: Term) -> Iterator[Term]:
    for first, second in combinations(term.children if isinstance(term, Blocks) else (), 2):
        yield term.map(partial(_swapped, first, second))


def _swapped(first: Term, second: Term, term: Term) -> Term:
    return {first: second, second: first}.get(term, term)


def _letter(term: Term) -> str:
    return term.name.base if isinstance(term, _NAMES) else ""


def _without_factor(term: Term) -> Iterator[Term]:
    factors = term.factors if isinstance(term, t.Mul) else ()
    for at in range(len(factors)):
        yield t.multiply(*factors[:at], *factors[at + 1 :])
        if isinstance(factors[at], t.Add) and isinstance(factors[at].children[0], Identity):
            yield t.Mul((*factors[:at], _flipped(factors[at].children[-1]), *factors[at + 1 :]))


def _with_factor(names: Sequence[Term], term: Term) -> Iterator[Term]:
    """A scalar goes in front, and a matrix anywhere."""
    factors = term.factors if isinstance(term, t.Mul) else (term,)
    for name in (SIGMA**2, *names):
        for at in range(len(factors) + 1) if has_matrices(name) else (0,):
            yield t.Mul((*factors[:at], name, *factors[at:])) if term != t.ONE else name
