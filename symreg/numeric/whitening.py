"""Regressors made uncorrelated, so that floats can hold what tells them apart."""

from collections.abc import Callable

import numpy as np

from symreg.kernel.terms import Term
from symreg.numeric.centred import Centred, compiled
from symreg.numeric.elimination import eliminate_fractions
from symreg.numeric.estimation import ROW
from symreg.numeric.exact import EXACT, fraction, shortened
from symreg.numeric.solution import Solution
from symreg.numeric.sums import square
from symreg.numeric.values import Values


def deviations(regression: Centred) -> list[Term]:
    return [(x - regression.mean(x))[ROW] for x in regression.regressors]


def _regressors(regression: Centred) -> list[Term]:
    return [x[ROW] for x in regression.regressors]


def whitened(rows: Solution, centred: bool) -> Callable[[Values], list[np.ndarray]]:
    """For a block of rows: variables of length 1 that span the regressors, or their deviations."""
    steps = compiled(deviations if centred else _regressors, rows.regression)
    sums = rows.in_fractions.sums
    gram, means = square(sums.gram, len(steps)), sums.known()[1:]
    if centred and not rows.regression.intercept:
        places = range(len(steps))
        gram = [[gram[a][b] - sums.weight * means[a] * means[b] for b in places] for a in places]
    found, recipes = eliminate_fractions(gram), []
    number = shortened if rows.arithmetic is EXACT else EXACT.rounded
    for a in range(len(steps)):
        length = EXACT.sqrt(gram[a][a] * fraction(found.shares[a])) if a in found.kept else None
        weights = (fraction(weight) for weight in found.transform[a][: a + 1])
        recipes.append([number(weight / length if length else 0 * weight) for weight in weights])

    def block(values: Values) -> list[np.ndarray]:
        parts = ([values[x] * w for x, w in zip(steps, each, strict=False)] for each in recipes)
        return [rows.arithmetic.rounded(sum(each)) for each in parts]

    return block
