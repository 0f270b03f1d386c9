"""Helpers that `check` shares with the tables of names."""

from symreg.kernel.setting import Setting
from symreg.kernel.terms import UNIT, Moment, Term, sequences, walk
from symreg.names import standard
from symreg.names.calls import is_called

__all__ = ["FUNCTIONS", "averages_fixed", "sequences", "spellings"]

# The names that are always functions.
FUNCTIONS = [key for key, entry in standard.FUNCTIONS.items() if entry.is_called is is_called]


def spellings(**rows: str) -> dict[str, str]:
    """A table from each way of typing a thing to the thing."""
    return {typed: meaning for meaning, row in rows.items() for typed in row.split()}


def averages_fixed(setting: Setting, *terms: Term) -> bool:
    """Whether a moment is taken of fixed data, as in E[x̄], whose author may think them random."""
    moments = (part for part in walk(*terms) if isinstance(part, Moment))
    indexed = (sequences(o) for moment in moments for o in moment.operands if UNIT not in o.free)
    return any(names and names.isdisjoint(setting.random) for names in indexed)
