"""Limits in matrix form, against the scalar kernel and against samples from their populations."""

import numpy as np
import pytest

from symreg import Model, SymregError, lambdify, verify

Q = r"plim \frac{X'X}{n} = Q"
TWO_STAGE = [r"\tilde\beta = (X'P_Z X)^{-1} X'P_Z y", r"plim \frac{Z'\epsilon}{n} = 0"]

# A statistic of y ~ x in matrices and in sums
STATISTICS = [
    (r"\epsilon'\epsilon / n", r"\frac{1}{n} \sum_i \epsilon_i^2"),
    (r"e'e / (n - 2)", "s^2"),
    (r"x'\epsilon / n", r"\frac{1}{n} \sum_i x_i \epsilon_i"),
    (r"x'x / n", r"\frac{1}{n} \sum_i x_i^2"),
    (r"[(X'X)^{-1} X'y]_2", r"\hat\beta_1"),
]


@pytest.mark.parametrize("errors", ["iid", "heteroskedastic"])
def test_limits_on_named_columns_agree_with_the_scalar_kernel(errors):
    model, proofs = Model("y ~ x", errors), 0
    for matrices, sums in STATISTICS:
        for value in ("0", r"\beta_1", r"\sigma^2" if errors == "iid" else "1"):
            found = verify(f"plim ({matrices}) = {value}", model)
            assert found.shapes
            assert found.status == verify(f"plim ({sums}) = {value}", model).status != "undecided"
            proofs += bool(found)
    assert proofs == (4 if errors == "iid" else 2)


@pytest.mark.parametrize(
    ("errors", "matrix_variance", "variance", "status"),
    [
        ("iid", r"\sigma^2 E[x_i^2]", r"\sigma^2 E[x^2]", "proved"),
        ("iid", r"\sigma^2 Var(x_i)", r"\sigma^2 Var(x)", "refuted"),
        ("heteroskedastic", r"E[\epsilon_i^2 x_i^2]", r"E[\epsilon^2 x^2]", "proved"),
        ("heteroskedastic", r"E[\epsilon_i^2] E[x_i^2]", r"E[\epsilon^2] E[x^2]", "refuted"),
    ],
)
def test_laws_on_named_columns_agree_with_it_too(errors, matrix_variance, variance, status):
    model, law = Model("y ~ x", errors), r"\xrightarrow{d} N(0, %s)"
    assert verify(r"\epsilon'x / \sqrt{n}" + law % matrix_variance, model).status == status
    assert (
        verify(r"\frac{\sum_i x_i \epsilon_i}{\sqrt{n}}" + law % variance, model).status == status
    )


def estimates(population, instruments, size=40_000, samples=6000):
    """Two-stage least squares in samples from the rows of a counterexample, less β."""
    errors = np.array(population["ε"], float)
    x, z = (np.array(population[k], float).reshape(len(errors), -1) for k in ("X", instruments))
    counts = np.random.default_rng(0).multinomial(size, [1 / len(x)] * len(x), samples)
    weighted = z.T * counts[:, None, :]
    fitted = np.linalg.solve(weighted @ z, weighted @ x).swapaxes(1, 2) @ weighted
    return np.linalg.solve(fitted @ x, fitted @ errors[:, None])[..., 0], size


@pytest.mark.parametrize(
    ("estimate", "given", "errors", "instruments"),
    [(r"\hat\beta", [], "heteroskedastic", "X"), (r"\tilde\beta", TWO_STAGE, "iid", "Z")],
)
def test_the_variance_of_a_limit_is_that_of_samples(estimate, given, errors, instruments):
    claim = rf"\sqrt{{n}}({estimate} - \beta) \xrightarrow{{d}} N(0, 0)"
    found = verify(claim, Model("y ~ .", errors), given=given).counterexample
    gaps, size = estimates(found.data, instruments)
    expected = np.array(found.left, float)
    assert np.allclose(size * np.cov(gaps.T), expected, atol=0.06 * abs(expected).max())


def test_an_inconsistent_estimate_tends_to_the_limit_that_is_shown():
    found = verify(r"plim (\hat\beta - \beta) = 0", given=r"E[x_i \epsilon_i] \ne 0").counterexample
    gaps, _ = estimates(found.data, "X")
    assert np.allclose(gaps.mean(axis=0), np.array(found.left, float), atol=0.002)


def test_a_verdict_names_its_theorem_and_what_is_exogenous():
    law = verify(r"\sqrt{n}(\hat\beta - \beta) \xrightarrow{d} N(0, \sigma^2 Q^{-1})", given=Q)
    assert law.citations == ("the central limit theorem with the delta method",)
    assert "the errors have equal variances" in law.assumptions
    limit = verify(r"plim \hat\beta = \beta")
    assert limit.citations == ("the law of large numbers",)
    assert limit.conditions == ("det(plim(X′X/n)) ≠ 0",)
    assert "the errors have equal variances" not in limit.assumptions
    assert "mean 0 given X" in " ".join(limit.as_json()["setup"])


def test_a_row_is_fixed_only_where_there_is_no_limit():
    assert verify(r"E[x_i x_i' \epsilon_i^2] = \sigma^2 x_i x_i'")
    assert not verify(r"E[x_i x_i' \epsilon_i^2] = \sigma^2 x_i x_i'", given=Q)
    with pytest.raises(SymregError, match="the population's"):
        lambdify("E[x_i x_i']", given=[Q])


@pytest.mark.parametrize("condition", ["Z", "X", "X, Z"])
def test_a_condition_is_shown_as_it_was_written(condition):
    given = [rf"E[\epsilon | {condition}] = 0", "plim Z'X/n = Q"]
    verdict = verify(r"plim Z'X/n = Q", given=given)
    assert f"Given E[ε | {condition}] = 0" in str(verdict)
