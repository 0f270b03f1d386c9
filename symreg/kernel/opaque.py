"""Names left unopened. What holds for any sequence e holds for the residuals."""

from symreg.kernel.case import Atom, Case, Moves, atom
from symreg.kernel.ring import RationalFunction
from symreg.kernel.terms import Index, Named, Term, substitute


@atom
class Opaque(Atom):
    """The value of `template` with these positions in the place of its holes."""

    template: Term
    positions: tuple[RationalFunction, ...]

    @property
    def fields(self) -> list[RationalFunction]:
        return list(self.positions)

    def remake(self, case: Case, moves: Moves, afresh: bool) -> RationalFunction:
        moved = tuple(case.move(position, moves, afresh) for position in self.positions)
        return case.variable(Opaque(self.template, moved))


def template(named: Named) -> Term | None:
    """Its definition with holes for its positions, if nothing else in it has a free index."""
    holes = {position: Index(f"#{k}") for k, position in enumerate(named.positions)}
    found = substitute(named.value, holes) if named.free else named.value
    return found if found.free <= set(holes.values()) else None
