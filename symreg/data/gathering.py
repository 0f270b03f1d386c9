"""The sample for a fit, from a file or from memory."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from symreg.data.columns import Dataset, common_length
from symreg.data.frames import frame_columns
from symreg.data.spelling import Spelling
from symreg.errors import SymregError

COPIED_BYTES = 2**20  # a fit keeps its own copy of this much data, and only looks at more


def _is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or hasattr(type(data), "readline")


def gather(
    data: Any, names: Sequence[str], decimal: str | None, date_format: str | None
) -> Dataset:
    if type(data) is not dict and _is_file(data):
        from symreg.data.files import read_file

        return read_file(data, names, Spelling(decimal, date_format))
    if decimal or date_format:
        raise SymregError("decimal and date_format are for files: give the file's path as the data")
    columns = frame_columns(data, names)
    for name, each in columns.items():
        if each.values.shape[1:] == (1,):
            columns[name] = each.select(np.s_[:, 0])
        elif each.values.ndim > 1:
            raise SymregError(
                f"{name!r} has the shape {each.values.shape}: give each regressor by its name, "
                "with one value a row. symreg.lambdify takes a batch of samples"
            )
    n = common_length(columns)
    borrowed = 8 * n * len(columns) > COPIED_BYTES
    if not borrowed:
        for each in columns.values():
            each.values = each.values.copy()
    return Dataset(columns, n, borrowed=borrowed)
