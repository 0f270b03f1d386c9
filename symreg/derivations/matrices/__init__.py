"""Derivations in matrix form: their builder, their planner and their catalogue."""

from symreg.derivations.matrices.api import derive_matrices, is_matrix_request

__all__ = ["derive_matrices", "is_matrix_request"]
