"""The boundary between the kernel and the search for the sign of a quantity.

The search works in a copy of the ring and of the case, and may do to them what it likes. It hands
back certificates, which name the rules of `signs` to apply. The kernel applies them itself.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

from flint import fmpq_mpoly

from symreg.errors import MalformedError
from symreg.kernel import signs
from symreg.kernel.case import Bound, Case, Certificate, Certify
from symreg.kernel.indices import Item
from symreg.kernel.ring import RationalFunction, Ring, Undecided
from symreg.kernel.terms import Name

T = TypeVar("T")
_UNKNOWN = "a search offered a quantity that the kernel does not know"
# The certificates of any lemmas, and last that of the goal.
SignSearch = Callable[[Case, RationalFunction], Iterable[Certificate]]


def checked(search: SignSearch) -> Certify:
    """A way to prove signs that takes nothing on the search's word."""

    def certify(case: Case, goal: RationalFunction) -> Bound | None:
        if (evident := signs.evident(case, goal)) or goal.constant is not None:
            return evident
        replayed: dict[int, Bound | None] = {}  # by identity: certificates share their parts

        def replay(certificate: Certificate) -> Bound | None:
            if id(certificate) not in replayed:
                premises = [replay(premise) for premise in certificate.premises]
                values = [_copy(value, case.ring) for value in certificate.values]
                rule = signs.RULES[certificate.rule]
                replayed[id(certificate)] = (
                    rule(case, *premises, *values) if all(premises) else None
                )
            return replayed[id(certificate)]

        bound = None
        for certificate in in_sandbox(case, goal, lambda *copies: list(search(*copies))):
            if bound := replay(certificate):
                signs.learn(case, bound, goal)
        return bound

    return certify


def in_sandbox(
    case: Case, goal: RationalFunction, search: Callable[[Case, RationalFunction], T]
) -> T:
    """Run a search on copies. The two rings number their atoms alike, and share one allowance."""
    ring = case.ring
    twin, ring.twin = ring.twin or Ring(ring.width, 0), None  # a search that raises loses it
    twin.work = ring.work
    _extend(twin, ring)
    scratch = case.memo.get("scratch")
    if scratch is None or scratch.ring is not twin:
        scratch = case.memo["scratch"] = Case(twin, lambda *_: None)

    def copy(value: RationalFunction) -> RationalFunction:
        if (key := ("copy", value)) not in case.memo or case.memo[key].ring is not twin:
            case.memo[key] = _copy(value, twin, in_lowest_terms=True)
        return case.memo[key]

    scratch.adopt(case, copy)
    try:
        found = search(scratch, copy(goal))
    except MalformedError as error:  # only the claim itself may be found to have no meaning
        raise Undecided(str(error)) from None
    ring.work = min(ring.work, twin.work)
    _refuse_new_sequences(ring, twin)
    _extend(ring, twin)
    ring.twin = twin
    return found


def _refuse_new_sequences(ring: Ring, twin: Ring) -> None:
    """An element's kind says that it is positive or binary, which a search may not make up."""

    def kinds(atoms: Sequence[Any]) -> set[tuple[type, Name]]:
        return {(type(atom), atom.name) for atom in atoms if isinstance(atom, Item)}

    if (new := twin.atoms[len(ring.atoms) :]) and not kinds(new) <= kinds(ring.atoms):
        raise Undecided(_UNKNOWN)


def _extend(ring: Ring, source: Ring) -> None:
    """Give a ring the further atoms of another. Each is a quantity, whoever thought of it."""

    def copied(field: Any) -> Any:
        if type(field) is tuple:
            return tuple(map(copied, field))
        return _copy(field, ring) if isinstance(field, RationalFunction) else field

    for number in range(len(ring.atoms), len(source.atoms)):
        kind: Any = type(atom := source.atoms[number])
        fields = (copied(getattr(atom, name)) for name in kind.__match_args__)
        if not kind.__module__.startswith("symreg.kernel.") or ring.number(kind(*fields)) != number:
            raise Undecided(_UNKNOWN)


def _copy(value: RationalFunction, ring: Ring, in_lowest_terms: bool = False) -> RationalFunction:
    num, den = fmpq_mpoly(value.num, ring.context), fmpq_mpoly(value.den, ring.context)
    if in_lowest_terms:
        return RationalFunction(ring, num, den)
    if any(degree > 0 for part in (num, den) for degree in part.degrees()[len(ring.atoms) :]):
        raise Undecided(_UNKNOWN)
    return ring.polynomial(num) if den.is_one() else ring.polynomial(num) / ring.polynomial(den)
