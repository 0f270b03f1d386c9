"""Statistics of another regression, as in R²[x ~ z], and without an observation, as in SSR₍ᵢ₎."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from symreg.errors import SymregError
from symreg.kernel.terms import Element, Index, Named, Term, substitute, walk
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula, Instruments, column, parse_formula
from symreg.model.notation import Qualified
from symreg.names.observations import sampled, variable
from symreg.names.resolver import ANY, Layer, Resolver
from symreg.notation.characters import ACCENTS
from symreg.notation.errors import NotationError
from symreg.notation.identifiers import identifier
from symreg.notation.reader import Application, unindexed
from symreg.notation.syntax import Node, parse
from symreg.notation.unicode import unicode

# What stands between two signs of a model formula, with the star of x^* or x*.
_PIECE = re.compile(
    r"`[^`]*`|[^\s~+|:()*/^`-][^~+|:()*/^`-]*(?:\^\*|\^\{\*\}|\*(?=\s*(?:[~+|]|$)))?"
)
_TYPESET = re.compile(r"\\(?=(?:ln|log|exp)\s*\()|\\left|\\right|(?<=\^)\{(\d+)\}")
_PLAIN = re.compile(r"`.*`|[\w. ]+")


def in_regression(call: Application, names: Resolver) -> Term:
    """The weights are the model's, and the instruments only those that are written."""
    statistic, written = call.argument.parts
    try:
        formula, label = _formula(written, replace(names, fit=names.regression))
    except NotationError as error:
        raise written.error(error.reason) from None
    except SymregError as error:
        raise written.error(str(error).partition("\n")[0]) from None
    names.record.fits[label] = fit = refitted(names.regression, formula, label)
    other = names.about(_leaving(fit, names.fit.without))
    if isinstance(fit.y, Element | Named):  # x̂ᵢ[x ~ z]
        fitted = {fit.y.name.base + ACCENTS["hat"] + ANY: variable(lambda at: at.fit.fitted)}
        other = replace(other, layers=(Layer(fitted), *other.layers))
    term = other.read(statistic)
    if not _is_statistic(statistic, term, lambda named: named.label == label):
        raise statistic.error(
            r"a formula in brackets goes after one statistic of a fit, as in \hat\beta_1[y ~ x]"
        )
    return term


def without_observation(call: Application, names: Resolver) -> Term:
    statistic, index = call.argument.parts
    if names.fit.without is not None:
        raise index.error("only one observation can be left out")
    left_out = Index(index.text)
    term = names.about(_leaving(names.fit, left_out)).read(statistic)
    if not _is_statistic(statistic, term, lambda named: named.without == left_out):
        raise call.argument.error(
            "only a statistic of a fit, a mean or a centred sum can leave out an observation"
        )
    if unindexed(term):
        raise call.argument.error("say at which observation this is, as in e_{i(i)} or e_{j(i)}")
    return term


def standard_error(term: Term, node: Node, names: Resolver) -> Named | None:
    """That of an estimate of any fit, under any name. Each fit has its own s²."""
    fits, estimate = {**names.record.fits, "": names.regression}, term
    while type(estimate) is Named and isinstance(estimate.value, Named):
        estimate = estimate.value
    fit = names.fit
    if isinstance(estimate, Qualified) and estimate.label in fits:
        fit = _leaving(fits[estimate.label], estimate.without)
    if estimate in fit.estimates:
        return replace(fit.standard_error(estimate), args=(term,))
    others = (part for part in walk(term) if isinstance(part, Qualified) and part.label in fits)
    if any(map(names.regression.setting.is_random, others)):
        raise node.error("of another regression, SE(...) takes only one estimate")
    return None


def parsed(written: Node) -> Formula:
    """A model formula in brackets. A name in LaTeX is a column that is called by that LaTeX."""
    return parse_formula(_PIECE.sub(_quoted, _untypeset(written)))


def _untypeset(written: Node) -> str:
    return _TYPESET.sub(r"\1", written.text)


def _quoted(piece: re.Match[str]) -> str:
    return piece[0] if _PLAIN.fullmatch(piece[0]) else f"`{piece[0].strip()}`"


def _formula(written: Node, names: Resolver) -> tuple[Formula, str]:
    """The formula over the variables that its names stand for, and how it is printed."""
    formula = parsed(written)
    values = {column(name): _variable(name, names) for name in formula.columns}

    def filled(*terms: Term) -> tuple[Term, ...]:
        return tuple(substitute(term, values) for term in terms)

    def printed(piece: re.Match[str]) -> str:
        text = piece[0].strip()
        return text if _PLAIN.fullmatch(text) else unicode(values[column(text)])

    after = formula.instruments
    instruments = after and Instruments(filled(*after.terms), after.intercept)
    response, *regressors = filled(formula.response, *formula.regressors)
    label = re.sub(r"\s*([~+|-])\s*", r" \1 ", _PIECE.sub(printed, _untypeset(written)))
    return Formula(response, tuple(regressors), formula.intercept, (), instruments), label


def _variable(name: str, names: Resolver) -> Term:
    if name in names.regression.formula.columns:
        return column(name)
    return sampled(parse(re.sub(r"(?<![\^{])\*$", "^*", name)), names)


@lru_cache(maxsize=128)
def refitted(fit: Estimator, formula: Formula, label: str) -> Estimator:
    return fit.but(formula=formula, notation=replace(fit.notation, label=label))


@lru_cache(maxsize=128)
def _leaving(fit: Estimator, without: Term | None) -> Estimator:
    return fit if without == fit.without else fit.but(without=without)


def _is_statistic(node: Node, term: Term, is_marked: Callable[[Qualified], bool]) -> bool:
    """Whether one name is written, and all that it stands for has taken the mark."""
    if node.kind == "group" and not identifier(node.parts[0]):
        return False
    named = [part for part in walk(term, stop=Named) if isinstance(part, Named)]
    inner = [each.args[0] if each.form == "call" else each for each in named]
    return bool(inner) and all(isinstance(each, Qualified) and is_marked(each) for each in inner)
