"""The value of a matrix term on one example. It shares no reasoning with the normal form."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from itertools import product
from math import prod
from typing import NamedTuple

from flint import arb, fmpq

from symreg.kernel import terms as t
from symreg.kernel.matrices import grids
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.grids import Grid
from symreg.kernel.matrices.problem import (
    ConditionalMean,
    MatrixProblem,
    MatrixSetting,
    is_about_positions,
    sizes_in,
)
from symreg.kernel.numbers import (
    Dual,
    Random,
    Undefined,
    Value,
    apply,
    parts,
    power,
    rational,
    sign,
)
from symreg.kernel.terms import Relation, Term

MAX_SIZE = 40
PRECISION = 256  # bits
MAX_STEPS = 400_000  # a step is about one product of two numbers
MAX_POWER = 64

Numbers = tuple[tuple[Fraction, ...], ...]


class MatrixExample(NamedTuple):
    """A value for each letter, size and free index, as a matrix.

    `roots` are offered for the square roots of matrices. Errors that are not normal take two
    values, of which the positive one is `skew`.
    """

    values: tuple[tuple[Term, Numbers], ...]
    roots: tuple[Numbers, ...] = ()
    skew: Fraction = Fraction(2)


@dataclass
class Tally:
    """What all the evaluators of one example share."""

    steps: int  # those that are left
    is_skewed: bool = False  # whether a moment beyond the second was taken of skewed errors


class OutOfRange(Undefined):
    """A position lies outside its matrix."""


class MatrixEvaluator:
    """`fixed` gives some terms their values."""

    def __init__(
        self, example: MatrixExample, setting: MatrixSetting, steps: int = MAX_STEPS
    ) -> None:
        self.example, self.setting, self.tally = example, setting, Tally(steps)
        self.fixed = {term: _grid(numbers) for term, numbers in example.values}
        self.level = 0  # of derivatives
        self._values: dict[Term, Grid] = {}

    def given(self, values: Mapping[Term, Grid]) -> MatrixEvaluator:
        inner = MatrixEvaluator(self.example._replace(values=()), self.setting)
        inner.fixed, inner.tally, inner.level = {**self.fixed, **values}, self.tally, self.level
        return inner

    def spend(self, steps: int) -> None:
        self.tally.steps -= steps
        if self.tally.steps < 0:
            raise Undefined

    def meets(self, problem: MatrixProblem) -> bool:
        """Whether the example has the right shapes, and meets the setting and the hypotheses."""
        if not all(_can_be_chosen(term, grid) for term, grid in self.fixed.items()):
            return False
        for size in problem.sizes:
            self.size(size)
        for matrix in (part for part in problem.parts if isinstance(part, m.Matrix)):
            lengths = [self.size(matrix.columns)] * self.size(matrix.rows)
            if list(map(len, self.of(matrix))) != lengths:
                return False
        if (design := self.setting.design) in problem.parts:
            ones = [1] * self.size(design.rows)
            if self.setting.intercept and ones not in grids.transposed(self.of(design)):
                return False
            if grids.is_zero(self.of(m.Determinant(m.Transpose(design) * design))):
                return False
        hypotheses = (*problem.facts, *problem.given, *problem.conditions)
        return all(map(self._is_zero, problem.means)) and all(map(self.assumes, hypotheses))

    def _is_zero(self, mean: ConditionalMean) -> bool:
        totals: dict[tuple[Value, ...], Value] = {}
        for (value,), *rows in zip(*map(self.of, (mean.vector, *mean.given)), strict=True):
            key = tuple(entry for row in rows for entry in row)
            totals[key] = value + totals.get(key, 0)
        return grids.is_zero([list(totals.values())])

    def assumes(self, hypothesis: Relation) -> bool:
        """A hypothesis about data holds at every position."""
        general = () if is_about_positions(hypothesis) else hypothesis.free
        return self.holds_throughout(hypothesis, general)

    def holds_throughout(self, relation: Relation, indices: Iterable[t.Index]) -> bool:
        general = list(relation.free.intersection(indices))
        if not general:
            return self.holds(relation)
        terms = list(t.walk(*relation.sides))
        ends = (part.upper for part in terms if isinstance(part, t.Sum) and not part.upper.free)
        longest = max(map(self.size, {*sizes_in(terms), *ends}), default=MAX_SIZE)
        for positions in product(range(1, longest + 1), repeat=len(general)):
            values: dict[Term, Grid] = dict(zip(general, map(_number, positions), strict=True))
            try:
                if not self.given(values).holds(relation):
                    return False
            except OutOfRange:
                continue
        return True

    def gap(self, relation: t.Relation) -> Grid:
        return grids.minus(self.of(relation.left), self.of(relation.right))

    def holds(self, relation: Relation) -> bool:
        gap = self.gap(relation)
        if relation.operator in ("=", "!="):
            return grids.is_zero(gap) == (relation.operator == "=")
        found = grids.squares(grids.scaled(gap, -1) if relation.operator in ("<", "<=") else gap)
        return found is not None and (len(found) == len(gap) or relation.operator in ("<=", ">="))

    def scalar(self, term: Term) -> Value:
        ((value,),) = self.of(term)
        return value

    def size(self, term: Term) -> int:
        value = self.scalar(term)
        if not (isinstance(value, fmpq) and value.q == 1 and 1 <= value <= MAX_SIZE):
            raise Undefined
        return int(value.p)

    def _position(self, term: Term, size: int) -> int:
        if (position := self.size(term)) > size:
            raise OutOfRange
        return position - 1

    def of(self, term: Term) -> Grid:
        if term not in self._values:
            grid = self.fixed[term] if term in self.fixed else self._value(term)
            self.spend(len(grid) * len(grid[0]) + 5)
            self._values[term] = grid
        return self._values[term]

    def _value(self, term: Term) -> Grid:
        of, size = self.of, self.size
        match term:  # the commonest first
            case t.Named(value=value):
                return of(value)
            case t.Neg(operand):
                return grids.scaled(of(operand), -1)
            case t.Add(terms):
                return reduce(grids.plus, map(of, terms))
            case t.Mul(factors):
                return reduce(self._times, map(of, factors))
            case m.Transpose(operand):
                return grids.transposed(of(operand))
            case t.Number(value):
                return [[rational(value)]]
            case t.PI:
                return [[arb.pi()]]
            case m.Zero(rows, columns):
                return grids.filled(size(rows), size(columns), 0)
            case m.Ones(length):
                return grids.filled(size(length), 1, 1)
            case m.Identity(length):
                return grids.identity(size(length))
            case m.UnitVector(length, position):
                at = self._position(position, size(length))
                return [row[at : at + 1] for row in grids.identity(size(length))]
            case m.Omission(length, position):
                at = self._position(position, size(length - 1) + 1)
                return [row[:at] + row[at + 1 :] for row in grids.identity(size(length))]
            case m.Selector(sizes, place):
                widths = list(map(size, sizes))
                start = sum(widths[:place])
                return [row[start : start + widths[place]] for row in grids.identity(sum(widths))]
            case m.Trace(operand):
                return [[sum(row[at] for at, row in enumerate(of(operand)))]]
            case m.Determinant(operand):
                return [[grids.eliminated(of(operand))[0]]]
            case m.Norm(operand):
                return [[apply("sqrt", self.scalar(term**2))]]
            case t.Pow(m.Norm(operand), two) if m.as_rational(two) == 2:
                return [[sum(entry * entry for row in of(operand) for entry in row)]]
            case m.Entry(operand, row, column):
                line = of(operand)[self._position(row, len(of(operand)))]
                return [[line[self._position(column, len(line))]]]
            case m.Blocks():
                lines = (line for row in term.grid for line in zip(*map(of, row), strict=True))
                return [[entry for piece in line for entry in piece] for line in lines]
            case t.Div(numerator, denominator):
                return grids.scaled(of(numerator), apply("inverse", self.scalar(denominator)))
            case t.Call("sqrt", operand):
                return self._power(of(operand), fmpq(1, 2))
            case t.Call(function, operand):
                return [[apply(function, self.scalar(operand))]]
            case t.Pow(base, exponent):
                return self._power(of(base), self.scalar(exponent))
            case t.Sum(index, body, lower, upper, skip):
                left_out = None if skip is None else size(skip)
                positions = [at for at in range(size(lower), size(upper) + 1) if at != left_out]
                if positions:
                    return reduce(
                        grids.plus, (self.given({index: _number(at)}).of(body) for at in positions)
                    )
            case t.Moment(kind, operands) if not self.level:
                return self._moment(kind, operands)
            case t.Derivative(body, m.Transpose(variable)):
                return grids.transposed(
                    [grids.transposed(g)[0] for g in self._slopes(body, variable)]
                )
            case t.Derivative(body, t.Pow(base, exponent)):
                return of(t.Derivative(body, base) / (exponent * base ** (exponent - 1)))
            case t.Derivative(body, variable):
                return [row for slope in self._slopes(body, variable) for row in slope]
        raise Undefined

    def _times(self, first: Grid, second: Grid) -> Grid:
        self.spend(len(first) * len(second) * len(second[0]))
        return grids.times(first, second)

    def _power(self, base: Grid, exponent: Value) -> Grid:
        if len(base) == 1:
            return [[power(base[0][0], exponent)]]
        if not isinstance(exponent, fmpq) or exponent.q > 2 or abs(exponent) > MAX_POWER:
            raise Undefined
        factor: Grid | None = base if exponent.q == 1 else self._root(base)
        if factor and exponent < 0:
            self.spend(2 * len(base) ** 3)
            factor = grids.eliminated(factor)[1]
        if factor is None:
            raise Undefined
        return reduce(self._times, [factor] * abs(int(exponent.p)) or [grids.identity(len(base))])

    def _root(self, square: Grid) -> Grid | None:
        for root in (square, *map(_grid, self.example.roots)):
            if grids.squares(root) is not None and self._times(root, root) == square:
                return root
        return None

    def _slopes(self, body: Term, variable: Term) -> list[Grid]:
        """The derivative by each entry of a column."""
        point, slopes = self.of(variable), []
        for unit in grids.identity(len(point)):
            level = self.level + 1
            inner = self.given(
                {variable: [[Dual(level, v, u)] for (v,), u in zip(point, unit, strict=True)]}
            )
            inner.level = level
            slopes.append([[parts(entry, level)[1] for entry in row] for row in inner.of(body)])
        return slopes

    def _moment(self, kind: str, operands: tuple[Term, ...]) -> Grid:
        """The errors are Σ l z, for independent z whose variances are the d of Σ d l l′."""
        setting = self.setting
        if (pieces := grids.squares(self.of(setting.covariance))) is None:
            raise Undefined
        response = self.of(setting.mean)
        for number, (_, column) in enumerate(pieces):
            noise = [[Random({(number,): c}, self.spend) if sign(c) else c] for c in column]
            response = grids.plus(response, noise)

        def expected(value: Value) -> Value:
            if not isinstance(value, Random):
                return value
            return sum(
                factor * prod(self._raw_moment(pieces[z][0], k) for z, k in Counter(zs).items())
                for zs, factor in value.terms.items()
            )

        values = list(map(self.given({setting.response: response}).of, operands))
        if kind == "E":
            return _each(expected, values[0])
        first, second = (grids.minus(v, _each(expected, v)) for v in (values[0], values[-1]))
        return [[expected(a * b) for (b,) in second] for (a,) in first]

    def _raw_moment(self, variance: Value, order: int) -> Value:
        if order <= 2 or self.setting.normal:
            return fmpq(0) if order % 2 else prod(range(1, order, 2)) * variance ** (order // 2)
        if (high := rational(self.example.skew)) <= 0:
            raise Undefined
        self.tally.is_skewed = True
        low = -variance / high
        return (high * low**order - low * high**order) / (high - low)


def _can_be_chosen(term: Term, grid: Grid) -> bool:
    """An example chooses its letters. The value of all else is worked out."""
    if isinstance(term, m.Matrix):
        return bool(grid and grid[0])
    return isinstance(term, t.Symbol | t.Index) and term != t.PI and list(map(len, grid)) == [1]


def _grid(numbers: Numbers) -> Grid:
    return [list(map(rational, row)) for row in numbers]


def _number(value: int) -> Grid:
    return [[fmpq(value)]]


def _each(change: Callable[[Value], Value], grid: Grid) -> Grid:
    return [list(map(change, row)) for row in grid]
