"""A line that cannot be judged must still hold in whatever units the variables have."""

from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.checking import judging
from symreg.checking.units.algebra import PURE, Unit, UnitEquations

LINE = r"$y_i = \beta_0 + \beta_1 x_i + u_i$. "
MATRIX = r"$y = X\beta + u$. "
# The lines before, a line in the right units, and a slip in it.
SLIPS = [
    (
        LINE,
        r"\sqrt n (\hat\beta_1 - \beta_1) \rightsquigarrow "
        r"N\left(0, \frac{Var[(x - \mu_x) u]}{\sigma_x^4}\right)",
        "^4",
        "^2",
    ),
    (
        MATRIX + r"$C = (X'X)^{-1}$, $\hat\beta_j \sim N(\beta_j, \sigma^2 C_{jj})$",
        r"\frac{\hat\beta_j - \beta_j}{\sigma_u \sqrt{C_{jj}}} \sim t_\nu",
        r"\sigma_u",
        r"\sigma_u^2",
    ),
    (
        r"$\Gamma = E[XX']$, $\alpha = E[XY]$, $\beta = \Gamma^{-1} \alpha$, $e = Y - X'\beta$, "
        r"$E[Xe] = \alpha - \Gamma\beta$. The regression has",
        r"R(\beta) = E[Y^2] - \alpha' \Gamma^{-1} \alpha",
        "^{-1}",
        "",
    ),
]


@pytest.mark.parametrize(("before", "line", "right", "wrong"), SLIPS)
def test_a_lost_power_is_seen_in_the_units_alone(check, monkeypatch, before, line, right, wrong):
    slipped = f"{before}\n\n$${line.replace(right, wrong)}$$"
    assert not check(f"{before}\n\n$${line}$$").faults
    assert [(each.line, each.code) for each in check(slipped).faults] == [(3, "units")]
    monkeypatch.setattr(judging, "of_units", lambda *_: None)
    assert not check(slipped).faults


@pytest.mark.parametrize(
    "text",
    [
        LINE + r"x is a dummy. Then $$\sum x_i^2 = \sum x_i$$",
        LINE + r"$$\beta_1 = E[y | x = 1] - E[y | x = 0]$$",
        LINE + r"$$\hat\gamma = r s_y / s_x$$ The other way, $$\hat\gamma = r s_x / s_y$$",
        LINE + r"$$\partial Q / \partial \beta_1 = (\partial Q / \partial a) x$$",
        LINE + r"$$\sqrt n (\bar x - \mu) \sim N(0, 1)$$",
        LINE + r"$$\hat y_0 \sim N(y_0, \sigma)$$",
        MATRIX + r"$$\beta_{s+1} = \beta - \left[\frac{\partial^2 Q}{\partial\beta \partial\beta'}"
        r"\right]^{-1} \frac{\partial Q}{\partial\beta}(\beta)$$",
    ],
)
def test_a_clash_that_another_meaning_explains_is_no_fault(check, text):
    assert "units" not in [each.code for each in check(text).faults]


def test_elimination_refuses_what_sympy_finds_inconsistent():
    """Three unknowns, each a power of the unit of x."""
    compared = []

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(st.lists(st.tuples(*[st.integers(-2, 2)] * 4), min_size=1, max_size=5))
    def compare(rows):
        bases, equations = [*(Unit.unknown() for _ in range(3)), Unit.of("x")], UnitEquations()
        is_met = True
        for row in rows:
            a, b, c, x = (base ** Fraction(power) for base, power in zip(bases, row, strict=True))
            is_met &= equations.equate(a * b * c * x, PURE)
        system = sympy.Matrix(rows)
        assert is_met == (system.rank() == system[:, :3].rank())
        compared.append(is_met)

    compare()
    assert 20 <= sum(compared) <= len(compared) - 20
