"""The plan for a claim of any kind."""

from contextlib import suppress

from symreg.derivations.matrices.planner.abbreviations import abbreviated
from symreg.derivations.matrices.planner.algebra import forget, summands, tidy, visible
from symreg.derivations.matrices.planner.inequalities import ORDERS, inequality
from symreg.derivations.matrices.planner.laws import law
from symreg.derivations.matrices.planner.limits import limit
from symreg.derivations.matrices.planner.plans import Plan, Planner, Remark, leap, one_step
from symreg.derivations.matrices.planner.signs import Signs
from symreg.errors import LimitError
from symreg.kernel.matrices.shapes import ShapeError, shape
from symreg.kernel.matrices.terms import Norm, Trace, as_rational
from symreg.kernel.terms import Add, Limit, Moment, Neg, Pow, Relation, Term


def plan(planner: Planner, link: Relation) -> Plan:
    forget()
    with suppress(LimitError, ShapeError):
        if found := _from_simpler(planner, link) or _by_kind(planner, link):
            return abbreviated(planner, found, link)
    return leap(link)


def _by_kind(planner: Planner, link: Relation) -> Plan | None:
    if link.operator == "→d" or any(isinstance(part, Limit) for part in visible(*link.sides)):
        return limit(planner, link)
    if link.operator == "=":
        return planner.equation(link)
    if link.operator == "∼":
        return law(planner, link)
    return inequality(planner, link) if link.operator in ORDERS else None


def _from_simpler(planner: Planner, link: Relation) -> Plan | None:
    """Both sides are one monotone function, of things that can be compared instead."""
    a: Term
    sides: tuple[Term, Term]
    is_order = link.operator in ORDERS
    match link.sides:
        case Norm(), Norm():
            sides, reason = (link.left**2, link.right**2), "take square roots"
        case Add((Moment() as a, Neg(b))), right if is_order and not summands(right):
            sides, reason = (a, b), "rearrange"
        case Trace(a), Trace(b) if is_order:
            sides, reason = (a, b), "the trace of a semidefinite difference is not negative"
        case Pow(a, p), Pow(b, q) if is_order and as_rational(p) == as_rational(q) == -1:
            sides, reason = (b, a), "inverting reverses the order of positive definite matrices"
            if not all(map(Signs(planner.book(link)).of, map(tidy, sides))):
                return None
        case _:
            return None
    simpler = Relation(sides[0], link.operator, sides[1])
    if shape(sides[0]) != shape(sides[1]) or not planner.holds(simpler):
        return None
    if simpler in planner.claim.given:
        return [one_step(link, (simpler, ", and ", reason))]
    lemma = _by_kind(planner, simpler)
    return lemma and [
        Remark(("First show that ", simpler, ".")),
        *lemma,
        Remark("Therefore"),
        one_step(link, reason),
    ]
