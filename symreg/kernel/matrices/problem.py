"""A claim about matrices, with all that it is judged under."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from symreg.kernel import terms as t
from symreg.kernel.caching import cached
from symreg.kernel.matrices.shapes import Shapes
from symreg.kernel.matrices.terms import Matrix, MatrixTerm, Selector
from symreg.kernel.setting import Assumption
from symreg.kernel.terms import Relation, Term, walk


class Population(NamedTuple):
    """What is known of the rows, for a claim with a limit. The `obstacle` is why there is none.

    The errors have mean 0 given each group of data matrices in `mean_given`. Given each group in
    `variance_given`, their mean squares are the diagonal of the matrix beside it.
    """

    errors: Matrix
    mean_given: tuple[tuple[Term, ...], ...]
    variance_given: tuple[tuple[tuple[Term, ...], Term], ...]
    obstacle: str = ""


class ConditionalMean(NamedTuple):
    """The vector sums to 0 over each set of rows in which the `given` matrices agree."""

    vector: Term
    given: tuple[Term, ...]


@dataclass(frozen=True)
class MatrixSetting:
    """The vector `response` is random, and all other letters are fixed.

    The `design` has full column rank and, with `intercept`, a column of ones. The `facts` always
    hold, and need no mention. A proof that uses the mean or the covariance relies on the
    assumptions that go with it, of which there are none if a hypothesis states it. The `sizes`
    are whole and positive, even where no matrix of that size is written.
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
    population: Population | None = None
    sizes: tuple[Term, ...] = ()

    def is_random(self, term: Term) -> bool:
        return self.response in walk(term, stop=t.Moment)


@dataclass(frozen=True)
class MatrixProblem:
    """An example must meet the `conditions` and the `means` too, which a proof does not use."""

    claim: Relation
    setting: MatrixSetting
    given: tuple[Relation, ...] = ()
    conditions: tuple[Relation, ...] = ()
    means: tuple[ConditionalMean, ...] = ()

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
        sides += [mean.vector for mean in self.means]
        written = letters(*sides) - letters(*self.setting.sizes)
        bearing = (fact for fact in self.setting.facts if written & letters(*fact.sides))
        return tuple(walk(*sides, *(side for fact in bearing for side in fact.sides)))

    @cached
    def sizes(self) -> tuple[Term, ...]:
        """All that must be whole and positive."""
        stated = (size for size in self.setting.sizes if letters(size) <= {*self.parts})
        return tuple(dict.fromkeys((*sizes_in(self.parts), *stated)))

    @cached
    def facts(self) -> tuple[Relation, ...]:
        """Those of the setting's facts whose letters all occur."""
        return tuple(f for f in self.setting.facts if letters(*f.sides) <= {*self.parts})

    @cached
    def ambiguity(self) -> str:
        """Why no verdict is safe, if none is."""
        setting = self.setting
        if setting.population:
            return "a claim with a limit is about the population, and not about one sample"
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


def sizes_in(parts: Iterable[Term]) -> Iterator[Term]:
    """The heights and widths of the matrices among some terms."""
    shapes = Shapes()
    for part in parts:
        if isinstance(part, MatrixTerm):
            yield from shapes.of(part)
        if isinstance(part, Selector):
            yield from part.sizes


def is_about_positions(relation: Relation) -> bool:
    """Whether it is a hypothesis such as i ≠ j."""
    return all(isinstance(side, t.Index) for side in relation.sides)
