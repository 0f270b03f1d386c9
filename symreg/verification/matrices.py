"""Verifying a claim about matrices. What does the work is loaded only for such a claim."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from symreg.model.specification import Model
from symreg.names.matrix_claims import is_matrix_claim

if TYPE_CHECKING:
    from symreg.verification.matrix_verdict import MatrixVerdict

__all__ = ["is_matrix_claim", "verify_matrices"]


def verify_matrices(sources: Sequence[Any], model: Model | None) -> "MatrixVerdict":
    """The verdict on a claim, which comes first, under its hypotheses. No model means y ~ . ."""
    from symreg.verification.matrix_verdict import judged

    return judged(tuple(sources), model)
