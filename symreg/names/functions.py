"""What the functions do: E, Var, Cov, SE, means, derivatives and the elementary functions."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from symreg.kernel.terms import (
    ONE,
    PI,
    UNIT,
    Call,
    Derivative,
    Element,
    Moment,
    N,
    Name,
    Named,
    Number,
    Pow,
    Symbol,
    Term,
    sequences,
    substitute,
)
from symreg.model import statistics
from symreg.names import calls, qualifiers
from symreg.names.observations import conditioned, operand, sampled
from symreg.names.quantities import root_of
from symreg.names.resolver import Resolver
from symreg.notation.calculus import check_order
from symreg.notation.identifiers import identifier, spell, stem
from symreg.notation.reader import Application, raised
from symreg.notation.syntax import Node, join

_ERRORS = ("ε", "u", "e")
_COUNTS = {1: "one argument", 2: "two arguments"}


def operands(
    call: Application, count: int, names: Resolver
) -> tuple[tuple[Term, ...], bool, frozenset[Name]]:
    """The arguments of a moment, whether they have a condition, and the variables that it names."""
    listed, *condition = call.argument.each("given")
    terms = tuple(operand(each, names) for each in listed.each("list"))
    if len(terms) != count:
        raise call.argument.error(f"{call.function.base} takes {_COUNTS[count]}")
    if not condition:
        return terms, False, frozenset()
    terms, written = conditioned(terms, condition[0], names)
    return terms, True, written


def _refuse_accent(call: Application) -> None:
    if call.function.accent:
        raise call.function.node.error("the model has no quantity with this accent")


# Moments


def expectation(call: Application, names: Resolver) -> Term:
    _refuse_accent(call)
    factor = calls.bracketed(call.following)
    if factor and _bracket(call) == "(" and calls.is_random(factor):  # E(a − α)(b − β)
        raise factor.error("is this inside E or outside it? Write E[(a)(b)] or E[a] (b)")
    return Moment("E", *operands(call, 1, names))


def variance(call: Application, names: Resolver) -> Term:
    """Under a hat it is the estimate."""
    if call.function.accent == "hat":
        return estimated_deviation(call, names) ** 2
    _refuse_accent(call)
    return Moment("Var", *operands(call, 1, names))


def deviation(call: Application, names: Resolver) -> Term:
    if call.function.accent == "hat":
        return estimated_deviation(call, names)
    return statistics.sqrt(variance(call, names))


def covariance(call: Application, names: Resolver) -> Moment:
    _refuse_accent(call)
    return Moment("Cov", *operands(call, 2, names))


def correlation(call: Application, names: Resolver) -> Term:
    joint = covariance(call, names)
    first, second = (replace(joint, kind="Var", operands=(term,)) for term in joint.operands)
    value = joint / statistics.sqrt(first * second)
    if joint.conditional:  # a name has no place for the condition
        return value
    return Named(Name("Corr"), value, joint.operands, "call", "correlation")


def standard_error(call: Application, names: Resolver) -> Named:
    (term,), *_ = operands(call, 1, names)
    if of_estimate := qualifiers.standard_error(term, call.argument, names):
        return of_estimate
    if sequences(term).isdisjoint(names.regression.setting.random):
        raise call.argument.error(r"SE takes an estimate, as in SE(\hat\beta_1)")
    return names.fit.standard_error(term)


def estimated_deviation(call: Application, names: Resolver) -> Term:
    """Whatever SE means, under another name."""
    return names.operator("SE", Application(call.function._replace(power=None), call.argument))


def sigma_of(call: Application, names: Resolver) -> Term:
    """σ{β̂₁} is a standard deviation, and σ{β̂₀, β̂₁} a covariance."""
    if call.argument.kind != "list":
        return deviation(call, names)
    if call.function.power:
        raise call.function.node.error("write Cov(...) for a covariance")
    return covariance(call, names)


def has_unclear_power(call: Application, names: Resolver) -> bool:
    """Books write E(a)² for both E[a²] and (E[a])².

    It is the second if a is no sum and the author also writes E(a²), or if it is E[a]² and the
    mean is not an error's, which is 0.
    """
    if is_sum(call.argument):
        return True
    if call.function.base != "E" or names.roles.squares_inside:
        return False
    return _bracket(call) != "[" or any(part.text in _ERRORS for part in call.argument.walk())


def _bracket(call: Application) -> str:
    return stem(call.brackets.unbraced()).text if call.brackets else ""


def is_sum(node: Node) -> bool:
    return node.kind == "sum" or stem(node.each("product")[0]).kind == "fold"


def refuse_unclear_power(call: Application, names: Resolver) -> bool:
    if call.brackets and has_unclear_power(call, names):
        base = call.function.base
        raise call.brackets.error(
            f"is the power inside {base} or outside it? Write {base}[(a)^2] or ({base}[a])^2"
        )
    return False


# The sample and the line


def mean(call: Application, names: Resolver) -> Term:
    """x̄, the weighted x̄_w, x̄₁ among several regressors, and the adjusted R̄."""
    _refuse_accent(call)
    model, node, sub = names.regression, call.argument, call.sub
    name, label = identifier(node), spell(sub) if sub else ""
    if name and name.base == "R" and not (sub or name.sub or name.is_quoted):
        if not names.is_variable("R"):
            return raised(root_of(names.fit.adjusted_r_squared), name.power, names)
        if name.power or call.power:
            raise node.error("write `R` for the column, or R^2_{adj} for the adjusted R²")
    if sub and label.isdecimal() and len(model.regressors) > 1:
        node, label = join("sub", [node, sub]), ""
    term = sampled(node, names)
    if label == "w":
        return names.fit.mean(term)
    if sub and label and label not in names.sizes:
        raise sub.error("a mean takes no subscript, other than w for the weighted mean")
    return statistics.mean(term, ONE, names.fit.without)


def hat(call: Application, names: Resolver) -> Term:
    """hat(y_i), as it is typed without LaTeX."""
    if (name := identifier(call.argument)) is None:
        raise call.argument.error("a hat goes over one name")
    return raised(names.value(name._replace(accent="hat")), name.power, names)


def fitted_at(call: Application, names: Resolver) -> Term:
    """ŷ(x₀): the fitted line at a value of each regressor."""
    model = names.fit
    point = [names.read(each) for each in call.argument.each("list")]
    if len(point) != len(model.regressors) or not all(type(x) is Element for x in model.regressors):
        raise call.argument.error("ŷ(...) takes a value for each regressor, where all are columns")
    line = model.line(model.estimates)
    return substitute(line, dict(zip(model.regressors, point, strict=True)))


# Calculus


def elementary(function: Literal["ln", "exp", "abs"]) -> Callable[[Application, Resolver], Term]:
    def apply(call: Application, names: Resolver) -> Term:
        _refuse_accent(call)
        if call.argument.kind in ("list", "given"):
            raise call.argument.error(f"{function} takes one argument, and no condition")
        if (function, call.argument.text) == ("ln", "e"):
            raise call.argument.error(r"a lone e is the residual: write \exp(1) for the number")
        return Call(function, names.read(call.argument))

    return apply


def differentiated(body: Term, variable: Node, names: Resolver) -> Derivative:
    """By an estimate, the other estimates are held fixed."""
    by = names.read(variable)
    if by in names.fit.coefficients and not names.informal and _is_residual_sum(body, names):
        raise variable.error(
            r"this sum is at the estimates: differentiate by \hat\beta_1, or write the sum out"
        )
    if (
        isinstance(by, Element)
        and by != body == names.regression.y[by.position]
        and by.position != UNIT
    ):
        raise variable.error(
            r"is the response held fixed here, or the error? Differentiate the line"
        )
    match by:
        case Symbol() | Pow(Symbol(), Number()) | Element() if by not in (N, PI):
            return Derivative(body, by)
        case Named(name, _, ()) if name.base in ("s", "σ") or by in names.fit.estimates:
            held = tuple(each for each in names.fit.estimates if each != by)
            return Derivative(body, by, held)
    raise variable.error("a derivative is by a constant, a coefficient, σ, or an estimate of one")


def _is_residual_sum(term: Term, names: Resolver) -> bool:
    return isinstance(term, Named) and term.name == names.fit.notation.sum_of_squares("residual")


def derivative(
    call: Application,
    names: Resolver,
    once: Callable[[Term, Node, Resolver], Term] = differentiated,
) -> Term:
    body, *variables = call.argument.parts
    term = names.read(body)
    for variable in reversed(variables):
        term = once(term, variable, names)
    check_order(term)
    return term
