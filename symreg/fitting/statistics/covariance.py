"""The one covariance behind every standard error, test and interval.

It is a sandwich. Its meat is summed in the orthonormal coordinates of a `Basis`, in which the
classical one is I/(n − p), and each variant is a small function.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from symreg.derivations.gram_formulas import sandwich, wald
from symreg.errors import SymregError
from symreg.evaluation.algebra import Algebra
from symreg.evaluation.arithmetic import FLOATS
from symreg.fitting.solving.basis import Basis
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics.distributions import f_tail
from symreg.fitting.statistics.formulas import of_row
from symreg.kernel.caching import cached
from symreg.model import inference

NOTHING = 1e-12  # of the classical variance: a robust one so small is rounding error
_ROW_VARIANCES = {kind: of_row(variance) for kind, variance in inference.SANDWICH.items()}


class FTest(NamedTuple):
    statistic: float
    pvalue: float
    df: tuple[int, int]


class UndefinedError(Exception):
    """It says why there is no covariance."""


class Variant(NamedTuple):
    """Which covariance. `cluster` is the name of a column."""

    kind: str = "classical"
    lags: int = 0
    cluster: str | None = None

    @staticmethod
    def chosen(cov: Any, lags: Any, cluster: str | None, default: str) -> Variant:
        """From the options of `fit`."""
        if cov is not None and str(cov).lower() not in _KINDS:
            raise SymregError(f"cov cannot be {cov!r}: choose {', '.join(_KINDS.values())}")
        kind = default if cov is None else _KINDS[cov.lower()]
        if cluster is not None and cov is not None:
            raise SymregError("cluster chooses the covariance already: leave out cov")
        if (kind == "HAC") != (lags is not None):
            raise SymregError(
                'HAC and lags go together: give --cov HAC --lags 4 (in Python, cov="HAC", lags=4)'
            )
        if lags is not None and not (isinstance(lags, Integral) and int(lags) >= 0):
            raise SymregError(f"lags cannot be {lags!r}: give a whole number, 0 or more")
        return Variant(kind if cluster is None else "cluster", int(lags or 0), cluster)

    def meat(self, basis: Basis) -> tuple[np.ndarray, int]:
        """With the degrees of freedom of the tests."""
        if basis.design.n == basis.p:
            raise UndefinedError("there are only as many rows as coefficients")
        meat, df = _MEATS[self.kind](basis, self)
        return basis.algebra.array(meat), df


def _classical(basis: Basis, _: Variant) -> tuple[np.ndarray, int]:
    df = basis.design.n - basis.p
    return np.eye(basis.p) / df, df


def _white(basis: Basis, variant: Variant) -> tuple[np.ndarray, int]:
    """HC0 and HC1."""
    variance, n, meat = _ROW_VARIANCES[variant.kind], basis.design.n, 0
    for rows in basis.rows():
        meat += _outer(rows.basis, np.sqrt(variance(FLOATS, rows.residual, None, n, basis.p)))
    return np.asarray(meat), n - basis.p


def _leverage_adjusted(basis: Basis, variant: Variant) -> tuple[np.ndarray, int]:
    """HC2 and HC3. A row of leverage near 1 can outweigh all others, so it is added exactly."""
    variance, meat, outliers = _ROW_VARIANCES[variant.kind], 0, []
    for rows in basis.rows():
        variances, near = basis.evaluate(variance, rows)
        variances[near] = 0
        outliers += [basis.exactly(variance, rows.span.start + j) for j in near]
        if not variances.min() >= 0 or any(value is None for _, value in outliers):
            raise UndefinedError("a row has leverage 1")
        meat += _outer(rows.basis, np.sqrt(variances))
    total = basis.algebra.array(meat)
    for row, value in outliers:
        total = total + basis.algebra.product(row * value, row.T)
    return total, basis.design.n - basis.p


def _clustered(basis: Basis, variant: Variant) -> tuple[np.ndarray, int]:
    n, name = basis.design.n, str(variant.cluster)
    _, groups = np.unique(basis.design.sample.columns[name].values, return_inverse=True)
    count = int(groups.max()) + 1
    if count < 2:
        raise SymregError(f"{name!r} has one value, and clusters need at least two")
    totals = np.zeros((count, basis.p))
    for rows in basis.rows():
        present, places = np.unique(groups[rows.span], return_inverse=True)
        sums = [np.bincount(places, score) for score in rows.basis * rows.residual]
        totals[present] += np.transpose(sums)
    return totals.T @ totals * (count / (count - 1) * (n - 1) / (n - basis.p)), count - 1


def _newey_west(basis: Basis, variant: Variant) -> tuple[np.ndarray, int]:
    """Two scores share as many windows of lags + 1 rows as Bartlett's weight for them says."""
    n, width = basis.design.n, variant.lags + 1
    if width > n:
        raise SymregError(f"lags must be fewer than the {n:,} rows")
    meat, running = np.zeros((basis.p, basis.p)), np.zeros((basis.p, width))
    for rows in basis.rows():
        scores = rows.basis * rows.residual
        if rows.span.stop == n:  # the windows run off the end
            scores = np.pad(scores, [(0, 0), (0, variant.lags)])
        running = np.hstack([running[:, -width:], running[:, -1:] + scores.cumsum(1)])
        windows = running[:, width:] - running[:, :-width]
        meat += windows @ windows.T
    return meat / width * (n / (n - basis.p)), n - basis.p


def _outer(basis: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    basis *= deviations
    return basis @ basis.T


_MEATS: dict[str, Callable[[Basis, Variant], tuple[np.ndarray, int]]] = {
    "classical": _classical,
    "HC0": _white,
    "HC1": _white,
    "HC2": _leverage_adjusted,
    "HC3": _leverage_adjusted,
    "HAC": _newey_west,
    "cluster": _clustered,
}
_KINDS = {kind.lower(): kind for kind in _MEATS if kind != "cluster"}


class Covariance:
    """Of a solution's estimates. If it is `undefined`, that says why, and its figures are NaN."""

    def __init__(self, solution: Solution, variant: Variant) -> None:
        self.solution, self.algebra, self.variant = solution, solution.algebra, variant
        self.df, self.undefined = solution.design.n - solution.design.p, ""
        self.robust = variant.kind != "classical"
        try:
            if self.robust or not self.df:
                self.meat, self.df = variant.meat(solution.basis)
        except UndefinedError as error:
            self.undefined = str(error)

    @property
    def name(self) -> str:
        kind, lags, cluster = self.variant
        names = {"cluster": f"clustered by {cluster}", "HAC": f"Newey-West, lags = {lags}"}
        return names.get(kind, kind)

    @cached
    def meat(self) -> np.ndarray:
        return self.variant.meat(self.solution.basis)[0]

    @cached
    def classical(self) -> np.ndarray:
        solution = self.solution
        variance = solution.ss_residual / (solution.design.n - solution.design.p)
        return solution.unshifted(solution.unshifted(solution.bread).T) * variance

    @cached
    def matrix(self) -> np.ndarray:
        if not self.robust:
            return self.classical
        bread = self.solution.unshifted(self.solution.root)
        return sandwich(self.algebra, bread, self.meat) * self.solution.ss_residual

    def standard_errors(self, combinations: np.ndarray | None = None) -> np.ndarray:
        """Of the estimates, or of a combination for each row. They are not yet rounded."""

        def variances(matrix: np.ndarray) -> np.ndarray:
            if combinations is not None:
                matrix = sandwich(self.algebra, combinations, matrix)
            return matrix.diagonal()

        found = variances(self.matrix)
        if self.robust:
            floor = variances(self.classical) * self.algebra.array(NOTHING)
            found = np.where(found > floor, found, self.algebra.array(0))
        return self.algebra.sqrt(found)

    def f_test(self, restrictions: np.ndarray, values: np.ndarray) -> FTest:
        """Wald's test of Rβ = r, over the number of restrictions."""
        if self.undefined or self.solution.perfect or not len(values):
            return FTest(math.nan, math.nan, (len(values), self.df))
        sides = map(self.algebra.array, (restrictions, values[:, None]))
        estimates = self.solution.estimates[:, None]
        return wald_test(self.algebra, *sides, estimates, self.matrix, self.classical, df=self.df)


def wald_test(algebra: Algebra, *matrices: np.ndarray, df: int) -> FTest:
    """Given R, r, the estimates, their covariance, and the classical one.

    It is undefined if the covariance is singular in the directions tested, as with few clusters.
    """
    restrictions, values, estimates, covariance, classical = matrices
    count = len(values)
    if covariance is not classical:
        root = algebra.whitening(sandwich(algebra, restrictions, classical))
        relative = sandwich(algebra, algebra.product(root.T, restrictions), covariance)
        if np.linalg.eigvalsh(algebra.rounded(relative))[0] < NOTHING:
            return FTest(math.nan, math.nan, (count, df))
    statistic = algebra.rounded(wald(algebra, restrictions, values, estimates, covariance)).item()
    return FTest(statistic / count, f_tail(statistic / count, count, df), (count, df))
