"""SymPy differentiates and solves. What it returns is trusted only as a step, once checked."""

from collections.abc import Sequence

import sympy

from symreg.kernel.terms import Fold, Named, Term
from symreg.notation.symbolic import Bridge


def _bridge(*unknowns: Term) -> Bridge:
    """Sums cross as plain symbols: SymPy's own sums defeat `solve`, and capture indices."""
    return Bridge(hide=lambda term: isinstance(term, Fold | Named) or term in unknowns)


def differentiate(term: Term, variable: Term) -> Term:
    """The derivative, with sums and abbreviations held fixed."""
    bridge = _bridge(variable)
    return bridge.from_sympy(sympy.diff(bridge.to_sympy(term), bridge.to_sympy(variable)))


def factor_of_derivative(term: Term, variable: Term, factor: Term) -> tuple[Term, Term]:
    """The number and the other factor that, with `factor`, make up the derivative."""
    bridge = _bridge()
    derivative = sympy.diff(bridge.to_sympy(term), bridge.to_sympy(variable))
    number, rest = sympy.cancel(derivative / bridge.to_sympy(factor)).as_coeff_Mul()
    return bridge.from_sympy(number), bridge.from_sympy(rest)


def solve(zeros: Sequence[Term], unknowns: Sequence[Term]) -> list[Term]:
    """The one solution at which each of `zeros` vanishes."""
    bridge = _bridge(*unknowns)
    symbols = [*map(bridge.to_sympy, unknowns)]
    numerators = [bridge.to_sympy(zero).together().as_numer_denom()[0] for zero in zeros]
    (solution,) = sympy.solve(numerators, symbols, dict=True, simplify=False, check=False)
    return [_fraction(solution[symbol], bridge) for symbol in symbols]


def _fraction(solution: sympy.Expr, bridge: Bridge) -> Term:
    """SymPy may negate both parts. Here S_xx S_zz − S_xz² keeps the sign that books give it."""
    above, below = sympy.fraction(solution)
    if below.is_Add and sympy.LC(below, *bridge.hidden) < 0:
        solution = sympy.expand(-above) / -below
    return bridge.from_sympy(solution)
