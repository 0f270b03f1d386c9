"""The differential of a term: how it changes, to first order, when one variable does."""

import dataclasses
from functools import cache

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.ring import Undecided
from symreg.kernel.terms import Term


def differential(body: Term, variable: Term, change: Term, shapes: Shapes) -> Term:
    """The variable is a letter, a name, or a power of a scalar letter, such as σ²."""
    if isinstance(variable, t.Pow):
        change = change * variable.base / (variable.exponent * variable)
        variable = variable.base

    @cache
    def varies(term: Term) -> bool:
        return term == variable or any(map(varies, term.children))

    @cache
    def d(term: Term) -> Term:
        if not varies(term):
            return m.Zero(*shapes.of(term))
        match term:
            case _ if term == variable:
                return change
            case t.Named(value=value):
                return d(value)
            case t.Add() | t.Neg() | m.Transpose() | m.Trace() | m.Blocks():
                return term.map(d)
            case m.Entry(operand):
                return dataclasses.replace(term, operand=d(operand))
            case t.Sum(body=inner) | t.Derivative(body=inner):
                return dataclasses.replace(term, body=d(inner))
            case t.Mul(factors):
                places = (at for at, factor in enumerate(factors) if varies(factor))
                return t.add(
                    t.Mul((*factors[:k], d(factors[k]), *factors[k + 1 :])) for k in places
                )
            case t.Div(top, bottom):
                return d(top) / bottom - t.Mul((d(bottom), term)) / bottom
            case t.Pow(m.Norm(a), power) if m.as_rational(power) == 2:
                return 2 * m.Trace(t.Mul((m.Transpose(a), d(a))))
            case m.Norm(a):
                return d(term**2) / (2 * term)
            case t.Pow(base, power) if (whole := m.as_rational(power)) and whole.denominator == 1:
                if whole < 0:
                    return -t.Mul((term, d(t.Mul((base,) * -int(whole))), term))
                return d(t.Mul((base,) * int(whole)))
            case m.Determinant(a):
                return term * m.Trace(t.Mul((m.inverse(a), d(a))))
            case t.Pow(base, power) if shapes.is_scalar(shapes.of(base)) and not varies(power):
                return power * term * d(base) / base
            case t.Call("sqrt", a) if shapes.is_scalar(shapes.of(a)):
                return d(a) / (2 * term)
            case t.Call("ln", a):
                return d(a) / a
            case t.Call("exp", a):
                return term * d(a)
        raise Undecided("this derivative is not one that symreg takes of matrices")

    return d(body)
