"""Unscripted claims and expressions about matrices."""

import csv
from pathlib import Path

import pytest

from symreg import Model, SymregError, derive
from symreg.derivations.matrices.planner import claims
from symreg.derivations.matrices.planner.plans import Calculation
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
                "rearrange",
                "simplify",
                "use one denominator",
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
    proof = derive(r"\frac{\partial}{\partial b} \ln(b'b) = \frac{2b}{b'b}")
    assert [step.leap for step in proof.steps] == [True]
    assert "leap" in str(proof)


def test_a_wrong_plan_is_never_shown(monkeypatch):
    def wrong(planner, link):
        lines = [Line(-link.left, "a slip", object()), Line(link.right, "another", object())]
        return [Calculation(link.left, lines)]

    monkeypatch.setattr(claims, "plan", wrong)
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


def explained(claim, *given, errors="iid"):
    """The page of a solution that has no leap, in one line."""
    proof = derive(claim, Model("y ~ .", errors=errors), given=given)
    assert not any(step.leap for step in proof.steps)
    return " ".join(str(proof).split())


def test_a_limit_is_taken_one_sample_mean_at_a_time():
    page = explained(r"plim \hat\beta = \beta")
    assert "β + (X′X/n)⁻¹ (X′ε/n)" in page and "plim(X′ε/n) = E[xᵢ εᵢ]" in page
    assert "Holds where det(Q_{XX}) ≠ 0." in page and "X is fixed" not in page


def test_a_limit_law_states_the_exogeneity_that_was_given():
    page = explained(
        r"\sqrt{n}(b - \beta) \xrightarrow{d} N(0, \sigma^2 A^{-1} B (A')^{-1})",
        "b = (Z'X)^{-1} Z'y",
        r"plim \frac{Z'X}{n} = A",
        r"plim \frac{Z'Z}{n} = B",
        r"E[\epsilon | Z] = 0",
        r"Var(\epsilon | Z) = \sigma^2 I",
    )
    assert "Z′ε/√n →ᵈ N(0, σ² B)" in page and "variance σ² Iₙ, given Z" in page
    assert "given X" not in page and "| X" not in page


def test_a_limit_under_a_true_equation_whose_sizes_are_inferred():
    bias = r"E[x_i x_i']^{-1} E[x_i z_i'] \gamma"
    page = explained(rf"plim \hat\beta = \beta + {bias}", r"y = X\beta + Z\gamma + \epsilon")
    assert "plim(X′Z/n) = E[xᵢ zᵢ′]" in page


def test_a_ratio_is_built_from_a_normal_vector_and_the_law_of_the_residual_sum():
    wald = r"(R\hat\beta - r)'(R (X'X)^{-1} R')^{-1}(R\hat\beta - r)"
    given = (r"R \in \mathbb{R}^{q \times k}", r"R\beta = r")
    page = explained(rf"\frac{{{wald}}}{{q s^2}} \sim F_{{q, n-k}}", *given, errors="normal")
    assert "R β̂ − r ∼ N(0, σ² R (X′X)⁻¹ R′)" in page and "Cov(β̂, e) = 0" in page


@pytest.mark.parametrize(
    ("claim", "given", "shown"),
    [
        (r"\|y - Xb\|^2 \ge e'e", [], "= e + X (β̂ − b)"),
        (r"(a'b)^2 \le (a'a)(b'b)", [], "0 ≤ (a − t b)′(a − t b)"),
        (r"h_{ii} \ge 1/n", [], "Σⱼ (hᵢⱼ − 1/n)²"),
        (r"\bar R^2 \le R^2", [], "(k − 1) SSR/((n − k) SST)"),
        (
            r"Var(\hat\beta) \succeq Var(b)",
            [r"b = (X'X + \lambda I)^{-1} X'y", r"\lambda > 0"],
            "A⁻¹ (2 σ² λ Iₖ + σ² λ² (X′X)⁻¹) A⁻¹",
        ),
        (r"plim \frac{X'e}{n} = 0", [], "0 in every sample"),
        (r"Var(e) = \sigma^2 M", [], "and M is symmetric"),
        ("H = P_1 + P_2", ["X_1'X_2 = 0"], "M₁ X₂ = X₂, as X₁′X₂ = 0"),
        (
            r"\begin{bmatrix} A & 0 \\ C & D \end{bmatrix}^{-1} = "
            r"\begin{bmatrix} A^{-1} & 0 \\ -D^{-1} C A^{-1} & D^{-1} \end{bmatrix}",
            [],
            "one block at a time",
        ),
    ],
)
def test_the_page_shows_the_idea_of_the_proof(claim, given, shown):
    assert shown in explained(claim, *given)


@pytest.mark.parametrize("right", ["(X_2'M_1X_2)^{-1} X_2'", "((M_1X_2)'M_1X_2)^{-1} (M_1X_2)'"])
def test_a_theorem_does_not_build_on_itself(right):
    page = explained(rf"\hat\beta_2 = {right} M_1 y")
    assert "Builds on “The residuals” and “Projections”." in page and "Holds" not in page


def test_only_conditions_that_do_not_follow_are_listed():
    claim, gls = r"E[b] = \beta", "b = (X'WX)^{-1} X'Wy"
    assert derive(claim, given=[gls]).conditions == ("det(X′W X) ≠ 0",)
    assert derive(claim, given=[gls, r"W \succ 0"]).conditions == ("W ≻ 0",)
    assert derive(claim, given=[gls, r"W \succeq 0"]).conditions[-1] == "det(X′W X) ≠ 0"


def test_a_condition_is_not_repeated_with_a_name_written_out():
    given = ["W = X A", r"A \in \mathbb{R}^{k \times k}"]
    proof = derive(r"(W'W)^{-1} W'y = A^{-1} \hat\beta", given=given)
    assert proof.conditions == ("det(W′W) ≠ 0", "det(A) ≠ 0")


def test_a_limit_law_names_the_theorems_that_its_steps_use():
    law = r"\sqrt{n}(\hat\beta - \beta) \xrightarrow{d} N(0, \sigma^2 Q^{-1})"
    page = " ".join(explained(law, "Q = E[x_i x_i']").split())
    assert "the central limit theorem and Slutsky's theorem" in page and "delta method" not in page


def test_the_estimate_is_put_in_terms_of_the_errors_for_a_stated_reason():
    assert "β̂ = (X′X)⁻¹ X′y and y = X β + ε" in explained(r"plim \hat\beta = \beta")


@pytest.mark.parametrize(
    ("claim", "given", "shown", "hidden"),
    [
        ("(I - 2H)(I - 2H) = I", [], "H H = H", "the definition of H"),
        ("tr(M) = n - k", [], "the trace is cyclic", "a standard result"),
        (r"X_2'M_1X_2 \hat\beta_2 = X_2'M_1y", [], "M₁ X₁ = 0", "Lovell theorem ="),
        (r"y'y = \hat\beta'X'y + e'e", [], "multiply out", "collect terms"),
        (r"Var(Cy - \hat\beta) = Var(Cy) - Var(\hat\beta)", ["CX = I"], "each moment", "each side"),
        (
            r"Cov(\hat\beta_1, \hat\beta_2) = -\sigma^2 (X_1'X_1)^{-1} X_1'X_2 (X_2'M_1X_2)^{-1}",
            [],
            "β̂₁, estimated coefficients of X₁",
            "leap",
        ),
        (
            r"(X'X)^{-1} X'\Omega X (X'X)^{-1} \succeq (X'\Omega^{-1}X)^{-1}",
            [r"\Omega \succ 0"],
            "written as a square",
            "leap",
        ),
        (
            r"plim \hat\beta = \beta",
            [r"plim \frac{X'X}{n} = Q", r"plim \frac{X'\epsilon}{n} = 0"],
            "Proved from Slutsky's theorem.",
            "large numbers",
        ),
    ],
)
def test_the_page_has_the_idea_of_the_proof_and_no_detour(claim, given, shown, hidden):
    page = " ".join(str(derive(claim, "y ~ .", given=given)).split())
    assert shown in page and hidden not in page
