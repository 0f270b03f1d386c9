"""The solution of a question about scalars: a claim to show, or an expression to work out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from symreg.derivations.planner import atoms, distributions
from symreg.derivations.planner.aliases import Aliases
from symreg.derivations.planner.claims import Planner
from symreg.derivations.planner.closed_forms import closed_form
from symreg.derivations.planner.exercise import Exercise
from symreg.derivations.planner.inequalities import inequality
from symreg.derivations.planner.limit_laws import limit_law
from symreg.derivations.planner.plans import Plan, renamed
from symreg.derivations.planner.solution import Solution
from symreg.derivations.planner.writing import length
from symreg.derivations.suppositions import Suppositions
from symreg.errors import SymregError
from symreg.kernel import terms as t
from symreg.model.specification import Model
from symreg.names.vocabulary import Reading
from symreg.notation.unicode import unicode
from symreg.verification.setups import Setup


def solve(reading: Reading, setup: Setup, model: Model, given: Sequence[Any]) -> Solution:
    """The reading's one item is an expression, or the links of a claim that is proved."""
    (item,) = reading.items
    stated = (*reading.definitions, *reading.hypotheses)
    if isinstance(item, t.Term):
        value = _value(item, Planner(Exercise(setup, stated, [item])))
        links: Sequence[t.Relation] = [t.Relation(item, "=", value)]
    else:
        links = item
    plans = [(plan(link, setup, stated), link) for link in links]
    if Suppositions(setup.regression, tuple(given)).stated() != stated:
        given = stated  # a = ȳ defines a when it is read alone, but not beside ∂/∂a
    return Solution.of(item, plans, model, given)


def plan(claim: t.Relation, setup: Setup, given: Sequence[t.Relation]) -> Plan:
    """For a claim that the kernel has proved, in the names that the question uses."""
    aliases = Aliases(claim, given)
    others = [each.map(aliases.opened) for each in given if each not in aliases.definitions]
    opened = claim.map(aliases.opened)
    exercise = Exercise(setup, others, [*opened.sides, *getattr(opened.right, "parameters", ())])
    planner = Planner(exercise)
    found = renamed(planner.with_lemmas(_plan(opened, planner)), _one_spelling(exercise))
    return renamed(found, aliases.restored) if aliases.definitions else found


def _plan(claim: t.Relation, planner: Planner) -> Plan:
    if claim.operator == "→d":
        return limit_law(planner, claim)
    if isinstance(claim.right, t.Distribution):
        return distributions.law(planner, claim)
    if claim.operator == "=":
        return planner.identity(claim.left, claim.right)
    return inequality(planner, claim)


def _one_spelling(exercise: Exercise) -> Callable[[t.Term], t.Term]:
    """S_xz is not also written S_zx, nor Cov(x, u) as Cov(u, x). The question's way is kept."""
    stated = [*exercise.terms, *(side for each in exercise.given for side in each.sides)]
    written: dict[str, list[t.Term]] = {}
    for atom in atoms.visible(*stated):
        written.setdefault(exercise.key(atom), []).append(atom)

    def spelt(part: t.Term) -> t.Term | None:
        usual = part
        if atoms.is_centred_sum(part):
            usual = replace(part, args=tuple(sorted(part.args, key=exercise.place)))
        elif not (
            isinstance(part, t.Moment) and {*part.operands} == {*atoms.atoms(*part.operands)}
        ):
            return part if isinstance(part, t.Named) else None
        elif part.kind != "Cov" or any(isinstance(each, t.Fold) for each in part.operands):
            return None
        known = written.setdefault(exercise.key(part), [usual])
        return part if part in known else known[0]

    return partial(t.rewrite, rule=spelt)


def _value(term: t.Term, planner: Planner) -> t.Term:
    """The shorter of what the kernel's normal form comes to and what the rules reach."""
    exercise = planner.exercise
    found = [closed_form(term, exercise.fit, exercise.setup)]
    if exercise.given or found == [term]:  # the normal form knows nothing of most hypotheses
        found.append(planner.worked_out(term))
    closed = [each for each in found if each != term and not _is_open(each, exercise)]
    if forms := [each for each in closed if exercise.holds(term, each) or each is found[0]]:
        return min(forms, key=lambda form: (_is_unfinished(form, exercise), length(form)))
    ruling = exercise.setup.decide(t.Relation(term, "=", term), refute=False)
    if ruling.status != "proved":
        raise SymregError(f"no closed form of {unicode(term)} was found: {ruling.reason}")
    if any(_is_open(part, exercise) for part in t.walk(term)):
        raise SymregError(f"no short closed form of {unicode(term)} was found: try a part of it")
    return atoms.opened(term)


def _is_unfinished(term: t.Term, exercise: Exercise) -> bool:
    return any(map(exercise.is_unfinished, atoms.visible(term)))


def _is_open(term: t.Term, exercise: Exercise) -> bool:
    """Whether it has more to work out than moments of the population, or of one error."""
    return any(
        isinstance(atom, atoms.OPEN) and (atom.is_of_sample or not isinstance(atom, t.Moment))
        for atom in atoms.visible(term)
    )
