"""Double sums as products of single ones, so that they take time linear in n."""

import dataclasses
from functools import cache, reduce

from symreg.kernel.terms import (
    ONE,
    Add,
    Div,
    Index,
    Mul,
    N,
    Named,
    Neg,
    Number,
    Pow,
    Sum,
    Term,
    add,
    multiply,
    substitute,
)

MAX_PARTS = 1000

Parts = list[tuple[Term, Term]]  # Σ outer · inner, where only inner has the index, and no other


class _InseparableError(Exception):
    pass


def separate(term: Term) -> Term:
    """Pull outer indices out of inner sums. What resists, such as Σⱼ|xᵢ − xⱼ|, stays as it is."""

    @cache
    def visit(term: Term) -> Term:
        if (changed := term.map(visit)) != term:  # a term is quickest to compare with itself
            term = changed
        try:
            return _pulled_out(term) if isinstance(term, Sum) and term.free else term
        except _InseparableError:
            return term

    return visit(term)


def _pulled_out(total: Sum) -> Term:
    if total.skip is not None and (total.lower, total.upper) == (ONE, N):
        whole = _pulled_out(dataclasses.replace(total, skip=None))
        return Add((whole, -substitute(total.body, {total.index: total.skip})))
    parts = _parts(total.body, total.index)
    return add(multiply(outer, dataclasses.replace(total, body=inner)) for outer, inner in parts)


def _parts(term: Term, index: Index) -> Parts:
    if index not in term.free:
        return [(term, ONE)]
    if term.free == {index}:
        return [(ONE, term)]
    match term:
        case Named(value=value):
            return _parts(value, index)
        case Neg(operand):
            return [(-outer, inner) for outer, inner in _parts(operand, index)]
        case Add(terms):
            return [part for each in terms for part in _parts(each, index)]
        case Mul(factors):
            return reduce(_times, (_parts(factor, index) for factor in factors))
        case Pow(base, Number(power)) if power in range(1, 20):
            return reduce(_times, [_parts(base, index)] * int(power))
        case Div(above, below) if len(parts := _parts(below, index)) == 1:
            return _times(_parts(above, index), [(1 / outer, 1 / inner) for outer, inner in parts])
    raise _InseparableError


def _times(first: Parts, second: Parts) -> Parts:
    if len(first) * len(second) > MAX_PARTS:
        raise _InseparableError
    return [(multiply(a, c), multiply(b, d)) for a, b in first for c, d in second]
