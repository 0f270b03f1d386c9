"""SymPy differentiates and solves. What it returns is trusted only as a step, once checked."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from symreg.kernel.terms import Fold, Named, Term

if TYPE_CHECKING:
    from symreg.notation.symbolic import Bridge


def _bridge(*unknowns: Term) -> Bridge:
    """Sums cross as plain symbols: SymPy's own sums defeat `solve`, and capture indices."""
    from symreg.notation.symbolic import Bridge  # listing the catalogue need not wait for SymPy

    return Bridge(hide=lambda term: isinstance(term, Fold | Named) or term in unknowns)


def differentiate(term: Term, variable: Term) -> Term:
    """The derivative, with sums and abbreviations held fixed."""
    bridge = _bridge(variable)
    return bridge.from_sympy(bridge.to_sympy(term).diff(bridge.to_sympy(variable)))


def factor_of_derivative(term: Term, variable: Term, factor: Term) -> tuple[Term, Term]:
    """The number and the other factor that, with `factor`, make up the derivative."""
    bridge = _bridge()
    derivative = bridge.to_sympy(term).diff(bridge.to_sympy(variable))
    number, rest = (derivative / bridge.to_sympy(factor)).cancel().as_coeff_Mul()
    return bridge.from_sympy(number), bridge.from_sympy(rest)


def solve(zeros: Sequence[Term], unknowns: Sequence[Term]) -> list[Term]:
    """The one solution at which each of `zeros` vanishes."""
    import sympy

    bridge = _bridge(*unknowns)
    symbols = [*map(bridge.to_sympy, unknowns)]
    numerators = [bridge.to_sympy(zero).together().as_numer_denom()[0] for zero in zeros]
    (solution,) = sympy.solve(numerators, symbols, dict=True, simplify=False, check=False)
    return [_fraction(solution[symbol], bridge) for symbol in symbols]


def _fraction(solution: Any, bridge: Bridge) -> Term:
    """SymPy may negate both parts. Here S_xx S_zz − S_xz² keeps the sign that books give it."""
    above, below = solution.as_numer_denom()
    if below.is_Add and below.as_poly(*bridge.hidden).LC() < 0:
        solution = (-above).expand() / -below
    return bridge.from_sympy(solution)
