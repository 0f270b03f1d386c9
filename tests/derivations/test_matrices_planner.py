"""Unscripted claims and expressions about matrices."""

import csv
from pathlib import Path

import pytest

from symreg import Model, SymregError, derive
from symreg.derivations.matrices.planner.plans import Calculation, Planner
from symreg.derivations.matrices.planner.search import Line
from symreg.derivations.matrices.suppositions import MatrixSuppositions
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import shape
from symreg.kernel.terms import Moment, Name, Named, Symbol, rewrite
from symreg.notation.unicode import unicode
from symreg.report.terminal import plain_text
from symreg.verification.matrix_verdict import ruling

with (Path(__file__).parent.parent / "verification" / "matrix_claims.tsv").open() as file:
    ROWS = [row for row in csv.DictReader(file, delimiter="\t") if row["truth"] == "true"]


def opaque(relation):
    """With a new letter for each name, moment and inverse."""
    letters = {}

    def letter(part):
        is_inverse = hasattr(part, "exponent") and m.as_rational(part.exponent) == -1
        if not (isinstance(part, Named | Moment | m.Matrix) or is_inverse):
            return None
        name = Name("U", sub=str(len(letters)))
        is_number = shape(part) == shape(Symbol(name))
        return letters.setdefault(part, Symbol(name) if is_number else m.Matrix(name, *shape(part)))

    return relation.map(lambda side: rewrite(side, letter))


def test_the_standard_claims_are_explained_in_few_steps_and_algebra_is_only_algebra():
    short, algebra = 0, 0
    plain = MatrixSuppositions(Model("y ~ ."), ()).context()
    for row in ROWS:
        given = [each.strip() for each in row["given"].split(";;") if each]
        proof = derive(row["claim"], Model(row["model"], errors=row["errors"]), given=given)
        assert not any(step.leap for step in proof.steps), row["claim"]
        short += len(proof.steps) <= 12
        for step in proof.steps:
            is_algebra = plain_text(step.reason) in (
                "multiply out",
                "collect terms",
                "take out common factors",
            )
            if is_algebra and "∂" not in unicode(step.relation):
                algebra += 1
                assert ruling(opaque(step.relation), plain).status == "proved", step
    assert short >= 0.9 * len(ROWS) and algebra >= 20


@pytest.mark.parametrize(
    ("expression", "form"),
    [
        (r"Var(\hat y)", "σ² H"),
        (r"Cov(\hat\beta, y)", "σ² (X′X)⁻¹ X′"),
        (r"E[y'My]", "(n − k) σ²"),
        (r"\hat\beta", "(X′X)⁻¹ X′y"),
        ("e'e", "y′M y"),
        ("tr(H M + H)", "k"),
        ("X'X", "X′X"),
    ],
)
def test_closed_forms(expression, form):
    assert unicode(derive(expression).conclusions[0].relation.right) == form


def test_a_result_of_the_catalogue_is_derived_and_not_quoted():
    proof = derive(r"Var(\hat\beta) = \sigma^2 (X'X)^{-1}")
    assert len(proof.steps) > 2 and "variances" not in proof.sources
    assert "variances" in derive(r"Var(a'\hat\beta) = \sigma^2 a'(X'X)^{-1}a").sources


def test_a_step_without_an_explanation_is_marked_as_a_leap():
    proof = derive(r"(a'b)^2 \le (a'a)(b'b)")
    assert [step.leap for step in proof.steps] == [True]
    assert "leap" in str(proof)


def test_a_wrong_plan_is_never_shown(monkeypatch):
    def wrong(self, link):
        lines = [Line(-link.left, "a slip", object()), Line(link.right, "another", object())]
        return [Calculation(link.left, lines)]

    monkeypatch.setattr(Planner, "plan", wrong)
    proof = derive("H'H = H")
    assert [step.leap for step in proof.steps] == [True] and "slip" not in str(proof)


def test_a_law_is_reached_through_the_premises_of_its_theorem():
    proof = derive(r"e'e / \sigma^2 \sim \chi^2_{n-k}", Model("y ~ .", errors="normal"))
    assert not any(step.leap for step in proof.steps)
    assert "tr(M) = n − k" in [unicode(step.relation) for step in proof.steps]
    assert [theorem.name for theorem in proof.proved_from] == ["Cochran's theorem"]


def test_a_false_claim_raises_with_its_counterexample():
    with pytest.raises(SymregError, match=r"X = \["):
        derive(r"Var(\hat\beta) = \sigma^2 X'X")


def test_a_limit_is_one_checked_leap_from_a_theorem():
    proof = derive(r"plim \hat\beta = \beta")
    assert [step.leap for step in proof.steps] == [True] and proof.proved_from
