"""A link that no reading proves: a slip, a special case, a new meaning, or none of our business."""

from dataclasses import dataclass

from symreg.errors import SymregError
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import PI, ZERO, Moment, N, Symbol, walk
from symreg.model.counterexamples import describe
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode
from symreg.notes import prose
from symreg.notes.arithmetic import is_numeric
from symreg.notes.chains import Side
from symreg.notes.doubts import Doubt, doubts, is_lone
from symreg.notes.findings import Finding
from symreg.notes.readings import Case, Reading, attempt, readings
from symreg.notes.repairs import Repair, find_repair
from symreg.notes.schemes import model_equation
from symreg.notes.steps import Step
from symreg.report.blocks import Document
from symreg.report.terminal import TerminalWriter


@dataclass
class Inquiry:
    step: Step
    left_is_sound: bool  # an earlier link proved it
    before_slip: Side | None  # the last good side, in a chain that has gone wrong

    def of_failure(self) -> Finding:
        """A repair is the best evidence of a slip: it outweighs every doubt that is not final."""
        step, trial = self.step, self.step.trial
        reading = trial.fullest
        if (
            self.before_slip
            and Step(step.chain, step.context, self.before_slip, step.right).trial.proof
        ):
            return Finding("skipped", "it agrees with the rows before the slip")
        found = list(doubts(step, reading))
        if final := next((doubt for doubt in found if doubt.final), None):
            return self._new_meaning() or self._excused(final, reading)
        special, said = self._special_case(reading)
        if special and said:
            return Finding("proved", str(special))
        if trial.undecided:
            return Finding("undecided", f"{reading}: {trial.undecided[0][1]}")
        if not trial.refuted:
            return (
                self._excused(found[0], reading)
                if found
                else Finding("malformed", trial.meaningless[0][1])
            )
        repair = self._repair(reading)
        if repair is None and special:
            return Finding("skipped", f"it holds only {special.case.remark}")
        if repair is None and (
            excuse := self._new_meaning() or (found and self._excused(found[0], reading))
        ):
            return excuse
        if step.context.follows_slip(reading) and not self.before_slip:
            return Finding("skipped", "it follows from the slip before it")
        loose = ", even at the least-squares estimates" * reading.at_estimates
        ruling = next(ruling for each, ruling in trial.refuted if each is reading)
        return _refuted(f"this does not hold{loose}", ruling, repair)

    def of_coincidence(self, proof: Reading) -> Finding | None:
        """Both sides of ∂Q/∂β₀ = 2Σ(yᵢ − β₀ − β₁xᵢ) vanish at the estimates, yet a sign is wrong."""
        step, link = self.step, self.step.link
        if not proof.at_estimates and proof.freed() is proof:
            return None
        earlier = step.chain.sides[: step.chain.sides.index(step.right)]
        solved = ZERO in (proof.claim.left, proof.claim.right) or any(
            s.text == "0" for s in earlier
        )
        if solved or is_lone(link.left) or is_lone(link.right):
            return None
        try:
            free = next(readings(link, proof.case, step.context.glossary)).freed()
            if not _is_in_coefficients(free):
                return None
            ruling = free.decide()
        except SymregError:
            return None
        repair = ruling.counterexample and self._repair(free, identity=True)
        return repair and _refuted("this holds only at the least-squares estimates", ruling, repair)

    def _new_meaning(self) -> Finding | None:
        step, link = self.step, self.step.link
        if link.operator != "=" or is_numeric(link.right) or prose.is_denied(step.chain):
            return None
        if (equation := model_equation(link.left, link.right)) and not equation.is_observed:
            return Finding("assumption", step.context.adopt(equation, in_passing=True))
        renames = is_lone(link.right) and not step.subject.is_own
        if step.left is step.chain.sides[0] and step.subject.may_change(link.right) and not renames:
            return step.subject.define(link.right)
        return None

    def _excused(self, doubt: Doubt, reading: Reading) -> Finding:
        if self.step.link.operator == "=" and not reading.unbound:
            self.step.context.suppose(reading.claim)
        return Finding(doubt.status, doubt.reason)

    def _special_case(self, reading: Reading) -> tuple[Reading | None, bool]:
        """A proof in a special case, and whether the text mentions that case."""
        step = self.step
        text = f"{step.context.heading} {step.chain.formula.nearby}"
        scheme, conditional = reading.case.scheme, prose.is_conditional(step.chain)
        cases = list(prose.special_cases(scheme, text))
        for given in step.context.premises():
            cases.append(
                (Case(scheme, given, f"given {', '.join(map(unicode, given))}"), conditional)
            )
        for case, said in sorted(cases, key=lambda pair: not pair[1]):
            if proof := attempt(step.link, case, step.context.glossary, refute=False).proof:
                return proof, said
        return None, False

    def _repair(self, reading: Reading, identity: bool = False) -> Repair | None:
        """Where either side could be mended, the one that its other link vouches for is left alone.
        Failing that, a mark is more often left out than added.
        """
        step = self.step

        def mend(side: Side) -> Repair | None:
            return find_repair(step.link, side, reading, step.context.glossary, identity)

        right = mend(step.right)
        if self.left_is_sound or (right and is_lone(step.link.left)):
            return right
        if self._agrees_with_next(step.right) or not right:
            return mend(step.left) or right
        if right.adds or not step.left.relation or self._agrees_with_next(step.left):
            return right
        left = mend(step.left)
        return left if left and left.adds else right

    def _agrees_with_next(self, side: Side) -> bool:
        """Whether a side equals the one that follows this link."""
        step, sides = self.step, self.step.chain.sides
        for later in sides[sides.index(step.right) + 1 :][:1]:
            if later.operator == "=" and isinstance(later.tree, Node):
                return bool(Step(step.chain, step.context, side, later).trial.proof)
        return False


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
