"""Units as products of powers, with unknowns that the equations between them determine."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count

from symreg.notation.characters import SUPERSCRIPTS

Base = str | int  # the unit of a variable, which is free to choose, or an unknown
_UNKNOWNS = count()


@dataclass(frozen=True)
class Unit:
    powers: Mapping[Base, Fraction] = field(default_factory=dict)

    @classmethod
    def of(cls, base: Base) -> "Unit":
        return cls({base: Fraction(1)})

    @classmethod
    def unknown(cls) -> "Unit":
        return cls.of(next(_UNKNOWNS))

    @property
    def unknowns(self) -> list[int]:
        return [base for base in self.powers if isinstance(base, int)]

    def __mul__(self, other: "Unit") -> "Unit":
        bases = {**self.powers, **other.powers}
        sums = ((x, self.powers.get(x, 0) + other.powers.get(x, Fraction(0))) for x in bases)
        return Unit({base: power for base, power in sums if power})

    def __pow__(self, exponent: Fraction | int) -> "Unit":
        return Unit({base: power * exponent for base, power in self.powers.items() if exponent})

    def __truediv__(self, other: "Unit") -> "Unit":
        return self * other**-1

    def __str__(self) -> str:
        def raised(base: Base, power: Fraction) -> str:
            if power.denominator > 1:
                return f"{base}^({power})"
            digits = str(power).replace("-", "−") if power != 1 else ""
            return f"{base}{''.join(SUPERSCRIPTS[each] for each in digits)}"

        ordered = sorted(self.powers.items(), key=lambda pair: -pair[1])
        return " ".join(raised(*pair) for pair in ordered) or "1"


PURE = Unit()


@dataclass
class UnitEquations:
    """Solved for their unknowns, by elimination."""

    solutions: dict[int, Unit] = field(default_factory=dict)

    def solved(self, unit: Unit) -> Unit:
        while known := [each for each in unit.unknowns if each in self.solutions]:
            unit *= (self.solutions[known[0]] / Unit.of(known[0])) ** unit.powers[known[0]]
        return unit

    def equate(self, first: Unit, second: Unit) -> bool:
        """False if that would tie the units of the variables."""
        ratio = self.solved(first / second)
        if not ratio.unknowns:
            return ratio == PURE
        newest = max(ratio.unknowns)
        self.solutions[newest] = Unit.of(newest) / ratio ** (1 / ratio.powers[newest])
        return True
