"""The model that an author is working in, read from its equation."""

import dataclasses
import keyword
import re
from dataclasses import dataclass
from typing import NamedTuple

from symreg.model.regression import MAX_CLOSED_FORM_REGRESSORS, Regression, regression
from symreg.model.specification import Model
from symreg.notation.names import Mention, mention, spell, split, stem
from symreg.notation.syntax import Node

Letter = tuple[str, str]  # β₁ is ("β", "1")

_COEFFICIENTS = set("αβγδθμπφabcmwAB")
_ERRORS = set("εueUEvνηξr")
_INDICES = "ijt"


@dataclass(frozen=True)
class Scheme:
    """A model, with the author's letters for its coefficients and its error."""

    model: Model
    letters: tuple[Letter, ...]
    error: str = ""
    stated: bool = True  # by the document, rather than taken for granted

    @property
    def regression(self) -> Regression:
        return regression(self.model)

    def but(self, **changes: object) -> "Scheme":
        return dataclasses.replace(self, model=dataclasses.replace(self.model, **changes))  # type: ignore[arg-type]

    def through_origin(self) -> "Scheme | None":
        if not (self.regression.intercept and self.regression.regressors):
            return None
        scheme = self.but(formula=self.model.formula.replace("~", "~ 0 +"))
        return dataclasses.replace(scheme, letters=self.letters[1:])

    def intercept_only(self, place: int) -> "Scheme":
        scheme = self.but(formula=f"{self.model.formula.partition('~')[0]}~ 1")
        return dataclasses.replace(scheme, letters=(self.letters[place],))


def scheme_of(model: Model, stated: bool = True) -> Scheme:
    letters = tuple((each.name.base, each.name.sub) for each in regression(model).coefficients)
    return Scheme(model, letters, stated=stated)


def usual_schemes() -> list[Scheme]:
    """For a document that does not state its model."""
    usual = scheme_of(Model(), stated=False)
    others = [(("β", "1"), ("β", "2")), (("α", ""), ("β", ""))]
    return [usual, *(dataclasses.replace(usual, letters=letters) for letters in others)]


class Equation(NamedTuple):
    """An equation of the shape: response = coefficient + coefficient × regressor + ... + error."""

    letters: tuple[Letter, ...]
    error: str
    fitted: bool  # whether it is about the estimates
    formula: str | None  # None where symreg cannot follow the model
    is_observed: bool  # whether its left side is yᵢ itself, and no mean or fitted value

    @property
    def is_model(self) -> bool:
        """Whether it only states a model. Other forms may follow from the present one."""
        return self.formula is None or (self.is_observed and not self.fitted)

    @property
    def is_line(self) -> bool:
        """Whether its letters are those of a fitted or trial line, as in ŷ = a + bx."""
        return self.letters[0][0].isascii() and self.error in ("", "e")

    def scheme(self, like: Model) -> Scheme | None:
        if self.formula is None:
            return None
        return Scheme(dataclasses.replace(like, formula=self.formula), self.letters, self.error)


def model_equation(left: Node, right: Node) -> Equation | None:
    summands = [_factors(part) for part in right.each("sum")]
    names = [mention(factors[0]) for factors in summands]
    error = (
        names[-1] if len(summands) > 1 and len(summands[-1]) == 1 and _is_error(names[-1]) else None
    )
    if error:
        del summands[-1], names[-1]
    complete = all(factors[0].text != "…" for factors in summands)
    terms = [
        (name, factors[1:])
        for name, factors in zip(names, summands, strict=True)
        if factors[0].text != "…"
    ]
    coefficients = [name for name, _ in terms if name and _is_coefficient(name)]
    if len(coefficients) < len(terms) or not terms or not all(rest for _, rest in terms[1:]):
        return None
    letters = tuple((name.base, name.label) for name in coefficients)
    response, hatted = _response(left)
    too_short = not error and len(terms) < 2 and (not terms[0][1] or response not in ("y",))
    mixed = len({name.accent for name in coefficients}) > 1
    regressors = [_regressor(rest) for _, rest in terms if rest]
    if too_short or mixed or len(set(letters)) < len(letters) or "" in regressors or response == "":
        return None
    followed = complete and response and None not in regressors and response not in regressors
    followed = followed and len(set(regressors)) == len(regressors) <= MAX_CLOSED_FORM_REGRESSORS
    right_side = " + ".join(["0"] * bool(terms[0][1]) + list(map(str, regressors))) or "1"
    fitted = hatted or bool(coefficients[0].accent)
    observed = bool(
        (name := mention(left)) and not name.accent and name.base != "μ" and (error or name.sub)
    )
    letter = error.base if error and not error.accent and not fitted else ""
    return Equation(
        letters, letter, fitted, f"{response} ~ {right_side}" if followed else None, observed
    )


def normal_mean(distribution: Node) -> Node | None:
    """The mean in N(β₀ + β₁xᵢ, σ²)."""
    match distribution.each("product"):
        case Node(text="N" | "Normal"), Node("group", _, (Node("list", _, (mean, _)),)):
            return mean
    return None


def _factors(summand: Node) -> list[Node]:
    if summand.kind == "signed" and summand.text == "+":
        summand = summand.parts[0]
    factors = [part for part in summand.each("product") if part.text != "*"]
    word = stem(factors[0])
    if word.kind == "word" and len(word.text) == 2:  # bx
        return [*split(factors[0], list(word.text)), *factors[1:]]
    return factors


def _is_coefficient(name: Mention) -> bool:
    return (
        name.base in _COEFFICIENTS
        and not (name.power or name.tag)
        and name.label not in ("i", "j", "t")
    )


def _is_error(name: Mention | None) -> bool:
    return bool(name and name.base in _ERRORS and not name.power and name.label in _INDICES)


def _response(left: Node) -> tuple[str | None, bool]:
    """The name in yᵢ, ŷᵢ or E[y | x], and whether it has a hat. It is "" if this is no response."""
    match left.each("product"):
        case Node(text="E"), Node("group", _, (inside,)):
            return _response(inside.each("given")[0])
        case Node(text="ln"), _:
            return None, False
    name = mention(left)
    if name is None or name.label not in _INDICES or name.tag:
        return "", False
    if name.base in _ERRORS:  # an auxiliary regression
        return None if name.power else "", False
    if name.base in _COEFFICIENTS and name.base not in "μw":
        return "", False
    plain = name.accent != "tilde" and not name.power
    return ("y" if name.base == "μ" else _variable(name.base)) if plain else None, bool(name.accent)


def _regressor(factors: list[Node]) -> str | None:
    """A term of a formula. It is None for one that we cannot follow, and "" for no regressor."""
    name = mention(factors[0]) if len(factors) == 1 else None
    if name is None:
        letters = {
            part.text
            for factor in factors
            for part in factor.walk()
            if part.kind in ("word", "text", "fold")
        }
        return (
            None
            if letters and not letters & {"Σ", "n", "S", *"αβε"} and factors[0].kind != "accent"
            else ""
        )
    number = re.fullmatch(rf"[{_INDICES}]?,?([1-9kKp]?),?[{_INDICES}]?", name.label)
    if not number or name.accent or name.tag or name.base in {*_ERRORS, *"αβσn"}:
        return ""
    variable = _variable(name.base)
    if (
        variable is None
        or number[1].isalpha()
        or (name.power and not spell(name.power).isdecimal())
    ):
        return None
    variable += number[1]
    return f"I({variable}**{spell(name.power)[:2]})" if name.power else variable


def _variable(word: str) -> str | None:
    if not (word.isascii() and word.isalnum()) or keyword.iskeyword(word):
        return None
    return word.lower() if word in "XYZ" else word
