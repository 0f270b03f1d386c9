"""One author's notation: their letters for the coefficients, and their own definitions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

from symreg.checking.conventions import Conventions
from symreg.checking.glossary import AT_ESTIMATES, CONVENTIONS, Entry, Glossary, Key, arguments
from symreg.checking.schemes import Scheme
from symreg.kernel.terms import (
    PI,
    UNIT,
    Call,
    Derivative,
    Element,
    Index,
    N,
    Name,
    Named,
    Operator,
    Pow,
    Relation,
    Symbol,
    Term,
    sequences,
    substitute,
    walk,
)
from symreg.model.regression import SIGMA
from symreg.model.statistics import sqrt
from symreg.names.vocabulary import root_of
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.identifiers import Identifier, identifier, stem
from symreg.notation.printer import is_name
from symreg.notation.syntax import Node

_FUNCTION_LETTERS = set("fghlmpqtφψμℓΦΓ")


class Dialect(Conventions):
    def __init__(
        self,
        scheme: Scheme,
        glossary: Glossary,
        loose: frozenset[str] = frozenset(),
        choices: Mapping[str, str] | None = None,
    ) -> None:
        """For the `loose` topics, every meaning is an option."""
        super().__init__(scheme, self._meanings, choices or {})
        self.glossary, self.loose = glossary, loose
        self.used: dict[Key, Entry] = {}  # the definitions that this reading rests on
        self._expanding: set[Key] = set()
        self._values: dict[Key, Term] = {}

    def _meanings(self, topic: str) -> tuple[str, ...]:
        convention = CONVENTIONS[topic]
        more = (*convention.usual, *convention.rare) if topic in self.loose else ()
        return tuple(dict.fromkeys([*self.glossary.options(topic), *more]))

    def claim(self, left: Node, operator: Operator, right: Node) -> Relation:
        claim = self.settled(lambda: Relation(self.whole(left), operator, self.whole(right)))
        return claim.map(self.with_moments)

    def unbound(self, *terms: Term) -> set[str]:
        """The letters that mean nothing, either in the model or in the document."""
        known = {N.name, PI.name, SIGMA.name, *(each.name for each in self.regression.coefficients)}
        names = {part.name for part in walk(*terms) if isinstance(part, Symbol | Element)} - known
        return {
            name.base + (f"_{name.sub}" if name.sub else "")
            for name in names
            if name.base not in {*self.columns, *self.glossary.constants}
            and (name.base, name.sub) not in self.glossary.trial
        }

    def is_size(self, letter: str) -> bool:
        return letter in self.glossary.sizes

    def limit(self, node: Node) -> Term:
        """A sum up to m is over another sample."""
        other = (
            node.kind == "word"
            and not self.is_size(node.text)
            and node.text not in (*self.bound, "i", "j")
        )
        return Symbol(Name(node.text)) if other else super().limit(node)

    def is_word(self, word: str) -> bool:
        return word in self.glossary.words or super().is_word(word)

    def words(self, run: Node) -> Sequence[str]:
        """A pair of letters is a product, unless it could be an abbreviation."""
        try:
            return super().words(run)
        except NotationError:
            if (
                len(run.text) == 2
                and run.text.isalpha()
                and run.text[0].islower()
                and run.text != "df"
            ):
                return list(run.text)
            raise

    def name(self, name: Identifier) -> Term:
        if (index := self.index(name)) is not None:
            return index
        if self.is_size(name.base) and not (name.sub or name.accent or name.tag):
            return N
        if (defined := self._defined(name)) is not None:
            return defined
        match name.base, name.accent, name.sub, name.tag:
            case "p" | "k" | "K", "", None, "":
                counted = "counts" in self.loose
                return self.count(name.base.lower()) if counted else self.letter(name)
            case "σ", "", None, "" if (meaning := self.choose("σ")) != "free":
                model = self.regression
                return root_of(
                    model.ml_variance if meaning == AT_ESTIMATES else model.error_variance
                )
        return super().name(name)

    def coefficient(self, name: Identifier) -> Term | None:
        model, letter = self.regression, (name.base, name.label)
        if name.tag or name.accent == "tilde":
            return None
        if letter in self.scheme.letters:
            place = self.scheme.letters.index(letter)
            estimated = name.accent or self.choose("coefficients") == AT_ESTIMATES
            return model.estimates[place] if estimated else model.coefficients[place]
        if letter in self.glossary.trial:
            place = self.glossary.trial[letter] - (not model.intercept)
            if 0 <= place < model.p and (
                name.accent or self.choose("trial values") == AT_ESTIMATES
            ):
                return model.estimates[place]
            return Symbol(Name(name.base, sub=name.label)) if not name.accent else None
        if name.base == "β" and re.fullmatch(r"\d?", name.label):
            known_letters = ", ".join(
                f"{base}_{sub}".rstrip("_") for base, sub in self.scheme.letters
            )
            reason = (
                f"β_{name.label}".rstrip("_")
                + f" is not a coefficient of the model, which has {known_letters}"
            )
            kind = CoefficientError if name.label.isdecimal() else NotationError
            raise kind(reason, name.node.start, name.node.end)
        return None

    def function(self, name: Identifier, following: Node | None) -> str | None:
        group = following and stem(following)
        if group is None or (group.kind, group.text) != ("group", "("):
            return super().function(name, following)
        if self._entry(name, "function"):
            return "defined"
        kind = super().function(name, following)
        if kind is None and self._looks_called(name, group.parts[0]):
            raise name.node.error(f"the document does not define the function {name.base}")
        return kind

    def _looks_called(self, name: Identifier, inside: Node) -> bool:
        """f(a + b) and MSE(θ̂) are no products, though MSE(1 − hᵢᵢ) is one."""
        if name.power or self._entry(name, "value") or self._entry(name, "sequence"):
            return False
        if name.sub:
            return name.base in ("f", "g", "p", "F", "P")
        if len(name.base) > 1 or name.accent or self.is_size(name.base):
            return name.base != "n" and (
                inside.kind in ("list", "given") or bool(identifier(inside))
            )
        return (name.base in _FUNCTION_LETTERS or name.base.isupper()) and not self.variable(
            name.base
        )

    def apply(self, kind: str, function: Identifier, argument: Node) -> Term:
        if kind == "defined":
            return self._called(function, argument)
        term = super().apply(kind, function, argument)
        if kind in ("E", "Var", "Cov", "SD", "Corr") and (letters := self.unbound(term)):
            modelled = any(name.base in self.columns for name in sequences(term))
            if strange := [letter for letter in letters if letter[0].isupper() or not modelled]:
                raise argument.error(f"{min(strange)} may be a random variable")
        return term

    def _called(self, function: Identifier, argument: Node) -> Term:
        entry = self._entry(function, "function")
        assert entry
        value, given = self._value(entry, function), arguments(argument)
        with self._inside(entry.head.key):
            parameters = [self.term(each) for each in entry.head.parameters]
        if len(parameters) != len(given):
            raise argument.error(f"{function.base} was defined with other arguments")
        changes = dict(zip(parameters, map(self.term, given), strict=True))
        for old, new in list(changes.items()):
            if isinstance(old, Pow) and old != new:  # a function of σ² may be written with σ
                changes[old.base] = sqrt(new)
        return substitute(value, changes)

    def derivative(self, body: Term, variable: Node) -> Term:
        """The derivative by β₀ of what is written in β̂₀ is the derivative there."""
        term = super().derivative(body, variable)
        assert isinstance(term, Derivative)
        model, parts = self.regression, set(walk(body))
        by = term.variable.base if isinstance(term.variable, Pow) else term.variable
        if by in parts or not isinstance(by, Symbol):
            return term
        places = dict(zip(model.coefficients, range(model.p), strict=True))
        place = places.get(by, self.glossary.trial.get((by.name.base, by.name.sub), model.p))
        if place < model.p and (estimate := model.estimates[place]) in parts:
            return Derivative(body, estimate, tuple(e for e in model.estimates if e != estimate))
        if is_name(body):
            raise variable.error("what is differentiated is not written in this variable")
        return term

    def _entry(self, name: Identifier, kind: str) -> Entry | None:
        label = name.numbered()[0] if kind == "sequence" else name.label
        key = Key(name.base, name.accent, label, name.tag, kind)
        return None if key in self._expanding else self.glossary.entries.get(key)

    def _defined(self, name: Identifier) -> Term | None:
        if name.base not in self.glossary.words:
            return None
        if entry := self._entry(name, "value"):
            return self._value(entry, name)
        _, index = name.numbered()
        if (entry := self._entry(name, "sequence")) and (
            at := self.position(index) if index else UNIT
        ):
            return substitute(self._value(entry, name), {Index(entry.head.position): at})
        if (entry := self._entry(name, "function")) and not super().is_word(name.base):
            return self._value(entry, name)
        return None

    def _value(self, entry: Entry, name: Identifier) -> Term:
        """A definition is read where it is used, so it follows the reading's model and choices."""
        key, head = entry.head.key, entry.head
        self.used[key] = entry
        if key not in self._values and entry.body:
            with suppress(NotationError), self._inside(key):
                value = self.term(entry.body)
                written = Name(
                    key.base, cast(Any, key.accent), key.label, "2" if head.name.power else key.tag
                )
                args = (Index(head.position),) if head.position else ()
                named = Named(written, Call("exp", value) if head.logged else value, args)
                self._values[key] = root_of(named) if head.name.power else named
        if key not in self._values:
            raise name.node.error(f"the definition of {name.base} could not be read")
        return self._values[key]

    @contextmanager
    def _inside(self, key: Key) -> Iterator[None]:
        """Within its own definition a symbol has its earlier, standard meaning."""
        outside = self.bound, self.averaging
        self._expanding.add(key)
        self.bound, self.averaging = [], False
        try:
            yield
        finally:
            self._expanding.remove(key)
            self.bound, self.averaging = outside
