"""Other readings of a failed link: as a definition, in a special case, or from premises."""

from collections.abc import Iterable

from symreg.checking import prose
from symreg.checking.arithmetic import is_numeric
from symreg.checking.equations import model_equation
from symreg.checking.findings import Finding
from symreg.checking.readings import Reading, Scenario, attempt
from symreg.checking.steps import ChainStep
from symreg.checking.suppressions import Suppression, is_lone
from symreg.notation.unicode import unicode

_CLOSE, _RECENT = 2, 6  # how many formulas back a premise may be


def new_meaning(step: ChainStep) -> Finding | None:
    """The link as another model, or as a new definition of its left side."""
    link = step.link
    if link.operator != "=" or is_numeric(link.right) or prose.is_denied(step.chain):
        return None
    if (equation := model_equation(link.left, link.right)) and not equation.is_observed:
        return Finding("assumption", step.context.adopt(equation, in_passing=True))
    compares = is_lone(link.right) and not step.target.is_own
    if step.left is step.chain.sides[0] and step.target.may_change(link.right) and not compares:
        return step.target.define(link.right)
    return None


def stated_case(step: ChainStep, reading: Reading) -> Finding | None:
    """A proof in a special case that the text mentions."""
    proof = _special_proof(step, reading, said=True)
    return proof and Finding("proved", str(proof))


def unstated_case(step: ChainStep, reading: Reading) -> Finding | None:
    proof = _special_proof(step, reading, said=False)
    return proof and Finding("skipped", f"it holds only {proof.case.remark}")


def from_premises(step: ChainStep, reading: Reading) -> Finding | None:
    """A proof from what has been supposed of its undefined symbols, such as Σcᵢ = 0."""
    if reading.unbound == {"w"} and (weighted := stated_case(step, reading)):
        return weighted
    proof = _first_proof(step, _premises(step, reading, _RECENT)) if reading.unbound else None
    return proof and Finding("proved", str(proof))


def suppressed(step: ChainStep, reading: Reading, suppression: Suppression) -> Finding:
    """Report no fault, and keep the link as a possible premise of the next few."""
    if step.link.operator == "=" and (is_numeric(step.link.right) or not reading.unbound):
        step.context.suppose(reading.claim)
    return Finding(suppression.status, suppression.reason)


def _special_proof(step: ChainStep, reading: Reading, said: bool) -> Reading | None:
    text = f"{step.context.heading} {step.chain.formula.nearby}"
    cases = [case for case, cued in prose.special_cases(reading.case.scheme, text) if cued == said]
    reach = (_CLOSE if prose.is_conditional(step.chain) else -1) if said else _RECENT
    premises = _premises(step, reading, reach)
    return _first_proof(step, [*cases, *premises])


def _premises(step: ChainStep, reading: Reading, reach: int) -> list[Scenario]:
    return [
        Scenario(reading.case.scheme, given, f"given {', '.join(map(unicode, given))}")
        for given in step.context.premises(reach)
        if reading.claim not in given
        and reading.unbound <= reading.dialect.unbound(*(each.left for each in given))
    ]


def _first_proof(step: ChainStep, cases: Iterable[Scenario]) -> Reading | None:
    outcomes = (attempt(step.link, case, step.context.glossary, refute=False) for case in cases)
    return next((outcome.proof for outcome in outcomes if outcome.proof), None)
