"""A claim about a distribution, reduced by a theorem to relations between moments."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from symreg.kernel import terms as t
from symreg.kernel import theorems
from symreg.kernel.problem import Problem
from symreg.kernel.proof import Searches
from symreg.kernel.setting import Setting
from symreg.kernel.theorems import Theorem

_NUMERATOR = "the statistic without the independent χ² variable that divides it"


@dataclass(frozen=True)
class Reduction:
    """Once the `premises` are proved, the claim implies each of the `consequences`.

    If they are `sufficient`, then together they imply the claim too.
    """

    theorems: tuple[Theorem, ...]
    premises: Sequence[t.Relation]
    consequences: Sequence[t.Relation]
    sufficient: bool = True


def reductions(problem: Problem, searches: Searches) -> Iterator[Reduction]:
    statistic, law, setting = problem.claim.left, problem.claim.right, problem.setting
    assert isinstance(law, t.Distribution)
    if problem.claim.operator == "→d":
        if law.family == "normal":
            yield _normal_limit(statistic, *law.parameters)
        return
    moments = _moments(statistic, law)
    if setting.law == "normal":
        degree = noise_degree(statistic, setting)
        forms = _QuadraticForms(problem)
        if law.family == "normal" and degree <= 1:
            yield Reduction((theorems.NORMAL_COMBINATION,), (), moments[:2])
        elif law.family == "chi-squared" and degree <= 2 and forms.cover(statistic):
            yield Reduction((theorems.COCHRAN,), forms.chi_squared(statistic), moments[:1])
        elif degree > 2:
            for numerator, denominator in searches.ratios(problem):
                yield from _ratio(forms, statistic, law, numerator, denominator)
    yield Reduction((), (), moments, sufficient=False)


def noise_degree(term: t.Term, setting: Setting) -> float:
    """A bound on its degree in the errors, or infinity if it is not written as a polynomial."""

    @cache
    def degree(part: t.Term) -> float:
        if setting.observed_at(part) is not None:
            return 1
        match part:
            case t.Moment() | t.Limit():
                return 0
            case t.Element(name):
                return math.inf if name in setting.random | setting.endogenous else 0
            case t.Add() | t.Neg() | t.Named() | t.Sum():
                return max(map(degree, part.children))
            case t.Mul(factors):
                return sum(map(degree, factors))
            case t.Div(top, bottom) if not degree(bottom):
                return degree(top)
            case t.Pow(base, t.Number(power)) if power and power == int(power):
                return degree(base) * int(power)
        return math.inf if any(map(degree, part.children)) else 0

    return degree(term)


def _normal_limit(statistic: t.Term, mean: t.Term, variance: t.Term) -> Reduction:
    limits = (
        _equal(t.Limit("plim", statistic / t.Call("sqrt", t.N)), t.ZERO),
        _equal(t.Limit("mean", statistic), mean),
        _equal(t.Limit("variance", statistic), variance),
    )
    return Reduction((theorems.DELTA_METHOD,), (), limits)


def _moments(statistic: t.Term, law: t.Distribution) -> list[t.Relation]:
    """What the law says of the first moments. One that it makes infinite fails if it is finite."""
    mean, variance = _mean(statistic), _covariance(statistic)
    match law.family, law.parameters:
        case "normal", (centre, spread):
            third, fourth = (_mean((statistic - centre) ** k) for k in (3, 4))
            pairs = [(mean, centre), (variance, spread), (third, t.ZERO), (fourth, 3 * spread**2)]
        case "chi-squared", (df,):
            pairs = [(mean, df), (variance, 2 * df), (_mean((statistic - df) ** 3), 8 * df)]
        case "t", (df,):
            pairs = [(mean, t.ZERO), ((df - 2) * variance, df)]
        case _, (_, df):
            pairs = [((df - 2) * mean, df)]
    return [_equal(*pair) for pair in pairs]


def _ratio(
    forms: _QuadraticForms, statistic: t.Term, law: t.Distribution, top: t.Term, bottom: t.Term
) -> Iterator[Reduction]:
    """The statistic as top/√(bottom/d) or top/(bottom/d), with bottom χ² and independent of top.

    Such a ratio has finite moments only below an order that the mean of `bottom` sets. So no other
    d will do, and no normal or χ² law. With the right d, the law of the ratio determines top's.
    """
    degree = noise_degree(top, forms.setting)
    if degree > 2 or noise_degree(bottom, forms.setting) > 2:
        return
    if not forms.cover(bottom) or (degree == 2 and not forms.cover(top)):
        return
    family, df = "F" if degree == 2 else "t", degrees_of_freedom(law)
    z = t.Named(t.Name("Z"), top, gloss=_NUMERATOR)
    q = t.Named(t.Name("Q"), bottom, gloss="the χ² variable in its denominator")
    scale = bottom / df if family == "F" else t.Call("sqrt", bottom / df)
    premises = [_equal(statistic, z / scale), *forms.chi_squared(q), *forms.independent(z, q)]
    if law.family != family:
        # A t variable is symmetric. A normal numerator takes both signs, as no F variable does.
        telling = _mean(z) if law.family == "t" else _covariance(z)
        if (law.family, family) != ("F", "F"):
            yield Reduction((theorems.COCHRAN,), premises, [_equal(telling, t.ZERO)], False)
    elif family == "t":
        moments = [_equal(_mean(q), df), _equal(_mean(z), t.ZERO), _equal(_covariance(z), t.ONE)]
        cited = (theorems.NORMAL_COMBINATION, theorems.COCHRAN, theorems.STUDENT)
        yield Reduction(cited, premises, moments)
    else:
        first = law.parameters[0]
        moments = [_equal(_mean(q), df), _equal(_mean(z), t.ONE)]
        cited = (theorems.COCHRAN, theorems.FISHER)  # type: ignore[assignment]
        yield Reduction(cited, [*premises, *forms.chi_squared(first * z)], moments)
        yield Reduction(
            cited[:1], premises, [*moments, _equal(first * _covariance(z), 2 * t.ONE)], False
        )


def degrees_of_freedom(law: t.Distribution) -> t.Term:
    """Of the denominator of a t or F variable, and 1 for any other."""
    return law.parameters[-1] if law.family in ("t", "F") else t.ONE


class _QuadraticForms:
    """Polynomials Q = u'Au + b'u + c in independent normal errors u, with variances v.

    Cov(Q, uᵢ) is vᵢbᵢ and Cov(Q, uᵢuⱼ) is 2vᵢAᵢⱼvⱼ, so what is said of A and b is said in moments.
    """

    def __init__(self, problem: Problem) -> None:
        self.setting = setting = problem.setting
        taken = [side for each in (problem.claim, *problem.given) for side in each.sides]
        self.i = t.fresh_index(*taken)
        self.j = t.fresh_index(*taken, self.i)
        self.k = t.fresh_index(*taken, self.i, self.j)
        self.noise = setting.response - setting.mean

    def cover(self, form: t.Term) -> bool:
        """Whether it is a function of the sample's errors alone, and those are independent."""
        return self.setting.covariance is None and t.UNIT not in form.free

    def chi_squared(self, form: t.Term) -> list[t.Relation]:
        """b = 0, A is a projection once the errors are standardised, and c = 0."""
        i, j, k = self.i, self.j, self.k
        squared = self._contract(self._entry(form, i, k) * self._entry(form, k, j))
        return [
            _equal(_covariance(form, self.noise[i]), t.ZERO),
            _equal(squared, 2 * self._entry(form, i, j)),
            _equal(self._contract(self._entry(form, k, k)), 2 * _mean(form)),
        ]

    def independent(self, other: t.Term, form: t.Term) -> list[t.Relation]:
        """Craig's condition, for a form whose b is 0: its A annihilates the other's A and b."""
        i, j, k = self.i, self.j, self.k
        rows = [_covariance(other, self.noise[k])]
        if noise_degree(other, self.setting) > 1:
            rows.append(self._entry(other, i, k))
        return [_equal(self._contract(row * self._entry(form, k, j)), t.ZERO) for row in rows]

    def _entry(self, form: t.Term, i: t.Index, j: t.Index) -> t.Term:
        """As a name, so that the library keeps it from one premise to the next."""
        return t.Named(t.Name("A"), _covariance(form, self.noise[i] * self.noise[j]), (i, j))

    def _contract(self, term: t.Term) -> t.Term:
        return t.Sum(self.k, term / self.setting.variance[self.k])


def _mean(term: t.Term) -> t.Term:
    return t.Moment("E", (term,), t.UNIT in term.free)


def _covariance(*terms: t.Term) -> t.Term:
    drawn = any(t.UNIT in term.free for term in terms)
    return t.Moment("Cov" if terms[1:] else "Var", terms, drawn)


def _equal(left: t.Term, right: t.Term) -> t.Relation:
    return t.Relation(left, "=", right)
