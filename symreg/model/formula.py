"""Model formulas, such as "log(y) ~ x + I(x**2)". They are parsed and never executed."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, reduce
from itertools import combinations
from typing import NamedTuple

from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import ONE, Element, Term, add, multiply
from symreg.model.expressions import BACKQUOTES, ExpressionParser, Operation, source_names
from symreg.model.expressions import column as column
from symreg.model.expressions import column_names as column_names

MAX_REGRESSORS = 1000
_NAME_THEM = 'name each regressor, as in "y ~ x + z"'


class Factor(NamedTuple):
    term: Term
    label: str


Effect = tuple[Factor, ...]  # x, or x:z. It is one regressor, unless it has a category


class Instruments(NamedTuple):
    """All the exogenous variables: what follows the bar in "y ~ x + w | z + w"."""

    terms: tuple[Term, ...]
    intercept: bool = True


@dataclass(frozen=True)
class Formula:
    """The response and the regressors, as unindexed terms.

    `labels` spells them as the author did, the response first. `dot` marks "y ~ .", whose
    regressors have no names. A fit codes categories from `effects`, which has the terms before
    the bar and those after it, and from the columns that are `derived` from the data's.
    """

    response: Term
    regressors: tuple[Term, ...]
    intercept: bool = True
    labels: tuple[str, ...] = field(default=(), compare=False)
    instruments: Instruments | None = None
    dot: bool = False
    effects: tuple[tuple[Effect, ...], ...] = field(default=(), compare=False)
    derived: dict[str, Operation] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if self.intercept and not self.exogenous.intercept:
            raise SymregError(
                "the intercept is its own instrument: keep it after the |, or remove it before too"
            )
        # A category is several instruments, and only the data can show how many.
        if self._spare_instruments < 0 and not self.effects:
            raise _too_few_instruments()

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the data's columns that it reads."""
        return source_names(self.derived, self.response, *self.regressors, *self.exogenous.terms)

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
        self._require_nothing_derived()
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
        self._require_nothing_derived()
        if self._spare_instruments < 0:
            raise _too_few_instruments()

    def _require_nothing_derived(self) -> None:
        if self.derived:
            raise SymregError(
                f"{next(reversed(self.derived))} needs data, so only fit takes it: give it a name "
                r"of its own, such as d, and state d_i \in \{0, 1\}"
            )

    def require_no_instruments(self) -> None:
        if self.instruments is not None:
            raise SymregError("instruments, after a | in a formula, are not supported here")


def _too_few_instruments() -> SymregError:
    return SymregError(
        "there are fewer instruments than regressors: list every exogenous variable "
        'after the |, as in "y ~ x + w | z + w"'
    )


def parse_formula(text: str, dot: tuple[str, ...] | None = None) -> Formula:
    """`dot` has the data's columns, if they are known. A dot is those that the response is not."""
    if not isinstance(text, str):
        raise SymregError(f'a formula is text such as "y ~ x", not a {type(text).__name__}')
    return _parse(text, dot)


@lru_cache(maxsize=256)
def _parse(text: str, dot: tuple[str, ...] | None) -> Formula:
    return _Parser(text).formula(dot)


def limit_regressors(count: int) -> None:
    if count > MAX_REGRESSORS:
        raise LimitError(f"a model is limited to {MAX_REGRESSORS:,} regressors: use fewer terms")


def identity(effect: Effect) -> frozenset[Term]:
    """x:z and z:x are one effect."""
    return frozenset(factor.term for factor in effect)


def _distinct(effects: Iterable[Effect]) -> list[Effect]:
    found: dict[frozenset[Term], Effect] = {}
    for effect in effects:
        found.setdefault(identity(effect), effect)
        limit_regressors(len(found))
    return list(found.values())


def _interacted(left: Sequence[Effect], right: Sequence[Effect]) -> list[Effect]:
    return _distinct(
        (*a, *(factor for factor in b if factor.term not in identity(a)))
        for a in left
        for b in right
    )


class _Parser(ExpressionParser):
    """Right of the ~, signs join terms as in R. Inside a call they compute."""

    def __init__(self, text: str) -> None:
        super().__init__(text, "the formula")
        self.dot: list[Effect] | None = None  # what a dot stands for, if that is known
        self.open, self.intercept = False, True

    def formula(self, headings: Sequence[str] | None) -> Formula:
        if all(token.kind != "~" for token in self.tokens):
            raise self.refusal('write the response, a ~ and the regressors, as in "y ~ x"')
        response = self.factor(whole=True)
        self.expect("~", f"expected ~ after the response; {BACKQUOTES}")
        if headings is not None:
            used = source_names(self.derived, response.term)
            self.dot = [(Factor(column(name), name),) for name in headings if name not in used]
        sides, intercept = [self.terms()], self.intercept
        if self.take("|"):
            if self.open:
                raise self.refusal(f"with instruments, {_NAME_THEM}")
            self.dot, self.intercept = sides[0], True  # as in ivreg
            sides.append(self.terms())
        self.expect("end", f"join terms with +, and compute inside I(), as in I(x/z); {BACKQUOTES}")
        if not (intercept or sides[0] or self.open):
            raise self.refusal('there is nothing to fit; "y ~ 1" fits the mean alone')

        products: dict[frozenset[Term], Term] = {}
        regressors, *after = (
            tuple(products.setdefault(identity(e), multiply(*(f.term for f in e))) for e in side)
            for side in sides
        )
        if response.term in regressors:
            raise self.refusal("the response is also a regressor; remove it from the right side")
        if after and response.term in after[0]:
            raise self.refusal("the response is also an instrument; remove it from the right side")
        labels = (response.label, *(":".join(f.label for f in effect) for effect in sides[0]))
        instruments = Instruments(after[0], self.intercept) if after else None
        effects = tuple(map(tuple, sides))
        return Formula(
            response.term,
            regressors,
            intercept,
            labels,
            instruments,
            self.open,
            effects,
            self.derived,
        )

    def terms(self) -> list[Effect]:
        found: dict[frozenset[Term], Effect] = {}
        sign = self.take("+", "-") or "+"
        while sign:
            start = self.next.start
            if not self.depth and self.next.text in ("0", "1") and self.take("number"):
                self.intercept = (self.source(start) == "1") == (sign == "+")
            elif sign == "+":
                for effect in self.crossing():
                    found.setdefault(identity(effect), effect)
            else:
                removed = [found.pop(identity(effect), None) for effect in self.crossing()]
                if not (any(removed) or self.open):
                    advice = "there is no such term to remove; for a difference write I(x - z)"
                    raise self.refusal(advice, start)
            sign = self.take("+", "-")
            limit_regressors(len(found) // 2)  # some may yet be removed
        limit_regressors(len(found))
        return list(found.values())

    def crossing(self) -> list[Effect]:
        """x*z stands for x, z and x:z."""
        groups = [self.group()]
        while sign := self.take("*", ":"):
            group = self.group()
            if len(group) == 1 and group in groups:
                raise self.refusal("a term is crossed with itself; write a square as I(x**2)")
            groups.append(group if sign == "*" else _interacted(groups.pop(), group))
            limit_regressors(2 ** len(groups) - 1)
        choices = (c for size in range(len(groups)) for c in combinations(groups, size + 1))
        if len(groups) == 1:  # a dot may be too long until terms are removed from it
            return groups[0]
        return _distinct(effect for chosen in choices for effect in reduce(_interacted, chosen))

    def group(self) -> list[Effect]:
        if self.take("."):
            self.open = self.dot is None
            return self.crossed(self.dot or [])
        return self.crossed(self.enclosed(self.terms)) if self.take("(") else [(self.factor(),)]

    def crossed(self, effects: list[Effect]) -> list[Effect]:
        """(x + z + w)^2 has each term and each pair."""
        if not self.take("^"):
            return effects
        order = self.next.text
        if not re.fullmatch("[2-9]", order) or (len(effects) < 2 and not self.open):
            raise self.refusal("(x + z)^2 crosses terms, as in R; write a power as I(x**2)")
        self.take("number")
        return sorted(reduce(_interacted, [effects] * int(order)), key=len)

    def factor(self, whole: bool = False) -> Factor:
        """Only the response may be a `whole` sum, without I()."""
        self.term_start, start = self.at, self.next.start
        term = self.sum() if whole else self.power()
        if isinstance(term, Element) and term.name.base not in self.derived:
            return Factor(term, term.name.base)
        if not source_names(self.derived, term):
            raise self.refusal(f"a term needs a column, or is 0 or 1; {BACKQUOTES}", start)
        return Factor(term, self.source(start))
