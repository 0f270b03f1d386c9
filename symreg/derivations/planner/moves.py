"""A move rewrites one part of a line, for a reason that a student can look up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from symreg.derivations.planner.atoms import size
from symreg.derivations.planner.plans import Calculation
from symreg.kernel.caching import cached
from symreg.kernel.terms import Limit, Relation, Term
from symreg.report.blocks import Text

WITH_LINEARITY = "with linearity"
LINE = 20  # the symbols that fit on a line beside a reason


@dataclass(frozen=True, eq=False)
class Move:
    """`words` name the rule. A substitution also has the `facts` that it puts in.

    `rank` is the place of a standard result in teaching order, and 0 for anything more basic.
    """

    old: Term
    new: Term
    words: Text
    facts: tuple[Relation, ...] = ()
    kind: Literal["rule", "definition", "fact", "lemma", "algebra"] = "rule"
    rank: int = 0
    lemmas: tuple[Calculation, ...] = ()
    parts: tuple["Move", ...] = ()  # if it is several moves made at once

    @cached
    def cost(self) -> float:
        """A move that substitutes and expands at once counts as the two lines that it saves."""
        lines = line_cost(self.new) + (self.words == WITH_LINEARITY)
        return lines + sum(len(lemma.lines) for lemma in self.lemmas)


Route = tuple[Move, ...]  # to be made in this order


def without_spare(route: Route, is_enough: Callable[[Route], bool], early: bool = False) -> Route:
    """Less each move that is not needed. The last are tried first, unless `early`."""
    kept = dict(enumerate(route))
    for place in sorted(kept, reverse=not early):
        # A denominator's limit must be seen to exist, even under a numerator that tends to 0.
        if isinstance(route[place].old, Limit):
            continue
        if is_enough(tuple(move for other, move in kept.items() if other != place)):
            del kept[place]
    return tuple(kept.values())


def line_cost(term: Term) -> float:
    """A line costs 1, and twice that if it is full. Beyond that the cost grows as a cube,
    so that several short lines are preferred to a long one."""
    fullness = size(term) / LINE
    return 1 + max(fullness, fullness**3)
