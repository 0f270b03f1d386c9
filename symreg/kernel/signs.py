"""The rules by which a quantity is shown not to be negative. A search combines them.

Each rule computes the value that it vouches for, and gives None where it does not apply.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

from symreg.kernel.case import Bound, Case
from symreg.kernel.functions import Root, Sign, simplify
from symreg.kernel.indices import Position, is_bound, least
from symreg.kernel.ring import RationalFunction
from symreg.kernel.sums import total_over


def _bound(case: Case, value: RationalFunction, strict: bool) -> Bound:
    value = simplify(case, value)
    return Bound(value, strict or case.is_nonzero(value))


def evident(case: Case, value: RationalFunction) -> Bound | None:
    """A number, an atom such as σ or a root, or what the ranges of n and the indices bound."""
    if (smallest := least(case, value)) is not None and smallest >= 0:
        return _bound(case, value, smallest > 0)
    if (atom := value.atom) is not None and atom.sign != "any":
        return _bound(case, value, isinstance(atom, Root) and case.is_nonzero(atom.operand))
    return None


def facts(case: Case, positions: Sequence[RationalFunction]) -> Iterator[Bound]:
    """What the case knows, with each fact about every index also at these positions."""
    ring = case.ring
    for fact in case.bounds:
        yield fact
        for index in fact.value.depends:
            over = ring.atoms[index]
            if isinstance(over, Position) and is_bound(over) and over.skip is None:
                for at in positions:
                    if evident(case, at - over.lower) and evident(case, over.upper - at):
                        yield _bound(case, case.move(fact.value, {index: at}), fact.strict)


def sharpen(case: Case, bound: Bound) -> Bound:
    """Strict, if the value is known not to vanish."""
    return _bound(case, bound.value, bound.strict)


def square(case: Case, value: RationalFunction) -> Bound | None:
    return _bound(case, value**2, case.is_nonzero(value)) if value.den.is_one() else None


def magnitude(case: Case, operand: RationalFunction) -> Bound | None:
    """|f|, for a polynomial f."""
    return (
        _bound(case, Sign(operand).value(case) * operand, False) if operand.den.is_one() else None
    )


def add(case: Case, first: Bound, second: Bound) -> Bound:
    return _bound(case, first.value + second.value, first.strict or second.strict)


def multiply(case: Case, first: Bound, second: Bound) -> Bound:
    return _bound(case, first.value * second.value, first.strict and second.strict)


def divide(case: Case, first: Bound, second: Bound) -> Bound | None:
    return _bound(case, first.value / second.value, first.strict) if second.strict else None


def dominate(case: Case, large: Bound, small: RationalFunction, gap: Bound) -> Bound | None:
    """a + b ≥ 0 if a ≥ 0 and a² − b² ≥ 0."""
    if not small.den.is_one() or gap.value != simplify(case, large.value**2 - small**2):
        return None
    return _bound(case, large.value + small, gap.strict)


def total(case: Case, summand: Bound, index: int) -> Bound | None:
    """A sum or an average of what is not negative."""
    if not is_bound(case.ring.atoms[index]):
        return None
    count = evident(case, total_over(case, case.ring.one, index))
    strict = summand.strict and count is not None and count.strict
    return count and _bound(case, total_over(case, summand.value, index), strict)


def gram(
    case: Case, columns: Sequence[RationalFunction], weight: Bound, index: int
) -> Bound | None:
    """The determinant of the matrix Σ w aⱼaₖ, a sum of squares by the Cauchy-Binet formula."""
    defined = all(case.is_nonzero(column.denominator) for column in columns)
    if not (defined and total(case, weight, index)):
        return None
    rows = [[total_over(case, weight.value * a * b, index) for b in columns] for a in columns]
    determinant = _bound(case, _determinant(rows), strict=False)
    if determinant.strict:  # the matrix is positive definite, and so are its principal parts
        for size in range(1, len(rows)):
            for kept in combinations(range(len(rows)), size):
                minor = simplify(case, _determinant([[rows[j][k] for k in kept] for j in kept]))
                if not case.is_nonzero(minor):
                    case.nonzero.append(minor)
    return determinant


def learn_nonzero(case: Case, bound: Bound) -> None:
    """No factor of something positive can vanish."""
    if bound.strict:
        case.nonzero.append(bound.value)


def _determinant(rows: list[list[RationalFunction]]) -> RationalFunction:
    first, *others = rows
    if not others:
        return first[0]
    return first[0].ring.sum(
        entry * (-1) ** k * _determinant([row[:k] + row[k + 1 :] for row in others])
        for k, entry in enumerate(first)
    )
