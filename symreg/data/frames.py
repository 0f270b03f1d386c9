"""The columns that a formula names, found in a data frame or a mapping."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import length_hint
from typing import Any

import numpy as np

from symreg.data.arrays import as_column
from symreg.data.columns import Column, Dataset, row_number
from symreg.data.headings import locate
from symreg.data.request import Request
from symreg.errors import SymregError


def read_frame(data: Any, request: Request) -> Dataset:
    if request.sheet is not None:
        raise SymregError("only a workbook has sheets: leave out sheet")
    if request.settle is not None:
        request = request.settled(_headings(data))
    names = request.names(_headings(data)) if request.optional else list(request.readings)
    sources, rows = _sources(data, names), None
    if request.rows is not None:
        if len(lengths := set(map(length_hint, sources))) != 1:
            raise SymregError("the columns differ in length: give each one value for each row")
        rows = request.span(*lengths)
    columns = {
        name: as_column(name, source, request.readings[name], rows)
        for name, source in zip(names, sources, strict=True)
    }
    if rows is None:
        return Dataset(columns)
    return Dataset(columns, partial(row_number, skipped=rows.start), positions=rows.start)


def frame_columns(data: Any, names: Sequence[str]) -> dict[str, Column]:
    return dict(zip(names, map(as_column, names, _sources(data, names)), strict=True))


def _sources(data: Any, names: Sequence[str]) -> list[Any]:
    """The array or series for each name, as the user gave it."""
    if type(data) is dict and all(map(data.__contains__, names)):
        sources = list(map(data.__getitem__, names))
    else:
        headings = _headings(data)
        sources = [data[headings[place]] for place in locate(names, list(map(str, headings)))]
    if set(map(type, sources)) != {np.ndarray} and isinstance(data, Mapping):
        return _paired_by_label(dict(zip(names, sources, strict=True)))
    return sources


def _headings(data: Any) -> list[Any]:
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return list(fields)
    if type(data).__name__ != "LazyFrame":
        for attribute in ("column_names", "columns"):
            if hasattr(type(data), attribute):
                return list(getattr(data, attribute))
    if hasattr(data, "keys") and not hasattr(data, "dtype"):
        return list(data.keys())
    raise SymregError(
        f"data cannot be a {type(data).__name__}: give a data frame that is in memory, a mapping "
        "of names to arrays, or a file's path"
    )


def _paired_by_label(sources: dict[str, Any]) -> list[Any]:
    """Put pandas Series in the order of the first one."""
    labelled = [name for name, source in sources.items() if hasattr(source, "iloc")]
    for name in labelled[1:]:
        wanted, own = sources[labelled[0]].index, sources[name].index
        if own.equals(wanted):
            continue
        if not (own.is_unique and wanted.is_unique and wanted.symmetric_difference(own).empty):
            raise SymregError(
                f"the Series {labelled[0]!r} and {name!r} have different labels: align them, or "
                "pass .to_numpy() to pair them by position"
            )
        if len(labelled) < len(sources):
            raise SymregError(
                f"the Series {labelled[0]!r} and {name!r} are in different orders, and another "
                "column has no labels to pair it by: put all of them in one data frame"
            )
        sources[name] = sources[name].reindex(wanted)
    return list(sources.values())
