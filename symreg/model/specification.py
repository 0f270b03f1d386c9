"""What the user chooses: a formula, the errors, the weights and a notation."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import get_args

from symreg.errors import SymregError
from symreg.kernel.terms import ONE, Term
from symreg.model.formula import Formula, column, column_names, parse_formula
from symreg.model.notation import CoefficientNames, ErrorName, Notation, SumNames
from symreg.model.process import Errors


@dataclass(frozen=True)
class Model:
    """A regression that is linear in its coefficients, and the letters to write it with.

    `sums` names the explained and the residual sum of squares, in that order.
    """

    formula: str = "y ~ x"
    errors: Errors = "iid"
    weights: str | None = None
    sums: SumNames = field(default="SSE/SSR", kw_only=True)
    error_name: ErrorName = field(default="epsilon", kw_only=True)
    coefficients: CoefficientNames = field(default="beta", kw_only=True)

    def __post_init__(self) -> None:
        for option, choices in _CHOICES.items():
            if (value := getattr(self, option)) not in choices:
                raise SymregError(f"{option} cannot be {value!r}: choose {', '.join(choices)}")
        if self.weights is not None and not isinstance(self.weights, str):
            raise SymregError('weights is the name of a column, such as weights="w"')
        fixed = {*column_names(*self.parsed.exogenous.terms, *self.parsed.regressors), self.weights}
        if fixed.issuperset(response := column_names(self.parsed.response)):
            raise SymregError(
                f"the response {response[0]} is also a weight or in a regressor, which are held "
                "fixed: use another column"
            )

    @cached_property
    def parsed(self) -> Formula:
        return parse_formula(self.formula)

    @property
    def weight(self) -> Term:
        return column(self.weights) if self.weights else ONE

    @property
    def notation(self) -> Notation:
        return Notation(self.sums, self.error_name, self.coefficients)


_CHOICES = {
    "errors": get_args(Errors),
    "sums": get_args(SumNames),
    "error_name": get_args(ErrorName),
    "coefficients": get_args(CoefficientNames),
}
_DEFAULT = Model()


def as_model(model: Model | str | None) -> Model:
    """What a verb's `model=` argument stands for."""
    if model is None:
        return _DEFAULT
    return model if isinstance(model, Model) else Model(model)
