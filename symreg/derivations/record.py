"""What a derivation has shown, and what that rests on."""

from __future__ import annotations

from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

from symreg.derivations.steps import (
    LAWS,
    Citation,
    Step,
    joined,
)
from symreg.errors import SymregError
from symreg.kernel.problem import Problem
from symreg.kernel.proof import Strategy, attempt
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import Assumption, Setting
from symreg.kernel.terms import Relation
from symreg.kernel.theorems import Theorem
from symreg.model.regression import Regression, regression
from symreg.model.specification import Model
from symreg.notation.unicode import unicode
from symreg.report.blocks import Block, Text
from symreg.verification.decision import SEARCHES
from symreg.verification.remarks import in_words


class Record:
    """`Derivation` fills it in, and `pages` lays it out."""

    glance = 20_000  # the work that it is worth to drop a repeated condition

    def __init__(self, title: Text, model: Model, name: str) -> None:
        self.title, self.name, self.model = title, name, model
        self.steps: list[Step] = []
        self.citations: list[Citation] = []
        self.counterexamples: list[Relation] = []
        self.used: list[Record] = []
        self.blocks: list[Block] = []
        self._concluded: list[Step] = []
        self._chain: list[Step] = []
        self.is_stated = False  # whether the page gives its results before their proofs
        self.lack = ""  # what it supposes, against its own model

    @cached_property
    def regression(self) -> Regression:
        """A derivation in matrix form has none, and never asks for it."""
        return regression(self.model)

    @property
    def conclusions(self) -> tuple[Step, ...]:
        if self._concluded or not self._chain:
            return tuple(self._concluded)
        return (joined(self._chain),)

    @property
    def result(self) -> Any:
        """The conclusion as a SymPy relation, or a sympy.Tuple if there are several.

        SymPy has no relation for a law, so those are among the `conclusions` only.
        """
        import sympy

        from symreg.notation.symbolic import to_sympy

        if not self.conclusions:
            raise SymregError("this derivation has no result yet: add a step")
        algebra = [step for step in self.conclusions if step.relation.operator not in LAWS]
        results = [to_sympy(self._for_sympy(step.relation)) for step in algebra or self.conclusions]
        return results[0] if len(results) == 1 else sympy.Tuple(*results)

    def _for_sympy(self, relation: Relation) -> Relation:
        return relation

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the steps, the cited theorems and the results used assume of the errors."""
        return in_words(self._relied_on())

    def _relied_on(self) -> set[Assumption]:
        own = [step.assumptions for step in self.steps]
        cited = [citation.theorem.assumptions for citation in self.citations]
        return set().union(*own, *cited, *(other._relied_on() for other in self.used))

    @property
    def theorems(self) -> tuple[Theorem, ...]:
        """Every theorem that it rests on, whether steps are proved from it or it is cited."""
        return tuple(dict.fromkeys([*self.proved_from, *self.cited]))

    @property
    def proved_from(self) -> tuple[Theorem, ...]:
        """The theorems whose premises the kernel proved, here or in the results used."""
        inherited = [theorem for other in self.used for theorem in other.proved_from]
        own = [theorem for step in self.steps for theorem in step.theorems]
        return tuple(dict.fromkeys([*inherited, *own]))

    @property
    def cited(self) -> tuple[Theorem, ...]:
        """The theorems that are applied unchecked, here or in the results used."""
        inherited = [theorem for other in self.used for theorem in other.cited]
        return tuple(dict.fromkeys([*inherited, *(each.theorem for each in self.citations)]))

    @property
    def conditions(self) -> tuple[str, ...]:
        """The hypotheses of the conclusions, and what the steps need, such as S_xx ≠ 0."""
        return tuple(map(unicode, dict.fromkeys(self.hypotheses + self.requirements)))

    @property
    def hypotheses(self) -> tuple[Relation, ...]:
        return tuple(dict.fromkeys(each for step in self.conclusions for each in step.given))

    @property
    def requirements(self) -> tuple[Relation, ...]:
        """What the steps need to be defined, less whatever follows from the rest."""
        needed: dict[tuple[Setting, tuple[Relation, ...]], dict[Relation, None]] = {}
        for step in self.steps:
            known = step.setup.hypotheses if step.setup else ()
            group = needed.setdefault(((step.setup or self.regression).setting, known), {})
            group.update(dict.fromkeys(step.conditions))
        kept = (
            _without_repeats(tuple(group), *setup, self.glance) for setup, group in needed.items()
        )
        return tuple(dict.fromkeys(each for group in kept for each in group))


@lru_cache(maxsize=512)
def _without_repeats(
    conditions: tuple[Relation, ...], setting: Setting, hypotheses: tuple[Relation, ...], work: int
) -> tuple[Relation, ...]:
    """Of conditions that imply each other, the most basic stays."""
    kept: list[Relation] = []
    for condition in sorted(conditions, key=lambda each: (each.left.height, len(unicode(each)))):
        # Unlike a decision, a bare attempt spends nothing on examples.
        with suppress(Undecided, SymregError):
            attempt(Problem(condition, setting, [*hypotheses, *kept]), SEARCHES, Strategy(work))
            continue
        kept.append(condition)
    return tuple(each for each in conditions if each in kept)
