"""No linear unbiased estimator has a smaller variance than least squares."""

from dataclasses import replace

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    E,
    Var,
    combination,
    dot,
    equal,
    focus,
    i,
    in_full,
    is_heteroskedastic,
    kronecker,
    letter,
    multiplier,
    multiplier_sums,
    over,
)
from symreg.derivations.topics.estimators import linear_estimator, variances
from symreg.kernel.terms import (
    ONE,
    UNIT,
    ZERO,
    Add,
    Element,
    Name,
    Named,
    Relation,
    Term,
    add,
    multiply,
)
from symreg.model.estimators import Estimator
from symreg.model.regression import Regression
from symreg.model.statistics import total


@topic("The Gauss-Markov theorem")
def gauss_markov(proof: Derivation) -> None:
    m = proof.regression
    place, a = focus(m), Element(Name(letter(m, "aλ")), UNIT)
    best, c = _efficient(proof) if is_heteroskedastic(m) else (m, multiplier(m, place))
    name = "weighted least squares" if best.weighted else "least squares"
    sums = [total(multiply(a, x)) for x in m.columns]
    proof.say(
        ("Any fixed numbers ", a[i], " make a rival linear estimator of ", m.coefficients[place]),
        ". It is unbiased only if its mean is right whatever the coefficients are.",
    )
    proof.start(E(total(a * m.y))).step(dot(m.coefficients, sums), "the mean of each response")
    with proof.supposing(*_unbiased(m, a, place)):
        proof.state(f"No linear unbiased estimator has a smaller variance than {name}.")
        _compare(proof, a, c, Var(best.estimates[place]))
    for other in in_full(m)[1:]:
        a = Element(Name(letter(m, "gξ")), UNIT)
        proof.say("Now let numbers ", a[i], " make a rival for ", m.coefficients[other], ".")
        with proof.supposing(*_unbiased(m, a, other)):
            claim = Relation(Var(total(a * m.y)), ">=", Var(best.estimates[other]))
            proof.state("The same holds for the intercept." if m.intercept else "The same holds.")
            proof.conclude(proof.check(claim, "in the same way"))
            proof.say("The argument is the same, with this estimate's own multipliers.")
    proof.interpret(
        f"The best linear unbiased estimator is {name}, and no other is as good. Normal errors "
        "were not needed, and nothing is claimed about biased or nonlinear estimators.",
        " These weights are seldom known." if is_heteroskedastic(m) else "",
    )


def _compare(proof: Derivation, a: Term, c: Named, least: Term) -> None:
    """The variance with the multipliers `a` against the `least`, which has the multipliers `c`."""
    m = proof.regression
    own = is_heteroskedastic(m)
    by_sums = linear_estimator.used_by(proof, *([] if own else multiplier_sums(m, focus(m))))
    by_variance = variances.used_by(proof, *([] if own else [least]))

    def varied(term: Term) -> Term:
        """Σ term × Var(ε)."""
        if own:
            return total(multiply(term, m.setting.variance))
        return SIGMA2 * total(over(term, m.weight))

    proof.say("The multipliers ", c[i], " have the same sums as the rival's", by_sums, ". So")
    for x in m.columns:
        proof.start(total(multiply(a - c, x))).step(ZERO)
    cross, excess = varied(c * (a - c)), varied((a - c) ** 2)
    scaled = c * m.setting.variance if own else over(c, m.weight)
    proof.say(
        ("Written out, ", scaled[i], " is ", combination(m), ". So the next sum is made of those "),
        "above.",
    )
    proof.start(cross).step(ZERO).number()
    rest = [multiply(2 * ONE, cross), excess]
    proof.start(Var(total(a * m.y))).step(varied(a**2), "the errors are uncorrelated")
    proof.step(varied(Add((c, a - c)) ** 2), ("add and subtract ", c[i]))
    proof.step(add([varied(c**2), *rest]), "expand the square")
    proof.step(add([least, *rest]), ("the variance of the estimate", by_variance))
    proof.step(least + excess, ("the cross term vanishes", proof.refer(cross)))
    proof.step(least, "a sum of squares is not negative", ">=").conclude()


def _efficient(proof: Derivation) -> tuple[Estimator, Named]:
    """The estimator that is best under unequal variances, and its multiplier."""
    m = proof.regression
    best = m.but(weight=1 / m.setting.variance, notation=replace(m.notation, accent="tilde"))
    estimate, rival = m.estimates[focus(m)], best.estimates[focus(m)]
    c = multiplier(best, focus(m))
    c = replace(c, name=c.name._replace(accent="tilde"))
    proof.refute(
        Relation(Var(rival), ">=", Var(estimate)),
        ("With unequal variances, ", estimate, " is no longer the best. Give each observation "),
        ("the weight ", best.weight[i], ", and call the new estimate ", rival, " and its "),
        ("multipliers ", c[i], ". It is linear and unbiased too, and can vary less."),
        " Sums with these weights are marked with a w." if m.intercept else "",
    )
    return best, c


def _unbiased(m: Regression, a: Term, place: int) -> list[Relation]:
    return [equal(total(multiply(a, x)), kronecker(place, k)) for k, x in enumerate(m.columns)]
