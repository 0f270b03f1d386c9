"""Noncommutative polynomials in letters that have shapes, kept reduced by the known equations.

Every letter stands for a real matrix. A stretch of a word that is 1 × 1 commutes, and so moves
into the coefficient as a variable of the scalar ring, as does a trace. Two invariants make all of
this sound: each rule is a true equation, and no coefficient's denominator is 0.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from symreg.kernel.ring import Powers, RationalFunction, Ring, Undecided, product

Word = tuple[int, ...]
Size = Hashable  # equal only for sizes that are always equal; 1 is the number itself


class Letter(NamedTuple):
    rows: Size
    columns: Size
    partner: int  # its transpose
    weight: float  # rules remove heavy letters first
    hides: frozenset[int]  # the letters of which it is a function, such as those of an inverse


class Loop(NamedTuple):
    """A variable of the scalar ring: the trace of a word, which is its value if it is 1 × 1."""

    word: Word

    def depends(self) -> frozenset[int]:
        return frozenset()


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A sum of words with coefficients other than 0. The empty word is the identity."""

    algebra: WordAlgebra
    rows: Size
    columns: Size
    terms: dict[Word, RationalFunction]

    @property
    def is_scalar(self) -> bool:
        return self.rows == self.columns == 1

    @property
    def value(self) -> RationalFunction:
        """Of a scalar."""
        return self.terms.get((), self.algebra.ring.zero)

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Polynomial) -> Polynomial:
        if (self.rows, self.columns) != (other.rows, other.columns):
            raise Undecided("a step adds matrices of different shapes")
        return self.like([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> Polynomial:
        return self.like((word, -factor) for word, factor in self.terms.items())

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        if self.is_scalar or other.is_scalar:
            return other.scaled(self.value) if self.is_scalar else self.scaled(other.value)
        if self.columns != other.rows:
            raise Undecided("a step multiplies matrices that do not conform")
        products = ((v + w, a * b) for v, a in self.terms.items() for w, b in other.terms.items())
        return self.algebra.polynomial(self.rows, other.columns, products)

    def scaled(self, factor: RationalFunction) -> Polynomial:
        return self.like((word, factor * each) for word, each in self.terms.items())

    def transposed(self) -> Polynomial:
        flipped = ((self.algebra.flip(word), factor) for word, factor in self.terms.items())
        return self.algebra.polynomial(self.columns, self.rows, flipped)

    def trace(self) -> Polynomial:
        if self.rows != self.columns:
            raise Undecided("a step takes the trace of a matrix that is not square")
        algebra = self.algebra
        parts = (factor * algebra.trace(word, self.rows) for word, factor in self.terms.items())
        return algebra.scalar(algebra.ring.sum(parts))

    def between(self, left: Word, right: Word) -> Polynomial:
        """Multiplied by a word on each side, and reduced by all rules known by now."""
        algebra = self.algebra
        rows, columns = algebra.extended(left, self.rows, self.columns, right)
        terms = ((left + w + right, algebra.reduce(factor)) for w, factor in self.terms.items())
        return algebra.polynomial(rows, columns, terms)

    def reduced(self) -> Polynomial:
        once = self.between((), ())  # this may raise a root to a power that has a rule
        return once.between((), ()) if self.algebra.powers else once

    def like(self, terms: Iterable[tuple[Word, RationalFunction]]) -> Polynomial:
        """The sum of these terms, in this one's shape and not reduced."""
        return Polynomial(self.algebra, self.rows, self.columns, _collected(terms))

    @property
    def letters(self) -> frozenset[int]:
        """All on which it depends, through coefficients and other letters too."""
        loops = (self.algebra.loop(v) for factor in self.terms.values() for v in factor.variables)
        return frozenset().union(*map(self.algebra.within, [*self.terms, *loops]))


class WordAlgebra:
    """The letters of one proof, and what is known of them."""

    def __init__(self, ring: Ring) -> None:
        self.ring = ring
        self.letters: list[Letter] = []
        self.sizes: dict[Size, RationalFunction] = {1: ring.one}
        self.equations: list[Polynomial] = []  # each is 0
        self.rules: dict[Word, Polynomial] = {}
        self.powers: dict[int, tuple[int, RationalFunction]] = {}  # variable ** degree = value
        self.nonzero: list[RationalFunction] = []
        self._lengths: list[int] = []
        self._normal: dict[Word, dict[Word, RationalFunction]] = {}
        self._traces: dict[Word, RationalFunction] = {}
        self._pending: set[Word] = set()

    def letter(
        self,
        rows: Size,
        columns: Size,
        symmetric: bool = False,
        weight: float = 0,
        hides: frozenset[int] = frozenset(),
    ) -> int:
        number = len(self.letters)
        if symmetric or rows == columns == 1:
            self.letters.append(Letter(rows, columns, number, weight, hides))
        else:
            self.letters.append(Letter(rows, columns, number + 1, weight, hides))
            self.letters.append(Letter(columns, rows, number, weight, hides))
        return number

    def flip(self, word: Word) -> Word:
        return tuple([self.letters[letter].partner for letter in reversed(word)])

    def within(self, word: Word) -> frozenset[int]:
        hidden = [self.letters[letter].hides for letter in word]
        return frozenset(word).union(self.flip(word), *hidden)

    def order(self, word: Word) -> tuple[float, int, Word]:
        return sum([self.letters[letter].weight for letter in word]), len(word), word

    def loop(self, variable: int) -> Word:
        atom: Any = self.ring.atoms[variable]
        return atom.word

    def extended(self, left: Word, rows: Size, columns: Size, right: Word) -> tuple[Size, Size]:
        """The shape of a matrix between two words, which are checked to conform."""
        before, after = ([self.letters[letter][:2] for letter in word] for word in (left, right))
        shapes = [*before, (rows, columns), *after]
        if any(first[1] != second[0] for first, second in pairwise(shapes)):
            raise Undecided("a step multiplies matrices that do not conform")
        return shapes[0][0], shapes[-1][1]

    def identity(self, size: Size) -> Polynomial:
        return Polynomial(self, size, size, {(): self.ring.one})

    def scalar(self, value: RationalFunction) -> Polynomial:
        return Polynomial(self, 1, 1, {(): value} if value else {})

    def word(self, word: Word, rows: Size | None = None) -> Polynomial:
        """A word as a polynomial. The empty one needs its `rows`."""
        return self.identity(rows or self.letters[word[0]].rows).between((), word)

    def polynomial(
        self, rows: Size, columns: Size, terms: Iterable[tuple[Word, RationalFunction]]
    ) -> Polynomial:
        one = self.ring.one
        reduced = (
            (word, factor if inner is one else factor * inner)
            for written, factor in terms
            for word, inner in self._normal_form(written).items()
        )
        return Polynomial(self, rows, columns, _collected(reduced))

    # Reduction

    def _normal_form(self, word: Word) -> dict[Word, RationalFunction]:
        if word not in self._normal:
            self.ring.spend(len(word) ** 2)
            cuts = self.cuts(word)
            if len(cuts) > 1:
                loops = product(self.ring, (self.trace(word[a:b], 1) for a, b in pairwise(cuts)))
                terms = [(word[: cuts[0]] + word[cuts[-1] :], loops)]
            elif (terms := self._rewritten(word)) is None:  # type: ignore[assignment]
                return self._normal.setdefault(word, {word: self.ring.one})
            self._normal[word] = self.polynomial(None, None, terms).terms
        return self._normal[word]

    def cuts(self, word: Word) -> list[int]:
        """The places in a word, its ends among them, at which the size is 1."""
        cuts = [at for at, letter in enumerate(word, 1) if self.letters[letter].columns == 1]
        return [0, *cuts] if word and self.letters[word[0]].rows == 1 else cuts

    def _rewritten(self, word: Word) -> list[tuple[Word, RationalFunction]] | None:
        """After the rule whose left side ends first in the word, if there is one."""
        for end in range(1, len(word) + 1):
            for length in self._lengths:
                if (
                    length <= end
                    and (value := self.rules.get(word[end - length : end])) is not None
                ):
                    left, right = word[: end - length], word[end:]
                    return [(left + w + right, self.reduce(c)) for w, c in value.terms.items()]
        return None

    def readings(self, word: Word) -> Iterator[Word]:
        """The words with the same trace, of which only 1 × 1 ones if there are any."""
        for each in (word, self.flip(word)):
            for at in self.cuts(each) or range(len(each)):
                yield each[at:] + each[:at]

    def trace(self, word: Word, size: Size) -> RationalFunction:
        if not word:
            return self.reduce(self.sizes[size])
        if word not in self._traces:
            self.ring.spend(len(word) ** 2)
            readings = sorted(set(self.readings(word)))
            if len(self.cuts(readings[0])) > 2:
                return self.word(readings[0]).value
            if word != readings[0]:
                return self.trace(readings[0], size)
            self._traces[word] = self._reduced_trace(readings)
        return self._traces[word]

    def _reduced_trace(self, readings: list[Word]) -> RationalFunction:
        word, ring = readings[0], self.ring
        if word in self._pending:  # a rule such as AB → BA leads back here
            return self._variable(word)
        self._pending.add(word)
        try:
            for reading in readings:
                if (terms := self._rewritten(reading)) is not None:
                    size = self.letters[reading[0]].rows
                    return ring.sum(factor * self.trace(each, size) for each, factor in terms)
            variable = self._variable(word)
            degree, value = self.powers.get(variable.variables[0], (0, variable))
            return self.reduce(value) if degree == 1 else variable
        finally:
            self._pending.discard(word)

    def _variable(self, word: Word) -> RationalFunction:
        atom: Any = Loop(word)
        return self.ring.variables[self.ring.number(atom)]

    def reduce(self, factor: RationalFunction) -> RationalFunction:
        """A coefficient, after all rules known by now."""
        variables = self.ring.variables
        values = {v: self.trace(self.loop(v), 1) for v in factor.variables}
        factor = factor.substitute({v: new for v, new in values.items() if new != variables[v]})
        roots = [v for v in factor.variables if v in self.powers and self.powers[v][0] > 1]
        return factor.rewrite(roots, self._lowered) if roots else factor

    def _lowered(self, powers: Powers) -> RationalFunction:
        result = self.ring.one
        for variable, exponent in powers:
            degree, value = self.powers[variable]
            result *= self.ring.variables[variable] ** (exponent % degree)
            if exponent >= degree:
                result *= self.reduce(value) ** (exponent // degree)
        return result

    # Knowledge

    def is_nonzero(self, value: RationalFunction) -> bool:
        if value.constant is not None:
            return bool(value)
        known = {
            factor
            for each in (*self.nonzero, *map(self.reduce, self.nonzero))
            if each.constant is None
            for factor, _ in each.factors[1]
        }
        return all(factor in known or power < 0 for factor, power in value.factors[1])

    def learn(self, zero: Polynomial) -> None:
        """Take a polynomial and its transpose to be 0."""
        self._learn(zero.reduced())
        if not zero.is_scalar:
            self._learn(zero.transposed().reduced())

    def _learn(self, zero: Polynomial) -> None:
        """An equation becomes a rule only if the coefficient of its leading word cannot be 0."""
        if not zero:
            return
        self.equations.append(zero)
        lead = max(zero.terms, key=self.order)
        if not lead:
            self._solve(zero.value.numerator)
        elif self.is_nonzero(zero.terms[lead]) and not self._is_circular(zero, lead):
            rest = zero.like(term for term in zero.terms.items() if term[0] != lead)
            self.rules[lead] = rest.scaled(-(zero.terms[lead] ** -1))
            self._lengths = sorted({*self._lengths, len(lead)})
        self._normal.clear()
        self._traces.clear()

    def _is_circular(self, zero: Polynomial, lead: Word) -> bool:
        """Whether a rule for this word would bring it back inside a coefficient."""
        loops = {self.loop(v) for factor in zero.terms.values() for v in factor.variables}
        return any(contains(reading, lead) for loop in loops for reading in self.readings(loop))

    def _solve(self, zero: RationalFunction) -> None:
        """Make a rule for the highest power of the highest variable that allows it."""
        ring = self.ring
        for variable in sorted(zero.variables, key=lambda v: self.order(self.loop(v)))[::-1]:
            *lower, top = zero.coefficients(variable)
            # Were the top coefficient 0, so would be what is left after dividing by it.
            if self.is_nonzero(top) or self.is_nonzero(ring.polynomial(zero.num % top.num)):
                self.nonzero.append(top)
                self.powers[variable] = (
                    len(lower),
                    ring.variables[variable] ** len(lower) - zero / top,
                )
                return


def contains(word: Word, part: Word) -> bool:
    return any(word[at : at + len(part)] == part for at in range(len(word)))


def _collected(terms: Iterable[tuple[Word, RationalFunction]]) -> dict[Word, RationalFunction]:
    totals: dict[Word, RationalFunction] = {}
    for word, factor in terms:
        totals[word] = totals[word] + factor if word in totals else factor
    return {word: factor for word, factor in totals.items() if factor}
