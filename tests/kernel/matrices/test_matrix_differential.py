"""The normal form against the evaluator, on random terms. Neither uses the other's reasoning."""

import random
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import chain

import pytest
from flint import fmpq

from symreg.kernel import terms as t
from symreg.kernel.matrices import grids
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.evaluation import MatrixEvaluator, MatrixExample
from symreg.kernel.matrices.normal_form import MatrixNormalForm
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.matrices.proof import MatrixCertificate
from symreg.kernel.matrices.shapes import shape
from symreg.kernel.numbers import Undefined
from symreg.kernel.ring import Ring, Undecided
from symreg.kernel.terms import ONE, N, Name
from symreg.model.matrices import K, linear_model
from symreg.model.specification import Model
from symreg.search.matrices.completion import Completion
from symreg.search.matrices.draft import Draft

MODEL = linear_model(Model("y ~ 0 + .", "normal"))
SIZES = {N: 4, K: 3, ONE: 1}
LETTERS = {
    (r, c): [m.Matrix(Name(f"{x}{SIZES[r]}{SIZES[c]}"), r, c) for x in "AB"]
    for r in SIZES
    for c in SIZES
}
SPREAD, B, Y = LETTERS[N, N][0], LETTERS[K, ONE][0], MODEL.response
SETTING = replace(MODEL.setting, covariance=SPREAD * m.Transpose(SPREAD))
INDEX = t.Index("i")


def draw(rng, rows, columns, depth, special):
    """A random term of this shape, in which the `special` vector is frequent."""

    def inner(rows, columns):
        return draw(rng, rows, columns, depth - 1, special)

    size = rng.choice([*SIZES, shape(special).rows])
    if depth == 0:
        if (rows, columns) == shape(special) and rng.random() < 0.8:
            return special
        if (columns, rows) == shape(special) and rng.random() < 0.8:
            return m.Transpose(special)
        standard = [m.Identity(rows)] if rows == columns else []
        standard += [m.Ones(rows)] if columns == ONE else []
        return rng.choice(LETTERS[rows, columns] + standard)
    ways = [lambda: t.Mul((inner(rows, size), inner(size, columns)))] * 4 + [
        lambda: t.Add((inner(rows, columns), -inner(rows, columns))),
        lambda: m.Transpose(inner(columns, rows)),
        lambda: t.Mul((m.Trace(inner(size, size)), inner(rows, columns))),
    ]
    if rows == columns:
        ways.append(lambda: m.inverse(inner(rows, rows)))
    return rng.choice(ways)()


def example(rng):
    letters = [*chain(*LETTERS.values()), MODEL.design, MODEL.coefficients, Y]
    values = [(size, ((Fraction(SIZES[size]),),)) for size in (N, K)]
    values += [(INDEX, ((Fraction(2),),)), (t.Symbol(Name("σ")), ((Fraction(2),),))]
    for letter in letters:
        row, column = range(SIZES[letter.rows]), range(SIZES[letter.columns])
        values.append(
            (letter, tuple(tuple(Fraction(rng.randint(-4, 4)) for _ in column) for _ in row))
        )
    return MatrixExample(tuple(values))


class Interpreter:
    """The value of a polynomial, from those of its letters."""

    def __init__(self, form, evaluator):
        self.form, self.algebra, self.evaluator = form, form.algebra, evaluator
        self.keys = {number: key for key, number in form._letters.items()}

    def size(self, size):
        return int(self.scalar(self.algebra.sizes[size]))

    def letter(self, number):
        if number not in self.keys:
            return grids.transposed(self.letter(self.algebra.letters[number].partner))
        key, rows = self.keys[number], self.algebra.letters[number].rows
        if isinstance(key, t.Term):
            return self.evaluator.of(key)
        if number in self.form.inverses:
            inverse = grids.eliminated(self.polynomial(self.form.inverses[number]))[1]
        else:
            length = t.as_term(self.size(rows))
            known = {m.Ones: m.Ones(length), INDEX: m.UnitVector(length, INDEX)}
            inverse = next((self.evaluator.of(known[part]) for part in key if part in known), None)
        if inverse is None:
            raise Undefined
        return inverse

    def word(self, word, size):
        return reduce(grids.times, map(self.letter, word)) if word else grids.identity(size)

    def scalar(self, value):
        point = [fmpq(0)] * self.algebra.ring.width
        for v in value.variables:
            point[v] = sum(row[i] for i, row in enumerate(self.word(self.algebra.loop(v), 1)))
        if not value.den(*point):
            raise Undefined
        return value.num(*point) / value.den(*point)

    def polynomial(self, polynomial):
        rows, columns = self.size(polynomial.rows), self.size(polynomial.columns)
        parts = (
            grids.scaled(self.word(w, rows), self.scalar(c)) for w, c in polynomial.terms.items()
        )
        return reduce(grids.plus, parts, grids.filled(rows, columns, 0))


def any_term(rng, special, depth=3):
    return draw(rng, rng.choice([*SIZES]), rng.choice([*SIZES]), depth, special)


def random_vector(rng):
    return t.Mul((draw(rng, rng.choice([*SIZES]), N, 2, Y), Y))


KINDS = {
    "algebra": lambda rng: any_term(rng, m.UnitVector(N, INDEX)),
    "sums": lambda rng: t.Sum(INDEX, any_term(rng, m.UnitVector(N, INDEX))),
    "means": lambda rng: t.Moment("E", (any_term(rng, Y),)),
    "covariances": lambda rng: t.Moment("Cov", (random_vector(rng), random_vector(rng))),
    "gradients": lambda rng: t.Derivative(draw(rng, ONE, rng.choice([*SIZES]), 3, B), B),
    "Jacobians": lambda rng: t.Derivative(draw(rng, N, ONE, 3, B), m.Transpose(B)),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_normal_form_has_the_value_of_its_term(kind):
    rng, compared = random.Random(kind), 0
    for _ in range(110):
        term, evaluator = KINDS[kind](rng), MatrixEvaluator(example(rng), SETTING)
        form = MatrixNormalForm(Ring(256, 10**8), SETTING, 8.0)
        try:
            expected = evaluator.of(term)
            polynomial = form.of(term).reduced()
            found = Interpreter(form, evaluator).polynomial(polynomial)
        except (Undefined, Undecided):
            continue
        assert found == expected
        compared += not grids.is_zero(expected)
    assert compared >= 35


def test_every_equation_that_completion_finds_is_true():
    rng, compared = random.Random(1), 0
    for _ in range(40):
        size, special = rng.choice([N, K]), m.UnitVector(N, INDEX)
        left, right = (
            m.inverse(draw(rng, size, size, 1, special) + draw(rng, size, size, 1, special))
            for _ in range(2)
        )
        evaluator = MatrixEvaluator(example(rng), SETTING)
        try:
            evaluator.of(left - right)
            problem = MatrixProblem(t.Relation(left, "=", right), SETTING)
            draft = Draft(problem, MatrixCertificate(8.0, False), Ring(256, 10**8))
            known = len(draft.algebra.equations)
            Completion(draft).extend(5, equality=False)
            values = Interpreter(draft.proof.form, evaluator)
            found = list(map(values.polynomial, draft.algebra.equations[known:]))
        except (Undefined, Undecided):
            continue
        assert all(map(grids.is_zero, found))
        compared += len(found)
    assert compared >= 100
