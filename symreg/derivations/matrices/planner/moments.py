"""The rules of E, Var and Cov for vectors."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from symreg.derivations.matrices.planner.algebra import (
    Word,
    factors,
    flipped,
    identity,
    is_number,
    plus,
    product,
    shape,
    summands,
    tidy,
    transposed,
    visible,
)
from symreg.derivations.matrices.planner.rules import Linearity, Rule
from symreg.derivations.topics.common import covariance
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.problem import MatrixSetting
from symreg.kernel.terms import ONE, Moment, Term


@dataclass(frozen=True)
class Moments:
    setting: MatrixSetting
    error: Term

    def rules(self) -> Iterator[Rule]:
        yield Rule("E is linear, and fixed factors come out", self.expect)
        yield Rule("fixed factors come out of a variance", self.spread)
        yield Rule("a fixed term adds no variance, and fixed factors come out", self.shifted_spread)
        yield Rule("a covariance is linear in each argument", self.covary)
        yield Rule("the variance of a sum", self.sum_variance)
        yield Rule("moments are taken entry by entry", self.of_entries)
        yield Rule("a number is its own trace, and the trace is cyclic", self.as_trace)
        yield Rule("E and the trace are linear, so they commute", self.swap_trace, forced=True)
        yield Rule("a second moment is the covariance plus the product of the means", self.second)
        yield Rule(
            "the mean of a quadratic form", self.mean_of_form, True, cites=("quadratic-forms",)
        )
        if self.setting.normal:
            reason = "the moments of a quadratic form in normal errors"
            yield Rule(reason, self.quadratic, cites=("quadratic-forms",))

    @cached_property
    def _linear(self) -> Linearity:
        return Linearity(self.setting.is_random)

    def expect(self, term: Term) -> Term | None:
        if not (isinstance(term, Moment) and term.kind == "E"):
            return None

        def mean(middle: Word) -> Term:
            match middle:
                case (m.Transpose(vector),):
                    return m.Transpose(replace(term, operands=(vector,)))
            return replace(term, operands=(product(*middle),)) if middle else ONE

        return self._linear.apply(term.operands[0], mean)

    def _loadings(self, vector: Term) -> dict[Term, Term] | None:
        """The A of each random z, where the vector is a fixed one plus a sum of terms A z."""
        found: dict[Term, list[Term]] = {}
        for part in summands(vector):
            outside, left, middle, right = self._linear.split(part)
            if middle and right and not left and is_number(product(*middle, *right)):
                left, middle = (flipped(word) for word in (right, middle))
            elif right:
                return None
            if not middle:
                continue
            core = product(*middle)
            inner = self._loadings(core) if isinstance(core, t.Add) else None
            for each, loading in (
                {core: identity(shape(core).rows)} if inner is None else inner
            ).items():
                found.setdefault(each, []).append(product(outside, product(*left, loading)))
        return {each: tidy(t.Add(tuple(parts))) for each, parts in found.items()}

    def _bilinear(self, term: Moment) -> Term | None:
        first, second = (self._loadings(term.operands[at]) for at in (0, -1))
        if first is None or second is None:
            return None

        pairs = [(a, b) for a in first for b in second]
        return plus(
            [product(first[a], covariance(a, b), transposed(second[b])) for a, b in pairs],
            term,
        )

    def _parts_of_variance(self, term: Term) -> int | None:
        if not (isinstance(term, Moment) and term.kind == "Var"):
            return None
        loadings = self._loadings(term.operands[0])
        return None if loadings is None else len(loadings)

    def spread(self, term: Term) -> Term | None:
        if not isinstance(term, Moment):
            return None
        parts = (p for p in visible(term) if isinstance(p, t.Add) and self.setting.is_random(p))
        is_shifted = any(not all(map(self.setting.is_random, part.terms)) for part in parts)
        is_fixed = not self.setting.is_random(term.operands[0])
        return None if is_shifted or is_fixed else self.shifted_spread(term)

    def shifted_spread(self, term: Term) -> Term | None:
        is_simple = self._parts_of_variance(term) in (0, 1)
        return self._bilinear(term) if isinstance(term, Moment) and is_simple else None

    def sum_variance(self, term: Term) -> Term | None:
        is_sum = (self._parts_of_variance(term) or 0) > 1
        return self._bilinear(term) if isinstance(term, Moment) and is_sum else None

    def covary(self, term: Term) -> Term | None:
        return self._bilinear(term) if isinstance(term, Moment) and term.kind == "Cov" else None

    def of_entries(self, term: Term) -> Term | None:
        match term:
            case Moment("E", (m.Entry(whole, i, j),)):
                return m.Entry(replace(term, operands=(whole,)), i, j)
            case Moment("Var", (m.Entry(whole, i, t.ONE),)):
                return m.Entry(replace(term, operands=(whole,)), i, i)
            case Moment("Cov", (m.Entry(a, i, t.ONE), m.Entry(b, j, t.ONE))):
                return m.Entry(covariance(a, b), i, j)
        return None

    def _form(self, term: Term) -> tuple[Term, Term, Term] | None:
        """The a, A and b of a′Ab, where A alone is fixed."""
        match factors(term):
            case (m.Transpose(a), *middle, b) if is_number(term) and shape(a).columns == ONE:
                is_random = self.setting.is_random
                if is_random(a) and is_random(b) and not any(map(is_random, middle)):
                    return a, product(*middle or [identity(shape(a).rows)]), b
        return None

    def mean_of_form(self, term: Term) -> Term | None:
        """Of the responses. That of the errors is short enough to work out."""
        match term:
            case Moment("E", (operand,)) if form := self._form(operand):
                a, matrix, b = form
                mean, spread = (Moment(kind, (a,)) for kind in ("E", "Var"))
                found = product(m.Transpose(mean), matrix, mean) + m.Trace(product(matrix, spread))
                return found if a == b == self.setting.response else None
        return None

    def as_trace(self, term: Term) -> Term | None:
        match term:
            case Moment("E", (operand,)) if form := self._form(operand):
                a, matrix, b = form
                return replace(term, operands=(m.Trace(product(matrix, b, m.Transpose(a))),))
        return None

    def swap_trace(self, term: Term) -> Term | None:
        match term:
            case Moment("E", (m.Trace(operand),)):
                return m.Trace(self.expect(inner := replace(term, operands=(operand,))) or inner)
        return None

    def second(self, term: Term) -> Term | None:
        match term:
            case Moment("E", (t.Mul((a, m.Transpose(b))),)) if shape(a).columns == ONE:
                pass
            case Moment("E", (t.Pow(a, two),)) if is_number(a) and m.as_rational(two) == 2:
                b = a
            case _:
                return None
        spread = covariance(a, b)
        first, second = (replace(term, operands=(each,)) for each in (a, b))
        return spread + product(first, transposed(second))

    def quadratic(self, term: Term) -> Term | None:
        """Var(ε′Aε) = tr(AΣ(A + A′)Σ), and ε′Aε is uncorrelated with ε."""
        if not isinstance(term, Moment) or term.kind == "E":
            return None
        forms = [self._form(each) for each in (term.operands[0], term.operands[-1])]
        matrices = [form[1] for form in forms if form and form[0] == form[2] == self.error]
        if len(matrices) == 1 and self.error in term.operands:
            return plus([], term)
        if len(matrices) < 2:
            return None
        (a, b), spread = matrices, self.setting.covariance
        return m.Trace(product(a, spread, b + transposed(b), spread))
