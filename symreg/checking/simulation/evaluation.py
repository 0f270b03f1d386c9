"""Terms on arrays of floats.

An array's last two axes are a matrix's, and the one before runs over a finite population. Each
derivative puts one more in front, for the entries that it varies.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import reduce
from itertools import accumulate
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.numbers import Undefined

Array = NDArray[np.float64]
Positions = Mapping[t.Index, int]

_STEP = 1e-4  # of a central difference, whose error is then near 1e-8, also in the second order
_MAX_CONDITION = 1e7  # beyond which an inverse has too few right digits
_MAX_COUNT = 40  # of the terms of a sum, or the rows of a matrix
_FUNCTIONS: dict[str, Callable[[Array], Array]] = {"ln": np.log, "exp": np.exp, "abs": np.abs}


class SingularError(Undefined):
    """Other sizes may give the matrix an inverse."""


class MisfitError(Undefined):
    """Matrices do not conform."""


@t.node
class Member(t.Term):
    """One of a family of undefined numbers or matrices, such as xᵢⱼ or Pₜ."""

    letter: t.Term
    positions: tuple[t.Term, ...]


class Draw(NamedTuple):
    letter: t.Term
    positions: tuple[int, ...] = ()


class Values(Protocol):
    sizes: Mapping[t.Term, int]
    deviations: Mapping[t.Term, t.Term]  # by which the random letters are scaled

    def value(self, draw: Draw) -> Array: ...
    def spend(self) -> None: ...


class Evaluator:
    """`varied` has the values that replace those of some terms, or of some draws."""

    def __init__(
        self, values: Values, varied: Mapping[Hashable, Array] | None = None, depth: int = 0
    ) -> None:
        self._values, self._varied, self._depth = values, varied or {}, depth
        self._known: dict[Hashable, Array] = {}
        self.drawn: dict[Draw, Array] = {}  # those that it has used

    def of(self, term: t.Term, at: Positions) -> Array:
        key = _key(term, at)
        if (value := self._known.get(key)) is None:
            self._values.spend()
            value = self._varied.get(key) if self._varied else None
            value = self._known[key] = self._value(term, at) if value is None else value
        return value

    def jacobian(
        self, function: Callable[["Evaluator"], Array], point: Mapping[Hashable, Array], axes: int
    ) -> Array:
        """With a first axis over the entries of the point, which are its last `axes` axes."""
        shapes = [each.shape[-axes:] for each in point.values()]
        ends = list(accumulate(int(np.prod(shape)) for shape in shapes))
        steps = np.split(_STEP * np.vstack([np.eye(ends[-1]), -np.eye(ends[-1])]), ends[:-1], 1)
        between = (1,) * (self._depth + 3 - axes)
        varied = {
            key: value + step.reshape(-1, *between, *shape)
            for (key, value), step, shape in zip(point.items(), steps, shapes, strict=True)
        }
        inner = Evaluator(self._values, {**self._varied, **varied}, self._depth + 1)
        result = function(inner)
        self.drawn |= inner.drawn
        if result.ndim < self._depth + 4:
            raise Undefined  # it may depend on the point in a way that only words say
        above, below = np.split(result, 2)
        return (above - below) / (2 * _STEP)

    def _value(self, term: t.Term, at: Positions) -> Array:
        match term:
            case t.Number(value):
                return _scalar(float(value))
            case t.Index():
                return _scalar(at[term])
            case t.Symbol() if term in self._values.sizes:
                return _scalar(self._values.sizes[term])
            case t.Symbol() | m.Matrix():
                return self._letter(Draw(term))
            case Member(letter, positions):
                return self._letter(Draw(letter, tuple(self.whole(x, at) for x in positions)))
            case m.Identity(size):
                return np.eye(self.size(size, at))[None]
            case m.Ones(size):
                return np.ones((1, self.size(size, at), 1))
            case m.Zero(rows, columns):
                return np.zeros((1, self.size(rows, at), self.size(columns, at)))
            case m.UnitVector(size, position):
                return _entry(np.eye(self.size(size, at))[None], None, self.whole(position, at))
            case m.Entry(operand, row, column):
                return _entry(self.of(operand, at), self.whole(row, at), self.whole(column, at))
            case t.Sum(index, body, lower, upper, skip):
                span = range(self.whole(lower, at), self.whole(upper, at) + 1)
                kept = [x for x in span if not skip or x != self.whole(skip, at)]
                if not kept:
                    raise Undefined
                return reduce(_sum, (self.of(body, {**at, index: each}) for each in kept))
            case t.Derivative():
                return self._derivative(term, at)
        return _combined(term, [self.of(child, at) for child in term.children])

    def _letter(self, draw: Draw) -> Array:
        self.drawn[draw] = self._values.value(draw)
        value, scale = (
            self._varied.get(draw, self.drawn[draw]),
            self._values.deviations.get(draw.letter),
        )
        return value * self.of(scale, {}) if scale else value

    def whole(self, term: t.Term, at: Positions) -> int:
        value = self.of(term, at)
        if value.size > 1 or not value.item().is_integer() or abs(value.item()) > _MAX_COUNT:
            raise Undefined
        return int(value.item())

    def size(self, term: t.Term, at: Positions) -> int:
        if (count := self.whole(term, at)) < 1:
            raise Undefined
        return count

    def _derivative(self, term: t.Derivative, at: Positions) -> Array:
        """A gradient has the shape of its variable."""
        is_row = isinstance(term.variable, m.Transpose)
        variable = term.variable.children[0] if is_row else term.varied
        point = self.of(variable, at)
        rates = self.jacobian(lambda x: x.of(term.body, at), {_key(variable, at): point}, axes=2)
        if isinstance(term.variable, t.Pow):
            rates = rates / (2 * point)
        if len(rates) == 1:
            return rates[0]
        if min(rates.shape[-2:]) > 1:
            raise Undefined
        flat = np.moveaxis(rates, 0, -3).reshape(*rates.shape[1:-2], len(rates), -1)
        flat = flat.reshape(*flat.shape[:-2], *point.shape[-2:]) if _is_scalar(rates) else flat
        return flat.mT if is_row else flat


def _key(term: t.Term, at: Positions) -> Hashable:
    try:
        return (term, *[at[index] for index in term.free]) if term.free else term
    except KeyError:
        raise Undefined from None


def _scalar(value: float) -> Array:
    return np.full((1, 1, 1), value, dtype=np.float64)


def _is_scalar(value: Array) -> bool:
    return value.shape[-2:] == (1, 1)


def _entry(value: Array, row: int | None, column: int) -> Array:
    """With no row, the whole column."""
    part = value[..., slice(row - 1, row) if row is not None else slice(None), column - 1 : column]
    if not part.size:
        raise Undefined
    return part


def _combined(term: t.Term, operands: Sequence[Array]) -> Array:
    first, last = operands[0], operands[-1]
    match term:
        case t.Named():
            return first
        case t.Neg():
            return -first
        case t.Add():
            return reduce(_sum, operands)
        case t.Mul():
            return reduce(_product, operands)
        case t.Div() if _is_scalar(last):
            return first / last
        case t.Pow():
            return _power(first, last)
        case t.Call("sqrt"):
            return _power(first, _scalar(0.5))
        case t.Call("abs") if not _is_scalar(first):
            return np.linalg.det(_square(first))[..., None, None]
        case t.Call(function):  # any other stands for a function of no special kind
            return _FUNCTIONS.get(function, lambda x: 2 + np.sin(x + sum(map(ord, function))))(
                first
            )
        case t.Moment("E"):
            return first.mean(-3, keepdims=True)
        case t.Moment() if first.shape[-1] == 1:
            left, right = (x - x.mean(-3, keepdims=True) for x in (first, last))
            return _product(left, right.mT).mean(-3, keepdims=True)
        case m.Transpose():
            return first.mT
        case m.Trace():
            return np.trace(_square(first), axis1=-2, axis2=-1)[..., None, None]
        case m.Norm():
            return np.linalg.norm(first, axis=(-2, -1), keepdims=True)
        case m.Blocks(_, width):
            return _blocks(operands, width)
    raise Undefined


def _sum(left: Array, right: Array) -> Array:
    if left.shape[-2:] != right.shape[-2:]:
        raise MisfitError
    return left + right


def _product(left: Array, right: Array) -> Array:
    if _is_scalar(left) or _is_scalar(right):
        return left * right
    if left.shape[-1] != right.shape[-2]:
        raise MisfitError
    return left @ right


def _square(value: Array) -> Array:
    if value.shape[-2] != value.shape[-1]:
        raise MisfitError
    return value


def _power(base: Array, exponent: Array) -> Array:
    if not _is_scalar(exponent) or not np.isfinite(_square(base)).all():
        raise Undefined
    if _is_scalar(base):
        return np.power(base, exponent)
    if exponent.size > 1:
        raise Undefined
    if (
        exponent.item() < 0
        and np.linalg.cond(base.reshape(-1, *base.shape[-2:])[0]) > _MAX_CONDITION
    ):
        raise SingularError
    if exponent.item().is_integer():
        return np.linalg.matrix_power(base, int(exponent.item()))
    roots, vectors = np.linalg.eigh(base)
    return (vectors * roots[..., None, :] ** exponent.item()) @ vectors.mT


def _blocks(cells: Sequence[Array], width: int) -> Array:
    front = np.broadcast_shapes(*(cell.shape[:-2] for cell in cells))
    full = [np.broadcast_to(cell, front + cell.shape[-2:]) for cell in cells]
    try:
        return np.block([full[at : at + width] for at in range(0, len(full), width)])
    except ValueError:
        raise Undefined from None
