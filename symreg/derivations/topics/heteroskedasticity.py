"""Unequal error variances: two tests for them, and the variances that allow for them."""

import dataclasses
from collections.abc import Sequence

from symreg.derivations.derivation import Derivation
from symreg.derivations.theorems import BREUSCH_PAGAN, KOENKER, WEIGHTED_KOENKER
from symreg.derivations.topic import require, topic
from symreg.derivations.topics.common import (
    Var,
    equal,
    focus,
    i,
    is_heteroskedastic,
    letter,
    multiplier,
    times,
    with_errors,
)
from symreg.derivations.topics.estimators import (
    usual_variance_is_right,
    variances,
    weigh_error_variances,
)
from symreg.derivations.topics.goodness_of_fit import explained_by_slopes, explained_sum
from symreg.derivations.topics.least_squares import normal_equations, solve_normal_equations
from symreg.derivations.topics.residual_checks import null_of_equal_variances
from symreg.kernel.terms import (
    Distribution,
    N,
    Name,
    Named,
    Relation,
    Term,
    as_term,
    multiply,
    substitute,
)
from symreg.model import inference
from symreg.model.estimators import DEFINITIONS, Estimator, Solver
from symreg.model.formula import Formula, column
from symreg.model.notation import Notation
from symreg.report.blocks import Text, listed
from symreg.verification.decision import decide

MAX_SOLVED_REGRESSORS = 3  # past this, a closed form fills pages


class _Unsolved(Solver):
    """Leaves each estimate as a bare letter."""

    def estimates(self, fit: Estimator) -> tuple[Named, ...]:
        return tuple(
            fit.named(fit.notation.estimate(each), each, "auxiliary estimate")
            for each in fit.coefficients
        )


def _auxiliary(m: Estimator, regressors: Sequence[Term]) -> Estimator:
    """The regression of the squared residuals. Its algebra holds for any response."""
    formula = Formula(column(letter(m, "qψ")), tuple(regressors))
    solver = DEFINITIONS if len(regressors) <= MAX_SOLVED_REGRESSORS else _Unsolved()
    return Estimator(formula, notation=Notation(letter=letter(m, "γ")), solver=solver)


def _statistic(aux: Estimator) -> Named:
    """nR². The total is written as a centred sum, since SST names the main regression's."""
    share = substitute(aux.r_squared.value, {aux.ss_total: aux.cross(aux.y, aux.y)})
    r_squared = Named(Name("R", sub="aux", sup="2"), share, gloss="auxiliary R²")
    return inference.lagrange_multiplier(r_squared)


def _auxiliary_test(
    proof: Derivation, regressors: Sequence[Term], *remark: Text
) -> tuple[Estimator, Relation]:
    """Fit the auxiliary regression and give nR². Returns it, and what its response stands for."""
    m = proof.regression
    aux = _auxiliary(m, regressors)
    response = equal(aux.y[i], inference.auxiliary_response(m)[i])
    columns = listed(["a constant", *(x[i] for x in regressors)])
    proof.say(
        ("Write ", aux.y[i], " for ", response.right, ", which stands in for the variance of the "),
        (
            "scaled " if m.weighted else "",
            "error, and regress it on ",
            columns,
            ". If the variance does not depend on these, the ",
        ),
        ("slopes ", listed(aux.coefficients[1:]), " of this auxiliary regression are zero.")
        if regressors[1:]
        else ("slope ", aux.coefficients[1], " of this auxiliary regression is zero."),
    )
    statistic, squares = _statistic(aux), aux.cross(aux.y, aux.y)
    if solved := len(regressors) <= MAX_SOLVED_REGRESSORS:
        by = normal_equations.used_by(proof)
        proof.say("The normal equations", by, " apply to this regression as to any other.")
        solve_normal_equations(proof, aux)
    proof.state(
        ("The statistic ", statistic, " is ", N, " times the share that this regression "),
        (
            "explains. If the ",
            "scaled errors" if m.weighted else "errors",
            " have equal variances, ",
        ),
        "it is chi-squared in large samples.",
        *remark,
    )
    proof.start(statistic).step(statistic.value, "by definition")
    unexplained = aux.objective(aux.estimates) / squares
    proof.step(N * (1 - unexplained), "one less the unexplained share")
    if solved:
        explained = times(N, explained_by_slopes(aux) / squares)
        proof.step(explained, ("the explained sum from the slopes", explained_sum.used_by(proof)))
    proof.conclude()
    return aux, response


def _limit(proof: Derivation, aux: Estimator, response: Relation) -> None:
    null_of_equal_variances(proof)
    theorem = WEIGHTED_KOENKER if proof.regression.weighted else KOENKER
    proof.cite(theorem, _chi_squared(_statistic(aux), aux), where=[response])


def _chi_squared(statistic: Term, aux: Estimator) -> Relation:
    return Relation(statistic, "→d", Distribution("chi-squared", (as_term(aux.df_explained),)))


@topic("The Breusch-Pagan test")
def breusch_pagan(proof: Derivation) -> None:
    require(proof.regression.regressors, "a regressor")
    aux, response = _auxiliary_test(
        proof, proof.regression.regressors, " The original form, BP, needs normal errors too."
    )
    proof.say("That is Koenker's studentised form. Breusch and Pagan's original form is")
    original = inference.original_breusch_pagan(aux)
    if len(aux.regressors) <= MAX_SOLVED_REGRESSORS:
        explained = explained_by_slopes(aux)
    else:
        explained = aux.total((aux.line(aux.estimates) - aux.mean(aux.y)) ** 2)
    proof.start(original).step(explained / (2 * aux.mean(aux.y) ** 2)).conclude()
    _limit(proof, aux, response)
    proof.cite(BREUSCH_PAGAN, _chi_squared(original, aux), where=[response])
    proof.interpret(
        "A large value is evidence that the variance changes with the regressors",
        " in a way that the weights do not allow for." if proof.regression.weighted else ".",
    )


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
    _limit(proof, aux, response)
    proof.interpret(
        "A large value is evidence that the model has the variances wrong, or the mean."
    )


@topic("The variance under heteroskedasticity")
def heteroskedastic_variance(proof: Derivation) -> None:
    known = is_heteroskedastic(proof.regression)
    m = with_errors(proof, "heteroskedastic")
    place, own = focus(m), m.setting.variance
    c = multiplier(m, place)
    proof.say(
        (
            "Recall that " if known else "Suppose now that ",
            equal(Var(m.error[i]), own[i]),
            ", so that each error has its own ",
        ),
        "variance. The estimates are unbiased whatever these variances are.",
    )
    proof.state("The variance of an estimate takes in the variance of every error.")
    if known:
        reason: Text = ("as before", variances.used_by(proof, Var(m.estimates[place])))
        proof.start(Var(m.estimates[place]))
    else:
        reason = "put in each error variance"
        weigh_error_variances(proof, place, place)
    proof.step(inference.sandwich(m, c, own), reason).conclude()
    if len(m.regressors) == 1:
        proof.step(_written_out(m, own), "write out the multipliers").conclude()
    proof.interpret(
        "Standard errors that are built on one common variance no longer measure precision."
    )
    if m.regressors or m.weighted:
        small = "On average, the square of the usual standard error can be too small."
        proof.refute(usual_variance_is_right(m, ">="), small)
        proof.refute(usual_variance_is_right(m, "<="), "It can also be too large.")
    proof.say(
        ("White's remedy puts each squared residual in the place of ", own[i], ". Residuals are "),
        "too small on average, and the later variants scale them up.",
    )
    for kind, stand_in in inference.SANDWICH.items():
        robust = inference.robust_variance(m, place, kind)
        value = inference.sandwich(m, c, stand_in(m))
        proof.define(dataclasses.replace(robust, value=value, gloss=f"robust variance, {kind}"))
    if len(m.regressors) == 1:
        proof.say("Written out, the first is")
        proof.start(inference.robust_variance(m, place)).step(
            _written_out(m, m.residual**2)
        ).conclude()
    proof.say("A robust standard error is the root of one of these.")


def _written_out(m: Estimator, variance: Term) -> Term:
    """The variance of a lone slope, given each observation's."""
    deviation = multiply(m.weight, m.centred(m.regressors[0]))
    return inference.sandwich(m, deviation, variance) / m.gram[0][0] ** 2
