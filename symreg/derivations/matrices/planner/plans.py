"""Plans for equations and closed forms. A plan is sentences and chains, and ends in its claim."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    identity,
    is_number,
    monomial,
    product,
    put_in,
    shape,
    size,
    summands,
    tidy,
    visible,
    zero,
)
from symreg.derivations.matrices.planner.facts import BY_BLOCKS, Fact
from symreg.derivations.matrices.planner.rulebook import Rulebook, definition
from symreg.derivations.matrices.planner.rules import Rule
from symreg.derivations.matrices.planner.search import (
    COMFORTABLE,
    Line,
    Node,
    Purse,
    connect,
    joining,
    leads_to,
    reachable,
)
from symreg.derivations.topics.common import covariance
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import Moment, Named, Operator, Relation, Term
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Reference, Text, listed
from symreg.verification.matrix_verdict import ruling

BUDGET = 30_000  # symbols to write for one claim, which takes two or three seconds
FORMS = 300  # of an expression, among which to choose
BRIEF = 4  # symbols in a result such as e = My, which is too slight to be the point of a claim
SHARED = 2  # equations or definitions that one line may use
MAX_MOMENTS = 2  # in a claim whose chain works them out as it goes
SIMPLIFY = Rule("simplify", is_algebra=True)


class Calculation(NamedTuple):
    first: Term
    lines: list[Line]


class Remark(NamedTuple):
    """A sentence. The results that it `quotes` are checked as steps are."""

    text: Text
    quotes: Sequence[Fact] = ()


Plan = list[Calculation | Remark]
HENCE = Remark("Hence")


def leap(claim: Relation) -> Plan:
    return [Calculation(claim.left, [Line(claim.right, "", None, claim.operator)])]


def line(term: Term, reason: Text, operator: Operator = "=") -> Line:
    return Line(term, reason, Rule(reason), operator)


def one_step(claim: Relation, reason: Text) -> Calculation:
    return Calculation(claim.left, [line(claim.right, reason, claim.operator)])


def onward(start: Term, end: Term, plan: Plan) -> tuple[Plan, list[Line]]:
    """The plan of an equation as lemmas, and the lines that then lead from its start to its end."""
    match plan:
        case [*lemmas, Calculation(first, lines)] if first == start:
            return lemmas, [*lines]
    return plan, [line(end, "as just shown")] if plan else []


class Planner:
    """Plans one link under the hypotheses of a claim."""

    def __init__(
        self,
        claim: MatrixClaim,
        lemmas: Sequence[Fact] = (),
        allows: Callable[[Fact], bool] = lambda _: True,
    ) -> None:
        self.claim, self.lemmas, self.allows = _with_stated_mean(claim), lemmas, allows
        self._purse = Purse(BUDGET)
        if any(isinstance(side, m.Blocks | t.Pow) for link in claim.links for side in link.sides):
            self.allows = lambda f: f.source != BY_BLOCKS and allows(f)  # it would be circular

    def book(self, *links: Relation) -> Rulebook:
        return Rulebook(replace(self.claim, links=links), self.lemmas, self.allows)

    def holds(self, link: Relation) -> bool:
        return ruling(link, self.claim, refute=False).status == "proved"

    def named(self, term: Term, *choices: t.Name) -> Term:
        """Under the first name that the exercise does not have, or else as it is."""
        sides = (side for each in (*self.claim.links, *self.claim.stated) for side in each.sides)
        taken = {getattr(part, "name", None) for part in t.walk(*sides, *self.claim.letters, term)}
        return next((Named(name, term) for name in choices if name not in taken), term)

    # Equations

    def equation(self, link: Relation, may_quote: bool = False) -> Plan | None:
        """Unless it `may_quote`, a claim that restates a result is derived from earlier ones.

        If they do not serve, a result will do whose reason says why it holds.
        """
        book, quoted = self.book(link), None
        if found := self._by_moments(book, link):
            return found
        while (
            found := self._by_blocks(link) or self._direct(book, link) or self._cleared(book, link)
        ):
            if may_quote or not (fact := _restated(found, link.map(book.plain))):
                return found
            quoted = quoted or (found if fact.why else None)
            book = book.before(fact)
        return quoted

    def _direct(self, book: Rulebook, link: Relation) -> Plan | None:
        """One chain from either side, or else both sides brought to one form."""
        meeting = connect(book, book.plain(link.left), book.plain(link.right), self._purse)
        if meeting is None:
            return None
        left, right = meeting
        ahead = [*left.forward(), *joining(book, left.term, right.term)]
        if leads_to(left, right):
            return [chain(book, link.left, [*ahead, *right.backward()], link.right)]
        if leads_to(right, left):
            lines = [*right.forward(), *joining(book, right.term, left.term), *left.backward()]
            return [chain(book, link.right, lines, link.left)]
        ahead.append(line(link.right, "as shown above"))
        return [
            Remark("Work out each side in turn."),
            chain(book, link.right, right.forward()),
            chain(book, link.left, ahead, link.right),
        ]

    def _by_moments(self, book: Rulebook, link: Relation) -> Plan | None:
        """Several moments make a line too long, so each is worked out on its own first."""
        asked = [part for part in visible(*map(book.plain, link.sides)) if isinstance(part, Moment)]
        if len(set(asked)) <= MAX_MOMENTS or self.claim.setting.population:
            return None
        facts = [fact for moment in asked if (fact := _variance_of_sum(moment))]
        opened = (put_in(moment, {fact.left: fact.right for fact in facts}) for moment in asked)
        plan: Plan = [Remark("Work out each moment on its own.")]
        values: dict[Term, Term] = {}
        for moment in dict.fromkeys(p for p in visible(*opened) if isinstance(p, Moment)):
            if (mirror := replace(moment, operands=moment.operands[::-1])) in values:
                values[moment] = book.turned(values[mirror])
                plan.append(one_step(Relation(moment, "=", values[moment]), ("transpose ", mirror)))
                continue
            value = self.closed_form(moment)
            if not (value and (lemma := self.equation(Relation(moment, "=", value), True))):
                return None
            values[moment] = book.plain(value)
            plan += lemma
        facts += [Fact(*pair, reason="as shown above", forced=True) for pair in values.items()]
        book = Rulebook(book.claim, [*facts, *self.lemmas], self.allows)
        if not (
            meeting := connect(book, book.plain(link.left), book.plain(link.right), self._purse)
        ):
            return None
        ends = zip(meeting, link.sides, strict=True)
        (near, start), (far, end) = sorted(ends, key=lambda pair: -len(pair[0].path))
        lines = [*near.forward(), *joining(book, near.term, far.term), *far.backward()]
        return [*plan, HENCE, chain(book, start, lines, end)]

    def _by_blocks(self, link: Relation) -> Plan | None:
        """A long partitioned inverse is checked one block of the product at a time."""
        match link.sides:
            case t.Pow(matrix, power), m.Blocks() as inverse if m.as_rational(power) == -1:
                forms = (
                    self.forms(matrix, beside=inverse) if size(inverse) > COMFORTABLE / 2 else ()
                )
            case _:
                return None
        split = next(
            (f for f in forms if isinstance(f, m.Blocks) and f.width == inverse.width), None
        )
        if split is None:
            return None
        plan: Plan = [Remark(("Multiply ", split, " by the right side, one block at a time."))]
        for i, row in enumerate(split.grid):
            for j, column in enumerate(zip(*inverse.grid, strict=True)):
                cell = tidy(t.Add(tuple(map(product, row, column))))
                unit = identity(shape(cell).rows) if i == j else zero(cell)
                if (found := self.equation(Relation(cell, "=", unit), may_quote=True)) is None:
                    return None
                plan += found
        return [*plan, HENCE, one_step(link, "the product is the identity")]

    def _cleared(self, book: Rulebook, link: Relation) -> Plan | None:
        """Multiply both sides by what an outer inverse inverts, and show that first."""
        left, right = (end_inverses(book, side) for side in link.sides)
        choices: list[tuple[t.Pow | None, t.Pow | None]]
        choices = [(a, b) for a, b in ((left[0], right[1]), (right[0], left[1])) if a and b]
        choices += [(a, None) for a in (left[0], right[0]) if a]
        choices += [(None, b) for b in (left[1], right[1]) if b]
        for before, after in list(dict.fromkeys(choices))[:3]:
            short, long = sorted((_between(book, before, x, after) for x in link.sides), key=size)
            cleared = Relation(long, "=", short)
            if lemma := self._direct(book, cleared):
                sides = (("left", before), ("right", after))
                how = [(f" on the {side} by ", book.shown(by)) for side, by in sides if by]
                last = one_step(link, ("multiply", listed(how, " and")))
                return [Remark(("First show that ", cleared, ".")), *lemma, HENCE, last]
        return None

    # Other forms of a term

    def forms(self, term: Term, beside: Term | None = None) -> Iterator[Term]:
        """What the rules make of a term, once the errors may come in."""
        book = self.book(Relation(term, "∼", beside or term))
        return (node.term for node in islice(reachable(book, book.plain(term)), FORMS))

    def closed_form(self, term: Term) -> Term | None:
        """The shortest form that the rules reach, in X, y, β, H, M and the exercise's letters."""
        book = self.book(Relation(term, "=", term))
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


def _variance_of_sum(moment: Moment) -> Fact | None:
    """With each of two terms kept whole."""
    match moment:
        case Moment("Var", (t.Add((a, last)),)):
            b = last.operand if isinstance(last, t.Neg) else last
            crosses = [covariance(a, b), covariance(b, a)]
            parts = (covariance(a, a), *(x if b == last else -x for x in crosses), covariance(b, b))
            return Fact(moment, t.Add(parts), reason="the variance of a sum", forced=True)
    return None


def _with_stated_mean(claim: MatrixClaim) -> MatrixClaim:
    """Only as it is stated does a true equation have the sizes that were inferred for it."""
    for each in claim.stated:
        match each.right:
            case t.Add((*_, Named(value=t.Add((response, t.Neg(mean)))))) if response == each.left:
                return replace(claim, model=replace(claim.model, true_mean=mean))
    return claim


def _restated(plan: Plan, link: Relation) -> Fact | None:
    """The result of the catalogue that is all that a plan uses.

    Algebra does not count. If the result is about a side of the claim, nor does simplifying. A
    result that only simplifies, such as X′e = 0, may be quoted for a part of a side.
    """
    lines = (x for each in plan if isinstance(each, Calculation) for x in each.lines)
    used = [x.rule for x in lines if x.rule and not x.rule.is_algebra]
    match [rule.fact for rule in used], [rule.fact for rule in used if not rule.forced]:
        case [Fact() as fact], _ if fact.source:
            is_part = fact.left not in link.sides and size(fact.left) < max(map(size, link.sides))
            return None if fact.forced and is_part else fact
        case [Fact(Named()) as fact, Relation()], _ if fact.source and size(fact.right) > BRIEF:
            return fact  # a formula, with its inverse taken to the other side
        case _, [Fact() as fact] if fact.source and fact.left in link.sides:
            return fact if size(fact.right) > BRIEF else None
    return None


def _between(book: Rulebook, before: t.Pow | None, side: Term, after: t.Pow | None) -> Term:
    """A side, between the matrices that two inverses invert. Where they meet, they cancel."""
    whole = monomial(book.plain(side))
    word = list(whole.word)
    if before:
        word = word[1:] if word[:1] == [before] else [before.base, *word]
    if after:
        word = word[:-1] if word[-1:] == [after] else [*word, after.base]
    return book.shown(tidy(product(whole.scale, *word, identity(shape(side).columns))))


def end_inverses(book: Rulebook, side: Term) -> tuple[t.Pow | None, t.Pow | None]:
    """The inverses with which a side begins and ends, once a defined name is put in."""
    term = book.plain(side)
    term = book.plain(term.value) if isinstance(term, Named) else term
    word = monomial(term).word if not is_number(term) else ()

    def inverse(factor: Term) -> t.Pow | None:
        is_inverse = isinstance(factor, t.Pow) and m.as_rational(factor.exponent) == -1
        return factor if isinstance(factor, t.Pow) and is_inverse else None

    return (inverse(word[0]), inverse(word[-1]) if word[1:] else None) if word else (None, None)


def chain(book: Rulebook, start: Term, lines: list[Line], end: Term | None = None) -> Calculation:
    """With its `end` as the claim writes it. An equation is not given as its own reason."""
    *rest, last = shown(book, lines) or [Line(start, SIMPLIFY.reason, SIMPLIFY)]
    fact = last.rule.fact if last.rule and not rest else None
    if isinstance(fact, Fact) and not fact.reason:
        known = ("a standard result", Reference(fact.source))
        if book.plain(start) in (fact.left, book.turned(fact.left)):
            assumed = "the assumptions on the errors"
            last = last._replace(reason=fact.why or (known if fact.source else assumed))
    match start:
        case t.Pow(t.Mul(), t.Number()) if not is_number(start):
            rest.insert(0, line(book.shown(book.plain(start)), "write out the power"))
    return Calculation(start, [*rest, last._replace(term=end or last.term)])


def shown(book: Rulebook, lines: Sequence[Line]) -> list[Line]:
    return [each._replace(term=book.shown(each.term)) for each in _merged(lines)]


def _merged(lines: Sequence[Line]) -> list[Line]:
    """Short equations in a row share a line, as in "MX = 0 and MM = M". So do definitions."""
    kept: list[Line] = []
    for each in lines:  # a mere change of order needs no line, and nor does a rule used again
        if kept and (_parts(kept[-1].term) == _parts(each.term) or kept[-1].reason == each.reason):
            each = kept.pop()._replace(term=each.term)
        kept.append(each)
    result: list[Line] = []
    for kind, run in groupby(kept, _kind):
        same, most = list(run), SHARED if kind else 1
        result += [_joined(same[at : at + most]) for at in range(0, len(same), most)]
    return result


def _joined(lines: Sequence[Line]) -> Line:
    if not lines[1:]:
        return lines[0]
    rules = [each.rule for each in lines if each.rule]
    if names := tuple(dict.fromkeys(name for rule in rules for name in rule.names)):
        rule = definition(names)
    else:
        cites = tuple(name for rule in rules for name in rule.cites)
        has_why = any(isinstance(rule.fact, Fact) and rule.fact.why for rule in rules)
        rule = Rule(
            listed((x.reason for x in lines), "; " if has_why else " and "),
            forced=True,
            cites=cites,
        )
    return Line(lines[-1].term, rule.reason, rule)


def _parts(term: Term) -> set[object]:
    return {part._replace(scalars=frozenset(part.scalars)) for part in summands(term)}  # type: ignore[arg-type]


def _kind(each: Line) -> str:
    """Of a line that may share its place with a neighbour of its kind."""
    match each.rule:
        case Rule(fact=Fact(m.Trace())) | Rule(Relation(m.Trace())):
            return "trace"  # with an equation before it, the trace would never be seen
        case Rule(fact=Fact(forced=True, reason="")) | Rule(Relation()):
            return "equation"
        case Rule(names=names) if names:
            return "definition"
    return ""
