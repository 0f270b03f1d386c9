"""A link that does not follow from the equations before it, but would after one small edit."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from symreg.checking import prose
from symreg.checking.dialects.atoms import atoms
from symreg.checking.dialects.links import Link, has_array, has_matrices, is_lone, letters_in
from symreg.checking.dialects.outlines import outline, shown
from symreg.checking.dialects.reading import Kind, Scenario
from symreg.checking.findings import Finding
from symreg.checking.outcomes import attempt
from symreg.checking.repairs import Repairer
from symreg.checking.steps import Step
from symreg.kernel.terms import Symbol
from symreg.names.matrix_letters import spelt
from symreg.report.terminal import plain_text

_FEWEST_ATOMS = 3  # with fewer, nearly any link is one edit from any other
_MAX_EQUATIONS, _MAX_PREMISES, _MAX_CASES = 10, 3, 4  # to choose from, at once, and in all
_MAX_REPAIRED = 2  # of those cases, the smallest first
_TOO_EASY: tuple[Kind, ...] = ("letter", "extra")  # which would turn one model into another
# PP = P and U′U = I may go without saying.
_OF_PROJECTIONS: tuple[Kind, ...] = ("power", "factor", "name", "inverse")


def of_consequence(step: Step, left_is_sound: bool) -> Finding | None:
    link, scope = step.as_written, step.scope
    if link.operator != "=" or _has_data(link) or len(_atoms(link)) < _FEWEST_ATOMS:
        return None
    if prose.is_supposed(step.chain) and not (step.is_derivation or step.chain.formula.display):
        return None
    head = step.chain.sides[0].tree if step.is_derivation else None  # whose rows repeat this one
    recent = scope.hypotheses.equations(scope.formulas)
    earlier = [each for each in recent if each.left != head and not _has_data(each)]
    refuted, is_unproved = [], step.is_derivation and not left_is_sound
    for case in _cases(link, earlier, step):
        outcome = attempt(link, case, scope.glossary)
        if outcome.proof:
            return None
        refuted += outcome.refuted[:1]
    for reading in refuted[:_MAX_REPAIRED]:
        is_shadow = any(map(_may_have_matrices, (link, *reading.case.premises)))
        letters = {x.base for each in (link, *reading.case.premises) for x in each.names}
        may_project = is_shadow and not letters.isdisjoint("AHMPQUV")
        barred = [*_TOO_EASY, *(_OF_PROJECTIONS if may_project else ())]
        repairer = Repairer(step, reading, barred)
        if repair := repairer.mend(step.right) or (is_unproved and repairer.mend(step.left)):
            message = "this does not follow from the equations before it"
            example = plain_text(reading.counterexample())
            return Finding(
                "false", message, repair.offset, example, "" if is_shadow else str(repair)
            )
    return None


def _cases(link: Link, earlier: Sequence[Link], step: Step) -> Iterator[Scenario]:
    case = Scenario("atoms", step.scope.scheme, is_glance=True)
    for premises in islice(_closed_sets(link, earlier), _MAX_CASES):
        if any(_left(each) != _left(link) for each in premises):  # else it is just another formula
            yield case._replace(premises=premises)
    has_estimates = any(name.accent or name.base == "b" for name in link.names)  # which do covary
    if link.is_about_chance and not (has_estimates or has_matrices(link.tree)):
        yield case._replace(dialect="algebra", premises=_substitutions(link, earlier), tacit=True)


def _closed_sets(link: Link, earlier: Sequence[Link]) -> Iterator[tuple[Link, ...]]:
    """The least sets that, with the link, have each atom twice.

    An equation with an atom that no other has can be met by that atom, so it says nothing.
    """
    useful, found = list(reversed(earlier)), list[set[Link]]()
    while lonely := {x for x in _lonely(link, useful) - _atoms(link) if not _is_namesake(x, link)}:
        useful = [each for each in useful if lonely.isdisjoint(_atoms(each))]
    for size in range(1, _MAX_PREMISES + 1):
        for group in combinations(useful[:_MAX_EQUATIONS], size):
            is_about_link = any(_atoms(each) & _atoms(link) for each in group)
            if is_about_link and _is_closed(link, group) and not any(x <= {*group} for x in found):
                found.append({*group})
                yield group[::-1]


def _is_closed(link: Link, premises: Sequence[Link]) -> bool:
    """But β₂ may be left over, where the slip is to write β₁ for it."""
    lonely = _lonely(link, premises)
    return len(lonely) <= 1 and all(_is_namesake(each, link) for each in lonely)


def _is_namesake(atom: Symbol, link: Link) -> bool:
    others = (each.name for each in atoms(link.right) - {atom})
    return atom not in _atoms(link) and any(x.sub and x[:2] == atom.name[:2] for x in others)


def _lonely(link: Link, premises: Sequence[Link]) -> set[Symbol]:
    groups = (atoms(link.left), atoms(link.right), *map(_atoms, premises))
    return {
        atom for atom, count in Counter(x for each in groups for x in each).items() if count == 1
    }


def _substitutions(link: Link, earlier: Sequence[Link]) -> tuple[Link, ...]:
    """The latest equation of each variable that only the left side has."""
    wanted = letters_in(link.left) - letters_in(link.right)
    plain = (x for x in earlier if not (x.is_about_chance or has_matrices(x.tree)))
    latest = {spelt(each.names[0]): each for each in plain if is_lone(each.left)}
    return tuple(latest[name] for name in sorted(wanted & latest.keys()))


def _has_data(link: Link) -> bool:
    numbers = (node.text for node in link.tree.walk() if node.kind == "number")
    return has_array(link.tree) or not all(map(str.isdecimal, numbers))


def _may_have_matrices(link: Link) -> bool:
    return has_matrices(link.tree) or all(x.base.isupper() and x.is_bare for x in link.names)


def _left(link: Link) -> str:
    return shown(outline(link.left))


def _atoms(link: Link) -> frozenset[Symbol]:
    return atoms(link.left) | atoms(link.right)
