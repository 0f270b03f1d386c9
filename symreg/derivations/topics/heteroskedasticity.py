"""Unequal error variances: two tests for them, and the variances that allow for them."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Distribution
from symreg.derivations.theorems import BREUSCH_PAGAN, KOENKER
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    Var,
    equal,
    focus,
    i,
    letter,
    multiplier,
    times,
    with_errors,
)
from symreg.derivations.topics.estimators import usual_variance_is_right, weigh_error_variances
from symreg.derivations.topics.goodness_of_fit import explained_by_slopes, explained_sum
from symreg.derivations.topics.least_squares import normal_equations, solve_normal_equations
from symreg.derivations.topics.residual_checks import null_of_equal_variances
from symreg.kernel.terms import ONE, N, Name, Named, Relation, Symbol, Term, as_term, multiply
from symreg.model import inference
from symreg.model.formula import Formula, column
from symreg.model.regression import Regression
from symreg.model.specification import Model
from symreg.model.statistics import centred_sum, total
from symreg.report.blocks import listed
from symreg.search.decision import decide

MAX_SOLVED_REGRESSORS = 3  # past this, a closed form fills pages


@dataclass(frozen=True)
class _Specification(Model):
    """A model that is given in terms, not as a formula's text."""

    terms: Formula = field(kw_only=True)

    @cached_property
    def parsed(self) -> Formula:
        return self.terms


class Auxiliary(Regression):
    """The regression of the squared residuals. Its algebra holds for any response."""

    def __init__(self, m: Regression, regressors: Sequence[Term]) -> None:
        response = column(letter(m, "qψ"))
        super().__init__(_Specification(terms=Formula(response, tuple(regressors), True)))
        self.greek = letter(m, "γ")

    @cached_property
    def coefficients(self) -> tuple[Symbol, ...]:
        return tuple(Symbol(Name(self.greek, sub=str(place))) for place in range(self.p))

    @cached_property
    def estimates(self) -> tuple[Named, ...]:
        if len(self.regressors) <= MAX_SOLVED_REGRESSORS:
            return super().estimates
        return tuple(
            Named(each.name._replace(accent="hat"), each, gloss="auxiliary estimate")
            for each in self.coefficients
        )

    @cached_property
    def ss_total(self) -> Named:
        return centred_sum(self.y, self.y)  # SST stays the name of the main regression's

    @cached_property
    def r_squared(self) -> Named:
        return Named(Name("R", sub="aux", sup="2"), super().r_squared.value, gloss="auxiliary R²")


def _auxiliary_test(proof: Derivation, regressors: Sequence[Term]) -> tuple[Auxiliary, Relation]:
    """Fit the auxiliary regression and give nR². Returns it, and what its response stands for."""
    m = proof.regression
    aux = Auxiliary(m, regressors)
    response = equal(aux.y[i], inference.auxiliary_response(m)[i])
    columns = listed(["a constant", *(x[i] for x in regressors)])
    proof.say(
        ("Write ", aux.y[i], " for ", response.right, ", which stands in for the variance of the "),
        ("error, and regress it on ", columns, ". If the variance does not depend on these, the "),
        ("slopes ", listed(aux.coefficients[1:]), " of this auxiliary regression are zero. ")
        if regressors[1:]
        else ("slope ", aux.coefficients[1], " of this auxiliary regression is zero. "),
        ("The normal equations", normal_equations.used_by(proof), " apply to it as to any other."),
    )
    statistic = inference.lagrange_multiplier(aux)
    solved = len(regressors) <= MAX_SOLVED_REGRESSORS
    if solved:
        solve_normal_equations(proof, aux)
    proof.say("The statistic is ", N, " times the share that this regression explains.")
    proof.start(statistic).step(statistic.value, "by definition")
    unexplained = aux.objective(aux.estimates) / aux.ss_total
    proof.step(N * (1 - unexplained), "one less the unexplained share")
    if solved:
        explained = times(N, explained_by_slopes(aux) / aux.ss_total)
        proof.step(explained, ("the explained sum from the slopes", explained_sum.used_by(proof)))
    proof.conclude()
    return aux, response


def _chi_squared(statistic: Term, aux: Auxiliary) -> Distribution:
    return Distribution(statistic, "chi-squared", (as_term(aux.df_explained),), limiting=True)


@topic("The Breusch-Pagan test")
def breusch_pagan(proof: Derivation) -> None:
    require(proof.regression.regressors, "a regressor")
    aux, response = _auxiliary_test(proof, proof.regression.regressors)
    proof.say("That is Koenker's studentised form. Breusch and Pagan's original form is")
    original = inference.original_breusch_pagan(aux)
    if len(aux.regressors) <= MAX_SOLVED_REGRESSORS:
        explained = explained_by_slopes(aux)
    else:
        explained = total((aux.line(aux.estimates) - aux.mean(aux.y)) ** 2)
    proof.start(original).step(explained / (2 * aux.mean(aux.y) ** 2)).conclude()
    null_of_equal_variances(proof)
    proof.cite(KOENKER, _chi_squared(inference.lagrange_multiplier(aux), aux), where=[response])
    proof.cite(BREUSCH_PAGAN, _chi_squared(original, aux), where=[response])
    proof.say("A large value is evidence that the variance changes with the regressors.")


@topic("White's test")
def white_test(proof: Derivation) -> None:
    m = proof.regression
    require(m.regressors, "a regressor")
    distinct: list[Term] = []
    for x in inference.white_regressors(m.regressors):
        if all(
            decide(equal(x[i], z[i]), m.setting, refute=False).status != "proved" for z in distinct
        ):
            distinct.append(x)
    proof.say("Squares and products of the regressors let the variance rise and fall again.")
    aux, response = _auxiliary_test(proof, distinct)
    null_of_equal_variances(proof)
    proof.cite(KOENKER, _chi_squared(inference.lagrange_multiplier(aux), aux), where=[response])
    proof.say("A large value is evidence of unequal variances, or of a misspecified line.")


@topic("The variance under heteroskedasticity")
def heteroskedastic_variance(proof: Derivation) -> None:
    m = with_errors(proof, "heteroskedastic")
    place, own = focus(m), m.setting.variance
    c = multiplier(m, place)
    proof.say(
        ("Suppose now that ", equal(Var(m.error[i]), own[i]), ", so that each error has its own "),
        "variance. The estimates are still unbiased, but their variances change.",
    )
    weigh_error_variances(proof, place, place)
    proof.step(inference.sandwich(c, own), "put in each error variance").conclude()
    if len(m.regressors) == 1:
        proof.step(_written_out(m, own), "write out the multipliers").conclude()
    if m.regressors or m.weight != ONE:
        small = "On average, the square of the usual standard error can now be too small."
        proof.refute(usual_variance_is_right(m, ">="), small)
        proof.refute(usual_variance_is_right(m, "<="), "It can also be too large.")
    proof.say(
        ("White's remedy puts each squared residual in the place of ", own[i], ". Residuals are "),
        "too small on average, and the later variants scale them up.",
    )
    for kind, stand_in in inference.SANDWICH.items():
        robust = inference.robust_variance(m, place, kind)
        proof.define(dataclasses.replace(robust, value=inference.sandwich(c, stand_in(m))))
    if len(m.regressors) == 1:
        proof.say("Written out, the first is")
        proof.start(inference.robust_variance(m, place)).step(
            _written_out(m, m.residual**2)
        ).conclude()
    proof.say("A robust standard error is the root of one of these.")


def _written_out(m: Regression, variance: Term) -> Term:
    """The variance of a lone slope, given each observation's."""
    deviation = multiply(m.weight, m.centred(m.regressors[0]))
    return inference.sandwich(deviation, variance) / m.gram[0][0] ** 2
