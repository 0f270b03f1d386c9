"""Rewriting what cannot be computed as it is written: moments, gradients, leaving one out."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import replace

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.normal_form import MatrixNormalForm
from symreg.kernel.matrices.polynomials import Polynomial, Word
from symreg.kernel.matrices.problem import MatrixSetting
from symreg.kernel.numbers import as_fraction
from symreg.kernel.ring import MAX_WORK, RationalFunction, Ring, RingFull, Undecided
from symreg.kernel.terms import ONE, N, Term
from symreg.model.matrices import LinearModel, entry, gram
from symreg.notation.unicode import unicode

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
