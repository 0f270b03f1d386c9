"""Following the author's models: what is true, and what is fitted."""

import re
from dataclasses import replace

from symreg.checking.dialects.conventions import COEFFICIENTS, REGRESSORS
from symreg.checking.dialects.equations import (
    Equation,
    MatrixEquation,
    is_predictor,
    matrix_equation,
    model_equation,
    without_noise,
)
from symreg.checking.dialects.glossary import Entry
from symreg.checking.dialects.schemes import scheme_of
from symreg.checking.findings import Finding
from symreg.checking.hypotheses import RESPONSE, VARIANCE
from symreg.checking.links import Link, is_lone
from symreg.checking.roles.variables import STRANGE, variable_equation
from symreg.checking.scope import Scope
from symreg.names.columns import columns_of
from symreg.names.definitions import Head, head
from symreg.notation.identifiers import Identifier, identifier, spell
from symreg.notation.syntax import join, parse

_RANDOM_WALK = re.compile(r"([yY])t=\1t-1\+")
_ROMAN = {"α": "a", "β": "b"}


def follow(link: Link, scope: Scope, in_passing: bool) -> Finding | None:
    """The finding for an equation that states a model, or how one of its variables comes about."""
    if (left := identifier(link.left)) and left.base not in "yY" and scope.glossary.find(left):
        return None
    if found := variable_equation(link, scope):
        return found
    if matrices := matrix_equation(link.left, link.right):
        return _adopt_matrices(matrices, link, scope)
    is_logged = link.left.each("product")[0].text == "ln" and is_predictor(link.right)
    if is_logged or _RANDOM_WALK.match(spell(link.tree)):
        scope.is_strange = True
        scope.enter_unread()
        return STRANGE
    if found := _adopt_noisy(link, scope, in_passing):
        scope.hypotheses.assumptions[RESPONSE] = scope.hypothesis(link)
        return found
    equation = model_equation(link.left, link.right)
    if equation and (equation.is_model or _is_news(equation, scope)):
        return adopt(equation, link, scope, in_passing)
    return None


def _adopt_noisy(link: Link, scope: Scope, in_passing: bool) -> Finding | None:
    """A model with a second error."""
    if (right := without_noise(link.right)) is None:
        return None
    if matrices := matrix_equation(link.left, right):
        found = _adopt_matrices(matrices, link, scope)
        scope.depart(VARIANCE, link)
        return found
    equation = model_equation(link.left, right)
    is_model = equation and equation.is_model and equation.error
    return adopt(equation, link, scope, in_passing) if equation and is_model else None


def _is_news(equation: Equation, scope: Scope) -> bool:
    """Whether a fitted line has new letters, or other regressors than the true model."""
    current, scheme = scope.scheme, equation.scheme(scope.scheme.model)
    known = {*current.letters, *scope.glossary.trial}
    is_shorter = scheme and current.nests(scheme) and not current.fitted
    return bool(is_shorter or not (current.stated and known.issuperset(equation.letters)))


def adopt(equation: Equation, link: Link, scope: Scope, in_passing: bool) -> Finding:
    current, glossary = scope.scheme, scope.glossary
    scope.coefficients.update(equation.letters)
    if (scheme := equation.scheme(current.model)) is None:
        return _adopt_general(equation, scope)
    if equation.is_line:
        first = 1 - scheme.regression.intercept
        glossary.trial |= {letter: at for at, letter in enumerate(equation.letters, first)}
        scope.keep_topic()
        if scheme.model == current.model:
            return Finding("model", "a line through the data")
        scheme = scheme_of(scheme.model)
    is_fitted = current.nests(scheme) or (current.fitted and current.fitted.model == scheme.model)
    if is_fitted and (scope.has_fresh_model or equation.is_fitted):
        scheme = replace(scheme, accent=equation.coefficients[0].accent or "hat")
        scope.enter(replace(current, fitted=scheme), in_passing=True)
        if equation.residue and equation.error not in ("", current.error):
            _define_remainder(equation.residue, link, scope)
        return Finding("model", f"the regression {scheme.model.formula}")
    scheme = replace(scheme, error=scheme.error or current.error)
    if {base for base, _ in scheme.letters} <= {*"αβ"}:  # the Roman letters are their estimates
        roman = ((_ROMAN[base], label) for base, label in scheme.letters)
        glossary.trial = {k: at for k, at in glossary.trial.items() if not k[1].isdecimal()}
        glossary.trial |= {k: at for at, k in enumerate(roman, 1 - scheme.regression.intercept)}
    if scheme == replace(current, fitted=None) and scope.has_fresh_model:
        scheme = current
    scope.enter(
        scheme.fitting("x") if "x*" in columns_of(scheme.regression) else scheme, in_passing
    )
    scope.hypotheses.withdraw(RESPONSE)
    coefficients = {base for base, _ in scheme.letters if not base.isascii()}
    _forget({*columns_of(scheme.regression), *coefficients, scheme.error}, scope)
    return Finding("model", f"the model {scheme.model.formula}")


def _forget(letters: set[str], scope: Scope) -> None:
    scope.glossary.errors -= letters
    scope.glossary.forget(letters)


def _define_remainder(error: Identifier, link: Link, scope: Scope) -> None:
    """The error of an equation that is not the true one is whatever its line leaves of y."""
    line = join("group", [join("sum", link.right.each("sum")[:-1])], "(")
    body = join("sum", [link.left, join("signed", [line], "-")])
    scope.glossary.entries[Head(error).key] = Entry(Head(error), body, scope.glossary.section)


def _adopt_general(equation: Equation, scope: Scope) -> Finding:
    """With dots it is the linear model, and its last coefficient says what k or p counts."""
    scope.is_strange, scope.error = True, equation.error or scope.error
    if not equation.has_dots:
        scope.enter_unread()
        return STRANGE
    first, last = (label for _, label in (equation.letters[0], equation.letters[-1]))
    if last[:1] in scope.glossary.counts:
        counts_all = (first == "0") == last.endswith("-1")
        scope.glossary.settle(
            scope.glossary.counts[last[0]], COEFFICIENTS if counts_all else REGRESSORS
        )
    scope.enter_matrices(equation.error)
    return Finding("model", "the linear model, with any number of regressors")


def _adopt_matrices(equation: MatrixEquation, link: Link, scope: Scope) -> Finding:
    earlier, more = scope.glossary.matrices, equation.more_terms
    has_block = len(more) == 2 and all(map(is_lone, more)) and not equation.is_foreign
    if has_block and spell(more[1]) in scope.glossary.hatted:
        return _adopt_blocks(equation, link, scope)
    scope.glossary.matrices = earlier._replace(
        design=equation.design,
        coefficient=equation.coefficient,
        is_stated=True,
        is_foreign=equation.is_foreign,
        is_partitioned=earlier.is_partitioned or equation.is_partitioned,
    )
    scope.hypotheses.withdraw(RESPONSE)
    if more:
        scope.hypotheses.assumptions[RESPONSE] = scope.hypothesis(link)
    scope.is_strange = False
    scope.enter_matrices(equation.error)
    _forget({equation.design, "y", "Y", equation.error}, scope)
    if (response := head(link.left)) and response.name.base not in "yY":
        scope.glossary.entries[response.key] = Entry(response, parse("y"), is_matrix=True)
    return Finding("model", "the linear model, in matrices")


def _adopt_blocks(equation: MatrixEquation, link: Link, scope: Scope) -> Finding:
    """Where γ is estimated too, y = Xβ + Zγ + ε is one model with two blocks."""
    blocks = equation._replace(
        design="X", coefficient=("β", ""), is_partitioned=True, more_terms=()
    )
    found = _adopt_matrices(blocks, link, scope)
    pairs = ((equation.design, equation.coefficient[0]), tuple(map(spell, equation.more_terms)))
    for number, (data, slope) in enumerate(pairs, 1):
        meanings = {data: "X", slope: "β", rf"\hat {slope}": r"\hat β"}
        for symbol, ours in meanings.items():
            if defined := head(parse(symbol)):
                body = parse(f"{ours}_{number}")
                scope.glossary.entries[defined.key] = Entry(defined, body, is_matrix=True)
    return found
