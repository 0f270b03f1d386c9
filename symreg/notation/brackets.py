"""Pairing brackets, as well as they can be paired where one has no partner."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from symreg.notation.symbols import Meaning

_REACH = 3  # how many open brackets a closing one may look through for its partner


class Brackets(NamedTuple):
    depths: list[int]  # how many pairs enclose each symbol
    strays: set[int]  # the places of those without partners


def pair_brackets(symbols: Sequence[Meaning]) -> Brackets:
    """Round and square brackets also pair with each other around a comma, as in [0, 1)."""
    steps, strays = [0] * (len(symbols) + 1), set()
    unclosed: list[int] = []
    listing: set[int] = set()  # those with a comma inside
    for at, (kind, shape) in enumerate(symbols):
        if kind == "OPEN":
            unclosed.append(at)
        elif kind == "COMMA" and unclosed:
            listing.add(unclosed[-1])
        elif kind == "CLOSE":
            opened = _partner(symbols, shape, unclosed[-_REACH:], listing)
            if opened is None:
                strays.add(at)
                continue
            while (inner := unclosed.pop()) != opened:
                strays.add(inner)
            steps[opened] += 1
            steps[at + 1] -= 1
    return Brackets(list(accumulate(steps)), strays | set(unclosed))


def _partner(
    symbols: Sequence[Meaning], shape: str, near: list[int], listing: set[int]
) -> int | None:
    for place in reversed(near):
        _, opener = symbols[place]
        if opener == shape or (place in listing and {opener, shape} == {"(", "["}):
            return place
        if opener == "{":  # TeX's own group, which no bracket inside can leave
            break
    return None
