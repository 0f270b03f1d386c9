"""Claims about matrices that have a tempting wrong reading: each is read rightly or refused."""

import numpy as np
import pytest

from symreg import Model, SymregError, fit, verify
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.names.matrices import read_matrix_claim
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode
from symreg.search.matrices.allowance import Allowance
from symreg.verification import matrix_decision as decision

ANY = Model("y ~ .")
GLS = r"(X'\Omega^{-1}X)^{-1}X'\Omega^{-1}y"
RIDGE = r"(X'X + \lambda I)^{-1}X'"
SMOOTHER = [f"H = X {RIDGE}", r"\lambda > 0"]
SPREAD = r"Var(\epsilon) = \sigma^2 \Omega"
SQUARE = r"P \in \mathbb{R}^{n \times n}"
MOMENTS = [r"E[\epsilon\epsilon'] = \Omega", r"E[\epsilon] = \mu"]


@pytest.mark.parametrize(
    "claim",
    [
        r"\frac{\partial}{\partial x} x'Ax = 2x'A",
        "tr(A'B) = A'B",
        "tr(AB) = BA",
        "A'y = y'A",
        r"Var(Ay) = \sigma^2 tr(AA')",
        r"\frac{Z'y}{Z'Z} = (Z'Z)^{-1}Z'y",
        "x'Ax = tr(Ax'x)",
        r"\mathbf{a}\mathbf{b}' = \mathbf{a}'\mathbf{b}",
        "tr(AB) = tr(A) B",
        r"\lvert 2A' \rvert = 2\lvert A \rvert",
    ],
)
def test_no_size_of_a_letter_is_forced_to_1(claim):
    with pytest.raises(SymregError, match=r" is . × .*declare"):
        verify(claim)


def test_the_identity_is_no_number():
    with pytest.raises(SymregError, match="ι′ι is 1 × 1 and n Iₙ is n × n"):
        verify(r"\iota'\iota = nI")


def test_a_model_with_one_column_has_sizes_of_1():
    assert verify(r"Var(Cy) \ge Var(\hat\beta)", "y ~ 0 + x", given=["CX = I", "C'C = C'C"])


def test_a_capital_whose_value_is_given_may_be_a_row():
    found = fit("y ~ a", {"y": [1, 3, 2, 6], "a": [0, 1, 2, 3]})
    ratio = found.evaluate(r"R\hat\beta / \sqrt{s^2 R (X'X)^{-1} R'}", R=[0, 1])
    assert ratio == pytest.approx(found.tvalues["a"])


@pytest.mark.parametrize(
    ("claim", "message"),
    [
        (r"\frac{\partial a'x}{\partial x} = a'", "is q × 1 and a′ is 1 × q.*If x is a number"),
        (r"\frac{\partial a'(x - c)}{\partial x} = a'", "is q × 1 and a′ is 1 × q"),
        (r"\frac{\partial y'Xb}{\partial b} = y'X", "is k × 1 and y′X is 1 × k"),
        (r"\frac{\partial Ax}{\partial x} = A", "a derivative by a column"),
        (r"\frac{\partial Xb}{\partial b} = X'", "a derivative by a column"),
        ("(Xb)' = X'b", "X′ is k × n and b is k × 1"),
        ("(Xb)'(Xb) = bX'Xb", "b is k × 1 and X′ is k × n"),
    ],
)
def test_a_letter_that_follows_a_matrix_does_not_become_a_scalar(claim, message):
    with pytest.raises(SymregError, match=message):
        verify(claim, ANY)


@pytest.mark.parametrize(
    "claim",
    [
        r"\frac{\partial y}{\partial \beta'} = X",
        r"\frac{\partial y}{\partial \beta'} - X = 0",
        r"\frac{\partial y_i}{\partial \beta} = x_i",
        r"\frac{\partial a'y}{\partial \beta} = X'a",
        r"\frac{\partial \hat\beta}{\partial \beta'} = I",
        r"\frac{\partial e'e}{\partial \beta} = -2X'e",
        r"\frac{\partial SSR}{\partial b} = -2X'y + 2X'Xb",
        r"\frac{\partial z}{\partial x'} = A",
    ],
)
def test_a_derivative_of_what_lacks_its_variable_is_refused(claim):
    with pytest.raises(SymregError, match="does not vary with"):
        verify(claim, ANY)


@pytest.mark.parametrize(
    ("sources", "message"),
    [
        ([rf"{GLS} = \hat\beta", r"\Omega^{-1} = P'P"], "is P the hat matrix"),
        ([rf"{GLS} = \hat\beta", r"P \Omega P' = I"], "is P the hat matrix"),
        ([r"\Omega^2 = \Omega", r"\Omega = PP'"], "is P the hat matrix"),
        ([r"A'A = A", r"A = P^{-1}BP"], "is P the hat matrix"),
        ([r"Var(P\epsilon) = I", r"Var(\epsilon) = PP'"], "is P the hat matrix"),
        (["P X = X", "P'P = P"], "is P the hat matrix"),
        (["X'e = 0", rf"\hat\beta = {RIDGE} y"], "cannot be defined anew"),
        (["X'e = 0", rf"{RIDGE} y = \hat\beta"], "cannot be defined anew"),
        ([r"e'e = 0", r"\hat\sigma^2 = e'e/n"], "cannot be defined anew"),
        (["e'e = y'My", "e = y - X b"], "cannot be defined anew"),
        (["X'e = 0", r"\hat y = P_Z y"], "cannot be defined anew"),
        (["X'e = 0", "SSR = y'y"], "cannot be defined anew"),
        ([r"\sum_i d_i = n", "d = I_{[i]}"], "a sum runs over i"),
        ([r"\sum_i d_i = k", "d_j = x_i'(X'X)^{-1}x_j"], "a sum runs over i"),
        ([r"\sum_i E[\epsilon_i] = n\alpha", r"E[\epsilon] = \alpha I_{[i]}"], "a sum runs over i"),
        (["H'H = H", "H = I - M"], "cannot be defined from them"),
        (["Var(y) = A'A", r"Var(\epsilon) = A'A", "Var(y) = B"], "covariance .* twice"),
        (["E[X'e] = 0", r"E[\epsilon] = 0", r"E[y] = Z\gamma"], "mean .* twice"),
        ([r"X'e = 0", "e_1 = 0"], r"write \[e\]_\{1\}"),
        ([r"Var(Cy) \succeq Var(\hat\beta)", r"E[Cy] - \beta = 0"], "one β only"),
        ([r"Var(b) \succeq Var(\hat\beta)", "b = Cy", r"E[b - \beta] = 0"], "one β only"),
    ],
)
def test_a_hypothesis_that_would_be_misread_is_refused(sources, message):
    with pytest.raises(SymregError, match=message):
        verify(sources[0], given=sources[1:])


@pytest.mark.parametrize(
    ("status", "sources"),
    [
        ("proved", ["tr(AB) = tr(A) B", r"A, B \in \mathbb{R}"]),
        ("refuted", [rf"{GLS} = \hat\beta", r"\Omega^{-1} = P'P", SQUARE]),
        ("proved", ["tr(A'B) = A'B", r"A, B \in \mathbb{R}^n"]),
        ("proved", ["(Xb)' = X'b", r"b \in \mathbb{R}"]),
        ("proved", ["(Xc)'(Xc) = c^2 X'X"]),
        ("proved", ["(Xc)' = cX'", "c > 0"]),
        ("proved", [r"\frac{\partial a'x}{\partial x'} = a'"]),
        ("proved", [r"\frac{\partial (A + tB)'}{\partial t} = B'"]),
        ("proved", [r"\frac{\partial y'y}{\partial \beta} = 0"]),
        ("proved", [r"\frac{\partial y'y}{\partial b} + \frac{\partial b'a}{\partial b} = a"]),
        ("proved", [r"\frac{\partial z}{\partial x'} = A", "z = Ax"]),
        ("proved", [r"P^{-1} \Omega (P')^{-1} = I", r"\Omega = PP'", SQUARE]),
        ("proved", ["AX = 0", "A = I - P"]),
        ("undecided", ["H^{-1} = H"]),
        ("undecided", ["(X'X)^{-1}X'y = X'(XX')^{-1}y"]),
        ("proved", ["H^{-1} = H", "n = k"]),
        ("proved", [r"\hat\beta = X'y", "X'X = I"]),
        ("proved", ["X'e = 0", r"\hat\beta = (X'X)^{-1}X'y", "e = My", "s^2 = e'e/(n - k)"]),
        ("proved", ["e = 0", r"\hat y = y"]),
        ("proved", [r"\sum_j d_j = 1", "d = I_{[i]}"]),
        ("refuted", [r"\sum_i h_{ii} = k", *SMOOTHER]),
        ("proved", [r"\sum_i h_{ii} = tr(H)", *SMOOTHER]),
        ("proved", ["M = I - H", *SMOOTHER]),
        ("refuted", [r"Var(\epsilon) = \Omega", *MOMENTS]),
        ("refuted", [r"Var(\epsilon) = \Omega", *MOMENTS[::-1]]),
        ("proved", [r"Var(\epsilon) = \Omega - \mu\mu'", *MOMENTS]),
        ("proved", [r"E[y] = X\beta", r"E[\epsilon] = 0", r"\epsilon \sim N(0, \sigma^2 I)"]),
        ("proved", [r"y_1 = \hat y_1", "[e]_{1} = 0"]),
        ("proved", ["X_1'e_1 = 0", "e_1 = M_1 y"]),
        ("proved", [r"(X'\Omega^{-1}X)^{-1} \preceq (X'X)^{-1}X'\Omega X(X'X)^{-1}", SPREAD]),
        ("proved", [r"\Omega = \Omega'", r"Var(\epsilon) = \Omega + \lambda I"]),
    ],
)
def test_a_claim_is_read_as_it_is_meant(status, sources):
    assert verify(sources[0], ANY, given=sources[1:]).status == status


@pytest.mark.parametrize(
    ("model", "sources"),
    [
        ("y ~ 0 + .", [r"\iota'e = 0", "x_{i1} = 1"]),
        ("y ~ .", ["A = A'", "A_{ij} = A_{ji}"]),
        ("y ~ .", ["A = 0", "[A]_{ij} = 0"]),
        ("y ~ .", ["A = 0", "[A]_{ij} = 0", r"A \in \mathbb{R}^{2 \times 5}"]),
        ("y ~ .", ["k > k_1"]),
        ("y ~ .", ["q > 0", r"A \in \mathbb{R}^{n \times q}"]),
    ],
)
def test_what_is_true_by_entries_or_by_sizes_is_not_refuted(model, sources):
    assert verify(sources[0], Model(model), given=sources[1:]).status != "refuted"


@pytest.mark.parametrize("j", [0, 3])
def test_a_hypothesis_on_a_coefficient_is_about_the_model(j):
    claim = rf"E[\hat{{\boldsymbol\beta}}_{j}] = 0"
    assert verify(claim, "y ~ x + z + w", given=rf"\beta_{j} = 0").status == "proved"


def test_leverages_are_evaluated_from_the_h_that_is_given():
    a, y = np.random.default_rng(0).normal(size=(2, 9))
    x = np.c_[np.ones(9), a]
    found = fit("y ~ a", {"y": y, "a": a}).evaluate(
        r"\sum_i h_{ii}", given=SMOOTHER[0], lambda_=0.7
    )
    assert found == pytest.approx(np.trace(x @ np.linalg.solve(x.T @ x + 0.7 * np.eye(2), x.T)))


@pytest.mark.parametrize("printer", [latex, unicode])
@pytest.mark.parametrize("left", [r"(plim X'X/n) \beta", "plim(X'X/n) plim(X'y/n)"])
def test_a_printed_limit_ends_where_it_did(printer, left):
    (link,) = read_matrix_claim([f"{left} = 0"], ANY).links
    (again,) = read_matrix_claim([printer(link)], ANY).links
    assert [type(each) for each in again.left.factors] == [type(each) for each in link.left.factors]


def test_the_searches_for_a_claim_share_one_allowance():
    claim, allowance = read_matrix_claim([r"SSR_{(i)} \le SSR"], ANY), Allowance(50_000, 50_000)
    problem = MatrixProblem(claim.links[0], claim.setting)
    assert decision.decide(problem, allowance=allowance).status == "undecided"
    assert -10_000 < allowance.work < 0
    assert -10_000 < allowance.steps < 0


def test_a_term_is_left_out_of_a_sum_only_if_the_sum_has_it():
    verdict = verify(r"\sum_{j \ne 3}^k 1 = k - 1", ANY)
    assert not verdict or "3 ≤ k" in str(verdict)
    assert verify(r"\sum_{j \ne i} h_{ij}^2 = h_{ii} (1 - h_{ii})", ANY)


def test_a_capital_at_j_alone_may_be_a_column():
    with pytest.raises(SymregError, match="a row or a column"):
        verify("X_j'X_j = [X'X]_{jj}")
    assert verify("X_i'(X'X)^{-1}X_j = h_{ij}")


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("(A B)^{-1} = A^{-1} B^{-1}", "refuted"),
        ("A^{-1} B A = B", "refuted"),
        ("(AB)^{-1} = B^{-1}A^{-1}", "proved"),
    ],
)
def test_capitals_with_an_inverse_are_matrices(claim, status):
    verdict = verify(claim)
    assert (verdict.status, verdict.shapes["A"]) == (status, "q × q")


def test_capitals_are_numbers_under_a_model_with_named_regressors():
    assert verify("(A B)^{-1} = A^{-1} B^{-1}", "y ~ x")


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (r"E[b] = \beta", ["b = (X'P_ZX)^{-1}X'P_Zy", r"E[\epsilon | Z] = 0"]),
        (r"E[b | Z] = \beta", ["b = (Z'X)^{-1}Z'y"]),
        (r"E[b] = \beta", ["b = (Z'X)^{-1}Z'y", r"\epsilon | Z \sim N(0, \sigma^2 I)"]),
    ],
)
def test_instruments_are_not_proved_unbiased_by_holding_x_fixed(claim, given):
    with pytest.raises(SymregError, match="holds X fixed too"):
        verify(claim, given=given)


def test_a_condition_needs_no_x_where_the_claim_has_none():
    assert verify(r"E[b | Z] = \gamma", given=["b = (Z'Z)^{-1}Z'y", r"y = Z\gamma + \epsilon"])


def test_a_verdict_on_moments_gives_its_setup():
    verdict = verify(r"E[b] = \beta", given=["b = (Z'X)^{-1}Z'y", SPREAD])
    text = " ".join(str(verdict).split())
    assert "mean X β and covariance σ² Ω" in text
    assert "hold Z and X fixed" in text
    assert "iid" not in text


def test_a_law_may_be_given_x():
    given = r"\epsilon \mid X \sim N(0, \sigma^2 I_n)"
    assert verify(r"\hat\beta \mid X \sim N(\beta, \sigma^2 (X'X)^{-1})", given=given)
    assert verify(r"\hat\beta \mid X \sim N(\beta, \sigma^2 X'X)", given=given).status == "refuted"
    with pytest.raises(SymregError, match="conditional only on what is fixed"):
        verify(r"\hat\beta \mid y \sim N(\beta, \sigma^2 (X'X)^{-1})", given=given)


@pytest.mark.parametrize(
    ("claim", "advice"),
    [(r"R^2 = 1 - \frac{e'e}{y'M^0y}", "as in M_0"), (r"\hat\beta - \beta = O_p(1)", "orders of")],
)
def test_a_label_is_no_power_and_an_order_no_product(claim, advice):
    with pytest.raises(SymregError, match=advice):
        verify(claim)
