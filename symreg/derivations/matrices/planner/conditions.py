"""The conditions of a derivation that are worth a reader's notice."""

from collections.abc import Iterator, Sequence

from symreg.derivations.matrices.planner.algebra import (
    everywhere,
    fingerprint,
    is_number,
    monomial,
    summands,
    tidy,
    transposed,
    visible,
)
from symreg.derivations.matrices.planner.plans import Planner
from symreg.derivations.matrices.planner.signs import Signs
from symreg.derivations.steps import Step
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.terms import ZERO, N, Relation, Term
from symreg.model.matrices import LinearModel, gram
from symreg.names.matrices import MatrixClaim


def essential(
    planner: Planner, conditions: Sequence[Relation], is_law: bool
) -> tuple[Relation, ...]:
    """Each once, and none whose sign is plain from the model and the hypotheses.

    For a law, it does not matter that s² may be 0, as that has no probability.
    """
    claim = planner.claim
    signs = Signs(planner.book(*conditions))
    kept: dict[object, Relation] = {}
    for condition in (part for each in conditions for part in _factors(each, claim.model)):
        written = condition.left
        subject = written.operand if isinstance(written, m.Determinant) else written
        subject = signs.book.simplified(everywhere(subject, _own_definition))
        sign = None if summands(condition.right) else signs.of(subject)
        if all(isinstance(side, t.Number) for side in condition.sides):
            continue
        if is_law and claim.model.residual in t.walk(written):
            continue
        if written == claim.model.df_residual:
            kept[written] = Relation(N, ">", claim.model.k)
        elif not (sign and (sign.is_strict or condition.operator == ">=")):
            spellings = frozenset(map(fingerprint, (subject, transposed(subject))))
            kept.setdefault((spellings, condition.operator, condition.right), condition)
    return tuple(kept.values())


def _own_definition(term: Term) -> Term | None:
    """That of a name which is not the model's."""
    return term.value if isinstance(term, t.Named) and not term.gloss else None


def _factors(condition: Relation, model: LinearModel) -> Iterator[Relation]:
    """A product or a root is 0 just if something in it is."""
    match condition:
        case Relation(t.Call("sqrt", inner) | t.Named(value=t.Call("sqrt", inner)), "!=", t.ZERO):
            yield from _factors(Relation(inner, "!=", ZERO), model)
        case Relation(t.Mul() | t.Div() as whole, "!=", t.ZERO) if (
            len(parts := monomial(whole).scalars) > 1
        ):
            for base, _ in parts:
                yield from _factors(Relation(base, "!=", ZERO), model)
        case Relation(t.Pow(base, t.Number()), "!=", t.ZERO):
            yield from _factors(Relation(base, "!=", ZERO), model)
        case Relation(m.Determinant(matrix), "!=", t.ZERO) if any(
            matrix == gram(model.leaving_out(i).design) for i in matrix.free
        ):
            (i,) = matrix.free  # the determinant is det(X′X)(1 − hᵢᵢ)
            yield Relation(1 - model.hat_entry(i, i), "!=", ZERO)
        case _:
            yield condition


def inverted_limits(steps: Sequence[Step], claim: MatrixClaim) -> list[Relation]:
    """What Slutsky's theorem needs. A large sample then has the inverses that the limits have."""
    asked = visible(*(link.right for link in claim.links))
    parts = visible(*(side for step in steps for side in step.relation.sides))
    inverses = (p for p in parts if isinstance(p, t.Pow) and m.as_rational(p.exponent) == -1)
    bases = (
        p.base if p in asked else tidy(p.base) for p in inverses if p in asked or _is_constant(p)
    )
    return [Relation(b if is_number(b) else m.Determinant(b), "!=", ZERO) for b in bases]


def _is_constant(term: Term) -> bool:
    parts = list(t.walk(term, stop=t.Moment))
    return not any(
        isinstance(p, t.Limit) or (isinstance(p, m.Matrix) and p.rows == N) for p in parts
    )
