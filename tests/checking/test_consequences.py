"""A line that the kernel cannot judge is held to the equations before it, and never proved."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import symreg

FIT = r"$z = Gx + e$, $\hat x = (G^T G)^{-1} G^T z$."
# What comes before, a line that follows from it, and a slip in that line.
SLIPS = {
    "solved": (r"$$q = a + c p$$", r"p = \frac{q - a}{c}", "q - a", "q + a"),
    "simultaneous": (
        r"$$q = a - c p + u$$ $$q = g + d p + v$$",
        r"p = \frac{a - g + u - v}{c + d}",
        "c + d",
        "c - d",
    ),
    "ratio": (
        r"$$\pi_y = \theta \pi_x$$",
        r"\theta = \frac{\pi_y}{\pi_x}",
        r"{\pi_y}{\pi_x}",
        r"{\pi_x}{\pi_y}",
    ),
    "share": (r"$$\lambda = \frac{A}{A + B}$$", r"1 - \lambda = \frac{B}{A + B}", "A + B", "A - B"),
    "chained": (r"$$T = W + B$$ $$\eta = B / T$$", r"\eta = 1 - \frac{W}{T}", "{W}{T}", "{T}{W}"),
    "variance": (r"$$p = a + c v + d w$$", r"Var(p) = c^2 Var(v) + d^2 Var(w)", "d^2", "d"),
    "lost constant": (
        r"$$c_t = \alpha + \beta y_t + u_t$$ $$y_t = c_t + z_t$$",
        r"c_t = \frac{\alpha + \beta z_t + u_t}{1 - \beta}",
        r"\beta z_t",
        "z_t",
    ),
    "deviations": (
        r"$m_1 = \xi + \nu_1$, $m_2 = \xi + \nu_2$. Let $\bar m = (m_1 + m_2)/2$.",
        r"Var(\bar m) = \sigma_\xi^2 + \frac{\sigma_\nu^2}{2}",
        "{2}",
        "{4}",
    ),
    "derivative": (
        r"$$v(h) = a^2 - 2 h r a b + h^2 b^2$$",
        "v'(h) = -2 r a b + 2 h b^2",
        "2 h",
        "h",
    ),
    "value at a point": (
        r"$$v(h) = a^2 - 2 h r a b + h^2 b^2$$ $$h^* = r \frac{a}{b}$$",
        "v(h^*) = a^2 (1 - r^2)",
        "1 - r^2",
        "1 + r^2",
    ),
    "data held fixed": (
        r"$z = Hx + e$. $$J(x) = (z - Hx)^T R^{-1} (z - Hx)$$",
        r"\nabla J = -2 H^T R^{-1} (z - Hx)",
        "-2",
        "2",
    ),
    "series": (
        r"Let $M > 0$.",
        r"S = \sum_{k=-M}^{M} k^2 = \frac{M(M + 1)(2M + 1)}{3}",
        "{3}",
        "{6}",
    ),
    "recursion": (
        r"$$R_t = \sum_{s=1}^t \phi_s \phi_s^T$$ $$P_t = R_t^{-1}$$",
        r"P_t = P_{t-1} - \frac{P_{t-1} \phi_t \phi_t^T P_{t-1}}{1 + \phi_t^T P_{t-1} \phi_t}",
        "1 + ",
        "1 - ",
    ),
    "a later choice": (
        r"$$V = (G'WG)^{-1} G'W \Lambda W G (G'WG)^{-1}$$ The best is $W = \Lambda^{-1}$.",
        r"V = (G' \Lambda^{-1} G)^{-1}",
        r"\Lambda^{-1}",
        r"\Lambda",
    ),
    "sizes": (
        r"$$\Sigma = a I_m + c \mathbf{1} \mathbf{1}^T$$",
        r"\Sigma^{-1} = \frac{1}{a} (I_m - \frac{c}{a + m c} \mathbf{1} \mathbf{1}^T)",
        "I_m -",
        "I_m +",
    ),
    "orthonormal": (
        r"Factor $A = QR$, where $Q$ has orthonormal columns.",
        "A^T A = R^T R",
        "R^T R",
        "R R^T",
    ),
    "other letters": (FIT, r"Cov(\hat x) = \sigma^2 (G^T G)^{-1}", "^{-1}", ""),
    "deleted row": (
        r"$$X_{(i)}'X_{(i)} = X'X - z_i z_i'$$ $$G = (X'X)^{-1}$$",
        r"(X_{(i)}'X_{(i)})^{-1} = G + \frac{G z_i z_i' G}{1 - z_i' G z_i}",
        "G +",
        "G -",
    ),
    "unknown function": (
        r"$$y_i = a + c x_i + u_i$$",
        r"\frac{y_i}{\sqrt{h(x_i)}} = \frac{a + c x_i}{\sqrt{h(x_i)}} + \frac{u_i}{\sqrt{h(x_i)}}",
        r"{u_i}{\sqrt{h(x_i)}}",
        "{u_i}{h(x_i)}",
    ),
    "stationary point": (
        r"$$\frac12 \frac{dS}{dx} = (b - 1) x - T - G$$",
        r"\hat x = \frac{T + G}{b - 1}",
        "T + G",
        "T - G",
    ),
    "events": (
        r"$$E[w | d = 0] = a$$ $$E[w | d = 1] = a + c$$",
        "c = E[w | d = 1] - E[w | d = 0]",
        "] -",
        "] +",
    ),
}


@pytest.mark.parametrize(("before", "line", "right", "wrong"), SLIPS.values(), ids=SLIPS)
def test_a_slip_in_a_consequence_is_found(check, before, line, right, wrong):
    assert not check(f"{before}\n\n$${line}$$").faults
    (fault,) = check(f"{before}\n\n$${line.replace(right, wrong)}$$").faults
    assert fault.line == 3


def test_a_repair_says_that_it_rests_on_examples(check):
    (fault,) = check(r"$$q = a + c p$$ $$p = \frac{q + a}{c}$$").faults
    assert fault.help == "on examples, it holds with -a in place of a"


@pytest.mark.parametrize(
    "text",
    [
        r"$$q = a + c p$$ $$q = a - c p$$",
        r"$y = X\beta + u$. As $PP_0 = P_0P = P_0$, $$(P - P_0)^2 = P - 2P_0 + P_0 = P - P_0$$",
        r"$$q = a + c p$$ $$p = g + d q$$",
        r"$$q = a + c p$$ It is false that $$p = \frac{q + a}{c}$$",
        r"$$q = a + c p$$ Suppose instead that $p = \frac{q + a}{c}$.",
        r"$$\mathbf{B} = \lambda \mathbf{x} = A \mathbf{x} = A^2 \mathbf{x}$$",
        r"$$s^2 = \frac{\sum (Y_i - \hat Y)^2}{n - 1}$$ $$\sum (Y_i - \hat Y)^2 = \sum e_i^2$$ "
        r"$$s^2 = \frac{\sum e_i^2}{n - 2}$$",
        r"$$U = x c + e$$ $$U = x c / k + e$$",
        r"$$w_1 + w_2 = 0$$",
        r"$y_i = a + c x_i + u_i$. $$Var(u_i) = \sigma^2 / w_i$$",
        r"$y = X\beta + u$, $\mathbf{V} = X'X$. $$\mathbf{V} = \mathbf{I}$$",
        r"$$\sum (y_i - \bar y)^2 = \sum (y_i - \hat y_i(a))^2 + \sum (\hat y_i(a) - \bar y)^2$$",
        FIT + r" $Var(e) = \sigma^2 V$. $$(G^T V^{-1}) Var(z) V^{-1} G = \sigma^2 G^T V^{-1} G$$",
    ],
)
def test_another_equation_is_no_slip(check, text):
    assert not check(text).faults


def test_examples_prove_nothing(check):
    before, line, *_ = SLIPS["recursion"]
    assert check(f"{before}\n\n$${line}$$").statements[-1].status == "skipped"


def test_a_long_chain_of_definitions_is_cut_short(check):
    chain = " ".join(rf"$$q_{{{k + 1}}} = f(q_{{{k}}}) + q_{{{k}}}$$" for k in range(150))
    assert not check(chain).faults


WORDS = st.lists(st.sampled_from(["A", "B", "A^T", "B^T", "A^{-1}"]), min_size=2, max_size=4)


def test_a_product_is_reported_only_if_numpy_finds_it_false(tmp_path):
    first, second = np.random.default_rng(1).normal(size=(2, 4, 4))
    values = {"A": first, "B": second, "A^T": first.T, "B^T": second.T}
    values["A^{-1}"] = np.linalg.inv(first)
    turned = {"A": "A^T", "A^T": "A", "B": "B^T", "B^T": "B", "A^{-1}": "(A^T)^{-1}"}
    values["(A^T)^{-1}"] = np.linalg.inv(first.T)
    seen = {True: 0, False: 0}

    @seed(0)
    @settings(max_examples=60, deadline=None, database=None)
    @given(WORDS, st.booleans())
    def compare(word, is_reversed):
        other = [turned[each] for each in (word[::-1] if is_reversed else word)]
        left, right = (np.linalg.multi_dot([values[x] for x in each]) for each in (word, other))
        text = f"$$C(t) = {' '.join(word)}$$\n\n$$C^T(t) = {' '.join(other)}$$"
        (tmp_path / "notes.md").write_text(text, encoding="utf-8")
        is_reported = bool(symreg.check(tmp_path / "notes.md").faults)
        assert not (is_reported and np.allclose(left.T, right))
        seen[is_reported] += 1

    compare()
    assert min(seen.values()) >= 5


@pytest.mark.parametrize("exogenous", ["Cov(z_i, u_i) = 0", "E[z_i u_i] = 0", "E[u_i | z_i] = 0"])
def test_a_moment_assumed_to_be_zero_hides_no_slip_beside_it(check, exogenous):
    report = check(rf"""
        $y_i = \beta_0 + \beta_1 x_i + u_i$, with ${exogenous}$.
        $$\hat\beta_{{IV}} = \frac{{\sum (z_i - \bar z) y_i}}{{\sum (z_i - \bar z) x_i}}$$
        $$plim \hat\beta_{{IV}} = \beta_1 + \frac{{\rho_{{zu}} \sigma_x}}{{\rho_{{xz}} \sigma_u}}$$
    """)
    assert [each.line for each in report.faults] == [3]


def test_a_huge_matrix_is_not_made(check):
    report = check(r"$$G = A I_{99999} B$$ $$G^T = B^T A$$")
    assert report.statements[-1].status == "skipped"


def test_a_name_with_the_index_of_its_sum_is_no_constant(check):
    report = check(r"""
        $$Var(C_{i,k+1}) = \sigma_k^2 C_{i,k}$$
        $$S_k = \sum_i C_{i,k}, \quad \hat f_k = \sum_i C_{i,k+1} / S_k$$
        $$Var(\hat f_k) = \frac{1}{S_k^2} \sum_i \sigma_k^2 C_{i,k}$$
    """)
    assert not report.faults


@pytest.mark.parametrize("row", [r"[J \, \, x]", r"[J \quad x]", r"(J \; \; x)"])
def test_blocks_with_a_gap_between_them_are_no_product(check, row):
    report = check(rf"$y = J \beta_0 + x \beta_1$ and $$X = {row}$$")
    assert report.statements[-1].message == "blocks are read only in a bmatrix"


@pytest.mark.parametrize(("lead", "count"), [("We solve", 0), ("Then", 1)])
def test_an_equation_that_we_solve_is_no_claim(check, lead, count):
    report = check(rf"$$y = X\beta + \epsilon$$ {lead} $X^TX\beta = -X^Ty$.")
    assert len(report.faults) == count


@pytest.mark.parametrize(
    "text",
    [
        r"$A = W(W'W)^{-1}W'$ $$E(e'e) I_{n-k} = \sigma^2 tr(I - A) + E(y)'(I - A) E(I)$$",
        r"$B$ is $N \times K$. $H = (B'\Delta^{-1}B)^{-1}B'\Delta^{-1}$, $\hat f = f + Hu$ "
        r"$$Cov(\hat u) = (I_{n-n} B H) \Delta (I - B H)'$$",
    ],
)
def test_a_matrix_with_no_rows_has_no_example(check, text):
    assert check(text).statements[-1].status == "skipped"
