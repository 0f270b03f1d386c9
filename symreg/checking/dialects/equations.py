"""Recognising a model in its equation: response = coefficient + coefficient × regressor + error."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from symreg.checking.dialects.schemes import DocumentModel, Letter
from symreg.checking.links import is_lone, letters_of
from symreg.errors import SymregError
from symreg.model.estimators import MAX_CLOSED_FORM_REGRESSORS
from symreg.model.specification import Model
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.syntax import Node, join

OTHER = "?"  # a variable of a kind that no formula of ours can hold
_COEFFICIENTS, _ERRORS = set("αβγδθμπρτφabcmwAB"), set("εueUEvνηξr")
_INDICES = ("", "i", "j", "t")
_REGRESSOR_LABEL = re.compile(r"[ijt]?,?([1-9kKp]?),?[ijt]?")


@dataclass(frozen=True)
class Equation:
    left: Identifier | None  # where the left side is one name
    response: str
    coefficients: tuple[Identifier, ...]
    regressors: tuple[str, ...]
    residue: Identifier | None  # the error or the residual
    has_dots: bool

    @property
    def letters(self) -> tuple[Letter, ...]:
        return tuple((name.base, name.label) for name in self.coefficients)

    @property
    def is_fitted(self) -> bool:
        return bool(self.coefficients[0].accent or (self.left and self.left.accent))

    @property
    def is_observed(self) -> bool:
        """Whether its left side is yᵢ itself, and no mean, fitted value or axis."""
        left = self.left
        is_row = left and left.sub and left.base in "yY"  # the Zᵢ of Zᵢ = α + βxᵢ is an index
        return bool(left and not left.accent and left.base != "μ" and (self.residue or is_row))

    @property
    def is_model(self) -> bool:
        """Whether it only states a model. Other forms may follow from the present one."""
        return OTHER in (self.response, *self.regressors) or (
            self.is_observed and not self.is_fitted
        )

    @property
    def error(self) -> str:
        residue = self.residue
        is_error = residue and not residue.accent and not self.is_fitted
        return residue.base + residue.tag if residue and is_error else ""

    @property
    def is_line(self) -> bool:
        """Whether its letters are those of a fitted or trial line, as in ŷ = a + bx."""
        return self.coefficients[0].base.isascii() and self.error in ("", "e")

    def scheme(self, like: Model) -> DocumentModel | None:
        """None for a model that symreg cannot follow."""
        count = len(self.regressors)
        if (
            len({OTHER, self.response, *self.regressors}) < count + 2
            or count > MAX_CLOSED_FORM_REGRESSORS
        ):
            return None
        terms = ("0", *self.regressors) if count == len(self.coefficients) else self.regressors
        try:
            model = replace(like, formula=f"{self.response} ~ {' + '.join(terms) or 1}")
        except SymregError:
            return None
        return DocumentModel(model, self.letters, self.error)


def model_equation(left: Node, right: Node) -> Equation | None:
    summands = [_factors(part) for part in right.each("sum")]
    residue = _error(summands[-1]) if summands[1:] else None
    terms = [each for each in summands[: -1 if residue else None] if each[0].text != "…"]
    response = _response(left)
    if response == "y" and terms and not terms[0][0].text.isupper():  # y = mx + c, but not Ax + b
        terms.sort(key=lambda factors: len(factors) > 1)
    coefficients = [name for each in terms if (name := _coefficient(each[0]))]
    regressors = [found for each in terms if each[1:] and (found := _regressor(each[1:]))]
    if not (response and terms) or len({(c.base, c.label) for c in coefficients}) < len(terms):
        return None
    intercept = not terms[0][1:]
    if len(regressors) != len(terms) - intercept or len({c.accent for c in coefficients}) > 1:
        return None
    if not residue and len(terms) == 1 and (intercept or response != "y"):
        return None
    left_out = [OTHER] if len(terms) + bool(residue) < len(summands) else []
    if coefficients[0].accent == "tilde" and response == OTHER:  # the line of a shorter fit
        response = "y"
    variables = (*regressors, *left_out)
    return Equation(
        identifier(left), response, tuple(coefficients), variables, residue, bool(left_out)
    )


def without_noise(right: Node) -> Node | None:
    """The model within yᵢ = β₀ + β₁xᵢ + εᵢ + vᵢ, whose last term is a second error."""
    summands, noise = right.each("sum")[:-1], added_noise(right)
    return join("sum", summands) if summands[1:] and noise and _error([noise.node]) else None


def added_noise(right: Node) -> Identifier | None:
    """The last of several terms, if it is one name with no accent."""
    last = right.parts[-1].parts[0] if right.kind == "sum" else None
    name = identifier(last) if last and is_lone(last) else None
    return name if name and not name.accent else None


def gives_response(left: Node, right: Node) -> bool:
    """As z = Hx + e does, in any letters. Such a z is data, and stays as it is when x varies."""
    name = identifier(left)
    return bool(name and name.base in "yYtz" and not name.accent and added_noise(right))


class MatrixEquation(NamedTuple):
    design: str
    coefficient: Letter
    error: str
    is_foreign: bool  # as Y = X′β + e is, where X is one row
    is_partitioned: bool
    more_terms: tuple[Node, ...]  # the Z and γ of y = Xβ + Zγ + ε


def matrix_equation(left: Node, right: Node) -> MatrixEquation | None:
    """Such as y = Xβ + ε, y = X₁β₁ + X₂β₂ + ε or yᵢ = xᵢ′β + εᵢ. But y = Xb + e is a fit."""
    *terms, last = map(_factors, right.each("sum"))
    response, error = identifier(left), _error(last)
    if not (response and error and terms) or {*map(len, terms)} != {2}:
        return None
    data, coefficient = terms[0][0], _coefficient(terms[0][1])
    is_primed = data.kind == "transpose"
    design = identifier(data.parts[0] if is_primed else data)
    if not (design and coefficient) or response.label not in _INDICES:
        return None
    if response.base not in ("yYt" if design.base == "Φ" else "yY"):  # t is for targets
        return None
    is_data = design.base.isupper() or (design.base in "xzw" and (response.sub or is_primed))
    is_marked = any(name.accent or name.tag for name in (response, error, design, coefficient))
    if is_marked or not is_data or (coefficient.base, error.base) == ("b", "e"):
        return None
    is_partitioned = bool(terms[1:]) and coefficient.label == "1"
    return MatrixEquation(
        design.base.upper(),
        (coefficient.base, "" if is_partitioned else coefficient.label),
        error.base,
        is_primed and not response.sub,
        is_partitioned,
        () if is_partitioned else tuple(factor for each in terms[1:] for factor in each),
    )


def is_predictor(side: Node) -> bool:
    """Whether it is just xᵢ′β or Xβ."""
    return bool(re.fullmatch("['⊤T]?[xX][it]?β", spell(side)))


def normal_mean(distribution: Node) -> Node | None:
    """The mean in N(β₀ + β₁xᵢ, σ²)."""
    match distribution.each("product"):
        case Node(text="N" | "Normal"), Node("group", _, (Node("list", _, (mean, _)),)):
            return mean
    return None


def _factors(summand: Node) -> list[Node]:
    if summand.kind == "signed" and summand.text == "+":
        summand = summand.parts[0]
    first, *rest = (part for part in summand.each("product") if part.text != "*")
    return [*letters_of(first), *rest]


def _coefficient(node: Node) -> Identifier | None:
    name = identifier(node)
    if name is None or name.power or name.tag or name.label in _INDICES[1:]:
        return None
    return name if name.base in _COEFFICIENTS else None


def _error(factors: list[Node]) -> Identifier | None:
    name = None if factors[1:] else identifier(factors[0])
    return (
        name
        if name and name.base in {*_ERRORS, *"wω"} and not name.power and name.label in _INDICES
        else None
    )


def _response(left: Node) -> str | None:
    """The name in yᵢ, ŷᵢ or E[y | x]."""
    match left.each("product"):
        case Node(text="E"), Node("group", _, (inside,)):
            return _response(inside.each("given")[0])
        case (Node(text="ln"), _) | (Node("root"),):
            return OTHER
    name = identifier(left)
    if (
        name is None
        or name.label not in _INDICES
        or name.tag
        or name.base in _COEFFICIENTS - {*"μw"}
    ):
        return None
    if name.power or name.accent == "tilde":  # an auxiliary regression, perhaps
        return OTHER
    return None if name.base in _ERRORS else "y" if name.base == "μ" else _variable(name.base)


def _regressor(factors: list[Node]) -> str | None:
    """A term of a formula."""
    name = None if factors[1:] else identifier(factors[0])
    if name is None:
        words = {part.text for factor in factors for part in factor.walk() if part.text.isalpha()}
        statistic = factors[0].kind == "accent" or not words.isdisjoint("ΣnSαβε")
        return OTHER if words and not statistic else None
    number = _REGRESSOR_LABEL.fullmatch(name.label)
    if (name.base.lower(), name.tag) == ("x", "*") and name.label in _INDICES and not name.power:
        return "`x*`"
    statistics = "βσnh" if name.label in ("i", "t") else "αβσnSsh"  # Sᵢ is schooling
    if name.accent or name.tag or name.base in {*_ERRORS, *statistics}:
        return None
    if name.base in "yY":  # one of several equations
        return OTHER
    power = spell(name.power) if name.power else "1"
    if not number or number[1].isalpha() or not power.isdecimal():
        return OTHER
    variable = _variable(name.base + number[1])
    return f"I({variable}**{power})" if name.power else variable


def _variable(word: str) -> str:
    return word.lower() if re.fullmatch(r"[XYZ]\d?", word) else word
