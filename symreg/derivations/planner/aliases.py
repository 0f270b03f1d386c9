"""The names that a question gives to statistics of other regressions, as in rᵢ = eᵢ[x ~ z]."""

from collections.abc import Sequence

from symreg.derivations.planner import atoms
from symreg.derivations.planner.facts import is_definition, labels
from symreg.kernel import terms as t


class Aliases:
    """A plan is found for the statistics, and written with the names.

    Left to the planner are a statistic that the claim writes out or that has two names, and a
    name that is the variable of another statistic, as r is in S_ry.
    """

    def __init__(self, claim: t.Relation, given: Sequence[t.Relation]) -> None:
        named = [h for h in given if is_definition(h) and labels([h.right])]
        variables = (each for part in t.walk(*claim.sides) for each in atoms.variables(part))
        written = [
            *atoms.visible(*claim.sides),
            *(h.right for h in named),
            *map(atoms.opened, variables),
        ]
        self.definitions = [
            h for h in named if sum(bool(_like(each, h.right, h.left)) for each in written) == 1
        ]

    def opened(self, term: t.Term) -> t.Term:
        return _exchanged(term, [h.sides for h in self.definitions])

    def restored(self, term: t.Term) -> t.Term:
        return _exchanged(term, [(h.right, h.left) for h in self.definitions])


def _exchanged(term: t.Term, pairs: Sequence[tuple[t.Term, t.Term]]) -> t.Term:
    return t.rewrite(term, lambda part: next(filter(None, (_like(part, *p) for p in pairs)), None))


def _like(part: t.Term, old: t.Term, new: t.Term) -> t.Term | None:
    """The new name at the same observations, if the part is the old one at any."""
    if not (isinstance(part, t.Named) and isinstance(old, t.Named) and part.name == old.name):
        return None
    places = dict(zip(old.positions, part.positions, strict=False))
    return t.substitute(new, places) if t.substitute(old, places) == part else None
