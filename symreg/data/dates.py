"""Cells of text as dates or durations. Neither the order of day and month nor a century is guessed.

The cells have no gaps. A reader returns None if the first of them is not of its kind.
"""

import datetime
import re
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from symreg.data.arrow import Cells, matches, to_numpy
from symreg.data.columns import CellError, Reading
from symreg.data.values import NO_DATES

_ORDERS = ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y")
_IN_WORDS = ("%d %b %Y", "%b %d, %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y", "%b %Y", "%b-%Y", "%b-%y")
_WITH_WEEKDAY = ("%A, %B %d, %Y", "%A, %d %B %Y", "%A %d %B %Y", "%a, %d %b %Y", "%a %d %b %Y")
_FORMATS = (
    *_WITH_WEEKDAY,
    *(order.replace("/", mark) for mark in "/.-" for order in _ORDERS),
    *(words.replace("%b", month) for words in _IN_WORDS for month in ("%b", "%B")),
    *("%Y/%m", "%Y-%m", "%m/%Y", "%YM%m", "%YQ%q", "%Y-Q%q", "%Y Q%q", "Q%q %Y", "Q%q-%Y"),
    *("%Y/%N", "%Y-%N"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_CLOCK = (
    r"^(?:(?P<d>-?\d{1,6}) days?,? \+?)?(?P<h>\d{1,6}):(?P<m>[0-5]\d):(?P<s>[0-5]\d(?:\.\d+)?)$"
)
_SECONDS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_TRIED = 10  # cells, with a given format: the first may be the one that is mistyped
_CHOOSE = "choose with {} (in Python, date_format=)"


def read_durations(cells: Cells, reading: Reading) -> tuple[np.ndarray, Reading] | None:
    if not matches(cells[:1], rf"^\d+:[\d:.]+$|{_CLOCK}")[0]:
        return None
    if (faulty := ~matches(cells, _CLOCK)).any():
        text = cells[int(faulty.argmax())].as_py()
        raise _fault(cells, text, "is no time in hours:minutes:seconds: write all three")
    parts = pc.extract_regex(cells, _CLOCK)
    seconds = sum(
        size * to_numpy(pc.utf8_lpad(pc.struct_field(parts, key), 1, "0"), np.float64)
        for key, size in _SECONDS.items()
    )
    return np.rint(seconds * 1e6).astype("m8[us]"), reading


def read_dates(cells: Cells, reading: Reading) -> tuple[np.ndarray, Reading] | None:
    """The dates, and the reading with the one format that fits them all."""
    first, given = cells[0].as_py(), reading.date_format
    if given and any(_parsed(text, given) for text in cells[:_TRIED].to_pylist()):
        formats = [given]
    elif re.fullmatch(r"[-+]?\d*[.,]?\d*", first):
        return None
    elif (stamps := _iso(cells)) is not None:
        return stamps, reading
    elif not (formats := [each for each in _FORMATS if _parsed(first, each)]):
        return None
    elif given not in (None, NO_DATES) and not re.match(r"\d{4}\D", first):
        raise _fault(cells, first, f"is no date in the format {given}: correct it")
    distinct = pc.unique(cells)
    texts = distinct.to_pylist()
    attempts = {each: tuple(_parsed(text, each) for text in texts) for each in formats}
    fitting = {times: each for each, times in attempts.items() if None not in times}
    if not fitting:
        best = min(attempts.values(), key=lambda times: times.count(None))
        raise _fault(cells, texts[best.index(None)], "is no date like the others: correct it")
    if len(fitting) > 1:
        text = next(t for t, *ways in zip(texts, *fitting, strict=True) if len(set(ways)) > 1)
        options = " or ".join(map(_option, fitting.values()))
        if "%N" in options:
            options += " for fiscal years"
        raise _fault(cells, text, f"can be read as two dates: {_CHOOSE.format(options)}")
    ((times, chosen),) = fitting.items()
    if "%y" in chosen and " from " not in chosen:
        if (start := _century(times, chosen, stated=chosen == given)) is None:
            advice = _CHOOSE.format(f"{_option(chosen)}, or another first year")
            raise _fault(cells, first, f"has no century: {advice}")
        chosen += f" from {start}"
    places = to_numpy(pc.index_in(cells, distinct), np.int64)
    return np.array(times, "M8[us]")[places], replace(reading, date_format=chosen)


def _iso(cells: Cells) -> np.ndarray | None:
    for unit, zone in product(("us", "ns"), (None, "UTC")):
        with suppress(pa.ArrowInvalid):
            return to_numpy(cells.cast(pa.timestamp(unit, zone)), np.int64).view(f"M8[{unit}]")
    return None


def _parsed(text: str, date_format: str) -> datetime.datetime | None:
    """As strptime, with any time of day, and "from 1950" to place a %y.

    %q is a quarter, and a last %N is the next year's two digits, as in the fiscal year 2003-04.
    """
    layout, _, start = date_format.partition(" from ")
    if layout.endswith("%N"):
        year = _parsed(text[:-2], layout[:-2])
        return year if year and text.endswith(f"{(year.year + 1) % 100:02}") else None
    if "%q" in layout:
        text = re.sub("(?i)(?<=q)[1-4]", lambda quarter: f"{3 * int(quarter[0]) - 2:02}", text)
    for time in _TIMES if ":" in text else _TIMES[:1]:
        with suppress(ValueError, re.error):
            date = datetime.datetime.strptime(text, layout.replace("%q", "%m") + time)
            if text.isdigit() and text != date.strftime(layout):  # 123456 is not 1234-5-6
                return None
            if date.tzinfo:
                date = date.astimezone(datetime.UTC).replace(tzinfo=None)
            if start and "%y" in layout:
                return date.replace(year=int(start) + (date.year - int(start)) % 100)
            return date
    return None


def _century(times: tuple, date_format: str, stated: bool) -> int | None:
    """The first of the hundred years around dates that were read with a bare %y, if it is known.

    %y means 1969 to 2068, which is believed only if it keeps the years together. It must have been
    stated, but for a run of months such as Jan-20, Feb-20, which is how spreadsheets write them.
    """
    years = sorted({time.year for time in times})
    widest_gap = max((later - earlier for earlier, later in pairwise(years)), default=0)
    new_months = sum(earlier.month != later.month for earlier, later in pairwise(times))
    monthly = "%d" not in date_format and 2 * new_months > len(times)
    together = widest_gap <= 100 - (years[-1] - years[0])
    return (years[0] + years[-1]) // 2 - 49 if together and (stated or monthly) else None


def _option(date_format: str) -> str:
    return f"--date-format '{date_format}{' from 1950' if '%y' in date_format else ''}'"


def _fault(cells: Cells, text: str, fault: str) -> CellError:
    return CellError(pc.index(cells, text).as_py(), text, fault)
