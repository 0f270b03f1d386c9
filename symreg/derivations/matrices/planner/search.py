"""Best-first search for a short chain of rules, from both ends of an equation at once."""

from __future__ import annotations

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import NamedTuple

from symreg.derivations.matrices.planner.algebra import (
    fingerprint,
    multiplied_out,
    size,
    turns_inverse,
    visible,
)
from symreg.derivations.matrices.planner.rulebook import Rulebook
from symreg.derivations.matrices.planner.rules import Rule
from symreg.errors import LimitError
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ONE, Moment, Operator, Term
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
                heapq.heappush(queue, (cost + _distance(term), next(order), child))


def _distance(term: Term) -> float:
    """A guess at the lines still to come."""
    has_moments = any(isinstance(part, Moment) for part in visible(term))
    return GREED * size(term) + (MOMENT if has_moments else 0)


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


def _cost(left: Node, right: Node) -> float:
    """A long stretch of algebra in one line is hard to follow, and so are two chains."""
    both = size(left.term) + size(right.term)
    algebra = 0 if left.term == right.term else 1 + (both / COMFORTABLE) ** 2 / 2
    return (
        left.cost + right.cost + algebra + (0 if left.can_be_undone or right.can_be_undone else 1)
    )


def joining(first: Term, second: Term) -> list[Line]:
    """The step between two forms that have met."""
    if first == second:
        return []
    is_open = multiplied_out(first) == first
    algebra = (
        "multiply out" if not is_open and multiplied_out(second) == second else "collect terms"
    )
    if turns_inverse(first) or turns_inverse(second):
        algebra = f"transpose each term, and {algebra}"
    if fingerprint(first) == fingerprint(second):
        return [Line(second, algebra, Rule(algebra, is_algebra=True))]
    parts = visible(first)
    if any(isinstance(part, m.Trace) for part in parts):
        reason = "a trace is unchanged by rotating or transposing its product"
    elif any(isinstance(part, m.Entry) and part.column != ONE for part in parts):
        reason = "the matrix is symmetric"
    else:
        reason = "a number equals its transpose"
    reason = reason if is_open and multiplied_out(second) == second else f"{algebra}; {reason}"
    return [Line(second, reason, Rule(reason))]
