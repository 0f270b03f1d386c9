"""The moves that bring the two sides of a claim together."""

import heapq
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import count
from typing import NamedTuple

from symreg.derivations.planner import atoms
from symreg.derivations.planner.lemmas import HIDING, OPEN, Lemmas
from symreg.derivations.planner.moves import LINE, Route, line_cost, without_spare
from symreg.derivations.planner.results import GIVEN, NORMAL_EQUATIONS, SHORTCUT
from symreg.derivations.planner.rules import MAX_SIZE, Rules
from symreg.kernel import terms as t

WORK = 2500  # for one stage of a search: about a second
MAX_WORK = 2.4 * WORK  # beyond which each further search for one claim gets only a glance
MAX_STATES = 40  # that best-first search expands; more seldom finds a shorter proof
MAX_ELIMINATIONS = 30
MAX_CHOICES = 4  # for one atom, that are each followed to the end
SLACK = 1  # the lines by which the guess at a proof may exceed the best one, and still be tried
SPARE = 1.6  # by which a proof may shrink, once the moves that it does not need are dropped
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
        self._live = cache(self._uncancelled)

    def routes(self, is_quick: bool = False) -> tuple[Route, Route] | None:
        """What each side needs of the cheapest proof found."""
        self._allow(WORK / 4)
        found = self._best_first(None, QUICK_STATES, 0)
        if not is_quick and (found is None or found.cost > OBVIOUS):
            self._allow(WORK)
            found = _cheapest(found and self._trimmed(found), self._eliminate(self.start, set()))
            self._allow(WORK / 2)
            found = self._with_other_choices(found)
            found = found and self._with_estimates_kept(found)
            self._allow(WORK / 2 if found else WORK)
            found = self._best_first(found, MAX_STATES, OPEN)
        return found and self._pruned(found.route)

    def _allow(self, work: float) -> None:
        """Past `limit` nothing new is begun, and past `cutoff` nothing is finished."""
        work = min(work, max(MAX_WORK - self.exercise.work, WORK / 10))
        self.limit, self.cutoff = self.exercise.work + work, self.exercise.work + 1.25 * work
        for side in self.lemmas:
            side.limit = self.limit

    def _eliminate(self, state: State, gone: set[str], rival: State | None = None) -> State | None:
        """Substitute for the highest atom that has not cancelled, and never bring it back."""
        for _ in range(MAX_ELIMINATIONS):
            if self.goal(state.left, state.right):
                return self._trimmed(state)
            is_long = atoms.size(state.left) + atoms.size(state.right) > 2 * MAX_SIZE
            is_beaten = rival is not None and state.cost > SPARE * rival.cost
            if is_long or is_beaten or self.exercise.work > self.cutoff:
                return None
            if not (choices := self._choices(state, gone)):
                return None
            state, gone = choices[0]
        return None

    def _choices(self, state: State, gone: set[str]) -> list[tuple[State, set[str]]]:
        """The ways to be rid of the highest atom, with the likeliest first."""
        key = self.exercise.key
        # A long sum may split into a short one, which must not be gone by then. A factor of both
        # sides comes last.
        live = self._live(atoms.minus(state.left, state.right))
        own = live if t.ZERO in state[:2] else self._live(state.left / state.right)
        live = sorted(live, key=lambda a: (a in own, _level(a), atoms.size(a)), reverse=True)
        for side in self.lemmas:  # or one hard moment would leave no work for its easier parts
            side.limit = min(self.cutoff, self.exercise.work + WORK / 2)
        for atom in live:
            # Some results are about a square, and serve if the line has no other power of it.
            squared = self.exercise.replaced(state.left - state.right, {key(atom**2): _PROBE})
            parts = [atom] if self.exercise.occurs(atom, squared) else [atom, atom**2]
            costs = {
                route: sum(move.cost for move in route) + self._burden(atom, route, new, live)
                for part in parts
                for route in self._routes(part, state, OPEN, 0)
                for new in [atoms.atoms(self.exercise.after(part, *route))]
                if key(atom) not in map(key, new)
                if route[0].kind == "given" or gone.isdisjoint(map(key, new))
            }
            if routes := sorted(costs, key=costs.__getitem__)[:MAX_CHOICES]:
                return [(self._after(state, route), gone | {key(atom)}) for route in routes]
        return []

    def _with_other_choices(self, best: State | None) -> State | None:
        """Eliminate again, and this time follow each choice to its end before taking one."""
        state, gone = self.start, set[str]()
        while not self.goal(state.left, state.right) and (not best or state.cost < best.cost):
            choices = self._choices(state, gone) if self.exercise.work < self.limit else []
            ends = [(end, each) for each in choices if (end := self._eliminate(*each, best))]
            if not choices:
                break
            end, (state, gone) = min(
                ends, key=lambda pair: pair[0].cost, default=(None, choices[0])
            )
            best = _cheapest(best, end)
        return best

    def _with_estimates_kept(self, best: State) -> State:
        """Finish by the normal equations and the hypotheses, if that is shorter than putting in
        the formulas of the estimates."""
        route = tuple(m for m in best.route if m.old not in self.exercise.fit.estimates)
        uncentred = tuple(m for m in route if m.kind != "fact" or m.rank > SHORTCUT)
        for start in dict.fromkeys([route, uncentred] if route != best.route else []):
            state = self._after(self.start, start)
            for words in (NORMAL_EQUATIONS, GIVEN):
                for atom in self._live(atoms.minus(state.left, state.right)):
                    ways = (r for r in self.lemmas[0].routes(atom, 0) if r[0].words == words)
                    if self.exercise.is_random(atom) == (words == NORMAL_EQUATIONS):
                        state = self._after(state, min(ways, key=lambda r: r[0].cost, default=()))
            if self.goal(state.left, state.right):
                best = min(best, self._trimmed(state), key=lambda each: each.cost)
        return best

    def _trimmed(self, state: State) -> State:
        self.exercise.work += len(state.route) ** 2 / 4
        return self._after(self.start, self._needed(state.route))

    def _burden(self, atom: t.Term, route: Route, new: list[t.Term], live: list[t.Term]) -> float:
        """What is left to do after a move. A new atom no lower than the old one is no gain."""
        if pieces := [each for each in new if isinstance(each, t.Moment) and each.is_of_sample]:
            return OPEN + sum(map(atoms.size, pieces)) + HIDING * (route[0].kind != "rule")
        new = [each for each in new if each not in live]  # the others are a burden already
        uphill = any(_level(each) >= _level(atom) for each in new)
        return HIDING * uphill + sum(min(side.price(each) for side in self.lemmas) for each in new)

    def _uncancelled(self, gap: t.Term) -> list[t.Term]:
        exercise = self.exercise
        probed = {a: exercise.replaced(gap, {exercise.key(a): _PROBE}) for a in atoms.atoms(gap)}
        exercise.work += len(probed) * atoms.size(gap) / (2 * LINE)  # each rewrites the whole line
        return [atom for atom, other in probed.items() if not exercise.agree(gap, other)]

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
                if self.exercise.work > self.cutoff:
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
            follow_up = min(budget, 2 * FOLLOW_UP)  # there are few such atoms, and much to gain
        for route in lemmas.routes(part, budget):
            yield route
            if (rest := lemmas.completed(route[-1].new, follow_up)) and rest.route:
                yield route + rest.route

    def _after(self, state: State, route: Route) -> State:
        self.exercise.work += len(route)
        sides, cost = (state.left, state.right), state.cost
        for move in route:
            old, sides = (
                sides,
                (self.exercise.after(sides[0], move), self.exercise.after(sides[1], move)),
            )
            cost += move.cost
            sizes = [atoms.size(a) for a, was in zip(sides, old, strict=True) if a is not was]
            cost += (len(sizes) == 2) + (bool(move.backwards) and sides[1] is not old[1])
            if not isinstance(move.old, atoms.OPERATORS):  # a lemma would have no more on its line
                cost += max(0, sum(sizes) - atoms.size(move.new)) / LINE
        changed = (new for new, was in zip(sides, state, strict=False) if new is not was)
        overflow = sum(line_cost(side) - 2 for side in changed if atoms.size(side) > LINE)
        return State(*sides, state.route + route, cost + min(overflow, HIDING))

    def _meets(self, left: Route, right: Route) -> bool:
        after = self.exercise.after
        return self.goal(after(self.start.left, *left), after(self.start.right, *right))

    def _needed(self, route: Route) -> Route:
        return without_spare(route, lambda shorter: self._meets(shorter, shorter))

    def _pruned(self, route: Route) -> tuple[Route, Route]:
        route = self._needed(route)
        right = without_spare(route, lambda shorter: self._meets(route, shorter))
        return without_spare(route, lambda shorter: self._meets(shorter, right)), right


def _cheapest(*states: State | None) -> State | None:
    return min(filter(None, states), key=lambda state: state.cost, default=None)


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
