"""A shape that the text states is a hypothesis, and says what k or p counts."""

from symreg.checking.dialects.conventions import COEFFICIENTS, REGRESSORS
from symreg.checking.documents.shapes import StatedShape
from symreg.checking.scope import Scope
from symreg.kernel.terms import ONE, N, Term
from symreg.model.matrices import K
from symreg.names.matrix_letters import spelt
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node


def state_shape(stated: StatedShape, scope: Scope) -> None:
    """That of X gives its letters their meanings. A size that is not n, k or 1 stays open."""
    name, glossary = stated.name, scope.glossary
    rows, columns = spell(stated.rows), spell(stated.columns)
    if name.is_bare and name.base == glossary.matrices.design:
        is_foreign = rows in glossary.counts or columns in glossary.sizes
        glossary.matrices = glossary.matrices._replace(is_foreign=is_foreign)
        scope.in_matrices = True
        if not is_foreign and rows.isalpha():
            glossary.sizes.add(rows)
        if not is_foreign and columns.removesuffix("+1").isalpha():
            topic = glossary.counts.setdefault(columns[0], "k")
            glossary.settle(topic, REGRESSORS if columns.endswith("+1") else COEFFICIENTS)
    else:
        glossary.shapes[spelt(name)] = (_size(stated.rows, scope), _size(stated.columns, scope))


def _size(node: Node, scope: Scope) -> Term | None:
    glossary, text = scope.glossary, spell(node)
    if text == "1" or text in glossary.sizes:
        return ONE if text == "1" else N
    meanings = glossary.meanings.get(glossary.counts.get(text.removesuffix("+1"), ""))
    return K if meanings == (REGRESSORS if text.endswith("+1") else COEFFICIENTS,) else None
