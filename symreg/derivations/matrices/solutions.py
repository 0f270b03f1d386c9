"""A derivation that finds its own steps."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from symreg.derivations.limit_theorems import as_explained
from symreg.derivations.matrices.derivation import MatrixDerivation, population_model
from symreg.derivations.matrices.planner import claims
from symreg.derivations.matrices.planner.conditions import essential, inverted_limits
from symreg.derivations.matrices.planner.facts import Fact
from symreg.derivations.matrices.planner.plans import Plan, Planner, Remark, leap
from symreg.derivations.matrices.suppositions import MatrixSuppositions
from symreg.derivations.steps import StepError, joined
from symreg.errors import LimitError
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.terms import Relation, Term
from symreg.kernel.theorems import Theorem
from symreg.model.specification import Model
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Block, Equations, Strong, Text, listed


class Solution(MatrixDerivation):
    """It may quote the results of the catalogue that are `known`, whose titles are given by name.

    `sources` name those that it has quoted. A claim that is `asked` is about a population.
    """

    def __init__(
        self,
        title: Text,
        model: Model,
        given: Any,
        known: Mapping[str, str],
        name: str = "",
        asked: MatrixClaim | None = None,
    ) -> None:
        self.known, self.sources, self.asked = known, dict[str, None](), asked
        super().__init__(title, model, given, name=name)

    def _supposing(self, sources: tuple[Any, ...]) -> MatrixSuppositions:
        return MatrixSuppositions(self.linear.model, sources, self.asked)

    def planner(self, *terms: Term) -> Planner:
        """What is already concluded here is a lemma."""
        usable = (s for s in self._concluded if {*s.given} <= {*self._given})
        lemmas = [
            Fact(*each.sides, reason=(each, Equations((each,))))
            for each in (step.relation for step in usable)
            if each.operator == "="
        ]
        links = tuple(Relation(term, "=", term) for term in terms)
        return Planner(
            replace(self._supposed.context(*terms), links=links),
            lemmas,
            lambda f: f.source in self.known,
        )

    def prove(self, claim: Any) -> Self:
        """Find the steps of each link, and conclude it. Raises StepError unless it is proved."""
        for link in self._supposed.claim(claim):
            self.follow(claims.plan(self.planner(*link.sides), link), link)
        return self

    def follow(self, plan: Plan, link: Relation) -> None:
        """If the kernel cannot confirm some line of the plan, the link is one leap instead."""
        blocks, steps, sources = self.blocks[:], self.steps[:], dict(self.sources)
        try:
            self._write(plan)
        except (StepError, ShapeError, LimitError):
            self.blocks, self.steps, self.sources = blocks, steps, sources
            self._write(leap(link))
        self.conclude(replace(joined(self._chain), relation=link))

    def _write(self, plan: Plan) -> None:
        for part in plan:
            if isinstance(part, Remark):
                self.say(part.text)
                for fact in part.quotes:
                    self.check(fact.relation, "a standard result")
                    self.sources[fact.source] = None
                continue
            self.start(part.first)
            for term, reason, rule, operator in part.lines:
                self.step(term, reason and (reason,), operator, leap=rule is None)
                self.sources |= dict.fromkeys(rule.cites if rule else ())

    @property
    def requirements(self) -> tuple[Relation, ...]:
        """Less those that follow from the model, the hypotheses or each other."""
        needed = (self.asked and inverted_limits(self.steps, self.asked)) or super().requirements
        is_law = all(step.relation.operator == "∼" for step in self.conclusions)
        planner = Planner(self._supposed.context(*(each.left for each in needed)))
        return essential(planner, needed, is_law) if needed else ()

    @property
    def proved_from(self) -> tuple[Theorem, ...]:
        return as_explained(super().proved_from, self.steps)

    def preamble(self) -> list[Block]:
        return population_model(self.asked, self.steps) if self.asked else super().preamble()

    def grounds(self) -> Iterator[Text]:
        yield from super().grounds()
        if titles := [f"“{title}”" for name, title in self.known.items() if name in self.sources]:
            yield Strong("Builds on"), " ", listed(titles), "."
