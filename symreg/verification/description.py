"""A setup in words, for a verdict or a derivation to print."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from symreg.kernel import terms as t
from symreg.kernel.hypotheses import letters
from symreg.kernel.setting import COLUMN, ROW, Setting
from symreg.model.process import Process
from symreg.report.blocks import Text, listed
from symreg.verification.equations import Equations
from symreg.verification.moments import ErrorMoments

_I, _J = t.Index("i"), t.Index("j")


def description(
    process: Process,
    setting: Setting,
    equations: Equations | None,
    moments: ErrorMoments,
    terms: Sequence[t.Term],
) -> list[Text]:
    """Nothing for plain algebra in the usual setup, which holds whatever the errors are."""
    parts = list(t.walk(*terms))
    if not (equations or any(isinstance(p, t.Moment | t.Limit | t.Distribution) for p in parts)):
        return []
    values = (
        equations.values if equations else {process.formula.response: process.line + process.error}
    )
    stated = [t.Relation(variable[_I], "=", value[_I]) for variable, value in values.items()]
    sentences: list[Text] = [("The data follow ", listed(stated), ".")]
    sentences.append(_errors(process.error, setting, moments))
    variables = t.sequences(*terms) - setting.random - setting.positive
    is_limit = any(isinstance(part, t.Limit) for part in parts)
    if (is_limit or any(map(is_population_moment, parts))) and variables - setting.exogenous:
        unknown = _variables(variables - setting.exogenous)
        sentences.append(("Nothing is assumed of ", unknown, " but what is given."))
    of_sample = (
        isinstance(p, t.Moment | t.Distribution) for p in parts if not is_population_moment(p)
    )
    fixed = (variables | setting.exogenous - setting.positive) - setting.endogenous
    if any(of_sample) and fixed and not is_limit:
        sentences.append(("Moments of the sample hold ", _variables(fixed), " fixed."))
    return sentences


def constants(process: Process, terms: Iterable[t.Term]) -> list[t.Symbol]:
    """The letters that were taken as constants, besides the model's own."""
    known = letters(t.N, t.PI, process.setting.mean, process.setting.variance)
    return [p for p in t.walk(*terms) if isinstance(p, t.Symbol) and p.name not in known]


def is_population_moment(term: t.Term) -> bool:
    if not isinstance(term, t.Moment) or term.conditional:
        return False
    return any(t.UNIT in operand.free for operand in term.operands)


def _errors(error: t.Term, setting: Setting, moments: ErrorMoments) -> Text:
    exogenous = setting.exogenous - setting.positive
    given: Text = ("Given ", _variables(exogenous), ", the") if exogenous else "The"
    own = moments.variance or setting.variance
    facts: list[Text] = [
        ("mean ", (moments.mean or t.ZERO)[_I]),
        ("variance ", t.rewrite(own[_I], _on_the_diagonal)),
    ]
    if moments.covariance is not None:
        facts.append(("covariances ", t.substitute(moments.covariance, {ROW: _I, COLUMN: _J})))
    kinds = ["normal"] if setting.law == "normal" else []
    kinds += ["independent"] if moments.covariance is None else []
    are = f"are {' and '.join(kinds)}, with " if kinds else "have "
    return given, " errors ", error[_I], f" {are}", listed(facts), "."


def _on_the_diagonal(term: t.Term) -> t.Term | None:
    """A covariance at i = j, without its ρ^|i − i| and δᵢᵢ."""
    match term:
        case t.Named(value=t.KroneckerDelta(first, second)) if first == second:
            return t.ONE
        case t.Mul(factors):
            return t.multiply(*(t.rewrite(factor, _on_the_diagonal) for factor in factors))
        case t.Pow(_, t.Call("abs", t.Add((first, t.Neg(second))))) if first == second:
            return t.ONE
    return None


def _variables(names: Iterable[t.Name]) -> Text:
    return listed(t.Element(name, t.UNIT) for name in sorted(names))
