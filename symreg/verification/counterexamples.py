"""A counterexample, as plain data for programs and as a sentence for readers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from symreg.kernel import ruling
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.example import Example
from symreg.kernel.numbers import Undefined, displayed
from symreg.kernel.setting import Setting
from symreg.kernel.terms import UNIT, Element, Name, Symbol, Term, substitute
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text, listed

Value = int | Fraction | Decimal
_Entry = tuple[str, Term, Value | tuple[Value, ...]]


@dataclass(frozen=True)
class Counterexample:
    """`data` holds each constant, index and sequence by its printed name."""

    n: int
    data: dict[str, Value | tuple[Value, ...]]
    left: Value
    right: Value

    @classmethod
    def of(cls, found: ruling.Refutation) -> "Counterexample":
        data = {f"{kind}{unicode(term)}": value for kind, term, value in _entries(found)}
        return cls(found.example.n, data, plain_number(found.left), plain_number(found.right))

    def with_values(
        self, names: Mapping[Term, Term], example: Example, setting: Setting
    ) -> "Counterexample":
        """With those of some defined names too, where the example settles them."""
        data, evaluator = dict(self.data), Evaluator(example, setting)
        for name, term in names.items():
            rows = [dict.fromkeys(term.free, row + 1) for row in range(example.n)]
            with suppress(Undefined, KeyError):
                values = [_shown(evaluator.value(term, at)) for at in (rows if term.free else [{}])]
                letter = unicode(substitute(name, dict.fromkeys(name.free, UNIT)))
                data[letter] = tuple(values) if term.free else values[0]
        return replace(self, data=data)


def describe(found: ruling.Refutation) -> Text:
    """Such as "for x = (1, 2, 3) and y = (1, 2, 3), the left side is 4 and the right side is 0"."""
    example = found.example
    facts: list[Text] = [
        (kind, term, f" = {_data(value)}") for kind, term, value in _entries(found)
    ]
    if example.skews:
        laws = "; ".join(f"{skew} or −{1 / skew}" for skew in example.skews)
        facts.append(f"errors of mean 0 that are {laws} standard deviations")
    if not (example.sequences or example.population):
        facts.insert(0, f"n = {example.n}")
    left, right = _sides(found.left, found.right)
    return (
        "for about " if example.rounded else "for ",
        listed(facts),
        f", the left side is {left} and the right side is {right}",
    )


def _entries(found: ruling.Refutation) -> list[_Entry]:
    example = found.example

    def rows(kind: str, table: Mapping[Name, Sequence[Fraction]]) -> list[_Entry]:
        return [
            (kind, Element(name, UNIT), tuple(map(shown, table[name]))) for name in sorted(table)
        ]

    def shown(value: Fraction) -> Value:
        return (
            _rounded(value, 6)
            if example.rounded and value.denominator > 1000
            else plain_number(value)
        )

    return [
        *rows("", example.sequences),
        *rows("population ", example.population),
        *rows(
            "shift per standardised error in ",
            {k: v for k, v in example.loadings.items() if any(v)},
        ),
        *(("", Symbol(name), shown(value)) for name, value in sorted(example.constants.items())),
        *(("", i if i.letter else Symbol(Name("row")), at) for i, at in example.indices.items()),
    ]


def _shown(value: Any) -> Value:
    return plain_number(displayed(value, value + 1)[0])


def plain_number(value: Fraction | Decimal) -> Value:
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def _data(value: Value | tuple[Value, ...]) -> str:
    written = f"({', '.join(map(str, value))})" if isinstance(value, tuple) else str(value)
    return written.replace("-", "−")


def _sides(*sides: Fraction | Decimal) -> list[str]:
    """Short fractions as they are, and all else with enough digits to tell the sides apart."""

    def shown(side: Fraction | Decimal) -> str:
        if isinstance(side, Fraction) and max(abs(side.numerator), side.denominator) < 10**9:
            return _data(side)
        value = _rounded(side, digits)
        written = f"{value:f}" if abs(value.adjusted()) < 9 else f"{value:e}"
        is_exact = isinstance(side, Fraction) and value == side
        return ("" if is_exact else "about ") + written.replace("-", "−")

    digits = next((k for k in range(6, 80) if len({_rounded(side, k) for side in sides}) > 1), 6)
    return list(map(shown, sides))


def _rounded(value: Fraction | Decimal, digits: int) -> Decimal:
    top, bottom = value.as_integer_ratio() if isinstance(value, Fraction) else (value, 1)
    return Context(prec=digits).divide(top, bottom).normalize(Context(prec=digits))
