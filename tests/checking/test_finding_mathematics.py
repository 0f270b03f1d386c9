import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import symreg
from symreg.errors import SymregError

RIGHT = r"\hat\beta_0 = \bar y - \hat\beta_1 \bar x"
WRONG = r"\hat\beta_0 = \bar y + \hat\beta_1 \bar x"


def outline(report):
    return [(statement.line, statement.status) for statement in report.statements]


@pytest.mark.parametrize("name", ["notes.md", "notes.tex"])
@pytest.mark.parametrize(
    "container",
    [
        "$@$",
        "$$@$$",
        r"\(@\)",
        r"\[ @. \]",
        r"\begin{equation}\label{a=b} @ \tag{3}\end{equation}",
        r"\begin{gather*} @ \\[2pt] \end{gather*}",
        r"$$\begin{aligned}[t] & @ \end{aligned}$$",
        r"\[\begin{cases} @ \end{cases}\]",
        r"\[\left\{\begin{array}{l} @ \end{array}\right.\]",
        r"\[ \text{so} \quad \boxed{@} \qquad \text{for all } n \]",
        r"\[ \Rightarrow \color{red}{@} \]",
        r"\[ \mathrm{@} \]",
        r"\[ {\mathit{@}} \]",
    ],
)
def test_every_container(check, name, container):
    assert outline(check("Text.\n\n" + container.replace("@", WRONG), name)) == [(3, "refuted")]


@pytest.mark.parametrize(
    "container", ["{$$}@{/$$}", "$`@`$", r"\\(@\\)", "> $$@$$", "$$@$$ {#eq-a}", "```math\n@\n```"]
)
def test_the_containers_of_markdown_dialects(check, container):
    assert len(check(container.replace("@", WRONG)).faults) == 1


@pytest.mark.parametrize(
    ("name", "hiding"),
    [
        ("a.tex", "% $@$"),
        ("a.tex", "\\begin{verbatim}\n$@$\n\\end{verbatim}"),
        ("a.tex", r"\verb|$@$|"),
        ("a.tex", r"\iffalse $@$ \fi"),
        ("a.tex", r"It costs \$5, or 10\%."),
        ("a.md", "<!-- $@$\n-->"),
        ("a.md", "`$@$`"),
        ("a.md", "    x <- '$@$'"),
        ("a.md", "It costs $5 or $6."),
        ("a.Rmd", "```{r}\n$@$\n```"),
        ("a.Rmd", "The slope is $`r fit$slope`$."),
    ],
)
def test_code_and_comments_are_left_out(check, name, hiding):
    report = check(f"Text.\n\n{hiding.replace('@', WRONG)}\n\n${RIGHT}$", name)
    assert [statement.status for statement in report.statements] == ["proved"]


def test_each_row_has_its_own_line(check):
    report = check(r"""
        \begin{align}
        S_{xx} &= \sum (x_i - \bar x)^2 && \text{since } n > 0 \\
          &= \sum x_i^2 - 2 \bar x \sum x_i \\
          &\quad - n \bar x^2 \\
        \intertext{and so}
          &= \sum x_i^2 - n \bar x^2
        \end{align}
        """)
    assert [(s.line, s.help) for s in report.faults] == [
        (4, r"it holds with n \bar{x}^2 in place of -n \bar{x}^2")
    ]


def test_a_chain_goes_on_through_several_displays(check):
    report = check("$SST = SSE + SSR$\n\n--\n\n$\\quad = S_{yy}$")
    assert outline(report) == [(1, "proved"), (5, "proved")]


def test_a_notebook_counts_cells_and_their_lines(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": [r"$\newcommand{\b}{\hat\beta}$"]},
        {"cell_type": "code", "source": [f"'${WRONG}$'"]},
        {"cell_type": "markdown", "source": ["Text\n", r"$\b_0 = \bar y + \b_1 \bar x$"]},
    ]
    (tmp_path / "a.ipynb").write_text(json.dumps({"cells": cells}))
    (entry,) = symreg.check(tmp_path / "a.ipynb").as_json()["statements"]
    assert (entry["cell"], entry["line"], entry["status"]) == (3, 2, "refuted")


@pytest.mark.parametrize(
    ("definition", "use"),
    [
        (r"\newcommand{\m}[1]{\bar{#1}}", r"\m{x}"),
        (r"\newcommand\m[1][x]{\bar #1}", r"\m"),
        (r"\def\m#1#2{#2{#1}}", r"\m x\bar"),
        (r"\let\old\bar \renewcommand{\bar}[1]{\old{#1}}", r"\bar x"),
        (r"\DeclareMathOperator{\m}{mean}", r"\m(x)"),
        (r"\DeclarePairedDelimiter\m{(}{)}", r"\m*{\bar x}"),
    ],
)
def test_macros(check, definition, use):
    assert outline(check(f"{definition}\n$\\sum x_i = n {use}$", "a.tex")) == [(2, "proved")]


def test_macros_come_from_inputs_and_preambles(check, tmp_path):
    (tmp_path / "macros.tex").write_text(r"\def\mx{\bar x}")
    (tmp_path / "more.sty").write_text(r"\def\total{\sum x_i}")
    report = check(r"\input{macros} $\total = n \mx$", "a.tex", preamble=tmp_path / "more.sty")
    assert outline(report) == [(1, "proved")]


SETTINGS = {
    "mathjax3.html": r"""<script>window.MathJax = {tex: {macros: {
        mx: "\\bar x", // the mean
        total: ["\\sum #1_i", 1]}}};</script>""",
    "mathjax2.js": r"""MathJax.Hub.Config({TeX: {Macros: {
        mx: '{\\bar x}', total: ['\\sum #2_#1', 2, 'i'],}}})""",
    "katex.json": r"""{"macros": {"\\mx": "\\bar x", "\\total": "\\sum #1_i"}}""",
    "conf.py": r"""mathjax3_config = {"tex": {"macros": {
        "mx": r"\bar x", "total": [r"\sum #1_i", 1]}}}""",
    "_config.yml": r"""tex:
      macros:
        # the mean
        mx: \bar x
        "total":
          - '\sum #1_i'
          - 1
      bar: "another setting"
    """,
}


@pytest.mark.parametrize("name", SETTINGS)
def test_macros_come_from_mathjax_and_katex_settings(check, tmp_path, name):
    (tmp_path / name).write_text(SETTINGS[name])
    report = check("$\\total{x} = n \\mx$\n\n$\\total{y} = n \\mx$", preamble=tmp_path / name)
    assert outline(report) == [(1, "proved"), (3, "refuted")]


def test_a_setting_in_the_document_needs_no_preamble(check):
    report = check(SETTINGS["mathjax3.html"] + "\n\n$\\total{x} = n \\mx$")
    assert outline(report) == [(5, "proved")]


def test_in_a_folder_an_input_is_checked_once_with_its_documents_macros(tmp_path):
    (tmp_path / "a.tex").write_text(r"$\sum x_i = \mx$")
    (tmp_path / "main.tex").write_text(r"\def\mx{\bar x} \input{a} \input{gone}")
    found = [(s.path[-5:], s.status) for s in symreg.check(tmp_path).statements]
    assert found == [("a.tex", "refuted"), ("n.tex", "skipped")]


@pytest.mark.parametrize(
    ("name", "text", "hint"),
    [
        ("a.tex", r"\def\a{\a x} $\a = 1$", r"a.tex:1: the macro \\a is recursive"),
        ("a.tex", r"\def\a#1{#1#1} $\a\a = 1$", "recursive"),
        ("a.tex", r"\input{a}", "an input of itself"),
        ("a.tex", "% symreg: skp", "a.tex:1: this comment is not understood"),
        ("a.ipynb", "[]", "not a notebook"),
        ("a.md", "\0", "save it as UTF-8"),
        ("a.docx", "", "give a .tex"),
    ],
)
def test_what_cannot_be_checked_is_refused(check, name, text, hint):
    with pytest.raises(SymregError, match=hint):
        check(text, name)


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    (tmp_path / "a.md").write_bytes(f"\ufeff# Title\r\n\r\n$$\r\n{WRONG}\r\n$$\r\n".encode())
    assert outline(symreg.check(tmp_path / "a.md")) == [(4, "refuted")]


PIECES = [
    *[
        r"$",
        r"$",
        r"$$",
        r"\[",
        r"\]",
        r"=",
        r"=",
        r"=",
        r"\le",
        r"\sim",
        r"&",
        r"\\",
        r"{",
        r"}",
        r"(",
        r")",
        r",",
        r".",
        r"+",
        r"-",
        r"/",
        r"^2",
        r"_i",
        r"0",
        r"1.5",
        r"n",
        r"x_i",
        r"y",
        r"c_i",
        r"b_0",
        r"Q(a)",
        r"E",
        r"Var",
        r"SSE",
        r"X'",
        r"X",
        r"H",
        r"^{-1}",
        r"\hat\beta",
        r"\mathbf{",
        r"\to",
        r"\succeq",
        r"\in",
        r"plim",
        r"t",
    ],
    *[
        r"\sum",
        r"\frac",
        r"\bar",
        r"\hat\beta_1",
        r"\beta_0",
        r"\epsilon_i",
        r"\sigma",
        r"\text",
        r"\left",
        r"\right",
        r"\quad",
        r"\min",
        r"%",
        r"`",
        r"|",
    ],
    *[
        r"\begin{align}",
        r"\end{align}",
        r"\begin{cases}",
        r"\end{cases}",
        r"\overset",
        r"\underbrace",
        r"\color",
        r"\def\a",
        r"\a",
        r"#1",
    ],
    *("\n", "\n\n", " where ", " if ", "# "),
]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["a.md", "a.tex"]))
def test_any_document_gives_a_report_or_a_refusal(check, pieces, name):
    text = "$$" + " ".join(pieces) + "$$"
    try:
        report = check(text, name)
    except SymregError as error:
        assert "recursive" in str(error)
    else:
        assert all(1 <= each.line <= text.count("\n") + 1 for each in report.statements)


@pytest.mark.parametrize(
    "text",
    [
        r"A unit costs $5, and $\frac22 + 1 = 3$.",
        "The price is in $ per unit.\n" r"Then $\frac22 + 1 = 3$.",
        "$$2 + 2 = 4\n\nThen $c$ is known.\n\n" r"$$\frac22 + 1 = 3$$",
    ],
)
def test_a_stray_dollar_hides_no_later_formula(check, text):
    assert [each.source for each in check(text).faults] == [r"\frac22 + 1 = 3"]


def test_an_equation_that_is_half_in_words_is_counted(check):
    (statement,) = check(r"The variance is Var($\hat\beta_1$) = $\sigma^2 S_{xx}$.").statements
    assert (statement.code, statement.source) == ("unreadable", r"= $\sigma^2 S_{xx}")
