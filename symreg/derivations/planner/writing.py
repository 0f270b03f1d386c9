"""The shortest way to write a rational function, as a textbook would order it."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from symreg.kernel import terms as t
from symreg.kernel.case import Atom, atom
from symreg.kernel.ring import RationalFunction, product
from symreg.notation.unicode import unicode

_EXHAUSTIVE = 8  # up to this many monomials, several ways to split a sum are compared


@atom
class Word(Atom):
    """A term that has been given a variable of its own."""

    term: t.Term


class Signed(NamedTuple):
    negative: bool
    term: t.Term


Summands = tuple[Signed, ...]


@lru_cache(maxsize=4096)
def length(term: t.Term) -> float:
    """About how much there is to read."""
    match term:
        case t.Named() | t.Element() | t.Symbol() | t.Number() | t.Index():
            return 1
        case t.Pow(base, t.Number()):
            return length(base) + 0.3
        case t.Add((t.N, t.Neg(t.Number()))):
            return 0.3  # with its brackets, as much as a letter and a half
        case t.Fold(body=body):
            return length(body) + 0.8
    inside = sum(map(length, term.children))
    if isinstance(term, t.Add):
        return inside + 0.2 * sum(isinstance(part, t.Div) for part in term.terms)
    return inside + 0.2 + 1.2 * sum(isinstance(part, t.Add) for part in term.children)


def bulk(ratio: RationalFunction) -> float:
    """A quick guess at the length of a ratio's shortest form."""
    factors = ratio.factors[1] if ratio else []
    return sum(len(f.num) * f.degree if not f.atom else 0.5 for f, _ in factors)


class Formatter:
    """Turns a rational function into a term. `spell` gives the term for a variable of the ring.

    `usual_sign` is 1 or −1 for a polynomial that seems never to change its sign, and else 0.
    """

    def __init__(
        self, spell: Callable[[int], t.Term], usual_sign: Callable[[RationalFunction], int]
    ) -> None:
        self.spell, self.usual_sign = spell, usual_sign
        self._memo: dict[RationalFunction, Summands] = {}

    @property
    def tried(self) -> int:
        """How many ratios it has written, parts of others included."""
        return len(self._memo)

    def term(self, ratio: RationalFunction) -> t.Term:
        return _joined(self._summands(ratio))

    def factored(self, ratio: RationalFunction) -> t.Term:
        return _joined((self._product(ratio),) if ratio else ())

    def _summands(self, ratio: RationalFunction) -> Summands:
        if ratio not in self._memo:
            self._memo[ratio] = min(self._forms(ratio), key=lambda form: length(_joined(form)))
        return self._memo[ratio]

    def _forms(self, ratio: RationalFunction) -> Iterator[Summands]:
        if not ratio:
            yield ()
            return
        scale, factors = ratio.factors
        sums = [factor for factor, k in factors if k == 1 and len(factor.num) > 1]
        largest = max(sums, key=lambda factor: len(factor.num), default=None)
        if largest is None or len(factors) > 1 or abs(scale) != 1:
            yield (self._product(ratio),)
        if largest is None:
            return
        # A sum may also take the denominator into its terms: σ²(1/n + x̄²/S_xx).
        outer = product(ratio.ring, (f**k for f, k in factors if k > 0 and f != largest))
        for first, second in self._splits(ratio / outer):
            inner = self._summands(first) + self._summands(second)
            yield inner if outer.constant else (self._product(outer, ratio / outer, inner),)

    def _splits(self, ratio: RationalFunction) -> list[tuple[RationalFunction, RationalFunction]]:
        """The likeliest ways to part the numerator into what something divides, and the rest."""
        ring, splits = ratio.ring, {}
        divisors = [factor for factor, k in ratio.factors[1] if k < 0]
        for variable in ratio.numerator.variables:
            degree = int(ratio.num.degrees()[variable])
            divisors += dict.fromkeys(ring.variables[variable] ** k for k in (1, degree))
        for divisor in divisors:
            rest = ring.polynomial(ratio.num % divisor.num) / ratio.denominator
            if rest and rest != ratio and len(rest.num) < len(ratio.num) + len(divisor.num) - 1:
                splits[ratio - rest, rest] = bulk(ratio - rest) + bulk(rest)
        shorter = [pair for pair in splits if max(len(part.num) for part in pair) < len(ratio.num)]
        return sorted(shorter, key=splits.__getitem__)[: 4 if len(ratio.num) <= _EXHAUSTIVE else 1]

    def _product(
        self, ratio: RationalFunction, whole: RationalFunction | None = None, inner: Summands = ()
    ) -> Signed:
        """Factor by factor, times a last factor `whole` that is already written as `inner`."""
        scale, factors = ratio.factors
        negative = scale < 0
        above: list[t.Term] = []
        below: list[t.Term] = []
        parts = [(self._factor(factor), k, self.usual_sign(factor)) for factor, k in factors]
        for form, k, sign in parts + ([(inner, 1, self.usual_sign(whole))] if whole else []):
            if sign < 0 or (sign == 0 and _awkwardness(_negated(form)) < _awkwardness(form)):
                form, negative = _negated(form), negative ^ bool(k % 2)
            (above if k > 0 else below).append(power(_joined(form), abs(k)))
        top = t.multiply(t.as_term(abs(int(scale.p))), *sorted(above, key=_order))
        bottom = t.multiply(t.as_term(int(scale.q)), *sorted(below, key=_order))
        return Signed(negative, top if bottom == t.ONE else top / bottom)

    def _factor(self, factor: RationalFunction) -> Summands:
        if factor.atom:
            return (Signed(False, self.spell(factor.variables[0])),)
        return self._summands(factor)


def power(base: t.Term, exponent: int) -> t.Term:
    return base if exponent == 1 else base**exponent


def _negated(form: Summands) -> Summands:
    return tuple(Signed(not negative, term) for negative, term in form)


def _is_mean(term: t.Term) -> bool:
    return isinstance(term, t.Named) and term.form == "bar"


def _awkwardness(form: Summands) -> tuple[float, ...]:
    """Books write xᵢ − x̄, n − 2 and 1 − hᵢᵢ, and not their negatives."""

    def leads(term: t.Term) -> float:
        """How well a term stands first."""
        if t.N in (term, *(term.children if isinstance(term, t.Mul | t.Pow) else ())):
            return 3
        if isinstance(term, t.Number):
            return 2
        return 0 if _is_mean(term) else 1 + 0.5 / length(term)

    plus = [leads(term) for negative, term in form if not negative]
    return (not plus, -max(plus, default=0), -len(plus))


def _order(factor: t.Term) -> tuple[int, str]:
    base = factor.base if isinstance(factor, t.Pow) else factor
    return _place(base), "" if isinstance(base, t.Add | t.Fold) else unicode(base)


def _place(base: t.Term) -> int:
    """Sizes come first in a product, then constants, named quantities, brackets and sums."""
    if all(part == t.N or part.children or type(part) is t.Number for part in t.walk(base)):
        return 0 if base == t.N else 1
    kinds = (t.Symbol, t.Element, t.Named, t.Moment, t.Add, t.Call)
    place = next((k for k, kind in enumerate(kinds) if isinstance(base, kind)), len(kinds))
    estimate = isinstance(base, t.Named) and base.name.accent == "hat"
    return 2 if estimate else 2 + place


def _joined(form: Summands) -> t.Term:
    """Added terms first and short ones first, but n + 1 and not 1 + n."""
    sized = any(t.N in t.walk(part.term, stop=(t.Named, t.Div, t.Fold)) for part in form)

    def order(part: Signed) -> tuple[bool, bool, float]:
        return part.negative, sized and isinstance(part.term, t.Number), length(part.term)

    return t.add(-term if negative else term for negative, term in sorted(form, key=order))
