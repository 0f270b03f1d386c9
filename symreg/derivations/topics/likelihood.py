"""Maximum likelihood under normal errors."""

from symreg.derivations.derivation import Derivation
from symreg.derivations.topic import topic
from symreg.derivations.topics.common import (
    SIGMA2,
    E,
    i,
    letter,
    normal_errors,
    objective,
    over,
    sympy_solver,
    trial_values,
    with_equal_variances,
)
from symreg.derivations.topics.error_variance import error_variance
from symreg.derivations.topics.residuals import excess_squares, global_minimum
from symreg.kernel.terms import (
    ONE,
    PI,
    Call,
    Derivative,
    Distribution,
    N,
    Name,
    Named,
    Product,
    Sum,
    add,
    as_term,
    multiply,
)
from symreg.model import inference
from symreg.model.statistics import ln, sqrt, total


@topic("Maximum likelihood gives least squares")
def mle_equivalence(proof: Derivation) -> None:
    from symreg.derivations import calculus  # late, as in sympy_solver

    m = with_equal_variances(proof)
    b, variance = trial_values(m), m.setting.variance
    proof.say("Let the errors be independent and normal. Then so are the responses.")
    with normal_errors(proof):
        law = Distribution("normal", (m.process.line[i], variance[i]))
        proof.start(m.y[i]).step(law, "a constant plus a normal error", "∼")
    exponent = multiply(m.weight, m.deviation(b) ** 2) / (2 * SIGMA2)
    spread = over(multiply(2 * PI, SIGMA2), m.weight)
    density = 1 / sqrt(spread) * Call("exp", -exponent)
    likelihood = Named(Name(letter(m, "L")), Product(i, density[i]), gloss="likelihood")
    proof.say("The likelihood of trial values is the product of the densities.")
    proof.define(likelihood)
    proof.state(
        "With normal errors, the least-squares estimates maximise the likelihood, and the ",
        ("maximum-likelihood estimate of ", SIGMA2, " divides by ", N, "."),
    )
    proof.say("The logarithm of the likelihood has the same maximiser.")
    proof.start(ln(likelihood)).step(Sum(i, ln(density[i])), "the logarithm of a product")
    proof.step(total(-(ONE / 2 * ln(spread)) - exponent), "take each logarithm")
    proof.step(m.log_likelihood(m.objective(b), SIGMA2), "sum term by term").conclude()
    profile, by = (
        m.log_likelihood(m.ss_residual, SIGMA2),
        global_minimum.used_by(proof, objective(m, b)),
    )
    excess = 1 / (2 * SIGMA2) * excess_squares(m, b)
    proof.step(profile - excess, ("split the sum at its minimum", by))
    proof.step(profile, "a sum of squares is not negative", "<=").conclude()
    proof.say(
        ("So, whatever ", SIGMA2, " is, the least-squares estimates maximise the likelihood. "),
        "It remains to choose the variance.",
    )
    slope = calculus.differentiate(profile, SIGMA2)
    solution = sympy_solver().maximum_likelihood(m).variance.value
    proof.start(Derivative(profile, SIGMA2)).step(slope, "differentiate")
    proof.step(N / (2 * SIGMA2**2) * (solution - SIGMA2), "take out a positive factor")
    proof.say("The derivative changes sign once, from positive to negative. The maximum is there:")
    proof.start(m.ml_variance).step(solution).conclude()
    proof.interpret(
        "Squares are not only convenient: under normal errors they pick the coefficients that "
        "make the observed data most likely."
    )


@topic("The bias of the maximum-likelihood variance")
def ml_variance_bias(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    proof.state("The maximum-likelihood estimate of ", SIGMA2, " is too small on average.")
    proof.start(E(m.ml_variance)).step(E(m.ss_residual) / N, "by definition")
    by = error_variance.used_by(proof, E(m.ss_residual))
    proof.step(m.df_residual / N * SIGMA2, ("the mean of the residual sum", by)).conclude()
    proof.step(SIGMA2 - multiply(as_term(m.p), SIGMA2) / N, "split the fraction")
    proof.interpret("Maximum likelihood need not be unbiased. This bias vanishes as ", N, " grows.")


@topic("The maximised likelihood and Akaike's criterion")
def aic(proof: Derivation) -> None:
    m = with_equal_variances(proof)
    best, criterion = m.maximum_likelihood.log_likelihood, inference.aic(m)
    spread = ln(2 * PI * m.ml_variance)
    weights = [m.log_weights] if m.weighted else []
    proof.state(
        "The maximised log-likelihood and Akaike's criterion depend on the residuals through ",
        m.ml_variance,
        ".",
    )
    proof.say("Put the estimates into the log-likelihood", mle_equivalence.used_by(proof), ".")
    proof.start(best).step(best.value)
    closed = add([-(N / 2 * (spread + 1)), *(ONE / 2 * each for each in weights)])
    proof.step(closed, (m.ss_residual, " is ", N * m.ml_variance)).conclude()
    proof.say("Akaike's criterion charges 2 for each coefficient, and 2 for the variance.")
    proof.start(criterion).step(criterion.value, "by definition")
    closed = add([N * (spread + 1), *(-each for each in weights), as_term(2 * m.p + 2)])
    proof.step(closed, ("put in the maximum", proof.refer(best))).conclude()
    proof.say("Schwarz's criterion charges ", ln(N), " for each in the place of 2.")
    schwarz, charges = inference.bic(m), (m.p + 1) * ln(N)
    proof.start(schwarz).step(schwarz.value, "by definition")
    closed = add([N * (spread + 1), *(-each for each in weights), charges])
    proof.step(closed, ("put in the maximum", proof.refer(best)))
    proof.step(criterion + (m.p + 1) * (ln(N) - 2), ("compare", proof.refer(criterion)))
    proof.interpret(
        "Among models of the same response, prefer the one with the least value. A regressor "
        "earns its place only if it improves the fit by more than its charge. From eight "
        "observations on, Schwarz's charge is the higher, and so favours smaller models."
    )
