"""Heteroskedasticity-consistent standard errors."""

import math
from operator import mul
from typing import Any

import numpy as np
from flint import fmpq, fmpq_mat

from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import compiled
from symreg.evaluation.values import Values
from symreg.fitting.solving.estimation import Estimation
from symreg.fitting.solving.rows import ROW, Restated
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Name, Symbol, Term
from symreg.model import inference
from symreg.model.regression import Regression

NEARLY_ONE = 1 - 1e-4  # a row of more leverage is computed exactly, since 1 − h cancels

_INFLUENCE, _VARIANCE = Symbol(Name("c")), Symbol(Name("v"))


def robust_errors(estimation: Estimation) -> dict[str, list[float]]:
    """For each kind of inference.SANDWICH."""
    regression = estimation.shape
    errors = {kind: [math.nan] * regression.p for kind in inference.SANDWICH}
    if estimation.n == regression.p:
        return errors
    variances, remaining = _in_floats(estimation.checked_rows())
    rows = [estimation.exact.at(ROW, range(row, row + 1)) for row in remaining]
    for kind, own, totals in zip(errors, compiled(_variances, regression), variances, strict=True):
        try:
            for row in rows:
                parts = (_part(EXACT, row[c], row[own]) for c in compiled(_influences, regression))
                totals = [total + part for total, part in zip(totals, parts, strict=True)]
        except ZeroDivisionError:  # the leverage is 1
            continue
        errors[kind] = [
            0.0 if estimation.perfect else EXACT.rounded(EXACT.sqrt(total)) for total in totals
        ]
    return errors


@np.errstate(all="ignore")
def _in_floats(rows: Restated) -> tuple[list[list[fmpq]], list[int]]:
    """Each kind's variances over all rows but those of high leverage, and the numbers of those."""
    regression = rows.solution.regression
    mixing = _mixing(rows)
    sizes = [max(map(abs, line)) for line in mixing]
    scaled = np.array(
        [[EXACT.rounded(e / size) for e in line] for line, size in zip(mixing, sizes, strict=True)]
    )
    totals, remaining = np.zeros((len(inference.SANDWICH), regression.p)), []
    for span, block in rows.blocks():
        length = span.stop - span.start
        influences, variances, (leverage,) = (
            np.array(
                [np.broadcast_to(block[each], length) for each in compiled(family, regression)]
            )
            for family in (_influences, _variances, leverages)
        )
        high = np.flatnonzero(leverage > NEARLY_ONE)
        variances[:, high] = 0
        remaining += (high + span.start + 1).tolist()
        totals += _part(FLOATS, scaled @ influences, variances[:, None]).sum(-1)
    squares = [(size * rows.unit) ** 2 for size in sizes]
    exact = [list(map(mul, map(rational, each), squares)) for each in np.nan_to_num(totals)]
    return exact, remaining


def _mixing(rows: Restated) -> list[list[fmpq]]:
    """The matrix that takes the restated coefficients to the fit's own."""
    k, first = len(rows.origin) - 1, rows.solution.regression.intercept
    mixing = [[fmpq(int(a == b)) for b in range(first + k)] for a in range(first + k)]
    for a, weights in enumerate(rows.transform or ()):
        for b, weight in enumerate(weights):
            mixing[first + b][first + a] = weight
    if first:
        origin = [at if isinstance(at, fmpq) else rational(at) for at in rows.origin[:k]]
        (mixing[0],) = (fmpq_mat([[1, *(-at for at in origin)]]) * fmpq_mat(mixing)).tolist()
    return mixing


def _part(arithmetic: Arithmetic, influence: Any, variance: Any) -> Any:
    values = Values(arithmetic, 0).given({_INFLUENCE: influence, _VARIANCE: variance})
    return values[compile_term(inference.sandwich_part(_INFLUENCE, _VARIANCE))]


def _influences(regression: Regression) -> list[Term]:
    return [regression.influence(j)[ROW] for j in range(regression.p)]


def _variances(regression: Regression) -> list[Term]:
    return [variance(regression)[ROW] for variance in inference.SANDWICH.values()]


def leverages(regression: Regression) -> list[Term]:
    return [inference.leverage(regression)[ROW]]
