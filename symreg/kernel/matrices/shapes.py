"""The shape of a term, and the refusal of one whose parts do not conform."""

from functools import lru_cache
from typing import NamedTuple

from symreg.errors import MalformedError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Term

MAX_NAMED = 3  # factors in a refusal; one lost transpose makes three clash
Count = frozenset[tuple[Term, int]]  # a size as whole multiples of letters and of ONE


class Shape(NamedTuple):
    rows: Term
    columns: Term


SCALAR = Shape(ONE, ONE)


class ShapeError(MalformedError):
    """The `parts`, each a term with its shape, do not suit the `operation`."""

    def __init__(self, operation: str, *parts: tuple[Term, Shape]) -> None:
        super().__init__(f"the shapes do not allow {operation}")
        self.operation, self.parts = operation, parts


@lru_cache(maxsize=1024)
def count(size: Term) -> Count:
    """A size in a form in which equal sizes look the same."""
    parts: list[tuple[Term, int]]
    match size:
        case t.Number(value) if value == int(value):
            parts = [(ONE, int(value))]
        case t.Named(value=value):
            return count(value)
        case t.Neg(operand):
            parts = [(letter, -times) for letter, times in count(operand)]
        case t.Add(terms):
            parts = [part for term in terms for part in count(term)]
        case _:
            parts = [(size, 1)]
    totals: dict[Term, int] = {}
    for letter, times in parts:
        totals[letter] = totals.get(letter, 0) + times
    return frozenset((letter, times) for letter, times in totals.items() if times)


class Shapes:
    """Finds shapes. A reader that infers sizes overrides `same` and `agree`."""

    def __init__(self) -> None:
        self._found: dict[Term, Shape] = {}

    def same(self, first: Term, second: Term) -> bool:
        """Whether two sizes are known to be equal."""
        return first == second or count(first) == count(second)

    def agree(self, first: Term, second: Term) -> bool:
        """Whether two sizes that have to be equal are."""
        return self.same(first, second)

    def is_scalar(self, shape: Shape) -> bool:
        return self.same(shape.rows, ONE) and self.same(shape.columns, ONE)

    def of(self, term: Term) -> Shape:
        if (found := self._found.get(term)) is None:
            found = self._found[term] = self._shape(term)
        return found

    def of_relation(self, relation: t.Relation) -> Shape:
        if isinstance(law := relation.right, t.Distribution):
            return self._law(relation.left, law)
        shape = self.common("a comparison", *relation.sides)
        if relation.operator not in ("=", "!="):
            self._square("an inequality", relation.left)
        return shape

    def _law(self, statistic: Term, law: t.Distribution) -> Shape:
        if law.family != "normal":
            self.of(law)
            return self._scalar("this law", statistic)
        self.common("a normal law", t.Moment("Var", (statistic,)), law.parameters[1])
        return self.common("a normal law", statistic, law.parameters[0])

    def common(self, operation: str, first: Term, *others: Term) -> Shape:
        for other in others:
            self._need(
                all(map(self.agree, self.of(first), self.of(other))), operation, first, other
            )
        return self.of(first)

    def _need(self, met: bool, operation: str, *terms: Term) -> None:
        if not met:
            raise ShapeError(operation, *[(term, self.of(term)) for term in terms])

    def _square(self, operation: str, term: Term) -> Shape:
        self._need(self.agree(*self.of(term)), operation, term)
        return self.of(term)

    def _length(self, operation: str, vector: Term) -> Term:
        self._need(self.agree(self.of(vector).columns, ONE), operation, vector)
        return self.of(vector).rows

    def _scalar(self, operation: str, term: Term) -> Shape:
        self._need(self.agree(self._length(operation, term), ONE), operation, term)
        return SCALAR

    def _shape(self, term: Term) -> Shape:
        match term:
            case m.Matrix(_, rows, columns) | m.Zero(rows, columns):
                return Shape(rows, columns)
            case m.Identity(size):
                return Shape(size, size)
            case m.Ones(size) | m.UnitVector(size):
                return Shape(size, ONE)
            case m.Omission(size):
                return Shape(size, size - 1)
            case m.Selector(sizes, place):
                return Shape(t.add(sizes), sizes[place])
            case m.Transpose(operand):
                return Shape(*reversed(self.of(operand)))
            case m.Trace(operand) | m.Determinant(operand):
                self._square("a trace" if isinstance(term, m.Trace) else "a determinant", operand)
            case m.Norm(operand) if not self.same(self.of(operand).rows, ONE):
                self._length("a norm", operand)
            case m.Norm(operand) | m.Entry(operand):
                self.of(operand)
            case m.Blocks():
                return Shape(*map(t.add, self.partition(term)))
            case t.Named(value=inner) | t.Neg(inner) | t.Sum(body=inner) | t.Moment("E", (inner,)):
                return self.of(inner)
            case t.Add(terms):
                return self.common("a sum", *terms)
            case t.Mul(factors):
                return self._product(factors)
            case t.Div(numerator, denominator):
                self._scalar("a division", denominator)
                return self.of(numerator)
            case t.Pow(base, exponent):
                self._scalar("an exponent", exponent)
                return self._square("a power or an inverse", base)
            case t.Call("sqrt", operand):
                return self._square("a square root", operand)
            case t.Moment(_, operands):
                lengths = [self._length("a covariance", operand) for operand in operands]
                return Shape(lengths[0], lengths[-1])
            case t.Limit(kind, operand):
                return self.of(t.Moment("Var", (operand,)) if kind == "variance" else operand)
            case t.Derivative(body, variable):
                return self._derivative(body, variable)
            case _:
                for child in term.children:
                    self._scalar("a function of numbers", child)
        return SCALAR

    def _product(self, factors: tuple[Term, ...]) -> Shape:
        shape, last = SCALAR, factors[0]
        clashing: list[Term] = []
        for factor in factors:
            following = self.of(factor)
            if self.is_scalar(shape):
                shape, last = following, factor
            elif not self.is_scalar(following):
                if not self.agree(shape.columns, following.rows):
                    clashing += [last, factor]
                shape, last = Shape(shape.rows, following.columns), factor
        self._need(not clashing, "a product", *list(dict.fromkeys(clashing))[:MAX_NAMED])
        return shape

    def _derivative(self, body: Term, variable: Term) -> Shape:
        """By a column, each entry gives a row of the result. By a row, each gives a column."""
        above, below = self.of(body), self.of(variable)
        if self.is_scalar(below):
            return above
        if isinstance(variable, m.Transpose):
            self._length("a derivative", variable.operand)
            return Shape(self._length("a derivative by a row", body), below.columns)
        self._need(self.agree(above.rows, ONE), "a derivative by a column", body, variable)
        return Shape(self._length("a derivative", variable), above.columns)

    def partition(self, blocks: m.Blocks) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
        """The heights of the rows of blocks, and the widths of their columns."""
        grid = blocks.grid
        for row in grid:
            for top, block in zip(grid[0], row, strict=True):
                rows, columns = self.of(block)
                self._need(self.agree(self.of(row[0]).rows, rows), "a row of blocks", row[0], block)
                self._need(self.agree(self.of(top).columns, columns), "a stack", top, block)
        heights = tuple(self.of(row[0]).rows for row in grid)
        return heights, tuple(self.of(top).columns for top in grid[0])


def shape(term: Term) -> Shape:
    return Shapes().of(term)


def is_scalar(term: Term) -> bool:
    shapes = Shapes()
    return shapes.is_scalar(shapes.of(term))
