"""The comments by which an author tells the checker what is meant."""

import re

from symreg.checking.dialects.glossary import Entry
from symreg.checking.documents.scanning import Comment
from symreg.checking.links import (
    has_matrices,
)
from symreg.checking.scope import Scope
from symreg.errors import SymregError
from symreg.model.specification import Model
from symreg.names.definitions import head
from symreg.notation.syntax import EXTENSIONS, parse

_USAGE = "write skip, off, on, model FORMULA, let NAME = EXPRESSION, or free LETTERS"


def obey(comment: Comment, scope: Scope) -> None:
    word, _, rest = comment.text.partition(" ")
    try:
        match word:
            case "skip":
                pass  # it is applied by line, when the findings are reported
            case "off" | "on":
                scope.is_off = word == "off"
            case "model":
                scope.declare(_model(rest))
            case "let":
                entry = _definition(rest)
                scope.glossary.entries[entry.head.key] = entry
            case "free":
                scope.free.update(part.text for part in parse(rest).walk())
                scope.glossary.constants |= scope.free
            case _:
                raise SymregError(f"this comment is not understood: {_USAGE}")
    except SymregError as error:
        raise SymregError(f"{comment.page.place(comment.start)}: {error}") from None


def _definition(source: str) -> Entry:
    parts = parse(source, EXTENSIONS).each("chain")
    name = head(parts[0])
    if name is None or len(parts) != 3 or parts[1].text != "=":
        raise SymregError(r"write a definition as in: let c_i = x_i - \bar x")
    return Entry(name, parts[2], None, has_matrices(parts[2]))


def _model(text: str) -> Model:
    """y ~ x + z, errors=normal, weights=w"""
    formula, *options = re.split(r"[,\s]+(?=(?:errors|weights)\s*=)", text.strip())
    pairs = (option.replace(" ", "").partition("=") for option in options)
    return Model(formula, **{name: value for name, _, value in pairs})  # type: ignore[arg-type]
