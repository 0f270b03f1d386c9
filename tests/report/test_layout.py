from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.kernel import terms as t
from symreg.kernel.terms import Relation
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_term
from symreg.report.blocks import Chain, Row
from symreg.report.layout import Layout
from symreg.report.typesetting import formula, width
from symreg.verification.decision import decide

i = t.Index("i")
MODEL = regression(Model())
LEAVES = st.sampled_from([*(t.Symbol(t.Name(c)) for c in "abc"), t.as_term(2), MODEL.y[i]])


def larger(terms):
    several = st.lists(terms, min_size=2, max_size=3).map(tuple)
    return st.one_of(
        several.map(t.Add),
        several.map(t.Mul),
        terms.map(t.Neg),
        terms.map(lambda term: term**2),
        terms.map(lambda term: t.Sum(i, term)),
        terms.map(lambda term: t.Call("sqrt", term**2 + 1)),
        st.tuples(terms, terms).map(lambda pair: pair[0] / (pair[1] ** 2 + 1)),
    )


@settings(max_examples=150)
@given(st.recursive(LEAVES, larger, max_leaves=10), st.integers(4, 12))
def test_a_broken_row_reads_back_as_the_same_value(term, room):
    lines = Layout(room, width).lines(Chain(t.ZERO, (Row("=", term),)))
    written = " ".join(formula(line.right) for line in lines).split("=", 1)[1]
    again = read_term(written.replace(r"\quad", ""), MODEL)
    assert decide(Relation(term, "=", again), MODEL.setting).status != "refuted"


def test_a_long_row_is_broken_to_fit_and_keeps_its_reason_for_the_end():
    slope = regression(Model("y ~ a + b + c")).estimates[1]
    layout = Layout(30, width)
    lines = layout.lines(Chain(slope, (Row("=", slope.value, "why"),)))
    assert len(lines) > 2
    assert all(width(slope) + layout.width(line.right.parts) <= 30 for line in lines)
    assert [line.reason for line in lines] == [""] * (len(lines) - 1) + ["why"]


def test_a_broken_row_brackets_a_negative_number_after_a_sign():
    product = t.Mul((t.Neg(t.as_term(2)), t.as_term(3)))
    total = t.Add((t.as_term(1), *[t.Neg(product), product] * 6))
    lines = Layout(12, width).lines(Chain(t.ONE, (Row("=", total),)))
    written = " ".join(formula(line.right) for line in lines)
    assert len(lines) > 1
    assert "- -" not in written
    assert "+ -" not in written
