"""The models that these results need, each made from the user's, with its names and notation."""

from dataclasses import replace

from symreg.derivations.derivation import Derivation
from symreg.derivations.pages import true_equation
from symreg.derivations.topic import require
from symreg.derivations.topics.common import letter
from symreg.kernel.terms import ONE, UNIT, Element, Name, Named, Symbol, Term
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula, Instruments, column
from symreg.model.regression import Regression
from symreg.model.specification import CodedModel
from symreg.notation.unicode import unicode
from symreg.report.blocks import Text, listed

_LINE = "an unweighted straight line, with an intercept and one regressor"


def straight_line(proof: Derivation) -> Regression:
    m = proof.regression
    require(m.is_simple and not m.weighted, _LINE)
    return m


def plain_line(proof: Derivation) -> Regression:
    """For a result that supposes something of the variables, which it can do only of columns."""
    m = straight_line(proof)
    require(_are_columns(m.y, *m.regressors), "variables that are not transformed")
    return m


def several_regressors(proof: Derivation, added: int = 1) -> Regression:
    """The user's own, or a straight line with this many more."""
    m = proof.regression
    _require_regressor(m)
    if m.is_simple:
        new = [column(letter(m, choices)) for choices in ("zζ", "wξ")[:added]]
        more = "two more regressors, " if new[1:] else "a second regressor, "
        _work_in(proof, Formula(m.y, (*m.regressors, *new)), "has ", more, listed(new), ":")
    return proof.regression


def two_regressors(proof: Derivation) -> Regression:
    m = several_regressors(proof)
    require(len(m.regressors) == 2, "a model with at most two regressors")
    return m


def interaction(proof: Derivation) -> Regression:
    """Two columns and their product. Whichever the user's model lacks are added."""
    m = proof.regression
    _require_regressor(m)
    x, z = (*m.regressors, column(letter(m, "zζ")))[:2]
    wanted = (x, z, x * z)
    fits = _are_columns(x, z) and m.regressors == wanted[: len(m.regressors)]
    require(fits, "a model with at most two columns and their product for its regressors")
    if m.regressors != wanted:
        _work_in(proof, Formula(m.y, wanted), "has two regressors and their product:")
    return proof.regression


def instrumented(proof: Derivation) -> Regression:
    """A straight line with one instrument: the user's, or a new variable."""
    m = plain_line(proof)
    if m.formula.instruments is None:
        z = Instruments((column(letter(m, "zζ")),))
        proof.switch(CodedModel.of(m.model, replace(m.formula, instruments=z), ONE))
    m = proof.regression
    exogenous = m.formula.exogenous.terms
    single = len(exogenous) == 1 and _are_columns(*exogenous) and m.formula.endogenous
    require(single, "one instrument, which is a column other than the regressor")
    return m


def _require_regressor(m: Estimator) -> None:
    fits = m.intercept and m.regressors and not m.weighted
    require(fits, "an unweighted model with an intercept and a regressor")


def _work_in(proof: Derivation, formula: Formula, *difference: Text) -> None:
    proof.switch(CodedModel.of(proof.model, formula, ONE))
    proof.say("In this section the model ", *difference)
    proof.show(true_equation(proof.regression.process))


def _are_columns(*variables: Term) -> bool:
    return all(isinstance(variable, Element) for variable in variables)


def regress(m: Estimator, response: Term, *regressors: Term) -> Estimator:
    """Another least-squares fit, whose statistics are written as in R²[x ~ z]."""
    label = f"{unicode(response)} ~ {' + '.join(map(unicode, regressors))}"
    return m.but(formula=Formula(response, regressors), notation=replace(m.notation, label=label))


def constant(m: Estimator, choices: str) -> Symbol:
    return Symbol(Name(letter(m, choices)))


def variable(name: Name, value: Term, gloss: str) -> Named:
    return Named(name, value, (UNIT,), gloss=gloss)
