"""The verb derive."""

import re
from difflib import get_close_matches
from typing import Any

from symreg.derivations.catalogue import CHAPTERS, TOPICS
from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.errors import SymregError
from symreg.kernel.terms import Term
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.matrix_claims import is_matrix_claim
from symreg.names.vocabulary import read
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
    if name not in TOPICS and name != "all":
        return _solution(what, name, model, given)
    if given:
        raise SymregError(f"{name} states its own setup, and takes no hypotheses: leave them out")
    return (
        Handout(CHAPTERS, as_model(model))
        if name == "all"
        else TOPICS[name].derive(as_model(model))
    )


def _solution(
    what: Any, name: str, model: Model | str | None, given: tuple[Any, ...]
) -> Derivation:
    from symreg.derivations.planner import scalars  # a named result need not wait for it

    if is_matrix_claim((what, *given), None if model is None else as_model(model)):
        raise SymregError("solutions with matrices are not written yet: verify checks such a claim")
    chosen = as_model(model)
    try:
        reading = read([what], given, regression(chosen))
    except SymregError:
        if suggestions := _nearest(name):
            raise SymregError(
                f"no result is named {what.strip()}: did you mean {' or '.join(suggestions)}? "
                "`symreg derive` lists the names"
            ) from None
        raise
    if not isinstance(reading.items[0], Term) and not (
        verdict := verify(what, chosen, given=given)
    ):
        raise UnprovedError(verdict)
    return scalars.solve(reading, Setup.of(regression(chosen), reading), chosen, given)


def _nearest(name: str) -> list[str]:
    containing = [each for each in TOPICS if name in each] if len(name) > 2 else []
    return (
        get_close_matches(name, TOPICS, 1, 0.75) or containing or get_close_matches(name, TOPICS, 1)
    )
