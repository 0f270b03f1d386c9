"""What happens to the estimates when the model leaves out a regressor."""

from dataclasses import replace

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    E,
    dot,
    focus,
    i,
    letter,
    multiplier,
    multiplier_sums,
)
from symreg.derivations.topics.estimators import linear_estimator
from symreg.kernel.terms import Named, multiply
from symreg.model.formula import Formula, column
from symreg.model.statistics import total


@topic("Omitted-variable bias")
def omitted_variable_bias(proof: Derivation) -> None:
    m = proof.regression
    place, by = focus(m), linear_estimator.used_by(proof)
    z, c = column(letter(m, "zζ")), multiplier(m, place)
    truth = replace(m.process, formula=Formula(m.y, (*m.regressors, z), m.intercept))
    coefficient, omitted = truth.coefficients[place], truth.coefficients[-1]
    proof.say("Now let the response depend on one more regressor, ", z[i], ".").assume(truth)
    name = coefficient.name._replace(accent="tilde")
    estimate = Named(name, total(c * m.y), gloss="estimate that omits a regressor")
    proof.say(
        "We leave it out, and so estimate ", coefficient, " with the old multipliers", by, "."
    )
    by = linear_estimator.used_by(proof, *multiplier_sums(m, place))
    proof.define(estimate)
    proof.state("On average, the estimate takes in part of the effect of the omitted regressor.")
    proof.start(E(estimate)).step(total(c * truth.line), "each error has mean zero")
    sums = [total(multiply(c, x)) for x in (*m.columns, z)]
    proof.step(dot(truth.coefficients, sums), "sum term by term")
    proof.step(coefficient + omitted * total(c * z), ("by the sums of the multipliers", by))
    auxiliary = m.but(formula=Formula(z, m.regressors, m.intercept))
    slope = auxiliary.estimates[place].value
    proof.step(coefficient + omitted * slope, "write out the multipliers").conclude()
    proof.interpret(
        ("The bias is ", omitted, " times the estimate that we would get with ", z[i], " as the "),
        "response. It vanishes only if one of the two is zero, and more data need not shrink it.",
    )
