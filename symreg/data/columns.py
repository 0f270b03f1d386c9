"""One column of numbers."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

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
