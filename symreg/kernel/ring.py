"""Rational functions in lowest terms, over variables that each stand for an atom."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import compress
from typing import Any, Protocol

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from symreg.errors import LimitError
from symreg.kernel.caching import cached

# Work is counted, not timed, so that a verdict never depends on the machine.
# One unit is the product of two monomials.
MAX_WORK = 30_000_000
MAX_PRODUCT = 1_000_000
MAX_DEGREE = 200
MAX_BITS = 20_000
_CALL, _GCD, _FACTOR = 100, 30, 300

Powers = tuple[tuple[int, int], ...]  # a monomial, as (variable, exponent) pairs


class Indeterminate(Protocol):
    """What a variable of the ring stands for: see `case.Atom`."""

    @property
    def sign(self) -> str: ...

    @property
    def fields(self) -> list[Any]: ...

    def depends(self) -> frozenset[int]: ...

    def remake(self, case: Any, moves: Any, afresh: bool) -> RationalFunction: ...


class Undecided(Exception):
    """The claim is outside what the kernel can decide. The message says why."""


class OutOfWork(LimitError):
    """This way of going about the claim is too costly, though another may not be."""


class RingFull(Exception):
    """The claim has more atoms than this ring has variables."""


class Ring:
    """The atoms of one proof, and its allowance of work."""

    def __init__(self, width: int, work: int) -> None:
        self.context = fmpq_mpoly_ctx.get(("v", width), "lex")
        self.width, self.work = width, work
        self.unit = self.context.constant(1)
        self.atoms: list[Indeterminate] = []
        self.depends: list[frozenset[int]] = []  # the variables inside each atom, and itself
        self.variables: list[RationalFunction] = []
        self.numbers: dict[Indeterminate, int] = {}
        self.memo: dict[Any, RationalFunction] = {}
        self.twin: Ring | None = None  # the copy in which searches work
        self.zero, self.one = self.constant(0), self.constant(1)

    def number(self, atom: Indeterminate) -> int:
        """The variable that stands for an atom."""
        if (number := self.numbers.get(atom)) is None:
            depends = atom.depends()
            if (number := len(self.atoms)) == self.width:
                raise RingFull
            self.numbers[atom] = number
            self.atoms.append(atom)
            self.depends.append(depends | {number})
            self.variables.append(self.polynomial(self.context.gen(number)))
            self.variables[number].variables = (number,)
        return number

    def constant(self, value: int | fmpq) -> RationalFunction:
        return RationalFunction(self, self.context.constant(value), self.unit)

    def polynomial(self, value: fmpq_mpoly) -> RationalFunction:
        return RationalFunction(self, value, self.unit)

    def monomial(self, powers: Powers) -> RationalFunction:
        value = self.unit
        for variable, exponent in powers:
            value = value * self.variables[variable].num ** exponent
        monomial = self.polynomial(value)
        monomial.variables = tuple([variable for variable, _ in powers])
        return monomial

    def sum(self, ratios: Iterable[RationalFunction]) -> RationalFunction:
        return sum(ratios, self.zero)

    def spend(self, work: int) -> None:
        self.work -= work + _CALL
        if self.work < 0:
            raise OutOfWork("the claim takes more work than the limit allows: split it up")

    def times(self, first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
        if (size := len(first) * len(second)) > MAX_PRODUCT:
            raise OutOfWork(f"a product is past the limit of {MAX_PRODUCT:,} terms: split it up")
        self.spend(size)
        return first * second

    def cancel(self, first: fmpq_mpoly, second: fmpq_mpoly) -> tuple[fmpq_mpoly, fmpq_mpoly]:
        if second.is_one():
            return first, second
        self.spend(_GCD * (len(first) + len(second)))
        common = first.gcd(second)
        return (first, second) if common.is_one() else (first / common, second / common)

    def split(self, value: fmpq_mpoly, variables: Sequence[int]) -> list[tuple[Powers, fmpq_mpoly]]:
        """A polynomial as monomials in some variables, with coefficients in the others."""
        parts: list[tuple[Powers, fmpq_mpoly]] = [((), value)] if value else []
        for variable in variables:
            generator, finer = self.variables[variable].num, []
            for powers, rest in parts:
                exponent = 0
                while rest:
                    self.spend(len(rest))
                    rest, part = divmod(rest, generator)
                    if part:
                        finer.append(
                            ((*powers, (variable, exponent)) if exponent else powers, part)
                        )
                    exponent += 1
            parts = finer
        return parts


class RationalFunction:
    """num / den in lowest terms with den monic, so that equal functions look the same."""

    def __init__(self, ring: Ring, num: fmpq_mpoly, den: fmpq_mpoly) -> None:
        self.ring, self.num, self.den = ring, num, den

    @cached
    def variables(self) -> tuple[int, ...]:
        if not self.num:
            return ()
        numbers = range(len(self.ring.atoms))
        above = tuple(compress(numbers, self.num.degrees()))
        if self.den.is_one():
            return above
        return tuple(sorted({*above, *compress(numbers, self.den.degrees())}))

    @cached
    def depends(self) -> frozenset[int]:
        return frozenset().union(*[self.ring.depends[variable] for variable in self.variables])

    @property
    def constant(self) -> fmpq | None:
        if not (self.den.is_one() and self.num.is_constant()):
            return None
        return self.num.leading_coefficient() if self.num else fmpq(0)

    @property
    def integer(self) -> int | None:
        value = self.constant
        return int(value.p) if value is not None and value.q == 1 else None

    @property
    def atom(self) -> Indeterminate | None:
        """The atom that this is, if it is a lone variable."""
        lone = len(self.variables) == 1 and self == self.ring.variables[self.variables[0]]
        return self.ring.atoms[self.variables[0]] if lone else None

    @property
    def numerator(self) -> RationalFunction:
        return self if self.den.is_one() else self.ring.polynomial(self.num)

    @property
    def denominator(self) -> RationalFunction:
        return self.ring.polynomial(self.den)

    def having(self, kind: type | tuple[type, ...]) -> list[tuple[int, Any]]:
        """Its variables whose atoms are of a kind, each with its atom."""
        atoms = self.ring.atoms
        return [(v, atoms[v]) for v in self.variables if isinstance(atoms[v], kind)]

    def coefficients(self, variable: int) -> list[RationalFunction]:
        """Of the numerator, as a polynomial in one variable, from the constant term up."""
        parts = self.ring.split(self.num, [variable])
        found = {powers[0][1] if powers else 0: part for powers, part in parts}
        exponents = range(max(found, default=0) + 1)
        return [self.ring.polynomial(found.get(k, self.ring.zero.num)) for k in exponents]

    @cached
    def factors(self) -> tuple[fmpq, list[tuple[RationalFunction, int]]]:
        """A rational, and irreducible polynomials with their exponents, which may be negative."""
        if self.atom:
            return fmpq(1), [(self, 1)]
        self.ring.spend(_FACTOR * (len(self.num) + len(self.den)) * int(self.degree))
        # Factoring slows with every variable of the ring, so do it among those in use.
        narrow = fmpq_mpoly_ctx.get(("v", len(self.variables) or 1), "lex")
        back: dict[Any, Any] = dict(enumerate(self.variables))
        ring, forth = self.ring, {variable: place for place, variable in back.items()}
        (top, above), (bottom, below) = (
            part.project_to_context(narrow, forth).factor() for part in (self.num, self.den)
        )
        return top / bottom, [
            (ring.polynomial(factor.project_to_context(ring.context, back)), int(exponent))
            for factor, exponent in (*above, *((factor, -k) for factor, k in below))
        ]

    @property
    def degree(self) -> int:
        return int(max(self.num.total_degree(), self.den.total_degree()))

    def rewrite(
        self, variables: Sequence[int], image: Callable[[Powers], RationalFunction]
    ) -> RationalFunction:
        """With each monomial in these variables replaced by its image."""
        ring = self.ring

        def rewritten(value: fmpq_mpoly) -> RationalFunction:
            parts = ring.split(value, variables)
            return ring.sum(ring.polynomial(part) * image(powers) for powers, part in parts)

        if self.den.is_one():
            return rewritten(self.num)
        return rewritten(self.num) / rewritten(self.den)

    def substitute(self, values: dict[int, RationalFunction]) -> RationalFunction:
        def image(powers: Powers) -> RationalFunction:
            return product(self.ring, (values[variable] ** k for variable, k in powers))

        return self.rewrite(list(values), image) if values else self

    def _lift(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return other if isinstance(other, RationalFunction) else self.ring.constant(other)

    def __add__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        ring, other = self.ring, self._lift(other)
        if not (self.num and other.num):
            return self if self.num else other
        if self.den == other.den:
            ring.spend(len(self.num) + len(other.num))
            return RationalFunction(ring, *ring.cancel(self.num + other.num, self.den))
        mine, theirs = ring.cancel(self.den, other.den)
        num = ring.times(self.num, theirs) + ring.times(other.num, mine)
        return RationalFunction(ring, *ring.cancel(num, ring.times(self.den, theirs)))

    def __mul__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        ring, other = self.ring, self._lift(other)
        if self.den.is_one() and other.den.is_one():
            return RationalFunction(ring, ring.times(self.num, other.num), ring.unit)
        (a, d), (c, b) = ring.cancel(self.num, other.den), ring.cancel(other.num, self.den)
        return RationalFunction(ring, ring.times(a, c), ring.times(b, d))

    def __neg__(self) -> RationalFunction:
        return RationalFunction(self.ring, -self.num, self.den)

    def __sub__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return self + -other

    def __truediv__(self, other: RationalFunction | int | fmpq) -> RationalFunction:
        return self * self._lift(other) ** -1

    def __pow__(self, exponent: int) -> RationalFunction:
        if exponent == 1:
            return self
        if exponent < 0:
            if not self.num:
                raise Undecided("a denominator vanishes at the edge of a sum or in a special case")
            lead = self.num.leading_coefficient()
            return RationalFunction(self.ring, self.den / lead, self.num / lead) ** -exponent
        bits = max((value.height_bits() for value in self.num.coeffs()), default=0)
        if self.degree * exponent > MAX_DEGREE or bits * exponent > MAX_BITS:
            raise LimitError(
                f"a power is past the limit of degree {MAX_DEGREE} or {MAX_BITS:,} bits: lower it"
            )
        num, den = self.ring.unit, self.ring.unit
        for _ in range(exponent if self.num else min(exponent, 1)):
            num, den = self.ring.times(num, self.num), self.ring.times(den, self.den)
        return RationalFunction(self.ring, num, den)

    def __bool__(self) -> bool:
        return bool(self.num)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RationalFunction) and self.num == other.num and self.den == other.den
        )

    @cached
    def _hash(self) -> int:
        lead = self.num.leading_coefficient() if self.num else fmpq(0)
        return hash((self.variables, len(self.num), int(self.num.total_degree()), int(lead.p)))

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"({self.num})/({self.den})"


def product(ring: Ring, factors: Iterable[RationalFunction]) -> RationalFunction:
    result = ring.one
    for factor in factors:
        result = factor if result is ring.one else result * factor
    return result
