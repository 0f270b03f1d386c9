"""A claim about an exact law, reduced by a theorem to relations between moments and gradients."""

import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from symreg.kernel import terms as t
from symreg.kernel import theorems
from symreg.kernel.distributions import Reduction
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import MatrixProblem, MatrixSetting
from symreg.kernel.matrices.shapes import is_scalar, shape
from symreg.kernel.terms import Relation, Term


def reductions(problem: MatrixProblem) -> Iterator[Reduction]:
    statistic, law, setting = problem.claim.left, problem.claim.right, problem.setting
    assert isinstance(law, t.Distribution)
    moments, degree = _moments(statistic, law), noise_degree(statistic, setting)
    if setting.normal and law.family == "normal" and degree <= 1:
        yield Reduction((theorems.NORMAL_COMBINATION,), (), moments[:2])
    elif setting.normal and law.family == "chi-squared" and degree <= 2:
        form = _QuadraticForm(statistic, setting)
        standard = _equal(form.slope_squared, 4 * statistic)
        yield Reduction((theorems.COCHRAN,), (standard,), (moments[0], form.is_central))
    elif setting.normal and is_scalar(statistic):
        yield from _ratio(statistic, law, setting)
    yield Reduction((), (), moments, sufficient=False)


def noise_degree(term: Term, setting: MatrixSetting) -> float:
    """A bound on its degree in the errors, or infinity if it is not written as a polynomial."""

    @cache
    def degree(part: Term) -> float:
        if not setting.is_random(part):
            return 0
        match part:
            case m.Matrix():
                return 1
            case t.Add() | t.Neg() | t.Named() | t.Sum():
                return max(map(degree, part.children))
            case m.Transpose() | m.Trace() | m.Entry() | m.Blocks():
                return max(map(degree, part.children))
            case t.Mul(factors):
                return sum(map(degree, factors))
            case t.Div(top, bottom) if not degree(bottom):
                return degree(top)
            case t.Pow(m.Norm(base), power) | t.Pow(base, power) if m.as_rational(power) == 2:
                return 2 * degree(base)
        return math.inf

    return degree(term)


def _moments(statistic: Term, law: t.Distribution) -> list[Relation]:
    mean, variance = t.Moment("E", (statistic,)), t.Moment("Var", (statistic,))
    match law.family, law.parameters:
        case "normal", (centre, spread):
            gap = t.Add((statistic, -centre))
            third = t.Moment("E", (t.Mul((gap, m.Transpose(gap), gap)),))
            return [_equal(mean, centre), _equal(variance, spread), _vanishes(third)]
        case "chi-squared", (df,):
            return [_equal(mean, df), _equal(variance, 2 * df)]
    return []


class _QuadraticForm:
    """A polynomial Q of degree 2 in normal errors of covariance Σ, with gradient g and Hessian A.

    Q/κ is a squared projection, shifted, just if g′Σg = 4κQ. Then tr(AΣ) is 2κ times its rank
    and tr(AΣAΣ) is 4κ² times it. It is a function of g, and so independent of what g is.
    """

    def __init__(self, form: Term, setting: MatrixSetting) -> None:
        response, covariance = setting.response, setting.covariance
        self.form, self.mean = form, t.Moment("E", (form,))
        self.slope = slope = t.Derivative(form, response)
        self.slope_squared = t.Mul((m.Transpose(slope), covariance, slope))
        self.is_central = _vanishes(t.Mul((covariance, t.Moment("E", (slope,)))))
        scaled = t.Mul((t.Derivative(slope, m.Transpose(response)), covariance))
        self._first, self._second = m.Trace(scaled), m.Trace(t.Mul((scaled, scaled)))

    @property
    def is_projection(self) -> Relation:
        return _equal(
            t.Mul((self._first, self.slope_squared)), t.Mul((2 * self._second, self.form))
        )

    @property
    def is_unshifted(self) -> list[Relation]:
        return [self.is_central, _equal(2 * self.mean, self._first)]

    def has_rank(self, rank: Term) -> Relation:
        return _equal(t.Mul((rank, self._second)), self._first**2)


def _ratio(statistic: Term, law: t.Distribution, setting: MatrixSetting) -> Iterator[Reduction]:
    """c Z/√Q or c Q₁/Q, where Q is a multiple of a χ² variable and independent of the top."""
    factors = list(_factors(statistic, Fraction(1), setting))
    random = sorted((f for f in factors if setting.is_random(f[0])), key=lambda f: -f[1])
    if len(random) != 2 or random[0][1] != 1 or noise_degree(random[1][0], setting) != 2:
        return
    (top, _), (bottom, power) = random
    fixed = [factor for factor in factors if factor not in random]
    below, kind = _QuadraticForm(bottom, setting), (noise_degree(top, setting), power)
    premises = [_equal(statistic, statistic), below.is_projection, *below.is_unshifted]

    def scale(times: int) -> Term:
        return t.Mul((t.ONE, *(base ** t.as_term(times * power) for base, power in fixed)))

    if kind == (1, Fraction(-1, 2)):
        premises.append(_vanishes(t.Moment("Cov", (top, below.slope))))
        spread = scale(2) * t.Moment("Var", (top,))
        cited = (theorems.NORMAL_COMBINATION, theorems.COCHRAN, theorems.STUDENT)
        if law.family == "t":
            centred = _vanishes(t.Moment("E", (top,)))
            moments = [below.has_rank(*law.parameters), centred, _equal(spread, below.mean)]
            yield Reduction(cited, premises, moments)
        elif law.family == "normal":  # the ratio has heavy tails unless it is 0
            yield Reduction(cited, premises, [_vanishes(spread)], sufficient=False)
    elif kind == (2, -1) and law.family == "F":
        above = _QuadraticForm(top, setting)
        premises += [above.is_projection, _vanishes(t.Moment("Cov", (above.slope, below.slope)))]
        ranks = [form.has_rank(df) for form, df in zip((above, below), law.parameters, strict=True)]
        moments = [*ranks, *above.is_unshifted, _equal(scale(1) * above.mean, below.mean)]
        yield Reduction((theorems.COCHRAN, theorems.FISHER), premises, moments)


def _factors(
    term: Term, power: Fraction, setting: MatrixSetting
) -> Iterator[tuple[Term, Fraction]]:
    """A scalar as a product of powers of scalars."""
    match term:
        case _ if not setting.is_random(term):
            yield term, power
        case t.Named(value=value):
            yield from _factors(value, power, setting)
        case t.Div(top, bottom):
            yield from _factors(top, power, setting)
            yield from _factors(bottom, -power, setting)
        case t.Call("sqrt", operand):
            yield from _factors(operand, power / 2, setting)
        case t.Mul(factors) if all(map(is_scalar, factors)):
            for factor in factors:
                yield from _factors(factor, power, setting)
        case _:
            yield term, power


def _equal(left: Term, right: Term) -> Relation:
    return Relation(left, "=", right)


def _vanishes(term: Term) -> Relation:
    return _equal(term, m.Zero(*shape(term)))
