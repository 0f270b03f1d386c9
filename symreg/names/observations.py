"""Names that vary by observation: x, yᵢ, ε̂ᵢ₋₁, and x₀ and ŷ₀ at a new point."""

from collections.abc import Sequence
from functools import cached_property

from symreg.kernel.terms import (
    ONE,
    UNIT,
    Element,
    Index,
    Name,
    Named,
    Symbol,
    Term,
    add,
    substitute,
    walk,
)
from symreg.model.regression import Regression
from symreg.model.statistics import mean
from symreg.names.letters import LetterReader
from symreg.notation.identifiers import Identifier, identifier, spell, split
from symreg.notation.syntax import Node

_NEW = "at a new point"


class ObservationReader(LetterReader):
    def __init__(self, regression: Regression) -> None:
        super().__init__()
        self.regression = regression
        self._draws: set[str] = set()  # the labels of the observations outside the sample

    @cached_property
    def columns(self) -> dict[str, Element]:
        parts = walk(self.regression.y, *self.regression.regressors, self.regression.weight)
        return {part.name.base: part for part in parts if isinstance(part, Element)}

    def variable(self, base: str, accent: str = "") -> Term | None:
        """The unindexed quantity of the model that has this name."""
        model = self.regression
        if not accent and base in self.columns:
            return self.columns[base]
        match base, accent:
            case "y" | "Y" | "x" | "X" | "w", "" if base.lower() in self.columns:
                return self.columns[base.lower()]
            case "y" | "Y", "":
                return model.y
            case "x" | "X", "" if len(model.regressors) == 1:
                return model.regressors[0]
            case "w", "" if model.weight != ONE:
                return model.weight
            case "ε" | "u", "":
                return model.error
            case ("e", "") | ("ε" | "u" | "e", "hat"):
                return model.residual
            case _, "hat" if base in ("y", "Y", model.fitted.name.base):
                return model.fitted
        return None

    def observed(self, name: Identifier) -> Term | None:
        """A variable of the model: unindexed, at an observation, or at a new point."""
        variable = self.variable(name.base, name.accent)
        if variable is None:
            numbered = name.base in ("x", "X") and not name.accent and self.regression.regressors
            return self._numbered(name) if numbered else None
        if name.sub is None and not name.tag:
            if not self.averaging and self._is_random(variable):
                self._draw("", name)
            return variable
        position = self.position(name.sub) if name.sub else None
        if position is not None and not name.tag:
            return variable[position]
        if position is None and (not name.sub or self._is_point(name.sub)):
            return self._at_new_point(variable, name)
        raise name.node.error(f"{name.base} takes an index such as i, or a new point such as 0")

    def mean(self, operand: Node, sub: Node | None) -> Term:
        label = spell(sub) if sub else ""
        if sub and label.isdecimal() and len(self.regression.regressors) > 1:  # x̄₁
            operand, label = operand._replace(kind="sub", parts=(operand, sub)), ""
        term = self.sampled(operand)
        if label == "w":
            return self.regression.mean(term)
        if sub and not self.is_size(label) and label:
            raise sub.error("a mean takes no subscript, other than w for the weighted mean")
        return mean(term)

    def sampled(self, node: Node) -> Term:
        """An unindexed term of which a statistic is taken. A lone letter there is a sequence."""
        if (name := identifier(node)) and name.sub is None:
            self.variables.add(name.base)
        with self.averaged():
            term = self.term(node)
        if len(term.free) == 1:  # the mean of xᵢyᵢ is that of xy
            term = substitute(term, dict.fromkeys(term.free, UNIT))
        if not any(isinstance(part, Element) and UNIT in part.free for part in walk(term)):
            raise node.error("this does not vary by observation, so it has no sample statistics")
        return term

    def pieces(self, sub: Node) -> Sequence[Node]:
        """The variables or indices that a subscript lists: two in xy, xε, ij and speed,dist."""
        if sub.kind == "list":
            return sub.parts
        pieces: list[Node] = []
        for part in sub.each("product"):
            word = part.parts[0] if part.kind in ("sub", "sup", "accent") else part
            glued = word.kind == "word" and len(word.text) == 2 and word.text not in self.columns
            pieces += split(part, list(word.text)) if glued else [part]
        return pieces

    def at_index(self, body: Term, index: Index) -> Term:
        outside = any(isinstance(part, Named) and part.gloss.endswith(_NEW) for part in walk(body))
        return body if outside else super().at_index(body, index)

    def _numbered(self, name: Identifier) -> Term:
        """x₁ and x₁ᵢ, where there are several regressors and none is called x."""
        regressors = dict(enumerate(self.regression.regressors, start=1))
        number, index = name.numbered()
        position = self.position(index) if number and index else UNIT
        label = number or name.label
        if label in map(str, regressors) and position and not name.tag:
            return regressors[int(label)][position]
        raise name.node.error(
            f"which regressor is this? The model is {self.regression.model.formula}"
        )

    def _is_point(self, sub: Node) -> bool:
        label = spell(sub)
        return label in ("0", "*", "n+1", "new", "h", "o", "p", "f")

    def _is_random(self, variable: Term) -> bool:
        return variable in (self.regression.y, self.regression.error, self.regression.residual)

    def _draw(self, label: str, name: Identifier) -> None:
        self._draws.add(label)
        if len(self._draws) > 1:
            raise name.node.error("a claim can speak of only one observation outside the sample")

    def _at_new_point(self, variable: Term, name: Identifier) -> Term:
        """The regressors there are constants, and the error is one more draw."""
        model = self.regression

        def renamed(old: Name) -> Name:
            return old._replace(sub=name.label, sup=name.tag)

        fixed = [part for part in walk(*model.regressors) if isinstance(part, Element)]
        point: dict[Term, Term] = {part: Symbol(renamed(part.name)) for part in fixed}

        def line(old: Name, coefficients: Sequence[Term], gloss: str, *error: Term) -> Named:
            value = add([substitute(model.line(coefficients), point), *error])
            return Named(renamed(old), value, gloss=f"{gloss} {_NEW}")

        if variable == model.fitted:
            return line(model.fitted.name, model.estimates, "fitted value")
        if not self._is_random(variable):
            if (value := substitute(variable, point)).free:
                raise name.node.error(f"{name.base} has no value at a new point")
            return value
        if model.weight != ONE or model.model.errors == "heteroskedastic":
            raise name.node.error("this model gives no variance to a new observation")
        self._draw(name.label + name.tag, name)
        error = Named(renamed(model.error.name), model.error.value, gloss=f"error {_NEW}")
        if variable == model.error:
            return error
        response = line(
            model.fitted.name._replace(accent=""), model.coefficients, "response", error
        )
        if variable == model.y:
            return response
        miss = response - self._at_new_point(model.fitted, name)
        return Named(renamed(model.residual.name), miss, gloss=f"prediction error {_NEW}")
