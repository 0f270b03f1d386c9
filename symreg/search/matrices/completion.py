"""Bounded completion: where two rules overlap, their results are equal, and give a new rule."""

import heapq
from collections.abc import Hashable, Iterator
from itertools import count

from symreg.kernel.matrices.polynomials import Polynomial, Word, contains
from symreg.kernel.matrices.proof import Inference, Multiply, Rotate, Vanish
from symreg.search.matrices.draft import Draft

MAX_SQUARED = 4  # terms of a gap; D′D = 0 comes from a hypothesis, whose D is short


class Completion:
    """Takes the shortest overlaps first. It need not end, so it is run in rounds."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.algebra = draft, draft.algebra
        self._queue: list[tuple[int, int, Inference]] = []
        self._serial = count()
        self._seen = 0  # how many equations have had their steps queued
        self._leads: dict[Word, int] = {}  # the rules in force, with their equations
        self._others: dict[int, Hashable] = {}  # equations that gave no rule for words
        self._contents: set[Hashable] = set()  # of those, and of what they have been reduced to

    def extend(self, lemmas: int, equality: bool) -> bool:
        """Find this many equations, or fewer if an equality is proved. False if none is left."""
        draft = self.draft
        for _ in range(lemmas):
            if equality and draft.proof.is_complete:
                break
            self._queue_steps()
            if not (self._revisit() or any(map(draft.take, self._popped()))):
                return False
        return True

    def _popped(self) -> Iterator[Inference]:
        while self._queue:
            yield heapq.heappop(self._queue)[-1]

    def try_square(self) -> None:
        """The gap is 0 if its square is."""
        gap = self.draft.proof.gap
        if len(gap.terms) <= MAX_SQUARED and not (
            gap.is_scalar or (gap * gap.transposed()).trace().reduced()
        ):
            self.draft.take(Vanish(self.draft.written(gap)))

    def _revisit(self) -> bool:
        """Later rules may bear on an equation that is no rule for words."""
        for number in self._others:
            again = self.algebra.equations[number].reduced()
            if again and self._content(again) not in self._contents:
                self._contents.add(self._content(again))
                return self.draft.take(Multiply((), number, ()))
        return False

    def _content(self, equation: Polynomial) -> Hashable:
        """The same for all its multiples, unless it is between scalars."""
        lead = equation.terms[max(equation.terms, key=self.algebra.order)]
        monic = equation if equation.is_scalar else equation.scaled(lead**-1)
        return frozenset(monic.terms.items())

    def _queue_steps(self) -> None:
        equations = self.algebra.equations
        for number in range(self._seen, len(equations)):
            for length, step in self._steps(number, equations[number]):
                heapq.heappush(self._queue, (length, next(self._serial), step))
        self._seen = len(equations)

    def _steps(self, number: int, equation: Polynomial) -> Iterator[tuple[int, Inference]]:
        lead = max(equation.terms, key=self.algebra.order)
        if lead not in self.algebra.rules:
            content = self._content(equation)
            if content in self._others.values():
                return
            self._others[number] = content
            self._contents.add(content)
        else:
            for other in [other for other in self._leads if contains(other, lead)]:
                yield 0, Multiply((), self._leads.pop(other), ())
            self._leads[lead] = number
            yield from self._rotations(number, equation, lead)
        for other, its_number in self._leads.items():
            for left in _overhangs(other, lead):
                yield len(left + lead), Multiply(left, number, ())
            for left in _overhangs(lead, other) if lead in self._leads and other != lead else ():
                yield len(left + other), Multiply(left, its_number, ())
        yield from self._closings(number, equation, lead)

    def _rotations(
        self, number: int, equation: Polynomial, lead: Word
    ) -> Iterator[tuple[int, Inference]]:
        if () in equation.terms and self.algebra.is_nonzero(equation.value):
            for length in range(1, len(lead)):
                square = self.algebra.letters[lead[-length]].rows == equation.columns
                if square and all(w[-length:] == lead[-length:] for w in equation.terms if w):
                    yield len(lead), Rotate(number, length)

    def _closings(
        self, number: int, equation: Polynomial, lead: Word
    ) -> Iterator[tuple[int, Inference]]:
        """From Vxx′W = W − V, a factor x′ gives (x′Vx) x′W, as in the Sherman-Morrison formula."""
        algebra = self.algebra
        if equation.rows == 1 and lead and lead not in self._leads:
            loops = {algebra.loop(v) for c in equation.terms.values() for v in c.variables}
            for reading in sorted(each for loop in loops for each in algebra.readings(loop)):
                for word in (word for word in equation.terms if reading[: len(word)] == word):
                    yield len(reading), Multiply((), number, reading[len(word) :])
        for cut in algebra.cuts(lead):
            for row in (lead[cut:end] for end in range(cut + 1, len(lead) + 1)):
                width = algebra.letters[row[-1]].columns
                if cut > 0 and width == equation.rows:
                    yield len(row + lead), Multiply(row, number, ())
                elif cut == 0 and lead not in self._leads and width == equation.columns:
                    yield len(row + lead), Multiply((), number, algebra.flip(row))


def _overhangs(first: Word, second: Word) -> Iterator[Word]:
    """What is left of the first word, for each way in which its end starts the second."""
    for shared in range(1, min(len(first), len(second))):
        if first[-shared:] == second[:shared]:
            yield first[:-shared]
