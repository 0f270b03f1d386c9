"""Equations that say how a regressor or the error comes about."""

import re

from symreg.checking.dialects.glossary import Entry
from symreg.checking.dialects.moments import NOISE
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import LAG, MEAN, Subject, foreign
from symreg.checking.links import Link, written
from symreg.checking.scope import Scope
from symreg.names.columns import columns_of
from symreg.names.definitions import Head, head
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.syntax import Node, parse

STRANGE = Finding("model", "a model that symreg cannot follow")
SERIES = Subject("series", frozenset("ε"))


def variable_equation(link: Link, scope: Scope) -> Finding | None:
    """Such as xᵢ = zᵢ + vᵢ, a first stage, or uₜ = ρuₜ₋₁ + εₜ."""
    name, glossary, scheme = identifier(link.left), scope.glossary, scope.scheme
    if name is None or not (letter := _variable(name)):
        return None
    right = list(written(link.right))
    is_error = letter == scope.error or (not scope.error and letter in "uε" and name.label == "t")
    if is_error and (series := _autoregression(link, scope)):
        return series
    noise = {each.base + each.tag for each in right if each.base in NOISE and not each.accent}
    match [identifier(_unsigned(part)) for part in link.right.each("sum")]:
        case Identifier(base=name.base, tag="*"), Identifier(base=added):  # x* + m
            noise.add(added)
    if link.right.kind != "sum" or not noise - {name.base}:
        return None
    regressors = columns_of(scheme.regression).keys() - {"y"} if scheme.stated else set()
    if is_error and not any(each.accent or each.base in "yY" for each in right):
        glossary.errors |= noise
        scope.depart(LAG if name.label == "t" else MEAN, link)
        scope.is_strange = True
        return STRANGE
    if letter.lower() in regressors:
        subject = Subject("equation", frozenset([letter]))
        scope.hypotheses.assumptions[subject] = scope.hypothesis(link)
    elif letter in ("x", "X") and regressors & {each.lower() for each in foreign(right)}:
        for measured in (Head(name._replace(base=base)) for base in "xX"):
            glossary.entries[measured.key] = Entry(measured, link.right)
        scope.enter(scheme.fitting("x"))
    else:
        return None
    earlier = filter(None, map(glossary.find, right))
    glossary.forget({entry.head.name.base for entry in earlier if glossary.is_stale(entry)})
    glossary.errors |= noise
    return Finding("model", f"the equation of {spell(link.left)}")


def _unsigned(summand: Node) -> Node:
    return summand.parts[0] if summand.kind == "signed" else summand


def _variable(name: Identifier) -> str:
    """The column that a name is, such as x2 for x₂ᵢ."""
    number, index = name.numbered()
    if name.accent or name.power or name.tag:
        return ""
    if name.label.isdecimal():
        return name.base + name.label
    return name.base + number if index is None or spell(index) in ("i", "t") else ""


def _autoregression(link: Link, scope: Scope) -> Finding | None:
    """uₜ = ρuₜ₋₁ + εₜ says what εₜ is, and gives the covariances of a stationary series."""
    if (found := re.fullmatch(r"(.)[it]=(.)\1[it]-1\+(.)[it]", spell(link.tree))) is None:
        return None
    u, rho, shock = found.groups()
    moment, covariance = f"Cov({u}_i, {u}_j)", f"σ^2 {rho}^{{|i - j|}} / (1 - {rho}^2)"
    stated = Link(parse(moment), "=", parse(covariance))
    scope.hypotheses.assumptions[SERIES] = scope.hypothesis(stated)
    scope.depart(LAG, stated)
    scope.glossary.constants.add(rho)
    scope.glossary.errors.add(shock)
    scope.is_strange = True
    meanings = {
        f"{shock}_t": f"{u}_t - {rho} {u}_{{t-1}}",
        f"σ_{shock}^2": "σ^2",
        f"σ_{u}^2": f"σ^2 / (1 - {rho}^2)",
    }
    for symbol, body in meanings.items():
        defined = head(parse(symbol))
        assert defined
        scope.glossary.entries[defined.key] = Entry(defined, parse(body), scope.glossary.section)
    return Finding("model", "errors that follow a stationary AR(1)")
