import pytest

import symreg
from symreg.notation.unicode import unicode

NORMAL, UNEQUAL = symreg.Model(errors="normal"), symreg.Model(errors="heteroskedastic")


@pytest.mark.parametrize(
    ("expression", "model", "answer"),
    [
        (r"Var(\hat\beta_0 + \hat\beta_1 c)", None, "σ² (1/n + (c − x̄)²/S_xx)"),
        (r"E[SSE]", None, "σ² + β₁² S_xx"),
        (r"E[SSR]", None, "(n − 2) σ²"),
        (r"Cov(\bar y, \hat\beta_1)", None, "0"),
        (r"Cov(e_i, e_j)", None, "σ² (δᵢⱼ − hᵢⱼ)"),
        (r"E[\hat\beta_0 \hat\beta_1]", None, "β₀ β₁ − σ² x̄/S_xx"),
        (r"Var(y_0 - \hat y_0)", None, "σ² (1 + 1/n + (x₀ − x̄)²/S_xx)"),
        (r"E[\sum c_i y_i]", None, "β₀ Σᵢ cᵢ + β₁ Σᵢ cᵢ xᵢ"),
        (r"Var(\frac{y_n - y_1}{x_n - x_1})", None, "2 σ²/(xₙ − x₁)²"),
        (r"Var(SSR)", None, "2 (n − 2) σ⁴ + (E[ε⁴] − 3 σ⁴) Σᵢ (1 − hᵢᵢ)²"),
        (r"E[\sum_{i=2}^n (\epsilon_i - \epsilon_{i-1})^2]", None, "2 (n − 1) σ²"),
        (r"\sum y_i e_i", None, "SSR"),
        (r"\sum_j h_{ij}^2", None, "hᵢᵢ"),
        (r"\hat\beta_1", None, "S_xy/S_xx"),
        (r"\sqrt{Var(\hat\beta_1)}", None, "σ/√S_xx"),
        (r"Var(y)", None, "σ² + β₁² Var(x)"),
        (r"Var(s^2)", NORMAL, "2 σ⁴/(n − 2)"),
        (r"Var(\hat\beta_1)", UNEQUAL, "(Σᵢ (xᵢ − x̄)² σᵢ²)/S_xx²"),
        (r"Var(e_i)", symreg.Model(weights="w"), "σ² (1 − hᵢᵢ)/wᵢ"),
        (r"E[SSE]", "y ~ 0 + x", "σ² + β₁² Σᵢ xᵢ²"),
        (r"Var(\hat\beta_1)", "y ~ x + z", "σ² S_zz/(S_xx S_zz − S_xz²)"),
        (r"E[S_{xy} / S_{xx}]", "y ~ x + z", "β₁ + β₂ S_xz/S_xx"),
    ],
)
def test_the_answer_is_the_textbook_one(expression, model, answer):
    assert unicode(symreg.derive(expression, model).conclusions[-1].relation.right) == answer


def test_an_unbiased_estimate_assumes_nothing_of_variances():
    assert len(symreg.derive(r"E[\hat\beta_0 + 2 \hat\beta_1]", NORMAL).assumptions) == 1


def test_no_closed_form_is_a_refusal_with_its_reason():
    with pytest.raises(symreg.SymregError, match="denominator inside an expectation is random"):
        symreg.derive("E[R^2]")
