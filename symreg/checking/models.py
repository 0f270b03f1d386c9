"""The model that an author is working in, with the author's letters for it."""

from dataclasses import dataclass, replace
from typing import Any

from symreg.model.regression import Regression, regression
from symreg.model.specification import Model

Letter = tuple[str, str]  # β₁ is ("β", "1")


@dataclass(frozen=True)
class DocumentModel:
    """A model, with the author's letters for its coefficients and its error."""

    model: Model
    letters: tuple[Letter, ...]
    error: str = ""
    stated: bool = True  # by the document, rather than taken for granted

    @property
    def regression(self) -> Regression:
        return regression(self.model)

    def but(self, **changes: Any) -> "DocumentModel":
        return replace(self, model=replace(self.model, **changes))

    def through_origin(self) -> "DocumentModel | None":
        if not (self.regression.intercept and self.regression.regressors):
            return None
        scheme = self.but(formula=self.model.formula.replace("~", "~ 0 +"))
        return replace(scheme, letters=self.letters[1:])

    def intercept_only(self, place: int) -> "DocumentModel":
        scheme = self.but(formula=f"{self.model.formula.partition('~')[0]}~ 1")
        return replace(scheme, letters=(self.letters[place],))


def scheme_of(model: Model, stated: bool = True) -> DocumentModel:
    letters = tuple((each.name.base, each.name.sub) for each in regression(model).coefficients)
    return DocumentModel(model, letters, stated=stated)


def usual_schemes() -> list[DocumentModel]:
    """The models to try for a document that does not state its own."""
    usual = scheme_of(Model(), stated=False)
    others = [(("β", "1"), ("β", "2")), (("α", ""), ("β", ""))]
    return [usual, *(replace(usual, letters=letters) for letters in others)]
