"""E, Var, Cov, SE, the elementary functions and derivatives, as one model gives them meaning."""

from typing import Any

from symreg.kernel.setting import Setting
from symreg.kernel.terms import (
    PI,
    UNIT,
    Call,
    Derivative,
    Element,
    Moment,
    N,
    Named,
    Number,
    Pow,
    Symbol,
    Term,
    sequences,
    substitute,
    walk,
)
from symreg.model.statistics import sqrt
from symreg.names.observations import ObservationReader
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.syntax import Node


def spellings(**rows: str) -> dict[str, str]:
    """A table from each way of typing a thing to the thing."""
    return {typed: meaning for meaning, row in rows.items() for typed in row.split()}


FUNCTIONS = spellings(
    E="E",
    Var="Var var VAR",
    Cov="Cov cov COV",
    Corr="Corr corr Cor cor",
    SD="SD sd Sd",
    SE="SE se Se s.e.",
    ln="ln",
    exp="exp",
    abs="abs",
    mean="mean",
    hat="hat",
)


class OperatorReader(ObservationReader):
    def function(self, name: Identifier, following: Node | None) -> str | None:
        called = following is not None and stem(following).kind == "group"
        if name.sub or name.tag or (name.base in self.columns and not called):
            return None
        if name.base == "V" and called:
            return "Var"
        if following and following.kind == "group" and self._looks_applied(name, following):
            raise name.node.error(rf"{name.base} is no known function: for a product, write \cdot")
        return FUNCTIONS.get(name.base)

    def _looks_applied(self, name: Identifier, group: Node) -> bool:
        """D(y) and f(x) are hardly products, as F(n − 2) is."""
        lettered = len(name.base) == 1 and (name.base.isupper() or name.base in "fg")
        if not lettered or name.base in "EN" or name.power or self.variable(name.base, name.accent):
            return False
        inside, touching = group.parts[0], group.start == name.node.end
        bracketed = group.text in ("(", "[", r"\{") and inside.kind not in ("sum", "signed")
        return bracketed and (touching or identifier(inside) is not None)

    def apply(self, kind: Any, function: Identifier, argument: Node) -> Term:
        if kind == "hat" and (name := identifier(argument)):
            return self.name(name._replace(accent="hat"))
        operands, *condition = argument.each("given")
        terms = tuple(map(self.term, operands.each("list")))
        if len(terms) != (2 if kind in ("Cov", "Corr") else 1):
            count = "two arguments" if kind in ("Cov", "Corr") else "one argument"
            raise argument.error(f"{function.base} takes {count}")
        if condition:
            if kind in ("ln", "exp", "abs"):
                raise argument.error(f"{kind} takes no condition")
            terms = self.conditioned(terms, condition[0])
        if kind == "SE" or (function.accent == "hat" and kind in ("Var", "SD")):
            if sequences(terms[0]).isdisjoint(self.regression.setting.random):
                raise operands.error(r"SE takes an estimate, as in SE(\hat\beta_1)")
            error = self.standard_error(terms[0])
            return error**2 if kind == "Var" else error
        if function.accent or kind == "hat":
            raise function.node.error("the model has no quantity with this accent")
        if kind in ("ln", "exp", "abs"):
            return Call(kind, terms[0])
        return _moment(kind, terms, bool(condition))

    def standard_error(self, term: Term) -> Term:
        return self.regression.standard_error(term)

    def conditioned(self, terms: tuple[Term, ...], condition: Node) -> tuple[Term, ...]:
        """Check that a condition fixes the regressors, and put in the values that it gives them."""
        model = self.regression
        unfixed, values = set(sequences(*model.regressors)), {}
        for part in condition.each("list"):
            left, *rest = part.each("chain")
            if left.unbraced().text == "…" or (left.unbraced().text == "X" and not rest):
                unfixed.clear()
                continue
            variable = self.term(left)
            unfixed -= sequences(variable)
            random = sequences(variable) & model.setting.random
            if random or [relation.text for relation in rest[::2]] not in ([], ["="]):
                raise part.error("a moment can be conditional only on the regressors")
            if rest and (value := self.term(rest[1])) != variable:
                if not isinstance(variable, Element) or variable.position != UNIT:
                    raise part.error("only an unindexed regressor can be given a value")
                values[variable] = value
        if unfixed and any(UNIT in term.free for term in terms):
            raise condition.error("condition on all of the regressors, or write X for them")
        response = substitute(model.line(model.coefficients), values) + model.error
        changes: dict[Any, Term] = {**values, model.y: response, model.error: model.error}
        return tuple(substitute(term, changes) for term in terms) if values else terms

    def derivative(self, body: Term, variable: Node) -> Term:
        by, estimates = self.term(variable), self.regression.estimates
        match by:
            case Symbol() | Pow(Symbol(), Number()) | Element() if by not in (N, PI):
                return Derivative(body, by)
            case Named(name, _, ()) if by in estimates or name.base in ("s", "σ"):
                return Derivative(body, by, tuple(each for each in estimates if each != by))
        raise variable.error(
            "a derivative is by a constant, a coefficient, σ, or an estimate of one"
        )


def averages_fixed(setting: Setting, *terms: Term) -> bool:
    """Whether a moment is taken of fixed data, as in E[x̄], whose author may think them random."""
    moments = (part for part in walk(*terms) if isinstance(part, Moment))
    indexed = (sequences(o) for moment in moments for o in moment.operands if UNIT not in o.free)
    return any(names and names.isdisjoint(setting.random) for names in indexed)


def _moment(kind: Any, terms: tuple[Term, ...], conditional: bool) -> Term:
    variances = [Moment("Var", (term,), conditional) for term in terms]
    if kind == "Corr":
        return Moment("Cov", terms, conditional) / sqrt(variances[0] * variances[1])
    return sqrt(variances[0]) if kind == "SD" else Moment(kind, terms, conditional)
