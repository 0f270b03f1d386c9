from fractions import Fraction

import pytest
import sympy

import symreg
from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import Named, Relation, Sum
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names.vocabulary import read_claim, read_term
from symreg.notation.symbolic import Bridge, to_sympy
from symreg.notation.unicode import unicode

FIT = regression(Model())
i, j, n = sympy.symbols("i j n")
x, y = sympy.IndexedBase("x"), sympy.IndexedBase("y")


def test_the_slope_has_the_right_value_in_sympy():
    data = {x[k + 1]: v for k, v in enumerate((1, 2, 4))} | {
        y[k + 1]: v for k, v in enumerate((1, 3, 4))
    }
    slope = to_sympy(FIT.estimates[1]).subs(n, 3).doit().subs(data)
    assert slope == Fraction(13, 14)


@pytest.mark.parametrize(
    "source",
    [
        r"\hat\beta_0 - \frac{3}{2} \sqrt{S_{xx}}",
        r"\sum_{j \ne i} h_{ij} y_j",
        r"\sum_j \delta_{ij} x_j",
        r"\ln \prod \exp(-x_i^2) + |a|",
        r"Var(\hat\beta_1) + E[y \mid x]",
        r"\frac{\partial}{\partial \sigma^2} \frac{SSR}{\sigma^2}",
    ],
)
def test_a_round_trip_keeps_the_value(source):
    term = read_term(source, FIT)
    assert symreg.verify(Relation(term, "=", read_term(to_sympy(term), FIT)))


def test_an_index_that_sympy_reuses_is_not_captured():
    mean = sympy.Sum(x[i], (i, 1, n)) / n
    squares = sympy.Sum((x[i] - mean) ** 2, (i, 1, n))
    assert symreg.verify(sympy.Eq(squares, sympy.Symbol("S_xx")))
    twin = sympy.Dummy("i")
    assert symreg.verify(sympy.Eq(sympy.Sum(x[i] * x[twin], (twin, 1, n)), x[i] * n * mean))


def test_hidden_terms_survive_a_solve():
    bridge = Bridge(hide=lambda term: isinstance(term, Named | Sum))
    (equation,) = read_claim(r"n a + \hat\beta_1 \sum x_i = \sum y_i", FIT)
    (solution,) = sympy.solve(bridge.to_sympy(equation), sympy.Symbol("a"))
    assert not solution.has(sympy.Sum) and len(bridge.hidden) == 3
    assert symreg.verify(Relation(bridge.from_sympy(solution), "=", FIT.estimates[0]))


def test_a_hidden_term_keeps_its_index_inside_a_sum():
    bridge, term = Bridge(hide=lambda term: isinstance(term, Named)), FIT.ss_residual.value
    assert unicode(bridge.from_sympy(bridge.to_sympy(term))) in ("Σᵢ eᵢ²", "Σⱼ eⱼ²")


@pytest.mark.parametrize(
    ("name", "reading"),
    [
        ("beta1", "β₁"),
        ("betahat_0", "β̂₀"),
        ("beta_1_hat", "β̂₁"),
        ("xbar", "x̄"),
        ("R2", "R²"),
        (r"\hat\sigma", "s"),
    ],
)
def test_symbols_are_named_as_sympy_users_name_them(name, reading):
    assert unicode(read_term(sympy.Symbol(name), FIT)) == reading


@pytest.mark.parametrize(
    ("claim", "hint"),
    [
        (sympy.Eq(n, n), "evaluate=False"),
        (sympy.Eq(sympy.sin(n), 1), "sin"),
        (sympy.Eq(x[i, j], 1), "one index"),
        (sympy.Eq(sympy.Symbol("__import__('os')"), 1), "notation"),
        (n + 1, "relation"),
        (None, "NoneType"),
    ],
)
def test_what_cannot_be_read_is_refused(claim, hint):
    with pytest.raises(SymregError, match=hint):
        read_claim(claim, FIT)


def test_deep_nesting_is_refused():
    expression = n
    for _ in range(60):
        expression = sympy.Abs(expression, evaluate=False)
    with pytest.raises(LimitError):
        read_term(expression, FIT)
