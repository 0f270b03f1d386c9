"""Ways to see a statistic as a t or an F ratio."""

from collections.abc import Iterator
from itertools import permutations

from symreg.kernel import terms as t
from symreg.kernel.distributions import degrees_of_freedom, noise_degree
from symreg.kernel.problem import Problem


def ratios(problem: Problem) -> Iterator[tuple[t.Term, t.Term]]:
    """Numerators, each with the sum of squares below it scaled to be χ²."""
    statistic, law, setting = problem.claim.left, problem.claim.right, problem.setting
    assert isinstance(law, t.Distribution)
    data = (part for part in t.walk(setting.variance) if isinstance(part, t.Element))
    scale, df = t.substitute(setting.variance, dict.fromkeys(data, t.ONE)), degrees_of_freedom(law)
    parts = list(t.walk(statistic, stop=t.Sum))
    names = {part.value: part for part in parts if isinstance(part, t.Named)}
    sums = (part for part in parts if isinstance(part, t.Sum) and noise_degree(part, setting) == 2)
    squares = [names.get(part, part) for part in sums]
    for square in squares:
        yield _with_denominator(statistic, square, scale * df), square / scale
    if law.family == "F":  # written with R², a ratio hides the difference of its sums of squares
        for larger, square in permutations(squares, 2):
            yield (larger - square) / (scale * law.parameters[0]), square / scale


def _with_denominator(term: t.Term, old: t.Term, new: t.Term, below: bool = False) -> t.Term:
    if old not in t.walk(term):
        return term
    if term == old:
        return new if below else old
    match term:
        case t.Named(value=value):
            return _with_denominator(value, old, new, below)
        case t.Div(top, bottom):
            return _with_denominator(top, old, new, below) / _with_denominator(
                bottom, old, new, True
            )
    return term.map(lambda part: _with_denominator(part, old, new, below))
