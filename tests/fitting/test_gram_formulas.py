"""The matrix kernel proves each formula that a fit runs, and its function computes it."""

import importlib

import numpy as np
import pytest
import sympy
from pytest import approx

import symreg
from symreg.derivations import gram_formulas as g
from symreg.evaluation.algebra import EXACT_ALGEBRA, FLOAT_ALGEBRA
from symreg.notation.latex import latex
from symreg.notation.symbolic import from_sympy

ROWS = {block: left * right for (left, right), block in g._BLOCKS.items() if block.is_symbol}
SHAPES = [r"R \in \mathbb{R}^{q \times k}", r"Z \in \mathbb{R}^{n \times m}"]


def written(formula):
    return f"({latex(from_sympy(formula.xreplace(ROWS)))})"


ESTIMATES = written(g.over_blocks(g.ESTIMATES))
NORMAL, RIGHT = map(written, g.SECOND_STAGE)
FITTED = written(g.Z * g.over_blocks(g.FIRST_STAGE))


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (rf"X'(y - X {ESTIMATES}) = 0", []),
        (rf"{ESTIMATES} = \hat\beta", []),
        (rf"Var(\hat\beta) = \sigma^2 {written(g.over_blocks(g.BREAD))}", []),
        (rf"{written(g.over_blocks(g.SUM_OF_SQUARES.expand()))} = (y - Xb)'(y - Xb)", []),
        (rf"Z'(X - {FITTED}) = 0", SHAPES[1:]),
        (rf"{NORMAL} = {FITTED}' {FITTED}", SHAPES[1:]),
        (rf"{RIGHT} = {FITTED}' y", SHAPES[1:]),
        (
            rf"Var(\hat\beta) = {written(g.SANDWICH.xreplace({g.M: g.V}))}",
            [r"Var(\epsilon) = \Omega", r"B = (X'X)^{-1}", r"V = X' \Omega X"],
        ),
        (  # the Wald statistic is what the restrictions add to the sum of squares, over s²
            rf"{written(g.WALD.xreplace({g.V: g.BREAD}))} = (b - c)' X'X (b - c)",
            [SHAPES[0], "c = b - (X'X)^{-1} R' (R (X'X)^{-1} R')^{-1} (Rb - r)"],
        ),
    ],
)
def test_the_kernel_proves_the_formulas(claim, given):
    assert symreg.verify(claim, "y ~ .", given=given).status == "proved"


@pytest.mark.parametrize("algebra", [FLOAT_ALGEBRA, EXACT_ALGEBRA], ids=["floats", "exact"])
@pytest.mark.parametrize("k", [3, 20])
def test_the_functions_compute_them(algebra, k):
    rng = np.random.default_rng(k)
    x, z, y, r = (rng.integers(-9, 9, size) * 1.0 for size in [(60, k), (60, 25), (60, 1), (2, k)])

    def run(function, *matrices):
        return algebra.rounded(np.array(function(algebra, *map(algebra.array, matrices))))

    b, (ssr,), *_ = np.linalg.lstsq(x, y)
    bread, distance = run(g.bread, x.T @ x), r @ b - 1
    assert run(g.estimates, bread, x.T @ y) == approx(b)
    assert run(g.sum_of_squares, x.T @ x, x.T @ y, y.T @ y, b) == approx(ssr)
    assert run(g.first_stage, z.T @ z, z.T @ x) == approx(np.linalg.lstsq(z, x)[0])
    wald = distance.T @ np.linalg.solve(r @ bread @ r.T, distance)
    assert run(g.wald, r, np.ones((2, 1)), b, bread) == approx(wald)
    root = run(lambda algebra, gram: algebra.whitening(gram), x.T @ x)
    assert root == approx(np.linalg.inv(np.linalg.cholesky(x.T @ x).T))


def test_a_wide_fit_runs_on_sympys_gradient(monkeypatch):
    x, z, w, y = np.random.default_rng(0).normal(size=(4, 30))
    data = {"x": x, "z": z, "w": w, "y": y}
    right, diff = symreg.fit("y ~ x + z + w", data).params[1:], sympy.diff
    try:
        monkeypatch.setattr(sympy, "diff", lambda *problem: diff(*problem) - 2 * g.X.T * g.y)
        importlib.reload(g)
        assert symreg.fit("y ~ x + z + w", data).params[1:] == approx(2 * right)
    finally:
        monkeypatch.undo()
        importlib.reload(g)
