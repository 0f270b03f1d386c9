"""Matrices whose columns have names, entry by entry, for the scalar kernel."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import count, product

from symreg.kernel import terms as t
from symreg.kernel.linear import TERMS, determinant, inverse_form, unit_vector
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.ring import Undecided
from symreg.kernel.terms import ONE, ZERO, N, Relation, Term

MAX_INVERSE = 5  # cofactors grow with the factorial of the size
Position = int | Term  # from 1 in a size that is a number, and otherwise an index over n


class Entries:
    """`known` lists the entries of some matrices. One with n rows has one row, unindexed."""

    def __init__(self, known: Mapping[Term, Sequence[Sequence[Term]]]) -> None:
        self._known, self._shapes, self._serial = known, Shapes(), count(1)
        self.of = cache(self._entry)

    def relations(self, relation: Relation) -> list[Relation]:
        """Scalar relations that together say the same."""
        shape = self._shapes.of_relation(relation)
        if relation.operator != "=" and not self._shapes.is_scalar(shape):
            raise Undecided("no proof was found")
        places = product(*map(self._positions, shape))
        return [relation.map(lambda side: self.of(side, i, j)) for i, j in places]  # noqa: B023

    def _positions(self, size: Term) -> Sequence[Position]:
        if self._shapes.same(size, N):
            return [t.Index(f"i{next(self._serial)}")]
        return range(1, self._number(size) + 1)

    def _number(self, size: Term) -> int:
        whole = next((k for k in range(1, 200) if self._shapes.same(size, t.as_term(k))), None)
        if whole is None:
            raise Undecided("no proof was found")
        return whole

    def _total(self, size: Term, part: Callable[[Position], Term]) -> Term:
        first, *others = self._positions(size)
        return (
            t.Sum(first, part(first))
            if isinstance(first, t.Index)
            else t.add(map(part, [first, *others]))
        )

    def _position(self, position: Term, size: Term) -> Position:
        if self._shapes.same(size, N):
            return position
        if not isinstance(position, t.Number) or not 1 <= position.value <= self._number(size):
            raise Undecided("no proof was found")
        return int(position.value)

    def _entry(self, term: Term, i: Position, j: Position) -> Term:
        of, shape = self.of, self._shapes.of
        if not m.has_matrices(term):
            return term
        match term:
            case m.Matrix(name) if isinstance(i, int) or isinstance(j, int):
                rows = self._known.get(term)
                if rows and isinstance(j, int):
                    return rows[i - 1][j - 1] if isinstance(i, int) else rows[0][j - 1][i]
                label = ",".join([name.sub, *(str(at) for at in (i, j) if isinstance(at, int))])
                letter, indices = (
                    name._replace(sub=label.lstrip(",")),
                    [at for at in (i, j) if isinstance(at, Term)],
                )
                return t.Element(letter, *indices) if indices else t.Symbol(letter)
            case m.Zero():
                return ZERO
            case m.Ones():
                return ONE
            case m.Identity():
                return _delta(i, j)
            case m.UnitVector(size, position):
                return _delta(i, self._position(position, size))
            case m.Transpose(operand):
                return of(operand, j, i)
            case m.Trace(operand):
                return self._total(shape(operand).rows, lambda at: of(operand, at, at))
            case m.Norm(operand):
                return t.Call("sqrt", of(m.Trace(t.Mul((m.Transpose(operand), operand))), 1, 1))
            case m.Determinant(operand):
                return determinant(self._grid(operand), TERMS)
            case m.Entry(operand, row, column):
                return of(operand, *map(self._position, (row, column), shape(operand)))
            case m.Blocks():
                (down, i), (across, j) = map(self._within, self._shapes.partition(term), (i, j))
                return of(term.grid[down][across], i, j)
            case t.Named(value=value):
                return of(value, i, j)
            case t.Add() | t.Neg() | t.Moment("E") | t.Sum():
                parts = (term.body,) if isinstance(term, t.Sum) else term.children
                return term.map(lambda part: of(part, i, j) if part in parts else part)
            case t.Moment(_, operands, conditional):
                return t.Moment("Cov", (of(operands[0], i, 1), of(operands[-1], j, 1)), conditional)
            case t.Div(numerator, denominator):
                return of(numerator, i, j) / of(denominator, 1, 1)
            case t.Mul((*before, last)):
                return self._product(t.Mul(tuple(before)) if before else ONE, last, i, j)
            case t.Pow() | t.Call() if self._shapes.is_scalar(shape(term)):
                return term.map(lambda part: of(part, 1, 1))
            case t.Pow(base, power) if (
                m.as_rational(power) == -1 and isinstance(i, int) and isinstance(j, int)
            ):
                grid = self._grid(base)
                left, right = (unit_vector(at - 1, len(grid), TERMS) for at in (i, j))
                return inverse_form(left, grid, right, TERMS)
            case t.Pow(base, power) if (times := m.as_rational(power)) in (1, 2, 3, 4):
                return of(t.Mul((base,) * int(times)), i, j)
        raise Undecided("no proof was found")

    def _product(self, first: Term, second: Term, i: Position, j: Position) -> Term:
        of, shapes = self.of, self._shapes
        if shapes.is_scalar(shapes.of(first)):
            return t.multiply(of(first, 1, 1), of(second, i, j))
        if shapes.is_scalar(shapes.of(second)):
            return t.multiply(of(first, i, j), of(second, 1, 1))
        return self._total(
            shapes.of(second).rows, lambda at: t.multiply(of(first, i, at), of(second, at, j))
        )

    def _grid(self, square: Term) -> list[list[Term]]:
        if (size := self._number(self._shapes.of(square).rows)) > MAX_INVERSE:
            raise Undecided("no proof was found")
        return [[self.of(square, i, j) for j in range(1, size + 1)] for i in range(1, size + 1)]

    def _within(self, sizes: Sequence[Term], position: Position) -> tuple[int, Position]:
        """The block that holds a position, and the position inside it."""
        for place, size in enumerate(sizes[:-1]):
            if not isinstance(position, int):
                raise Undecided("no proof was found")
            if position <= self._number(size):
                return place, position
            position -= self._number(size)
        return len(sizes) - 1, position


def _delta(i: Position, j: Position) -> Term:
    if isinstance(i, int) or isinstance(j, int):
        return ONE if i == j else ZERO
    return t.KroneckerDelta(i, j)
