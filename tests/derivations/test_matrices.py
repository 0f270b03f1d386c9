"""The builder and the catalogue in matrix form."""

import subprocess

import numpy as np
import pytest
import sympy

import symreg
from symreg import Model, SymregError, derive
from symreg.derivations.matrices import catalogue
from symreg.derivations.matrices.derivation import MatrixDerivation
from symreg.derivations.matrices.gradient import gradient_of_squares
from symreg.derivations.steps import StepError
from symreg.notation.unicode import unicode

n, k = sympy.symbols("n k")
X, y = sympy.MatrixSymbol("X", n, k), sympy.MatrixSymbol("y", n, 1)


@pytest.fixture(scope="module")
def handout():
    return derive("all", "y ~ .")


def test_a_false_step_is_refused_with_matrices_and_leaves_no_trace():
    proof = symreg.Derivation("t", "y ~ .").start("e").step("My")
    before = str(proof)
    with pytest.raises(StepError, match=r"(?s)step 2 \(slip\) is false.*X = \["):
        proof.step("Hy", "slip")
    assert str(proof) == before
    assert unicode(proof.step(r"M \epsilon").conclusions[0].relation) == "e = M ε"


def test_a_letter_keeps_its_shape_along_a_chain():
    proof = symreg.Derivation("t", "y ~ .").start("A").step("(A')'")
    with pytest.raises(SymregError, match="×"):
        proof.step("A + A' - A'")


def test_zero_and_the_identity_take_their_shapes_from_the_line_before():
    proof = symreg.Derivation("t", "y ~ .").start("(X'X)^{-1} X'X").step("I")
    assert unicode(proof.steps[0].relation.right) == "Iₖ"
    assert proof.start("MX").step("0").result.rhs.shape == proof.result.lhs.shape


def test_a_step_with_a_relation_in_it_is_refused():
    with pytest.raises(SymregError, match="without a relation"):
        symreg.Derivation("t", "y ~ .").start("HH").step("H = H'")


def test_hypotheses_hold_only_while_they_are_supposed():
    proof = symreg.Derivation("t", "y ~ .")
    with proof.supposing("CX = I"):
        proof.start(r"CX \beta").step(r"\beta")
    with pytest.raises(StepError, match="false"):
        proof.start(r"CX \beta").step(r"\beta")


def test_sympy_goes_in_and_comes_out():
    proof = symreg.Derivation("t", "y ~ .").start(r"X'X \hat\beta").step(X.T * y)
    draw = np.random.default_rng(0)
    data = {"X": draw.normal(size=(6, 3)), "y": draw.normal(size=(6, 1))}
    for side in proof.result.args:
        letters = sorted(side.atoms(sympy.MatrixSymbol), key=str)
        value = sympy.lambdify(letters, side)(*(data[each.name] for each in letters))
        assert value == pytest.approx(data["X"].T @ data["y"])


def test_a_moment_of_a_vector_comes_out_as_a_matrix_symbol():
    result = derive("variances", "y ~ .").result
    assert isinstance(result.lhs, sympy.MatrixSymbol)
    assert result.lhs.shape == result.rhs.shape


def test_the_gradient_is_sympys_and_the_kernel_checks_it(monkeypatch):
    wrong = gradient_of_squares() + X.T * y
    monkeypatch.setattr("symreg.derivations.matrices.gradient.gradient_of_squares", lambda: wrong)
    with pytest.raises(StepError, match="false"):
        derive("normal-equations", "y ~ .")


def test_every_section_is_stated_explained_and_interpreted(handout):
    assert [section.name for section in handout.used] == list(catalogue.TOPICS)
    for section in handout.used:
        text = str(section)
        assert section.conclusions and "$" not in text and "@" not in text, section.name
        assert text.index("Result.") < text.index("Proof.") < text.index("Meaning.")
        assert all(step.reason and not step.leap for step in section.steps), section.name
        assert section.sources.keys() <= section.known.keys(), section.name


def test_a_limit_is_cited_and_never_proved(handout):
    assert not [step for step in handout.steps if step.relation.operator == "→d"]
    section = next(each for each in handout.used if each.name == "two-stage-least-squares")
    assert section.cited and "Cited, not proved" in str(section)


def test_the_cited_limit_law_of_two_stage_least_squares_holds_in_a_simulation():
    draw, rows, first_stage = np.random.default_rng(1), 400, np.array([[1.0], [0.5]])
    z, v = draw.normal(size=(2000, rows, 2)), draw.normal(size=(2000, rows, 1))
    x, error = z @ first_stage + v, 0.6 * v + 0.8 * draw.normal(size=v.shape)
    fitted = z @ np.linalg.solve(z.swapaxes(1, 2) @ z, z.swapaxes(1, 2) @ x)
    scaled = np.sqrt(rows) * (fitted * error).sum(axis=1) / (fitted**2).sum(axis=1)
    assert scaled.var() == pytest.approx(1 / (first_stage.T @ first_stage).item(), rel=0.1)


def test_the_handout_has_no_overfull_line(handout, pdflatex, tmp_path):
    handout.save(tmp_path / "handout.tex")
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "handout.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert b"Overfull" not in run.stdout
    assert "(U+" not in (tmp_path / "handout.tex").read_text("utf-8")


def test_many_named_regressors_get_the_matrix_form():
    assert "5 columns" in str(derive("variances", "y ~ a + b + c + d"))
    assert not isinstance(derive("normal-equations", "y ~ a + b + c"), MatrixDerivation)
    assert not isinstance(derive(r"Var(\hat\beta_1)"), MatrixDerivation)


def test_the_fitted_values_without_an_index_are_a_vector_unless_a_regressor_is_named():
    assert isinstance(derive(r"Var(\hat y)"), MatrixDerivation)
    assert not isinstance(derive(r"Var(\hat y)", "y ~ x"), MatrixDerivation)
    assert not isinstance(derive(r"Var(\hat y_i)"), MatrixDerivation)
    assert not isinstance(derive(r"Cov(\hat y, x)"), MatrixDerivation)


@pytest.mark.parametrize("name", ["sst-decomposition", "r-squared", "explained-sum", "f-test"])
def test_results_about_sums_of_squares_hold_without_an_intercept(name):
    assert "ȳ" not in str(derive(name, "y ~ 0 + ."))


@pytest.mark.parametrize(
    ("name", "model", "cause"),
    [
        ("line-through-means", Model("y ~ 0 + ."), "an intercept"),
        ("variances", Model("y ~ .", errors="heteroskedastic"), "equal error variances"),
        ("variances", Model("y ~ .", weights="w"), "generalised-least-squares"),
        ("correlation-test", Model("y ~ ."), "named regressors"),
    ],
)
def test_a_result_with_no_meaning_is_refused(name, model, cause):
    with pytest.raises(SymregError, match=cause):
        derive(name, model)


def test_every_result_has_its_json(handout):
    results = handout.as_json()["derivations"]
    assert [each["name"] for each in results] == [each.name for each in handout.used]
    assert all(each["steps"] or each["cited"] for each in results)


def test_the_json_of_a_solution_has_its_shapes():
    found = derive("(A B)' = B' A'", "y ~ .").as_json()
    assert found["setup"][0].startswith("Shapes: ")
    assert found["results"][0]["text"] == "(A B)′ = B′A′"
