"""The theorems from which a solution, in scalars or in matrices, shows a limit law."""

from collections.abc import Sequence

from symreg.derivations.steps import Step
from symreg.kernel.theorems import DELTA_METHOD, LARGE_NUMBERS, Theorem
from symreg.report.terminal import plain_text

BY_DELTA_METHOD = "the delta method"
CENTRAL_LIMIT = Theorem(
    "the central limit theorem",
    "A sum of independent draws with mean zero, over the root of their number, tends to a normal "
    "variable with the variance of one draw.",
    DELTA_METHOD.assumptions,
)
SLUTSKY = Theorem(
    "Slutsky's theorem",
    "In a limit, a term or a factor that tends in probability to a constant acts as that constant.",
)


def as_explained(theorems: tuple[Theorem, ...], steps: Sequence[Step]) -> tuple[Theorem, ...]:
    """The kernel finds every limit law by the delta method, and every limit by the law of large
    numbers. A solution's steps may do without them."""
    if any(step.leap for step in steps):
        return theorems
    reasons = " ".join(plain_text(step.reason) for step in steps)
    shown: dict[Theorem, tuple[Theorem, ...]] = {}
    if BY_DELTA_METHOD not in reasons:
        shown[DELTA_METHOD] = (CENTRAL_LIMIT, SLUTSKY)
    if SLUTSKY.name in reasons and not (LARGE_NUMBERS.name in reasons or "consistent" in reasons):
        shown[LARGE_NUMBERS] = (SLUTSKY,)
    return tuple(dict.fromkeys(each for own in theorems for each in shown.get(own, (own,))))
