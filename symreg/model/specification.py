"""What the user chooses: a formula, the errors, the weights and a notation."""

from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import get_args

from symreg.errors import SymregError
from symreg.kernel.terms import ONE, Term
from symreg.model.expressions import parse_expression, source_names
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
            raise SymregError('weights is text, such as weights="w" or weights="1/x"')
        formula = self.parsed
        fixed = {*column_names(*formula.exogenous.terms, *formula.regressors, self.weight)}
        if fixed.issuperset(response := source_names(formula.derived, formula.response)):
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


@dataclass(frozen=True, kw_only=True)
class CodedModel(Model):
    """A model as it meets its data: every regressor is numbers, and the weight is any term."""

    coded: Formula
    coded_weight: Term

    @staticmethod
    def of(model: Model, formula: Formula, weight: Term) -> Model:
        if formula == model.parsed and not model.parsed.derived and weight == model.weight:
            return model
        options = {each.name: getattr(model, each.name) for each in fields(Model)}
        return CodedModel(**options, coded=formula, coded_weight=weight)

    @cached_property
    def parsed(self) -> Formula:
        return self.coded

    @property
    def weight(self) -> Term:
        return self.coded_weight


def parse_weight(text: str) -> Term:
    """Arithmetic such as 1/x. Any other text is the name of a column."""
    with suppress(SymregError):
        term, derived = parse_expression(text, "the weights")
        if column_names(term) and not derived:
            return term
    return column(text)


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
