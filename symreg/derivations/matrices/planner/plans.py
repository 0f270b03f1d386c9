"""Plans for equations, inequalities, laws and closed forms. A plan is lemmas, and then a chain."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    is_number,
    monomial,
    product,
    shape,
    size,
    summands,
    tidy,
    visible,
    zero,
)
from symreg.derivations.matrices.planner.facts import Fact
from symreg.derivations.matrices.planner.laws import premises
from symreg.derivations.matrices.planner.moments import covariance
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.rules import Rule
from symreg.derivations.matrices.planner.search import (
    Line,
    Node,
    Purse,
    connect,
    joining,
    reachable,
)
from symreg.derivations.matrices.planner.signs import Signs
from symreg.derivations.matrices.planner.squares import squares
from symreg.errors import LimitError
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.terms import Moment, Named, Operator, Relation, Term
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Code, Reference, Text, listed
from symreg.verification.matrix_verdict import ruling

BUDGET = 30_000  # symbols to write for one claim, which takes two or three seconds
FORMS = 300  # of an expression, among which to choose
SHARED = 2  # equations that one line may use
_ORDERS = ("<", "<=", ">", ">=")
REARRANGE = Rule("rearrange", is_algebra=True)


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
    return Line(term, reason, Rule(reason), operator)


class Planner:
    """Plans one link under the hypotheses of a claim."""

    def __init__(
        self,
        claim: MatrixClaim,
        lemmas: Sequence[Fact] = (),
        allows: Callable[[Fact], bool] = lambda _: True,
    ) -> None:
        self.claim, self.lemmas, self.allows = claim, lemmas, allows
        self._purse = Purse(BUDGET)

    def _book(self, link: Relation) -> Rulebook:
        return Rulebook(replace(self.claim, links=(link,)), self.lemmas, self.allows)

    def _holds(self, link: Relation) -> bool:
        return ruling(link, self.claim, refute=False).status == "proved"

    def plan(self, link: Relation) -> Plan:
        if any(isinstance(part, t.Limit) for part in visible(*link.sides)):
            return leap(link)  # no rule here takes a limit
        with suppress(LimitError, ShapeError):
            return self._from_simpler(link) or self._by_kind(link) or leap(link)
        return leap(link)

    def _by_kind(self, link: Relation) -> Plan | None:
        if link.operator == "=":
            return self.equation(link)
        if link.operator == "∼":
            return self._law(link)
        return self._inequality(link) if link.operator in _ORDERS else None

    def _from_simpler(self, link: Relation) -> Plan | None:
        """Both sides are one monotone function, of things that can be compared instead."""
        sides: tuple[Term, Term]
        is_order = link.operator in _ORDERS
        match link.sides:
            case m.Norm(), m.Norm():
                sides, reason = (link.left**2, link.right**2), "take the roots of the lemma"
            case m.Trace(a), m.Trace(b) if is_order:
                sides, reason = (a, b), "by the lemma, add up the diagonals"
            case t.Pow(a, p), t.Pow(b, q) if (
                is_order and m.as_rational(p) == m.as_rational(q) == -1
            ):
                sides, reason = (b, a), "inverting reverses the order of positive definite matrices"
                if not all(map(Signs(self._book(link)).of, map(tidy, sides))):
                    return None
            case _:
                return None
        simpler = Relation(sides[0], link.operator, sides[1])
        if shape(sides[0]) != shape(sides[1]) or not self._holds(simpler):
            return None
        last = Calculation(link.left, [_line(link.right, reason, link.operator)])
        return (lemma := self._by_kind(simpler)) and [*lemma, last]

    # Equations

    def equation(self, link: Relation, may_quote: bool = False) -> Plan | None:
        """Unless it `may_quote`, a claim that restates a result is derived from earlier ones."""
        book = self._book(link)
        while found := self._direct(book, link) or self._cleared(book, link):
            rules = (line.rule for each in found for line in each.lines)
            match [rule.fact for rule in rules if rule and not rule.is_algebra]:
                case [Fact(source=source) as fact] if source and not may_quote:
                    if fact.forced and fact.reason:
                        break  # its reason is its proof
                    book = book.before(fact)
                case _:
                    break
        return found

    def _direct(self, book: Rulebook, link: Relation) -> Plan | None:
        """One chain from either side, or else both sides brought to one form."""
        if (
            meeting := connect(book, book.plain(link.left), book.plain(link.right), self._purse)
        ) is None:
            return None

        def chain(start: Term, lines: list[Line], end: Term | None = None) -> Calculation:
            shown = _shown(book, lines)
            last = shown.pop() if shown else Line(start, REARRANGE.reason, REARRANGE)
            match shown, last.rule:
                case [], Rule(fact=Fact(reason="") as fact) if fact.left == book.plain(start):
                    quoted = ("the result ", Code(fact.source), Reference(fact.source))
                    last = last._replace(
                        reason=quoted if fact.source else "by the model's assumptions"
                    )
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
        choices: list[tuple[t.Pow | None, t.Pow | None]]
        choices = [(a, b) for a, b in ((left[0], right[1]), (right[0], left[1])) if a and b]
        choices += [(a, None) for a in (left[0], right[0]) if a]
        choices += [(None, b) for b in (left[1], right[1]) if b]
        for before, after in list(dict.fromkeys(choices))[:3]:
            ends = [[each.base] if each else [] for each in (before, after)]
            cleared = link.map(lambda side: book.shown(tidy(product(*ends[0], side, *ends[1]))))  # noqa: B023
            if lemma := self._direct(book, cleared):
                sides = (("left", before), ("right", after))
                how = [(f" on the {side} by ", book.shown(by)) for side, by in sides if by]
                what = "multiply the lemma"
                if lemma[1:]:
                    lemma[-1].lines.pop()
                    what = "the lemmas come to the same, so multiply both"
                reason = (what, listed(how, " and"))
                return [*lemma, Calculation(link.left, [_line(link.right, reason)])]
        return None

    # Inequalities

    def _inequality(self, link: Relation) -> Plan | None:
        signs = Signs(self._book(link))
        return self._plain_gap(signs, link) or self._orthogonal(link) or self._square(signs, link)

    def _plain_gap(self, signs: Signs, link: Relation) -> Plan | None:
        """The rules alone bring the gap to a form whose sign is plain."""
        book, (high, low) = signs.book, _ordered(link)
        gap = t.Add((high, -low)) if summands(low) else high
        for node in islice(reachable(book, book.plain(gap)), FORMS // 3):
            if (sign := signs.of(node.term)) and (sign.is_strict or "=" in link.operator):
                order: Operator = ">=" if "=" in link.operator else ">"
                lines = [*_shown(book, node.forward()), _line(zero(gap), sign.reason, order)]
                if (gap, order) == (link.left, link.operator):
                    return [Calculation(gap, [*lines[:-1], lines[-1]._replace(term=link.right)])]
                last = _line(link.right, "by the lemma", link.operator)
                return [Calculation(gap, lines), Calculation(link.left, [last])]
        return None

    def _orthogonal(self, link: Relation) -> Plan | None:
        """Pythagoras' theorem, for variances and for sums of squares."""
        book, (high, low) = self._book(link), _ordered(link)
        (whole, form), (part, other) = (_as_square(side) for side in (high, low))
        if not (whole and part and "=" in link.operator and shape(whole) == shape(part)):
            return None
        rest = t.Add((whole, -part))
        if form(part, part) != other(part, part):
            return None
        cross, square = form(rest, part), form(rest, rest)
        lemma = Relation(cross, "=", zero(cross))
        sign = Signs(book).of(book.plain(square))
        if not (sign and self._holds(lemma) and (found := self.equation(lemma, may_quote=True))):
            return None
        split = "the cross terms vanish, by the lemma"
        if link.left == low:
            lines = [_line(t.Add((low, square)), sign.reason, "<="), _line(high, split)]
        else:
            lines = [_line(t.Add((low, square)), split), _line(low, sign.reason, ">=")]
        return [*found, Calculation(link.left, lines)]

    def _square(self, signs: Signs, link: Relation) -> Plan | None:
        """The greater side is the lesser one plus a square that has to be guessed."""
        for square in islice(squares(signs, *_ordered(link)), 2):
            if not (sign := signs.of(square)) or not (sign.is_strict or "=" in link.operator):
                continue
            gap = signs.book.shown(square if ">" in link.operator else -square)
            middle = t.Add((link.right, gap)) if summands(link.right) else gap
            if found := self.equation(Relation(link.left, "=", middle), may_quote=True):
                *lemmas, (first, lines) = found
                if first != link.left:
                    lemmas, lines = found, [_line(middle, "by the lemma")]
                last = _line(link.right, sign.reason, link.operator)
                return [*lemmas, Calculation(link.left, [*lines, last])]
        return None

    # Laws

    def _law(self, link: Relation) -> Plan | None:
        """The premises of a theorem are the lemmas."""
        statistic, law = link.sides
        assert isinstance(law, t.Distribution)
        found = premises(statistic, law, self.claim, self.forms, self.closed_form)
        if found is None:
            return None
        needed = [each for each in found.relations if each.left != each.right]
        plans = [self.equation(each, may_quote=True) for each in needed]
        lemmas = [calculation for plan in plans for calculation in plan or ()]
        last = Calculation(statistic, [_line(law, found.reason, "∼")])
        return [*lemmas, last] if all(plans) else None

    def forms(self, term: Term) -> Iterator[Term]:
        """What the rules make of a statistic, once the errors may come in."""
        book = self._book(Relation(term, "∼", term))
        return (node.term for node in islice(reachable(book, book.plain(term)), FORMS))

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
                    return 3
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


def _ordered(link: Relation) -> tuple[Term, Term]:
    """The greater side, and then the lesser."""
    return link.sides if ">" in link.operator else (link.right, link.left)


def _as_square(side: Term) -> tuple[Term | None, Callable[[Term, Term], Term]]:
    """As B(v, v) for a bilinear form B: its v, and its B."""
    match side:
        case Named(value=value):
            return _as_square(value)
        case Moment("Var", (vector,)):
            return vector, covariance
        case t.Pow(m.Norm(vector), two) if m.as_rational(two) == 2:
            return vector, lambda a, b: product(m.Transpose(a), b)
        case t.Mul((m.Transpose(vector), *middle, last)) if vector == last and is_number(side):
            return vector, lambda a, b: product(m.Transpose(a), *middle, b)
    return None, product


def _shown(book: Rulebook, lines: Sequence[Line]) -> list[Line]:
    return [line._replace(term=book.shown(line.term)) for line in _merged(lines)]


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
    kept: list[Line] = []
    for line in lines:  # a mere change of order needs no line
        if kept and _parts(kept[-1].term) == _parts(line.term):
            line = kept.pop()._replace(term=line.term)
        kept.append(line)
    result: list[Line] = []
    for is_brief, run in groupby(kept, _is_brief):
        same = [[*group][-1] for _, group in groupby(run, lambda line: line.reason)]
        for *others, last in batched(same, SHARED if is_brief else 1):
            cites = tuple(name for line in (*others, last) if line.rule for name in line.rule.cites)
            reason = listed(line.reason for line in (*others, last))
            result.append(Line(last.term, reason, Rule(reason, cites=cites)) if others else last)
    return result


def _parts(term: Term) -> set[object]:
    return {part._replace(scalars=frozenset(part.scalars)) for part in summands(term)}  # type: ignore[arg-type]


def _is_brief(line: Line) -> bool:
    match line.rule:
        case Rule(fact=Fact(forced=True, reason="")) | Rule(Relation()):
            return True
    return False


def batched(lines: list[Line], most: int) -> list[list[Line]]:
    return [lines[at : at + most] for at in range(0, len(lines), most)]
