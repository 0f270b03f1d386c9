"""The notations of the usual textbooks: each is read as its book means it, or refused."""

import pytest

import symreg
from symreg import Model, SymregError, verify

HANSEN, WEISBERG = r"Y = X\beta + e", r"y_i = \beta_0 + \beta_1 x_i + e_i"
NORMAL = Model(errors="normal")


@pytest.mark.parametrize(
    ("claim", "model", "given", "status"),
    [
        (r"\hat\beta = \beta", None, [HANSEN], "refuted"),
        (r"\hat e = Me", None, [HANSEN], "proved"),
        (r"Var(\hat\beta) = (X'X)^{-1}X'DX(X'X)^{-1}", None, [HANSEN, "Var(e|X) = D"], "proved"),
        (r"\sum e_i = 0", None, [WEISBERG], "refuted"),
        (r"\sum \hat e_i = 0", None, [WEISBERG], "proved"),
        (r"e^{a} e^{-a} = 1", None, [WEISBERG], "proved"),
        (r"\sum e_i = 0", None, [r"y_i = \hat\beta_0 + \hat\beta_1 x_i + e_i"], "proved"),
        (r"\frac1n \sum X_i^2 \xrightarrow{p} E(X_i^2)", None, [], "proved"),
        (r"s_{XY} \xrightarrow{p} cov(X_i, Y_i)", None, [], "proved"),
        (r"\hat\beta_1 \xrightarrow{p} \beta_1 + cov(X_i, Y_i)", None, [], "refuted"),
        (r"\sqrt n (\hat\beta_1 - \beta_1) \to_d N(0, var(u_i) / var(X_i))", None, [], "proved"),
        (r"\hat\beta_1 = s_{ZY} / s_{ZX}", "y ~ x | z", [], "proved"),
        (r"\sum Z_i = \sum z_i", "y ~ x + z", [], "refuted"),
        (r"\bar x_1 = \overline{x1}", "y ~ x2 + x1", [], "proved"),
        (r"\sum X_{2i}^2 = \sum x2_i^2", "y ~ x2 + x3", [], "proved"),
        (r"Var(\hat\beta_1) = \tau^2 / S_{xx}", None, [r"u_i \sim iid(0, \tau^2)"], "proved"),
        (r"E[\hat\beta_0] = \beta_0", None, [r"u_i | x_i \sim (a, \sigma^2)"], "refuted"),
        (r"Var(y) = \Omega", None, [r"\mathbf{u} \sim \text{IID}(0, \Omega)"], "proved"),
        (r"plim X'X/n = \Sigma_{xx}", None, [r"\Sigma_{xx} = E(x_i x_i')"], "proved"),
        (r"\sum e_i = 0", None, [r"e_i = y_i - \beta_0 - \beta_1 x_i"], "refuted"),
        (r"Var(y_i) = \beta_1 q + \sigma^2", None, ["Var(x_i) = q"], "refuted"),
        (
            r"Cov(u, e) = 0",
            None,
            [r"y_i = \beta_0 + \beta_1 w_i + e_i", "x_i = w_i + u_i"],
            "refuted",
        ),
        (r"Y | X = c \sim N(\beta_0 + \beta_1 c, \sigma^2)", NORMAL, [], "proved"),
    ],
)
def test_a_books_letters_are_read_as_it_means_them(claim, model, given, status):
    assert verify(claim, model, given=given).status == status


@pytest.mark.parametrize(
    ("claim", "model", "given", "cause"),
    [
        (r"E(\hat\beta_1) = \beta_1", None, [r"Y_i = \beta_1 + \beta_2 X_i + u_i"], "from 0"),
        (r"\hat\beta_0 = 0", None, [r"x_i = X_i - \bar X"], "are one variable"),
        (r"plim \hat\beta_2 = \beta_2", "y ~ x + w", ["E(u|x, w) = E(u|w)"], "how it depends"),
        (r"y | x \sim N(0, \sigma^2)", Model("y ~ x + z", errors="normal"), [], "on all of"),
        (r"\hat\alpha = \bar y - \hat\beta \bar x", None, [], "coefficients alpha-beta"),
        (r"Cov(e, u) = \sigma^2", None, [WEISBERG], "call that v"),
        ("Cov(x, e) = Var(e)", "y ~ x | z", [WEISBERG, r"x_i = z_i + \epsilon_i"], "call that v"),
        ("E[y_i] = 0", None, [r"y_i = \beta_0 + \beta_1 x_i + u_i + \epsilon_i"], "call that v"),
        (r"Var(y | X_1) = \sigma^2 I", None, [], "all of X fixed"),
    ],
)
def test_what_would_be_misread_is_refused(claim, model, given, cause):
    with pytest.raises(SymregError, match=cause):
        verify(claim, model, given=given)


@pytest.mark.parametrize(
    ("claim", "note"),
    [
        (r"E\{b_1\} = \beta_1", r"It holds given b_1 = \hat\beta_1."),
        ("b = (X'X)^{-1}X'y", r"It holds given b = \hat\beta."),
        (r"E[\bar x] = \mu_x", "The sample's regressors are held fixed"),
        ("cov(X_i, Y_i) = 0", "Cov(xᵢ, yᵢ) is zero because the regressors are held fixed."),
    ],
)
def test_a_note_gives_the_books_reading(claim, note):
    (found,) = verify(claim).notes
    assert found.startswith(note)


def test_an_endogenous_regressor_is_not_said_to_be_fixed():
    assert not verify("Cov(z_i, x_i) = 0", "y ~ x | z").notes


def test_a_derivation_reads_them_alike():
    proof = symreg.derive(r"\frac1n \sum X_i^2 \xrightarrow{p} E(X_i^2)")
    assert "law of large numbers" in " ".join(str(proof).split())
    assert not any(step.leap for step in proof.steps)
