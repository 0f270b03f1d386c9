"""What happens to the estimates when the model leaves out a regressor."""

import dataclasses

from symreg.derivations.derivation import Derivation
from symreg.derivations.pages import model_equation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    E,
    dot,
    focus,
    i,
    kronecker,
    letter,
    multiplier,
    true_line,
)
from symreg.derivations.topics.estimators import linear_estimator
from symreg.kernel.terms import Named, multiply
from symreg.model.statistics import total


@topic("Omitted-variable bias")
def omitted_variable_bias(proof: Derivation) -> None:
    short = proof.regression
    place, by = focus(short), linear_estimator.used_by(proof)
    formula = f"{short.model.formula} + {letter(short, 'zζ')}"
    m = proof.switch(dataclasses.replace(short.model, formula=formula)).regression
    z, c, coefficient = m.regressors[-1], multiplier(short, place), m.coefficients[place]
    proof.say("Now let the response depend on one more regressor, ", z[i], ".")
    proof.blocks += model_equation(m)
    name = coefficient.name._replace(accent="tilde")
    estimate = Named(name, total(c * m.y), gloss="estimate that omits a regressor")
    proof.say(
        "We leave it out, and so estimate ", coefficient, " with the old multipliers", by, "."
    )
    proof.define(estimate)
    proof.start(E(estimate)).step(total(c * true_line(m)), "each error has mean zero")
    proof.step(dot(m.coefficients, [total(multiply(c, x)) for x in m.columns]), "sum term by term")
    omitted = m.coefficients[-1]
    proof.step(coefficient + omitted * total(c * z), ("by the sums of the multipliers", by))
    if short.regressors:
        selector = [kronecker(place, k) for k in range(short.intercept, short.p)]
        slope = short.inverse_form(selector, [short.cross(x, z) for x in short.regressors])
    else:
        slope = short.mean(z)
    proof.step(coefficient + omitted * slope, "write out the multipliers").conclude()
    proof.say(
        ("The bias is ", omitted, " times the estimate that we would get with ", z[i], " as the "),
        "response. It vanishes only if one of the two is zero, and more data do not shrink it.",
    )
