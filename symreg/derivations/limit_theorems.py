"""The theorems from which a solution, in scalars or in matrices, shows a limit law."""

from collections.abc import Sequence

from symreg.derivations.steps import Step
from symreg.kernel.theorems import DELTA_METHOD, LARGE_NUMBERS, Theorem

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
    named = {theorem for step in steps for theorem in step.appeals}
    shown: dict[Theorem, tuple[Theorem, ...]] = {}
    if DELTA_METHOD not in named:
        shown[DELTA_METHOD] = (CENTRAL_LIMIT, SLUTSKY)
    if SLUTSKY in named and LARGE_NUMBERS not in named:
        shown[LARGE_NUMBERS] = (SLUTSKY,)
    return tuple(dict.fromkeys(each for own in theorems for each in shown.get(own, (own,))))
