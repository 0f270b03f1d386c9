"""The conditions of a proof, as a reader wants them: S_xx ≠ 0, and not √(S_xx S_yy) ≠ 0."""

from collections.abc import Iterable, Iterator

from symreg.kernel import terms as t
from symreg.kernel.setting import Setting


def tidy(conditions: Iterable[t.Relation], setting: Setting) -> tuple[t.Relation, ...]:
    """Each condition once and in its simplest parts, less those that always hold."""
    parts = (part for condition in conditions for part in _parts(condition, setting))
    return tuple(dict.fromkeys(parts))


def _parts(condition: t.Relation, setting: Setting) -> Iterator[t.Relation]:
    match condition:
        case t.Relation(left, "!=", t.ZERO):
            for factor in _factors(left):
                match factor:
                    case t.Add((t.N, t.Neg(t.Number() as size))):
                        yield t.Relation(t.N, "!=", size)
                    case _ if not _is_signed(factor, setting, strictly=True):
                        yield t.Relation(factor, "!=", t.ZERO)
        case t.Relation(left, ">=" | ">" as sign, t.ZERO):
            if not _is_signed(left, setting, strictly=False):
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


def _is_signed(term: t.Term, setting: Setting, strictly: bool) -> bool:
    """Whether it is plainly positive, or not negative. Degrees of freedom are taken not to be."""
    match term:
        case t.Number(value):
            return value > 0 or not strictly
        case t.Symbol(name) | t.Element(name):
            return term in (t.N, t.PI) or name in setting.positive
        case t.Call("exp"):
            return True
        case t.Add((t.N, t.Neg(t.Number()))) | t.Call("sqrt" | "abs") | t.Moment("Var"):
            return not strictly
        case t.Pow(_, t.Number(exponent)) if exponent == 2 and not strictly:
            return True
        case t.Fold(body=inner) | t.Pow(base=inner):
            return _is_signed(inner, setting, strictly)
        case t.Add() | t.Mul() | t.Div() | t.Named():
            return all(_is_signed(part, setting, strictly) for part in term.children)
    return False
