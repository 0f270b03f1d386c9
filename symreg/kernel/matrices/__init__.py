"""Matrices of any size: their terms, a checker of proofs, and an exact evaluator."""
