"""Shapes come from what a document states, and from how it uses its letters."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.checking.documents.chains import syntax
from symreg.checking.expectations.monomials import monomial
from symreg.checking.outlines import outline, shown
from symreg.checking.shapes.inference import ClashError, Inference
from symreg.checking.shapes.letters import Letter, Shape, Typing
from symreg.notation.syntax import Node

MODEL = r"$y = X\beta + u$. "
# A document, and an edit that spoils the shapes of its last line.
SLIPS = [
    (MODEL + r"$Z$ is $n \times m$. $$g = Z'(y - X\beta)$$", "Z'", "Z"),
    (MODEL + r"$R$ is $q \times k$. $$C = R (X'X)^{-1} R'$$", "R (X'X)^{-1} R'", "R' (X'X)^{-1} R"),
    (MODEL + r"$$B = (X'X + \lambda I_k)^{-1} X'y$$", "I_k", "I_n"),
    (
        MODEL + r"$$L(\beta) = (y - X\beta)'(y - X\beta) + \lambda \beta'\beta$$",
        r"\beta'\beta",
        r"\beta\beta'",
    ),
    (MODEL + r"$$\sqrt{n} (b - \beta) \approx (X'X/n)^{-1} X'u / \sqrt{n}$$", "X'u", "Xu"),
    (MODEL + r"$$P_Z = Z(Z'Z)^{-1}Z'$$ $$G = X' P_Z X$$", "X' P_Z X", "X P_Z X'"),
    (
        r"$y = X_1\beta_1 + X_2\beta_2 + u$. $$g = X_1'X_2\beta_2 + X_1'u$$",
        r"X_2\beta_2 + X_1'",
        r"X_2\beta_1 + X_1'",
    ),
    (MODEL + r"$$\arg\min_b (y - Xb)'(y - Xb) + b'X'Xb$$", "b'X'Xb", "b'XX'b"),
    (r"$$g = (Z'Z + \lambda I)^{-1} Z'y$$", "Z'y", "Zy"),
    (r"$$g = E[X_i X_i']$$ $$h = E[X_i X_i']^{-1} c$$", "X_i']^", "X_i]^"),
]


@pytest.mark.parametrize(("text", "right", "wrong"), SLIPS)
def test_a_line_that_cannot_be_judged_must_still_conform(check, text, right, wrong):
    assert not check(text).faults
    assert [each.code for each in check(text.replace(right, wrong)).faults] == ["shape"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$y_i = x_i \beta + u_i$$ $$g = \sum x_i'(y_i - x_i \beta)$$ $$G = \sum x_i'x_i \beta$$",
        r"For an $n \times p$ design and a weight matrix $W$, $X'WX\hat\beta = X'Wy$.",
        MODEL + r"$$q = u'u \, X'y$$",
        MODEL + r"$$p = F(X\beta)' X$$",
        MODEL + r"It is a mistake to write $$g = X y$$",
        MODEL + r"$$A = X'X$$ $$(AB)' = B'A'$$ $$A = XX'$$",
        r"$Y' = 1/\sqrt{Y}$, so $f'(Y') = (Y^{-1/2})^{-2} = (Y')^{-2}$ for all $Y's$.",
        r"$Y = X\beta + u$. Two variables are orthogonal if $$E(XY) = 0$$",
        r"$$\mathbf u \cdot \mathbf v = \mathbf u^T \mathbf v$$",
        r"$V$ is $m \times n$. $$I_{m \times m} = G$$ $$V'V = I$$",
        MODEL + r"$D$ is $k \times k$. Let $D = C - (X'X)^{-1}X'$. Then $$g = D y$$",
        r"$A$ is $m \times n$, $Q$ is $n \times n$. " + r"$$g = Q'A + Q'$$ " * 4,
        r"$X$ is $m \times n$. $$A = X' X^\top (X X^\top)^{-1}$$ $$B = X' (X^\top X)^{-1} X^\top$$",
        r"$y = X\beta + u$ $$b = (J_n'J_n)^{-1} J_n'y$$ $$g = \|y - \bar y J_n\|^2 + y'y$$",
        r"$$P_M = X_M (X_M'X_M)^{-1} X_M'$$ $$P_M P_X = P_X P_M$$",
    ],
)
def test_rows_numbers_and_letters_used_anew_do_not_clash(check, text):
    assert not check(text).faults


SIZES = {"n": 5, "k": 3, "m": 2}
SHAPES = {"A": "nk", "B": "km", "C": "nn", "G": "kk", "W": "mn"}


def _applied(pattern, operation):
    def apply(*operands):
        text = pattern.format(*(text for text, _ in operands))
        try:
            return text, operation(*(np.ones(shape) for _, shape in operands)).shape
        except (ValueError, TypeError):  # the second is for an operand that has failed
            return text, "no shape"

    return apply


EXPRESSIONS = st.recursive(
    st.sampled_from([(name, tuple(map(SIZES.get, shape))) for name, shape in SHAPES.items()]),
    lambda inner: st.one_of(
        st.builds(_applied(r"({}) \cdot ({})", np.matmul), inner, inner),
        st.builds(_applied("{} + {}", np.add), inner, inner),
        st.builds(_applied("({})'", np.transpose), inner),
        st.builds(_applied("({})^{{-1}}", lambda a: np.linalg.matrix_power(a, 0)), inner),
    ),
    max_leaves=3,
)


def test_shapes_agree_with_numpy():
    letters = {Letter(name): Shape(*shape) for name, shape in SHAPES.items()}
    clashes = []

    @settings(max_examples=400, derandomize=True, deadline=None)
    @given(EXPRESSIONS)
    def compare(pair):
        sides = [Node("word", "D", (), 0, 0), outline(syntax(pair[0]))]
        try:
            found = Inference(Typing.of(sides), dict(letters)).learn(sides, "=")
            shape = tuple(map(SIZES.get, found[Letter("D")]))
        except ClashError:
            shape = "no shape"
        assert shape == pair[1]
        clashes.append(shape == "no shape")

    compare()
    assert min(clashes.count(True), clashes.count(False)) >= 50


ALPHABET = (
    "X y E V N f ' ( ) [ ] { } / + - , | 2 0 ^{-1} ^2 ^t ^{1/0} _i _{n-k} F tr"
    r" \sum \frac \sqrt \hat \beta \sigma \partial \cdot \ln \| \{ \} \mathbf \plim"
)


def test_any_side_that_parses_has_an_outline_and_a_shape_or_a_clash():
    parsed = []

    @settings(max_examples=3000, derandomize=True, deadline=None)
    @given(st.lists(st.sampled_from(ALPHABET.split()), min_size=1, max_size=7))
    def follow(pieces):
        if isinstance(tree := syntax(" ".join(pieces)), Node):
            side = outline(tree)
            parsed.append((shown(side), monomial(side)))
            try:
                Inference(Typing.of([side]), {}).learn([side])
            except ClashError as clash:
                assert str(clash)

    follow()
    assert len(parsed) >= 100
