"""What verdicts and derivations both say beneath their mathematics."""

from collections.abc import Collection, Iterable

from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Named, Term, walk
from symreg.report.blocks import Text, listed

_SUBJECT = "the errors "


def in_words(used: Collection[Assumption]) -> tuple[str, ...]:
    """In their usual order, less what another of them implies."""
    implied = {Assumption.UNCORRELATED} if Assumption.INDEPENDENT in used else set()
    return tuple(each.value for each in Assumption if each in used and each not in implied)


def assuming(assumptions: tuple[str, ...]) -> Text:
    """One clause, which names the errors once."""
    clauses = list(assumptions)
    for place in range(1, len(clauses)):
        if _SUBJECT in assumptions[place - 1]:
            clauses[place] = clauses[place].removeprefix(_SUBJECT)
    return listed(clauses)


def written_names(terms: Iterable[Term]) -> list[Named]:
    """The names that a reader sees, and not those inside their definitions."""
    return [part for part in walk(*terms, stop=Named) if isinstance(part, Named)]
