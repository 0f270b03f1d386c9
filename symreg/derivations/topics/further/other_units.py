"""What becomes of the fit when the variables change their units, or change places."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import equal, i, letter
from symreg.derivations.topics.correlation import r_squared_correlation
from symreg.derivations.topics.further.models import constant, regress, straight_line, variable
from symreg.derivations.topics.least_squares import ols_estimates
from symreg.kernel.terms import Name, Term
from symreg.model.estimators import Estimator


def _squared_correlation(m: Estimator) -> Term:
    (x,), y = m.regressors, m.y
    return m.cross(x, y) ** 2 / (m.cross(x, x) * m.cross(y, y))


@topic("Rescaling and shifting")
def rescaling(proof: Derivation) -> None:
    m = straight_line(proof)
    (x,), y, (intercept, slope), S = m.regressors, m.y, m.estimates, m.cross
    a, b, c, d = (constant(m, choices) for choices in ("aκ", "bθ", "cλ", "dν"))
    v = variable(Name(letter(m, "vψ")), a * y + b, "response in new units")
    w = variable(Name(letter(m, "wξ")), c * x + d, "regressor in new units")
    new = regress(m, v, w)
    proof.say("Measure both variables in new units, where neither ", a, " nor ", c, " is zero.")
    proof.define(v, w)
    proof.state(
        ("Regress ", v, " on ", w, ". The brackets mark the statistics of this regression. "),
        ("The estimates follow the units, and ", m.r_squared, " stays as it was."),
    )
    proof.say("A mean shifts with its variable, so the shifts drop out of the deviations.")
    for changed, old, scale, shift in ((v, y, a, b), (w, x, c, d)):
        proof.start(m.centred(changed)[i])
        proof.step(changed.value[i] - (scale * m.mean(old) + shift), "average the definition")
        proof.step(scale * m.centred(old)[i], "the shift cancels")
    proof.say("A centred sum therefore gains one scale for each of its two deviations.")
    proof.start(S(w, v)).step(a * c * S(x, y))
    proof.start(S(w, w)).step(c**2 * S(x, x))
    proof.start(S(v, v)).step(a**2 * S(y, y))
    proof.say("The formulas for a straight line", ols_estimates.used_by(proof), " now give")
    proof.start(new.estimates[1]).step(new.estimates[1].value, "the formula for a slope")
    proof.step(a * c * S(x, y) / (c**2 * S(x, x)), "put in the sums")
    proof.step(a / c * slope, ("cancel ", c)).conclude()
    proof.start(new.estimates[0]).step(new.estimates[0].value, "the formula for an intercept")
    proof.step(a * m.mean(y) + b - a / c * slope * (c * m.mean(x) + d), "put in each part")
    proof.step(a * intercept + b - a * d / c * slope, "collect the old intercept").conclude()
    by = r_squared_correlation.used_by(proof, m.r_squared)
    proof.start(new.r_squared).step(_squared_correlation(new), ("a squared correlation", by))
    proof.step((a * c * S(x, y)) ** 2 / (c**2 * S(x, x) * a**2 * S(y, y)), "put in the sums")
    proof.step(m.r_squared, "the scales cancel").conclude()
    proof.interpret(
        "A slope is measured in units of the response per unit of the regressor, so its size "
        "means nothing until the units are known. A shift of either variable leaves the slope "
        "alone, and no choice of units improves the fit."
    )


@topic("The reverse regression")
def reverse_regression(proof: Derivation) -> None:
    m = straight_line(proof)
    (x,), y, (slope,) = m.regressors, m.y, m.slopes
    (reverse,) = regress(m, x, y).slopes
    proof.state(
        ("Regress ", x, " on ", y, " instead, and call the slope ", reverse, ". "),
        ("The product of the two slopes is ", m.r_squared, "."),
    )
    by = ols_estimates.used_by(proof, slope)
    proof.start(reverse).step(reverse.value, ("the slope, with the roles exchanged", by))
    proof.start(slope * reverse).step(slope.value * reverse.value, "put in both slopes")
    proof.step(_squared_correlation(m), "the two numerators are the same sum")
    by = r_squared_correlation.used_by(proof, m.r_squared)
    proof.step(m.r_squared, ("this is the squared correlation", by)).conclude()
    proof.interpret(
        "One fit makes the vertical distances small, and the other the horizontal ones. They "
        "give the same line only if every point lies on it. So the fitted equation cannot simply "
        "be solved for the regressor."
    )
    proof.refute(equal(reverse, 1 / slope))
