"""The ways in: LaTeX, SymPy or a term, read with the names of one regression."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from symreg.errors import SymregError
from symreg.kernel.terms import Index, Name, Relation, Term
from symreg.model.regression import Regression
from symreg.names import letters, textbooks
from symreg.names.columns import column_layer, columns_of
from symreg.names.definitions import Head, Key
from symreg.names.hypotheses import for_every_observation
from symreg.names.new_names import DefiningHypothesis, NewNames, NoDefinition, defining
from symreg.names.relations import links
from symreg.names.resolver import Layer, Record, Resolver
from symreg.names.roles import Roles, indexed_variables
from symreg.names.standard import STANDARD
from symreg.notation.errors import showing
from symreg.notation.syntax import Node, parse

_DELIMITED = re.compile(r"\s*(?:\$\$?|\\[\[(])(?P<inside>[^$]*?)(?:\$\$?|\\[\])])\s*")
_NO_LETTERS = Node("number", "0", (), 0, 0)
_SETUPS = ("plim", "regression", "without", "∈", "⊥", "∼", "→", "→p", "→d")

Item = Term | tuple[Relation, ...]  # an expression, or the links of a claim


class Conditions(NamedTuple):
    """The variables after the bar of each conditional moment. X is the empty set.

    A definition states nothing, so the conditions in it count as those of the sources.
    """

    sources: frozenset[frozenset[Name]] = frozenset()
    given: frozenset[frozenset[Name]] = frozenset()


class Reading(NamedTuple):
    """Formulas and their hypotheses, in all of which a letter means the same."""

    items: tuple[Item, ...]
    hypotheses: tuple[Relation, ...]
    definitions: tuple[Relation, ...] = ()  # each with a new name on its left
    conditioned: Conditions = Conditions()


def read(sources: Sequence[Any], given: Sequence[Any], regression: Regression) -> Reading:
    """Expressions and claims, with the names that the hypotheses define.

    The caller must check that each condition is on the exogenous variables.
    """
    reading = _Formulas(sources, given, regression).read()
    claims = [link for item in reading.items if isinstance(item, tuple) for link in item]
    return reading._replace(hypotheses=for_every_observation(reading.hypotheses, claims))


def resolver(regression: Regression, *layers: Layer) -> Resolver:
    """The built-in names and the model's columns, beneath any further layers."""
    return Resolver(regression, regression, (*layers, column_layer(regression), STANDARD))


def read_term(source: Any, regression: Regression) -> Term:
    """An expression, from LaTeX, from SymPy, or as it is."""
    if isinstance(source, Term):
        return source
    (term,) = _Formulas([source], (), regression, checks_conditions=True).read().items
    if not isinstance(term, Term):
        raise SymregError("an expression is needed here, without a relation")
    return term


def read_claim(source: Any, regression: Regression) -> tuple[Relation, ...]:
    """One relation for each link of a chain."""
    return read_claims([source], regression)[0]


def read_claims(sources: Sequence[Any], regression: Regression) -> list[tuple[Relation, ...]]:
    """A claim and then its hypotheses, which define nothing and leave the model as it is."""
    formulas = _Formulas(sources, (), regression, (), checks_conditions=True, only_claims=True)
    claims = [item for item in formulas.read().items if isinstance(item, tuple)]
    return [*claims[:1], *(for_every_observation(given, claims[0]) for given in claims[1:])]


class _Formulas:
    """Sources and hypotheses, which are read again whenever a letter's role has to change."""

    def __init__(
        self,
        sources: Sequence[Any],
        given: Sequence[Any],
        regression: Regression,
        reads: tuple[str, ...] = _SETUPS,
        checks_conditions: bool = False,
        only_claims: bool = False,
    ) -> None:
        self.count, self.only_claims = len(sources), only_claims
        self.sources = [undelimited(source) for source in (*sources, *given)]
        self.trees = _respelt([_tree(each, reads) for each in self.sources], self.count, regression)
        claims, stated = self.trees[: self.count], self.trees[self.count :]
        plain = resolver(regression)
        restated = any(letters.restates_model(tree, plain) for tree in stated)
        own = (letters.constant_layer(stated, plain), letters.noise_layer(stated, plain))
        self.names = replace(
            resolver(regression, *own),
            roles=Roles(letters.written_variables(claims, stated, plain)),
            record=Record(checks_conditions, restated),
        )

    def read(self) -> Reading:
        entries = self._defining()
        while True:
            try:
                reading, roles = self._attempt(entries)
            except NoDefinition as ordinary:
                del entries[ordinary.key]
                continue
            known = self.names.roles.variables
            drawn = letters.drawn_variables(_terms(reading), self.trees, roles) - known
            if not drawn:
                return reading
            known |= drawn

    def _defining(self) -> dict[Key, DefiningHypothesis]:
        count = self.count
        if count == len(self.trees):
            return {}
        varied = {Head(name).key for tree in self.trees[:count] for name in letters.varied(tree)}
        names = self._resolvers(self.names)[0]
        return defining(self.sources[count:], self.trees[count:], varied, names)

    def _resolvers(self, names: Resolver) -> list[Resolver]:
        resolvers = names.for_formulas(self.trees)
        for own in resolvers[:1]:  # all share the roles
            own.roles.variables |= indexed_variables(own.roles)
        return resolvers

    def _attempt(self, entries: dict[Key, DefiningHypothesis]) -> tuple[Reading, Roles]:
        names = replace(self.names, draws=set())
        new = NewNames(entries, beneath=names.layers)
        if entries:
            names = replace(names, layers=(new.layer(), *names.layers))
        resolvers, conditions = self._resolvers(names), names.record.conditions
        new.resolvers = resolvers[self.count :]
        conditions.clear()
        defined = {self.count + each.place: _shown(each, new) for each in entries.values()}
        items = [self._item(place, resolvers[place]) for place in range(self.count)]
        asked = frozenset(conditions)
        conditions.clear()
        hypotheses: list[Relation] = []
        for place in range(self.count, len(self.trees)):
            if place not in defined:
                hypotheses += self._links(place, resolvers[place])
            elif self.trees[place].parts[3:]:  # b = ... = ...
                hypotheses += self._links(place, resolvers[place])[1:]
        definitions = tuple(defined[place] for place in sorted(defined))
        conditioned = Conditions(asked, frozenset(conditions))
        roles = resolvers[0].roles if resolvers else names.roles
        return Reading(tuple(items), tuple(hypotheses), definitions, conditioned), roles

    def _item(self, place: int, names: Resolver) -> Item:
        if self.only_claims or self.trees[place].kind == "chain":
            return self._links(place, names)
        source = self.sources[place]
        if isinstance(source, str):
            with showing(source):
                return names.read(self.trees[place])
        built = _built(source, names)
        return built if isinstance(built, Term) else (built,)

    def _links(self, place: int, names: Resolver) -> tuple[Relation, ...]:
        source = self.sources[place]
        if isinstance(source, str):
            with showing(source):
                return links(self.trees[place], names)
        if isinstance(built := _built(source, names), Term):
            raise SymregError("a claim is a relation, such as sympy.Eq(left, right)")
        return (built,)


def _respelt(trees: list[Node], count: int, regression: Regression) -> list[Node]:
    if given := trees[count:]:
        textbooks.refuse_other_conventions(given, regression.intercept)
        trees = textbooks.with_usual_error(trees, given)
    columns = columns_of(regression).keys() - {"x", "y"}
    return textbooks.with_small_columns(trees, columns) if columns else trees


def _shown(entry: DefiningHypothesis, new: NewNames) -> Relation:
    """A definition as it was written: with its index, and of the square if that was defined."""
    term = new.value(entry)
    term = term[Index(entry.head.position)] if entry.head.position else term
    if entry.head.name.power:
        term = term.children[0].children[0]
    return Relation(term, "=", term.children[0])


def _terms(reading: Reading) -> list[Term]:
    claims = [item for item in reading.items if isinstance(item, tuple)]
    relations = (*claims, reading.hypotheses, reading.definitions)
    sides = [side for group in relations for relation in group for side in relation.sides]
    return [*sides, *(item for item in reading.items if isinstance(item, Term))]


def _built(source: Any, names: Resolver) -> Term | Relation:
    if isinstance(source, Term | Relation):
        return source
    from symreg.names.symbols import read_sympy  # LaTeX must not need SymPy

    return read_sympy(source, names)


def undelimited(source: Any) -> Any:
    pasted = _DELIMITED.fullmatch(source) if isinstance(source, str) else None
    return pasted["inside"] if pasted else source


def _tree(source: Any, reads: tuple[str, ...]) -> Node:
    if isinstance(source, Term | Relation):
        return _NO_LETTERS
    if isinstance(source, str):
        with showing(source):
            return parse(source, reads)
    from symreg.names.symbols import outline

    return outline(source)
