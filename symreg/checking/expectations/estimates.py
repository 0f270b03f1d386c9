"""A link that would be taken as given, but is one edit from what the text leads one to expect."""

from symreg.checking.dialects.links import Link, written
from symreg.checking.dialects.reading import Kind, Reading, Scenario
from symreg.checking.findings import Finding
from symreg.checking.repairs import Repairer
from symreg.checking.steps import Step
from symreg.notation.identifiers import identifier, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join, parse
from symreg.report.terminal import plain_text

# Each of these could turn a biased estimator, which the author means, into another.
_TOO_EASY: tuple[Kind, ...] = ("hat", "variable", "name", "factor", "extra")


def of_estimate(step: Step) -> Finding | None:
    """The fault in a link that has defined an estimate of a coefficient."""
    name = identifier(step.link.left)
    if name is None or step.is_derivation or name.label in INDICES:
        return None
    coefficient = _coefficient(step)
    if not (name.accent if name.base == coefficient else name.base == "b" and not name.is_bare):
        return None
    number = name.label.partition(",")[0]
    return _bias(parse(f"{coefficient}_{number}" if number.isdecimal() else coefficient), step)


def _fault(message: str, reading: Reading, step: Step) -> Finding | None:
    repair = Repairer(step, reading, _TOO_EASY).mend(step.right)
    example = plain_text(reading.counterexample())
    return repair and Finding("false", message, repair.offset, example, str(repair))


def _coefficient(step: Step) -> str:
    scope = step.scope
    letter = scope.glossary.matrices.coefficient if scope.in_matrices else scope.scheme.letters[-1]
    return letter[0]


def _word(text: str, place: Node) -> Node:
    return Node("word", text, (), place.start, place.end)


def _bias(target: Node, step: Step) -> Finding | None:
    """With every other variable fixed, each of the usual estimators has the coefficient as mean."""
    body = step.link.right
    if not any(name.base in "yY" and name.accent != "hat" for name in written(body)):
        return None
    if any(each.is_bare and each.base in "acd" for each in written(body)):  # new units, perhaps
        return None
    link = Link(target, "=", join("product", [_word("E", body), join("group", [body], "[")]))
    case = next(step.scope.scenarios(link))
    outcome = step.attempt(Scenario(case.dialect, case.scheme), link)
    if outcome.proof or outcome.undecided or not outcome.refuted:
        return None
    return _fault(f"the mean of this is not {spell(target)}", outcome.refuted[0], step)
