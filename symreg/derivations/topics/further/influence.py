"""How far the fit moves when one observation is left out."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import i, j, k, letter, multiplier
from symreg.derivations.topics.error_variance import hat_matrix
from symreg.derivations.topics.estimators import linear_estimator
from symreg.derivations.topics.further.models import straight_line
from symreg.kernel.terms import Name, Named, Sum, Term
from symreg.model.estimators import Estimator


def _deleted_residual(m: Estimator) -> Named:
    value = m.y[i] - m.but(without=i).fitted[i]
    return Named(Name(letter(m, "dξ")), value, (i,), gloss="deleted residual")


def _move(m: Estimator) -> Term:
    """Of fitted value j, when observation i is left out."""
    return m.fitted[j] - m.but(without=i).fitted[j]


@topic("Leaving one observation out")
def leave_one_out(proof: Derivation) -> None:
    m = straight_line(proof)
    (x,), y, e, (slope,), rest = m.regressors, m.y, m.residual, m.slopes, m.but(without=i)
    d, c, leverage = _deleted_residual(m), multiplier(m, 1), m.hat(i, i)
    proof.say(
        ("Fit the line without observation ", i, ", and mark its estimates and fitted values "),
        ("with (", i, "). The other values of the regressor must not all be equal. This line "),
        "misses the observation that it has not seen by",
    )
    proof.define(d)
    proof.state("There is no need to fit again: the residual and the leverage give every change.")
    proof.say(
        ("Put the observation back, but with ", y[i] - d, " as its response. It then lies on the "),
        "new line, and adds nothing to that line's sum of squares, so that line is still the "
        "best. It is thus the fit to all the observations, with one response changed.",
    )
    proof.start(rest.fitted[j]).step(
        Sum(k, m.hat(j, k) * y[k]) - m.hat(j, i) * d,
        ("the hat matrix, with that response", hat_matrix.used_by(proof, m.fitted[i])),
    )
    proof.step(m.fitted[j] - m.hat(j, i) * d, "the sum is the old fitted value").conclude()
    proof.say("Take this at observation ", i, " itself.")
    proof.start(d).step(
        y[i] - (m.fitted[i] - leverage * d), ("put in the new line", proof.refer(rest.fitted[j]))
    )
    proof.step(e[i] + leverage * d, "by the definition of a residual")
    proof.start(d).step(e[i] / (1 - leverage), ("solve for ", d)).conclude()
    proof.say(
        "The slope too is a sum of multiples of the responses", linear_estimator.used_by(proof), "."
    )
    proof.start(slope - rest.slopes[0]).step(c[i] * d, ("one response has changed, by ", d))
    proof.step(
        m.centred(x)[i] * e[i] / (m.cross(x, x) * (1 - leverage)), "write out both factors"
    ).conclude()
    proof.interpret(
        "A point of high leverage pulls the line towards itself, and so its residual understates "
        "how far it lies from the line of the others. A point at the mean of the regressor does "
        "not move the slope at all."
    )


@topic("Cook's distance")
def cooks_distance(proof: Derivation) -> None:
    m = straight_line(proof)
    d, e, leverage, scale = _deleted_residual(m), m.residual, m.hat(i, i), m.p * m.error_variance
    distance = Named(
        Name(letter(m, "DC")), Sum(j, _move(m) ** 2) / scale, (i,), gloss="Cook's distance"
    )
    proof.say(
        ("Leave out observation ", i, ", and add up the squared changes in the fitted values. "),
        ("Divide by the number of coefficients, and by ", m.error_variance, ", which removes the "),
        "units.",
    )
    proof.define(distance)
    proof.state("The distance has one factor for the residual, and one for the leverage.")
    by = leave_one_out.used_by(proof, m.but(without=i).fitted[j])
    proof.start(distance).step(Sum(j, (m.hat(j, i) * d) ** 2) / scale, ("put in each change", by))
    squares = Sum(j, m.hat(i, j) ** 2)
    proof.step(d**2 / scale * squares, "the hat matrix is symmetric")
    by = hat_matrix.used_by(proof, squares)
    proof.step(d**2 / scale * leverage, ("the squares add up to the leverage", by))
    proof.step(
        e[i] ** 2 / scale * (leverage / (1 - leverage) ** 2),
        ("put in the deleted residual", leave_one_out.used_by(proof, d)),
    ).conclude()
    proof.interpret(
        "A residual of a given size moves the fit far more at a point of high leverage. A large "
        "distance is a reason to look at an observation, and not by itself a reason to drop it."
    )
