"""The side of an equation that may be a symbol being defined, and its entry in the glossary."""

from contextlib import suppress
from functools import cached_property

from symreg.checking.context import Context
from symreg.checking.dialect import Dialect
from symreg.checking.findings import Finding
from symreg.checking.glossary import UNHATTED, Entry
from symreg.checking.moments import averages_fixed
from symreg.errors import SymregError
from symreg.kernel.terms import Call, Element, Pow, Symbol, Term
from symreg.names.calls import is_called
from symreg.names.definitions import head
from symreg.names.standard import FUNCTIONS
from symreg.notation.identifiers import spell
from symreg.notation.syntax import Node

# Standard names that authors also give to other things.
_SHARED = {*"tFrRspkhdeuρμw", "DW", "MSE", "df", "S"}
_ALWAYS_CALLED = (key for key, function in FUNCTIONS.items() if function.is_called is is_called)
_NEVER_FUNCTIONS = {*_ALWAYS_CALLED, *"nNσβxXV", "SS", "MS"}


class DefinitionTarget:
    def __init__(self, side: Node | str, context: Context) -> None:
        self.side, self.context, self.glossary = side, context, context.glossary
        found = head(side) if isinstance(side, Node) else None
        called = (
            found and found.parameters and (found.name.base in _NEVER_FUNCTIONS or found.name.power)
        )
        self.head = None if called else found

    @cached_property
    def _read(self) -> tuple[Term | None, Dialect]:
        for scheme in (self.context.scheme, *self.context.earlier(unread=True)):
            dialect = Dialect(scheme, self.glossary)
            with suppress(SymregError):
                return dialect.term(self.side) if isinstance(self.side, Node) else None, dialect
        return None, dialect

    @property
    def is_readable(self) -> bool:
        return self._read[0] is not None or self.is_new

    @cached_property
    def is_new(self) -> bool:
        """Whether the side is a symbol that has no meaning yet."""
        if self.head is None:
            return False
        name, (term, dialect) = self.head.name, self._read
        if self.head.parameters:
            return term is None or not (self.is_own or len(name.base) > 1)
        if name.base == "σ" and self.head.position:
            return False
        if term is None:
            return not (
                name.base == "β" and name.label in list("0123456789") and name.accent != "tilde"
            )
        bare = term.children[0] if isinstance(term, Pow | Call) else term
        return isinstance(bare, Symbol | Element) and bool(dialect.unbound(bare))

    @property
    def averages_fixed(self) -> bool:
        term, dialect = self._read
        return term is not None and averages_fixed(dialect.regression.setting, term)

    @property
    def is_own(self) -> bool:
        """Whether the document has defined it."""
        return self.head is not None and self.head.key in self.glossary.entries

    @property
    def is_own_function(self) -> bool:
        return bool(self.head and self.is_own and self.head.parameters and not self.head.logged)

    @property
    def body(self) -> Node | None:
        """What the document has defined it as."""
        return self.glossary.entries[self.head.key].body if self.head and self.is_own else None

    def is_deviation(self, body: Node) -> bool:
        """Whether this is xᵢ = Xᵢ − X̄, where small and capital letters part ways."""
        letter = self.head.name.base if self.head and not self.head.name.accent else ""
        written = spell(body)
        return letter in ("x", "y") and letter not in written and f"-{letter.upper()}" in written

    def may_change(self, body: Node) -> bool:
        """Whether the symbol may be given this other meaning."""
        if self.head is None:
            return False
        name, words = self.head.name, {part.text for part in body.walk() if part.kind == "word"}
        if (
            name.base in words
            and name.base not in "rRst"
            and not (name.accent or self.head.parameters)
        ):
            return False
        estimate = name.base == "σ" and bool(name.accent or name.sub)
        own = self.is_own or (name.base, name.label) in self.glossary.trial
        return own or estimate or name.base in _SHARED

    def is_borrowed(self, body: Node) -> bool:
        """Whether another variable on the right would be a new meaning, rather than a slip."""
        return (
            self.may_change(body)
            and self.head is not None
            and self.head.name.base not in ("e", "u", "b", "r")
        )

    @property
    def topics(self) -> frozenset[str]:
        """The conventions that a definition of this name would set."""
        if self.head is None or self.head.parameters or self._read[1].used:
            return frozenset()
        return self.mentions - {"moments", *UNHATTED}

    @property
    def mentions(self) -> frozenset[str]:
        return frozenset(self._read[1].consulted)

    def define(self, body: Node | None) -> Finding:
        assert self.head
        lasting = self.is_new or self.is_own or bool(body and self.is_deviation(body))
        self.glossary.define(Entry(self.head, body, self.context.formulas), lasting)
        name = spell(self.head.name.node)
        return Finding("definition", f"of {name}" if body else f"of {name}, which cannot be read")
