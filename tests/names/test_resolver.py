import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import symreg
from symreg.errors import SymregError
from symreg.kernel.terms import Index, as_term
from symreg.model.formula import parse_formula
from symreg.model.regression import regression
from symreg.model.specification import Model
from symreg.names import read_claims, read_term
from symreg.names.definitions import Definition, Definitions, head
from symreg.names.resolver import Layer, table
from symreg.names.roles import find_roles
from symreg.names.vocabulary import resolver
from symreg.notation.syntax import parse

FIT = regression(Model("y ~ x + z"))
PIECES = (
    r"x y z p e n i k c s t h R E Var SE SSR mean hat 0 2 _i _0 _{ij} _{xy} _{e_i} ^2 + - / , | = "
    r"(x) (x_0) (\hat\beta_1) [i] (y|x=c) \sum \sum_j \sum_{i<j} \bar \hat \sigma \mu \Delta `p`"
)


def read(source, names):
    tree = parse(source)
    (own,) = names.for_formulas([tree])
    return own.read(tree)


def defining(*equations):
    sides = [parse(equation).parts for equation in equations]
    entries = [Definition(head(left), right) for left, _, right in sides]
    return Definitions({entry.head.key: entry for entry in entries})


def test_the_first_layer_that_gives_a_meaning_has_its_way():
    layer = Layer(table({"SST AIC": lambda *_: as_term(7), "SSR": lambda *_: None}))
    names = resolver(FIT, layer)
    assert read("SST + AIC + SSR", names) == as_term(7) + 7 + FIT.ss_residual


def test_definitions_may_come_in_any_order():
    definitions = defining(r"\tilde\beta_1 = \sum c_i y_i", "c_i = x_i / Q", "Q = 2", "L = 3")
    term = read(r"\tilde\beta_1", resolver(FIT, definitions.layer()))
    assert symreg.lambdify(term, "y ~ x + z")(x=[1, 2], y=[3, 5]) == 6.5
    assert {key.base for key in definitions.used} == {"β", "c", "Q"}


def test_inside_its_own_definition_a_name_has_the_meaning_beneath():
    names = resolver(FIT, defining("SSR = 2 SSR").layer())
    assert read("SSR", names).value == 2 * FIT.ss_residual


def test_the_same_table_names_the_statistics_of_another_estimator():
    for other in (FIT.but(formula=parse_formula("x ~ z")), FIT.but(without=Index("j"))):
        names = resolver(FIT).about(other)
        assert read("R^2", names) == other.r_squared != FIT.r_squared
        assert read(r"\hat\beta_1", names) == other.estimates[1]
        assert read("e_i", names) == other.residual[Index("i")]
        assert read(r"\epsilon_i", names) == FIT.error[Index("i")]


def test_roles_are_found_wherever_the_letters_stand():
    tree = parse(r"a + \sum_j h_{kj} c_j + \overline{b v} + S_{xw} + \bar z")
    roles = find_roles(tree, resolver(FIT).is_word)
    assert (roles.indices, roles.constants) == ({"k"}, {"a"})
    assert (roles.sequences, roles.variables) == ({"h", "c"}, {"x", "w", "z"})


@pytest.mark.parametrize(
    ("claim", "what"),
    [
        ("e^T e = SSR", "transpose"),
        ("||e||^2 = SSR", "norm"),
        (r"\hat\beta_1 \sim N(0, 1)", "distribution"),
        (r"x_i \in \{0, 1\}", "set"),
        ("R^2[y ~ x] = 1", "another regression"),
    ],
)
def test_what_scalar_algebra_lacks_is_refused_by_name(claim, what):
    with pytest.raises(SymregError, match=what):
        read_claims([claim], FIT)


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(PIECES.split(" ")), min_size=1, max_size=5).map(" ".join),
    st.sampled_from(["y ~ x", "y ~ p + e", "y ~ 1", "log(s) ~ t"]),
)
def test_names_in_any_company_are_read_alike_each_time_or_refused(source, formula):
    fit = regression(Model(formula))
    try:
        term = read_term(source, fit)
    except SymregError as error:
        assert str(error)
    else:
        assert read_term(f"({source})", fit) == term
