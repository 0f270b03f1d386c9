"""The kernel's decision, with the help of these searches."""

from collections.abc import Sequence

from symreg.kernel.decision import Decision
from symreg.kernel.problem import Problem
from symreg.kernel.proof import Searches
from symreg.kernel.ring import MAX_WORK
from symreg.kernel.ruling import Ruling
from symreg.kernel.setting import Setting
from symreg.kernel.terms import Relation
from symreg.search.certificates import certificates
from symreg.search.examples import examples
from symreg.search.hints import hints
from symreg.search.probes import looks_negative_for_large_n
from symreg.search.ratios import ratios

SEARCHES = Searches(certificates, hints, examples, looks_negative_for_large_n, ratios)


def decide(
    claim: Relation,
    setting: Setting,
    given: Sequence[Relation] = (),
    *,
    refute: bool = True,
    expected: bool | None = None,
    work: int = MAX_WORK,
) -> Ruling:
    """Proved, refuted or undecided. Without `refute`, a false claim is left undecided."""
    return Decision(Problem(claim, setting, given), SEARCHES, work).ruling(refute, expected)
