"""Whether a link that fails is a slip and, if it is, where the slip lies."""

from contextlib import suppress
from dataclasses import dataclass, replace

from symreg.checking.documents.chains import Side
from symreg.checking.fallbacks import (
    from_premises,
    new_meaning,
    stated_case,
    suppressed,
    unstated_case,
)
from symreg.checking.findings import Finding
from symreg.checking.readings import Reading, readings
from symreg.checking.repairs import Repair, Repairer
from symreg.checking.steps import ChainStep
from symreg.checking.suppressions import Suppression, is_lone, suppressions
from symreg.errors import SymregError
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import PI, Derivative, Moment, N, Symbol, walk
from symreg.notation.syntax import Node
from symreg.report.blocks import Document
from symreg.report.terminal import TerminalWriter
from symreg.verification.counterexamples import describe


@dataclass
class Diagnosis:
    """Turns the outcome of a step into a finding, with a repair where there is one."""

    step: ChainStep
    left_is_sound: bool  # an earlier link proved it
    before_slip: Side | None  # the last good side, in a chain that has gone wrong

    def of_failure(self) -> Finding:
        step, outcome, reading = self.step, self.step.outcome, self.step.outcome.main_failure
        if self.before_slip and self._agree(self.before_slip, step.right):
            return Finding("skipped", "it agrees with the rows before the slip")
        expands = len(step.link.right.each("sum")) > 2  # anything shorter gives a function anew
        if step.target.is_own_function and not expands and (meaning := new_meaning(step)):
            return meaning
        found = sorted(suppressions(step, reading), key=lambda suppression: not suppression.final)
        if found and found[0].final and (outcome.refuted or not outcome.undecided):
            return (
                from_premises(step, reading)
                or new_meaning(step)
                or suppressed(step, reading, found[0])
            )
        if proved := stated_case(step, reading):
            return proved
        if outcome.undecided:
            return Finding("undecided", "{}: {}".format(*outcome.undecided[0]))
        if outcome.refuted:
            return self._of_refutation(reading, found)
        if self.before_slip:
            return Finding("skipped", "it carries the slip of the row before")
        if found and any(isinstance(part, Moment) for part in walk(*reading.claim.sides)):
            return suppressed(step, reading, found[0])  # a variance is 0 only if x is really fixed
        return Finding("malformed", outcome.meaningless[0][1])

    def _of_refutation(self, reading: Reading, found: list[Suppression]) -> Finding:
        """The finding for a refuted link. A repair overrules any suppression that is not final."""
        step = self.step
        barred = [kind for suppression in found for kind in suppression.barred]
        barred += ["variable", "number", "bar"] if step.target.is_borrowed(step.link.right) else []
        barred += [] if reading.claim.free else ["reach"]
        repair = self._repair(Repairer(step.link, reading, step.context.glossary, barred))
        if repair is None:
            redefined = new_meaning(step) if step.target.is_own else None
            if fallback := redefined or unstated_case(step, reading) or new_meaning(step):
                return fallback
            if found:
                return suppressed(step, reading, found[0])
        elif repair.edit.kind == "reach":
            return Finding("skipped", str(repair))
        if step.context.follows_slip(reading) and not self.before_slip:
            return Finding("skipped", "it follows from the slip before it")
        loose = ", even at the least-squares estimates" if reading.at_estimates else ""
        ruling = next(ruling for each, ruling in step.outcome.refuted if each is reading)
        return _refuted(f"this does not hold{loose}", ruling, repair)

    def of_coincidence(self, proof: Reading) -> Finding | None:
        """A finding for a link that holds only because both sides vanish at the estimates.

        ∂Q/∂a = 2Σ(yᵢ − a − bxᵢ) is one: its sign is wrong.
        """
        step, link, glossary = self.step, self.step.link, self.step.context.glossary
        if not proof.at_estimates and proof.freed() is proof:
            return None
        so_far = step.chain.sides[: step.chain.sides.index(step.right) + 1]
        if any(side.text == "0" for side in so_far) or is_lone(link.left) or is_lone(link.right):
            return None
        with suppress(SymregError):
            free = next(readings(link, proof.case, glossary)).freed()
            if _is_in_coefficients(free) and (ruling := free.decide()).counterexample:
                repair = self._repair(Repairer(link, free, glossary, ["hat"], identity=True))
                message = "this holds only at the least-squares estimates"
                if repair:
                    return _refuted(message, ruling, repair)
                if any(isinstance(side, Derivative) for side in free.claim.sides):
                    return Finding("skipped", message)
        return None

    def _repair(self, repairer: Repairer) -> Repair | None:
        """The repair to offer. A side that the next row agrees with is left alone.

        Otherwise a repair that adds a mark is preferred, since marks are more often left out.
        """
        step = self.step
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
        return place < len(sides) and self._agree(side, sides[place])

    def _agree(self, earlier: Side, later: Side) -> bool:
        step = replace(self.step, left=earlier, right=later)
        return isinstance(later.tree, Node) and bool(later.operator and step.outcome.proof)


def _is_in_coefficients(free: Reading) -> bool:
    """Whether both sides are plain functions of the coefficients."""
    for side in (free.claim.left, free.claim.right):
        parts = list(walk(side))
        varying = (isinstance(part, Symbol) and part not in (N, PI) for part in parts)
        if not any(varying) or any(isinstance(part, Moment) for part in parts):
            return False
    return True


def _refuted(message: str, ruling: Ruling, repair: Repair | None) -> Finding:
    assert ruling.counterexample
    example = TerminalWriter(Document("", ())).line(describe(ruling.counterexample))
    return Finding("refuted", message, repair and repair.offset, example, str(repair or ""))
