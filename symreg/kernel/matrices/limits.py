"""Limits as n grows, as terms in the matrices of a population of n equally likely rows.

A sample weighs the population's rows by I + Δ/√n, where Δ tends to a normal diagonal matrix. So a
product A′B over the observations is n (A′B/n + d/√n), and every function of such products is
expanded to the same two terms. A single draw stands for Δ, which gives the influence function.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import NamedTuple

from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.ring import MAX_DEGREE, Undecided
from symreg.kernel.terms import ONE, ZERO, N, Relation, Term

HALF = Fraction(1, 2)
DRAW = t.Index("draw")  # no formula can spell it
_DRAWN = m.UnitVector(N, DRAW)
_DELTA = t.Mul((N, _DRAWN, m.Transpose(_DRAWN))) - m.Identity(N)
_OUT_OF_REACH = "a limit is taken of more than sums, products and inverses of means over rows"


class Expansion(NamedTuple):
    """n^order (value + d/√n + less), where d has the mean and variance of `influence` over DRAW.

    The value may be 0. The order of a matrix with n rows is that of its entries, and a product
    over those rows is then a mean. What is not `of_sample` is a constant or belongs to one row.
    """

    order: Fraction
    value: Term
    influence: Term | None = None
    of_sample: bool = False


class Asymptotics:
    """`letters` gives the responses in terms of the errors.

    The results hold under the `conditions`. `written` says what their parts stand for.
    """

    def __init__(self, letters: dict[Term, Term]) -> None:
        self.conditions: dict[Relation, None] = {}
        self.written: dict[Term, Term] = {}
        self._letters, self._shapes = letters, Shapes()
        self._found: dict[tuple[Term, t.Index | None], Expansion] = {}

    def constant(self, term: Term) -> Term:
        """A term in which the data stand only inside limits and the moments of a row."""
        expansion = self._of(term, None)
        if expansion.of_sample or self._is_long(term):
            raise Undecided("beside a limit, n and the sample can stand only inside another")
        return expansion.value

    def _limit(self, limit: t.Limit) -> Term:
        """A mean and a variance are those of a statistic that tends to 0 when divided by √n."""
        order, value, influence, _ = self._of(limit.operand, None)
        if self._is_long(limit.operand):
            raise Undecided("a matrix with n rows or columns has no limit")
        if order > (0 if limit.kind == "plim" else HALF):
            raise Undecided("a statistic may have no limit")
        if order == 0 and limit.kind != "variance":
            return value
        if order != HALF or influence is None:
            return m.Zero(*self._shapes.of(limit))
        mean = _mean(DRAW, influence)
        if limit.kind == "mean":
            return mean
        return t.Add((_mean(DRAW, _outer(influence, influence)), -_outer(mean, mean)))

    def _moment(self, moment: t.Moment) -> Term:
        if moment.conditional or len(moment.free) > 1:
            raise Undecided("beside a limit, a moment is of one row, with no condition")
        row = next(iter(moment.free), DRAW)
        parts = [self._of(operand, row) for operand in moment.operands]
        if any(part.of_sample for part in parts) or any(map(self._is_long, moment.operands)):
            raise Undecided("beside a limit, a moment is of one row, and not of the sample")
        first, last = parts[0].value, parts[-1].value
        if moment.kind == "E":
            return _mean(row, first)
        product = _outer(_mean(row, first), _mean(row, last))
        return t.Add((_mean(row, _outer(first, last)), -product))

    def _is_long(self, term: Term) -> bool:
        return N in t.walk(*self._shapes.of(term))

    def _of(self, term: Term, row: t.Index | None) -> Expansion:
        """`row` is the index of the sum or the moment in which the term stands."""
        if (term, row) not in self._found:
            self._found[term, row] = self._expand(term, row if row in term.free else None)
        return self._found[term, row]

    def _expand(self, term: Term, row: t.Index | None) -> Expansion:
        def of(part: Term) -> Expansion:
            return self._of(part, row)

        match term:
            case t.Limit() | t.Moment():
                value = self._limit(term) if isinstance(term, t.Limit) else self._moment(term)
                self.written.setdefault(value, term)
                return Expansion(Fraction(0), value)
            case t.Symbol() if term == N:
                return Expansion(Fraction(1), ONE, of_sample=True)
            case m.Matrix() if term in self._letters:
                return of(self._letters[term])
            case m.Matrix() | m.Ones() | m.Zero() if self._is_data(term):
                return Expansion(Fraction(0), term)
            case m.Identity(t.N):
                return _diagonal(term)
            case t.Sum(i, t.Mul((weight, m.UnitVector(t.N, j) as unit, m.Transpose(other)))) if (
                term.fields[2:] == (ONE, N, None) and (i, unit) == (j, other) and not term.free
            ):
                if not self._of(weight, i).of_sample and self._is_scalar(weight):
                    body = t.Mul((self._of(weight, i).value, unit, m.Transpose(unit)))
                    return _diagonal(t.Sum(i, body))
            case t.Sum(index, body, t.ONE, t.N, None) if not (term.free or self._is_long(body)):
                return self._sum(index, self._of(body, index))
            case t.Mul((m.Transpose(whole), m.UnitVector(t.N, at))) | m.Entry(whole, at) if (
                at == row and self._is_data(whole) and row not in whole.free
            ):
                if isinstance(term, t.Mul):
                    return _linear(of(whole), lambda part: m.Transpose(part) * term.factors[1])
                if term.column != row:
                    return _linear(of(whole), lambda part: m.Entry(part, at, term.column))
            case t.Named(name, value) if not (term.args or of(value).of_sample):
                return of(value)._replace(value=t.Named(name, of(value).value))
            case t.Named(value=value):
                return of(value)
            case t.Neg(operand) | m.Transpose(operand):
                return _linear(of(operand), lambda part: term.map(lambda _: part))
            case m.Trace(operand) if not self._is_long(operand):
                return _linear(of(operand), m.Trace)
            case m.Entry(operand, at, column) if not self._is_long(operand):
                if row not in (at, column):
                    return _linear(of(operand), lambda part: m.Entry(part, at, column))
            case t.Add(terms):
                return _added(list(map(of, terms)))
            case t.Mul(factors):
                return reduce(self._times, map(of, factors))
            case t.Div(top, bottom):
                return self._times(of(top), of(m.inverse(bottom)))
            case t.Pow(m.Norm(vector), two) if m.as_rational(two) == 2:
                return of(m.Trace(t.Mul((m.Transpose(vector), vector))))
            case t.Call("sqrt", base):
                return of(base ** t.as_term(HALF))
            case t.Pow(base, exponent) if power := m.as_rational(exponent):
                if power.denominator == 1 and 0 < power <= MAX_DEGREE:
                    return reduce(self._times, [of(base)] * int(power))
                if of(base).of_sample and not (row or self._is_long(base)):
                    return self._power(base, power)
                return self._constant(term, row)
            case _:
                return self._constant(term, row)
        raise Undecided(_OUT_OF_REACH)

    def _constant(self, term: Term, row: t.Index | None) -> Expansion:
        """Any function of constants."""
        if row or self._is_long(term) or isinstance(term, t.Element | t.Fold | t.Derivative):
            raise Undecided(_OUT_OF_REACH)
        return Expansion(Fraction(0), term.map(self.constant))

    def _is_scalar(self, term: Term) -> bool:
        return self._shapes.is_scalar(self._shapes.of(term))

    def _is_data(self, term: Term) -> bool:
        rows, columns = self._shapes.of(term)
        return rows == N and N not in t.walk(columns)

    def _times(self, first: Expansion, second: Expansion) -> Expansion:
        a, b, order = first.value, second.value, first.order + second.order
        slopes: list[Term] = [t.Mul((first.influence, b))] if first.influence else []
        slopes += [t.Mul((a, second.influence))] if second.influence else []
        if self._shapes.of(a).columns == N == self._shapes.of(b).rows:
            influence = t.Add((*slopes, t.Mul((a, _DELTA, b)))) / N
            return Expansion(order + 1, t.Mul((a, b)) / N, influence, True)
        value = b if a == ONE else a if b == ONE else t.Mul((a, b))
        return Expansion(order, value, _total(slopes), first.of_sample or second.of_sample)

    def _sum(self, index: t.Index, body: Expansion) -> Expansion:
        """The body is a polynomial in one row, whose coefficients may be statistics."""
        mean = _mean(index, body.value)
        slopes = [t.substitute(body.value, {index: DRAW}), -mean]
        slopes += [_mean(index, body.influence)] if body.influence else []
        return Expansion(body.order + 1, mean, _total(slopes), True)

    def _power(self, base: Term, power: Fraction) -> Expansion:
        """It is smooth where the limit of the base has an inverse or, for a root, is positive."""
        order, value, influence, _ = self._of(base, None)
        is_scalar = self._is_scalar(base)
        if (order * power).denominator > 2 or not (is_scalar or power == -1):
            raise Undecided(_OUT_OF_REACH)
        if value == ONE and influence is None:
            return Expansion(order * power, ONE, of_sample=True)
        scaled = base / (N if order == 1 else N ** t.as_term(order)) if order else base
        self.written.setdefault(value, t.Limit("plim", scaled))
        if power.denominator > 1:
            self.conditions[Relation(value, ">", ZERO)] = None
        else:
            self.conditions[Relation(value if is_scalar else m.Determinant(value), "!=", ZERO)] = (
                None
            )
        result = t.Call("sqrt", value) if power == HALF else value ** t.as_term(power)
        slope = influence and t.Mul((t.as_term(power), result, influence, m.inverse(value)))
        return Expansion(order * power, result, slope, True)


def _added(parts: Sequence[Expansion]) -> Expansion:
    order = max(part.order for part in parts)
    leading = [part for part in parts if part.order == order]
    slopes = [part.influence for part in leading if part.influence]
    slopes += [part.value for part in parts if part.order == order - HALF]
    values = [part.value for part in leading]
    value = t.Add(tuple(values)) if values[1:] else values[0]
    return Expansion(order, value, _total(slopes), any(part.of_sample for part in parts))


def _linear(part: Expansion, change: Callable[[Term], Term]) -> Expansion:
    influence = part.influence and change(part.influence)
    return part._replace(value=change(part.value), influence=influence)


def _diagonal(matrix: Term) -> Expansion:
    """Between two matrices, it makes one sum over the observations of what would be two."""
    return Expansion(Fraction(-1), t.Mul((N, matrix)), -t.Mul((N, _DELTA, matrix)), True)


def _mean(row: t.Index, term: Term) -> Term:
    return t.Sum(row, term) / N


def _outer(first: Term, second: Term) -> Term:
    return t.Mul((first, m.Transpose(second)))


def _total(terms: Sequence[Term]) -> Term | None:
    return t.Add(tuple(terms)) if terms else None
