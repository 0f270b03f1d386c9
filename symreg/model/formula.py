"""Model formulas, such as "log(y) ~ x + I(x**2)". They are parsed and never executed."""

from dataclasses import dataclass

from symreg.kernel.terms import UNIT, Element, Name, Term


@dataclass(frozen=True)
class Formula:
    """The response and the regressors, as unindexed terms over the columns."""

    response: Term
    regressors: tuple[Term, ...]
    intercept: bool


def column(name: str) -> Element:
    return Element(Name(name), UNIT)


def parse_formula(text: str) -> Formula:
    response, right = text.split("~")
    parts = [part.strip() for part in right.split("+")]
    regressors = tuple(column(part) for part in parts if part not in ("0", "1"))
    return Formula(column(response.strip()), regressors, "0" not in parts)
