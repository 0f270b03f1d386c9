"""Plans as a page, with every line checked."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from symreg.derivations import pages
from symreg.derivations.derivation import Derivation
from symreg.derivations.limit_theorems import as_explained
from symreg.derivations.planner import moments
from symreg.derivations.planner.exercise import GLANCE
from symreg.derivations.planner.plans import Calculation, Line, Plan, cited, leap
from symreg.derivations.steps import Step, StepError, combined, joined
from symreg.derivations.topic import MAX_REGRESSORS
from symreg.errors import LimitError
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import Relation
from symreg.kernel.theorems import Theorem
from symreg.model.specification import Model
from symreg.report.blocks import Paragraph, Text
from symreg.verification.setups import Setup


class Solution(Derivation):
    """The answer to one question."""

    glance = 600_000  # unscripted lines divide by one quantity in many forms

    @classmethod
    def of(
        cls, asked: pages.Question, plans: Sequence[tuple[Plan, Relation]], model: Model, given: Any
    ) -> Self:
        """With a plan for each link. If a plan fails its check, the link is shown as one leap."""
        solution = cls(pages.title(asked), model, given)
        shown: Plan = ()
        for whole, link in plans:  # −1 ≤ r ≤ 1 needs r² ≤ 1 only once
            plan, shown = whole[-1:] if whole[:-1] == shown[:-1] else whole, whole
            blocks, steps = len(solution.blocks), len(solution.steps)
            try:
                solution.follow(plan, link)
            except (StepError, LimitError):
                del solution.blocks[blocks:], solution.steps[steps:]
                solution.follow(leap(link.left, link.operator, link.right), link)
        return solution

    def grounds(self) -> Iterator[Text]:
        """Without the hypotheses, which are the question's own."""
        return pages.grounds(self, pages.conditions(self))

    @property
    def proved_from(self) -> tuple[Theorem, ...]:
        return as_explained(super().proved_from, self.steps)

    def check(self, claim: Any, reason: Text = "", leap: bool = False) -> Step:
        """With Var(x) ≠ 0 for the kernel's condition that plim(S_xx/n) ≠ 0."""
        step = super().check(claim, reason, leap)
        conditions = tuple(each.map(moments.in_population) for each in step.conditions)
        self.steps[-1] = replace(step, conditions=conditions)
        return self.steps[-1]

    def _ruling(self, setup: Setup, link: Relation) -> Ruling:
        """A small budget spares the kernel writing the estimates out, which only a moment needs."""
        if len(self.regression.regressors) > MAX_REGRESSORS and not link.left.has_moments:
            with suppress(LimitError):
                if (ruling := setup.decide(link, refute=False, work=GLANCE)).status == "proved":
                    return ruling
        return setup.decide(link, refute=False, expected=True)

    def follow(self, plan: Plan, claim: Relation) -> None:
        """Write out a plan that ends in the claim, or in the claim read from right to left."""
        referred = cited(plan)
        has_lemmas = False
        for part in plan:
            if isinstance(part, Paragraph):
                self.show(part)
                has_lemmas = False
                continue
            is_lemma = Relation(part.first, "=", part.last) in referred and part is not plan[-1]
            if is_lemma != has_lemmas and (has_lemmas or part is plan[0]):
                self.say("Then" if has_lemmas else "First,")
            has_lemmas = is_lemma
            self._calculate(part)
            if is_lemma:
                self.number()
        self.conclude(replace(joined(self._chain), relation=claim))

    def _calculate(self, calculation: Calculation) -> None:
        """A line that the kernel cannot confirm is left out, which makes a leap of the next."""
        self.start(calculation.first)
        skipped: list[Line] = []
        for place, line in enumerate(calculation.lines, 1):
            operator = combined([each.operator for each in (*skipped, line)])
            is_leap = bool(skipped) or line.kind == "leap"
            try:
                self.step(line.term, "" if is_leap else _text(line.reason), operator, is_leap)
                skipped = []
            except (StepError, LimitError):
                if place == len(calculation.lines):
                    raise
                skipped.append(line)


def _text(reason: Text) -> Text:
    return reason if isinstance(reason, str | tuple) else (reason,)
