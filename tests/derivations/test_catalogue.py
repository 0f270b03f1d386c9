import dataclasses
import re
import subprocess
import unicodedata
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
import sympy

from symreg import Model, SymregError, derive, fit
from symreg.derivations.catalogue import FIRST_COURSE, TOPICS
from symreg.derivations.topic import MeaninglessError, derived
from symreg.kernel.setting import Assumption
from symreg.notation.unicode import unicode

MODELS = [
    Model(),
    Model("y ~ 0 + x"),
    Model("y ~ 1"),
    Model("log(y) ~ log(x)"),
    Model("y ~ x + I(x**2)"),
    Model("y ~ x + z"),
    Model("y ~ x1 + x2 + x3"),
    Model(weights="w"),
    Model("dist ~ speed", "normal", sums="SSR/SSE"),
    Model(errors="heteroskedastic"),
    Model("y ~ x | z"),
    Model(sums="ESS/RSS", error_name="u", coefficients="alpha-beta"),
    Model("`price of a_b & 50% <x>` ~ c"),  # a long name, and a letter that scripts would like
]
in_every_model = pytest.mark.parametrize(
    "model", MODELS, ids=lambda model: " ".join(map(str, dataclasses.astuple(model)))
)


def results(name, model=None):
    return [unicode(step.relation) for step in derive(name, model).conclusions]


@in_every_model
def test_the_handout_derives_each_result_or_says_why_not(model):
    handout = derive("all", model)
    included = {section.name for section in handout.used}
    assert all(section.conclusions for section in handout.used)
    left_out = TOPICS.keys() - included
    reasons = str(handout).partition("Left out")[2]
    assert all(f"({name})" in reasons for name in left_out)
    for name in left_out:
        try:
            assert derived(TOPICS[name], model).lack in " ".join(reasons.split())
            assert model.errors == "heteroskedastic"
        except MeaninglessError as error:
            assert re.match(f"{name} needs .*: choose another model", str(error))


@in_every_model
def test_the_handout_compiles_with_no_overfull_line(model, pdflatex, tmp_path):
    derive("all", model).save(tmp_path / "handout.tex")
    command = [pdflatex, "-halt-on-error", "-draftmode", "-no-shell-escape", "handout.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, stdin=subprocess.DEVNULL, capture_output=True)
    assert "Overfull" not in (tmp_path / "handout.log").read_text(errors="replace")


def test_the_default_model_has_every_result_and_refers_only_backwards():
    sections = derive("all").used
    order = [section.name for section in sections]
    assert order == list(TOPICS)
    for place, section in enumerate(sections):
        assert {other.name for other in section.used} <= set(order[:place])


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("ols-estimates", None, "β̂₁ = S_xy/S_xx"),
        ("ols-estimates", None, "β̂₁ = s_xy/s_x²"),
        ("ols-estimates", "y ~ 1", "β̂₀ = ȳ"),
        ("sst-decomposition", None, "SST = SSE + SSR"),
        ("sst-decomposition", Model(sums="ESS/RSS"), "TSS = ESS + RSS"),
        ("mle-equivalence", None, "σ̃² = SSR/n"),
        ("variances", None, "Var(β̂₁) = σ²/S_xx"),
        ("error-variance", "y ~ x + z", "E[SSR] = (n − 3) σ²"),
        ("sst-bias", None, "E[SST] = (n − 1) σ² + β₁² S_xx"),
        ("population-correlation", None, "ρ_xy = β₁ (σ_x/σ_y)"),
        ("t-squared-f", None, "t² = F"),
        ("omitted-variable-bias", None, "E[β̃₁] = β₁ + β₂ (S_xz/S_xx)"),
    ],
)
def test_results_are_the_textbooks(name, model, expected):

    assert unicodedata.normalize("NFD", expected) in results(name, model)


def test_the_sympy_result_gives_numpys_estimates():
    xs, ys = [1, 2, 4, 7], [2, 1, 5, 6]
    for result, expected in zip(
        derive("ols-estimates").result, np.polyfit(xs, ys, 1)[::-1], strict=False
    ):
        written_out = result.rhs.subs(sympy.Symbol("n"), 4).doit()
        data = {
            e: {"x": xs, "y": ys}[e.base.name][e.indices[0] - 1]
            for e in written_out.atoms(sympy.Indexed)
        }
        assert float(written_out.subs(data)) == pytest.approx(expected)


@pytest.mark.parametrize("errors", ["iid", "normal", "heteroskedastic"])
def test_each_result_lists_only_the_assumptions_that_it_uses(errors):
    def used(name):
        return {Assumption(each).name for each in derive(name, Model(errors=errors)).assumptions}

    assert used("sst-decomposition") == used("r-squared") == set()
    assert used("unbiasedness") == {"ZERO_MEAN"}
    variance = set() if errors == "heteroskedastic" else {"EQUAL_VARIANCE"}
    assert used("gauss-markov") == {"ZERO_MEAN", "UNCORRELATED"} | variance
    assert "EQUAL_VARIANCE" not in used("heteroskedastic-variance")
    assert {"NORMAL", "EQUAL_VARIANCE"} <= used("confidence-intervals") & used("mle-equivalence")
    assert "NORMAL" not in used("white-test") | used("consistency") | used("ml-variance-bias")


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("sst-decomposition", "y ~ 0 + x"),
        ("line-through-means", "y ~ 0 + x"),
        ("r-squared-correlation", "y ~ x + z"),
        ("t-squared-f", "y ~ x + z"),
        ("correlation-test", "y ~ 0 + x"),
        ("gauss-markov", Model(errors="heteroskedastic")),
        ("variances", Model(errors="heteroskedastic")),
        ("error-variance", Model(errors="heteroskedastic")),
    ],
)
def test_a_result_that_fails_has_a_counterexample_beside_what_holds(name, model):
    proof = derive(name, model)
    assert "Counterexample" in str(proof)
    assert proof.conclusions
    assert not derive(name).counterexamples


def test_a_cited_law_is_marked_and_is_not_among_the_proved_results():
    proof = derive("t-test")
    assert "Cited, not proved: Student's ratio" in str(proof)
    assert "Cites, without proof, Cochran's theorem and Student's ratio" in str(proof)
    stated = [line for line in str(proof).split("Proof.")[0].splitlines() if "∼" in line]
    assert len(stated) == 2
    assert all("from a cited theorem" in line for line in stated)
    assert not any("∼" in each for each in results("t-test"))


def test_the_normal_laws_are_proved_from_their_theorem():
    proof = derive("sampling-distributions")
    assert unicodedata.normalize("NFD", "β̂₁ ∼ N(β₁, σ²/S_xx)") in results("sampling-distributions")
    assert "Proved from the law of normal combinations" in str(proof)
    assert all(isinstance(each, sympy.Eq) for each in proof.result)


def test_the_sums_of_squares_are_spelt_out():
    page = " ".join(str(derive("r-squared", Model(sums="SSR/SSE"))).split())
    assert "SSR = Σᵢ (ŷᵢ − ȳ)², explained sum of squares" in unicodedata.normalize("NFC", page)
    assert "SSE = Σᵢ eᵢ², residual sum of squares" in page


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("sst-decompositon", "sst-decomposition"),
        ("gauss", "gauss-markov"),
        ("f-tset", "f-test"),
        ("ols", "ols-estimates"),
    ],
)
def test_a_misspelt_name_gets_the_nearest(typed, meant):
    with pytest.raises(SymregError, match=f"did you mean {meant}"):
        derive(typed)


def test_a_name_may_be_typed_with_capitals_and_spaces():
    assert derive("Gauss Markov").name == "gauss-markov"


def test_adding_to_a_result_does_not_change_the_next_one():
    derive("unbiasedness").say("my remark")
    assert "my remark" not in str(derive("unbiasedness")) + str(derive("all"))


def test_the_manual_lists_every_result_with_numbers_that_exist():
    manual = (Path(__file__).parents[2] / "docs/catalogue.md").read_text(encoding="utf-8")
    table = manual.split("| Topic | Derivation | Number |")[1].split("\n\n")[0]
    rows = [line.split("|") for line in table.splitlines()[2:]]
    assert [row[2].strip(" `") for row in rows] == [
        t.name for c in FIRST_COURSE.values() for t in c
    ]
    fitted = fit(x=[1, 2, 4, 7, 8], y=[2, 1, 5, 6, 9])
    for number in re.findall(r"`([\w.]+)[`(]", " ".join(row[3] for row in rows)):
        assert attrgetter(number)(fitted) is not None
