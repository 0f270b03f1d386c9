"""Whole numbers for the sizes that the shapes leave open."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

from symreg.checking.simulation.letters import DESIGN, Letter, Letters
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import count

_ROWS, _COLUMNS = ({t.Symbol(t.Name(x)) for x in each} for each in ("nNT", "kKpPd"))


class Dimensions:
    """Where the text does not say, n counts the rows of X, and k or p its columns."""

    def __init__(self, letters: Letters, used: Sequence[Letter]) -> None:
        self._unknowns, self._counts = letters.sizes.close(()), letters.counts
        self._matrices = [x for x in used if isinstance(x, m.Matrix)]
        self._design = next((x for x in self._matrices if x.name == DESIGN), None)
        self._used = {*used}
        self.widths = (self._used - self._counts.keys()) & _COLUMNS if self._design else set()

    def choices(self, pool: Sequence[int], counts_slopes: bool) -> Iterator[dict[t.Term, int]]:
        """The likeliest first. The first of the `pool` is for a sample."""
        heights = self._heights()
        ranked = [size for size, _ in heights.most_common(len(pool))]
        has_sample = max(heights.values(), default=0) > 0 or len(ranked) == len(pool)
        values = (pool if has_sample else pool[1:])[: len(ranked)]
        for order in permutations(sorted(values, reverse=True)):
            given = dict(zip(ranked, order, strict=True))
            whole = {x: _total(size, given, pool[0]) for x, size in self._unknowns.items()}
            sizes = whole | {letter: whole[size] for letter, size in self._counts.items()}
            if design := self._design:
                rows, columns = (_total(x, whole) for x in (design.rows, design.columns))
                sizes = dict.fromkeys(_ROWS, rows) | sizes
                sizes |= dict.fromkeys(self.widths, columns - counts_slopes)
            extents = [_total(size, whole) for x in self._matrices for size in x.children]
            if min([*sizes.values(), *extents], default=1) > 0:
                yield {t.N: pool[0]} | sizes

    def _heights(self) -> Counter[t.Term]:
        """A matrix is likelier tall than wide, and X most of all."""
        heights = Counter[t.Term]()
        for each in self._matrices:
            weight = 0 if each.columns == t.ONE else 4 if each.name.base == "X" else 2
            heights.update(dict.fromkeys(self._open(each.rows), weight))
            heights.update(dict.fromkeys(self._open(each.columns), -weight))
        for letter, size in self._counts.items():
            if letter in self._used or not heights.keys().isdisjoint(self._open(size)):
                heights.update(dict.fromkeys(self._open(size), int(letter in _ROWS)))
        return heights

    def _open(self, size: t.Term) -> list[t.Term]:
        parts = count(t.rewrite(size, self._unknowns.get))
        return sorted((letter for letter, _ in parts if letter != t.ONE), key=repr)


def _total(size: t.Term, values: Mapping[t.Term, int], default: int = 1) -> int:
    return sum((1 if x == t.ONE else values.get(x, default)) * times for x, times in count(size))
