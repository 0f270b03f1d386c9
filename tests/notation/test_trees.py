"""The shape of the tree, for the notation of matrices, limits and laws, and for plain typing."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.errors import LimitError, SymregError
from symreg.notation.errors import NotationError
from symreg.notation.syntax import EXTENSIONS, parse


def shape(source):
    def written(node):
        node = node.unbraced()
        if not node.parts and node.kind != "reals":
            return f"<{node.text}>" if node.bold else node.text
        return f"{node.kind}({' '.join(map(written, node.parts))})"

    return written(parse(source, EXTENSIONS))


SHAPES = {
    "product(transpose(X) X)": [
        *(r"X'X", "X^TX", r"X^\top X", r"X^{\intercal}X", r"X^\prime X", "XᵀX", "X′X"),
        *(r"X^{'}X", r"X^{\mathsf{T}} X", r"X^{\rm T}X", r"X^\text{T}X"),
    ],
    "transpose(sub(x i))": ["x_i'", "x'_i", r"x^\top_i", "x_i^T", "x^{T}_{i}", "xᵢᵀ", "xᵀᵢ"],
    "sup(transpose(X) signed(1))": ["X^{-T}", r"X^{-\top}", "X⁻ᵀ", "X'^{-1}"],
    "sup(transpose(sub(X 1)) signed(1))": ["X^{-T}_1", "X_1^{-T}"],
    "transpose(sup(X *))": ["X^{*T}", r"X^{*\prime}", "X^*'"],
    "product(sup(sub(Σ chain(t = 1)) T) sup(2 T))": [r"\sum_{t=1}^T 2^T"],
    "chain(<y> <=> sum(product(<X> <β>) signed(<ε>)))": [
        r"\mathbf{y = X\beta + \epsilon}",
        r"{\bf y = X\beta + \epsilon}",
    ],
    "product(<X> y)": [r"\mathbf Xy", r"\bm{X}y", r"{\bf X} y"],
    "accent(<y>)": [r"\hat{\mathbf{y}}", r"\hat\mathbf{y}", r"\boldsymbol\hat{y}", r"\bm{\hat y}"],
    "product(<1> transpose(<1>))": [
        r"\mathbf{1}\mathbf{1}'",
        r"\mathbb{1} \mathbb{1}^T",
        r"\mathbf{11}'",
    ],
    "product(frac(1 <n>) sup(sub(<X> 1) signed(1)))": [r"\mathbf{\frac{1}{n} X_1^{-1}}"],
    "product(transpose(X) sup(<Σ> signed(1)) X)": [r"X' \Sigma^{-1} X"],
    "sup(norm(e) 2)": [
        r"\|e\|^2",
        "||e||^2",
        r"\lVert e \rVert^2",
        r"\left\| e \right\|^2",
        "‖e‖²",
    ],
    "product(norm(a) norm(transpose(b)))": ["||a|| ||b'||", r"\|a\| \big\|b^\top\big\|"],
    "group(sum(group(a) signed(group(b))))": ["||a| - |b||", r"\bigl| |a| - |b| \bigr|"],
    "matrix(row(a b) row(c signed(d)))": [
        r"\begin{bmatrix} a & b \\ c & -d \end{bmatrix}",
        r"\begin{pmatrix} a & b \\ c & -d \\ \end{pmatrix}",
        r"\begin{array}{c|c} a & b \\ c & -d \end{array}",
    ],
    "matrix(row(a))": [r"\begin{bmatrix} a \end{bmatrix}"],
    "product(tr group(H))": ["tr(H)", r"\operatorname{tr}(H)", r"\tr(H)", r"\mathrm{trace}(H)"],
    "sub(tr i)": ["tr_i"],
    "product(plim b)": ["plim b", r"\plim b", r"\operatorname*{plim}_{n \to \infty} b"],
    "chain(b →p c)": [r"b \xrightarrow{p} c", r"b \overset{P}{\to} c", r"b \to_p c", "b →ᵖ c"],
    "chain(b →d c)": [r"b \xrightarrow[n\to\infty]{d} c", r"b \stackrel{\text{d}}{\to} c"],
    "chain(v ⊥ w)": [r"v \perp w", r"v \perp\!\!\!\perp w", "v ⫫ w"],
    "chain(A ⪰ B ≻ 0)": [r"A \succeq B \succ 0", "A ⪰ B ≻ 0"],
    "chain(b ∼ product(N group(list(0 1))))": [
        *("b ~ N(0, 1)", r"b \sim \mathcal{N}(0, 1)", r"b~\mathcal N\left(0, 1\right)"),
    ],
    "chain(a = b ∼ product(c sub(sup(χ 2) n)))": [r"a = b ~ c \chi^2_n"],
    "chain(u ∼ product(N group(list(0 1))))": [r"u ~ N\!\left(0, 1\right)", r"u~N\bigl(0,1\bigr)"],
    "product(sup(<Σ> product(1 / 2)) X)": [r"\Sigma^{1/2} X"],
    "chain(a = b ∼ sub(t sum(n signed(2))))": ["a = b ~ t_{n-2}"],
    "chain(a ∼ sub(sup(χ 2) n))": [r"a ~ \chi^2_n", "a ∼ χ²ₙ"],
    "chain(a = product(b sub(t i)))": ["a ~=~ b~t_i"],
    "product(E group(product(a b)))": ["E[a~b]", r"\mathbb{E}[a ~ b]"],
    "product(sub(Σ i) group(product(a b)))": [r"\sum_i [a ~ b]", r"\sum_{i} [a ~ b]"],
    "chain(x ∈ set(0 1))": [r"x \in \{0, 1\}", "x ∈ {0, 1}"],
    "chain(A ∈ reals(n k))": [r"A \in \mathbb{R}^{n \times k}", "A ∈ ℝ^{n×k}"],
    "chain(a ∈ reals())": [r"a \in \mathbb R"],
    "without(sub(accent(β) 1) i)": [r"\hat\beta_{1(i)}", r"\hat\beta_{1,(-i)}"],
    "sup(without(s i) 2)": ["s_{(i)}^2"],
    "regression(sup(R 2) x ~ z)": ["R^2[x ~ z]", r"R^{2}\left[x \sim z\right]", "R²[x~z]"],
    "regression(sub(accent(β) 1) y ~ x + z | w)": [r"\hat\beta_1[y \sim x + z \mid w]"],
    "sup(regression(sub(e i) log(y) ~ 0 + x) 2)": ["e_i[log(y) ~ 0 + x]^2"],
    "1000": [r"1\,000", "1{,}000", "1e3", "1E+3", r"1,\!000", "1\u202f000"],
    "1234567.123456": [r"1\,234\,567.123\,456"],
    "0.001": ["1e-3", ".1e−2"],
    "sum(product(2 e) signed(3))": ["2e - 3"],
    "sum(product(sub(β 1) e) signed(3))": [r"\beta_1e-3"],
    "sup(group(product(Σ group(x))) 2)": ["sum(x)^2", "sum(x)**2"],
    "product(group(product(Π group(x))) * y)": ["prod(x) * y"],
    "product(Σ sup(group(x) 2))": [r"\sum (x)^2", r"\sum(x)^2"],
}


@pytest.mark.parametrize(
    ("source", "expected"), [(each, tree) for tree, sources in SHAPES.items() for each in sources]
)
def test_every_spelling_gives_the_same_tree(source, expected):
    assert shape(source) == expected


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("1 000", "one number or a product"),
        ("1.000.000", "one number or a product"),
        (r"2\frac{1}{2}", "one number or a product"),
        ("0{,}5", "cannot stand here"),
        ("sum(x - a)(y - b)", "inside the sum or outside"),
        ("sum (x)^2", "inside the sum or outside"),
        (r"X^{-1\top}", "a number has no transpose"),
        (r"\top X", "a transpose goes after"),
        ("(a & b)", "bmatrix"),
        (r"\begin{bmatrix} a & b \\ c \end{bmatrix}", "differ in length"),
        (r"A \in \mathbb{R}^{n \times k + 1}", "each size in brackets"),
        (r"\mathbf{X", "never closed"),
    ],
)
def test_what_is_unclear_is_refused(source, hint):
    with pytest.raises(NotationError, match=hint):
        shape(source)


@pytest.mark.parametrize(
    ("source", "extension"),
    [
        ("e^T e", "transpose"),
        (r"\mathbf{1}", "bold"),
        ("||e||", "norm"),
        (r"\begin{bmatrix} a \end{bmatrix}", "matrix"),
        ("tr(H)", "tr"),
        ("plim b", "plim"),
        ("SSR[y ~ x]", "regression"),
        ("SSR_{(i)}", "without"),
        ("b ~ N(0, 1)", "∼"),
        (r"\sum_{i \in S} x_i", "∈"),
        (r"a \approx b", "≈"),
    ],
)
def test_a_reader_gets_only_what_it_asks_for(source, extension):
    assert parse(source, {extension})
    with pytest.raises(NotationError, match=EXTENSIONS[extension]):
        parse(source, EXTENSIONS.keys() - {extension})


@pytest.mark.parametrize("source", ["1e99999", "X" + "'" * 5000 + "_i", "sum(x)" + "_1^2" * 3000])
def test_past_a_limit_a_formula_is_refused(source):
    with pytest.raises(LimitError):
        shape(source)


PIECES = (
    r"X 1 T i e ' ^ _ - * { } ( ) [ ] | \| ~ , & \\ \top \mathbf \bf \hat \frac \sqrt sum tr plim "
    r"\in \mathbb{R} \times \Sigma \begin{bmatrix} \end{bmatrix} [y~x] (i) N(0,1) = ᵀ \, 000 e3"
)


@settings(max_examples=600)
@given(st.lists(st.sampled_from([*PIECES.split(), " "]), max_size=8).map("".join))
def test_any_input_is_refused_or_has_only_the_documented_kinds(source):
    try:
        tree = parse(source, EXTENSIONS)
    except SymregError:
        return
    for node in tree.walk():
        assert node.kind not in ("top", "call", "cells", "prime", "bold", "column")
        assert 0 <= node.start <= node.end <= len(source)
