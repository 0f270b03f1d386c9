"""One author's notation: their definitions and conventions, layered over the built-in names."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import NoReturn

from symreg.checking.conventions import ConventionLayer
from symreg.checking.glossary import Glossary
from symreg.checking.models import DocumentModel
from symreg.checking.moments import with_moments
from symreg.kernel.terms import (
    PI,
    Derivative,
    Element,
    N,
    Operator,
    Pow,
    Relation,
    Symbol,
    Term,
    sequences,
    walk,
)
from symreg.model.process import SIGMA
from symreg.names import calls, functions
from symreg.names.columns import column_layer, columns_of
from symreg.names.definitions import Definitions
from symreg.names.resolver import ANY, Function, Layer, Resolver
from symreg.names.standard import STANDARD
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.printer import is_name
from symreg.notation.reader import Application
from symreg.notation.syntax import Node, join

_MOMENTS = (
    functions.expectation,
    functions.variance,
    functions.covariance,
    functions.correlation,
    functions.deviation,
)
_MOMENT_NAMES = [key for key, entry in STANDARD.functions.items() if entry.apply in _MOMENTS]


class Dialect:
    """Reads formulas under one set of choices.

    Afterwards `consulted` has the choices that there were to make, and `used` the definitions
    that the reading rests on.
    """

    def __init__(
        self,
        scheme: DocumentModel,
        glossary: Glossary,
        loose: frozenset[str] = frozenset(),
        choices: Mapping[str, str] | None = None,
    ) -> None:
        self.regression, self.glossary = scheme.regression, glossary
        self._conventions = ConventionLayer(scheme, glossary, loose, choices or {})
        self._definitions = Definitions(glossary.entries)
        self.consulted, self.used = self._conventions.consulted, self._definitions.used
        layers = (
            self._definitions.layer(),
            column_layer(self.regression),
            self._guarded(self._conventions.layer()),
            STANDARD,
        )
        sizes = frozenset(glossary.sizes)
        self._names = Resolver(self.regression, self.regression, layers, sizes, informal=True)

    def term(self, side: Node) -> Term:
        (names,) = self._names.for_formulas([side])
        return names.read(side)

    def claim(self, left: Node, operator: Operator, right: Node) -> Relation:
        (names,) = self._names.for_formulas([join("list", [left, right])])
        claim = Relation(names.read(left), operator, names.read(right))
        return claim.map(lambda side: with_moments(side, self.regression, self._conventions.choose))

    def unbound(self, *terms: Term) -> set[str]:
        """The letters that mean nothing, either in the model or in the document."""
        known = {N.name, PI.name, SIGMA.name, *(each.name for each in self.regression.coefficients)}
        names = {part.name for part in walk(*terms) if isinstance(part, Symbol | Element)} - known
        declared = {*columns_of(self.regression), *self.glossary.constants}
        return {
            name.base + (f"_{name.sub}" if name.sub else "")
            for name in names
            if name.base not in declared and (name.base, name.sub) not in self.glossary.trial
        }

    def _guarded(self, layer: Layer) -> Layer:
        """The layer, refusing what a document may mean by letters that it does not define."""
        known = {**STANDARD.functions, **layer.functions}
        guards = {
            key: known[key]._replace(apply=partial(self._moment, known[key]))
            for key in _MOMENT_NAMES
        }
        guards["∂"] = Function(partial(functions.derivative, once=self._derivative), calls.never)
        guards[ANY] = Function(_refuse_undefined, self._looks_called)
        return replace(layer, functions={**layer.functions, **guards})

    def _moment(self, function: Function, call: Application, names: Resolver) -> Term:
        term = function.apply(call, names)
        if letters := self.unbound(term):
            modelled = any(name.base in columns_of(self.regression) for name in sequences(term))
            if strange := [letter for letter in letters if letter[0].isupper() or not modelled]:
                raise call.argument.error(f"{min(strange)} may be a random variable")
        return term

    def _looks_called(self, name: Identifier, following: Node | None, names: Resolver) -> bool:
        """f(a + b) and MSE(θ̂) are no products, though MSE(1 − hᵢᵢ) is one."""
        group = stem(following) if following else None
        if group is None or (group.kind, group.text) != ("group", "(") or name.accent == "bar":
            return False
        if name.power or any(self._definitions.find(name, kind) for kind in ("value", "sequence")):
            return False
        if name.sub:
            return name.base in ("f", "g", "p", "F", "P")
        if len(name.base) > 1 or name.accent or name.base in names.sizes:
            inside = group.parts[0]
            is_argument = inside.kind in ("list", "given") or identifier(inside) is not None
            return name.base != "n" and is_argument
        is_function = name.base in calls.FUNCTION_LETTERS or name.base.isupper()
        return is_function and not names.is_variable(name.base)

    def _derivative(self, body: Term, variable: Node, names: Resolver) -> Term:
        """The derivative by β₀ of what is written in β̂₀ is the derivative there."""
        term = functions.differentiated(body, variable, names)
        model, parts = self.regression, set(walk(body))
        by = term.variable.base if isinstance(term.variable, Pow) else term.variable
        if by in parts or not isinstance(by, Symbol):
            return term
        places = dict(zip(model.coefficients, range(model.p), strict=True))
        place = places.get(by, self.glossary.trial.get((by.name.base, by.name.sub), model.p))
        if place < model.p and (estimate := model.estimates[place]) in parts:
            return Derivative(body, estimate, tuple(e for e in model.estimates if e != estimate))
        if is_name(body):
            raise variable.error("what is differentiated is not written in this variable")
        return term


def _refuse_undefined(call: Application, names: Resolver) -> NoReturn:
    name = call.function
    raise name.node.error(f"the document does not define the function {name.base}")
