"""A claim about matrices, with all that it is judged under."""

from dataclasses import dataclass

from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.matrices.terms import Matrix
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Relation, Term, walk


@dataclass(frozen=True)
class MatrixSetting:
    """The vector `response` is random, and all other letters are fixed.

    The `design` has full column rank and, with `intercept`, a column of ones. The `facts` always
    hold, and need no mention. A proof that uses the mean or the covariance relies on the
    assumptions that go with it, of which there are none if a hypothesis states it.
    """

    response: Matrix
    design: Matrix
    intercept: bool
    mean: Term
    covariance: Term
    normal: bool = False
    facts: tuple[Relation, ...] = ()
    mean_assumptions: frozenset[Assumption] = frozenset()
    covariance_assumptions: frozenset[Assumption] = frozenset()

    def is_random(self, term: Term) -> bool:
        return self.response in walk(term, stop=t.Moment)


@dataclass(frozen=True)
class MatrixProblem:
    """An example must meet the `conditions` too, which a proof does not use."""

    claim: Relation
    setting: MatrixSetting
    given: tuple[Relation, ...] = ()
    conditions: tuple[Relation, ...] = ()

    @cached
    def parts(self) -> tuple[Term, ...]:
        """Every subterm that bears on the claim."""
        sides = [
            side
            for relation in (self.claim, *self.given, *self.conditions)
            for side in relation.sides
        ]
        if any(isinstance(part, t.Moment) for part in walk(*sides)):
            sides += [self.setting.mean, self.setting.covariance]
        return tuple(walk(*sides))

    @cached
    def facts(self) -> tuple[Relation, ...]:
        """Those of the setting's facts whose letters all occur."""
        return tuple(f for f in self.setting.facts if letters(*f.sides) <= {*self.parts})

    @cached
    def ambiguity(self) -> str:
        """Why no verdict is safe, if none is."""
        setting = self.setting
        sides = [side for hypothesis in self.given for side in hypothesis.sides]
        if any(isinstance(p, t.Moment) for p in self.parts) and any(map(setting.is_random, sides)):
            return "a hypothesis on the responses is not used in E, Var or Cov"
        for derivative in (part for part in self.parts if isinstance(part, t.Derivative)):
            if any(isinstance(part, t.Moment) for part in walk(derivative.body)):
                return "a derivative of a moment of matrices is not taken"
            by = letters(derivative.variable) - letters(setting.response, setting.design)
            others = letters(derivative.body) - letters(
                derivative.variable, setting.response, setting.design
            )
            for equation in (each for each in self.given if each.operator == "="):
                if by & (inside := letters(*equation.sides)) and others & inside:
                    return "a letter under a derivative may or may not follow its hypothesis"
        return ""


def letters(*terms: Term) -> set[Term]:
    """The matrices and scalars in some terms, without the sizes of the matrices."""
    return {part for part in walk(*terms, stop=Matrix) if isinstance(part, Matrix | t.Symbol)}


def is_about_positions(relation: Relation) -> bool:
    """Whether it is a hypothesis such as i ≠ j."""
    return all(isinstance(side, t.Index) for side in relation.sides)
