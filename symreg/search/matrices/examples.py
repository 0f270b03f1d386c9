"""Small integer matrices on which the hypotheses hold: the smallest first, and always the same."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from random import Random

from flint import fmpq, fmpq_mat

from symreg.kernel import terms as t
from symreg.kernel.matrices import grids
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import PRECISION, MatrixEvaluator, MatrixExample, Numbers
from symreg.kernel.matrices.grids import Grid
from symreg.kernel.matrices.problem import MatrixProblem, letters
from symreg.kernel.matrices.shapes import shape
from symreg.kernel.numbers import Undefined, as_fraction, precision
from symreg.kernel.terms import Term
from symreg.search.matrices.allowance import Allowance

MAX_TRIES = 120
MIN_STEPS = 30_000  # for the first few examples of a problem, when the allowance is spent
# The rows and columns of the design. Some false identities first fail with three columns.
DESIGNS = ((3, 2), (4, 2), (4, 3), (5, 3), (3, 2), (2, 1), (5, 4), (6, 3), (4, 2), (3, 3), (6, 4))
SMALLEST = (1, 1)  # tried last: only here can a design with a column of ones have X′X = I


class Examples:
    """Iterating again goes over the same examples, and draws more only when they run out."""

    def __init__(self, problem: MatrixProblem, allowance: Allowance | None = None) -> None:
        self.problem, self.setting = problem, problem.setting
        self._random, self.allowance = Random(0), allowance or Allowance()
        self.allowance.steps = max(self.allowance.steps, MIN_STEPS)
        self._tried = 0
        self._drawn: list[MatrixExample | None] = []
        parts = problem.parts
        counted = letters(*problem.sizes, self.setting.design.rows, self.setting.design.columns)
        self._counts = [part for part in parts if part in counted]
        self._letters = [
            p for p in parts if isinstance(p, m.Matrix | t.Symbol) and p not in {*counted, t.PI}
        ]
        self._kept: set[Term] = set()  # no equation is solved for these
        self._hypotheses = (*problem.facts, *problem.given)
        bounded = (h for h in self._hypotheses if h.operator not in ("=", "!="))
        self._positive = {side for h in bounded for side in h.sides}
        self._positive |= {p.base for p in parts if isinstance(p, t.Pow) and _is_root(p.exponent)}
        self._positive |= letters(self.setting.covariance)

    def __iter__(self) -> Iterator[MatrixExample]:
        return islice(self._all(), self.allowance.examples)

    def _all(self) -> Iterator[MatrixExample]:
        for attempt in range(MAX_TRIES):
            if attempt == len(self._drawn):
                self._drawn.append(None)
                with suppress(Undefined):
                    self._drawn[attempt] = self._draw(attempt) if self.allowance.steps > 0 else None
            if example := self._drawn[attempt]:
                yield example

    def failing(self, among: int = MAX_TRIES) -> Iterator[MatrixExample]:
        """Those of the first examples on which the claim fails. Each is tried once."""
        for example in islice(self, self._tried, among):
            self._tried += 1
            evaluator = MatrixEvaluator(example, self.setting, self.allowance.steps)
            fails = False
            with suppress(Undefined), precision(PRECISION):
                fails = not evaluator.holds(self.problem.claim)
            self.allowance.steps = evaluator.tally.steps
            if fails:
                yield example

    def _draw(self, attempt: int) -> MatrixExample | None:
        evaluator = self._sized(attempt)
        self._roots: list[Numbers] = []
        for letter in self._letters:
            evaluator.fixed[letter] = self._value(letter, evaluator, attempt)
        evaluator.example = evaluator.example._replace(roots=tuple(self._roots))
        try:
            evaluator = self._solved(evaluator)
            met = evaluator.meets(self.problem)
        finally:
            self.allowance.steps = evaluator.tally.steps
        values = tuple((term, _numbers(grid)) for term, grid in evaluator.fixed.items())
        return MatrixExample(values, tuple(self._roots)) if met else None

    def _sized(self, attempt: int) -> MatrixEvaluator:
        """With values for the sizes and the free indices, drawn until every size is positive."""
        draw, design = self._random.randint, self.setting.design
        rows, columns = DESIGNS[attempt % len(DESIGNS)]
        if written := m.as_rational(design.columns):
            rows, columns = rows - columns + int(written), int(written)
        if attempt >= len(DESIGNS) * 3:  # a hypothesis may ask for more rows
            rows += draw(0, 6)
        if attempt == MAX_TRIES - 1:
            rows, columns = SMALLEST
        indices = {i for r in (self.problem.claim, *self.problem.given) for i in r.free}
        for _ in range(MAX_TRIES):
            values: dict[Term, int] = {size: draw(1, rows) for size in self._counts}
            values |= {index: draw(1, rows) for index in sorted(indices, key=lambda i: i.letter)}
            values |= {
                k: v for k, v in ((design.rows, rows), (design.columns, columns)) if k in values
            }
            evaluator = MatrixEvaluator(MatrixExample(()), self.setting, self.allowance.steps)
            evaluator.fixed.update({term: [[fmpq(value)]] for term, value in values.items()})
            with suppress(Undefined):
                list(map(evaluator.size, self.problem.sizes))
                return evaluator
            self.allowance.steps = evaluator.tally.steps
        raise Undefined

    def _value(self, letter: Term, evaluator: MatrixEvaluator, attempt: int) -> Grid:
        draw, special = self._random, attempt > 1 and self._random.random() < 0.4
        if not isinstance(letter, m.Matrix):
            if letter in self._positive:
                return [
                    [
                        draw.choice([fmpq(1), fmpq(1, 2), fmpq(5)])
                        if special
                        else fmpq(draw.randint(2, 3))
                    ]
                ]
            return [[fmpq(draw.choice([0, 1, -1, 9, -9]) if special else draw.choice([2, 3, -2]))]]
        rows, columns = evaluator.size(letter.rows), evaluator.size(letter.columns)
        if letter == self.setting.design and (self.setting.intercept or attempt < len(DESIGNS)):
            grid = self._general(rows, columns)
            place = draw.choice([0, columns - 1]) if special else 0
            for row in grid if self.setting.intercept else ():
                row[place] = fmpq(1)
            return grid
        if letter in self._positive and rows == columns and not (special and draw.random() < 0.5):
            return self._definite(rows)
        constrained = any(
            letter in letters(*h.sides) for h in self._hypotheses if h.operator == "="
        )
        if special or (constrained and attempt % 2):
            return draw.choice(self._special_kinds(rows, columns))()
        return self._general(rows, columns)

    def _general(self, rows: int, columns: int, low: int = -1, high: int = 3) -> Grid:
        return [
            [fmpq(self._random.randint(low, high)) for _ in range(columns)] for _ in range(rows)
        ]

    def _diagonal(self, size: int, low: int, high: int) -> Grid:
        return [
            [entry * self._random.randint(low, high) for entry in row]
            for row in grids.identity(size)
        ]

    def _definite(self, size: int) -> Grid:
        """The square of another, so that its root is exact."""
        half = self._general(size, self._random.randint(1, 2), -1, 1)
        root = grids.plus(grids.times(half, grids.transposed(half)), self._diagonal(size, 1, 2))
        self._roots.append(_numbers(root))
        return grids.times(root, root)

    def _special_kinds(self, rows: int, columns: int) -> list[Callable[[], Grid]]:
        """Kinds that meet the hypotheses which are not linear, or that lie at an edge."""

        def orthonormal() -> Grid:
            size = max(rows, columns)
            turned = grids.minus(grids.identity(size), grids.scaled(self._projection(size, 1), 2))
            self._random.shuffle(turned)
            return [row[:columns] for row in turned[:rows]]

        kinds = [
            lambda: grids.filled(rows, columns, 0),
            lambda: self._general(rows, columns, -1, 1),
            orthonormal,
        ]
        if rows == columns:
            rank = self._random.randint(1, max(1, rows - 1))
            kinds += [
                lambda: self._diagonal(rows, 0, 1),
                lambda: self._projection(rows, rank),
                lambda: self._projection(rows, rank, oblique=True),
            ]
        return kinds

    def _projection(self, size: int, rank: int, oblique: bool = False) -> Grid:
        span = self._general(size, rank, -1, 1)
        along = grids.transposed(self._general(size, rank, -1, 1) if oblique else span)
        if (middle := grids.eliminated(grids.times(along, span))[1]) is None:
            raise Undefined
        return grids.times(grids.times(span, middle), along)

    def _solved(self, evaluator: MatrixEvaluator) -> MatrixEvaluator:
        """Solve each equation that fails, with the earlier ones, for a letter that is linear."""
        for order in (h for h in self._hypotheses if h.operator in (">", ">=")):
            if order.left in self._letters and not order.free and not evaluator.holds(order):
                floor = evaluator.of(order.right)
                half = self._general(len(floor), len(floor) if order.operator == ">" else 1)
                above = grids.plus(floor, grids.times(half, grids.transposed(half)))
                evaluator = evaluator.given({order.left: above})
        equations = [_cleared(h) for h in self._hypotheses if h.operator == "="]
        model = (self.setting.response, self.setting.design)
        for done, equation in enumerate(equations, 1):
            if evaluator.assumes(equation):
                continue
            if self._is_explicit(equation, equations[: done - 1]):
                evaluator = evaluator.given({equation.left: evaluator.of(equation.right)})
                continue
            unknowns = [
                each for each in self._letters if each in letters(*equation.sides) - self._kept
            ]
            self._random.shuffle(unknowns)
            for letter in sorted(unknowns, key=lambda each: each in model):
                bearing = [each for each in equations[:done] if letter in letters(*each.sides)]
                with suppress(Undefined):
                    trial = evaluator.given({letter: _solution(evaluator, letter, bearing)})
                    if all(map(trial.assumes, bearing)):
                        evaluator = trial
                        break
        return evaluator

    def _is_explicit(self, equation: t.Relation, earlier: list[t.Relation]) -> bool:
        """Whether it gives the value of a letter that nothing else constrains."""
        others = letters(equation.right, *(side for each in earlier for side in each.sides))
        fixed = {*others, *self._kept, self.setting.response, self.setting.design}
        return equation.left in self._letters and not (equation.free or equation.left in fixed)


def _cleared(equation: t.Relation) -> t.Relation:
    """P′P = Ω⁻¹ as Ω = (P′P)⁻¹, and any other inverse multiplied out."""
    for side, other in (equation.sides, equation.sides[::-1]):
        if isinstance(side, t.Pow) and m.as_rational(side.exponent) == -1:
            if isinstance(side.base, m.Matrix) and side.base not in letters(other):
                return t.Relation(side.base, "=", m.inverse(other))
            return t.Relation(t.Mul((side.base, other)), "=", m.Identity(shape(side).rows))
    return equation


def _solution(evaluator: MatrixEvaluator, letter: Term, equations: list[t.Relation]) -> Grid:
    """One step of Newton's method, which is exact if the equations are linear in the letter."""

    def residuals(grid: Grid) -> list[fmpq]:
        at = evaluator.given({letter: grid})
        found = [v for each in equations for row in at.of(each.left - each.right) for v in row]
        if not all(isinstance(value, fmpq) for value in found):
            raise Undefined
        return found

    start = evaluator.of(letter)
    places = [(i, j) for i, row in enumerate(start) for j in range(len(row))][::-1]
    base, columns = residuals(start), []
    for i, j in places:
        moved = [list(row) for row in start]
        moved[i][j] += 1
        columns.append([new - old for new, old in zip(residuals(moved), base, strict=True)])
    reduced, rank = fmpq_mat(grids.transposed([*columns, base])).rref()
    solution = [list(row) for row in start]
    for row in reduced.tolist()[:rank]:
        if (pivot := next(at for at, value in enumerate(row) if value)) == len(places):
            raise Undefined
        i, j = places[pivot]
        solution[i][j] -= row[-1]
    return solution


def _is_root(exponent: Term) -> bool:
    value = m.as_rational(exponent)
    return value is not None and value.denominator > 1


def _numbers(grid: Grid) -> tuple[tuple[Fraction, ...], ...]:
    if not all(isinstance(value, fmpq) for row in grid for value in row):
        raise Undefined
    return tuple(tuple(map(as_fraction, row)) for row in grid)
