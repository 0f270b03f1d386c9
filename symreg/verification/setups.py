"""The setup of an exercise: a model, and what the hypotheses make of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from operator import itemgetter

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.problem import Problem
from symreg.kernel.ring import MAX_WORK
from symreg.kernel.ruling import Ruling
from symreg.kernel.setting import Setting
from symreg.model.population import in_population
from symreg.model.process import SIGMA
from symreg.model.regression import Regression
from symreg.names.vocabulary import Reading
from symreg.notation.reader import new_draws
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text
from symreg.verification.building import SettingBuilder
from symreg.verification.decision import decide
from symreg.verification.description import description, is_population_moment
from symreg.verification.equations import Equations, is_of_one_row
from symreg.verification.moments import ErrorMoments, cross_moments
from symreg.verification.premises import with_definitions
from symreg.verification.refusals import (
    refuse_forced_constants,
    refuse_other_conditions,
    refuse_partial_conditions,
    refuse_restrictions,
)


@dataclass(frozen=True, eq=False)
class Setup:
    """`setting` and `hypotheses` are what the kernel is given, for terms that are interpreted.

    `equations` are in force unless the fitted model is the true one and has no endogenous variable.
    """

    regression: Regression
    setting: Setting
    hypotheses: tuple[t.Relation, ...] = ()
    equations: Equations | None = None
    moments: ErrorMoments = ErrorMoments()  # noqa: RUF009

    @staticmethod
    def of(regression: Regression, reading: Reading) -> Setup:
        """That of some formulas, which may condition only on what it makes exogenous."""
        conditioned = frozenset().union(*reading.conditioned.given)
        setup = build(regression, reading.hypotheses, conditioned)
        if conditions := reading.conditioned.sources:
            links = [link for item in reading.items if isinstance(item, tuple) for link in item]
            terms = [side for link in (*links, *reading.definitions) for side in link.sides]
            terms += [t.Moment("E", (x.left,), True) for x in links if x.operator == "∼"]
            terms += [item for item in reading.items if isinstance(item, t.Term)]
            regressors = t.sequences(*regression.regressors)
            refuse_other_conditions(conditions, terms, setup.setting, regressors)
        return setup

    def decide(
        self,
        claim: t.Relation,
        *,
        refute: bool = True,
        expected: bool | None = None,
        work: int = MAX_WORK,
    ) -> Ruling:
        problem = self.problem(claim)
        # Whether eᵢ = 0 is meant of a row with no index too is not known, so no such row refutes.
        indexed = (each for each in self.hypotheses if len(each.free - {t.UNIT}) == 1)
        refute &= t.UNIT not in claim.free or all(map(_for_one_row, indexed))
        return decide(
            problem.claim, self.setting, problem.given, refute=refute, expected=expected, work=work
        )

    def problem(self, claim: t.Relation) -> Problem:
        """The claim and its hypotheses, as the kernel is given them."""
        if claim.operator in ("∈", "⊥"):
            raise SymregError(f"{unicode(claim)} can be a hypothesis, but not a claim")
        refuse_restrictions(self.hypotheses, self.hypotheses, claim.free)
        leaves_out = claim.free and any(
            getattr(p, "without", None) for p in t.walk(*claim.sides, stop=t.Sum)
        )
        sizes = [t.Relation(t.N, ">", t.ONE)] if leaves_out else []  # a fit to no rows is no fit
        claim = claim.map(self.interpret)
        claim, given = with_definitions(claim, [*self._hypotheses_for(claim), *sizes], self.setting)
        return Problem(claim, self.setting, given)

    def interpret(self, term: t.Term) -> t.Term:
        """With the true equations put in, and the error as a sequence of its own."""
        if self._changes_new_points and new_draws(term):
            raise SymregError("this setup does not say what a new observation is")
        if self.equations:
            term = self.equations.expand(self.equations.with_error(term))
        return in_population(term, self.setting.endogenous)

    def description(self, *terms: t.Term) -> list[Text]:
        """Sentences that give the setup, as far as these terms depend on it."""
        process, interpreted = self.regression.process, list(map(self.interpret, terms))
        return description(process, self.setting, self.equations, self.moments, interpreted)

    def zero_by_default(self, links: Sequence[t.Relation], reading: Reading) -> list[t.Term]:
        """The written moments, such as Cov(x, u), that vanish although no hypothesis says so."""
        equations, given = Equations(self.regression.process, {}), reading.hypotheses

        def moments(relations: Sequence[t.Relation]) -> list[t.Moment]:
            parts = t.walk(*(side for each in relations for side in each.sides), stop=t.Moment)
            found = (part for part in parts if isinstance(part, t.Moment))
            return [m for m in found if cross_moments(equations.with_error(m), equations.error)]

        def is_stated(moment: t.Moment) -> bool:
            variables = t.sequences(moment)
            alike = (each for each in stated if t.sequences(each) == variables)
            return (
                any(each.conditional >= moment.conditional for each in alike)
                or variables <= conditioned
                or (moment.kind == "Cov" and any(variables <= each for each in independent))
            )

        stated = moments([*reading.definitions, *given])
        independent = [t.sequences(*each.sides) for each in given if each.operator == "⊥"]
        has_mean = any(x.conditional for x in stated) or any(x.operator == "∼" for x in given)
        conditioned = self._conditioned(reading) if has_mean else frozenset()
        unstated = (moment for moment in moments(links) if not is_stated(moment))
        zeros = (t.Relation(moment, "=", t.ZERO) for moment in unstated)
        return [zero.left for zero in zeros if self.decide(zero, refute=False).status == "proved"]

    def is_held_at_zero(self, spread: t.Moment) -> bool:
        """Whether a variance or a covariance is 0 only because an operand is fixed."""
        operands = map(self.interpret, spread.operands)
        is_fixed = any(t.sequences(x) and not self.setting.is_random(x) for x in operands)
        zero = t.Relation(spread, "=", t.ZERO)
        return is_fixed and self.decide(zero, refute=False).status == "proved"

    def _conditioned(self, reading: Reading) -> frozenset[t.Name]:
        """The error's own variables, and those after the bars of the hypotheses."""
        own = t.sequences(self.regression.error)
        regressors = t.sequences(*self.regression.regressors)
        return frozenset().union(*(own | (x or regressors) for x in reading.conditioned.given))

    @property
    def has_usual_errors(self) -> bool:
        """Whether the model's word for them, such as iid, still describes the errors."""
        return self.moments == ErrorMoments() and self.setting.law == self.regression.setting.law

    @property
    def _changes_new_points(self) -> bool:
        moments = self.moments
        varying = any(each is not None and each.free for each in (moments.mean, moments.variance))
        return varying or self.equations is not None

    def _hypotheses_for(self, claim: t.Relation) -> Iterator[t.Relation]:
        """What holds for every observation holds in the population, if the claim looks there."""
        sides = [side for each in (claim, *self.hypotheses) for side in each.sides]
        parts = list(t.walk(*sides)) if self.hypotheses or self.moments.variance else []
        population = any(isinstance(part, t.Limit) or is_population_moment(part) for part in parts)
        population |= t.UNIT in claim.free  # a claim with no index is about any row of it
        for hypothesis in (*self.hypotheses, *self._tie(parts)):
            # E[xᵢ] = μ is about the population too, and Var(xᵢ) = q can be about nothing else.
            if population or any(map(_is_spread, t.walk(*hypothesis.sides))):
                everything = t.sequences(*hypothesis.sides) - self.setting.random
                hypothesis = hypothesis.map(partial(in_population, variables=everything))
            if (row := _for_one_row(hypothesis)) is None:
                yield hypothesis
                continue
            general = hypothesis.operator == "=" and len(t.sequences(*row.sides)) > 1
            yield row.map(itemgetter(t.fresh_index(*claim.sides))) if general else hypothesis
            if population:
                yield row

    def _tie(self, parts: Sequence[t.Term]) -> list[t.Relation]:
        """After Var(uᵢ) = τ², a σ that is still written is that τ."""
        usual, stated = self.regression.setting.variance, self.moments.variance
        if stated is None:
            return []
        (scale,) = (p for p in t.walk(usual) if getattr(p, "name", None) == SIGMA.name)

        def has_scale(terms: Sequence[t.Term]) -> bool:
            alike = (part for part in terms if type(part) is type(scale))
            return any(getattr(part, "name", None) == SIGMA.name for part in alike)

        if has_scale(list(t.walk(stated))) or not has_scale(parts):
            return []
        if stated.free and not scale.free:
            return []
        return [t.Relation(usual, "=", stated).map(lambda side: side[t.Index("i")])]


def _is_spread(term: t.Term) -> bool:
    return isinstance(term, t.Moment) and term.kind == "Var"


def _for_one_row(hypothesis: t.Relation) -> t.Relation | None:
    """Unindexed, if it is a relation between the variables of one observation."""
    if len(hypothesis.free) != 1 or t.UNIT in hypothesis.free:
        return None
    row = hypothesis.map(lambda side: t.substitute(side, dict.fromkeys(hypothesis.free, t.UNIT)))
    return row if all(map(is_of_one_row, row.sides)) else None


@lru_cache(maxsize=256)
def build(
    regression: Regression,
    given: tuple[t.Relation, ...] = (),
    conditioned: frozenset[t.Name] = frozenset(),
) -> Setup:
    """`conditioned` are the variables after a bar in the hypotheses."""
    if not (given or regression.formula.instruments):
        return Setup(regression, regression.setting)
    refuse_partial_conditions(given)
    built = SettingBuilder(regression, given, conditioned).build()
    refuse_forced_constants(built.hypotheses, built.setting)
    return Setup(regression, *built)
