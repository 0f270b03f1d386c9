"""The verb derive, for matrices."""

from collections.abc import Sequence
from typing import Any

from symreg.derivations.matrices.solutions import Solution
from symreg.derivations.matrices.suppositions import MatrixSuppositions, is_relation
from symreg.kernel.terms import Relation
from symreg.model.specification import Model
from symreg.names.matrix_claims import ANY_REGRESSORS


def derive_matrices(what: Any, model: Model | None, given: Sequence[Any] = ()) -> Solution:
    model = model or ANY_REGRESSORS
    supposed = MatrixSuppositions(model, tuple(given))
    if is_relation(what):
        links = supposed.claim(what)
        proof = Solution(("Show that ", links[0]), model, given)
        for link in links:
            proof.prove(link)
        return proof
    term = supposed.term(what)
    proof = Solution(("Closed form of ", term), model, given)
    return proof.prove(Relation(term, "=", proof.planner(term).closed_form(term) or term))
