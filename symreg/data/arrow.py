"""Between Arrow's columns of text and NumPy.

Arrow's own conversions import pandas wherever it is installed, which takes longer than a fit.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Cells = Any  # a pyarrow.ChunkedArray of strings, none of them null


def to_numpy(numbers: Any, dtype: type) -> np.ndarray:
    chunks = numbers.cast(pa.from_numpy_dtype(dtype)).chunks
    return np.concatenate([np.empty(0, dtype), *map(np.from_dlpack, chunks)])


def matches(cells: Cells, pattern: str) -> np.ndarray:
    """Which cells the pattern is found in. Its syntax is RE2's."""
    return to_numpy(pc.match_substring_regex(cells, pattern), np.uint8).view(bool)


def among(cells: Cells, others: Cells) -> np.ndarray:
    return to_numpy(pc.is_in(cells, others), np.uint8).view(bool)


def literal(text: str) -> str:
    """A pattern for just this text. RE2 refuses some of the escapes that re.escape makes."""
    return "".join(f"\\x{{{ord(character):x}}}" for character in text)


def keep(table: Any, rows: np.ndarray) -> Any:
    """The rows of a table or a column for which the mask is true."""
    if rows.all():
        return table
    bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
    return table.filter(pa.Array.from_buffers(pa.bool_(), len(rows), [None, bits]))
