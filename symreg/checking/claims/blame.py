"""Which side of a false link has the slip."""

from dataclasses import dataclass, replace

from symreg.checking.claims import special_cases
from symreg.checking.dialects.reading import Reading
from symreg.checking.documents.chains import Side
from symreg.checking.findings import Finding
from symreg.checking.links import (
    is_lone,
)
from symreg.checking.repairs.repairer import Repair, Repairer
from symreg.checking.steps import Step
from symreg.report.terminal import plain_text


@dataclass
class Blame:
    step: Step
    left_is_sound: bool  # an earlier link proved it

    def repair(self, repairer: Repairer) -> Repair | None:
        """The repair to offer. A side that the next row agrees with is left alone.

        Otherwise a repair that adds a mark is preferred, since marks are more often left out.
        """
        step = self.step
        if repairer.like.claim.operator in ("<=", ">="):  # which many edits would make true
            return None if any(repairer.like.unbound) else repairer.reversal()
        right = repairer.mend(step.right)
        if self.left_is_sound or (right and is_lone(step.link.left)):
            return right
        if not right or self._agrees_with_next(step.right):
            return repairer.mend(step.left) or right
        same_line = step.left.line == step.right.line
        if right.adds or same_line or not step.left.relation or self._agrees_with_next(step.left):
            return right
        left = repairer.mend(step.left)
        return left if left and left.adds else right

    def _agrees_with_next(self, side: Side) -> bool:
        sides = self.step.chain.sides
        place = sides.index(self.step.right) + 1
        return place < len(sides) and self.agree(side, sides[place])

    def agree(self, earlier: Side, later: Side) -> bool:
        if later.operator != "=" or isinstance(earlier.tree, str) or isinstance(later.tree, str):
            return False
        step = replace(self.step, left=earlier, right=later)
        return bool(step.proof or step.attempt(special_cases.widest(step)).proof)


def refutation(code: str, message: str, reading: Reading, repair: Repair | None) -> Finding:
    example = plain_text(reading.counterexample())
    return Finding(code, message, repair and repair.offset, example, str(repair or ""))
