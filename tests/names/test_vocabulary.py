import pytest

import symreg
from symreg.errors import MalformedError, SymregError
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.vocabulary import read_term


def read(source, model=None):
    return read_term(source, regression(as_model(model)))


@pytest.mark.parametrize(
    "spellings",
    [
        (r"\hat\beta_1", r"\hat{\beta}_{1}", r"\hat{\beta_1}", r"{\widehat\beta}_1", "β̂₁"),
        ("e_i", r"\hat\epsilon_i", r"\hat{\varepsilon_i}", r"\hat u_i", "ûᵢ"),
        (r"\epsilon_i", r"\varepsilon_i", "u_i", "εᵢ"),
        (r"\bar x", r"\overline{X}", r"\overline{X}_n", r"\bar{x_i}", "mean(x)", "x̄"),
        (r"\overline{xy}", r"\overline{x_i y_i}", r"\overline{x \cdot y}"),
        ("S_{xy}", "S_{x,y}", "S_{XY}", "S_xy", "Sxy"),
        ("s^2", r"\hat\sigma^2", r"\hat{\sigma^2}", "s²"),
        (r"\bar R^2", "R^2_{adj}", r"R_{\text{adj}}^2", r"\overline{R^2}"),
        ("SSR", "RSS", r"\mathrm{SSR}", r"\text{SS}_{\text{res}}"),
        ("Var(y_i)", "V(y_i)", r"\mathbb{V}[y_i]", r"\operatorname{var}(y_i)"),
        ("h_{ii}", "h_{i,i}", "h_i"),
        ("E[y_i]", "E(y_i)", r"\mathbb{E}\{y_i\}", r"\operatorname{E}\left[ Y_i \right]", "E y_i"),
        (r"SE(\hat\beta_1)", r"se[\hat\beta_1]", r"\widehat{SE}(\hat\beta_1)", r"s_{\hat\beta_1}"),
    ],
    ids=lambda spellings: spellings[0],
)
def test_all_spellings_are_one_quantity(spellings):
    assert len(set(map(read, spellings))) == 1


@pytest.mark.parametrize(
    ("claim", "model"),
    [
        (r"\bar x^2 + \frac{S_{xx}}{n} = \overline{x^2}", None),
        (r"S_{xz} = \sum x_i z_i - n \bar x \bar z", None),
        (r"S_{x\epsilon} = S_{xy} - \beta_1 S_{xx}", None),
        (r"\overline{a x + b} = a \bar x + b", None),
        (r"\bar{\hat y} + \bar e = \bar y", None),
        (r"\bar R^2 = 1 - (1 - r^2) \frac{n - 1}{n - p}", None),
        (r"\rho \sigma_y = \beta_1 \sigma_x", None),
        (r"E[y \mid x = c] = \beta_0 + \beta_1 c", None),
        (r"\hat y_* = \bar y + \hat\beta_1 (x_* - \bar x)", None),
        (r"Var(y_0 - \hat y_0) = \sigma^2 (1 + 1/n + (x_0 - \bar x)^2 / S_{xx})", None),
        (r"Cov(\epsilon_i, \epsilon_j) = \sigma^2 \delta_{ij}", None),
        (r"(\sum x_i)^2 = \sum x_i^2 + 2 \sum_{i < j} x_i x_j", None),
        (r"\sum_{k=1}^{m} k = \frac{m (m + 1)}{2}", None),
        (r"\frac{m (m + 1)}{2} = \sum_{k=1}^{m} k", None),
        (r"\frac{\partial SSR}{\partial \hat\beta_1} = -2 \sum x_i e_i", None),
        (r"\hat\beta_1 = S_{speed,dist} / S_{xx}", "dist ~ speed"),
        (r"\bar y = \overline{\ln(price)}", "log(price) ~ x"),
        (r"\sum x_{2i} e_i + \bar x_1 = \overline{a}", "y ~ a + b"),
        (r"\hat\beta_1 = S^w_{xy} / S^w_{xx}", Model(weights="w")),
        (r"\bar x_w \sum w_i = \sum pop_i x_i", Model(weights="pop")),
        (r"Var(y_i) = \sigma_i^2", Model(errors="heteroskedastic")),
        (r"SSE = \sum e_i^2", Model(sums="SSR/SSE")),
        (r"\hat\alpha = \bar y - \hat\beta \bar x", Model(coefficients="alpha-beta")),
    ],
)
def test_names_mean_what_the_manual_says(claim, model):
    assert symreg.verify(claim, model)


def test_a_letter_means_the_same_in_a_claim_and_its_hypotheses():
    assert symreg.verify(r"Cov(y_k, y_l) = 0", given=[r"k \ne l"])
    assert symreg.verify(r"\sum z = 0", given=[r"\bar z = 0"])


@pytest.mark.parametrize(
    ("source", "model", "hint"),
    [
        ("SSX", None, "not a name"),
        ("ab", None, "spaces between"),
        ("SST_1", "y ~ x", "no meaning with this subscript"),
        ("sped_i", "dist ~ speed", "did you mean speed"),
        (r"\hat\gamma", None, "hat"),
        (r"\tilde\beta_1", None, "tilde"),
        ("x_i", "y ~ a + b", "which regressor"),
        ("x_{ij}", None, "takes an index"),
        ("c_{ij}", None, "one index"),
        (r"\sigma_i", None, "heteroskedastic"),
        ("E[e_i | y]", None, "only on the regressors"),
        ("E[y | x]", "y ~ x + z", "all of the regressors"),
        ("y_0 - y_*", None, "only one observation"),
        ("y_0", Model(weights="w"), "no variance"),
        (r"\overline{\beta_1}", None, "does not vary"),
        ("D(y_i)", None, "no known function"),
        (r"f \left( x_i \right)", None, "no known function"),
        (r"\frac{\partial \hat\beta_0}{\partial \bar y}", None, "a derivative is by"),
        (r"x_1 + \cdots + x_n", None, "write a sum with"),
        ("SE(a)", None, "takes an estimate"),
    ],
)
def test_an_unknown_or_unclear_name_is_refused(source, model, hint):
    with pytest.raises(SymregError, match=hint):
        read(source, model)


@pytest.mark.parametrize(("source", "model"), [(r"\beta_2", None), (r"\hat\beta_0", "y ~ 0 + x")])
def test_a_coefficient_that_the_model_lacks_is_malformed(source, model):
    with pytest.raises(MalformedError, match="no such coefficient"):
        read(source, model)
