"""One author's notation: their letters for the coefficients, and their own definitions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from symreg.kernel.terms import (
    PI,
    UNIT,
    Call,
    Derivative,
    Element,
    Index,
    Moment,
    N,
    Name,
    Named,
    Operator,
    Pow,
    Relation,
    Symbol,
    Term,
    substitute,
    walk,
)
from symreg.model.operators import sequences
from symreg.model.regression import SIGMA
from symreg.model.statistics import sqrt
from symreg.model.vocabulary import root_of
from symreg.notation.errors import CoefficientError, NotationError
from symreg.notation.names import Mention, mention, spell, stem
from symreg.notation.printer import is_name
from symreg.notation.syntax import Node
from symreg.notes.conventions import Conventions
from symreg.notes.glossary import AT_ESTIMATES, CONVENTIONS, Entry, Glossary, Key, arguments
from symreg.notes.schemes import Scheme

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
        for part in walk(claim.left, claim.right):
            operands = part.operands if isinstance(part, Moment) else ()
            if letters := {
                x
                for x in self.unbound(*operands)
                if x[0].isupper()
                or not sequences(*operands) & {each.name for each in self.columns.values()}
            }:
                raise NotationError(f"{min(letters)} may be a random variable", 0, 0)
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

    def name(self, name: Mention) -> Term:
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

    def coefficient(self, name: Mention) -> Term | None:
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

    def function(self, name: Mention, following: Node | None) -> str | None:
        if following is None or (stem(following).kind, stem(following).text) != ("group", "("):
            return super().function(name, following)
        if self._entry(Key(name.base, name.accent, "()", name.tag)):
            return "defined"
        if kind := super().function(name, following):
            return kind
        inside = stem(following).parts[0]
        lone = inside.kind in ("list", "given") or mention(inside) is not None
        variable = self.variable(name.base, name.accent) is not None
        lettered = name.base in _FUNCTION_LETTERS or (name.base.isupper() and len(name.base) == 1)
        own = self._entry(Key(name.base, name.accent, "i" if name.sub else "", name.tag))
        if (
            (lettered and not (name.sub or name.power or variable or own) and name.base != "N")
            or (
                lone
                and not (name.sub or name.power)
                and (len(name.base) > 1 or name.accent or name.base == "N")
            )
            or (name.base in "fgpFP" and name.sub and not own)
        ):
            raise name.node.error(
                f"{name.base}(...) is a function that the document does not define"
            )
        return None

    def apply(self, kind: str, function: Mention, argument: Node) -> Term:
        if kind != "defined":
            return super().apply(kind, function, argument)
        key = Key(function.base, function.accent, "()", function.tag)
        value, given = self._value(key, function), arguments(argument)
        with self._inside(key):
            parameters = [self.term(each) for each in self.glossary.entries[key].head.parameters]
        if len(parameters) != len(given):
            raise argument.error(f"{function.base} was defined with other arguments")
        changes = dict(zip(parameters, map(self.term, given), strict=True))
        for old, new in list(changes.items()):
            if isinstance(old, Pow) and old != new:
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

    def _entry(self, key: Key) -> Entry | None:
        return None if key in self._expanding else self.glossary.entries.get(key)

    def _defined(self, name: Mention) -> Term | None:
        plain = Key(name.base, name.accent, name.label, name.tag)
        if self._entry(plain) and plain.label != "i":
            return self._value(plain, name)
        if entry := self._entry(plain._replace(label="i")):
            if (position := self.position(name.sub) if name.sub else UNIT) is not None:
                value = self._value(entry.head.key, name)
                return substitute(value, {Index(entry.head.name.label): position})
        call = plain._replace(label="()")
        if (
            not name.sub
            and self._entry(call)
            and (len(name.base) == 1 or not super().is_word(name.base))
        ):
            return self._value(call, name)
        return None

    def _value(self, key: Key, name: Mention) -> Term:
        """A definition is read where it is used, so it follows the reading's model and choices."""
        entry = self.used[key] = self.glossary.entries[key]
        if entry.body is None:
            raise name.node.error(f"the definition of {spell(name.node)} could not be read")
        if key not in self._values:
            try:
                with self._inside(key):
                    value = self.term(entry.body)
            except NotationError:
                raise name.node.error(
                    f"the definition of {spell(name.node)} could not be read"
                ) from None
            args = (Index(entry.head.name.label),) if key.label == "i" else ()
            label = "" if key.label in ("i", "()") else key.label
            written = Name(key.base, key.accent, label, "2" if entry.head.name.power else key.tag)  # type: ignore[arg-type]
            named = Named(written, Call("exp", value) if entry.head.logged else value, args)
            self._values[key] = root_of(named) if entry.head.name.power else named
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
