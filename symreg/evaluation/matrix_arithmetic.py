"""Three kinds of number for stacks of matrices: floats with error bounds, intervals, fractions.

The last two axes of an array are a matrix's. ArithmeticError says that an operation has no value,
or that this kind of number cannot show that it has one.
"""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from symreg.data.columns import Column
from symreg.errors import LimitError
from symreg.kernel.numbers import as_fraction, rational

Array = np.ndarray

MAX_BITS = 500_000  # of a fraction: past this, one operation takes milliseconds
MAX_ROOT_ROWS = 300  # the square root of a full matrix of this size takes a minute
_DECIMAL_DIGITS = 15  # two decimals this short are never the same float
_ROOT_STEPS = 100  # each at least halves the error
_PRINTABLE_BITS = 14_000  # Python refuses to print an integer of more than 4,300 digits
_BALL = np.dtype([("mid", float), ("rad", float)])
_ROUNDING = 2.0**-53
_UNDERFLOW = 1e-290  # above all that underflow can lose in one operation
_FUNCTIONS: dict[str, Any] = {"sqrt": np.sqrt, "ln": np.log, "exp": np.exp}


class Inexact(Exception):
    """The value is no fraction, or one that is too long."""


class Balls:
    """Each entry is a float, with a bound on its distance from the true value."""

    def read(self, column: Column) -> Array:
        mid = column.values.astype(float)
        error = np.where(column.rounds(abs(mid)), column.resolution / 2 * abs(mid) + _UNDERFLOW, 0)
        return _ball(mid, error)

    def bounds(self, array: Array) -> tuple[Array, Array]:
        return np.array(array["mid"]), np.array(array["rad"])

    def pi(self) -> Array:
        return _rounded(np.array([[np.pi]]), 0)

    def add(self, first: Array, second: Array) -> Array:
        return _rounded(first["mid"] + second["mid"], first["rad"] + second["rad"])

    def multiply(self, first: Array, second: Array) -> Array:
        a, r, b, s = first["mid"], first["rad"], second["mid"], second["rad"]
        return _rounded(a * b, abs(a) * s + r * (abs(b) + s))

    def dot(self, first: Array, second: Array) -> Array:
        (a, r), (b, s) = self.bounds(first), self.bounds(second)
        mid, roundings = _pairwise_dot(a, b)
        size = abs(b)
        return _rounded(mid, abs(a) @ (s + roundings * _ROUNDING * size) + r @ (size + s))

    def apply(self, function: str, array: Array) -> Array:
        """Between the ends of a ball, each function but abs is monotone."""
        mid, rad = self.bounds(array)
        if function == "abs":
            return _ball(abs(mid), rad)
        if function == "reciprocal" and not (abs(mid) > rad).all():
            raise ZeroDivisionError
        change, reach = _FUNCTIONS.get(function, np.reciprocal), rad + 2 * _ROUNDING * abs(mid)
        value = change(mid)
        spread = np.maximum(abs(change(mid - reach) - value), abs(change(mid + reach) - value))
        return _rounded(value, spread + 8 * _ROUNDING * abs(value))

    def inverse(self, array: Array) -> Array:
        """With R = I − VA, the inverse is V + RV + R²V + …, if R is small."""
        try:
            guess = np.linalg.inv(array["mid"])
        except np.linalg.LinAlgError:
            raise ZeroDivisionError from None
        product = self.dot(_ball(guess, 0), array)
        residual = abs(np.eye(array.shape[-1]) - product["mid"]) + product["rad"]
        rows, first = residual.sum(-1, keepdims=True), residual @ abs(guess)
        if not (rows < 0.5).all():
            raise ZeroDivisionError
        return _rounded(guess, first + 2 * rows * first.max(-2, keepdims=True))

    def root(self, array: Array) -> Array:
        raise ArithmeticError

    def determinant(self, array: Array) -> Array:
        intervals = Intervals()
        return _rounded(*intervals.bounds(intervals.determinant(_each(arb, *self.bounds(array)))))


def _ball(mid: Array, rad: Any) -> Array:
    ball = np.empty_like(mid, _BALL)
    ball["mid"], ball["rad"] = mid, rad
    return ball


def _rounded(mid: Array, rad: Any) -> Array:
    return _ball(mid, rad + _ROUNDING * abs(mid) + _UNDERFLOW)


def _pairwise_dot(a: Array, b: Array) -> tuple[Array, int]:
    """The product, and how often a term is rounded, which by halves grows only as log n."""
    length, half = a.shape[-1], a.shape[-1] // 2
    if length <= 64:
        return a @ b, length
    first, _ = _pairwise_dot(a[..., :half], b[..., :half, :])
    second, _ = _pairwise_dot(a[..., half:], b[..., half:, :])
    return first + second, 64 + length.bit_length()


class _Flint:
    """Arrays of FLINT's numbers, whose own `matrix` type multiplies and inverts them."""

    matrix: Any

    def add(self, first: Array, second: Array) -> Array:
        return first + second

    def multiply(self, first: Array, second: Array) -> Array:
        return first * second

    def _packed(self, array: Array) -> Any:
        return self.matrix(*array.shape, array.ravel().tolist())

    def _unpacked(self, matrix: Any) -> Array:
        return np.fromiter(matrix.entries(), object).reshape(matrix.nrows(), matrix.ncols())

    def dot(self, first: Array, second: Array) -> Array:
        if first.ndim > 2 or second.ndim > 2:
            return first @ second
        return self._unpacked(self._packed(first) * self._packed(second))

    def inverse(self, array: Array) -> Array:
        matrices = array.reshape(-1, *array.shape[-2:])
        return np.reshape([self._unpacked(self._packed(a).inv()) for a in matrices], array.shape)

    def determinant(self, array: Array) -> Array:
        values = [self._packed(each).det() for each in array.reshape(-1, *array.shape[-2:])]
        return np.array(values, object).reshape(*array.shape[:-2], 1, 1)


class Intervals(_Flint):
    """At the precision that is in force. `resolution` is the relative rounding of the data."""

    matrix = arb_mat

    def __init__(self, resolution: float = 0) -> None:
        self._resolution = resolution

    def inverse(self, array: Array) -> Array:
        """X′X is singular if no more of a column is its own than a few roundings account for."""
        inverse = super().inverse(array)
        inflation = (array.diagonal(0, -2, -1) * inverse.diagonal(0, -2, -1)).astype(float)
        if abs(inflation).max() * (4 * self._resolution) ** 2 > 1:
            raise ZeroDivisionError
        return inverse

    def read(self, column: Column) -> Array:
        values = column.values
        if values.dtype.kind in "iub" or (values.dtype == float and not column.typed):
            return _each(arb, values + 0)
        if values.dtype == float:  # most decimals are short, and text is slow
            for power in (10**places for places in range(_DECIMAL_DIGITS)):
                whole = np.rint(values * power)
                if abs(whole).max() < 10**_DECIMAL_DIGITS and (whole / power == values).all():
                    return _each(arb, whole) / power
        return _each(arb, Rationals().read(column))

    def bounds(self, array: Array) -> tuple[Array, Array]:
        return array.astype(float), _each(arb.rad, array).astype(float)

    def pi(self) -> Array:
        return np.array([[arb.pi()]])

    def apply(self, function: str, array: Array) -> Array:
        functions: dict[str, Any] = {"abs": abs, "ln": arb.log, "exp": arb.exp, "sqrt": _root}
        result = _each(functions.get(function, lambda x: 1 / x), array)
        if not all(each.is_finite() for each in result.flat):
            raise ArithmeticError
        return result

    def root(self, array: Array) -> Array:
        """Denman and Beavers's iteration. Its S is within ‖S² − A‖ ‖S⁻¹‖ of the root of A."""
        if array.ndim > 2 or len(array) > MAX_ROOT_ROWS:
            raise LimitError(
                f"a square root is taken of one matrix, which is diagonal or has at most "
                f"{MAX_ROOT_ROWS} rows: write the formula without it, or pass the root"
            )
        if not all(gap.contains(0) for gap in (array - array.T).flat):
            raise ArithmeticError
        if np.linalg.eigvalsh(array.astype(float))[0] <= 0:
            raise ArithmeticError
        square, identity = self._packed(array), self._packed(np.eye(len(array)))
        root, inverse, gap = square.mid(), identity, arb.pos_inf()
        for _ in range(_ROOT_STEPS):
            steps = (
                a + b.solve(identity, algorithm="approx")
                for a, b in ((root, inverse), (inverse, root))
            )
            root, inverse = [(each / 2).mid() for each in steps]
            root = ((root + root.transpose()) / 2).mid()
            last, gap = gap, _size(root * root - square)
            if last / 2 <= gap < _size(square) * _ROUNDING:
                break
        return self._unpacked(root) + arb(0, gap * _size(root.inv()))


def _size(matrix: arb_mat) -> arb:
    """A bound on its norm."""
    return sum(map(abs, matrix.entries()), arb(0)).upper()


def _root(value: arb) -> arb:
    return (value.nonnegative_part() if value.contains(0) else value).sqrt()


class Rationals(_Flint):
    matrix = fmpq_mat

    def read(self, column: Column) -> Array:
        values = column.values
        if values.dtype.kind in "iub":
            return _each(fmpq, values + 0)
        if values.dtype.kind == "f" and column.typed:
            values = _each(Decimal, values.astype(str))
        return _each(lambda x: x if isinstance(x, fmpq) else rational(x), values)

    def fractions(self, array: Array) -> Any:
        return np.frompyfunc(as_fraction, 1, 1)(_short(array, _PRINTABLE_BITS))

    def pi(self) -> Array:
        raise Inexact

    def root(self, array: Array) -> Array:
        raise Inexact

    def dot(self, first: Array, second: Array) -> Array:
        return _short(super().dot(first, second))

    def multiply(self, first: Array, second: Array) -> Array:
        return _short(first * second)

    def apply(self, function: str, array: Array) -> Array:
        if function == "abs":
            return abs(array)
        if function == "sqrt" and all(x.p.is_square() and x.q.is_square() for x in array.flat):
            return _each(lambda x: fmpq(x.p.isqrt(), x.q.isqrt()), array)
        # A sum of reciprocals is as long as all their denominators together.
        if function == "reciprocal" and sum(map(fmpq.height_bits, {*array.flat})) < MAX_BITS / 10:
            return 1 / array
        raise Inexact


def _short(array: Array, bits: int = MAX_BITS) -> Array:
    if max(map(fmpq.height_bits, array.flat)) > bits:
        raise Inexact
    return array


def _each(function: Callable[..., Any], *arrays: Array) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), object)


Numbers = Balls | Intervals | Rationals
