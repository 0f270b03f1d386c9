"""Linear restrictions on a fit's coefficients, such as "hp = 0, wt + 2*qsec = -1"."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from flint import fmpq, fmpq_mat

from symreg.errors import SymregError
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Add, Div, Element, Mul, Neg, Number, Term
from symreg.model.expressions import MAX_LENGTH, parse_expression

MAX_LISTED = 20
_EXAMPLE = 'as in "x = 0, z = 0" or "x + 2*z = 1"'


def restrictions(
    text: str, terms: Sequence[str], effects: Mapping[str, Sequence[int]]
) -> tuple[np.ndarray, np.ndarray]:
    """R and r of Rβ = r, in fractions. `effects` has the places of each whole term's coefficients.

    What stands alone is tested against 0, and a = b = 0 is two restrictions.
    """
    if not isinstance(text, str) or len(text) > MAX_LENGTH:
        raise SymregError(f"a hypothesis is text of at most {MAX_LENGTH:,} characters, {_EXAMPLE}")
    places = {**effects, **{term: [j] for j, term in enumerate(terms)}}
    marked, meanings = _marked(text, places)
    reader = _Reader(text, terms, meanings, [name for name in effects if name not in terms])
    rows: list[np.ndarray] = []
    for part in marked.split(","):
        sides = [side.strip() for side in re.split("==?", part)]
        if sides[1:] in ([], ["0"]) and (whole := meanings.get(sides[0].strip("`"))):
            rows += map(reader.unit, whole)
            continue
        forms = [reader.form(side) for side in (sides if len(sides) > 1 else [*sides, "0"])]
        rows += (left - right for left, right in pairwise(forms))
    table = np.stack(rows)
    if fmpq_mat(table[:, :-1].tolist()).rank() < len(rows):
        raise SymregError(
            f"in {text!r}, a restriction has no coefficient, or repeats or contradicts the others"
        )
    return table[:, :-1], -table[:, -1]


def _marked(text: str, places: Mapping[str, Sequence[int]]) -> tuple[str, dict[str, Sequence[int]]]:
    """With each name, which may hold any signs, as a number in backquotes. The longest wins."""
    spelt = {_plain(name): name for name in places}
    meanings: dict[str, Sequence[int]] = {}

    def mark(match: re.Match[str]) -> str:
        name = match[0].strip("`")
        meanings[key := str(len(meanings))] = places.get(name) or places[spelt[_plain(name)]]
        return f"`{key}`"

    patterns = (
        r"\s*".join(r"(?:\^|\*\*)" if c == "^" else re.escape(c) for c in name)
        for name in sorted(spelt, key=len, reverse=True)
        if name in _plain(text) and not re.fullmatch(r"[\d.]*", name)
    )
    quoted = (re.escape(f"`{name}`") for name in places if f"`{name}`" in text)
    pattern = "|".join([*quoted, *patterns, "(?!)"])
    return re.sub(rf"(?<![\w.])(?:{pattern})(?![\w.])", mark, text), meanings


def _plain(name: str) -> str:
    return "".join(name.split()).replace("**", "^")


class _Reader:
    """A linear form is its coefficients, and last its constant."""

    def __init__(
        self,
        text: str,
        terms: Sequence[str],
        meanings: Mapping[str, Sequence[int]],
        categories: Sequence[str],
    ) -> None:
        self.text, self.terms, self.meanings, self.categories = text, terms, meanings, categories

    def unit(self, place: int) -> np.ndarray:
        form = np.full(len(self.terms) + 1, fmpq(0))
        form[place] = fmpq(1)
        return form

    def form(self, side: str) -> np.ndarray:
        try:
            term, derived = parse_expression(side, "the hypothesis")
        except SymregError:
            raise self._unreadable() from None
        if derived:
            raise self._unreadable()
        return self._linear(term)

    def _linear(self, term: Term) -> np.ndarray:
        match term:
            case Number(value):
                return self.unit(-1) * rational(value)
            case Element(name) if len(places := self.meanings.get(name.base, ())) == 1:
                return self.unit(places[0])
            case Neg(operand):
                return -self._linear(operand)
            case Add(terms):
                return np.sum([self._linear(each) for each in terms], axis=0)
            case Div(above, below) if not (form := self._linear(below))[:-1].any() and form[-1]:
                return self._linear(above) / form[-1]
            case Mul(factors):
                form, *numbers = sorted(map(self._linear, factors), key=lambda f: not f[:-1].any())
                if not any(number[:-1].any() for number in numbers):
                    return form * np.prod([number[-1] for number in numbers])
        raise self._unreadable()

    def _unreadable(self) -> SymregError:
        names = [*self.categories, *self.terms]
        listed = ", ".join(map(repr, names[:MAX_LISTED]))
        more = ", ..." if len(names) > MAX_LISTED else ""
        return SymregError(
            f"cannot read the hypothesis {self.text[:200]!r}: write equations that are linear in "
            f"the coefficients, {_EXAMPLE}. The model has no term but {listed}{more}"
        )
