"""The handout's wording and structure, in the models that a course most often takes."""

import re

import pytest

from symreg import Model, derive
from symreg.derivations.catalogue import FIRST_COURSE
from symreg.derivations.handout import Handout
from symreg.report.blocks import Chain, Diagram, Equations, Paragraph

WEIGHTED, UNEQUAL = Model(weights="w"), Model(errors="heteroskedastic")
MODELS = [Model(), Model("y ~ 0 + x"), WEIGHTED, UNEQUAL, Model("y ~ x + z")]


def first_course(model):
    return Handout(FIRST_COURSE, model).used


def words(name, model=None):
    return " ".join(str(derive(name, model)).split())


def pointers(text):
    if isinstance(text, tuple):
        return [label for part in text for label in pointers(part)]
    return list(text.labels) if isinstance(text, Equations) else []


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_each_section_states_its_result_then_proves_it_then_says_what_it_means(model):
    for section in first_course(model):
        assert re.search(r"Result\..*Proof\..*Meaning\.", str(section), re.DOTALL), section.name


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_reasons_point_only_to_equations_above_them(model):
    seen, count = set(), 0
    for block in Handout(FIRST_COURSE, model).blocks:
        for row in block.rows if isinstance(block, Chain) else ():
            assert seen.issuperset(pointers(row.reason))
            count += len(pointers(row.reason))
            seen.add(row.label)
        if isinstance(block, Paragraph):
            assert seen.issuperset(pointers(block.text))
    assert count >= 30


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_no_section_has_a_machines_phrasing(model):
    for section in first_course(model):
        found = re.search(r"/1\b|n ≠ \d|wᵢ \(.*\)/wᵢ|every root|on the left against", str(section))
        assert not found, section.name


def test_like_terms_are_collected():
    assert "− 2 S_xz" in words("variances", "y ~ x + z")
    assert "− 2 S_xz" in words("mean-interval", "y ~ x + z")


def test_the_heteroskedastic_handout_assumes_equal_variances_only_to_test_them():
    assuming = {
        section.name
        for section in first_course(UNEQUAL)
        if "the errors have equal variances" in section.assumptions
    }
    assert assuming == {"durbin-watson", "breusch-pagan", "white-test"}
    assert "consistency" in {section.name for section in first_course(UNEQUAL)}


def test_a_result_that_is_left_out_can_still_be_had_by_name():
    assert "suppose that Var(εᵢ) = σ²" in words("t-test", UNEQUAL)


def test_sentences_allow_for_weights():
    assert "the weighted residuals add up to zero" in words("line-through-means", WEIGHTED)
    assert "times the root of its weight" in words("white-test", WEIGHTED)
    assert "the errors have one distribution" not in derive("white-test", WEIGHTED).assumptions
    assert "weight" not in words("white-test")


def test_the_unusual_name_of_the_explained_mean_square_is_pointed_out():
    assert "stands for explained" in words("f-test")
    assert "stands for explained" not in words("f-test", Model(sums="SSR/SSE"))


def test_a_line_is_drawn_only_for_one_regressor():
    def is_drawn(model):
        return any(isinstance(b, Diagram) for b in derive("sst-decomposition", model).blocks)

    assert is_drawn("y ~ x")
    assert not is_drawn("y ~ x + z")
