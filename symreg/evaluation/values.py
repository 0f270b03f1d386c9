"""The values of compiled terms on data. Sums run over blocks of rows, so memory stays small."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from symreg.data.columns import Column, Rows
from symreg.errors import LimitError, SymregError
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.compiler import CompiledTerm, compile_term
from symreg.kernel.caching import cached
from symreg.kernel.terms import PI, Element, Fold, Index, N, Number, Product, Term
from symreg.notation.unicode import unicode

BLOCK = 10_000  # rows: a block stays in the cache, and BLAS starts no threads for it
MAX_TERMS = 10_000_000  # of a sum that is not linear in n

Reader = Callable[[str, Rows], Any]


def blocks(n: int, size: int = BLOCK) -> list[slice]:
    """Of nearly equal lengths."""
    if (count := -(-n // size)) == 1:
        return [slice(0, n)]
    return [slice(n * j // count, n * (j + 1) // count) for j in range(count)]


def no_rows(name: str, rows: Rows) -> Any:
    raise LookupError(f"a formula that should need no rows reads those of {name}")


class Values(dict[CompiledTerm, Any]):
    """The value of a compiled term is computed at its first use, unless it was put in, and kept.

    A child holds the values that change with one more index, for one block of its positions.
    """

    bound: Mapping[str, range] = {}
    letter: str | None = None
    positions = range(1)
    parent: Values

    def __init__(self, arithmetic: Arithmetic, n: int, read: Reader = no_rows) -> None:
        self.arithmetic, self.n, self.read = arithmetic, n, read

    def __missing__(self, wanted: CompiledTerm) -> Any:
        if self.letter is not None and self.letter not in wanted.free:
            value = self.parent[wanted]
        elif wanted.function is not None:
            value = wanted.function(self.arithmetic, *wanted.arguments(self))
        else:
            value = self._from_data(wanted)
        self[wanted] = value
        return value

    def at(self, index: Index, positions: range) -> Values:
        child = Values(self.arithmetic, self.n, self.read)
        child.parent, child.letter, child.positions = self, index.letter, positions
        child.bound = {**self.bound, index.letter: positions}
        return child

    def along(self, index: Index, positions: range, size: int = BLOCK) -> Iterator[Values]:
        return (self.at(index, positions[rows]) for rows in blocks(len(positions), size))

    def given(self, constants: Mapping[Any, Any]) -> Values:
        """A copy that also knows these."""
        copy = Values(self.arithmetic, self.n, self.read)
        copy.update(self)
        copy.update({compile_term(term): value for term, value in constants.items()})
        return copy

    def totals(self, index: Index, positions: range, summands: Sequence[CompiledTerm]) -> list[Any]:
        """Several sums in one pass."""
        size = 1 if any(summand.entangled for summand in summands) else BLOCK
        totals = [self.arithmetic.number(0)] * len(summands)
        for block in self.along(index, positions, size):
            for j, summand in enumerate(summands):
                totals[j] = totals[j] + self.arithmetic.total(block[summand], len(block.positions))
        return totals

    def _from_data(self, wanted: CompiledTerm) -> Any:
        term = wanted.term
        if isinstance(term, Element):
            name, letter, lag = wanted.address
            value = self.read(name, self._rows(term, letter, lag))
        elif isinstance(term, Fold):
            return self._fold(term, *wanted.inputs)
        elif isinstance(term, Index):
            value = self.arithmetic.read(Column("", np.array(self.positions)), slice(None))
        elif term in (N, PI):
            return self.arithmetic.number(self.n) if term == N else self.arithmetic.pi()
        else:
            raise SymregError(f"{unicode(term)} has no value on data")
        return value if len(self.positions) > 1 else self.arithmetic.total(value, 1)

    def _rows(self, element: Element, letter: str | None, lag: int) -> Rows:
        rows: Rows
        if letter is None:
            rows = np.atleast_1d(self._whole(element.position)) - 1
            first, last = rows.min(), rows.max()
        else:
            first, last = self.positions[0] - lag - 1, self.positions[-1] - lag - 1
            rows = slice(first, last + 1)
        if first < 0 or last >= self.n:
            raise SymregError(
                f"{unicode(element)} asks for observation {(first if first < 0 else last) + 1}, "
                f"and the data has 1 to {self.n}: change the position or the sum's limits"
            )
        return rows

    def _whole(self, term: Term) -> Any:
        """A position or a limit."""
        if isinstance(term, Number) and term.value == int(term.value):
            return int(term.value)
        if term == N:
            return self.n
        scope = Values(FLOATS, self.n, self.read)
        scope.update({compile_term(Index(i)): np.array(at, float) for i, at in self.bound.items()})
        value = scope[compile_term(term)]
        if np.any(value % 1 != 0) or np.any(np.abs(value) > 2**53):
            raise SymregError(f"{unicode(term)} is a position or a limit, but is no whole number")
        return np.asarray(value, np.int64).squeeze()

    def _fold(self, fold: Fold, body: CompiledTerm) -> Any:
        positions = range(self._whole(fold.lower), self._whole(fold.upper) + 1)
        repeats = self.n ** len(body.free - {fold.index.letter})
        if len(positions) * repeats > max(MAX_TERMS, self.n):
            raise LimitError(
                f"a sum that cannot be split into sums over the rows is limited to {MAX_TERMS:,} "
                "terms: use fewer rows"
            )
        parts = [positions]
        if fold.skip is not None and (skip := int(self._whole(fold.skip))) in positions:
            parts = [range(positions.start, skip), range(skip + 1, positions.stop)]
        if isinstance(fold, Product):
            return self._product(fold.index, parts, body)
        if fold.free and body.free <= {fold.index.letter} and len(parts) == 1 and positions:
            return self.parent._running(fold.index, positions, body)
        first, *rest = (self.totals(fold.index, part, [body])[0] for part in parts)
        return sum(rest, first)

    def _product(self, index: Index, parts: list[range], body: CompiledTerm) -> Any:
        product = self.arithmetic.number(1)
        for row in (row for part in parts for row in self.along(index, part, 1)):
            product = self.arithmetic.power(product * row[body], 1)  # which rounds a long fraction
        return product

    def _running(self, index: Index, positions: range, body: CompiledTerm) -> Any:
        """A sum whose limits move is updated from the last one, so Σ_{j<i} is linear in n."""

        def between(start: int, stop: int) -> Any:
            (total,) = self.totals(index, range(min(start, stop), max(start, stop)), [body])
            return total if start <= stop else -total

        old, total = self._recent.get(body, (positions[:0], self.arithmetic.number(0)))
        total = total + between(old.stop, positions.stop) - between(old.start, positions.start)
        self._recent[body] = positions, total
        return total

    @cached
    def _recent(self) -> dict[CompiledTerm, tuple[range, Any]]:
        return {}
