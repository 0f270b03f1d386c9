"""The brackets of a row, paired as well as they can be even where one has no partner."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from symreg.checking.documents.macros import Lexeme

OPENER_OF = {")": "(", "]": "[", "}": "{", r"\}": r"\{", r"\rangle": r"\langle"}
_REACH = 3  # how many open brackets a closing one may look through for its partner


class Brackets(NamedTuple):
    depths: list[int]  # how many pairs enclose each lexeme
    strays: set[int]  # the places of those without partners


def brackets(row: Sequence[Lexeme]) -> Brackets:
    steps, strays = [0] * (len(row) + 1), set()
    unclosed: list[int] = []
    listing: set[int] = set()  # those with a comma inside
    for at, lexeme in enumerate(row):
        if lexeme.text in OPENER_OF.values():
            unclosed.append(at)
        elif lexeme.text == "," and unclosed:
            listing.add(unclosed[-1])
        elif lexeme.text in OPENER_OF:
            opened = _partner(row, lexeme.text, unclosed[-_REACH:], listing)
            if opened is None:
                strays.add(at)
                continue
            while (inner := unclosed.pop()) != opened:
                strays.add(inner)
            steps[opened] += 1
            steps[at + 1] -= 1
    return Brackets(list(accumulate(steps)), strays | set(unclosed))


def _partner(row: Sequence[Lexeme], closer: str, near: list[int], listing: set[int]) -> int | None:
    for place in reversed(near):
        opener = row[place].text
        interval = place in listing and opener in "([" and closer in ")]"  # [0, 1)
        if opener == OPENER_OF[closer] or interval:
            return place
        if opener == "{":
            break
    return None
