"""A repair is evidence of a slip, but for the edits that would mend a sound line as easily."""

from collections.abc import Iterator, Sequence

from symreg.checking.claims.suppressions import Suppression, may_cancel, unmatched
from symreg.checking.dialects.equations import gives_response
from symreg.checking.dialects.reading import EVERY_KIND, Kind, Reading
from symreg.checking.links import written
from symreg.checking.repairs.repairer import FEWEST_NAMES, is_against_zero
from symreg.checking.roles import definitions
from symreg.checking.steps import Step


def barred_edits(step: Step, reading: Reading, doubts: Sequence[Suppression]) -> frozenset[Kind]:
    """For a link that the reading refutes, and that the `doubts` would leave unreported."""
    own = (kind for doubt in doubts for kind in doubt.barred)
    return frozenset([*own, *_for_role(step, reading, bool(doubts)), *_for_letters(step, reading)])


def _for_role(step: Step, reading: Reading, is_doubted: bool) -> Iterator[Kind]:
    """The link may bring something new, where a row of a derivation cannot."""
    link = step.link
    if definitions.is_borrowable(step):  # then other variables are another meaning
        yield from EVERY_KIND - {"mark", "inverse", "power"}
    if step.is_derivation:
        return
    if gives_response(link.left, link.right):
        yield from ("inverse", "power")  # which make another model
    has_error = any(x.base == step.scope.error and not x.accent for x in written(link.right))
    is_result = has_error and definitions.is_own(link.left, step)  # as errors define no estimate
    if is_doubted and not is_result:
        yield from ("letter", "factor", "extra") if any(reading.unbound) else ("letter",)


def _for_letters(step: Step, reading: Reading) -> Iterator[Kind]:
    """Words may have said something of those that nothing defines."""
    link, (before, after) = step.link, reading.unbound
    if not (before or after):
        return
    is_vanishing = link.has_limit and is_against_zero(reading.claim)  # as anything is, over n
    if len(link.names) < FEWEST_NAMES or link.relates_projections or is_vanishing:
        yield from EVERY_KIND
    if unmatched(step, reading) and not may_cancel(step, reading):
        yield from EVERY_KIND - {"name", "hat"}  # only a mistaken name counts
    if before != after:
        yield "extra"  # the factor may well be 1
