"""The layer of an author's definitions: Q = ..., cᵢ = ..., τ² = ..., S(a, b) = ..."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, NamedTuple, TypeVar, cast

from symreg.kernel.terms import UNIT, Call, Index, Name, Named, Pow, Term, substitute, walk
from symreg.model.estimators import Estimator
from symreg.model.statistics import sqrt
from symreg.names.quantities import root_of
from symreg.names.resolver import ANY, Function, Layer, Resolver
from symreg.notation.characters import ACCENTS
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.reader import Application
from symreg.notation.syntax import Node, join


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
        kind = "function" if self.parameters else "sequence" if self.position else "value"
        return key_of(self.name, kind)


def key_of(name: Identifier, kind: str) -> Key:
    label = name.numbered()[0] if kind == "sequence" else name.label
    return Key(name.base, name.accent, label, name.tag, kind)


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
    parameters = _arguments(rest[0].parts[0])
    return Head(name, parameters, logged) if all(map(identifier, parameters)) else None


def _arguments(inside: Node) -> tuple[Node, ...]:
    """Those of a call, less the data in L(β | y)."""
    return inside.each("given")[0].each("list")


@dataclass(frozen=True)
class Definition:
    head: Head
    body: Node | None  # None where it cannot be read


Defined = TypeVar("Defined", bound=Definition)


@dataclass
class Definitions(Generic[Defined]):
    """A definition is read where it is used, so their order does not matter.

    Within its own definition a symbol has the meaning that the layers beneath give it.
    """

    entries: Mapping[Key, Defined]
    used: dict[Key, Defined] = field(default_factory=dict)
    _values: dict[tuple[Key, Estimator], tuple[Term, list[Term]]] = field(default_factory=dict)
    _expanding: set[Key] = field(default_factory=set)

    def layer(self) -> Layer:
        values = (key.base + ACCENTS.get(key.accent, "") + ANY for key in self.entries)
        functions = (key.base for key in self.entries if key.kind == "function")
        return Layer(
            dict.fromkeys(values, self._meaning),
            dict.fromkeys(functions, Function(self._apply, self._is_called)),
            frozenset(key.base for key in self.entries),
        )

    def find(self, name: Identifier, kind: str) -> Defined | None:
        key = key_of(name, kind)
        return None if key in self._expanding else self.entries.get(key)

    def _meaning(self, name: Identifier, names: Resolver) -> Term | None:
        if entry := self.find(name, "value"):
            return self._expand(entry, name, names)[0]
        _, index = name.numbered()
        # A bare c is the whole sequence cᵢ, but σ stays a constant beside σᵢ.
        position = names.position(index) if index else None if name.base == "σ" else UNIT
        if position and (entry := self.find(name, "sequence")):
            value, _ = self._expand(entry, name, names)
            return substitute(value, {Index(entry.head.position): position})
        if entry := self.find(name, "function"):  # Q for Q(a, b), but SSE is not SSE(a, b)
            beneath = (layer for layer in names.layers[1:] if len(name.base) > 1)
            if not any(layer.has_word(name.base) for layer in beneath):
                return self._expand(entry, name, names)[0]
        return None

    def _is_called(self, name: Identifier, following: Node | None, names: Resolver) -> bool:
        group = stem(following) if following else None
        has_brackets = group is not None and (group.kind, group.text) == ("group", "(")
        return has_brackets and self.find(name, "function") is not None

    def _apply(self, call: Application, names: Resolver) -> Term:
        entry = self.entries[key_of(call.function, "function")]
        value, parameters = self._expand(entry, call.function, names)
        arguments = _arguments(call.argument)
        if len(parameters) != len(arguments):
            raise call.argument.error(f"{call.function.base} was defined with other arguments")
        values = tuple(map(names.read, arguments))
        changes = dict(zip(parameters, values, strict=True))
        for old, new in list(changes.items()):
            if old != new and not _is_written_in(value, old):
                raise call.argument.error(
                    f"{call.function.base} is not defined for other arguments"
                )
            if isinstance(old, Pow) and old != new:  # a function of σ² may be written with σ
                changes[old.base] = sqrt(new)
        called = substitute(value, changes)
        return replace(called, args=values, form="call") if isinstance(called, Named) else called

    def _expand(self, entry: Defined, name: Identifier, names: Resolver) -> tuple[Term, list[Term]]:
        """The value and the parameters."""
        key = entry.head.key
        self.used[key] = entry
        if (key, names.fit) not in self._values and entry.body:
            self._expanding.add(key)
            try:
                with suppress(NotationError):
                    self._values[key, names.fit] = _read(entry.head, entry.body, names)
            finally:
                self._expanding.remove(key)
        if (key, names.fit) not in self._values:
            raise name.node.error(f"the definition of {name.base} could not be read")
        return self._values[key, names.fit]


def _is_written_in(function: Term, parameter: Term) -> bool:
    """The x of T(x) = Σxᵢ is not, and so nothing can be put in its place."""
    letter = parameter.base if isinstance(parameter, Pow) else parameter
    return letter in walk(*function.children, stop=Named if letter.free else ())


def _read(head: Head, body: Node, outer: Resolver) -> tuple[Term, list[Term]]:
    (names,) = outer.for_formulas([join("list", [head.name.node, body])])
    value = Call("exp", names.read(body)) if head.logged else names.read(body)
    args = (Index(head.position),) if head.position else ()
    parameters = list(map(names.read, head.parameters))
    return named(head.key, bool(head.name.power), value, args), parameters


def named(key: Key, is_square: bool, value: Term, args: tuple[Term, ...]) -> Named:
    """A value under its name. Where the square was defined, the name is its root."""
    written = Name(key.base, cast(Any, key.accent), key.label, "2" if is_square else key.tag)
    return root_of(Named(written, value, args)) if is_square else Named(written, value, args)
