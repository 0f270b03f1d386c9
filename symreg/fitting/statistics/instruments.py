"""The diagnostics of instrumental variables, as R's ivreg gives them."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from symreg.derivations.gram_formulas import sandwich
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.fitting.solving.accuracy import well_conditioned
from symreg.fitting.solving.basis import Basis
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics.covariance import FTest, UndefinedError, Variant, wald_test
from symreg.fitting.statistics.distributions import chi_squared_tail

NOISE = 1e-26  # a share of a sum of squares that the rounding of the data may make


class ChiSquaredTest(NamedTuple):
    statistic: float
    pvalue: float
    df: int


def first_stages(solution: Solution, variant: Variant) -> dict[str, FTest]:
    """For each endogenous regressor, whether the excluded instruments add to the others."""
    design = solution.design
    excluded = [z for z in design.instruments if z not in _columns(solution)]
    order = [*(z for z in design.instruments if z not in excluded), *excluded]

    def test(x: int, solution: Solution) -> FTest:
        return _test_last(solution, variant, _lines(solution, [*order, x]), len(excluded))

    return {design.labels[x]: solution.precisely(partial(test, x)) for x in _endogenous(solution)}


def wu_hausman(solution: Solution, variant: Variant) -> FTest:
    """Whether the first stage's fitted values add to the regressors, in least squares."""

    def test(solution: Solution) -> FTest:
        columns = _columns(solution)
        fitted = solution.first_stage[:, [columns.index(x) for x in _endogenous(solution)]]
        variables = np.hstack([_lines(solution, columns), fitted, _lines(solution, [-1])])
        return _test_last(solution, variant, variables, fitted.shape[1])

    return solution.precisely(test)


def sargan(solution: Solution) -> ChiSquaredTest:
    """n times the share of the residuals' sum of squares that the instruments explain."""
    algebra, z = solution.algebra, solution.design.instruments
    df = len(z) - solution.design.p
    if solution.perfect:
        return ChiSquaredTest(math.nan, math.nan, df)
    sums = algebra.product(solution.gram[z], solution.residual[:, None])
    explained = sandwich(algebra, sums.T, algebra.inverse(solution.gram[np.ix_(z, z)]))
    statistic = solution.design.n * algebra.rounded(explained / solution.ss_residual).item()
    return ChiSquaredTest(statistic, chi_squared_tail(statistic, df), df)


def _columns(solution: Solution) -> list[int]:
    return list(range(len(solution.gram))[solution.design.columns])


def _endogenous(solution: Solution) -> list[int]:
    return [x for x in _columns(solution) if x not in solution.design.instruments]


def _lines(solution: Solution, chosen: list[int]) -> np.ndarray:
    return solution.algebra.array(np.eye(len(solution.gram))[:, chosen])


def _test_last(solution: Solution, variant: Variant, variables: np.ndarray, count: int) -> FTest:
    """Regress the last combination of lines on the others, and test the last `count` of those.

    Whitening keeps their order, so these are the last of the orthonormal coefficients too.
    """
    design, algebra, p = solution.design, solution.algebra, variables.shape[1] - 1
    undefined = FTest(math.nan, math.nan, (count, design.n - p))
    gram = sandwich(algebra, variables.T, solution.gram)
    root = _whitening(solution, gram)
    if not root.diagonal().all():
        return undefined
    basis = Basis(design, algebra, algebra.product(variables, root), p)
    try:
        (meat, df), (classical, _) = variant.meat(basis), Variant().meat(basis)
    except UndefinedError:
        return undefined
    estimates = algebra.product(root[:, :p].T, gram[:, p:]) * root[p, p]
    sides = map(algebra.array, (np.eye(p)[p - count :], np.zeros((count, 1))))
    return wald_test(algebra, *sides, estimates, meat, classical, df=df)


def _whitening(solution: Solution, gram: np.ndarray) -> np.ndarray:
    if solution.algebra is EXACT_ALGEBRA:
        return EXACT_ALGEBRA.whitening(gram, gram.diagonal() * EXACT_ALGEBRA.array(NOISE))
    return well_conditioned(gram, gram.diagonal())
