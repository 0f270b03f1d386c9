"""Joining the copies of a vector in a polynomial. E, Σᵢ and gradients are all done this way."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from symreg.kernel.matrices.polynomials import Polynomial, Word, WordAlgebra
from symreg.kernel.ring import RationalFunction, Undecided

# The ends of a strand: the rows or the columns of the result, a size of 1, or from 0 up a copy.
ROWS, COLUMNS, CLOSED = -1, -2, -3


class Strand(NamedTuple):
    left: int
    matrix: Polynomial
    right: int

    def flipped(self) -> Strand:
        return Strand(self.right, self.matrix.transposed(), self.left)


class Monomial(NamedTuple):
    """constant · varying · word, where only `varying` is a scalar that depends on the vector."""

    constant: RationalFunction
    varying: RationalFunction
    word: Word


def monomials(polynomial: Polynomial, vector: int) -> Iterator[Monomial]:
    algebra, ring = polynomial.algebra, polynomial.algebra.ring
    for word, factor in polynomial.terms.items():
        varying = [v for v in factor.variables if vector in algebra.within(algebra.loop(v))]
        below = factor.denominator
        fixed, moving = (
            (below, ring.one) if {*below.variables}.isdisjoint(varying) else (ring.one, below)
        )
        for powers, rest in ring.split(factor.num, varying):
            yield Monomial(ring.polynomial(rest) / fixed, ring.monomial(powers) / moving, word)


def strands(whole: Polynomial, monomial: Monomial, vector: int) -> list[Strand] | None:
    """What is left of a monomial of `whole` when each copy of the vector is cut out.

    None if a copy is out of reach: below a line, or inside an inverse or a function.
    """
    algebra, (constant, varying, word) = whole.algebra, monomial
    if not varying.den.is_one():
        return None
    degrees = varying.num.degrees()
    loops = [algebra.loop(v) for v in varying.variables for _ in range(degrees[v])]
    if any(vector in algebra.letters[letter].hides for each in (word, *loops) for letter in each):
        return None
    top, side = (CLOSED if whole.rows == 1 else ROWS), (CLOSED if whole.columns == 1 else COLUMNS)
    cut = next((at for at in algebra.cuts(word) if 0 < at < len(word)), None)
    pieces = (
        [(top, word, side)]
        if cut is None
        else [(top, word[:cut], CLOSED), (CLOSED, word[cut:], side)]
    )
    found, copies = [Strand(CLOSED, algebra.scalar(constant), CLOSED)], count()
    for left, piece, right in [*pieces, *[(CLOSED, loop, CLOSED) for loop in loops]]:
        rows = algebra.letters[piece[0]].rows if piece else whole.rows
        if piece[:1] == algebra.flip((vector,)):
            left, piece, rows = next(copies), piece[1:], algebra.letters[vector].rows
        if piece[-1:] == (vector,):
            right, piece = next(copies), piece[:-1]
        found.append(Strand(left, algebra.word(piece, rows), right))
    return found


def weight(whole: Polynomial, monomial: Monomial, vector: int) -> RationalFunction:
    """The factor of a monomial with too many copies that becomes a diagonal matrix.

    It is all of `varying`, unless the entries of plain vectors leave just two copies, as in
    Σ εᵢ² (a′xᵢ)². That has the weight of Σ εᵢ² xᵢxᵢ′.
    """
    algebra, varying = whole.algebra, monomial.varying
    if not varying.den.is_one() or vector in algebra.within(monomial.word):
        return varying
    degrees = varying.num.degrees()
    plain = [(v, int(degrees[v])) for v in varying.variables if len(algebra.loop(v)) == 2]
    entries = algebra.ring.monomial(tuple(plain))
    rest = strands(whole, monomial._replace(varying=varying / entries), vector)
    return entries if rest is not None and len(copies(rest)) == 2 else varying


def copies(found: list[Strand]) -> list[int]:
    return [end for strand in found for end in (strand.left, strand.right) if end >= 0]


def attached(found: list[Strand], link: Strand) -> list[Strand]:
    """With the copy at the left end of `link` replaced by the link."""
    place = next(at for at, strand in enumerate(found) if link.left in (strand.left, strand.right))
    strand = found[place] if found[place].right == link.left else found[place].flipped()
    longer = Strand(strand.left, strand.matrix * link.matrix, link.right)
    return [*found[:place], *found[place + 1 :], longer]


def joined(found: list[Strand], first: int, second: int, through: Polynomial) -> list[Strand]:
    """With two copies v and v′ replaced by a symmetric matrix."""
    *others, strand = attached(found, Strand(first, through, second))
    if strand.left == second:
        return [*others, Strand(CLOSED, strand.matrix.trace(), CLOSED)]
    return attached(others, strand.flipped())


def assembled(algebra: WordAlgebra, found: list[Strand]) -> Polynomial:
    """The product of strands in which no copy is left."""
    result = algebra.identity(1)
    for strand in found:
        if strand.left == COLUMNS or strand.right == ROWS:
            strand = strand.flipped()
        result = strand.matrix * result if strand.left == ROWS else result * strand.matrix
    return result


def pairings(found: list[Strand], through: Polynomial) -> Iterator[Polynomial]:
    """The result of each way to join all copies in pairs. There is none if their number is odd."""
    if not (ends := copies(found)):
        yield assembled(through.algebra, found)
    for other in ends[1:]:
        yield from pairings(joined(found, ends[0], other, through), through)


def reachable(found: list[Strand] | None, what: str) -> list[Strand]:
    if found is None:
        raise Undecided(f"{what} inside an inverse, a denominator or a function is out of reach")
    return found
