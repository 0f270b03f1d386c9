"""Plans for inequalities: drop a term whose sign is plain, or find the sign of the difference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations

from symreg.derivations.planner import atoms, layout, sums
from symreg.derivations.planner.claims import MAX_BACKWARDS, MAX_LINES, Planner, way_back
from symreg.derivations.planner.moves import Move, Route, at_once, line_cost
from symreg.derivations.planner.plans import Calculation, Line, Plan, leap, lines
from symreg.derivations.planner.search import MAX_WORK, Search
from symreg.derivations.planner.signs import Signs
from symreg.derivations.topics.common import Cov, Var
from symreg.kernel import terms as t
from symreg.model import statistics
from symreg.report.blocks import Equations, Paragraph, Text

FLIPPED: dict[t.Operator, t.Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "!=": "!="}


def inequality(planner: Planner, claim: t.Relation) -> Plan:
    comparison = Comparison(planner, claim.left, claim.operator, claim.right)
    return comparison.plan() or leap(claim.left, claim.operator, claim.right)


class Comparison:
    """The ways to show that one side is the larger, or with ≠ that the two differ."""

    def __init__(self, planner: Planner, left: t.Term, order: t.Operator, right: t.Term) -> None:
        self.planner, self.exercise, self.is_rising = planner, planner.exercise, order[0] == "<"
        self.large, self.small = (right, left) if self.is_rising else (left, right)
        self.order = FLIPPED[order] if self.is_rising else order
        self.signs = Signs(self.exercise)

    def plan(self) -> Plan:
        if self.order == "!=":
            return self._by_sign()
        special = self._by_merging() or self._by_bound() or self._by_fitting()
        if found := special or self._by_sign(is_quick=True) or self._by_squares():
            return found
        # The full search for a sign comes last, as it may use up all the work that is left.
        projected = self._by_projection()
        if projected and _cost(projected) <= MAX_LINES:
            return projected
        plans = filter(None, (projected, self._by_sign()))
        return min(plans, key=_cost, default=())

    def _by_sign(self, first: Route = (), is_quick: bool = False) -> Plan:
        """Rewrite both sides until the sign of their difference is plain."""
        exercise, sides = self.exercise, (self.large, self.small)

        def is_plain(large: t.Term, small: t.Term) -> bool:
            gap = atoms.minus(large, small)
            if self.order == "!=":
                return self.signs.nonzero(gap) is not None
            return self.signs.is_explained(gap)

        large, small = (exercise.after(side, *first) for side in sides)
        search = Search(self.planner.rules, large, small, is_plain, math.inf)
        if not (routes := search.routes(is_quick)):
            return ()
        above = layout.steps(exercise, self.large, first + routes[0])
        below = layout.steps(exercise, self.small, first + routes[1])
        chains = [(self.large, above, self.order, self.small, below)]
        chains += [(self.small, below, FLIPPED[self.order], self.large, above)]
        if _prefers_flip(above, below) or (self.is_rising and not above and not below):
            chains.reverse()
        direct = (self._chain(*each) for each in chains if self.order != "!=")
        return next(filter(None, direct), ()) or self._difference(above, below)

    def _chain(
        self, left: t.Term, down: list[Move], order: t.Operator, right: t.Term, up: list[Move]
    ) -> Plan:
        """From one side to the other, if the step between them needs no contrived split."""
        exercise = self.exercise
        *before, chain = layout.calculations(exercise, left, down)
        more, other, back = way_back(exercise, right, up, chain.last)
        ends = (chain.last, other) if order[0] == ">" else (other, chain.last)
        if not (found := self.signs.explained(atoms.minus(*ends))):
            return ()
        gap, reasons = found
        split = t.add([other, *atoms.summands(gap)]) if order[0] == ">" else atoms.minus(other, gap)
        so_far = list(chain.lines)
        if not self._is_quoted(gap, *ends):
            if atoms.size(split) > atoms.size(chain.last) and other != t.ZERO:
                return ()
            if so_far or layout.shape(split, exercise) != layout.shape(left, exercise):
                so_far = layout.ending_in(exercise, left, so_far, split)
        step = Line(other, self._why(gap, reasons), operator=order)
        return *dict.fromkeys([*before, *more]), Calculation(left, (*so_far, step, *back))

    def _is_quoted(self, gap: t.Term, large: t.Term, small: t.Term) -> bool:
        """Whether the two are the sides of a known inequality, each times the same factor."""
        brackets = [f for f, _ in self.exercise.algebra.monomial(gap).powers if type(f) is t.Add]
        signs = [self.signs.of(each) for each in brackets]
        is_product = not any(type(part) is t.Add for part in atoms.subterms(large * small))
        is_known = len(signs) == 1 and signs[0] is not None and signs[0].is_quoted
        return is_known and (is_product or isinstance(gap, t.Add))

    def _difference(self, above: list[Move], below: list[Move]) -> Plan:
        exercise, whole = self.exercise, atoms.minus(self.large, self.small)
        moves = [layout.as_one(exercise, steps) for steps in (above, below) if steps]
        large = moves[0].new if above else self.large
        small = moves[-1].new if below else self.small
        last = atoms.minus(large, small)
        first = [at_once(whole, last, moves)] if moves else []
        *before, chain = layout.calculations(exercise, whole, first)
        if self.order == "!=":
            gap, reasons = exercise.factored(last), self.signs.nonzero(last) or ()
        elif found := self.signs.explained(last):
            gap, reasons = found
        else:
            return ()
        steps = layout.ending_in(exercise, whole, list(chain.lines), gap) if gap != whole else []
        return self._signed(
            before, [*steps, Line(t.ZERO, self._why(gap, reasons), operator=self.order)]
        )

    def _signed(self, before: Sequence[Paragraph | Calculation], steps: list[Line]) -> Plan:
        opening = (
            () if self.small == t.ZERO else (Paragraph("Take the difference of the two sides:"),)
        )
        return *before, *opening, Calculation(atoms.minus(self.large, self.small), tuple(steps))

    def _why(self, gap: t.Term, reasons: tuple[Text, ...]) -> Text:
        """That a square is not negative is no reason for a strict inequality."""
        if self.order == ">":
            reasons = self.signs.nonzero(gap) or ()
        if reasons:
            return layout.in_turn(reasons)
        if self.order == ">=" or atoms.size(gap) <= 4:
            return t.Relation(gap, self.order, t.ZERO)
        return "each factor is positive" if self.order == ">" else "no factor is zero"

    def _by_merging(self) -> Plan:
        """The difference is one sum, of terms that are plainly not negative."""
        total = sums.merged(atoms.minus(self.large, self.small), self.exercise)
        body = total and self.exercise.factored(total.body)
        if not (total and body and (found := self.signs.explained(replace(total, body=body)))):
            return ()
        steps = [Line(total, sums.ONE_SUM), Line(found[0], "factorise the summand")]
        return self._signed([], [*steps, Line(t.ZERO, self._why(*found), operator=self.order)])

    def _by_bound(self) -> Plan:
        """Bound Σ (aᵢ ± aᵢ₋₁)² by 2Σaᵢ² + 2Σaᵢ², if the claim is no sharper than that."""
        exercise, opened = self.exercise, atoms.opened(self.small)
        for total in (atom for atom in atoms.atoms(opened) if isinstance(atom, t.Sum)):
            parts = atoms.summands(_root(total.body)[1])
            if len(parts) != 2 or atoms.is_whole(total):
                continue
            squares = [(p.operand if isinstance(p, t.Neg) else p) ** 2 for p in parts]
            bounds = (
                t.add(2 * replace(total, body=square) for square in squares),
                4 * t.Sum(total.index, squares[0]),
            )
            larger, largest = (exercise.replaced(opened, {exercise.key(total): b}) for b in bounds)
            if exercise.holds(largest, self.large) and self.order == ">=":
                *before, rest = self.planner.identity(largest, self.large, True, may_flip=False)
                assert isinstance(rest, Calculation)
                termwise = t.Relation(total.body, "<=", t.add(2 * square for square in squares))
                steps = (
                    *([layout.line(_definition(self.small))] if opened != self.small else []),
                    Line(larger, termwise, operator="<="),
                    Line(
                        largest,
                        "each sum leaves out a square, which is not negative",
                        operator="<=",
                    ),
                )
                return *before, Calculation(self.small, (*steps, *rest.lines))
        return ()

    def _by_fitting(self) -> Plan:
        """The Cauchy–Schwarz inequality itself: regress one factor on the other."""
        exercise, (_, cross) = self.exercise, _root(self.small)
        total, spreads = atoms.opened(cross), exercise.algebra.monomial(self.large).factors
        if isinstance(total, t.Sum):
            a, b = [t.ONE, *exercise.algebra.monomial(total.body).factors][-2:]
        elif isinstance(total, t.Moment) and total.kind == "Cov":
            a, b = total.operands
        else:
            return ()
        for own, other in permutations(spreads) if len(spreads) == 2 else ():
            fitted = atoms.times(cross / own, a)
            if isinstance(total, t.Sum) and a == t.ONE:
                fitted = statistics.mean(t.substitute(b, {total.index: t.UNIT}))
            left = t.Add((b, -fitted))
            square = replace(total, body=left**2) if isinstance(total, t.Sum) else Var(left)
            square, value = atoms.unshadowed(square), other - cross**2 / own
            if not exercise.holds(square, value):
                continue
            *before, lemma = self.planner.onward(square, value)
            shown = ("shown above", Equations((t.Relation(square, "=", value),)))
            steps = [Line(own * value, "rearrange", "algebra"), Line(own * square, shown)]
            last = Line(t.ZERO, "neither factor is negative", operator=self.order)
            opening = "Start from what is left of one factor when the other has been fitted to it:"
            return Paragraph(opening), *self._signed([*before, lemma], [*steps, last])
        return ()

    def _by_projection(self) -> Plan:
        """Var(A) ≥ Var(B) or Σa² ≥ Σb², where the second is uncorrelated with the difference."""
        ratios = (a for a in atoms.atoms(self.large, self.small) if a not in _squares(a))
        first = tuple(_definition(atom) for atom in ratios if _squares(atoms.opened(atom)))
        sides = [self.exercise.after(side, *first) for side in (self.large, self.small)]
        for a, b in combinations(_squares(*sides), 2):
            if self.exercise.agree(
                atoms.opened(a), atoms.opened(b)
            ):  # as SST is in two regressions
                first += (Move(b, a, "by definition", (t.Relation(b, "=", a),), "fact"),)
                sides = [self.exercise.after(side, first[-1]) for side in sides]
        pairs = permutations(_squares(*sides), 2)
        for whole, part in sorted(pairs, key=lambda pair: abs(pair[0].height - pair[1].height)):
            if self.exercise.work > MAX_WORK:  # each pair would start searches of its own
                break
            for route in self._projection(whole, part):
                if plan := self._by_sign(first + route, is_quick=True):
                    return plan
        return ()

    def _projection(self, whole: t.Term, part: t.Term) -> Iterator[Route]:
        exercise, total, other = self.exercise, atoms.opened(whole), atoms.opened(part)
        if isinstance(total, t.Moment) and isinstance(other, t.Moment):
            (a,), (b,) = total.operands, other.operands
            gap = a - b
            cross, rest, words = Cov(b, gap), Var(gap), "variance of a sum"
        elif isinstance(total, t.Sum) and isinstance(other, t.Sum):
            i = total.index
            weight, a = _root(total.body)
            _, b = _root(t.substitute(other.body, {other.index: i}))
            gap = exercise.simplified(atoms.opened(a) - atoms.opened(b))  # a residual is y − ŷ
            cross, rest = (t.Sum(i, t.multiply(weight, body)) for body in (b * gap, gap**2))
            words = "expand the square"
        else:
            return
        if not (exercise.holds(whole, part + rest) and exercise.holds(cross, t.ZERO)):
            return
        lemma = self.planner.identity(cross, t.ZERO, may_quote=True)
        if all(line.kind != "leap" for line in lines(lemma)):
            shown = tuple(each for each in lemma if isinstance(each, Calculation))
            split = ("write ", t.Relation(a, "=", t.Add((b, gap))), "; ", words)
            yield (
                *([_definition(whole)] if whole != total else []),
                Move(total, part + 2 * cross + rest, split),
                Move(cross, t.ZERO, "", (t.Relation(cross, "=", t.ZERO),), "lemma", lemmas=shown),
            )

    def _by_squares(self) -> Plan:
        """With roots or magnitudes, compare the squares."""
        large, order, small = self.large, self.order, self.small
        if not any(isinstance(part, t.Call) for part in t.walk(large, small)):
            return ()
        bound, other, relation = large, small, order
        if (sign := self.signs.of(small)) and sign.value < 0:
            bound, other, relation = small, large, FLIPPED[order]
        elif not (sign := self.signs.of(large)) or sign.value < 1 or small == t.ZERO:
            return ()
        above, below = (self.exercise.algebra.monomial(side**2).term for side in (bound, other))
        if not self.exercise.holds(above, below, order):
            return ()
        plan = Comparison(self.planner, above, order, below)._by_sign()
        last = Calculation(other, (Line(bound, "take square roots", operator=FLIPPED[relation]),))
        return plan and (Paragraph("Compare the squares."), *plan, Paragraph("Therefore"), last)


def _prefers_flip(down: list[Move], up: list[Move]) -> bool:
    """Whether the work is on the right side, so that the chain should start there."""
    is_reversible = len(down) <= MAX_BACKWARDS and all(move.kind != "expanded" for move in down)
    if len(up) <= len(down) or not down:
        return len(up) > len(down)
    would_grow = atoms.size(up[-1].new) > atoms.size(down[-1].new)  # by algebra out of the blue
    return is_reversible and (len(up) > MAX_BACKWARDS or would_grow)


def _cost(plan: Plan) -> float:
    return sum(line_cost(line.term) for line in lines(plan))


def _definition(name: t.Term) -> Move:
    return Move(
        name, atoms.opened(name), "", (t.Relation(name, "=", atoms.opened(name)),), "definition"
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

    return [atom for atom in atoms.atoms(*sides) if is_square(atoms.opened(atom))]
