"""Plans for equations, inequalities, laws and closed forms. A plan is lemmas, and then a chain."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    factors,
    is_number,
    monomial,
    product,
    shape,
    size,
    summands,
    tidy,
    visible,
)
from symreg.derivations.matrices.planner.facts import Fact
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.rules import Rule
from symreg.derivations.matrices.planner.search import Line, Node, connect, joining, reachable
from symreg.derivations.matrices.planner.squares import square_for
from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import Moment, Named, Operator, Relation, Term
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Text, listed
from symreg.verification.matrix_verdict import ruling

BUDGET = 16_000  # symbols to write in one search, which takes about half a second
FORMS = 500  # of an expression, among which to choose
SHARED = 2  # equations that one line may use
REARRANGE = Rule("rearrange", lambda _: None, is_algebra=True)


class Calculation(NamedTuple):
    first: Term
    lines: list[Line]

    @property
    def is_explained(self) -> bool:
        return all(line.rule for line in self.lines)


Plan = list[Calculation]


def leap(claim: Relation) -> Plan:
    return [Calculation(claim.left, [Line(claim.right, "", None, claim.operator)])]


def _line(term: Term, reason: Text, operator: Operator = "=") -> Line:
    return Line(term, reason, Rule(reason, lambda _: None), operator)


class Planner:
    """Plans one link under the hypotheses of a claim."""

    def __init__(
        self,
        claim: MatrixClaim,
        lemmas: Sequence[Fact] = (),
        allows: Callable[[Fact], bool] = lambda _: True,
    ) -> None:
        self.claim, self.lemmas, self.allows = claim, lemmas, allows

    def _book(self, link: Relation, allows: Callable[[Fact], bool] | None = None) -> Rulebook:
        return Rulebook(replace(self.claim, links=(link,)), self.lemmas, allows or self.allows)

    def _holds(self, link: Relation) -> bool:
        return ruling(link, self.claim, refute=False).status == "proved"

    def plan(self, link: Relation) -> Plan:
        with suppress(LimitError):
            if link.operator == "=":
                return self.equation(link) or leap(link)
            if link.operator == "∼":
                return self._law(link) or leap(link)
            if link.operator != "!=":
                return self._inequality(link) or leap(link)
        return leap(link)

    # Equations

    def equation(self, link: Relation, may_quote: bool = False) -> Plan | None:
        """Unless it `may_quote`, a claim that restates a result is derived from earlier ones."""
        book = self._book(link)
        found = self._direct(book, link, BUDGET) or self._cleared(book, link)
        quoted = (
            [line.rule.fact for line in found[-1].lines if line.rule and not line.rule.is_algebra]
            if found
            else []
        )
        if (
            may_quote
            or len(quoted) != 1
            or not isinstance(fact := quoted[0], Fact)
            or not fact.source
        ):
            return found
        earlier = {each.relation for each in book.facts[: book.facts.index(fact)]}
        limited = Planner(self.claim, self.lemmas, lambda f: f.relation.map(book.plain) in earlier)
        return limited.equation(link) or (found if fact.forced and fact.reason else None)

    def _direct(self, book: Rulebook, link: Relation, budget: int) -> Plan | None:
        """One chain from either side, or else both sides brought to one form."""
        if (meeting := connect(book, *map(book.plain, link.sides), budget)) is None:
            return None

        def chain(start: Term, lines: list[Line], end: Term | None = None) -> Calculation:
            shown = [line._replace(term=book.shown(line.term)) for line in _merged(lines)]
            last = shown.pop() if shown else Line(start, REARRANGE.reason, REARRANGE)
            return Calculation(start, [*shown, last._replace(term=end or last.term)])

        left, right = meeting
        onward = [*left.forward(), *joining(left.term, right.term)]
        if right.can_be_undone:
            return [chain(link.left, [*onward, *right.backward()], link.right)]
        if left.can_be_undone:
            lines = [*right.forward(), *joining(right.term, left.term), *left.backward()]
            return [chain(link.right, lines, link.left)]
        lemma = chain(link.right, right.forward())
        onward.append(_line(link.right, "by the lemma"))
        return [lemma, chain(link.left, onward, link.right)]

    def _cleared(self, book: Rulebook, link: Relation) -> Plan | None:
        """Multiply both sides by what an outer inverse inverts, and show that first."""
        left, right = (_end_inverses(book, side) for side in link.sides)
        choices = [(a, b) for a, b in ((left[0], right[1]), (right[0], left[1])) if a and b]
        choices += [(a, None) for a in (left[0], right[0]) if a]
        choices += [(None, b) for b in (left[1], right[1]) if b]
        for before, after in list(dict.fromkeys(choices))[:3]:
            ends = [[each.base] if each else [] for each in (before, after)]
            cleared = link.map(lambda side: book.shown(tidy(product(*ends[0], side, *ends[1]))))  # noqa: B023
            if lemma := self._direct(book, cleared, BUDGET // 2):
                sides = (("left", before), ("right", after))
                how = [(f" on the {side} by ", book.shown(by)) for side, by in sides if by]
                what = "multiply the lemma"
                if lemma[1:]:
                    lemma[-1].lines.pop()
                    what = "the lemmas have equal right sides: multiply their left sides"
                reason = (what, how[0], *((" and", each) for each in how[1:]))
                return [*lemma, Calculation(link.left, [_line(link.right, reason)])]
        return None

    # Inequalities

    def _inequality(self, link: Relation) -> Plan | None:
        """The greater side is the lesser one plus something that is plainly not negative."""
        is_greater = link.operator in (">", ">=")
        high, low = link.sides if is_greater else link.sides[::-1]
        book = self._book(link)
        for square, why in islice(square_for(book, high, low), 3):
            gap = [square if is_greater else -square]
            middle = t.Add((link.right, *gap)) if summands(link.right) else gap[0]
            last = _line(link.right, why, link.operator)
            if book.plain(middle) == book.plain(link.left):
                return [Calculation(link.left, [last])]
            if found := self.equation(Relation(link.left, "=", middle), may_quote=True):
                *lemmas, (first, lines) = found
                if first != link.left:
                    lemmas, lines = found, [_line(middle, "by the lemma")]
                return [*lemmas, Calculation(link.left, [*lines, last])]
        return None

    # Laws

    def _law(self, link: Relation) -> Plan | None:
        statistic, law = link.sides
        assert isinstance(law, t.Distribution)
        if law.family == "normal":
            moments = (Moment(kind, (statistic,)) for kind in ("E", "Var"))
            pairs = zip(moments, law.parameters, strict=True)
            premises = [Relation(moment, "=", value) for moment, value in pairs]
            reason: Text = "it is linear in the normal errors, with this mean and variance"
        elif law.family == "chi-squared" and (form := self._quadratic_form(statistic)):
            written, matrix = form
            premises = [
                Relation(statistic, "=", written),
                Relation(m.Transpose(matrix), "=", matrix),
                Relation(t.Mul((matrix, matrix)), "=", matrix),
                Relation(m.Trace(matrix), "=", law.parameters[0]),
            ]
            reason = ("Cochran's theorem: ", matrix, " is a projection with this trace")
        else:
            return None
        plans = [
            self.equation(each, may_quote=True) for each in premises if each.left != each.right
        ]
        if not all(plans):
            return None
        lemmas = [calculation for plan in plans for calculation in plan or ()]
        return [*lemmas, Calculation(statistic, [_line(law, reason, "∼")])]

    def _quadratic_form(self, statistic: Term) -> tuple[Term, Term] | None:
        """As ε′Aε/σ², and its A."""
        book, error = self._book(Relation(statistic, "=", statistic)), self.claim.model.error
        forms = []
        for node in islice(reachable(book, book.plain(statistic)), FORMS):
            for base, _ in monomial(node.term).scalars:
                first, *middle, last = (*factors(base), base)[: max(2, len(factors(base)))]
                is_fixed = not any(map(self.claim.setting.is_random, middle))
                if (first, last) == (m.Transpose(error), error) and is_fixed:
                    forms.append((node.term, product(*middle or [m.Identity(shape(error).rows)])))
        return min(forms, key=lambda form: size(form[0]), default=None)

    # Closed forms

    def closed_form(self, term: Term) -> Term | None:
        """The shortest form that the rules reach, in X, y, β, H, M and the exercise's letters."""
        book = self._book(Relation(term, "=", term))
        start, model = book.plain(term), self.claim.model
        written = {*t.walk(start)}

        def weight(part: Term) -> float:
            match part:
                case Moment() | t.Derivative() | t.Sum() | m.Norm():
                    return 30
                case m.Trace() | m.Entry():
                    return 1
                case Named() if part == start:
                    return 20
                case Named() if part == model.error:
                    return 0 if part in written else 8
                case Named() if book.claim.setting.is_random(part):
                    return 3 if part in (model.estimate, model.residual, model.fitted) else 8
            return 0

        def score(node: Node) -> float:
            return size(node.term) + sum(map(weight, visible(node.term))) + node.cost / 20

        best = min(islice(reachable(book, start), FORMS), key=score)
        return None if best.term == start else book.shown(best.term)


def _end_inverses(book: Rulebook, side: Term) -> tuple[t.Pow | None, t.Pow | None]:
    """The inverses with which a side begins and ends, once a defined name is put in."""
    term = book.plain(side)
    term = book.plain(term.value) if isinstance(term, Named) else term
    word = monomial(term).word if not is_number(term) else ()

    def inverse(factor: Term) -> t.Pow | None:
        is_inverse = isinstance(factor, t.Pow) and m.as_rational(factor.exponent) == -1
        return factor if isinstance(factor, t.Pow) and is_inverse else None

    return (inverse(word[0]), inverse(word[-1]) if word[1:] else None) if word else (None, None)


def _merged(lines: Sequence[Line]) -> list[Line]:
    """Short equations in a row share a line, as in "M′ = M and MM = M"."""
    result: list[Line] = []
    for is_brief, run in groupby(lines, _is_brief):
        same = [[*group][-1] for _, group in groupby(run, lambda line: line.reason)]
        for *others, last in batched(same, SHARED if is_brief else 1):
            cites = tuple(name for line in (*others, last) if line.rule for name in line.rule.cites)
            reason = listed(line.reason for line in (*others, last))
            result.append(
                Line(last.term, reason, Rule(reason, {}.get, cites=cites)) if others else last
            )
    return result


def _is_brief(line: Line) -> bool:
    match line.rule:
        case Rule(fact=Fact(forced=True, reason="")) | Rule(Relation()):
            return True
    return False


def batched(lines: list[Line], most: int) -> list[list[Line]]:
    return [lines[at : at + most] for at in range(0, len(lines), most)]
