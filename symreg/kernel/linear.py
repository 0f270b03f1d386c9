"""Determinants and linear systems by cofactors, over terms or the elements of any ring.

The work grows as the factorial of the size, so callers keep their matrices small.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple, TypeVar

from symreg.kernel import terms as t

T = TypeVar("T")


class Algebra(NamedTuple):
    """How entries are added and multiplied. Their own operators negate and divide them."""

    zero: Any
    one: Any
    add: Callable[[Iterable[Any]], Any]
    multiply: Callable[[Any, Any], Any]


def product(first: t.Term, second: t.Term) -> t.Term:
    """A product of terms as it is written: a square, or without a factor of 1."""
    return first**2 if first == second != t.ONE else t.multiply(first, second)


OPERATORS = Algebra(0, 1, lambda parts: reduce(operator.add, parts), operator.mul)
TERMS = Algebra(t.ZERO, t.ONE, t.add, product)


def determinant(matrix: Sequence[Sequence[T]], algebra: Algebra = OPERATORS) -> T:
    if len(matrix) <= 1:
        return matrix[0][0] if matrix else algebra.one
    return algebra.add(
        _signed(k, algebra.multiply(entry, determinant(_minor(matrix, 0, k), algebra)))
        for k, entry in enumerate(matrix[0])
    )


def inverse_form(
    left: Sequence[T],
    matrix: Sequence[Sequence[T]],
    right: Sequence[T],
    algebra: Algebra = OPERATORS,
) -> T:
    """leftᵀ · matrix⁻¹ · right, as one quotient over the determinant."""
    transposed = list(zip(*matrix, strict=True))
    pairs = [
        (j, k)
        for j, a in enumerate(left)
        for k, b in enumerate(right)
        if algebra.zero not in (a, b)
    ]
    if not pairs:
        return algebra.zero

    def part(j: int, k: int) -> Any:
        minor = determinant(_minor(transposed, j, k), algebra)
        return _signed(j + k, algebra.multiply(minor, algebra.multiply(left[j], right[k])))

    pairs.sort(key=lambda pair: sum(pair) % 2)  # what is subtracted comes last
    return algebra.add(part(*pair) for pair in pairs) / determinant(matrix, algebra)


def solve(
    matrix: Sequence[Sequence[T]], right: Sequence[T], algebra: Algebra = OPERATORS
) -> list[T]:
    """The b for which matrix · b = right, by Cramer's rule."""
    rows = (unit_vector(j, len(right), algebra) for j in range(len(right)))
    return [inverse_form(row, matrix, right, algebra) for row in rows]


def unit_vector(place: int, size: int, algebra: Algebra = OPERATORS) -> list[Any]:
    return [algebra.one if k == place else algebra.zero for k in range(size)]


def _signed(parity: int, value: Any) -> Any:
    return -value if parity % 2 else value


def _minor(matrix: Sequence[Sequence[T]], row: int, column: int) -> list[list[T]]:
    return [[*line[:column], *line[column + 1 :]] for j, line in enumerate(matrix) if j != row]
