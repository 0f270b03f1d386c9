"""Whether a link that fails is a slip and, if it is, where the slip lies."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from symreg.checking.claims import special_cases
from symreg.checking.claims.evidence import barred_edits
from symreg.checking.claims.suppressions import Suppression, suppressions
from symreg.checking.dialects.equations import model_equation
from symreg.checking.dialects.outcomes import Outcome, readings
from symreg.checking.dialects.reading import EVERY_KIND, Reading
from symreg.checking.documents import prose
from symreg.checking.documents.chains import Side
from symreg.checking.findings import Finding
from symreg.checking.links import (
    is_lone,
    is_numeric,
    moments_in,
    written,
)
from symreg.checking.repairs.repairer import Repair, Repairer
from symreg.checking.roles import definitions, models
from symreg.checking.roles.assumptions import departures, without_defaults
from symreg.checking.steps import Step
from symreg.errors import SymregError
from symreg.kernel.terms import PI, Derivative, Moment, N, Number, Relation, walk
from symreg.notation.identifiers import identifier, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node
from symreg.report.terminal import plain_text

_MAX_READINGS = 3  # in which a repair is sought


@dataclass
class Diagnosis:
    """Turns the outcome of a step into a finding, with a repair where there is one."""

    step: Step
    left_is_sound: bool  # an earlier link proved it
    before_slip: Side | None  # the last good side, in a chain that has gone wrong

    def of_failure(self) -> Finding:
        step, reading = self.step, self.step.outcome.reading
        assert reading
        if self.before_slip and self._agree(self.before_slip, step.right):
            return Finding("after-slip", "it agrees with the rows before the slip")
        found = suppressions(step, reading)
        if final := next((each for each in found if each.is_final), None):
            return self._other_role() or self._suppressed(final)
        if special_cases.runs_on(step, reading):
            return Finding("special-case", "its sum may be meant to run on past a + or −")
        widest = step.attempt(special_cases.widest(step))
        if widest.proof:
            return self.of_default(widest.proof) or _special(widest.proof)
        outcome = widest if widest.refuted and not widest.undecided else step.outcome
        is_refuted = outcome.refuted and not outcome.undecided
        is_open = found and step.is_bridged  # it may still follow from the side that is unread
        repair = self._any_repair(outcome, found) if outcome.refuted and not is_open else None
        if found and not repair:
            may_redefine = is_refuted or definitions.is_own(step.link.left, step)
            return (may_redefine and self._other_role()) or self._suppressed(found[0])
        renewed = replace(step) if repair else step  # no report rests on having run out of work
        if held := special_cases.proof(renewed, reading, only_said=repair is not None):
            return self.of_default(held) or _special(held)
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
        return _refuted("false", f"this does not hold{loose}", reading, repair)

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
        repairs = map(self._repair, repairers)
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

    def of_default(self, proof: Reading) -> Finding | None:
        """A term that is zero only by default, such as Cov(x, u), would hide a slip beside it."""
        step = self.step
        if not (stated := without_defaults(step, proof.case)):
            return None
        outcome = step.attempt(proof.case._replace(given=(*proof.case.given, *stated)))
        if outcome.proof and not any(each in outcome.proof.unread for each in stated):
            return None
        message = "this holds only because a moment in it is zero by default"
        if not outcome.refuted:
            return Finding("special-case", "it may hold only because a moment is zero by default")
        repair = self._repair(Repairer(step, outcome.refuted[0]))
        is_dropped = not without_defaults(step, step.outcomes[0].case)  # by the author
        if repair or is_dropped:
            return _refuted("only-by-default", message, outcome.refuted[0], repair)
        return Finding("special-case", message)

    def of_departure(self, proof: Reading) -> Finding | None:
        """A default proves nothing once the text has assumed otherwise."""
        if not (general := departures(self.step, proof)):
            return None
        stated = [each.link for each in self.step.scope.departures().values()]
        others = (each for each in proof.case.given if each not in stated)
        wider = self.step.attempt(proof.case._replace(given=(*general, *others))).proof
        if wider and not any(each in wider.unread for each in general):
            return None
        return Finding("special-case", "it may need the usual errors, but the text assumes others")

    def of_vanishing(self, proof: Reading) -> Finding | None:
        """A moment on the right that is assumed to be zero hides a slip beside it."""
        brought = _covarying(self.step.link.right)
        zeros = (x for x in proof.case.given if x.operator == "=" and spell(x.right) == "0")
        if not (idle := [each for each in zeros if _covarying(each.left) & brought]):
            return None
        given = tuple(each for each in proof.case.given if each not in idle)
        outcome = self.step.attempt(proof.case._replace(given=given))
        if outcome.proof:
            return None
        repair = self._repair(Repairer(self.step, outcome.refuted[0])) if outcome.refuted else None
        message = "this holds only because a moment in it is assumed to be zero"
        if repair is None:
            return Finding("special-case", message)
        return _refuted("only-by-default", message, outcome.refuted[0], repair)

    def of_coincidence(self, proof: Reading) -> Finding | None:
        """A finding for a link that is meant for any coefficients, but needs the estimates.

        ∂Q/∂a = 2Σ(yᵢ − a − bxᵢ) is one: its sign is wrong, and both sides vanish there.
        """
        step, link = self.step, self.step.link
        if not proof.at_estimates and proof.freed() is proof:
            return None
        so_far = step.chain.sides[: step.chain.sides.index(step.right) + 1]
        if any(is_numeric(x.tree) for x in so_far if isinstance(x.tree, Node)):
            return None
        if is_lone(link.left) or is_lone(link.right):
            return None
        with suppress(SymregError):
            free = next(readings(link, proof.case, step.scope.glossary)).freed()
            if _is_in_coefficients(free) and free.ruling.status == "refuted":
                message = "this holds only at the least-squares estimates"
                # With other names, any equation for the estimates could be made an identity.
                vanishes, naming = proof.vanishes, EVERY_KIND - {"mark", "power"}
                if repair := self._repair(Repairer(step, free, {"hat"} if vanishes else naming)):
                    return _refuted("only-at-estimates", message, free, repair)
                if vanishes and any(isinstance(side, Derivative) for side in free.claim.sides):
                    return Finding("special-case", message)
        return None

    def _repair(self, repairer: Repairer) -> Repair | None:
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
        return place < len(sides) and self._agree(side, sides[place])

    def _agree(self, earlier: Side, later: Side) -> bool:
        if later.operator != "=" or isinstance(earlier.tree, str) or isinstance(later.tree, str):
            return False
        step = replace(self.step, left=earlier, right=later)
        return bool(step.proof or step.attempt(special_cases.widest(step)).proof)


def _covarying(side: Node) -> set[frozenset[str]]:
    """The letters of each moment, and of each name such as ρ_zu or σ_zu."""
    arguments = [moment.parts[1] for moment in moments_in(side)]
    arguments += [name.sub for name in written(side) if name.sub and name.base in "ρσ"]
    return {frozenset(x.base.lower() for x in written(each)) - INDICES for each in arguments}


def _is_in_coefficients(free: Reading) -> bool:
    """Whether both sides are plain functions of the coefficients."""
    for side in free.claim.sides:
        parts = list(walk(side))
        letters = (getattr(p, "name", None) for p in parts if not p.children and p not in (N, PI))
        is_varying = any(name and name.base not in ("X", "y") for name in letters)
        if not is_varying or any(isinstance(part, Moment) for part in parts):
            return False
    return True


def _special(proof: Reading) -> Finding:
    return Finding("special-case", f"it holds only {proof.conditions}")


def _refuted(code: str, message: str, reading: Reading, repair: Repair | None) -> Finding:
    example = plain_text(reading.counterexample())
    return Finding(code, message, repair and repair.offset, example, str(repair or ""))
