"""The cheapest way to work out one atom: a move, and then the lemmas of the atoms that result."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from symreg.derivations.planner import atoms, layout
from symreg.derivations.planner.moments import is_reduced
from symreg.derivations.planner.moves import Move, Route
from symreg.derivations.planner.rules import Rules
from symreg.kernel import terms as t

# What it costs, in lines, to leave an atom as it is. What the other side has is free.
NAME = 0.5  # less than any move, so a name is never worked out for its own sake
PLAIN_SUM = 3  # about the two lines that turn a sum into names
HIDING = 6  # a sum over residuals or leverages, which usually comes to something short
UNFINISHED = (
    12  # a population moment that linearity or a hypothesis takes further, in several lines
)
OPEN = 24  # a moment or a limit: more than the longest calculation worth reading
BUDGETS = (2.5, 4, 6, 8, 11, 15, 19, OPEN)  # cheap lemmas are found without a deep search


class Lemma(NamedTuple):
    cost: float
    route: Route = ()


class Lemmas:
    """For one side of a claim, which aims at the atoms of `target`, with ranks below `ceiling`."""

    def __init__(self, rules: Rules, target: t.Term, ceiling: float) -> None:
        self.rules, self.exercise, self.ceiling = rules, rules.exercise, ceiling
        self._wanted = set(map(self.exercise.key, atoms.atoms(target)))
        self.limit = math.inf  # once the exercise has taken this much work, no more is tried
        self.price = cache(self._price)
        self._solved: dict[t.Term, Lemma] = {}
        self._exceeds: dict[t.Term, float] = {}

    def routes(self, term: t.Term, budget: float = OPEN) -> Iterator[Route]:
        """The ways to begin. Each leads from the term to the `new` of its last move."""
        for move in self.rules.moves(term):
            if move.rank < self.ceiling and not self._leads_back(move):
                yield (move,)
        if inside := self._inner_route(term, budget):
            yield inside

    def completed(self, term: t.Term, limit: float = OPEN) -> Lemma | None:
        """The cheapest way to work out all the atoms of a term."""
        budgets = dict.fromkeys(min(budget, limit) for budget in BUDGETS)
        return next(
            filter(None, (self._all(atoms.atoms(term), budget) for budget in budgets)), None
        )

    def _price(self, atom: t.Term) -> float:
        if self.exercise.key(atom) in self._wanted:
            return 0
        inner = atoms.variables(atom) or atoms.operands(atom)
        shown = list(atoms.visible(*inner))
        if isinstance(atom, t.Moment) and t.UNIT in atom.operands[0].free and not atom.conditional:
            if self.exercise.fit.y in shown or any(map(self._hides, shown)) or atom.is_of_sample:
                return OPEN
            if self.exercise.is_unfinished(atom) or not is_reduced(atom, self.exercise):
                return UNFINISHED
            is_plain = all(isinstance(operand, t.Element) for operand in inner)
            return NAME if is_plain else PLAIN_SUM + atoms.size(atom) / 2
        if any(isinstance(part, atoms.OPEN) for part in (atom, *shown)):
            return OPEN
        is_hiding = isinstance(atom, t.Fold) and bool(atom.free)
        is_hiding |= any(self._hides(part) or isinstance(part, t.Fold) for part in shown)
        hiding = HIDING if is_hiding else 0
        if isinstance(atom, t.Fold):
            brackets = (part for part in atoms.subterms(atom.body) if isinstance(part, t.Add))
            is_expandable = any(atoms.size(part) > 2 for part in brackets)  # xᵢ − x̄ may stay
            return PLAIN_SUM + (HIDING if is_expandable else hiding) + atoms.size(atom) / 4
        return hiding + NAME * atoms.size(atom) if isinstance(atom, t.Named) else 0

    def _leads_back(self, move: Move) -> bool:
        """Whether it undoes the first move, which is often the cheapest thing to do."""
        if not isinstance(move.old, atoms.OPERATORS) or type(move.new) is not type(move.old):
            return False
        if move.kind == "given":
            return False
        is_asked = self.exercise.is_asked
        return is_asked(move.new) and not is_asked(move.old) and self.price(move.new) > 0

    def _hides(self, atom: t.Term) -> bool:
        """Whether it is a name for something that varies by observation, other than the error."""
        return isinstance(atom, t.Named) and bool(atom.free) and not self.exercise.observation(atom)

    def _all(self, parts: Sequence[t.Term], budget: float) -> Lemma | None:
        least = [self._least(part) for part in parts]
        cost, route = 0.0, list[Move]()
        for place, part in enumerate(parts):
            if (lemma := self._one(part, budget - cost - sum(least[place + 1 :]))) is None:
                return None
            cost += lemma.cost
            route += lemma.route
        return Lemma(cost, tuple(route)) if cost <= budget else None

    def _least(self, atom: t.Term) -> float:
        if atom in self._solved:
            return self._solved[atom].cost
        # A guess, which keeps the search from long atoms: each few symbols will take a line.
        return max(self._exceeds.get(atom, 0), min(self.price(atom), max(1, atoms.size(atom) / 3)))

    def _one(self, atom: t.Term, budget: float) -> Lemma | None:
        if (
            atom in self._solved
            or budget < self._least(atom)
            or budget <= self._exceeds.get(atom, -1)
        ):
            known = self._solved.get(atom)
            return known if known and known.cost <= budget else None
        best = Lemma(self.price(atom))
        if best.cost > 1 and self.exercise.work <= self.limit:
            for route in self.routes(atom, min(budget, best.cost)):
                self.exercise.work += 0.3
                own = sum(move.cost for move in route)
                rest = self._all(atoms.atoms(route[-1].new), min(budget, best.cost) - own)
                if rest and own + rest.cost < best.cost:
                    best = Lemma(own + rest.cost, route + rest.route)
        if self.exercise.work > self.limit:  # the search was cut short, so it shows nothing
            return best if best.cost <= budget else None
        if best.cost > budget:
            self._exceeds[atom] = budget
            return None
        self._solved[atom] = best
        return best

    def _inner_route(self, atom: t.Term, budget: float) -> Route:
        """Work out the moments and derivatives inside a sum or a derivative, and a sum's sums."""
        if not isinstance(atom, t.Fold | t.Derivative):
            return ()
        kinds = atoms.OPERATORS if isinstance(atom, t.Fold) else atoms.OPEN
        inner = [part for part in atoms.atoms(atom.body) if isinstance(part, kinds)]
        if not (lemma := self._all(inner, math.floor(budget - 1) if budget > 3 else budget)):
            return ()
        route: list[Move] = []
        own = tuple(m for m in lemma.route if isinstance(atom, t.Fold) or isinstance(m.old, kinds))
        for move in layout.steps(self.exercise, atom.body, own, context=atoms.size(atom)):
            old, new = (atoms.with_operands(atom, lambda _: side) for side in (move.old, move.new))  # noqa: B023
            route.append(replace(move, old=old, new=new))
        return tuple(route)
