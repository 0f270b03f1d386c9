"""Random values for the free letters, moved by Newton's method until they meet some constraints."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations

import numpy as np

from symreg.checking.simulation.chance import Chance
from symreg.checking.simulation.evaluation import Array, Draw, Evaluator, MisfitError, Positions
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.numbers import Undefined

_UNITS = 40  # of the population, which can then hold 39 uncorrelated variables
_MAX_WORK = 4_000  # terms evaluated on one example, which take about 30 ms
# Of Newton's method. With so many unknowns and entries of its Jacobian, a step takes 20 ms.
_MAX_ITERATIONS, _MAX_UNKNOWNS, _MAX_ENTRIES = 20, 600, 200_000
_PATIENCE = 6  # steps, in which the gap must halve
_SOLVED, _AGREED = 1e-10, 1e-5  # the second leaves room for the error of a derivative
_NOTHING = 1e-3  # the size below which a value has collapsed
# For the free indices of a claim: i and j differ, and by time t a sum of xₜxₜ′ has an inverse.
_POSITIONS, _OTHER_POSITION = {"i": 2, "j": 1, "t": 7}, 3


class Example:
    """A square matrix in `symmetric` is positive definite."""

    def __init__(
        self, sizes: Mapping[t.Term, int], chance: Chance, symmetric: Collection[t.Term], seed: int
    ) -> None:
        self.sizes, self.deviations = sizes, chance.deviations
        self._errors, self._symmetric = chance.errors, symmetric
        self._generator = np.random.default_rng(seed)
        self._drawn: dict[Draw, Array] = {}
        self._noise = np.ones((_UNITS, 1))  # an orthogonal basis of what has been drawn
        self._work = 0
        self._evaluator = Evaluator(self)

    def agrees(self, claim: t.Relation) -> bool:
        """Raises Undefined if a side has no value."""
        try:
            left, right = self._values(claim)
        except MisfitError:
            return False
        scale = max(np.abs(left).max(), np.abs(right).max(), 10 * _NOTHING)
        return bool(np.abs(left - right).max() <= _AGREED * scale)

    def vanishes(self, claim: t.Relation) -> bool:
        return bool(np.abs(self._values(claim)[0]).max() < _NOTHING**2)

    def _values(self, claim: t.Relation) -> tuple[Array, Array]:
        at = {index: _POSITIONS.get(index.letter, _OTHER_POSITION) for index in claim.free}
        return _sides(claim, self._evaluator, at)

    # Constraints

    def meet(self, constraints: Sequence[t.Relation]) -> bool:
        """If it cannot, the values stay as they were."""
        start, is_met = dict(self._drawn), False
        with suppress(Undefined, np.linalg.LinAlgError):
            is_met = self._solve(constraints)
        self._drawn = self._drawn if is_met else start
        self._evaluator, self._work = Evaluator(self), 0
        return is_met

    def _solve(self, constraints: Sequence[t.Relation]) -> bool:
        """Each step is the least that would do, so the values stay as general as they can."""
        gaps = partial(self._gaps, constraints)
        of_chance = (x for each in constraints for x in each.sides if x.has_moments)
        frozen = self.deviations.keys() - {*t.walk(*of_chance)}
        frozen |= {*self.deviations.values()}  # or σ = 0 would be the nearest solution
        misses: list[float] = []
        for _ in range(_MAX_ITERATIONS):
            evaluator = Evaluator(self)
            gap = gaps(evaluator).ravel()
            point: dict[Hashable, Array] = {
                draw: value for draw, value in evaluator.drawn.items() if draw.letter not in frozen
            }
            misses.append(np.abs(gap).max())
            if misses[-1] < _SOLVED:
                return all(np.abs(x).max() > _NOTHING for x in point.values())
            if misses[_PATIENCE:] and 2 * misses[-1] > misses[-1 - _PATIENCE]:
                break
            unknowns = sum(x.size for x in point.values())
            if not 0 < unknowns <= min(_MAX_UNKNOWNS, _MAX_ENTRIES / len(gap)):
                break
            rates = evaluator.jacobian(gaps, point, axes=3).reshape(-1, len(gap))
            step = np.linalg.lstsq(rates.T, gap, rcond=1e-7)[0]
            step /= max(1, np.abs(step).max())  # a longer one may overshoot
            for draw, value in ((x, y) for x, y in evaluator.drawn.items() if x in point):
                self._drawn[draw] = value - step[: value.size].reshape(value.shape)
                step = step[value.size :]
        return False

    def _gaps(self, constraints: Sequence[t.Relation], evaluator: Evaluator) -> Array:
        """As one vector."""
        pairs = (_sides(x, evaluator, at) for x in constraints for at in self._positions(x))
        gaps = [left - right for left, right in pairs]
        front = np.broadcast_shapes(*(gap.shape[:-3] for gap in gaps))
        flat = [np.broadcast_to(x, front + x.shape[-3:]).reshape(*front, 1, 1, -1) for x in gaps]
        return np.concatenate(flat, axis=-1)

    def _positions(self, constraint: t.Relation) -> Iterator[Positions]:
        """Every row or, for more indices than one, those that a claim may have."""
        free = sorted(constraint.free, key=lambda index: index.letter)
        last = _OTHER_POSITION if free[1:] else max(self.sizes.values())
        for each in permutations(range(1, last + 1), len(free)):
            yield dict(zip(free, each, strict=True))

    # Values

    def spend(self) -> None:
        self._work += 1
        if self._work > _MAX_WORK:
            raise Undefined

    def value(self, draw: Draw) -> Array:
        if draw not in self._drawn:
            self._drawn[draw] = self._new(draw.letter)
        return self._drawn[draw]

    def _new(self, letter: t.Term) -> Array:
        """A number is positive and below 1, which suits a variance, a correlation or a root."""
        if isinstance(letter, m.Matrix):
            rows, columns = (self._evaluator.size(size, {}) for size in letter.children)
            value = self._generator.normal(size=(1, rows, columns))
        else:
            rows = columns = 1
            value = self._generator.uniform(0.3, 0.9, size=(1, 1, 1))
        if letter in self.deviations:
            mean = 0 if letter in (self._errors or ()) else value
            return mean + self._standard(rows * columns).reshape(_UNITS, rows, columns)
        if rows != columns or rows == 1:
            return value
        spread = value @ value.mT / rows if letter in self._symmetric else value / rows
        return spread + np.eye(rows) / 2  # which is far from singular

    def _standard(self, count: int) -> Array:
        """Uncorrelated variables, with mean 0 and variance 1 exactly."""
        apart = self._noise[:, :1] if self._errors is None else self._noise
        if apart.shape[1] + count > _UNITS:
            raise Undefined
        fresh = self._generator.normal(size=(_UNITS, count))
        self._noise = np.linalg.qr(np.hstack([apart, fresh]))[0]
        return self._noise[:, -count:] * _UNITS**0.5


def _sides(relation: t.Relation, evaluator: Evaluator, at: Positions) -> tuple[Array, Array]:
    """A gradient may be written as a row or as a column."""
    with np.errstate(all="ignore"):
        left, right = (evaluator.of(side, at) for side in relation.sides)
    if isinstance(relation.left, t.Derivative) and left.shape[-2:] != right.shape[-2:]:
        right = right.mT
    if left.shape[-2:] != right.shape[-2:]:
        raise MisfitError
    if not (np.isfinite(left).all() and np.isfinite(right).all()):
        raise Undefined
    return left, right
