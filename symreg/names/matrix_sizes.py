"""Inferring the most general sizes under which a claim conforms."""

from collections.abc import Collection, Sequence
from itertools import chain, count

from symreg.kernel import terms as t
from symreg.kernel.matrices import shapes
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shape, Shapes
from symreg.kernel.terms import ONE, N, Name, Symbol, Term

_SIZE_LETTERS = "qmlrd"  # for sizes that stay open, in the order in which they are taken


class SizeInference(Shapes):
    """Only unknown sizes are solved for, so n, k and declared sizes are never forced together.

    Nor is a size in `general` forced to 1. `narrowed` is the last letter that was spared that.
    """

    def __init__(self, known: Sequence[Term]) -> None:
        super().__init__()
        self._known = known  # how to write a size that comes out equal to one of these
        self._defaults: dict[Term, Term | None] = {}
        self._solved: dict[Term, Term] = {}
        self._ranges: dict[Term, Term] = {}
        self.general: dict[Term, Name] = {}  # with the letter that has each
        self.narrowed: Name | None = None

    @property
    def progress(self) -> int:
        """How much of the claim has been found to conform."""
        return len(self._found)

    def unknown(self, default: Term | None = None) -> Term:
        """A size to be inferred. Left open, it is its `default`, or without one a new letter."""
        size = Symbol(Name("?", sub=str(len(self._defaults))))
        self._defaults[size] = default
        return size

    def resolved(self, size: Term) -> Term:
        parts = shapes.count(size)
        if self._solved.keys().isdisjoint(letter for letter, _ in parts):
            return size
        pieces = [(self.resolved(self._solved.get(k, k)), times) for k, times in parts]
        return self._written(shapes.count(_total(pieces)))

    def _written(self, parts: shapes.Count) -> Term:
        known = (size for size in self._known if shapes.count(size) == parts)
        ordered = sorted(parts, key=lambda part: (part[1] < 0, part[0] == ONE, repr(part[0])))
        return next(known, None) or _total(ordered)

    def same(self, first: Term, second: Term) -> bool:
        return first == second or super().same(self.resolved(first), self.resolved(second))

    def agree(self, first: Term, second: Term) -> bool:
        if self.same(first, second):
            return True
        gap = dict(shapes.count(t.Add((self.resolved(first), -self.resolved(second)))))
        for size in reversed(self._defaults):
            if abs(gap.get(size, 0)) == 1:
                sign = gap.pop(size)
                rest = frozenset((letter, -sign * times) for letter, times in gap.items())
                if any(times > 0 for _, times in rest):
                    return self._solve(size, self._written(rest))
                gap[size] = sign
        return False

    def _solve(self, size: Term, value: Term) -> bool:
        self._solved[size] = value
        for each, letter in self.general.items():
            if self.same(each, ONE):
                self.narrowed = letter
                del self._solved[size]
                return False
        return True

    def _shape(self, term: Term) -> Shape:
        """An index runs over the size in which it is a position."""
        shape = super()._shape(term)
        match term:
            case m.Entry(operand, row, column):
                places = list(zip((row, column), self.of(operand), strict=True))
            case m.UnitVector(size, position) | t.Sum(position, upper=size):
                places = [(position, size)]
            case _:
                places = []
        for position, size in places:
            if isinstance(position, t.Index):
                self.agree(self._ranges.setdefault(position, self.unknown(N)), size)
        return shape

    def close(self, taken: Collection[str]) -> dict[Term, Term]:
        """Settle each size that is still open, and give the value of every unknown."""
        letters = chain(map(Name, _SIZE_LETTERS), (Name("q", sub=str(k)) for k in count(1)))
        fresh = (Symbol(name) for name in letters if name.base + name.sub not in taken)
        for wanted in (None, N, ONE):  # the sizes of letters, then of identities, then of zeros
            for size in (size for size, default in self._defaults.items() if default == wanted):
                parts = dict(shapes.count(self.resolved(size)))
                for part in (part for part in self._defaults if part in parts):
                    self._solved[part] = wanted or next(fresh)
        return {size: self.resolved(size) for size in self._defaults}


def _total(parts: Sequence[tuple[Term, int]]) -> Term:
    terms: list[Term] = []
    for size, times in parts:
        copies = [t.as_term(abs(times))] if size == ONE else [size] * abs(times)
        terms += copies if times > 0 else map(t.Neg, copies)
    return t.add(terms)
