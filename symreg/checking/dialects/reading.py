"""A link as a claim: in one scenario, and with one meaning for each of its names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Protocol, Self, get_args

from symreg.checking.dialects.conventions import AT_ESTIMATES, UNHATTED
from symreg.checking.dialects.schemes import DocumentModel
from symreg.checking.links import Link
from symreg.errors import LimitError, SymregError
from symreg.kernel.numbers import Undefined
from symreg.kernel.ruling import Ruling, undecided
from symreg.kernel.terms import Derivative, N, Name, Named, Relation, Term, substitute, walk
from symreg.notation.identifiers import Identifier
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text

# For one ruling, so that no equation stalls its file. A link that has an undefined
# letter on one side only is nearly always false.
WORK, GLANCE = 2_000_000, 200_000
_PREMISE_SHARE = 3  # what follows from a premise takes few steps, and what does not takes them all
SCREENS = 2  # examples, since one may have a 1 or a 0 that hides a power or a factor
_LAW_PARTS = 3  # a t or an F law is two laws and their independence
# The kinds of slip. A "name" has the right letter with other marks.
Kind = Literal[
    "hat",
    "mark",
    "inverse",
    "power",
    "bar",
    "number",
    "variable",
    "name",
    "letter",
    "factor",
    "extra",
]
EVERY_KIND: frozenset[Kind] = frozenset(get_args(Kind))
Screen = Callable[[Relation], bool]
# In the "algebra" dialect no name has a meaning, and in "columns" X is the scalar model's design.
Dialect = Literal["scalars", "algebra", "matrices", "columns"]


class Scenario(NamedTuple):
    """A model, with what is taken to hold in it.

    `given` is the setup, `premises` are other lines of the document, and `facts` a special case.
    `tacit` adds what authors often say only in words, such as that two errors are independent.
    """

    dialect: Dialect
    scheme: DocumentModel
    given: tuple[Link, ...] = ()
    premises: tuple[Link, ...] = ()
    facts: tuple[Relation, ...] = ()
    tacit: bool = False
    remark: str = ""
    is_glance: bool = False  # for a link that is seldom a claim, and so gets little work


class _Evaluator(Protocol):
    def gap(self, relation: Relation) -> object: ...
    def holds(self, relation: Relation) -> bool: ...


def may_hold_on(claim: Relation, evaluator: _Evaluator) -> bool:
    """Raises Undefined if a side has no value."""
    evaluator.gap(claim)
    with suppress(Undefined):  # an interval around 0 has no sign
        return evaluator.holds(claim)
    return True


def by_side(
    left: Iterable[Name], right: Iterable[Name], defining: Iterable[Identifier]
) -> tuple[frozenset[Name], frozenset[Name]]:
    """The undefined letters of each side. One in a definition is a parameter, and is of both."""
    first, second, bases = frozenset(left), frozenset(right), {name.base for name in defining}
    shared = {name for name in first | second if name.base in bases}
    return first | shared, second | shared


@dataclass(frozen=True, eq=False)
class Reading(ABC):
    case: Scenario
    claim: Relation
    choices: Mapping[str, str]
    unbound: tuple[frozenset[Name], frozenset[Name]]  # the letters of each side that mean nothing
    assumed: tuple[str, ...]  # in words or in symbols, beyond the model
    unread: tuple[Link, ...]  # the part of the setup that had to be left out
    estimates: Mapping[Term, Term]  # each with its coefficient

    @abstractmethod
    def _decide(self, work: int) -> Ruling: ...

    @abstractmethod
    def counterexample(self) -> Text: ...

    @abstractmethod
    def supposing(self, fact: Relation) -> Self: ...

    @abstractmethod
    def zero(self) -> Term:
        """Of the shape of the sides."""

    @abstractmethod
    def screen(self) -> Screen:
        """A few examples rule out nearly every edit, far faster than a proof could."""

    @abstractmethod
    def confusions(self, name: Term) -> Iterator[tuple[Kind, Term]]:
        """The names that are often mistaken for this one."""

    @property
    @abstractmethod
    def df_residual(self) -> Term: ...

    @property
    def factors(self) -> Sequence[Term]:
        """Those that a product may have lost, besides the names of the link."""
        return ()

    @property
    def counts(self) -> Sequence[Term]:
        """The degrees of freedom that n is mistaken for."""
        return N - 1, N - 2

    @property
    def has_beta_as_estimate(self) -> bool:
        """Whether a coefficient with no hat is read as if it had one."""
        return self.choices.get("coefficients") == AT_ESTIMATES

    def as_typed(self, term: Term) -> Term:
        """With the author's letters for the coefficients."""
        return term

    @cached_property
    def ruling(self) -> Ruling:
        """Raises MalformedError if the claim has no meaning."""
        try:
            is_open = self.unbound[0] != self.unbound[1]
            work = GLANCE if self.case.is_glance or is_open else WORK
            work = min(work, WORK // _PREMISE_SHARE) if self.case.premises else work
            return self._decide(work * _LAW_PARTS if self.claim.operator == "∼" else work)
        except LimitError as error:
            return undecided(str(error))

    @property
    def status(self) -> str:
        try:
            return self.ruling.status
        except SymregError:
            return "malformed"

    @property
    def is_proved(self) -> bool:
        return self.status == "proved"

    def edited(self, claim: Relation) -> Self:
        """With another claim, which is worth all the work."""
        return replace(self, claim=claim, unbound=(frozenset(), frozenset()))

    @property
    def vanishes(self) -> bool:
        zero = Relation(self.claim.left, "=", self.zero())
        return self.claim.operator not in ("∼", "→d") and replace(self, claim=zero).is_proved

    @property
    def at_estimates(self) -> bool:
        return any(self.choices.get(topic, "free") != "free" for topic in UNHATTED)

    @property
    def is_about_fit(self) -> bool:
        return not self.estimates.keys().isdisjoint(walk(*self.claim.sides))

    def freed(self) -> Self:
        """Under a derivative by an estimate, the estimates are variables like any other."""
        parts = walk(*self.claim.sides, stop=Named)
        if not any(isinstance(p, Derivative) and p.variable in self.estimates for p in parts):
            return self
        return self.at_any_coefficients()

    def at_any_coefficients(self) -> Self:
        return replace(self, claim=self.claim.map(lambda side: substitute(side, self.estimates)))

    @property
    def conditions(self) -> str:
        given = f"given {', '.join(self.assumed)}" if self.assumed else ""
        loose = "at the estimates" if self.at_estimates else ""
        return ", ".join(filter(None, [self.case.remark, given, loose]))

    def __str__(self) -> str:
        return ", ".join(filter(None, [unicode(self.claim.map(self.as_typed)), self.conditions]))
