"""The columns that a formula names, found in a data frame or a mapping."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from symreg.data.arrays import as_column
from symreg.data.columns import Column
from symreg.data.spelling import NOT_UTF8, UNDECODED
from symreg.errors import SymregError


def frame_columns(data: Any, names: Sequence[str]) -> dict[str, Column]:
    if type(data) is dict and all(map(data.__contains__, names)):
        sources = list(map(data.__getitem__, names))
    else:
        headers = _headers(data)
        sources = [data[headers[place]] for place in locate(names, list(map(str, headers)))]
    if set(map(type, sources)) != {np.ndarray} and isinstance(data, Mapping):
        sources = _paired_by_label(dict(zip(names, sources, strict=True)))
    return dict(zip(names, map(as_column, names, sources), strict=False))


def has_column(data: Any, name: str) -> bool:
    return plain(name) in (plain(str(header)) for header in _headers(data))


def _headers(data: Any) -> list[Any]:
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
    labelled = [name for name, source in sources.items() if hasattr(source, "reindex")]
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


def plain(name: str) -> str:
    """A name without what people vary: letter case, and how words are joined."""
    words = re.split(r"[\s_.-]+", unicodedata.normalize("NFKC", name).casefold().strip())
    return " ".join(words)


def locate(names: Sequence[str], headers: Sequence[str]) -> list[int]:
    """Where each name is. An exact match comes before one that differs in case or spacing."""
    places: list[int] = []
    for name in names:
        found = [j for j, header in enumerate(headers) if header.strip() == name.strip()]
        found = found or [j for j, header in enumerate(headers) if plain(header) == plain(name)]
        if not found:
            raise unknown_column(name, headers)
        if len(found) > 1:
            matches = _listed(headers[j] for j in found)
            raise SymregError(f"{name!r} could be any of the columns {matches}: rename all but one")
        if found[0] in places:
            other = names[places.index(found[0])]
            raise SymregError(f"{other!r} and {name!r} are one column: spell it one way")
        places.append(found[0])
    return places


def unknown_column(name: str, headers: Sequence[str]) -> SymregError:
    spellings = {plain(header): header for header in headers if header.strip()}
    close = difflib.get_close_matches(plain(name), spellings, 1)
    close = close or [spelling for spelling in spellings if plain(name) in spelling.split()]
    advice = f"did you mean {spellings[close[0]]!r}? " if close else ""
    known = f"The columns are {_listed(spellings.values())}" if spellings else "There are none"
    if not name.isascii() and UNDECODED in known:
        advice, known = "", NOT_UTF8
    return SymregError(f"there is no column {name!r}{': ' if advice else '. '}{advice}{known}")


def _listed(names: Iterable[str], most: int = 20) -> str:
    shown = [repr(name[:60]) for name in names]
    return ", ".join(shown[:most]) + ", ..." * (len(shown) > most)
