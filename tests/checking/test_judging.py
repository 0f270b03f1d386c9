import os
import subprocess
import sys

import pytest

MODEL = "$$y_i = \\beta_0 + \\beta_1 x_i + \\epsilon_i$$\n\n"


@pytest.mark.parametrize(
    ("line", "repair"),
    [
        (r"\hat\beta_0 = \bar y + \hat\beta_1 \bar x", r"-\hat{\beta}_1 \bar{x}"),
        (r"n\bar y - n\beta_0 - \bar x \beta_1 = 0", r"n \bar{x} \beta_1"),
        (r"S_{xx} = \sum x_i^2 - n \bar x", r"\bar{x}^2"),
        (r"\hat\beta_0 = \bar y - \beta_1 \bar x", r"\hat{\beta}_1"),
        (r"\sum x_i \epsilon_i = 0", "e_i"),
        (r"SST = \sum (y_i - \hat y_i)^2", r"\bar{y}"),
        (r"E[RSS] = (n - 1) \sigma^2", "n - 2"),
        (r"\hat\beta_1 = S_{xy} / S_{yy}", "S_{xx}"),
        (r"R^2 = r_{xy}", "r_{xy}^2"),
        (r"b_1 = r \frac{s_x}{s_y}", r"\frac{s_y}{s_x}"),
        (
            r"\frac{\partial RSS}{\partial \hat\beta_1} = -2 \sum (y_i - \hat y_i)",
            r"x_i (y_i - \hat{y}_i)",
        ),
        (r"E(\sum (x_i - \bar x) \epsilon_i)^2 = \sigma S_{xx}", r"\sigma^2"),
        (
            r"\frac{d}{d\beta_0} \sum \epsilon_i^2 = 2 \sum (y_i - \beta_0 - \beta_1 x_i)",
            "-2",
        ),
        (r"\frac{\partial RSS}{\partial \hat\beta_0} = 2 \sum e_i", "-2"),
    ],
)
def test_a_slip_comes_with_a_counterexample_and_its_repair(check, line, repair):
    (fault,) = check(f"{MODEL}$${line}$$").faults
    assert (fault.line, fault.status, fault.source) == (3, "refuted", line)
    assert "the left side is" in fault.counterexample
    assert fault.help.startswith(f"it holds with {repair}")


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        (r"\hat\beta_0 = (\bar y - \hat\beta_1 \bar x", "bracket"),
        (r"\hat y_i = \bar y + \hat\beta_2 (x_i - \bar x)", "not a coefficient"),
        (r"SST = \sum_{j=1}^n (y_i - \bar y)^2", "runs over j"),
        (r"\hat\beta_1 = \frac{S_{xy}}{\sum (x_i - \bar x)}", "zero"),
    ],
)
def test_what_has_no_meaning_is_malformed(check, line, hint):
    (fault,) = check(f"{MODEL}$${line}$$").faults
    assert fault.status == "malformed" and hint in fault.message


@pytest.mark.parametrize(
    "text",
    [
        r"$$\beta_0 = \bar y - \beta_1 \bar x$$",
        r"$$\frac{\partial}{\partial b_1} \sum (y_i - b_0 - b_1 x_i)^2 = 0$$",
        r"$$R^2 = SSE / SST$$ and elsewhere $$R^2 = SSR / SST$$",
        r"$$E[\hat\sigma^2] = \frac{n - 2}{n} \sigma^2$$",
        r"$$\hat\beta_1 = \frac{Cov(x, y)}{Var(x)}$$",
        r"$$Var(s^2) = \frac{2 \sigma^4}{n - 2}$$",
        r"$$\hat\beta_1 = \sum k_i y_i, \quad \text{where } k_i = (x_i - \bar x) / S_{xx}$$",
        r"If $x_0 = \bar x$, then $Var(\hat y_0) = \sigma^2 / n$.",
        r"Suppose $\sum c_i = 0$. Then $\sum c_i (x_i - \bar x) = \sum c_i x_i$.",
        r"$$\sigma^2\{b_1\} = \sigma^2 / SXX$$",
        r"$$\frac{5387.4}{1370} = 3.93$$",
        r"$$Var(\hat\beta_1) = E[\hat\beta_1 - \beta_1]^2$$",
        r"The squared bias is $E[\hat\beta_1 - \beta_1]^2 = 0$.",
        r"$$\hat\beta = (X^T X)^{-1} X^T y$$",
    ],
)
def test_what_holds_as_the_author_means_it_is_proved(check, text):
    report = check(MODEL + text)
    assert not report.faults and "proved" in [each.status for each in report.statements[1:]]


@pytest.mark.parametrize(
    "text",
    [
        r"$H_0: \beta_1 = 0$ against $\beta_1 \ne 0$",
        r"It is not true that $\sum \epsilon_i = 0$.",
        r"$$\hat\beta_1 = 0.42, \quad \hat y_i = 1.5 + 0.42 x_i, \quad n = 1,234$$",
        r"$$Cov(\epsilon_i, \epsilon_j) = 0$$",
        r"Through the origin, $\hat\beta_1 = \sum x_i y_i / \sum x_i^2$.",
        r"Under $H_0$ we have $E[ESS] = \sigma^2$.",
        r"Weighted least squares gives $\sum w_i e_i = 0$.",
        r"$$\hat\beta_1 \approx \beta_1 \pm 2 SE(\hat\beta_1)$$",
        r"$$\hat\beta_1 = \frac{S_{xy}}{S_{xx} + \lambda}$$",
        r"$$Var(\epsilon_i) = \sigma^2 x_i^2$$",
        r"$$Var(\bar X) = \sigma^2 / n$$",
        r"$$E[ZW] = E[Z] E[W], \quad f(a + b) = f(a) + f(b)$$",
        r"$$y - \bar y = \hat\beta_1 (x - \bar x)$$",
        r"$$t = \frac{\hat\beta_0 - \beta_{00}}{SE(\hat\beta_0)}$$",
        r"$$\sum \hat y_i = \sum \hat\beta_0 + \hat\beta_1 x_i$$",
        r"$$\hat\beta_0 = \bar y$$",
        r"$$\beta_0 - \beta_1 = 0$$",
        r"$$y_t = \beta_0 + \beta_1 x_t + \beta_2 x_{t-1} + u_t$$",
        r"$R^2 \in [0, 1)$ and $DW < 2$",
        r"$$\frac{\partial RSS}{\partial \hat\beta_0} = \bar y \sum (y_i - \hat y_i) x_i$$",
        r"$y_i = \alpha + \beta (x_i - \bar x) + u_i$ gives $Cov(\hat\alpha, \hat\beta) = 0$",
        r"With two points, $\hat\beta_1 = (y_2 - y_1)/(x_2 - x_1)$.",
        r"For a perfect fit, $\sum (\hat y_i - \bar y)^2 = \sum (y_i - \bar y)^2$.",
        r"Let x be binary. \begin{proof} Then $\sum x_i^2 = \sum x_i$. \end{proof}",
    ],
)
def test_what_cannot_be_placed_is_neither_proved_nor_blamed(check, text):
    statuses = {each.status for each in check(MODEL + text).statements}
    assert statuses <= {"skipped", "assumption", "definition"}


@pytest.mark.parametrize(
    ("setting", "right", "wrong"),
    [
        (r"SSE = \sum e_i^2", "R^2 = 1 - SSE/SST", "R^2 = SSE/SST"),
        (
            r"\hat\sigma^2 = RSS/n",
            r"E[\hat\sigma^2] = \sigma^2 (n-2)/n",
            r"E[\hat\sigma^2] = \sigma^2",
        ),
        (
            r"S_{xx} = \frac1n \sum (x_i - \bar x)^2",
            r"\sum x_i^2 = n S_{xx} + n \bar x^2",
            r"\sum x_i^2 = S_{xx} + n \bar x^2",
        ),
        (
            r"Y_i = \beta_1 + \beta_2 X_i + u_i",
            r"\hat\beta_2 = S_{XY}/S_{XX}",
            r"\hat\beta_1 = S_{XY}/S_{XX}",
        ),
        (
            r"y_t = \alpha + \beta x_t + e_t",
            r"E[\hat\alpha] = \alpha",
            r"\hat\alpha = \bar y + \hat\beta \bar x",
        ),
        ("y = mx + c", r"c = \bar y - m \bar x", r"c = \bar y + m \bar x"),
        (r"y_i = \beta_1 x_i + u_i", r"\sum x_i \hat u_i = 0", r"\sum \hat u_i = 0"),
    ],
)
def test_the_authors_meaning_beats_ours(check, setting, right, wrong):
    report = check(f"{MODEL}$${setting}$$\n$${right}$$\n$${wrong}$$")
    assert [each.status for each in report.statements[2:]] == ["proved", "refuted"]


def test_one_slip_gets_one_report(check):
    report = check(r"""
        \begin{align}
        S_{xy} &= \sum (x_i - \bar x) y_i \\
          &= \sum x_i y_i + \bar x \sum y_i \\
          &= \sum x_i y_i + n \bar x \bar y \\
          &= \sum x_i y_i - n \bar x \bar y \\
        0 &= n \bar y - n \hat\beta_0 + n \hat\beta_1 \bar x \\
        0 &= \bar y - \hat\beta_0 + \hat\beta_1 \bar x
        \end{align}
        """)
    assert [fault.line for fault in report.faults] == [3, 6]


def test_the_one_coefficient_of_a_display_without_its_hat_is_a_slip(check):
    report = check(r"$$\beta_1 = S_{xy}/S_{xx}, \quad \hat\beta_0 = \bar y - \hat\beta_1 \bar x$$")
    assert [fault.help for fault in report.faults] == [
        r"it holds with \hat{\beta}_1 in place of \beta_1"
    ]


def test_a_lone_coefficient_needs_its_hat_if_the_author_has_always_given_one(check):
    hatted = "".join(rf"$\sum {k} \hat\beta_0 = {k} n \hat\beta_0$. " for k in range(2, 7))
    lone, unhatted = r"$\beta_1 = S_{xy}/S_{xx}$", r"$\beta_0 + \beta_1 \bar x = \bar y$. "
    (fault,) = check(hatted + lone).faults
    assert fault.help == r"it holds with \hat{\beta}_1 in place of \beta_1"
    assert not check(lone).faults and not check(hatted + unhatted + lone).faults
    assert not check(f"{hatted} The sum of squares is least at {lone}").faults


def test_the_mean_of_a_random_sample_is_not_taken_for_the_sample_mean(check):
    identity = r"$$\sum (X_i - \mu)^2 = \sum (X_i - \bar X)^2 + %s (\bar X - \mu)^2$$"
    report = check(r"$E[\bar X] = \mu$ " + identity % "n" + identity % "")
    assert [each.status for each in report.statements][1] == "proved"
    assert report.statements[2].status != "proved"


def test_a_function_may_be_given_again_but_an_expansion_is_held_to_it(check):
    report = check(r"""
        $$Q(a) = \sum (y_i - a)^2$$
        $$Q(a) = \sum y_i^2 - a \sum y_i + n a^2$$
        $$Q(a) = \sum (y_i - a)^4$$
        """)
    assert [fault.line for fault in report.faults] == [2]


@pytest.mark.parametrize(
    ("opener", "closer"), [(r"\begin{align}", r"\end{align}"), (r"\[", r"\]"), ("$$", "$$")]
)
def test_a_macro_may_open_and_close_a_display(check, opener, closer):
    text = rf"""
        \def\be{{{opener}}} \newcommand{{\ee}}{{{closer}}} \def\eel{{S_{{yy}}}}
        \be SST = \eel \ee and
        \be SST = -\eel {closer}
        """
    statements = check(text, "notes.tex").statements
    assert [(each.line, each.status) for each in statements] == [(2, "proved"), (3, "refuted")]


def test_wrong_arithmetic_is_a_fault(check):
    (fault,) = check(r"$\hat\beta_1 = 12.5 / 5.0 = 2.8$").faults
    assert "2.5" in fault.counterexample


def test_a_huge_equation_does_not_stop_the_file(check):
    report = check(r"$(\sum x_i + \sum y_i + n)^{1000} = \sum x_i$ and $SST = SSE + SSR$")
    assert report.statements[-1].status == "proved" and len(report.statements) == 2


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("$SST = SSE - SSR$ <!-- symreg: skip -->\n$SST = -S_{yy}$", "skipped refuted"),
        ("<!-- symreg: skip -->\n$$\nSST = SSE - SSR\n$$", "skipped"),
        (
            "<!-- symreg: off -->\n$SST = -S_{yy}$\n<!-- symreg: on -->\n$SST = S_{yy}$",
            "skipped proved",
        ),
        ("<!-- symreg: model y ~ x, weights=w -->\n$\\sum w_i e_i = 0$", "proved"),
        ("<!-- symreg: let d_i = x_i - \\bar x -->\n$\\sum d_i y_i = S_{yy}$", "refuted"),
        ("<!-- symreg: free c -->\n$Var(c \\hat\\beta_1) = \\sigma^2 / S_{xx}$", "refuted"),
    ],
)
def test_comments_steer_the_checker(check, text, statuses):
    assert [each.status for each in check(text).statements] == statuses.split()


def test_the_function_of_one_section_proves_nothing_in_the_next(check):
    claim = "$$f(a + b) = f(a) + f(b)$$"
    proved = check("$f(x) = 2x$" + claim).statements[-1]
    assert (proved.status, proved.message) == ("proved", "f(a + b) = f(a) + f(b)")
    assert check("$f(x) = 2x$\n\n# Any function\n\n" + claim).statements[-1].status == "skipped"


@pytest.mark.parametrize(
    "line",
    [
        r"E[\bar y] = \frac1n \sum E[y_i] = \frac1n \sum E[y]",
        r"\lambda E[\bar y] = \lambda E[y]",
        r"\hat\beta_1 = \beta_1 + u_1",
        r"y_i = \hat\beta_0^s + \hat\beta_1^s x_i + \hat u_i^s",
        r"y_i = \frac{1}{\beta_0 + \beta_1 x_i} + u_i",
        r"\mathbf W_n - \mathbf W \xrightarrow{p} 0",
        r"g = X_i'\beta$$ $$h = X_{i} \beta + X'u",
    ],
)
def test_a_line_about_something_else_is_no_slip_in_the_model(check, line):
    assert not check(rf"$y_i = \beta_0 + \beta_1 x_i + u_i$. $${line}$$").faults


def test_a_count_of_regressors_is_not_that_of_an_earlier_model(check):
    models = r"$y_i = \beta_0 + \beta_1 x_i + u_i$. Now $X$ is $n \times (p + 1)$. "
    report = check(models + r"$$\frac{1}{n - p} \sum \hat u_i^2 = \frac{\hat u' \hat u}{n - 1}$$")
    assert report.statements[-1].status == "refuted"


def test_a_repair_counts_columns_as_the_author_does(check):
    report = check(r"$y = X\beta + u$, $X$ is $n \times (p + 1)$. $$E[e'e] = (n - p) \sigma^2$$")
    assert report.faults[0].help == "it holds with n - (p + 1) in place of n - p"


def test_a_coefficient_is_lacking_only_in_the_section_of_its_model(check):
    model, other = r"$y_i = \beta_0 + \beta_1 x_i + u_i$", r"$y = \beta_0 + \beta_2 U + \epsilon$"
    assert [each.code for each in check(f"{model} and {other}").faults] == ["coefficient"]
    assert not check(f"{model}\n\n# More\n\n{other}").faults


def test_a_repair_shows_the_mean_of_a_group_with_its_bar(check):
    (fault,) = check(
        r"Let $d = \bar y_1 - \bar y_0$. $$2d + \bar y_0 = 2\bar y_1 + \bar y_0$$"
    ).faults
    assert fault.help == r"it holds with -\bar{y}_0 in place of \bar{y}_0"


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        (r"$y = X\beta + u$ $$HH = I$$", "it holds with H in place of I_n"),
        (
            r"$y_i = \beta_0 + \beta_1 x_i + \beta_2 z_i + u_i$ $$E[RSS] = (n - 2)\sigma^2$$",
            "it holds with n - 3 in place of n - 2",
        ),
        (r"$y_i = \beta x_i + u_i$ $$\hat\beta = \frac{\sum y_i}{\sum x_i}$$", ""),
    ],
)
def test_a_repair_is_written_plainly_and_is_not_circular(check, text, remedy):
    assert [each.help for each in check(text).faults] == [remedy]


def test_an_unindented_where_still_explains_the_formula_before_it(check):
    model = r"$y_i = \beta_0 + \beta_1 x_i + u_i$ "
    law = r"$$\sqrt n (\hat\beta_1 - \beta_1) \to_d N(0, \sigma^2)$$ \noindent where "
    report = check(model + law + r"$$\sigma^2 = Var(u_i) / Var(x_i)$$")
    assert [each.code for each in report.statements] == ["model", "proved", "definition"]


@pytest.mark.parametrize("seed", ["1", "2"])
def test_the_meaning_that_a_line_settles_does_not_depend_on_hashing(tmp_path, seed):
    (path := tmp_path / "notes.md").write_text(r"$y_i = \beta_0 + \beta_1 x_i + u_i$. $s_{X,u}=0$.")
    command = [sys.executable, "-m", "symreg", "check", path, "--verbose"]
    run = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True)
    assert b"s_xy is over n" in run.stdout
