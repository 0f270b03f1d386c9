"""SymPy's matrix expressions as LaTeX, so that their names mean what they would there."""

from collections.abc import Sequence
from typing import Any

from symreg.errors import SymregError
from symreg.kernel.matrices.terms import Matrix
from symreg.kernel.terms import N, Relation, Symbol, Term, walk
from symreg.names.matrix_letters import spelt
from symreg.names.symbols import in_latex
from symreg.notation.identifiers import identifier
from symreg.notation.latex import latex
from symreg.notation.symbolic import from_sympy
from symreg.notation.syntax import parse


def as_latex(sources: Sequence[Any]) -> list[str]:
    """Each source, and then a hypothesis for the shape of each of their letters."""
    texts, letters = [], {}
    for source in sources:
        if isinstance(source, str):
            texts.append(source)
            continue
        read = source if isinstance(source, Term | Relation) else from_sympy(source, _symbol)
        if isinstance(read, tuple):
            raise SymregError("give the relations of an And one at a time")
        texts.append(latex(read))
        letters.update(dict.fromkeys(walk(*(read.sides if isinstance(read, Relation) else [read]))))
    return [*texts, *filter(None, map(_declaration, letters))]


def _symbol(text: str, positions: Sequence[Term]) -> Term:
    name = identifier(parse(in_latex(text)))
    if name is None or positions:
        raise SymregError(f"{text} cannot be read beside matrices: use MatrixSymbol and Symbol")
    letter = Symbol(spelt(name))
    return letter**2 if name.power else letter


def _declaration(term: Term) -> str:
    """H, M and P keep their usual meaning if they are n × n."""
    match term:
        case Matrix(name, rows, columns) if not (name.base in "HMP" and rows == columns == N):
            return rf"{latex(term)} \in \mathbb{{R}}^{{({latex(rows)}) \times ({latex(columns)})}}"
        case Symbol(name) if name.base.islower() and name.base not in "nkps":
            return rf"{latex(term)} \in \mathbb{{R}}"
    return ""
