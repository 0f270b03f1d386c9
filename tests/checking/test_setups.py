"""Documents with a setup: each is sound as it stands, and has one fault after its slip."""

import csv
from pathlib import Path

import pytest

import symreg

HERE = Path(__file__).parent
FAULTS = HERE / "faults"
LINE = r"$y_i = \beta_0 + \beta_1 x_i + u_i$. "
MATRIX = r"$y = X\beta + u$. "


def rows(path):
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", rows(HERE / "slips.tsv"), ids=lambda row: row["line"])
def test_a_line_is_proved_in_its_setup_and_its_slip_is_found(check, row):
    sound = check(f"Setup: {row['setup']}\n\n$${row['line']}$$")
    assert not sound.faults and sound.statements[-1].status == "proved"
    slipped = row["line"].replace(row["right"], row["wrong"], 1)
    assert [each.line for each in check(f"Setup: {row['setup']}\n\n$${slipped}$$").faults] == [3]


@pytest.mark.parametrize("row", rows(HERE / "codes.tsv"), ids=lambda row: row["text"])
def test_a_way_of_writing_is_read_as_its_author_means_it(check, row):
    assert check(row["text"]).statements[-1].code == row["code"]


@pytest.mark.parametrize("row", rows(FAULTS / "expected.tsv"), ids=lambda row: row["file"])
def test_known_faults_are_reported_and_false_lines_never_proved(row):
    report = symreg.check(FAULTS / row["file"])
    assert [str(fault.line) for fault in report.faults] == row["faults"].split()
    proved = {str(each.line) for each in report.statements if each.status == "proved"}
    assert proved.isdisjoint(row["never_proved"].split())


@pytest.mark.parametrize(
    ("line", "repair"),
    [
        (r"\hat\beta = (X'X)^{-1} X y", "(X'X)^{-1} X'y on the right"),
        (r"\hat\beta = (X'X^{-1}) X'y", "(X'X)^{-1} X'y on the right"),
        (r"\hat u'\hat u = y'H y", "M in place of H"),
        (r"H = X (X'X) X'", "(X'X)^{-1} in place of X'X"),
        (r"Var(\hat u) = M", r"\sigma^2 M in place of M"),
    ],
)
def test_a_slip_of_matrix_algebra_has_its_repair(check, line, repair):
    (fault,) = check(f"{MATRIX}$${line}$$").faults
    assert fault.help == f"it holds with {repair}"


@pytest.mark.parametrize(
    "line",
    [
        r"\sum (y_i - \bar y) x_i = 0",
        r"\sum e_i^2 = \sum e_i x_i^2",
        r"E[\hat\beta_1^2] = \beta_1^2",
    ],
)
def test_no_repair_empties_a_side(check, line):
    assert [fault.help for fault in check(f"{LINE}$${line}$$").faults] in ([], [""])


@pytest.mark.parametrize(
    "line",
    [
        r"\hat V \approx (X'X)^{-1} X \hat u",
        r"W = \operatorname{diag}(w) + X'X y",
        r"\hat\beta = \arg\min_b (y - X'b)'(y - Xb)",
    ],
)
def test_shapes_are_checked_where_the_line_cannot_be_judged(check, line):
    assert [fault.code for fault in check(f"{MATRIX}$${line}$$").faults] == ["shape"]


@pytest.mark.parametrize(
    "text",
    [
        MATRIX + r"$SST = (y - \bar y)'(y - \bar y)$ and $SSR = \mathbf{e} \cdot \mathbf{e}$",
        MATRIX + r"$X = \begin{bmatrix} 1 & 0 \\ 1 & 2 \\ 1 & 3 \end{bmatrix}$ and $Y' = cY + d$",
        MATRIX + r"$\hat\beta = (X'V^{-1}X)^{-1} X'V^{-1}y$",
        MATRIX + r"To test $H\beta = h$, use $H\hat\beta - h = H (X'X)^{-1} X'u + H\beta - h$.",
        r"$Y = X'\beta + e$, so $E[XX']\beta = E[XY]$.",
        r"$X$ is $p \times n$, so $\hat\beta = (XX')^{-1} X y$.",
        MATRIX + r"The mean response is $E[\mathbf{Y} \mid \mathbf{x}] = \mathbf{x}^T\beta$.",
        MATRIX + r"$\frac{67968}{24 - 2} = 3089$",
        MATRIX + r"By hypothesis $A^2 = A$, so $A\mathbf{v} = A^2\mathbf{v}$.",
        MATRIX + r"There is an orthogonal $Q$, and $$tr(Q^T A Q) = tr(A Q^T Q)$$",
        MATRIX + r"$A$ is symmetric, so $A = A^T$." + " And so on." * 90 + "$$z'A'Az = z'AAz$$",
        r"For a random vector, $|\mathbf{X}|^2 / \sigma^2 = \mathbf{X}^T\mathbf{X} / \sigma^2$.",
        r"For one sample, $S_{XX} / \sigma^2 = n\hat\sigma^2 / \sigma^2 \sim \chi^2_{n - 1}$.",
        MATRIX + r"$MSE = SSE / (n - 2)$",
        MATRIX + r"$X'Y = \begin{bmatrix} \sum Y_i \\ \sum X_i Y_i \end{bmatrix}$",
        MATRIX
        + r"$X^T u = X^T u$. " * 3
        + r"For a replicate, $E\|Y' - X\hat\beta\|^2 = 2n\sigma^2$.",
        LINE + r"$w_i = 1/x_i$, $S = \sum w_i (y_i - b_0 - b_1 x_i)^2$. "
        r"$$\frac{\partial S}{\partial b_0} = -2 \sum w_i (y_i - b_0 - b_1 x_i) = 0$$",
        r"$y_i = x_i\beta + u_i$, so $X'X = \sum_i x_i'x_i$.",
        r"The best linear predictor has $\beta = E[XX']^{-1} E[XY]$, and $e = Y - X'\beta$.",
        MATRIX + r"$E_D[\hat\beta - E_D[\hat\beta]] = \hat\beta - E_D[\hat\beta]$",
        MATRIX + r"In the SVD, $$(V D V')^{-1} V = V D^{-1} V' V = V D^{-1}$$",
        MATRIX + r"$b_1 = (X_1'X_1)^{-1} X_1'y$ and $b_1^{s} = (X_1'X_1)^{-1} X_1'y$",
        MATRIX + r"$Z$ is $n \times \ell$. If $\ell = k$, $\hat\beta_{IV} = (Z'X)^{-1} Z'y$.",
        MATRIX + r"$\tilde\beta = (X'X + \lambda I)^{-1} X'y$",
        LINE + r"A student claims that $\sum u_i = 0$.",
        LINE + r"$\tilde\beta_1 = \sum x_i y_i / \sum x_i^2$",
        LINE + r"$h(x_i) = x_i^2$, so the weight is $1 / \sqrt{h(x_i)} = 1 / x_i$.",
        LINE + r"$$Cov(\hat y + e, \hat y) = Cov(\hat y, \hat y)$$",
        LINE + r"$w_i = \bar x + 2 z_i$, so $$\hat\beta_1[y \sim w] = S_{zy} / (2 S_{zz})$$",
        LINE + r"$\hat\beta^* = \sum (cx_i - c\bar x) d y_i / \sum (cx_i - c\bar x)^2$",
        LINE + r"In logarithms, $\frac{dy}{y} = \beta_1 \frac{dx}{x}$",
        MATRIX + r"$$W = ({\mathbf{Z'Z)^{-1}}}$$",
        MATRIX + r"$$P(Y = 1 \mid X) = F(X'\beta)$$",
        MATRIX + r"$$\sum (y_i - \exp(x_i'\beta)) x_i = 0$$",
        LINE + r"For a residual, $$\sum \tilde v_i v_i = \sum \tilde v_i^2$$",
        LINE + r"The effects have $$E[\tau] = 1$$",
        r"$Y_i = \alpha + \rho S_i + \gamma A_i + e_i$. $$\rho^s = Cov(Y_i, S_i) / Var(S_i)$$",
        MATRIX + r"$$\frac{1}{n} \sum u_i^2 + o_p(1) \xrightarrow{p} E[u_i^2]$$",
        r"$y = \beta x^* + u$, $x = x^* + m$. $$Cov(x, u - \beta m) = -\beta \sigma_m^2$$",
        r"$y = \beta x^* + u$, $x = x^* + v$, $y = b x$. $$plim\ b = Cov(x, y) / Var(x)$$",
        r"Ranks obey $r(\mathbf{B}) = r(\mathbf{B}^T) = r(\mathbf{B}^T \mathbf{B})$.",
        r"We call it a rotation if $\mathbf{Q}^{-1} = \mathbf{Q}'$.",
        LINE + r"The simulation has $$Var(X) = Var(Y) = 9$$ $$Cov(X, Y) = 3$$",
        LINE + r"$$Var(\hat\beta_1 | x) = \frac{RSS}{(n - 2) \sum (x_i - \bar x)^2}$$",
        r"$y_i = \beta_0 + \beta_1 x_i + \beta_2 z_i + \epsilon_i$. "
        r"$$y_i = b_0 + b_1 x_i + (b_2 z_i + e_i) = b_0 + b_1 x_i + u_i$$",
        LINE + r"After standardising, $$\hat\beta_1 = \breve S = S_{xy} / (s_x s_y (n - 1))$$",
        r"We get $2/3 = 0.\overline{6}$, and $1.250,5 \times 2 = 2.501$.",
        r"$$1.04/2 = 0.52 \; (0.11)$$ $$1/7000 = 1 \times 10^{-4}$$",
        r"It is not true that $(1 + 2)^2 = 1^2 + 2^2$.",
        LINE + r"$$\tilde\beta_1 = \hat\beta_1 / c$$ If instead y is scaled, "
        r"$$\tilde\beta_1 = c \hat\beta_1$$",
        r"The roots are $m = \sqrt d$ and $m = -\sqrt d$.",
        MATRIX + r"Here $X$ is square, so $$(X'X)^{-1} = X^{-1} (X')^{-1}$$",
        r"$y = X\beta + u$, $P = X(X'X)^{-1}X'$, $P_0 = X_0(X_0'X_0)^{-1}X_0'$. $$PP_0 = P_0P$$",
        r"$Y = A\theta + u$, $\tilde\theta = CY$, $D = C - (A'A)^{-1}A'$. "
        r"$$Cov(\tilde\theta) = \sigma^2 CC'$$",
        r"Let $b$ be the estimate from an $n \times p$ design $X$. $$\hat y'\hat y = b'X'Xb$$",
        r"$q_i = \beta_1 + \beta_2 l_i + \beta_3 k_i + u_i$. We write them as $R\beta = r$.",
        LINE + r"$$Cov(x, y) = \frac14 - \frac12 \cdot \frac13 = \frac1{12}$$",
        MATRIX + r"We predict $E[y_i | x_i, \hat\theta] = \hat y_i$.",
        r"$y_i = \mu + \delta d_i + u_i$. For a dummy, $\sum d_i^2 = \sum d_i = n_1$ and "
        r"$$X'X = \begin{pmatrix} n & n_1 \\ n_1 & n_1 \end{pmatrix}$$",
        r"$$y = X\beta + u + e$$",
        r"$s^2 = Q/(n - k)$ $$\frac{\hat a}{w} \sim t_{(n + k)^{900}}$$",
        r"$y = X_1\beta_1 + X_2\beta_2 + u$. In short, $$E[b_1] = (X_1'X_1)^{-1} X_1'E[y]$$",
        r"$M_2 = I - X_2(X_2'X_2)^{-1}X_2'$, $M_2 X_2 = 0$, "
        r"$y = X_1\hat\beta_1 + X_2\hat\beta_2 + \hat u$ $$M_2 y = M_2 X_1\hat\beta_1 + \hat u$$",
        MATRIX + r"$$P = W - \oplus W X (X'WX)^{-1} X'W$$ $$PX = 0$$",
        MATRIX + r"$b_1 = (X_1'X_1)^{-1} X_1'y$" + "\n\n# Its variance\n\n"
        r"$$Var(b_1) = \sigma^2 (X_1'X_1)^{-1}$$",
        MATRIX + r"$$y \mid X, \beta, \sigma^2 \sim N(X\beta, \sigma^2 I)$$",
        MATRIX + r"$$\underset{Z}{P} Z = Z$$ $$\underset{X^\perp}{P} X = 0$$",
        MATRIX + r"$P = X(X'X)^-X'$. $$PX = X$$",
        MATRIX + r"$$E[\hat u'\hat u] = (N - P) \sigma^2$$",
        r"$y = X_1\beta_1 + X_2\beta_2 + u$. $$E[\hat\beta_1] = E[(X_1'X_1)^{-1} X_1'y]$$",
        r"$$(Y_i - \mathbf{X}_i'\mathbf{b}) \frac{\partial}{\partial \mathbf{b}} c"
        r" = (Y_i - \mathbf{X}_i'\mathbf{b}) \mathbf{X}_i$$",
        MATRIX + r"We draw $b_i \sim N(1, 0.5^2)$.",
    ],
)
def test_other_ways_of_writing_raise_no_alarm(check, text):
    assert not check(text).faults


@pytest.mark.parametrize(
    "line",
    [
        r"\beta_0 = \bar y - \beta_1 \bar x",
        r"\hat\beta_1 = \sum x_i y_i / \sum x_i^2",
        r"\hat\beta_0 = \bar y",
    ],
)
def test_marking_forgives_nothing(check, line):
    assert not check(f"{LINE}$${line}$$").faults
    assert [fault.code for fault in check(f"{LINE}$${line}$$", strict=True).faults] == ["false"]


@pytest.mark.parametrize(
    ("setup", "line", "right", "wrong", "code"),
    [
        (MATRIX, r"\hat\beta_{IV} = (Z'X)^{-1} Z'y", "Z'y", "X'y", "false"),
        (MATRIX, r"\tilde\beta = (X'WX)^{-1} X'Wy", "X'Wy", "X'W^{-1}y", "false"),
        (LINE, r"\tilde\beta_1 = (y_n - y_1) / (x_n - x_1)", "y_n -", "y_n +", "false"),
        (MATRIX + r"$r = y - X(Z'X)^{-1}Z'y$.", r"\hat\sigma^2 = r'r / n", "r'r", "rr'", "shape"),
        (MATRIX + r"$Z$ is $n \times \ell$.", r"\hat\Pi = (Z'Z)^{-1} Z'X", "Z'X", "X'Z", "shape"),
        (MATRIX + r"$R$ is $q \times k$.", r"X'Xb + R'\mu = X'y", "R'", "R", "shape"),
        (MATRIX, r"C = I_n - \iota\iota' / n", r"\iota\iota'", r"\iota'\iota", "shape"),
        ("", "(a + c + d) - (a - c) = (c + d) + c = 2c + d", "d) + c", "d) - c", "false"),
        ("", "(m x + c - y)^2 = m^2x^2 + c^2 + y^2 + 2mcx - 2mxy - 2cy", "- 2c", "+ 2c", "false"),
        ("", "Var(b_2 - b_3) = Var(b_2) + Var(b_3) - 2 Cov(b_2, b_3)", "- 2", "+ 2", "false"),
        (MATRIX + r"$h = x_i'(X'X)^{-1}x_i$.", "X_{(i)}'X_{(i)} = X'X - x_ix_i'",
         "x_ix_i'", "x_i'x_i", "shape"),
        (MATRIX + r"$r = y - \hat y$.", "X'r = 0", "X'", "X", "shape"),
        ("", r"A = \frac{c \sigma_Z \sigma_U}{\sigma_Z \sigma_D} = c \frac{\sigma_U}{\sigma_D}",
         r"{\sigma_U}{\sigma_D}", r"{\sigma_D}{\sigma_U}", "false"),
        (MATRIX + r"$C$ is $q \times k$, $G = (X'X)^{-1}$ and $B = GC'(CGC')^{-1}$.",
         "(BCG)' = G C'B'", "C'B'", "B'C'", "shape"),
        ("", r"J = (a - y^{(i)})^2 = a^2 - 2 a y^{(i)} + (y^{(i)})^2 (\#eq:j)",
         "- 2", "+ 2", "false"),
        (r"$q - g = \gamma \pi_1$.", r"g = q - \gamma \pi_1", "q -", "q +", "false"),
        (MATRIX + r"$L = \sum_i \ln p(y_i) = -\|y - Xw\|^2$.", r"\nabla_w L = 2 X'(y - Xw)",
         "= 2", "= -2", "false"),
        ("", "df = NT - N - 1 = N(T - 1) - 1", ") - 1", ") + 1", "false"),
        ("", "A = p m - p (p m + (1 - p) q) = p (1 - p)(m - q)", "m - q", "m + q", "false"),
        ("", r"B = \frac{a Var(S) + Cov(A, S)}{Var(S)} = a + \frac{Cov(A, S)}{Var(S) }",
         "Var(S) }", "Var(A)}", "false"),
    ],
)  # fmt: skip
def test_a_slip_is_found_among_letters_that_nothing_defines(check, setup, line, right, wrong, code):
    assert not check(f"Setup: {setup}\n\n$${line}$$").faults
    slipped = check(f"Setup: {setup}\n\n$${line.replace(right, wrong)}$$")
    assert [(each.line, each.code) for each in slipped.faults] == [(3, code)]


@pytest.mark.parametrize(
    "text",
    [
        LINE + r"$u_t = \rho u_{t-1} + v_t$, where $|\rho| < 1$",
        LINE + r"The lag is $s \ge 0$",
        LINE + r"Suppose that $\bar x = \bar y$. Then, when $\bar x = \bar y$",
        r"$y = \beta x^* + \epsilon$, $x = x^* + u$. It is false that $plim\ \hat\beta = \beta$",
    ],
)
def test_a_condition_is_not_proved(check, text):
    assert check(text).statements[-1].status != "proved"


SLOPE_VARIANCE = r"Var(\hat\beta_1) = \sigma^2 / S_{xx}"
COVARIANCE = r"Var(\hat\beta) = \sigma^2 (X'X)^{-1}"


@pytest.mark.parametrize("between", ["", "# Least squares", "# A\n# B\n# C\n# D\n# E"])
@pytest.mark.parametrize(
    ("model", "errors", "usual", "general"),
    [
        (LINE, r"Var(u_i) = \sigma^2 x_i^2", SLOPE_VARIANCE, r"E[\hat\beta_1] = \beta_1"),
        (LINE, r"Var(u_i) = \sigma^2 h(x_i)", SLOPE_VARIANCE, r"E[\hat\beta_1] = \beta_1"),
        (LINE, r"u_i \sim N(0, \sigma^2 x_i)", SLOPE_VARIANCE, r"E[\hat\beta_1] = \beta_1"),
        (LINE, r"u_t = \rho u_{t-1} + v_t", SLOPE_VARIANCE, r"E[\hat\beta_1] = \beta_1"),
        (LINE, r"u_t = v_t + \theta v_{t-1}", SLOPE_VARIANCE, r"E[\hat\beta_1] = \beta_1"),
        (LINE, r"E[u_i | x_i] \neq 0", r"E[\hat\beta_1] = \beta_1", SLOPE_VARIANCE),
        (LINE, r"Cov(x_i, u_i) \neq 0", r"plim \hat\beta_1 = \beta_1", r"\sum e_i = 0"),
        (MATRIX, r"Var(u) = \sigma^2 \Omega", COVARIANCE, r"E[\hat\beta] = \beta"),
        (MATRIX, r"Var(u) = diag(a_1, \dots, a_n)", COVARIANCE, r"E[\hat\beta] = \beta"),
        (MATRIX, r"E[uu'] \neq \sigma^2 I", COVARIANCE, r"E[\hat\beta] = \beta"),
    ],
)
def test_a_default_that_the_text_has_changed_proves_nothing(
    check, model, errors, usual, general, between
):
    def status(line, again=""):
        return check(f"{model}${errors}$\n\n{between}\n\n{again}$${line}$$").statements[-1].status

    assert status(usual) != "proved"
    assert status(general) == "proved"
    assert status(usual, f"# Anew\n\n{model}") == "proved"


@pytest.mark.parametrize(
    "words",
    [
        "The errors are heteroskedastic.",
        "The errors are heteroskedastic in $x$, and the slope has",
        "The spread of the errors grows with $x$.",
        "In a village, the errors move together.",
    ],
)
def test_errors_that_only_words_call_unusual_are_not_the_usual_ones(check, words):
    report = check(f"{LINE}{words} $${SLOPE_VARIANCE}$$")
    assert report.statements[-1].code == "special-case"


def test_the_residuals_of_two_stages_are_not_those_of_one(check):
    report = check(f"{MATRIX} We fit it by two stage least squares. $$X'\\hat u = 0$$")
    assert report.statements[-1].code == "special-case"


@pytest.mark.parametrize(
    "text",
    [
        r"$$J(w) = \|y - Xw\|^2 + \lambda \|w\|^2$$ with $$\hat w = (X'X - \lambda I)^{-1} X'y$$",
        r"$y = X\beta + u$, $Var(u) = \Omega$. $$b_G = (X'\Omega^{-1}X)^{-1} X'\Omega^{-1} y$$ "
        r"with $$Var(b_G) = (X'\Omega X)^{-1}$$",
    ],
)
def test_a_result_after_with_is_not_judged_ahead_of_what_it_rests_on(check, text):
    report = check(text)
    assert list(report.faults) == [report.statements[-1]]


def test_in_marking_the_error_is_never_redefined_as_the_residual(check):
    report = check(f"{MATRIX}\n$$u = My$$\n$$X'u = 0$$", strict=True)
    assert report.faults[0].line == 2 and report.statements[-1].status != "proved"


def test_a_hypothesis_that_cannot_be_read_leaves_the_others_in_force(check):
    text = rf"{MATRIX}$E(x) = x P(x)$ and $Var(u) = \sigma^2 \Omega$."
    report = check(text + r"$$Var(Pu) = \sigma^2 P \Omega P'$$")
    assert report.statements[-1].status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"$T(x) = \sum x_i$ $$T(x) = T(y)$$",
        r"$h(y) = \bar y$ $$h(x) = h(y)$$",
        r"$m(x) = a + c x_i$ $$m(1) = m(0)$$",
        r"$P(A) = \theta$ $$P(B) = P(C)$$",
        r"$T(\mathbf x) = \sum x_i$ $$T(\mathbf x) = T(\mathbf y)$$",
        r"$$\gamma(0) (1 + a) = \gamma(0) (1 - a)$$",
        MATRIX + r"$S(\beta) = u'u$ $$S(\hat\beta) = S(\beta)$$",
        MATRIX + r"$S(b) = y'y + b'b$ $$\frac{\partial S(\hat\beta)}{\partial b} = 0$$",
        MATRIX + r"$L(\sigma^2) = y'y/\sigma^2$ $$L(\sigma^2) = y'y/\sigma^4$$",
        MATRIX + r"$b = (X'X)^{-1}X'y$ $$X\beta - Xb = X(b - \beta)$$",
        LINE + r"$$E[y | x] = E[y]$$",
        r"$Z = W$. $$W = Z$$",
        r"$$Y_i = X_i'\beta + (0)_i$$",
        r"Define $\beta_1 = 0 v$." + "\n\n# Anew\n\n" + LINE + r"$$2 \beta_1 = 0$$",
        r"$y = X\beta + u + e$ $$Var(\hat\beta) = \sigma^2 (X'X)^{-1}$$",
        MATRIX + r"$K = A (X'X)^{-1} A'$ $$tr(H) = K$$",
    ],
)
def test_a_line_is_not_proved_by_losing_what_it_says(check, text):
    assert check(text).statements[-1].status != "proved"


@pytest.mark.parametrize(
    ("before", "line", "right", "wrong"),
    [
        (
            MATRIX,
            r"Var(\hat\beta_2) = \sigma^2 (X_2'M_1X_2)^{-1}",
            "(X_2'M_1X_2)^{-1}",
            "X_2'M_1X_2",
        ),
        (MATRIX, r"tr[(X'X)^{-1} X'X] = k", "= k", "= n"),
        (MATRIX, r"\hat\beta = (X'WX)^{-1} X'Wy", "X'Wy", "X'y"),
        (LINE, r"\hat\beta_1 x = d \hat\beta_1 + \hat\beta_1 (x - d)", "= d", "= -d"),
        (r"$y = (a + u)/(1 - c)$", r"Var(y) = \frac{\sigma_u^2}{(1 - c)^2}", "(1 - c)", "1 - c"),
        (
            r"$J(w) = \|y - Xw\|^2 + \lambda \|w\|^2$",
            r"w^* = (X'X + \lambda I)^{-1} X'y",
            "+",
            "-",
        ),
        (r"$J(w) = \|y - Xw\|^2$", r"\nabla^2 J(w) = 2 X'X", "2 X'X", "X'X"),
        (
            r"$y = X_1\beta_1 + X_2\beta_2 + u$, $X_1$ is $n \times p$ and $X_2$ is $n \times q$.",
            r"tr(M_1) = n - p",
            "- p",
            "- q",
        ),
        (
            r"$s^2 = RSS/(n - p)$",
            r"\frac{\hat\theta - \theta}{s_{pred}} \sim t_{n - p}",
            "- p",
            "- 1",
        ),
        (r"$s^2 = Q/(n - 2)$", r"\frac{e_i}{s_{(i)} \sqrt{1 - h_i}} \sim t_{n - 3}", "- 3", "- 2"),
        (
            MATRIX + r"$\hat\beta(k) = (X'X + kI)^{-1} X'y$",
            r"E[\hat\beta(k)] = (X'X + kI)^{-1} X'X \beta",
            "^{-1}",
            "",
        ),
        (
            r"$\Phi$ is $N \times D$, $t = \Phi w + \epsilon$, "
            r"$m = (\Phi'\Phi + a I_D)^{-1} \Phi't$",
            r"E[m] - w = -a (\Phi'\Phi + a I_D)^{-1} w",
            "-a",
            "a",
        ),
        (r"$J(w) = \|y - Xw\|^2$", r"\nabla J = 2 X'(Xw - y)", "Xw - y", "y - Xw"),
        (r"$Q(v) = y'y/v$", r"\partial_v Q = -y'y/v^2", "-", ""),
        (r"$n = n_0 + n_1$", r"\det Q = n n_1 - n_1^2 = n_0 n_1", "^2", ""),
        (MATRIX + r"$a = (X'X)^{-1} X'y$", r"V = (X'X)^{-1} + aa'/m", "aa'", "a'a"),
        (
            r"$\rho = z_1'z_2$",
            r"V = \frac{\sigma^2 (2 + 2\rho)}{1 - \rho^2} = \frac{2 \sigma^2}{1 - \rho}",
            r"2 \sigma",
            r"\sigma",
        ),
        ("So", r"0.54 \pm 2.021 \times 0.12 = (0.30, 0.78)", "0.78", "0.87"),
        ("So", r"50 \pm 2 \times 3 = 50 \pm 6", r"\pm 6", r"\pm 9"),
    ],
)
def test_a_slip_is_found_in_a_line_that_is_otherwise_passed(check, before, line, right, wrong):
    assert not check(f"{before}\n\n$${line}$$").faults
    slipped = check(f"{before}\n\n$${line.replace(right, wrong)}$$")
    assert [each.line for each in slipped.faults] == [3]


@pytest.mark.parametrize("line", [r"(a + b)^2 = a^2 + b^2", r"\sum (y_i - a - b x_i) = 0"])
def test_a_line_in_free_letters_must_hold_for_every_value(check, line):
    assert not check(f"{LINE}\n\n$${line}$$").faults
    assert check(f"{LINE}\n\n<!-- symreg: free a, b -->\n\n$${line}$$").faults


@pytest.mark.parametrize(
    "premise", [r"Suppose $\bar x = \bar y$.", r"Assume that $$\bar x = \bar y$$"]
)
def test_in_marking_a_supposition_is_no_fault(check, premise):
    report = check(rf"{LINE}{premise} Then $$\sum (y_i - x_i) = 0$$", strict=True)
    assert [each.code for each in report.statements[1:]] == ["supposed", "proved"]


def test_a_repair_never_offers_a_name_in_its_own_place(check):
    text = LINE + r"$$SSE = \sum e_i^2$$ $$E[SSE] = \sigma^2 + \beta_1^2 S_{xx}$$"
    (fault,) = check(text).faults
    assert fault.help == r"it holds with \mathrm{SS}_{\mathrm{reg}} in place of \mathrm{SSE}"


def test_a_false_law_is_no_premise_of_the_next_slip(check):
    rows = r"Var(\hat\beta_1) \sim t_{n-1}, \quad Var(\hat\beta_1) = \sigma^2/S_{xx}^2"
    assert check(f"{LINE}$${rows}$$", strict=True).statements[-1].code == "false"


def test_an_estimate_that_is_called_unbiased_is_held_to_that(check):
    line = r"$$s^2 = \frac{SSE}{n - 1}$$"
    (fault,) = check(LINE + f"The unbiased estimate is {line}").faults
    assert fault.help == "it holds with n - 2 in place of n - 1"
    assert not check(LINE + f"Another estimate is {line}").faults


def test_a_correlation_that_is_zero_by_default_hides_no_slip_beside_it(check):
    chain = r"$$\rho_{xu} \sigma_x \sigma_u / \sigma_x^2 = \rho_{xu} \frac{\sigma_%s}{\sigma_%s}$$"
    assert not check(LINE + chain % ("u", "x")).faults
    assert [each.code for each in check(LINE + chain % ("x", "u")).faults] == ["only-by-default"]


def test_two_lines_settle_what_p_counts(check):
    lines = MATRIX + r"$$tr(I - H) = n - p$$ $$E[\hat u'\hat u] = (n - p) \sigma^2$$"
    assert not check(MATRIX + "$$tr(H) = p + 1$$").faults
    assert len(check(lines + "$$tr(H) = p + 1$$").faults) == 1


def test_a_slip_is_placed_on_the_line_of_its_summand(check):
    text = "$$(y - X\\beta)'(y - X\\beta) = y'y +\n\\beta'X'X\\beta -\n\\beta'X'y$$"
    assert [each.line for each in check(MATRIX + text).faults] == [3 + MATRIX.count("\n")]


@pytest.mark.parametrize("relation", [r"\approx", r"\propto", r"\ll", r"\gg", r"\succeq", r"\prec"])
@pytest.mark.parametrize("moment", [r"Var(u_i) @ \sigma^2 x_i", "Cov(x, u) @ c", "E[u_i] @ c"])
def test_a_moment_that_is_only_roughly_stated_still_ends_the_default(check, moment, relation):
    claim = SLOPE_VARIANCE if "Var" in moment else r"E[\hat\beta_0] = \beta_0"
    assert check(f"{LINE}$${claim}$$").statements[-1].status == "proved"
    report = check(f"{LINE}$${moment.replace('@', relation)}$$ $${claim}$$")
    assert report.statements[-1].status == "skipped"
