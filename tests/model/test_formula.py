from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import Call
from symreg.model.formula import Formula, column, parse_formula

x, y, z = map(column, "xyz")


@pytest.mark.parametrize(
    ("right", "regressors", "intercept"),
    [
        ("x", (x,), True),
        ("1", (), True),
        ("1 + x + x", (x,), True),
        ("0 + x", (x,), False),
        ("x - 1", (x,), False),
        ("-1 + x", (x,), False),
        ("x + I(x**2)", (x, x**2), True),
        ("x + I(x^2)", (x, x**2), True),
        ("x + x^2", (x, x**2), True),
        ("I(-x**2)", (-(x**2),), True),
        ("I(1/x - z*2)", (1 / x - z * 2,), True),
        ("x:z + z:x", (x * z,), True),
        ("x*z", (x, z, x * z), True),
        ("np.log(x + 1) + sqrt(z)", (Call("ln", x + 1), Call("sqrt", z)), True),
        ("Sepal.Length + sales 2020", (column("Sepal.Length"), column("sales 2020")), True),
        ("`a_b & 50% <x>` + Q('a~b')", (column("a_b & 50% <x>"), column("a~b")), True),
        ("größe + log", (column("größe"), column("log")), True),
    ],
)
def test_reads_the_habits_of_r_and_patsy(right, regressors, intercept):
    assert parse_formula(f"y ~ {right}") == Formula(y, regressors, intercept)


def test_labels_and_columns_are_the_authors():
    formula = parse_formula("log(y) ~ `a b` * I(x**2)")
    assert formula.labels == ("log(y)", "a b", "I(x**2)", "a b:I(x**2)")
    assert formula.columns == ("y", "a b", "x")


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("y = x", "a ~"),
        ("y ~", "expected a column"),
        ("y ~ 0", "nothing to fit"),
        ("y ~ y", "also a regressor"),
        ("y ~ x - z", r"I\(x - z\)"),
        ("y ~ x / z", r"I\(x/z\)"),
        ("y ~ x*x", r"I\(x\*\*2\)"),
        ("y ~ (x)^2", r"I\(x\*\*2\)"),
        ("y ~ (x - 1)^2", "needs a column"),
        ("y ~ (x - z)^2", r"I\(x - z\)"),
        ("y ~ 2*x", "needs a column"),
        ("y ~ . | z", "name each regressor"),
        ("y ~ x |", "expected a column"),
        ("y ~ x | z | w", "join terms"),
        ("y ~ x | y", "also an instrument"),
        ("y ~ x | 0 + z + w", "its own instrument"),
        ("y ~ speed (mph)", "backquotes"),
        ("y ~ log(x", "closing bracket"),
        ("y ~ __import__('os').getcwd()", "the functions are"),
    ],
)
def test_refuses_with_advice(text, advice):
    with pytest.raises(SymregError, match=advice):
        parse_formula(text)


@pytest.mark.parametrize(
    "right",
    [
        "x" * 200_000,
        "(" * 2000 + "x" + ")" * 2000,
        "I(" + "!" * 2000 + "x)",
        "I" + "(" * 2000 + "x" + ")" * 2000,
        "I(" + "-" * 2000 + "x)",
        "I(x" + "/x" * 2000 + ")",
        "x" + "^x" * 2000,
        "*".join("abcdefghijklmnop"),
        "+".join(f"x{j}" for j in range(1001)),
        "I(x**1000000)",
    ],
    ids=lambda right: right[:12],
)
def test_limits(right):
    with pytest.raises(LimitError):
        parse_formula(f"y ~ {right}")


PIECES = [*"xyz01~+-*/:^().|` '\n", "I(", "log(", "**", "2.5", "Q('", "1e9", "²", "C(", *"<>=!&"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=12))
def test_any_text_gives_a_formula_or_a_refusal(text):
    for source in (text, f"y ~ {text}"):
        with suppress(SymregError):
            formula = parse_formula(source)
            assert len(formula.labels) == 1 + len(formula.regressors)


@pytest.mark.parametrize(
    ("right", "instruments", "endogenous", "overidentified"),
    [
        ("x | z", ((z,), True), (x,), False),
        ("x + z | log(x) + z", ((Call("ln", x), z), True), (x,), False),
        ("x:z + x | z:x + z", ((x * z, z), True), (x,), False),
        ("0 + x | 0 + z", ((z,), False), (x,), False),
        ("0 + x | z", ((z,), True), (x,), True),
        ("x | z + I(z^2)", ((z, z**2), True), (x,), True),
    ],
)
def test_instruments_follow_the_bar_as_in_ivreg(right, instruments, endogenous, overidentified):
    formula = parse_formula(f"y ~ {right}")
    assert formula.instruments == formula.exogenous == instruments
    assert (formula.endogenous, formula.overidentified) == (endogenous, overidentified)
    assert formula.columns == ("y", "x", "z")


@pytest.mark.parametrize(("right", "intercept"), [(".", True), ("0 + .", False), (". - 1", False)])
def test_the_dot_is_a_flag(right, intercept):
    assert parse_formula(f"y ~ {right}") == Formula(y, (), intercept, dot=True)


@pytest.mark.parametrize(
    ("right", "labels"),
    [
        ("a*(b + c)", "a b c a:b a:c"),
        ("(a + b):(c + d)", "a:c a:d b:c b:d"),
        ("(a + b + c)^2", "a b c a:b a:c b:c"),
        ("a*b*c - a:b:c", "a b c a:b a:c b:c"),
        ("(a + b)*(a + c)", "a b c a:c b:a b:c"),
        (".", "a b c"),
        (". - b + I(a>1)", "a c I(a>1)"),
        (".^2 - c:a", "a b c a:b b:c"),
        ("C(a) + factor(a)", "C(a)"),
    ],
)
def test_terms_expand_as_in_r(right, labels):
    formula = parse_formula(f"log(y) ~ {right}", ("a", "y", "b", "c"))
    assert formula.labels[1:] == tuple(labels.split())


def test_after_the_bar_a_dot_is_the_regressors():
    assert parse_formula("y ~ x + w | . - x + z") == parse_formula("y ~ x + w | w + z")


@pytest.mark.parametrize(
    ("right", "advice"),
    [("x + w | z", "fewer instruments"), ("C(g)", "only fit"), ("I(x > 1)", "only fit")],
)
def test_what_only_data_can_settle_is_refused_in_symbols(right, advice):
    with pytest.raises(SymregError, match=advice):
        parse_formula(f"y ~ {right}").require_named_regressors()
