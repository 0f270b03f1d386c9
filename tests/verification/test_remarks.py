"""The wording beneath a verdict and a derivation."""

import pytest

import symreg
from symreg.kernel.setting import Assumption
from symreg.report.terminal import plain_text
from symreg.verification.remarks import assuming, in_words


def flat(page):
    return " ".join(str(page).split())


@pytest.mark.parametrize(
    ("used", "expected"),
    [
        ("", ""),
        ("NORMAL", "the errors are normal"),
        ("UNCORRELATED EQUAL_VARIANCE", "the errors are uncorrelated and have equal variances"),
        (
            "ZERO_MEAN UNCORRELATED EQUAL_VARIANCE",
            "the model is right, and that the errors have mean zero, are uncorrelated and have "
            "equal variances",
        ),
        (
            "ZERO_MEAN WEIGHTED_VARIANCE NORMAL",
            "the model is right, that the error variances are inversely proportional to the "
            "weights, and that the errors have mean zero and are normal",
        ),
    ],
)
def test_assumptions_make_one_list(used, expected):
    assert plain_text(assuming(in_words([Assumption[name] for name in used.split()]))) == expected


@pytest.mark.parametrize("verb", [symreg.verify, symreg.derive])
def test_a_footer_lists_its_assumptions(verb):
    assert (
        "Assumes that the rows are independent draws from one distribution with finite moments, "
        "that the model is right, and that the errors have mean zero."
    ) in flat(verb(r"plim \hat\beta_1 = \beta_1"))


@pytest.mark.parametrize("verb", [symreg.verify, symreg.derive])
@pytest.mark.parametrize(
    ("model", "given", "shown"),
    [
        ("y ~ x | z", "E[u | z] = 0", "E[ε | z] = 0"),
        ("y ~ x | z", "E[u_i | z_i] = 0", "E[εᵢ | z] = 0"),
        ("y ~ x + w | z + w", "E[u | z, w] = 0", "E[ε | w, z] = 0"),
        ("y ~ x", "E[u | x] = 0", "E[ε | X] = 0"),
    ],
)
def test_a_condition_is_printed_as_x_only_if_it_is_on_the_regressors(verb, model, given, shown):
    page = flat(verb(r"E[u] = 0", model=model, given=[given]))
    assert shown in page
    assert ("| X" in page) == ("| X" in shown)


def test_a_correlation_given_an_instrument_states_the_covariances():
    given = [r"Corr(u_i, u_j | z) = \rho", r"i \ne j"]
    assert symreg.verify(r"Cov(u_i, u_j | z) = \rho \sigma^2", "y ~ x | z", given=given)
