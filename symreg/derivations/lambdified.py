"""Closed forms as Python functions, and the terms that carry those functions to the data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any
from unicodedata import normalize

import sympy
from sympy.printing.str import StrPrinter

from symreg.kernel.terms import ZERO, Fold, Name, Named, Symbol, Term, node, substitute, walk
from symreg.notation.symbolic import to_sympy
from symreg.notation.unicode import unicode


@dataclass(frozen=True)
class ClosedForms:
    """A value for each result, written in the `inputs` and in the results before it."""

    results: tuple[Term, ...]
    values: tuple[Term, ...]
    inputs: tuple[Term, ...]

    @staticmethod
    def of(forms: Mapping[Term, Term], inputs: Sequence[Term]) -> "ClosedForms":
        return ClosedForms(tuple(forms), tuple(forms.values()), tuple(inputs))

    def applied(self, names: Sequence[Named], arguments: Sequence[Term]) -> tuple[Named, ...]:
        """The results under these names, with the arguments in the place of the inputs."""
        actual: dict[Term, Term] = dict(zip(self.inputs, arguments, strict=True))
        call = FunctionCall(self, tuple(actual[each] for each in self.used()))
        found: list[Named] = []
        for name, result, value in zip(names, self.results, self.values, strict=True):
            value, place = substitute(value, actual), len(found)
            found.append(Lambdified(name.name, value, gloss=name.gloss, call=call, place=place))
            actual[result] = found[place]
        return tuple(found)

    def used(self) -> list[Term]:
        """The inputs that the results mention. SST, for one, needs no regressor."""
        mentioned = set(walk(*self.values, stop=(Named, Fold)))
        return [each for each in self.inputs if each in mentioned]


@node
class FunctionCall(Term):
    """All the results of some closed forms, from one call of their function."""

    forms: ClosedForms
    arguments: tuple[Term, ...]


@node
class Lambdified(Named):
    """A name that is proved and printed by its value, and computed as one result of a call."""

    call: Term = ZERO
    place: int = 0


@cache
def function_of(forms: ClosedForms) -> Callable[..., Any]:
    """Such as: def f(arithmetic, x̄, ȳ, S_xx, S_xy): β̂1 = S_xy/S_xx; β̂0 = ȳ - β̂1*x̄; ..."""
    inputs = forms.used()
    symbols = {each: _identifier(each) for each in (*inputs, *forms.results)}
    results = [symbols[each] for each in forms.results]
    values = (substitute(each, symbols) for each in forms.values)
    return lambdify(
        [symbols[each] for each in inputs], results, [*zip(results, values, strict=True)]
    )


def _identifier(term: Term) -> Symbol:
    letters = normalize("NFKC", unicode(term))
    return Symbol(Name("".join(each for each in letters if f"_{each}".isidentifier())))


def lambdify(
    arguments: Sequence[Symbol],
    result: Term | list[Symbol],
    steps: Sequence[tuple[Symbol, Term]] = (),
) -> Callable[..., Any]:
    """A function of an `Arithmetic` and the arguments. It assigns the steps in turn."""
    assignments = [(to_sympy(name), to_sympy(value)) for name, value in steps]
    return sympy.lambdify(
        [sympy.Symbol("arithmetic"), *map(to_sympy, arguments)],
        to_sympy(result) if isinstance(result, Term) else [*map(to_sympy, result)],
        modules=[{}],
        printer=_ArithmeticPrinter(),
        cse=lambda expression: (assignments, expression),
        docstring_limit=0,
    )


class _ArithmeticPrinter(StrPrinter):
    """Python that leaves all but + − * / to the arithmetic that it is called with."""

    def _print_Rational(self, number: Any) -> str:
        return f"arithmetic.number({number.p}, {number.q})"

    _print_Integer = _print_Zero = _print_Rational

    def _print_Pi(self, _: Any) -> str:
        return "arithmetic.pi()"

    def _print_Function(self, call: Any) -> str:
        return f"arithmetic.{call.func.__name__.lower()}({self._print(call.args[0])})"

    def _print_Pow(self, power: Any, rational: bool = False) -> str:
        base, exponent = power.args
        if exponent.is_negative:
            return f"(1/{self._print(base**-exponent)})"
        if exponent == sympy.S.Half:
            return f"arithmetic.sqrt({self._print(base)})"
        written = str(exponent) if exponent.is_Integer else self._print(exponent)
        return f"arithmetic.power({self._print(base)}, {written})"
