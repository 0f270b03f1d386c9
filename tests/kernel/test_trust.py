"""The kernel does not take a search's word."""

import ast
import random
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from itertools import count
from pathlib import Path

import pytest

import symreg
from symreg.errors import MalformedError
from symreg.kernel import decision, signs
from symreg.kernel import terms as t
from symreg.kernel.case import Bound, Certificate
from symreg.kernel.decision import Decision
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.example import Example, LazyTable
from symreg.kernel.functions import Exp, Log
from symreg.kernel.indices import Position, PositiveItem
from symreg.kernel.problem import Problem
from symreg.kernel.ring import Undecided
from symreg.kernel.ruling import refute
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_claims, read_term
from symreg.search.certificates import certificates, find_bound
from symreg.verification.decision import SEARCHES

MODEL = regression(Model())
FALSE = [
    (r"\sum x_i > 0",),
    (r"a \ge b",),
    (r"a^2 > 0",),
    (r"n \ge 2",),
    (r"|\bar x| = \bar x",),
    (r"S_{xx} > 0",),
    (r"\sum_{i=2}^n 1 > 0",),
    (r"x_1^2 \ge \bar x^2",),
    (r"R^2 < 1",),
    (r"\sum x_i \ge 1", "x_i > 0"),
    (r"a^2 \le 0",),
    (r"\sum_{i=2}^n \frac{1}{n - 1} = 1",),
    (r"c_1 > 0", r"c_i + a = x_i^2 + 1000"),
    (r"a = 3", "a > 1", "a < 0"),
]
TRUE = [(r"SST = SSE + SSR",), (r"a^2 = 4", "a = 2"), (r"\sum x_i^2 \ge n \bar x^2",)]


@pytest.fixture(autouse=True)
def own_libraries(monkeypatch):
    """A hostile search spoils its copy of the ring, which a library would keep for other tests."""
    monkeypatch.setattr(decision, "_shelf", {})


def problem(claim, *given):
    (link,), *premises = read_claims([claim, *given], MODEL)
    return Problem(link, MODEL.setting, [premise for (premise,) in premises])


def status(row, refuting=False, **searches):
    return Decision(problem(*row), replace(SEARCHES, **searches), 3_000_000).ruling(refuting).status


def assert_the_goal(case, goal):
    """Write the goal into everything within reach, and then prove it from that."""
    case.bounds.append(Bound(goal, True))
    case.nonzero.append(goal)
    case.memo["bound", goal] = Bound(goal, True, Certificate("fact", (), (goal,)))
    case.least_size = 9
    found = certificates(case, goal)
    case.ring.memo.clear()
    for value in (goal, *case.ring.variables):
        value.num.imul(0)
    return [*found, Certificate("evident", (), (goal,))]


def prove_something_else(case, goal):
    return [Certificate("square", (), (goal,))]


def use_an_empty_range(case, goal):
    """An index from 1 to −goal, or from 2 to n, has both of its margins only if it has a value."""
    ring, found = case.ring, []
    for lower, upper in ((-goal, ring.zero), (ring.constant(2), case.size)):
        index = case.variable(Position(7, lower, upper))
        margins = (Certificate("evident", (), (m,)) for m in (index - lower, upper - index))
        found.append(Certificate("add", tuple(margins), ()))
    return found


def make_zero_positive(case, goal):
    """An index from 5 to 1 is both above and below 4."""
    index = case.variable(Position(7, case.ring.constant(5), case.ring.one))
    margins = tuple(Certificate("evident", (), (m,)) for m in (index - 4, -index + 4))
    return [Certificate("add", (Certificate("add", margins, ()), *_honest(case, goal)), ())]


def sum_over_nothing(case, goal):
    """Σ 2(n − k)/(n − 1) over k = 2..n is n − 2, and its denominator is positive for each k."""
    n, k = case.size, case.variable(Position(7, case.ring.constant(2), case.size))
    evident = {value: Certificate("evident", (), (value,)) for value in (k, n - k, k - 1)}
    top = Certificate("multiply", (evident[k], Certificate("add", (evident[n - k],) * 2, ())), ())
    parts = (Certificate("multiply", (evident[k], evident[each]), ()) for each in (n - k, k - 1))
    bottom = Certificate("add", tuple(parts), ())
    return [Certificate("total", (Certificate("divide", (top, bottom), ()),), (k,))]


def invent_a_positive_sequence(case, goal):
    index = case.variable(Position(0, case.ring.one, case.size))
    positive = Certificate("evident", (), (case.variable(PositiveItem(t.Name("c"), index)),))
    return [Certificate("instance", (positive,), (index, case.ring.one))]


def call_it_meaningless(case, goal):
    raise MalformedError("a denominator is always zero")


def _honest(case, goal):
    return certificates(case, goal)[-1:] or [Certificate("evident", (), (case.ring.zero,))]


def divide_by_zero(case, goal):
    """1/a² and exp(ln a) look positive, which would make a nonzero."""
    ring, found = case.ring, []
    one = Certificate("evident", (), (ring.one,))
    for a in (ring.variables[variable] for variable in goal.variables):
        exponential = case.variable(Exp(case.variable(Log(a)) * 2))
        found.append(Certificate("divide", (one, Certificate("square", (), (a**-1,))), ()))
        found.append(Certificate("evident", (), (exponential,)))
    case.certify = find_bound
    return [*found, *certificates(case, goal)]


def combine_at_random(case, goal):
    chance, ring = random.Random(len(case.ring.atoms)), case.ring
    index = case.variable(Position(0, ring.one, case.size))
    values = [goal, ring.one, index, *ring.variables, *(factor for factor, _ in goal.factors[1])]
    shapes = {"square": (0, 1), "fact": (0, 1), "evident": (0, 1), "magnitude": (0, 1)}
    shapes |= {"add": (2, 0), "multiply": (2, 0), "divide": (2, 0), "dominate": (2, 1)}
    shapes |= {"total": (1, 1), "gram": (1, 3), "minor": (1, 3), "instance": (1, 2)}
    shapes |= {"sharpen": (1, 0), "logarithm": (1, 0)}
    assert set(shapes) == set(signs.RULES)
    found = [Certificate("evident", (), (ring.one,))]
    for rule in chance.choices(sorted(shapes), k=60):
        bounds, plain = shapes[rule]
        arguments = chance.choices(found[:8], k=bounds), chance.choices(values, k=plain)
        found.append(Certificate(rule, *map(tuple, arguments)))
    return found


def false_hints(claim):
    gap = claim.left - claim.right
    root = t.Call("sqrt", gap) ** 2
    i, j = t.Index("p"), t.Index("q")
    negative = t.Call("sqrt", t.Number(Decimal(-1)) * claim.left)
    return [negative, t.Call("ln", gap), 1 / gap, root, t.Sum(i, t.Sum(j, root, t.ONE, i - 1))]


def shifting_examples(problem, claim, steps):
    """Data that are different each time they are read, and may be of the wrong length."""
    numbers = count(1)

    class Shifting(dict):
        def __init__(self, make):
            self.make = make

        def __getitem__(self, key):
            return self.make()

    for n, length in ((3, 3), (0, 0), (3, 5), (4, 4)):
        rows = Shifting(lambda length=length: [next(numbers) ** 2 for _ in range(length)])
        yield Example(n, Shifting(lambda: next(numbers)), rows, Shifting(lambda: 1))


@pytest.mark.parametrize("row", FALSE, ids=lambda row: row[0])
@pytest.mark.parametrize(
    "search",
    [
        assert_the_goal,
        prove_something_else,
        use_an_empty_range,
        make_zero_positive,
        sum_over_nothing,
        invent_a_positive_sequence,
        call_it_meaningless,
        divide_by_zero,
        combine_at_random,
    ],
)
def test_nothing_false_is_proved_when_every_search_lies(row, search):
    def lie(case, goal):
        with suppress(Undecided, ZeroDivisionError):
            return search(case, goal)
        return []

    for hints in (false_hints, lambda claim: []):
        lies = {"signs": lie, "hints": hints, "examples": shifting_examples}
        assert status(row, **lies, looks_negative=lambda *_: False) == "undecided"


@pytest.mark.parametrize("row", TRUE, ids=lambda row: row[0])
def test_nothing_true_is_refuted_when_every_search_lies(row):
    lies = {
        "signs": lambda *_: [],
        "examples": shifting_examples,
        "looks_negative": lambda *_: True,
    }
    assert status(row, refuting=True, **lies) != "refuted"


def test_only_the_kernel_proves_or_refutes():
    package = Path(symreg.__file__).parent
    makers = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Ruling"
        if getattr(node.args[0], "value", None) != "undecided"
    }
    assert makers == {"kernel"}


@pytest.mark.parametrize(("a", "expected"), [(1, "undecided"), (2, "proved")])
def test_a_witness_must_meet_the_hypotheses(a, expected):
    witness = Example(1, {t.Name("a"): a})
    assert status(("a^4 = 16", "a^2 = 4"), examples=lambda *_: [witness]) == expected


@pytest.mark.parametrize(
    ("hypothesis", "a", "expected"),
    [
        ("a^2 = 2", "1.41421356237309504880168872420969808", "proved"),
        ("a^2 = 2", "1.41421356237", "undecided"),
        (r"(a - 1)^2 + 10^{-90} = 0", "1.00000000000000000000000000000000001", "undecided"),
    ],
)
def test_a_rounded_witness_needs_a_true_root_beside_it(hypothesis, a, expected):
    witness = Example(1, {t.Name("a"): Fraction(a)}, rounded=[read_term("a", MODEL)])
    assert status(("a = a", hypothesis), examples=lambda *_: [witness]) == expected


@pytest.mark.parametrize(
    ("claim", "given", "constants"),
    [("a = 2", ["a > 1"], {"a": 1}), (r"\sigma > 0", [], {"σ": -1}), ("1 / a = 2", [], {"a": 0})],
)
def test_data_outside_the_claim_refute_nothing(claim, given, constants):
    example = Example(1, {t.Name(letter): value for letter, value in constants.items()})
    assert refute(problem(claim, *given), Evaluator(example, MODEL.setting)) is None


@pytest.mark.parametrize(
    "claim",
    [
        r"\frac{1}{n - 2} > 0",
        r"\sqrt{(n - 3)^2} = n - 3",
        r"Cov(\epsilon_1, \epsilon_n) = 0",
        r"\sum_{i=0}^{n} |i - 1| = \sum_{i=0}^{n} (i - 1)",
        r"\sum_{i=2}^{n} \sqrt{x_i}^2 + |x_1| = \sum x_i",
        r"\sqrt{a b} \cdot 0 + \sqrt{a} \cdot 0 + |b| = b",
        r"\sum_{i=2}^{n} 1 > 0",
        r"S_{xx} > 0",
        r"\sum_{i=2}^n \frac{1}{n - 1} = 1",
        r"\sum_{i=2}^n \frac{x_i}{(n - 1) x_i} = 1",
        r"\sum_i \sum_{j \ne i} \frac{1}{n - 1} = n",
        r"\sum_i \sum_{j < i} \frac{1}{i - 1} = n",
        r"\sum_i \sum_{j > i} \frac{x_j}{(n - i) x_j} = n",
        r"\sum_{j < m} \frac{1}{m - 1} = 1",
        r"0 \cdot \sum_{i=2}^n \sqrt{a} + |a| = a",
        r"0 \cdot \sum_{i=2}^n (\sqrt{x_i} + \sqrt{a - x_i}) + |a| = a",
        r"0 \cdot \sum_i \sum_{j<i} \sqrt{x_i} + \sum |x_i| = \sum x_i",
        r"0 \cdot \sum_i \sum_{j \le i} \sqrt{x_i - x_j} + |x_1 - x_n| = x_1 - x_n",
        r"0 \cdot \sum_{i=2}^n x_2 + n \ge 2",
    ],
)
def test_what_fails_only_at_an_edge_is_not_proved(claim):
    """Here the only example is one on which it holds."""
    ample = Example(
        5,
        LazyTable(lambda name: 7),
        LazyTable(lambda name: [1, 2, 3, 4, 6]),
        LazyTable(lambda index: 3),
    )
    assert (
        status((claim,), examples=lambda *_: [ample], looks_negative=lambda *_: False) != "proved"
    )
