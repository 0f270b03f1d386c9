"""Whether two terms are equal by school algebra, told from their values at random atoms.

This only steers the search and chooses the reasons. The kernel proves every step afterwards.
"""

import math
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from symreg.derivations.planner.atoms import ARITHMETIC, is_centred_sum, visible
from symreg.kernel import terms as t

POINTS = 10  # at about half of them a root is undefined, and some must be left for three roots
_NOISE = 1e-10  # what rounding leaves of a sum that cancels, relative to its largest term


class Fingerprint(NamedTuple):
    """Roots and logarithms are taken of magnitudes, at points that are then marked `undefined`."""

    values: tuple[float, ...]
    undefined: frozenset[int]
    key: str


class Fingerprints:
    """Each atom is an independent number, which is `positive` or has either sign."""

    def __init__(self, positive: Callable[[t.Term], bool]) -> None:
        self._positive, self._random = positive, random.Random(0)
        self._known: dict[t.Term, Fingerprint] = {}
        self._seen: dict[int, tuple[t.Term, Fingerprint]] = {}
        self._atoms: dict[tuple[object, ...], Fingerprint] = {}

    def key(self, term: t.Term) -> str:
        """The same for terms that differ only by algebra, or in the letter of a bound index."""
        return self._of(term).key

    def agree(self, first: t.Term, second: t.Term) -> bool:
        """Whether they are equal wherever both are defined."""
        a, b = self._of(first), self._of(second)
        points = [k for k in range(POINTS) if k not in a.undefined and k not in b.undefined]
        return bool(points) and all(math.isclose(a.values[k], b.values[k]) for k in points)

    def ratio(self, first: t.Term, second: t.Term) -> float | None:
        """The number by which the first is a multiple of the second, if there is one."""
        pairs = zip(self._of(first).values, self._of(second).values, strict=True)
        ratios = [a / b if b else math.nan for a, b in pairs]
        return ratios[0] if all(math.isclose(each, ratios[0]) for each in ratios) else None

    def sign(self, term: t.Term) -> int:
        """1 or −1 if it has that sign at every point, and else 0."""
        values = self._of(term).values
        return (min(values) > 0) - (max(values) < 0)

    def _of(self, term: t.Term) -> Fingerprint:
        if seen := self._seen.get(id(term)):  # equal names are slow to compare
            return seen[1]
        if (found := self._known.get(term)) is None:
            compute = self._arithmetic if isinstance(term, ARITHMETIC) else self._atom
            found = self._known[term] = compute(term)
        self._seen[id(term)] = term, found
        return found

    def _arithmetic(self, term: t.Term) -> Fingerprint:
        if isinstance(term, t.Number):
            return _fingerprint([float(term.value)] * POINTS)
        parts = list(map(self._of, term.children))
        undefined = set().union(*[part.undefined for part in parts])
        values = []
        for point, arguments in enumerate(zip(*[part.values for part in parts], strict=True)):
            try:
                value, is_defined = _apply(term, arguments)
            except (ArithmeticError, ValueError):
                value, is_defined = self._random.random(), False
            values.append(value)
            if not is_defined:
                undefined.add(point)
        return _fingerprint(values, frozenset(undefined))

    def _atom(self, atom: t.Term) -> Fingerprint:
        if (identity := self._identity(atom)) not in self._atoms:
            # So that n − 2, 1 − R² and S_xx S_yy − S_xy² are positive, as they are in a sample.
            signs = (1,) if self._positive(atom) else (1, -1)
            low, high = (12, 20) if atom == t.N else (0.15, 0.5) if -1 in signs else (0.5, 0.95)
            draws = [self._random.uniform(low, high) for _ in range(POINTS)]
            signed = [draw * self._random.choice(signs) for draw in draws[1:]]
            self._atoms[identity] = _fingerprint([draws[0], *signed])
        return self._atoms[identity]

    def _identity(self, atom: t.Term) -> tuple[object, ...]:
        key = self.key
        match atom:
            case t.Fold(index, body, lower, upper, skip):
                depth = sum(isinstance(part, t.Fold) for part in visible(body))
                summand = t.substitute(body, {index: t.Index(f"#{depth}")})
                return type(atom), key(summand), key(lower), key(upper), skip and key(skip)
            case t.Moment("Var" | "Cov", pair, conditional):
                return "Cov", frozenset(map(key, pair)), conditional
            case t.KroneckerDelta(a, b) | t.Named(value=t.KroneckerDelta(a, b)):
                return "δ", frozenset({key(a), key(b)})
            case t.Named(name, _, args, form, gloss):
                keys = sorted(map(key, args)) if is_centred_sum(atom) else map(key, args)
                return name, form, gloss, *keys, *atom.fields[5:]
        if isinstance(atom, t.Moment):
            return atom.kind, key(atom.operands[0]), atom.conditional
        return type(atom), *(key(f) if isinstance(f, t.Term) else f for f in atom.fields)


def _fingerprint(values: Sequence[float], undefined: frozenset[int] = frozenset()) -> Fingerprint:
    return Fingerprint(tuple(values), undefined, "%.6e" * POINTS % tuple(v + 0.0 for v in values))


def _apply(term: t.Term, arguments: Sequence[float]) -> tuple[float, bool]:
    """The value of an operation, and whether it is defined."""
    first, last = arguments[0], arguments[-1]
    match term:
        case t.Add():
            total = sum(arguments)
            return total if abs(total) > _NOISE * max(map(abs, arguments)) else 0.0, True
        case t.Mul():
            return math.prod(arguments), True
        case t.Neg():
            return -first, True
        case t.Div():
            return first / last, True
        case t.Pow() if last.is_integer():
            return first**last, True
        case t.Pow():
            return abs(first) ** last, first >= 0
        case t.Call("sqrt"):
            return math.sqrt(abs(first)), first >= 0
        case t.Call("ln"):
            return math.log(abs(first)), first > 0
        case t.Call("exp"):
            return math.exp(first), True
    return abs(first), True
