"""The name under which sample.py imports `compile_term`."""

from symreg.evaluation.compiler import compile_term as step

__all__ = ["step"]
