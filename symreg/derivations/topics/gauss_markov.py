"""No linear unbiased estimator has a smaller variance than least squares."""

import dataclasses

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    E,
    Var,
    dot,
    equal,
    focus,
    i,
    in_full,
    kronecker,
    letter,
    multiplier,
    over,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import linear_estimator, variances
from symreg.kernel.terms import UNIT, ZERO, Add, Element, Name, Relation, Term, add, multiply
from symreg.model.regression import Regression
from symreg.model.statistics import total


@topic("The Gauss-Markov theorem")
def gauss_markov(proof: Derivation) -> None:
    if proof.regression.model.errors == "heteroskedastic":
        _better_rival(proof)
    m = with_equal_variances(proof)
    a, place = Element(Name(letter(m, "adq")), UNIT), focus(m)
    rival, coefficient = total(a * m.y), m.coefficients[place]
    proof.say(
        ("Let any fixed numbers ", a[i], " make a rival linear estimator of ", coefficient, ". "),
        "Its mean is",
    )
    sums = [total(multiply(a, x)) for x in m.columns]
    proof.start(E(rival)).step(dot(m.coefficients, sums), "put in the mean of each response")
    proof.say(
        "It is unbiased, whatever the coefficients are, exactly when these sums are the same as "
        "for the least-squares multipliers",
        linear_estimator.used_by(proof),
        ".",
    )
    with proof.supposing(*_unbiased(m, a, place)):
        _compare(proof, m, a, place)
    for other in in_full(m)[1:]:
        proof.say("The same argument serves for ", m.coefficients[other], ".")
        a = Element(Name(letter(m, "gh")), UNIT)
        with proof.supposing(*_unbiased(m, a, other)):
            proof.start(Var(total(a * m.y))).step(Var(m.estimates[other]), relation=">=").conclude()
    proof.say(
        "The variances are equal only if the rival is least squares itself. Normal errors were "
        "not needed, and nothing is claimed about biased or nonlinear estimators."
    )


def _better_rival(proof: Derivation) -> None:
    m = proof.regression
    efficient = Regression(m.model)
    efficient.weight = 1 / m.setting.variance
    estimate, rival = m.estimates[focus(m)], efficient.estimates[focus(m)]
    rival = dataclasses.replace(rival, name=rival.name._replace(accent="tilde"))
    proof.refute(
        Relation(Var(rival), ">=", Var(estimate)),
        ("With unequal variances the theorem fails. The estimate ", rival, " with weights "),
        (efficient.weight[i], " is linear and unbiased too, and can vary less."),
    )


def _unbiased(m: Regression, a: Term, place: int) -> list[Relation]:
    return [equal(total(multiply(a, x)), kronecker(place, k)) for k, x in enumerate(m.columns)]


def _compare(proof: Derivation, m: Regression, a: Term, place: int) -> None:
    def scaled(term: Term) -> Term:
        return total(over(term, m.weight))

    c, estimate = multiplier(m, place), m.estimates[place]
    cross, excess = scaled(c * (a - c)), SIGMA2 * scaled((a - c) ** 2)
    proof.say(
        ("Then the differences ", (a - c)[i], " are orthogonal to every column, and so to "),
        (over(c, m.weight)[i], ", which is a combination of the columns."),
    )
    proof.start(cross).step(ZERO)
    proof.start(Var(total(a * m.y))).step(SIGMA2 * scaled(a**2), "the errors are uncorrelated")
    proof.step(SIGMA2 * scaled(Add((c, a - c)) ** 2), ("add and subtract ", c[i]))
    proof.step(add([SIGMA2 * scaled(c**2), 2 * SIGMA2 * cross, excess]), "expand the square")
    proof.step(SIGMA2 * scaled(c**2) + excess, "the cross term vanishes")
    by = variances.used_by(proof)
    proof.step(Var(estimate) + excess, ("the first term is the estimate's variance", by))
    proof.step(Var(estimate), "a sum of squares is not negative", ">=").conclude()
