"""Which data to read, and how."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

from symreg.data.columns import DEFAULT, Reading
from symreg.data.headings import among
from symreg.errors import SymregError


class Request(NamedTuple):
    readings: Mapping[str, Reading]  # by the name of the column
    sheet: str | None = None
    rows: Any = None  # the first and the last, counted from 1
    optional: Collection[str] = ()  # columns that the data may lack
    totals_matter: bool = True
    settle: Callable[[tuple[str, ...]], Mapping[str, Reading]] | None = None

    def settled(self, headings: Iterable[object]) -> "Request":
        """Where the columns that are wanted depend on those that there are, as with a dot."""
        if self.settle is None:
            return self
        names = tuple(name for each in headings if (name := str(each).strip()))
        return self._replace(readings=self.settle(names), settle=None)

    def required(self) -> list[str]:
        return [name for name in self.readings if name not in self.optional]

    def in_header(self) -> list[str]:
        """The names by which a file's header is found."""
        return self.required() or list(self.optional)

    def names(self, headings: Iterable[object]) -> list[str]:
        return self.required() + among(self.optional, headings)

    def span(self, count: int) -> slice:
        """The chosen ones among so many rows."""
        match self.rows:
            case None:
                return slice(0, count)
            case (Integral() as first, Integral() as last) if 1 <= int(first) <= int(last) <= count:
                return slice(int(first) - 1, int(last))
        raise SymregError(
            f"rows cannot be {self.rows!r}: give the first and the last, from 1 to {count:,}"
        )


def as_reading(decimal: str | None, date_format: str | None, missing: Any) -> Reading:
    """The user's options, checked."""
    if decimal is None and date_format is None and missing is None:
        return DEFAULT
    if not isinstance(decimal, str | None) or decimal not in (None, ".", ","):
        raise SymregError(f"decimal cannot be {decimal!r}: choose '.' or ','")
    if not isinstance(date_format, str | None) or not re.search("%|^none$", date_format or "%"):
        raise SymregError(f"date_format cannot be {date_format!r}: give one like %d/%m/%Y, or none")
    if isinstance(missing, str) or not isinstance(missing, Iterable):
        missing = [] if missing is None else [missing]
    return Reading(decimal, date_format, tuple(str(code).strip() for code in missing))
