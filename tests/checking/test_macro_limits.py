import pytest

from symreg.errors import LimitError


def test_unclosed_definitions_hide_nothing_after_them(check):
    report = check("\\newcommand{\\a}{ x\n" * 5000 + "$SST = SSE - SSR$", "notes.tex")
    assert [fault.line for fault in report.faults] == [5001]


def test_many_formulas_cannot_each_take_the_whole_allowance(check):
    macros = r"\def\a{" + "x" * 900 + r"} \def\b{" + r"\a" * 60 + "}"
    with pytest.raises(LimitError, match="expands too far"):
        check(macros + r"$\b$ " * 1000, "notes.tex")
