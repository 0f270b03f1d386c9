"""Why a term is not negative, if that can be seen from its factors."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from symreg.derivations.planner import atoms
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.results import Pairs
from symreg.derivations.topics.common import Var
from symreg.kernel import terms as t
from symreg.model import statistics
from symreg.report.blocks import Text, listed
from symreg.report.layout import linked

CAUCHY_SCHWARZ = "the Cauchy–Schwarz inequality"
_SQUARE, _SQUARES = "a square is not negative", "a sum of squares is not negative"


class Sign(NamedTuple):
    value: int
    reasons: tuple[Text, ...] = ()
    is_quoted: bool = False  # whether the term is the gap of a known inequality


class Signs:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self.of = exercise, cache(self._of)

    def explained(self, gap: t.Term) -> tuple[t.Term, tuple[Text, ...]] | None:
        """The gap in a form that is plainly not negative, with the reasons."""
        if not self.is_explained(gap):
            return None
        forms = (self.exercise.simplified(gap), self.exercise.factored(gap), gap)
        form = min(filter(self._is_plain, forms), key=atoms.size)
        return form, tuple(dict.fromkeys(self.of(form).reasons))  # type: ignore[union-attr]

    def is_explained(self, gap: t.Term) -> bool:
        # Factoring is dear. The fingerprints obey what is known of names, but not of sums.
        is_free = all(not isinstance(a, t.Fold | t.Moment) and not a.free for a in atoms.atoms(gap))
        is_free &= not any(each.operator[0] in "<>∈" for each in self.exercise.given)
        if self._is_plain(gap):
            return True
        is_hopeless = (
            is_free and self.exercise.prints.sign(gap) <= 0 and not self.exercise.agree(gap, t.ZERO)
        )
        return not is_hopeless and self._is_plain(self.exercise.factored(gap))

    def nonzero(self, gap: t.Term) -> tuple[Text, ...] | None:
        """The hypotheses by which its factors are not zero, if the rest are plainly positive."""
        stated = [h for h in self.exercise.given if h.operator in ("!=", "<", ">")]
        whole, reasons = self.exercise.factored(gap), list[Text]()
        for factor, power in self.exercise.algebra.monomial(whole).powers:
            own = [h for h in stated if self.exercise.prints.ratio(factor, h.left - h.right)]
            if not (own or power < 0 or self.of(factor)):
                return None
            reasons += own[:1]
        return ((listed(reasons), " (given)"),) if reasons else ()

    def _is_plain(self, term: t.Term) -> bool:
        sign = self.of(term)
        return sign is not None and sign.value >= 0

    def _of(self, term: t.Term) -> Sign | None:
        self.exercise.work += 1
        for known, reason in self._known(term):
            self.exercise.work += 2
            if ratio := self.exercise.prints.ratio(term, known):
                return Sign(1 if ratio > 0 else -1, (reason,), isinstance(term, t.Add))
        match term:
            case t.Number(value):
                return Sign(int(value > 0))
            case t.Pow(base, t.Number(power)) if power % 2 == 0:
                return Sign(1, () if self.of(base) else (_SQUARE,))
            case t.Call("sqrt" | "abs" | "exp"):
                return Sign(1)
            case t.Add((t.N, t.Neg(t.Number(lost)))) if lost <= self.exercise.fit.p:
                return Sign(1)  # degrees of freedom
            case t.Named(t.Name("h"), _, (row, column)) if row == column and not self._is_asked(
                term
            ):
                is_projection = self.exercise.fit.formula.instruments is None
                return Sign(1, ("a leverage is not negative",)) if is_projection else None
            case t.Moment("Var") | t.Named(value=t.Moment("Var")):
                return Sign(1, ("a variance is not negative",))
            case (
                t.Named(value=t.Sum() | t.Call() as inner)
                | t.Sum(body=inner)
                | t.Moment("E", (inner,))
            ):
                sign = self.of(inner)
                own = (term, " is a sum of squares") if isinstance(term, t.Named) else _SQUARES
                reasons = (own if r == _SQUARE else r for r in sign.reasons) if sign else ()
                return sign and Sign(sign.value, tuple(reasons))
            case t.Add() | t.Neg() | t.Mul() | t.Div() | t.Pow():
                return self._combined(term)
            case t.Symbol() | t.Element() if self.exercise.is_positive(term):
                return Sign(1)
        return None

    def _combined(self, term: t.Term) -> Sign | None:
        parts = [sign for child in term.children if (sign := self.of(child))]
        if len(parts) < len(term.children):
            return None
        reasons = tuple(reason for part in parts for reason in part.reasons)
        if isinstance(term, t.Add):
            return Sign(parts[0].value, reasons) if len({p.value for p in parts}) == 1 else None
        if isinstance(term, t.Div):  # that a square below is positive goes without saying
            below = self.exercise.algebra.monomial(term.denominator).powers
            brackets = (self.of(f) for f, k in below if isinstance(f, t.Add) and k % 2)
            reasons = (*parts[0].reasons, *(r for s in brackets if s for r in s.reasons))
        negatives = sum(part.value < 0 for part in parts) + isinstance(term, t.Neg)
        return Sign((-1) ** negatives, reasons)

    def _known(self, term: t.Term) -> Iterator[tuple[t.Term, Text]]:
        """Terms in the same atoms that a hypothesis or a standard inequality makes not negative."""
        for hypothesis in self.exercise.given:
            if hypothesis.operator == "∈":
                row = t.substitute(hypothesis.left, dict.fromkeys(hypothesis.free, t.UNIT))
                share = statistics.mean(row)
                why = (share, " is a share, between 0 and 1")
                yield from [(share, why), (1 - share, why)]
            if hypothesis.operator[0] in "<>":
                gap = hypothesis.left - hypothesis.right
                for at in atoms.positions(term) or [t.UNIT]:
                    here = t.substitute(gap, dict.fromkeys(gap.free, at))
                    yield here if hypothesis.operator[0] == ">" else -here, (hypothesis, " (given)")
        if not isinstance(term, t.Add):
            return
        shown, fit = atoms.atoms(term), self.exercise.fit
        for atom in shown:
            for large, small in self._cauchy_schwarz(atom, shown):
                yield large - small, (t.Relation(small, "<=", large), f" ({CAUCHY_SCHWARZ})")
            if getattr(atom, "name", None) == t.Name("R", sup="2") and not self._is_asked(1 - atom):
                yield 1 - atom, (atom, " is at most 1")
            whole = atoms.opened(atom)
            if isinstance(whole, t.Sum) and self.of(whole.body) and self.of(whole.body).value > 0:  # type: ignore[union-attr]
                for at in atoms.positions(term):
                    one = t.substitute(whole.body, {whole.index: at})
                    yield atom - one, "the other terms of the sum are not negative"
        for at in atoms.positions(term):
            if any(getattr(atom, "name", None) == t.Name("h") for atom in shown):
                own, rest = fit.hat(at, at), 1 - fit.hat(at, at)
                k = t.fresh_index(at)
                row = t.Sum(
                    k, fit.hat(at, k) * fit.hat(k, at) if fit.weighted else fit.hat(at, k) ** 2
                )
                bound = linked((t.Relation(own, "=", row), t.Relation(row, ">=", own**2)))
                yield rest, (bound, ", as the hat matrix is a projection")
                for other in atoms.positions(term):
                    yield (
                        own * fit.hat(other, other) - fit.hat(at, other) ** 2,
                        (CAUCHY_SCHWARZ, ", for two rows of the hat matrix"),
                    )

    def _is_asked(self, gap: t.Term) -> bool:
        """Whether the claim is about nothing else, and so may not quote it."""
        return set(atoms.atoms(*self.exercise.terms)) <= set(atoms.atoms(gap))

    def _cauchy_schwarz(self, cross: t.Term, shown: list[t.Term]) -> Pairs:
        """The sides of the inequalities in which this atom is the sum of products."""
        if atoms.is_centred_sum(cross):
            weight = self.exercise.fit.weight if cross.name.sup else t.ONE
            spreads = (statistics.centred_sum(arg, arg, weight) for arg in cross.args)
            yield t.multiply(*spreads), cross**2
        elif isinstance(cross, t.Moment) and cross.kind == "Cov":
            yield t.multiply(*(Var(operand) for operand in cross.operands)), cross**2
        elif cross == t.N or isinstance(cross, t.Sum):
            summands = {atom: body for atom in shown if (body := _summand(atom)) is not None}
            squares = [atom for atom, body in summands.items() if self.of(body)]
            for a, b in product(squares if cross in summands else (), repeat=2):
                self.exercise.work += 0.3
                if self.exercise.agree(summands[a] * summands[b], summands[cross] ** 2):
                    yield a * b, cross**2


def _summand(atom: t.Term) -> t.Term | None:
    if atoms.is_total(total := atoms.opened(atom)):
        return t.substitute(total.body, {total.index: t.Index("i")})
    return t.ONE if atom == t.N else None
