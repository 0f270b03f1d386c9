"""The model that an author is working in, with the author's letters for it."""

from dataclasses import dataclass, replace
from typing import Any

from symreg.model.regression import Regression, regression
from symreg.model.specification import Model
from symreg.notation.identifiers import Identifier
from symreg.notation.syntax import Node

Letter = tuple[str, str]  # β₁ is ("β", "1")


@dataclass(frozen=True)
class DocumentModel:
    """A model, with the author's letters for its coefficients and its error."""

    model: Model
    letters: tuple[Letter, ...]
    error: str = ""
    stated: bool = True  # by the document, rather than taken for granted
    fitted: "DocumentModel | None" = None  # the regression that is run, if it is not the true one
    accent: str = "hat"  # of its estimates

    @property
    def regression(self) -> Regression:
        return regression(self.model)

    def but(self, **changes: Any) -> "DocumentModel":
        return replace(self, model=replace(self.model, **changes))

    @property
    def measured(self) -> list[Identifier]:
        """The regressors of the fitted regression, which the document may define."""
        columns = self.fitted.model.parsed.columns[1:] if self.fitted else ()
        return [Identifier(Node("word", name, (), 0, 0), name) for name in columns]

    def nests(self, other: "DocumentModel") -> bool:
        """Whether the other is this model with some regressors left out."""
        long, short = self.regression, other.regression
        return (
            long.y == short.y
            and {*short.regressors} < {*long.regressors}
            and bool(short.regressors)
        )

    def fitting(self, regressor: str) -> "DocumentModel":
        """With this variable in the regression, in the place of the true regressors."""
        model = replace(self.model, formula=f"{self.model.formula.partition('~')[0]}~ {regressor}")
        letters = self.letters if self.regression.intercept else (("α", ""), *self.letters)
        return replace(self, fitted=DocumentModel(model, letters[:2]))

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
