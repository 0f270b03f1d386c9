"""The moves that bring the two sides of a claim together."""

import heapq
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from symreg.derivations.planner import atoms
from symreg.derivations.planner.lemmas import HIDING, OPEN, Lemmas
from symreg.derivations.planner.moves import LINE, Route, line_cost, without_spare
from symreg.derivations.planner.rules import MAX_SIZE, Rules
from symreg.kernel import terms as t

WORK = 2500  # for one stage of a search: about a second
MAX_WORK = 2 * WORK  # beyond which each further search for one claim gets only a glance
MAX_STATES = 40  # that best-first search expands; more seldom finds a shorter proof
MAX_ELIMINATIONS = 30
SLACK = 1  # the lines by which the guess at a proof may exceed the best one, and still be tried
QUICK_STATES = 10  # that a first search expands, with no lemmas
OBVIOUS = 4.5  # the cost of three short lines, on which no longer search is spent
FOLLOW_UP = 6  # the budget for finishing off a move that is not an atom's best
_CENTRED_SUM = 2  # the height of S_xy, which is defined by means
_PROBE = t.Symbol(t.Name("#"))

Goal = Callable[[t.Term, t.Term], bool]


class State(NamedTuple):
    left: t.Term
    right: t.Term
    route: Route = ()
    cost: float = 0


class Search:
    """Every move is made on both sides, wherever it applies. `goal` says when they have met."""

    def __init__(
        self, rules: Rules, left: t.Term, right: t.Term, goal: Goal, ceiling: float
    ) -> None:
        self.exercise, self.goal, self.start = rules.exercise, goal, State(left, right)
        self.lemmas = Lemmas(rules, right, ceiling), Lemmas(rules, left, ceiling)

    def routes(self) -> tuple[Route, Route] | None:
        """What each side needs of the cheapest proof found."""
        self._allow(WORK / 4)
        found = self._best_first(None, QUICK_STATES, 0)
        if found is None or found.cost > OBVIOUS:
            self._allow(WORK)
            options = filter(None, (found, self._eliminate()))
            trimmed = (self._after(self.start, self._needed(each.route)) for each in options)
            best = min(trimmed, key=lambda state: state.cost, default=None)
            self._allow(WORK)
            found = self._best_first(best, MAX_STATES, OPEN)
        return found and self._pruned(found.route)

    def _allow(self, work: float) -> None:
        for side in self.lemmas:
            side.limit = self.limit = self.exercise.work + (
                work if self.exercise.work < MAX_WORK else WORK / 10
            )

    def _eliminate(self) -> State | None:
        """Substitute for the highest atom that has not cancelled, and never bring it back."""
        state, gone, key = self.start, set[str](), self.exercise.key
        for _ in range(MAX_ELIMINATIONS):
            if self.goal(state.left, state.right):
                return state
            if self.exercise.work > self.limit + WORK / 2:
                return None
            # A long sum may split into a short one, which must not be gone by then.
            live = sorted(self._live(state), key=lambda a: (_level(a), atoms.size(a)), reverse=True)
            for atom in live:
                options = (
                    (sum(move.cost for move in route) + self._burden(atom, new), route)
                    for route in self._routes(atom, state, OPEN, 0)
                    for new in [atoms.atoms(self.exercise.after(atom, *route))]
                    if gone.isdisjoint(map(key, new)) and key(atom) not in map(key, new)
                )
                if best := min(options, key=lambda option: option[0], default=None):
                    gone.add(key(atom))
                    state = self._after(state, best[1])
                    break
            else:
                return None
            if atoms.size(state.left) + atoms.size(state.right) > 2 * MAX_SIZE:
                return None
        return None

    def _burden(self, atom: t.Term, new: list[t.Term]) -> float:
        """What is left to do after a move. An atom no lower than the one it replaces is no gain."""
        uphill = any(_level(each) >= _level(atom) for each in new)
        return HIDING * uphill + sum(min(side.price(each) for side in self.lemmas) for each in new)

    def _live(self, state: State) -> Iterator[t.Term]:
        exercise, gap = self.exercise, atoms.minus(state.left, state.right)
        for atom in atoms.atoms(gap):
            if not exercise.agree(gap, exercise.replaced(gap, {exercise.key(atom): _PROBE})):
                yield atom

    def _best_first(self, best: State | None, states: int, budget: float) -> State | None:
        if self.goal(self.start.left, self.start.right):
            return self.start
        order, key = count(), self.exercise.key
        queue, cheapest = [(0.0, next(order), self.start)], dict[tuple[str, str], float]()
        for _ in range(states):
            if not queue or self.exercise.work > self.limit:
                break
            guess, _, state = heapq.heappop(queue)
            if best and guess >= best.cost + SLACK:
                break
            if best and state.cost + 1 >= best.cost:
                continue
            for part in dict.fromkeys([*atoms.subterms(state.left), *atoms.subterms(state.right)]):
                if self.exercise.work > self.limit + WORK / 4:
                    return best
                left = min(budget, best.cost - state.cost) if best else budget
                for route in self._routes(part, state, left, min(FOLLOW_UP, left - 1)):
                    new = self._after(state, route)
                    sides = key(new.left), key(new.right)
                    if new.cost >= min(
                        cheapest.get(sides, 2 * OPEN), best.cost if best else 2 * OPEN
                    ):
                        continue
                    cheapest[sides] = new.cost
                    if self.goal(new.left, new.right):
                        best = new
                    else:
                        heapq.heappush(queue, (new.cost + self._distance(new), next(order), new))
        return best

    def _distance(self, state: State) -> float:
        """A guess at the lines to come: one or two for each atom that only one side has."""
        key = self.exercise.key
        left, right = ({key(a): a for a in atoms.atoms(side)} for side in (state.left, state.right))
        lone = [atom for k, atom in (left | right).items() if (k in left) != (k in right)]
        prices = (max(side.price(atom) for side in self.lemmas) for atom in lone)
        return sum(min(2 * price, 1 + price / 2, HIDING) for price in prices)

    def _routes(
        self, part: t.Term, state: State, budget: float, follow_up: float
    ) -> Iterator[Route]:
        """Each move, alone and finished off, and the part's own lemma."""
        lemmas = self.lemmas[not self.exercise.occurs(part, state.left)]
        if (
            isinstance(part, atoms.OPERATORS)
            and (lemma := lemmas.completed(part, budget))
            and lemma.route
        ):
            yield lemma.route
        if follow_up > 0 and self.exercise.is_asked(part):
            follow_up = min(budget, 1.5 * FOLLOW_UP)  # there are few such atoms, and much to gain
        for route in lemmas.routes(part, budget):
            yield route
            if (rest := lemmas.completed(route[-1].new, follow_up)) and rest.route:
                yield route + rest.route

    def _after(self, state: State, route: Route) -> State:
        self.exercise.work += len(route)
        left, right = (self.exercise.after(side, *route) for side in (state.left, state.right))
        changed = [new for new, old in ((left, state.left), (right, state.right)) if new is not old]
        overflow = sum(line_cost(side) - 2 for side in changed if atoms.size(side) > LINE)
        cost = state.cost + sum(move.cost for move in route) + min(overflow, HIDING)
        return State(left, right, state.route + route, cost)

    def _meets(self, left: Route, right: Route) -> bool:
        after = self.exercise.after
        return self.goal(after(self.start.left, *left), after(self.start.right, *right))

    def _needed(self, route: Route) -> Route:
        return without_spare(route, lambda shorter: self._meets(shorter, shorter))

    def _pruned(self, route: Route) -> tuple[Route, Route]:
        route = self._needed(route)
        right = without_spare(route, lambda shorter: self._meets(route, shorter))
        return without_spare(route, lambda shorter: self._meets(shorter, right)), right


def _level(atom: t.Term) -> tuple[bool, int]:
    """Moments go first. A name goes before what defines it, and a sum before S and the means."""
    return any(isinstance(part, atoms.OPEN) for part in atoms.visible(atom)), _height(atom)


@lru_cache(maxsize=4096)
def _height(atom: t.Term) -> int:
    if isinstance(atom, t.Fold):
        return 2 * max(atom.height, _CENTRED_SUM) + 1
    if not isinstance(atom, t.Named) or atoms.variables(atom):
        return 2 * atom.height
    return max([2 * atom.height, *(_height(part) + 1 for part in atoms.atoms(atom.value))])
