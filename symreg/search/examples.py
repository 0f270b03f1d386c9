"""The search for small data sets: the plainest first, then ever more varied ones."""

from __future__ import annotations

import dataclasses
import random
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import count
from typing import Any

from flint import fmpq, fmpq_mat

from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator, Example
from symreg.kernel.hypotheses import general_indices
from symreg.kernel.numbers import Undefined
from symreg.kernel.ruling import Problem

# Three points read best. Some false claims hold for every small n, and some fail only there.
SIZES = (3, 3, 4, 3, 4, 5, 2, 5, 6, 1, 4, 7, 3, 5, 8, 2, 6, 10, 3, 12)
SKEWS = tuple(map(Fraction, ("2", "1", "1/2", "3", "1/5")))


class _Drawn(dict[Any, Any]):
    """A mapping that makes up each value when first asked, so that it holds only what is used."""

    def __init__(self, draw: Callable[[Any], Any]) -> None:
        self.draw = draw

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.draw(key))


def examples(problem: Problem, shared: t.Relation | None = None) -> Iterator[Example]:
    """An endless, repeatable stream of data sets, adjusted to meet the hypotheses if possible.

    The hypotheses share the free indices of the claim `shared`, and hold for all others.
    """
    relations = (problem.claim, *problem.given)
    parts = list(t.walk(*(side for r in relations for side in r.sides)))
    numbers = {int(p.value) for p in parts if isinstance(p, t.Number) and 2 < p.value <= 60}
    # An equation such as Σ aᵢ ln xᵢ = 1 has no solution in rational xᵢ.
    logged = frozenset(
        part.operand.name
        for part in t.walk(*(side for r in problem.given if r.operator == "=" for side in r.sides))
        if isinstance(part, t.Call)
        and part.function == "ln"
        and isinstance(part.operand, t.Element)
    )
    for attempt in count():
        chance = random.Random(attempt)
        n = SIZES[attempt % len(SIZES)]
        if numbers and attempt % 4 == 3 and attempt > 4:  # for claims such as n > 30 or x₂₀
            n = chance.choice(sorted(numbers)) + chance.choice((0, 0, 1))
        example = dataclasses.replace(_draw(problem, n, attempt, chance), logarithmic=logged)
        with suppress(Undefined):
            _adjust(problem, shared, example, chance)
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
        constants=_Drawn(constant),
        sequences=_Drawn(lambda name: sequence(name, n)),
        indices=_Drawn(lambda index: chance.randint(1, size if index == t.UNIT else n)),
        population=_Drawn(lambda name: sequence(name, size)),
        population_size=size,
        skews=SKEWS[:1] if plain else chance.choices(SKEWS, k=n if varied else 1),
    )


Cell = tuple[Any, Any]  # a container, and a key into it


def _adjust(
    problem: Problem, shared: t.Relation | None, example: Example, chance: random.Random
) -> None:
    """Meet the equations among the hypotheses, by solving for cells in which they are linear."""
    equations = [hypothesis for hypothesis in problem.given if hypothesis.operator == "="]

    def gaps() -> list[fmpq]:
        evaluator = Evaluator(example, problem.setting)
        found = [
            evaluator.gap(equation, indices)
            for equation in equations
            for indices in evaluator.assignments(equation, general_indices(equation, shared))
        ]
        if not all(isinstance(gap, fmpq) for gap in found):
            raise Undefined
        return found

    if not (equations and any(gaps())):
        return
    tables = {**example.population, **example.sequences}
    groups: list[list[Cell]] = [[(example.constants, name) for name in example.constants]]
    groups += [[(row, k) for k in range(len(row))] for row in tables.values()]
    chance.shuffle(groups)
    for cells in groups:
        saved = [table[key] for table, key in cells]
        with suppress(Undefined):
            _solve(cells, gaps)
            if not any(gaps()):
                return
        for (table, key), value in zip(cells, saved, strict=True):
            table[key] = value


def _solve(cells: list[Cell], gaps: Callable[[], list[fmpq]]) -> None:
    before, columns = gaps(), []
    for table, key in cells:
        table[key] += 1
        columns.append([after - gap for after, gap in zip(gaps(), before, strict=True)])
        table[key] -= 1
    reduced, rank = fmpq_mat([*columns, before]).transpose().rref()
    for row in reduced.tolist()[:rank]:
        if (pivot := next(k for k, entry in enumerate(row) if entry)) < len(cells):
            table, key = cells[pivot]
            table[key] -= Fraction(int(row[-1].p), int(row[-1].q))


def frozen(evaluator: Evaluator) -> Example:
    """Its example with only the values that have been used, and no way to make up more."""
    example = evaluator.example

    def rows(table: Mapping[t.Name, Any]) -> dict[t.Name, Any]:
        return {name: tuple(values) for name, values in table.items()}

    return dataclasses.replace(
        example,
        constants=dict(example.constants),
        sequences=rows(example.sequences),
        indices=dict(example.indices),
        population=rows(example.population),
        skews=tuple(example.skews) if evaluator.skews_matter else (),
    )
