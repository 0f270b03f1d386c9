"""What verdicts and derivations both say beneath their mathematics."""

from collections.abc import Collection, Iterable

from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Named, Term, walk
from symreg.report.blocks import Text, listed

_RIGHT, _RESTATED = "the model is right", "the data follow the equations of the setup"
_SUBJECT = "the errors "


def in_words(used: Collection[Assumption]) -> tuple[str, ...]:
    """In their usual order, less what another of them implies."""
    implied = {Assumption.UNCORRELATED} if Assumption.INDEPENDENT in used else set()
    return tuple(each.value for each in Assumption if each in used and each not in implied)


def assuming(assumptions: tuple[str, ...], is_restated: bool = False) -> Text:
    """A list of clauses to follow "that". The last has all that is said of the errors.

    Where the true equations are stated, the model that is fitted need not be right.
    """
    # One assumption has two clauses: the model is right, and the errors have mean zero.
    clauses = [clause for each in assumptions for clause in each.split(" and ")]
    others = (each for each in clauses if not each.startswith(_SUBJECT))
    items: list[Text] = [_RESTATED if is_restated and x == _RIGHT else x for x in others]
    if said := [each.removeprefix(_SUBJECT) for each in clauses if each.startswith(_SUBJECT)]:
        items.append((_SUBJECT, listed(said)))
    return listed([*items[:1], *(("that ", item) for item in items[1:])], ", and ")


def written_names(terms: Iterable[Term]) -> list[Named]:
    """The names that a reader sees, and not those inside their definitions."""
    return [part for part in walk(*terms, stop=Named) if isinstance(part, Named)]
