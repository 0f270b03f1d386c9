"""Multiplying out, as by hand: in the order written, and opening only some of the brackets."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from symreg.derivations.planner.atoms import over, subterms, with_operands
from symreg.derivations.planner.writing import power
from symreg.kernel import terms as t

MAX_TERMS = 10  # a longer expansion would not be followed
MAX_BRACKETS = 3  # each choice of these is tried; with more, all are opened or none


class TooLongError(Exception):
    """An expansion has more terms than anyone would write."""


class Monomial(NamedTuple):
    coefficient: Fraction = Fraction(1)
    powers: tuple[tuple[t.Term, int], ...] = ()

    @property
    def factors(self) -> list[t.Term]:
        """Each as often as it occurs."""
        return [f if k > 0 else 1 / f for f, k in self.powers for _ in range(abs(k))]

    @property
    def term(self) -> t.Term:
        ordered = sorted(self.powers, key=lambda pair: _place(pair[0]))
        above = [power(factor, k) for factor, k in ordered if k > 0]
        below = [power(factor, -k) for factor, k in ordered if k < 0]
        top, bottom = map(t.as_term, abs(self.coefficient).as_integer_ratio())
        whole = over(t.multiply(top, *above), t.multiply(bottom, *below))
        return -whole if self.coefficient < 0 else whole

    def times(self, factor: t.Term) -> t.Term:
        powers = dict(self.powers)
        powers[factor] = powers.get(factor, 0) + (factor != t.ONE)
        return Monomial(self.coefficient, tuple(powers.items())).term


def _place(factor: t.Term) -> int:
    """n comes first, and a sum last, where nothing can seem to be inside it."""
    if factor == t.N:
        return 0
    return (
        4
        if isinstance(factor, t.Fold)
        else 3
        if isinstance(factor, t.Moment)
        else 1 + bool(factor.free)
    )


@dataclass(frozen=True)
class Expander:
    """Expands in the factors that `vary`. The brackets that are `kept` stay closed."""

    key: Callable[[t.Term], str]
    varies: Callable[[t.Term], bool]
    kept: Sequence[t.Term] = ()

    def choices(self, *terms: t.Term) -> Iterator["Expander"]:
        """One for each way to keep some of the brackets in these terms."""
        parts = dict.fromkeys(part for term in terms for part in subterms(term)[1:])
        brackets = [part for part in parts if isinstance(part, t.Add) and self.varies(part)]
        counts = range(len(brackets), -1, -1)
        for count in counts if len(brackets) <= MAX_BRACKETS else (len(brackets), 0):
            for kept in combinations(brackets, count):
                yield Expander(self.key, self.varies, kept)

    def terms(self, term: t.Term) -> list[tuple[Monomial, Monomial]]:
        """Each constant coefficient, with the product of varying factors that it multiplies."""
        return [self.parted(each) for each in self._grouped(self._expand(term))]

    def parted(self, monomial: Monomial) -> tuple[Monomial, Monomial]:
        fixed = tuple(pair for pair in monomial.powers if not self.varies(pair[0]))
        varying = tuple(pair for pair in monomial.powers if self.varies(pair[0]))
        return Monomial(monomial.coefficient, fixed), Monomial(powers=varying)

    def outside(self, term: t.Term) -> tuple[Monomial, t.Term]:
        """The constant factor of one bracket, which stays outside it, and that bracket."""
        fixed, rest = self.parted(self.monomial(term))
        return (fixed, rest.term) if isinstance(rest.term, t.Add) else (Monomial(), term)

    def monomial(self, term: t.Term) -> Monomial:
        """A term as one product, with equal factors combined or cancelled."""
        (only,) = Expander(self.key, lambda _: False)._expand(term) or [Monomial(Fraction(0))]
        return only

    def multiplied(self, *monomials: Monomial) -> Monomial:
        coefficient, powers = Fraction(1), dict[str, tuple[t.Term, int]]()
        for monomial in monomials:
            coefficient *= monomial.coefficient
            for factor, k in monomial.powers:
                first, so_far = powers.get(self.key(factor), (factor, 0))
                powers[self.key(factor)] = first, so_far + k
        return Monomial(coefficient, tuple(_without_root(*p) for p in powers.values() if p[1]))

    def collected(self, term: t.Term, inside: bool = True) -> t.Term:
        """With numbers worked out and like terms collected, perhaps `inside` atoms too."""
        again = partial(self.collected, inside=inside)
        if not isinstance(term, t.Add | t.Neg | t.Mul | t.Div | t.Pow):
            is_open = isinstance(term, t.Call) or (inside and isinstance(term, t.Fold | t.Moment))
            return with_operands(term, again) if is_open else term
        term = term.map(again)
        parts = term.terms if isinstance(term, t.Add) else (term,)
        return t.add(each.term for each in self.combined(map(self.monomial, parts)))

    def combined(self, monomials: Iterable[Monomial]) -> list[Monomial]:
        """With like terms added up."""
        alike: dict[frozenset[tuple[str, int]], Monomial] = {}
        for each in monomials:
            known = alike.get(shape := self._shape(each), Monomial(Fraction(0), each.powers))
            alike[shape] = Monomial(known.coefficient + each.coefficient, known.powers)
        return [each for each in alike.values() if each.coefficient]

    def _shape(self, monomial: Monomial) -> frozenset[tuple[str, int]]:
        return frozenset((self.key(factor), k) for factor, k in monomial.powers)

    def _expand(self, term: t.Term) -> list[Monomial]:
        match term:
            case t.Number(value):
                return [Monomial(Fraction(value))] if value else []
            case t.Neg(operand):
                return self._product([[Monomial(Fraction(-1))], self._expand(operand)])
            case t.Mul(factors):
                return self._product(list(map(self._expand, factors)))
            case t.Div(top, bottom) if bottom != t.ZERO:
                return self._product([self._expand(top), [_inverse(self.monomial(bottom))]])
            case t.Pow(base, t.Number(k)) if k == int(k) <= MAX_TERMS:
                return self._product([self._expand(base)] * int(k))
            case t.Add(terms) if self.varies(term) and term not in self.kept:
                return self._grouped(each for part in terms for each in self._expand(part))
            case t.Call() if self.varies(term) and (parts := _split(term)):
                return self._expand(parts)
        return [Monomial(powers=((term, 1),))]

    def _product(self, sums: Sequence[list[Monomial]]) -> list[Monomial]:
        result = [Monomial()]
        for each in sums:
            result = self.combined(self.multiplied(*pair) for pair in product(result, each))
            if len(result) > MAX_TERMS:
                raise TooLongError
        return result

    def _grouped(self, monomials: Iterable[Monomial]) -> list[Monomial]:
        """With one coefficient, perhaps in brackets, for each product of varying factors."""
        groups: dict[frozenset[tuple[str, int]], list[Monomial]] = {}
        for each in self.combined(monomials):
            groups.setdefault(self._shape(self.parted(each)[1]), []).append(each)
        return [group[0] if len(group) == 1 else self._joined(group) for group in groups.values()]

    def _joined(self, group: Sequence[Monomial]) -> Monomial:
        ordered = sorted(group, key=lambda each: each.coefficient < 0)
        sign = -1 if ordered[0].coefficient < 0 else 1
        fixed = (self.parted(each)[0] for each in ordered)
        bracket = t.add(Monomial(sign * each.coefficient, each.powers).term for each in fixed)
        return Monomial(Fraction(sign), ((bracket, 1), *self.parted(group[0])[1].powers))


def _inverse(monomial: Monomial) -> Monomial:
    return Monomial(1 / monomial.coefficient, tuple((f, -k) for f, k in monomial.powers))


def _without_root(factor: t.Term, exponent: int) -> tuple[t.Term, int]:
    if isinstance(factor, t.Call) and exponent % 2 == 0 and factor.function in ("sqrt", "abs"):
        return factor.operand, exponent // 2 if factor.function == "sqrt" else exponent
    return factor, exponent


def _split(call: t.Call) -> t.Term | None:
    """The logarithm or the magnitude of a product, from those of its factors."""

    def of(operand: t.Term) -> t.Term:
        return t.Call(call.function, operand)

    match call.function, call.operand:
        case "ln", t.Mul(factors):
            return t.add(map(of, factors))
        case "ln", t.Div(top, bottom):
            return -of(bottom) if top == t.ONE else of(top) - of(bottom)
        case "ln", t.Call("exp", operand):
            return operand
        case "abs", t.Mul() | t.Div():
            return call.operand.map(of)
    return None
