"""A derivation that finds its own steps."""

from dataclasses import replace
from typing import Any, Self

from symreg.derivations.matrices.derivation import MatrixDerivation
from symreg.derivations.matrices.planner.facts import Fact
from symreg.derivations.matrices.planner.plans import Plan, Planner, leap
from symreg.derivations.steps import StepError, joined
from symreg.kernel.terms import Relation, Term
from symreg.report.blocks import Equations


class Solution(MatrixDerivation):
    def may_quote(self, fact: Fact) -> bool:
        """Whether a reason may quote this result of the catalogue."""
        return True

    def planner(self, *terms: Term) -> Planner:
        """What is already concluded here is a lemma."""
        usable = (s for s in self._concluded if {*s.given} <= {*self._given})
        lemmas = [
            Fact(*each.sides, reason=(each, Equations((each,))))
            for each in (step.relation for step in usable)
            if each.operator == "="
        ]
        return Planner(self._supposed.context(*terms), lemmas, self.may_quote)

    def prove(self, claim: Any) -> Self:
        """Find the steps of each link, and conclude it. Raises StepError unless it is proved."""
        for link in self._supposed.claim(claim):
            self.follow(self.planner(*link.sides).plan(link), link)
        return self

    def follow(self, plan: Plan, link: Relation) -> None:
        """If the kernel cannot confirm some line of the plan, the link is one leap instead."""
        blocks, steps, sources = self.blocks[:], self.steps[:], dict(self.sources)
        try:
            self._write(plan)
        except StepError:
            self.blocks, self.steps, self.sources = blocks, steps, sources
            self._write(leap(link))
        self.conclude(replace(joined(self._chain), relation=link))

    def _write(self, plan: Plan) -> None:
        for place, (first, lines) in enumerate(plan):
            if plan[1:] and place in (0, len(plan) - 1):
                self.say(
                    "Hence"
                    if place
                    else "First, a lemma."
                    if len(plan) == 2
                    else "First, the lemmas."
                )
            self.start(first)
            for term, reason, rule, operator in lines:
                self.step(term, reason and (reason,), operator, leap=rule is None)
                self.sources |= dict.fromkeys(rule.cites if rule else ())
