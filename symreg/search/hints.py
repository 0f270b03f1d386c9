"""Squares that an inequality may rest on, and that are defined wherever the claim is."""

import dataclasses
from collections.abc import Iterator, Sequence

from symreg.kernel import terms as t


def hints(claim: t.Relation) -> list[t.Term]:
    return [] if claim.operator == "=" else [*_lagged_sums(claim), *_differences(claim)]


def _lagged_sums(claim: t.Relation) -> Iterator[t.Term]:
    """Σ(a + b)² goes with a lagged Σ(a − b)²."""
    for part in t.walk(*claim.sides):
        match part:
            case t.Sum(_, t.Pow(t.Add((a, t.Neg(b)))), lower) if lower != t.ONE and not part.free:
                yield dataclasses.replace(part, body=(a + b) ** 2)


def _differences(claim: t.Relation) -> Iterator[t.Term]:
    """Var(a) − Var(b) is often Var(a − b), as in Pythagoras' theorem. So too for Σa² − Σb²."""
    left, right = (side.value if isinstance(side, t.Named) else side for side in claim.sides)
    match left, right:
        case t.Moment("Var", (a,)), t.Moment("Var", (b,)):
            yield t.Moment("Var", (a - b,))
        case t.Sum(i, first, t.ONE, t.N, None), t.Sum(j, second, t.ONE, t.N, None):
            mine, theirs = _weighted_square(first), _weighted_square(t.substitute(second, {j: i}))
            if mine and theirs and i not in right.free:
                yield t.Sum(i, t.multiply(*mine[0], (mine[1] - theirs[1]) ** 2))


def _weighted_square(summand: t.Term) -> tuple[Sequence[t.Term], t.Term] | None:
    """The w and the a of a summand w a²."""
    *weights, last = summand.factors if isinstance(summand, t.Mul) else (summand,)
    is_square = isinstance(last, t.Pow) and last.exponent == t.as_term(2)
    return (weights, last.children[0]) if is_square else None
