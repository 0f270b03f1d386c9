"""The sets of earlier equations that a link may rest on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from symreg.checking.dialects.equations import gives_response
from symreg.checking.links import Link, has_matrices, is_numeric
from symreg.checking.outlines import derivative, outline, shown
from symreg.checking.scenarios import has_capitals
from symreg.checking.scope import Scope
from symreg.checking.simulation.definitions import ORTHONORMAL, USUAL, parsed
from symreg.checking.simulation.letters import Typing
from symreg.checking.simulation.mentions import usage
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_RECENT, _AROUND = 12, 4  # equations that may constrain a link, and that may show its matrices
_OF_DESIGN, _OF_ONE_ROW = re.compile("X′ X|X β"), re.compile("X′ β")


class Context(NamedTuple):
    """Any of the `equations` may define a name, but only a `recent` one is a constraint."""

    typing: Typing
    equations: Sequence[Link] = ()
    recent: Sequence[Link] = ()


def contexts(link: Link, scope: Scope) -> Iterator[Context]:
    """With the author's equations, and then without, since some may no longer be meant."""
    known, recent = [each.link for each in scope.hypotheses.written], _recent(link, scope)
    if not link.has_array:
        known, recent = _without_data(known), _without_data(recent)
    text = " , ".join(map(shown, _outlines(link, *recent)))
    usual = parsed(USUAL) if _OF_DESIGN.search(text) and not _OF_ONE_ROW.search(text) else []
    if _varies(link, scope) and not link.is_about_chance:
        known, recent, usual = map(_without_models, (known, recent, usual))
    marked = frozenset().union(*(usage(each).marked for each in (link, *known)))
    matrices, numbers = Typing(True, marked, scope.stated_shapes), Typing(False)
    if has_matrices(link.tree) or has_capitals(link, scope):
        yield Context(matrices, [*usual, *known], recent)
        yield Context(matrices)
    else:
        if any(has_matrices(each.tree) for each in known[-_AROUND:]):
            yield Context(matrices, [*usual, *known], recent)
        yield from (Context(numbers, known, recent), Context(numbers))


def _recent(link: Link, scope: Scope) -> list[Link]:
    """One with the link's own left side is just another formula for it."""
    written = scope.hypotheses.equations(scope.formulas)[-_RECENT:]
    stated = (each.link for each in scope.departures().values() if link.is_about_chance)
    return [
        *(each for each in written if spell(each.left) != spell(link.left)),
        *(each for each in stated if each.operator == "="),
        *(parsed(ORTHONORMAL) if "orthogonal" in scope.properties else ()),
    ]


def _without_data(links: Sequence[Link]) -> list[Link]:
    """A matrix of numbers is an example, on which no later algebra rests."""
    return [each for each in links if not (each.has_array and is_numeric(each.right))]


def _without_models(links: Sequence[Link]) -> list[Link]:
    return [each for each in links if not gives_response(each.left, each.right)]


def _varies(link: Link, scope: Scope) -> bool:
    """Whether it has a derivative, or a function of the author's."""
    has_function = any(each.head.parameters for each in scope.glossary.needed_by(link.names))
    return has_function or any(x.kind == "frac" and derivative(x) for x in link.tree.walk())


def _outlines(*links: Link) -> list[Node]:
    return [outline(side) for each in links for side in (each.left, each.right)]
