"""A formula whose letters are defined only in words is compared with the textbook's."""

import csv
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.checking.expectations import formulas
from symreg.checking.expectations.monomials import monomial
from symreg.checking.expectations.textbook import FORMULAS
from symreg.checking.outlines import outline
from symreg.notation.syntax import parse

with (Path(__file__).parent / "formulas.tsv").open(encoding="utf-8") as table:
    ROWS = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
PAIRS = list(zip(FORMULAS, ROWS, strict=True))


@pytest.mark.parametrize(("formula", "row"), PAIRS, ids=[row["line"] for row in ROWS])
def test_each_formula_passes_in_other_letters_and_alone_finds_its_slip(
    check, monkeypatch, formula, row
):
    slipped = row["line"].replace(row["right"], row["wrong"], 1)
    assert not check(f"$${row['line']}$$").faults
    assert check(f"$${slipped}$$").faults
    monkeypatch.setattr(formulas, "FORMULAS", [formula])
    assert [each.code for each in check(f"$${slipped}$$").faults] == ["formula"]
    assert not check(f"$${row['line']}$$").faults


@pytest.mark.parametrize(
    "text",
    [
        r"$$RMSE_{CV} = \sqrt{\frac{1}{n} \sum_i \left(\frac{e_i}{1 - h_i}\right)^2}$$",
        r"$$TOL_j = 1 - R_j^2$$",
        r"$$Var(e_{(i)}) = \frac{\sigma^2}{1 - h_{ii}}$$",
        r"$$r_i^2 = \frac{e_i^2}{s^2 (1 - h_{ii})}$$",
        r"$$V^{-1} = Q \Omega^{-1} Q$$",
        r"$$V^{-1} = X'X / \sigma^2$$",
        r"$$\frac{1}{G} \sim F(n - k, q)$$",
        r"It is a mistake to write $$VIF_j = \frac{1}{1 - R_j}$$",
        "<!-- symreg: skip -->\n" r"$$\pm s \sqrt{\frac{1}{n} - \frac{(x_0 - \bar x)^2}{S_{xx}}}$$",
    ],
)
def test_the_formula_of_another_quantity_is_no_slip(check, text):
    assert not check(text).faults


def _quotient(top, bottom):
    return rf"\frac{{{top[0]}}}{{{bottom[0]}}}", top[1] / bottom[1]


MONOMIALS = st.recursive(
    st.sampled_from("acgz").map(lambda name: (name, sympy.Symbol(name, positive=True))),
    lambda inner: st.one_of(
        st.builds(lambda a, b: (rf"{a[0]} \cdot {b[0]}", a[1] * b[1]), inner, inner),
        st.builds(_quotient, inner, inner),
        st.builds(lambda a: (rf"\sqrt{{{a[0]}}}", sympy.sqrt(a[1])), inner),
        st.builds(
            lambda a, k: (rf"({a[0]})^{{{k}}}", a[1] ** k), inner, st.integers(-3, 3).filter(bool)
        ),
    ),
    max_leaves=6,
)


def test_a_monomial_has_the_powers_that_sympy_finds():
    compared = []

    @settings(max_examples=200, derandomize=True, deadline=None)
    @given(MONOMIALS)
    def compare(pair):
        factors = monomial(outline(parse(pair[0]))).factors
        powers = (sympy.Symbol(x.name, positive=True) ** Fraction(x.power) for x in factors)
        assert sympy.Mul(*powers) == pair[1]
        compared.append(len(factors) > 1)

    compare()
    assert sum(compared) >= 50
