import json
import statistics
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy

import symreg
from symreg.cli import main
from symreg.kernel.setting import Assumption

SLIP = r"n \bar y - n \hat\beta_0 - \bar x \hat\beta_1 = 0"
GAUSS_MARKOV = r"Var(\sum c_i y_i) \ge Var(\hat\beta_1)"


def test_a_proof_carries_its_conditions():
    verdict = symreg.verify(r"E[s^2] = \sigma^2")
    assert verdict
    assert verdict.conditions == ("S_xx ≠ 0", "n ≠ 2")
    assert verdict.counterexample is None


def test_a_counterexample_can_be_checked_by_hand():
    verdict = symreg.verify(SLIP)
    found = verdict.counterexample
    x, y = (sympy.Matrix(found.data[name]) for name in "xy")
    intercept, slope = sympy.ones(found.n, 1).row_join(x).solve_least_squares(y)
    assert not verdict
    assert found.left == sum(y) - found.n * intercept - sum(x) / found.n * slope != found.right == 0


@pytest.mark.parametrize(
    ("claim", "errors", "used"),
    [
        ("SST = SSE + SSR", "normal", ""),
        (r"E[\hat\beta_1] = \beta_1", "normal", "ZERO_MEAN"),
        (r"Var(\bar y) = \sigma^2 / n", "normal", "ZERO_MEAN UNCORRELATED EQUAL_VARIANCE"),
        (r"Var(\bar y) = \sum \sigma_i^2 / n^2", "heteroskedastic", "ZERO_MEAN UNCORRELATED"),
        (r"E[\epsilon_i^4] = 3 \sigma^4", "normal", "ZERO_MEAN EQUAL_VARIANCE NORMAL"),
    ],
)
def test_only_the_assumptions_that_are_used_are_listed(claim, errors, used):
    for _ in range(2):  # the second time, names come from the library
        verdict = symreg.verify(claim, symreg.Model(errors=errors))
        assert verdict.assumptions == tuple(Assumption[name].value for name in used.split())


def test_what_one_claim_needs_does_not_reach_the_next():
    assert symreg.verify(r"|\bar x| \cdot \sqrt{\bar x}^2 = \bar x^2")
    assert symreg.verify(r"|\bar x| = \bar x").status == "refuted"
    assert symreg.verify(r"S_{xx} = \sum x_i (x_i - \bar x)").conditions == ()


@pytest.mark.parametrize(
    ("claim", "note"),
    [
        (r"E[SSE] = (n - 2) \sigma^2", "SSR is the explained"),
        (r"E[\epsilon_i^3] = 0", "normal errors"),
        (r"Cov(y_i, y_j) = 0", "given i ≠ j"),
    ],
)
def test_a_refutation_names_the_reading_that_would_hold(claim, note):
    verdict = symreg.verify(claim)
    assert verdict.status == "refuted"
    assert [note in each for each in verdict.notes] == [True]


def test_gauss_markov_holds_for_a_logarithmic_regressor():
    given = [r"\sum c_i = 0", r"\sum c_i \ln x_i = 1"]
    assert symreg.verify(GAUSS_MARKOV, "y ~ log(x)", given=given)


@pytest.mark.parametrize("wrapping", ["${}$", " $${}$$", r"\[ {} \]", r"\({}\)"])
def test_a_claim_may_be_pasted_with_its_delimiters(wrapping):
    assert symreg.verify(wrapping.format("SST = SSE + SSR"))


def test_a_sympy_relation():
    i, n = sympy.symbols("i n", integer=True)
    x = sympy.IndexedBase("x")
    total = sympy.Sum(x[i], (i, 1, n))
    assert symreg.verify(sympy.Eq(sympy.Sum(x[i] - total / n, (i, 1, n)), 0))
    assert symreg.verify(sympy.Eq(sympy.Sum(x[i] ** 2, (i, 1, n)), total**2)).status == "refuted"


@pytest.mark.parametrize(
    ("claim", "cause"),
    [
        (r"\frac{1}{\sum (x_i - \bar x)} = 1", "always zero"),
        (r"(\sum x_i + \sum y_i + a + b + c + d)^{1000} = 0", "limit"),
        (r"(a + b + c + d + f + g + k + m + q + v)^{60} \cdot 0 = 0", "limit"),
        (r"((10^{1000})^{1000})^{1000} = 0", "limit"),
        (r"a^{10^{100}} = 1", "limit"),
        (r"\sum_{i=1}^{1000000000} x_i = 0", "limit|over"),
    ],
)
def test_refusals_name_their_cause(claim, cause):
    with pytest.raises(symreg.SymregError, match=cause):
        symreg.verify(claim)


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        (r"\sqrt{10^{4001}} = 1", "about 3.16228e+2000"),
        (r"2^{9000} \cdot 2^{9000} = 1", "about 3.46675e+5418"),
        (r"\exp(-1000) = 0", "about 5.07596e−435"),
        (r"\sqrt{2} \sqrt{8} = 3", "is about 4 and"),
    ],
)
def test_sides_of_any_size_are_shown(claim, shown):
    verdict = symreg.verify(claim)
    assert shown in " ".join(str(verdict).split())
    assert json.dumps(verdict.as_json())


@pytest.mark.parametrize("arguments", [("y ~ x", "iid", "y"), ("y ~ I(x*y)",)])
def test_the_response_cannot_be_held_fixed(arguments):
    with pytest.raises(symreg.SymregError, match="response"):
        symreg.Model(*arguments)


def test_a_rounded_counterexample_meets_its_hypothesis():
    data = symreg.verify("R^2 = 0.8", given="r_{xy} = 0.8").counterexample.data
    x, y = ([float(value) for value in data[name]] for name in "xy")
    assert statistics.correlation(x, y) == pytest.approx(0.8, rel=1e-4)


def test_threads_agree():
    claims = [rf"{k} SST = {k} SSE + {k + k % 2} SSR" for k in range(1, 80)]
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(symreg.verify, claims))
    assert list(map(bool, verdicts)) == [k % 2 == 0 for k in range(1, 80)]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["SST = SSE + SSR"], 0),
        ([SLIP], 1),
        ([r"\hat\gamma = 1"], 2),
        (["E[s] < \\sigma", "--errors", "normal"], 3),
        ([GAUSS_MARKOV, "--given", r"\sum c_i = 0", "--given", r"\sum c_i x_i = 1"], 0),
        ([r"-1 \le r_{xy}", "--given", "-a < 0"], 0),
        ([r"\sum e_i = 0", "--model", "y ~ 0 + x"], 1),
    ],
)
def test_exit_status(arguments, status):
    assert main(["verify", *arguments]) == status


def test_json(capsys):
    main(["verify", r"\sum x_i = x_1", "--format", "json"])
    printed = json.loads(capsys.readouterr().out)
    found = printed["counterexample"]
    assert printed["status"] == "refuted"
    assert (found["left"], found["right"]) == (sum(found["data"]["x"]), found["data"]["x"][0])
