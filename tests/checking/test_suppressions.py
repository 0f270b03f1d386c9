"""Each suppression has a sound document that would be reported without it."""

import re
from pathlib import Path

import pytest

from symreg.checking.claims import suppressions
from symreg.checking.findings import CODES

MODEL = "$$y_i = \\beta_0 + \\beta_1 x_i + u_i$$\n\n"
FIXTURES = {
    "estimator": r"$y_i = \beta x_i + u_i$. GLS gives $$\hat\beta = \frac1n \sum y_i/x_i$$",
    "denied": MODEL + r"It is not true that $\sum u_i = 0$.",
    "supposed": MODEL + r"Suppose that $\sum (y_i - \bar y)^2 = \sum y_i^2 + n \bar y^2$.",
    "data": MODEL + r"For these data, $$\sum (x_i - \bar x)^2 = \sum x_i^2 - 20$$",
    "condition": MODEL + r"We reject for $SSE / SSR > SST / SSR - SSR / SST$.",
    "unmatched": MODEL + r"In the second stage, $$\sum \hat x_i e_i = 0$$",
    "plain": MODEL + r"$$\beta_0 + \beta_1 = 2 \beta_0 \beta_1 - \beta_1$$",
    "vanishing": r"$y = X\beta + u$, $P_0 = X_0 (X_0'X_0)^{-1} X_0'$, "
    r"$(I - P) X_0 = (P - P_0) X_0 = 0$",
    "evaluated": MODEL
    + r"Plugging in the mean, $$\hat y_i = \bar y - \hat\beta_1 \bar x + \hat\beta_1 \bar x$$",
    "other-topic": r"For one sample, $$E[n \hat\sigma^2] = (n - 1) \sigma^2$$",
    "undefined": MODEL + r"$$\sum w_i^2 x_i = \sum w_i \sum x_i^3 + \sum w_i$$",
    "setup": MODEL + r"After standardising, $$\hat\beta_1 = \frac{1}{n} \sum x_i y_i$$",
    "premise": MODEL + r"When x is a time trend, $$\sum x_i^2 = \bar x \, n (2n + 1) / 3$$",
    "special": MODEL + r"$$\hat\beta_1 = r_{xy}$$",
    "random": MODEL + r"$$Var(\bar x) = \frac{\sigma_x^2}{n}$$",
    "deviation": MODEL + r"$$\hat\beta_1 \sim N(\beta_1, se(\hat\beta_1))$$",
    "aside": MODEL
    + "# Costs\n\n# Demand\n\n"
    + r"The slope is $\beta_1 = 1 / (b_1 - b_0)$, and $E[y_i] = \hat y_i$.",
    "off-topic": r"For Poisson counts, $$\sum x_i^2 = \sum x_i + n \bar x^2$$",
    "stale": MODEL
    + "$q_i = x_i^3$\n\n# Later\n\n"
    + r"$$\sum q_i^2 + \sum q_i = \sum x_i q_i + \bar y$$",
}


@pytest.mark.parametrize("row", suppressions.SUPPRESSIONS, ids=lambda row: row.code)
def test_a_suppression_is_needed(check, monkeypatch, row):
    report = check(FIXTURES[row.code])
    assert not report.faults and row.code in [each.code for each in report.statements]
    others = [each for each in suppressions.SUPPRESSIONS if each is not row]
    monkeypatch.setattr(suppressions, "SUPPRESSIONS", others)
    assert check(FIXTURES[row.code]).faults


def test_the_manual_lists_every_code():
    manual = (Path(__file__).parents[2] / "docs" / "checking.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`([a-z-]+)`", manual))
    assert {*CODES, *(row.code for row in suppressions.SUPPRESSIONS)} <= listed
