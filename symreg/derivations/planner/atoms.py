"""A term as a reader sees it: school algebra over atoms, which are names, sums and moments."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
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
    return type(term) is t.Named and term.form == "bar" and not _left_out(term)


def is_centred_sum(term: t.Term) -> TypeGuard[t.Named]:
    """An S that the user has defined has no gloss."""
    return type(term) is t.Named and term.name.base == "S" and bool(term.args and term.gloss)


def variables(term: t.Term) -> tuple[t.Term, ...]:
    """Those of a mean or a centred sum. Any other term has none."""
    return term.args if is_mean(term) or is_centred_sum(term) else ()


def _left_out(term: t.Term) -> t.Term | None:
    return getattr(term, "without", None)


def is_whole(fold: t.Fold) -> bool:
    return (fold.lower, fold.upper, fold.skip) == (t.ONE, t.N, None)


def is_total(term: t.Term) -> TypeGuard[t.Sum]:
    return isinstance(term, t.Sum) and is_whole(term)


def opened(atom: t.Term) -> t.Term:
    return atom.value if isinstance(atom, t.Named) else atom


def positions(term: t.Term) -> list[t.Term]:
    """The observations that a term speaks of: i and n in eᵢ + xₙ."""
    found: list[t.Term] = []
    for atom in visible(term):
        if isinstance(atom, t.Element | t.Named):
            found += atom.positions if isinstance(atom, t.Named) else [atom.position]
            found += filter(None, [_left_out(atom)])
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
    """Without the a/1, a (1/b) and (a + b) + c that a general formula leaves in a small model."""
    match term := term.map(tidied) if isinstance(term, ARITHMETIC) else term:
        case t.Div(top, bottom):
            return over(top, bottom)
        case t.Mul((*front, t.Div(top, bottom))) if top == t.ONE or size(bottom) > 2:
            return over(t.multiply(*front, top), bottom)
        case t.Add((t.Add(first), last)) if not any(map(is_mean, atoms(*first))):
            return t.add([*first, last])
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
        case t.Add(), [t.ONE, t.Neg(t.Add((t.ONE, t.Neg(share))))]:
            return share
        case t.Add(before), _:
            pairs = zip(before, parts, strict=True)
            return t.add(p for old, new in pairs for p in ([new] if new is old else summands(new)))
        case t.Neg(), [operand]:
            return negated(operand)
        case t.Mul(), _:
            return times(*parts)
        case t.Div(), [top, bottom]:
            return _flattened(top, bottom)
        case ((t.Pow() | t.Call("sqrt" | "abs")), [t.ZERO | t.ONE as base, *_]):
            return base
        case t.Pow(), [base, exponent] if exponent == t.as_term(2):
            return squared(base)
        case t.Pow(), [t.Pow(base, t.Number(inner)), t.Number(outer)] if outer == int(outer):
            return base ** t.Number(inner * outer)
    remaining = iter(parts)
    return term.map(lambda _: next(remaining))


def unfolded(term: t.Term) -> t.Term:
    """With residuals, fitted values and errors written out."""
    return rewritten(
        term, lambda p: unfolded(p.value) if isinstance(p, t.Named) and p.free else None
    )


def squared(term: t.Term) -> t.Term:
    """Factor by factor, if that removes a root."""
    match term:
        case t.Call("sqrt", operand):
            return operand
        case t.Pow(base, t.Number(power)):
            return base ** t.Number(2 * power)
        case t.Mul() | t.Div() if any(getattr(p, "function", "") == "sqrt" for p in subterms(term)):
            parts = map(squared, term.children)
            return times(*parts) if isinstance(term, t.Mul) else _flattened(*parts)
    return term if term == t.ONE else term**2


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
        numbers = (f.value for f in product.factors if type(f) is t.Number)
        number = t.Number(math.prod(numbers, start=Decimal(1)))
        letters = (f for f in product.factors if type(f) is not t.Number)
        counts = Counter(sorted(letters, key=lambda f: f != t.N))
        product = t.multiply(number, *(f if k == 1 else f**k for f, k in counts.items()))
    return -product if sum(isinstance(f, t.Neg) for f in factors) % 2 else product


def _flattened(top: t.Term, bottom: t.Term) -> t.Term:
    """As one fraction. A ratio of two fractions is clearer as it is."""
    if bottom == t.N and isinstance(top, t.Mul) and top.factors[0] == t.N:  # Σx/n is x̄
        return t.multiply(*top.factors[1:])
    if isinstance(top, t.Div) and any(isinstance(part, t.Div) for part in summands(bottom)):
        return top / bottom
    (a, b), (c, d) = _parts(top), _parts(bottom)
    if (b, d) == (t.ONE, t.ONE):
        return over(top, bottom)
    above, below = _powers(a, d), _powers(b, c)
    sides = (
        [f if k == 1 else f**k for f, k in each.items()] for each in (above - below, below - above)
    )
    return over(*(times(*factors) for factors in sides))


def _powers(*products: t.Term) -> Counter[t.Term]:
    powers = Counter[t.Term]()
    for factor in (
        f for each in products for f in (each.factors if type(each) is t.Mul else [each])
    ):
        match factor:
            case t.Pow(base, t.Number(k)) if k == int(k) > 0:
                powers[base] += int(k)
            case _:
                powers[factor] += factor != t.ONE
    return powers


def _parts(term: t.Term) -> tuple[t.Term, t.Term]:
    factors = term.factors if isinstance(term, t.Mul) else (term,)
    if not any(isinstance(factor, t.Div) for factor in factors):
        return term, t.ONE
    tops = (f.numerator if isinstance(f, t.Div) else f for f in factors)
    return times(*tops), times(*(f.denominator for f in factors if isinstance(f, t.Div)))


def over(top: t.Term, bottom: t.Term) -> t.Term:
    if isinstance(top, t.Neg):
        return -over(top.operand, bottom)
    if isinstance(top, t.Div) and bottom != t.ONE and not isinstance(bottom, t.Div):
        return top.numerator / times(top.denominator, bottom)
    return top if top == t.ZERO or bottom == t.ONE else top / bottom
