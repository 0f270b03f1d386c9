"""Answers to questions about matrices, which may quote any result of the catalogue."""

from collections.abc import Sequence
from typing import Any

from symreg.derivations.matrices.catalogue import TITLES
from symreg.derivations.matrices.solutions import Solution
from symreg.derivations.matrices.suppositions import MatrixSuppositions, has_limit
from symreg.derivations.pages import title
from symreg.errors import SymregError
from symreg.kernel.terms import Relation
from symreg.model.specification import Model
from symreg.verification.api import Verdict
from symreg.verification.matrix_verdict import MatrixVerdict


def proof(verdict: Verdict, given: Sequence[Any]) -> Solution:
    """Of a claim that the kernel has proved."""
    assert isinstance(verdict, MatrixVerdict)
    asked = verdict.claim if verdict.claim.setting.population else None
    solution = Solution(title(verdict.links), verdict.model, given, TITLES, asked=asked)
    for link in verdict.links:
        solution.prove(link)
    return solution


def closed_form(expression: Any, model: Model, given: Sequence[Any]) -> Solution:
    term = MatrixSuppositions(model, tuple(given)).term(expression)
    if has_limit(term):
        raise SymregError("a limit of matrices is not worked out: state its value, as a claim")
    solution = Solution(title(term), model, given, TITLES)
    return solution.prove(Relation(term, "=", solution.planner(term).closed_form(term) or term))
