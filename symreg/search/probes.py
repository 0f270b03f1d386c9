"""Sample points at which a goal is tried, so that no search is spent on what is false."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from typing import Any

from flint import arb, fmpq

from symreg.kernel.case import Atom, Bound, Case, Constant
from symreg.kernel.edges import Edge
from symreg.kernel.functions import Exp, Log, Root, Sign
from symreg.kernel.indices import BinaryItem, Decay, Delta, Item, Position, Unit, is_bound
from symreg.kernel.numbers import midpoint, precision
from symreg.kernel.opaque import Opaque
from symreg.kernel.ring import RationalFunction
from symreg.kernel.sums import Average, Binder, PowerSum

EXTRA_SIZES = (5, 0, 4, 1, 5, 3)  # beyond the least n of the case
AMPLE_SIZES = (5, 5, 4)
_POPULATION = (-1, -2, -3, -4)  # positions that no sample has
_ROUNDING = fmpq(1, 10**25)


def looks_negative_for_large_n(case: Case, goal: RationalFunction) -> bool:
    """Small sizes are left out, as the proof by cases may show that they cannot occur."""
    return looks_negative(case, goal, AMPLE_SIZES)


def looks_negative(
    case: Case, goal: RationalFunction, extra_sizes: Sequence[int] = EXTRA_SIZES
) -> bool:
    """Whether the goal is negative at a point where the facts of the case hold."""
    size = case.refresh(case.size)
    if case.sequences or case.moduli or set(case.solved) - set(case.size.variables):
        return False  # a random point meets no equation
    for seed, extra in enumerate(extra_sizes):
        if (key := ("probe", seed, extra)) not in case.memo:
            case.memo[key] = _Probe(case, size.integer or case.least_size + extra, seed)
        if case.memo[key].is_negative(goal) and all(map(case.memo[key].meets, case.bounds)):
            return True
    return False


class _Probe:
    def __init__(self, case: Case, n: int, seed: int) -> None:
        self.ring, self.seed = case.ring, seed
        self.drawn: dict[Any, fmpq] = {case.size.atom: fmpq(n)}
        self.memo: dict[Any, fmpq] = {}
        self.templates: dict[Any, int] = {}

    def is_negative(self, ratio: RationalFunction) -> bool:
        try:
            return self.value(ratio, {}) < -_ROUNDING
        except (ArithmeticError, ValueError):
            return False

    def meets(self, fact: Bound) -> bool:
        """A fact that has no value here is let pass, as the search could not use it either."""
        bound = [v for v in fact.value.depends if is_bound(self.ring.atoms[v])]
        try:
            places = [{v: at} for v in bound for at in self.places(v, {})] if bound else [{}]
            return len(bound) < 2 and all(self.value(fact.value, at) >= 0 for at in places)
        except (ArithmeticError, ValueError):
            return True

    def places(self, index: int, at: Mapping[int, int]) -> list[int]:
        over = self.ring.atoms[index]
        if not isinstance(over, Position):
            return list(_POPULATION)
        return list(range(int(self.value(over.lower, at)), int(self.value(over.upper, at)) + 1))

    def value(self, ratio: RationalFunction, at: Mapping[int, int]) -> fmpq:
        self.ring.spend(self.ring.width * (len(ratio.num) + 4) // 4)
        point = [fmpq(0)] * self.ring.width
        for v in ratio.variables:
            key = (v, *[pair for pair in at.items() if pair[0] in self.ring.depends[v]])
            if key not in self.memo:
                self.memo[key] = fmpq(at[v]) if v in at else self.atom(v, at)
            point[v] = self.memo[key]
        if ratio.atom:
            return point[ratio.variables[0]]
        return ratio.num(*point) / (1 if ratio.den.is_one() else ratio.den(*point))

    def atom(self, variable: int, at: Mapping[int, int]) -> fmpq:
        match atom := self.ring.atoms[variable]:
            case Constant():
                return self.draw(atom, atom)
            case Item(name, position):
                return self.draw((name, self.value(position, at)), atom)
            case Opaque(template, positions):
                return self.draw(
                    (
                        self.templates.setdefault(template, len(self.templates)),
                        *[self.value(p, at) for p in positions],
                    ),
                    atom,
                )
            case Position() | Unit():
                places = self.places(variable, at) or [1]
                return fmpq(places[(self.seed * variable // 2) % len(places)])
            case Binder(body, index):
                values = [self.value(body, {**at, index: k}) for k in self.places(index, at)]
                return (
                    sum(values, fmpq(0)) if isinstance(atom, PowerSum) else fmpq(math.prod(values))
                )
            case Average(body):
                unit = self.ring.number(Unit(bound=True))
                values = [self.value(body, {**at, unit: k}) for k in _POPULATION]
                return sum(values, fmpq(0)) / len(values)
            case Edge(body, hole, position):
                return self.value(body, {**at, hole: int(self.value(position, at))})
            case Decay(base, gap):
                return self.value(base, at) ** abs(int(self.value(gap, at)))
            case Delta(gap):
                return fmpq(int(self.value(gap, at) == 0))
            case Sign(operand):
                return fmpq(-1 if self.value(operand, at) < 0 else 1)
            case Root(operand) | Log(operand) | Exp(operand):
                return _approximate(atom, self.value(operand, at))
        return fmpq(0)  # a cumulant, as of normal errors

    def draw(self, key: Any, atom: Atom) -> fmpq:
        if key not in self.drawn:
            chance = random.Random(f"{self.seed} {key}")
            signed = atom.sign == "any" and self.seed % 3 < 2 and chance.random() < 0.5
            self.drawn[key] = fmpq(chance.randint(1, 40) * (-1 if signed else 1), 8)
            if isinstance(atom, BinaryItem):
                self.drawn[key] = fmpq(chance.randint(0, 1))
            if isinstance(atom, Opaque):  # a sum of squares may be far larger than the data
                self.drawn[key] *= fmpq(100) ** chance.randint(-1, 2)
        return self.drawn[key]


def _approximate(function: Atom, operand: fmpq) -> fmpq:
    with precision(200):
        if isinstance(function, Exp):
            value = arb(operand).max(-100).min(100).exp()
        else:
            value = (
                arb(abs(operand)).sqrt() if isinstance(function, Root) else arb(abs(operand)).log()
            )
        return midpoint(value)
