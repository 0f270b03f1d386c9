"""Whatever the searches offer, nothing false is proved and nothing true is refuted."""

import random
from contextlib import suppress
from fractions import Fraction

import pytest

from symreg.kernel.matrices import proof as steps
from symreg.kernel.matrices.evaluation import MatrixExample
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.matrices.proof import MatrixCertificate, Square
from symreg.kernel.matrices.ruling import prove, refute, rule_on_law
from symreg.kernel.matrices.terms import Determinant
from symreg.kernel.ring import Ring, Undecided
from symreg.kernel.terms import PI, N
from symreg.model.matrices import K
from symreg.model.specification import Model
from symreg.names.matrices import read_matrix_claim
from symreg.search.matrices.draft import Draft
from symreg.search.matrices.examples import Examples

FALSE = [
    ["H = I"],
    ["X C = I", "C X = I"],
    ["b = 0", r"b \in \mathbb{R}^k", r"a \in \mathbb{R}^n", "(a'y) b = 0"],
    [r"H \succeq I"],
    [r"H \succ 0"],
    [r"A B + B A \succeq 0", r"A \succ 0", r"B \succ 0"],
    [r"e'e > 0"],
    [r"\iota' y \ge 0"],
    [r"h_{ij} = 0"],
]


def problem(*sources, model="y ~ ."):
    claim = read_matrix_claim(sources, Model(model, "normal"))
    return MatrixProblem(claim.links[0], claim.setting, claim.given)


def lies(draft, rng):
    """Steps of every kind, with the claim's own parts in places where they do not belong."""
    algebra, gap, written = draft.algebra, draft.proof.gap, draft.written
    parts = [gap, -gap, algebra.identity(gap.rows), *draft.proof.form.forms.values()]
    parts += [algebra.scalar(part.value**-1) for part in parts if part.value]

    def word():
        return tuple(rng.randrange(len(algebra.letters)) for _ in range(rng.randint(0, 2)))

    def matrix():
        return written(rng.choice(parts))

    def bounds():
        return tuple(
            rng.randrange(-1, len(draft.proof.bounds) + 1) for _ in range(rng.randint(0, 2))
        )

    def square():
        return Square(Fraction(rng.choice([1, 1, -1, 0])), matrix(), bounds(), matrix())

    equation = rng.randrange(len(algebra.equations) + 1)
    return [
        steps.Multiply(word(), equation, word()),
        steps.Rotate(equation, rng.randint(-1, 2)),
        steps.Vanish(matrix()),
        steps.AddSquares((square(),)),
        steps.AddSquares((square(), square())),
        steps.TakeTrace(rng.randrange(9)),
        steps.CauchySchwarz(matrix(), matrix(), bounds()),
    ]


@pytest.mark.parametrize("sources", FALSE, ids=lambda sources: sources[0])
def test_no_steps_prove_what_is_false(sources):
    claim, rng, accepted = problem(*sources), random.Random(0), 0
    examples = Examples(claim)
    assert any(refute(claim, example) for example in examples)
    draft = Draft(claim, MatrixCertificate(8.0, True), Ring(256, 10**9))
    for _ in range(30):
        for step in lies(draft, rng):
            with suppress(Undecided, LookupError):
                accepted += draft.take(step)
    assert accepted >= 5
    assert prove(claim, draft.certificate, examples).status == "undecided"
    for step in lies(draft, rng):
        assert prove(claim, MatrixCertificate(8.0, True, (step,)), examples).status == "undecided"


def test_a_certificate_cannot_bring_a_column_of_ones():
    claim = problem(r"\iota' e = 0", model="y ~ 0 + .")
    certificate = MatrixCertificate(8.0, True, (steps.Multiply((), 0, ()),))
    assert prove(claim, certificate, Examples(claim)).status == "undecided"


@pytest.mark.parametrize("sources", [["M^{-1} M = I"], ["y = 0", "X'X = 0"]])
def test_what_holds_nowhere_has_no_witness(sources):
    claim, offered = problem(*sources), Examples(problem("H y = y"))
    assert prove(claim, MatrixCertificate(8.0, False), offered).status == "undecided"


@pytest.mark.parametrize(
    ("true", "other"),
    [
        (problem(r"\iota' e = 0"), problem("H y = y", model="y ~ 0 + .")),
        (
            problem("C y = C X \\beta + C \\epsilon + (C X - I) \\beta", "C X = I"),
            problem("C y = \\beta"),
        ),
    ],
)
def test_an_example_outside_the_hypotheses_refutes_nothing(true, other):
    offered = [*Examples(other), MatrixExample(())]
    assert len(offered) > 50
    assert not any(refute(true, example) for example in offered)


def numbers(*rows):
    return tuple(tuple(map(Fraction, row)) for row in rows)


def forged(claim, term, value):
    design = claim.setting.design
    honest = {design: numbers([1], [1]), design.rows: numbers([2]), design.columns: numbers([1])}
    return MatrixExample(tuple((honest | {term: value}).items()))


def test_an_example_cannot_choose_the_value_of_a_product():
    claim = problem("H H = H")
    assert refute(claim, forged(claim, claim.claim.left, numbers([0, 0], [0, 0]))) is None
    false = problem("H H = 2 H")
    assert refute(false, forged(false, N, numbers([2])))


def test_an_example_cannot_choose_a_determinant():
    claim = problem("M^{-1} M = I")
    witness = forged(claim, Determinant(claim.claim.left.factors[1]), numbers([1]))
    assert prove(claim, MatrixCertificate(2.0, False), [witness]).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "term", "value"),
    [("n > 0", N, -1), (r"n \ge 1", N, "1/2"), (r"\pi > 3", PI, 3), (r"n \ge k", K, 3)],
)
def test_an_example_cannot_choose_what_no_size_or_constant_is(claim, term, value):
    claim = problem(claim)
    assert refute(claim, forged(claim, term, numbers([value]))) is None


def test_a_law_needs_its_premises_proved():
    claim = problem(r"e'e / \sigma^2 \sim \chi^2_n")
    ruling = rule_on_law(claim, lambda _: MatrixCertificate(8.0, True), Examples)
    assert ruling.status == "refuted"
