"""Verifying a claim about matrices. What does the work is loaded only for such a claim."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from symreg.model.specification import Model
from symreg.names import matrix_claims

if TYPE_CHECKING:
    from symreg.verification.matrix_verdict import MatrixVerdict


def is_matrix_claim(sources: Sequence[Any], model: Model | None) -> bool:
    """Under a model that names its regressors, a lone H, M, P or I is a constant."""
    return matrix_claims.is_matrix_claim(sources, model, capitals=model is None)


def verify_matrices(sources: Sequence[Any], model: Model | None) -> "MatrixVerdict":
    """The verdict on a claim, which comes first, under its hypotheses. No model means y ~ . ."""
    from symreg.verification.matrix_verdict import judged

    return judged(tuple(sources), model)
