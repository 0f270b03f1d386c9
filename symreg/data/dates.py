"""Cells of text as dates. Day and month are never guessed: one order alone must fit every cell."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from symreg.errors import SymregError

_ORDERS = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%Y/%m")
_IN_WORDS = ("%d %b %Y", "%b %d, %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y", "%b %Y")
_DAYS = (
    *(
        order.replace("/", mark)
        for mark in "/.-"
        for order in _ORDERS
        if mark != "." or "d" in order
    ),
    *(words.replace("%b", month) for words in _IN_WORDS for month in ("%b", "%B")),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")


def read_dates(
    name: str, cells: Any, first: str, place: Callable[[int], str], date_format: str | None
) -> np.ndarray | None:
    """None if the first cell is no date."""
    layouts = [date_format] if date_format else list(_DAYS)
    if re.match(r"\d{4}-\d\d-\d\d", first):
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                return cells.cast(pa.timestamp("us", zone)).cast(pa.timestamp("us")).to_numpy()
    layouts = [layout for layout in layouts if _parsed(first, layout) is not None]
    if not layouts:
        return None
    distinct = pc.unique(cells).drop_null()
    texts = distinct.to_pylist()
    readings = {layout: [_parsed(text, layout) for text in texts] for layout in layouts}
    whole = {tuple(times): layout for layout, times in readings.items() if None not in times}
    if len(whole) != 1:
        times = min(readings.values(), key=lambda each: each.count(None))
        if whole:
            text = next(t for t, *ways in zip(texts, *whole, strict=True) if len(set(ways)) > 1)
            options = " or ".join(f"--date-format '{layout}'" for layout in whole.values())
            fault = f"can be read as two dates: choose with {options} (in Python, date_format=)"
        else:
            text, fault = texts[times.index(None)], "is no date like the others: correct it"
        row = pc.index(cells, text).as_py()
        raise SymregError(f"in column {name!r}, {place(row)}, {text[:60]!r} {fault}")
    return pa.array(*whole, pa.timestamp("us")).take(pc.index_in(cells, distinct)).to_numpy()


def _parsed(text: str, layout: str) -> datetime.datetime | None:
    for time in _TIMES[: None if ":" in text else 1]:
        with suppress(ValueError, re.error):
            return datetime.datetime.strptime(text, layout + time)
    return None
