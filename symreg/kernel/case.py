"""One case of a proof: what is known in it, and the atoms that it simplifies."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, dataclass_transform

from symreg.kernel.ring import RationalFunction, Ring
from symreg.kernel.terms import Name

Moves = Mapping[int, RationalFunction]  # index variables, and the positions to put in their places


@dataclass_transform(frozen_default=True)
def atom(cls: type) -> Any:
    return dataclass(frozen=True)(cls)


class Atom:
    """A quantity that the ring treats as one variable, such as n, xᵢ, Σxᵢ² or a root.

    Proofs are sound whatever ties the atoms together, since an identity between independent
    variables holds for dependent ones too. Each kind only adds the ties that it knows.
    """

    __match_args__: ClassVar[tuple[str, ...]] = ()
    sign: ClassVar[Literal["any", "nonnegative", "positive"]] = "any"

    @property
    def fields(self) -> list[Any]:
        return [getattr(self, name) for name in self.__match_args__]

    def depends(self) -> frozenset[int]:
        return frozenset().union(
            *[f.depends for f in self.fields if isinstance(f, RationalFunction)]
        )

    def value(self, case: Case) -> RationalFunction:
        """The simplest form of this quantity."""
        return case.variable(self)

    def remake(self, case: Case, moves: Moves, afresh: bool) -> RationalFunction:
        moved = (
            case.move(f, moves, afresh) if isinstance(f, RationalFunction) else f
            for f in self.fields
        )
        return type(self)(*moved).value(case)


class Squarable(Atom):
    """An atom whose square has a simpler form."""

    def square(self, case: Case) -> RationalFunction:
        raise NotImplementedError


@atom
class Constant(Atom):
    name: Name


@atom
class PositiveConstant(Constant):
    sign = "positive"


@dataclass(frozen=True, eq=False)
class Certificate:
    """How to derive a bound: the name of a rule in `signs`, and what to apply it to."""

    rule: str
    premises: tuple[Any, ...]  # of Certificate
    values: tuple[RationalFunction, ...]


@dataclass(frozen=True)
class Bound:
    """value ≥ 0, or value > 0 if strict."""

    value: RationalFunction
    strict: bool
    certificate: Certificate | None = field(default=None, compare=False)


Certify = Callable[["Case", RationalFunction], Bound | None]


class Case:
    """Facts that mention a bound index hold over the whole range of that index."""

    def __init__(self, ring: Ring, certify: Certify) -> None:
        self.ring, self.certify = ring, certify
        self.size = ring.variables[ring.number(PositiveConstant(Name("n")))]
        self.least_size = 1
        self.bounds: list[Bound] = []
        self.nonzero: list[RationalFunction] = []
        # Equations in force: solved for a variable, solved for a whole sequence, or neither.
        self.solved: dict[int, RationalFunction] = {}
        self.sequences: dict[
            tuple[Name, bool], tuple[int, RationalFunction]
        ] = {}  # True: population
        self.moduli: list[RationalFunction] = []
        self.memo: dict[Any, Any] = {}

    def adopt(
        self, other: Case, copy: Callable[[RationalFunction], RationalFunction] = lambda same: same
    ) -> None:
        """Know just what another case knows."""
        self.least_size = other.least_size
        self.bounds = [Bound(copy(bound.value), bound.strict) for bound in other.bounds]
        self.nonzero, self.moduli = list(map(copy, other.nonzero)), list(map(copy, other.moduli))
        self.solved = {variable: copy(value) for variable, value in other.solved.items()}
        self.sequences = {key: (i, copy(value)) for key, (i, value) in other.sequences.items()}

    @property
    def has_equations(self) -> bool:
        return bool(self.solved or self.sequences or self.moduli)

    def variable(self, atom: Atom) -> RationalFunction:
        number = self.ring.number(atom)
        if number in self.solved:
            return self.refresh(self.solved[number])
        return self.ring.variables[number]

    def move(self, ratio: RationalFunction, moves: Moves, afresh: bool = False) -> RationalFunction:
        """With positions in the place of indices; `afresh` also remakes the other atoms."""
        ring, values = self.ring, {}
        for v in ratio.variables:
            if v in moves:
                values[v] = moves[v]
            elif afresh or not ring.depends[v].isdisjoint(moves):
                key = (v, afresh, *(item for item in moves.items() if item[0] in ring.depends[v]))
                if key not in self.memo:
                    self.memo[key] = ring.atoms[v].remake(self, moves, afresh)
                if self.memo[key] is not ring.variables[v]:
                    values[v] = self.memo[key]
        return ratio.substitute(values)

    def refresh(self, ratio: RationalFunction) -> RationalFunction:
        """Simplified by all that this case knows."""
        return self.move(ratio, {}, afresh=True)

    def is_nonzero(self, ratio: RationalFunction, *also: RationalFunction) -> bool:
        """Whether each factor of the numerator divides one of `also`, or what cannot vanish."""
        ring, rest, variables = self.ring, ratio.num, set(ratio.variables)
        known = [ring.variables[v] for v in variables if ring.atoms[v].sign == "positive"]
        known += [*also, *self.nonzero, *(bound.value for bound in self.bounds if bound.strict)]
        for fact in (fact for fact in known if fact and not variables.isdisjoint(fact.variables)):
            for factor in (fact.num, fact.den):
                while not rest.is_constant() and (less := ring.cancel(rest, factor)[0]) is not rest:
                    rest = less
        return bool(rest) and rest.is_constant()

    def bound(self, ratio: RationalFunction) -> Bound | None:
        """A proof that `ratio` ≥ 0, if the search finds one."""
        if (known := self.memo.get(("bound", ratio))) and known.strict:
            return known
        key = ("bound", ratio, len(self.bounds), len(self.nonzero))
        if key not in self.memo:
            self.memo[key] = None  # a search that comes back to its own goal fails there
            found = self.certify(self, ratio)
            if found and found.value == ratio:
                self.memo[key] = self.memo["bound", ratio] = found
        return self.memo[key]

    def is_positive(self, ratio: RationalFunction) -> bool:
        return (bound := self.bound(ratio)) is not None and bound.strict
