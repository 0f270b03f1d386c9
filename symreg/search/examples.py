"""The search for small data sets: the plainest first, then ever more varied ones."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import count

from symreg.kernel import terms as t
from symreg.kernel.evaluation import MAX_STEPS
from symreg.kernel.example import Example, LazyTable
from symreg.kernel.hypotheses import letters
from symreg.kernel.problem import Problem
from symreg.kernel.setting import Setting
from symreg.search.adjusting import Adjuster

# Three points read best. Some false claims hold for every small n, and some fail only there.
SIZES = (3, 3, 4, 3, 4, 5, 2, 5, 6, 1, 4, 7, 3, 5, 8, 2, 6, 10, 3, 12)
MAX_SIZE = 2000
PLAIN = 6  # the first examples have small whole numbers
SKEWS = tuple(map(Fraction, ("2", "1", "1/2", "3", "1/5")))


def examples(
    problem: Problem, shared: t.Relation | None = None, steps: int = MAX_STEPS
) -> Iterator[Example]:
    """A repeatable stream of data sets, adjusted to meet the hypotheses until `steps` run out.

    The hypotheses share the free indices of the claim `shared`, and hold for all others.
    """
    claim, setting, given = problem.claim, problem.setting, problem.given
    parts = list(t.walk(*(side for relation in (claim, *given) for side in relation.sides)))
    numbers = {int(p.value) for p in parts if isinstance(p, t.Number) and 2 < p.value <= MAX_SIZE}
    stated = [k for k in numbers if t.Relation(t.N, "=", t.as_term(k)) in given]
    equations = tuple(hypothesis for hypothesis in given if hypothesis.operator == "=")
    if claim.operator == "!=" and shared is None:
        equations += (t.Relation(claim.left, "=", claim.right),)
    if shared and not any(shared.free & equation.free for equation in equations):
        shared = None
    # With fewer rows than coefficients nothing is defined, and the first tries would be wasted.
    spare = max(len(t.sequences(*claim.sides)) - 2, 0)
    for attempt in count():
        chance = random.Random(attempt)
        n = stated[0] if stated else SIZES[attempt % len(SIZES)] + (spare if attempt < PLAIN else 0)
        if numbers and not stated and attempt % 16 == 7:  # for claims such as n ≤ 30 or x₂₀
            n = random.Random(attempt).choice(sorted(numbers)) + (attempt % 32 == 7)
        example = _draw(setting, given, n, attempt, chance)
        if equations and steps > 0:
            solved, steps = _adjusted(setting, given, equations, shared, n, attempt, steps)
            example = solved.completed_by(example)
            chance.seed(str(attempt))  # or the other variables would repeat the first draws
        yield example


@lru_cache(maxsize=1024)  # each step of a derivation asks again, under the same hypotheses
def _adjusted(
    setting: Setting,
    given: Sequence[t.Relation],
    equations: tuple[t.Relation, ...],
    shared: t.Relation | None,
    n: int,
    attempt: int,
    steps: int,
) -> tuple[Example, int]:
    """The values that the equations read, and the steps that are left."""
    chance = random.Random(attempt)
    example = _draw(setting, given, n, attempt, chance)
    adjuster = Adjuster(example, setting, equations, shared, steps)
    example = adjuster.adjusted(chance, roughly=attempt % 4 == 2 and equations[0] in given)
    return example.used(), adjuster.steps


def _draw(
    setting: Setting, given: Sequence[t.Relation], n: int, attempt: int, chance: random.Random
) -> Example:
    positive, plain = setting.positive, attempt < PLAIN
    drawn_so_far: list[list[Fraction]] = []
    # Errors have a covariance matrix only while such constants are small.
    correlations = letters(setting.covariance or t.ZERO) - positive if attempt % 3 < 2 else ()

    def constant(name: t.Name) -> Fraction:
        if name in correlations:
            return Fraction(chance.choice(("1/2", "1/3", "1/4", "2/3", "-1/4")))
        if plain:
            return Fraction(chance.randint(1 + (name in positive), 3))
        size = Fraction(chance.choice(("1", "2", "3", "1", "2", "5", "1/2", "1/10", "10", "100")))
        return size if name in positive else size * chance.choice((1, 1, -1, -1, 0))

    def sequence(name: t.Name, size: int) -> list[Fraction]:
        styles: list[Callable[[int], int | Fraction]] = [
            lambda _: chance.randint(0, 5),
            lambda _: chance.randint(-4, 4),
            lambda _: chance.randint(1, 9),
            lambda _: chance.randint(-2, 0),
            lambda _: chance.randint(0, 1),
            lambda _: chance.randint(0, 2) * 10 ** chance.randint(0, 2),
            lambda _: Fraction(chance.randint(-3, 9), 10),
            lambda row: row + 1,
            lambda row: (-1) ** row,
            lambda _: attempt % 3,
            *(lambda row, earlier=earlier: earlier[row % len(earlier)] for earlier in drawn_so_far),
        ]
        style = styles[2 * (attempt % 2)] if plain else chance.choice(styles[:3] * 2 + styles)
        values = [Fraction(style(row)) for row in range(size)]
        if name in positive:  # squares, so that standard deviations stay rational
            values = [Fraction(1 + abs(int(value)) % 3) ** 2 for value in values]
        if name in setting.binary:
            values = _dummy(size, chance, plain)
        drawn_so_far.append(values)
        return values

    def population(name: t.Name) -> list[Fraction]:
        if name not in factors:
            return sequence(name, size)
        values, stride = sequence(name, levels), levels ** factors.index(name)
        return [values[row // stride % levels] for row in range(size)]

    def loadings(name: t.Name) -> list[Fraction]:
        """Without any, a variable is exogenous, as most hypotheses want and most slips assume."""
        if name in unloaded or not (name in setting.endogenous or attempt % 2):
            return [Fraction(0)] * size
        if plain or name in factors:
            return [Fraction(1)] * size
        return [Fraction(chance.randint(-2, 2)) for _ in range(size)]

    # Independent variables are the factors of a design that has every combination of levels.
    groups = [group for pair in setting.independent for group in pair]
    factors = sorted(frozenset().union(*groups) - setting.random)
    levels = 3 if len(factors) <= 2 else 2
    unloaded = {name for each in given if t.UNIT in each.free for name in letters(*each.sides)}
    for first, second in setting.independent:
        unloaded |= first if second & (setting.random | setting.endogenous) else second
    size = 3 + len(given) // 2 if plain else chance.randint(2, 5 + len(given) // 2)
    size = levels ** len(factors) if factors else size
    varied = attempt > len(SIZES) and setting.law == "independent"
    return Example(
        n,
        constants=LazyTable(constant),
        sequences=LazyTable(lambda name: sequence(name, n)),
        indices=LazyTable(lambda index: chance.randint(1, size if index == t.UNIT else n)),
        population=LazyTable(population),
        population_size=size,
        skews=SKEWS[:1] if plain else chance.choices(SKEWS, k=n if varied else 1),
        loadings=LazyTable(loadings),
    )


def _dummy(size: int, chance: random.Random, balanced: bool) -> list[Fraction]:
    values = [row % 2 if balanced else chance.randint(0, 1) for row in range(size)]
    return list(map(Fraction, chance.sample(values, size)))
