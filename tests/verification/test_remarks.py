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
