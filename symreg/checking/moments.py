"""Var(x) and Cov(xᵢ, yᵢ) are moments of the population to some authors, of the sample to others."""

from collections.abc import Callable
from functools import cache

from symreg.kernel.setting import Setting
from symreg.kernel.terms import UNIT, Element, Fold, Moment, N, Term, sequences, substitute, walk
from symreg.model import statistics
from symreg.model.regression import Regression


def with_moments(term: Term, model: Regression, choose: Callable[[str], str]) -> Term:
    """The term with each such moment as the reading chooses to take it."""
    moments = (part for part in walk(term, stop=Fold) if isinstance(part, Moment))
    unclear = [moment for moment in moments if _is_unclear(moment, model)]
    if not unclear or (meaning := choose("moments")) == "as written":
        return term

    @cache
    def change(part: Term) -> Term:
        inner = part.map(change)
        return _taken(inner, meaning) if part in unclear and isinstance(inner, Moment) else inner

    return change(term)


def _is_unclear(moment: Moment, model: Regression) -> bool:
    indices = frozenset().union(*[operand.free for operand in moment.operands])
    regressors = sequences(*model.regressors)
    plain = any(isinstance(each, Element) and each.name in regressors for each in moment.operands)
    return not moment.conditional and (indices == {UNIT} or (len(indices) == 1 and plain))


def _taken(moment: Moment, meaning: str) -> Term:
    if meaning == "given x":
        return Moment(moment.kind, moment.operands, True)
    terms = [substitute(each, dict.fromkeys(each.free, UNIT)) for each in moment.operands]
    if meaning == "of the population":
        return Moment(moment.kind, tuple(terms))
    if moment.kind == "E":
        return statistics.mean(terms[0])
    divisor = N if meaning == "of the sample, over n" else N - 1
    return statistics.centred_sum(terms[0], terms[-1]) / divisor


def averages_fixed(setting: Setting, *terms: Term) -> bool:
    """Whether a moment is taken of fixed data, as in E[x̄], whose author may think them random."""
    moments = (part for part in walk(*terms) if isinstance(part, Moment))
    indexed = (sequences(o) for moment in moments for o in moment.operands if UNIT not in o.free)
    return any(names and names.isdisjoint(setting.random) for names in indexed)
