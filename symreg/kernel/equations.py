"""Equations that hold in a case, put to work by solving them where that is possible."""

from symreg.kernel.case import Bound, Case, Squarable
from symreg.kernel.functions import Root, Sign, freshest
from symreg.kernel.indices import Item, Position, Unit, is_universal, is_whole
from symreg.kernel.ring import RationalFunction, product

MAX_SMALL_SIZE = 6


def impose(case: Case, zero: RationalFunction) -> bool:
    """Put the equation zero = 0 into force. False if it cannot hold."""
    if not (zero := freshest(case, zero)):
        return True
    factors = [f for f, k in zero.factors[1] if k > 0 and not never_zero(case, f)]
    if not factors:
        return False
    if len(factors) == 1 and isinstance(root := factors[0].atom, Root):
        return impose(case, root.operand)
    if len(factors) > 1 or not _solve(case, factors[0]):
        case.moduli.append(product(case.ring, factors))
    case.memo.clear()
    return True


def never_zero(case: Case, value: RationalFunction) -> bool:
    if isinstance(value.atom, Sign) or case.is_nonzero(value):
        return True
    return case.is_positive(value) or case.is_positive(-value)


def _solve(case: Case, zero: RationalFunction) -> bool:
    """Solve for the variable with the simplest coefficient, of those that occur linearly."""
    options = []
    for variable in reversed(zero.variables):
        rest, slope, *higher = zero.coefficients(variable)
        if not higher and variable not in rest.depends | slope.depends and case.is_nonzero(slope):
            options.append((variable, -rest / slope))
    for variable, solution in sorted(options, key=lambda option: len(option[1].den)):
        if (_define if is_universal(zero) else _assign)(case, variable, solution):
            if case.ring.atoms[variable].sign == "positive":
                case.bounds.append(Bound(solution, strict=True))
            return True
    return False


def _assign(case: Case, variable: int, solution: RationalFunction) -> bool:
    unknown = case.ring.atoms[variable]
    if case.ring.variables[variable] is case.size:
        allowed = solution.integer in range(MAX_SMALL_SIZE + 1)  # then sums are written out
    elif isinstance(unknown, Position):
        allowed = is_whole(case, solution)
    else:
        allowed = not isinstance(unknown, Squarable)
    if allowed:
        case.solved[variable] = solution
    return allowed


def _define(case: Case, variable: int, solution: RationalFunction) -> bool:
    """Read an equation that holds for every i as the definition of a sequence."""
    ring, item = case.ring, case.ring.atoms[variable]
    if not (isinstance(item, Item) and isinstance(item.position.atom, Position | Unit)):
        return False
    (index,), inside = item.position.variables, [ring.atoms[v] for v in solution.depends]
    circular = any(isinstance(other, Item) and other.name == item.name for other in inside)
    if circular or not is_universal(item.position) or is_universal(solution, apart_from=index):
        return False
    case.sequences[item.name, isinstance(item.position.atom, Unit)] = index, solution
    return True
