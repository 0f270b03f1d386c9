"""Laws, tests and intervals under normal errors, and checks of what they assume."""

from symreg.derivations.matrices.section import NORMAL_ERRORS, Section, topic
from symreg.derivations.steps import Independence, Probability
from symreg.derivations.theorems import DURBIN_WATSON, KOENKER
from symreg.derivations.topic import require
from symreg.kernel.terms import Name, Relation, Symbol
from symreg.kernel.theorems import COCHRAN, STUDENT
from symreg.model.inference import CRITICAL_T, interval

_STUDENT = "Student's ratio @sampling-distributions"
_LEVEL = 1 - Symbol(Name("α"))


@topic("The laws of the estimate and of the residual sum", spherical=True)
def sampling_distributions(proof: Section) -> None:
    proof.let(NORMAL_ERRORS).state("The estimate is normal, and the residual sum is chi-squared.")
    proof.calc(r"""\hat\beta
        = \beta + (X'X)^{-1} X'\epsilon % the estimate is linear in the errors @linear-estimator
        \sim N(\beta, \sigma^2 (X'X)^{-1})
          % a normal combination, with this covariance @variances""")
    proof.calc(r"""RSS / \sigma^2
        = \epsilon' M \epsilon / \sigma^2 % $e = M \epsilon$, and $M'M = M$ @projections
        \sim \chi^2_{n-k} % Cochran's theorem @quadratic-forms, with $tr(M) = n - k$""")
    proof.say("The estimate is also uncorrelated with the residuals @residual-variance.")
    proof.cite(COCHRAN, Independence(proof.linear.estimate, proof.linear.ss_residual))
    proof.interpret(r"So $s$ can stand in for the unknown $\sigma$, and the laws stay exact.")


@topic("The t test", spherical=True)
def t_test(proof: Section) -> None:
    proof.let(NORMAL_ERRORS)
    proof.say(
        r"The standard error $SE(\hat\beta_j)$ is the root of $Var(\hat\beta_j)$, with $s$ for "
        r"$\sigma$."
    )
    proof.state("A coefficient's sampling error, over its standard error, has the t distribution.")
    proof.lemma(r"""\hat\beta_j - \beta_j
        \sim N(0, \sigma^2 [(X'X)^{-1}]_{jj})
          % one entry of a normal vector @sampling-distributions""")
    proof.calc(rf"""\frac{{\hat\beta_j - \beta_j}}{{SE(\hat\beta_j)}}
        \sim t_{{n-k}} % {_STUDENT}: $s^2/\sigma^2$ is an independent chi-squared over $n - k$""")
    proof.interpret(
        r"To test a value of $\beta_j$, put it in, and see whether the ratio is extreme."
    )


@topic("The F test", spherical=True)
def f_test(proof: Section) -> None:
    inner, slopes = ("H - P_\\iota", "k - 1") if proof.intercept else ("H", "k")
    proof.say(
        "If no regressor matters, the true means are all alike."
        if proof.intercept
        else "If no regressor matters, the true means are zero."
    )
    proof.let(NORMAL_ERRORS, r"X \beta = \alpha \iota" if proof.intercept else r"\beta = 0")
    proof.state("Then the ratio of the mean squares has the F distribution.")
    if proof.intercept:
        proof.say(
            r"Let $P_\iota$ project on the column of ones, so that $P_\iota y = \bar y \iota$."
        )
    proof.lemma(rf"""ESS / \sigma^2
        = y'({inner}) y / \sigma^2
          % ${inner}$ is a projection, and turns $y$ into the explained part
        = \epsilon'({inner}) \epsilon / \sigma^2 % it removes $X \beta$, by hypothesis
        \sim \chi^2_{{{slopes}}} % Cochran's theorem @quadratic-forms: its trace is ${slopes}$""")
    proof.calc(rf"""\frac{{(n - k) ESS}}{{({slopes}) RSS}}
        \sim F_{{{slopes}, n - k}}
          % $ESS$ is a function of $\hat\beta$, so independent of $RSS$ @sampling-distributions""")
    proof.interpret("A large ratio says that the regressors explain more than chance would.")


@topic("t² = F", spherical=True)
def t_squared_f(proof: Section) -> None:
    proof.say(
        r"Take a single restriction, that $a'\beta = 0$. Its F statistic is that of the general "
        r"test @general-f-test."
    )
    proof.state("With one restriction, F is the square of t.")
    proof.calc(r"""\frac{(a'\hat\beta)' (a'(X'X)^{-1}a)^{-1} (a'\hat\beta)}{s^2}
        = \frac{(a'\hat\beta)^2}{s^2 a'(X'X)^{-1}a} % each bracket is a number
        = (\frac{a'\hat\beta}{\sqrt{s^2 a'(X'X)^{-1}a}})^2 % the root is the standard error""")
    proof.interpret("The F test and the two-sided t test then always agree.")


def _cover(proof: Section, target: str, centre: str, error: str) -> None:
    """The interval that inverts a t ratio."""
    low, high = interval(proof.term(centre), proof.term(error))
    event = (Relation(low, "<=", inside := proof.term(target)), Relation(inside, "<=", high))
    proof.say(
        "Let ",
        CRITICAL_T,
        " be the value that the size of this ratio stays below with chance ",
        _LEVEL,
        ".",
    )
    proof.cite(STUDENT, Probability(event, "=", _LEVEL))


@topic("Confidence intervals", spherical=True)
def confidence_intervals(proof: Section) -> None:
    proof.let(NORMAL_ERRORS).state(
        "Solving the t ratio for the coefficient gives an interval that covers it with a known "
        "chance."
    )
    proof.calc(r"""\frac{\hat\beta_j - \beta_j}{SE(\hat\beta_j)}
        \sim t_{n-k} % as for the test @t-test""")
    _cover(proof, r"\beta_j", r"\hat\beta_j", r"SE(\hat\beta_j)")
    proof.interpret(
        "The interval holds just those values that the two-sided t test would not reject."
    )


@topic("An interval for the mean response", spherical=True)
def mean_interval(proof: Section) -> None:
    error = r"s \sqrt{x_0' (X'X)^{-1} x_0}"
    proof.let(NORMAL_ERRORS).state("At a new row $x_0$, the fit estimates the mean response.")
    proof.calc(r"""Var(x_0' \hat\beta)
        = x_0' Var(\hat\beta) x_0 % fixed factors come out
        = \sigma^2 x_0' (X'X)^{-1} x_0 % the covariance of the estimate @variances""")
    proof.calc(rf"""\frac{{x_0' \hat\beta - x_0' \beta}}{{{error}}}
        \sim t_{{n-k}} % {_STUDENT}""")
    _cover(proof, r"x_0' \beta", r"x_0' \hat\beta", error)
    proof.interpret("The interval widens as the new row moves away from the rows of the sample.")


@topic("A prediction interval for a new observation", spherical=True)
def prediction_interval(proof: Section) -> None:
    proof.say("Count the new observation as one more row of the model, and fit all the others.")
    proof.let(NORMAL_ERRORS, r"V = (X_{(i)}' X_{(i)})^{-1}")
    proof.state("The error of a prediction has two parts: the new error, and that of the estimate.")
    proof.calc(r"""Var(y_i - x_i' \hat\beta_{(i)})
        = Var(y_i) + x_i' Var(\hat\beta_{(i)}) x_i % the estimate uses only the other rows
        = \sigma^2 (1 + x_i' V x_i) % the covariance of the estimate @variances""")
    proof.say(
        r"The prediction error is normal with mean zero, and independent of $s_{(i)}$. Dividing by "
        "its estimated standard deviation gives a t ratio with $n - 1 - k$ degrees of freedom."
    )
    _cover(proof, "y_i", r"x_i' \hat\beta_{(i)}", r"s_{(i)} \sqrt{1 + x_i' V x_i}")
    proof.interpret(
        "However large the sample, the new error keeps this interval from shrinking to a point."
    )


@topic("Residual plots", spherical=True)
def residual_plots(proof: Section) -> None:
    proof.state("The residuals are uncorrelated with the fitted values, but not with the response.")
    proof.prove(r"Cov(\hat y, e) = 0").prove(r"Cov(y, e) = \sigma^2 M")
    proof.interpret(
        "So plot them against the fitted values, where a right model leaves no pattern. For a Q-Q "
        r"plot, first divide each by $s \sqrt{1 - h_{ii}}$, to make their variances alike."
    )


@topic("The Durbin-Watson statistic", spherical=True)
def durbin_watson(proof: Section) -> None:
    require(proof.intercept, "an intercept")
    proof.say(
        "Let $D$ take first differences, so that $De$ holds each residual less the one before."
    )
    proof.let(r"D \in \mathbb{R}^{(n - 1) \times n}", r"d = \frac{\|De\|^2}{e'e}")
    proof.state("The statistic is a ratio of quadratic forms in the errors.")
    proof.calc(r"""d
        = \frac{\|D M \epsilon\|^2}{\|M \epsilon\|^2} % $e = M \epsilon$ @linear-estimator
        = \frac{\epsilon' M D'D M \epsilon}{\epsilon' M \epsilon} % $M'M = M$ @projections""")
    bounds = [Symbol(Name("d", sub=each)) for each in "LU"]
    proof.cite(
        DURBIN_WATSON,
        Relation(bounds[0], "<=", proof.term("d")),
        Relation(proof.term("d"), "<=", bounds[1]),
    )
    proof.interpret(
        "Its law depends on $X$, through $M$, which is why tables give only bounds. It is near 2 "
        "without autocorrelation, and smaller if neighbouring errors move together."
    )


def _auxiliary_test(proof: Section, columns: str) -> None:
    proof.say(
        f"Let $g$ hold the squared residuals, and let $Z$ hold {columns}, each centred: $q$ "
        f"columns in all."
    )
    proof.let(r"Z \in \mathbb{R}^{n \times q}", r"Z' \iota = 0")
    proof.state(
        "The statistic is $n$ times the $R^2$ of the regression of $g$ on $Z$ and a constant."
    )
    statistic = r"\frac{n g'Z (Z'Z)^{-1} Z'g}{g' M_0 g}"
    proof.calc(rf"""\frac{{n \|P_Z M_0 g\|^2}}{{\|M_0 g\|^2}}
        = \frac{{n \|P_Z g\|^2}}{{\|M_0 g\|^2}} % $Z$ is centred, so $P_Z M_0 = P_Z$
        = {statistic} % both matrices are projections @projections""")
    proof.cite(KOENKER, proof.limit_law(statistic, "chi-squared", "q"))


@topic("The Breusch-Pagan test", spherical=True)
def breusch_pagan(proof: Section) -> None:
    _auxiliary_test(proof, "the regressors that vary")
    proof.interpret("A large value says that the error variance changes with the regressors.")


@topic("White's test", spherical=True)
def white_test(proof: Section) -> None:
    _auxiliary_test(proof, "the distinct regressors, squares and cross products that vary")
    proof.interpret(
        "Unequal variances spoil the usual standard errors only if they move with these columns."
    )
