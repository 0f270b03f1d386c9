"""A term as a reader sees it: school algebra over atoms, which are names, sums and moments."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from typing import TypeGuard

from symreg.kernel import terms as t

ARITHMETIC = (t.Add, t.Neg, t.Mul, t.Div, t.Pow, t.Call, t.Number)
OPEN = (t.Moment, t.Limit, t.Derivative)  # what a closed form has none of
OPERATORS = (t.Fold, *OPEN)


def operands(term: t.Term) -> tuple[t.Term, ...]:
    """What is written inside a term. A name shows nothing of its definition."""
    match term:
        case t.Fold(body=body) | t.Derivative(body):
            return (body,)
        case t.Named() | t.Element() | t.KroneckerDelta():
            return ()
    return term.children


@lru_cache(maxsize=16384)
def subterms(term: t.Term) -> tuple[t.Term, ...]:
    """The term and its parts, outermost first, down to the atoms."""
    inner = term.children if isinstance(term, ARITHMETIC) else ()
    return tuple(dict.fromkeys([term, *(part for child in inner for part in subterms(child))]))


def atoms(*terms: t.Term) -> list[t.Term]:
    return list(
        dict.fromkeys(p for term in terms for p in subterms(term) if not isinstance(p, ARITHMETIC))
    )


def visible(*terms: t.Term) -> Iterator[t.Term]:
    """The atoms, and those written inside them."""
    for atom in atoms(*terms):
        yield atom
        if isinstance(atom, OPERATORS):
            yield from visible(*operands(atom))


@lru_cache(maxsize=16384)
def size(term: t.Term) -> int:
    """The number of symbols on the page. A square is no more to read than its base."""
    if isinstance(term, t.Pow) and isinstance(term.exponent, t.Number):
        return size(term.base)
    if variables(term):
        return 1 + sum(size(arg) - 1 for arg in variables(term))
    return sum(map(size, operands(term))) + (not isinstance(term, ARITHMETIC[:-2]))


def is_mean(term: t.Term) -> TypeGuard[t.Named]:
    return type(term) is t.Named and term.form == "bar"


def is_centred_sum(term: t.Term) -> TypeGuard[t.Named]:
    return type(term) is t.Named and term.gloss.endswith("centred sum")


def variables(term: t.Term) -> tuple[t.Term, ...]:
    """Those of a mean or a centred sum. Any other term has none."""
    return term.args if is_mean(term) or is_centred_sum(term) else ()


def is_whole(fold: t.Fold) -> bool:
    return (fold.lower, fold.upper, fold.skip) == (t.ONE, t.N, None)


def positions(term: t.Term) -> list[t.Term]:
    """The observations that a term speaks of: i and n in eᵢ + xₙ."""
    found: list[t.Term] = []
    for atom in visible(term):
        if isinstance(atom, t.Element | t.Named):
            found += atom.positions if isinstance(atom, t.Named) else [atom.position]
    return [at for at in dict.fromkeys(found) if at.free <= term.free]


def with_operands(atom: t.Term, change: Callable[[t.Term], t.Term]) -> t.Term:
    if isinstance(atom, t.Fold | t.Derivative):
        body = change(atom.body)
        return body if body == t.ZERO else replace(atom, body=body)
    return atom.map(change)


def unshadowed(term: t.Term, taken: frozenset[t.Index] = frozenset()) -> t.Term:
    """With a new letter for each index that is bound where it already has a meaning."""
    taken |= term.free
    if isinstance(term, t.Fold):
        index = t.fresh_index(*taken) if term.index in taken else term.index
        body = t.substitute(term.body, {term.index: index}) if index != term.index else term.body
        return replace(term, index=index, body=unshadowed(body, taken | {index}))
    return term.map(lambda part: unshadowed(part, taken)) if operands(term) else term


def tidied(term: t.Term) -> t.Term:
    """Without the a/1 and a (1/b) that a general formula leaves in a small model."""
    match term := term.map(tidied) if isinstance(term, ARITHMETIC) else term:
        case t.Div(top, bottom):
            return over(top, bottom)
        case t.Mul((*front, t.Div(t.ONE, bottom))):
            return over(t.multiply(*front), bottom)
    return term


def rewritten(term: t.Term, image: Callable[[t.Term], t.Term | None]) -> t.Term:
    """With each outermost part that has an image replaced, and the zeros and ones dropped."""
    if (found := image(term)) is not None:
        return found
    if not isinstance(term, ARITHMETIC):
        return term
    parts = [rewritten(child, image) for child in term.children]
    if all(new is old for new, old in zip(parts, term.children, strict=True)):
        return term
    match term, parts:
        case t.Add(before), _:
            pairs = zip(before, parts, strict=True)
            return t.add(p for old, new in pairs for p in ([new] if new is old else summands(new)))
        case t.Neg(), [operand]:
            return negated(operand)
        case t.Mul(), _:
            return times(*parts)
        case t.Div(), [top, bottom]:
            return over(top, bottom)
        case ((t.Pow() | t.Call("sqrt" | "abs")), [t.ZERO | t.ONE as base, *_]):
            return base
        case t.Pow(), [t.Call("sqrt", operand), exponent] if exponent == t.as_term(2):
            return operand
        case t.Pow(), [t.Pow(base, t.Number(inner)), t.Number(outer)] if outer == int(outer):
            return base ** t.Number(inner * outer)
    remaining = iter(parts)
    return term.map(lambda _: next(remaining))


def summands(term: t.Term) -> tuple[t.Term, ...]:
    return term.terms if isinstance(term, t.Add) else (term,)


def negated(term: t.Term) -> t.Term:
    return term.operand if isinstance(term, t.Neg) else term if term == t.ZERO else -term


def minus(first: t.Term, second: t.Term) -> t.Term:
    return t.add([first, negated(second)])


def times(*factors: t.Term) -> t.Term:
    if t.ZERO in factors:
        return t.ZERO
    product = t.multiply(*(f.operand if isinstance(f, t.Neg) else f for f in factors))
    if isinstance(product, t.Mul) and not any(isinstance(f, t.Div) for f in product.factors):
        counts = Counter(sorted(product.factors, key=lambda f: (type(f) is not t.Number, f != t.N)))
        product = t.multiply(*(f if k == 1 else f**k for f, k in counts.items()))
    return -product if sum(isinstance(f, t.Neg) for f in factors) % 2 else product


def over(top: t.Term, bottom: t.Term) -> t.Term:
    if isinstance(top, t.Neg):
        return -over(top.operand, bottom)
    if isinstance(top, t.Div) and bottom != t.ONE:
        return top.numerator / times(top.denominator, bottom)
    return top if top == t.ZERO or bottom == t.ONE else top / bottom
