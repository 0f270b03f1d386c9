"""The plan for an identity, and the value of an expression."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from symreg.derivations.planner import atoms, layout
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.lemmas import Lemmas
from symreg.derivations.planner.moves import LINE, Move, Route
from symreg.derivations.planner.plans import Calculation, Line, Plan, cited, leap, lines, renamed
from symreg.derivations.planner.results import NORMAL_EQUATIONS, SHORTCUT
from symreg.derivations.planner.rules import Rules
from symreg.derivations.planner.search import WORK, Search
from symreg.kernel import terms as t
from symreg.report.blocks import Equations, Paragraph, Text, listed

MAX_BACKWARDS = 3  # lines of the right side that can be read in reverse; more are shown apart
AGAINST = 0.7  # of a line, for starting from the right side and for each step read in reverse
GROWTH = 0.4  # of a line, for each symbol that a step of algebra adds
MAX_LINES = 12  # beyond which it is better to quote a standard result than to derive it again


class Planner:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self.rules = exercise, Rules(exercise)

    def identity(
        self, left: t.Term, right: t.Term, may_quote: bool = False, may_flip: bool = True
    ) -> Plan:
        """Unless it `may_quote`, a standard result is shown only from earlier ones."""
        ceiling, quoting = math.inf, Plan()
        while routes := Search(self.rules, left, right, self.exercise.agree, ceiling).routes():
            plan = self._joined(left, right, routes, may_flip)
            moves = [m for m in dict.fromkeys(routes[0] + routes[1]) if not _is_notation(m)]
            if not may_quote and (solved := self._from_normal_equations(moves, plan)):
                return solved
            if may_quote or not (restated := self._restated(moves, left, right)):
                return quoting if quoting and len(lines(plan)) > MAX_LINES else plan
            is_part = restated.old != left and isinstance(restated.old, t.Moment)
            if is_part and not self.exercise.holds(restated.old, left):
                return self._with_lemma(left, right, routes, restated) or plan
            ceiling, quoting = restated.rank, plan if moves[1:] else quoting
        return quoting or leap(left, "=", right)

    def onward(self, start: t.Term, end: t.Term) -> Plan:
        """A chain that starts as it is told, however short the other side's own is."""
        if start == end:
            return (Calculation(start, ()),)
        return self.identity(start, end, may_quote=True, may_flip=False)

    def shown(self, *pairs: tuple[t.Term, t.Term]) -> Plan:
        """The chains for these identities, or nothing unless they all hold."""
        if not all(self.exercise.holds(*pair) for pair in pairs):
            return ()
        return tuple(part for pair in pairs for part in self.identity(*pair, may_quote=True))

    def with_lemmas(self, plan: Plan) -> Plan:
        """With each equation that it cites, and does not show, shown first."""
        shown = [(part.first, part.last) for part in plan if isinstance(part, Calculation)]
        missing = (each.sides for each in cited(plan) if each.sides not in shown)
        return *(part for sides in missing for part in self.identity(*sides, may_flip=False)), *plan

    def _with_lemma(
        self, left: t.Term, right: t.Term, routes: tuple[Route, Route], result: Move
    ) -> Plan:
        """With the result that the claim rests on shown first, if that is not too long."""
        *before, chain = self.identity(result.old, result.new, may_flip=False)
        shown = tuple(part for part in (*before, chain) if isinstance(part, Calculation))
        lemma = replace(result, kind="lemma", words="", lemmas=shown, parts=())
        down, up = (tuple(lemma if move is result else move for move in each) for each in routes)
        plan = self._joined(left, right, (down, up), may_flip=True)
        is_explained = all(line.kind != "leap" for line in lines(plan))
        return plan if is_explained and len(lines(plan)) <= MAX_LINES else ()

    def _restated(self, moves: list[Move], left: t.Term, right: t.Term) -> Move | None:
        """The standard result that the claim only says in other words, if there is one."""
        results = [m for m in moves if _is_substantial(m) or not moves[1:]]
        if len(results) != 1 or not (only := results[0]).rank or only.facts[0].left != only.old:
            return None
        is_notation = only.rank <= SHORTCUT and not moves[1:]
        if is_notation or self.exercise.prints.ratio(left - right, only.old - only.new):
            return only
        if isinstance(only.old, t.Moment):  # those of a mean are too plain to show again
            return None if atoms.is_mean(self.exercise.simplified(only.old.operands[0])) else only
        is_subject = only.old in self.exercise.fit.estimates and only.old in atoms.atoms(
            left, right
        )
        is_alike = only.new != t.ZERO or type(left) is type(only.old) is t.Sum  # zeros all agree
        is_worked = any(move.kind == "rule" for move in moves)
        is_whole = is_alike and not is_worked and self.exercise.holds(only.old, left)
        return only if is_subject or is_whole else None

    def _from_normal_equations(self, moves: list[Move], plan: Plan) -> Plan:
        """An estimate's formula, or its equation, may be quoted for any claim but itself."""
        fit, chain = self.exercise.fit, plan[-1]
        assert isinstance(chain, Calculation)
        if len(moves) != 1 or fit.formula.overidentified:
            return ()
        (move,) = moves
        is_equation = move.words == NORMAL_EQUATIONS and move.old in fit.response_sums
        is_formula = move.kind == "definition" and move.old == chain.first in fit.estimates
        if not (is_equation or is_formula):
            return ()
        # With letters for the estimates, the search cannot use what is to be shown.
        letters = [t.Symbol(t.Name("#", sub=str(place))) for place in range(fit.p)]
        names = dict[t.Term, t.Term](zip(letters, fit.estimates, strict=True))
        slopes, deviation = letters[fit.slope_places.start :], fit.deviation(letters)

        def less_slopes(of: Callable[[t.Term], t.Term]) -> t.Term:
            shifts = (-(b * of(x)) for b, x in zip(slopes, fit.regressors, strict=True))
            return t.add([of(fit.y), *shifts])

        words: Text = "The estimates solve the normal equations, by which this sum is zero:"
        if is_equation or chain.first in fit.slopes:
            sums = [
                (fit.total(fit.centred(z) * deviation), less_slopes(partial(fit.cross, z)))
                for z in fit.instruments
                if is_formula or fit.cross(z, fit.y) == move.old
            ]
            if fit.intercept:
                words = (
                    "By the normal equations, the residuals add up to zero, and so do their ",
                    ("products with ", listed(fit.instruments), ". So each sum here is zero:"),
                )
        else:
            sums = [(fit.total(deviation), fit.total_weight * (less_slopes(fit.mean) - letters[0]))]
        shown = [
            part for pair in sums for part in self.onward(*pair) if isinstance(part, Calculation)
        ]
        how = "by Cramer's rule" if sums[1:] else ("solve for ", chain.first)
        last = Calculation(chain.first, (chain.lines[0]._replace(reason=how), *chain.lines[1:]))
        if is_equation:
            last = Calculation(chain.first, (Line(chain.last, "since that is zero"),))
        solved = renamed(tuple(shown), lambda term: t.substitute(term, names))
        return Paragraph(words), *solved, Paragraph("Therefore"), last

    def worked_out(self, term: t.Term) -> t.Term:
        """With its moments, limits and sums worked out, as far as the rules go."""
        lemmas = Lemmas(self.rules, t.ZERO, math.inf)
        lemmas.limit = self.exercise.work + WORK
        lemma = lemmas.completed(term)
        return self.exercise.simplified(self.exercise.after(term, *lemma.route) if lemma else term)

    def _joined(
        self, left: t.Term, right: t.Term, routes: tuple[Route, Route], may_flip: bool
    ) -> Plan:
        """One chain, down the left side and up the right one."""
        exercise = self.exercise
        down, up = layout.steps(exercise, left, routes[0]), layout.steps(exercise, right, routes[1])
        is_open = [any(isinstance(a, atoms.OPEN) for a in atoms.visible(s)) for s in (left, right)]
        may_flip &= bool(up) and not (is_open[0] and down and not is_open[1])  # no moment is undone
        ways = [(left, down, right, up), (right, up, left, down)][: 1 + may_flip]
        costs = {}
        for place, (first, forth, last, back) in enumerate(ways):
            plan = self._chain(first, forth, last, back)
            reversed_lines = len(back) * all(part.first != last for part in plan)  # type: ignore[union-attr]
            costs[plan] = _awkwardness(plan) + AGAINST * (place + reversed_lines)
        return min(costs, key=costs.__getitem__)

    def _chain(self, left: t.Term, down: list[Move], right: t.Term, up: list[Move]) -> Plan:
        exercise = self.exercise
        *before, chain = layout.calculations(exercise, left, down)
        more, meeting, back = way_back(exercise, right, up, chain.last)
        if back and chain.last == meeting:
            middle = list(chain.lines)
        else:
            middle = layout.ending_in(exercise, left, list(chain.lines), meeting)
        return *dict.fromkeys([*before, *more]), Calculation(left, (*middle, *back))


def _awkwardness(plan: Plan) -> float:
    """In lines. Algebra that makes a line longer comes out of the blue."""
    cost = 0.0
    for part in plan:
        assert isinstance(part, Calculation)
        sizes = [atoms.size(term) for term in (part.first, *(line.term for line in part.lines))]
        growth = (
            b - a
            for line, (a, b) in zip(part.lines, pairwise(sizes), strict=True)
            if line.kind == "algebra"
        )
        cost += 1 + len(part.lines) + sum(max(0, each) for each in growth) * GROWTH
    return cost


def way_back(
    exercise: Exercise, side: t.Term, up: list[Move], reached: t.Term
) -> tuple[list[Calculation], t.Term, list[Line]]:
    """The lemmas, the term at which to meet the other side, and the lines from there to this."""
    grows = up and atoms.size(up[-1].new) > max(LINE / 2, atoms.size(reached))
    is_undone = len(up) > 1 and any(move.backwards for move in up)  # sums would be gathered
    if len(up) <= MAX_BACKWARDS and not grows and not is_undone:
        back = [layout.line(move, backwards=True) for move in reversed(up)]
        return [each for move in up for each in move.lemmas], up[-1].new if up else side, back
    *before, own = layout.calculations(exercise, side, up, tidy=True)
    reached = min(reached, exercise.simplified(reached), key=atoms.size)
    if atoms.size(reached) < atoms.size(own.last) and exercise.agree(reached, own.last):
        own = Calculation(side, tuple(layout.ending_in(exercise, side, list(own.lines), reached)))
    shown = Equations((t.Relation(side, "=", own.last),))
    return [*before, own], own.last, [Line(side, ("shown above", shown))]


def _is_substantial(move: Move) -> bool:
    """Whether it uses a standard result, a hypothesis or the model."""
    is_of_model = move.kind == "fact" and isinstance(move.facts[0].left, t.Moment)
    return move.rank > SHORTCUT or move.kind == "given" or is_of_model


def _is_notation(move: Move) -> bool:
    """Whether it only trades S or a mean for its sum."""
    shown = [atom for fact in move.facts for atom in atoms.atoms(*fact.sides)]
    is_plain = all(atoms.variables(atom) or not isinstance(atom, t.Named) for atom in shown)
    return move.rank == 0 and move.kind != "given" and is_plain and any(map(atoms.variables, shown))
