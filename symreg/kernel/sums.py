"""Sums for a symbolic n. Each becomes a combination of power sums, such as Σxᵢ²yᵢ."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import reduce

from flint import fmpq_poly

from symreg.kernel.case import Atom, Case, Moves, atom
from symreg.kernel.edges import Edge, at_edge
from symreg.kernel.functions import simplify
from symreg.kernel.indices import (
    Decay,
    Delta,
    Item,
    Position,
    Randomness,
    Unit,
    is_whole,
    least,
    new_index,
    within,
)
from symreg.kernel.opaque import Opaque
from symreg.kernel.ring import RationalFunction, Undecided

Image = Callable[[RationalFunction], RationalFunction]


@atom
class Binder(Atom):
    """`body` folded over the variable `index`, from 1 to `upper`."""

    body: RationalFunction
    index: int
    upper: RationalFunction

    def depends(self) -> frozenset[int]:
        return (self.body.depends - {self.index}) | self.upper.depends

    def remake(self, case: Case, moves: Moves, afresh: bool) -> RationalFunction:
        upper = case.move(self.upper, moves, afresh)
        taken = self.depends().union(*[position.depends for position in moves.values()])
        index = new_index(case, taken, case.ring.one, upper)
        body = case.move(self.body, {**moves, self.index: case.ring.variables[index]}, afresh)
        return type(self)(body, index, upper).value(case)


@atom
class PowerSum(Binder):
    def value(self, case: Case) -> RationalFunction:
        return total(case, self.body, self.index, case.ring.one, self.upper)


@atom
class Average(Atom):
    """The mean of `body` over the population."""

    body: RationalFunction

    def depends(self) -> frozenset[int]:
        averaged = map(self.body.ring.numbers.get, (Unit(bound=True), Randomness()))
        return self.body.depends.difference(averaged)

    def value(self, case: Case) -> RationalFunction:
        def average(monomial: RationalFunction) -> RationalFunction:
            return case.variable(Average(monomial)) if monomial.variables else monomial

        return linear(case, self.body, case.ring.number(Unit(bound=True)), average)


def linear(
    case: Case,
    ratio: RationalFunction,
    marker: int,
    image: Image,
) -> RationalFunction:
    """Apply a linear operator, known by its image of each monomial that varies with `marker`."""
    ring, ratio = case.ring, simplify(case, ratio)
    varying = [variable for variable in ratio.variables if marker in ring.depends[variable]]
    below = [part for _, part in ring.split(ratio.den, varying)]
    fixed = reduce(lambda first, second: first.gcd(second), below)
    moving = ring.polynomial(ratio.den / fixed)

    def applied(part: RationalFunction, image: Image) -> RationalFunction:
        terms = ring.split(part.num, varying)
        images = (ring.polynomial(c) * image(ring.monomial(powers)) for powers, c in terms)
        return ring.sum(images) / part.denominator

    if moving.num.is_one():
        return applied(ratio, image)
    whole, rest = _divide(case, ratio.numerator, moving, marker)
    both = applied(whole, image) + applied(rest, lambda monomial: image(monomial / moving))
    return both / ring.polynomial(fixed)


def _divide(
    case: Case, top: RationalFunction, bottom: RationalFunction, marker: int
) -> tuple[RationalFunction, RationalFunction]:
    """The quotient and the remainder, so that Σ x²/(1 + x²) and Σ 1/(1 + x²) share a power sum."""
    ring = case.ring
    if len(bottom.num) == 1:
        return ring.zero, top
    for variable in (v for v in bottom.variables if marker in ring.depends[v]):
        *lower, lead = bottom.coefficients(variable)
        if marker not in lead.depends and case.is_nonzero(lead):
            whole = ring.zero
            while (excess := int(top.num.degrees()[variable]) - len(lower)) >= 0:
                leading = top.coefficients(variable)[-1] / top.denominator
                step = leading / lead * ring.variables[variable] ** excess
                whole, top = whole + step, top - step * bottom
            return whole, top
    quotient, remainder = divmod(top.num, bottom.num)
    return ring.polynomial(quotient), ring.polynomial(remainder)


def total_over(case: Case, summand: RationalFunction, index: int) -> RationalFunction:
    """The sum over an index's own range, or the average over the population."""
    over = case.ring.atoms[index]
    if not isinstance(over, Position):
        return Average(summand).value(case)
    if (skip := over.skip) is None:
        return total(case, summand, index, over.lower, over.upper)

    def total_of(monomial: RationalFunction) -> RationalFunction:
        skipped = at_edge(case, monomial, index, skip) * within(case, skip, over.lower, over.upper)
        return _total_of_monomial(case, monomial, index, over.lower, over.upper) - skipped

    return linear(case, summand, index, total_of)


def total(
    case: Case,
    summand: RationalFunction,
    index: int,
    lower: RationalFunction,
    upper: RationalFunction,
) -> RationalFunction:
    """The sum from lower to upper, given that lower ≤ upper + 1."""

    def total_of(monomial: RationalFunction) -> RationalFunction:
        # No fact bears on a sum of bare elements, so what is found for one serves the whole ring.
        bare = len(monomial.having(Item)) == len(monomial.variables) and monomial.den.is_one()
        memo, key = case.memo, ("total", monomial, index, lower, upper)
        if bare and not case.has_equations:
            memo = case.ring.memo
        if (found := memo.get(key)) is None:
            found = memo[key] = _total_of_monomial(case, monomial, index, lower, upper)
        return found

    return linear(case, summand, index, total_of)


def _total_of_monomial(
    case: Case, body: RationalFunction, index: int, lower: RationalFunction, upper: RationalFunction
) -> RationalFunction:
    ring = case.ring
    if not body.variables:
        return body * (upper - lower + 1)
    for _, delta in body.numerator.having(Delta):
        rest, *higher = delta.gap.coefficients(index)
        if len(higher) == 1 and higher[0].constant is not None and index not in rest.depends:
            position = -rest / higher[0]
            if is_whole(case, position):
                if (inside := within(case, position, lower, upper)) == ring.one:
                    return case.move(body, {index: position})
                return at_edge(case, body, index, position) * inside
    if _runs_backwards(body, index):
        ends = case.size + 1 - upper, case.size + 1 - lower
        mirror = new_index(case, body.depends, *ends)
        return total(
            case, case.move(body, {index: case.size + 1 - ring.variables[mirror]}), mirror, *ends
        )
    return _up_to(case, body, index, upper) - _up_to(case, body, index, lower - 1)


def _runs_backwards(body: RationalFunction, index: int) -> bool:
    """Whether it is a product of elements such as x at n + 1 − i."""
    here, items = body.ring.variables[index], body.having(Item)
    bare = items and len(items) == len(body.variables) and body.den.is_one()
    return bool(bare) and all(index not in (item.position + here).depends for _, item in items)


def _up_to(
    case: Case, body: RationalFunction, index: int, end: RationalFunction
) -> RationalFunction:
    """A function of `end` that grows by body(end) at each step.

    `end` is a base, such as n, and a few steps more or fewer. Those become terms of their own.
    """
    ring = case.ring
    if body.variables == (index,) and body.den.is_one():
        bernoulli = fmpq_poly.bernoulli_poly(body.degree + 1)
        steps = (bernoulli - bernoulli(1)) / (body.degree + 1) * body.num.leading_coefficient()
        return ring.sum((end + 1) ** k * value for k, value in enumerate(steps.coeffs()))

    # Shift so that the latest element is at the index: Σxᵢ₊₁xᵢ and Σxᵢxᵢ₋₁ share one power sum.
    shift = max(_offsets(body, index), default=0)
    overhang = end.num[(0,) * ring.width] + shift
    base = end + shift - overhang
    if overhang.q != 1 or (base and (least(case, base) or 0) <= 0):
        raise Undecided("the limit of a sum is too general")
    edges = range(1, int(overhang.p) + 1) if overhang > 0 else range(int(overhang.p) + 1, 1)
    edge = ring.sum(at_edge(case, body, index, base + (step - shift)) for step in edges)
    return _power_sum(case, body, index, shift, base) + (edge if overhang > 0 else -edge)


def _offsets(ratio: RationalFunction, index: int) -> Iterator[int]:
    """How far from the index each element that moves with it lies."""
    ring = ratio.ring
    for inner in (ring.atoms[v] for v in ratio.variables if index in ring.depends[v]):
        for field in () if isinstance(inner, Binder | Edge | Position) else inner.fields:
            if isinstance(field, RationalFunction):
                offset = (field - ring.variables[index]).integer
                if isinstance(inner, Item | Opaque) and offset is not None:
                    yield offset
                else:
                    yield from _offsets(field, index)


def _power_sum(
    case: Case, body: RationalFunction, index: int, shift: int, upper: RationalFunction
) -> RationalFunction:
    """The sum of body(index − shift) from 1 to upper."""
    ring = case.ring
    if not upper:
        return ring.zero
    usual = new_index(case, (body.depends - {index}) | upper.depends, ring.one, upper)
    if shift or usual != index:
        moved = case.move(body, {index: ring.variables[usual] - shift})
        return total(case, moved, usual, ring.one, upper)
    for rule in (_by_triangles, _by_parts):
        if (rewritten := rule(case, body, index, upper)) is not None:
            return rewritten
    return case.variable(PowerSum(body, index, upper))


def _by_triangles(
    case: Case, body: RationalFunction, index: int, upper: RationalFunction
) -> RationalFunction | None:
    """Σᵢ Σⱼ ρ^|i − j| aᵢbⱼ as two sums over j ≤ i, so that it reads the same in either order."""
    ring, here = case.ring, case.ring.variables[index]
    for variable, inner in body.having(PowerSum):
        outside = body / ring.variables[variable]
        plain = [
            part.den.is_one() and len(part.having((Item, Decay))) == len(part.variables)
            for part in (outside, inner.body)
        ]
        if inner.upper == upper and inner.body.having(Decay) and all(plain):
            other = new_index(case, body.depends, ring.one, here)
            there = ring.variables[other]
            summand = outside * case.move(inner.body, {inner.index: there})
            both = summand + case.move(summand, {index: there, other: here})
            triangles = total_over(case, both, other) - case.move(summand, {other: here})
            return total(case, triangles, index, ring.one, upper)
    return None


def _by_parts(
    case: Case, body: RationalFunction, index: int, upper: RationalFunction
) -> RationalFunction | None:
    """Σ aᵢBᵢ + Σ bᵢAᵢ = AB + Σ aᵢbᵢ, for the running sums A and B. Keep one of the two."""
    ring, here = case.ring, case.ring.variables[index]
    for variable, running in body.having(PowerSum):
        a = body / ring.variables[variable]
        elsewhere = ring.variables[new_index(case, body.depends, ring.one, case.size)]
        entangled = index in case.move(running.body, {running.index: elsewhere}).depends
        if running.upper != here or a.having(PowerSum) or entangled:
            continue
        b = case.move(running.body, {running.index: here})
        if not (a.den.is_one() and b.den.is_one()):
            continue
        if a != b and a.variables not in ((), (index,)) and repr(a) > repr(b):
            continue
        inner = new_index(case, body.depends, ring.one, here)
        a_so_far = total_over(case, case.move(a, {index: ring.variables[inner]}), inner)
        both = case.move(a_so_far * ring.variables[variable], {index: upper})
        both += total(case, a * b, index, ring.one, upper)
        return both / 2 if a == b else both - total(case, b * a_so_far, index, ring.one, upper)
    return None
