"""Model formulas, such as "log(y) ~ x + I(x**2)". They are parsed and never executed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from itertools import combinations
from typing import NamedTuple

from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import (
    ONE,
    UNIT,
    Call,
    Element,
    Name,
    Number,
    Term,
    add,
    as_term,
    multiply,
    walk,
)

MAX_LENGTH = 10_000
MAX_REGRESSORS = 100
MAX_TERM_TOKENS = 100  # which also bounds how deeply a term nests
MAX_EXPONENT = 50


class Instruments(NamedTuple):
    """All the exogenous variables: what follows the bar in "y ~ x + w | z + w"."""

    terms: tuple[Term, ...]
    intercept: bool = True


@dataclass(frozen=True)
class Formula:
    """The response and the regressors, as unindexed terms.

    `labels` spells them as the author did, the response first. `dot` marks "y ~ .", whose
    regressors have no names.
    """

    response: Term
    regressors: tuple[Term, ...]
    intercept: bool = True
    labels: tuple[str, ...] = field(default=(), compare=False)
    instruments: Instruments | None = None
    dot: bool = False

    def __post_init__(self) -> None:
        if self.intercept and not self.exogenous.intercept:
            raise SymregError(
                "the intercept is its own instrument: keep it after the |, or remove it before too"
            )
        if self._spare_instruments < 0:
            raise SymregError(
                "there are fewer instruments than regressors: list every exogenous variable "
                'after the |, as in "y ~ x + w | z + w"'
            )

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the data's columns that it reads."""
        self.require_named_regressors()
        return column_names(self.response, *self.regressors, *self.exogenous.terms)

    @property
    def variables(self) -> tuple[Term, ...]:
        return *self.regressors, self.response

    @property
    def exogenous(self) -> Instruments:
        """Without instruments, each regressor is its own."""
        return self.instruments or Instruments(self.regressors, self.intercept)

    @property
    def endogenous(self) -> tuple[Term, ...]:
        return tuple(x for x in self.regressors if x not in self.exogenous.terms)

    @property
    def overidentified(self) -> bool:
        return self._spare_instruments > 0

    @property
    def _spare_instruments(self) -> int:
        terms, intercept = self.exogenous
        spare = len(terms) - len(self.regressors)
        return spare + 1 if intercept and not self.intercept else spare

    def row(self, point: Sequence[Term]) -> tuple[Term, ...]:
        """What the coefficients multiply, where the regressors have these values."""
        return (ONE, *point) if self.intercept else tuple(point)

    def line(self, coefficients: Sequence[Term]) -> Term:
        return add(map(multiply, coefficients, self.row(self.regressors)))

    def deviation(self, coefficients: Sequence[Term]) -> Term:
        """How far the response lies from the line with these coefficients."""
        parts = map(multiply, coefficients, self.row(self.regressors))
        return add([self.response, *(-part for part in parts)])

    def require_named_regressors(self) -> None:
        if self.dot:
            raise SymregError(f"the dot in a formula is not supported here: {_NAME_THEM}")

    def require_no_instruments(self) -> None:
        if self.instruments is not None:
            raise SymregError("instruments, after a | in a formula, are not supported here")


def column(name: str) -> Element:
    return Element(Name(name), UNIT)


def column_names(*terms: Term) -> tuple[str, ...]:
    """The columns that the terms read, in order of appearance."""
    return tuple(dict.fromkeys(t.name.base for t in walk(*terms) if isinstance(t, Element)))


def parse_formula(text: str) -> Formula:
    if not isinstance(text, str):
        raise SymregError(f'a formula is text such as "y ~ x", not a {type(text).__name__}')
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a formula is limited to {MAX_LENGTH:,} characters")
    return _parse(text)


@lru_cache(maxsize=256)
def _parse(text: str) -> Formula:
    return _Parser(text).formula()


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
_TOKEN = re.compile(
    r"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]{1,2})?)(?![\w.])
    | `(?P<quoted>[^`]+)` | Q\(\s*(?P<mark>["'])(?P<patsy>[^"']+)(?P=mark)\s*\)
    | (?P<name>\.?[^\W\d][\w.]*(?:\ +\w[\w.]*)*)
    | (?P<sign>\*\*|\S)""",
    re.VERBOSE,
)
_NAME_THEM = 'name each regressor, as in "y ~ x + z"'
_BACKQUOTES = "put a name with other signs in backquotes, as in `speed (mph)`"


class _Token(NamedTuple):
    kind: str  # "number", "name", "quoted", "end", or the sign itself
    text: str
    start: int
    end: int


class _WrittenTerm(NamedTuple):
    term: Term
    label: str


class _Side(NamedTuple):
    """The terms before the bar, or those after it."""

    intercept: bool
    parts: list[_WrittenTerm]
    dot: bool

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(part.term for part in self.parts)


def _token(match: re.Match[str]) -> _Token:
    group = str(match.lastgroup)
    kind = {"sign": match[0].replace("**", "^"), "patsy": "quoted"}.get(group, group)
    return _Token(kind, match[group], *match.span())


class _Parser:
    """Recursive descent. Right of the ~, signs join terms as in R; inside a call they compute."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [*map(_token, _TOKEN.finditer(text)), _Token("end", "", len(text), len(text))]
        self.at = self.term_start = 0

    def formula(self) -> Formula:
        if all(token.kind != "~" for token in self.tokens):
            raise self.refusal('write the response, a ~ and the regressors, as in "y ~ x"')
        response = self.labelled(self.sum)
        self.expect("~", f"expected ~ after the response; {_BACKQUOTES}")
        products: dict[frozenset[Term], Term] = {}  # x:z and z:x are one term, on either side
        right = self.side(products)
        after = self.side(products) if self.take("|") else None
        self.expect(
            "end", f"join terms with +, and compute inside I(), as in I(x/z); {_BACKQUOTES}"
        )
        if not (right.intercept or right.parts or right.dot):
            raise self.refusal('there is nothing to fit; "y ~ 1" fits the mean alone')
        if (right.dot and (right.parts or after)) or (after and after.dot):
            raise self.refusal(f'the dot stands alone, as in "y ~ ."; or {_NAME_THEM}')
        if response.term in right.terms:
            raise self.refusal("the response is also a regressor; remove it from the right side")
        if after and response.term in after.terms:
            raise self.refusal("the response is also an instrument; remove it from the right side")
        labels = tuple(part.label for part in (response, *right.parts))
        instruments = Instruments(after.terms, after.intercept) if after else None
        return Formula(response.term, right.terms, right.intercept, labels, instruments, right.dot)

    def side(self, products: dict[frozenset[Term], Term]) -> _Side:
        intercept, dot = True, False
        found: dict[frozenset[Term], _WrittenTerm] = {}
        sign = self.take("+", "-") or "+"
        while sign:
            if self.next.kind == "number" and self.next.text in ("0", "1"):
                intercept = (self.next.text == "1") == (sign == "+")
                self.take("number")
            elif sign == "-":
                raise self.refusal("only 1 can be removed; for a difference write I(x - z)")
            elif self.take("."):
                dot = True
            else:
                for factors in self.crossing():
                    terms, labels = zip(*factors, strict=True)
                    term = products.setdefault(frozenset(terms), multiply(*terms))
                    found.setdefault(frozenset(terms), _WrittenTerm(term, ":".join(labels)))
                _limit_regressors(len(found))
            sign = self.take("+", "-")
        return _Side(intercept, list(found.values()), dot)

    def crossing(self) -> list[list[_WrittenTerm]]:
        """The factors of each regressor that x*z stands for: x, z and x:z."""
        groups = [[self.factor()]]
        while sign := self.take("*", ":"):
            factor = self.factor()
            if any(factor.term == other.term for group in groups for other in group):
                raise self.refusal("a term is crossed with itself; write a square as I(x**2)")
            if sign == "*":
                groups.append([])
            groups[-1].append(factor)
            _limit_regressors(2 ** len(groups) - 1)
        sizes = range(1, len(groups) + 1)
        choices = (chosen for size in sizes for chosen in combinations(groups, size))
        return [[factor for group in chosen for factor in group] for chosen in choices]

    def factor(self) -> _WrittenTerm:
        if self.next.kind == "(":
            raise self.refusal("write each term out, or compute inside I(), as in I(x + z)")
        if self.next.kind == ".":
            raise self.refusal(_NAME_THEM)
        return self.labelled(self.power)

    def labelled(self, read: Callable[[], Term]) -> _WrittenTerm:
        self.term_start, start = self.at, self.next.start
        term = read()
        if not column_names(term):
            raise self.refusal(f"a term needs a column, or is 0 or 1; {_BACKQUOTES}", start)
        source = self.text[start : self.tokens[self.at - 1].end]
        return _WrittenTerm(term, term.name.base if isinstance(term, Element) else source)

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
        if self.at - self.term_start > MAX_TERM_TOKENS:
            raise LimitError(f"a term of a formula is limited to {MAX_TERM_TOKENS} names and signs")
        return -self.signed() if self.take("-") else self.power()

    def power(self) -> Term:
        base = self.atom()
        if not self.take("^"):
            return base
        exponent = self.signed()
        if isinstance(exponent, Number) and exponent.value > MAX_EXPONENT:
            raise LimitError(f"a power in a formula is limited to {MAX_EXPONENT}")
        return base**exponent

    def atom(self) -> Term:
        token = self.next
        if self.take("number"):
            return Number(Decimal(token.text))
        if self.take("("):
            return self.enclosed()
        if not self.take("name", "quoted"):
            raise self.refusal(f"expected a column; {_BACKQUOTES}")
        if token.kind == "quoted" or not self.take("("):
            return column(token.text)
        if function := _FUNCTIONS.get(token.text.removeprefix("np.").removeprefix("numpy.")):
            return function(self.enclosed())
        raise self.refusal(f"the functions are {', '.join(_FUNCTIONS)}; {_BACKQUOTES}", token.start)

    def enclosed(self) -> Term:
        term = self.sum()
        self.expect(")", "expected a closing bracket")
        return term

    @property
    def next(self) -> _Token:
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
        return SymregError(f"cannot read the formula: {advice}\n    {shown}\n    {caret}")


def _limit_regressors(count: int) -> None:
    if count > MAX_REGRESSORS:
        raise LimitError(f"a formula is limited to {MAX_REGRESSORS} regressors")
