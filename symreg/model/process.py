"""What is true: the equation that generates the response, and the distribution of its errors."""

from dataclasses import dataclass, field, replace
from typing import Literal

from symreg.kernel.caching import cached
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.terms import ONE, UNIT, Element, Name, Named, Symbol, Term, sequences
from symreg.model.formula import Formula
from symreg.model.notation import Notation

Errors = Literal["iid", "normal", "heteroskedastic"]
SIGMA = Symbol(Name("σ"))


@dataclass(frozen=True)
class Process:
    """The response is a line in the regressors plus an error of variance σ²/weight.

    Heteroskedastic errors have a variance σᵢ² each, whatever the weight.
    """

    formula: Formula
    errors: Errors = "iid"
    weight: Term = ONE
    notation: Notation = field(default_factory=Notation)

    def __post_init__(self) -> None:
        self.formula.require_named_regressors()

    @cached
    def coefficients(self) -> tuple[Symbol, ...]:
        return self.notation.coefficients(self.formula)

    @cached
    def line(self) -> Term:
        """The mean of the response."""
        return self.formula.line(self.coefficients)

    @cached
    def error(self) -> Named:
        value = self.formula.deviation(self.coefficients)
        return Named(self.notation.error, value, (UNIT,), gloss="error")

    @cached
    def setting(self) -> Setting:
        """All of this, as the kernel takes it."""
        if not self.formula.instruments:
            return self._exogenous_setting()
        exogenous = sequences(*self.formula.exogenous.terms, self.weight)
        endogenous = sequences(*self.formula.regressors) - exogenous
        return replace(self._exogenous_setting(), conditioned=exogenous, endogenous=endogenous)

    def _exogenous_setting(self) -> Setting:
        y, line = self.formula.response, self.line
        weights = [self.weight.name] if isinstance(self.weight, Element) else []
        positive = frozenset([SIGMA.name, *weights])
        if self.errors == "heteroskedastic":
            return Setting(y, line, Element(SIGMA.name, UNIT) ** 2, "independent", None, positive)
        law: Literal["independent", "identical"]
        if self.weight == ONE:
            variance, law, assumption = SIGMA**2, "identical", Assumption.EQUAL_VARIANCE
        else:
            variance = SIGMA**2 / self.weight
            law, assumption = "independent", Assumption.WEIGHTED_VARIANCE
        normal = self.errors == "normal"
        return Setting(y, line, variance, "normal" if normal else law, assumption, positive)
