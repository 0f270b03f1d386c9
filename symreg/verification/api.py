"""The verb verify: a verdict on a claim about a model."""

from typing import Any

from symreg.model.specification import Model, as_model
from symreg.verification.matrices import is_matrix_claim, verify_matrices
from symreg.verification.verdict import Verdict, judge

__all__ = ["Verdict", "verify"]


def verify(claim: Any, model: Model | str | None = None, *, given: Any = ()) -> Verdict:
    """Prove or refute a claim in LaTeX or SymPy, for every n. `given` are hypotheses."""
    sources = (claim, *(given if isinstance(given, list | tuple) else [given]))
    chosen = None if model is None else as_model(model)
    if is_matrix_claim(sources, chosen):
        return verify_matrices(sources, chosen)
    return judge(sources, as_model(chosen))
