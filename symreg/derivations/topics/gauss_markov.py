"""No linear unbiased estimator has a smaller variance than least squares."""

from dataclasses import replace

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
    if proof.regression.process.errors == "heteroskedastic":
        _better_rival(proof)
    m = with_equal_variances(proof)
    a, place = Element(Name(letter(m, "aλ")), UNIT), focus(m)
    rival, c, least = total(a * m.y), multiplier(m, place), Var(m.estimates[place])
    proof.say(
        ("Let any fixed numbers ", a[i], " make a rival linear estimator of "),
        (m.coefficients[place], ". Compare them with the least-squares multipliers ", c[i]),
        (linear_estimator.used_by(proof), "."),
    )
    cross, excess = _scaled(m, c * (a - c)), SIGMA2 * _scaled(m, (a - c) ** 2)
    rest = [2 * SIGMA2 * cross, excess]
    proof.start(Var(rival)).step(SIGMA2 * _scaled(m, a**2), "the errors are uncorrelated")
    proof.step(SIGMA2 * _scaled(m, Add((c, a - c)) ** 2), ("add and subtract ", c[i]))
    proof.step(add([SIGMA2 * _scaled(m, c**2), *rest]), "expand the square")
    proof.step(add([least, *rest]), ("the variance of the estimate", variances.used_by(proof)))
    sums = [total(multiply(a, x)) for x in m.columns]
    proof.say("The rival is unbiased only if its mean is right whatever the coefficients are.")
    proof.start(E(rival)).step(dot(m.coefficients, sums), "put in the mean of each response")
    with proof.supposing(*_unbiased(m, a, place)):
        proof.say(
            ("The ", c[i], " have the same sums. So the differences ", (a - c)[i], " are "),
            ("orthogonal to every column, and hence to ", over(c, m.weight)[i], ", which is a "),
            "combination of the columns.",
        )
        proof.start(cross).step(ZERO)
        proof.start(Var(rival)).step(least + excess, "the cross term vanishes")
        proof.step(least, "a sum of squares is not negative", ">=").conclude()
    for other in in_full(m)[1:]:
        proof.say("The same argument serves for ", m.coefficients[other], ".")
        a = Element(Name(letter(m, "gξ")), UNIT)
        with proof.supposing(*_unbiased(m, a, other)):
            proof.start(Var(total(a * m.y))).step(Var(m.estimates[other]), relation=">=").conclude()
    proof.say(
        "The variances are equal only if the rival is least squares itself. Normal errors were "
        "not needed, and nothing is claimed about biased or nonlinear estimators."
    )


def _better_rival(proof: Derivation) -> None:
    m = proof.regression
    efficient = m.but(weight=1 / m.setting.variance, notation=replace(m.notation, accent="tilde"))
    estimate, rival = m.estimates[focus(m)], efficient.estimates[focus(m)]
    proof.refute(
        Relation(Var(rival), ">=", Var(estimate)),
        ("With unequal variances the theorem fails. The estimate ", rival, " with weights "),
        (efficient.weight[i], " is linear and unbiased too, and can vary less."),
    )


def _unbiased(m: Regression, a: Term, place: int) -> list[Relation]:
    return [equal(total(multiply(a, x)), kronecker(place, k)) for k, x in enumerate(m.columns)]


def _scaled(m: Regression, term: Term) -> Term:
    return total(over(term, m.weight))
