"""Terms as SymPy can work on them. What it returns is trusted only once the kernel has checked it.

Sums cross as plain symbols: SymPy's own sums defeat `solve`, and capture indices.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations_with_replacement
from typing import Any

import sympy

from symreg.kernel.terms import Element, Fold, Named, Sum, Term, walk
from symreg.model.estimators import Estimator
from symreg.notation.symbolic import Bridge


class SumsAsSymbols:
    """A symbol for each unknown and for each of an estimator's means and sums of products."""

    def __init__(self, fit: Estimator, unknowns: Sequence[Term]) -> None:
        self.fit = fit
        known = (*unknowns, *fit.sample_sums)
        self._bridge = Bridge(hide=lambda term: term in known or isinstance(term, Fold | Element))
        self._symbols = [*map(self.of, known)]  # SymPy writes factors in the order of their making

    def of(self, term: Term) -> Any:
        return self._bridge.to_sympy(term)

    def term(self, expression: Any) -> Term:
        """SymPy may negate both parts of a quotient. S_xx S_zz − S_xz² keeps its usual sign."""
        above, below = expression.as_numer_denom()
        if below.is_Add and below.as_poly(*self._symbols).LC() < 0:
            expression = (-above).expand() / -below
        return self._bridge.from_sympy(expression)

    def terms(self, solution: Mapping[Any, Any]) -> dict[Term, Term]:
        return {self.term(unknown): self.term(value) for unknown, value in solution.items()}

    def over_sums(self, term: Term) -> Any:
        """A term in which each sum of a quadratic is written in means and sums of products."""
        totals = [part for part in walk(term, stop=(Sum, Named)) if isinstance(part, Sum)]
        return self.of(term).xreplace({self.of(total): self._expanded(total) for total in totals})

    def _expanded(self, total: Sum) -> Any:
        """Σ f(x) is n f(x̄) plus f's quadratic part in the centred sums, as deviations sum to 0.

        Without an intercept, the origin takes the place of the means.
        """
        fit, i = self.fit, total.index
        summand = self.of(total.body) / self.of(fit.weight[i])
        variables = {each: self.of(each[i]) for each in fit.formula.variables}
        centre = {
            symbol: self.of(fit.mean(each)) if fit.intercept else sympy.S.Zero
            for each, symbol in variables.items()
        }
        ring, *_ = sympy.ring([*{*summand.free_symbols, *variables.values()}], sympy.QQ)
        polynomial = ring.from_expr(summand)
        quadratic = []
        for a, b in combinations_with_replacement(variables, 2):
            second = polynomial.diff(ring(variables[a])).diff(ring(variables[b]))
            quadratic.append(
                (second / 2 if a == b else second).as_expr() * self.of(fit.cross(a, b))
            )
        return self.of(fit.total_weight) * summand.xreplace(centre) + sympy.Add(*quadratic)

    def reduced(self, expression: Any, equations: Sequence[Any]) -> Term:
        """An expression simplified by polynomial division, given some that are zero."""
        above, below = expression.as_numer_denom()
        divisors = [each.as_numer_denom()[0] for each in equations]
        return self.term(sympy.reduced(above, divisors, *self._symbols)[1] / below)


def _bridge(*unknowns: Term) -> Bridge:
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
