"""The one resolver: it asks layers of tables, in turn, what a name means.

A name that no layer knows is a free letter: a constant or, with an index, a sequence.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import NamedTuple, TypeVar
from unicodedata import normalize

from symreg.kernel.terms import (
    UNIT,
    ZERO,
    Call,
    Element,
    Index,
    Moment,
    N,
    Name,
    Pow,
    Symbol,
    Term,
    as_term,
)
from symreg.model.estimators import Estimator
from symreg.model.regression import Regression
from symreg.names.roles import DRAWN, SIZES, Roles, find_roles, shared
from symreg.notation.characters import ACCENTS
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import Identifier
from symreg.notation.limits import INDICES, whole_number
from symreg.notation.reader import Application, Scope, expression, raised
from symreg.notation.syntax import Node

ANY = "…"
Meaning = Callable[[Identifier, "Resolver"], Term | None]  # None leaves the name to the next entry
Row = TypeVar("Row")


@dataclass(frozen=True)
class Variable:
    """A meaning that has a value at each observation, as x and ε̂ have, if it `exists`."""

    meaning: Meaning
    exists: Callable[["Resolver"], bool] = lambda names: True

    def __call__(self, name: Identifier, names: "Resolver") -> Term | None:
        return self.meaning(name, names)


class Function(NamedTuple):
    """`is_called` says whether a name is this function, in front of what follows it.

    `encloses_power` says whether a power on the brackets is part of the argument.
    """

    apply: Callable[[Application, "Resolver"], Term]
    is_called: Callable[[Identifier, Node | None, "Resolver"], bool]
    encloses_power: Callable[[Application, "Resolver"], bool] | None = None
    takes_subscript: bool = False


@dataclass(frozen=True)
class Layer:
    """Tables of values and of functions.

    A value's key is the name as it is spelt, such as "σ̂" or "SS_res". A key that ends in `ANY`,
    such as "S…", matches that name with any scripts or none. A function's key is its letters,
    and `ANY` alone is for a name that no other function takes. `respell` turns a name into
    its key, and `more_words` are runs of letters that only start a name.
    """

    values: Mapping[str, Meaning]
    functions: Mapping[str, Function] = field(default_factory=dict)
    more_words: frozenset[str] = frozenset()
    respell: Callable[[str], str] = str

    @cached_property
    def words(self) -> frozenset[str]:
        stems = (key[:-1] if key.endswith(ANY) else key.partition("_")[0] for key in self.values)
        return self.more_words.union(stems, self.functions)

    def has_word(self, word: str) -> bool:
        return self.respell(word) in self.words


def table(rows: Mapping[str, Row]) -> dict[str, Row]:
    """A table from rows whose keys list each spelling, with spaces between."""
    return {key: row for keys, row in rows.items() for key in _spellings(keys)}


@cache
def _spellings(keys: str) -> list[str]:
    return normalize("NFD", keys).split()  # ŷ as y and a hat


@dataclass
class Record:
    """What the formulas that are read together have said so far."""

    checks_conditions: bool = True  # whether a condition must be on the model's own regressors
    is_restated: bool = False  # whether a hypothesis may change the true equation
    conditions: set[frozenset[Name]] = field(default_factory=set)
    fits: dict[str, Estimator] = field(default_factory=dict)  # other regressions, by their labels


@dataclass(slots=True)
class Resolver:
    """The meanings of names at one place in a formula.

    The variables and the errors are those of the `regression`. Estimates, residuals and sums of
    squares are those of `fit`, which is the same unless `about` has chosen another.
    Lecture notes are read as `informal`: there any two small letters are a product, and a sum up
    to m is over another sample.
    """

    regression: Regression
    fit: Estimator
    layers: tuple[Layer, ...]  # the first that knows a name has its way
    sizes: frozenset[str] = SIZES  # the letters for the number of observations
    informal: bool = False
    roles: Roles = field(default_factory=Roles)
    scope: Scope = field(default_factory=Scope)
    draws: set[str] = field(default_factory=set)  # the observations outside the sample, so far
    record: Record = field(default_factory=Record)

    # Moving through formulas

    def for_formulas(self, trees: Sequence[Node]) -> list["Resolver"]:
        """A resolver for each formula. They share their letters' roles, but not their indices."""
        found = [find_roles(tree, self.is_word, self.sizes) for tree in trees]
        joint = shared([self.roles, *found])
        scopes = (
            Scope(
                free=frozenset(roles.indices),
                has_unindexed=any(map(self.is_variable, roles.outside_sums)),
                depth=self.scope.depth,
            )
            for roles in found
        )
        return [replace(self, roles=joint, scope=scope) for scope in scopes]

    def within(self, scope: Scope) -> "Resolver":
        lasting = self.regression, self.fit, self.layers, self.sizes, self.informal
        return Resolver(*lasting, self.roles, scope, self.draws, self.record)

    def about(self, fit: Estimator) -> "Resolver":
        """The same names, for the statistics of another estimator."""
        return replace(self, fit=fit)

    def read(self, node: Node) -> Term:
        return expression(node, self)

    # Values

    def value(self, name: Identifier) -> Term:
        if name.power and name.power.text == "0":
            is_point = not name.sub and self.is_variable(name.base)
            if is_point or self.informal or not name.base.isascii():  # x⁰ and β₁⁰ are no powers
                raise name.power.error(
                    "a superscript 0 marks a hypothesised value or a new point: write c, or x_0"
                )
        return self.look_up(name) or self.free_letter(name)

    def look_up(self, name: Identifier) -> Term | None:
        """An index, the sample size, or the meaning that the first layer gives."""
        if not (name.accent or name.tag or name.is_quoted):
            letter = name.base + name.label
            if letter in self.scope.bound:
                if letter not in INDICES and self.is_variable(letter):
                    raise name.node.error(f"{letter} is a variable: sum over an index such as i")
                return Index(letter)
            is_index = letter in ("i", "j") or letter in self.roles.indices
            if (is_index or letter in self.sizes) and not self.is_variable(letter):
                return N if letter in self.sizes else Index(letter)
        marked, script = name.base + ACCENTS.get(name.accent, ""), name.label.lower() + name.tag
        spelt = f"{marked}_{script}" if script else marked
        for layer in self.layers:
            for key in (layer.respell(spelt), marked + ANY):
                if key in layer.values and (term := layer.values[key](name, self)):
                    return term
        return None

    def is_variable(self, letters: str) -> bool:
        entries = (layer.values.get(letters + ANY) for layer in self.layers)
        return any(isinstance(entry, Variable) and entry.exists(self) for entry in entries)

    def free_letter(self, name: Identifier) -> Term:
        """A real constant or, with an index, a fixed real sequence."""
        if name.accent:
            raise name.node.error(f"the model has no quantity with this {name.accent}")
        if len(name.base) > 1 or not name.base.isalpha():
            raise self._unknown(name.node, name.base)
        letter, roles, plain = name.base, self.roles, Name(name.base, sup=name.tag)
        if name.sub is None:
            averaged = self.scope.averaging and letter not in roles.constants
            is_variable = averaged or letter + name.tag in roles.variables
            return Element(plain, UNIT) if is_variable else Symbol(plain)
        number, index = name.numbered()
        position = self.position(index or name.sub)
        if position and (position.free or letter in roles.sequences | roles.variables):
            return Element(plain._replace(sub=number), position)
        short = (part.text for part in name.sub.walk() if part.kind == "word" and not part.text[2:])
        if not (self.scope.bound | {"i", "j"}).isdisjoint("".join(short)):
            raise name.sub.error("a sequence takes one index, such as i or i - 1")
        return Symbol(plain._replace(sub=name.label))

    def position(self, node: Node) -> Term | None:
        """A subscript as one of 1..n, such as i, i − 1, 1 or n. Anything else is a label."""
        position = whole_number(node, self.scope.bound, self.sizes)
        return None if position in (ZERO, N + 1) else position

    def limit(self, node: Node) -> Term:
        known = {"i", "j", *self.scope.bound, *self.sizes}
        if self.informal and node.kind == "word" and node.text not in known:
            return Symbol(Name(node.text))
        limit = whole_number(node, self.scope.bound, self.sizes) or self.read(node)
        if limit == Symbol(Name("T")):
            raise node.error("write n for the number of observations")
        return limit

    # Functions

    def function(
        self, name: Identifier, following: Node | None
    ) -> Callable[[Application], Term] | None:
        for key in (name.base, ANY):
            for layer in self.layers:
                function = layer.functions.get(key)
                if function and function.is_called(name, following, self):
                    return partial(self._apply, function)
        return None

    def operator(self, key: str, application: Application) -> Term:
        layer = next(layer for layer in self.layers if key in layer.functions)
        return self._apply(layer.functions[key], application)

    def _apply(self, function: Function, call: Application) -> Term:
        if call.sub and not function.takes_subscript:
            raise call.sub.error("only a name takes a subscript")
        encloses = function.encloses_power
        if call.brackets and call.power and encloses and encloses(call, self):
            call = Application(call.function, call.brackets)
        value = function.apply(call, self)
        for power in filter(None, (call.function.power, call.power)):
            match raised(value, power, self):
                case Pow(Call("sqrt", Moment("Var") as variance), two) if two == as_term(2):
                    value = variance  # σ²{β̂₁}
                case other:
                    value = other
        return value

    # Runs of letters

    def is_word(self, word: str) -> bool:
        return any(layer.has_word(word) for layer in self.layers)

    def words(self, run: Node) -> Sequence[str]:
        """Letters are a product only where that is plain: xy, nSSR, bx. Never ab or SSX."""
        text, first, rest = run.text, run.text[0], run.text[1:]
        if self.is_word(text):
            return [text]
        is_statistic = rest in ("S", "R") or (len(rest) > 1 and self.is_word(rest))
        if first.islower() and rest[0].isupper() and is_statistic:
            return [first, rest]
        data = [letter == "n" or (letter != "e" and self.is_variable(letter)) for letter in text]
        scaled = all(data[1:]) and (data[0] or (first.islower() and first not in "sr"))
        leads = first == "n" or (data[0] and self.scope.averaging)
        paired = len(text) == 2 and (leads or (self.informal and first.islower()))
        letters = DRAWN | self.roles.variables
        drawn = len(text) == 2 and all(each in letters or self.is_variable(each) for each in text)
        if text.isalpha() and (scaled or paired or (drawn and "e" not in text)):
            return list(text)
        raise self._unknown(run, text)

    def _unknown(self, node: Node, text: str) -> NotationError:
        from difflib import get_close_matches

        if text == "…":
            return node.error(r"dots cannot be read: write a sum with \sum")
        if self.is_word(text):
            return node.error(f"{text} has no meaning with this subscript or superscript")
        known = sorted(word for layer in self.layers for word in layer.words)
        close = get_close_matches(text, known, 1, 0.7) if len(text) > 2 else []
        if close:
            remedy = f"did you mean {close[0]}?"
        elif text[-1].isdecimal():
            remedy = f"write {text[:-1]}_{text[-1]} or {text[:-1]}^{text[-1]}"
        else:
            remedy = "for a product, put spaces between letters"
        return node.error(
            f"{text} is not a name in the model {self.regression.model.formula}: {remedy}"
        )
