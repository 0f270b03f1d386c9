"""The small edit after which a claim holds on two examples, where that is a sign of a slip."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from symreg.checking.dialects.reading import Kind
from symreg.checking.documents.chains import Side
from symreg.checking.repairs.edits import Edit
from symreg.checking.repairs.repairer import candidates, is_against_zero, is_fair, repair
from symreg.checking.simulation.examples import Example
from symreg.checking.simulation.letters import NAMES, names_in
from symreg.checking.simulation.systems import Case, System
from symreg.kernel import terms as t
from symreg.kernel.matrices import terms as m
from symreg.kernel.numbers import Undefined
from symreg.model.process import SIGMA

_TOO_EASY: tuple[Kind, ...] = ("letter", "name", "extra")  # they turn one model into another
_OF_PROJECTIONS: tuple[Kind, ...] = ("power", "factor", "inverse")  # PP = P may go without saying


class Failure(NamedTuple):
    """A claim with the examples that it fails on. It is also the vocabulary of its edits."""

    system: System
    claim: t.Relation
    examples: dict[Case, Example]
    counts: Sequence[t.Term] = (t.N - 1, t.N - 2)
    factors: Sequence[t.Term] = ()

    def confusions(self, name: t.Term) -> Iterator[tuple[Kind, t.Term]]:
        return iter(())  # only a model tells which names are mistaken for each other


def mend(failure: Failure, is_right: bool) -> Edit | None:
    system, claim = failure.system, failure.claim
    if isinstance(claim.right if is_right else claim.left, (*NAMES, m.Identity, t.Number)):
        return None
    may_project = any(isinstance(x, m.Matrix) and x.name.base in "AHMP" for x in system.letters)
    barred = [*_TOO_EASY, *(_OF_PROJECTIONS if may_project else ())]
    for edit, mended in candidates(failure, is_right, barred):
        for case, example in failure.examples.items():
            with suppress(Undefined):
                if (
                    example.agrees(mended)
                    and (is_against_zero(claim) or not example.vanishes(mended))
                    and is_fair(claim, mended)
                    and _is_telling(edit, claim, is_right)
                    and system.example(case, 1).agrees(mended)
                ):
                    return edit
    return None


def _is_telling(edit: Edit, claim: t.Relation, is_right: bool) -> bool:
    side, other = claim.sides[::-1] if is_right else claim.sides
    if isinstance(other, t.Named) and _redefines(other, side, edit.side):
        return False
    if is_right and not names_in(other)[1:] and other in t.walk(edit.side, stop=t.Named):
        return False  # as V = VI is
    return edit.kind != "factor" or (is_right and _is_lost_constant(edit, side))


def _redefines(name: t.Named, side: t.Term, mended: t.Term) -> bool:
    """Whether the side is the name's definition with another sign, power or divisor."""
    return names_in(name.value) == names_in(mended) or _degrees(side) != _degrees(mended)


def _degrees(side: t.Term) -> list[t.Term]:
    return [x for x in t.walk(side, stop=t.Named) if isinstance(x, t.Add) and t.N in x.terms]


def _is_lost_constant(edit: Edit, side: t.Term) -> bool:
    """And one that does not just cancel a divisor."""
    factor = edit.new.children[0]
    is_small = isinstance(factor, t.Symbol | t.Named) and factor.name.base.islower()
    is_constant = factor == SIGMA**2 or (is_small and not (factor.free or m.has_matrices(factor)))
    divisors = [x.denominator for x in t.walk(side, stop=t.Named) if isinstance(x, t.Div)]
    return is_constant and factor not in t.walk(edit.old, *divisors, stop=(t.Named, t.Add))


def help_for(edit: Edit, side: Side, failure: Failure) -> tuple[int, str]:
    """With its place. What was not understood cannot be typeset again."""
    sizes = next(iter(failure.examples.values())).sizes
    counts = (x for x in (*failure.system.letters, *failure.system.counts) if x in sizes)
    count = next((x for x in counts if sizes[x] == sizes[t.N]), t.N)
    found = repair(edit, side, failure.claim, partial(_as_typed, count))
    is_typed = all(name.base.isalnum() for name in names_in(edit.old))
    return found.offset, f"on examples, {found}" if is_typed else ""


def _as_typed(count: t.Term, term: t.Term) -> t.Term:
    """Without the sizes that were inferred, and with the author's letter for n."""

    def typed(part: t.Term) -> t.Term | None:
        match part:
            case m.Identity():
                return t.Symbol(t.Name("I"))
            case t.N | t.Symbol(t.Name("?")):
                return count
        return part if isinstance(part, NAMES) else None

    return t.rewrite(term, typed)
