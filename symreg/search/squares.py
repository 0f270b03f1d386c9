"""Sums of squares that a goal may be hiding, guessed from the power sums in it."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from symreg.kernel import signs
from symreg.kernel.case import Bound, Case
from symreg.kernel.functions import simplify
from symreg.kernel.indices import Delta, Item, Position, Unit, new_index
from symreg.kernel.opaque import Opaque
from symreg.kernel.ring import RationalFunction, product
from symreg.kernel.sums import Average, PowerSum, total_over

MAX_COLUMNS = 6


class Gram(NamedTuple):
    """The determinant of the matrix Σ w aⱼaₖ, and what it is made of."""

    determinant: Bound
    weight: Bound
    over: RationalFunction
    columns: list[RationalFunction]

    def minors(self, case: Case) -> Iterator[Bound | None]:
        """If it is positive, so is each principal minor: the largest come first."""
        sizes = range(len(self.columns) - 1, 0, -1) if self.determinant.strict else ()
        for size in sizes:
            for kept in combinations(self.columns, size):
                dropped = next(column for column in self.columns if column not in kept)
                yield signs.minor(case, self.weight, self.over, *kept, dropped)


def summands(case: Case, goal: RationalFunction) -> Iterator[tuple[RationalFunction, int]]:
    """What the goal is a sum of, if it is linear in its sums; else its centred quadratic part."""
    ring, (bodies, index) = case.ring, _sums(case, goal)
    if not bodies:
        return
    count = total_over(case, ring.one, index)
    parts = [(powers, ring.polynomial(part)) for powers, part in ring.split(goal.num, list(bodies))]
    linear = [(bodies[ps[0][0]], part) for ps, part in parts if len(ps) == 1 and ps[0][1] == 1]
    if all(sum(exponent for _, exponent in powers) <= 1 for powers, _ in parts):
        constant = ring.sum(part for powers, part in parts if not powers)
        yield ring.sum(body * part for body, part in linear) + constant / count, index
    elif quadratic := ring.sum(body * part for body, part in linear if body.degree == 2):
        moving = (ring.variables[v] for v in quadratic.variables if index in ring.depends[v])
        centred = {x.variables[0]: x - total_over(case, x, index) / count for x in moving}
        yield quadratic.substitute(centred), index


def grams(case: Case, goal: RationalFunction) -> Iterator[tuple[Gram, int]]:
    """For each sum Σwc² in the goal, Gram determinants of c with what the goal multiplies c by."""
    ring, (bodies, index) = case.ring, _sums(case, goal, *case.solved)
    degrees = goal.num.degrees()
    own = (variable for variable in bodies if variable in goal.variables)
    for variable in sorted(own, key=lambda v: (degrees[v], -bodies[v].degree, -v)):
        factors = bodies[variable].factors[1]
        weight = product(ring, (f**k for f, k in factors if k % 2 or _is_positive_atom(f)))
        root = product(ring, (f ** (k // 2) for f, k in (bodies[variable] / weight).factors[1]))
        if (bound := case.bound(weight)) is None:
            continue
        others = [ring.one, *(body for other, body in bodies.items() if other != variable)]
        columns = [other / root / weight for other in others]
        columns = [column for column in columns if case.is_nonzero(column.denominator)]
        plain = [column for column in columns if column.den.is_one()]
        closed = [column for column in columns if simplify(case, weight * column**2) in others]
        points = [point / weight for point in _points(case, goal, root, index)]
        for basis in dict.fromkeys(map(tuple, (closed, plain, columns))):
            chosen = [root, *basis, *points]
            over = ring.variables[index]
            if len(chosen) <= MAX_COLUMNS and (found := signs.gram(case, bound, over, *chosen)):
                yield Gram(found, bound, over, chosen), variable


def _is_positive_atom(factor: RationalFunction) -> bool:
    return factor.atom is not None and factor.atom.sign == "positive"


def _points(
    case: Case, goal: RationalFunction, root: RationalFunction, index: int
) -> Iterator[RationalFunction]:
    """A lone cᵢ in the goal is the sum of c times a delta."""
    ring = case.ring
    if isinstance(ring.atoms[index], Position):
        places = [item.position for _, item in goal.having(Item)]
        places += [at for _, unknown in goal.having(Opaque) for at in unknown.positions]
        for at in dict.fromkeys(places):
            if (there := case.move(root, {index: at}).variables) and {*there} <= {*goal.variables}:
                yield Delta(ring.variables[index] - at).value(case)


def _sums(
    case: Case, goal: RationalFunction, *more: int
) -> tuple[dict[int, RationalFunction], int]:
    """The summand of each sum over the population or, if there is none, over the sample."""
    ring = case.ring
    if averages := goal.having(Average):
        return {v: average.body for v, average in averages}, ring.number(Unit(bound=True))
    index = new_index(case, goal.depends, ring.one, case.size)
    atoms = {variable: ring.atoms[variable] for variable in (*goal.variables, *more)}
    return {
        variable: case.move(atom.body, {atom.index: ring.variables[index]})
        for variable, atom in atoms.items()
        if isinstance(atom, PowerSum) and atom.upper == case.size
    }, index
