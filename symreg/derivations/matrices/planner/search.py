"""Best-first search for a short chain of rules, from both ends of an equation at once."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, pairwise, zip_longest
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    fingerprint,
    multiplied_out,
    size,
    summands,
    turned_inverses,
    visible,
)
from symreg.derivations.matrices.planner.rulebook import Rulebook, symmetry
from symreg.derivations.matrices.planner.rules import Rule
from symreg.errors import LimitError
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Moment, Named, Operator, Term
from symreg.report.blocks import Text

MAX_SIZE = 90  # symbols in a line
COMFORTABLE = 20  # symbols that cost as much as a further line
GREED = 0.3  # the lines that each symbol is expected to take to remove
MOMENT = 3  # the lines that it takes to be rid of the moments
NEW_NAME = 0.4  # the cost of a name that the claim does not have
POLISH = 1000  # symbols to write, for a shorter chain, once one is found


class Line(NamedTuple):
    """A line that has no `rule` is a leap."""

    term: Term
    reason: Text
    rule: Rule | None = None
    operator: Operator = "="


class Node(NamedTuple):
    term: Term
    cost: float = 0
    rule: Rule | None = None
    parent: Node | None = None
    names: frozenset[Term] = frozenset()  # all that have stood on its path

    @property
    def path(self) -> list[Node]:
        return [*self.parent.path, self] if self.parent else [self]

    @property
    def can_be_undone(self) -> bool:
        """Whether its path reads well backwards.

        Bringing in a 0, an I or terms that cancel does not, and nor does building up a moment.
        """
        rules = [node.rule for node in self.path if node.rule]
        is_worked_out = _has_moments(self.path[0].term) and len(rules) > 2
        cancels = any(
            len(summands(node.term)) < len(summands(before.term))
            for before, node in pairwise(self.path)
            if node.rule and (node.rule.fact or node.rule.backward == "collect terms")
        )
        return not (is_worked_out or cancels or any(rule.forced and rule.fact for rule in rules))

    def forward(self) -> list[Line]:
        return [Line(node.term, node.rule.reason, node.rule) for node in self.path if node.rule]

    def backward(self) -> list[Line]:
        steps = ((n.parent, n.rule) for n in reversed(self.path) if n.parent and n.rule)
        return [Line(before.term, rule.backward or rule.reason, rule) for before, rule in steps]


def reachable(book: Rulebook, start: Term, greed: float = GREED) -> Iterator[Node]:
    """The forms that the rules give to a term, the most promising first.

    A name that has been replaced never comes back, which cuts off most detours.
    """
    order, costs = count(), {start: 0.0}
    queue = [(0.0, next(order), root := Node(start, names=book.names(start)))]
    yield root
    while queue:
        _, _, node = heapq.heappop(queue)
        moves, gone = [], node.names - book.names(node.term)
        with suppress(LimitError):
            moves = book.moves(node.term) if node.cost == costs[node.term] else []
        for term, rule in moves:
            new = book.names(term) - node.names
            cost = node.cost + (0.5 if rule.forced else 1) + (size(term) / COMFORTABLE) ** 2 / 2
            cost += len(new - book.vocabulary) * NEW_NAME
            if book.claim.model.error in rule.names:
                cost += 1  # y = Xβ + ε reads better than ε = y − Xβ
            is_open = size(term) <= MAX_SIZE and gone.isdisjoint(book.names(term))
            if is_open and cost < costs.get(term, cost + 1):
                costs[term] = cost
                yield (child := Node(term, cost, rule, node, node.names | new))
                heapq.heappush(queue, (cost + _distance(term, greed), next(order), child))


def _distance(term: Term, greed: float) -> float:
    """A guess at the lines still to come."""
    return greed * size(term) + (MOMENT + _open_moments(term) if _has_moments(term) else 0)


def _open_moments(term: Term) -> int:
    """The names that stand in its moments, each of which has yet to be replaced."""
    moments = (part for part in visible(term) if isinstance(part, Moment))
    return sum(isinstance(part, Named) for part in visible(*moments))


def _has_moments(term: Term) -> bool:
    return any(isinstance(part, Moment) for part in visible(term))


@dataclass
class Purse:
    """The symbols that the searches for one claim may still write. Each may spend two thirds."""

    left: int


def connect(book: Rulebook, left: Term, right: Term, purse: Purse) -> tuple[Node, Node] | None:
    """The cheapest forms found of the two sides that algebra makes equal."""
    searches = (reachable(book, left), reachable(book, right))
    seen: tuple[dict[object, list[Node]], ...] = ({}, {})
    meetings: list[tuple[Node, Node]] = []
    spent, budget = 0, purse.left * 2 // 3
    for side, node in ((s, n) for pair in zip_longest(*searches) for s, n in enumerate(pair) if n):
        if (spent := spent + size(node.term)) > budget:
            break
        with suppress(LimitError):
            key = fingerprint(node.term, book.symmetric)
            seen[side].setdefault(key, []).append(node)
            meetings += [(o, node) if side else (node, o) for o in seen[1 - side].get(key, ())]
        if meetings:
            budget = min(budget, spent + POLISH + spent // 4)
    purse.left -= spent
    return min(meetings, key=lambda pair: _cost(*pair), default=None)


def leads_to(near: Node, far: Node) -> bool:
    """Whether a chain reads well through the first and then back along the path of the second."""
    is_conjured = len(summands(far.term)) > len(summands(multiplied_out(near.term)))
    return far.can_be_undone and not (far.parent and is_conjured)


def _cost(left: Node, right: Node) -> float:
    """A long stretch of algebra in one line is hard to follow.

    So is a chain that starts from the right side, and two chains are more so.
    """
    both = size(left.term) + size(right.term)
    algebra = 0 if left.term == right.term else 1 + (both / COMFORTABLE) ** 2 / 2
    detour = 0 if leads_to(left, right) else 0.7 if leads_to(right, left) else 1.5
    return left.cost + right.cost + algebra + detour


def joining(book: Rulebook, first: Term, second: Term) -> list[Line]:
    """The step between two forms that have met."""
    if first == second:
        return []
    is_open = multiplied_out(first) == first
    algebra = "collect terms" if size(second) < size(first) else "rearrange"
    if not is_open and multiplied_out(second) == second:
        algebra = "multiply out"
    if turned_inverses(first) or turned_inverses(second):
        algebra = f"transpose and {algebra}"
    if fingerprint(first) == fingerprint(second):
        return [Line(second, algebra, Rule(algebra, is_algebra=True))]
    parts = visible(first)
    reason: Text = "a number equals its transpose"
    if any(isinstance(part, m.Trace) for part in parts):
        reason = "a trace is unchanged by rotating or transposing its product"
    if fingerprint(first, frozenset()) != fingerprint(second, frozenset()):
        symmetric = symmetry([each for each in parts if each in book.symmetric])
        has_entries = any(isinstance(part, m.Entry) and part.column != ONE for part in parts)
        reason = symmetric if has_entries else (reason, ", and ", symmetric)
    reason = reason if is_open and multiplied_out(second) == second else (algebra, "; ", reason)
    return [Line(second, reason, Rule(reason))]
