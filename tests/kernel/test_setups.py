"""Limits, population moments and correlated errors: the normal form against the evaluator.

SYMREG_ROUNDS sets the number of cases for a long run.
"""

import os
import random
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import pytest
from flint import arb, fmpq

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.case import Case, Constant
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.expectation import Cumulant, Noise
from symreg.kernel.functions import Root, Sign
from symreg.kernel.indices import Decay, Delta, Item, Position, Unit
from symreg.kernel.normal_form import NormalForm
from symreg.kernel.numbers import Undefined
from symreg.kernel.problem import Problem
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import COLUMN, ROW, Setting
from symreg.kernel.sums import Average, PowerSum
from symreg.notation.unicode import unicode
from symreg.search.certificates import find_bound
from symreg.search.examples import examples

ROUNDS = int(os.environ.get("SYMREG_ROUNDS", 60))
U, X, Z, V = (t.Element(t.Name(letter), t.UNIT) for letter in "uxzv")
SIGMA, A = t.Symbol(t.Name("σ")), t.Symbol(t.Name("a"))
I = t.Index("i")  # noqa: E741
PLAIN = Setting(U, t.ZERO, SIGMA**2, "identical", None, frozenset([SIGMA.name]))
EXOGENOUS = replace(PLAIN, conditioned=frozenset([X.name]))
POPULATIONS = [
    EXOGENOUS,
    replace(EXOGENOUS, law="normal"),
    replace(EXOGENOUS, endogenous=frozenset([Z.name])),
    replace(EXOGENOUS, mean=A * X, variance=SIGMA**2 * X**2, law="normal"),
    replace(EXOGENOUS, binary=frozenset([X.name])),
    replace(EXOGENOUS, independent=((frozenset([V.name]), frozenset([X.name, U.name])),)),
]
SERIES = [
    replace(PLAIN, covariance=SIGMA**2 * A ** t.Call("abs", ROW - COLUMN), law="normal"),
    replace(PLAIN, covariance=SIGMA**2 * A, mean=A),
]


def spelt(value):
    """A normal form as a term again, atom by atom."""

    def atom(variable):
        match value.ring.atoms[variable]:
            case Constant(name):
                return t.Symbol(name)
            case Noise(_, position):
                return t.Named(t.Name("noise"), U[spelt(position)])
            case Item(name, position):
                return t.Element(name, spelt(position))
            case Unit():
                return t.UNIT
            case Position(label):
                return t.Index(label if isinstance(label, str) else f"i{variable}")
            case PowerSum(body, index, upper):
                return t.Sum(atom(index), spelt(body), t.ONE, spelt(upper))
            case Average(body):
                return t.Moment("E", (spelt(body),))
            case Decay(base, gap):
                return spelt(base) ** t.Call("abs", spelt(gap))
            case Delta(gap):
                return t.ZERO ** t.Call("abs", spelt(gap))
            case Cumulant(3):
                return t.Moment("E", (U**3,))
            case Cumulant(4):
                return t.Moment("E", (U**4,)) - 3 * SIGMA**4
            case Root(operand):
                return t.Call("sqrt", t.Call("abs", spelt(operand)))
            case Sign(operand):
                return t.Call("abs", spelt(operand)) / spelt(operand)
        raise Undecided

    def polynomial(terms):
        return t.add(
            t.multiply(
                t.as_term(int(c.p)) / int(c.q),
                *(atom(v) ** int(k) for v, k in enumerate(powers) if k),
            )
            for powers, c in terms
        )

    if value.atom:
        return atom(value.variables[0])
    return polynomial(value.num.terms()) / polynomial(value.den.terms())


def comparisons(term, setting):
    """On how many examples the term was found to have the value of its normal form."""

    def normal_form(ring):
        written = spelt(NormalForm(Case(ring, find_bound), setting).of(term, {}))
        return t.rewrite(written, lambda p: p.value - setting.mean if type(p) is t.Named else None)

    count = 0
    with suppress(Undecided, SymregError):
        claim = t.Relation(term, "=", in_ring(normal_form, 1_000_000))
        for example in islice(examples(Problem(claim, setting)), 3):
            evaluator = Evaluator(example, setting, 30_000)
            with suppress(Undefined):
                evaluator.check_setting()
                gap = evaluator.gap(claim)
                assert gap == 0 if isinstance(gap, fmpq) else arb(gap).contains(0), (
                    unicode(claim),
                    setting,
                )
                count += 1
    return count


def row(chance, variables=(U, U, X, Z, V)):
    first, second = chance.choices(variables, k=2)
    return chance.choice([first, first * second, first + A * second, (first - 1) * second])


def statistic(chance, depth):
    if depth == 0:
        return t.Sum(I, row(chance)[I]) / chance.choice([t.N, t.N, t.N - 1])
    first, second = statistic(chance, depth - 1), statistic(chance, 0)
    centred = t.Sum(I, ((row(chance) - second) * chance.choice([U, X]))[I]) / t.N
    root = t.Call("sqrt", first**2 + 1)
    return chance.choice([first * second, first / (second + 7), first - A * second, centred, root])


def population_moment(chance):
    kind = chance.choice(["E", "Var", "Cov"])
    operands = tuple(row(chance) for _ in range(1 + (kind == "Cov")))
    return t.Moment(kind, operands), chance.choice(POPULATIONS)


def probability_limit(chance):
    return t.Limit("plim", statistic(chance, 2)), chance.choice(POPULATIONS)


def limit_law(chance):
    inner = statistic(chance, 1)
    scaled = t.Call("sqrt", t.N) * (inner - t.Limit("plim", inner)) + chance.choice([t.ZERO, A])
    kind = chance.choice(["mean", "variance", "variance"])
    return t.Limit(kind, scaled), chance.choice(POPULATIONS)


def correlated_moment(chance):
    def linear():
        lagged = t.Sum(I, X[I] * U[I - 1], t.as_term(2))
        return chance.choice(
            [
                t.Sum(I, (row(chance, (X, Z)) * U)[I]),
                t.Sum(I, U[I]),
                U[t.ONE],
                U[t.Index("m")],
                lagged,
            ]
        )

    operands = chance.choice([(linear(), linear()), (t.Sum(I, U[I] ** 2), U[t.N] ** 2)])
    return t.Moment("Cov", operands), chance.choice(SERIES)


@pytest.mark.parametrize(
    "draw", [population_moment, probability_limit, limit_law, correlated_moment]
)
def test_a_term_has_the_value_of_its_normal_form(draw):
    counts = [comparisons(*draw(random.Random(seed))) for seed in range(ROUNDS)]
    print(draw.__name__, sum(counts), "comparisons of", sum(map(bool, counts)), "terms")
    assert sum(map(bool, counts)) >= ROUNDS / 2
