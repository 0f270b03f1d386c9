"""What a second regressor does to the first one's slope, and to its variance."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    E,
    Var,
    dot,
    equal,
    i,
    letter,
    summed,
    with_equal_variances,
)
from symreg.derivations.topics.estimators import variances
from symreg.derivations.topics.further.models import regress, two_regressors, variable
from symreg.derivations.topics.least_squares import normal_equations
from symreg.kernel.terms import ZERO, Name, Named, Sum, Term
from symreg.model.estimators import Estimator


def _own_part(m: Estimator) -> Named:
    """The residual of the first regressor on the second."""
    x, z = m.regressors
    value = m.centred(x) - m.cross(x, z) / m.cross(z, z) * m.centred(z)
    return variable(Name(letter(m, "rξ"), "hat"), value, "residual of one regressor on the other")


def _partial_slope(m: Estimator) -> Term:
    r = _own_part(m)
    return summed(m, r, m.y) / m.total(r**2)


def _inflation(m: Estimator) -> Term:
    return 1 / (1 - regress(m, *m.regressors).r_squared)


def _inflated_variance(m: Estimator) -> Term:
    x = m.regressors[0]
    return SIGMA2 / m.cross(x, x) * _inflation(m)


@topic("Partialling out")
def partialling_out(proof: Derivation) -> None:
    by = normal_equations.used_by(proof)
    m = two_regressors(proof)
    (x, z), e, r, slope = m.regressors, m.residual, _own_part(m), m.slopes[0]
    shift, squares = m.cross(x, z) / m.cross(z, z), m.total(r**2)
    sums = [summed(m, r, each) for each in m.columns]
    proof.say("Regress ", x, " on ", z, ", and keep the part that ", z, " does not explain.")
    proof.define(r)
    proof.state("The slope of ", x, " is that of a simple regression of the response on this part.")
    proof.say("Residuals obey the normal equations of their own regression", by, ".")
    proof.start(sums[0]).step(ZERO).number()
    proof.start(sums[2]).step(ZERO).number()
    known = proof.refer(sums[0], sums[2])
    proof.start(sums[1])
    proof.step(summed(m, r, m.mean(x) + shift * m.centred(z) + r), "fitted value plus residual")
    proof.step(squares, ("the other sums are zero", known)).number()
    proof.say("The residuals ", e[i], " of the whole model obey its three normal equations.")
    proof.start(summed(m, r, e))
    proof.step(
        summed(m, m.centred(x), e) - shift * summed(m, m.centred(z), e), ("write out ", r[i])
    )
    proof.step(ZERO, "both sums are zero").number()
    proof.say("Now split the response into its fitted value and its residual.")
    proof.start(summed(m, r, m.y))
    proof.step(summed(m, r, m.fitted.value + e), "write out the fitted value")
    proof.step(dot(m.estimates, sums) + summed(m, r, e), "sum term by term")
    proof.step(slope * squares, ("by the four sums", proof.refer(*sums, summed(m, r, e)))).number()
    proof.start(slope).step(_partial_slope(m), "divide by the sum of squares").conclude()
    proof.interpret(
        ("This is what it means to hold ", z, " fixed: the slope uses only the variation in ", x),
        (" that is uncorrelated with ", z, ". The result is the simplest case of the "),
        "Frisch-Waugh-Lovell theorem.",
    )


@topic("Variance inflation")
def variance_inflation(proof: Derivation) -> None:
    by = partialling_out.used_by(proof)
    two_regressors(proof)
    m = with_equal_variances(proof)
    (x, z), r, slope = m.regressors, _own_part(m), m.slopes[0]
    squares, shared = m.total(r**2), regress(m, x, z).r_squared
    proof.state(
        ("Let ", shared, " be the share of the variation in ", x, " that ", z, " explains. "),
        "Other things equal, the larger it is, the more the slope varies from sample to sample.",
    )
    proof.say(
        "Take again the residuals of ", x, " on ", z, ", which are fixed as the regressors are."
    )
    proof.define(r)
    proof.start(shared).step(1 - squares / m.cross(x, x), "one less the unexplained share")
    proof.start(squares).step(m.cross(x, x) * (1 - shared), "rearrange").number()
    proof.start(Var(slope)).step(Var(_partial_slope(m)), ("partial out ", z, by))
    proof.step(Var(summed(m, r, m.error)) / squares**2, "only the errors vary")
    proof.step(
        Sum(i, r[i] ** 2 * Var(m.error[i])) / squares**2, "different errors are uncorrelated"
    )
    proof.step(SIGMA2 / squares, ("each has variance ", SIGMA2))
    proof.step(_inflated_variance(m), ("put in the sum", proof.refer(squares))).conclude()
    proof.interpret(
        ("The first factor is the variance that the slope would have if ", x, " and ", z, " were "),
        "uncorrelated. The second is the variance inflation factor. It is at least 1, and it is ",
        ("10 when ", z, " explains nine tenths of the variation in ", x, "."),
    )


@topic("An irrelevant regressor")
def irrelevant_regressor(proof: Derivation) -> None:
    by_simple, by_inflation = variances.used_by(proof), variance_inflation.used_by(proof)
    two_regressors(proof)
    m = with_equal_variances(proof)
    (x, z), slope, (short,) = m.regressors, m.slopes[0], regress(m, m.y, m.regressors[0]).slopes
    (_, wanted, idle), shared = m.coefficients, regress(m, x, z).r_squared
    with proof.supposing(equal(idle, ZERO)):
        proof.state(
            ("The regression on ", x, " alone has the slope ", short, ". Both it and ", slope),
            (" are unbiased, but ", slope, " has at least as large a variance."),
        )
        proof.say("Both models are true, since a coefficient is allowed to be zero.")
        proof.start(E(slope)).step(wanted, "least squares is unbiased in a true model").conclude()
        proof.start(E(short)).step(wanted, "for the same reason").conclude()
        proof.start(Var(short)).step(SIGMA2 / m.cross(x, x), ("as for any line", by_simple))
        proof.start(Var(slope)).step(_inflated_variance(m), ("variance inflation", by_inflation))
        proof.step(Var(short) / (1 - shared), "the first factor is the other variance").conclude()
        proof.step(Var(short), "the divisor is positive and at most 1", ">=").conclude()
    proof.interpret(
        "A regressor that does not belong causes no bias. It costs precision, unless it is ",
        ("uncorrelated with ", x, " in the sample."),
    )
