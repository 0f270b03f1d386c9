"""A link and the equations that bear on it, as terms, and the examples to try them on."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from typing import NamedTuple

from symreg.checking.links import Link
from symreg.checking.simulation.chance import Chance, chances
from symreg.checking.simulation.contexts import Context
from symreg.checking.simulation.definitions import Definitions
from symreg.checking.simulation.dimensions import Dimensions
from symreg.checking.simulation.evaluation import SingularError
from symreg.checking.simulation.examples import Example
from symreg.checking.simulation.letters import Letters, free_letters
from symreg.checking.simulation.translation import Translator
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.kernel.matrices.shapes import ShapeError
from symreg.kernel.matrices.terms import Transpose
from symreg.kernel.numbers import Undefined

_MAX_TYPINGS, _MAX_ORDERS, _MAX_CONSTRAINTS = 8, 6, 4  # the likeliest, or the latest
# The size of a sample, and then the others. In one set alone, k may be n − k − 1 by chance.
_POOLS = ((8, 3, 4, 2, 5, 6), (11, 4, 5, 3, 6, 7))


class Case(NamedTuple):
    is_constrained: bool
    chance: Chance
    counts_slopes: bool  # whether k leaves out the intercept


class System:
    """A link's `claims`, with definitions put in. The other equations are `constraints`."""

    def __init__(
        self, claims: Sequence[t.Relation], constraints: Sequence[t.Relation], letters: Letters
    ) -> None:
        self.claims, self.constraints = claims, constraints
        self._sides = [side for each in (*claims, *constraints) for side in each.sides]
        self.letters, self.counts = free_letters(*self._sides), letters.counts
        self._dimensions = Dimensions(letters, self.letters)
        turned = {x.operand for x in t.walk(*self._sides) if isinstance(x, Transpose)}
        self._symmetric = {*self.letters} - turned

    def cases(self, has_usual_errors: bool) -> Iterator[Case]:
        """The most general first."""
        constrained = {False, bool(self.constraints)}
        slopes = {False, bool(self._dimensions.widths)}
        options = product(
            sorted(constrained),
            chances(self.claims[0], self._sides, has_usual_errors),
            sorted(slopes),
        )
        return map(Case._make, options)

    def example(self, case: Case, number: int) -> Example:
        """The first or the second. It meets as many constraints as it can, from the latest."""
        for sizes in islice(
            self._dimensions.choices(_POOLS[number], case.counts_slopes), _MAX_ORDERS
        ):
            example = Example(sizes, case.chance, self._symmetric, seed=number)
            with suppress(SingularError):
                example.agrees(self.claims[0])
                met: list[t.Relation] = []
                for each in self.constraints if case.is_constrained else ():
                    met += [each] if example.meet([*met, each]) else []
                return example
        raise Undefined


def system(link: Link, context: Context) -> System | None:
    """With the fewest letters as numbers. Failing that, without what does not conform."""
    typing, equations, recent = context
    near, choices = [link, *recent], [typing]
    definitions = Definitions(equations, near)
    for each in chain(islice(choices, _MAX_TYPINGS), [typing._replace(is_lenient=True)]):
        letters = Letters(each)
        translator = Translator(definitions, letters, near)
        try:
            claims = translator.relations(link)
            _conform(claims, letters)
        except ShapeError as clash:
            suspects = (x for x in free_letters(*dict(clash.parts)) if x in letters.guessed)
            more = (each._replace(numbers=each.numbers | {x.name}) for x in suspects)
            choices += [x for x in more if x not in choices]
        except (Undefined, SymregError):
            return None
        else:
            constraints = islice(_constraints(claims, recent, translator), _MAX_CONSTRAINTS)
            return System(claims, list(constraints), letters)
    return None


def _conform(claims: Sequence[t.Relation], letters: Letters) -> None:
    letters.sizes.of(claims[0].left)
    try:
        for each in claims:
            letters.sizes.of_relation(each)
    except ShapeError:
        if not letters.typing.is_lenient:
            raise


def _constraints(
    claims: Sequence[t.Relation], links: Sequence[Link], translator: Translator
) -> Iterator[t.Relation]:
    """One with a letter that the claims lack could be met by that letter, so it says nothing."""
    sides = [side for each in claims for side in each.sides]
    own, has_chance = {*free_letters(*sides)}, any(side.has_moments for side in sides)
    for link in reversed(links):
        with suppress(Undefined, SymregError):
            (each,) = translator.relations(link)
            is_definition = any(x.link == link and body for x, body in translator.bodies.items())
            is_apart = not has_chance and any(side.has_moments for side in each.sides)
            if own >= {*free_letters(*each.sides)} and not (is_definition or is_apart):
                translator.letters.sizes.of_relation(each)
                yield each
