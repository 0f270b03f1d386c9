"""The determinant and the solver on which the definition of every estimate rests."""

import random

import pytest
from flint import fmpq, fmpq_mat

from symreg.kernel import linear


@pytest.mark.parametrize("size", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_cofactors_agree_with_elimination(size, seed):
    draw = random.Random(seed).randint
    left, right, *matrix = (
        [fmpq(draw(-99, 99), draw(1, 9)) for _ in range(size)] for _ in range(size + 2)
    )
    solution = fmpq_mat(matrix).solve(fmpq_mat(size, 1, right))
    assert linear.determinant(matrix) == fmpq_mat(matrix).det()
    assert linear.solve(matrix, right) == solution.entries()
    assert linear.inverse_form(left, matrix, right) == (fmpq_mat([left]) * solution)[0, 0]
