"""Names that vary by observation: x, yᵢ, ε̂ᵢ₋₁, and x₀ and ŷ₀ at a new point."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from symreg.kernel.terms import (
    UNIT,
    Element,
    Fold,
    Name,
    Named,
    Symbol,
    Term,
    add,
    sequences,
    substitute,
    walk,
)
from symreg.model.regression import Regression
from symreg.names.resolver import Resolver, Variable
from symreg.notation.identifiers import Identifier, identifier
from symreg.notation.reader import new_draws, unindexed
from symreg.notation.syntax import Node

_NEW_POINTS = ("0", "*", "n+1", "new", "h", "o", "p", "f")


def variable(find: Callable[[Resolver], Term | None]) -> Variable:
    """The entry for a variable, from a function that gives it unindexed, or None."""

    def meaning(name: Identifier, names: Resolver) -> Term | None:
        term = find(names)
        return term and observed(term, name, names)

    return Variable(meaning, lambda names: find(names) is not None)


def observed(term: Term, name: Identifier, names: Resolver) -> Term:
    """A variable as a name's scripts have it: unindexed, at an observation, or at a new point."""
    if name.base + name.tag in names.roles.variables and name.tag and not name.accent:
        return names.free_letter(name)  # the x* that x measures
    if name.sub is None and not name.tag:
        if not names.scope.averaging and _is_random(term, names):
            _draw("", name, names)
        return term
    position = names.position(name.sub) if name.sub else None
    if position and not name.tag:
        return term[position]
    if position is None and (not name.sub or name.label in _NEW_POINTS):
        return _at_new_point(term, name, names)
    raise name.node.error(f"{name.base} takes an index such as i, or a new point such as 0")


def numbered_regressor(name: Identifier, names: Resolver) -> Term | None:
    """x₁ and x₁ᵢ, where there are several regressors and none is called x.

    Columns called x2 and x3 keep their numbers.
    """
    model = names.regression
    if not model.regressors:
        return None
    regressors = {str(number): x for number, x in enumerate(model.regressors, start=1)}
    columns = {x.name.base: x for x in model.regressors if isinstance(x, Element)}
    own: dict[str, Term] = {
        key[1:]: x for key, x in columns.items() if re.fullmatch(r"[xX]\d", key)
    }
    regressors = own if len(own) == len(regressors) else regressors
    number, index = name.numbered()
    position = names.position(index) if number and index else UNIT
    label = number or name.label
    if label in regressors and position and not name.tag:
        return regressors[label][position]
    raise name.node.error(f"which regressor is this? The model is {model.model.formula}")


def sampled(node: Node, names: Resolver) -> Term:
    """The unindexed term of which a statistic is taken. A lone letter there is a variable."""
    roles = names.roles
    if (name := identifier(node)) and name.sub is None:
        roles = replace(roles, variables=roles.variables | {name.base})
    term = replace(names, roles=roles, scope=names.scope._replace(averaging=True)).read(node)
    if len(term.free) == 1:  # the mean of xᵢyᵢ is that of xy
        term = substitute(term, dict.fromkeys(term.free, UNIT))
    has_data = any(isinstance(part, Element) and UNIT in part.free for part in walk(term))
    if not (has_data or (isinstance(term, Named) and unindexed(term))):
        raise node.error("this does not vary by observation, so it has no sample statistics")
    return term


def operand(node: Node, names: Resolver) -> Term:
    """An argument of a moment. A lone column there is the column, whatever it is called."""
    name = identifier(node)
    if name and name.is_bare and not name.power and names.is_variable(name.base):
        term = sampled(node, names) if name.base not in names.scope.bound else names.read(node)
        if _is_random(term, names) and not names.scope.averaging:
            _draw("", name, names)
        return term
    return names.read(node)


# New points


def _is_random(term: Term, names: Resolver) -> bool:
    if isinstance(term, Named):
        return term == names.regression.error or term == names.fit.residual
    return term == names.regression.y


def _draw(label: str, name: Identifier, names: Resolver) -> None:
    names.draws.add(label)
    if len(names.draws) > 1:
        raise name.node.error("a claim can speak of only one observation outside the sample")


def _at_new_point(term: Term, name: Identifier, names: Resolver) -> Term:
    """The regressors there are constants, and the error is one more draw."""
    model = names.regression

    def renamed(old: Name) -> Name:
        return old._replace(sub=name.label, sup=name.tag)

    def named(old: Name, value: Term, gloss: str) -> Named:
        return Named(renamed(old), value, gloss=f"{gloss} at a new point")

    parts = walk(*model.regressors, *names.fit.regressors)
    fixed = (part for part in parts if isinstance(part, Element) and part.position == UNIT)
    point = {part: Symbol(renamed(part.name)) for part in fixed}

    def fitted() -> Named:
        line = substitute(names.fit.line(names.fit.estimates), point)
        return names.fit.named(renamed(names.fit.fitted.name), line, "fitted value at a new point")

    if name.accent and term == names.fit.fitted:
        return fitted()
    if not _is_random(term, names):
        if (value := substitute(term, point)).free:
            raise name.node.error(f"{name.base} has no value at a new point")
        return value
    if model.weighted or model.process.errors == "heteroskedastic":
        raise name.node.error("this model gives no variance to a new observation")
    if names.record.is_restated or model.formula.instruments:
        raise name.node.error("a new observation is read only where the fitted model is true")
    _draw(name.label + name.tag, name, names)
    error = named(model.error.name, model.error.value, "error")
    if term == model.error:
        return error
    line = substitute(model.process.line, point)
    response = named(
        model.notation.fitted(model.y)._replace(accent=""), add([line, error]), "response"
    )
    if term == model.y:
        return response
    return named(model.notation.residual, response - fitted(), "prediction error")


# Conditions


def conditioned(
    terms: Sequence[Term], condition: Node, names: Resolver
) -> tuple[tuple[Term, ...], frozenset[Name]]:
    """Note which variables a condition fixes, and put in the values that it gives them.

    With the terms come the variables to print after the bar, unless X stands for them.
    """
    model = names.regression
    written, values, has_all = frozenset[Name](), {}, False
    for part in condition.each("list"):
        left, *rest = part.each("chain")
        if left.unbraced().text == "…" or (left.unbraced().text == "X" and not rest):
            has_all = True
            continue
        fixed = operand(left, names)
        if UNIT in fixed.free and not (isinstance(fixed, Element) or fixed in model.regressors):
            raise part.error("a condition lists variables, and not functions of them")
        written |= sequences(fixed)
        random = sequences(fixed) & model.setting.random
        if random or [relation.text for relation in rest[::2]] not in ([], ["="]):
            raise part.error("a moment can be conditional only on the regressors")
        if rest and (value := names.read(rest[1])) != fixed:
            if not isinstance(fixed, Element) or fixed.name in sequences(model.weight):
                raise part.error("only a regressor that is no weight can be given a value")
            values[fixed] = value
    record, is_drawn = names.record, any(UNIT in term.free for term in terms)
    if is_drawn or not record.checks_conditions:
        record.conditions.add(frozenset() if has_all else written)
    is_partial = not (has_all or written >= sequences(*model.regressors))
    if record.checks_conditions and is_partial and is_drawn:
        raise condition.error("condition on all of the regressors, or write X for them")
    if values and (record.is_restated or model.formula.instruments):
        raise condition.error(
            "a regressor can be given a value only where the fitted model is true"
        )
    if values:
        return _with_values(terms, values, condition, model), frozenset()
    is_x = has_all or written <= sequences(*model.regressors)
    return tuple(terms), frozenset() if is_x else written


def _with_values(
    terms: Sequence[Term], values: Mapping[Element, Term], condition: Node, model: Regression
) -> tuple[Term, ...]:
    """The values are those of the one observation that the terms speak of."""
    places = {index for term in terms for index in term.free if index != UNIT or unindexed(term)}
    if not places and set(values.values()) <= set(walk(*terms)):
        return tuple(terms)  # E[ŷ₀ | x = x₀] says nothing new
    at = places.pop() if len(places) == 1 else None
    parts = list(walk(*terms, stop=Fold))
    in_sample = at != UNIT and any(isinstance(part, Fold) for part in parts)
    elsewhere = any(fixed.position not in (UNIT, at) for fixed in values)
    others = any(isinstance(part, Element) and part.position != at for part in parts)
    if at is None or in_sample or elsewhere or (others and at != UNIT) or new_draws(add(terms)):
        raise condition.error(
            r"a regressor's value can be given only for one observation, as in E[y_i \mid x_i = c]"
        )
    changes: dict[Any, Term] = {Element(x.name, at): value for x, value in values.items()}
    error, line = model.error[at], model.process.line[at]
    changes |= {model.y[at]: substitute(line, changes) + error, error: error}
    return tuple(substitute(term, changes) for term in terms)
