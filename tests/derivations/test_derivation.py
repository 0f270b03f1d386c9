import json

import pytest
import sympy

from symreg import Derivation, Model, SymregError
from symreg.derivations.steps import StepError, combined


def test_a_chain_in_latex_gives_its_steps_and_result():
    proof = Derivation("Deviations add up to zero")
    proof.start(r"\sum (x_i - \bar x)").step(r"\sum x_i - n \bar x", "term by term").step("0")
    assert [step.reason for step in proof.steps] == ["term by term", ""]
    assert isinstance(proof.result, sympy.Eq)
    assert proof.result.rhs == 0
    assert proof.assumptions == proof.conditions == ()
    assert "term by term" in str(proof)


def test_steps_may_be_sympy():
    a, b = sympy.symbols("a b")
    proof = Derivation().start((a + b) ** 2).step(a**2 + 2 * a * b + b**2)
    proof.step(4 * a * b, "a square is not negative", ">=")
    assert proof.result == sympy.Ge((a + b) ** 2, 4 * a * b, evaluate=False)


def test_one_hypothesis_needs_no_list():
    a = sympy.Symbol("a")
    assert Derivation(given=a > 0).start(abs(a)).step(a).conditions == ("a > 0",)


def test_a_false_step_names_itself_and_a_counterexample_and_changes_nothing():
    proof = Derivation().start("SST").step("SSE + SSR", "decomposition")
    before = str(proof)
    with pytest.raises(StepError, match=r"step 2 \(a slip\) is false.*\n.*for x = \(.*left side"):
        proof.step("SSE - SSR", "a slip")
    assert str(proof) == before
    assert len(proof.step("SSR + SSE").steps) == 2


def test_an_undecided_step_raises():
    with pytest.raises(StepError, match="step 1 is undecided"):
        Derivation(given=["a = 1", "a = 2"]).start("a").step("3")


def test_assumptions_and_conditions_come_from_the_kernel():
    mean = Derivation().start(r"E[\hat\beta_1]").step(r"\beta_1")
    variance = Derivation().start(r"Var(\hat\beta_1)").step(r"\frac{\sigma^2}{S_{xx}}")
    assert len(mean.assumptions) == 1
    assert "mean zero" in mean.assumptions[0]
    assert "the errors have equal variances" in variance.assumptions
    assert mean.conditions == ("S_xx ≠ 0",)


def test_using_a_result_takes_on_its_assumptions():
    model = Model(errors="normal")
    lemma = Derivation("A lemma", model).start(r"E[\epsilon_i^4]").step(r"3 \sigma^4")
    proof = Derivation().start("a + a").step("2 a")
    proof.use(lemma)
    assert "the errors are normal" in proof.assumptions
    assert "Builds on A lemma" in str(proof)


def test_a_hypothesis_lasts_for_its_block_and_stays_with_the_conclusion():
    proof = Derivation()
    with proof.supposing(r"\bar x = 0"):
        proof.start(r"\hat\beta_0").step(r"\bar y")
    proof.step(r"\frac{\sum y_i}{n}")
    assert "x̄ = 0" in proof.conditions
    assert "x̄ = 0" in str(proof).split("Proved")[1]
    with pytest.raises(StepError, match="false"):
        proof.start(r"\hat\beta_0").step(r"\bar y")


@pytest.mark.parametrize(
    ("operators", "expected"),
    [(["=", "="], "="), (["=", "<=", "<="], "<="), ([">=", ">", "="], ">"), (["=", "!="], "!=")],
)
def test_relations_combine_along_a_chain(operators, expected):
    assert combined(operators) == expected


@pytest.mark.parametrize("operators", [["<=", ">="], ["!=", "!="], ["<", "!="]])
def test_a_chain_that_says_nothing_of_its_ends_is_refused(operators):
    with pytest.raises(StepError, match="start a new chain"):
        combined(operators)


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda proof: proof.step("a"), "call start"),
        (lambda proof: proof.start("a").step("a", relation="=="), "choose one of"),
        (lambda proof: proof.conclude(), "add a step"),
        (lambda proof: proof.result, "no result yet"),
        (lambda proof: proof.start("a").step("a", 3), "words"),
        (lambda proof: proof.refute("SST = SSE + SSR"), "it is proved"),
    ],
)
def test_misuse_is_explained(misuse, message):
    with pytest.raises(SymregError, match=message):
        misuse(Derivation())


def test_a_counterexample_is_shown_and_is_no_step():
    proof = Derivation(model="y ~ 0 + x").refute(r"\sum e_i = 0")
    assert "Counterexample" in str(proof)
    assert proof.steps == []


def test_json_is_plain_data():
    proof = Derivation("Title").start("SST").step("SSE + SSR", "why")
    data = json.loads(json.dumps(proof.as_json()))
    assert data["steps"][0]["text"] == data["results"][0]["text"] == "SST = SSE + SSR"
    assert data["steps"][0]["reason"] == "why"


def test_a_leap_is_marked_on_the_page_and_in_the_json():
    proof = Derivation().start("SST").step("SSE + SSR", leap=True).step("SSR + SSE", "swap")
    assert [step.leap for step in proof.steps] == [True, False]
    assert [step["leap"] for step in proof.as_json()["steps"]] == [True, False]
    assert str(proof).count("leap: checked, but not explained") == 1
    with pytest.raises(StepError, match="false"):
        proof.step("SSR", leap=True)


def test_a_law_is_proved_from_its_theorem_and_can_be_rewritten():
    proof = Derivation(model=Model(errors="normal")).start(r"\hat\beta_1")
    proof.step(r"N(E[\hat\beta_1], Var(\hat\beta_1))", relation="∼")
    proof.step(r"N(\beta_1, \sigma^2 / S_{xx})", "put in both")
    assert proof.conclusions[0].relation == proof.steps[-1].relation
    assert [theorem.name for theorem in proof.theorems] == ["the law of normal combinations"]
    assert "Proved from the law of normal combinations" in str(proof)
    with pytest.raises(StepError, match="false"):
        proof.step(r"N(\beta_1, \sigma^2)")
    with pytest.raises(StepError, match="only = can follow"):
        proof.step("0", relation=">=")


def test_a_law_that_needs_normal_errors_is_refused_without_them():
    with pytest.raises(StepError, match="false"):
        Derivation().start(r"\hat\beta_1").step(r"N(\beta_1, \sigma^2 / S_{xx})", relation="∼")


def test_a_factor_before_a_law_is_not_dropped():
    proof = Derivation(model=Model(errors="normal")).start(r"SSR / \sigma^2")
    with pytest.raises(SymregError, match="distribution alone"):
        proof.step(r"\sigma^2 \chi^2_{n-2}", relation="∼")


def test_a_limit_law_is_proved_from_the_central_limit_theorem():
    proof = Derivation().start(r"\sqrt{n} (\hat\beta_1 - \beta_1)")
    proof.step(r"N(0, \sigma^2 / Var(x))", relation="→d")
    assert any("central limit" in theorem.name for theorem in proof.proved_from)
    assert "central limit" in str(proof).split("Proved from")[1]
    assert "xrightarrow" in proof.latex()


def test_hypotheses_define_estimators():
    proof = Derivation(given=r"\tilde\beta_1 = \frac{y_n - y_1}{x_n - x_1}")
    proof.start(r"E[\tilde\beta_1]").step(r"\beta_1", r"$\tilde\beta_1$ is unbiased")
    assert "$" not in str(proof)


def test_a_true_equation_lasts_for_its_block_and_is_printed_with_its_constants():
    proof = Derivation()
    with proof.supposing(r"y_i = \beta_0 + \beta_1 x_i + \gamma z_i + \epsilon_i"):
        proof.start(r"E[\hat\beta_1]").step(r"\beta_1 + \gamma S_{xz} / S_{xx}")
    proof.start(r"E[\hat\beta_1]").step(r"\beta_1")
    page = " ".join(str(proof).split())
    assert "The data follow yᵢ = β₀ + β₁ xᵢ + γ zᵢ + εᵢ" in page
    assert "The data follow yᵢ = β₀ + β₁ xᵢ + εᵢ" in page
    assert "Constants: γ." in page


def test_a_stated_moment_replaces_its_default():
    proof = Derivation(given=r"E[\epsilon_i] = a").start(r"E[\hat\beta_0]")
    with pytest.raises(StepError, match="false"):
        proof.step(r"\beta_0")
    assert proof.step(r"\beta_0 + a").assumptions == ("the errors have the stated mean",)


def test_a_model_may_have_instruments():
    proof = Derivation(model="y ~ x | z").start(r"\hat\beta_1").step("S_{zy} / S_{zx}")
    assert "with zᵢ as an instrument" in str(proof)


def test_formulas_in_prose_are_typeset_and_other_dollars_stay_text():
    proof = Derivation().say(r"So $0 \le R^2 \le 1$, at $5 or $6, but not $\input{f}$.")
    assert r"So 0 ≤ R² ≤ 1, at $5 or $6, but not $\input{f}$." in str(proof)
    assert r"\input{f}" not in proof.latex()


def test_a_statement_lists_what_is_concluded_beneath_it_with_any_later_hypothesis():
    proof = Derivation().state("Two facts.").start("SST").step("SSE + SSR").conclude()
    with proof.supposing(r"\bar x = 0"):
        proof.start(r"\hat\beta_0").step(r"\bar y").conclude()
    proof.interpret("That is all.").start("SST - SSR").step("SSE", ("so", proof.refer("SST")))
    statement, rest = str(proof.conclude()).split("Proof.")
    assert "SST = SSE + SSR   (1)" in statement
    assert "if x̄ = 0  (2)" in statement
    assert "(3)" not in statement + rest
    assert "so (eq. 1)" in rest


def test_the_glossary_does_not_define_the_error_by_a_line_that_is_not_true():
    proof = Derivation(given=[r"y_i = \beta_0 + \beta_1 w_i + u_i"])
    proof.start("y_i - u_i").step(r"\beta_0 + \beta_1 w_i")
    assert "Notation: εᵢ, error." in str(proof)


def test_the_glossary_gives_no_formula_that_needs_the_kernels_own_terms():
    new = Derivation().start("y_0 - \\epsilon_0").step(r"\beta_0 + \beta_1 x_0")
    assert "ε₀, error at a new point" in " ".join(str(new).split())
    blocks = Derivation(model="y ~ .").start(r"X \hat\beta")
    assert "; 0]" not in str(blocks.step(r"X_1 \hat\beta_1 + X_2 \hat\beta_2"))
