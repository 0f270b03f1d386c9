"""Products over 1..n, split over irreducible factors."""

from symreg.kernel.case import Case, atom
from symreg.kernel.functions import Exp, Log, Multiplicative, simplify
from symreg.kernel.indices import new_index
from symreg.kernel.ring import RationalFunction, product
from symreg.kernel.sums import Binder, total


@atom
class PowerProduct(Binder, Multiplicative):
    def value(self, case: Case) -> RationalFunction:
        ring = case.ring
        if (count := self.upper.integer) is not None:
            places = (ring.constant(place + 1) for place in range(count))
            return product(ring, (case.move(self.body, {self.index: place}) for place in places))
        if not (body := simplify(case, self.body)):
            return body
        scale, factors = body.factors
        signed = [(ring.constant(abs(scale)), 1), (-ring.one, int(scale < 0)), *factors]
        return product(ring, (self._of(case, factor) ** k for factor, k in signed if k))

    def _of(self, case: Case, factor: RationalFunction) -> RationalFunction:
        if case.is_positive(factor):
            return Exp(PowerProduct(factor, self.index, self.upper).logarithm(case)).value(case)
        usual = new_index(case, factor.depends - {self.index}, case.ring.one, self.upper)
        factor = case.move(factor, {self.index: case.ring.variables[usual]})
        return case.variable(PowerProduct(factor, usual, self.upper))

    def logarithm(self, case: Case) -> RationalFunction:
        return total(case, Log(self.body).value(case), self.index, case.ring.one, self.upper)
