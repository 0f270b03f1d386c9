"""A link that would be taken as given, but is one edit from what the text leads one to expect."""

from symreg.checking import conformity, definitions
from symreg.checking.dialects.links import Link, has_matrices, is_lone, letters_in, written
from symreg.checking.dialects.reading import Kind, Reading, Scenario
from symreg.checking.findings import Finding
from symreg.checking.repairs import Repairer
from symreg.checking.steps import Step
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join
from symreg.report.terminal import plain_text

# Each of these could turn a biased estimator, which the author means, into another.
_TOO_EASY: tuple[Kind, ...] = ("hat", "variable", "name", "factor")


def of_estimate(step: Step) -> Finding | None:
    """The fault in a link that has defined an estimate."""
    name = identifier(step.left.tree) if isinstance(step.left.tree, Node) else None
    if name is None or not name.accent or step.is_derivation or isinstance(step.right.tree, str):
        return None
    if (target := _target(name, step)) is None:
        return None
    is_coefficient = name.base == _coefficient(step)
    return conformity.of_estimate(target, step) or (_bias(target, step) if is_coefficient else None)


def of_solution(step: Step) -> Finding | None:
    """The fault in an earlier equation, with just the same letters, solved for one of them."""
    link, scope = step.link, step.scope
    letters = letters_in(link.tree)
    if not is_lone(link.left) or step.is_derivation or link.operator != "=" or len(letters) < 3:
        return None
    for earlier in scope.hypotheses.equations(scope.formulas):
        if letters_in(earlier.tree) == letters and not has_matrices(earlier.tree):
            outcome = step.attempt(Scenario("algebra", scope.scheme, premises=(earlier,)))
            if outcome.refuted and not outcome.proof:
                return _fault("this does not solve the earlier equation", outcome.refuted[0], step)
    return None


def _fault(message: str, reading: Reading, step: Step) -> Finding | None:
    repair = Repairer(step, reading, _TOO_EASY).mend(step.right)
    example = plain_text(reading.counterexample())
    return repair and Finding("false", message, repair.offset, example, str(repair))


def _coefficient(step: Step) -> str:
    scope = step.scope
    letter = scope.glossary.matrices.coefficient if scope.in_matrices else scope.scheme.letters[-1]
    return letter[0]


def _target(name: Identifier, step: Step) -> Node | None:
    """β₁ for β̃₁, β for β̂_IV, σ² for σ̂², and S for Ŝ."""
    target = _word(name.base, name.node)
    if (number := name.label.partition(",")[0]).isdecimal():
        target = join("sub", [target, _word(number, name.node)._replace(kind="number")])
    is_known = name.base in ("σ", _coefficient(step)) or definitions.is_own(target, step)
    return target if is_known and name.label not in INDICES else None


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
