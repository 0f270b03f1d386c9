"""The definition of an estimate that is one edit from what the text leads one to expect."""

from symreg.checking.dialects.reading import Kind, Scenario
from symreg.checking.documents import prose
from symreg.checking.documents.chains import syntax
from symreg.checking.findings import Finding
from symreg.checking.links import Link, has_matrices, written
from symreg.checking.outlines import derivative
from symreg.checking.repairs.repairer import Repairer
from symreg.checking.scenarios import likeliest
from symreg.checking.simulation.consequences import of_consequence
from symreg.checking.steps import Step
from symreg.names.definitions import head
from symreg.names.relations import moment_of
from symreg.notation.identifiers import Identifier, identifier, spell, stem
from symreg.notation.limits import INDICES
from symreg.notation.syntax import Node, join, parse, product_of
from symreg.report.terminal import plain_text

# Each of these could turn a biased estimator, which the author means, into another.
_TOO_EASY: tuple[Kind, ...] = ("hat", "variable", "name", "extra")
_MAX_READINGS = 2  # as SSE has


def of_estimate(step: Step) -> Finding | None:
    """The fault in a link that has defined an estimate of a coefficient."""
    name = identifier(step.link.left)
    if name is None or step.is_derivation or name.label in INDICES:
        return None
    return _of_optimum(name, step) or _of_bias(name, step) or _of_variance(name, step)


def _of_optimum(name: Identifier, step: Step) -> Finding | None:
    """One step of Newton's method, from any w, goes to the least of a quadratic J(w)."""
    prime = "'" if has_matrices(step.link.right) else ""
    first, second = (syntax(rf"\frac∂{{∂ {{{name.base}}}{mark}}}") for mark in ("", prime))
    if name.is_bare or not (isinstance(first, Node) and isinstance(second, Node)):
        return None
    if (gradient := _gradient(name.base, first, step)) is None:
        return None
    inverse = join("sup", [_bracketed(second, _bracketed(gradient)), parse("-1")])
    move = join("signed", [_bracketed(inverse, _bracketed(gradient))], "-")
    least = join("sum", [stem(name.node)._replace(kind="word", text=name.base, parts=()), move])
    found = of_consequence(step, True, Link(least, "=", step.link.right))
    return found and found._replace(message="this is not where the derivative vanishes")


def _gradient(letter: str, sign: Node, step: Step) -> Node | None:
    """A multiple of the latest derivative by this letter, or that of the latest function of it."""
    for each in reversed(step.scope.hypotheses.equations(step.scope.formulas)):
        rates = filter(None, map(derivative, (each.left, *each.left.each("product"))))
        if any([*map(spell, rate.variables)] == [letter] for rate in rates):
            return each.right
        if (found := head(each.left)) and [*map(spell, found.parameters)] == [letter]:
            return _bracketed(sign, _bracketed(each.right))
    return None


def _bracketed(*factors: Node) -> Node:
    return join("group", [product_of(factors)], "(")


def _of_bias(name: Identifier, step: Step) -> Finding | None:
    """With every other variable fixed, each of the usual estimators has the coefficient as mean."""
    coefficient, body = _coefficient(step), step.link.right
    if not (name.accent if name.base == coefficient else name.base == "b" and not name.is_bare):
        return None
    if not any(each.base in "yY" and each.accent != "hat" for each in written(body)):
        return None
    if any(each.is_bare and each.base in "acd" for each in written(body)):  # new units, perhaps
        return None
    number = name.label.partition(",")[0]
    target = parse(f"{coefficient}_{number}" if number.isdecimal() else coefficient)
    return _of_mean(target, step)


def _of_variance(name: Identifier, step: Step) -> Finding | None:
    is_variance = name.base in "sSσ" and name.power and (name.accent or name.base != "σ")
    return _of_mean(parse("σ^2"), step) if is_variance and prose.is_unbiased(step.chain) else None


def _of_mean(target: Node, step: Step) -> Finding | None:
    body = step.link.right
    link = Link(target, "=", moment_of("E", body))
    case = likeliest(link, step.scope)
    outcome = step.attempt(Scenario(case.dialect, case.scheme), link)
    if outcome.proof or outcome.undecided:
        return None
    for reading in outcome.refuted[:_MAX_READINGS]:
        if repair := Repairer(step, reading, _TOO_EASY).mend(step.right):
            message = f"the mean of this is not {spell(target)}"
            example = plain_text(reading.counterexample())
            return Finding("false", message, repair.offset, example, str(repair))
    return None


def _coefficient(step: Step) -> str:
    scope = step.scope
    letter = scope.glossary.matrices.coefficient if scope.in_matrices else scope.scheme.letters[-1]
    return letter[0]
