"""The builder of derivations. Nothing gets into a chain until the kernel has proved it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

from symreg.derivations import pages
from symreg.derivations.record import Record
from symreg.derivations.steps import (
    LAWS,
    RELATIONS,
    Citation,
    Conclusion,
    Step,
    StepError,
    combined,
    joined,
)
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import Distribution, Named, Operator, Relation, Term
from symreg.kernel.theorems import Theorem
from symreg.model.process import Process
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.vocabulary import read_claim, read_claims, read_term
from symreg.notation.unicode import unicode
from symreg.report.blocks import Chain, Document, Paragraph, Reference, Row, Text
from symreg.report.presentable import Presentable
from symreg.report.terminal import plain_text
from symreg.search.decision import decide
from symreg.verification.counterexamples import describe


class Derivation(Record, Presentable):
    """Chains of steps, each with its reason. Mathematics is given as LaTeX, SymPy or terms.

    `given` are hypotheses for every step. Each method that adds to the page returns the
    derivation, and one that raises leaves it as it was.
    """

    def __init__(
        self,
        title: Text = "Derivation",
        model: Model | str | None = None,
        given: Any = (),
        *,
        name: str = "",
    ) -> None:
        super().__init__(title, as_model(model), name)
        self._last: Term | None = None
        self._given = self._read(given if isinstance(given, list | tuple) else [given])
        self.blocks += pages.hypotheses(self._given)

    # Building

    def start(self, expression: Any) -> Self:
        """Begin a chain."""
        self._last, self._chain = read_term(expression, self.regression), []
        return self

    def step(
        self, expression: Any, reason: Text = "", relation: Operator = "=", leap: bool = False
    ) -> Self:
        """Continue the chain. Raises StepError unless the step is proved.

        A `leap` is checked as any step is, and the page says that it is not explained.
        """
        if self._last is None:
            raise StepError("there is no chain to continue: call start(expression) first")
        if relation not in RELATIONS:
            choices = ", ".join(RELATIONS)
            raise StepError(f"the relation cannot be {relation!r}: choose one of {choices}")
        if not isinstance(reason, str | tuple):
            raise StepError("a step's reason is words: give it as a string")
        term = read_term(expression, self.regression)
        if (term, relation) == (self._last, "=") and self._chain:
            return self  # a script's step that changes nothing in this model
        step = self.check(self._link(self._last, relation, term), reason, leap)
        shown = self.blocks[-1] if self._chain else None
        row = Row(relation, term, pages.reason(step))
        if isinstance(shown, Chain) and shown.rows[-1].term == self._last:
            self.blocks[-1] = Chain(shown.first, (*shown.rows, row))
        else:
            self.blocks.append(Chain(self._last, (row,)))
        self._chain.append(step)
        self._last = term
        return self

    def _link(self, last: Term, relation: Operator, term: Term) -> Relation:
        """What a step claims. After a law, "=" gives the same statistic's law in another form."""
        if isinstance(last, Distribution) and self._chain:
            if relation != "=":
                raise StepError("only = can follow a distribution: start a new chain")
            last, relation = self._chain[-1].relation.left, self._chain[-1].relation.operator
        if isinstance(last, Distribution) or (relation in LAWS) != isinstance(term, Distribution):
            raise StepError("a distribution stands after ∼ or →d, and nothing else does")
        combined([*(step.relation.operator for step in self._chain), relation])
        return Relation(last, relation, term)

    def check(self, claim: Relation, reason: Text = "", leap: bool = False) -> Step:
        """Prove a relation without displaying it, for a sentence to state."""
        ruling = decide(claim, self.regression.setting, self._given)
        if ruling.status != "proved":
            raise StepError(self._complaint(claim, reason, ruling))
        grounds = (ruling.conditions, ruling.assumptions, ruling.citations)
        step = Step(claim, reason, self._given, *grounds, leap)
        self.steps.append(step)
        return step

    def conclude(self) -> Self:
        """Make the chain so far a result. Without this, the last chain is the result."""
        if not self._chain:
            raise StepError("there is nothing to conclude: add a step first")
        self._concluded.append(joined(self._chain))
        return self

    def say(self, *text: Text) -> Self:
        """Add a paragraph. It is not checked."""
        self.blocks.append(Paragraph(text))
        return self

    def define(self, *names: Named) -> Self:
        """Display what abbreviations stand for."""
        self.blocks += map(pages.definition, names)
        return self

    @contextmanager
    def supposing(self, *hypotheses: Any) -> Iterator[None]:
        """Display hypotheses, under which the steps inside are judged."""
        added, before = self._read(hypotheses), self._given
        self.blocks += pages.hypotheses(added)
        self._given += added
        try:
            yield
        finally:
            self._given = before

    def switch(self, model: Model) -> Self:
        """Judge the steps that follow in another model."""
        self.regression, self._last, self._chain = regression(model), None, []
        return self

    def assume(self, process: Process) -> Self:
        """Judge the steps that follow with another process as the truth, and display it."""
        self.regression = regression(self.regression.model, process)
        self._last, self._chain = None, []
        self.blocks += pages.model_equation(process)
        return self

    def refute(self, claim: Any, *introduction: Text) -> Self:
        """Show a counterexample to a claim. Raises StepError if there is none."""
        for link in read_claim(claim, self.regression):
            ruling = decide(link, self.regression.setting, self._given)
            if ruling.counterexample:
                self.counterexamples.append(link)
                self.say(*introduction)
                self.blocks.append(pages.counterexample(link, ruling.counterexample))
                return self
        raise StepError(f"no counterexample to {unicode(link)}: it is {ruling.status}")

    def cite(
        self, theorem: Theorem, *conclusions: Conclusion, where: Sequence[Relation] = ()
    ) -> Self:
        """Take conclusions from a theorem. They are marked as cited, never as proved.

        `where` records what their letters stand for, if the page has said so in words.
        """
        citation = Citation(theorem, conclusions, (*self._given, *where))
        self.blocks += pages.citation(citation)
        self.citations.append(citation)
        return self

    def use(self, other: Derivation) -> Reference:
        """Build on another derivation, and so take on its assumptions."""
        if other not in self.used:
            self.used.append(other)
        return Reference(other.name)

    # Showing

    def document(self) -> Document:
        return pages.page(self)

    def as_json(self) -> dict[str, Any]:
        return pages.as_json(self)

    def _read(self, sources: Sequence[Any]) -> tuple[Relation, ...]:
        return tuple(link for claim in read_claims(sources, self.regression) for link in claim)

    def _complaint(self, claim: Relation, reason: Text, ruling: Ruling) -> str:
        step = f"step {len(self.steps) + 1}"
        if reason:
            step += f" ({plain_text(reason)})"
        if ruling.status == "undecided":
            advice = f"{ruling.reason}. Try smaller steps, or add a hypothesis"
            return f"{step} is undecided: {unicode(claim)}\n  {advice}"
        why = describe(ruling.counterexample) if ruling.counterexample else ruling.reason
        return f"{step} is false: {unicode(claim)}\n  {plain_text(why)}"
