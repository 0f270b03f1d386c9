"""Refusals that point at a place in the mathematics."""

from collections.abc import Iterator
from contextlib import contextmanager
from unicodedata import combining

from symreg.errors import MalformedError, SymregError
from symreg.notation.characters import printable

_CONTEXT = 60  # characters shown on each side of the place


class NotationError(SymregError):
    """`source[start:end]` cannot be read, for `reason`."""

    def __init__(self, reason: str, start: int, end: int, source: str = "") -> None:
        super().__init__(reason, start, end)
        self.reason, self.start, self.end, self.source = reason, start, end, source

    def __str__(self) -> str:
        if not self.source:
            return printable(self.reason)
        first, last = max(0, self.start - _CONTEXT), min(self.end, self.start + _CONTEXT)
        before, place, after = (
            printable("".join(" " if c.isspace() else c for c in self.source[left:right]))
            for left, right in ((first, self.start), (self.start, last), (last, last + _CONTEXT))
        )
        caret = " " * _width(before) + "^" * max(1, _width(place))
        return f"{printable(self.reason)}\n  {before}{place}{after}\n  {caret}"


class BracketError(NotationError, MalformedError):
    """A bracket has no partner."""


class CoefficientError(NotationError, MalformedError):
    """The model has no such coefficient."""


@contextmanager
def showing(source: str) -> Iterator[None]:
    """Let a refusal point into this formula, unless it arose in another."""
    try:
        yield
    except NotationError as error:
        error.source = error.source or source
        raise


def _width(text: str) -> int:
    return sum(not combining(character) for character in text)
