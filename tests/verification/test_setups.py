"""Claims under stated setups.

setup_claims.tsv was labelled by brute force, and its laws from theory. exercise_claims.tsv is
model-labelled: each true claim is followed by a false one. instrument_claims.tsv, whose hypotheses
are equations for an instrument, is model-labelled too.
"""

import csv
from fractions import Fraction
from operator import mul
from pathlib import Path
from statistics import mean, pvariance

import pytest

import symreg

MEASUREMENT = [r"y_i = \beta_0 + \beta_1 w_i + u_i", "x_i = w_i + v_i"]


def rows(name):
    with open(Path(__file__).with_name(name), encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def page(verdict):
    return " ".join(str(verdict).split())


@pytest.mark.parametrize(
    "row",
    rows("setup_claims.tsv") + rows("exercise_claims.tsv") + rows("instrument_claims.tsv"),
    ids=lambda row: f"{row['model']}: {row['claim']}",
)
def test_verdict(row):
    weighted = row["errors"] == "weighted"
    model = symreg.Model(row["model"], *(("iid", "w") if weighted else (row["errors"],)))
    verdict = symreg.verify(row["claim"], model, given=[h for h in row["given"].split(";;") if h])
    assert verdict.status == {"true": "proved", "false": "refuted"}[row["truth"]]
    assert bool(verdict.citations) or not (verdict and row["kind"] in ("limit", "law"))
    assert verdict.as_json()["setup"]
    assert verdict.latex()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["Cov(x, z) = 1", "Var(x) = 0"], "contradict"),
        (["Var(x) = -1"], "contradict"),
        (["E[u_i] = 1", "E[u_i] = 2"], "contradict"),
        ([r"Var(u_i) = -\sigma^2"], "no errors"),
        ([r"Cov(u_i, u_j) = 2 \sigma^2", r"i \ne j"], "no errors"),
    ],
)
@pytest.mark.parametrize("claim", ["E[y_1 - y_1] = 0", "E[y_1 - y_1] = 1"])
def test_an_impossible_setup_proves_and_refutes_nothing(claim, given, cause):
    verdict = symreg.verify(claim, given=given)
    assert verdict.status == "undecided"
    assert cause in verdict.reason


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ([r"y_i = \rho y_{i-1} + u_i"], "cannot be the true equation"),
        ([r"Cov(u_i, u_{i-1}) = \rho \sigma^2"], "every covariance"),
        (["Cov(u_i, u_j) = 0"], "i ≠ j"),
        ([r"Cov(u_i, u_j) = \rho \sigma^2", "i < j"], "every index"),
        ([r"Cov(u_i, u_j) = \rho \sigma^2", "|i - j| = 1"], "every index"),
        (["E[u_i] = a", r"i \le 3"], "every index"),
        (["E[u_1] = a"], "says only that a = 0"),
        ([r"plim \frac{1}{n} \sum x_i u_i = c"], "says only that c = 0"),
        ([r"Cov(x, y) = \beta_1 Var(x) + c"], "says only that c = 0"),
        ([r"x \sim N(0, 1)"], "only to the errors"),
        ([r"E[u \mid x] \ne 0"], "state their mean"),
        ([*MEASUREMENT, r"x \perp v"], "no equation defines"),
    ],
)
def test_what_would_be_misread_is_refused(given, cause):
    with pytest.raises(symreg.SymregError, match=cause):
        symreg.verify(r"E[\hat\beta_1] = \beta_1", given=given)


@pytest.mark.parametrize(
    ("claim", "model", "given"),
    [
        (r"E[\hat\beta_1] = \beta_1", "y ~ x | z", []),
        (r"E[\hat\beta_1] = \beta_1", "y ~ x", [r"Cov(x, u) \ne 0"]),
        (
            r"Var(\bar y) = \sigma^2 / n",
            "y ~ 1",
            [r"y_i = \beta_0 + u_i + a v_i", "Var(x_i) = 1", "Var(q_i) = 1", r"Cov(v, u) \ne 0"],
        ),
        (r"plim \hat\beta_1 = \beta_1", "y ~ x", ["x_i = 1 / i"]),
        (r"Var(\bar q) = \sigma^2 / n", "y ~ x", ["q_i = y_i + v_i", r"Var(v) = \tau^2"]),
        (r"plim \hat\beta_0 = \bar y", "y ~ x", [r"\bar x = 0"]),
    ],
)
def test_what_is_random_is_never_held_fixed(claim, model, given):
    assert symreg.verify(claim, model, given=given).status == "undecided"


@pytest.mark.parametrize(
    ("claim", "model", "given"),
    [
        (r"E[u_i \mid x_i] = 0", "y ~ x", [r"Cov(x, u) \ne 0"]),
        (r"E[u_i \mid X] = 0", "y ~ x", ["x_i = z_i + u_i"]),
        (r"E[u_i \mid x_i] = 0", "y ~ x | z", []),
        (r"E[y_i \mid x_i] = \beta_0 + \beta_1 x_i + \beta_2 z_i", "y ~ x + z", []),
        (r"E[u \mid x, z] = 0", "y ~ x", []),
    ],
)
def test_a_condition_is_on_the_exogenous_variables(claim, model, given):
    with pytest.raises(symreg.SymregError, match="exogenous variables"):
        symreg.verify(claim, model, given=given)


def test_a_verdict_prints_its_setup():
    given = [*MEASUREMENT, "Cov(w, v) = 0", "Cov(v, u) = 0"]
    shown = page(
        symreg.verify(r"plim \hat\beta_1 \cdot c = c \beta_1 Var(w) / Var(x)", given=given)
    )
    assert "The data follow yᵢ = β₀ + β₁ wᵢ + εᵢ and xᵢ = wᵢ + vᵢ. Given w, the errors" in shown
    assert "c: a constant" in shown
    assert "proved from the law of large numbers" in shown


@pytest.mark.parametrize(("factor", "outcome"), [(1, "holds"), (7, "fails")])
def test_a_term_that_is_zero_only_by_default_is_named(factor, outcome):
    claim = rf"\frac{{Cov(x, y)}}{{Var(x)}} = \beta_1 + {factor} \frac{{Cov(x, u)}}{{Var(x)}}"
    note = f"Cov(x, ε) is zero only by default. Without that, the claim {outcome}."
    assert symreg.verify(claim).notes == (note,)
    assert symreg.verify(claim, given="Cov(x, u) = 0").notes == ()


def test_a_counterexample_gives_the_values_of_defined_names():
    data = symreg.verify(r"\sum c_i = 1", given=r"c_i = x_i^2").counterexample.data
    assert data["c"] == tuple(x**2 for x in data["x"])


@pytest.mark.parametrize(
    ("model", "given", "relation"),
    [
        ("y ~ x + z", "z_i = x_i^2", lambda x, z: z == x**2),
        ("y ~ x + z", "x_i = z_i^2 + 1", lambda x, z: x == z**2 + 1),
        ("y ~ x | z", "z_i = x_i^2", lambda x, z: z == x**2),
        ("y ~ x | z", "z_i = 2 x_i + 1", lambda x, z: z == 2 * x + 1),
        ("y ~ x | z", "z_i - x_i = 1", lambda x, z: z == x + 1),
        ("y ~ x | z", "2 x_i + 1 = z_i", lambda x, z: z == 2 * x + 1),
    ],
)
def test_a_counterexample_meets_the_equations(model, given, relation):
    data = symreg.verify(r"\hat\beta_1 = 0", model, given=[given]).counterexample.data
    assert len(data["x"]) > 1
    assert all(map(relation, data["x"], data["z"]))


def test_a_counterexample_meets_moments_that_are_given_letters():
    given = [*MEASUREMENT, "Cov(w, v) = 0", "Cov(v, u) = 0", "Var(w) = a", "Var(v) = b"]
    data = symreg.verify(r"plim \hat\beta_1 = \beta_1", given=given).counterexample.data
    w, v = (list(map(Fraction, data[f"population {name}"])) for name in "wv")
    shifts = data.get("shift per standardised error in v", [0])
    assert pvariance(w) == data["a"]
    assert pvariance(v) + mean(Fraction(shift) ** 2 for shift in shifts) == data["b"]
    assert mean(map(mul, w, v)) == mean(w) * mean(v)


def test_a_counterexample_does_not_depend_on_earlier_claims():
    given = [r"\sum x_i = 7", r"\sum x_i^2 = c"]
    first = symreg.verify(r"\bar y = \bar x", given=given).counterexample
    assert symreg.verify(r"\bar q = \bar z + \bar y", given=given).status == "refuted"
    assert symreg.verify(r"\bar y = \bar x", given=given).counterexample == first


@pytest.mark.parametrize(
    "given",
    [
        [r"x_i = \pi_0 + \pi_1 z_i + v_i"],
        ["x_i = 2 v_i"],
        ["x_i - z_i = v_i"],
        ["q_i - v_i = 1", "x_i = z_i + q_i"],
    ],
)
@pytest.mark.parametrize("claim", [r"E[\hat\beta_1] = \beta_1", r"E[\sum v_i u_i] = 0"])
def test_a_first_stage_leaves_the_regressor_endogenous(claim, given):
    assert symreg.verify(claim, "y ~ x | z", given=given).status != "proved"


@pytest.mark.parametrize(
    ("claim", "given", "status"),
    [
        (r"plim \hat\beta_1 = \beta_1", "x_i = z_i + v_i", "proved"),
        (r"plim \hat\beta_1[y ~ x] = \beta_1", "x_i = z_i + v_i", "refuted"),
        (r"E[\hat\beta_1] = \beta_1", "x_i = 2 z_i + 1", "proved"),
    ],
)
def test_what_a_first_stage_settles(claim, given, status):
    assert symreg.verify(claim, "y ~ x | z", given=[given]).status == status


@pytest.mark.parametrize(
    ("claim", "model", "given", "status"),
    [
        ("z = a + c x", "y ~ x | z", "z_i = a + c x_i", "proved"),
        ("x > 0", "y ~ x", "x_i > 0", "proved"),
        ("z - w = 0", "y ~ x + z", "z_i = w_i", "proved"),
        ("z = x", "y ~ x | z", "z_i = 2 x_i", "refuted"),
        ("e = 0", "y ~ x", "e_i = 0", "undecided"),
    ],
)
def test_what_holds_for_every_row_holds_with_no_index(claim, model, given, status):
    assert symreg.verify(claim, model=model, given=[given]).status == status


@pytest.mark.parametrize(("noise", "error"), [("e", "u"), ("e", r"\epsilon"), ("u", r"\epsilon")])
def test_the_noise_of_another_equation_is_a_variable_of_its_own(noise, error):
    given = [rf"y_i = \beta_0 + \beta_1 w_i + {error}_i", f"x_i = w_i + {noise}_i"]
    given += [f"Cov(w, {noise}) = 0", f"Cov({noise}, {error}) = 0"]
    limit = rf"plim \hat\beta_1 = \beta_1 \frac{{Var(w)}}{{Var(w) + Var({noise})}}"
    assert symreg.verify(limit, given=given)
    assert symreg.verify(r"plim \hat\beta_1 = \beta_1", given=given).status == "refuted"


def test_the_errors_own_letter_cannot_be_another_noise():
    with pytest.raises(symreg.SymregError, match="call that v"):
        symreg.verify(r"E[\hat\beta_1] = \beta_1", given=r"u_t = \rho u_{t-1} + \epsilon_t")


@pytest.mark.parametrize("condition", ["X", "x", "x_i", r"x_1, \dots, x_n"])
def test_a_law_may_be_given_the_regressors(condition):
    given = rf"u_i \mid {condition} \sim N(0, \sigma^2)"
    assert symreg.verify(r"\hat\beta_1 | X ~ N(\beta_1, \sigma^2/S_{xx})", given=given)
    wrong = symreg.verify(r"\hat\beta_1 | X ~ N(\beta_1, \sigma^2/n)", given=given)
    assert wrong.status == "refuted"


@pytest.mark.parametrize(
    ("claim", "given", "is_default"),
    [
        ("E[u | x] = 0", ["Cov(x, u) = 0", "E[u] = 0"], True),
        ("Cov(x, u) = 0", [r"u \sim N(0, 1)"], True),
        ("Cov(z, u) = 0", ["E[u | z] = 0"], False),
        ("Cov(z, u) = 0", [r"u | z \sim N(0, 1)"], False),
        ("Cov(x, u) = 0", [r"u \perp x"], False),
    ],
)
def test_a_moment_is_zero_by_default_unless_a_hypothesis_implies_it(claim, given, is_default):
    verdict = symreg.verify(claim, given=given)
    assert verdict
    assert any("only by default" in note for note in verdict.notes) == is_default


@pytest.mark.parametrize("order", ["o_p(1)", r"O_p\left(\frac{1}{\sqrt n}\right)", "O(1/n)"])
def test_an_order_of_magnitude_is_no_product(order):
    with pytest.raises(symreg.SymregError, match="orders of magnitude"):
        symreg.verify(rf"\hat\beta_1 = \beta_1 + {order}")


def test_the_label_of_an_arrow_may_be_padded():
    assert symreg.verify(r"\hat\beta_1 \xrightarrow{\;p\;} \beta_1")
