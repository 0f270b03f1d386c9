"""The plan for each kind of claim: an identity, an inequality, or the value of an expression."""

import math
from collections.abc import Iterator
from itertools import permutations

from symreg.derivations.planner import atoms, layout
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.facts import Cov
from symreg.derivations.planner.lemmas import Lemmas
from symreg.derivations.planner.moves import LINE, Move, Route
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap, lines
from symreg.derivations.planner.rules import Rules
from symreg.derivations.planner.search import MAX_WORK, WORK, Goal, Search
from symreg.derivations.planner.signs import Signs
from symreg.kernel import terms as t
from symreg.report.blocks import Equations, Paragraph, Text, listed

MAX_BACKWARDS = 2  # lines of the right side that can be read in reverse; more are shown apart
FLIPPED: dict[t.Operator, t.Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Planner:
    def __init__(self, exercise: Exercise) -> None:
        self.exercise, self.rules, self.signs = exercise, Rules(exercise), Signs(exercise)

    def identity(
        self, left: t.Term, right: t.Term, may_quote: bool = False, may_flip: bool = True
    ) -> Plan:
        """Unless it `may_quote`, a standard result is shown only from earlier ones."""
        ceiling = math.inf
        while routes := Search(self.rules, left, right, self.exercise.agree, ceiling).routes():
            moves = [m for m in dict.fromkeys(routes[0] + routes[1]) if not _is_notation(m)]
            if may_quote or len(moves) != 1 or not moves[0].rank or not _is_outermost(moves[0]):
                return self._joined(left, right, routes, may_flip=may_flip)
            ceiling = moves[0].rank
        return leap(left, "=", right)

    def worked_out(self, term: t.Term) -> t.Term:
        """With its moments, limits and sums worked out, as far as the rules go."""
        lemmas = Lemmas(self.rules, t.ZERO, math.inf)
        lemmas.limit = self.exercise.work + WORK
        lemma = lemmas.completed(term)
        return self.exercise.simplified(self.exercise.after(term, *lemma.route) if lemma else term)

    def inequality(self, left: t.Term, operator: t.Operator, right: t.Term) -> Plan:
        if operator not in FLIPPED:
            return leap(left, operator, right)
        large, small = (left, right) if operator[0] == ">" else (right, left)
        order = operator if operator[0] == ">" else FLIPPED[operator]
        # The search for a sign comes last, as it may use up all the work that is left.
        attempts = (self._by_squares, self._by_projection, self._by_sign)
        found = filter(None, (attempt(large, order, small) for attempt in attempts))
        return min(found, key=lambda plan: len(lines(plan)), default=leap(left, operator, right))

    def _by_sign(self, large: t.Term, order: t.Operator, small: t.Term, first: Route = ()) -> Plan:
        """Rewrite both sides until their difference is plainly not negative."""
        after = self.exercise.after
        goal: Goal = lambda a, b: self.signs.is_explained(atoms.minus(a, b))  # noqa: E731
        routes = Search(
            self.rules, after(large, *first), after(small, *first), goal, math.inf
        ).routes()
        return (
            self._joined(large, small, (first + routes[0], first + routes[1]), order)
            if routes
            else ()
        )

    def _by_projection(self, large: t.Term, order: t.Operator, small: t.Term) -> Plan:
        """Var(A) ≥ Var(B) or Σa² ≥ Σb², where the second is uncorrelated with the difference."""
        ratios = (atom for atom in atoms.atoms(large, small) if atom not in _squares(atom))
        first = tuple(_definition(atom) for atom in ratios if _squares(_opened(atom)))
        sides = (self.exercise.after(side, *first) for side in (large, small))
        for whole, part in permutations(_squares(*sides), 2):
            if self.exercise.work > MAX_WORK:  # each pair would start searches of its own
                break
            for route in self._projection(whole, part):
                if plan := self._by_sign(large, order, small, first + route):
                    return plan
        return ()

    def _projection(self, whole: t.Term, part: t.Term) -> Iterator[Route]:
        exercise, total, other = self.exercise, _opened(whole), _opened(part)
        if isinstance(total, t.Moment) and isinstance(other, t.Moment):
            (a,), (b,) = total.operands, other.operands
            gap = a - b
            split, cross, rest = Cov(t.Add((b, gap)), t.Add((b, gap))), Cov(b, gap), Cov(gap, gap)
            words = "variance of a sum"
        elif isinstance(total, t.Sum) and isinstance(other, t.Sum):
            i = total.index
            (weight, a), (_, b) = (
                _root(total.body),
                _root(t.substitute(other.body, {other.index: i})),
            )
            opened = exercise.simplified(_unfolded(a) - _unfolded(b))
            gap = min(opened, a - b, key=lambda each: atoms.size(each) - 4 * (each is opened))
            bodies = (t.Add((b, gap)) ** 2, b * gap, gap**2)
            split, cross, rest = (t.Sum(i, t.multiply(weight, body)) for body in bodies)
            words = "expand the square"
        else:
            return
        if not (exercise.holds(whole, part + rest) and exercise.holds(cross, t.ZERO)):
            return
        lemma = self.identity(cross, t.ZERO, may_quote=True)
        if all(line.kind != "leap" for line in lines(lemma)):
            fact, shown = (
                t.Relation(cross, "=", t.ZERO),
                tuple(p for p in lemma if isinstance(p, Calculation)),
            )
            yield (
                *([_definition(whole)] if whole != total else []),
                Move(total, split, ("add and subtract ", b)),
                Move(split, part + 2 * cross + rest, words),
                Move(cross, t.ZERO, "", (fact,), "lemma", lemmas=shown),
            )

    def _by_squares(self, large: t.Term, order: t.Operator, small: t.Term) -> Plan:
        """With roots or magnitudes, compare the squares."""
        if not any(isinstance(part, t.Call) for part in t.walk(large, small)):
            return ()
        bound, other, relation = large, small, order
        if (sign := self.signs.of(small)) and sign.value < 0:
            bound, other, relation = small, large, FLIPPED[order]
        elif not (sign := self.signs.of(large)) or sign.value < 1 or small == t.ZERO:
            return ()
        squares = [self.exercise.algebra.monomial(side**2).term for side in (bound, other)]
        if not self.exercise.holds(*squares, order) or not (
            plan := self._by_sign(squares[0], order, squares[1])
        ):
            return ()
        last = Calculation(bound, (Line(other, "take square roots", operator=relation),))
        return Paragraph("Compare the squares."), *plan, Paragraph("Therefore"), last

    def _joined(
        self,
        left: t.Term,
        right: t.Term,
        routes: tuple[Route, Route],
        order: t.Operator = "=",
        may_flip: bool = True,
    ) -> Plan:
        """One chain, down the left side and up the right one."""
        exercise = self.exercise
        down, up = (
            layout.steps(exercise, *pair) for pair in zip((left, right), routes, strict=True)
        )
        if may_flip and len(up) > len(down) and (not down or len(up) > MAX_BACKWARDS >= len(down)):
            left, right, down, up, order = right, left, up, down, FLIPPED.get(order, order)
        *before, chain = layout.calculations(exercise, left, down)
        grows = up and down and atoms.size(up[-1].new) > max(LINE / 2, atoms.size(chain.last))
        if len(up) > MAX_BACKWARDS or grows:
            *more, other = layout.calculations(exercise, right, up, tidy=True)
            if order == "=" and atoms.size(chain.last) < atoms.size(other.last):
                other = Calculation(
                    right, tuple(layout.ending_in(exercise, right, list(other.lines), chain.last))
                )
            before += [*more, other]
            shown = Equations((t.Relation(right, "=", other.last),))
            meeting, back = other.last, [Line(right, ("shown above", shown))]
        else:
            before += [lemma for move in up for lemma in move.lemmas]
            meeting = up[-1].new if up else right
            back = [layout.line(move, backwards=True) for move in reversed(up)]
        if order != "=":
            middle = self._compared(left, list(chain.lines), order, meeting)
        elif back and chain.last == meeting:
            middle = list(chain.lines)
        else:
            middle = layout.ending_in(exercise, left, list(chain.lines), meeting)
        return *dict.fromkeys(before), Calculation(left, (*middle, *back))

    def _compared(
        self, first: t.Term, so_far: list[Line], order: t.Operator, other: t.Term
    ) -> list[Line]:
        """Write the last line as the other side and a gap, and then drop the gap."""
        last, is_larger = so_far[-1].term if so_far else first, order[0] == ">"
        found = self.signs.explained(atoms.minus(*((last, other) if is_larger else (other, last))))
        if found is None:
            return [*so_far, Line(other, "", "leap", order)]
        gap, reasons = found
        reason: Text = (
            listed(reasons[:2])
            if reasons
            else t.Relation(gap, ">" if order in "<>" else ">=", t.ZERO)
        )
        split = t.add([other, *atoms.summands(gap)]) if is_larger else atoms.minus(other, gap)
        is_quoted = (
            isinstance(gap, t.Add)
            and len(reasons) == 1
            and atoms.size(gap) >= atoms.size(last - other)
        )
        if not is_quoted and (
            so_far or layout.shape(split, self.exercise) != layout.shape(last, self.exercise)
        ):
            so_far = layout.ending_in(self.exercise, first, so_far, split)
        return [*so_far, Line(other, reason, operator=order)]


def _is_notation(move: Move) -> bool:
    """Whether it only trades S or a mean for its sum."""
    shown = [atom for fact in move.facts for atom in atoms.atoms(*fact.sides)]
    is_plain = all(atoms.variables(atom) or not isinstance(atom, t.Named) for atom in shown)
    return move.rank == 0 and is_plain and any(map(atoms.variables, shown))


def _is_outermost(move: Move) -> bool:
    return move.facts[0].left == move.old


def _opened(atom: t.Term) -> t.Term:
    return atom.value if isinstance(atom, t.Named) else atom


def _definition(name: t.Term) -> Move:
    return Move(name, _opened(name), "", (t.Relation(name, "=", _opened(name)),), "definition")


def _unfolded(term: t.Term) -> t.Term:
    """With residuals, fitted values and errors written out."""
    return atoms.rewritten(
        term, lambda p: _unfolded(p.value) if isinstance(p, t.Named) and p.free else None
    )


def _root(body: t.Term) -> tuple[t.Term, t.Term]:
    """The weight and the a of a summand w a², or zeros."""
    *weight, last = body.factors if isinstance(body, t.Mul) else (body,)
    is_square = isinstance(last, t.Pow) and last.exponent == t.as_term(2)
    return (t.multiply(*weight), last.children[0]) if is_square else (t.ZERO, t.ZERO)


def _squares(*sides: t.Term) -> list[t.Term]:
    """The variances and sums of squares that are written."""

    def is_square(total: t.Term) -> bool:
        if isinstance(total, t.Sum):
            return _root(total.body)[0] != t.ZERO
        return isinstance(total, t.Moment) and total.kind == "Var"

    return [atom for atom in atoms.atoms(*sides) if is_square(_opened(atom))]
