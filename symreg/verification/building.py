"""From a model and its hypotheses to the setting in which the kernel judges claims."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.setting import Assumption, Setting
from symreg.model.population import in_population
from symreg.model.regression import Regression
from symreg.notation.unicode import unicode
from symreg.verification import kinds
from symreg.verification.equations import Equations, regressors, structural
from symreg.verification.moments import ErrorMoments, MomentReader, cross_moments
from symreg.verification.refusals import refuse_restrictions


class Built(NamedTuple):
    setting: Setting
    hypotheses: tuple[t.Relation, ...]  # those that are left for the kernel
    equations: Equations | None
    moments: ErrorMoments


class SettingBuilder:
    """Each step takes the hypotheses that it understands out of `left`."""

    def __init__(
        self, regression: Regression, given: Sequence[t.Relation], conditioned: frozenset[t.Name]
    ) -> None:
        self.process = regression.process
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

    def build(self) -> Built:
        stated = list(self.left)
        values = self._take_equations()
        moments = self._take_moments(values.get(self.response))
        self._find_endogenous()
        self._follow_equations()
        binary, independent = self._take_kinds()
        taken = [each for each in stated if each not in self.left]
        refuse_restrictions([each for each in self.left if not _is_apart(each)], taken)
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
            return Built(setting, tuple(self.left.values()), None, moments)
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
        return Built(setting, drawn, equations, moments)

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
        correlated = t.sequences(*self._correlations())
        for variable, value in list(values.items()):
            is_tied = everything.involves_error(value) or t.sequences(variable, value) & correlated
            if t.sequences(variable) <= self.exogenous and not is_tied:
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

    def _correlations(self) -> list[t.Moment]:
        """The moments that join a variable to the error, and are not stated to be zero."""
        found = []
        for hypothesis in self.left:
            says_zero = hypothesis.operator == "=" and t.ZERO in hypothesis.sides
            for side in hypothesis.sides:
                if not (says_zero and isinstance(side, t.Moment | t.Div | t.Named)):
                    found += cross_moments(side, self.error)
        return found

    def _find_endogenous(self) -> None:
        """Those that may covary with the error, and others that are stated to be random."""
        equations = Equations(self.process, {self.response: self._default, **self.equations.values})

        def variables(moment: t.Term) -> frozenset[t.Name]:
            return t.sequences(equations.expand(moment)) - {self.error.name}

        for moment in self._correlations():
            self.endogenous |= variables(moment) - self.exogenous or variables(moment)
        for part in t.walk(*(side for each in self.left for side in each.sides), stop=t.Moment):
            if not isinstance(part, t.Moment) or part.is_of_sample:
                continue
            is_indexed = in_population(part, t.sequences(part)) != part
            if is_indexed or (part.kind == "Var" and isinstance(part.operands[0], t.Element)):
                self.endogenous |= variables(part) - self.exogenous

    def _follow_equations(self) -> None:
        """If x is endogenous, then so is the v of xᵢ = zᵢ + vᵢ: it cannot be held fixed."""
        values = {x: value for x, value in self.equations.values.items() if x != self.response}
        ties = [(t.sequences(x), t.sequences(value)) for x, value in values.items()]
        for equation in (each for each in self.left if each.operator == "=" and each.free):
            if not any(side.has_moments for side in equation.sides):
                ties.append((t.sequences(*equation.sides),) * 2)
        reached = self.endogenous | (self.usual.endogenous - self.conditioned)
        for sources, targets in ties * len(ties):  # each round follows one more link
            if sources & reached:
                reached |= targets - self.exogenous
        self.endogenous |= reached - t.sequences(self.response, self.error, *values)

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


def _is_apart(hypothesis: t.Relation) -> bool:
    """Whether it is i ≠ j, which is how a covariance is stated off the diagonal."""
    return hypothesis.operator == "!=" and all(type(side) is t.Index for side in hypothesis.sides)
