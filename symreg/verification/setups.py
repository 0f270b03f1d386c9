"""The setup of an exercise: a model, and what the hypotheses make of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.ring import MAX_WORK
from symreg.kernel.ruling import Ruling
from symreg.kernel.setting import Assumption, Setting
from symreg.model.process import SIGMA
from symreg.model.regression import Regression
from symreg.names.vocabulary import Reading
from symreg.notation.reader import new_draws
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text
from symreg.search.decision import decide
from symreg.verification import kinds
from symreg.verification.description import description, is_population_moment
from symreg.verification.equations import Equations, is_of_one_row, regressors, structural
from symreg.verification.moments import ErrorMoments, MomentReader, cross_moments, in_population
from symreg.verification.premises import with_definitions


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
        if reading.conditioned.sources:
            setup._check_conditions(reading)
        return setup

    def _check_conditions(self, reading: Reading) -> None:
        """The sample's moments hold everything fixed anyway, but the population's do not."""
        links = [link for item in reading.items if isinstance(item, tuple) for link in item]
        terms = [item for item in reading.items if isinstance(item, t.Term)]
        parts = t.walk(*terms, *(side for link in links for side in link.sides))
        if not any(isinstance(part, t.Moment) and t.UNIT in part.free for part in parts):
            return
        exogenous = self.setting.exogenous - self.setting.positive
        if any(
            names and names - self.setting.positive != exogenous
            for names in reading.conditioned.sources
        ):
            listed = ", ".join(sorted(unicode(t.Element(name, t.UNIT)) for name in exogenous))
            raise SymregError(
                f"condition on all of the exogenous variables ({listed}) and no others, "
                "or write X for them"
            )

    def decide(self, claim: t.Relation, *, refute: bool = True, work: int = MAX_WORK) -> Ruling:
        if claim.operator in ("∈", "⊥"):
            raise SymregError(f"{unicode(claim)} can be a hypothesis, but not a claim")
        _refuse_restrictions(self.hypotheses, claim)
        claim = claim.map(self.interpret)
        claim, given = with_definitions(claim, list(self._hypotheses_for(claim)), self.setting)
        return decide(claim, self.setting, given, refute=refute, work=work)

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

    def zero_by_default(
        self, links: Sequence[t.Relation], given: Sequence[t.Relation]
    ) -> list[t.Term]:
        """The written moments, such as Cov(x, u), that vanish although no hypothesis says so."""
        equations = Equations(self.regression.process, {})

        def moments(relations: Sequence[t.Relation]) -> list[t.Moment]:
            parts = t.walk(*(side for each in relations for side in each.sides), stop=t.Moment)
            found = (part for part in parts if isinstance(part, t.Moment))
            return [m for m in found if cross_moments(equations.with_error(m), equations.error)]

        stated = [t.sequences(moment) for moment in moments(given)]
        unstated = (moment for moment in moments(links) if t.sequences(moment) not in stated)
        zeros = (t.Relation(moment, "=", t.ZERO) for moment in unstated)
        return [zero.left for zero in zeros if self.decide(zero, refute=False).status == "proved"]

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
        for hypothesis in (*self.hypotheses, *self._tie(parts)):
            if population:  # E[xᵢ] = μ is about the population too
                everything = t.sequences(*hypothesis.sides) - self.setting.random
                hypothesis = hypothesis.map(lambda side: in_population(side, everything))  # noqa: B023
            if (row := _for_one_row(hypothesis)) is None:
                yield hypothesis
                continue
            general = hypothesis.operator == "=" and len(t.sequences(*row.sides)) > 1
            index = t.fresh_index(*claim.sides)
            yield row.map(lambda side: side[index]) if general else hypothesis  # noqa: B023
            if population:
                yield row

    def _tie(self, parts: Sequence[t.Term]) -> list[t.Relation]:
        """After Var(uᵢ) = τ², a σ that is still written is that τ."""
        usual, stated = self.regression.setting.variance, self.moments.variance
        (scale,) = (p for p in t.walk(usual) if getattr(p, "name", None) == SIGMA.name)

        def has_scale(terms: Sequence[t.Term]) -> bool:
            return any(type(p) is type(scale) and p.name == SIGMA.name for p in terms)  # type: ignore[attr-defined]

        if stated is None or has_scale(list(t.walk(stated))) or not has_scale(parts):
            return []
        if stated.free and not scale.free:
            return []
        return [t.Relation(usual, "=", stated).map(lambda side: side[t.Index("i")])]


def _refuse_restrictions(hypotheses: Sequence[t.Relation], claim: t.Relation) -> None:
    """Beside cᵢ = 0, the hypothesis i ≠ 1 seems to say for which i that holds, and does not."""
    about_data = [each for each in hypotheses if t.sequences(*each.sides)]
    for restriction in (each for each in hypotheses if each not in about_data):
        for hypothesis in (
            each for each in about_data if each.free & restriction.free - claim.free
        ):
            raise SymregError(
                f"{unicode(hypothesis)} would hold for every index, whatever "
                f"{unicode(restriction)} says: restrict the sums in the claim instead"
            )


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
    return _Builder(regression, given, conditioned).setup()


class _Builder:
    """Each step takes the hypotheses that it understands out of `left`."""

    def __init__(
        self, regression: Regression, given: Sequence[t.Relation], conditioned: frozenset[t.Name]
    ) -> None:
        self.regression, self.process = regression, regression.process
        self.response, self.usual = self.process.formula.response, self.process.setting
        self.equations = Equations(self.process, {})
        self.error = self.equations.error
        self.is_normal = any(hypothesis.operator == "∼" for hypothesis in given)
        given = [part for each in given for part in kinds.as_moments(each, self.process)]
        # Each hypothesis with the error as a variable, and as it was written.
        self.left = {each.map(self.equations.with_error): each for each in given}
        self.exogenous = self.usual.exogenous | conditioned
        self.endogenous = self.usual.endogenous - conditioned
        self.conditioned = conditioned

    def setup(self) -> Setup:
        values = self._take_equations()
        moments = self._take_moments(values.get(self.response))
        self._find_endogenous()
        binary, independent = self._take_kinds()
        names_error = any(self.error.name in first | second for first, second in independent)
        needed = values or self.endogenous or names_error
        mean, variance = moments.mean or t.ZERO, moments.variance or self.usual.variance
        setting = replace(
            self._with_moments(moments),
            conditioned=self.exogenous - self.endogenous,
            endogenous=self.endogenous,
            binary=binary,
            independent=independent,
        )
        if not needed:
            line = t.add([self.process.line, mean])
            setting = replace(setting, mean=line, variance=variance)
            same = replace(setting, conditioned=self.usual.conditioned) == self.usual
            setting = self.usual if same and not self.conditioned else setting
            return Setup(self.regression, setting, tuple(self.left.values()), None, moments)
        equations = Equations(self.process, {self.response: self._default, **self.equations.values})
        mean, variance = map(equations.expand, (mean, variance))
        covariance = setting.covariance and equations.expand(setting.covariance)
        if t.sequences(mean, variance) & (self.endogenous | {self.error.name}):
            raise SymregError("the errors' stated moments can depend only on exogenous variables")
        setting = replace(
            setting, response=self.error, mean=mean, variance=variance, covariance=covariance
        )
        hypotheses = (each.map(equations.expand) for each in self.left)
        drawn = tuple(h.map(lambda side: in_population(side, self.endogenous)) for h in hypotheses)
        return Setup(self.regression, setting, drawn, equations, moments)

    @property
    def _default(self) -> t.Term:
        return self.process.line + self.error

    def _take_equations(self) -> dict[t.Term, t.Term]:
        """The true equation, and those of the regressors that are not exogenous."""
        formula = self.process.formula
        columns = sorted(t.sequences(*formula.regressors, *formula.exogenous.terms))
        variables = [self.response, *(t.Element(name, t.UNIT) for name in columns)]
        found = {h: pair for h in self.left if (pair := structural(h, variables, self.error))}
        values = dict(reversed(found.values()))  # the first equation of each variable
        everything = Equations(self.process, {self.response: self._default, **values})
        true = values.get(self.response)
        random = t.sequences(true or t.ZERO) & self.usual.random
        if true is not None and not random and everything.involves_error(true):
            self._make_exogenous(regressors(true, everything), everything)
        else:
            values.pop(self.response, None)
            self._refuse_other_equations()
        everything = Equations(self.process, {self.response: self._default, **values})
        for variable, value in list(values.items()):
            if t.sequences(variable) <= self.exogenous and not everything.involves_error(value):
                del values[variable]  # it stays a variable, of which the equation is a hypothesis
        self.exogenous -= t.sequences(*values)
        self.endogenous -= t.sequences(*values)
        self.equations = Equations(self.process, values)
        for hypothesis, (variable, value) in found.items():
            if values.get(variable) == value:
                self.left.pop(hypothesis, None)
        return values

    def _make_exogenous(self, variables: Sequence[t.Term], equations: Equations) -> None:
        formula, names = self.process.formula, frozenset[t.Name]()
        for variable in (each for each in variables if not equations.involves_error(each)):
            if isinstance(variable, t.Named) and len(t.sequences(variable)) > 1:
                raise SymregError(
                    f"{unicode(variable)} is a regressor of the true equation, so it cannot be "
                    "defined by several others: solve its equation for one of those"
                )
            names |= t.sequences(variable)
        instruments = t.sequences(*formula.exogenous.terms) if formula.instruments else set()
        scales = t.sequences(self.usual.variance)
        self.exogenous = (names - self.endogenous) | instruments | scales | self.conditioned

    def _refuse_other_equations(self) -> None:
        """yᵢ = ρ yᵢ₋₁ + uᵢ would only force ρ yᵢ₋₁ to be the line, which nobody means."""
        for hypothesis in (each for each in self.left if each.operator == "="):
            at = t.position_in(hypothesis.left, self.response)
            if at is not None and at.free and self.error.name in t.sequences(hypothesis.right):
                raise SymregError(
                    f"{unicode(hypothesis)} cannot be the true equation, which gives the response "
                    "from other variables of the same observation"
                )

    def _take_moments(self, true: t.Term | None) -> ErrorMoments:
        line = t.substitute(true, {self.error: t.ZERO}) if true else self.process.line
        reader = MomentReader(self.error, self.response, line, self.usual.variance)
        for hypothesis in reader.take(list(self.left)):
            del self.left[hypothesis]
        stated = reader.stated
        return ErrorMoments(
            None if stated.mean in (t.ZERO, t.Add((line, -line))) else stated.mean,
            None if stated.variance == self.usual.variance else stated.variance,
            None if stated.covariance == t.ZERO else stated.covariance,
        )

    def _with_moments(self, moments: ErrorMoments) -> Setting:
        """Each stated moment replaces its own default, and no other."""
        setting = replace(self.usual, covariance=moments.covariance)
        if moments.mean is not None:
            setting = replace(setting, mean_assumption=Assumption.STATED_MEAN)
        if moments.variance is not None:
            setting = replace(setting, variance_assumption=Assumption.STATED_VARIANCE)
            if moments.variance.free and setting.law == "identical":
                setting = replace(setting, law="independent")
        return replace(setting, law="normal") if self.is_normal else setting

    def _find_endogenous(self) -> None:
        """A variable is random in the sample if it may covary with the error, or if a moment of
        one of its observations is stated."""
        equations = Equations(self.process, {self.response: self._default, **self.equations.values})

        def variables(moment: t.Term) -> frozenset[t.Name]:
            return t.sequences(equations.expand(moment)) - {self.error.name}

        for hypothesis in self.left:
            says_zero = hypothesis.operator == "=" and t.ZERO in hypothesis.sides
            for side in hypothesis.sides:
                alone = isinstance(side, t.Moment | t.Div | t.Named)
                for moment in [] if says_zero and alone else cross_moments(side, self.error):
                    self.endogenous |= variables(moment) - self.exogenous or variables(moment)
                observed = (
                    p for p in t.walk(side, stop=t.Moment) if isinstance(p, t.Moment) and p.free
                )
                for moment in observed:
                    if in_population(moment, t.sequences(moment)) != moment:
                        self.endogenous |= variables(moment) - self.exogenous

    def _take_kinds(self) -> tuple[frozenset[t.Name], tuple[kinds.Independence, ...]]:
        binary, independent = set(), []
        for hypothesis, written in list(self.left.items()):
            if hypothesis.operator == "⊥":
                independent += kinds.independence(hypothesis, self.equations)
            elif hypothesis.operator != "∈":
                continue
            elif name := kinds.binary(hypothesis, self.equations):
                binary.add(name)
            else:
                self.left[kinds.as_polynomial(hypothesis)] = kinds.as_polynomial(written)
            del self.left[hypothesis]
        return frozenset(binary), tuple(dict.fromkeys(independent))
