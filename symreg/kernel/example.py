"""A small data set, on which the evaluator runs a claim."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from operator import index
from typing import Any

from symreg.kernel import terms as t
from symreg.kernel.numbers import Undefined

Cell = t.Symbol | tuple[t.Name, int]  # a constant, or a sequence's value at a position
_TABLES = ("constants", "sequences", "indices", "population", "loadings")


@dataclass(frozen=True)
class Member:
    """The position of a row of the population, from 0."""

    row: int


class LazyTable(dict[Any, Any]):
    """A mapping that gets each value when first asked, and so holds only what is used."""

    def __init__(self, source: Callable[[Any], Any]) -> None:
        self.source = source

    def __missing__(self, key: Any) -> Any:
        return self.setdefault(key, self.source(key))


@dataclass(frozen=True)
class Example:
    """A data set. Unindexed variables are drawn evenly from the rows of `population`.

    Unless errors are normal, each is its standard deviation times a variable that takes the
    two values a and −1/a, and has mean 0 and variance 1. `skews` holds a for each observation,
    or one a for all. A variable of the population that is not exogenous is its value in a row
    plus its loading there times that variable.
    """

    n: int
    constants: Mapping[t.Name, Fraction] = field(default_factory=dict)
    sequences: Mapping[t.Name, Sequence[Fraction]] = field(default_factory=dict)
    indices: Mapping[t.Index, int] = field(default_factory=dict)
    population: Mapping[t.Name, Sequence[Fraction]] = field(default_factory=dict)
    population_size: int = 3
    skews: Sequence[Fraction] = ()
    rounded: Sequence[Cell] = ()  # the values that only approximate a solution of the hypotheses
    loadings: Mapping[t.Name, Sequence[Fraction]] = field(default_factory=dict)

    def private(self) -> Example:
        """A copy that reads each value once, so that the search which made it cannot change it."""
        n, size = index(self.n), index(self.population_size)
        return Example(
            n,
            LazyTable(lambda name: Fraction(self.constants[name])),
            LazyTable(lambda name: _column(self.sequences[name], n)),
            LazyTable(lambda letter: index(self.indices[letter])),
            LazyTable(lambda name: _column(self.population[name], size)),
            size,
            tuple(map(Fraction, self.skews)),
            tuple(self.rounded),
            LazyTable(lambda name: _column(self._loadings(name), size)),
        )

    def _loadings(self, name: t.Name) -> Sequence[Fraction]:
        try:
            return self.loadings[name]
        except KeyError:
            return [Fraction(0)] * self.population_size

    def used(self) -> Example:
        """With the values that have been read, and no way to get more."""
        tables: dict[str, Any] = {name: dict(getattr(self, name)) for name in _TABLES}
        return replace(self, **tables)

    def completed_by(self, other: Example) -> Example:
        """With the other's values wherever this one has none."""
        tables: dict[str, Any] = {
            name: ChainMap(getattr(self, name), getattr(other, name)) for name in _TABLES
        }
        return replace(self, **tables)

    @property
    def is_valid(self) -> bool:
        return self.n >= 1 and self.population_size >= 1 and all(self.skews)


def _column(values: Iterable[Fraction], size: int) -> tuple[Fraction, ...]:
    column = tuple([value if type(value) is Fraction else Fraction(value) for value in values])
    if len(column) != size:
        raise Undefined
    return column
