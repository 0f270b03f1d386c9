"""A derivation that finds its own steps."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from symreg.derivations.matrices.derivation import MatrixDerivation
from symreg.derivations.matrices.planner.facts import Fact
from symreg.derivations.matrices.planner.plans import Plan, Planner, leap
from symreg.derivations.steps import StepError, joined
from symreg.kernel.terms import Relation, Term
from symreg.model.specification import Model
from symreg.report.blocks import Equations, Strong, Text, listed


class Solution(MatrixDerivation):
    """It may quote the results of the catalogue that are `known`, whose titles are given by name.

    `sources` name those that it has quoted.
    """

    def __init__(
        self, title: Text, model: Model, given: Any, known: Mapping[str, str], name: str = ""
    ) -> None:
        self.known, self.sources = known, dict[str, None]()
        super().__init__(title, model, given, name=name)

    def _notes(self) -> Iterator[Text]:
        if titles := [f"“{title}”" for name, title in self.known.items() if name in self.sources]:
            yield Strong("Builds on"), " ", listed(titles), "."
        yield from super()._notes()

    def planner(self, *terms: Term) -> Planner:
        """What is already concluded here is a lemma."""
        usable = (s for s in self._concluded if {*s.given} <= {*self._given})
        lemmas = [
            Fact(*each.sides, reason=(each, Equations((each,))))
            for each in (step.relation for step in usable)
            if each.operator == "="
        ]
        return Planner(self._supposed.context(*terms), lemmas, lambda f: f.source in self.known)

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
