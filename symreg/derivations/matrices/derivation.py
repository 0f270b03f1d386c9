"""The builder of derivations in matrix form. The matrix kernel checks each step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

from symreg.derivations import pages
from symreg.derivations.derivation import Derivation
from symreg.derivations.matrices.suppositions import MatrixSuppositions
from symreg.derivations.steps import RELATIONS, Step
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.ruling import MatrixRuling
from symreg.kernel.matrices.shapes import is_scalar, shape
from symreg.kernel.ruling import Ruling
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Distribution, Name, Named, Operator, Relation, Term
from symreg.model.matrices import gram, linear_model
from symreg.model.specification import Model, as_model
from symreg.names.matrices import MatrixClaim, written_shape
from symreg.names.matrix_claims import ANY_REGRESSORS
from symreg.notation.unicode import unicode
from symreg.report.blocks import (
    Block,
    Document,
    Paragraph,
    Strong,
    Text,
    listed,
)
from symreg.report.terminal import plain_text
from symreg.report.typesetting import PAGE, width
from symreg.verification.matrix_verdict import described

MAX_CONDITIONS = 3  # that are written out
_SIGNS = {"!=": r"\ne", "<=": r"\le", ">=": r"\ge", "∼": r"\sim", "→d": r"\xrightarrow{d}"}


class MatrixDerivation(Derivation):
    def __init__(
        self,
        title: Text = "Derivation",
        model: Model | str | None = None,
        given: Any = (),
        *,
        name: str = "",
    ) -> None:
        chosen = as_model(model or ANY_REGRESSORS)
        self.linear = linear_model(chosen)
        self._written: Any = None  # the last expression, as its author gave it
        super().__init__(title, chosen, given, name=name)

    @property
    def _supposed(self) -> Any:
        return self._supposing(self._sources)

    def _supposing(self, sources: tuple[Any, ...]) -> MatrixSuppositions:
        return MatrixSuppositions(self.linear.model, sources)

    def start(self, expression: Any) -> Self:
        super().start(expression)
        self._written = expression
        return self

    def step(
        self, expression: Any, reason: Text = "", relation: Operator = "=", leap: bool = False
    ) -> Self:
        """The first step of a chain settles the shapes that its start left open."""
        if self._last is None or relation not in RELATIONS or isinstance(expression, Term):
            super().step(expression, reason, relation, leap)
            self._written = expression
            return self
        last, before = self._written, self._last
        fixed = [side for step in self._chain for side in step.relation.sides]
        if is_law := isinstance(before, Distribution) and bool(self._chain):
            last = self._chain[-1].relation.left
        sign = _SIGNS["∼"] if is_law else _SIGNS.get(relation, relation)
        link = self._supposed.link(last, sign, expression, fixed)
        self._last = before if self._chain else link.left
        try:
            super().step(link.right, reason, relation, leap)
        except BaseException:
            self._last = before
            raise
        self._written = expression
        return self

    def _suppose(self, hypotheses: Sequence[Any]) -> None:
        sources = (*self._sources, *hypotheses)
        given = self._supposing(sources).stated()
        self._announce([each for each in given if each not in self._given])
        self._sources, self._given = sources, given

    def _announce(self, hypotheses: Sequence[Relation]) -> None:
        self.show(*pages.hypotheses(hypotheses))

    def _complaint(self, claim: Relation, reason: Text, ruling: Ruling) -> str:
        complaint = super()._complaint(claim, reason, ruling)
        if isinstance(ruling, MatrixRuling) and ruling.failure:
            return complaint + plain_text(described(ruling.failure))
        return complaint

    def _for_sympy(self, relation: Relation) -> Relation:
        """What SymPy has no form for, such as Var(β̂) or a row xᵢ, is a symbol of that name."""
        return relation.map(_with_symbols)

    def _relied_on(self) -> set[Assumption]:
        """A stated law or moment takes the place of an assumption, and is reported as one."""
        stated = (_assumed(each) for step in self.steps for each in step.given)
        return super()._relied_on().union(*stated)

    @property
    def hypotheses(self) -> tuple[Relation, ...]:
        return tuple(each for each in super().hypotheses if not is_definition(each))

    @property
    def requirements(self) -> tuple[Relation, ...]:
        """What the steps need to be defined. That X′X has an inverse is part of the model."""
        needed = dict.fromkeys(each for step in self.steps for each in step.conditions)
        return tuple(c for c in needed if c.left != m.Determinant(gram(self.linear.design)))

    def preamble(self) -> list[Block]:
        return introduction(self.model)

    def grounds(self) -> Iterator[Text]:
        """A list of many conditions says little more than that the lines make sense."""
        needed = self.requirements
        is_short = len(needed) <= MAX_CONDITIONS and all(width(c) < PAGE.room / 3 for c in needed)
        rest = needed if is_short else ["every inverse, quotient and root above exists"]
        stated = () if self.name else self._given  # at the head of the page, and with its result
        return pages.grounds(self, [*(h for h in self.hypotheses if h not in stated), *rest])

    def document(self) -> Document:
        notes = [*self.grounds(), *self._shapes(), *pages.glossary(self.blocks, set())]
        return pages.page(self, self.preamble(), notes)

    def as_json(self) -> dict[str, Any]:
        return pages.as_json(self, self._shapes())

    def _shapes(self) -> Iterator[Text]:
        sides = (side for step in self.steps for side in step.relation.sides)
        own = [x for x in t.walk(*sides) if isinstance(x, m.Matrix) and x.name.base not in "Xyβσ"]
        if own:
            yield (
                Strong("Shapes:"),
                " ",
                listed((x, f" is {written_shape(shape(x))}") for x in own),
                ".",
            )


def _assumed(hypothesis: Relation) -> set[Assumption]:
    match hypothesis:
        case Relation(operator="∼"):
            return {Assumption.NORMAL}
        case Relation(t.Moment("Var")):
            return {Assumption.STATED_COVARIANCE}
        case Relation(t.Moment("E")):
            return {Assumption.STATED_MEAN}
    return set()


def is_definition(relation: Relation) -> bool:
    return isinstance(relation.left, Named) and relation.left.value == relation.right


def introduction(model: Model) -> list[Block]:
    """Of a model with weights or instruments, only what is fitted is described."""
    formula = model.parsed
    linear = linear_model(replace(model, weights=None, formula=model.formula.partition("|")[0]))
    design = linear.design
    line = Relation(linear.response, "=", linear.true_mean + linear.error)
    fixed = (" is fixed, has ", t.N, " rows and ", linear.k, " columns, and has full column rank")
    ones = ". One of its columns is all ones" if formula.intercept else ""
    columns = "" if formula.dot else (". Its columns are ", listed(formula.row(formula.regressors)))
    return [Paragraph(("The model is ", line, ", where ", design, fixed, columns or ones, "."))]


def population_model(claim: MatrixClaim, steps: Sequence[Step]) -> list[Block]:
    """Of a claim with a limit. Only what the steps take for exogenous is said to be so."""
    linear, population = claim.model, claim.setting.population
    assert population
    parts = t.walk(*(side for step in steps for side in step.relation.sides))
    means = (part.operands[0] for part in parts if isinstance(part, t.Moment))
    rows = t.walk(*filter(claim.setting.is_random, means), stop=Named)
    used = {
        *t.walk(
            *(
                each
                for each in rows
                if isinstance(each, Named) and not claim.setting.is_random(each)
            )
        )
    }
    known: dict[tuple[Term, ...], list[Text]] = {g: ["mean zero"] for g in population.mean_given}
    for group, variance in population.variance_given:
        known.setdefault(group, []).append(("variance ", variance))
    is_leap = any(step.leap for step in steps)
    errors = (
        (" The errors have ", listed(said), (", given ", listed(group)) if group else "", ".")
        for group, said in known.items()
        if is_leap or not group or used.intersection(group)
    )
    line = Relation(linear.response, "=", linear.true_mean + linear.error)
    draws = (t.N, " rows are independent draws from one population, with finite moments.")
    return [Paragraph(("The model is ", line, ". Its ", draws, *errors))]


def _with_symbols(term: Term) -> Term:
    def opaque(part: Term) -> Term | None:
        is_row = isinstance(part, Named) and (part.args or getattr(part, "without", None))
        if not (is_row or isinstance(part, t.Moment | t.Derivative | t.Sum)):
            return None
        name = Name(unicode(part))
        return t.Symbol(name) if is_scalar(part) else m.Matrix(name, *shape(part))

    return t.rewrite(term, opaque)
