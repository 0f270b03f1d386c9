"""Which heading a name in a formula stands for."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Sequence

from symreg.data.columns import NOT_UTF8, UNDECODED
from symreg.errors import SymregError


def plain(name: str) -> str:
    """A name without what people vary: letter case, and how words are joined."""
    words = re.split(r"[\s_.-]+", unicodedata.normalize("NFKC", name).casefold().strip())
    return " ".join(words)


def locate(names: Sequence[str], headings: Sequence[str]) -> list[int]:
    """Where each name is. An exact match comes before one that differs in case or spacing."""
    places: list[int] = []
    for name in names:
        found = [j for j, heading in enumerate(headings) if heading.strip() == name.strip()]
        found = found or [j for j, heading in enumerate(headings) if plain(heading) == plain(name)]
        if not found:
            raise unknown_column(name, headings)
        if len(found) > 1:
            matches = _listed(headings[j] for j in found)
            raise SymregError(f"{name!r} could be any of the columns {matches}: rename all but one")
        if found[0] in places:
            other = names[places.index(found[0])]
            raise SymregError(f"{other!r} and {name!r} are one column: spell it one way")
        places.append(found[0])
    return places


def among(names: Iterable[str], headings: Iterable[object]) -> list[str]:
    """Those of the names that have a heading."""
    return [name for name in names if plain(name) in (plain(str(each)) for each in headings)]


def unknown_column(name: str, headings: Sequence[str]) -> SymregError:
    spellings = {plain(heading): heading for heading in headings if heading.strip()}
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
