"""The kernel does not take the search's word."""

from fractions import Fraction

import pytest

from symreg.kernel import signs
from symreg.kernel.evaluation import Evaluator, Example
from symreg.kernel.ruling import Problem, Tactics, prove, refute
from symreg.kernel.terms import Name, Symbol
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_claims
from symreg.search.certificates import certify

MODEL = regression(Model())


def problem(claim, *given):
    (link,), *premises = read_claims([claim, *given], MODEL)
    return Problem(link, MODEL.setting, [premise for (premise,) in premises])


def tactics(certify=certify, examples=()):
    return Tactics(certify, [], iter(examples), lambda *_: True)


def test_a_certificate_for_something_else_proves_nothing():
    def wrong(case, goal):
        return signs.square(case, goal.numerator)

    assert prove(problem(r"a \ge b"), tactics(wrong)).status == "undecided"


@pytest.mark.parametrize(("a", "status"), [(1, "undecided"), (2, "proved")])
def test_a_witness_must_meet_the_hypotheses(a, status):
    witness = Example(1, {Name("a"): a})
    assert prove(problem("a^2 = 4", "a = 2"), tactics(examples=[witness])).status == status


@pytest.mark.parametrize(
    ("hypothesis", "a", "status"),
    [
        ("a^2 = 2", "1.41421356237309504880168872420969808", "proved"),
        ("a^2 = 2", "1.41421356237", "undecided"),
        (r"(a - 1)^2 + 10^{-90} = 0", "1.00000000000000000000000000000000001", "undecided"),
    ],
)
def test_a_rounded_witness_needs_a_true_root_beside_it(hypothesis, a, status):
    witness = Example(1, {Name("a"): Fraction(a)}, rounded=[Symbol(Name("a"))])
    assert prove(problem("a = a", hypothesis), tactics(examples=[witness])).status == status


@pytest.mark.parametrize(
    ("claim", "given", "constants"),
    [("a = 2", ["a > 1"], {"a": 1}), (r"\sigma > 0", [], {"σ": -1}), ("1 / a = 2", [], {"a": 0})],
)
def test_data_outside_the_claim_refute_nothing(claim, given, constants):
    example = Example(1, {Name(letter): value for letter, value in constants.items()})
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
    ],
)
def test_what_fails_only_at_an_edge_is_not_proved(claim):
    """Here no counterexample is looked for, and any data would do as a witness."""
    ample = Example(5, {Name("a"): 1, Name("b"): 1, Name("σ"): 1}, {Name("x"): [1, 2, 3, 4, 6]})
    ample.constants.update({coefficient.name: 1 for coefficient in MODEL.coefficients})
    assert prove(problem(claim), tactics(examples=[ample])).status == "undecided"
