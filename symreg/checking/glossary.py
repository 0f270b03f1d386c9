"""The symbols that an author defines, and the conventions that the definitions reveal."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from symreg.checking.models import Letter
from symreg.names.definitions import Definition, Key
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

_DEVIATION = re.compile(r"[yY][it]-\(?([a-dw]\d?)[-+]([a-dmw]\d?)[xX][it]")
_SIZE = re.compile(r"Σ[it]=1\^([nNmT])|Σ\^([nNmT])[it]=1")


class Convention(NamedTuple):
    """What a name can mean. Only a definition can bring in a `rare` meaning.

    A definition that chooses a meaning rules out the others, unless they can `coexist`.
    """

    usual: tuple[str, ...]
    rare: tuple[str, ...] = ()
    coexist: bool = False


AT_ESTIMATES = "at the estimates"
# Unhatted letters that may stand for estimates.
UNHATTED = {
    "coefficients": Convention(("free",), (AT_ESTIMATES,)),
    "trial values": Convention(("free",), (AT_ESTIMATES,)),
    "σ": Convention(("free",), (AT_ESTIMATES, "at the unbiased estimate")),
}
CONVENTIONS = {
    **UNHATTED,
    "SSE": Convention(("the explained sum of squares", "the residual sum of squares")),
    "ESS": Convention(("the explained sum of squares",), ("the residual sum of squares",)),
    "MSE": Convention(("SSres/(n − p)", "the explained mean square", "SSres/n")),
    "MSR": Convention(("the explained mean square", "SSres/(n − p)")),
    "σ̂²": Convention(("SSres/(n − p)", "SSres/n", "SSres/(n − 1)")),
    "σ̃²": Convention(("SSres/n", "SSres/(n − p)"), ("SSres/(n − 1)",)),
    "s²": Convention(("SSres/(n − p)", "SSres/n"), ("SSres/(n − 1)",)),
    "SE²": Convention(("SSres/(n − p)", "σ²", "SSres/n"), coexist=True),
    "s_x²": Convention(("over n − 1", "over n")),
    "s_xy": Convention(("over n − 1", "over n", "undivided")),
    "S_x²": Convention(("over n − 1", "over n"), ("undivided",)),
    "S_xy": Convention(("undivided",), ("over n − 1", "over n")),
    "Var": Convention(("the variance",), ("its estimate",)),
    "E[…]²": Convention(("the mean of the square", "the square of the mean"), coexist=True),
    "t": Convention(("about 0", "about β"), coexist=True),
    "p": Convention(("the number of coefficients", "the number of regressors")),
    "k": Convention(("the number of regressors", "the number of coefficients")),
    "e": Convention(("the residual",), ("the error",), coexist=True),
    "ε": Convention(("the error",), ("the residual",), coexist=True),
    "moments": Convention(
        (
            "as written",
            "given x",
            "of the population",
            "of the sample, over n − 1",
            "of the sample, over n",
        ),
        coexist=True,
    ),
}


@dataclass(frozen=True)
class Entry(Definition):
    """A definition at its place in a document."""

    formula: float  # how far into the document it is; one that a comment declares never ages


@dataclass
class Glossary:
    """What a document has defined so far, and which meanings of the standard names it uses."""

    entries: dict[Key, Entry] = field(default_factory=dict)
    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The letters of a trial line, by place. They are free or, failing that, the estimates.
    trial: dict[Letter, int] = field(default_factory=lambda: {("b", "0"): 0, ("b", "1"): 1})
    constants: set[str] = field(default_factory=set)  # declared to be arbitrary
    sizes: set[str] = field(default_factory=lambda: {"n", "N"})
    _limits: set[str] = field(default_factory=set)
    _passing: set[Key] = field(default_factory=set)

    def define(self, entry: Entry, lasting: bool = True) -> None:
        self.entries[entry.head.key] = entry
        if not lasting:
            self._passing.add(entry.head.key)

    def end_section(self) -> None:
        """Forget the definitions that gave a standard name another meaning for one section."""
        while self._passing:
            del self.entries[self._passing.pop()]

    def notice(self, side: Node | str) -> None:
        """Take the letters of a trial line from yᵢ − a − bxᵢ, and the sample size from Σₜ₌₁ᵀ."""
        spelt = spell(side) if isinstance(side, Node) else ""
        if found := _DEVIATION.search(spelt):
            self.trial |= {(letter[0], letter[1:]): at for at, letter in enumerate(found.groups())}
        if found := _SIZE.search(spelt):
            self._limits.add(found[1] or found[2])
            other = self._limits & {"T"} if self._limits & {"n", "N"} else self._limits
            self.sizes = {"n", "N", *other}

    def options(self, topic: str) -> tuple[str, ...]:
        return self.meanings.get(topic) or CONVENTIONS[topic].usual

    def settle(self, topic: str, meaning: str, in_passing: bool) -> bool:
        """Record the meaning that a definition gives a name. True if its options changed."""
        before = self.options(topic)
        aside = in_passing and topic in self.meanings
        kept = before if aside or CONVENTIONS[topic].coexist else ()
        self.meanings[topic] = tuple(dict.fromkeys([*kept, meaning]))
        if (topic, meaning) == ("SSE", "the residual sum of squares"):  # the mean squares follow
            self.meanings.setdefault("MSR", ("the explained mean square",))
            self.meanings.setdefault("MSE", ("SSres/(n − p)", "SSres/n"))
        return self.meanings[topic] != before
