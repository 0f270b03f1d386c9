"""Whether an example's errors and variables can have the joint law that a setting states."""

from collections import Counter
from collections.abc import Sequence

from flint import fmpq

from symreg.kernel.numbers import Undefined, Value, apply, sign

Draws = Sequence[tuple[Value, Value]]  # a variable in each row, as a + b times the error


def square_root(covariance: Sequence[Sequence[Value]]) -> list[list[Value]]:
    """Cholesky's L, with LL' the matrix. Raises Undefined unless that is positive semidefinite."""
    size, rest = len(covariance), [list(row) for row in covariance]
    exact = all(isinstance(entry, fmpq) for row in rest for entry in row)
    if not exact or rest != [list(column) for column in zip(*rest, strict=True)]:
        raise Undefined
    root = [[fmpq(0)] * size for _ in rest]
    for k in range(size):
        pivot, column = rest[k][k], [row[k] for row in rest]
        if sign(pivot) == 0:
            if any(column[k:]):
                raise Undefined
            continue
        spread = apply("sqrt", pivot)
        for i in range(k, size):
            root[i][k] = column[i] / spread
            rest[i] = [a - column[i] * b / pivot for a, b in zip(rest[i], column, strict=True)]
    return root


def are_independent(first: Sequence[Draws], second: Sequence[Draws]) -> bool:
    """A sufficient test: the rows form a product, and only one group moves with the error."""
    groups = [list(zip(*group, strict=True)) for group in (first, second)]
    pairs = [[pair for row in rows for pair in row] for rows in groups]
    if not all(isinstance(part, fmpq) for each in pairs for pair in each for part in pair):
        return False
    if all(any(loading for _, loading in each) for each in pairs):
        return False
    left, right = map(Counter, groups)
    joint, size = Counter(zip(*groups, strict=True)), len(groups[0])
    return all(joint[a, b] * size == left[a] * right[b] for a in left for b in right)
