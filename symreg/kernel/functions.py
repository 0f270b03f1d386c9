"""Signs, roots, logarithms and exponentials, split over irreducible factors.

Root and Log act on |f|, which makes √(fg) = √f √g and ln fg = ln f + ln g true for any signs.
"""

from __future__ import annotations

from typing import cast

from flint import fmpq, fmpz

from symreg.kernel.case import Atom, Case, Squarable, atom
from symreg.kernel.ring import Powers, RationalFunction, Undecided, product

_FACTORABLE_BITS = 64


class Multiplicative(Atom):
    """An atom whose magnitude has a simpler logarithm."""

    def logarithm(self, case: Case) -> RationalFunction:
        raise NotImplementedError


@atom
class Sign(Multiplicative, Squarable):
    """1 or −1, such that Sign(f) · f = |f|. Where f is 0 either will do."""

    operand: RationalFunction

    def value(self, case: Case) -> RationalFunction:
        signs = []
        scale, factors = simplify(case, self.operand).factors
        for factor in (factor for factor, exponent in factors if exponent % 2):
            if isinstance(factor.atom, Sign):
                signs.append(factor)
            elif case.bound(factor) is None:
                signs.append(-case.ring.one if case.bound(-factor) else case.variable(Sign(factor)))
        return product(case.ring, signs) * (-1 if scale < 0 else 1)

    def square(self, case: Case) -> RationalFunction:
        return case.ring.one

    def logarithm(self, case: Case) -> RationalFunction:
        return case.ring.zero


@atom
class Root(Multiplicative, Squarable):
    """√|operand|"""

    operand: RationalFunction
    sign = "nonnegative"

    def value(self, case: Case) -> RationalFunction:
        def root(factor: RationalFunction) -> RationalFunction:
            if isinstance(inner := factor.atom, Exp):
                return Exp(inner.operand / 2).value(case)
            return case.ring.one if isinstance(inner, Sign) else case.variable(Root(factor))

        if not (operand := simplify(case, self.operand)):
            return operand
        return product(case.ring, (root(factor) ** k for factor, k in _magnitudes(operand)))

    def square(self, case: Case) -> RationalFunction:
        return magnitude(case, self.operand)

    def logarithm(self, case: Case) -> RationalFunction:
        return Log(self.operand).value(case) / 2


@atom
class Log(Atom):
    """ln |operand|"""

    operand: RationalFunction

    def value(self, case: Case) -> RationalFunction:
        def log(factor: RationalFunction) -> RationalFunction:
            if isinstance(inner := factor.atom, Multiplicative):
                return inner.logarithm(case)
            return case.variable(Log(factor))

        factors = _magnitudes(simplify(case, self.operand))
        return case.ring.sum(log(factor) * exponent for factor, exponent in factors)


@atom
class Exp(Multiplicative):
    operand: RationalFunction
    sign = "positive"

    def value(self, case: Case) -> RationalFunction:
        ring, operand = case.ring, simplify(case, self.operand)
        whole, result = operand.num // operand.den, ring.one
        for variable, log in operand.having(Log):
            halves = 2 * whole[ring.variables[variable].num.monomial(0)]
            result *= Root(log.operand).value(case) ** int(halves.floor())
            operand -= ring.variables[variable] * fmpq(halves.floor(), 2)
        return result * case.variable(Exp(operand)) if operand else result

    def logarithm(self, case: Case) -> RationalFunction:
        return self.operand


def magnitude(case: Case, ratio: RationalFunction) -> RationalFunction:
    return Sign(ratio).value(case) * ratio


def _magnitudes(ratio: RationalFunction) -> list[tuple[RationalFunction, int]]:
    """The irreducible factors of |ratio|, its primes included."""
    scale, factors = (ratio**-1).factors  # inverting refuses 0, which has no factors

    def primes(value: fmpz) -> list[tuple[fmpz, int]]:
        return value.factor() if value.bit_length() <= _FACTORABLE_BITS else [(abs(value), 1)]

    numbers = [*primes(scale.q), *((prime, -k) for prime, k in primes(scale.p))]
    constants = [(ratio.ring.constant(int(prime)), k) for prime, k in numbers]
    return constants + [(factor, -exponent) for factor, exponent in factors]


def simplify(case: Case, ratio: RationalFunction) -> RationalFunction:
    """Apply the ties between atoms: squares of roots and signs, products of exponentials."""
    ring = case.ring
    for modulus in case.moduli:
        ratio = ring.polynomial(ratio.num % modulus.num) / ring.polynomial(ratio.den % modulus.num)
    if exponentials := [variable for variable, _ in ratio.having(Exp)]:
        ratio = _merge_exponentials(case, ratio, exponentials)
    while reducible := [pair for pair in ratio.having(Squarable) if _is_reducible(ratio, pair[0])]:
        ratio = _lower_powers(case, ratio, *reducible[-1])
    return ratio


def freshest(case: Case, ratio: RationalFunction) -> RationalFunction:
    """Simplified by all that the case knows, where that can be done."""
    try:
        return simplify(case, case.refresh(ratio))
    except Undecided:
        return ratio


def _is_reducible(ratio: RationalFunction, variable: int) -> bool:
    degree = max(ratio.num.degrees()[variable], ratio.den.degrees()[variable])
    return degree > 1 or not ratio.den % ratio.ring.variables[variable].num


def _lower_powers(
    case: Case, ratio: RationalFunction, variable: int, atom: Squarable
) -> RationalFunction:
    """Leave at most a first power of the atom, and none as a factor of the denominator."""
    generator, square = case.ring.variables[variable], atom.square(case)

    def lowered(powers: Powers) -> RationalFunction:
        exponent = powers[0][1] if powers else 0
        return square ** (exponent // 2) * generator ** (exponent % 2)

    top, bottom = ratio.numerator, ratio.denominator.rewrite([variable], lowered)
    if not bottom.num % generator.num:
        top, bottom = top * generator, bottom / generator * square
    return top.rewrite([variable], lowered) / bottom


def _merge_exponentials(
    case: Case, ratio: RationalFunction, variables: list[int]
) -> RationalFunction:
    """Leave one exponential in each monomial, and none in the denominator's first."""
    ring = case.ring

    def exponent(powers: Powers) -> RationalFunction:
        return ring.sum(cast(Exp, ring.atoms[v]).operand * k for v, k in powers)

    shift = exponent(ring.split(ratio.den, variables)[0][0])
    return ratio.rewrite(variables, lambda powers: Exp(exponent(powers) - shift).value(case))
