"""Rewriting what cannot be computed as it is written: moments, gradients, leaving one out."""

import math
from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.normal_form import MatrixNormalForm
from symreg.kernel.matrices.polynomials import Polynomial, Word
from symreg.kernel.matrices.problem import MatrixSetting
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.numbers import as_fraction
from symreg.kernel.ring import MAX_WORK, RationalFunction, Ring, RingFull, Undecided
from symreg.kernel.terms import ONE, N, Term
from symreg.model.matrices import LinearModel, entry, gram
from symreg.notation.unicode import unicode

_MAX_WORDS = 64  # each M in a product doubles their number
_VARIABLES = 64  # of the kernel's ring: far more than any formula in a textbook has


def computable(term: Term, model: LinearModel, setting: MatrixSetting) -> Term:
    """An equal term with no moment or derivative, in which few parts have two indices."""
    setting = replace(setting, facts=())

    def rule(part: Term) -> Term | None:
        match part:
            case t.Moment("E", (t.Sum(body=body) as total,)):
                return t.rewrite(replace(total, body=t.Moment("E", (body,))), rule)
            case t.Div(t.Moment(), t.Pow(t.Symbol())) | t.Moment() | t.Derivative():
                try:
                    return _closed(part, setting)  # in which the σ² of a standard error cancels
                except Undecided as reason:
                    raise SymregError(f"{unicode(part)} has no closed form: {reason}") from None
            case t.Sum(body=body) if len(body.free) > 1:
                with suppress(Undecided):
                    return _closed(part, setting)
        return None

    term = t.rewrite(term, rule)
    omitted = {part.position for part in t.walk(term) if isinstance(part, m.Omission)}
    updates = dict(pair for i in omitted for pair in _without(i, model))
    return t.rewrite(term, updates.get)


def _without(i: Term, model: LinearModel) -> Iterator[tuple[Term, Term]]:
    """The fit without row i, as an update of the whole fit."""
    part, row = model.leaving_out(i), m.Transpose(model.design) * m.UnitVector(N, i)
    residual = entry(model.residual, i)
    deleted = residual / (1 - model.hat_entry(i, i))
    yield part.estimate, model.estimate - t.Mul((m.inverse(gram(model.design)), row, deleted))
    yield part.ss_residual, model.ss_residual - residual * deleted


def through_cross_products(term: Term) -> Term:
    """With products over the rows multiplied out, so that X′M₁X needs only X′X.

    More digits cancel in this form, so it is for numbers that have them to spare.
    """
    shapes = Shapes()

    def words(part: Term) -> list[tuple[Term, ...]]:
        """The products that add up to it. A part with no size n stays whole."""
        match part if N in shapes.of(part) else None:
            case t.Named(value=value):
                return words(value)
            case t.Add(terms):
                return [word for each in terms for word in words(each)]
            case t.Neg(operand):
                return [(-ONE, *word) for word in words(operand)]
            case m.Transpose(operand):
                return [tuple(map(_transposed, reversed(word))) for word in words(operand)]
            case t.Mul(factors) if is_chain(factors):
                return multiplied(factors)
        return [(part,)]

    def is_chain(factors: tuple[Term, ...]) -> bool:
        """Whether the factors can be regrouped, as no run of them is a scalar or picks a row."""
        matrices = [each for each in factors if not shapes.is_scalar(shapes.of(each))]
        is_whole = all(shapes.of(each).columns != ONE for each in matrices[:-1])
        return is_whole and not any(each.free for each in matrices)

    def multiplied(factors: tuple[Term, ...]) -> list[tuple[Term, ...]]:
        choices = list(map(words, factors))
        if math.prod(map(len, choices)) > _MAX_WORDS:
            return [factors]
        return [sum(choice, ()) for choice in product(*choices)]

    def grouped(word: tuple[Term, ...]) -> Term:
        scalars = [each for each in word if shapes.is_scalar(shapes.of(each))]
        chain: list[Term] = []
        for factor in (
            x for x in word if x not in (*scalars, m.Identity(N), m.Transpose(m.Identity(N)))
        ):
            is_cross = chain and shapes.of(chain[-1]).columns == N != shapes.of(factor).columns
            chain.append(t.Mul((chain.pop(), factor)) if is_cross else factor)
        return t.Mul((*scalars, *chain))

    def rule(part: Term) -> Term | None:
        if isinstance(part, t.Mul) and N not in shapes.of(part) and is_chain(part.factors):
            factors = tuple(t.rewrite(each, rule) for each in part.factors)
            return t.Add(tuple(map(grouped, multiplied(factors))))
        return None

    return t.rewrite(term, rule)


def _transposed(term: Term) -> Term:
    return term.operand if isinstance(term, m.Transpose) else m.Transpose(term)


def _closed(term: Term, setting: MatrixSetting) -> Term:
    try:
        return _ClosedForm(term, setting).term
    except RingFull:
        raise Undecided(f"it has more than {_VARIABLES} distinct scalars") from None


class _ClosedForm:
    """The kernel's normal form of a term, written as a term again."""

    def __init__(self, term: Term, setting: MatrixSetting) -> None:
        self._form = form = MatrixNormalForm(Ring(_VARIABLES, MAX_WORK), setting, growth=8)
        polynomial = form.of(term).reduced()
        self._letters: dict[Word, Term] = {}
        self._sizes: dict[Hashable, Term] = {1: ONE}
        for (part, context), value in list(form.forms.items()):
            self._sizes |= {form.size(size): size for size in form.shapes.of(part)}
            is_open = any(isinstance(each, t.Moment | t.Derivative) for each in t.walk(part))
            is_random = context.random and setting.is_random(part)
            if not (is_open or is_random or part.free.intersection(context.bound)):
                self._name(value, part)
        for size, ones in form.ones.items():
            self._name(ones, m.Ones(self._sizes[size]))
        for (size, position), letter in form.units.items():
            if isinstance(position, Term):
                self._letters[letter,] = m.UnitVector(self._sizes[size], position)
        self.term = self._polynomial(polynomial)

    def _name(self, value: Polynomial, term: Term) -> None:
        """Note a term that is one letter. A 1 × 1 letter is a variable of the ring."""
        algebra = self._form.algebra
        if len(value.terms) == 1:
            ((word, factor),) = value.terms.items()
            if value.is_scalar and factor.variables:
                variable = factor.variables[0]
                word, factor = algebra.loop(variable), factor / algebra.ring.variables[variable]
            if len(word) == 1 and factor == algebra.ring.one:
                self._letters.setdefault(word, term)

    def _letter(self, letter: int) -> Term:
        partner = self._form.algebra.letters[letter].partner
        for number in (letter, partner):
            if number in self._form.inverses:
                found = m.inverse(self._polynomial(self._form.inverses[number]))
            elif (number,) in self._letters:
                found = self._letters[number,]
            else:
                continue
            return found if number == letter else m.Transpose(found)
        raise Undecided("it cannot be written with the matrices of the formula")

    def _polynomial(self, polynomial: Polynomial) -> Term:
        rows, columns = self._sizes[polynomial.rows], self._sizes[polynomial.columns]
        terms = [
            t.Mul((self._scalar(factor), *([*map(self._letter, word)] or [m.Identity(rows)])))
            for word, factor in polynomial.terms.items()
        ]
        return t.Add(tuple(terms)) if terms else m.Zero(rows, columns)

    def _scalar(self, value: RationalFunction) -> Term:
        algebra = self._form.algebra

        def trace(variable: int) -> Term:
            return m.Trace(t.Mul(tuple(map(self._letter, algebra.loop(variable)))))

        def written(part: RationalFunction) -> Term:
            return t.add(
                t.multiply(
                    t.as_term(as_fraction(times.leading_coefficient())),
                    *(trace(variable) ** power for variable, power in powers),
                )
                for powers, times in algebra.ring.split(part.num, part.variables)
            )

        return written(value.numerator) / written(value.denominator)
