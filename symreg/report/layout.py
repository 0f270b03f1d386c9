"""Breaking long formulas into lines. A term is split only if it is wider than the page."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from symreg.kernel.terms import (
    ONE,
    ZERO,
    Add,
    Call,
    Derivative,
    Div,
    Fold,
    Limit,
    Moment,
    Mul,
    Neg,
    Pow,
    Relation,
    Term,
    multiply,
)
from symreg.notation.latex import PRINTER, latex
from symreg.notation.printer import arrange, relation_sign
from symreg.notation.unicode import UnicodePrinter, unicode
from symreg.report.blocks import Annotated, Chain, Glyph, Math, Text

Part = Term | Relation | Glyph
Piece = tuple[Part, ...]  # what stays together on one line
Measure = Callable[[Part], float]

MAX_PEELED = 16  # a longer product is halved, or its recursion would be as deep as it is long
OPERATORS = {
    operator: Glyph(f"{UnicodePrinter.relations[operator]} ", sign)
    for operator, sign in PRINTER.relations.items()
}
PLUS, MINUS = Glyph(" + ", "+"), Glyph(" − ", "-")
_TIMES, _OVER, _COMMA = Glyph(" × ", r"\times"), Glyph(" / ", "/"), Glyph(", ", ",")
_INDENT = Glyph("  ", r"\quad")
_OPEN, _CLOSE = Glyph("(", r"\Bigl("), Glyph(")", r"\Bigr)")


class Line(NamedTuple):
    """`left` ends, and `right` starts, at the column in which the relations stand."""

    left: Math
    right: Math
    reason: Text = ""
    label: Relation | None = None


@dataclasses.dataclass(frozen=True)
class Layout:
    """A page's width, and how wide things are in the same unit."""

    room: float
    measure: Measure

    def width(self, parts: Sequence[Part]) -> float:
        return sum(map(self.measure, parts))

    def lines(self, chain: Chain) -> list[Line]:
        left: Piece
        start = self.measure(chain.first)
        widest = max((self.width([OPERATORS["="], row.term]) for row in chain.rows), default=0)
        # A reason may have to go beneath its row, and needs a third of the page there.
        widest = max(widest, self.room / 3) if any(row.reason for row in chain.rows) else widest
        if chain.rows and (start + widest <= self.room or start <= self.room / 5):
            lines, left, rest = [], (chain.first,), self._narrower(start)
        else:
            lines = [Line(Math(()), line) for line in self._broken((), chain.first)]
            left, rest = (), self
        for row in chain.rows:
            sign = relation_sign(Relation(chain.first, row.operator, row.term))
            for right in rest._broken((OPERATORS[sign],), row.term):
                lines.append(Line(Math(left), right))
                left = ()
            lines[-1] = lines[-1]._replace(reason=row.reason, label=row.label)
        return lines

    def annotated(self, block: Annotated) -> list[list[tuple[Glyph, Term, str]]]:
        """For each line: the sign before each term, the term and its note."""
        lines: list[list[tuple[Glyph, Term, str]]] = [[]]
        used = start = self.measure(block.left)
        for term, note in block.terms:
            sign, term = _signed(term)
            if not lines[0]:
                sign = Glyph("= −", "= -") if sign == MINUS else OPERATORS["="]
            width = self.measure(sign) + max(self.measure(term), self.measure(Glyph(note, note)))
            if lines[-1] and used + width > self.room:
                lines.append([])
                used = start
            lines[-1].append((sign, term, note))
            used += width
        return lines

    def _narrower(self, by: float) -> "Layout":
        return dataclasses.replace(self, room=self.room - by)

    def _broken(self, lead: Piece, term: Term) -> list[Math]:
        if self.width([*lead, term]) <= self.room:
            return [Math((*lead, term))]
        pieces = self._narrower(self.width([_INDENT, PLUS]))._pieces(term)
        lines = [(*lead, *pieces[0])]
        for piece in pieces[1:]:
            if piece[0] != _OVER and self.width(lines[-1] + piece) <= self.room:
                lines[-1] += piece
            else:
                lines.append((_INDENT, *piece))
        return list(map(Math, lines))

    def _pieces(self, term: Term) -> list[Piece]:
        if self.measure(term) <= self.room:
            return [(term,)]
        match term:
            case Add(terms):
                return list(self._summands(terms))
            case Neg(operand):
                return _led((MINUS,), self._operand(operand, (Add, Neg)))
            case Mul(factors):
                return self._factors(factors)
            case Div(numerator, denominator):
                return self._bracketed(numerator) + _led((_OVER,), self._bracketed(denominator))
            case Pow(base, exponent):
                return self._bracketed(base, after=(_frame(ZERO**exponent),))
            case Call("sqrt", operand):
                return self._pieces(operand ** (ONE / 2))
            case Call("abs", operand):
                return self._enclosed((Glyph("|", r"\Bigl|"),), operand, (Glyph("|", r"\Bigr|"),))
            case Call(function, operand):
                return self._bracketed(operand, (Glyph(function, "\\" + function),))
            case Fold() | Derivative():
                return self._bracketed(term.body, (_frame(dataclasses.replace(term, body=ZERO)),))
            case Moment(kind, (*others, last), conditional=False):
                opening = (Glyph(kind, PRINTER.operator(kind)), _OPEN)
                firsts = [self._enclosed((), operand, (_COMMA,)) for operand in others]
                pieces = [piece for group in firsts for piece in group]
                return _led(opening, pieces + self._enclosed((), last, (_CLOSE,)))
        return [(term,)]

    def _summands(self, terms: Sequence[Term]) -> Iterator[Piece]:
        yield from self._operand(terms[0], (Add,))
        for sign, term in map(_signed, terms[1:]):
            yield from _led((sign,), self._operand(term, (Add, Neg)))

    def _factors(self, factors: Sequence[Term]) -> list[Piece]:
        """The widest factor, or the middle one of many, stands apart from those around it."""
        if len(factors) > MAX_PEELED:
            place = len(factors) // 2
        else:
            place = factors.index(max(factors, key=self.measure))
        groups = [factors[:place], factors[place : place + 1], factors[place + 1 :]]
        pieces: list[Piece] = []
        for group in filter(None, groups):
            factor = group[0] if len(group) == 1 else multiply(*group)
            loose = any(isinstance(part, Fold | Derivative | Limit) for part in group)
            operand = self._bracketed(factor) if loose else self._operand(factor, (Add, Neg))
            pieces += _led((_TIMES,), operand) if pieces else operand
        return pieces

    def _operand(self, term: Term, loose: tuple[type, ...]) -> list[Piece]:
        return self._bracketed(term) if isinstance(arrange(term), loose) else self._pieces(term)

    def _bracketed(self, term: Term, before: Piece = (), after: Piece = ()) -> list[Piece]:
        return self._enclosed((*before, _OPEN), term, (_CLOSE, *after))

    def _enclosed(self, before: Piece, term: Term, after: Piece) -> list[Piece]:
        *pieces, last = _led(before, self._narrower(self.width(before + after))._pieces(term))
        return [*pieces, last + after]


def spaced(operator: str) -> Glyph:
    return Glyph(f" {OPERATORS[operator].text}", OPERATORS[operator].latex)


def linked(chain: Sequence[Relation]) -> Math:
    """a ≤ b and b ≤ c as a ≤ b ≤ c."""
    rest = (part for link in chain[1:] for part in (spaced(relation_sign(link)), link.right))
    return Math((chain[0], *rest))


def _frame(term: Term) -> Glyph:
    """What is written round an operand, given the term with 0 as that operand."""
    strip = str.removeprefix if isinstance(term, Pow) else str.removesuffix
    return Glyph(strip(unicode(term), "0"), strip(latex(term), "0"))


def _led(lead: Piece, pieces: list[Piece]) -> list[Piece]:
    return [lead + pieces[0], *pieces[1:]]


def _signed(term: Term) -> tuple[Glyph, Term]:
    written = arrange(term)
    return (MINUS, written.operand) if isinstance(written, Neg) else (PLUS, term)
