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
    is_number,
    monomial,
    multiplied_out,
    multiplied_out_around,
    product,
    put_in,
    remembered,
    size,
    summands,
    tidy,
    transposed,
    turns_inverse,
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
from symreg.report.blocks import Reference, listed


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
        self.symmetric = frozenset(f.right for f in self.facts if f.left == m.Transpose(f.right))
        self._by_first: dict[Term, list[tuple[Term, Rule]]] = {}
        for fact in self.facts:
            self._add(fact)
        self._general = [replace(r, change=cache(r.change)) for r in self._general_rules(allows)]
        sides = [self.plain(side) for link in claim.links for side in link.sides]
        products = (part for part in visible(*sides) if isinstance(part, t.Mul))
        self._brackets = tuple(f for p in products for f in p.factors if isinstance(f, t.Add))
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
            reason = (reason, *map(Reference, cites))
            rule = Rule(reason, replacing(forms), fact.forced, cites=cites, fact=fact)
            self._by_first.setdefault(factors(left)[0], []).append((left, rule))

    def turned(self, term: Term) -> Term:
        """Its transpose. A 1 × 1 product is turned round too."""
        if is_number(term) and isinstance(term, t.Mul):
            return tidy(product(*(transposed(f, self.symmetric) for f in term.factors[::-1])))
        return tidy(transposed(term, self.symmetric))

    def _general_rules(self, allows: Callable[[Fact], bool]) -> Iterator[Rule]:
        model, symmetric = self.claim.model, self.symmetric
        yield Rule("a squared length is an inner product", rules.squared_length, forced=True)
        yield Rule("transposing reverses a product", rules.transpose, forced=True)
        yield Rule("the trace of an identity is its size", rules.trace_identity, forced=True)
        yield Rule("a number is its own trace", rules.trace_number, forced=True)
        yield Rule("multiply the blocks", rules.multiply_blocks, forced=True)
        yield Rule("put the blocks together", rules.join_blocks, forced=True)
        slopes = partial(rules.differentiate, symmetric=symmetric)
        yield Rule("differentiate each linear and quadratic form", slopes, forced=True)
        yield Rule("differentiate term by term", rules.differentiate_sum, forced=True)
        yield replace(MULTIPLY_OUT, change=within_brackets)
        yield Rule("transpose each term", rules.transpose_sum)
        yield Rule("the trace is linear", rules.linear_trace)
        yield Rule("inverting reverses a product of square matrices", rules.invert_product)
        yield Rule("take the entry", partial(rules.take_entry, design=model.design))
        sums = partial(rules.sum_rows, design=model.design, symmetric=symmetric)
        yield Rule("a sum over the rows is a product of matrices", sums)
        yield Rule("a sum is linear", partial(rules.linear_sum, symmetric=symmetric))
        yield Rule("sum over every position, and take one term off", rules.whole_sum, forced=True)
        for rule in Moments(self.claim.setting, model.error, symmetric).rules():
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
            for left, rule in self._by_first.get(part, ()):
                if left == part or any(rules.contains(each, left) for each in products):
                    yield rule

    def _definitions(self, term: Term) -> Iterator[Rule]:
        held = {p.variable for p in visible(term) if isinstance(p, t.Derivative)}
        names = [p for p in visible(term) if isinstance(p, Named) and p not in held]
        values = {name: self.plain(name.value) for name in names}
        values = {name: value for name, value in values.items() if _is_readable(value)}
        for name, value in values.items():
            yield Rule(("the definition of ", name), {name: value}.get)  # type: ignore[arg-type]
        own = {each.left for each in self.claim.stated}
        for group in ([n for n in values if is_number(n)], [n for n in values if n in own]):
            if group[1:]:
                chosen: dict[Term, Term] = {name: values[name] for name in group}
                yield Rule(("the definitions of ", listed(group)), chosen.get)
        hat = self.claim.model.hat
        yield Rule(
            ("the definition of ", self.plain(hat)),
            replacing({self.plain(hat.value): self.plain(hat)}),
        )

    def moves(self, term: Term) -> list[Move]:
        """One forced move, if there is any, and otherwise all that change the term."""
        equations = list(self._equations(term))
        for rule in (*self._general, *equations):
            if rule.forced and (move := _applied(rule, term)):
                return [move]
        free = [rule for rule in (*equations, *self._general) if not rule.forced]
        found = [
            _applied(rule, term) for rule in (*free, *self._definitions(term), *self._tricks(term))
        ]
        for kept in dict.fromkeys([self._brackets, ()]):
            if (wide := multiplied_out_around(term, kept)) != term:
                found.append(Move(wide, MULTIPLY_OUT))
        moves = [*filter(None, found)]
        if turns_inverse(term):
            moves = [Move(x.term, TURN_OUT) if x.rule.is_algebra else x for x in moves]
        return [*moves, *filter(None, [_applied(FACTOR, term)])]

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
TURN_OUT = Rule("transpose each term, and multiply out", backward="collect terms, and transpose")
FACTOR = Rule("take out common factors", factored, backward="multiply out", is_algebra=True)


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
