"""Derivations that nobody scripted: from any expression to its closed form."""

from symreg.derivations.closed_form.route import derive_expression
from symreg.derivations.closed_form.search import closed_form

__all__ = ["closed_form", "derive_expression"]
