"""Terms compiled for evaluation.

What the pipeline derived runs as the one function that it was lambdified to. Any other term is
lambdified piece by piece, so that a part which no row changes is computed once. A piece's inputs
reach SymPy as a₀, a₁ and so on, so no text of a user's is ever in the code.
"""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import Any
from weakref import WeakValueDictionary

from symreg.derivations.lambdified import FunctionCall, Lambdified, function_of, lambdify
from symreg.kernel.caching import cached
from symreg.kernel.terms import (
    ONE,
    Add,
    Call,
    Div,
    Element,
    Fold,
    Index,
    Mul,
    Name,
    Named,
    Neg,
    Number,
    Pow,
    Symbol,
    Term,
    node,
)


@node
class Inverse(Term):
    """The inverse of the matrix that has these entries, row by row."""

    size: int
    entries: tuple[Term, ...]


@node
class Solved(Term):
    """One entry of inverse · vector."""

    place: int
    inverse: Inverse
    vector: tuple[Term, ...]


class CompiledTerm:
    """A term whose value is function(arithmetic, *inputs). Data and sums have no function.

    It is compiled at its first use, so a sum whose value is known beforehand never is.
    """

    def __init__(self, term: Term) -> None:
        self.term = term
        self.free = frozenset(index.letter for index in term.free)

    @cached
    def _compiled(self) -> tuple[Callable[..., Any] | None, tuple[Term, ...]]:
        return _function_and_inputs(self.term)

    @cached
    def function(self) -> Callable[..., Any] | None:
        return self._compiled[0]

    @cached
    def inputs(self) -> tuple["CompiledTerm", ...]:
        return tuple(map(compile_term, self._compiled[1]))

    @cached
    def arguments(self) -> Callable[[Any], Sequence[Any]]:
        """Looks the inputs up among some values."""
        inputs = self.inputs
        return (
            itemgetter(*inputs) if len(inputs) > 1 else lambda values: [values[i] for i in inputs]
        )

    @cached
    def entangled(self) -> bool:
        """Whether it holds a sum that changes with an outer index, and so goes row by row."""
        return bool(self.free) and (
            isinstance(self.term, Fold) or any(part.entangled for part in self.inputs)
        )

    @cached
    def address(self) -> tuple[str, str | None, int]:
        """For an element: its column and, where it is at i − k, that letter and k."""
        match self.term:
            case Element(name, Index(letter)):
                return keyword(name), letter, 0
            case Element(name, Add((Index(letter), Neg(Number(lag))))) if lag == int(lag):
                return keyword(name), letter, int(lag)
            case Element(name):
                return keyword(name), None, 0
        raise TypeError("only an element has an address")


def keyword(name: Name) -> str:
    """What a sequence or a constant is called in Python: x, x_0, β_1."""
    return "_".join(filter(None, (name.base, name.accent, name.sub, name.sup)))


# Equal terms share one compiled form, so a value is looked up by identity, which is quick.
_COMPILED: WeakValueDictionary[Term, CompiledTerm] = WeakValueDictionary()
_LOCK = threading.Lock()


@lru_cache(maxsize=1024)
def compile_term(term: Term) -> CompiledTerm:
    with _LOCK:
        return _COMPILED.get(term) or _COMPILED.setdefault(term, CompiledTerm(term))


def _function_and_inputs(term: Term) -> tuple[Callable[..., Any] | None, tuple[Term, ...]]:
    match term:
        case Number(value):
            ratio = value.as_integer_ratio()
            return lambda arithmetic: arithmetic.number(*ratio), ()
        case FunctionCall(forms, arguments):
            return function_of(forms), arguments
        case Lambdified(call=call, place=place):
            return lambda _, results: results[place], (call,)
        case Named(value=value):
            return _lambdified(value)
        case Add() | Neg() | Mul() | Div() | Pow() | Call():
            return _lambdified(term)
        case Inverse(size, entries):
            rows = [slice(start, start + size) for start in range(0, size**2, size)]
            return lambda arithmetic, *flat: arithmetic.inverse([flat[r] for r in rows]), entries
        case Solved(place, inverse, vector):
            return lambda _, matrix, *right: _dot(matrix[place], right), (inverse, *vector)
        case Fold(body=body):
            return None, (body,)
    return None, ()


def _dot(left: Any, right: Any) -> Any:
    first, *rest = (a * b for a, b in zip(left, right, strict=True))
    return sum(rest, first)


def _lambdified(term: Term) -> tuple[Callable[..., Any], tuple[Term, ...]]:
    """Each mention is an input of its own, so SymPy neither cancels x/x nor expands 2(x − x̄)."""
    inputs: list[Term] = []

    def hidden(part: Term) -> Term:
        inputs.append(part)
        return _argument(len(inputs) - 1)

    def skeleton(part: Term) -> Term:
        match part:
            case Div(numerator, denominator) if numerator == ONE:
                return ONE / skeleton(denominator)
            case Pow(base, Number(value) as exponent) if value == int(value) != 0:
                return Pow(skeleton(base), exponent)
            case Neg() | Mul() | Div() | Call("sqrt"):
                return part.map(skeleton)
            case Pow() | Call():
                return part.map(hidden)
            case Add() if part is term:
                return part.map(skeleton)
        return hidden(part)

    return _function(skeleton(term), len(inputs)), tuple(inputs)


def _argument(place: int) -> Symbol:
    return Symbol(Name("a", sub=str(place)))


@lru_cache(maxsize=1024)
def _function(skeleton: Term, arity: int) -> Callable[..., Any]:
    return lambdify([_argument(j) for j in range(arity)], skeleton)
