"""The letters that a regression is written with. Nothing here changes a value."""

from dataclasses import dataclass
from typing import Literal

from symreg.kernel.terms import Element, Name, Named, Symbol, Term, node
from symreg.model.formula import Formula

SumNames = Literal["SSE/SSR", "SSR/SSE", "ESS/RSS"]
ErrorName = Literal["epsilon", "u"]
CoefficientNames = Literal["beta", "alpha-beta"]


@dataclass(frozen=True)
class Notation:
    """`sums` names the explained and the residual sum of squares, in that order.

    `letter` is that of the coefficients, and `accent` turns one into its estimate.
    A `label`, such as "x ~ z", marks each statistic as that of another regression.
    """

    sums: SumNames = "SSE/SSR"
    error_name: ErrorName = "epsilon"
    coefficient_names: CoefficientNames = "beta"
    letter: str = "β"
    accent: Literal["hat", "tilde"] = "hat"
    label: str = ""

    def coefficients(self, formula: Formula) -> tuple[Symbol, ...]:
        """The first slope is number 1, with or without an intercept."""
        count = len(formula.regressors)
        constant, *slopes = (Name(self.letter, sub=str(number)) for number in range(count + 1))
        if self.coefficient_names == "alpha-beta":
            constant = Name("α")
            slopes = [Name(self.letter)] if count == 1 else slopes
        return tuple(map(Symbol, [constant, *slopes] if formula.intercept else slopes))

    def estimate(self, coefficient: Symbol) -> Name:
        return coefficient.name._replace(accent=self.accent)

    def fitted(self, response: Term) -> Name:
        name = response.name if isinstance(response, Element) else Name("y")
        return name._replace(accent=self.accent)

    @property
    def error(self) -> Name:
        return Name("u" if self.error_name == "u" else "ε")

    @property
    def residual(self) -> Name:
        return Name("u", self.accent) if self.error_name == "u" else Name("e")

    def sum_of_squares(self, part: Literal["total", "explained", "residual"]) -> Name:
        if part == "total":
            return Name("TSS" if self.sums == "ESS/RSS" else "SST")
        explained, residual = self.sums.split("/")
        return Name(explained if part == "explained" else residual)

    def mean_square(self, part: Literal["explained", "residual"]) -> Name:
        return Name(self.sum_of_squares(part).base.replace("SS", "MS"))


@node
class Qualified(Named):
    """A statistic of another regression, as in R²[x ~ z], or without an observation: β̂₁₍ᵢ₎."""

    label: str = ""
    without: Term | None = None


def qualified(named: Named, label: str = "", without: Term | None = None) -> Named:
    if not label and without is None:
        return named
    return Qualified(named.name, named.value, named.args, named.form, named.gloss, label, without)
