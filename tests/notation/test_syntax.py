import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.errors import LimitError, MalformedError, SymregError
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_claim, read_term
from symreg.notation.latex import latex
from symreg.notation.unicode import unicode

FIT = regression(Model())
PIECES = (
    r"x y e n i j k a S h R s t E Var Cov SE SSR mean d dS 0 1 2 1.5 _ _i _0 _{xy} _{ij} ^ ^2 ^* "
    r"+ - * / = < , | ( ) [ ] { } (x_i) {x} \{ \} \sum \prod \frac \sqrt \hat \bar \tilde \ln "
    r"\beta \sigma \delta \epsilon \partial \ne \left| \right| \text \ldots ² ᵢ √ x̄ ŷ ` \ "
    r"\sum_{i<j} \frac{\partial}{\partial\beta_0} \hat\beta_1 \over"
)


def read(source):
    return read_term(source, FIT)


@pytest.mark.parametrize(
    ("source", "reading"),
    [
        (r"\sum x_i + 1", "Σᵢ xᵢ + 1"),
        (r"\sum x_i \sum y_i", "(Σᵢ xᵢ)(Σᵢ yᵢ)"),
        (r"\prod x_i \cdot \prod y_i", "(Πᵢ xᵢ)(Πᵢ yᵢ)"),
        (r"\sum_i x_i \sum_j h_{ij}", "Σᵢ xᵢ Σⱼ hᵢⱼ"),
        (r"\sum x_i y_i / \sum x_i^2", "(Σᵢ xᵢ yᵢ)/(Σᵢ xᵢ²)"),
        (r"1/n \sum x_i", "(1/n) Σᵢ xᵢ"),
        (r"\sum -2 x_i", "Σᵢ (−2 xᵢ)"),
        (r"\sum (x - \bar x)^2", "Σᵢ (xᵢ − x̄)²"),
        (r"\sum\limits^{N}_{t=2} x_{t-1}", "Σₜ₌₂ⁿ xₜ₋₁"),
        (r"\sum_{i,j} h_{ij}", "Σᵢ Σⱼ hᵢⱼ"),
        (r"\sum x_i^2 + \sum_{i<j} x_i x_j", "Σᵢ xᵢ² + Σᵢ Σⱼ₌ᵢ₊₁ⁿ xᵢ xⱼ"),
        (r"\sum\sum_{i \ne j} x_i x_j", "Σᵢ Σ_{j ≠ i} xᵢ xⱼ"),
        (r"\sum_{i \ne j} h_{ij} + h_{jj}", "Σ_{i=1, i ≠ j}ⁿ hᵢⱼ + hⱼⱼ"),
        (r"\sum_{\substack{j=1 \\ j \ne i}}^n x_j", "Σ_{j ≠ i} xⱼ"),
        (r"\frac12 x_iy_i", "(1/2) xᵢ yᵢ"),
        (r"|a| |b - |c||", "|a| |b − |c||"),
        (r"E[|e_i| | X]", "E[|eᵢ| | X]"),
        (r"\log 2\pi\sigma^2 + e^{-a}", "ln(2 π σ²) + exp(−a)"),
        (r"sqrt(x_i**10) * beta_1", "√(xᵢ¹⁰) β₁"),
        (r"\frac{d^2}{db^2} b^3", "(∂²/∂b²) b³"),
        (r"\frac{\partial^2 SSR}{\partial a \partial \sigma^2}", "(∂²SSR/(∂a ∂σ²))"),
    ],
)
def test_how_far_each_operator_reaches(source, reading):
    assert unicode(read(source)) == reading


@pytest.mark.parametrize(
    ("source", "place", "hint"),
    [
        (r"a + \int x", r"\int", "not part of the notation"),
        ("a + * b", "*", "cannot stand here"),
        ("x^10", "10", "write {10}"),
        ("1/2n", "n", "above or below"),
        ("2{a+b}", "{a+b}", "use brackets"),
        ("x_i^2^3", "^", "second superscript"),
        (r"\ln a b", "b", "Add brackets"),
        ("E(y_i - a)^2", "(y_i - a)^2", "inside E or outside"),
        ("E[y_i - a]^2", "[y_i - a]^2", "inside E or outside"),
        (r"E(\sum y_i)^2", r"(\sum y_i)^2", "inside E or outside"),
        (r"\sqrt[3]{a}", r"\sqrt[3]", "as powers"),
        ("y^{(i)}", "(i)", "subscript"),
        (r"\frac{\partial^2 a}{\partial b}", "b", "order 2"),
    ],
)
def test_what_is_unclear_gets_a_caret_and_no_guess(source, place, hint):
    with pytest.raises(SymregError) as refusal:
        read(source)
    reason, shown, caret = str(refusal.value).split("\n")
    assert hint in reason
    assert shown[caret.index("^") : len(caret)] == place


@pytest.mark.parametrize("source", ["(a + b", "a + b)", "(a + b]", r"\frac{a}{b", "|a"])
def test_unbalanced_brackets_are_malformed(source):
    with pytest.raises(MalformedError, match="bracket"):
        read(source)


def test_a_chain_has_a_relation_for_each_link():
    assert [link.operator for link in read_claim(r"0 <= R^2 \leq 1 ≠ 2", FIT)] == ["<=", "<=", "!="]


@pytest.mark.parametrize(
    "source",
    [
        "(" * 3000 + "a" + ")" * 3000,
        "a" + "/a" * 3000,
        r"\sum " * 3000 + "x_i",
        r"\ln " * 3000 + "a",
        r"\bar " * 3000 + "x",
        "√" * 3000 + "a",
        "a" + "_1^2" * 3000,
        r"\frac{d}{da} " * 1000 + "a",
        "a + " * 10_000 + "a",
        "9" * 5000,
    ],
    ids=lambda source: source[:8],
)
def test_past_a_limit_a_formula_is_refused(source):
    with pytest.raises(LimitError, match="limited to"):
        read(source)


def test_below_the_limits_it_is_read():
    assert len(read("a + " * 4000 + "a").terms) == 4001
    assert read("(" * 40 + "a" + ")" * 40) == read("a")


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=9).map(" ".join) | st.text(max_size=9))
def test_any_input_is_refused_or_prints_as_it_reads(source):
    try:
        term = read(source)
    except SymregError as error:
        assert str(error).replace("\n", "").isprintable()
    else:
        assert latex(term) and unicode(term)
