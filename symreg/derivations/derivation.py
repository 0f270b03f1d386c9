"""The builder of derivations. Nothing gets into a chain until the kernel has proved it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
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
from symreg.derivations.suppositions import Suppositions
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import Distribution, Named, Operator, Relation, Term
from symreg.kernel.theorems import Theorem
from symreg.model.process import Process
from symreg.model.regression import regression
from symreg.model.specification import Model, as_model
from symreg.names.matrix_claims import is_matrix_claim
from symreg.notation.unicode import unicode
from symreg.report.blocks import (
    Block,
    Chain,
    Document,
    Equations,
    Paragraph,
    Reference,
    Row,
    Text,
    equation,
    listed,
    numbered_relations,
)
from symreg.report.presentable import Presentable
from symreg.report.terminal import plain_text
from symreg.verification.counterexamples import describe
from symreg.verification.setups import Setup


class Derivation(Record, Presentable):
    """Chains of steps, each with its reason. Mathematics is given as LaTeX, SymPy or terms.

    `given` are hypotheses for every step. Each method that adds to the page returns the
    derivation, and one that raises leaves it as it was.
    """

    def __new__(
        cls, title: Text = "", model: Any = None, given: Any = (), *more: Any, **named: Any
    ) -> Any:
        """With the model y ~ ., or hypotheses about matrices, it is a MatrixDerivation."""
        sources = ["n", *(given if isinstance(given, list | tuple) else [given])]
        if cls is Derivation and is_matrix_claim(sources, model and as_model(model)):
            from symreg.derivations.matrices.derivation import MatrixDerivation

            return super().__new__(MatrixDerivation)
        return super().__new__(cls)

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
        self._statement_end: int | None = None  # the place in `blocks` of the next result
        self._stated_under: tuple[Relation, ...] = ()
        self._sources: tuple[Any, ...] = ()
        self._given: tuple[Relation, ...] = ()
        if sources := given if isinstance(given, list | tuple) else [given]:
            self._suppose(sources)

    # Building

    def start(self, expression: Any) -> Self:
        """Begin a chain."""
        self._last, self._chain = self._supposed.term(expression), []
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
        is_law = relation in LAWS or (relation == "=" and isinstance(self._last, Distribution))
        term = self._supposed.law(expression) if is_law else self._supposed.term(expression)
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

    def check(self, claim: Any, reason: Text = "", leap: bool = False) -> Step:
        """Prove a relation without displaying it, for a sentence or a statement to give."""
        link, *more = self._supposed.claim(claim)
        if more:
            raise StepError("check one relation at a time, or give the chain as steps")
        setup, reason = self._supposed.setup(link), self._supposed.typeset(reason)
        ruling = self._ruling(setup, link)
        if ruling.status != "proved":
            raise StepError(self._complaint(link, reason, ruling))
        grounds = (ruling.conditions, ruling.assumptions, ruling.citations)
        self.steps.append(step := Step(link, reason, self._given, *grounds, leap, setup))
        return step

    def _ruling(self, setup: Setup, link: Relation) -> Ruling:
        return setup.decide(link)

    def state(self, *text: Text) -> Self:
        """State a result in words, and begin its proof.

        Whatever is concluded from here to the next `state` or `interpret` is listed, and
        numbered, beneath the words. So a statement cannot differ from what is proved.
        """
        self.blocks += [pages.headed("Result.", self._supposed.typeset(text)), pages.PROOF]
        self._statement_end, self.is_stated = len(self.blocks) - 1, True
        self._stated_under = self._given
        return self

    def conclude(self, step: Step | None = None) -> Self:
        """Make the chain so far, or a step from `check`, a result. By default the last chain is."""
        if not (step or self._chain):
            raise StepError("there is nothing to conclude: add a step first")
        self._concluded.append(step := step or joined(self._chain))
        self._add_to_statement(step.relation, step.given)
        return self

    def _add_to_statement(
        self, relation: Relation, given: Sequence[Relation], *remarks: Text
    ) -> None:
        """With any hypothesis that was not yet in force where the statement stands."""
        if self._statement_end is not None:
            later = [each for each in given if each not in self._stated_under]
            remark = listed([("if ", listed(later)), *remarks] if later else remarks, ", ")
            self.blocks.insert(self._statement_end, equation(relation, remark, numbered=True))
            self._statement_end += 1

    def number(self) -> Self:
        """Number the last row, so that a reason can `refer` to what the chain so far shows."""
        shown = self.blocks[-1] if self._chain else None
        if not isinstance(shown, Chain):
            raise StepError("there is no row to number: add a step first")
        row = replace(shown.rows[-1], label=joined(self._chain).relation)
        self.blocks[-1] = Chain(shown.first, (*shown.rows[:-1], row))
        return self

    def refer(self, *subjects: Any) -> Equations:
        """Point to numbered equations: each a relation, or the first with some left side."""
        numbered = numbered_relations(self.blocks)
        known: dict[Term | Relation, Relation] = {each.left: each for each in reversed(numbered)}
        known |= {each: each for each in numbered}
        keys = (s if isinstance(s, Relation) else self._supposed.term(s) for s in subjects)
        return Equations(tuple(known[key] for key in keys if key in known))

    def interpret(self, *text: Text) -> Self:
        """End a proof with what its result means."""
        self._statement_end = None
        self.blocks.append(pages.headed("Meaning.", self._supposed.typeset(text)))
        return self

    def say(self, *text: Text) -> Self:
        """Add a paragraph. It is not checked."""
        return self.show(Paragraph(self._supposed.typeset(text)))

    def show(self, *blocks: Block) -> Self:
        """Add blocks, such as a diagram. They are not checked."""
        for block in blocks:
            if isinstance(block, Paragraph) and self.blocks[-1:] == [pages.PROOF]:
                self.blocks[-1] = Paragraph((pages.PROOF.text, " ", block.text))
            else:
                self.blocks.append(block)
        return self

    def define(self, *names: Named) -> Self:
        """Display what abbreviations stand for."""
        self.blocks += map(pages.definition, names)
        return self

    @contextmanager
    def supposing(self, *hypotheses: Any) -> Iterator[None]:
        """Display hypotheses, under which the steps inside are judged."""
        before = self._sources, self._given
        self._suppose(hypotheses)
        try:
            yield
        finally:
            self._sources, self._given = before

    def _suppose(self, hypotheses: Sequence[Any]) -> None:
        sources = (*self._sources, *hypotheses)
        given = Suppositions(self.regression, sources).stated()
        self.show(*pages.hypotheses([each for each in given if each not in self._given]))
        self._sources, self._given = sources, given

    def switch(self, model: Model) -> Self:
        """Judge the steps that follow in another model."""
        self.regression, self._last, self._chain = regression(model), None, []
        return self

    def assume(self, process: Process) -> Self:
        """Judge the steps that follow with another process as the truth, and display it."""
        self.regression = regression(self.regression.model, process)
        self._last, self._chain = None, []
        self.blocks.append(pages.true_equation(process))
        return self

    def refute(self, claim: Any, *introduction: Text) -> Self:
        """Show a counterexample to a claim. Raises StepError if there is none."""
        for link in self._supposed.claim(claim):
            ruling = self._supposed.setup(link).decide(link)
            if ruling.counterexample:
                self.counterexamples.append(link)
                if introduction:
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
        self.show(*pages.citation(citation))
        for conclusion in conclusions:
            if isinstance(conclusion, Relation):
                self._add_to_statement(conclusion, self._given, "from a cited theorem")
        self.citations.append(citation)
        return self

    def use(self, other: Derivation) -> Reference:
        """Build on another derivation, and so take on its assumptions."""
        if other not in self.used:
            self.used.append(other)
        return Reference(other.name)

    # Showing

    def document(self) -> Document:
        return pages.page(self, self.preamble(), [*self.grounds(), *pages.notes(self)])

    def preamble(self) -> list[Block]:
        """The model, with which its page begins."""
        return pages.model_equation(regression(self.model).process)

    def grounds(self) -> Iterator[Text]:
        """What its results rest on."""
        return pages.grounds(self, [*dict.fromkeys([*self.hypotheses, *pages.conditions(self)])])

    def as_json(self) -> dict[str, Any]:
        return pages.as_json(self, pages.setups(self))

    @property
    def _supposed(self) -> Suppositions:
        return Suppositions(self.regression, self._sources)

    def _complaint(self, claim: Relation, reason: Text, ruling: Ruling) -> str:
        step = f"step {len(self.steps) + 1}"
        if reason:
            step += f" ({plain_text(reason)})"
        if ruling.status == "undecided":
            advice = f"{ruling.reason}. Try smaller steps, or add a hypothesis"
            return f"{step} is undecided: {unicode(claim)}\n  {advice}"
        why = describe(ruling.counterexample) if ruling.counterexample else ruling.reason
        return f"{step} is false: {unicode(claim)}\n  {plain_text(why)}"
