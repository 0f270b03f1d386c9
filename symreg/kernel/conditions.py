"""What a claim needs in order to be defined, and the plainest equivalent way to say it."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from symreg.kernel import terms as t
from symreg.kernel.case import Case, Constant
from symreg.kernel.indices import Item, Position, PositiveItem, Unit
from symreg.kernel.ring import RationalFunction
from symreg.kernel.setting import Setting
from symreg.kernel.sums import Average, PowerSum

# Whether the kernel proves a relation from some others.
Follows = Callable[[t.Relation, Sequence[t.Relation]], bool]


def written_conditions(term: t.Term, seen: set[t.Term]) -> Iterator[t.Relation]:
    """Those that can be read off a term and the definitions of its names, innermost first."""
    if term in seen:
        return
    seen.add(term)
    for child in term.children:
        yield from written_conditions(child, seen)
    match term:
        case t.Div(_, denominator) | t.Pow(denominator, t.Neg()):
            yield t.Relation(denominator, "!=", t.ZERO)
    match term:
        case t.Call("ln", operand):
            yield t.Relation(operand, ">", t.ZERO)
        case t.Call("sqrt", operand):
            yield t.Relation(operand, ">=", t.ZERO)
        case t.Pow(_, t.Number(power) | t.Neg(t.Number(power))) if power == int(power):
            pass
        case t.Pow(base):
            yield t.Relation(base, ">=", t.ZERO)


def order_condition(case: Case, margin: RationalFunction) -> t.Relation:
    """margin ≥ 0 for a whole combination of n and free indices, as in n ≥ i + 1."""
    ring = case.ring
    larger: list[t.Term] = []
    smaller: list[t.Term] = []
    for powers, part in reversed(ring.split(margin.num, margin.variables)):
        count = int(part.leading_coefficient().p)
        atoms = (ring.atoms[variable] for variable, _ in powers)
        letters = (
            t.Index(str(each.label)) if isinstance(each, Position) else t.N for each in atoms
        )
        (larger if count > 0 else smaller).append(t.multiply(t.as_term(abs(count)), *letters))
    return t.Relation(t.add(larger), ">=", t.add(smaller))


def is_generic(case: Case, value: RationalFunction) -> bool:
    """Whether it is made of constants and plain power sums alone.

    Those are algebraically independent once n is large, so such values, if they are not
    identically zero, are all nonzero on some data.
    """

    def is_plain(variable: int) -> bool:
        match case.ring.atoms[variable]:
            case PowerSum(body, index, upper) if upper == case.size:
                return _is_monomial(body, case.ring.variables[index])
            case Average(body):
                return _is_monomial(body, case.variable(Unit(bound=True)))
            case other:
                return isinstance(other, Constant)

    return all(map(is_plain, value.variables))


def _is_monomial(body: RationalFunction, position: RationalFunction) -> bool:
    items = [item for _, item in body.having(Item) if type(item) in (Item, PositiveItem)]
    whole = body.den.is_one() and len(items) == len(body.variables)
    return whole and all(item.position == position for item in items)


def simplified(
    conditions: Iterable[t.Relation], setting: Setting, follows: Follows
) -> tuple[t.Relation, ...]:
    """Equivalent conditions: S_xx ≠ 0 and S_yy ≠ 0, and not √(S_xx S_yy) ≠ 0.

    A product is split into its factors, and a sign is dropped only if it is proved from the
    conditions before it. Those of a subterm come first, so none is used to prove itself.
    """
    kept: dict[t.Relation, None] = {}
    for condition in conditions:
        left, sign = condition.left, condition.operator
        if sign != "!=" and condition.right == t.ZERO:
            unsigned = (
                factor for factor in _signed_factors(left) if not setting.is_nonnegative(factor)
            )
            rest = t.multiply(*unsigned)
            earlier = [each for each in kept if each.operator == "!=" and not each.free]
            if rest == t.ONE or follows(t.Relation(rest, ">=", t.ZERO), earlier):
                if sign == ">=":
                    continue
                sign = "!="
        kept |= dict.fromkeys(_nonzero_factors(left, setting) if sign == "!=" else [condition])
    return tuple(kept)


def _signed_factors(term: t.Term) -> list[t.Term]:
    """Terms whose product has the sign of this one, where it is defined."""
    if isinstance(term, t.Mul | t.Div) or (isinstance(term, t.Named) and type(term.value) is t.Div):
        return [factor for child in term.children for factor in _signed_factors(child)]
    return [term]


def _nonzero_factors(term: t.Term, setting: Setting) -> Iterator[t.Relation]:
    for factor in _factors(term):
        match factor:
            case t.Add((t.N, t.Neg(t.Number() as size))):
                yield t.Relation(t.N, "!=", size)
            case _ if not setting.is_nonnegative(factor, strictly=True):
                yield t.Relation(factor, "!=", t.ZERO)


def _factors(term: t.Term) -> Iterator[t.Term]:
    """Where the term is defined, it vanishes just where one of these does."""
    match term:
        case t.Mul(factors):
            for factor in factors:
                yield from _factors(factor)
        case t.Div(inner) | t.Neg(inner) | t.Call("sqrt" | "abs", inner):
            yield from _factors(inner)
        case t.Pow(inner, t.Number(power) | t.Neg(t.Number(power))) if power:
            yield from _factors(inner)
        case t.Named(value=t.Div() | t.Call() | t.Mul() as value, form="subscript" | "call"):
            inner_factors = list(_factors(value))
            plain = all(isinstance(each, t.Named | t.Number | t.Symbol) for each in inner_factors)
            yield from inner_factors if plain else [term]
        case _:
            yield term
