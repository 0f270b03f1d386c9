"""The rows that a model is fitted to, with gaps left out and what cannot be used refused."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from symreg.data.columns import Column, Dataset, Place, Rows, common_length, row_number
from symreg.errors import SymregError
from symreg.evaluation.arithmetic import FLOATS, Arithmetic
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.sums import Table
from symreg.evaluation.values import Values, blocks
from symreg.kernel.terms import Element, Term
from symreg.model.formula import column, column_names
from symreg.notation.unicode import unicode

COPIED_BYTES = 2**20  # a sample keeps its own copy of this much data, and only looks at more


@dataclass(slots=True)
class Sample:
    """Columns of one length. `place` says where a row stood in the user's data."""

    columns: dict[str, Column]
    n: int
    place: Place = row_number
    left_out: int = 0
    notes: tuple[str, ...] = ()
    borrowed: bool = False  # the arrays are the user's own, and may change
    rows: np.ndarray | int = 0  # their positions in the user's data, or that of the first of a run

    @classmethod
    def of(cls, dataset: Dataset) -> Sample:
        """One sample, and not a batch of them."""
        columns = dataset.columns
        for name, each in columns.items():
            if each.values.shape[1:] == (1,):
                columns[name] = each.select(np.s_[:, 0])
            elif each.values.ndim > 1:
                raise SymregError(
                    f"{name!r} has the shape {each.values.shape}: give each regressor by its name, "
                    "with one value a row. symreg.lambdify takes a batch of samples"
                )
        n = common_length(columns)
        borrowed = dataset.borrowed and 8 * n * len(columns) > COPIED_BYTES
        if dataset.borrowed and not borrowed:
            for each in columns.values():
                each.values = each.values.copy()
        return cls(columns, n, dataset.place, 0, dataset.notes, borrowed, dataset.positions)

    def read(self, arithmetic: Arithmetic, name: str, rows: Rows) -> Any:
        return arithmetic.read(self.columns[name], rows)

    def values(self, arithmetic: Arithmetic) -> Values:
        return Values(arithmetic, self.n, partial(self.read, arithmetic))

    def variable(self, arithmetic: Arithmetic, term: Term, rows: Rows) -> Any:
        """An unindexed term, such as log(x), on some rows."""
        if type(term) is Element:
            return arithmetic.read(self.columns[term.name.base], rows)
        data = {part: self.variable(arithmetic, part, rows) for part in _data(term)}
        try:
            return self.values(arithmetic).given(data)[compile_term(term)]
        except (ZeroDivisionError, OverflowError):
            raise SymregError(f"{unicode(term)} has no finite value: correct the formula") from None

    def table(self, variables: Sequence[Term], weight: Term | None, centred: bool) -> Table:
        def block(arithmetic: Arithmetic, rows: slice) -> tuple[list[Any], Any]:
            weights = None if weight is None else self.variable(arithmetic, weight, rows)
            return [self.variable(arithmetic, term, rows) for term in variables], weights

        return Table(block, self.n, len(variables), centred, self.borrowed)

    def as_typed(self) -> Sample:
        """With each float read as the decimal that prints as it."""
        columns = {name: dataclasses.replace(c, typed=True) for name, c in self.columns.items()}
        return dataclasses.replace(self, columns=columns)

    def resolution(self) -> float:
        return max([each.resolution for each in self.columns.values()])

    def gaps(self) -> np.ndarray:
        return np.logical_or.reduce([column.gaps() for column in self.columns.values()])

    def without_gaps(self) -> Sample:
        """A copy, which the user cannot change."""
        for name in (name for name, each in self.columns.items() if each.gaps().all()):
            raise SymregError(f"column {name!r} has no values: fill it in, or use another")
        gaps = self.gaps()
        return self.keep(~gaps, left_out=int(gaps.sum()))

    def keep(self, chosen: np.ndarray, left_out: int) -> Sample:
        """A copy of some rows. Of the others, `left_out` have a missing value."""
        kept = np.flatnonzero(chosen)
        columns = {name: column.select(kept) for name, column in self.columns.items()}
        for each in columns.values():
            if each.missing is not None and not each.missing.any():
                each.missing = None
        place, rows = partial(_place_among, kept, self.place), self.positions()[kept]
        return Sample(columns, len(kept), place, self.left_out + left_out, self.notes, rows=rows)

    def positions(self) -> np.ndarray:
        return self.rows + np.arange(self.n) if isinstance(self.rows, int) else self.rows.copy()

    def refuse_categories(self, terms: Sequence[Term]) -> None:
        """These terms need numbers."""
        for name in column_names(*terms):
            if (found := self.columns[name]).is_category:
                level = found.levels[found.values.item(0)]
                raise SymregError(
                    f"column {name!r} holds categories, such as {level[:60]!r} in {self.place(0)}, "
                    "where numbers are needed: correct it, or compare it, as in I(g == 'a')"
                )

    def refuse_undefined(self, variables: Sequence[Term]) -> None:
        """Name the first infinity, or the first row on which a variable has no value."""
        for term in variables:
            for part in (*_data(term), term):
                if (row := self._first(part, lambda values: ~np.isfinite(values))) is not None:
                    fault = "is not finite" if type(part) is Element else "has no finite value"
                    raise self._refusal(part, row, fault)

    def refuse_weights(self, weight: Term) -> None:
        if (row := self._first(weight, lambda values: values <= 0)) is not None:
            raise self._refusal(weight, row, "is a weight and must be positive, but is not")

    def _first(self, term: Term, faulty: Callable[[np.ndarray], np.ndarray]) -> int | None:
        with np.errstate(all="ignore"):
            for rows in blocks(self.n):
                if (found := faulty(self.variable(FLOATS, term, rows))).any():
                    return rows.start + int(found.argmax())
        return None

    def _refusal(self, term: Term, row: int, fault: str) -> SymregError:
        subject = f"column {term.name.base!r}" if isinstance(term, Element) else unicode(term)
        where = (f"{name!r} is {self.columns[name].values[row]}" for name in column_names(term))
        return SymregError(
            f"{subject} {fault} in {self.place(row)}, where {' and '.join(where)}: "
            "correct that value, or leave the row out"
        )


@lru_cache(maxsize=256)
def _data(term: Term) -> list[Element]:
    return list(map(column, column_names(term)))


def _place_among(kept: np.ndarray, place: Place, row: int) -> str:
    return place(int(kept[row]))
