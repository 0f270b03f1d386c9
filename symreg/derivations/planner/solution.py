"""Plans as a page, with every line checked. Nothing here assumes that the terms are scalars."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from symreg.derivations.derivation import Derivation
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap, lines
from symreg.derivations.steps import StepError, combined, joined
from symreg.errors import LimitError
from symreg.kernel.terms import Relation, Term
from symreg.model.specification import Model
from symreg.report.blocks import Equations, Paragraph, Text
from symreg.report.layout import linked

Question = Term | tuple[Relation, ...]  # an expression, or the links of a claim


def title(asked: Question) -> Text:
    return (
        ("Find a closed form for ", asked)
        if isinstance(asked, Term)
        else ("Show that ", linked(asked))
    )


class Solution(Derivation):
    """The answer to one question."""

    @classmethod
    def of(
        cls, asked: Question, plans: Sequence[tuple[Plan, Relation]], model: Model, given: Any
    ) -> Self:
        """With a plan for each link. If a plan fails its check, the link is shown as one leap."""
        solution = cls(title(asked), model, given)
        for plan, link in plans:
            blocks, steps = len(solution.blocks), len(solution.steps)
            try:
                solution.follow(plan, link)
            except (StepError, LimitError):
                del solution.blocks[blocks:], solution.steps[steps:]
                solution.follow(leap(link.left, link.operator, link.right), link)
        return solution

    def follow(self, plan: Plan, claim: Relation) -> None:
        """Write out a plan that ends in the claim, or in the claim read from right to left."""
        referred = {label for line in lines(plan) for label in _labels(line.reason)}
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
                self.step(line.term, "" if is_leap else line.reason, operator, is_leap)
                skipped = []
            except (StepError, LimitError):
                if place == len(calculation.lines):
                    raise
                skipped.append(line)


def _labels(text: Text) -> Iterator[Relation]:
    if isinstance(text, Equations):
        yield from text.labels
    elif isinstance(text, Sequence) and not isinstance(text, str):
        for part in text:
            yield from _labels(part)
