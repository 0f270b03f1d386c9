"""Numbers as pages show them."""

import math
import re
from decimal import Context, Decimal
from typing import Any

from flint import fmpq

from symreg.fitting.statistics.distributions import SMALLEST, Tiny
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Neg, Number, Term, as_term
from symreg.report.blocks import Glyph, Math, Text

DIGITS = 6
WIDEST_CELL = 15  # a longer fraction is shown in the worked solution alone
LONGEST_FRACTION = 10**15  # a rounded root or logarithm has a far longer numerator or denominator


def is_short(value: Any) -> bool:
    return isinstance(value, fmpq) and max(abs(value.p), value.q) < LONGEST_FRACTION


def _rounded(value: Any, digits: int) -> Decimal:
    """A whole part is not cut short, and trailing zeros stay only if digits follow them."""
    above, below = (value.p, value.q) if isinstance(value, fmpq) else value.as_integer_ratio()
    whole = abs(int(above)) // int(below)
    context = Context(max(digits, len(str(whole))) if whole < LONGEST_FRACTION else digits)
    number = context.divide(int(above), int(below))
    ends_here = abs(rational(number) * below - above) * 10**13 <= abs(above)
    return number.normalize(context) if ends_here else number


def _is_plain(number: Decimal) -> bool:
    return not number or -5 < number.adjusted() < 15


def figure(value: Any, digits: int = DIGITS, fractions: bool = False) -> str:
    if fractions and is_short(value) and len(str(value)) <= WIDEST_CELL:
        return str(value).replace("-", "−")
    if isinstance(value, float) and not math.isfinite(value):
        return "undefined" if math.isnan(value) else "−∞" if value < 0 else "∞"
    number = _rounded(value, digits)
    return format(number, "f" if _is_plain(number) else "e").replace("-", "−").replace("+", "")


def figure_term(value: Any, digits: int = DIGITS, fractions: bool = False) -> Term:
    if value < 0:
        return Neg(figure_term(-value, digits, fractions))
    if fractions and is_short(value):
        return as_term(int(value.p)) if value.q == 1 else as_term(int(value.p)) / int(value.q)
    number = _rounded(value, digits)
    if _is_plain(number):
        return Number(number)
    return Number(number.scaleb(-number.adjusted())) * as_term(10) ** number.adjusted()


def typeset(shown: str) -> Text:
    """A figure whose power of ten is raised where the format can do that."""
    if (match := re.fullmatch(r"(.*\d)e(−?\d+)", shown)) is None:
        return shown
    latex = rf"{match[1]} \times 10^{{{match[2]}}}".replace("−", "-")
    return Math((Glyph(shown, latex),))


def probability(p: float) -> str:
    if isinstance(p, Tiny):
        return f"{p:.1e}".replace("-", "−")
    return "<1e−300" if p <= SMALLEST else figure(p, 3)


def conclusion(finding: str, level: float, undefined: str) -> str:
    if undefined:
        return f"The test is undefined: {undefined}."
    return f"At the {percent(level)} level, the test finds {finding}."


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"
