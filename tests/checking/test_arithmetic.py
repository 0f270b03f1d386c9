import random
from fractions import Fraction

import pytest


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("2/3 = 0.667", "proved"),
        ("-0.667 = -2/3", "proved"),
        (r"1.5 \times 2.25 = 3.38", "proved"),
        (r"\sqrt{2} = 1.414", "proved"),
        (r"\sqrt{8} = 2\sqrt{2}", "proved"),
        (r"2/300 = 6.67 \times 10^{-3}", "proved"),
        (r"1\,000 / 8 = 1.25e2", "proved"),
        (r"0.1 \times 0.1 = 0.02", "skipped"),
        ("67968/22 = 3089", "skipped"),
        ("1/3 = 0", "skipped"),
        ("2/3 + 1 = 0.667 + 1", "skipped"),
        (r"\frac{1}{0.01 - 0.02} = 55", "skipped"),
        (r"\sqrt{0.1 - 0.1} = 0.2", "skipped"),
        ("9^{9^{9}} = 1.5", "skipped"),
        ("9^{99999999.1} = 1.5", "skipped"),
        ("2/3 = 0.666", "refuted"),
        ("7/2 = 5", "refuted"),
        (r"\sqrt{4} + 101 = 104", "refuted"),
        ("(1.5-2.5)^2 + (2.5-2.5)^2 + (3.5-2.5)^2 = 99", "refuted"),
        (r"99999999 \cdot 999999999 = 99999998900000000", "refuted"),
        ("10^{400} + 1 = 10^{400}", "refuted"),
    ],
)
def test_a_worked_number_is_right_when_rounded(check, line, status):
    assert [each.status for each in check(f"$${line}$$").statements] == [status]


def test_a_message_has_the_digits_that_tell_the_sides_apart(check):
    (fault,) = check(r"$99999999 \cdot 999999999 = 99999998900000000$").faults
    assert "99999998900000001 and the right side is 99999998900000000" in fault.counterexample


def test_a_quotient_is_proved_exactly_when_fractions_say_so(check):
    draw, lines, right = random.Random(0), [], []
    for _ in range(60):
        top, bottom = (f"{draw.randint(10, 999) / 10:.1f}" for _ in range(2))
        exact = Fraction(top) / Fraction(bottom)
        result = f"{float(exact) + draw.choice([0, 0, 0.01, 0.3]):.2f}"
        lines.append(f"${top} / {bottom} = {result}$")
        right.append(abs(exact - Fraction(result)) <= Fraction(1, 200))
    assert 20 < sum(right) < 40
    assert [each.status == "proved" for each in check("\n\n".join(lines)).statements] == right
