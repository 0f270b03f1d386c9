"""What cells of text may hold, and the plain numbers that need no closer look."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from symreg.data.columns import Column

_GAPS = "NA N/A n/a na NaN nan NAN null NULL None <NA> NaT . - – — ?"
_SHEET_ERRORS = "#N/A #DIV/0! #NAME? #NULL! #NUM! #REF! #VALUE!"
MISSING = ("", *_GAPS.split(), *_SHEET_ERRORS.split())
TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}
NOT_UTF8 = 'The file is not UTF-8: save it as "CSV UTF-8" or as xlsx'
UNDECODED = "\ufffd"  # stands for bytes that are not UTF-8


class Spelling(NamedTuple):
    """What the user has said of a file. With semicolons, it may write 1.234 for 1234."""

    decimal: str | None = None
    date_format: str | None = None
    semicolons: bool = False


def plain_column(name: str, cells: Sequence[str]) -> Column | None:
    """None unless each cell is a gap or a number as a program writes it."""
    text, gaps = "".join(cells), dict.fromkeys(MISSING, "nan")
    if "_" in text or not text.isascii():  # float() would take more than it should
        return None
    try:
        return float_column(name, np.array([float(gaps.get(cell, cell)) for cell in cells]))
    except ValueError:
        return None


def float_column(name: str, floats: np.ndarray) -> Column | None:
    """None where digits past a float's would matter: in huge values, or ones close together."""
    low, high = np.fmin.reduce(floats, initial=np.inf), np.fmax.reduce(floats, initial=-np.inf)
    size = max(-low, high)
    if size >= 2**53 or 0 <= high - low < size / 1000:
        return None
    return decimal_column(name, floats)


@np.errstate(invalid="ignore")
def decimal_column(name: str, floats: np.ndarray) -> Column:
    rounded = np.any(np.floor(floats) < floats) or np.any(np.abs(floats) >= 2**53)
    return Column(name, floats, typed=bool(rounded))
