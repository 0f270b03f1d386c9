"""How the estimates vary from sample to sample."""

from symreg.derivations.matrices.section import NORMAL_ERRORS, Section, topic
from symreg.derivations.theorems import CHEBYSHEV
from symreg.derivations.topic import require


@topic("The estimate is linear in the errors")
def linear_estimator(proof: Section) -> None:
    proof.state("The sampling error and the residuals are fixed matrices times the errors.")
    proof.calc(r"""\hat\beta
        = (X'X)^{-1} X'(X \beta + \epsilon) % put the model into the estimate @ols-estimates
        = (X'X)^{-1} X'X \beta + (X'X)^{-1} X'\epsilon % multiply out
        = \beta + (X'X)^{-1} X'\epsilon % $(X'X)^{-1} X'X = I$""")
    proof.calc(r"""e
        = M (X \beta + \epsilon) % put the model into $e = My$ @projections
        = M \epsilon % $MX = 0$""")
    proof.interpret("Every mean, variance and law below follows from these two lines.")


@topic("Unbiasedness")
def unbiasedness(proof: Section) -> None:
    proof.state("On average over samples, the estimate is the truth, and each residual is zero.")
    proof.prove(r"E[\hat\beta] = \beta").prove("E[e] = 0")
    proof.interpret(
        "Only the mean of the errors matters here, and not their variances or their law."
    )


@topic("The covariance matrix of the estimate", spherical=True)
def variances(proof: Section) -> None:
    proof.state("The covariance matrix depends only on $X$ and on the error variance.")
    proof.calc(r"""Var(\hat\beta)
        = Var(\beta + (X'X)^{-1} X'\epsilon)
          % the estimate is linear in the errors @linear-estimator
        = (X'X)^{-1} X' Var(\epsilon) X (X'X)^{-1}
          % a fixed term drops out, and fixed factors come out
        = \sigma^2 (X'X)^{-1} X'X (X'X)^{-1} % $Var(\epsilon) = \sigma^2 I$
        = \sigma^2 (X'X)^{-1} % $(X'X)^{-1} X'X = I$""")
    proof.interpret(
        "Its diagonal holds the variances of the coefficients. They are small when the regressors "
        "vary widely, and large when one column is nearly a combination of the others."
    )


@topic("Consistency", spherical=True)
def consistency(proof: Section) -> None:
    proof.state("The estimate tends to the truth if the trace of $(X'X)^{-1}$ tends to zero.")
    proof.calc(r"""E[\|\hat\beta - \beta\|^2]
        = E[tr((\hat\beta - \beta)(\hat\beta - \beta)')]
          % a number is its own trace, and the trace is cyclic
        = tr(Var(\hat\beta)) % the estimate is unbiased @unbiasedness
        = \sigma^2 tr((X'X)^{-1}) % its covariance matrix @variances""")
    proof.say("Suppose that this tends to zero, as it does if $X'X/n$ has an invertible limit.")
    proof.cite(CHEBYSHEV, proof.limit(r"\hat\beta", r"\beta"))
    proof.interpret("More data help, so long as they keep adding variation in every direction.")


@topic("The Gauss-Markov theorem", spherical=True)
def gauss_markov(proof: Section) -> None:
    proof.say(
        r"A linear estimator $Cy$ has the mean $CX\beta$, so is always unbiased just if $CX = I$."
    )
    proof.let("CX = I", "D = C - (X'X)^{-1} X'")
    proof.state("No linear unbiased estimator has a smaller covariance matrix than least squares.")
    proof.lemma(r"""DX
        = CX - (X'X)^{-1} X'X % the definition of $D$
        = 0 % both terms are $I_k$""")
    proof.calc(r"""Var(Cy)
        = \sigma^2 CC' % $Var(y) = \sigma^2 I$
        = \sigma^2 ((X'X)^{-1} X' + D)((X'X)^{-1} X' + D)' % the definition of $D$
        = \sigma^2 (X'X)^{-1} + \sigma^2 DD' % the cross terms vanish, as $DX = 0$
        = Var(\hat\beta) + \sigma^2 DD' % the covariance of the estimate @variances
        \ge Var(\hat\beta) % $DD'$ is positive semidefinite""")
    proof.interpret(
        "The difference is positive semidefinite, so every combination of the coefficients is "
        "estimated at least as precisely by least squares. No normality is needed."
    )


@topic("The variance of the residuals", spherical=True)
def residual_variance(proof: Section) -> None:
    proof.state("The residuals are correlated with one another, but not with the estimate.")
    proof.prove(r"Var(e) = \sigma^2 M")
    proof.calc(r"""Var(e_i)
        = \sigma^2 [M]_{ii} % an entry on the diagonal
        = \sigma^2 (1 - h_{ii}) % $M = I - H$""")
    proof.prove(r"Cov(\hat\beta, e) = 0")
    proof.interpret(
        "A residual varies less than its error, and least of all where leverage is high."
    )


@topic("Quadratic forms", spherical=True)
def quadratic_forms(proof: Section) -> None:
    proof.say("Let $A$ be any fixed square matrix.").let(r"A \in \mathbb{R}^{n \times n}")
    proof.state("The mean of a quadratic form is found from a trace.")
    proof.prove(r"E[\epsilon' A \epsilon] = \sigma^2 tr(A)")
    proof.calc(r"""E[y'Ay]
        = E[(X\beta + \epsilon)' A (X\beta + \epsilon)] % the model
        = \beta'X'AX\beta + E[\epsilon' A \epsilon] % the cross terms have mean zero
        = \beta'X'AX\beta + \sigma^2 tr(A) % by the lines above""")
    proof.let(NORMAL_ERRORS, "A' = A").state(
        "With normal errors and a symmetric $A$, its variance is a trace too."
    )
    proof.say(
        "The mean of a product of four normal errors is the sum, over the three ways to pair them, "
        "of the product of the two covariances."
    )
    proof.calc(r"""Var(\epsilon' A \epsilon)
        = E[(\epsilon' A \epsilon)^2] - \sigma^4 tr(A)^2 % the second moment, less the squared mean
        = \sigma^4 (tr(A)^2 + tr(AA') + tr(AA)) - \sigma^4 tr(A)^2 % one term for each pairing
        = 2 \sigma^4 tr(A^2) % $A' = A$""")
    proof.let("AA = A").state("If $A$ is also idempotent, the form is chi-squared.")
    proof.calc(r"""\epsilon' A \epsilon / \sigma^2
        = \|A \epsilon / \sigma\|^2 % $A'A = A$
        \sim \chi^2_{tr(A)} % Cochran's theorem, as $A$ is a projection""")
    proof.interpret("Every sum of squares in the tests below is such a form.")


@topic("Estimating the error variance", spherical=True)
def error_variance(proof: Section) -> None:
    proof.define(proof.linear.error_variance).state("$s^2$ is unbiased.")
    proof.calc(r"""E[e'e]
        = E[\epsilon' M'M \epsilon] % $e = M \epsilon$ @linear-estimator
        = E[\epsilon' M \epsilon] % $M$ is symmetric and idempotent @projections
        = \sigma^2 tr(M) % the mean of a quadratic form @quadratic-forms
        = (n - k) \sigma^2 % $tr(M) = n - k$ @projections""")
    proof.calc(r"""E[s^2]
        = \frac{E[e'e]}{n - k} % the definition of $s^2$
        = \sigma^2 % by the lines above""")
    proof.interpret("The residuals meet $k$ equations, so only $n - k$ of them are free to vary.")


@topic("The variance of the response overstates the error variance", spherical=True)
def sst_bias(proof: Section) -> None:
    require(proof.intercept, "an intercept")
    proof.state(r"On average, the sample variance of $y$ is at least $\sigma^2$.")
    proof.calc(r"""E[\frac{TSS}{n - 1}]
        = \frac{E[y' M_0 y]}{n - 1} % $M_0$ centres @centred-sums, and is a projection
        = \frac{\beta'X' M_0 X\beta + \sigma^2 tr(M_0)}{n - 1} % a quadratic form @quadratic-forms
        = \sigma^2 + \frac{\|M_0 X \beta\|^2}{n - 1} % $tr(M_0) = n - 1$""")
    proof.interpret(
        "The excess is the variation of the true means, which vanishes with the slopes."
    )


_LOG_LIKELIHOOD = r"-\frac{n}{2} \ln(2 \pi VAR) - \frac{SQUARES}{2 VAR}"


def _log_likelihood(squares: str, variance: str) -> str:
    return _LOG_LIKELIHOOD.replace("SQUARES", squares).replace("VAR", variance)


@topic("Maximum likelihood gives least squares", spherical=True)
def mle_equivalence(proof: Section) -> None:
    proof.say(
        "With normal errors, the log-likelihood of coefficients $b$ and a variance $v$ is $L$."
    )
    proof.let(
        NORMAL_ERRORS, r"v \in \mathbb{R}", "v > 0", "L = " + _log_likelihood(r"\|y - Xb\|^2", "v")
    )
    best = _log_likelihood("RSS", "v")
    proof.state(r"Whatever the variance, it is greatest at $\hat\beta$, and then at $v = RSS/n$.")
    proof.calc(rf"""L
        = {best} - \frac{{\|X(\hat\beta - b)\|^2}}{{2 v}} % split the sum of squares @global-minimum
        \le {best} % a squared length is never negative""")
    proof.calc(rf"""\frac{{\partial}}{{\partial v}} ({best})
        = -\frac{{n}}{{2 v}} + \frac{{RSS}}{{2 v^2}} % differentiate each term
        = \frac{{n}}{{2 v^2}} (\frac{{RSS}}{{n}} - v) % take out common factors""")
    proof.interpret(
        r"The slope is positive below $\tilde\sigma^2 = RSS/n$ and negative above it, so that is "
        "the maximum. Under normal errors, least squares is maximum likelihood."
    )


@topic("The maximum-likelihood variance is biased", spherical=True)
def ml_variance_bias(proof: Section) -> None:
    proof.define(proof.linear.ml_variance).state("On average it is too small.")
    proof.calc(r"""E[\tilde\sigma^2]
        = \frac{(n - k) \sigma^2}{n} % the mean of $e'e$ @error-variance
        = \sigma^2 - \frac{k}{n} \sigma^2 % split the fraction""")
    proof.interpret("The bias matters when there are many regressors for the number of rows.")


@topic("Akaike's criterion", spherical=True)
def aic(proof: Section) -> None:
    proof.say(
        "The criterion is −2 times the greatest log-likelihood @mle-equivalence, plus 2 for each "
        "of the $k + 1$ parameters."
    )
    proof.let(NORMAL_ERRORS).state(
        "It depends on the data only through the residual sum of squares."
    )
    proof.calc(
        rf"""-2 ({_log_likelihood("RSS", "VAR")}) + 2 (k + 1)
        = n \ln(2 \pi VAR) + \frac{{RSS}}{{VAR}} + 2 (k + 1) % multiply out
        = n \ln(2 \pi VAR) + n + 2 (k + 1) % $VAR = RSS/n$""".replace("VAR", r"\tilde\sigma^2")
    )
    proof.interpret(
        "Lower is better. A further regressor must improve the fit enough to pay its 2."
    )
