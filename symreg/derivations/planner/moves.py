"""A move rewrites one part of a line, for a reason that a student can look up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from symreg.derivations.planner.atoms import size
from symreg.derivations.planner.plans import Calculation
from symreg.kernel.caching import cached
from symreg.kernel.terms import Relation, Term
from symreg.report.blocks import Text

_QUOTING = 0.01  # of a line: a definition is preferred to a result that says the same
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
    kind: Literal["rule", "definition", "fact", "given", "expanded", "lemma", "algebra"] = "rule"
    rank: int = 0
    lemmas: tuple[Calculation, ...] = ()
    parts: tuple["Move", ...] = ()  # if it is several moves made at once
    backwards: Text = ""  # its words when it is read from `new` to `old`, if they differ

    @cached
    def cost(self) -> float:
        """A substitution that is `expanded` at once counts as the two lines that it saves."""
        lines = line_cost(self.new) + (self.kind == "expanded") + _QUOTING * bool(self.rank)
        return lines + sum(len(lemma.lines) for lemma in self.lemmas)


def at_once(old: Term, new: Term, group: Sequence[Move]) -> Move:
    """One move of a whole term, from moves of its parts."""
    parts = tuple(part for move in group for part in move.parts or [move])
    lemmas = tuple(lemma for move in group for lemma in move.lemmas)
    facts = tuple(fact for move in group for fact in move.facts)
    rank = max(move.rank for move in group)
    return replace(group[0], old=old, new=new, facts=facts, rank=rank, lemmas=lemmas, parts=parts)


def termwise(old: Term, new: Term, words: str, is_expanded: bool, backwards: str) -> Move:
    """A use of linearity, perhaps after brackets are multiplied out."""
    move = Move(old, new, words, backwards=backwards)
    first = Move(old, old, "multiply out", backwards=backwards)
    return replace(move, parts=(first, move)) if is_expanded else move


Route = tuple[Move, ...]  # to be made in this order


def without_spare(route: Route, is_enough: Callable[[Route], bool], early: bool = False) -> Route:
    """Less each move that is not needed. The last are tried first, unless `early`."""
    kept = dict(enumerate(route))
    for place in sorted(kept, reverse=not early):
        if is_enough(tuple(move for other, move in kept.items() if other != place)):
            del kept[place]
    return tuple(kept.values())


def line_cost(term: Term) -> float:
    """A line costs 1, and twice that if it is full. Beyond that the cost grows as a cube,
    so that several short lines are preferred to a long one."""
    fullness = size(term) / LINE
    return 1 + max(fullness, fullness**3)
