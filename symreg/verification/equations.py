"""Structural equations: hypotheses that say how a variable comes about from the error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.model.process import Process
from symreg.notation.unicode import unicode


@dataclass(frozen=True)
class Equations:
    """The error as a variable of its own, and the unindexed variables that are made from it."""

    process: Process
    values: Mapping[t.Term, t.Term]

    @property
    def error(self) -> t.Element:
        name = self.process.error.name
        taken = name in t.sequences(*self.process.formula.variables)
        return t.Element(t.Name("ε", sup="*") if taken else name, t.UNIT)

    def with_error(self, term: t.Term) -> t.Term:
        """With that variable in the place of y less the line."""
        named = self.process.error

        def error(part: t.Term) -> t.Term | None:
            if isinstance(part, t.Named) and part.name == named.name and len(part.args) == 1:
                return self.error[part.args[0]] if part == named[part.args[0]] else None
            if isinstance(part, t.Named) and part.value == named.value:  # that of a new observation
                return t.Named(part.name, self.error, gloss=part.gloss)
            return None

        return t.rewrite(term, error)

    def expand(self, term: t.Term, pending: frozenset[t.Term] = frozenset()) -> t.Term:
        """With each variable a name for the right side of its equation."""

        def named(part: t.Term) -> t.Term | None:
            for variable, value in self.values.items():
                if (at := t.position_in(part, variable)) is None:
                    continue
                if variable in pending:
                    raise SymregError(
                        f"the equations give {unicode(variable)} in terms of itself: solve them"
                    )
                value = self.expand(value, pending | {variable})[at]
                return t.Named(part.name, value, (at,)) if isinstance(part, t.Element) else value
            if isinstance(part, t.Element) and part.name in self.process.setting.random:
                response = unicode(self.process.formula.response)
                raise SymregError(f"this setup gives the equation of {response} only")
            return None

        return t.rewrite(term, named)

    def involves_error(self, term: t.Term) -> bool:
        """Whether the error is in it, or in the equation of any of its variables."""
        pending, seen = set(t.sequences(term)), set()
        while pending and self.error.name not in pending:
            seen |= pending
            own = (
                value for variable, value in self.values.items() if t.sequences(variable) & pending
            )
            pending = set(t.sequences(*own)) - seen
        return bool(pending)


def structural(
    hypothesis: t.Relation, variables: Sequence[t.Term], error: t.Element
) -> tuple[t.Term, t.Term] | None:
    """The variable and its unindexed value, if the hypothesis is an equation for one of these."""
    if hypothesis.operator != "=" or len(hypothesis.free) != 1:
        return None
    (index,) = hypothesis.free
    left, right = (t.substitute(side, {index: t.UNIT}) for side in hypothesis.sides)
    for side, other in ((left, right), (right, left)):
        if side == error and isinstance(other, t.Add):  # u = y − β₀ − β₁x − γz
            side, *rest = other.terms
            other = t.add([*(p.operand if isinstance(p, t.Neg) else -p for p in rest), error])
        if side in variables and is_of_one_row(other) and other.free:
            return side, other
    return None


def is_of_one_row(term: t.Term) -> bool:
    """Whether an unindexed term has no lag, no sum, and no index of its own."""
    parts = list(t.walk(term, stop=(t.Element, t.Moment, t.Limit)))
    lagged = any(isinstance(part, t.Element) and part.position != t.UNIT for part in parts)
    return not (lagged or any(part == t.N or isinstance(part, t.Index | t.Fold) for part in parts))


def regressors(value: t.Term, equations: Equations) -> list[t.Term]:
    """The variables beside the error, in the equation that has it: y's own, or a further one."""
    written = [
        p for p in t.walk(value, stop=(t.Element, t.Named)) if isinstance(p, t.Element | t.Named)
    ]
    written = [part for part in written if t.UNIT in part.free]
    if equations.error in written:
        return [part for part in written if part != equations.error]
    further = (
        p.value if isinstance(p, t.Named) else equations.values.get(p, t.ZERO) for p in written
    )
    return [
        part
        for inner in further
        if equations.involves_error(inner)
        for part in regressors(inner, equations)
    ]
