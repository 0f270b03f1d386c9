"""The part of the bridge to SymPy that carries matrices. What is 1 × 1 crosses as a scalar."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from sympy.matrices.expressions.matexpr import MatrixElement

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import is_scalar, shape
from symreg.kernel.terms import ONE, Term


def matrix_out(term: Term, out: Callable[[Term], Any]) -> Any:
    """A term with matrices in it, or None if the rules for scalars serve for its outermost node."""

    def matrix(part: Term) -> Any:
        return out(part) if out(part).is_Matrix else sympy.ImmutableMatrix([[out(part)]])

    def place(position: Term) -> Any:
        """SymPy counts from 0. An index stands for any position either way."""
        return out(position) - 1 if isinstance(position, t.Number) else out(position)

    result: Any
    match term:
        case m.Matrix(name, rows, columns):
            result = sympy.MatrixSymbol(out(t.Symbol(name)).name, out(rows), out(columns))
        case m.Zero(rows, columns):
            result = sympy.ZeroMatrix(out(rows), out(columns))
        case m.Identity(size):
            result = sympy.Identity(out(size))
        case m.Ones(size):
            result = sympy.OneMatrix(out(size), 1)
        case m.Selector():
            result = out(term.blocks)
        case m.Blocks():
            result = sympy.BlockMatrix([list(map(matrix, row)) for row in term.grid])
        case m.Transpose(operand):
            result = out(operand) if is_scalar(operand) else out(operand).T
        case m.Trace(operand) | m.Determinant(operand):
            kind = sympy.Trace if isinstance(term, m.Trace) else sympy.Determinant
            result = kind(matrix(operand))
        case m.Norm(operand):
            result = sympy.sqrt(sympy.Trace(matrix(operand).T * matrix(operand)))
        case m.Entry(operand, row, column):
            result = MatrixElement(matrix(operand), place(row), place(column))
        case t.Mul(factors):
            result = reduce(lambda first, second: _scalar(first * second), map(out, factors))
        case m.UnitVector() | m.Omission():
            raise SymregError("SymPy has no form for one row of a matrix of any size")
        case t.Moment() | t.Derivative() | t.Fold() if not is_scalar(term):
            raise SymregError("SymPy has no form for a moment, derivative or sum that is a matrix")
        case _:
            return None
    return _scalar(result)


def _scalar(value: Any) -> Any:
    return sympy.Trace(value) if value.is_Matrix and value.shape == (1, 1) else value


def matrix_in(
    expression: Any, read: Callable[[Any], Term], name: Callable[[str], Term]
) -> Term | None:
    """A matrix expression, or a scalar that is made from one. None for anything else."""

    def position(place: Any) -> Term:
        if not (place.is_Symbol or (place.is_Integer and place >= 0)):
            raise SymregError("a position in a matrix is a symbol, or a whole number from 0")
        return t.Index(place.name) if place.is_Symbol else read(place + 1)

    args = expression.args
    match expression:
        case sympy.MatrixSymbol():
            letter = name(expression.name)
            if not isinstance(letter, t.Symbol):
                raise SymregError(f"{expression.name} cannot be the name of a matrix")
            return m.Matrix(letter.name, *map(read, expression.shape))
        case sympy.Identity():
            return m.Identity(read(expression.rows))
        case sympy.ZeroMatrix():
            return m.Zero(*map(read, expression.shape))
        case sympy.OneMatrix():
            rows, columns = (m.Ones(read(size)) for size in expression.shape)
            return rows if columns.size == ONE else rows * m.Transpose(columns)
        case sympy.BlockMatrix():
            return m.Blocks(tuple(map(read, expression.blocks)), expression.blockshape[1])
        case sympy.MatrixBase():
            return m.Blocks(tuple(map(read, expression.flat())), expression.cols)
        case sympy.Transpose() | sympy.Adjoint():
            return m.Transpose(read(args[0]))
        case sympy.Trace():
            inner = read(args[0])
            return inner if shape(inner) == (ONE, ONE) else m.Trace(inner)
        case sympy.Determinant():
            return m.Determinant(read(args[0]))
        case MatrixElement():
            return m.Entry(read(args[0]), *map(position, args[1:]))
        case sympy.MatPow():
            return t.Pow(read(expression.base), read(expression.exp))
        case sympy.MatMul():
            return t.Mul(tuple(map(read, args)))
        case sympy.MatAdd():
            return t.Add(tuple(map(read, args)))
    return None
