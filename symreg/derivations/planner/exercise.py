"""What every rule may ask: the setup, the vocabulary of the claim, and the kernel's opinion."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from symreg.derivations.planner import atoms
from symreg.derivations.planner.expansion import Expander
from symreg.derivations.planner.fingerprints import Fingerprints
from symreg.derivations.planner.moves import Move
from symreg.derivations.planner.writing import Formatter, Word, power
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.ring import RationalFunction, Ring, Undecided, product
from symreg.verification.setups import Setup

GLANCE = 3_000_000  # the kernel's work on one side question: some tens of milliseconds
KERNEL_CALL = 20  # in the planner's own units of work, of which one is a move tried on a line
FORMATTING = 4  # for each polynomial whose shortest form is sought
MAX_MONOMIALS = 24  # a longer fraction is not worth writing out


class Exercise:
    """`terms` are the sides of the claim, and `given` the hypotheses as they were written."""

    def __init__(self, setup: Setup, given: Sequence[t.Relation], terms: Sequence[t.Term]) -> None:
        self.setup, self.given, self.terms = setup, given, terms
        self.fit, self.setting = setup.regression, setup.setting
        self.prints = Fingerprints(self.is_positive)
        self.key, self.agree = self.prints.key, self.prints.agree
        self.work = 0.0  # counted and not timed, so that no solution depends on the machine
        self.algebra = Expander(self.key, lambda _: False)
        self._unrestricted = replace(setup, hypotheses=()) if setup.hypotheses else setup
        self._is_proved, self.is_random = cache(self._prove), cache(self._is_random)
        self.simplified = cache(partial(self._written, factored=False))
        self.factored = cache(partial(self._written, factored=True))

    def holds(self, left: t.Term, right: t.Term, operator: t.Operator = "=") -> bool:
        """Hypotheses slow the kernel, which must find data that meet them, so they come second."""
        claim = t.Relation(left, operator, right)
        return self.holds_for_any_data(claim) or self._is_proved(claim, self.setup)

    def holds_for_any_data(self, claim: t.Relation) -> bool:
        return self._is_proved(claim, self._unrestricted)

    def _prove(self, claim: t.Relation, setup: Setup) -> bool:
        determinant = math.factorial(len(self.fit.regressors))  # the terms in each estimate
        self.work += KERNEL_CALL * max(1, determinant / 2)
        with suppress(SymregError):
            return setup.decide(claim, refute=False, work=GLANCE).status == "proved"
        return False

    def _is_random(self, term: t.Term) -> bool:
        """Whether it changes from sample to sample when the regressors are held fixed."""
        return self.setting.is_random(self.setup.interpret(term))

    def is_positive(self, atom: t.Term) -> bool:
        """Whether it is never negative, by its form or by a hypothesis."""
        stated = any(h.sides == (atom, t.ZERO) and ">" in h.operator for h in self.given)
        is_square = isinstance(atom, t.Named) and atom.name.sup == "2" and atom.name.accent != "bar"
        return stated or is_square or self.setting.is_nonnegative(atom)

    def observation(self, term: t.Term) -> t.Term | None:
        """The position at which a term is the error or the response, if it is."""
        if isinstance(term, t.Named) and term.value == self.fit.error.value:  # a new observation's
            return t.UNIT
        places = atoms.positions(term)
        return next((at for at in places if term in (self.fit.error[at], self.fit.y[at])), None)

    def has_statistics(self, variable: t.Term) -> bool:
        """A book writes S_xy and S_xε, but ē or S_xŷ only where the question does."""
        if not (isinstance(variable, t.Named) and variable.free) or variable == self.fit.error:
            return True
        return variable in self._summarised

    def is_asked(self, atom: t.Term) -> bool:
        """Whether the claim has it, perhaps as the definition of a name."""
        return self.key(atom) in self._asked

    def is_determined(self, atom: t.Term) -> bool:
        """Whether a hypothesis gives this variable or population moment in terms of others."""
        return self.key(atom) in self._determined

    def is_unfinished(self, atom: t.Term) -> bool:
        """Whether it is a population moment that the hypotheses take further."""
        return isinstance(atom, t.Moment) and any(map(self.is_determined, atoms.visible(atom)))

    @cached
    def _determined(self) -> set[str]:
        lefts = (h.left for h in self.given if h.operator == "=" and len(h.free) <= 1)
        rows = (t.substitute(left, dict.fromkeys(left.free, t.UNIT)) for left in lefts)
        return {self.key(row) for row in rows if isinstance(row, t.Element | t.Moment)}

    @cached
    def _asked(self) -> set[str]:
        shown = list(atoms.visible(*self.terms))
        values = (atom.value for atom in shown if isinstance(atom, t.Named))
        return set(map(self.key, [*shown, *atoms.visible(*values)]))

    @cached
    def _summarised(self) -> set[t.Term]:
        parts = t.walk(*self.terms)
        written = atoms.atoms(*(each for part in parts for each in atoms.variables(part)))
        return {*written, *atoms.atoms(*(v.value for v in written if isinstance(v, t.Named)))}

    def place(self, variable: t.Term) -> int:
        """For the order of subscripts: S_xy and S_xε, and not S_yx."""
        order = (*self.fit.instruments, *self.fit.regressors)
        return (
            order.index(variable) - len(order)
            if variable in order
            else variable.height + (variable == self.fit.y)
        )

    def after(self, term: t.Term, *moves: Move) -> t.Term:
        """The term once these moves are made, one after another, wherever they apply."""
        for move in moves:
            term = self.replaced(term, {self.key(move.old): move.new})
        return term

    def replaced(self, term: t.Term, images: dict[str, t.Term]) -> t.Term:
        return atoms.rewritten(term, lambda part: images.get(self.key(part)))

    def with_lags(self, term: t.Term) -> t.Term:
        """With ρ for ρ^|i − (i − 1)|, and 1 for δᵢᵢ."""

        def image(part: t.Term) -> t.Term | None:
            match part:
                case t.Pow(base, t.Call("abs", gap)):
                    if isinstance(square := self.simplified(gap**2), t.Number):
                        lag = math.isqrt(int(square.value))
                        return power(base, lag) if lag else t.ONE
                case t.Named(value=t.KroneckerDelta(a, b)) if a == b:
                    return t.ONE
            return None

        return atoms.rewritten(term, image)

    def occurs(self, part: t.Term, term: t.Term) -> bool:
        return self.key(part) in map(self.key, atoms.subterms(term))

    def _written(self, term: t.Term, factored: bool) -> t.Term:
        """In lowest terms, with roots and logarithms opaque too. If that is long, as it was."""
        self.work += atoms.size(term) / 2
        words: dict[str, t.Term] = {}
        ring = Ring(len(atoms.subterms(term)), GLANCE)

        def value(part: t.Term) -> RationalFunction:
            match part:
                case t.Add(terms):
                    return ring.sum(map(value, terms))
                case t.Mul() | t.Div() | t.Neg() | t.Number() | t.Pow(_, t.Number()):
                    number, powers = self.algebra.monomial(part)
                    if powers != ((part, 1),):
                        whole = product(ring, (value(factor) ** k for factor, k in powers))
                        return whole * number.numerator / number.denominator
            return ring.variables[ring.number(Word(words.setdefault(self.key(part), part)))]

        def usual_sign(ratio: RationalFunction) -> int:
            return (
                self.prints.sign(Formatter(spell, lambda _: 0).term(ratio))
                if len(ratio.num) == 2
                else 0
            )

        def spell(variable: int) -> t.Term:
            return [*words.values()][variable]

        with suppress(Undecided, SymregError):
            ratio = value(term)
            self.work += len(ratio.num) + len(ratio.den)
            if len(ratio.num) + len(ratio.den) <= MAX_MONOMIALS:
                formatter = Formatter(spell, usual_sign)
                term = formatter.factored(ratio) if factored else formatter.term(ratio)
                self.work += FORMATTING * formatter.tried
        return term
