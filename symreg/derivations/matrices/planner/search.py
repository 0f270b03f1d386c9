"""Best-first search for a short chain of rules, from both ends of an equation at once."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import fingerprint, size, visible
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.rules import Rule
from symreg.errors import LimitError
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import Operator, Term
from symreg.report.blocks import Text

MAX_SIZE = 90  # symbols in a line
COMFORTABLE = 20  # symbols that cost as much as a further line
GREED = 0.3  # the lines that each symbol is expected to take to remove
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
        """Whether its path reads well backwards. Bringing in a 0 or an I from nowhere does not."""
        return not any(node.rule and node.rule.forced and node.rule.fact for node in self.path)

    def forward(self) -> list[Line]:
        return [Line(node.term, node.rule.reason, node.rule) for node in self.path if node.rule]

    def backward(self) -> list[Line]:
        steps = ((n.parent, n.rule) for n in reversed(self.path) if n.parent and n.rule)
        return [Line(before.term, rule.backward or rule.reason, rule) for before, rule in steps]


def reachable(book: Rulebook, start: Term) -> Iterator[Node]:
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
            is_open = size(term) <= MAX_SIZE and gone.isdisjoint(book.names(term))
            if is_open and cost < costs.get(term, cost + 1):
                costs[term] = cost
                yield (child := Node(term, cost, rule, node, node.names | new))
                heapq.heappush(queue, (cost + GREED * size(term), next(order), child))


def connect(book: Rulebook, left: Term, right: Term, budget: int) -> tuple[Node, Node] | None:
    """Forms of the two sides that algebra makes equal. At most `budget` symbols are written."""
    searches = (reachable(book, left), reachable(book, right))
    seen: tuple[dict[object, list[Node]], ...] = ({}, {})
    best: tuple[float, Node, Node] | None = None
    spent = 0
    for tried in count():
        side = tried % 2
        if (node := next(searches[side], None)) is None:
            side = 1 - side
            node = next(searches[side], None)
        if node is None or (spent := spent + size(node.term)) > budget:
            break
        with suppress(LimitError):
            key = fingerprint(node.term, book.symmetric)
            seen[side].setdefault(key, []).append(node)
            for other in seen[1 - side].get(key, ()):
                cost = node.cost + other.cost + _joining_cost(node.term, other.term)
                if best is None:
                    budget = min(budget, spent + POLISH + spent // 2)
                if best is None or cost < best[0]:
                    best = (cost, other, node) if side else (cost, node, other)
    return best and best[1:]


def _joining_cost(first: Term, second: Term) -> float:
    """A long stretch of algebra in one line is hard to follow."""
    return 0 if first == second else 1 + ((size(first) + size(second)) / COMFORTABLE) ** 2 / 2


def joining(first: Term, second: Term) -> list[Line]:
    if first == second:
        return []
    is_algebra = fingerprint(first) == fingerprint(second)
    if is_algebra:
        reason = "collect terms" if size(second) < size(first) else "rearrange"
    elif any(isinstance(part, m.Trace) for part in visible(first)):
        reason = "a trace is unchanged by rotating or transposing its product"
    else:
        reason = "a number equals its transpose"
    return [Line(second, reason, Rule(reason, {first: second}.get, is_algebra=is_algebra))]
