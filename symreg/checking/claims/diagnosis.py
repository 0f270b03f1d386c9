"""Whether a link that fails is a slip and, if it is, where the slip lies."""

from dataclasses import dataclass, replace
from itertools import islice

from symreg.checking.claims import special_cases
from symreg.checking.claims.blame import Blame, refutation
from symreg.checking.claims.evidence import barred_edits
from symreg.checking.claims.idle_proofs import of_default
from symreg.checking.claims.suppressions import Suppression, suppressions
from symreg.checking.dialects.equations import model_equation
from symreg.checking.dialects.outcomes import Outcome
from symreg.checking.dialects.reading import EVERY_KIND, Reading
from symreg.checking.documents import prose
from symreg.checking.documents.chains import Side
from symreg.checking.findings import Finding
from symreg.checking.links import (
    is_numeric,
)
from symreg.checking.repairs.repairer import Repair, Repairer
from symreg.checking.roles import definitions, models
from symreg.kernel.terms import Number, Relation, walk
from symreg.notation.identifiers import identifier

_MAX_READINGS = 3  # in which a repair is sought


@dataclass
class Diagnosis(Blame):
    """Turns the outcome of a step into a finding, with a repair where there is one."""

    before_slip: Side | None  # the last good side, in a chain that has gone wrong

    def of_failure(self) -> Finding:
        step, reading = self.step, self.step.outcome.reading
        assert reading
        if self.before_slip and self.agree(self.before_slip, step.right):
            return Finding("after-slip", "it agrees with the rows before the slip")
        found = suppressions(step, reading)
        if final := next((each for each in found if each.is_final), None):
            return self._other_role() or self._suppressed(final)
        if special_cases.runs_on(step, reading):
            return Finding("special-case", "its sum may be meant to run on past a + or −")
        widest = step.attempt(special_cases.widest(step))
        if widest.proof:
            return of_default(self, widest.proof) or _special(widest.proof)
        outcome = widest if widest.refuted and not widest.undecided else step.outcome
        is_refuted = outcome.refuted and not outcome.undecided
        is_open = found and step.is_bridged  # it may still follow from the side that is unread
        repair = self._any_repair(outcome, found) if outcome.refuted and not is_open else None
        if found and not repair:
            may_redefine = is_refuted or definitions.is_own(step.link.left, step)
            return (may_redefine and self._other_role()) or self._suppressed(found[0])
        renewed = replace(step) if repair else step  # no report rests on having run out of work
        if held := special_cases.proof(renewed, reading, only_said=repair is not None):
            return of_default(self, held) or _special(held)
        doubts = [doubt for each in (*step.outcomes, widest) for doubt in each.undecided]
        if doubts and not repair:
            return Finding("undecided", "{}: {}".format(*doubts[0]))
        if not outcome.refuted:
            carried = Finding("after-slip", "it carries the slip of the row before")
            return carried if self.before_slip else Finding("no-value", outcome.meaningless[0][1])
        if not repair and (other := self._other_role()):
            return other
        return self._fault(outcome, repair)

    def _fault(self, outcome: Outcome, repair: Repair | None) -> Finding:
        reading = outcome.reading
        assert reading
        is_rearranged = self._follows_slip(reading)
        is_carried = repair is None if self.before_slip else is_rearranged
        if is_carried:
            return Finding("after-slip", "it follows from the slip before it")
        loose = ", even at the least-squares estimates" if reading.at_estimates else ""
        return refutation("false", f"this does not hold{loose}", reading, repair)

    def _any_repair(self, outcome: Outcome, found: list[Suppression]) -> Repair | None:
        """Under any of the likeliest readings. It overrules each suppression that is not final."""
        step = self.step
        if (barred := barred_edits(step, outcome.refuted[0], found)) == EVERY_KIND:
            return None
        others = [x.reading for x in step.outcomes if x.refuted and x is not step.outcome]
        others.sort(key=lambda each: bool(each and each.case.dialect != "algebra"))
        likes: dict[Relation, Reading] = {}
        first, *rest = outcome.refuted
        for like in (first, outcome.reading, *others[:1], *rest[:1], *others):
            if like:
                likes.setdefault(like.claim, like)
        repairers = (Repairer(step, like, barred) for like in islice(likes.values(), _MAX_READINGS))
        repairs = map(self.repair, repairers)
        return next(filter(None, repairs), None)

    def _other_role(self) -> Finding | None:
        """The link as another model, or as a new definition of its left side."""
        step, link = self.step, self.step.link
        equation = model_equation(link.left, link.right) if link.operator == "=" else None
        if equation and not equation.is_observed and not prose.is_denied(step.chain):
            return models.adopt(equation, link, step.scope, in_passing=True)
        return definitions.redefinition(step)

    def _suppressed(self, suppression: Suppression) -> Finding:
        """Report no fault, and keep a simple equation as a possible premise of the next ones."""
        step, link, reading = self.step, self.step.link, self.step.outcome.reading
        assert reading
        numbers = {part.value for part in walk(*reading.claim.sides) if isinstance(part, Number)}
        is_whole = len(step.chain.sides) == 2 or is_numeric(link.right) or not any(reading.unbound)
        is_algebra = numbers <= {0, 1, 2} and not link.is_about_chance  # data never leak into it
        if link.operator in ("=", "≻", "⪰") and is_whole and is_algebra:
            is_asserted = prose.is_supposed(step.chain) and not prose.is_denied(step.chain)
            premise = step.scope.hypothesis(link, is_asserted, prose.is_case(step.chain))
            step.scope.hypotheses.suppose(premise)
        response = identifier(link.left)
        if response and response.base in "yY" and not response.accent:
            step.scope.is_strange |= any(reading.unbound) or suppression.code == "other-topic"
        return Finding(suppression.code, suppression.reason)

    def _follows_slip(self, false: Reading) -> bool:
        """Whether a false equation is only the last one of this display, rearranged."""
        scope = self.step.scope
        slip, scope.slip = scope.slip, (scope.formulas, false)
        if slip is None or slip[0] < scope.formulas or type(slip[1]) is not type(false):
            return False
        return slip[1].claim.operator == "=" and false.supposing(slip[1].claim).is_proved


def _special(proof: Reading) -> Finding:
    return Finding("special-case", f"it holds only {proof.conditions}")
