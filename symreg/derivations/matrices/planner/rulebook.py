"""The moves that are open in one exercise: the general rules, and its own equations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from symreg.derivations.matrices.planner import rules
from symreg.derivations.matrices.planner.algebra import (
    everywhere,
    factored,
    factors,
    grouped,
    is_number,
    monomial,
    multiplied_out,
    multiplied_out_around,
    over_one_denominator,
    product,
    put_in,
    remembered,
    size,
    summands,
    tidy,
    transposed,
    turned_inverses,
    visible,
    within_brackets,
)
from symreg.derivations.matrices.planner.facts import Fact, facts, projected
from symreg.derivations.matrices.planner.moments import Moments
from symreg.derivations.matrices.planner.rules import Rule, replacing
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import is_about_positions
from symreg.kernel.terms import Named, Relation, Term
from symreg.model.matrices import entry
from symreg.model.process import SIGMA
from symreg.names.matrices import MatrixClaim
from symreg.report.blocks import Reference, Text, listed


class Move(NamedTuple):
    term: Term
    rule: Rule


class Rulebook:
    """`lemmas` are already on the page. `allows` says which results may be quoted."""

    def __init__(
        self, claim: MatrixClaim, lemmas: Sequence[Fact], allows: Callable[[Fact], bool]
    ) -> None:
        self.claim, self._lemmas, model = claim, lemmas, claim.model
        relations = (*claim.links, *claim.given)
        parts = [*t.walk(*(s for each in relations for s in each.sides), claim.setting.covariance)]
        self._entries = {p.value: p for p in parts if isinstance(p, Named) and _is_entry(p)}
        self._synonyms: dict[Term, Term] = {}
        names = [p for p in parts if isinstance(p, Named)]
        for standard in (model.hat, model.residual_maker):
            same = [name for name in names if projected(name) == projected(standard)]
            self._synonyms[standard] = same[0] if same else standard
        names = list(dict.fromkeys([*names, *self._synonyms.values()]))  # type: ignore[list-item]
        self.plain = cache(self._plain)
        known = [*self._hypotheses(), *lemmas, *facts(claim, names)]
        self.facts = [self._plain_fact(each) for each in known if not each.source or allows(each)]
        self._mirrored = {f.right: f for f in self.facts if f.left == m.Transpose(f.right)}
        self.symmetric = frozenset(self._mirrored)
        self._by_first: dict[Term, list[tuple[Term, Rule]]] = {}
        for fact in self.facts:
            self._add(fact)
        self._general = [replace(r, change=cache(r.change)) for r in self._general_rules(allows)]
        sides = [self.plain(side) for link in claim.links for side in link.sides]
        self._brackets = _brackets(*sides)
        self.vocabulary = frozenset().union(*map(self.names, sides))

    def before(self, fact: Fact) -> "Rulebook":
        """With only those results of the catalogue that come before this one."""
        earlier = {each.relation for each in self.facts[: self.facts.index(fact)]}
        return Rulebook(self.claim, self._lemmas, lambda f: f.relation.map(self.plain) in earlier)

    def names(self, term: Term) -> frozenset[Term]:
        return _names(term, self.claim.model.response)

    # Notation. While planning, eᵢ is the entry [e]ᵢ, and H has the name that the claim gives it.

    def _plain(self, term: Term) -> Term:
        def change(part: Term) -> Term | None:
            if isinstance(part, t.Moment) and part.conditional:  # X is fixed in any case
                return self.plain(replace(part, conditional=False))
            return self.plain(part.value) if isinstance(part, Named) and _is_entry(part) else None

        return tidy(everywhere(everywhere(term, change), self._synonyms.get))

    def shown(self, term: Term) -> Term:
        def change(part: Term) -> Term | None:
            match part:
                case m.Entry(whole, i, j) if whole == self._synonyms[self.claim.model.hat]:
                    return self.claim.model.hat_entry(i, j)
                case m.Entry(Named() | m.Matrix() as whole, t.Index() as i, t.ONE):
                    return self._entries.get(part) or entry(whole, i)
            return self._entries.get(part)

        return everywhere(term, change)

    def _plain_fact(self, fact: Fact) -> Fact:
        return fact._replace(left=self.plain(fact.left), right=self.plain(fact.right))

    # Rules

    def _hypotheses(self) -> Iterator[Fact]:
        for each in self.claim.given:
            left, right = map(self.plain, each.sides)
            why = ("by hypothesis, ", each)
            if each.operator == "!=" and is_about_positions(each):
                for pair in (each.sides, each.sides[::-1]):
                    yield Fact(m.Entry(m.Identity(t.N), *pair), t.ZERO, reason=each, forced=True)
            if each.operator != "=":
                for side in (s for s in (left, right) if isinstance(s, m.Matrix)):
                    yield Fact(m.Transpose(side), side, reason=(side, " is symmetric"), forced=True)
                continue
            if left == m.Transpose(right) or right == m.Transpose(left):
                matrix = right if left == m.Transpose(right) else left
                yield Fact(m.Transpose(matrix), matrix, reason=why, forced=True)
                continue
            for old, new in ((left, right), (right, left)):
                if isinstance(old, t.Pow) and m.as_rational(old.exponent) == -1:
                    yield Fact(old.base, m.inverse(new), why=each)
                if summands(old) and (monomial(old).word or is_number(old)):
                    yield Fact(
                        old,
                        new,
                        reason=why,
                        forced=len(factors(new)) == 1 < len(factors(old)) and size(new) == 1,
                    )
        for part in monomial(self.claim.setting.covariance).word[:1]:
            if self.claim.setting.covariance in (part, SIGMA**2 * part):
                yield Fact(m.Transpose(part), part, reason=(part, " is symmetric"), forced=True)

    def _add(self, fact: Fact) -> None:
        """As one rule, which serves for its transpose too."""
        forms = {fact.left: fact.right}
        if isinstance(turned := self.turned(fact.left), t.Mul):
            forms.setdefault(turned, self.turned(fact.right))
        cites = (fact.source,) if fact.source else ()
        for left, right in forms.items():
            reason = fact.reason or Relation(left, "=", right).map(self.shown)
            reason = (reason, fact.why and (", as ", fact.why), *map(Reference, cites))
            rule = Rule(reason, replacing(forms), fact.forced, cites=cites, fact=fact)
            self._by_first.setdefault(factors(left)[0], []).append((left, rule))

    def turned(self, term: Term) -> Term:
        """Its transpose. A 1 × 1 product is turned round too."""
        if is_number(term) and isinstance(term, t.Mul):
            return tidy(product(*(transposed(f, self.symmetric) for f in term.factors[::-1])))
        return tidy(transposed(term, self.symmetric))

    def _general_rules(self, allows: Callable[[Fact], bool]) -> Iterator[Rule]:
        model = self.claim.model
        yield Rule("a squared length is an inner product", rules.squared_length, forced=True)
        yield Rule("transposing reverses a product", rules.transpose, forced=True)
        yield Rule("a number is its own trace", rules.trace_number, forced=True)
        yield Rule("multiply the blocks", rules.multiply_blocks, forced=True)
        yield Rule("put the blocks together", rules.join_blocks, forced=True)
        yield Rule("differentiate each linear and quadratic form", rules.differentiate, forced=True)
        yield Rule("differentiate term by term", rules.differentiate_sum, forced=True)
        yield replace(MULTIPLY_OUT, change=within_brackets)
        yield Rule("use one denominator", over_one_denominator, True, is_algebra=True)
        yield Rule("transpose each term", rules.transpose_sum)
        yield Rule("the trace is linear", rules.linear_trace)
        yield Rule("inverting reverses a product of square matrices", rules.invert_product)
        yield Rule("take the entry", partial(rules.take_entry, design=model.design))
        yield Rule(
            "the sum in matrix form",
            partial(rules.sum_rows, design=model.design),
            backward="the product as a sum",
        )
        yield Rule("a sum is linear", rules.linear_sum)
        yield Rule("sum over every position, and take one term off", rules.whole_sum, forced=True)
        if self.claim.setting.population:  # where a moment is of one row, and X is random
            return
        for rule in Moments(self.claim.setting, model.error).rules():
            if all(allows(Fact(t.ZERO, t.ZERO, source)) for source in rule.cites):
                yield rule

    def _equations(self, term: Term) -> Iterator[Rule]:
        """Those whose left sides occur."""
        parts = list(visible(term))
        products = [part for part in parts if isinstance(part, t.Mul)]
        for each in products:
            for relation in rules.cancellations(each):
                is_inverse = not summands(relation.right)[0].word
                short = relation if size(relation.left) <= 8 else "a matrix cancels its inverse"
                reason = short if is_inverse else "powers of one matrix add"
                yield Rule(
                    reason, replacing({relation.left: relation.right}), forced=True, fact=relation
                )
        for part in parts:
            if rows := rules.trace_identity(part):
                yield Rule(Relation(part, "=", rows), {part: rows}.get, forced=True)
            for left, rule in self._by_first.get(part, ()):
                if left == part or any(rules.contains(each, left) for each in products):
                    yield rule

    def _definitions(self, term: Term) -> Iterator[Rule]:
        held = {p.variable for p in visible(term) if isinstance(p, t.Derivative)}
        names = [p for p in visible(term) if isinstance(p, Named) and p not in held]
        values = {name: self.plain(name.value) for name in names}
        values = {name: value for name, value in values.items() if _is_readable(value)}
        own = {each.left for each in self.claim.stated}
        groups = ([n for n in values if is_number(n)], [n for n in values if n in own])
        for group in dict.fromkeys([*((n,) for n in values), *map(tuple, filter(None, groups))]):
            chosen: dict[Term, Term] = {name: values[name] for name in group}
            yield definition(group, chosen.get)
        hat = self.claim.model.hat
        yield definition((self.plain(hat),), replacing({self.plain(hat.value): self.plain(hat)}))

    def moves(self, term: Term) -> list[Move]:
        """One forced move, if there is any, and otherwise all that change the term."""
        return [self._upright(term, move) for move in self._moves(term)]

    def simplified(self, term: Term) -> Term:
        """By the forced moves alone."""
        match self.moves(term := self.plain(term)):
            case [move] if move.rule.forced:
                return self.simplified(move.term)
        return term

    def _moves(self, term: Term) -> list[Move]:
        equations = list(self._equations(term))
        last = (rule for rule in self._general if rule.cites)  # simplify before quoting a formula
        for rule in (*(rule for rule in self._general if not rule.cites), *equations, *last):
            if rule.forced and (move := _applied(rule, term)):
                return [move]
        free = [rule for rule in (*equations, *self._general) if not rule.forced]
        found = [
            _applied(rule, term) for rule in (*free, *self._definitions(term), *self._tricks(term))
        ]
        nested = _brackets(*_brackets(term))
        for kept in dict.fromkeys([self._brackets, nested, ()]):
            if (wide := multiplied_out_around(term, kept)) != term:
                found.append(Move(wide, MULTIPLY_OUT))
        moves = [*filter(None, found)]
        if turned := turned_inverses(term):
            moves = [
                Move(new, TURN_OUT if rule.is_algebra and turned_inverses(new) != turned else rule)
                for new, rule in moves
            ]
        return [*moves, *filter(None, [_applied(FACTOR, term), _applied(GROUP, term)])]

    def _upright(self, before: Term, move: Move) -> Move:
        """With no prime on a symmetric matrix, and a reason that says so."""
        term, rule = move
        primed = [p.operand for p in visible(term) if isinstance(p, m.Transpose)]
        used = [each for each in primed if each in self.symmetric]
        turned = [] if rule.fact or rule.names else _symmetric_inverses(before)
        inverses = [each for each in turned if each not in _symmetric_inverses(term)]
        if not (used or inverses):
            return move
        note = (", and ", symmetry([*used, *inverses]))
        sources = (self._mirrored[each].source for each in used)
        return Move(
            tidy(put_in(term, {m.Transpose(each): each for each in used})),
            replace(
                rule,
                reason=(rule.reason, note),
                backward=(rule.backward or rule.reason, note),
                cites=(*rule.cites, *filter(None, sources)),
                is_algebra=False,
                names=(),
            ),
        )

    def _helps(self, trace: Term) -> bool:
        """Whether its product is a number, or has factors that can cancel."""
        (operand,) = trace.children
        runs = (each.left for part in factors(operand) for each in rules.completions(part))
        is_near = any(isinstance(run, t.Mul) and rules.contains(operand, run) for run in runs)
        return is_number(operand) or is_near or any(rule.forced for rule in self._equations(trace))

    def _tricks(self, term: Term) -> Iterator[Rule]:
        for part in visible(term):
            for relation in rules.completions(part):
                reason = (
                    ("add and subtract: ", relation)
                    if size(part) < 8
                    else "add and subtract, to cancel the inverse"
                )
                yield Rule(reason, replacing({relation.left: relation.right}))
            for rotated in rules.rotations(part):
                if self._helps(rotated):
                    yield Rule("the trace is cyclic", {part: rotated}.get)
                    break


MULTIPLY_OUT = Rule("multiply out", multiplied_out, backward="collect terms", is_algebra=True)
TURN_OUT = Rule("transpose and multiply out", backward="collect terms and transpose")
FACTOR = Rule("take out common factors", factored, backward="multiply out", is_algebra=True)
GROUP = replace(FACTOR, change=grouped)


def definition(names: tuple[Term, ...], change: rules.Change = lambda _: None) -> Rule:
    words = "the definitions of " if names[1:] else "the definition of "
    return Rule((words, listed(names)), change, names=names)


def symmetry(matrices: Sequence[Term]) -> Text:
    return listed(matrices), " are symmetric" if matrices[1:] else " is symmetric"


def _symmetric_inverses(term: Term) -> list[Term]:
    """Those that stand under a prime."""
    primed = visible(*(p.operand for p in visible(term) if isinstance(p, m.Transpose)))
    inverses = (p for p in primed if isinstance(p, t.Pow) and not is_number(p))
    return [each.base for each in inverses if transposed(each) == each]


def _brackets(*terms: Term) -> tuple[Term, ...]:
    """The sums that are factors."""
    products = (part for part in visible(*terms) if isinstance(part, t.Mul))
    return tuple(f for each in products for f in each.factors if isinstance(f, t.Add))


@remembered
def _names(term: Term, response: Term) -> frozenset[Term]:
    return frozenset(
        p for p in visible(term) if p == response or (isinstance(p, Named) and not p.args)
    )


def _applied(rule: Rule, term: Term) -> Move | None:
    images = {part: image for part in visible(term) if (image := rule.change(part))}
    if images and (result := tidy(put_in(term, images))) != term:
        return Move(result, rule)
    return None


def _is_entry(name: Named) -> bool:
    return isinstance(name.value, m.Entry)


def _is_readable(value: Term) -> bool:
    """Rows and blocks are defined through pieces of an identity, which no book prints."""
    return not any(isinstance(p, m.UnitVector | m.Omission | m.Selector) for p in visible(value))
