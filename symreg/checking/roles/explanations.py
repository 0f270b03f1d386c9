"""The definitions that follow a formula, after "where", and are needed to read it."""

import re
from collections.abc import Iterator, Sequence

from symreg.checking.dialects.equations import matrix_equation, model_equation
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.links import written
from symreg.names.definitions import head
from symreg.notation.syntax import Node

_WHERE = re.compile(r"(?:[\s,.]|\\noindent)*(?:where|with)\b[^.]{0,60}$")
_AND = re.compile(r"(?:[^.]{0,60}\b(?:and|where)\b)?[\s,]*$")


def explanations(chain: RelationChain, following: Sequence[object]) -> list[RelationChain]:
    """The definitions after a "where", if the chain before it needs any of them."""
    left, right = chain.sides[0].tree, chain.sides[1].tree
    if (
        not chain.sides[2:]
        and isinstance(left, Node)
        and isinstance(right, Node)
        and (model_equation(left, right) or matrix_equation(left, right))
    ):
        return []
    found = list(_where_clause(following))
    is_needed = any(_letters(each.sides)[0] in _letters(chain.sides) for each in found)
    return found if is_needed else []


def _where_clause(following: Sequence[object]) -> Iterator[RelationChain]:
    for place, later in enumerate(following):
        if not isinstance(later, RelationChain) or later.is_expression:
            return
        lead = later.lead if later.follows or later.lead.strip() else later.formula.before
        if not (_AND if place else _WHERE).match(lead.strip()):
            return
        if isinstance(later.sides[0].tree, Node) and head(later.sides[0].tree):
            yield later


def _letters(sides: Sequence[Side]) -> list[tuple[str, str]]:
    trees = (side.tree for side in sides if isinstance(side.tree, Node))
    return [(name.base, name.accent) for tree in trees for name in written(tree)]
