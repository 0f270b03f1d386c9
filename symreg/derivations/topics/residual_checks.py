"""What the residuals can reveal: by eye, and through the Durbin-Watson statistic."""

from symreg.derivations import diagrams
from symreg.derivations.derivation import Derivation
from symreg.derivations.steps import Probability
from symreg.derivations.theorems import DURBIN_WATSON
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    Cov,
    Var,
    equal,
    i,
    is_heteroskedastic,
    j,
    letter,
    over,
    summed,
    with_errors,
)
from symreg.derivations.topics.error_variance import residual_variance
from symreg.derivations.topics.intervals import level
from symreg.derivations.topics.residuals import residual_properties
from symreg.kernel.terms import ONE, ZERO, N, Name, Named, Relation, Sum, Symbol, Term, add, as_term


@topic("Reading the residual plots")
def residual_plots(proof: Derivation) -> None:
    m = proof.regression
    e, fitted = m.residual, summed(m, m.fitted, m.residual)
    if m.weighted:
        proof.say("With weights, plot each residual in the scaled form ", m.scaled(e)[i], ".")
    proof.say(
        ("The residuals satisfy the normal equations", residual_properties.used_by(proof)),
        " even if the model is wrong, so the lack of a straight trend among them is no evidence "
        "for it. Look for a curve or a fan instead.",
    )
    proof.show(diagrams.residual_patterns())
    proof.state("The residuals move with the response, even if the model is right.")
    proof.start(summed(m, m.y, e))
    proof.step(fitted + summed(m, e**2), "the response is fitted plus residual")
    by = residual_properties.used_by(proof, fitted)
    proof.step(m.ss_residual, ("the first sum is zero", by)).conclude()
    proof.interpret("Plot them against the fitted values, and never against the response.")
    by = residual_variance.used_by(proof, e[i])
    proof.say(
        "Judge independence against the order of the rows. Even with independent errors, the ",
        ("residuals are slightly correlated, since each holds a little of every error", by, "."),
    )
    if not is_heteroskedastic(m):
        with proof.supposing(Relation(i, "!=", j)):
            proof.start(Cov(e[i], e[j])).step(-over(SIGMA2 * m.hat(i, j), m.weight[j]))
    proof.say(
        ("To judge normality, cut the probabilities from 0 to 1 into ", N, " equal slices. Slice "),
        (i, " has its midpoint at"),
    )
    proof.start(ONE / 2 * ((i - 1) / N + i / N)).step((i - ONE / 2) / N).conclude()
    proof.say(
        "The Q-Q plot sets the sorted residuals against the normal quantiles of these midpoints. "
        "Normal errors give a roughly straight line",
        ", but unequal variances can bend it." if is_heteroskedastic(m) else ".",
    )


@topic("The Durbin-Watson test")
def durbin_watson(proof: Derivation) -> None:
    m = proof.regression
    e = m.scaled(m.residual)
    dw, squares = m.durbin_watson, m.ss_residual
    now, before, ends = e[i], e[i - 1], [e[1] ** 2, e[N] ** 2]
    products = _from_second(now * before)
    r = Named(Name("ρ", "hat"), products / squares, gloss="lag-one autocorrelation")
    proof.say("If neighbouring errors move together, so do neighbouring residuals.")
    proof.define(dw, r)
    proof.state("The statistic measures the residuals' autocorrelation, and lies between 0 and 4.")
    proof.start(_from_second((now - before) ** 2))
    proof.step(_from_second(now**2) - 2 * products + _from_second(before**2), "expand the square")
    short = [squares - end for end in ends]
    proof.step(add([short[0], -(2 * products), short[1]]), "each sum of squares lacks one end")
    proof.start(dw).step(2 * (1 - r) - add(ends) / squares, ("divide by ", squares)).conclude()
    proof.start(dw).step(ZERO, "a ratio of sums of squares", ">=").conclude()
    rest = add([_from_second((now + before) ** 2), *(2 * end for end in ends)])
    proof.start(4 - dw).step(rest / squares, "expand with a plus sign in the same way")
    proof.start(dw).step(as_term(4), "that fraction is not negative", "<=").conclude()
    proof.interpret(
        ("The term for the two ends is small in a long sample. So ", dw, " is near 2 without "),
        "autocorrelation, below 2 if it is positive, and above 2 if it is negative.",
    )
    proof.say("Regressing each residual on the one before gives nearly the same autocorrelation:")
    proof.start(products / _from_second(before**2)).step(r * (squares / short[1]))
    _decision_rule(proof)


def null_of_equal_variances(proof: Derivation) -> None:
    """A test's law is that under its null hypothesis, whatever the model says of the errors."""
    m = proof.regression
    if is_heteroskedastic(m):
        m = with_errors(proof, "iid")
    premise = equal(Var(m.error[i]), m.setting.variance[i])
    proof.check(premise, "the null hypothesis")
    proof.say(
        "For the null hypothesis, suppose that the errors are independent, with ", premise, "."
    )


def _from_second(term: Term) -> Term:
    return Sum(i, term, as_term(2))


def _decision_rule(proof: Derivation) -> None:
    m = proof.regression
    dw = m.durbin_watson
    if not m.intercept:
        proof.say(
            "The tabulated bounds need an intercept. In this model, use the exact p-value, which "
            "depends on the values of the regressors."
        )
        return
    null_of_equal_variances(proof)
    lower, upper = (Symbol(Name(letter(m, "d"), sub=sub)) for sub in "LU")
    proof.say(
        "Tables give two critical values, ",
        lower,
        " and ",
        upper,
        ", for each level ",
        level(m),
        ".",
    )
    proof.cite(
        DURBIN_WATSON,
        Probability((Relation(dw, "<", lower),), "<=", level(m)),
        Probability((Relation(dw, "<", upper),), ">=", level(m)),
    )
    proof.say(
        ("Below ", lower, ", reject independence in favour of positive autocorrelation. Above "),
        (upper, ", do not. Between them the bounds are inconclusive, and only the exact p-value "),
        ("decides. For negative autocorrelation, apply the same rule to ", 4 - dw, "."),
    )
    proof.show(diagrams.durbin_watson_scale(lower, upper))
