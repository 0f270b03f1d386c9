"""The ways in: LaTeX, SymPy or a term, read with the names of one regression."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from symreg.errors import SymregError
from symreg.kernel.terms import Name, Relation, Term
from symreg.model.regression import Regression
from symreg.names.columns import column_layer
from symreg.names.hypotheses import for_every_observation
from symreg.names.resolver import Layer, Resolver
from symreg.names.standard import STANDARD
from symreg.notation.errors import NotationError
from symreg.notation.reader import expression, relations
from symreg.notation.syntax import Node, parse

_DELIMITED = re.compile(r"\s*(?:\$\$?|\\[\[(])(?P<inside>[^$]*?)(?:\$\$?|\\[\])])\s*")
_NO_LETTERS = Node("number", "0", (), 0, 0)


class Conditions(NamedTuple):
    """The variables after the bar of each conditional moment. X is the empty set."""

    sources: frozenset[frozenset[Name]] = frozenset()
    given: frozenset[frozenset[Name]] = frozenset()


class Reading(NamedTuple):
    """Formulas and their hypotheses, in all of which a letter means the same."""

    items: tuple[Term | tuple[Relation, ...], ...]  # an expression, or the links of a claim
    hypotheses: tuple[Relation, ...]
    definitions: tuple[Relation, ...] = ()  # each with a new name on its left
    conditioned: Conditions = Conditions()


def read(sources: Sequence[Any], given: Sequence[Any], regression: Regression) -> Reading:
    """Expressions and claims, with the names that the hypotheses define."""
    found = _read([*sources, *given], resolver(regression), _item)
    found = [(each,) if isinstance(each, Relation) else each for each in found]
    items, stated = found[: len(sources)], found[len(sources) :]
    if any(isinstance(each, Term) for each in stated):
        raise SymregError("a hypothesis is a relation, such as a = 0")
    links = [link for item in items if isinstance(item, tuple) for link in item]
    return Reading(tuple(items), for_every_observation([h for c in stated for h in c], links))


def _item(tree: Node, names: Resolver) -> Term | tuple[Relation, ...]:
    return relations(tree, names) if tree.kind == "chain" else expression(tree, names)


def resolver(regression: Regression, *layers: Layer) -> Resolver:
    """The built-in names and the model's columns, beneath any further layers."""
    return Resolver(regression, regression, (*layers, column_layer(regression), STANDARD))


def read_term(source: Any, regression: Regression) -> Term:
    """An expression, from LaTeX, from SymPy, or as it is."""
    if isinstance(source, Term):
        return source
    (term,) = _read([source], resolver(regression), expression)
    if not isinstance(term, Term):
        raise SymregError("an expression is needed here, without a relation")
    return term


def read_claim(source: Any, regression: Regression) -> tuple[Relation, ...]:
    """One relation for each link of a chain."""
    return read_claims([source], regression)[0]


def read_claims(sources: Sequence[Any], regression: Regression) -> list[tuple[Relation, ...]]:
    """A claim and then its hypotheses, in all of which a letter means the same."""
    read = _read(sources, resolver(regression), relations)
    if any(isinstance(each, Term) for each in read):
        raise SymregError("a claim is a relation, such as sympy.Eq(left, right)")
    claims = [each if isinstance(each, tuple) else (each,) for each in read]
    return [*claims[:1], *(for_every_observation(given, claims[0]) for given in claims[1:])]


def _read(
    sources: Sequence[Any], names: Resolver, read: Callable[[Node, Resolver], Any]
) -> list[Any]:
    sources = list(map(_undelimited, sources))
    trees = list(map(_tree, sources))
    results: list[Any] = []
    for source, tree, own in zip(sources, trees, names.for_formulas(trees), strict=True):
        if isinstance(source, Term | Relation):
            results.append(source)
        elif isinstance(source, str):
            with _showing(source):
                results.append(read(tree, own))
        else:
            from symreg.names.symbols import read_sympy  # LaTeX must not need SymPy

            results.append(read_sympy(source, own))
    return results


def _undelimited(source: Any) -> Any:
    pasted = _DELIMITED.fullmatch(source) if isinstance(source, str) else None
    return pasted["inside"] if pasted else source


def _tree(source: Any) -> Node:
    if isinstance(source, Term | Relation):
        return _NO_LETTERS
    if isinstance(source, str):
        with _showing(source):
            return parse(source)
    from symreg.names.symbols import outline

    return outline(source)


@contextmanager
def _showing(source: str) -> Iterator[None]:
    try:
        yield
    except NotationError as error:
        error.source = source
        raise
