"""Worked numbers, in which each decimal is good to half a unit in its last place."""

import math
from collections.abc import Callable

from flint import arb

from symreg.checking.findings import Finding
from symreg.kernel.terms import Add, Call, Div, Mul, Neg, Number, Pow, Relation, Term, walk
from symreg.notation.syntax import Node

_FUNCTIONS: dict[str, Callable[[arb], arb]] = {"sqrt": arb.sqrt, "abs": abs}


def is_numeric(side: Node) -> bool:
    return all(part.kind not in ("word", "text", "fold") for part in side.walk())


def judge(claim: Relation) -> Finding:
    """A result that was cut off instead of rounded is no fault."""
    if claim.operator != "=" or not (claim.left.children or claim.right.children):
        return Finding("skipped", "it only compares numbers")
    left, right = (_Rounded(claim, 0).side(side) for side in (claim.left, claim.right))
    if not (left.is_finite() and right.is_finite()):
        return Finding("skipped", "the arithmetic has no finite value")
    values = f"the left side is {float(left):.6g} and the right side is {float(right):.6g}"
    if _Rounded(claim, 0.5).agrees():
        return Finding("proved", "the arithmetic is right, to the digits shown")
    if _Rounded(claim, 1).agrees():
        return Finding("skipped", f"only the last digit is off: {values}")
    return Finding("refuted", "the arithmetic is wrong", counterexample=values)


class _Rounded:
    def __init__(self, claim: Relation, slack: float) -> None:
        self.claim, self.slack = claim, slack
        parts = walk(claim.left, claim.right)
        self.inexact = any(
            _places(part) if isinstance(part, Number) else isinstance(part, Call | Div)
            for part in parts
        )

    def agrees(self) -> bool:
        return bool(self.side(self.claim.left).overlaps(self.side(self.claim.right)))

    def side(self, term: Term) -> arb:
        result = term.operand if isinstance(term, Neg) else term
        rounded = (
            isinstance(result, Number) and self.inexact and result.value > 1 and not _places(result)
        )
        return self.value(term) + arb(0, self.slack * rounded)

    def value(self, term: Term) -> arb:
        match term:
            case Number(value):
                rounded = _places(term) or (self.inexact and value > 100)
                return arb(str(value)) + arb(0, self.slack * 10.0 ** -_places(term) * bool(rounded))
            case Add(terms):
                return sum(map(self.value, terms), arb(0))
            case Mul(factors):
                return math.prod(map(self.value, factors), start=arb(1))
            case Neg(operand):
                return -self.value(operand)
            case Div(numerator, denominator):
                return self.value(numerator) / self.value(denominator)
            case Pow(base, exponent):
                return self.value(base) ** _Rounded(self.claim, 0).value(exponent)
        assert isinstance(term, Call)
        return _FUNCTIONS[term.function](self.value(term.operand))


def _places(number: Number) -> int:
    return max(0, -int(number.value.as_tuple().exponent))
