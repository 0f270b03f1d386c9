"""The symbols that an author defines, and the conventions that the definitions reveal."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from symreg.checking.schemes import Letter
from symreg.notation.identifiers import Identifier, identifier, spell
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


class Key(NamedTuple):
    """A symbol that can be defined."""

    base: str
    accent: str
    label: str
    tag: str
    kind: str  # a value, a sequence or a function


class Head(NamedTuple):
    """The left side of a definition: Q, cᵢ, τ², S(a, b) or ln L(β)."""

    name: Identifier
    parameters: tuple[Node, ...] = ()
    logged: bool = False

    @property
    def position(self) -> str:
        """The i of cᵢ and of c₁ᵢ."""
        _, sub = self.name.numbered()
        return sub.text if sub and sub.text in ("i", "j", "k", "t") and not self.parameters else ""

    @property
    def key(self) -> Key:
        name = self.name
        kind = "function" if self.parameters else "sequence" if self.position else "value"
        label = name.numbered()[0] if self.position else name.label
        return Key(name.base, name.accent, label, name.tag, kind)


class Entry(NamedTuple):
    head: Head
    body: Node | None  # None where it cannot be read
    formula: float  # how far into the document it is; one that a comment declares never ages


def head(side: Node) -> Head | None:
    """The side as something that a definition could name."""
    first, *rest = side.each("product")
    logged = first.text == "ln" and bool(rest)
    if logged:
        first, *rest = rest
    name = identifier(first)
    if name is None or (name.power and name.power.text != "2") or len(rest) > 1:
        return None
    if not rest:
        return Head(name, (), logged)
    if (rest[0].kind, rest[0].text) != ("group", "("):
        return None
    parameters = arguments(rest[0].parts[0])
    return Head(name, parameters, logged) if all(map(identifier, parameters)) else None


def arguments(inside: Node) -> tuple[Node, ...]:
    """Those of a call, less the data in L(β | y)."""
    return inside.each("given")[0].each("list")


@dataclass
class Glossary:
    entries: dict[Key, Entry] = field(default_factory=dict)
    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The letters of a trial line, by place. They are free or, failing that, the estimates.
    trial: dict[Letter, int] = field(default_factory=lambda: {("b", "0"): 0, ("b", "1"): 1})
    constants: set[str] = field(default_factory=set)  # declared to be arbitrary
    sizes: set[str] = field(default_factory=lambda: {"n", "N"})
    words: set[str] = field(default_factory=set)
    _limits: set[str] = field(default_factory=set)
    _passing: set[Key] = field(default_factory=set)

    def define(self, entry: Entry, lasting: bool = True) -> None:
        self.entries[entry.head.key] = entry
        self.words.add(entry.head.name.base)
        if not lasting:
            self._passing.add(entry.head.key)

    def end_section(self) -> None:
        """A standard name that was borrowed for something else has its own meaning back."""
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
        """Follow a definition, and say whether that changes anything."""
        before = self.options(topic)
        aside = in_passing and topic in self.meanings
        kept = before if aside or CONVENTIONS[topic].coexist else ()
        self.meanings[topic] = tuple(dict.fromkeys([*kept, meaning]))
        if (topic, meaning) == ("SSE", "the residual sum of squares"):  # the mean squares follow
            self.meanings.setdefault("MSR", ("the explained mean square",))
            self.meanings.setdefault("MSE", ("SSres/(n − p)", "SSres/n"))
        return self.meanings[topic] != before
