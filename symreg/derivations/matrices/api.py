"""The verb derive, for matrices. What does the work is loaded only for such a request."""

import re
from collections.abc import Sequence
from typing import Any

from symreg.derivations import catalogue as scalars
from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import MAX_REGRESSORS, MeaninglessError
from symreg.errors import SymregError
from symreg.kernel.terms import Relation
from symreg.model.specification import Model
from symreg.names.matrix_claims import ANY_REGRESSORS, formulas, written_names
from symreg.report.blocks import Text
from symreg.verification.matrices import is_matrix_claim, verify_matrices


def _name(what: Any) -> str:
    return re.sub("[ _]", "-", what.strip().lower()) if isinstance(what, str) else ""


def is_matrix_request(what: Any, model: Model | None, given: Sequence[Any] = ()) -> bool:
    """Whether a name, an expression or a claim is to be derived in matrix form."""
    name = _name(what)
    if name == "all" or name in scalars.TOPICS:
        formula = (model or Model()).parsed
        return formula.dot or len(formula.regressors) > MAX_REGRESSORS
    from symreg.derivations.matrices.catalogue import TOPICS

    if name in TOPICS or is_matrix_claim([what, *given], model):
        return True
    return model is None and not given and _is_about_the_fit(what)


def _is_about_the_fit(what: Any) -> bool:
    """Whether it is an expression such as Var(ŷ), with no index and no regressor in it."""
    if not isinstance(what, str):
        return False
    try:
        (formula,) = formulas([what])
    except SymregError:
        return False
    names = list(written_names(formula.tree))
    is_scalar = formula.tree.kind == "chain" or any(n.sub or n.base in "xvwz" for n in names)
    return not is_scalar and any((name.base, name.accent) == ("y", "hat") for name in names)


def derive_matrices(what: Any, model: Model | None, given: Sequence[Any] = ()) -> Derivation:
    """A named result, the handout, a claim's proof or a closed form. No model means y ~ . ."""
    from symreg.derivations.matrices import catalogue

    name, chosen = _name(what), model or ANY_REGRESSORS
    if name != "all" and name not in catalogue.TOPICS | scalars.TOPICS:
        return _solution(what, model, given)
    if given:
        raise SymregError(f"{name} states its own setup, and takes no hypotheses: leave them out")
    if name == "all":
        return catalogue.MatrixHandout(chosen)
    if topic := catalogue.TOPICS.get(name) or catalogue.CASES.get(name):
        return catalogue.derive_topic(topic, chosen)
    raise MeaninglessError(f"at most {MAX_REGRESSORS} named regressors", name)


def _solution(what: Any, model: Model | None, given: Sequence[Any]) -> Derivation:
    from symreg.derivations.api import UnprovedError  # which imports this file
    from symreg.derivations.matrices.solutions import Solution
    from symreg.derivations.matrices.suppositions import MatrixSuppositions, has_limit, is_relation
    from symreg.report.layout import linked

    supposed = MatrixSuppositions(model or ANY_REGRESSORS, tuple(given))
    if is_relation(what):
        if not (verdict := verify_matrices([what, *given], model)):
            raise UnprovedError(verdict)
        links = verdict.claim.links
        title: Text = ("Show that ", linked(links))
        proof = Solution(title, supposed.model, given)
    else:
        term = supposed.term(what)
        if has_limit(term):
            raise SymregError("a limit of matrices is not worked out: state its value, as a claim")
        proof = Solution(("Find a closed form for ", term), supposed.model, given)
        links = (Relation(term, "=", proof.planner(term).closed_form(term) or term),)
    for link in links:
        proof.prove(link)
    return proof
