"""Solutions of claims. SymPy, which shares nothing with the planner, checks what is algebra."""

import csv
import re
from functools import cache
from pathlib import Path

import pytest
import sympy

import symreg
from symreg.derivations.api import UnprovedError
from symreg.derivations.planner import search
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.facts import Facts
from symreg.derivations.planner.inequalities import Comparison
from symreg.derivations.planner.plans import Calculation, Line
from symreg.derivations.planner.solution import Solution
from symreg.kernel import terms as t
from symreg.kernel.theorems import DELTA_METHOD, LARGE_NUMBERS
from symreg.model.regression import regression
from symreg.names import read_claim, read_term
from symreg.notation.unicode import unicode
from symreg.report.terminal import plain_text
from symreg.verification.setups import build

ENDPOINTS = [r"b = \frac{y_n - y_1}{x_n - x_1}"]
MISMEASURED = [r"y_i = \beta_0 + \beta_1 w_i + u_i", "x_i = w_i + v_i"]
MISMEASURED += ["Cov(w, v) = 0", "Cov(v, u) = 0"]
GROUPS = [r"x_i \in \{0, 1\}", r"n_1 = \sum x_i", "n_0 = n - n_1"]
GROUPS += [r"\bar y_1 = \frac{\sum x_i y_i}{n_1}", r"\bar y_0 = \frac{\sum (1 - x_i) y_i}{n_0}"]
NOISY = ["y_i = w_i + v_i", r"w_i = \beta_0 + \beta_1 x_i + u_i", "Cov(x, v) = 0"]
OMITTED = [r"y_i = \beta_0 + \beta_1 x_i + \beta_2 z_i + u_i", "S_{xz} = 0"]
EQUICORRELATED = [r"Cov(u_i, u_j) = \rho \sigma^2", r"i \ne j"]
SLOPE_T = [r"t = \hat\beta_1 / SE(\hat\beta_1)"]
ROOT, TENDS = r"\sqrt{n} ", r" \xrightarrow{d} N(0, "
NORMAL, UNEQUAL = symreg.Model(errors="normal"), symreg.Model(errors="heteroskedastic")
with (Path(__file__).parents[1] / "verification" / "claims.tsv").open(encoding="utf-8") as file:
    TRUE = [row for row in csv.DictReader(file, delimiter="\t") if row["truth"] == "true"]


@cache
def solved(place):
    row = TRUE[place]
    options = {"weights": "w"} if row["errors"] == "weighted" else {"errors": row["errors"]}
    return symreg.derive(row["claim"], symreg.Model(row["model"], **options))


def reasons(proof):
    return " | ".join(plain_text(step.reason) for step in proof.steps)


def opaque(term, bound=()):
    """As SymPy, in which each name, sum and moment is an unknown function of what it shows."""
    match term:
        case t.Number(value):
            return sympy.Rational(str(value))
        case t.Add() | t.Mul() | t.Neg() | t.Div() | t.Pow() | t.Call():
            parts = [opaque(child, bound) for child in term.children]
            functions = {"sqrt": sympy.sqrt, "abs": sympy.Abs, "ln": sympy.log, "exp": sympy.exp}
            operations = {t.Add: sympy.Add, t.Mul: sympy.Mul, t.Pow: sympy.Pow}
            operations |= {t.Neg: lambda a: -a, t.Div: lambda a, b: a / b}
            return (operations.get(type(term)) or functions[term.function])(*parts)
        case t.Fold(index, body, lower, upper, skip):
            summand = opaque(
                t.substitute(body, {index: t.Index(f"m{len(bound)}")}), (*bound, index)
            )
            name = f"{type(term).__name__}{sympy.expand(summand), lower, upper, skip}"
        case t.Named(name=t.Name("S"), args=(a, b)):
            name = f"S{term.name.sup}{sorted(map(unicode, (a, b)))}"
        case _:
            name = unicode(term)
    return sympy.Symbol(name, positive=True)


def is_algebra(relation):
    gap = opaque(relation.left) - opaque(relation.right)
    # Large enough for n − 2, and otherwise below 1. Roots of negative numbers cancel or fail alike.
    letters = sorted(gap.free_symbols, key=str)
    for shift in (3, 7):
        point = {
            s: 17 if s.name == "n" else sympy.Rational(k + 2, k + shift)
            for k, s in enumerate(letters)
        }
        sides = [abs(sympy.N(opaque(side).subs(point), 30)) for side in relation.sides]
        has_roots = any(isinstance(part, t.Call) for part in t.walk(*relation.sides, stop=t.Named))
        if abs(sides[0] - sides[1] if has_roots else sympy.N(gap.subs(point), 30)) > 1e-20:
            return False
    return True


def test_the_oracle_tells_algebra_from_what_is_true_of_sums():
    model = regression(symreg.Model())
    assert is_algebra(*read_claim(r"(S_{xy} + n)^2 - n^2 = S_{xy} (S_{yx} + 2 n)", model))
    assert not is_algebra(*read_claim(r"\sum (x_i - \bar x) = 0", model))
    assert not is_algebra(*read_claim(r"\hat\beta_1 S_{xx} = S_{xy}", model))


def test_each_algebra_step_holds_with_its_atoms_opaque():
    steps = [step for place in range(len(TRUE)) for step in solved(place).steps]
    algebra = [s for s in steps if plain_text(s.reason).startswith(("simplify", "rearrange"))]
    assert len(algebra) >= 20
    assert [step for step in algebra if not is_algebra(step.relation)] == []


def test_most_claims_are_explained_briefly():
    proofs = [solved(place) for place in range(len(TRUE))]
    explained = [proof for proof in proofs if not any(step.leap for step in proof.steps)]
    assert len(explained) >= 0.85 * len(proofs)
    assert sum(len(proof.steps) <= 12 for proof in explained) >= 0.75 * len(proofs)


@pytest.mark.parametrize(
    ("claim", "model", "given", "words"),
    [
        (r"Var(b) \ge Var(\hat\beta_1)", None, ENDPOINTS, "a variance is not negative"),
        (r"Var(b) = 2 \sigma^2 / (x_n - x_1)^2", None, ENDPOINTS, "uncorrelated"),
        (r"SSR \le \sum (y_i - a - b x_i)^2", None, [], "the normal equations"),
        (r"plim \hat\beta_1 = \beta_1", None, [], "the law of large numbers"),
        (r"\hat\beta_1 \sim N(\beta_1, \sigma^2 / S_{xx})", NORMAL, [], "normal variables"),
        (r"SSR / \sigma^2 \sim \chi^2_{n-2}", NORMAL, [], "idempotent"),
        (r"\sum_{i=2}^n (x_i - x_{i-1}) = x_n - x_1", None, [], "shift the index"),
        (r"\sum i^2 = n (n + 1) (2 n + 1) / 6", None, [], "telescopes"),
        (r"\hat\beta_1 = \bar y_1 - \bar y_0", None, GROUPS, "xᵢ² = xᵢ"),
        (r"t = r \sqrt{n-2} / \sqrt{1-r^2}", None, SLOPE_T, "the slope and the correlation"),
        (r"2 \sum x_i y_i \le \sum x_i^2 + \sum y_i^2", None, [], "write as one sum"),
        (r"DW \le 4", None, [], "(eᵢ − eᵢ₋₁)² ≤ 2 eᵢ² + 2 eᵢ₋₁²"),
        (r"E[\tilde\sigma^2] < \sigma^2", None, [], "2 σ²/n > 0"),
        (r"plim \hat\beta_1 \ne \beta_1", None, [r"Cov(x, u) \ne 0"], "≠ 0 (given)"),
        (r"\hat\beta_0 = \bar y", None, [r"\sum x_i = 0"], "x̄ = 0 (since Σᵢ xᵢ = 0)"),
        (r"\hat\beta_1[y ~ v] = \hat\beta_1", None, ["v_i = x_i + c"], "vᵢ − v̄ = xᵢ − x̄"),
        (r"E[SSR] = \sum (1 - h_{ii}) \sigma_i^2", UNEQUAL, [], "orthogonal to the residuals"),
        (r"Var(SSR) = 2 (n - 2) \sigma^4", NORMAL, [], "twice its degrees of freedom"),
        (r"\bar x_{(i)} = \frac{n \bar x - x_i}{n - 1}", None, [], "take one observation out"),
        (r"Var(y_0 - \hat y_0) > Var(\hat y_0)", None, [], "independent of the sample"),
    ],
)
def test_each_kind_of_claim_is_explained_and_concluded_as_asked(claim, model, given, words):
    proof = symreg.derive(claim, model, given=given)
    assert not any(step.leap for step in proof.steps)
    assert words in reasons(proof)
    assert "δ" not in str(proof)
    assert plain_text(proof.title) == f"Show that {unicode(proof.conclusions[-1].relation)}"


@pytest.mark.parametrize(
    ("claim", "model", "given", "shown"),
    [
        (r"Var(\bar u) = \sigma^2 (1 + (n - 1) \rho) / n", None, EQUICORRELATED, "Σ_{j ≠ i} ρ σ²"),
        (r"Var(\hat\beta_1) = \sigma^2 (1 - \rho) / S_{xx}", None, EQUICORRELATED, "Σ_{j ≠ i}"),
        (
            r"Var(\sum (y_i / x_i)) = n \sigma^2",
            None,
            [r"Var(u_i) = \sigma^2 x_i^2"],
            "Σᵢ (1/xᵢ²) σ² xᵢ²",
        ),
        (
            r"Var(\hat\beta_1) = \sigma^2 / (n \bar x (1 - \bar x))",
            None,
            GROUPS[:1],
            "Σᵢ xᵢ² = n x̄",
        ),
        (
            r"Cov(u_1, \bar u) = \sigma^2 (1 + (n - 1) \rho) / n",
            None,
            EQUICORRELATED,
            "σ² for i ≠ j",
        ),
        ("SST = SSE + SSR", None, [], "Σᵢ ((ŷᵢ − ȳ) + eᵢ)²"),
        (r"\sum \hat y_i (y_i - \bar y) = SSE", None, [], "= β̂₁ S_xy Σᵢ (yᵢ − ȳ) = 0"),
        (r"E[\hat\beta_0] = \beta_0 + \beta_2 \bar z", None, OMITTED, "(omitted-variable bias)"),
        (r"\hat\beta_0 = \bar y_0", None, GROUPS, "Σᵢ yᵢ = n β̂₀ + β̂₁ Σᵢ xᵢ"),
        (
            r"SSE = \hat\beta_1 S_{xy} + \hat\beta_2 S_{zy}",
            "y ~ x + z",
            [],
            "+ β̂₂ (β̂₁ S_xz + β̂₂ S_zz)",
        ),
        (r"E[\sum (u_i - \bar u)^2] = (n - 1) \sigma^2", None, [], "ε̄ has mean zero"),
        (
            r"E[(\hat\beta_1 - a)^2] = \sigma^2 / S_{xx} + (\beta_1 - a)^2",
            None,
            [],
            "Var(β̂₁) + (E[β̂₁] − a)²",
        ),
        (r"\sum_i \sum_j (x_i - x_j)^2 = 2 n S_{xx}", None, [], "sum over both indices"),
        (
            r"Var(\hat\beta_1) = \sigma^2 / (S_{xx} (1 - r_{xz}^2))",
            "y ~ x + z",
            [],
            "= σ²/(S_xx − S_xz²/S_zz)",
        ),
        (r"\hat\beta_1 = s_{xy} / s_x^2", None, [], "= S_xy/S_xx simplify"),
        (r"Corr(\bar y, y_1) = 1 / \sqrt{n}", None, [], "definition of Corr(ȳ, y₁)"),
        (
            r"(\bar y - \beta_0) / (s_y / \sqrt{n}) \sim t_{n-1}",
            symreg.Model("y ~ 1", "normal"),
            [],
            "SSR = S_yy",
        ),
        (
            ROOT + r"(\hat\beta_0 - \beta_0)" + TENDS + r"\sigma^2 E[x^2] / Var(x))",
            None,
            [],
            "n x̄ (xᵢ − x̄)/S_xx) εᵢ)/√n",
        ),
        (
            ROOT
            + r"(\hat\beta_1 - \beta_1)"
            + TENDS
            + r"\sigma^2 / (Var(x) - Cov(x, z)^2 / Var(z)))",
            "y ~ x + z",
            [],
            "/(SSR[x ~ z]/n)",
        ),
        (
            ROOT + r"(\hat\beta_1^2 - \beta_1^2)" + TENDS + r"4 \beta_1^2 \sigma^2 / Var(x))",
            None,
            [],
            "= 2 β₁ differentiate",
        ),
        (r"\hat\beta_0[y ~ w] = \hat\beta_0", None, ["w_i = c x_i"], "= β̂₁/c definition of β̂₁ (1)"),
        (r"\hat\beta_1[y ~ 0 + x] = \bar y_1", None, GROUPS, "/(Σᵢ xᵢ) xᵢ² = xᵢ (given)"),
        (r"\hat\beta_1 = \hat\beta_1[y ~ x]", "y ~ x | z", ["z_i = c x_i"], "= c S_xy/(c S_xx)"),
        (r"Var(\hat\beta_1) \ge 4 \sigma^2 / n", None, GROUPS[:1], "is a share"),
        (
            r"Var(\hat\beta_0 + \hat\beta_1 \bar x) = \sigma^2 / n",
            None,
            [],
            "= Var(ȳ) cancel terms",
        ),
        (r"\frac{\partial^2}{\partial b^2} \sum (y_i - b x_i)^2 \ge 0", None, [], "= Σᵢ 2 xᵢ²"),
        (r"E[(y - a - b x)^2] \ge \sigma^2", None, [], "a square is not negative"),
        (r"plim \hat\beta_1 = \beta_1", None, NOISY, "Cov(x, w + v)"),
        (
            r"Var((u_n - u_1) / (n - 1)) = 2 \sigma^2 (1 - \rho) / (n - 1)^2",
            None,
            EQUICORRELATED,
            "= ρ σ² (given)",
        ),
        (ROOT + r"\bar u" + TENDS + r"\sigma^2)", None, [], "independent draws of ε"),
        (
            r"S_{xy} = \hat\beta_1 S_{xx} + \hat\beta_2 S_{xz}",
            "y ~ x + z",
            [],
            "since that is zero",
        ),
        (r"Var(\bar y / \bar x) \ge Var(\hat\beta_1)", "y ~ 0 + x", [], "σ²/(S_xx + n x̄²)"),
        (r"\hat\beta_1[y ~ x] \hat\beta_1[x ~ y] = R^2", None, [], "R² = 1 − SSR/SST definition"),
        (
            r"\hat\beta_1 = \sum w_i v_i / \sum w_i^2",
            "y ~ x + z",
            ["w_i = e_i[x ~ z]", "v_i = e_i[y ~ z]"],
            "= 0 (the residuals are orthogonal to any combination of the regressors)",
        ),
    ],
)
def test_the_page_shows_the_idea_of_the_proof(claim, model, given, shown):
    proof = symreg.derive(claim, model, given=given)
    assert not any(step.leap for step in proof.steps)
    assert shown in " ".join(str(proof).split())


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"Var(\hat\beta_1) = \sigma^2 / \sum r_j^2", ["r_i = e_i[x ~ z]"]),
        (
            r"b = \hat\beta_1 + \hat\beta_2 d",
            [r"b = \hat\beta_1[y ~ x]", r"d = \hat\beta_1[z ~ x]"],
        ),
    ],
)
def test_a_statistic_of_another_regression_keeps_the_name_that_the_question_gives_it(claim, given):
    proof = symreg.derive(claim, "y ~ x + z", given=given)
    assert not any(step.leap for step in proof.steps)
    lines = " ".join(unicode(step.relation) for step in proof.steps)
    assert not re.search(r"(e|β̂)\S*\[", lines + reasons(proof))


def test_a_name_that_is_the_variable_of_a_regression_is_taken_apart_briefly():
    given = ["w_i = e_i[x ~ z]", "v_i = e_i[y ~ z]"]
    proof = symreg.derive(r"\hat\beta_1[v ~ w] = \hat\beta_1", "y ~ x + z", given=given)
    assert len(proof.steps) <= 5 and not any(step.leap for step in proof.steps)


def test_a_name_can_be_shown_to_equal_its_own_statistic():
    proof = symreg.derive(r"b = \hat\beta_1[y ~ z]", given=[r"b = \hat\beta_1[y ~ z]"])
    assert reasons(proof) == "definition of b"


def test_a_mismeasured_regressor_is_taken_apart():
    proof = symreg.derive(r"plim \hat\beta_1", given=MISMEASURED)
    assert unicode(proof.steps[-1].relation.right) == "β₁ Var(w)/(Var(w) + Var(v))"
    assert not any(step.leap for step in proof.steps)
    assert re.findall(r"mean zero given (\w+)", reasons(proof)) == ["w"]


def test_a_closed_form_uses_the_moments_that_are_given():
    proof = symreg.derive("Cov(x + v, y) / Var(x + v)", given=["Cov(x, v) = 0", "Cov(v, u) = 0"])
    assert unicode(proof.steps[-1].relation.right) == "β₁ Var(x)/(Var(x) + Var(v))"
    proof = symreg.derive("Var(x + v)", given=["Cov(x, v) = 0", "Var(v) = b"])
    assert unicode(proof.steps[-1].relation.right) == "b + Var(x)"


@pytest.mark.parametrize(
    ("claim", "options", "given", "true", "false"),
    [
        ("Cov(x, u) = 0", {}, ["E[u_i] = a"], "does not depend on x", "mean zero"),
        ("Cov(z, u) = 0", {"formula": "y ~ x | z"}, [], "mean zero given z", "regressors"),
        ("Cov(v, u) = 0", {}, [r"v \perp u"], "from the hypotheses", "regressors"),
        ("E[u_1 u_2] = a^2", {}, ["E[u_i] = a"], "+ E[A] E[B]", "mean zero"),
        (
            "Cov(u_1, u_2) = 0",
            {},
            [r"Cov(u_i, u_j) = \theta (i + j - 3)", r"i \ne j"],
            "given",
            "uncorrelated",
        ),
        (r"h_{ii} \le 1", {"errors": "heteroskedastic"}, [], "a projection", "variance"),
        (r"\sum w_i (x_i - \bar x_w) \bar y = 0", {"weights": "w"}, [], "weighted", "from a mean"),
    ],
)
def test_a_reason_is_true_of_the_setup(claim, options, given, true, false):
    proof = symreg.derive(claim, symreg.Model(**options), given=given)
    assert not any(step.leap for step in proof.steps)
    assert true in reasons(proof)
    assert false not in reasons(proof)


def test_a_hard_inequality_takes_a_bounded_amount_of_work(monkeypatch):
    exercises, plan = [], Comparison.plan

    def watched(comparison):
        exercises.append(comparison.exercise)
        return plan(comparison)

    monkeypatch.setattr(Comparison, "plan", watched)
    proof = symreg.derive(r"R^2 \ge R^2[y ~ x]", symreg.Model("y ~ x + z"))
    assert not any(step.leap for step in proof.steps)
    assert exercises[0].work < 2.5 * search.MAX_WORK


def test_a_plain_sign_is_preferred_to_a_projection():
    assert len(symreg.derive(r"R^2 \le 1").steps) == 2


def test_a_standard_result_is_not_shown_by_quoting_itself():
    assert "unbiased" not in reasons(symreg.derive(r"E[\hat\beta_1] - \beta_1 = 0"))
    assert "unbiased" in reasons(symreg.derive(r"E[\hat\beta_0] = \beta_0"))


@pytest.mark.parametrize(
    ("claim", "given", "used", "unused"),
    [
        (r"S_{xy}^2 \le S_{xx} S_{yy}", [], "sum term by term", "Cauchy"),
        (r"E[s^2] = \sigma^2", [], "leverages", "the mean of the residual sum"),
        (r"\hat\beta_1 = S_{xy} / S_{xx}", [], "solve for β̂₁", "definition of β̂₁"),
        (r"E[\hat\beta_1] = \beta_1", OMITTED, "S_xz = 0 (given)", "in terms of the errors"),
    ],
)
def test_a_solution_does_not_assume_what_it_is_to_show(claim, given, used, unused):
    words = reasons(symreg.derive(claim, given=given))
    assert used in words
    assert unused not in words


def test_an_inequality_with_no_natural_split_is_shown_by_its_difference():
    proof = symreg.derive(r"Var(\hat\beta_1[y ~ 0 + x]) \le Var(\hat\beta_1)")
    assert unicode(proof.steps[-1].relation) == "n σ² x̄²/(S_xx (S_xx + n x̄²)) ≥ 0"


def test_the_notes_give_each_condition_once_and_the_theorems_that_the_steps_use():
    page = str(symreg.derive(r"F = \frac{(n - 2) R^2}{1 - R^2}"))
    assert "Holds where n > 2, S_xx > 0, SSR > 0 and SST > 0." in page
    limit = symreg.derive(
        r"\sqrt{n} (\hat\beta_1 - \beta_1) \xrightarrow{d} N(0, \sigma^2 / Var(x))"
    )
    assert set(limit.conditions) == {"S_xx ≠ 0", "Var(x) ≠ 0"}
    assert "delta method" not in str(limit)
    assert "the central limit theorem and Slutsky's theorem" in " ".join(str(limit).split())


@pytest.mark.parametrize(
    ("claim", "theorem"),
    [
        (r"plim \hat\beta_1^2 = \beta_1^2", LARGE_NUMBERS),
        (rf"{ROOT}(\hat\beta_1^2 - \beta_1^2){TENDS}4 \beta_1^2 \sigma^2 / Var(x))", DELTA_METHOD),
    ],
)
def test_a_theorem_stays_in_the_notes_if_a_step_appeals_to_it(claim, theorem):
    proof = symreg.derive(claim)
    assert theorem in proof.proved_from and theorem.name in reasons(proof)


def test_what_is_not_explained_is_a_leap_and_the_page_says_so():
    proof = symreg.derive(r"E[\bar\epsilon^3] = \frac{E[\epsilon_1^3]}{n^2}")
    assert [step.leap for step in proof.steps] == [True]
    assert "leap" in str(proof)


def test_a_false_line_in_a_plan_is_never_shown():
    model = symreg.Model()
    (claim,) = read_claim(r"\sum x_i = n \bar x", regression(model))
    lines = (Line(read_term(r"\bar x", regression(model)), "a slip"), Line(claim.right, "algebra"))
    proof = Solution.of((claim,), [((Calculation(claim.left, lines),), claim)], model, ())
    assert [(step.relation, step.leap) for step in proof.steps] == [(claim, True)]


def test_a_false_claim_raises_with_its_counterexample():
    with pytest.raises(UnprovedError, match="the left side is") as raised:
        symreg.derive("SST = SSE - SSR")
    assert raised.value.verdict.counterexample


def test_a_hypothesis_means_in_the_steps_what_it_means_in_the_claim():
    claim = r"\frac{\partial}{\partial a} \sum (y_i - a)^2 = 0"
    assert not any(step.leap for step in symreg.derive(claim, given=[r"a = \bar y"]).steps)


@pytest.mark.parametrize("formula", ["y ~ 1", "y ~ x", "y ~ x + z"])
def test_each_result_that_is_offered_unasked_is_true(formula):
    fit = regression(symreg.Model(formula))
    setup = build(fit)
    terms = [t.Moment("E", (fit.ss_total,)), *fit.estimates, fit.hat(t.Index("i"), t.Index("j"))]
    sure = Facts(Exercise(setup, (), terms))._sure
    assert len(sure) > 20
    for move in sure:
        claim = t.Relation(move.old, "=", move.new)
        assert setup.decide(claim).status == "proved", unicode(claim)
