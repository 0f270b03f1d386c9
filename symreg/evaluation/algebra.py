"""Matrices as NumPy arrays: of floats, or of fractions that FLINT multiplies and inverts."""

from functools import reduce
from typing import Any, Protocol

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat

from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.exact import EXACT, MATRIX_PRECISION, MAX_EXACT_INVERSE
from symreg.kernel.numbers import midpoint, precision, rational

NOTHING = 1e-100  # a share of a sum of squares that rounding a logarithm may make


class Algebra(Protocol):
    arithmetic: Arithmetic  # of its entries

    def array(self, numbers: Any) -> np.ndarray: ...
    def rounded(self, array: np.ndarray) -> np.ndarray: ...
    def sqrt(self, array: np.ndarray) -> np.ndarray: ...
    def product(self, *matrices: np.ndarray) -> np.ndarray: ...
    def inverse(self, gram: np.ndarray) -> np.ndarray:
        """Of a positive definite matrix."""

    def whitening(self, gram: np.ndarray) -> np.ndarray:
        """The upper triangular T with T' gram T = I, which is the inverse of Cholesky's factor.

        Its column j makes variable j less what those before it explain, scaled to length 1.
        """


class FloatAlgebra:
    arithmetic = FLOATS

    def array(self, numbers: Any) -> np.ndarray:
        return np.asarray(numbers, float)

    rounded = array

    def sqrt(self, array: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(array, 0))  # a variance of 0 may be rounded to below it

    def product(self, *matrices: np.ndarray) -> np.ndarray:
        return reduce(np.ndarray.dot, matrices)

    def inverse(self, gram: np.ndarray) -> np.ndarray:
        root = self.whitening(gram)  # which, unlike elimination, no change of units affects
        return root.dot(root.T)

    def whitening(self, gram: np.ndarray) -> np.ndarray:
        try:
            return np.linalg.inv(np.linalg.cholesky(gram, upper=True))
        except np.linalg.LinAlgError:
            raise ZeroDivisionError from None


class ExactAlgebra:
    """Roots, and the inverses of large matrices, are rounded far below anything that is shown."""

    arithmetic: Arithmetic = EXACT

    def array(self, numbers: Any) -> np.ndarray:
        return _each(lambda x: x if isinstance(x, fmpq) else rational(x), numbers)

    def rounded(self, array: np.ndarray) -> np.ndarray:
        return _each(EXACT.rounded, array).astype(float)

    def sqrt(self, array: np.ndarray) -> np.ndarray:
        return _each(lambda x: EXACT.sqrt(max(x, fmpq(0))), array)

    def product(self, *matrices: np.ndarray) -> np.ndarray:
        return _product(fmpq_mat, *matrices)

    def inverse(self, gram: np.ndarray) -> np.ndarray:
        if len(gram) <= MAX_EXACT_INVERSE:
            return np.array(EXACT.inverse(gram.tolist()), object)
        root = self.whitening(gram)
        if not root.diagonal().all():
            raise ZeroDivisionError
        return self.product(root, root.T)

    def whitening(self, gram: np.ndarray, floors: np.ndarray | None = None) -> np.ndarray:
        """A variable has a column of zeros if what remains of it is no more than its floor."""
        with precision(MATRIX_PRECISION):
            long = _each(arb, gram)
            least = long.diagonal() * NOTHING if floors is None else _each(arb, floors)
            return _each(midpoint, _whitening(long, least))


def _whitening(gram: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """By halves, so that the work is in FLINT's products. It has no such function of its own."""
    root, half = np.full(gram.shape, arb(0)), len(gram) // 2
    if not half:
        if gram.item().mid() > floors.item().mid():
            root[0, 0] = gram.item().mid().rsqrt().mid()
        return root
    root[:half, :half] = first = _whitening(gram[:half, :half], floors[:half])
    shared = _product(arb_mat, first.T, gram[:half, half:])
    rest = gram[half:, half:] - _product(arb_mat, shared.T, shared)
    root[half:, half:] = second = _whitening(rest, floors[half:])
    root[:half, half:] = -_product(arb_mat, first, shared, second)
    return root


def _product(kind: Any, *matrices: np.ndarray) -> np.ndarray:
    factors = (kind(*each.shape, each.ravel().tolist()) for each in matrices)
    result = reduce(kind.__mul__, factors)
    return np.array(result.entries(), object).reshape(result.nrows(), result.ncols())


def _each(function: Any, array: Any) -> np.ndarray:
    return np.asarray(np.frompyfunc(function, 1, 1)(array), object)


FLOAT_ALGEBRA: Algebra = FloatAlgebra()
EXACT_ALGEBRA = ExactAlgebra()
