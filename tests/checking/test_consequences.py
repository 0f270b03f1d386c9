"""A line about undefined letters is held to the equations before it, and never proved by them."""

import pytest

# The equations before, a line that follows from them, and a slip in it.
SLIPS = [
    (r"$$q = a + c p$$", r"p = \frac{q - a}{c}", "q - a", "q + a"),
    (
        r"$$q = a - c p + u$$ $$q = g + d p + v$$",
        r"p = \frac{a - g + u - v}{c + d}",
        "c + d",
        "c - d",
    ),
    (
        r"$$\pi_y = \theta \pi_x$$",
        r"\theta = \frac{\pi_y}{\pi_x}",
        r"{\pi_y}{\pi_x}",
        r"{\pi_x}{\pi_y}",
    ),
    (r"$$\lambda = \frac{A}{A + B}$$", r"1 - \lambda = \frac{B}{A + B}", "A + B", "A - B"),
    (r"$$T = W + B$$ $$\eta = B / T$$", r"\eta = 1 - \frac{W}{T}", "{W}{T}", "{T}{W}"),
    (r"$$p = a + c v + d w$$", r"Var(p) = c^2 Var(v) + d^2 Var(w)", "d^2", "d"),
]


@pytest.mark.parametrize(("before", "line", "right", "wrong"), SLIPS)
def test_a_slip_in_a_consequence_is_found(check, before, line, right, wrong):
    assert not check(f"{before}\n\n$${line}$$").faults
    (fault,) = check(f"{before}\n\n$${line.replace(right, wrong)}$$").faults
    assert fault.line == 3 and fault.help


@pytest.mark.parametrize(
    "text",
    [
        r"$$q = a + c p$$ $$q = a - c p$$",
        r"$y = X\beta + u$. As $PP_0 = P_0P = P_0$, $$(P - P_0)^2 = P - 2P_0 + P_0 = P - P_0$$",
        r"$$q = a + c p$$ $$p = g + d q$$",
        r"$$q = a + c p$$ It is false that $$p = \frac{q + a}{c}$$",
        r"$$q = a + c p$$ Suppose instead that $p = \frac{q + a}{c}$.",
    ],
)
def test_another_equation_is_no_slip(check, text):
    assert not check(text).faults


def test_atoms_that_commute_prove_nothing_of_matrices(check):
    report = check(r"$$\mathbf{C} = \mathbf{A}\mathbf{B}$$ $$\mathbf{C} = \mathbf{B}\mathbf{A}$$")
    assert "proved" not in [each.status for each in report.statements]


@pytest.mark.parametrize("exogenous", ["Cov(z_i, u_i) = 0", "E[z_i u_i] = 0", "E[u_i | z_i] = 0"])
def test_a_moment_assumed_to_be_zero_hides_no_slip_beside_it(check, exogenous):
    report = check(rf"""
        $y_i = \beta_0 + \beta_1 x_i + u_i$, with ${exogenous}$.
        $$\hat\beta_{{IV}} = \frac{{\sum (z_i - \bar z) y_i}}{{\sum (z_i - \bar z) x_i}}$$
        $$plim \hat\beta_{{IV}} = \beta_1 + \frac{{\rho_{{zu}} \sigma_x}}{{\rho_{{xz}} \sigma_u}}$$
    """)
    assert [each.line for each in report.faults] == [3]
