"""A hypothesis about unindexed variables, such as x > 0, holds for every observation."""

from collections.abc import Sequence

from symreg.errors import SymregError
from symreg.kernel.terms import UNIT, Fold, Moment, Relation, Symbol, fresh_index, walk
from symreg.notation.reader import new_draws, unindexed
from symreg.notation.unicode import unicode


def for_every_observation(
    given: Sequence[Relation], claim: Sequence[Relation] = ()
) -> tuple[Relation, ...]:
    """The hypotheses, each followed by what it says of the sample, if it says anything."""
    sides = [side for link in claim for side in link.sides]
    index, has_point = fresh_index(*sides), any(map(unindexed, sides))
    stated = []
    for hypothesis in given:
        stated.append(hypothesis)
        if _is_about_variables(hypothesis) and not (has_point and _may_pick_a_point(hypothesis)):
            if hypothesis.operator == "=" and any(type(s) is Symbol for s in hypothesis.sides):
                raise SymregError(
                    f"{unicode(hypothesis)} equates a constant with a variable: write the "
                    "indices, as in c_i = 2 x_i or x_i = c"
                )
            stated.append(hypothesis.map(lambda side: side[index]))
    return tuple(dict.fromkeys(stated))


def _is_about_variables(hypothesis: Relation) -> bool:
    sides = hypothesis.sides
    if hypothesis.free != {UNIT} or hypothesis.operator in ("⊥", "∼") or any(map(new_draws, sides)):
        return False
    return not any(isinstance(part, Moment) and UNIT in part.free for part in walk(*sides))


def _may_pick_a_point(hypothesis: Relation) -> bool:
    """Where the claim has an unindexed x too, x = 2 and x > x̄ say which x that is."""
    if hypothesis.operator == "=" and not all(side.free for side in hypothesis.sides):
        return True
    return any(isinstance(part, Fold | Moment) for part in walk(*hypothesis.sides))
