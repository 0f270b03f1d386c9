"""The search for small data sets: the plainest first, then ever more varied ones."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import count

from symreg.kernel import terms as t
from symreg.kernel.evaluation import MAX_STEPS
from symreg.kernel.example import Example, LazyTable
from symreg.kernel.problem import Problem
from symreg.search.adjusting import Adjuster

# Three points read best. Some false claims hold for every small n, and some fail only there.
SIZES = (3, 3, 4, 3, 4, 5, 2, 5, 6, 1, 4, 7, 3, 5, 8, 2, 6, 10, 3, 12)
MAX_SIZE = 2000
SKEWS = tuple(map(Fraction, ("2", "1", "1/2", "3", "1/5")))


def examples(
    problem: Problem, shared: t.Relation | None = None, steps: int = MAX_STEPS
) -> Iterator[Example]:
    """A repeatable stream of data sets, adjusted to meet the hypotheses until `steps` run out.

    The hypotheses share the free indices of the claim `shared`, and hold for all others.
    """
    claim = problem.claim
    parts = t.walk(*(side for relation in (claim, *problem.given) for side in relation.sides))
    numbers = {int(p.value) for p in parts if isinstance(p, t.Number) and 2 < p.value <= MAX_SIZE}
    stated = [k for k in numbers if t.Relation(t.N, "=", t.as_term(k)) in problem.given]
    equations = [hypothesis for hypothesis in problem.given if hypothesis.operator == "="]
    if claim.operator == "!=" and shared is None:
        equations.append(t.Relation(claim.left, "=", claim.right))
    for attempt in count():
        chance = random.Random(attempt)
        n = stated[0] if stated else SIZES[attempt % len(SIZES)]
        if numbers and not stated and attempt % 16 == 7:  # for claims such as n ≤ 30 or x₂₀
            n = chance.choice(sorted(numbers)) + (attempt % 32 == 7)
        example = _draw(problem, n, attempt, chance)
        if equations and steps > 0:
            adjuster = Adjuster(example, problem.setting, equations, shared, steps)
            example, steps = (
                adjuster.adjusted(
                    chance, roughly=attempt % 4 == 2 and equations[0] in problem.given
                ),
                adjuster.steps,
            )
        yield example


def _draw(problem: Problem, n: int, attempt: int, chance: random.Random) -> Example:
    positive, plain = problem.setting.positive, attempt < 6
    drawn_so_far: list[list[Fraction]] = []

    def constant(name: t.Name) -> Fraction:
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
        drawn_so_far.append(values)
        return values

    varied = attempt > len(SIZES) and problem.setting.law == "independent"
    size = 3 if plain else chance.randint(2, 5)
    return Example(
        n,
        constants=LazyTable(constant),
        sequences=LazyTable(lambda name: sequence(name, n)),
        indices=LazyTable(lambda index: chance.randint(1, size if index == t.UNIT else n)),
        population=LazyTable(lambda name: sequence(name, size)),
        population_size=size,
        skews=SKEWS[:1] if plain else chance.choices(SKEWS, k=n if varied else 1),
    )
