"""From the kernel's power sums to the textbook's words: means, S_xx, hᵢᵢ, β̂₁."""

import math
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from itertools import islice

from flint import fmpq

from symreg.derivations.planner.writing import Formatter, Word, power
from symreg.kernel import terms as t
from symreg.kernel.case import Case, Constant
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.expectation import Cumulant
from symreg.kernel.functions import Exp, Log, Root, Sign, simplify
from symreg.kernel.indices import Delta, Item, Position, Unit
from symreg.kernel.normal_form import NormalForm
from symreg.kernel.numbers import Undefined, rational
from symreg.kernel.problem import Problem
from symreg.kernel.ring import RationalFunction, Ring, Undecided
from symreg.kernel.sums import Average, Binder, PowerSum
from symreg.model import statistics
from symreg.model.regression import Regression
from symreg.search.certificates import find_bound
from symreg.search.examples import examples
from symreg.verification.setups import Setup

_ZERO, _ROUNDING = fmpq(0), fmpq(1, 10**6)


class Wording:
    """Sums are centred in the `centred` variables, about their means under `weight`."""

    def __init__(
        self,
        ring: Ring,
        regression: Regression,
        centred: Collection[t.Term],
        weight: t.Term,
        setup: Setup | None = None,
    ) -> None:
        self.ring, self.regression, self.centred, self.weight = ring, regression, centred, weight
        self.setup = setup or Setup(regression, regression.setting)
        setting = self.setup.setting
        self.form = NormalForm(Case(ring, find_bound), setting)
        self.writer = Formatter(self.spell, cache(self._usual_sign))
        anything = Problem(t.Relation(t.N, "=", t.N), setting)
        ample = (example for example in examples(anything) if example.n > regression.p + 1)
        self._samples: list[tuple[Evaluator, dict[int, fmpq]]] = [
            (Evaluator(example, setting), {}) for example in islice(ample, 8)
        ]

    def value(self, term: t.Term) -> RationalFunction:
        """The normal form of a term, with each power sum traded for a centred one."""
        ratio, done = self._raw(term), set()
        while pending := [
            pair for pair in ratio.having((PowerSum, Average)) if pair[0] not in done
        ]:
            variable, fold = max(pending, key=lambda pair: pair[1].body.degree)
            done.add(variable)
            if (word := self._centred(fold)) is not None:
                ratio = self.introduce(ratio, word, self._raw(word), variable) or ratio
        return ratio

    def introduce(
        self, ratio: RationalFunction, word: t.Term, value: RationalFunction, variable: int
    ) -> RationalFunction | None:
        """Trade a variable for a word, if the word's value can be solved for it."""
        equation = value - self.form.case.variable(Word(word))
        match equation.coefficients(variable):
            case [rest, slope]:
                return ratio.substitute({variable: -rest / slope})
        return None

    def _usual_sign(self, ratio: RationalFunction) -> int:
        if len(ratio.num) == len(ratio.den) == 1:
            return 0
        both, values = ratio.num * ratio.den, []
        for evaluator, point in self._samples:
            with suppress(Undefined, OverflowError, ValueError):
                for variable in set(ratio.variables) - set(point):
                    point[variable] = rational(
                        float(evaluator.value(self.setup.interpret(self.spell(variable))))
                    )
                values.append(both(*[point.get(v, _ZERO) for v in range(self.ring.width)]))
        return any(value > _ROUNDING for value in values) - any(-v > _ROUNDING for v in values)

    def _raw(self, term: t.Term) -> RationalFunction:
        return simplify(self.form.case, self.form.of(self.setup.interpret(term), {}))

    def _centred(self, fold: PowerSum | Average) -> t.Term | None:
        """The statistic that stands in for a power sum: x̄ for Σxᵢ, S_xy for Σxᵢyᵢ."""
        if isinstance(fold, Average):
            return self._population_moment(self._powers(fold.body))
        if fold.upper != self.form.case.size:
            return None
        powers = self._powers(self.form.case.move(fold.body, {fold.index: self._raw(t.UNIT)}))
        moved = {x: powers[x] for x in self.centred if powers.get(x, 0) > 0}
        if not moved or any(x.free - {t.UNIT} for x in powers):
            return None
        rest = t.multiply(*(power(x, k) for x, k in powers.items() if k > 0 and x not in moved))
        below = t.multiply(*(power(x, -k) for x, k in powers.items() if k < 0))
        match [x for x, k in moved.items() for _ in range(k)]:
            case [x] if (rest, below) == (self.weight, t.ONE):
                return statistics.mean(x, self.weight)
            case [x, z] if (rest, below) == (self.weight, t.ONE):
                return statistics.centred_sum(x, z, self.weight)
        deviations = (power(x - statistics.mean(x, self.weight), k) for x, k in moved.items())
        above = t.multiply(*deviations, rest)
        return statistics.total(above if below == t.ONE else above / below)

    def _population_moment(self, powers: dict[t.Term, int]) -> t.Term | None:
        if not self.centred or list(powers.values()) not in ([2], [1, 1]):
            return None
        return t.Moment("Var" if len(powers) == 1 else "Cov", tuple(powers))

    def _powers(self, monomial: RationalFunction) -> dict[t.Term, int]:
        return {self.writer.term(factor): k for factor, k in monomial.factors[1]}

    def spell(self, variable: int) -> t.Term:
        """The term that a variable stands for."""
        written = self.writer.term
        match found := self.ring.atoms[variable]:
            case Word(term):
                return term
            case Constant(name):
                return t.Symbol(name)
            case Item(name, position) if name == self.regression.error.name:
                return self.regression.error[written(position)]
            case Item(name, position):
                return t.Element(name, written(position))
            case Unit():
                return t.UNIT
            case Position(label):
                return t.Index(label if isinstance(label, str) else f"#{variable}")
            case Binder(body, index, upper):
                summand, own = written(body), self.spell(index)
                letter = t.fresh_index(t.substitute(summand, {own: t.ONE}), written(upper))
                fold = t.Sum if isinstance(found, PowerSum) else t.Product
                return fold(letter, t.substitute(summand, {own: letter}), t.ONE, written(upper))
            case Average(body):
                return t.Moment("E", (written(body),))
            case Delta(gap):
                first = self.ring.variables[gap.variables[-1]]
                other = first - gap / gap.coefficients(gap.variables[-1])[1]
                return statistics.delta(*sorted(map(written, (first, other)), key=repr))
            case Cumulant(order, position):
                error = self.regression.error
                return _cumulant(
                    error if position is None else error[written(position)], order, self
                )
            case Sign(operand):
                return written(operand) / t.Call("abs", written(operand))
            case Root(operand) | Log(operand):
                inner = written(-operand if self._usual_sign(operand) < 0 else operand)
                return t.Call("sqrt" if isinstance(found, Root) else "ln", inner)
            case Exp(operand):
                return t.Call("exp", written(operand))
        raise Undecided("a term at the edge of a sum may be undefined")


def _cumulant(error: t.Term, order: int, wording: Wording) -> t.Term:
    """In terms of moments: κ₃ = E[ε³], κ₄ = E[ε⁴] − 3σ⁴ and so on."""

    def moment(power: int) -> RationalFunction:
        term = t.Moment("E", (error**power,))
        return wording.value(term) if power < 3 else wording.form.case.variable(Word(term))

    def cumulant(r: int) -> RationalFunction:
        lower = (cumulant(k) * moment(r - k) * math.comb(r - 1, k - 1) for k in range(2, r - 1))
        return moment(r) - wording.ring.sum(lower)

    return wording.writer.term(cumulant(order))
