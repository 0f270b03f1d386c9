"""The hypotheses that define a name which the model does not have."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from symreg.errors import LimitError, SymregError
from symreg.kernel.terms import UNIT, Element, Index, Moment, Named, Symbol, Term, substitute
from symreg.names import calls, functions
from symreg.names.definitions import Definition, Definitions, Head, Key, key_of, named
from symreg.names.resolver import ANY, Function, Layer, Resolver, Variable
from symreg.notation.errors import showing
from symreg.notation.identifiers import Identifier, barred, identifier, scripts
from symreg.notation.reader import Application, unindexed
from symreg.notation.syntax import MAX_NESTING, Node


class NoDefinition(Exception):
    """An equation has turned out to be an ordinary hypothesis."""

    def __init__(self, key: Key) -> None:
        self.key = key


@dataclass(frozen=True)
class DefiningHypothesis(Definition):
    body: Node
    source: str
    place: int  # among the hypotheses


def defining(
    sources: Sequence[object], trees: Sequence[Node], varied: Collection[Key], names: Resolver
) -> dict[Key, DefiningHypothesis]:
    """The first equation for each new name.

    Plain letters come first, so that a cycle is broken at one: it can stand undefined.
    """
    found: dict[Key, DefiningHypothesis] = {}
    for place, (source, tree) in enumerate(zip(sources, trees, strict=True)):
        if isinstance(source, str) and tree.kind == "chain" and tree.parts[1].text == "=":
            left, _, body = tree.parts[:3]
            name = identifier(left) or _mean(left)
            is_number = not any(node.kind in ("word", "text") for node in body.walk())
            if name and not is_number and Head(name).key not in varied and _is_new(name, names):
                found.setdefault(
                    Head(name).key, DefiningHypothesis(Head(name), body, source, place)
                )
    return dict(sorted(found.items(), key=lambda row: bool(row[0].accent or row[0].base[1:])))


def _mean(node: Node) -> Identifier | None:
    """ȳ₁ as a name."""
    name = barred(node)
    return name and name._replace(sub=name.sub or scripts(node).get("sub"))


def _is_new(name: Identifier, names: Resolver) -> bool:
    """a² = b leaves the sign of a open, but s₁² and R₁² are names."""
    if name.power and (name.power.text != "2" or not (name.accent or names.is_word(name.base))):
        return False
    is_own_variance = (name.base, name.accent) == ("σ", "") and Head(name).position
    if is_own_variance or names.function(name, None):
        return False
    try:
        term = replace(names, draws=set()).read(name.node)
    except SymregError:
        return True
    if name.base in ("R", "s") and name.label in ("r", "ur"):  # restricted and unrestricted
        return "r" not in names.roles.sequences
    term = term.children[0] if name.power and not isinstance(term, Named) else term
    is_letter = isinstance(term, Symbol) or (
        isinstance(term, Element) and term.position in (UNIT, Index(Head(name).position))
    )
    is_starred_variable = name.tag == "*" and isinstance(term, Element)
    return is_letter and (is_starred_variable or not _standard(name, names))


def _standard(name: Identifier, names: Resolver) -> Term | None:
    with suppress(SymregError):
        return replace(names, draws=set()).look_up(name)
    return None


@dataclass
class NewNames(Definitions[DefiningHypothesis]):
    """Each is read once, as a part of its own hypothesis, and none hides a name of the model."""

    beneath: tuple[Layer, ...] = ()
    resolvers: Sequence[Resolver] = ()  # one for each hypothesis
    _named: dict[Key, Term] = field(default_factory=dict)

    def layer(self) -> Layer:
        layer = super().layer()
        variables = {
            key.base + ANY: Variable(self._meaning, partial(self._is_variable, key.base))
            for key in self.entries
            if not key.accent
        }
        mean = Function(self._mean, calls.is_called, takes_subscript=True)
        return replace(layer, values={**layer.values, **variables}, functions={"mean": mean})

    def find(self, name: Identifier, kind: str) -> DefiningHypothesis | None:
        return self.entries.get(key_of(name, kind))

    def value(self, entry: DefiningHypothesis, depth: int = 0) -> Term:
        key = entry.head.key
        if key in self._expanding:
            raise NoDefinition(key)
        if key not in self._named:
            own = self.resolvers[entry.place]
            self._expanding.add(key)
            with showing(entry.source):
                value = own.within(own.scope._replace(depth=depth)).read(entry.body)
            self._expanding.remove(key)
            self._named[key] = _abbreviation(entry.head, value)
        return self._named[key]

    def _is_variable(self, letter: str, names: Resolver) -> bool:
        sequence = self.entries.get(Key(letter, "", "", "", "sequence"))
        value = self._named.get(Key(letter, "", "", "", "value"))
        if not (sequence or (value and unindexed(value))):
            return False
        bare = Identifier(Node("word", letter, (), 0, 0), letter)
        return not _standard(bare, replace(names, layers=self.beneath))

    def _meaning(self, name: Identifier, names: Resolver) -> Term | None:
        if entry := self.find(name, "value"):
            return self.value(entry, names.scope.depth)
        _, index = name.numbered()
        position = names.position(index) if index else UNIT
        key = key_of(name, "sequence")
        entry = self.entries.get(key) or self.entries.get(key._replace(kind="value"))
        if position is None or entry is None:
            return None
        is_averaged = name.is_bare and names.scope.averaging
        if not is_averaged and _standard(name, replace(names, layers=self.beneath)):
            return None  # tᵢ leaves t its meaning
        if not entry.head.position and entry.head.key in self._expanding:
            return None  # c = Σcᵢ
        term = self.value(entry, names.scope.depth)
        if unindexed(term):
            return term[position]
        return term if name.label == entry.head.name.label else None

    def _mean(self, call: Application, names: Resolver) -> Term:
        name = identifier(call.argument)
        if name and not (name.accent or name.power or (name.sub and call.sub)):
            mean = name._replace(accent="bar", sub=name.sub or call.sub)
            if mean.sub and (term := self._meaning(mean, names)):
                return term
        return functions.mean(call, names)


def _abbreviation(head: Head, value: Term) -> Term:
    """The value under its name. A sequence is unindexed, as the model's own variables are."""
    index, key = Index(head.position), head.key
    if head.position in ("k", "t") and index not in value.free:  # the label of nₜ, the treated
        key = key._replace(label=head.name.label)
        args: tuple[Term, ...] = ()
    elif head.position:
        if UNIT in value.free:
            raise head.name.node.error("give every variable in this definition its index")
        value, args = substitute(_given_regressors(value, index), {index: UNIT}), (UNIT,)
    else:
        args = (UNIT,) if unindexed(value) else ()
    if not value.free <= {UNIT}:
        raise NoDefinition(head.key)
    if value.height > MAX_NESTING:
        raise LimitError(f"definitions inside each other are limited to {MAX_NESTING} levels")
    return named(key, bool(head.name.power), value, args)


def _given_regressors(term: Term, index: Index) -> Term:
    """E[yᵢ] is E[y | x] at i. Without the condition it would become the population's mean."""

    @cache
    def change(part: Term) -> Term:
        if index not in part.free:
            return part
        inner = part.map(change)
        return replace(inner, conditional=True) if isinstance(inner, Moment) else inner

    return change(term)
