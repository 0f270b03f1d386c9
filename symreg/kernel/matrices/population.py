"""A claim with limits, reduced by a theorem to claims about the matrices of a population."""

from dataclasses import replace
from itertools import combinations_with_replacement

from symreg.kernel import terms as t
from symreg.kernel import theorems
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.laws import noise_degree
from symreg.kernel.matrices.limits import DRAW, Asymptotics
from symreg.kernel.matrices.problem import ConditionalMean, MatrixProblem, Population, letters
from symreg.kernel.matrices.shapes import shape
from symreg.kernel.ring import Undecided
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import N, Relation, Term


class LimitReduction:
    """The claim holds just if each of the `consequences` holds in every population."""

    def __init__(self, problem: MatrixProblem, population: Population) -> None:
        setting, claim = problem.setting, problem.claim
        if population.obstacle or claim.operator == "∼":
            raise Undecided(population.obstacle or "an exact law is not decided beside a limit")
        self._population = population
        self._setting = replace(setting, response=population.errors, population=None)
        self._limits = Asymptotics({setting.response: setting.mean + population.errors})
        self._names: dict[Term, Term] = {}
        self._given: list[Relation] = []
        for hypothesis in problem.given:
            self._assume(hypothesis.map(self._limits.constant))
        is_law = claim.operator == "→d"
        self.theorem = theorems.DELTA_METHOD if is_law else theorems.LARGE_NUMBERS
        self.consequences = _normal_limit(claim) if is_law else [claim]
        self.can_be_refuted = not setting.normal or _needs_two_moments(problem, population)

    def _assume(self, hypothesis: Relation) -> None:
        """A letter that is given as a limit is a name for it."""
        for letter, value in (hypothesis.map(self._named).sides[::step] for step in (-1, 1)):
            if (
                hypothesis.operator == "="
                and isinstance(letter, m.Matrix)
                and letter not in letters(value)
                and not value.free
            ):
                name = {letter: t.Named(letter.name, value)}
                self._names = {k: t.substitute(v, name) for k, v in self._names.items()} | name
                return
        self._given.append(hypothesis)

    def _named(self, term: Term) -> Term:
        return t.substitute(term, self._names)

    def finite(self, consequence: Relation) -> tuple[MatrixProblem, frozenset[Assumption]]:
        """The problem that decides it, and what that assumes of the errors.

        A proof has the errors' variances only where they can matter, so that it lists no more.
        """
        claim = consequence.map(self._limits.constant).map(self._named)
        given = [each.map(self._named) for each in (*self._given, *self._limits.conditions)]
        problem, used = MatrixProblem(claim, self._setting, tuple(given)), set()
        population = self._population
        if population.errors not in problem.parts:
            return problem, frozenset()
        errors, unit = population.errors, m.UnitVector(N, DRAW)
        squares = t.Sum(DRAW, t.Mul((m.Entry(errors, DRAW) ** 2, unit, m.Transpose(unit))))
        is_variance = isinstance(consequence.left, t.Limit) and consequence.left.kind == "variance"
        facts, means = [], []
        for group in population.mean_given:
            present = tuple(each for each in group if each in problem.parts)
            means.append(ConditionalMean(errors, present))
            facts += [_vanishes(m.Transpose(each) * errors) for each in (m.Ones(N), *present)]
            used.add(Assumption.ZERO_MEAN)
        for group, covariance in population.variance_given:
            present = tuple(e for e in group if e in {*problem.parts, *letters(covariance)})
            means.append(ConditionalMean(t.Mul((squares - covariance, m.Ones(N))), present))
            if is_variance or letters(covariance).intersection(problem.parts) - {N}:
                facts.append(Relation(m.Transpose(errors) * errors, "=", m.Trace(covariance)))
                if not any(isinstance(each, m.Matrix) for each in letters(covariance)):
                    used.add(Assumption.EQUAL_VARIANCE)
                for a, b in combinations_with_replacement(present, 2):
                    left, right = (t.Mul((m.Transpose(a), d, b)) for d in (squares, covariance))
                    facts.append(Relation(left, "=", right))
        return replace(problem, given=(*facts, *given), means=tuple(means)), frozenset(used)

    def as_written(self, condition: Relation) -> Relation:
        written = {self._named(value): term for value, term in self._limits.written.items()}
        return condition.map(
            lambda side: t.rewrite(side, lambda p: p if isinstance(p, t.Named) else written.get(p))
        )

    @property
    def conditions(self) -> list[Relation]:
        return [each.map(self._named) for each in self._limits.conditions]


def _needs_two_moments(problem: MatrixProblem, population: Population) -> bool:
    """Whether errors with the first two moments of normal ones give the same limits."""
    means = [part for part in problem.parts if isinstance(part, t.Moment | t.Sum)]
    data = {part for part in problem.parts if isinstance(part, m.Matrix) and part.rows == N}
    setting, is_law = problem.setting, problem.claim.operator == "→d"
    if not (means or is_law):
        return True
    factors: list[Term] = [
        t.Mul(mean.children * (1 if mean.fields[0] != "Var" else 2)) for mean in means
    ]
    factors += [problem.claim.left**2] if is_law else []
    return data <= {setting.response, *population.variance_given[0][0]} and all(
        noise_degree(each, setting) <= 2 for each in factors
    )


def _normal_limit(claim: Relation) -> list[Relation]:
    statistic, law = claim.sides
    if not (isinstance(law, t.Distribution) and law.family == "normal"):
        raise Undecided("of limit laws, only normal ones are decided")
    return [
        _vanishes(t.Limit("plim", statistic / t.Call("sqrt", N))),
        Relation(t.Limit("mean", statistic), "=", law.parameters[0]),
        Relation(t.Limit("variance", statistic), "=", law.parameters[1]),
    ]


def _vanishes(term: Term) -> Relation:
    return Relation(term, "=", m.Zero(*shape(term)))
