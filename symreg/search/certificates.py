"""The search for a proof that a rational function is not negative.

It factors the goal, and writes each factor as q·K + r for some K that is known not to be
negative: a fact, a square or a Gram determinant. The kernel's rules check every move.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from symreg.kernel import signs
from symreg.kernel.case import Bound, Case, Certificate
from symreg.kernel.functions import Log, Root, Sign, simplify
from symreg.kernel.indices import Item, Position, is_bound, is_universal
from symreg.kernel.ring import RationalFunction, Undecided
from symreg.search.probes import looks_negative
from symreg.search.squares import Gram, grams, summands

MAX_DEPTH = 8
MAX_GOALS = 150
MAX_NESTING = 3  # moving |xᵢ − xⱼ| to a new index asks for a new sign, and that for another


def certificates(case: Case, goal: RationalFunction) -> list[Certificate]:
    """Those of the lemmas that were learned on the way, and then the goal's if it has one."""
    case.certify, case.memo["lemmas"] = find_bound, []
    bounds = [case.bound(goal)]
    return [each.certificate for each in case.memo["lemmas"] + bounds if each and each.certificate]


def find_bound(case: Case, goal: RationalFunction) -> Bound | None:
    pending = case.memo.setdefault("pending goals", [])
    if len(pending) == MAX_NESTING:
        return None
    pending.append(goal)
    try:
        return _Search(case, goal).nonnegative(goal, MAX_DEPTH)
    finally:
        pending.pop()


class _Search:
    def __init__(self, case: Case, goal: RationalFunction) -> None:
        self.case, self.ring, self.goal, self.goals = case, case.ring, goal, MAX_GOALS
        self.known: dict[RationalFunction, Bound | None] = {}

    def nonnegative(self, goal: RationalFunction, depth: int) -> Bound | None:
        """By the signs of the factors."""
        case, goal = self.case, simplify(self.case, goal)
        if (evident := signs.evident(case, goal)) or goal.constant is not None:
            return evident
        if looks_negative(case, goal):
            return None
        with suppress(Undecided):
            found = self.by_factors(goal, depth)
            if not found and depth > 0 and goal.den.is_one():
                # The sign of a summand is settled here, and any other by cases.
                inside = [v for v, sign in goal.having(Sign) if is_universal(sign.operand)]
                found = self.by_squaring(goal, inside[-1], depth - 1) if inside else None
            return found if found and found.value == goal else self.as_fact(goal)
        return None

    def by_factors(self, goal: RationalFunction, depth: int) -> Bound | None:
        case, (scale, factors) = self.case, goal.factors
        for sign in (factor.atom for factor, _ in factors):
            if isinstance(sign, Sign) and depth and (size := signs.magnitude(case, sign.operand)):
                rest = self.nonnegative(goal / size.value, depth - 1)
                return rest and signs.multiply(case, size, rest)
        result = signs.evident(case, self.ring.constant(abs(scale)))
        # The largest factor of odd power comes last, when the others have determined its sign.
        negative, odd = scale < 0, sum(exponent % 2 for _, exponent in factors)
        for factor, exponent in sorted(factors, key=lambda pair: len(pair[0].num)):
            if exponent % 2 == 0:
                part, exponent = signs.square(case, factor), exponent // 2
            else:
                odd -= 1
                sides = [factor, -factor] if odd else [-factor if negative else factor]
                part = next(filter(None, (self.irreducible(side, depth) for side in sides)), None)
                negative ^= part is not None and part.value != factor
            if part and exponent < 0 and not part.strict:
                part = self.nonvanishing(part, factor, depth)
            for _ in range(abs(exponent)):
                rule = signs.multiply if exponent > 0 else signs.divide
                result = result and part and rule(case, result, part)
            if result is None:
                break
        return result

    def as_fact(self, goal: RationalFunction) -> Bound | None:
        """As a fact times a positive number, when the signs of its factors are not known."""
        for fact in self.facts(goal):
            if (scale := signs.evident(self.case, goal / fact.value)) is not None:
                return signs.multiply(self.case, scale, fact)
        return None

    def nonvanishing(self, part: Bound, factor: RationalFunction, depth: int) -> Bound | None:
        """Sharpen the bound on a denominator: it may be positive, or a minor of what is."""
        case = self.case
        if known := self.irreducible(factor, depth) or self.irreducible(-factor, depth):
            self.learn(known)
        for value in [value.numerator for value in case.nonzero]:
            if not case.is_nonzero(factor) and set(factor.variables) < set(value.variables):
                for gram, _ in islice(grams(case, value), 1):
                    self.learn_minors(gram)
        return signs.sharpen(case, part)

    def learn(self, lemma: Bound | None) -> None:
        if lemma and lemma.strict and not self.case.is_nonzero(lemma.value):
            signs.learn(self.case, lemma, self.goal)
            self.case.memo.setdefault("lemmas", []).append(lemma)

    def learn_minors(self, gram: Gram) -> None:
        """The principal minors of a positive definite matrix are positive."""
        for lemma in gram.minors(self.case):
            self.learn(lemma)

    def irreducible(self, goal: RationalFunction, depth: int) -> Bound | None:
        if goal not in self.known:
            self.known[goal] = signs.evident(self.case, goal)
            hopeful = self.known[goal] is None and not looks_negative(self.case, goal)
            if hopeful and depth > 0 and self.goals > 0:
                self.goals -= 1
                with suppress(Undecided):
                    self.known[goal] = self.best(goal, depth - 1)
        return self.known[goal]

    def best(self, goal: RationalFunction, depth: int) -> Bound | None:
        found = (bound for bound in self.attempts(goal, depth) if bound and bound.value == goal)
        return next(found, None)

    def attempts(self, goal: RationalFunction, depth: int) -> Iterator[Bound | None]:
        if goal.having(Sign):
            return
        case, facts = self.case, self.facts(goal)
        for fact in facts:
            if not fact.value.num % goal.num:
                yield self.combine(goal, fact, self.ring.zero, depth)
        if isinstance(log := goal.atom, Log) and (
            excess := self.nonnegative(log.operand - 1, depth)
        ):
            yield signs.logarithm(case, excess)
        for variable, _ in goal.having(Root)[-1:]:
            yield self.by_squaring(goal, variable, depth)
        yield from self.as_one_sum(goal, depth)
        for known, variable in self.eliminators(goal, facts):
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

    def combine(
        self, goal: RationalFunction, known: Bound, rest: RationalFunction, depth: int
    ) -> Bound | None:
        """goal = q · known + rest"""
        if not (remainder := self.nonnegative(rest, depth)):
            return None
        multiple = self.nonnegative((goal - rest) / known.value, depth)
        part = multiple and signs.multiply(self.case, multiple, known)
        return part and signs.add(self.case, part, remainder)

    def facts(self, goal: RationalFunction) -> list[Bound]:
        inside = (self.ring.atoms[variable] for variable in sorted(goal.depends))
        positions = dict.fromkeys(item.position for item in inside if isinstance(item, Item))
        facts = dict.fromkeys(filter(None, _instances(self.case, list(positions))))
        related = [fact for fact in facts if set(fact.value.variables) & set(goal.variables)]
        return sorted(related, key=lambda fact: not fact.strict)

    def by_squaring(self, goal: RationalFunction, variable: int, depth: int) -> Bound | None:
        """a + b√c ≥ 0 if the larger of the two parts is."""
        plain = goal.coefficients(variable)[0]
        for large, small in ((plain, goal - plain), (goal - plain, plain)):
            if first := self.nonnegative(large, depth):
                if second := self.nonnegative(small, depth):
                    return signs.add(self.case, first, second)
                if gap := self.nonnegative(large**2 - small**2, depth):
                    return signs.dominate(self.case, first, gap, small)
        return None

    def as_one_sum(self, goal: RationalFunction, depth: int) -> Iterator[Bound | None]:
        """Put the part that is linear in sums back under one sign, and look at the summand."""
        for summand, index in summands(self.case, goal):
            if (bound := self.nonnegative(summand, depth)) and (
                whole := signs.total(self.case, bound, self.ring.variables[index])
            ):
                rest = self.nonnegative(goal - whole.value, depth)
                yield rest and signs.add(self.case, whole, rest)

    def eliminators(
        self, goal: RationalFunction, facts: list[Bound]
    ) -> Iterator[tuple[Bound | None, int]]:
        """What is not negative, each with a variable that it can take out of the goal."""
        case, ring = self.case, self.ring
        for gram, variable in grams(case, goal):
            self.learn_minors(gram)
            yield gram.determinant, variable
        for fact in facts:
            if set(own := fact.value.numerator.variables) <= {
                *goal.variables,
                *case.size.variables,
            }:
                yield from ((fact, variable) for variable in reversed(own[-2:]))
        for variable in reversed(goal.variables):
            atom, value = ring.atoms[variable], ring.variables[variable]
            if isinstance(atom, Position):
                margins = [value - atom.lower, atom.upper - value]
            else:
                margins = [value - case.least_size if value is case.size else value]
            yield from ((signs.evident(case, margin), variable) for margin in margins)


def _instances(case: Case, positions: list[RationalFunction]) -> Iterator[Bound | None]:
    """What the case knows, with each fact about every index also at these positions."""
    ring = case.ring
    for value in dict.fromkeys(bound.value for bound in case.bounds):
        yield (fact := signs.fact(case, value))
        assert fact
        for index in value.depends:
            if isinstance(over := ring.atoms[index], Position) and is_bound(over):
                yield from (
                    signs.instance(case, fact, ring.variables[index], at) for at in positions
                )


def _remainder(
    goal: RationalFunction, divisor: RationalFunction, variable: int
) -> RationalFunction | None:
    """The goal where the divisor vanishes, if the divisor is linear in the variable."""
    coefficients = divisor.coefficients(variable)
    if len(coefficients) != 2 or variable not in goal.variables:
        return None
    return goal.substitute({variable: -coefficients[0] / coefficients[1]})
