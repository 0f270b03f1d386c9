"""Matrix terms. They mix with the scalar ones, and a 1 × 1 matrix is a scalar.

Add, Neg, Div, Pow, Sum, Moment, Derivative and Named serve for matrices too. Mul multiplies from
the left, and a factor or a running product that is 1 × 1 scales the other. Between square
matrices, >= and > are the Loewner order. A size is a term, such as n, 3 or k − k₁.
"""

from fractions import Fraction

from symreg.kernel.terms import ONE, Div, Name, Named, Neg, Number, Pow, Term, node, walk


class MatrixTerm(Term):
    """A term that the scalar kernel does not know."""


@node
class Matrix(MatrixTerm):
    """A real matrix, or with one column a vector."""

    name: Name
    rows: Term
    columns: Term = ONE


@node
class Zero(MatrixTerm):
    rows: Term
    columns: Term


@node
class Identity(MatrixTerm):
    size: Term


@node
class Ones(MatrixTerm):
    """A column of ones."""

    size: Term


@node
class UnitVector(MatrixTerm):
    """The column of the identity at a position, which is an index or a number from 1."""

    size: Term
    position: Term


@node
class Omission(MatrixTerm):
    """The identity without its column at a position."""

    size: Term
    position: Term


@node
class Selector(MatrixTerm):
    """One block of columns of an identity whose blocks have these sizes. Places count from 0."""

    sizes: tuple[Term, ...]
    place: int

    @property
    def blocks(self) -> "Blocks":
        """It, written out."""
        width, parts = self.sizes[self.place], enumerate(self.sizes)
        column = (Identity(size) if at == self.place else Zero(size, width) for at, size in parts)
        return Blocks(tuple(column), 1)


@node
class Transpose(MatrixTerm):
    operand: Term


@node
class Trace(MatrixTerm):
    operand: Term


@node
class Determinant(MatrixTerm):
    operand: Term


@node
class Norm(MatrixTerm):
    """The Euclidean length of a vector."""

    operand: Term


@node
class Entry(MatrixTerm):
    """One entry of a matrix. That of a column vector has the column ONE."""

    operand: Term
    row: Term
    column: Term = ONE


@node
class Blocks(MatrixTerm):
    """A partitioned matrix, listed by rows of `width` blocks."""

    blocks: tuple[Term, ...]
    width: int

    @property
    def grid(self) -> list[tuple[Term, ...]]:
        return [self.blocks[at : at + self.width] for at in range(0, len(self.blocks), self.width)]


def inverse(matrix: Term) -> Term:
    return Pow(matrix, Neg(ONE))


def has_matrices(*terms: Term) -> bool:
    return any(isinstance(part, MatrixTerm) for part in walk(*terms))


def as_rational(term: Term) -> Fraction | None:
    """The value of a number that is written out, such as the exponent −1/2."""
    match term:
        case Number(value):
            return Fraction(value)
        case Named(value=value):
            return as_rational(value)
        case Neg(operand) if (magnitude := as_rational(operand)) is not None:
            return -magnitude
        case Div(top, bottom) if (above := as_rational(top)) and (below := as_rational(bottom)):
            return above / below
    return None
