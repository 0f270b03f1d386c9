"""The normal form and the evaluator share no logic, so each tests the other.

SYMREG_ROUNDS sets the number of cases for a long run.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from functools import wraps
from itertools import islice

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from symreg.derivations.planner.wording import Wording
from symreg.errors import LimitError, MalformedError
from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.problem import Problem
from symreg.kernel.proof import in_ring
from symreg.kernel.ring import Undecided
from symreg.kernel.ruling import is_witness, refute
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.notation.unicode import unicode
from symreg.search.examples import examples
from symreg.verification.decision import decide

ROUNDS = int(os.environ.get("SYMREG_ROUNDS", 120))
WORK = 1_000_000
MODEL = regression(Model())
LAWS = [MODEL, *(regression(Model(errors=law)) for law in ("normal", "heteroskedastic"))]
LAWS.append(regression(Model(weights="w")))
A, B = t.Symbol(t.Name("a")), t.Symbol(t.Name("b"))
X, Y, Z = (t.Element(t.Name(letter), t.UNIT) for letter in "xyz")
COMPARED = Counter()


def fuzzed(proofs):
    """Run a test on many seeds. At least this share must yield a proof that data then confirm."""

    def decorate(test):
        @settings(max_examples=ROUNDS, phases=[Phase.generate])  # a seed does not shrink
        @given(st.integers(0, 2**32).map(random.Random))
        def run(chance):
            test(chance)

        @wraps(test, assigned=("__name__", "__doc__"))
        def counted():
            COMPARED.clear()
            run()
            print(test.__name__, dict(COMPARED))
            assert COMPARED["proofs"] >= proofs * ROUNDS

        del counted.__wrapped__
        return counted

    return decorate


def position(chance, indices, lags):
    if indices and chance.random() < 0.9:
        return chance.choice(indices)
    return chance.choice([t.ONE, t.N, t.Index("m"), t.Index("l")] if lags else [t.ONE])


def term(chance, depth, indices=(), *, lags=False, functions=(), sequences=(X, Y, Z)):
    """A random term. Each of `indices` is a position that is sure to lie in 1..n."""

    def inner(indices=indices):
        return term(chance, depth - 1, indices, lags=lags, functions=functions, sequences=sequences)

    if depth == 0:
        element = chance.choice(sequences)[position(chance, indices, lags)]
        others = [A, B, t.N, t.as_term(chance.randint(1, 3)), *indices[-1:]]
        return element if (indices or lags) and chance.random() < 0.7 else chance.choice(others)
    match chance.choice(["+", "-", "*", "*", "^", "sum", "sum", "sum", *functions]):
        case "+":
            return inner() + inner()
        case "-":
            return inner() - inner()
        case "*":
            return inner() * inner()
        case "^":
            return inner() ** 2
        case "/":
            return inner() / inner()
        case "sum":
            i = t.Index("ijkpq"[len({index for at in indices for index in at.free})])
            outer = chance.choice(indices) if indices else t.Index("m")
            ranges = [((), [i])] * 3
            if lags:
                ranges += [((t.as_term(2),), [i, i - 1]), ((t.ONE, t.N - 1), [i, i + 1])]
                ranges += [
                    ((t.ONE, outer), [i]),
                    ((outer + 1, t.N), [i]),
                    ((t.ZERO, t.N - 1), [i + 1]),
                ]
                ranges += [((t.ONE, t.N, outer), [i]), ((), [i, t.N + 1 - i])]
                ranges += [((t.ONE, t.as_term(2)), [i, 3 - i])]
            limits, places = chance.choice(ranges)
            return t.Sum(i, inner((*indices, *places, *places)), *limits)
        case function:
            return t.Call(function, inner())


def rearranged(chance, term):
    """An equal term, by the laws of sums."""
    match term.map(lambda part: rearranged(chance, part)):
        case t.Sum(i, t.Add(terms)) if chance.random() < 0.8:
            return t.Add(tuple(t.Sum(i, part, *term.fields[2:]) for part in terms))
        case t.Sum(i, t.Mul((first, second))) if i not in first.free:
            return first * t.Sum(i, second, *term.fields[2:])
        case t.Sum(i, t.Sum(j, body, t.ONE, t.N, None), t.ONE, t.N, None) if i != j:
            return t.Sum(j, t.Sum(i, body))
        case t.Mul((t.Add(terms), other)):
            return t.Add(tuple(t.Mul((other, part)) for part in terms))
        case t.Mul((t.Sum(i, body) as whole, other)) if i not in other.free:
            return t.Sum(i, t.Mul((body, other)), *whole.fields[2:])
        case t.Pow(t.Add((first, second)), power) if power == t.as_term(2):
            return t.Add((first**2, 2 * first * second, second**2))
        case other:
            return other


def slipped(chance, term):
    """With one slip in it."""
    target = chance.choice(
        [part for part in t.walk(term) if not isinstance(part, t.Index)] or [term]
    )
    slip = chance.choice([-target, target**2, t.N * target, target + 1, t.Call("abs", target)])
    pending = [target]

    def visit(part):
        if part in pending:
            pending.clear()
            return slip
        if isinstance(part, t.Pow):
            return visit(part.base) ** part.exponent
        if isinstance(part, t.Fold):
            return type(part)(part.index, visit(part.body), *part.fields[2:])
        return part if isinstance(part, t.Element | t.Named) else part.map(visit)

    return visit(term)


def written_normal_form(term, model):
    def written(ring):
        wording = Wording(ring, model, (), t.ONE)
        ratio = wording.value(term)
        if len(ratio.num) + len(ratio.den) > 25:
            raise Undecided("too long to be worth the time")
        return wording.writer.term(ratio)

    return in_ring(written, WORK)


def assert_sound(claim, model=MODEL, given=()):
    """What is proved survives every example."""
    problem = Problem(claim, model.setting, given)
    status = "undecided"
    with suppress(LimitError, MalformedError):
        status = decide(claim, model.setting, given, work=WORK).status
    confirmed = 0
    for example in islice(examples(problem), 20 * (status == "proved")):
        if example.n <= 6:
            evaluator = Evaluator(example, model.setting, 20_000)
            assert refute(problem, evaluator) is None, list(map(unicode, (claim, *given)))
            confirmed += is_witness(problem, evaluator)
    COMPARED.update(proofs=int(confirmed > 0), comparisons=confirmed)
    return status


@fuzzed(proofs=0.9)
def test_the_laws_of_sums_are_proved_and_slips_are_decided(chance):
    left = term(chance, 3)
    right = rearranged(chance, left)
    assert assert_sound(t.Relation(left, "=", right)) == "proved"
    slip = slipped(chance, right)
    if not any(isinstance(part, t.Call) for part in t.walk(slip)):
        assert assert_sound(t.Relation(left, "=", slip)) != "undecided"


@fuzzed(proofs=0.4)
def test_a_term_has_the_value_of_its_normal_form(chance):
    functions = chance.choice([(), (), ("/",), ("abs", "sqrt"), ("ln", "exp", "/")])
    original = term(chance, 3, lags=True, functions=functions)
    with suppress(Undecided, LimitError, MalformedError):
        form = written_normal_form(original, MODEL)
        status = assert_sound(t.Relation(original, "=", form))
        assert status != "refuted" or functions  # the writer leaves out the bars of √|f|
        assert_sound(t.Relation(original, "=", slipped(chance, form)))


@fuzzed(proofs=0.4)
def test_a_moment_has_the_value_of_its_normal_form(chance):
    model = chance.choice(LAWS)
    kind = chance.choice(["E", "E", "Var", "Cov"])
    sequences = (X, Y, model.error, model.error)
    parts = (term(chance, 2, lags=True, sequences=sequences) for _ in range(1 + (kind == "Cov")))
    moment = t.Moment(kind, tuple(parts))
    with suppress(Undecided, LimitError, MalformedError):
        claim = t.Relation(moment, "=", written_normal_form(moment, model))
        assert assert_sound(claim, model) != "refuted"


@fuzzed(proofs=0.05)
def test_inequalities_and_hypotheses_are_sound(chance):
    def side(depth):
        functions = ("abs", "sqrt", "/", "^") if chance.random() < 0.6 else ()
        return term(
            chance, depth, lags=chance.random() < 0.5, functions=functions, sequences=(X, Y)
        )

    operators = ["<=", ">=", ">=", ">", "!=", "="]
    hypotheses = [
        t.Relation(side(chance.randint(0, 1)), chance.choice(operators), side(0))
        for _ in range(chance.randint(0, 2))
    ]
    left = side(2)
    right = chance.choice([t.ZERO, side(1), slipped(chance, left), left - side(1) ** 2])
    claim = t.Relation(left, chance.choice(operators), right)
    assert_sound(claim, MODEL, hypotheses)


@fuzzed(proofs=0.03)
def test_what_a_partial_sum_needs_says_nothing_of_the_other_terms(chance):
    i, m = t.Index("i"), t.Index("m")
    needs = [
        1 / X,
        X**-2,
        t.Call("ln", X),
        t.Call("sqrt", X),
        t.Call("sqrt", X) * t.Call("sqrt", X),
    ]
    limits, left_out = chance.choice(
        [((t.as_term(2),), t.ONE), ((t.ONE, t.N - 1), t.N), ((t.ONE, t.N, m), m)]
    )
    partial = t.Sum(i, chance.choice(needs)[i], *limits)
    partial = chance.choice(
        [partial, 1 / partial, t.Call("exp", partial), partial - t.Sum(i, X[i])]
    )
    edge = chance.choice([X, X**2, t.Call("abs", X), t.Call("abs", X) - X])[left_out]
    value = chance.choice([edge * partial, edge + 0 * partial, partial, partial + edge])
    assert_sound(t.Relation(value, chance.choice(["=", "!=", ">", ">=", "<="]), t.ZERO))


@fuzzed(proofs=0.2)
def test_what_an_empty_sum_needs_says_nothing_outside_it(chance):
    """Each summand equals a simpler one where it is defined, which the other side relies on."""
    i, j = t.Index("i"), t.Index("j")
    quantity = chance.choice([i - 1, t.N - 1, t.N - i, A, X[i], X[j], X[i] - X[j], A * X[j], j - 1])
    needy, plain = chance.choice(
        [
            (quantity / quantity, t.ONE),
            (t.Call("sqrt", quantity) ** 2, quantity),
            (t.Call("abs", quantity) / quantity * t.Call("abs", quantity), quantity),
            (t.Call("exp", t.Call("ln", quantity)), quantity),
            (1 / quantity, 1 / quantity),
        ]
    )
    outer = chance.choice([(), (t.as_term(2),)])
    inner = chance.choice([(t.ONE, i - 1), (i + 1,), (t.ONE, t.N, i), (t.as_term(2),), (t.ONE, i)])
    left, right = (t.Sum(i, t.Sum(j, body, *inner), *outer) for body in (needy, plain))
    elsewhere = t.substitute(quantity, {i: chance.choice([t.ONE, t.N]), j: t.ONE})
    more = chance.choice([t.ZERO, t.ZERO, t.Call("abs", elsewhere) - elsewhere])
    assert_sound(t.Relation(left + more, "=", right))
    with suppress(Undecided, LimitError, MalformedError):
        assert_sound(t.Relation(left, "=", written_normal_form(left, MODEL)))


@fuzzed(proofs=0.4)
def test_a_derivative_has_the_value_of_its_normal_form(chance):
    slope = MODEL.coefficients[1]
    by = chance.choice([A, slope, X[t.Index("m")], MODEL.error_deviation])
    body = term(chance, 2, functions=("/", "ln", "exp"), sequences=(X, Y, MODEL.error))
    body = t.substitute(body, {B: chance.choice([by, MODEL.error_variance, slope])})
    derivative = t.Derivative(body, by)
    if by == slope and chance.random() < 0.5:
        derivative = t.Moment(chance.choice(["E", "Var"]), (derivative,))
    with suppress(Undecided, LimitError, MalformedError):
        assert_sound(t.Relation(derivative, "=", written_normal_form(derivative, MODEL)))
