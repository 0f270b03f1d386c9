"""The matrix formulas that a fit of any size runs, lambdified over the blocks of its Gram matrix.

SymPy differentiates the sum of squares for symbolic n and k, so this is done once, at import.
Each function takes an `Algebra` and then its matrices. The matrix kernel proves every one of
these formulas in tests/fitting/test_gram_formulas.py.
"""

from collections.abc import Callable, Sequence
from typing import Any

import sympy
from sympy import Inverse, MatMul, MatrixSymbol
from sympy.printing.str import StrPrinter

n, k, m, q = sympy.symbols("n k m q", integer=True, positive=True)
X, Z, y = MatrixSymbol("X", n, k), MatrixSymbol("Z", n, m), MatrixSymbol("y", n, 1)
b, R, r = MatrixSymbol("b", k, 1), MatrixSymbol("R", q, k), MatrixSymbol("r", q, 1)
B, M, V = MatrixSymbol("B", q, k), MatrixSymbol("M", k, k), MatrixSymbol("V", k, k)

_BLOCKS = {
    (left.T, right): MatrixSymbol(f"{left}{right}", left.cols, right.cols)
    for left, right in [(X, X), (X, y), (y, y), (Z, Z), (Z, X), (Z, y)]
}
XX, Xy, yy, ZZ, ZX, Zy = _BLOCKS.values()
_BLOCKS |= {(X.T, Z): ZX.T, (y.T, X): Xy.T}


def _minimiser(objective: Any) -> tuple[Any, Any]:
    """The normal equations, as their matrix and their right side. The gradient is linear in b."""
    gradient = (sympy.diff(objective, b) / 2).expand()
    constant = gradient.xreplace({b: sympy.ZeroMatrix(k, 1)}).doit()
    return (gradient - constant).xreplace({b: sympy.Identity(k)}).doit(), -constant


SUM_OF_SQUARES = (y - X * b).T * (y - X * b)
NORMAL_MATRIX, NORMAL_VECTOR = _minimiser(SUM_OF_SQUARES)
BREAD = Inverse(NORMAL_MATRIX)
ESTIMATES = MatMul(BREAD, NORMAL_VECTOR)
FIRST_STAGE = Inverse(Z.T * Z) * Z.T * X
SANDWICH = B * M * B.T
WALD = MatMul(sympy.Transpose(R * b - r), Inverse(R * V * R.T), R * b - r)


def over_blocks(formula: Any) -> Any:
    """With a symbol in the place of each product over the rows, such as X'X."""

    def joined(product: Any) -> Any:
        factors: list[Any] = []
        for factor in product.args:
            if block := _BLOCKS.get((*factors[-1:], factor)):
                factors[-1] = block
            else:
                factors.append(factor)
        return MatMul(*factors) if len(factors) > 1 else factors[0]

    return formula.replace(lambda part: isinstance(part, MatMul), joined)


# The second stage is least squares on the first one's fitted values, so only its sums differ.
SECOND_STAGE = [
    over_blocks(side.xreplace({X: Z * FIRST_STAGE}).doit(inv_expand=False)).doit(inv_expand=False)
    for side in (NORMAL_MATRIX, NORMAL_VECTOR)
]


class _AlgebraPrinter(StrPrinter):
    """Python that leaves products and inverses to the algebra that it is called with."""

    def _print_MatMul(self, product: Any) -> str:
        number, matrices = product.as_coeff_matrices()
        written = f"algebra.product({', '.join(map(self._print, matrices))})"
        return {1: written, -1: f"-{written}"}.get(number, f"{number}*{written}")

    def _print_Inverse(self, inverse: Any) -> str:
        return f"algebra.inverse({self._print(inverse.arg)})"


def _lambdify(arguments: Sequence[Any], formula: Any) -> Callable[..., Any]:
    arguments = [sympy.Symbol("algebra"), *arguments]
    return sympy.lambdify(arguments, formula, [{}], _AlgebraPrinter(), docstring_limit=0)


_A = MatrixSymbol("A", k, k)  # the bread, which the covariance needs too, is inverted once
bread = _lambdify([XX], over_blocks(BREAD))
estimates = _lambdify([_A, Xy], over_blocks(ESTIMATES.xreplace({BREAD: _A})))
sum_of_squares = _lambdify([XX, Xy, yy, b], over_blocks(SUM_OF_SQUARES.expand()))
first_stage = _lambdify([ZZ, ZX], over_blocks(FIRST_STAGE))
second_stage = _lambdify([ZZ, ZX, Zy], SECOND_STAGE)
sandwich = _lambdify([B, M], SANDWICH)
wald = _lambdify([R, r, b, V], WALD)
