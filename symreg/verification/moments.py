"""Hypotheses that state the moments of the errors, or tie the errors to a variable."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.setting import COLUMN, ROW
from symreg.notation.unicode import unicode


class Statement(NamedTuple):
    """A moment of the errors, or of the responses, at some positions."""

    kind: Literal["mean", "product", "covariance", "correlation"]
    positions: tuple[t.Term, ...]
    of_response: bool
    is_conditional: bool


@dataclass(frozen=True)
class ErrorMoments:
    """Unindexed, but for the covariance of ROW and COLUMN. None is what is not stated."""

    mean: t.Term | None = None
    variance: t.Term | None = None
    covariance: t.Term | None = None


def statement(term: t.Term, error: t.Term, response: t.Term) -> Statement | None:
    kind: Literal["mean", "product", "covariance", "correlation"]
    match term:
        case t.Named(t.Name("Corr"), value):
            return statement(value, error, response)
        case t.Div(t.Moment("Cov", pair) as moment, spread) if spread == _spread(moment):
            kind, factors = "correlation", pair
        case t.Moment("E", (t.Mul((a, b)),)) as moment:
            kind, factors = "product", (a, b)
        case t.Moment("E", (t.Pow(a, power),)) as moment if power == t.as_term(2):
            kind, factors = "product", (a, a)
        case t.Moment("E", (a,)) as moment:
            kind, factors = "mean", (a,)
        case t.Moment(_, operands) as moment:
            kind, factors = "covariance", (operands[0], operands[-1])
        case _:
            return None
    for variable in (error, response):
        positions = tuple(filter(None, (t.position_in(factor, variable) for factor in factors)))
        if len(positions) == len(factors):
            return Statement(kind, positions, variable != error, moment.conditional)
    return None


def _spread(covariance: t.Moment) -> t.Term:
    first, second = (replace(covariance, kind="Var", operands=(a,)) for a in covariance.operands)
    return t.Call("sqrt", first * second)


class MomentReader:
    """Collects what the hypotheses state. The response's mean is `line` plus the error's."""

    def __init__(
        self, error: t.Element, response: t.Term, line: t.Term, usual_variance: t.Term
    ) -> None:
        self.error, self.response, self.line, self.usual = error, response, line, usual_variance
        self.stated = ErrorMoments()

    def take(self, hypotheses: Sequence[t.Relation]) -> list[t.Relation]:
        """Those that state a moment. A variance may need the mean, and a covariance both."""
        found = [(h, *pair) for h in hypotheses if (pair := self._split(h))]
        found.sort(key=lambda each: (len(each[1].positions), len(set(each[1].positions))))
        return [h for h, stated, value in found if self._record(h, stated, value, hypotheses)]

    def _split(self, hypothesis: t.Relation) -> tuple[Statement, t.Term] | None:
        for side, other in (hypothesis.sides, hypothesis.sides[::-1]):
            if not (stated := statement(side, self.error, self.response)):
                continue
            parts = list(t.walk(other))
            circular = self.error.name in t.sequences(other) or self.response in parts
            in_population = t.UNIT in stated.positions and not (stated.is_conditional or other.free)
            # Over the whole population, only the errors' mean is one of the defaults.
            if circular and len(set(stated.positions)) == 2 and self.response in parts:
                raise SymregError(
                    f"{unicode(hypothesis)} gives the errors' covariance in terms of y"
                )
            if circular or (in_population and (stated.of_response or stated.kind != "mean")):
                return None
            return stated, other
        return None

    def _record(
        self, hypothesis: t.Relation, stated: Statement, value: t.Term, given: Sequence[t.Relation]
    ) -> bool:
        first, second = stated.positions[0], stated.positions[-1]
        general = all(isinstance(at, t.Index) for at in stated.positions) and value.free <= {
            first,
            second,
        }
        if first == second and not (general and hypothesis.operator == "="):
            return self._unknown_mean(hypothesis, stated) if general else False
        if not (general and hypothesis.operator == "="):
            raise SymregError(
                f"{unicode(hypothesis)} does not give every covariance: state Cov(u_i, u_j) for "
                r"all i and j, as in Cov(u_i, u_j) = \sigma^2 \rho^{|i - j|}, with \delta_{ij} "
                "if need be"
            )
        if stated.kind == "mean":
            mean = t.substitute(value, {first: t.UNIT})
            return self._set("mean", t.Add((mean, -self.line)) if stated.of_response else mean)
        value = self._as_covariance(stated, value)
        if first == second:
            return self._set("variance", t.substitute(value, {first: t.UNIT}))
        apart = any(h.operator == "!=" and set(h.sides) == {first, second} for h in given)
        if not apart:
            if not value.free and (value == t.ZERO or self.stated.variance is not None):
                raise SymregError(
                    f"{unicode(hypothesis)} would give the variances too: add the hypothesis "
                    f"{unicode(t.Relation(first, '!=', second))}"
                )
            own = t.substitute(value, {first: t.UNIT, second: t.UNIT})
            if self.stated.variance is not None:  # the hypothesis then says that the two agree
                self._set("covariance", t.substitute(value, {first: ROW, second: COLUMN}))
                return False
            self._set("variance", own)
        return self._set("covariance", t.substitute(value, {first: ROW, second: COLUMN}))

    def _as_covariance(self, stated: Statement, value: t.Term) -> t.Term:
        first, second = stated.positions
        mean = t.add([self.line if stated.of_response else t.ZERO, self.stated.mean or t.ZERO])
        variance = self.stated.variance or self.usual
        if stated.kind == "product" and mean != t.ZERO:
            return value - mean[first] * mean[second]
        if stated.kind == "correlation" and value != t.ZERO:
            varying = t.Call("sqrt", variance[first] * variance[second])
            return value * (varying if variance.free else variance)
        return value

    def _unknown_mean(self, hypothesis: t.Relation, stated: Statement) -> bool:
        """E[u] ≠ 0 leaves the mean a constant, of which that much is known."""
        if stated.kind == "mean" and not stated.of_response:
            if stated.is_conditional:
                raise SymregError(
                    f"{unicode(hypothesis)} does not say how the errors depend on the regressors: "
                    r"state their mean, or a covariance such as Cov(x, u) \ne 0"
                )
            self._set("mean", t.Symbol(t.Name("μ", sub=self.error.name.base)))
        return False

    def _set(self, moment: str, value: t.Term) -> bool:
        """A second statement of one moment is an ordinary hypothesis, which may contradict it."""
        if getattr(self.stated, moment) is not None:
            return False
        self.stated = replace(self.stated, **{moment: value})
        return True


def cross_moments(term: t.Term, error: t.Element) -> list[t.Moment]:
    """Those such as E[u], Cov(x, u) and E[zᵢuᵢ], which have one row's error to the first power."""

    def has_error_once(moment: t.Moment) -> bool:
        operands = moment.operands
        factors = [
            f for part in operands for f in (part.factors if isinstance(part, t.Mul) else [part])
        ]
        random = [factor for factor in factors if error.name in t.sequences(factor)]
        one_row = len(frozenset().union(*[part.free for part in operands])) == 1
        plain = one_row and not any(part.is_of_sample for part in operands)
        return plain and len(random) == 1 and isinstance(random[0], t.Element)

    moments = (
        part for part in t.walk(term, stop=(t.Moment, t.Limit)) if isinstance(part, t.Moment)
    )
    return [moment for moment in moments if moment.kind != "Var" and has_error_once(moment)]
