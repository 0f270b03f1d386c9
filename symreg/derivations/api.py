"""The verb derive."""

import re
from difflib import get_close_matches
from typing import Any

from symreg.derivations.catalogue import CHAPTERS, TOPICS
from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.derivations.matrices import derive_matrices, is_matrix_request
from symreg.errors import SymregError
from symreg.kernel.terms import Term
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.vocabulary import read
from symreg.notation.errors import NotationError
from symreg.verification.api import Verdict, verify
from symreg.verification.setups import Setup

_WORDS = re.compile(r"[A-Za-z][A-Za-z0-9_ -]*")


class UnprovedError(SymregError):
    """A claim that is false or undecided has no derivation. `verdict` says which, and why."""

    def __init__(self, verdict: Verdict) -> None:
        super().__init__(f"there is nothing to derive, as the claim is not proved.\n{verdict}")
        self.verdict = verdict


def derive(what: Any, model: Model | str | None = None, *, given: Any = ()) -> Derivation:
    """A named result, the whole course ("all"), an expression's closed form, or a claim's proof."""
    given = tuple(given) if isinstance(given, list | tuple) else (given,)
    words = isinstance(what, str) and _WORDS.fullmatch(what.strip())
    name = re.sub("[ _]", "-", what.strip().lower()) if words else ""
    chosen = None if model is None else as_model(model)
    try:
        if is_matrix_request(what, chosen, given):
            return derive_matrices(what, chosen, given)
        if name not in TOPICS and name != "all":
            return _solution(what, model, given)
    except NotationError:
        if suggestions := _nearest(name):
            raise SymregError(
                f"no result is named {what.strip()}: did you mean {' or '.join(suggestions)}? "
                "`symreg derive` lists the names"
            ) from None
        raise
    if given:
        raise SymregError(f"{name} states its own setup, and takes no hypotheses: leave them out")
    if name == "all":
        return Handout(CHAPTERS, as_model(model))
    return TOPICS[name].derive(as_model(model))


def titles() -> dict[str, str]:
    """Of every named result. Those that have only a matrix form come last."""
    from symreg.derivations.matrices import catalogue as matrices

    scalar = {name: topic.title for name, topic in TOPICS.items()}
    return scalar | {n: topic.title for n, topic in matrices.TOPICS.items() if n not in scalar}


def _solution(what: Any, model: Model | str | None, given: tuple[Any, ...]) -> Derivation:
    from symreg.derivations.planner import scalars  # a named result need not wait for it

    chosen = as_model(model)
    reading = read([what], given, regression(chosen))
    if not isinstance(reading.items[0], Term) and not (
        verdict := verify(what, chosen, given=given)
    ):
        raise UnprovedError(verdict)
    return scalars.solve(reading, Setup.of(regression(chosen), reading), chosen, given)


def _nearest(name: str) -> list[str]:
    names = list(titles()) if name else []
    containing = [each for each in names if name in each] if len(name) > 2 else []
    return (
        get_close_matches(name, names, 1, 0.75) or containing or get_close_matches(name, names, 1)
    )
