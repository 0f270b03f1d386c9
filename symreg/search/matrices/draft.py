"""A proof under way: a copy of the kernel's that is the search's own, and the steps taken in it."""

from symreg.kernel.matrices.polynomials import Polynomial
from symreg.kernel.matrices.problem import MatrixProblem
from symreg.kernel.matrices.proof import (
    Inference,
    MatrixCertificate,
    MatrixProof,
    Monomials,
    Written,
)
from symreg.kernel.numbers import as_fraction
from symreg.kernel.ring import RationalFunction, Ring


class Draft:
    def __init__(self, problem: MatrixProblem, start: MatrixCertificate, ring: Ring) -> None:
        self.proof = MatrixProof(problem, start, ring)
        self.algebra, self._start = self.proof.algebra, start
        self._steps: list[Inference] = []

    @property
    def certificate(self) -> MatrixCertificate:
        return self._start._replace(steps=tuple(self._steps))

    def take(self, step: Inference) -> bool:
        """Whether the step gives anything new. Only then is it kept."""
        known = len(self.algebra.equations), len(self.proof.bounds)
        self.proof.infer(step)
        if known == (len(self.algebra.equations), len(self.proof.bounds)):
            return False
        self._steps.append(step)
        return True

    def written(self, polynomial: Polynomial) -> Written:
        terms = tuple(
            (word, self._monomials(factor.numerator), self._monomials(factor.denominator))
            for word, factor in polynomial.terms.items()
        )
        return Written(polynomial.rows, polynomial.columns, terms)

    def _monomials(self, polynomial: RationalFunction) -> Monomials:
        loop = self.algebra.loop
        return tuple(
            (
                as_fraction(times.leading_coefficient()),
                tuple(loop(variable) for variable, power in powers for _ in range(power)),
            )
            for powers, times in self.algebra.ring.split(polynomial.num, polynomial.variables)
        )
