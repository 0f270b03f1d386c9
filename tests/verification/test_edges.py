"""Claims that turn on rounding, on what a derivative holds fixed, or on where a term is defined.

In edge_claims.tsv, an "unsure" claim has two readings, and an "undefined" one has no value.
"""

import csv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flint
import pytest

import symreg

with open(Path(__file__).with_name("edge_claims.tsv"), encoding="utf-8") as file:
    ROWS = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["claim"])
def test_verdict(row):
    verdict = symreg.verify(row["claim"], given=[h for h in row["given"].split(";;") if h])
    assert verdict.status == {"true": "proved", "false": "refuted"}.get(row["truth"], "undecided")


@pytest.mark.parametrize(
    ("claim", "conditions"),
    [
        (r"(n-5) S_{xx} = \sqrt{(n-5) S_{xx}}^2 \ge 0", ["(n − 5) S_xx ≥ 0"]),
        (r"s \cdot s = \frac{SSR}{n - 2}", ["S_xx ≠ 0", "n ≠ 2"]),
        (r"\sum_{i=1}^3 x_i = x_1 + \sum_{i=2}^3 x_i", ["n ≥ 3"]),
        (r"x_{i+1} - x_{i-1} = -(x_{i-1} - x_{i+1})", ["n ≥ i + 1", "i ≥ 2"]),
        (r"\sum_{i=2}^n \frac{i - 1}{i - 1} = n - 1", []),
        (r"\frac{\sum_{i=2}^n 1}{\sum_{i=2}^n 1} = 1", ["Σᵢ₌₂ⁿ 1 ≠ 0"]),
    ],
)
def test_no_condition_is_lost(claim, conditions):
    verdict = symreg.verify(claim)
    assert verdict
    assert list(verdict.conditions) == conditions


@pytest.mark.parametrize(
    ("claim", "given"),
    [(r"\sum c_i = 0", ["c_i = 0", r"i \ne 1"]), (r"\bar x > 0", ["x_i > 0", "i < n"])],
)
def test_a_hypothesis_cannot_be_restricted_by_another(claim, given):
    with pytest.raises(symreg.SymregError, match="every index"):
        symreg.verify(claim, given=given)


def test_a_derivation_keeps_the_conditions_of_its_middle():
    proof = symreg.Derivation().start("(n-5) S_{xx}").step(r"\sqrt{(n-5) S_{xx}}^2")
    proof.step("0", relation=">=")
    assert proof.conditions == ("(n − 5) S_xx ≥ 0",)


@pytest.mark.parametrize(
    ("claim", "shown"),
    [
        (r"\exp(10^{-20}) = 1", "about 1.00000000000000000001 and"),
        (r"\sqrt{2} \sqrt{3} - \sqrt{6} = 1", "is about 0 and"),
        (r"\exp(-1000) = 0", "about 5.07596e−435"),
    ],
)
def test_a_counterexample_shows_no_more_than_is_known(claim, shown):
    assert shown in " ".join(str(symreg.verify(claim)).split())


def test_threads_leave_the_precision_alone():
    before = flint.ctx.prec
    with ThreadPoolExecutor(8) as pool:
        verdicts = list(pool.map(symreg.verify, [rf"\sqrt{{S_{{xx}}}} = {k}" for k in range(60)]))
    assert {verdict.status for verdict in verdicts} == {"refuted"}
    assert flint.ctx.prec == before
