"""A link that does not follow from the equations before it, but would after one small edit."""

from collections import Counter
from contextlib import suppress

from symreg.checking.documents import prose
from symreg.checking.findings import Finding
from symreg.checking.links import Link
from symreg.checking.repairs.repairer import FEWEST_NAMES
from symreg.checking.simulation.contexts import contexts
from symreg.checking.simulation.evaluation import Member
from symreg.checking.simulation.letters import free_letters, names_in
from symreg.checking.simulation.mending import Failure, help_for, mend
from symreg.checking.simulation.systems import System, system
from symreg.checking.steps import Step
from symreg.kernel import terms as t
from symreg.kernel.matrices.terms import Trace
from symreg.kernel.numbers import Undefined

_LOSABLE = frozenset("nNTkKpPd")  # which an edit may bring in, or a size may equal


def of_consequence(step: Step, left_is_sound: bool, link: Link | None = None) -> Finding | None:
    """Another `link` stands for the step's own, with a right side that is written alike."""
    link = link or step.as_written
    failures = _failures(link, step) if _is_claim(link, step) else []
    for side in (step.right,) if left_is_sound else (step.right, step.left):
        for failure in failures:
            if edit := mend(failure, is_right=side is step.right):
                offset, remedy = help_for(edit, side, failure)
                message = "this does not follow from the equations before it"
                return Finding("false", message, offset, help=remedy)
    return None


def _is_claim(link: Link, step: Step) -> bool:
    chain = step.chain
    numbers = (node.text for node in link.tree.walk() if node.kind == "number")
    if link.operator not in ("=", "∼") or not all(map(str.isdecimal, numbers)):
        return False
    is_supposed = prose.is_supposed(chain) and not (step.is_derivation or chain.formula.display)
    return not (is_supposed or link.relates_projections or prose.is_denied(chain))


def _failures(link: Link, step: Step) -> list[Failure]:
    """None at all if the link holds in any case. The widest context comes first."""
    failures: dict[tuple[System, t.Relation], Failure] = {}
    cheapest = reversed(list(contexts(link, step.scope)))
    systems = filter(None, (system(link, each) for each in cheapest))
    for each in (x for x in systems if _may_be_mended(x, step.is_derivation)):
        for case in each.cases(has_usual_errors=not step.scope.departures()):
            with suppress(Undefined):
                example = each.example(case, 0)
                claim = next((x for x in each.claims if not example.agrees(x)), None)
                if claim is None:
                    return []
                failures.setdefault((each, claim), Failure(each, claim, {})).examples[case] = (
                    example
                )
    return list(reversed(failures.values()))


def _may_be_mended(found: System, is_derivation: bool) -> bool:
    """No edit takes a letter away, so one that is written just once leaves the link false."""
    sides = found.claims[-1].sides
    parts = list(t.walk(*sides, stop=t.Named))
    defined = [x for x in parts if isinstance(x, t.Named) and not isinstance(x.value, Member)]
    operated = (x for x in parts if isinstance(x, t.Moment | t.Derivative | Trace))
    constrained = (side for each in found.constraints for side in each.sides)
    letters = free_letters(*defined, *operated, *constrained, *found.counts)
    tied = {x.name._replace(sub=x.name.sub.strip("·")) for x in (*letters, *defined)}
    counts = Counter(name for side in sides for name in names_in(side))
    once = (name for name, count in counts.items() if count == 1 and name not in tied)
    loose = [name for name in once if name.base != "σ"]  # which may be that of any variable
    is_rich = is_derivation or bool(defined) or len(counts) >= FEWEST_NAMES
    return is_rich and not loose[1:] and all(name.base in _LOSABLE for name in loose)
