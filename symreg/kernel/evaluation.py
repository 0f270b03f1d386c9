"""The value of a term on one small data set. It shares no logic with the normal form."""

from __future__ import annotations

import copy
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

from flint import arb, fmpq

from symreg.kernel import terms as t
from symreg.kernel.example import Cell, Example, Member
from symreg.kernel.joint_law import are_independent, square_root
from symreg.kernel.large_sample import Population, limit
from symreg.kernel.numbers import (
    Dual,
    NotPolynomial,
    Random,
    Undefined,
    Value,
    apply,
    parts,
    power,
    precision,
    rational,
    sign,
)
from symreg.kernel.setting import COLUMN, ROW, Setting

MAX_STEPS = 200_000
PRECISION = 256
_SIGNS = {"=": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}


class Exhausted(Undefined):
    """The evaluation went past its allowance of steps."""


Scope = Mapping[t.Index, Any]


class Evaluator:
    def __init__(self, example: Example, setting: Setting, steps: int = MAX_STEPS) -> None:
        self.example, self.setting, self.steps = example.private(), setting, steps
        self.skews_matter = False  # they do not, up to the second moment
        self._outside = _Walk(self, None, {})

    def varied(self, values: Mapping[Cell, Value]) -> Evaluator:
        """With other values in some cells. It spends this evaluator's steps."""
        other = copy.copy(self)
        unknowns = {c if isinstance(c, t.Symbol) else (c[0], fmpq(c[1])): values[c] for c in values}
        other._outside = _Walk(self, None, unknowns)
        return other

    def check_setting(self) -> None:
        """Raise Undefined unless the example can have the errors that the setting states."""
        setting, outside = self.setting, self._outside
        with precision(PRECISION):
            if setting.covariance is not None:
                outside.mixing()
            elif not setting.is_nonnegative(setting.variance):
                for at in range(1, self.example.n + 1):
                    outside.law_at(fmpq(at))
            for groups in setting.independent:
                if not are_independent(
                    *([outside.draws(name) for name in each] for each in groups)
                ):
                    raise Undefined

    def used(self) -> Example:
        """The example, with only the values that have mattered so far."""
        example = self.example.used()
        return example if self.skews_matter else replace(example, skews=())

    def datum(self, cell: Cell) -> fmpq:
        return self.value(
            cell if isinstance(cell, t.Symbol) else t.Element(cell[0], t.as_term(cell[1]))
        )

    def value(self, term: t.Term, indices: Mapping[t.Index, int] | None = None) -> Value:
        places = {index: (indices or self.example.indices)[index] for index in term.free}
        inside = all(1 <= place <= self.extent(index) for index, place in places.items())
        if not (inside and self.example.is_valid):
            raise Undefined
        scope = {i: Member(at - 1) if i == t.UNIT else fmpq(at) for i, at in places.items()}
        with precision(PRECISION):
            return self._outside.of(term, scope)

    def gap(self, relation: t.Relation, indices: Mapping[t.Index, int] | None = None) -> Value:
        return self.value(relation.left - relation.right, indices)

    def holds(self, relation: t.Relation, indices: Mapping[t.Index, int] | None = None) -> bool:
        return sign(self.gap(relation, indices)) in _SIGNS[relation.operator]

    def extent(self, index: t.Index) -> int:
        return self.example.population_size if index == t.UNIT else self.example.n

    def assignments(self, relation: t.Relation, general: frozenset[t.Index]) -> Iterator[Scope]:
        """The example's indices, with the `general` ones taking all their values."""
        order = sorted(general, key=lambda index: index.letter)
        fixed = {index: self.example.indices[index] for index in relation.free - general}
        for places in itertools.product(*[range(1, self.extent(i) + 1) for i in order]):
            yield fixed | dict(zip(order, places, strict=True))

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise Exhausted

    def skew(self, error: int) -> fmpq:
        self.skews_matter = True
        skews = self.example.skews or [Fraction(1)]
        return rational(skews[0 if self.setting.law == "identical" else (error - 1) % len(skews)])

    def moment(self, error: int, order: int) -> fmpq:
        """Of one standardised error."""
        if self.setting.law == "normal" or order <= 2:
            return fmpq(0 if order % 2 else math.prod(range(order - 1, 0, -2)))
        return sum((chance * value**order for value, chance in self.outcomes(error)), fmpq(0))

    def outcomes(self, error: int) -> list[tuple[fmpq, fmpq]]:
        a = self.skew(error)
        return [(a, 1 / (1 + a * a)), (-1 / a, a * a / (1 + a * a))]


def evaluate(term: t.Term, example: Example, setting: Setting) -> fmpq | arb:
    """An exact rational or a tight interval. Raises Undefined if there is no value."""
    return Evaluator(example, setting).value(term)


class _Walk:
    """One pass over a term. `errors` gives the standardised errors, inside an expectation.

    They are numbered by observation, with 0 for a draw from the population. `unknowns` are the
    quantities that a derivative varies or holds fixed.
    """

    def __init__(
        self, root: Evaluator, errors: Callable[[int], Value] | None, unknowns: Mapping[Any, Value]
    ) -> None:
        self.root, self.errors, self.unknowns = root, errors, unknowns
        self.example, self.setting = root.example, root.setting
        self.fixed: _Walk = _Walk(root, None, unknowns) if errors else self
        self.given_row = False  # whether a moment is conditional on the exogenous variables
        self.law = self.fixed  # gives the responses' means and variances
        self._memo: dict[Any, Value] = {}

    def of(self, term: t.Term, scope: Scope) -> Value:
        self.root.spend(1)
        if self.unknowns and term in self.unknowns:
            return self.unknowns[term]
        if self.errors and (at := self.setting.observed_at(term)) is not None:
            return self._response(self._where(at, scope), self.errors)
        if not isinstance(term, t.Named | t.Fold | t.Moment | t.Limit):
            return self._compute(term, scope)
        memo = self.fixed._memo if isinstance(term, t.Moment | t.Limit) else self._memo
        if (key := (term, *[scope[index] for index in term.free])) not in memo:
            memo[key] = self._compute(term, scope)
        return memo[key]

    def law_at(self, position: Value) -> tuple[Value, Value]:
        """The mean and the standard deviation of a response."""
        here = {t.UNIT: position}
        return self.of(self.setting.mean, here), apply("sqrt", self.of(self.setting.variance, here))

    def mixing(self) -> list[list[Value]]:
        """The matrix that makes errors with the stated covariances from independent ones."""
        setting, places = self.setting, list(map(fmpq, range(1, self.example.n + 1)))
        if setting.covariance is None or len(places) < 2:  # one error has no covariances
            raise Undefined
        if "mixing" not in self._memo:
            own, between = setting.variance[ROW], setting.covariance
            self.root.spend(len(places) ** 3)
            self._memo["mixing"] = square_root(
                [
                    [self.of(own if i == j else between, {ROW: i, COLUMN: j}) for j in places]
                    for i in places
                ]
            )
        return self._memo["mixing"]

    def draws(self, name: t.Name) -> list[tuple[Value, Value]]:
        """A variable in each row of the population, as a + b times the standardised error."""
        rows = range(self.example.population_size)
        if name in self.setting.random:
            return [self.law_at(Member(row)) for row in rows]
        values = self.example.population[name]
        return [(rational(values[row]), self._loading(name, row)) for row in rows]

    def _response(self, position: Value, errors: Callable[[int], Value]) -> Value:
        mean, spread = self.law.law_at(position)
        if isinstance(position, Member):
            return errors(0) * spread + mean
        if self.setting.covariance is None:
            return errors(self._place(position) + 1) * spread + mean
        shares = enumerate(self.law.mixing()[self._place(position)], start=1)
        return sum(errors(number) * share for number, share in shares) + mean

    def _compute(self, term: t.Term, scope: Scope) -> Value:
        match term:
            case t.Index():
                if isinstance(scope[term], Member):  # a member of the population has no number
                    raise Undefined
                return scope[term]
            case t.Element(name, at):
                return self._element(name, self._where(at, scope))
            case t.Add(terms):
                return sum([self.of(part, scope) for part in terms])
            case t.Mul(factors):
                return math.prod([self.of(part, scope) for part in factors])
            case t.Neg(operand):
                return self.of(operand, scope) * -1
            case t.Named(value=value):
                return self.of(value, scope)
            case t.Number(value):
                return rational(value)
            case t.Symbol(name):
                if term in (t.N, t.PI):
                    return fmpq(self.example.n) if term == t.N else arb.pi()
                return self._datum(name, self.example.constants[name])
            case t.Div(top, bottom):
                return self.of(top, scope) * apply("inverse", self.of(bottom, scope))
            case t.Pow(base, exponent):
                return power(self.of(base, scope), self.of(exponent, scope))
            case t.Call(function, operand):
                return apply(function, self.of(operand, scope))
            case t.Fold(index, body):
                values = [self.of(body, {**scope, index: at}) for at in self._range(term, scope)]
                if isinstance(term, t.Sum):
                    return sum(values, fmpq(0))
                return math.prod(values, start=fmpq(1))
            case t.KroneckerDelta(t.Index() as first, second) if first == second:
                return fmpq(1)
            case t.KroneckerDelta(first, second):
                places = {self._place(self.of(at, scope)) for at in (first, second)}
                return fmpq(2 - len(places))
            case t.Moment():
                return self._moment(term, scope)
            case t.Limit():
                return self._limit(term)
            case t.Derivative():
                return self._derivative(term, scope)
        raise TypeError(f"not a term: {term!r}")

    def _where(self, position: t.Term, scope: Scope) -> Value:
        return scope[position] if isinstance(position, t.Index) else self.of(position, scope)

    def _datum(self, name: t.Name, value: Fraction) -> fmpq:
        if name in self.setting.positive and value <= 0:
            raise Undefined
        return rational(value)

    def _element(self, name: t.Name, position: Value) -> Value:
        setting, drawn = self.setting, isinstance(position, Member)
        if self.errors and (name in setting.random or (name in setting.endogenous and not drawn)):
            raise Undefined
        if drawn:
            value = self.example.population[name][position.row]
        else:
            value = self.example.sequences[name][self._place(position)]
        if name in setting.binary and value not in (0, 1):
            raise Undefined
        datum = self.unknowns.get((name, position), self._datum(name, value))
        if not drawn or name in setting.exogenous | setting.random:
            return datum
        loading = self._loading(name, position.row)
        if self.given_row or (loading and not self.errors):
            raise Undefined
        return self.errors(0) * loading + datum if loading and self.errors else datum

    def _loading(self, name: t.Name, row: int) -> fmpq:
        setting = self.setting
        is_tied = name not in setting.exogenous | setting.positive | setting.binary
        return rational(self.example.loadings[name][row]) if is_tied else fmpq(0)

    def _place(self, position: Value) -> int:
        if not 1 <= (place := _whole(position)) <= self.example.n:
            raise Undefined
        return place - 1

    def _range(self, term: t.Fold, scope: Scope) -> list[fmpq]:
        lower, upper = _whole(self.of(term.lower, scope)), _whole(self.of(term.upper, scope))
        if upper < lower - 1:
            raise Undefined
        self.root.spend(upper - lower + 1)
        skip = None if term.skip is None else _whole(self.of(term.skip, scope))
        return [fmpq(at) for at in range(lower, upper + 1) if at != skip]

    def _moment(self, term: t.Moment, scope: Scope) -> Value:
        drawn = any(t.UNIT in part.free for part in term.operands)
        scopes = [scope]
        if drawn and not term.conditional:
            scopes = [{**scope, t.UNIT: Member(row)} for row in range(self.example.population_size)]

        def over(worlds: list[tuple[Callable[[int], Value], Value]]) -> Value:
            first = second = both = fmpq(0)
            for errors, chance in worlds:
                walk, share = _Walk(self.root, errors, self.unknowns), chance / len(scopes)
                walk.given_row = term.conditional
                for here in scopes:
                    a, b = walk.of(term.operands[0], here), walk.of(term.operands[-1], here)
                    first += self._expect(a) * share
                    if term.kind != "E":
                        second += self._expect(b) * share
                        both += self._expect(a * b) * share
            return first if term.kind == "E" else both + first * second * -1

        try:
            return over([(lambda error: Random({(error,): fmpq(1)}, self.root.spend), fmpq(1))])
        except NotPolynomial:
            if self.setting.law == "normal":
                raise
        numbers = range(0 if drawn else 1, self.example.n + 1)
        self.root.spend(2 ** len(numbers))
        worlds = []
        for outcome in itertools.product(*map(self.root.outcomes, numbers)):
            values, chances = zip(*outcome, strict=True)
            worlds.append((dict(zip(numbers, values, strict=True)).__getitem__, math.prod(chances)))
        return over(worlds)

    def _limit(self, term: t.Limit) -> Value:
        if not self.setting.is_random_sample:
            raise Undefined

        @cache
        def walk(error: int) -> _Walk:
            drawn = Random({(error,): fmpq(1)}, self.root.spend)
            return _Walk(self.root, lambda _: drawn, self.unknowns)

        def value(part: t.Term, scope: Scope, error: int) -> Value:
            return walk(error).of(part, scope)

        size = self.example.population_size
        return limit(term, Population(size, value, partial(self.root.moment, 0)))

    def _expect(self, value: Value) -> Value:
        if isinstance(value, Dual):
            return Dual(value.level, self._expect(value.value), self._expect(value.slope))
        if not isinstance(value, Random):
            return value
        return sum(
            part * math.prod(itertools.starmap(self.root.moment, Counter(monomial).items()))
            for monomial, part in value.terms.items()
        )

    def _derivative(self, term: t.Derivative, scope: Scope) -> Value:
        variable = term.varied
        key: Any = variable
        if isinstance(variable, t.Element):
            key = variable.name, self._where(variable.position, scope)
        elif variable == t.N or variable.free or not isinstance(variable, t.Symbol | t.Named):
            raise Undefined
        inner = any(isinstance(part, t.Moment) for part in t.walk(term.body))
        if (inner or self.errors) and not isinstance(variable, t.Symbol):
            raise Undefined
        level = 1 + max((getattr(known, "level", 0) for known in self.unknowns.values()), default=0)
        unknowns = {**self.unknowns, **{held: self.of(held, scope) for held in term.held}}
        unknowns[key] = Dual(level, self.of(variable, scope), fmpq(1))
        walk = _Walk(self.root, self.errors, unknowns)
        if self.errors:
            walk.given_row = self.given_row
            walk.law = self.law  # the responses are drawn already, and do not move
        (_, rise), (_, run) = (
            parts(walk.of(of, scope), level) for of in (term.body, term.variable)
        )
        return rise * apply("inverse", run)


def _whole(value: Value) -> int:
    if not isinstance(value, fmpq) or value.q != 1:
        raise Undefined
    return int(value.p)
