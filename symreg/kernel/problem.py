"""What is to be decided: a claim, under a setting and some hypotheses."""

from collections.abc import Sequence
from dataclasses import dataclass

from symreg.kernel.caching import cached
from symreg.kernel.hypotheses import ambiguity
from symreg.kernel.setting import Setting
from symreg.kernel.terms import Relation


@dataclass(frozen=True)
class Problem:
    claim: Relation
    setting: Setting
    given: Sequence[Relation] = ()
    # The claim of which this one is a premise. The hypotheses share its free indices.
    context: Relation | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "given", tuple(self.given))  # searches see it, so it is frozen

    @cached
    def ambiguity(self) -> str:
        return ambiguity(self.claim, self.given, self.setting)
