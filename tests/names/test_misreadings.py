"""Ordinary typing is read as its author meant, or refused with a way to write it."""

import pytest

import symreg
from symreg.errors import LimitError, SymregError
from symreg.model.specification import Model

TRUE = [
    # A sum without limits takes the index that is not free elsewhere.
    r"\hat y_i = \sum h_{ij} y_j",
    r"\sum h_{ij} y_i = \hat y_j",
    r"h_{ij} = \sum h_{ik} h_{kj}",
    r"\sum_i y_i \sum h_{ij} = n \bar y",
    r"\sum \sum h_{ij} = n",
    r"\sum_j h_{ij} x_j = \sum h_{ij} x_j",
    # A name applied to a bracket
    r"\hat y(x_0) = \hat\beta_0 + \hat\beta_1 x_0",
    r"\hat y(\bar x) = \bar y",
    r"\hat Y(0) = \hat\beta_0",
    r"\hat{y}\left(x_i\right)^2 = \hat y_i^2",
    r"\sigma^2\{\hat\beta_1\} = \frac{\sigma^2}{S_{xx}}",
    r"\sigma^2(\bar y) = \sigma^2 / n",
    r"\sigma\{\bar y, \hat\beta_1\} = 0",
    r"s(\hat\beta_1) = SE(\hat\beta_1)",
    r"s^2\{\hat\beta_1\} = s^2 / S_{xx}",
    r"\hat\sigma(\hat\beta_1)^2 = s^2 / S_{xx}",
    # A random number as a subscript
    r"\sigma^2_{e_i} = \sigma^2 (1 - h_{ii})",
    r"\sigma^2_{\bar y} = \sigma^2 / n",
    r"s^2_{\hat y_i} = s^2 h_{ii}",
    r"\mu_{y_i} = \beta_0 + \beta_1 x_i",
    r"t_{\hat\beta_1}^2 = F",
    # Products that only look like that
    r"Var(e_i) = \sigma^2(1 - h_{ii})",
    r"\hat\beta_0 + \hat\beta_1(\bar x) = \bar y",
    r"S_{xx} = \sum x_i^2 - n(\bar x)^2",
    r"\sigma^2(1/n) = Var(\bar y)",
    r"\sum \hat y \cdot (y - \hat y) = 0",
    # A power on E
    r"Var(x) = E(x^2) - E(x)^2",
    r"E[\hat\beta_1]^2 = \beta_1^2",
    # A sum in a denominator, and one that leaves out every index
    r"\hat\beta_1 = \sum (x_i - \bar x) y_i / \sum (x_i - \bar x) x_i",
    r"SSR = \sum (y - \hat y)^2",
    r"\sum (x_i - x)^2 = S_{xx} + n (x - \bar x)^2",
    # A regressor's value as a condition
    r"E[y_i \mid x = c] = \beta_0 + \beta_1 c",
    r"E[y_i \mid x_i = 2] = \beta_0 + 2 \beta_1",
    r"E[Y_i \mid X_i = x] = \beta_0 + \beta_1 x",
    r"Var(y_i \mid x = c) = \sigma^2",
    r"E[\hat y_0 \mid x = x_0] = \beta_0 + \beta_1 x_0",
]
FALSE = [
    r"\hat y_j = \sum h_{ij} x_i",
    r"\hat y(x_0) = \hat y x_0",
    r"s(\hat\beta_1) = s \hat\beta_1",
    r"E[y_i \mid x = c] = \beta_0 + \beta_1 x_i",
]


@pytest.mark.parametrize("claim", TRUE + FALSE)
def test_a_claim_is_read_as_its_author_meant(claim):
    assert symreg.verify(claim).status == ("proved" if claim in TRUE else "refuted")


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        (r"\sum h_{ij} = 1", r"\sum_j"),
        (r"\sum x_i y_j = 0", r"\sum_j"),
        (r"SSR = \sum (y_i - \hat y)^2", "give it an index"),
        (r"E[\sum_i (y - \hat y_i)^2] = 0", "give it an index"),
        (r"\bar y - \sum (x_i-\bar x) y_i / \sum (x_i-\bar x)^2 \cdot \bar x = 0", r"\frac"),
        (r"SSR / \sum x_i^2 / n = 0", r"\frac"),
        (r"1 / \sum x_i \sum y_i = 0", r"\frac"),
        (r"E(\epsilon_i)^2 = \sigma^2", "inside E or outside"),
        (r"E[u_i]^2 = \sigma^2", "inside E or outside"),
        (r"E(\hat\beta_1)^2 = \beta_1^2", "inside E or outside"),
        (r"E[\hat\beta_1 \mid x = c] = \beta_1", "one observation"),
        (r"E[y_i y_j \mid x = c] = 0", "one observation"),
        (r"E[y_i \mid x_j = c] = 0", "one observation"),
        (r"s(\hat\beta_1 - \hat\beta_0) = 0", r"\cdot"),
        (r"\hat y(x_0 + 1) = 0", r"\cdot"),
        (r"s^2(x) = S_{xx} / (n - 1)", r"\cdot"),
        (r"s(y) = 0", r"\cdot"),
        (r"\hat\beta_1(\lambda) = 0", r"\cdot"),
        (r"\hat\beta_1(y) = 0", r"\cdot"),
        (r"\bar y(x) = 0", r"\cdot"),
        (r"R^2(2 y) = R^2", r"\cdot"),
        (r"SSR(b) \ge SSR", r"\cdot"),
        (r"MSE(\hat\beta_1) = 0", r"\cdot"),
        (r"t(\hat\beta_1)^2 = F", r"\cdot"),
        (r"h(x_i) = h_{ii}", r"\cdot"),
        (r"\mu(x) = 0", r"\cdot"),
        (r"f(a + b) = f a + f b", r"\cdot"),
        (r"\gamma(0) = 0", r"\cdot"),
        (r"plim^2 a = 1", "something to act on"),
        (r"E_x[x + y] = 0", r"\cdot"),
        (r"sum(x[i]) = n \bar x", "x_i"),
        (r"\sum e(i) = 0", "e_i"),
        (r"\sum c[i] = 0", "c_i"),
        (r"\Delta y_i = y_i - y_{i-1}", "difference"),
        (r"\hat\beta_1 - \beta_1^0 = 0", "hypothesised"),
        (r"s_e^2 = SSR / (n - 2)", "write s "),
        (r"s_{y_i}^2 = s_y^2", "write s_y"),
        (r"E[x_i \epsilon_i]^2 = x_i^2 \sigma^2", "inside E or outside"),
        (r"E(y_i - a)(y_j - a) = 0", "inside E or outside"),
        (r"\sigma^2 \{y_0 - \hat y_0\} = 0", r"\cdot"),
        (r"\hat y\left(x_0 + 1\right) = 0", r"\cdot"),
        (r"\hat\beta_1(c y) = c \hat\beta_1", r"\cdot"),
        (r"t_{\alpha/2}(n - 2) > 0", r"\cdot"),
        (r"y_i(1) = y_i", r"\cdot"),
        (r"\lambda(x_i) = 0", r"\cdot"),
        (r"\sum_x x = n \bar x", "an index such as i"),
        (r"\frac{\partial SSR}{\partial \beta_1} = 0", "write the sum out"),
        ("b1 = 0", "b_1"),
        (r"\ln e = 1", r"\exp"),
    ],
)
def test_an_unclear_claim_is_refused_with_a_way_to_write_it(claim, advice):
    with pytest.raises(SymregError) as refusal:
        symreg.verify(claim)
    assert advice in refusal.value.reason


@pytest.mark.parametrize(
    ("given", "claim", "status"),
    [
        (r"c_i = x_i - \bar x", r"\sum_{i \ne j} c_i c_j = -S_{xx}", "proved"),
        ("c_i = 1", r"\sum_{i \ne j} c_i c_j = n - 1", "refuted"),
        ("x_i > 0", r"2 \sum_{i<j} x_i x_j = (\sum x_i)^2 - \sum x_i^2", "proved"),
        (r"\sum_{i \ne j} c_i c_j = 0", r"c_i (\sum c_k)^2 = c_i \sum c_k^2", "proved"),
        ("x > 0", r"\sum x \ge 0", "proved"),
        ("x > 0", r"|x_i| + |x| = x_i + x", "proved"),
        ("x > 0", r"\sum x > 1", "refuted"),
        ("z > 0", r"\sum z_i > 0", "proved"),
        ("z = 2 x", r"\bar z = 2 \bar x", "proved"),
        ("x = 2", r"\hat y = \hat\beta_0 + 2 \hat\beta_1", "proved"),
        (r"x = \bar x", r"\hat y = \hat\beta_0", "refuted"),
    ],
)
def test_a_hypothesis_keeps_its_indices_and_holds_for_every_observation(given, claim, status):
    assert symreg.verify(claim, given=[given]).status == status


def test_a_constant_is_not_equated_with_every_observation():
    assert symreg.verify(r"\sum c^2 = S_{xx}", given=[r"c = x - \bar x"])
    with pytest.raises(SymregError, match="write the indices"):
        symreg.verify(r"\sum c^2 = 0", given=[r"x - \bar x = c"])


@pytest.mark.parametrize(
    ("column", "claim"),
    [
        ("p", "s^2 = SSR/(n-p)"),
        ("n", "s^2 = SSR/(n-2)"),
        ("s", r"E[s^2] = \sigma^2"),
        ("t", "t^2 = F"),
        ("t", r"\hat y_t = \hat\beta_0 + \hat\beta_1 t"),
        ("r", "r^2 = R^2"),
        ("R", r"\bar R^2 \le 1"),
        ("e", r"\sum e_i = 0"),
        ("F", "t^2 = F"),
        ("h", r"\sum h_i = 2"),
        ("sigma", r"Var(y_i) = \sigma^2"),
    ],
)
def test_a_column_and_a_standard_name_never_replace_each_other(column, claim):
    with pytest.raises(SymregError, match=f"write `{column}` for the column"):
        symreg.verify(claim, f"y ~ {column}")


@pytest.mark.parametrize("column", [*"pnstreFhukR", "gamma", "pi"])
def test_such_a_column_can_still_be_written(column):
    model, c = f"y ~ {column}", column
    assert symreg.verify(rf"\hat\beta_1 = S_{{{c},y}} / S_{{{c},{c}}}", model)
    assert symreg.verify(rf"\sum_{{i=1}}^n `{c}`_i = N \bar{{{c}}}", model)
    assert symreg.verify(rf"Cov({c}, y) = \beta_1 Var({c})", model)
    assert symreg.verify(rf"E[y \mid {c}] = \beta_0 + \beta_1 `{c}`", model)


def test_a_subscript_tells_a_column_from_a_standard_name():
    assert symreg.verify(r"\sum p_i e_i = 0", "y ~ p")
    assert symreg.verify(r"\sum u_i e_i = 0", "y ~ u")
    assert symreg.verify(r"s_y^2 (n - 1) = SST", "y ~ s")
    assert symreg.verify(r"\sum h_{ii} = 2", "y ~ h")
    with pytest.raises(SymregError, match="for the column"):
        symreg.verify(r"E[u_i] = 0", Model("y ~ u", error_name="u"))


def test_a_fit_does_not_take_a_column_for_the_number_of_coefficients():
    fit = symreg.fit("q ~ p", {"p": [1, 2, 3, 5], "q": [2, 1, 5, 4]})
    with pytest.raises(SymregError, match="and 2 for the number of coefficients"):
        fit.evaluate("SSR/(n-p)")


@pytest.mark.parametrize(
    "term",
    [
        r"\frac{d}{da} " * 5 + "a^9",
        r"\frac{d^4}{da^4} \frac{d}{db} a^9",
        r"\frac{d^3}{da^3} \ln(1 + \frac{d^3}{da^3} a^9)",
    ],
)
def test_stacked_derivatives_count_towards_the_order(term):
    with pytest.raises(LimitError, match="order 4"):
        symreg.verify(term + " = 0")


def test_derivatives_side_by_side_do_not():
    assert symreg.verify(r"(\frac{d^3}{da^3} a^3) (\frac{d^2}{da^2} \frac{d^2}{da^2} a^4) = 144")


@pytest.mark.parametrize(
    ("claim", "advice"),
    [
        (r"\frac{1}{T} \sum_{t=1}^T x_t = \bar x", "write n"),
        (r"\frac{\partial y_i}{\partial x_i} = \beta_1", "held fixed"),
        (r"E[y \mid x^2] = \beta_0 + \beta_1 x", "not functions"),
    ],
)
def test_what_books_mean_otherwise_is_refused(claim, advice):
    with pytest.raises(SymregError, match=advice):
        symreg.verify(claim)


@pytest.mark.parametrize(
    "claim", [r"\sum_i \delta_{i1} x_i = x_1", r"\bar x_{(i)} = \frac{n \bar x - x_i}{n - 1}"]
)
def test_a_subscript_is_read_and_printed_whole(claim):
    assert symreg.verify(symreg.verify(claim).as_json()["claim"][0])
