"""From a term to a rational function of atoms, noting what it needs in order to be defined."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from flint import fmpq

from symreg.errors import MalformedError
from symreg.kernel import terms as t
from symreg.kernel.case import Bound, Case, Constant, PositiveConstant
from symreg.kernel.conditions import written_conditions
from symreg.kernel.derivative import differentiate
from symreg.kernel.domain import Domain
from symreg.kernel.expectation import Errors
from symreg.kernel.functions import Exp, Log, Root, Sign, magnitude, simplify
from symreg.kernel.indices import (
    BinaryItem,
    Decay,
    Delta,
    Item,
    Position,
    PositiveItem,
    Unit,
    is_universal,
    is_whole,
    least,
    new_index,
)
from symreg.kernel.limits import Asymptotics
from symreg.kernel.opaque import Opaque, template
from symreg.kernel.products import PowerProduct
from symreg.kernel.ring import RationalFunction, Ring, Undecided, product
from symreg.kernel.setting import Setting
from symreg.kernel.sums import total_over
from symreg.kernel.theorems import LARGE_NUMBERS, Theorem

Scope = Mapping[t.Index, RationalFunction]
_COSTLY = (t.Named, t.Fold, t.Moment, t.Limit)


@dataclass
class Library:
    """The normal forms of names such as SST, kept from claim to claim of one setting.

    Each was found knowing nothing, by a NormalForm of its own that recorded what it needs.
    """

    ring: Ring
    setting: Setting
    entries: dict[Any, tuple[RationalFunction, NormalForm]] = field(default_factory=dict)


class NormalForm:
    """Inside an expectation, `random` is set and the response is its mean plus noise.

    Names up to the height `unopened` stand for unknown values, which makes a claim more general.
    """

    def __init__(
        self,
        case: Case,
        setting: Setting,
        unopened: int = 0,
        library: Library | None = None,
        empty: frozenset[RationalFunction] = frozenset(),
    ) -> None:
        assert library is None or (library.setting is setting and not (unopened or empty))
        self.case, self.ring, self.setting = case, case.ring, setting
        self.unopened, self.library = unopened, library
        self.errors = Errors(case, setting, self._of_setting)
        self.cited: set[Theorem] = set()
        self.domain = Domain(case, setting, empty)
        self._memo: dict[Any, RationalFunction] = {}
        self._in_sample: set[RationalFunction] = set()  # positions that have been checked
        self._unread: set[t.Term] = set()  # the parts of unopened names

    def of(self, term: t.Term, scope: Scope, random: bool = False) -> RationalFunction:
        if random and (at := self.setting.observed_at(term)) is not None:
            position = self._position(at, scope)
            return self.of(self.setting.mean, {t.UNIT: position}) + self.errors.noise(position)
        if not isinstance(term, _COSTLY):
            return self._expand(term, scope, random)
        key = (term, random, *[scope.get(index) for index in term.free])
        if (value := self._memo.get(key)) is None:
            if self.library and isinstance(term, t.Named) and not self.domain.is_guarded:
                value = self._borrow(self.library, key, term, scope, random)
            else:
                value = self._expand(term, scope, random)
            if not isinstance(term, t.Named) or term.height <= self.unopened:
                self.note_sign(term, value)
            self._memo[key] = value
        return value

    def _borrow(
        self, library: Library, key: Any, name: t.Named, scope: Scope, random: bool
    ) -> RationalFunction:
        if (entry := library.entries.get(key)) is None:
            form = NormalForm(Case(self.ring, self.case.certify), self.setting, library=library)
            entry = library.entries[key] = form.of(name.value, scope, random), form
        value, form = entry
        self._include(form)
        return value

    def learn_from(self, hint: t.Term) -> None:
        """Note the signs in a further term, unless it needs more than the claim does."""
        trial = NormalForm(Case(self.ring, self.case.certify), self.setting, self.unopened)
        trial.case.adopt(self.case)
        trial._memo, trial._unread = dict(self._memo), set(self._unread)
        try:
            trial.of(hint, {})
        except (MalformedError, Undecided):
            return
        if not (trial.domain.needs or trial.domain.may_be_void):
            trial.domain.conditions.clear()
            self._include(trial)

    def _include(self, other: NormalForm) -> None:
        self.domain.include(other.domain)
        self.errors.used |= other.errors.used
        self.cited |= other.cited
        self.case.bounds = list(dict.fromkeys(self.case.bounds + other.case.bounds))
        self.case.nonzero = list(dict.fromkeys(self.case.nonzero + other.case.nonzero))

    def note_sign(self, term: t.Term, value: RationalFunction) -> None:
        if self.setting.is_nonnegative(term) and not self.domain.is_ragged:
            self.case.bounds.append(Bound(value, strict=False))

    def _expand(self, term: t.Term, scope: Scope, random: bool) -> RationalFunction:
        case, ring = self.case, self.ring
        match term:
            case t.Add(terms):
                return ring.sum([self.of(part, scope, random) for part in terms])
            case t.Mul(factors):
                return product(ring, [self.of(part, scope, random) for part in factors])
            case t.Neg(operand):
                return -self.of(operand, scope, random)
            case t.Named(value=value):
                if (unknown := self._unopened(term, random)) is None:
                    return self.of(value, scope, random)
                self.domain.conditions |= dict.fromkeys(written_conditions(term, self._unread))
                read = self._position if term.form == "subscript" else self.of
                positions = tuple(read(position, scope) for position in term.positions)
                return case.variable(Opaque(unknown, positions))
            case t.Element(name, at):
                if random and name in self.setting.random:
                    raise Undecided("the model gives the law of the transformed response only")
                return self._item(name, self._position(at, scope))
            case t.Number(value):
                return ring.constant(fmpq(*value.as_integer_ratio()))
            case t.Symbol(name):
                positive = term in (t.N, t.PI) or name in self.setting.positive
                return case.variable(PositiveConstant(name) if positive else Constant(name))
            case t.Index(letter):
                if term in scope:
                    return scope[term]
                return case.variable(
                    Position(letter, ring.one, case.size) if letter else Unit(False)
                )
            case t.Div(top, bottom):
                return self.of(top, scope, random) / self._require(bottom, "!=", scope, random)
            case t.Pow(base, exponent):
                return self._power(base, self.of(exponent, scope, random), scope, random)
            case t.Call("sqrt", operand):
                return Root(self._require(operand, ">=", scope, random)).value(case)
            case t.Call("ln", operand):
                return Log(self._require(operand, ">", scope, random)).value(case)
            case t.Call("exp", operand):
                return Exp(self.of(operand, scope, random)).value(case)
            case t.Call("abs", operand):
                return magnitude(case, self.of(operand, scope, random))
            case t.Fold():
                return self._fold(term, scope, random)
            case t.Moment():
                return self._moment(term, scope)
            case t.Limit():
                return self._limit(term, scope)
            case t.Derivative(body):
                self.of(body, scope, random)  # for its conditions
                return self.of(differentiate(term, self.setting), scope, random)
            case t.KroneckerDelta(first, second):
                return Delta(self._position(first, scope) - self._position(second, scope)).value(
                    case
                )
        raise TypeError(f"not a term: {term!r}")

    def _item(self, name: t.Name, position: RationalFunction) -> RationalFunction:
        if name in self.setting.binary:
            value = self.case.variable(BinaryItem(name, position))
            self.case.bounds.append(Bound(-value + 1, strict=False))
            return value
        kind = PositiveItem if name in self.setting.positive else Item
        return self.case.variable(kind(name, position))

    def _of_setting(self, term: t.Term, scope: Scope) -> RationalFunction:
        """A covariance is given for two different observations, but is summed over all."""
        known = len(self.domain.needs)
        value = self.of(term, scope)
        for needed in self.domain.needs[known:] if len(scope) > 1 else ():
            if any(needed.depends & position.depends for position in scope.values()):
                raise Undecided("the stated covariance may be undefined for some observations")
        return value

    def _unopened(self, named: t.Named, random: bool) -> t.Term | None:
        if named.height > self.unopened or (random and not self._is_fixed(named)):
            return None
        return template(named)

    def _is_fixed(self, term: t.Term) -> bool:
        """Whether every moment holds it fixed. What a row of the population has is not."""
        drawn = t.UNIT in term.free or t.sequences(term) & self.setting.endogenous
        return not (drawn or self.setting.is_random(term))

    def _require(
        self, term: t.Term, sign: t.Operator, scope: Scope, random: bool
    ) -> RationalFunction:
        """The value of a term that must be nonzero, positive or not negative."""
        value = simplify(self.case, self.of(term, scope, random))
        self.domain.require(term, sign, value)
        return value

    def _position(self, term: t.Term, scope: Scope) -> RationalFunction:
        position = self.of(term, scope)
        if position not in self._in_sample and not isinstance(position.atom, Unit):
            self._check_whole(position)
            self.domain.require_order(position - 1)
            self.domain.require_order(self.case.size - position)
            if not self.domain.is_guarded:
                self._in_sample.add(position)
        return position

    def _check_whole(self, value: RationalFunction) -> None:
        if not is_whole(self.case, value):
            raise Undecided("a subscript or a limit is not a whole combination of indices and n")

    def _power(
        self, base: t.Term, exponent: RationalFunction, scope: Scope, random: bool
    ) -> RationalFunction:
        case, halves = self.case, (exponent * 2).integer
        if halves is not None:
            base, power = (t.Call("sqrt", base), halves) if halves % 2 else (base, halves // 2)
            if power < 0:
                return self._require(base**-power, "!=", scope, random) ** -1
            if power % 2 == 0:
                return self._square(base, scope, random) ** (power // 2)
            return self.of(base, scope, random) ** power
        value = self.of(base, scope, random)
        if case.is_positive(value):
            return Exp(exponent * Log(value).value(case)).value(case)
        signs = product(self.ring, (self.ring.variables[v] for v, _ in exponent.having(Sign)))
        gap = exponent / signs
        if exponent != case.size and is_whole(case, gap) and magnitude(case, gap) == exponent:
            return Decay(value, gap).value(case)
        if exponent != case.size:
            raise Undecided("a power has a general exponent and a base of unknown sign")
        index = new_index(case, value.depends, self.ring.one, case.size)
        return PowerProduct(value, index, case.size).value(case)

    def _square(self, term: t.Term, scope: Scope, random: bool) -> RationalFunction:
        """Squaring a root as it is written spares the search for the signs of its factors."""
        match None if term.free and random else term:
            case t.Call("sqrt", operand):
                return self._require(operand, ">=", scope, random)
            case t.Named(value=t.Call() | t.Div() as value) if term.height > self.unopened:
                return self._square(value, scope, random)
            case t.Div(top, bottom):
                return self._square(top, scope, random) / self._require(
                    bottom**2, "!=", scope, random
                )
        return self.of(term, scope, random) ** 2

    def _fold(self, term: t.Fold, scope: Scope, random: bool) -> RationalFunction:
        case, ring = self.case, self.ring
        lower, upper = self.of(term.lower, scope), self.of(term.upper, scope)
        skip = None if term.skip is None else self.of(term.skip, scope)
        whole_sample = lower == ring.one and upper == case.size and skip is None
        if not whole_sample:
            for limit in filter(None, (lower, upper, skip)):
                self._check_whole(limit)
            smallest = least(case, count := upper - lower + 1)
            if is_universal(count) and (smallest is None or smallest < 0):
                raise Undecided("a sum's limits may be reversed")
            self.domain.require_order(count)
        outer = (self.of(index, scope).depends for index in term.free)
        index = new_index(case, frozenset().union(*outer), lower, upper, skip)
        if self.domain.is_empty(index):
            return ring.zero if isinstance(term, t.Sum) else ring.one
        with self.domain.inside(index):
            body = self.of(term.body, {**scope, term.index: ring.variables[index]}, random)
        if isinstance(term, t.Sum):
            return total_over(case, body, index)
        if not whole_sample:
            raise Undecided("a product runs over other limits than 1..n")
        return PowerProduct(body, index, upper).value(case)

    def _moment(self, term: t.Moment, scope: Scope) -> RationalFunction:
        errors = self.errors
        population = any(t.UNIT in part.free for part in term.operands) and not term.conditional
        if population:
            scope = {**scope, t.UNIT: self.case.variable(Unit(bound=True))}
        values = [self.of(operand, scope, random=True) for operand in term.operands]
        if self.setting.endogenous and not self._holds_fixed(term):
            raise Undecided("a moment of the sample involves a variable that is not held fixed")
        if not (population or all(map(errors.is_exogenous, values))):
            raise Undecided("nothing is known of a variable's mean given the exogenous ones")
        expect = errors.population_mean if population else errors.expect
        if term.kind == "E":
            return expect(values[0])
        first, second = (value - expect(value) for value in (values[0], values[-1]))
        return expect(first * second)

    def _holds_fixed(self, moment: t.Moment) -> bool:
        """Whether no observation of an endogenous variable is in it, nor in a response's mean."""
        setting = self.setting
        unfixed = setting.endogenous
        if not unfixed.isdisjoint(t.sequences(setting.mean)):
            unfixed |= setting.random
        parts = t.walk(*moment.operands, stop=(t.Moment, t.Limit))
        observed = (p for p in parts if isinstance(p, t.Element) and p.position != t.UNIT)
        return unfixed.isdisjoint(part.name for part in observed)

    def _limit(self, term: t.Limit, scope: Scope) -> RationalFunction:
        """What a sample needs holds sooner or later if its limit does, which is then needed."""
        if not self.setting.is_random_sample or t.UNIT in term.free:
            raise Undecided("limits are taken only over independent rows with one distribution")
        sample = NormalForm(Case(self.ring, self.case.certify), self.setting)
        statistic = simplify(sample.case, sample.of(term.operand, scope, random=True))
        asymptotics = Asymptotics(self.case, self.errors, smooth=term.kind != "plim")
        for condition, value in sample.domain.conditions.items():
            needed, sign = condition.left, condition.operator
            if value is None or needed.free:
                continue
            if not needed.is_of_sample:
                self.domain.require(needed, sign, value)
            elif sign != ">=" and (limit := asymptotics.expansion(value)).value:
                self.domain.require(
                    t.Limit("plim", _scaled(needed, limit.order)), sign, limit.value
                )
        self.domain.may_be_void |= sample.domain.may_be_void
        self.errors.used |= sample.errors.used
        self.cited.add(LARGE_NUMBERS)
        if term.kind == "plim":
            return asymptotics.limit(statistic)
        mean, variance = asymptotics.normal_limit(statistic)
        return mean if term.kind == "mean" else variance


def _scaled(term: t.Term, order: Fraction) -> t.Term:
    """The term over n to a power."""
    usual = {Fraction(1): t.N, Fraction(1, 2): t.Call("sqrt", t.N)}
    size = usual.get(abs(order), t.N ** t.as_term(abs(order)))
    return term if not order else term / size if order > 0 else size * term
