"""The layer of a model's own columns, which never silently take the place of a built-in name."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial

from symreg.errors import SymregError
from symreg.kernel.terms import Element, Index, N, Named, Number, Term, walk
from symreg.model.regression import Regression
from symreg.names.observations import observed, variable
from symreg.names.resolver import ANY, Layer, Meaning, Resolver, Variable
from symreg.names.standard import STANDARD
from symreg.notation.characters import ACCENTS, GREEK
from symreg.notation.identifiers import Identifier
from symreg.notation.latex import latex

# The lexer turns the name of a Greek letter into the letter, so a column gamma is also γ.
_GREEK_LETTERS = {word: letter for letter, word in GREEK.items()}
_OTHER_SPELLINGS = {"s": r"\hat\sigma", "e": r"\hat\epsilon", "u": r"\epsilon", "h": "h_{ii}"}
_GENERIC = ("x", "y", "w", "X", "Y")  # these only ever stand for columns


def columns_of(model: Regression) -> dict[str, Element]:
    parts = walk(model.y, *model.regressors, *model.formula.exogenous.terms, model.weight)
    return {part.name.base: part for part in parts if isinstance(part, Element)}


@lru_cache(maxsize=64)
def column_layer(model: Regression) -> Layer:
    columns = columns_of(model)
    capitals = {key.upper(): columns[key] for key in ("x", "y") if key in columns}
    letters = {_GREEK_LETTERS[key]: columns[key] for key in columns if key in _GREEK_LETTERS}
    values: dict[str, Meaning] = {
        key + ANY: Variable(partial(_column, column))
        for key, column in (capitals | letters | columns).items()
    }
    if isinstance(model.y, Element):
        values[model.y.name.base + ACCENTS["hat"] + ANY] = variable(lambda names: names.fit.fitted)
    return Layer(values)


def _column(column: Element, name: Identifier, names: Resolver) -> Term:
    """Where a built-in name is written alike, quotes, a bar or a subscript must tell which."""
    is_plain = name.is_quoted or names.scope.averaging or name.base in _GENERIC
    rival = None if is_plain else _built_in(name, names)
    if rival is None:
        return observed(column, name, names)
    try:
        observed(column, name, names)
    except SymregError:  # s_x and hᵢᵢ
        return rival
    raise name.node.error(
        f"{name.base} is both a column and a standard name: write `{column.name.base}` for the "
        f"column, and {_other_way(rival, name)}"
    )


def _built_in(name: Identifier, names: Resolver) -> Term | None:
    """What the name would mean without the column. A spare name for the error gives way."""
    notation = names.regression.notation
    if name.base in {"u", "e", "ε"} - {notation.error.base, notation.residual.base}:
        return None
    with suppress(SymregError):
        return replace(names, layers=(STANDARD,), draws=set()).look_up(name)
    return None


def _other_way(rival: Term, name: Identifier) -> str:
    match rival:
        case Index():
            return "another letter for the index"
        case Named(value=Number() as number):
            return f"{latex(number)} for the {rival.gloss}"
        case Named():
            return f"{_OTHER_SPELLINGS.get(name.base, 'its formula')} for the {rival.gloss}"
    if rival == N:
        return f"{name.base.swapcase()} for the number of observations"
    return "rename the column to use the other"
