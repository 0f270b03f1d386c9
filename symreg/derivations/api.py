"""The verb derive. A planner, or the catalogue in matrix form, is loaded only when it is needed."""

import re
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from symreg.derivations.catalogue import CHAPTERS, TOPICS
from symreg.derivations.derivation import Derivation
from symreg.derivations.handout import Handout
from symreg.derivations.topic import MAX_REGRESSORS
from symreg.errors import SymregError
from symreg.kernel.terms import Relation
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.matrix_claims import ANY_REGRESSORS, formulas
from symreg.names.vocabulary import read
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import written_names
from symreg.verification.api import Verdict, verify
from symreg.verification.matrices import is_matrix_claim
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
    if name == "all" or name in TOPICS or (name and name in titles()):
        if given:
            raise SymregError(
                f"{name} states its own setup, and takes no hypotheses: leave them out"
            )
        return _result(name, chosen)
    try:
        return (_proof if _is_claim(what) else _closed_form)(what, chosen, given)
    except NotationError:
        if suggestions := _nearest(name):
            raise SymregError(
                f"no result is named {what.strip()}: did you mean {' or '.join(suggestions)}? "
                "`symreg derive` lists the names"
            ) from None
        raise


def titles() -> dict[str, str]:
    """Of every named result. Those that have only a matrix form come last."""
    from symreg.derivations.matrices.catalogue import TITLES

    scalar = {name: topic.title for name, topic in TOPICS.items()}
    return scalar | {name: title for name, title in TITLES.items() if name not in scalar}


def _result(name: str, model: Model | None) -> Derivation:
    """In matrix form if it has no other, or if the model has too many regressors for sums."""
    formula = as_model(model).parsed
    if not formula.dot and len(formula.regressors) <= MAX_REGRESSORS:
        if name == "all":
            return Handout(CHAPTERS, as_model(model))
        if name in TOPICS:
            return TOPICS[name].derive(as_model(model))
    from symreg.derivations.matrices import catalogue

    return catalogue.result(name, model or ANY_REGRESSORS)


def _proof(claim: Any, model: Model | None, given: tuple[Any, ...]) -> Derivation:
    if not (verdict := verify(claim, model, given=given)):
        raise UnprovedError(verdict)
    if verdict.reading and verdict.setup:  # a verdict on matrices has neither
        from symreg.derivations.planner import scalars

        return scalars.solve(verdict.reading, verdict.setup, verdict.model, given)
    from symreg.derivations.matrices import questions

    return questions.proof(verdict, given)


def _closed_form(expression: Any, model: Model | None, given: tuple[Any, ...]) -> Derivation:
    is_open = model is None and not given
    if is_matrix_claim([expression, *given], model) or (is_open and _is_about_the_fit(expression)):
        from symreg.derivations.matrices import questions

        return questions.closed_form(expression, model or ANY_REGRESSORS, given)
    from symreg.derivations.planner import scalars

    fit = regression(as_model(model))
    reading = read([expression], given, fit)
    return scalars.solve(reading, Setup.of(fit, reading), fit.model, given)


def _is_claim(what: Any) -> bool:
    if not isinstance(what, str):
        is_sympy_claim = getattr(what, "is_Relational", False) or getattr(what, "is_Boolean", False)
        return isinstance(what, Relation) or is_sympy_claim
    with suppress(SymregError):  # its reader will say what is wrong
        return formulas([what])[0].tree.kind == "chain"
    return False


def _is_about_the_fit(expression: Any) -> bool:
    """Whether it is such as Var(ŷ), with no index and no regressor in it."""
    if not isinstance(expression, str):
        return False
    try:
        names = list(written_names(formulas([expression])[0].tree))
    except SymregError:
        return False
    is_scalar = any(name.sub or name.base in "xvwz" for name in names)
    return not is_scalar and any((name.base, name.accent) == ("y", "hat") for name in names)


def _nearest(name: str) -> list[str]:
    names = list(titles()) if name else []
    containing = [each for each in names if name in each] if len(name) > 2 else []
    return (
        get_close_matches(name, names, 1, 0.75) or containing or get_close_matches(name, names, 1)
    )
