"""Arithmetic and conditions on columns, as in I(x/z) and "cyl > 4". Nothing here is executed."""

import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple, TypeVar

from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import ONE, UNIT, ZERO, Call, Element, Name, Number, Term, as_term, walk

MAX_LENGTH = 100_000
MAX_TERM_TOKENS = 100
MAX_BRACKETS = 40  # one inside another
MAX_EXPONENT = 50
BACKQUOTES = "put a name with other signs in backquotes, as in `speed (mph)`"

T = TypeVar("T")


class Operation(NamedTuple):
    """What makes a column that is no arithmetic: a comparison, & | and !, or C for a category.

    In a term, such a column stands under the text that defines it. A `str` is a quoted value.
    """

    operator: str
    operands: tuple[Term | str, ...]


class Expression(NamedTuple):
    term: Term
    derived: dict[str, Operation]  # each comes after those that it uses


def column(name: str) -> Element:
    return Element(Name(name), UNIT)


def column_names(*terms: Term) -> tuple[str, ...]:
    """The columns that the terms read, in order of appearance."""
    return tuple(dict.fromkeys(t.name.base for t in walk(*terms) if isinstance(t, Element)))


def source_names(derived: dict[str, Operation], *terms: Term) -> tuple[str, ...]:
    """The columns of the data behind some terms, of which some are `derived`."""
    names: list[str] = []
    for name in column_names(*terms):
        if name in derived:
            operands = (each for each in derived[name].operands if isinstance(each, Term))
            names += source_names(derived, *operands)
        else:
            names.append(name)
    return tuple(dict.fromkeys(names))


def parse_expression(text: str, subject: str) -> Expression:
    """`subject` is what a refusal calls the text."""
    parser = ExpressionParser(text, subject)
    term = parser.expression()
    parser.expect("end", f"expected a sign, such as + or >, or & between conditions; {BACKQUOTES}")
    return Expression(term, parser.derived)


_FUNCTIONS: dict[str, Callable[[Term], Term]] = {
    "I": lambda term: term,
    "log": lambda term: Call("ln", term),
    "ln": lambda term: Call("ln", term),
    "log2": lambda term: Call("ln", term) / Call("ln", as_term(2)),
    "log10": lambda term: Call("ln", term) / Call("ln", as_term(10)),
    "exp": lambda term: Call("exp", term),
    "sqrt": lambda term: Call("sqrt", term),
    "abs": lambda term: Call("abs", term),
}
_CATEGORIES = ("C", "factor", "as.factor")
_COMPARISONS = ("==", "!=", "<=", ">=", "<", ">")
_TRUTH = {"TRUE": ONE, "True": ONE, "FALSE": ZERO, "False": ZERO}
_SPELLINGS = {"**": "^", "&&": "&", "||": "|", "=": "==", "patsy": "quoted"}
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?)(?![\w.])
    | `(?P<quoted>[^`]+)` | Q\(\s*(?P<mark>["'])(?P<patsy>[^"']+)(?P=mark)\s*\)
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<name>\.?[^\W\d][\w.]*(?:\ +\w[\w.]*)*)
    | (?P<sign>\*\*|&&|\|\||[=!<>]=|\S)""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str  # "number", "name", "quoted", "text", "end", or the sign itself
    text: str
    start: int
    end: int


def _token(match: re.Match[str]) -> Token:
    group = str(match.lastgroup)
    kind = match[0] if group == "sign" else group
    return Token(_SPELLINGS.get(kind, kind), match[group], *match.span())


class ExpressionParser:
    """Recursive descent, with R's order of operations."""

    def __init__(self, text: str, subject: str) -> None:
        if len(text) > MAX_LENGTH:
            raise LimitError(f"{subject} is limited to {MAX_LENGTH:,} characters")
        self.text, self.subject = text, subject
        self.tokens = [*map(_token, _TOKEN.finditer(text)), Token("end", "", len(text), len(text))]
        self.at = self.term_start = self.depth = 0
        self.derived: dict[str, Operation] = {}

    def expression(self) -> Term:
        return self.joined("|", lambda: self.joined("&", self.comparison))

    def joined(self, sign: str, read: Callable[[], Term]) -> Term:
        start, term = self.next.start, read()
        while self.take(sign):
            term = self.derive(Operation(sign, (term, read())), start)
        return term

    def comparison(self) -> Term:
        self.limit_length()
        start = self.next.start
        if self.take("!"):
            return self.derive(Operation("!", (self.comparison(),)), start)
        left = self.sum()
        if not (sign := self.take(*_COMPARISONS)):
            return left
        return self.derive(Operation(sign, (left, self.compared())), start)

    def compared(self) -> Term | str:
        token = self.next
        if self.take("text"):
            return token.text[1:-1]
        if token.text in _TRUTH and self.take("name"):
            return _TRUTH[token.text]
        return self.sum()

    def derive(self, operation: Operation, start: int) -> Term:
        """One column for an operation, however it is spelt."""
        spellings = (name for name, other in self.derived.items() if other == operation)
        name = next(spellings, self.source(start))
        self.derived[name] = operation
        return column(name)

    def sum(self) -> Term:
        term = self.product()
        while sign := self.take("+", "-"):
            term = term + self.product() if sign == "+" else term - self.product()
        return term

    def product(self) -> Term:
        term = self.signed()
        while sign := self.take("*", "/"):
            term = term * self.signed() if sign == "*" else term / self.signed()
        return term

    def signed(self) -> Term:
        self.limit_length()
        return -self.signed() if self.take("-") else self.power()

    def power(self) -> Term:
        base = self.atom()
        if not self.take("^"):
            return base
        exponent = self.signed()
        if isinstance(exponent, Number) and exponent.value > MAX_EXPONENT:
            raise LimitError(f"a power in {self.subject} is limited to {MAX_EXPONENT}")
        return base**exponent

    def atom(self) -> Term:
        token = self.next
        if self.take("number"):
            return Number(Decimal(token.text))
        if self.take("("):
            return self.enclosed(self.expression)
        if not self.take("name", "quoted"):
            raise self.refusal(f"expected a column; {BACKQUOTES}")
        if token.kind == "quoted" or not self.take("("):
            return column(token.text)
        if token.text in _CATEGORIES:
            return self.derive(Operation("C", (self.enclosed(self.expression),)), token.start)
        if function := _FUNCTIONS.get(token.text.removeprefix("np.").removeprefix("numpy.")):
            return function(self.enclosed(self.expression))
        known = ", ".join([*_FUNCTIONS, *_CATEGORIES[:2]])
        raise self.refusal(f"the functions are {known}; {BACKQUOTES}", token.start)

    def enclosed(self, read: Callable[[], T]) -> T:
        self.depth += 1
        if self.depth > MAX_BRACKETS:
            raise LimitError(f"{self.subject} is limited to {MAX_BRACKETS} levels of brackets")
        inside = read()
        self.expect(")", "expected a closing bracket")
        self.depth -= 1
        return inside

    def limit_length(self) -> None:
        if self.at - self.term_start > MAX_TERM_TOKENS:
            raise LimitError(
                f"a term of {self.subject} is limited to {MAX_TERM_TOKENS} names and signs"
            )

    def source(self, start: int) -> str:
        """What has been read since this place in the text."""
        return self.text[start : self.tokens[self.at - 1].end]

    @property
    def next(self) -> Token:
        return self.tokens[self.at]

    def take(self, *kinds: str) -> str:
        """Step over the next token and give its kind, if that is one of these."""
        kind = self.next.kind
        if kind not in kinds:
            return ""
        self.at += 1
        return kind

    def expect(self, kind: str, advice: str) -> None:
        if self.next.kind != kind:
            raise self.refusal(advice)
        if kind != "end":
            self.at += 1

    def refusal(self, advice: str, place: int | None = None) -> SymregError:
        place = self.next.start if place is None else place
        start = max(0, place - 60)
        shown = "".join(c if c.isprintable() else " " for c in self.text[start : place + 30])
        caret = " " * (place - start) + "^"
        return SymregError(f"cannot read {self.subject}: {advice}\n    {shown}\n    {caret}")
