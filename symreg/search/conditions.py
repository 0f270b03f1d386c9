"""The conditions of a proof, as a reader wants them: S_xx ≠ 0, and not √(S_xx S_yy) ≠ 0."""

from collections.abc import Iterable, Iterator

from symreg.kernel import terms as t
from symreg.kernel.setting import Setting


def tidy(conditions: Iterable[t.Relation], setting: Setting) -> tuple[t.Relation, ...]:
    """Each condition once and in its simplest parts, less those that always hold."""
    parts = (part for condition in conditions for part in _parts(condition, setting))
    return tuple(dict.fromkeys(parts))


def written_conditions(claim: t.Relation) -> Iterator[t.Relation]:
    """What the claim needs to be defined, read off the definitions of its names."""
    for part in t.walk(*claim.sides):
        match part:
            case t.Div(_, denominator):
                yield t.Relation(denominator, "!=", t.ZERO)
            case t.Call("sqrt" | "ln" as function, operand):
                yield t.Relation(operand, ">" if function == "ln" else ">=", t.ZERO)


def _parts(condition: t.Relation, setting: Setting) -> Iterator[t.Relation]:
    match condition:
        case t.Relation(left, "!=", t.ZERO):
            for factor in _factors(left):
                match factor:
                    case t.Add((t.N, t.Neg(t.Number() as size))):
                        yield t.Relation(t.N, "!=", size)
                    case _ if not setting.is_nonnegative(factor, strictly=True):
                        yield t.Relation(factor, "!=", t.ZERO)
        case t.Relation(left, ">=" | ">" as sign, t.ZERO):
            sizes = {part: t.N for part in t.walk(left, stop=t.Fold) if _is_size(part)}
            if not setting.is_nonnegative(
                t.substitute(left, sizes) if sizes and left.height else left
            ):
                yield condition
            elif sign == ">":
                yield from _parts(t.Relation(left, "!=", t.ZERO), setting)
        case t.Relation(left, sign, t.Add((t.Number(first), t.Neg(t.Number(second))))):
            yield t.Relation(left, sign, t.as_term(int(first - second)))
        case _:
            yield condition


def _factors(term: t.Term) -> Iterator[t.Term]:
    """The term vanishes just where one of these does."""
    match term:
        case t.Mul(factors):
            for factor in factors:
                yield from _factors(factor)
        case t.Div(inner) | t.Neg(inner) | t.Pow(inner) | t.Call("sqrt" | "abs", inner):
            yield from _factors(inner)
        case t.Named(value=t.Div() | t.Call() | t.Mul() as value, form="subscript" | "call"):
            inner_factors = list(_factors(value))
            plain = all(
                isinstance(factor, t.Named | t.Number | t.Symbol) for factor in inner_factors
            )
            yield from inner_factors if plain else [term]
        case _:
            yield term


def _is_size(term: t.Term) -> bool:
    """n − 2 and the like: where one is under a root, the data need that many points anyway."""
    match term:
        case t.Add((t.N, t.Neg(t.Number()))):
            return True
    return False
