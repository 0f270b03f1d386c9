"""A link that no reading proves: a slip, a special case, a new meaning, or none of our business."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from symreg.errors import SymregError
from symreg.kernel.ruling import Ruling
from symreg.kernel.terms import PI, Moment, N, Symbol, walk
from symreg.model.counterexamples import describe
from symreg.notation.syntax import Node
from symreg.notation.unicode import unicode
from symreg.notes import prose
from symreg.notes.arithmetic import is_numeric
from symreg.notes.chains import Side
from symreg.notes.doubts import Doubt, doubts, is_lone
from symreg.notes.edits import Kind
from symreg.notes.findings import Finding
from symreg.notes.readings import Case, Reading, attempt, readings
from symreg.notes.repairs import Repair, Workshop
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
        if self.before_slip and self._agree(self.before_slip, step.right):
            return Finding("skipped", "it agrees with the rows before the slip")
        doubt = max(doubts(step, reading), key=lambda doubt: doubt.final, default=None)
        if step.subject.is_own_function and (meaning := self._new_meaning()):
            return meaning
        if trial.undecided and not trial.refuted:
            return self._undecided()
        if doubt and doubt.final:
            if reading.unbound and (premised := self._given_premises(reading)):
                return Finding("proved", str(premised))
            return self._new_meaning() or self._excused(doubt, reading)
        if special := self._special_case(reading, said=True):
            return Finding("proved", str(special))
        if trial.undecided:
            return self._undecided()
        if not trial.refuted:
            return (
                self._excused(doubt, reading)
                if doubt
                else Finding("malformed", trial.meaningless[0][1])
            )
        barred: list[Kind] = ["variable"] if doubt else []
        barred += ["variable", "number", "bar"] if step.subject.is_borrowed(step.link.right) else []
        repair = self._repair(Workshop(step.link, reading, step.context.glossary, barred))
        if repair and repair.edit.kind == "reach":
            return Finding("skipped", str(repair))
        if repair is None and (excuse := self._excuse(doubt, reading)):
            return excuse
        if step.context.follows_slip(reading) and not self.before_slip:
            return Finding("skipped", "it follows from the slip before it")
        loose = ", even at the least-squares estimates" * reading.at_estimates
        ruling = next(ruling for each, ruling in trial.refuted if each is reading)
        return _refuted(f"this does not hold{loose}", ruling, repair)

    def of_coincidence(self, proof: Reading) -> Finding | None:
        """Both sides of ∂Q/∂a = 2Σ(yᵢ − a − bxᵢ) vanish at the estimates, yet a sign is wrong."""
        step, link, glossary = self.step, self.step.link, self.step.context.glossary
        if not proof.at_estimates and proof.freed() is proof:
            return None
        so_far = step.chain.sides[: step.chain.sides.index(step.right) + 1]
        if any(side.text == "0" for side in so_far) or is_lone(link.left) or is_lone(link.right):
            return None
        with suppress(SymregError):
            free = next(readings(link, proof.case, glossary)).freed()
            if _is_in_coefficients(free) and (ruling := free.decide()).counterexample:
                repair = self._repair(Workshop(link, free, glossary, ["hat"], identity=True))
                return repair and _refuted(
                    "this holds only at the least-squares estimates", ruling, repair
                )
        return None

    def _undecided(self) -> Finding:
        reading, reason = self.step.trial.undecided[0]
        return Finding("undecided", f"{reading}: {reason}")

    def _excuse(self, doubt: Doubt | None, reading: Reading) -> Finding | None:
        if self.step.subject.is_own and (meaning := self._new_meaning()):
            return meaning
        if special := self._special_case(reading, said=False):
            return Finding("skipped", f"it holds only {special.case.remark}")
        return self._new_meaning() or (doubt and self._excused(doubt, reading))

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
        if self.step.link.operator == "=" and (
            is_numeric(self.step.link.right) or not reading.unbound
        ):
            self.step.context.suppose(reading.claim)
        return Finding(doubt.status, doubt.reason)

    def _special_case(self, reading: Reading, said: bool) -> Reading | None:
        """A proof in a special case that the text mentions or, if not `said`, in another."""
        step = self.step
        text = f"{step.context.heading} {step.chain.formula.nearby}"
        cases = prose.special_cases(reading.case.scheme, text)
        proof = self._first_proof(case for case, cued in cases if cued == said)
        return proof or (
            self._given_premises(reading) if prose.is_conditional(step.chain) == said else None
        )

    def _given_premises(self, reading: Reading) -> Reading | None:
        return self._first_proof(
            Case(reading.case.scheme, given, f"given {', '.join(map(unicode, given))}")
            for given in self.step.context.premises()
            if reading.unbound <= reading.dialect.unbound(*(each.left for each in given))
            and all(each != reading.claim for each in given)
        )

    def _first_proof(self, cases: Iterable[Case]) -> Reading | None:
        link, glossary = self.step.link, self.step.context.glossary
        trials = (attempt(link, case, glossary, refute=False) for case in cases)
        return next((trial.proof for trial in trials if trial.proof), None)

    def _repair(self, workshop: Workshop) -> Repair | None:
        """Where either side could be mended, one that the next row agrees with is left alone.
        Failing that, a mark is more often left out than added.
        """
        step, sides = self.step, self.step.chain.sides
        right = workshop.mend(step.right)
        if self.left_is_sound or (right and is_lone(step.link.left)):
            return right
        following = sides[sides.index(step.right) + 1 :][:1]
        if not right or any(self._agree(step.right, side) for side in following):
            return workshop.mend(step.left) or right
        if (
            right.adds
            or not step.left.relation
            or any(self._agree(step.left, s) for s in following)
        ):
            return right
        left = workshop.mend(step.left)
        return left if left and left.adds else right

    def _agree(self, earlier: Side, later: Side) -> bool:
        readable = isinstance(later.tree, Node) and bool(later.operator)
        return readable and bool(
            Step(self.step.chain, self.step.context, earlier, later).trial.proof
        )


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
