"""Linear algebra on small grids of the evaluator's numbers."""

from flint import arb, fmpq

from symreg.kernel.numbers import Dual, Undefined, Value, apply, sign

Grid = list[list[Value]]
_ZERO, _ONE = fmpq(0), fmpq(1)


def filled(rows: int, columns: int, value: int) -> Grid:
    return [[fmpq(value)] * columns for _ in range(rows)]


def identity(size: int) -> Grid:
    return [[_ONE if i == j else _ZERO for j in range(size)] for i in range(size)]


def transposed(grid: Grid) -> Grid:
    return [list(column) for column in zip(*grid, strict=True)]


def scaled(grid: Grid, factor: Value) -> Grid:
    return [[entry * factor for entry in row] for row in grid]


def plus(first: Grid, second: Grid) -> Grid:
    rows = zip(first, second, strict=True)
    return [[a + b for a, b in zip(mine, theirs, strict=True)] for mine, theirs in rows]


def minus(first: Grid, second: Grid) -> Grid:
    return plus(first, scaled(second, -_ONE))


def dot(first: list[Value], second: list[Value]) -> Value:
    return sum([a * b for a, b in zip(first, second, strict=True)], _ZERO)


def times(first: Grid, second: Grid) -> Grid:
    """A 1 × 1 grid scales the other."""
    for scalar, other in ((first, second), (second, first)):
        if len(scalar) == len(scalar[0]) == 1:
            return scaled(other, scalar[0][0])
    columns = transposed(second)
    return [[dot(row, column) for column in columns] for row in first]


def is_zero(grid: Grid) -> bool:
    """An entry that is certainly not 0 settles it, even beside one that is in doubt."""
    entries = [entry for row in grid for entry in row]
    return not (any(entry > 0 or entry < 0 for entry in entries) or any(map(sign, entries)))


def eliminated(grid: Grid) -> tuple[Value, Grid | None]:
    """The determinant, and the inverse if there is one."""
    size, determinant = len(grid), _ONE
    rows = [[*row, *unit] for row, unit in zip(grid, identity(size), strict=True)]
    for at in range(size):
        found = next((i for i in range(at, size) if _is_pivot(rows[i][at])), None)
        if found is None:
            if any(isinstance(entry, Dual) for row in grid for entry in row):
                raise Undefined  # the value is 0, but its slope is not known
            return _ZERO, None
        rows[at], rows[found] = rows[found], rows[at]
        determinant = determinant * rows[at][at] * (1 if found == at else -1)
        (pivot,) = scaled([rows[at]], apply("inverse", rows[at][at]))
        rows = [plus([row], scaled([pivot], row[at] * -1))[0] for row in rows]
        rows[at] = pivot
    return determinant, [row[size:] for row in rows]


def _is_pivot(value: Value) -> bool:
    return _is_pivot(value.value) if isinstance(value, Dual) else bool(sign(plain(value)))


def plain(value: Value) -> Value:
    """A number that is neither random nor carries a slope."""
    if not isinstance(value, fmpq | arb):
        raise Undefined
    return value


def squares(grid: Grid) -> list[tuple[Value, list[Value]]] | None:
    """The pairs of d > 0 and l with grid = Σ d l l′, or None unless it is positive semidefinite."""
    grid = [list(map(plain, row)) for row in grid]
    if any(sign(row[j] - grid[j][i]) for i, row in enumerate(grid) for j in range(i)):
        return None
    found = []
    for at in range(len(grid)):
        row = grid[at]
        if sign(row[at]) > 0:
            (column,) = scaled([row], 1 / row[at])
            found.append((row[at], column))
            grid = minus(grid, [[a * b for b in row] for a in column])
        elif not is_zero([row]):
            return None
    return found
