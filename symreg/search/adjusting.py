"""Changing a drawn data set until it meets some equations: exactly if they are linear in some of
its values, and otherwise to many digits by Newton's method, for the kernel to enclose."""

import dataclasses
import random
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mat

from symreg.kernel import terms as t
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.example import Cell, Example
from symreg.kernel.numbers import Undefined, as_fraction, midpoint, rational
from symreg.kernel.setting import Setting
from symreg.kernel.solutions import instances

_SCALE = 2**150  # Newton's method works in fixed point
_NUDGE, _SOLVED, _MAX_ROUNDS = Fraction(1, 2**70), fmpq(1, 2**110), 25

_ONE = Fraction(1)

Place = tuple[Any, Any]  # a table, and a key into it
Move = Sequence[tuple[Any, Any, Fraction]]  # places, and what to add at each


class Adjuster:
    def __init__(
        self,
        example: Example,
        setting: Setting,
        equations: Sequence[t.Relation],
        shared: t.Relation | None,
        steps: int,
    ) -> None:
        self.example, self.setting, self.steps = example, setting, steps
        self.equations, self.shared = equations, shared
        self.exact = True  # whether the last gaps were rational

    def adjusted(self, chance: random.Random, roughly: bool) -> Example:
        with suppress(Undefined, ZeroDivisionError):
            if any(self.gaps()) and not self.solve_exactly(chance) and roughly:
                return dataclasses.replace(self.example, rounded=self.solve_roughly())
        return self.example

    def gaps(self) -> list[fmpq]:
        evaluator = Evaluator(self.example, self.setting, self.steps)
        try:
            found = [
                evaluator.gap(*each) for each in instances(evaluator, self.equations, self.shared)
            ]
        finally:
            self.steps = evaluator.steps
        self.exact = all(isinstance(gap, fmpq) for gap in found)
        return [gap if isinstance(gap, fmpq) else _middle(gap) for gap in found]

    def slopes(self, moves: Sequence[Move], size: Fraction) -> fmpq_mat:
        """How each gap changes with each move."""
        before, columns = self.gaps(), []
        for move in moves:
            _apply(move, size)
            try:
                after = self.gaps()
            finally:
                _apply(move, -size)
            columns.append([(a - b) / rational(size) for a, b in zip(after, before, strict=True)])
        return fmpq_mat(columns).transpose()

    def solve_exactly(self, chance: random.Random) -> bool:
        """Equations with a constant come last: a can be set to Var(w) once w is settled."""
        equations = self.equations
        plain = [each for each in equations if not _has_constant(each)]
        if plain and plain != equations:
            self.equations = plain
            is_settled = not any(self.gaps()) or self.solve_linear(chance)
            self.equations = equations
            if not is_settled:
                return False
            if not any(self.gaps()) or (self.exact and self.solve_for(self.constant_moves())):
                return True
        return self.solve_linear(chance)

    def constant_moves(self) -> list[Move]:
        constants = self.example.constants
        return [[(constants, name, _ONE)] for name in constants]

    def solve_linear(self, chance: random.Random) -> bool:
        """Take one table of values after another as the unknowns, until no gap is left."""
        example, count = self.example, len(self.gaps()) + 2
        fixed = self.setting.binary.union(*[a | b for a, b in self.setting.independent])
        groups = [self.constant_moves()]
        for table in (example.sequences, example.population, example.loadings):
            for name, row in table.items():
                if name not in fixed:
                    groups.append([[(row, k, _ONE)] for k in range(min(len(row), count))])
                elif name not in self.setting.binary:  # a shift keeps a variable independent
                    groups.append([[(row, k, _ONE) for k in range(len(row))]])
        chance.shuffle(groups)
        return self.exact and any(self.solve_for(moves) for moves in groups)

    def solve_for(self, moves: Sequence[Move]) -> bool:
        """Close the gaps that these moves reach, if that leaves fewer. True if none is left."""
        if not moves:
            return False
        change: Move = []
        with suppress(Undefined):
            slopes, before = self.slopes(moves, _ONE).tolist(), self.gaps()
            reached = [[*row, gap] for row, gap in zip(slopes, before, strict=True) if any(row)]
            if not any(row[-1] for row in reached):
                return False
            solved = (pair for pair in _echelon(fmpq_mat(reached)) if pair[0] < len(moves))
            change = [
                (table, key, -amount * as_fraction(row[-1]))
                for k, row in solved
                for table, key, amount in moves[k]
            ]
            _apply(change, _ONE)
            if (left := sum(map(bool, self.gaps()))) < sum(map(bool, before)):
                return not left
        _apply(change, -_ONE)
        return False

    def solve_roughly(self) -> list[Cell]:
        """Shift and scale the sequences, and mix them. Gives the cells to enclose a root in."""
        example, rows = self.example, list(self.example.sequences.values())
        shapes = [[_ONE] * example.n, *map(list, rows)]
        moves = self.constant_moves()
        moves += [[(row, k, x) for k, x in enumerate(shape)] for row in rows for shape in shapes]
        for _ in range(_MAX_ROUNDS if moves else 0):
            if (size := max(map(abs, self.gaps()))) < _SOLVED:
                return self.pivots()
            step = self.newton_step(moves)
            if not any(self.narrows(step, _ONE / 2**halvings, size) for halvings in range(8)):
                break
        raise Undefined

    def newton_step(self, moves: Sequence[Move]) -> Move:
        """The least combination of the moves that would close the gaps, if they were linear."""
        rows = list(zip(self.slopes(moves, _NUDGE).tolist(), self.gaps(), strict=True))
        live = [(row, gap) for row, gap in rows if any(row)]
        if any(gap and not any(row) for row, gap in rows):  # out of the moves' reach
            raise Undefined
        slopes, gaps = fmpq_mat([row for row, _ in live]), fmpq_mat([[gap] for _, gap in live])
        amounts = slopes.transpose() * (slopes * slopes.transpose()).solve(gaps)
        return [
            (table, key, Fraction(round(-x * as_fraction(amount) * _SCALE), _SCALE))
            for move, amount in zip(moves, amounts.entries(), strict=True)
            for table, key, x in move
        ]

    def narrows(self, step: Move, share: Fraction, size: fmpq) -> bool:
        """Take a share of the step, unless that fails to bring the gaps below `size`."""
        _apply(step, share)
        with suppress(Undefined):
            if max(map(abs, self.gaps())) < size:
                return True
        _apply(step, -share)
        return False

    def pivots(self) -> list[Cell]:
        example = self.example
        cells: dict[Cell, Place] = {
            (name, k + 1): (row, k)
            for k in range(min(example.n, len(self.gaps()) + 1))
            for name, row in example.sequences.items()
        }
        cells |= {t.Symbol(name): (example.constants, name) for name in example.constants}
        usable = [cell for cell, (table, key) in cells.items() if table[key]]
        slopes = self.slopes([[(*cells[cell], _ONE)] for cell in usable], _NUDGE)
        return [usable[k] for k, _ in _echelon(slopes)]


def _has_constant(equation: t.Relation) -> bool:
    return any(isinstance(p, t.Symbol) and p not in (t.N, t.PI) for p in t.walk(*equation.sides))


def _apply(move: Move, size: Fraction) -> None:
    for table, key, amount in move:
        table[key] += amount * size


def _echelon(matrix: fmpq_mat) -> list[tuple[int, list[fmpq]]]:
    """The rows of its reduced form, each with the column at which it starts."""
    reduced, rank = matrix.rref()
    return [(next(k for k, x in enumerate(row) if x), row) for row in reduced.tolist()[:rank]]


def _middle(interval: Any) -> fmpq:
    if not interval.is_finite() or abs(interval) > _SCALE:
        raise Undefined
    return midpoint(interval) if abs(interval) > _SOLVED**2 else fmpq(0)
