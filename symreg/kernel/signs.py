"""The rules by which a quantity is shown not to be negative. A search combines them.

Each rule computes the value that it vouches for, and gives None where it does not apply. It takes
the bounds that it builds on first, and then any plain values.
"""

from collections.abc import Callable
from functools import wraps
from types import MappingProxyType
from typing import Any, TypeVar, cast

from symreg.kernel.case import Bound, Case, Certificate
from symreg.kernel.edges import divisors
from symreg.kernel.functions import Log, Root, Sign, simplify
from symreg.kernel.indices import Position, is_bound, is_whole, least, may_be_empty
from symreg.kernel.linear import determinant
from symreg.kernel.ring import RationalFunction
from symreg.kernel.sums import total_over

Rule = TypeVar("Rule", bound=Callable[..., Bound | None])
_rules: dict[str, Callable[..., Bound | None]] = {}
RULES = MappingProxyType(_rules)


def rule(apply: Rule) -> Rule:
    """Make a function a rule. Its result carries the certificate by which to get it again."""

    @wraps(apply)
    def certified(case: Case, *arguments: Any) -> Bound | None:
        if (bound := apply(case, *arguments)) is None:
            return None
        premises = tuple([each.certificate for each in arguments if isinstance(each, Bound)])
        certificate = Certificate(apply.__name__, premises, arguments[len(premises) :])
        return Bound(bound.value, bound.strict, certificate)

    _rules[apply.__name__] = certified
    return cast(Rule, certified)


def _bound(
    case: Case, value: RationalFunction, strict: bool, *premises: Bound, summed: int | None = None
) -> Bound | None:
    """The value must be defined, and must keep every index for which its premises may be empty."""
    if not (value := simplify(case, value)):
        return Bound(value, strict=False)
    lost = frozenset().union(*[premise.value.depends for premise in premises]) - value.depends
    if any(may_be_empty(case, variable) for variable in lost - {summed}):
        return None
    known = [each.value if each.strict else each.value.denominator for each in premises]
    if not all(case.is_nonzero(divisor, *known) for divisor in divisors(value)):
        return None
    return Bound(value, strict or case.is_nonzero(value))


@rule
def evident(case: Case, value: RationalFunction) -> Bound | None:
    """A number, an atom such as σ or a root, or what the ranges of n and the indices bound."""
    if (smallest := least(case, value)) is not None and smallest >= 0:
        return _bound(case, value, smallest > 0)
    if (atom := value.atom) is not None and atom.sign != "any":
        return _bound(case, value, isinstance(atom, Root) and case.is_nonzero(atom.operand))
    return None


@rule
def fact(case: Case, value: RationalFunction) -> Bound | None:
    """What the case knows."""
    known = (bound for bound in case.bounds if bound.value == value)
    return max(known, key=lambda bound: bound.strict, default=None)


@rule
def instance(
    case: Case, general: Bound, index: RationalFunction, at: RationalFunction
) -> Bound | None:
    """What holds for every value of an index holds at one position in its range."""
    over = index.atom
    if not (isinstance(over, Position) and over.skip is None):
        return None
    if not _can_vary(case, index, general.value):
        return None
    if not (
        is_whole(case, at) and evident(case, at - over.lower) and evident(case, over.upper - at)
    ):
        return None
    (variable,) = index.variables
    moved = case.move(general.value, {variable: at})
    return _bound(case, moved, general.strict, general, Bound(at, False), summed=variable)


@rule
def sharpen(case: Case, bound: Bound) -> Bound | None:
    """Strict, if the value is known not to vanish."""
    return _bound(case, bound.value, bound.strict, bound)


@rule
def square(case: Case, value: RationalFunction) -> Bound | None:
    return _bound(case, value**2, case.is_nonzero(value))


@rule
def magnitude(case: Case, operand: RationalFunction) -> Bound | None:
    return _bound(case, Sign(operand).value(case) * operand, False)


@rule
def logarithm(case: Case, excess: Bound) -> Bound | None:
    """ln(1 + a) ≥ 0 if a ≥ 0."""
    return _bound(case, Log(excess.value + 1).value(case), excess.strict, excess)


@rule
def add(case: Case, first: Bound, second: Bound) -> Bound | None:
    return _bound(case, first.value + second.value, first.strict or second.strict, first, second)


@rule
def multiply(case: Case, first: Bound, second: Bound) -> Bound | None:
    return _bound(case, first.value * second.value, first.strict and second.strict, first, second)


@rule
def divide(case: Case, first: Bound, second: Bound) -> Bound | None:
    if not (second.strict and second.value):
        return None
    return _bound(case, first.value / second.value, first.strict, first, second)


@rule
def dominate(case: Case, large: Bound, gap: Bound, small: RationalFunction) -> Bound | None:
    """a + b ≥ 0 if a ≥ 0 and a² − b² ≥ 0."""
    if gap.value != simplify(case, large.value**2 - small**2):
        return None
    return _bound(case, large.value + small, gap.strict, large, gap)


@rule
def total(case: Case, summand: Bound, index: RationalFunction) -> Bound | None:
    """A sum or an average of what is not negative."""
    if not _can_vary(case, index, summand.value):
        return None
    (variable,) = index.variables
    if (count := evident(case, total_over(case, case.ring.one, variable))) is None:
        return None
    if not (count.strict or all(map(case.is_nonzero, divisors(summand.value)))):
        return None  # the summand may be defined only because the sum has a term
    value, strict = total_over(case, summand.value, variable), summand.strict and count.strict
    return _bound(case, value, strict, summand, count, summed=variable)


@rule
def gram(
    case: Case, weight: Bound, index: RationalFunction, *columns: RationalFunction
) -> Bound | None:
    """The determinant of the matrix Σ w aⱼaₖ, a sum of squares by the Cauchy-Binet formula."""
    if (rows := _gram_matrix(case, weight, index, columns)) is None:
        return None
    return _bound(case, determinant(rows), False, weight, summed=index.variables[0])


@rule
def minor(
    case: Case, weight: Bound, index: RationalFunction, *columns: RationalFunction
) -> Bound | None:
    """If a Gram determinant is positive, so is that of all its columns but the last."""
    whole, part = (gram(case, weight, index, *each) for each in (columns, columns[:-1]))
    if not (whole and part and whole.strict):
        return None
    return _bound(case, part.value, True, whole)


def learn(case: Case, bound: Bound, goal: RationalFunction) -> None:
    """No factor of something positive can vanish.

    Only what the goal and the facts mention is kept: a search's own sums may have undefined terms.
    """
    if bound.strict and not case.is_nonzero(bound.value):
        facts = (*case.nonzero, *(each.value for each in case.bounds))
        if bound.value.depends <= goal.depends.union(*[value.depends for value in facts]):
            case.nonzero.append(bound.value)


def _can_vary(case: Case, index: RationalFunction, value: RationalFunction) -> bool:
    """Whether it is a bound index with whole limits, on which no other range in `value` depends."""
    ring, over = index.ring, index.atom
    if over is None or not is_bound(over):
        return False
    if not all(
        is_whole(case, limit) for limit in over.fields if isinstance(limit, RationalFunction)
    ):
        return False
    others = (v for v in value.depends - {*index.variables} if isinstance(ring.atoms[v], Position))
    return all(ring.depends[other].isdisjoint(index.variables) for other in others)


def _gram_matrix(
    case: Case, weight: Bound, index: RationalFunction, columns: tuple[RationalFunction, ...]
) -> list[list[RationalFunction]] | None:
    if not (columns and total(case, weight, index)):
        return None
    if not all(_can_vary(case, index, column) and square(case, column) for column in columns):
        return None
    (variable,) = index.variables
    return [[total_over(case, weight.value * a * b, variable) for b in columns] for a in columns]
