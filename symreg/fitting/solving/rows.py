"""A fit restated in variables for which floats are enough, row by row.

Residuals, leverages and the diagnostics depend only on what the regressors span. So most fits are
just moved to near their means, and hard ones get uncorrelated regressors, computed exactly.
"""

from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq

from symreg.data.columns import Column, Rows
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.elimination import eliminate_fractions
from symreg.evaluation.exact import EXACT, shortened
from symreg.evaluation.formulas import Family, compiled
from symreg.evaluation.sample import Sample
from symreg.evaluation.sums import Sums, square
from symreg.evaluation.values import Reader, Values, blocks
from symreg.fitting.solving.design import Design
from symreg.fitting.solving.solution import Solution
from symreg.kernel.numbers import rational
from symreg.kernel.terms import ONE, Index, Term
from symreg.model.regression import Regression

ROW = Index("i")


class Restated(NamedTuple):
    """Its regressors are transform · (x − origin), and its residuals the fit's, over `unit`."""

    solution: Solution
    origin: Sequence[Any]
    transform: Sequence[Sequence[fmpq]] | None = None  # None changes nothing
    unit: fmpq = fmpq(1)

    def block(self, span: slice) -> Values:
        return self.solution.at(ROW, range(span.start + 1, span.stop + 1))

    def blocks(self) -> Iterator[tuple[slice, Values]]:
        return ((span, self.block(span)) for span in blocks(self.solution.n))

    def table(self, family: Family) -> np.ndarray:
        """Terms in the index ROW: a line for each."""
        steps = compiled(family, self.solution.regression)
        table = np.empty((len(steps), self.solution.n))
        for span, block in self.blocks():
            for line, each in zip(table, steps, strict=True):
                line[span] = block[each]
        return table


def reader(design: Design, arithmetic: Arithmetic, origin: Sequence[float] = ()) -> Reader:
    """Reads the design's variables, less an origin, under the names that its shape has for them."""
    terms = dict(zip(_names(design), design.variables, strict=True), w=design.weight or ONE)
    shifts = dict(zip(_names(design), origin, strict=False))

    def read(name: str, rows: Rows) -> Any:
        values = design.sample.variable(arithmetic, terms[name], rows)
        return values - shifts[name] if shifts.get(name) else values

    return read


def _names(design: Design) -> tuple[str, ...]:
    response, *regressors = design.shape.formula.columns
    return *regressors, response


def moved(design: Design, solution: Solution) -> Restated:
    """The same fit, in variables less their origin. Only the intercept changes."""
    shape, origin, sums = design.shape, design.products.shifts, solution.sums
    arithmetic, drifts = solution.arithmetic, sums.drifts
    if arithmetic is EXACT:
        drifts = [mean - rational(at) for mean, at in zip(sums.known()[1:], origin, strict=False)]
    sums = Sums(sums.weight, [arithmetic.number(0)] * len(origin), drifts, sums.gram)
    precise = Solution(shape, arithmetic, solution.n, sums)
    precise.update({each: solution[each] for each in compiled(_unmoved, shape)})
    read = reader(design, FLOATS, origin)
    floats = Solution(shape, FLOATS, solution.n, sums.map(arithmetic.rounded), read)
    floats.update({each: arithmetic.rounded(precise[each]) for each in compiled(_delicate, shape)})
    return Restated(floats, origin)


def _unmoved(regression: Regression) -> list[Term]:
    return [*regression.slopes, regression.ss_residual]


def _delicate(regression: Regression) -> list[Term]:
    """What rounded sums would give less well than the solution has."""
    return [*regression.estimates, regression.ss_residual]


def uncorrelated(design: Design, sums: Sums) -> Restated:
    """Each variable less what those before it explain, which makes the response the residual."""
    count, n = len(design.variables), design.sample.n
    gram = square(sums.gram, count)
    found = eliminate_fractions(gram)
    remains = (gram[a][a] * rational(found.shares[a]) / sums.weight for a in range(count))
    units = [fmpq(2) ** ((each.p.bit_length() - each.q.bit_length()) // 2) for each in remains]
    transform = [
        [shortened(rational(weight)) / unit for weight in row[: a + 1]]
        for a, (row, unit) in enumerate(zip(found.transform, units, strict=True))
    ]
    origin = [shortened(mean) * design.shape.intercept for mean in sums.known()[1 : count + 1]]
    table = np.empty((count, n))
    for span in blocks(n):
        variables = [
            x - at for x, at in zip(design.source.block(EXACT, span)[0], origin, strict=True)
        ]
        for line, weights in zip(table, transform, strict=True):
            line[span] = EXACT.rounded(sum(map(mul, variables, weights)))

    columns = {name: Column(name, line) for name, line in zip(_names(design), table, strict=True)}
    if design.weight is not None:
        columns["w"] = Column(
            "w", design.sample.variable(FLOATS, design.weight, slice(None)).copy()
        )
    tame = Design(design.shape.model, Sample(columns, n))
    floats = Solution(design.shape, FLOATS, n, tame.products.sums(), reader(tame, FLOATS))
    return Restated(floats, origin, transform[:-1], units[-1])
