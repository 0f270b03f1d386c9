"""One step of a chain, with the scope in which it is read and the result of proving it."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import cast

from symreg.checking.dialects.conventions import CONVENTIONS, UNHATTED, other_meaning
from symreg.checking.dialects.equations import gives_response
from symreg.checking.dialects.glossary import Glossary
from symreg.checking.dialects.outcomes import Outcome, attempt, readings
from symreg.checking.dialects.reading import Reading, Scenario
from symreg.checking.documents import prose
from symreg.checking.documents.chains import RelationChain, Side
from symreg.checking.hypotheses import Hypothesis
from symreg.checking.links import ANYTHING, Link, is_lone, is_numeric
from symreg.checking.scenarios import last_resorts, scenarios
from symreg.checking.scope import Scope
from symreg.errors import SymregError
from symreg.notation.identifiers import stem
from symreg.notation.syntax import Node, join, product_of

_MAX_UNDECIDED = 3  # rulings on one link
_ENOUGH = 2000  # lexemes of a display, to tell its habits
_HABIT = 5  # proved links with hats, after which the author is taken to give them always
_FONT = r"(?:\\(?:boldsymbol|mathbf|bm|symbf|pmb)\W*)?"
_HATTED = re.compile(rf"hat\s*\{{?\s*{_FONT}(\\beta|\\alpha|[abβα]\b)|[βα]\u0302")
_EXPECTATION = re.compile(r"(?<![A-Za-z])(E|[Vv]ar|plim)\W*(left)?[(\[{]|plim")
_TRUE_SIGMA = re.compile(
    r"(hat|tilde)\W*sigma|(?<![A-Za-z])(E|V|[Vv]ar|[Cc]ov|s|SE|se)(?![A-Za-z])"
)
_COUNTS = re.compile(r"SS|MS|R\^|[nN]\s*-\s*\(?\s*(?:1\s*-\s*)?[pkK]")  # where p and k count
_ESTIMATED_SIGMA = re.compile(r"hat\W*sigma|MS|SS[ER]|RSS|SER|RSE|(?<![A-Za-z\\])s(_\{?[eu]\}?)?\^")
_CAPITAL_DEVIATION = re.compile(r"S(\^\{?2\}?)?_\{?[xyXY](?![xyXY,])")  # so S_xy is a covariance


@dataclass
class Step:
    """Two sides of a chain to compare. Most of this needs both to have a syntax tree."""

    chain: RelationChain
    scope: Scope
    left: Side
    right: Side
    _alone: dict[Node, Reading | SymregError] = field(default_factory=dict, init=False)
    _undecided: int = field(default=0, init=False)

    @property
    def has_trees(self) -> bool:
        return isinstance(self.left.tree, Node) and isinstance(self.right.tree, Node)

    @property
    def is_about_regression(self) -> bool:
        return self.scope.is_on_topic or prose.is_about_regression(self.chain, self.scope.heading)

    @cached_property
    def as_written(self) -> Link:
        left, right = cast(Node, self.left.tree), cast(Node, self.right.tree)
        operator = self.right.operator
        if operator == "∈" and right.text == r"\{":
            right = right._replace(kind="set", text="", parts=right.parts[0].each("list"))
        if operator == "→":
            operator = "→d" if re.match(r"\W*(\\[a-z]+\W*)?N|\\chi", self.right.text) else "→p"
        *scale, law = right.each("product")
        if operator == "∼" and scale and stem(law).text == "χ":  # as in e′e ∼ σ²χ²
            left, right = join("frac", [left, product_of(scale)]), law
        return Link(left, operator, right)

    @cached_property
    def link(self) -> Link:
        """Beside β or ê, the model's error e is no residual, which would make X′e vanish."""
        letters = {name.base for name in self.as_written.names if not name.accent}
        scope, has_both = self.scope, letters >= {"β", "e"} and "e" not in self.topics
        is_error = scope.error == "e" and (has_both or not scope.glossary.hatted.isdisjoint("ueε"))
        fixed = (("e", "the error"),) if is_error else ()
        return replace(self.as_written, loose=self.topics | self._loose(), fixed=fixed)

    @cached_property
    def topics(self) -> frozenset[str]:
        """The conventions that this link would settle, as the definition of a standard name."""
        if self.as_written.operator != "=" or not is_lone(self.as_written.left):
            return frozenset()
        alone = self.alone(self.as_written.left)
        topics = alone.choices.keys() & CONVENTIONS.keys() - UNHATTED.keys() if alone else set()
        is_error = self.scope.is_strict and self.as_written.names[0].base == self.scope.error
        return frozenset(topics - {"ε"} if is_error else topics)

    def alone(self, side: Node) -> Reading | None:
        """One side without the other, and without any hypothesis."""
        with suppress(SymregError):
            return self.read_alone(side)
        return None

    def is_readable(self, side: Side) -> bool:
        return isinstance(side.tree, Node) and self.alone(side.tree) is not None

    def read_alone(self, side: Node) -> Reading:
        """In the dialects of the whole link, whose other side may show that it has matrices."""
        if side not in self._alone:
            self._alone[side] = _first_reading(side, self._bare_scenarios, self.scope)
        if isinstance(found := self._alone[side], SymregError):
            raise found
        return found

    @cached_property
    def _bare_scenarios(self) -> list[Scenario]:
        sides = (self.left.objective, self.right.objective)
        trees = [tree for tree in sides if isinstance(tree, Node)]
        whole = Link(trees[0], "=", trees[-1])
        cases = (*scenarios(whole, self.scope), *last_resorts(whole, self.scope))
        return list(dict.fromkeys(Scenario(*case[:2]) for case in cases))

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """In each scenario, up to the first proof."""
        scope, link = self.scope, self.link
        found = list(self._attempts(scenarios(link, scope, prose.is_conditional(self.chain))))
        closed = [each for each in found if each.is_closed and not scope.is_strange]
        if not (found[-1].proof or any(each.refuted for each in closed)):
            tried = {each.case[:2] for each in found}
            resorts = (each for each in last_resorts(link, scope) if each[:2] not in tried)
            found += self._attempts(x for x in resorts if not closed or x.dialect == "algebra")
        return found

    def _attempts(self, cases: Iterable[Scenario]) -> Iterator[Outcome]:
        for case in (x for x in cases if not (x.premises and self._is_seldom_claimed)):
            yield (outcome := self.attempt(case._replace(is_glance=self._is_seldom_claimed)))
            if outcome.proof:
                return

    def needs_meaning(self, proof: Reading, topic: str) -> bool:
        """Whether the link is not proved with the other meaning of k, p or SSE."""
        other = topic, other_meaning(topic, proof.choices[topic])
        link = replace(self.link, fixed=(*self.link.fixed, other))
        return not self.attempt(proof.case, link).proof

    def attempt(self, case: Scenario, link: Link | None = None, usual: bool = False) -> Outcome:
        """Once a few have spent all their work, no more are made."""
        if self.is_spent and case.dialect != "algebra":  # which is always cheap
            return Outcome(case)
        glossary = self._glossary.usual() if usual else self._glossary
        outcome = attempt(link or self.link, case, glossary)
        # With undefined letters, one is enough.
        self._undecided += len(outcome.undecided) * (1 if outcome.is_closed else _MAX_UNDECIDED)
        return outcome

    @cached_property
    def _glossary(self) -> Glossary:
        glossary, entries = self.scope.glossary, self.scope.glossary.entries.values()
        if all(node.text != "∂" for node in self.link.tree.walk()):
            return glossary
        return glossary.without(
            *(x for x in entries if x.body and gives_response(x.head.name.node, x.body))
        )

    @property
    def is_spent(self) -> bool:
        return self._undecided >= _MAX_UNDECIDED

    @cached_property
    def _is_seldom_claimed(self) -> bool:
        """A condition such as t ≠ s, a value such as R² = 0.3, or a case after "if"."""
        sides = (self.link.left, self.link.right)
        if self.link.operator in ("<", ">", "!="):  # no slip in these is ever reported
            return True
        is_short = all(is_lone(side) or is_numeric(side) for side in sides)
        return is_short and (prose.is_case(self.chain) or any(map(is_numeric, sides)))

    @cached_property
    def premises(self) -> list[Hypothesis]:
        """The earlier lines that it may rest on."""
        scope, invoked = self.scope, prose.is_conditional(self.chain)
        link = self.as_written
        return scope.hypotheses.premises(link, scope.letters(link), scope.formulas, invoked)

    @property
    def proof(self) -> Reading | None:
        return self.outcomes[-1].proof

    @cached_property
    def outcome(self) -> Outcome:
        """That of the first scenario which gives every letter a meaning.

        Failing that, one with the same undefined letters on both sides, or any that reads it. In a
        derivation, plain algebra goes before a scenario that is left undecided.
        """
        last = self.outcomes[-1]
        has_algebra = self.is_derivation and last.case.dialect == "algebra" and bool(last.refuted)

        def rank(outcome: Outcome) -> tuple[bool, bool, bool]:
            left, right = cast(Reading, outcome.reading).unbound
            is_stuck = has_algebra and bool(outcome.undecided) and not outcome.refuted
            return is_stuck or left != right, not outcome.is_closed, left != right

        return min((x for x in self.outcomes if x.reading), key=rank, default=self.outcomes[0])

    @property
    def is_derivation(self) -> bool:
        """Whether it rewrites what the link before it gave, and so is meant as an identity."""
        return self.left is not self.chain.sides[0]

    @property
    def is_bridged(self) -> bool:
        """Whether an unread side stands between its own."""
        return self.chain.sides[self.chain.sides.index(self.right) - 1] is not self.left

    @property
    def has_hats(self) -> bool:
        return bool(_HATTED.search(self.chain.text))

    def _one_hat_short(self) -> bool:
        """Whether just one coefficient of this display has no hat, where the author gives hats."""
        text = "".join(lexeme.text for lexeme in self.chain.formula.lexemes[:_ENOUGH])
        hats, always = len(_HATTED.findall(text)), self.scope.hatted_links >= _HABIT
        habit = always and is_lone(self.as_written.left) and not prose.is_optimum(self.chain)
        return bool(hats or habit) and text.count(r"\beta") + text.count(r"\alpha") == hats + 1

    def _loose(self) -> frozenset[str]:
        """The names that may, in this chain, have a rare meaning."""
        text = self.chain.text
        is_fixed = not (self.as_written.is_about_chance or _EXPECTATION.search(text))
        is_objective = "SS" in text and is_fixed and not self.scope.glossary.has_residuals
        own = (*self.scope.scheme.letters, self.scope.glossary.matrices.coefficient, ("α", ""))
        has_letter = not self.scope.letters(self.as_written).isdisjoint(base for base, _ in own)
        written = {name.base for name in self.as_written.names}
        is_unhatted = is_fixed and has_letter and not (self.has_hats or written >= {"b", "β"})
        forgiven = {
            "Var": _ESTIMATED_SIGMA.search(text),
            "coefficients": is_unhatted and not self._one_hat_short(),
            "σ": is_fixed and self.scope.is_on_topic and not _TRUE_SIGMA.search(text),
            "ε": is_objective or (r"\partial" in text and self.right.text == "0"),
        }
        allowed = {
            "S_xy": _CAPITAL_DEVIATION.search(text),
            "counts": _COUNTS.search(text),
            "e": self.scope.error in ("", "e"),
            **({} if self.scope.is_strict else forgiven),
        }
        return frozenset(topic for topic, allow in allowed.items() if allow)


def _first_reading(side: Node, cases: Iterable[Scenario], scope: Scope) -> Reading | SymregError:
    errors: list[SymregError] = []
    for case in cases:
        try:
            return next(readings(Link(side, "=", ANYTHING), case, scope.glossary))
        except SymregError as error:
            errors.append(error)
    return errors[0]
