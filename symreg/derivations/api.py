"""The verb derive."""

import re
from difflib import get_close_matches
from typing import Any

from symreg.derivations.catalogue import CHAPTERS, TOPICS
from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.errors import SymregError
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.vocabulary import read_term

_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9_ -]*")


def derive(what: Any, model: Model | str | None = None) -> Derivation:
    """A named result, the whole course ("all"), or the closed form of an expression."""
    model = as_model(model)
    words = isinstance(what, str) and _WORDS.fullmatch(what.strip())
    name = re.sub("[ _]", "-", what.strip().lower()) if words else ""
    if name in TOPICS:
        return TOPICS[name].derive(model)
    if name == "all":
        return Handout(CHAPTERS, model)
    try:
        term = read_term(what, regression(model))
    except SymregError:
        if suggestions := _nearest(name):
            raise SymregError(
                f"no result is named {what.strip()}: did you mean {' or '.join(suggestions)}? "
                "`symreg derive` lists the names"
            ) from None
        raise
    from symreg.derivations.closed_form import derive_expression

    return derive_expression(term, regression(model))


def _nearest(name: str) -> list[str]:
    containing = [each for each in TOPICS if name in each] if len(name) > 2 else []
    return (
        get_close_matches(name, TOPICS, 1, 0.75) or containing or get_close_matches(name, TOPICS, 1)
    )
