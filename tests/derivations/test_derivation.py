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
