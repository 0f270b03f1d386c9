"""Inequalities: a gap as a sum of squares Σ c F S F′, each with c ≥ 0 and S semidefinite."""

import heapq
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import combinations, count
from typing import NamedTuple

from symreg.kernel.matrices.polynomials import Polynomial, Size
from symreg.kernel.matrices.proof import AddSquares, CauchySchwarz, Square, TakeTrace, Written
from symreg.kernel.numbers import as_fraction
from symreg.kernel.ring import RationalFunction
from symreg.search.matrices.draft import Draft

MAX_NEW_COORDINATES = 1  # that one square may bring in, for another to cancel
MAX_NODES = 12  # partial sums tried for one gap; textbook proofs have up to three squares
MAX_WRITTEN = 4  # terms of a sum in the claim, if it is to be tried as F
MAX_HALVES = 8  # for one S, since their differences grow with the square of their number

Coordinates = dict[Hashable, RationalFunction]


class Part(NamedTuple):
    """weight · F S F′, where S is the product of some of the proof's bounds."""

    factor: Polynomial
    bounds: tuple[int, ...] = ()
    weight: Fraction = Fraction(1)

    def times(self, other: "Part") -> "Part":
        factor, bounds = self.factor * other.factor, self.bounds + other.bounds
        return Part(factor, bounds, self.weight * other.weight)


class Middle(NamedTuple):
    """A semidefinite matrix, with the squares that it is the sum of."""

    matrix: Polynomial
    parts: list[Part]


class Candidate(NamedTuple):
    """The same, but any steps that its parts need are taken only if it is used."""

    matrix: Polynomial
    parts: Callable[[], list[Part]]


class SquareSearch:
    def __init__(self, draft: Draft) -> None:
        self.draft, self.algebra, self.proof = draft, draft.algebra, draft.proof
        self.bounds, self.ring, self.one = (
            self.proof.bounds,
            self.algebra.ring,
            self.algebra.identity(1),
        )
        self._is_strict = self.proof.operator in ("<", ">")
        self._factored = cache(self._factorise)
        self._signs: dict[RationalFunction, int | None] = {}
        definite = [matrix.reduced().terms for matrix, is_strict in self.bounds if is_strict]
        self._middles = [
            Middle(matrix.reduced(), [Part(self.algebra.identity(matrix.rows), (number,))])
            for number, (matrix, is_strict) in enumerate(self.bounds)
            if not matrix.is_scalar and (is_strict or matrix.reduced().terms not in definite)
        ]

    def run(self) -> None:
        for letter, matrix in self.proof.form.inverses.items():
            inverse, matrix = self.algebra.word((letter,)), matrix.reduced()
            if parts := self._squares(matrix):  # then so is its inverse V, which is V P V′
                self._middles.append(Middle(matrix, parts))
                self._middles.append(Middle(inverse, _between(inverse, parts)))
        if parts := self._squares(self.proof.gap):
            self._state(parts)

    def _state(self, parts: list[Part]) -> int:
        """Make the sum of the parts a bound of the proof, and give its number."""
        written = self.draft.written
        squares = (Square(w, written(f), bounds, self._right_inverse(f)) for f, bounds, w in parts)
        self.draft.take(AddSquares(tuple(squares)))
        return len(self.bounds) - 1

    def _as_one(self, middle: Middle) -> list[Part]:
        """As one bound, so that F S F′ is definite if S is and F has a right inverse."""
        return [Part(self.algebra.identity(middle.matrix.rows), (self._state(middle.parts),))]

    def _right_inverse(self, factor: Polynomial) -> Written | None:
        if not self._is_strict:
            return None
        back = factor.transposed()
        guesses = [self.algebra.identity(factor.rows), back]
        guesses += [back * matrix for matrix, _ in self._middles if matrix.rows == factor.rows]
        guesses += [matrix for matrix, _ in self._middles if matrix.rows == factor.rows]
        for guess in (guess for guess in guesses if guess.rows == factor.columns):
            result = (factor * guess).reduced()
            if list(result.terms) == [()] and self.algebra.is_nonzero(result.value):
                return self.draft.written(guess.scaled(result.value**-1))
        return None

    def _squares(self, gap: Polynomial) -> list[Part] | None:
        if not gap or (gap - gap.transposed()).reduced():
            return None
        if not gap.is_scalar:
            return self._summed(gap)
        part = self._factored(gap.value)
        return [part] if part else None

    def _factorise(self, value: RationalFunction) -> Part | None:
        """A scalar as one square times its odd factors, each of which has a sign."""
        if not self.algebra.is_nonzero(value.denominator):
            return None
        weight, factors = value.factors if value.constant is None else (value.constant, [])
        root, bounds = self.ring.one, []
        for factor, power in factors:
            root *= factor ** (power // 2)
            if power % 2:
                if (bound := self._bound(factor)) is None:
                    weight, bound = -weight, self._bound(-factor)
                if bound is None:
                    return None
                bounds.append(bound)
        part = Part(self.algebra.scalar(root), tuple(bounds), as_fraction(weight))
        return part if weight > 0 else None

    def _bound(self, value: RationalFunction) -> int | None:
        """The number of a bound that says value ≥ 0, if one can be had."""
        if value not in self._signs:
            self._signs[value] = None
            known = (at for at, scalar in self._scalar_bounds() if scalar.value == value)
            if (number := next(known, None)) is not None:
                self._signs[value] = number
            elif parts := self._summed(self.algebra.scalar(value)):
                self._signs[value] = self._state(parts)
        return self._signs[value]

    def _scalar_bounds(self) -> list[tuple[int, Polynomial]]:
        return [(at, b.matrix.reduced()) for at, b in enumerate(self.bounds) if b.matrix.is_scalar]

    def _summed(self, gap: Polynomial) -> list[Part] | None:
        plain = gap.is_scalar and all(map(self._is_plain, gap.value.variables))
        candidates: list[tuple[Coordinates, Candidate]] = []
        for more in self._candidates(gap, plain):
            candidates += [(self._coordinates(each.matrix, plain), each) for each in more]
            if parts := self._combined(self._coordinates(gap, plain), candidates):
                return parts
        return None

    def _combined(
        self, goal: Coordinates, candidates: list[tuple[Coordinates, Candidate]]
    ) -> list[Part] | None:
        """Subtract candidates, each so as to cancel a coordinate, until nothing is left."""
        serial, seen = count(), set()
        queue: list[tuple[int, int, Coordinates, list[tuple[Part, Candidate]]]] = [(0, 0, goal, [])]
        for _ in range(MAX_NODES):
            if not queue:
                break
            _, _, rest, taken = heapq.heappop(queue)
            for value, candidate in candidates:
                if len(value.keys() - rest.keys()) > MAX_NEW_COORDINATES:
                    continue
                for ratio in dict.fromkeys(rest[key] / value[key] for key in value if key in rest):
                    if (scale := self._factored(ratio)) is None:
                        continue
                    left, more = self._less(rest, ratio, value), [*taken, (scale, candidate)]
                    if not left:
                        return [by.times(part) for by, each in more for part in each.parts()]
                    if (state := frozenset(left.items())) not in seen:
                        seen.add(state)
                        heapq.heappush(queue, (len(left) + len(more), next(serial), left, more))
        return None

    def _less(self, rest: Coordinates, ratio: RationalFunction, value: Coordinates) -> Coordinates:
        changed = {key: rest.get(key, self.ring.zero) - ratio * part for key, part in value.items()}
        return {key: part for key, part in (rest | changed).items() if part}

    def _coordinates(self, polynomial: Polynomial, plain: bool = False) -> Coordinates:
        """By word and monomial. Scalar letters stay in the values, unless all is `plain`."""
        ring = self.ring
        return {
            (word, powers): ring.polynomial(rest) / factor.denominator
            for word, factor in polynomial.terms.items()
            for powers, rest in ring.split(
                factor.num, [v for v in factor.variables if plain or not self._is_plain(v)]
            )
        }

    def _is_plain(self, variable: int) -> bool:
        return self.algebra.letters[self.algebra.loop(variable)[0]][:2] == (1, 1)

    def _candidates(self, gap: Polynomial, plain: bool) -> Iterator[list[Candidate]]:
        """In batches, of which the dearer come later."""
        if gap.is_scalar:
            yield list(self._scalars(gap.value, plain))
        if plain:
            return
        halves = self._halves(gap)
        middles = (*map(self._identity, dict.fromkeys(h.columns for h in halves)), *self._middles)
        if self._is_strict:  # an inverse is more often plainly definite than its squares are
            middles = middles[::-1]
        kept = [(middle, self._promising(gap, middle, halves)) for middle in middles]
        yield [square for _, squares in kept for _, square in squares]
        yield [
            candidate
            for middle, squares in kept
            for (a, _), (b, _) in combinations(squares, 2)
            for candidate in self._of_two(gap, middle, a, b)
        ]

    def _scalars(self, gap: RationalFunction, plain: bool) -> Iterator[Candidate]:
        """1, the known bounds, and the monomials of a gap such as 1 + λσ²."""
        yield Candidate(self.one, lambda: [Part(self.one)])
        for number, scalar in self._scalar_bounds():
            yield Candidate(scalar, partial(list, [Part(self.one, (number,))]))
        for powers, _ in self.ring.split(gap.num, gap.variables):
            monomial = self.ring.monomial(powers)
            is_even = all(power % 2 == 0 for _, power in powers)
            if monomial.degree > 1 and (plain or is_even) and (part := self._factored(monomial)):
                yield Candidate(self.algebra.scalar(monomial), partial(list, [part]))

    def _identity(self, size: Size) -> Middle:
        return Middle(self.algebra.identity(size), [Part(self.algebra.identity(size))])

    def _halves(self, gap: Polynomial) -> list[Polynomial]:
        """What F may be: how the gap's words start, and the sums that the claim writes."""
        algebra = self.algebra
        if gap.is_scalar:
            loops = (algebra.loop(v) for v in gap.value.variables if not self._is_plain(v))
            words = [reading for loop in loops for reading in algebra.readings(loop)]
        else:
            words = [each for word in gap.terms for each in (word, algebra.flip(word))]
        starts = [algebra.identity(gap.rows)]
        for word in filter(None, words):
            rows = algebra.letters[word[0]].rows
            starts += [algebra.word(word[:end], rows) for end in range(len(word) + 1)]
        starts += [
            algebra.word((u,)).transposed() for u in self.proof.form.units.values() if gap.is_scalar
        ]
        starts = _distinct(starts)
        factors = [part.factor for middle in self._middles for part in middle.parts]
        factors += [
            ones * ones.transposed().scaled(algebra.sizes[ones.rows] ** -1)
            for ones in self.proof.form.ones.values()
        ]
        longer = [
            start * factor for start in starts for factor in factors if start.columns == factor.rows
        ]
        sums = [
            form for form in self.proof.form.forms.values() if 1 < len(form.terms) <= MAX_WRITTEN
        ]
        written = [each.reduced() for form in sums for each in (form, form.transposed())]
        return _distinct([*starts, *longer, *(each for each in written if each.rows == gap.rows)])

    def _square(self, gap: Polynomial, middle: Middle, factor: Polynomial) -> Candidate:
        """F S F′, or its trace."""

        def parts() -> list[Part]:
            return _between(factor, self._as_one(middle) if self._is_strict else middle.parts)

        matrix = factor * middle.matrix * factor.transposed()
        if matrix.rows == gap.rows:
            return Candidate(matrix, parts)
        return Candidate(matrix.trace(), lambda: self._step(TakeTrace(self._state(parts()))))

    def _promising(
        self, gap: Polynomial, middle: Middle, halves: list[Polynomial]
    ) -> list[tuple[Polynomial, Candidate]]:
        """The halves whose squares have most in common with the gap, with those squares."""
        goal, ranked = self._coordinates(gap).keys(), []
        loops = {v for v in gap.value.variables if not self._is_plain(v)}
        for half in (half for half in halves if half.columns == middle.matrix.rows):
            square = self._square(gap, middle, half)
            keys = self._coordinates(square.matrix).keys()
            if keys & goal or len(keys) == 1 or loops.intersection(square.matrix.value.variables):
                ranked.append((len(keys - goal), len(half.terms), half, square))
        ranked.sort(key=lambda entry: entry[:2])
        return [(half, square) for *_, half, square in ranked[:MAX_HALVES]]

    def _of_two(
        self, gap: Polynomial, middle: Middle, a: Polynomial, b: Polynomial
    ) -> Iterator[Candidate]:
        if a.rows == b.rows:
            yield self._square(gap, middle, a - b)
            yield self._square(gap, middle, a + b)
        if a.rows == b.rows == 1 and gap.value.degree > 1:
            yield self._minor(a, b, middle)

    def _minor(self, a: Polynomial, b: Polynomial, middle: Middle) -> Candidate:
        def parts() -> list[Part]:
            written = self.draft.written
            return self._step(CauchySchwarz(written(a), written(b), (self._state(middle.parts),)))

        aa, ab, bb = (v * middle.matrix * w.transposed() for v, w in ((a, a), (a, b), (b, b)))
        return Candidate(aa * bb - ab * ab, parts)

    def _step(self, step: TakeTrace | CauchySchwarz) -> list[Part]:
        self.draft.take(step)
        return [Part(self.one, (len(self.bounds) - 1,))]


def _between(factor: Polynomial, parts: list[Part]) -> list[Part]:
    return [Part(factor).times(part) for part in parts]


def _distinct(polynomials: list[Polynomial]) -> list[Polynomial]:
    return list({(p.rows, frozenset(p.terms.items())): p for p in polynomials if p}.values())
