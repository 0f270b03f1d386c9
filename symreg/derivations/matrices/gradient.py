"""SymPy's part: the gradient of the sum of squares, for the kernel to check."""

from typing import Any

import sympy


def gradient_of_squares() -> Any:
    """Of (y − Xb)′(y − Xb), by b."""
    n, k = sympy.symbols("n k")
    design, response = sympy.MatrixSymbol("X", n, k), sympy.MatrixSymbol("y", n, 1)
    trial = sympy.MatrixSymbol("b", k, 1)
    deviations = response - design * trial
    return sympy.diff(deviations.T * deviations, trial).expand()
