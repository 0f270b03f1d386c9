import subprocess

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from symreg.kernel import terms as t
from symreg.model import statistics
from symreg.model.notation import qualified
from symreg.model.process import SIGMA
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_term
from symreg.notation.characters import escape, escape_name, restore_glyphs, unescape_name
from symreg.notation.latex import latex
from symreg.notation.printer import arrange
from symreg.notation.unicode import unicode

FIT = regression(Model())
X, Y, I, J = FIT.regressors[0], FIT.y, t.Index("i"), t.Index("j")  # noqa: E741
A, B = (t.Symbol(t.Name(letter)) for letter in "ab")
AWKWARD = ["a_b & 50% <x>", r"\input{f}", "größe (m²)", "速度", "~^#$'\"", "x.1", "\x1b[31m"]

LEAVES = st.sampled_from(
    [
        *map(t.as_term, (0, 1, 2, 10)),
        *(A, B, t.N, t.PI, SIGMA, I, X[I], Y[J], X[I - 1], Y[t.N], t.Element(t.Name("c"), I)),
        *FIT.coefficients,
        *FIT.estimates,
        *(FIT.residual[I], FIT.error[J], FIT.fitted[I], FIT.hat(I, J), statistics.delta(I, J)),
        *(FIT.ss_total, FIT.r_squared, FIT.adjusted_r_squared, FIT.ml_variance, FIT.f),
        *(FIT.error_variance, FIT.standard_error(FIT.estimates[1])),
        *map(statistics.mean, (X, X * Y, X**2, FIT.fitted, FIT.residual)),
        *(statistics.centred_sum(X, FIT.error), statistics.centred_sum(X**2, Y)),
        *(statistics.sample_variance(X), statistics.correlation(X, Y)),
    ]
)


def larger(terms):
    several = st.lists(terms, min_size=2, max_size=3).map(tuple)
    indices = st.sampled_from([I, J])
    return st.one_of(
        several.map(t.Add),
        several.map(t.Mul),
        terms.map(t.Neg),
        st.builds(t.Div, terms, terms),
        st.builds(t.Pow, terms, st.sampled_from([t.as_term(2), t.N, -t.as_term(1), t.N / 2])),
        st.builds(t.Call, st.sampled_from(["sqrt", "abs", "ln", "exp"]), terms),
        st.builds(t.Sum, indices, terms),
        st.builds(t.Product, indices, terms),
        st.builds(t.Sum, indices, terms, st.just(t.as_term(2)), st.just(t.N - 1)),
        st.builds(lambda body: t.Sum(J, body, skip=I), terms),
        st.builds(lambda body: t.Sum(I, body, skip=J), terms),
        st.builds(t.Moment, st.sampled_from(["E", "Var"]), st.tuples(terms), st.booleans()),
        st.builds(t.Moment, st.just("Cov"), st.tuples(terms, terms)),
        st.builds(t.Derivative, terms, st.sampled_from([A, FIT.coefficients[0], SIGMA**2])),
    )


def flat(term):
    """Print shows no grouping of factors, and a product's sign stands in front of it."""
    if isinstance(term, t.Named):
        return term
    arranged = arrange(arrange(term).map(flat))
    return arranged if arranged == term else flat(arranged)


@pytest.mark.parametrize("printer", [latex, unicode])
@settings(max_examples=400, phases=[Phase.generate])  # shrinking prints whole definitions
@given(st.recursive(LEAVES, larger, max_leaves=8))
def test_what_is_printed_reads_back(printer, term):
    same = flat(read_term(printer(term), FIT)) == flat(term)
    assert same, printer(term)


@pytest.mark.parametrize(
    ("term", "in_latex", "in_unicode"),
    [
        (Y[I] - A - B * X[I], "y_i - a - b x_i", "yᵢ − a − b xᵢ"),
        (A - (B - 1), "a - (b - 1)", "a − (b − 1)"),
        (-2 * t.Sum(I, X[I]), r"-2 \sum_{i=1}^{n} x_i", "−2 Σᵢ xᵢ"),
        (t.Sum(I, X[I]) * A, r"\left( \sum_{i=1}^{n} x_i \right) a", "(Σᵢ xᵢ) a"),
        (t.Sum(I, X[I] + 1), r"\sum_{i=1}^{n} (x_i + 1)", "Σᵢ (xᵢ + 1)"),
        (2 * (1 / t.N), r"2 \cdot \frac{1}{n}", "2 (1/n)"),
        (A * 2, r"a \cdot 2", "a · 2"),
        (FIT.estimates[1] ** 2, r"\hat{\beta}_1^2", "β̂₁²"),
        (FIT.r_squared**2, "(R^2)^2", "(R²)²"),
        (t.Moment("E", (A,)) ** 2, "(E[a])^2", "(E[a])²"),
        (statistics.mean(X**2), r"\overline{x^2}", "mean(x²)"),
        (statistics.mean(X) ** 2, r"\bar{x}^2", "x̄²"),
    ],
)
def test_brackets_are_those_of_a_textbook(term, in_latex, in_unicode):
    assert (latex(term), unicode(term)) == (in_latex, in_unicode)


@given(st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1))
def test_a_name_survives_escaping(name):
    assert unescape_name(escape_name(name)) == name.replace("µ", "μ")


@pytest.mark.parametrize("name", AWKWARD[:-1])
def test_a_column_with_an_awkward_name_reads_back(name):
    fit = regression(Model(f"y ~ `{name}`"))
    term = fit.estimates[0].value + fit.estimates[1].value * fit.regressors[0][I]
    assert read_term(latex(term), fit) == read_term(unicode(term), fit) == term


def test_control_characters_never_reach_the_terminal():
    assert unicode(t.Symbol(t.Name(AWKWARD[-1]))).isprintable()


def test_a_browser_gets_the_glyphs_that_pdflatex_lacks():
    assert restore_glyphs(escape("速度\x1b")) == "速度(U+001B)"


def test_users_text_compiles(pdflatex, tmp_path):
    names = [
        *AWKWARD,
        "".join(map(chr, [*range(0x180), *range(0x391, 0x3CA), *range(0x2010, 0x209D)])),
    ]
    lines = [f"{escape(name)} ${latex(t.Element(t.Name(name, 'hat'), I))}$\n\n" for name in names]
    page = r"\documentclass{article}\usepackage{amsmath}\begin{document}%s\end{document}"
    (tmp_path / "names.tex").write_text(page % "".join(lines), encoding="utf-8")
    command = [pdflatex, "-interaction=nonstopmode", "-halt-on-error", "names.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
    assert run.returncode == 0, run.stdout[-500:]


@pytest.mark.parametrize("printer", [latex, unicode])
@pytest.mark.parametrize("kind", [t.Add, t.Mul])
def test_a_long_sum_or_product_is_printed_whole(printer, kind):
    assert printer(kind((A,) * 3000)).count("a") == 3000


@pytest.mark.parametrize(
    ("term", "in_latex", "in_unicode"),
    [
        (t.Limit("plim", A), r"\operatorname{plim}(a)", "plim(a)"),
        (
            t.Relation(A, "→d", t.Distribution("normal", (t.ZERO, B))),
            r"a \xrightarrow{d} N(0, b)",
            "a →ᵈ N(0, b)",
        ),
        (
            t.Relation(A, "∼", t.Distribution("chi-squared", (t.N - 2,))),
            r"a \sim \chi_{n - 2}^2",
            "a ∼ χₙ₋₂²",
        ),
        (t.Relation(A, "∈", t.Collection((t.ZERO, t.ONE))), r"a \in \{0, 1\}", "a ∈ {0, 1}"),
        (t.Relation(t.Collection((X,)), "⊥", t.Collection((Y,))), r"x \perp y", "x ⊥ y"),
        (qualified(FIT.r_squared, "x ~ z"), r"R^2[x \sim z]", "R²[x ~ z]"),
        (qualified(FIT.estimates[1], without=I), r"\hat{\beta}_{1(i)}", "β̂_{1(i)}"),
        (statistics.sqrt(statistics.mean(X**2)), r"\sqrt{\overline{x^2}}", "√(mean(x²))"),
    ],
)
def test_limits_laws_and_other_regressions(term, in_latex, in_unicode):
    assert (latex(term), unicode(term)) == (in_latex, in_unicode)
