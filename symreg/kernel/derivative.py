"""Differentiation, by the textbook rules."""

import dataclasses
from functools import cache

from symreg.kernel.ring import Undecided
from symreg.kernel.setting import Setting
from symreg.kernel.terms import (
    ONE,
    ZERO,
    Add,
    Call,
    Derivative,
    Div,
    Element,
    Fold,
    KroneckerDelta,
    Limit,
    Moment,
    Mul,
    N,
    Named,
    Neg,
    Pow,
    Product,
    Sum,
    Symbol,
    Term,
    add,
    fresh_index,
    multiply,
    substitute,
    walk,
)


def differentiate(derivative: Derivative, setting: Setting) -> Term:
    """A term without derivatives that equals this one."""
    variable = derivative.varied
    if variable == N or not isinstance(variable, Symbol | Element | Named):
        raise Undecided("a derivative is taken by something that is not a real variable")
    if isinstance(variable, Named) and variable.free:
        raise Undecided("a derivative is taken by an indexed quantity that the model computes")

    @cache
    def slope(term: Term) -> Term:
        if term == variable:
            return ONE
        match term:
            case Element(name, at) if isinstance(variable, Element) and name == variable.name:
                return KroneckerDelta(at, variable.position)
            case Named(value=value) if term not in derivative.held:
                return slope(value)
            case Derivative():
                return slope(differentiate(term, setting))
            case Fold(index) if index in variable.free:
                other = fresh_index(term.body, variable)
                body = substitute(term.body, {index: other})
                return slope(dataclasses.replace(term, index=other, body=body))
            case Limit():
                raise Undecided("a derivative is taken of a limit")
            case Moment() if not isinstance(variable, Symbol) or variable in law:
                raise Undecided("a derivative changes the distribution inside an expectation")
        parts = () if isinstance(term, Named) else term.children
        slopes = [slope(part) for part in parts]
        return ZERO if all(part == ZERO for part in slopes) else _chain_rule(term, slopes)

    law = set(walk(setting.mean, setting.variance))
    rate = slope(derivative.variable)
    return slope(derivative.body) if rate == ONE else slope(derivative.body) / rate


def _chain_rule(term: Term, slopes: list[Term]) -> Term:
    """The derivative of a term from those of its children."""
    match term, slopes:
        case Add(), _:
            return add(slopes)
        case Neg(), [inner]:
            return -inner
        case Mul(factors), _:
            places = (k for k, slope in enumerate(slopes) if slope != ZERO)
            return add(multiply(*factors[:k], slopes[k], *factors[k + 1 :]) for k in places)
        case Div(top, bottom), [above, below]:
            return above / bottom - top * below / bottom**2
        case Pow(base, exponent), [inner, outer] if outer == ZERO:
            return exponent * base ** (exponent - 1) * inner
        case Pow(base, exponent), [inner, outer]:
            return term * (outer * Call("ln", base) + exponent * inner / base)
        case Call(function, operand), [inner]:
            outer_rates = {"sqrt": 1 / (2 * term), "abs": operand / term, "ln": 1 / operand}
            return outer_rates.get(function, term) * inner
        case Sum(index, _, lower, upper, skip), [_, inner, *limits] if set(limits) == {ZERO}:
            return Sum(index, inner, lower, upper, skip)
        case Product(index, body, lower, upper, skip), [_, inner, *limits] if set(limits) == {ZERO}:
            return term * Sum(index, inner / body, lower, upper, skip)
        case Moment("E", _, conditional), [inner]:
            return Moment("E", (inner,), conditional)
        case Moment(_, operands, conditional), _:
            pairs = ((slopes[0], operands[-1]), (operands[0], slopes[-1]))
            return add(Moment("Cov", pair, conditional) for pair in pairs)
    raise Undecided("a derivative is taken by a limit or an index")
