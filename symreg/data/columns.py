"""One column of numbers."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from symreg.errors import SymregError

Rows = slice | np.ndarray
_FLOAT = np.dtype(float)


@dataclass(slots=True, eq=False)
class Column:
    """Floats, integers of any size, Fractions or Decimals. The last axis runs over the rows.

    `typed` floats stand for the decimals that were typed. `missing` marks gaps other than NaN.
    Dates are kept as days since their `origin`.
    """

    name: str
    values: np.ndarray
    typed: bool = False
    missing: np.ndarray | None = None
    origin: np.datetime64 | None = None
    note: str = ""

    def floats(self, rows: Rows) -> np.ndarray:
        values = self.values[..., rows]
        return values if values.dtype is _FLOAT else values.astype(float)

    def rounds(self, size: Any) -> Any:
        """Whether `floats` may change a value of this size."""
        kind = self.values.dtype.kind
        if kind in "iu":
            return size > 2**52
        return self.typed or kind == "O" or self.values.itemsize > 8

    @property
    def resolution(self) -> float:
        """The relative distance between neighbouring values of its type, as floats."""
        dtype = self.values.dtype
        return float(np.finfo(dtype).eps) if dtype.itemsize < 8 and dtype.kind == "f" else 2.0**-52

    def gaps(self) -> np.ndarray:
        floating = self.values.dtype.kind == "f"
        gaps = np.isnan(self.values) if floating else np.zeros(self.values.shape, bool)
        return gaps if self.missing is None else gaps | self.missing

    def select(self, chosen: Any) -> Column:
        missing = None if self.missing is None else self.missing[chosen]
        return dataclasses.replace(self, values=self.values[chosen], missing=missing)


def row_number(row: int) -> str:
    return f"row {row + 1:,}"


@dataclass(slots=True)
class Dataset:
    """Columns of one length. `place` says where a row stood in the user's data."""

    columns: dict[str, Column]
    n: int
    place: Callable[[int], str] = row_number
    notes: tuple[str, ...] = ()
    borrowed: bool = False  # the arrays are the user's own, and may change


def common_length(columns: dict[str, Column]) -> int:
    lengths = {column.values.shape[-1:] for column in columns.values()}
    if len(lengths) > 1 or () in lengths:
        sizes = (
            f"{name!r} has {column.values.shape[-1] if column.values.ndim else 'a single value'}"
            for name, column in columns.items()
        )
        raise SymregError(f"each column needs one value for each row, but {', '.join(sizes)}")
    return lengths.pop()[0]
