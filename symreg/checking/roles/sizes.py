"""A shape that the text states is a hypothesis, and says what k or p counts."""

from symreg.checking.dialects.conventions import COEFFICIENTS, REGRESSORS
from symreg.checking.dialects.glossary import Entry, Glossary
from symreg.checking.documents.shapes import StatedShape
from symreg.checking.scope import Scope
from symreg.kernel.terms import ONE, N, Term
from symreg.model.matrices import K
from symreg.names.definitions import head
from symreg.names.matrix_letters import spelt
from symreg.notation.identifiers import spell
from symreg.notation.syntax import parse


def state_shape(stated: StatedShape, scope: Scope) -> None:
    """That of X gives its letters their meanings. A size that is not n, k or 1 stays open."""
    name, glossary = stated.name, scope.glossary
    scope.stated_shapes[spelt(name)] = (stated.rows, stated.columns)
    rows, columns = spell(stated.rows), spell(stated.columns)
    if name.is_bare and name.base in (glossary.matrices.design, "Φ"):
        _state_design(rows, columns, glossary)
        scope.in_matrices = True
    else:
        if name.base in (glossary.matrices.design, "y") and name.label in ("", "1", "2"):
            glossary.sizes |= {rows} & {"T"}
        if name.base == glossary.matrices.design and name.label in ("1", "2"):
            _state_width(stated, glossary)
        glossary.shapes[spelt(name)] = (_size(rows, glossary), _size(columns, glossary))


def _state_design(rows: str, columns: str, glossary: Glossary) -> None:
    is_foreign = rows in glossary.counts or columns in glossary.sizes or columns == "1"
    glossary.matrices = glossary.matrices._replace(is_foreign=is_foreign)
    if not is_foreign and rows.isalpha():
        glossary.sizes.add(rows)
    if not is_foreign and columns.removesuffix("+1").isalpha():
        topic = glossary.counts.setdefault(columns[0], "k")
        glossary.settle(topic, REGRESSORS if columns.endswith("+1") else COEFFICIENTS)


def _state_width(stated: StatedShape, glossary: Glossary) -> None:
    """Where X₂ is n × q, q is k₂."""
    if (width := head(stated.columns)) and width.name.is_bare and not width.parameters:
        ours = parse(f"k_{stated.name.label}")
        glossary.entries[width.key] = Entry(width, ours, is_matrix=True)


def _size(text: str, glossary: Glossary) -> Term | None:
    if text == "1" or text in glossary.sizes:
        return ONE if text == "1" else N
    meanings = glossary.meanings.get(glossary.counts.get(text.removesuffix("+1"), ""))
    return K if meanings == (REGRESSORS if text.endswith("+1") else COEFFICIENTS,) else None
