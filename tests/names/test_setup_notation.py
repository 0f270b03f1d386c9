import pytest

import symreg
from symreg.errors import SymregError

QUADRATIC = r"y_i = \beta_0 + \beta_1 x_i + \beta_2 x_i^2 + u_i"
LAW = r"SSR \sim \sigma^2 \chi^2_{n-2}"


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        (LAW, [r"u_i \overset{iid}{\sim} N(0, \sigma^2)"]),
        (LAW, [r"u_i \stackrel{\text{i.i.d.}}{\sim} \mathcal{N}(0, \sigma^2)"]),
        (r"SSR / \sigma^2 \sim \chi^2_k", [r"u_i \sim N(0, \sigma^2)", "k = n - 2"]),
        (r"\hat\beta_1^{IV} = \hat\beta_1[y ~ x | z]", [r"\hat\beta_1^{IV} = S_{zy} / S_{zx}"]),
        (r"\bar c = (n + 1) / 2", ["c_i = i"]),
        ("Cov(x, z) = E[xz] - E[x] E[z]", []),
        ("p[y ~ x + z] = 3", []),
    ],
)
def test_other_ways_of_typing_a_setup(claim, given):
    assert symreg.verify(claim, given=given).status == "proved"


@pytest.mark.parametrize(
    ("claim", "given", "advice"),
    [
        (r"E[y_0] = \beta_0 + \beta_1 x_0", [QUADRATIC], "fitted model is true"),
        (r"1 / plim \bar x \cdot 2 = 2 / E[x]", [], "above or below"),
        (r"SE(\hat\beta_1)[y ~ x]^2 = 1", [], "inside the brackets"),
    ],
)
def test_what_would_be_misread_is_refused(claim, given, advice):
    with pytest.raises(SymregError, match=advice):
        symreg.verify(claim, given=given)
