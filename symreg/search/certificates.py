"""The search for a proof that a rational function is not negative.

It factors the goal, and writes each factor as q·K + r for some K that is known not to be
negative: a fact, a square or a Gram determinant. The kernel's rules check every move.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from symreg.kernel import signs
from symreg.kernel.case import Bound, Case
from symreg.kernel.functions import Root, Sign, simplify
from symreg.kernel.indices import Delta, Item, Position, Unit, new_index
from symreg.kernel.ring import Ratio, Undecided, product
from symreg.kernel.sums import Average, PowerSum

MAX_DEPTH = 8
MAX_GOALS = 150
MAX_GRAM = 6


def certify(case: Case, goal: Ratio) -> Bound | None:
    return signs.evident(case, goal) or _Search(case).nonnegative(goal, MAX_DEPTH)


class _Search:
    def __init__(self, case: Case) -> None:
        self.case, self.ring, self.goals = case, case.ring, MAX_GOALS
        self.known: dict[Ratio, Bound | None] = {}

    def nonnegative(self, goal: Ratio, depth: int) -> Bound | None:
        """By the signs of the factors."""
        case, goal = self.case, simplify(self.case, goal)
        if (evident := signs.evident(case, goal)) or goal.constant is not None:
            return evident
        scale, factors = goal.factors
        result = signs.evident(case, self.ring.constant(abs(scale)))
        negative = scale < 0
        # The largest factor of odd power comes last, when its sign is already determined.
        odd = sorted((factor for factor, k in factors if k % 2), key=lambda factor: len(factor.num))
        order = [pair for pair in factors if pair[1] % 2 == 0]
        order += [next(pair for pair in factors if pair[0] is factor) for factor in odd]
        for factor, exponent in order:
            if exponent % 2 == 0:
                part, exponent = signs.square(case, factor), exponent // 2
            else:
                choices = [negative] if factor is odd[-1] else [False, True]
                tries = (self.irreducible(-factor if flip else factor, depth) for flip in choices)
                part = next(filter(None, tries), None)
                negative ^= part is not None and part.value != factor
            if part and exponent < 0 and not part.strict:
                part = self.nonvanishing(part, factor, depth)
            for _ in range(abs(exponent)):
                rule = signs.multiply if exponent > 0 else signs.divide
                result = result and part and rule(case, result, part)
            if result is None:
                return self.as_fact(goal)
        return result if result and result.value == goal else self.as_fact(goal)

    def as_fact(self, goal: Ratio) -> Bound | None:
        """As a fact times a positive number, when the signs of its factors are not known."""
        for fact in self.facts(goal):
            if (scale := signs.evident(self.case, goal / fact.value)) is not None:
                return signs.multiply(self.case, scale, fact)
        return None

    def nonvanishing(self, part: Bound, factor: Ratio, depth: int) -> Bound | None:
        """Sharpen a bound on a denominator. If ab − c² > 0, for one, then neither a nor b is 0."""
        case = self.case
        if not any((found := self.irreducible(side, depth)) and found.strict for side in (factor,)):
            for value in [value.numerator for value in case.nonzero]:
                for variable in factor.variables:
                    rest = _remainder(value, factor, variable)
                    if rest and rest != value and (opposite := self.nonnegative(-rest, depth - 1)):
                        if whole := self.nonnegative(value, depth - 1):
                            signs.learn_nonzero(case, signs.add(case, whole, opposite))
        elif found:
            signs.learn_nonzero(case, found)
        zero = signs.evident(case, self.ring.zero)
        return zero and signs.add(case, part, zero)

    def irreducible(self, goal: Ratio, depth: int) -> Bound | None:
        if goal not in self.known:
            self.known[goal] = signs.evident(self.case, goal)
            self.goals -= 1
            if self.known[goal] is None and depth > 0 and self.goals > 0:
                with suppress(Undecided):
                    self.known[goal] = self.best(goal, depth - 1)
        return self.known[goal]

    def best(self, goal: Ratio, depth: int) -> Bound | None:
        found = (bound for bound in self.attempts(goal, depth) if bound and bound.value == goal)
        return next(found, None)

    def attempts(self, goal: Ratio, depth: int) -> Iterator[Bound | None]:
        case, facts = self.case, self.facts(goal)
        for fact in facts:
            if not fact.value.num % goal.num:
                yield self.combine(goal, fact, self.ring.zero, depth)
        for variable, _ in goal.having((Root, Sign))[-1:]:
            yield self.by_squaring(goal, variable, depth)
        yield self.as_one_sum(goal, depth)
        for known, variable in self.eliminators(goal, facts, depth):
            if known and (rest := _remainder(goal, known.value, variable)) is not None:
                yield self.combine(goal, known, rest, depth)
        for variable in reversed(goal.variables):
            if len(coefficients := goal.coefficients(variable)) == 3:
                _, linear, quadratic = coefficients
                vertex = (self.ring.variables[variable] + linear / (quadratic * 2)).numerator
                rest = _remainder(goal, vertex, variable)
                if (square := signs.square(case, vertex)) and rest is not None:
                    yield self.combine(goal, square, rest, depth)
        for variable in reversed(goal.variables):
            if square := signs.square(case, self.ring.variables[variable]):
                rest = self.ring.polynomial(goal.num % square.value.num)
                if goal.num.degrees()[variable] > 2 and rest != goal:
                    yield self.combine(goal, square, rest, depth)

    def combine(self, goal: Ratio, known: Bound, rest: Ratio, depth: int) -> Bound | None:
        """goal = q · known + rest"""
        if not (remainder := self.nonnegative(rest, depth)):
            return None
        multiple = self.nonnegative((goal - rest) / known.value, depth)
        return multiple and signs.add(
            self.case, signs.multiply(self.case, multiple, known), remainder
        )

    def facts(self, goal: Ratio) -> list[Bound]:
        inside = (self.ring.atoms[variable] for variable in sorted(goal.depends))
        positions = dict.fromkeys(item.position for item in inside if isinstance(item, Item))
        facts = dict.fromkeys(signs.facts(self.case, list(positions)))
        related = [fact for fact in facts if set(fact.value.variables) & set(goal.variables)]
        return sorted(related, key=lambda fact: not fact.strict)

    def by_squaring(self, goal: Ratio, variable: int, depth: int) -> Bound | None:
        """a + b√c ≥ 0 if the larger of the two parts is."""
        plain = goal.coefficients(variable)[0]
        for large, small in ((plain, goal - plain), (goal - plain, plain)):
            if first := self.nonnegative(large, depth):
                if second := self.nonnegative(small, depth):
                    return signs.add(self.case, first, second)
                if gap := self.nonnegative(large**2 - small**2, depth):
                    return signs.dominate(self.case, first, small, gap)
        return None

    def as_one_sum(self, goal: Ratio, depth: int) -> Bound | None:
        """Put a linear combination of sums back under one sign, and look at the summand."""
        case, sums = self.case, self.sums(goal)
        parts = self.ring.split(goal.num, list(sums))
        if not sums or any(sum(k for _, k in powers) > 1 for powers, _ in parts):
            return None
        index = next(iter(sums.values()))[1]
        count = case.refresh(case.size) if isinstance(self.ring.atoms[index], Position) else 1
        constant = goal.substitute(dict.fromkeys(sums, self.ring.zero))
        bodies = {variable: body for variable, (body, _) in sums.items()}
        summand = self.nonnegative(goal.substitute(bodies) - constant + constant / count, depth)
        return summand and signs.total(case, summand, index)

    def sums(self, goal: Ratio, *more: int) -> dict[int, tuple[Ratio, int]]:
        """Each sum over the sample or the population, with its summand at a common index."""
        case, ring, found = self.case, self.ring, {}
        for variable in (*goal.variables, *more):
            match ring.atoms[variable]:
                case PowerSum(body, own, upper) if upper == case.size:
                    index = new_index(case, goal.depends, ring.one, upper)
                    found[variable] = case.move(body, {own: ring.variables[index]}), index
                case Average(body):
                    found[variable] = body, ring.number(Unit(bound=True))
        return found

    def eliminators(
        self, goal: Ratio, facts: list[Bound], depth: int
    ) -> Iterator[tuple[Bound | None, int]]:
        """Quantities that are not negative, each with a variable that it can take out of the goal."""
        case, ring = self.case, self.ring
        sums = self.sums(goal, *case.solved)
        own = [variable for variable in sums if variable in goal.variables]
        for variable in sorted(own, key=lambda v: (goal.num.degrees()[v], -sums[v][0].degree, -v)):
            for gram in self.grams(goal, variable, sums):
                yield gram, variable
        for fact in facts:
            if set(fact.value.numerator.variables) <= set(goal.variables) or not sums:
                yield from ((fact, variable) for variable in fact.value.numerator.variables[-1:])
        for variable in reversed(goal.variables):
            atom, value = ring.atoms[variable], ring.variables[variable]
            if isinstance(atom, Position):
                margins = [value - atom.lower, atom.upper - value]
            else:
                margins = [value - case.least_size if value is case.size else value]
            yield from ((signs.evident(case, margin), variable) for margin in margins)

    def grams(
        self, goal: Ratio, variable: int, sums: dict[int, tuple[Ratio, int]]
    ) -> Iterator[Bound | None]:
        """For a sum Σwc², the Gram determinants of c with all that the goal multiplies c by."""
        case, ring, (body, index) = self.case, self.ring, sums[variable]
        factors = body.factors[1]
        weights = [f**k for f, k in factors if k % 2 or (f.atom and f.atom.sign == "positive")]
        weight = product(ring, weights)
        root = product(ring, (f ** (k // 2) for f, k in (body / weight).factors[1]))
        if not (bound := self.nonnegative(weight, 1)):
            return
        others = [other / root for v, (other, at) in sums.items() if v != variable and at == index]
        columns = [other / weight for other in others if case.is_nonzero(other.denominator)]
        columns = [c for c in columns if (c * weight).denominator.variables != root.variables]
        if isinstance(ring.atoms[index], Position):
            items = (item for _, item in goal.having(Item))
            for at in dict.fromkeys(item.position for item in items):
                if set(case.move(root, {index: at}).variables) <= set(goal.variables):
                    columns.append(Delta(ring.variables[index] - at).value(case) / weight)
        if root == ring.one:
            yield signs.total(case, bound, index)
            return
        polynomial = [column for column in columns if column.den.is_one()]
        for basis in dict.fromkeys(map(tuple, (polynomial, columns))):
            if len(basis) < MAX_GRAM:
                yield signs.gram(case, [root, *basis], bound, index)


def _remainder(goal: Ratio, divisor: Ratio, variable: int) -> Ratio | None:
    """The goal where the divisor vanishes, if the divisor is linear in the variable."""
    coefficients = divisor.coefficients(variable)
    if len(coefficients) != 2 or variable not in goal.variables:
        return None
    return goal.substitute({variable: -coefficients[0] / coefficients[1]})
