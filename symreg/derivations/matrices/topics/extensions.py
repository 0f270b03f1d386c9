"""Errors that are not spherical, a penalty, and instruments."""

from symreg.derivations.matrices.section import Section, topic
from symreg.derivations.matrices.theorems import CLUSTERS, NEWEY_WEST, SLUTSKY, WHITE

_OMEGA = (r"\Omega \succ 0", r"Var(\epsilon) = \sigma^2 \Omega")
_GLS = r"\tilde\beta = (X' \Omega^{-1} X)^{-1} X' \Omega^{-1} y"


@topic("Generalised least squares")
def generalised_least_squares(proof: Section) -> None:
    proof.let(*_OMEGA, r"T = \Omega^{-1/2}", _GLS)
    proof.state(
        r"Multiplying the model by $T$ restores the usual errors, and least squares then gives "
        r"$\tilde\beta$."
    )
    proof.calc(r"""Var(T \epsilon)
        = \sigma^2 T \Omega T' % fixed factors come out
        = \sigma^2 I % $T$ is symmetric, and powers of $\Omega$ add""")
    proof.calc(r"""((TX)' TX)^{-1} (TX)' Ty
        = (X' T'T X)^{-1} X' T'T y % transposing reverses a product
        = \tilde\beta % $T'T = \Omega^{-1}$""")
    proof.state("It is unbiased, with this covariance matrix.")
    proof.prove(r"E[\tilde\beta] = \beta")
    proof.prove(r"Var(\tilde\beta) = \sigma^2 (X' \Omega^{-1} X)^{-1}")
    proof.interpret(
        r"Noisy rows count for less. With a diagonal $\Omega$, this is weighted least squares."
    )


@topic("Aitken's theorem")
def aitken(proof: Section) -> None:
    proof.say(
        "Let $Cy$ be any linear unbiased estimator @gauss-markov, such as ordinary least squares."
    )
    proof.let(
        *_OMEGA,
        "CX = I",
        r"G = (X' \Omega^{-1} X)^{-1} X' \Omega^{-1}",
        r"\tilde\beta = Gy",
        "D = C - G",
    )
    proof.state("Its covariance matrix is no smaller than that of generalised least squares.")
    proof.lemma(r"""D \Omega G'
        = (CX - GX) (X' \Omega^{-1} X)^{-1} % the definitions, and $\Omega \Omega^{-1} = I$
        = 0 % $CX = I$ and $GX = I$""")
    proof.calc(r"""Var(Cy)
        = \sigma^2 (G + D) \Omega (G + D)' % $C = G + D$, and fixed factors come out
        = \sigma^2 G \Omega G' + \sigma^2 D \Omega D' % the cross terms vanish, by the lines above
        = Var(\tilde\beta) + \sigma^2 D \Omega D' % $\tilde\beta = Gy$
        \ge Var(\tilde\beta) % $D \Omega D'$ is positive semidefinite""")
    proof.interpret(
        r"Ordinary least squares stays unbiased, but it wastes what is known of $\Omega$."
    )


def _sandwich(proof: Section, covariance: str) -> None:
    proof.calc(rf"""Var(\hat\beta)
        = Var(\beta + (X'X)^{{-1}} X'\epsilon)
          % the estimate is linear in the errors @linear-estimator
        = (X'X)^{{-1}} Var(X'\epsilon) (X'X)^{{-1}}
          % a fixed term drops out, and fixed factors come out
        = (X'X)^{{-1}} X' {covariance} X (X'X)^{{-1}} % $Var(\epsilon) = {covariance}$""")


@topic("Unequal variances")
def heteroskedastic_variance(proof: Section) -> None:
    proof.say("Let the errors be uncorrelated, and let $v_i$ be the variance of each.")
    proof.let(
        r"v \in \mathbb{R}^{n}", r"\Omega = \sum_i v_i I_{[i]} I_{[i]}'", r"Var(\epsilon) = \Omega"
    )
    proof.say("Here $I_{[i]}$ is a column of the identity, so that the matrix is diagonal.")
    proof.state("The covariance of the estimate weighs each row by its variance.")
    _sandwich(proof, r"\Omega")
    proof.calc(r"""X' \Omega X
        = \sum_i v_i x_i x_i' % $X' I_{[i]} = x_i$""")
    proof.cite(WHITE, proof.limit(r"\frac{1}{n} \sum_i (e_i^2 - v_i) x_i x_i'", "0"))
    proof.interpret(
        "Putting $e_i^2$ for $v_i$ gives the robust covariance HC0. HC1 scales it by $n/(n - k)$, "
        "and HC2 and HC3 divide each $e_i^2$ by $1 - h_{ii}$ and by its square."
    )


@topic("The sandwich, with clusters and autocorrelation")
def sandwich(proof: Section) -> None:
    proof.let(r"Var(\epsilon) = \Omega")
    proof.state("Whatever the covariance of the errors, that of the estimate is a sandwich.")
    _sandwich(proof, r"\Omega")
    proof.calc(r"""X' \Omega X
        = \sum_i \sum_j [\Omega]_{ij} x_i x_j' % a product is a sum over rows and columns""")
    proof.say(
        r"An estimate puts $w_{ij} e_i e_j$ for $[\Omega]_{ij}$. Taking every weight as 1 is "
        r"useless:"
    )
    proof.lemma(r"""\sum_i \sum_j e_i e_j x_i x_j'
        = X'e e'X % a sum over rows is a product
        = 0 % $X'e = 0$ @residual-properties""")
    proof.let(r"W \in \mathbb{R}^{n \times n}")
    consistent = proof.limit(
        r"\frac{1}{n} \sum_i \sum_j (w_{ij} e_i e_j - [\Omega]_{ij}) x_i x_j'", "0"
    )
    proof.interpret(
        "The bread, $(X'X)^{-1}$, never changes. Each robust method is a choice of weights."
    )
    proof.say("With clusters, the weight is 1 for two rows of the same cluster, and otherwise 0.")
    proof.cite(CLUSTERS, consistent)
    proof.say(
        "In a time series, the weight falls in equal steps from 1 at lag 0, to 0 just past the "
        "last lag used."
    )
    proof.cite(NEWEY_WEST, consistent)


@topic("The estimate in large samples")
def asymptotic_normality(proof: Section) -> None:
    proof.say(
        "Let the rows be random draws, with errors of mean zero given the regressors. Let $Q$ and "
        r"$S$ be the population means of $x_i x_i'$ and of $\epsilon_i^2 x_i x_i'$."
    )
    proof.let(r"Q \in \mathbb{R}^{k \times k}", r"S \in \mathbb{R}^{k \times k}")
    proof.state("The estimate is consistent, and normal in the limit whatever the errors' law.")
    proof.calc(r"""\hat\beta - \beta
        = (X'X)^{-1} X'\epsilon % the estimate is linear in the errors @linear-estimator
        = (\frac{1}{n} \sum_i x_i x_i')^{-1} (\frac{1}{n} \sum_i x_i \epsilon_i)
          % each product is a sum over rows""")
    law = proof.limit_law(r"\sqrt{n} (\hat\beta - \beta)", "normal", "0", "Q^{-1} S Q^{-1}")
    proof.cite(SLUTSKY, proof.limit(r"\hat\beta", r"\beta"), law)
    proof.interpret(
        r"With equal variances $S = \sigma^2 Q$, and the usual tests hold in the limit."
    )


@topic("Ridge regression", spherical=True)
def ridge_regression(proof: Section) -> None:
    proof.let(r"\lambda > 0", r"A = X'X + \lambda I", r"\tilde\beta = A^{-1} X'y")
    proof.state(
        r"$\tilde\beta$ minimises the sum of squares plus a penalty on the size of the "
        r"coefficients."
    )
    square = r"(b - \tilde\beta)' A (b - \tilde\beta)"
    proof.calc(rf"""\|y - Xb\|^2 + \lambda \|b\|^2
        = y'y - 2 b'X'y + b'Ab % multiply out
        = y'y - 2 b'A \tilde\beta + b'Ab % $X'y = A \tilde\beta$
        = y'y - \tilde\beta' A \tilde\beta + {square} % complete the square
        \ge y'y - \tilde\beta' A \tilde\beta % $A$ is positive definite""")
    proof.say(r"The bound does not depend on $b$, and is reached at $b = \tilde\beta$.")
    proof.state("It is biased, but varies less than least squares.")
    proof.calc(r"""E[\tilde\beta]
        = A^{-1} X'X \beta % $E[y] = X \beta$
        = A^{-1} (A - \lambda I) \beta % the definition of $A$
        = \beta - \lambda A^{-1} \beta % multiply out""")
    proof.calc(r"""Var(\tilde\beta)
        = A^{-1} X' Var(y) X A^{-1} % fixed factors come out, and $A$ is symmetric
        = \sigma^2 A^{-1} X'X A^{-1} % $Var(y) = \sigma^2 I$""")
    proof.calc(r"""Var(\hat\beta)
        = \sigma^2 A^{-1} A (X'X)^{-1} A A^{-1} % its covariance @variances, and $A^{-1} A = I$
        = \sigma^2 A^{-1} (X'X + 2 \lambda I + \lambda^2 (X'X)^{-1}) A^{-1}
          % multiply out the middle
        \ge Var(\tilde\beta) % the last two terms are positive definite""")
    proof.interpret(
        "The penalty trades bias for variance, which pays most when the columns are nearly "
        "collinear."
    )


@topic("Two-stage least squares")
def two_stage_least_squares(proof: Section) -> None:
    proof.say(
        "Now let $X$ be random, and perhaps correlated with the errors. Let $Z$ hold at least $k$ "
        r"instruments, given which the errors have mean zero and variance $\sigma^2$. "
        "The first stage regresses $X$ on them, and the second regresses $y$ on the "
        "fit."
    )
    proof.let(r"\hat X = P_Z X", r"\tilde\beta = (\hat X' \hat X)^{-1} \hat X' y")
    proof.state("The two stages come to one formula, whose sampling error is made of sample means.")
    proof.calc(r"""\tilde\beta
        = (X' P_Z' P_Z X)^{-1} X' P_Z' y % the definition of $\hat X$
        = (X' P_Z X)^{-1} X' P_Z y % $P_Z$ is symmetric and idempotent @projections""")
    means = r"\frac{X'Z}{n} (\frac{Z'Z}{n})^{-1}"
    proof.calc(rf"""\tilde\beta - \beta
        = (X' P_Z X)^{{-1}} X' P_Z (X \beta + \epsilon) - \beta % the model
        = (X' P_Z X)^{{-1}} X' P_Z \epsilon % a matrix cancels its inverse
        = ({means} \frac{{Z'X}}{{n}})^{{-1}} {means} \frac{{Z'\epsilon}}{{n}}
          % write out $P_Z$; the factors $n$ cancel""")
    proof.say(
        r"Let $Q$ and $S$ be the limits of $Z'Z/n$ and $Z'X/n$. Then $G$ is the limit of "
        r"the matrix before $Z'\epsilon/n$."
    )
    proof.let(
        r"Z \in \mathbb{R}^{n \times q}",
        r"Q \in \mathbb{R}^{q \times q}",
        r"Q \succ 0",
        "G = (S' Q^{-1} S)^{-1} S' Q^{-1}",
    )
    proof.state("In large samples the estimate is normal about the truth.")
    proof.cite(
        SLUTSKY,
        proof.limit(r"\tilde\beta", r"\beta"),
        proof.limit_law(r"\sqrt{n} (\tilde\beta - \beta)", "normal", "0", r"\sigma^2 G Q G'"),
    )
    proof.calc(r"""G Q G'
        = (S' Q^{-1} S)^{-1} S' Q^{-1} S (S' Q^{-1} S)^{-1}
          % the definition of $G$, and $Q^{-1} Q = I$
        = (S' Q^{-1} S)^{-1} % a matrix cancels its inverse""")
    proof.interpret(
        "Instruments buy consistency with precision: the weaker they are, the larger this matrix "
        "is."
    )
