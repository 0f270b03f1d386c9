"""The estimate, its residuals and its geometry. Nothing here assumes anything of the errors."""

from symreg.derivations.matrices.section import Section, topic
from symreg.derivations.topic import require
from symreg.kernel.terms import Relation
from symreg.report.blocks import Diagram, Label, Stroke


@topic("Means and centred sums")
def centred_sums(proof: Section) -> None:
    proof.say(r"Write $\iota$ for a column of ones, so that $\bar y = \iota'y / n$, and let")
    proof.define(proof.term("M_0"))  # type: ignore[arg-type]
    proof.state("This matrix turns a vector into its deviations from its mean.")
    proof.calc(r"""M_0 y
        = y - \iota (\iota'\iota)^{-1} \iota'y % the definition of $M_0$
        = y - \iota \frac{\iota'y}{n} % $\iota'\iota = n$
        = y - \bar y \iota % the definition of $\bar y$""")
    proof.calc(r"""(y - \bar y \iota)'(y - \bar y \iota)
        = y'y - 2 \bar y \iota'y + \bar y^2 \iota'\iota % multiply out
        = y'y - n \bar y^2 % $\iota'y = n \bar y$ and $\iota'\iota = n$""")
    proof.interpret(
        "A centred sum of squares is the raw one, less the part that the mean explains."
    )


@topic("Why squares")
def why_squares(proof: Section) -> None:
    proof.say(
        r"Let $\bar x$ hold the means of the columns of $X$, and let $b$ be any coefficients."
    )
    proof.let(r"\bar x' b = \bar y").state("The plain deviations add up to zero.")
    proof.calc(r"""\iota'(y - Xb)
        = n \bar y - n \bar x' b % a sum is $n$ times a mean
        = 0 % by hypothesis""")
    proof.interpret(
        "Every plane through the means passes this test, however badly it fits, because positive "
        "and negative deviations cancel. Squares cannot cancel, and they can be differentiated."
    )


@topic("The normal equations")
def normal_equations(proof: Section) -> None:
    from symreg.derivations.matrices.gradient import gradient_of_squares  # SymPy is slow to load

    proof.say("Least squares chooses the $b$ that makes $(y - Xb)'(y - Xb)$ least.")
    proof.state(r"The gradient of this sum vanishes at the estimate $\hat\beta$.")
    proof.start(r"\frac{\partial}{\partial b} (y - Xb)'(y - Xb)")
    proof.step(r"\frac{\partial}{\partial b} (y'y - 2 b'X'y + b'X'Xb)", "$y'Xb = b'X'y$, a number")
    proof.step(gradient_of_squares(), "differentiate each term; $X'X$ is symmetric").conclude()
    proof.say("The sum is smooth, so at a minimum its gradient is zero. Dividing by 2 leaves")
    proof.calc(r"""X'X \hat\beta
        = X'y % the gradient is zero at $\hat\beta$""")
    proof.interpret("These are the normal equations: one linear equation for each coefficient.")


@topic("The least-squares estimate")
def ols_estimates(proof: Section) -> None:
    proof.state("The normal equations have exactly one solution.")
    proof.say(
        "As $X$ has full column rank, $Xa$ is zero only if $a$ is. So $a'X'Xa$, its squared "
        "length, is positive for any other $a$, and $X'X$ has an inverse."
    )
    proof.calc(r"""\hat\beta
        = (X'X)^{-1} X'X \hat\beta % $(X'X)^{-1} X'X = I$
        = (X'X)^{-1} X'y % the normal equations @normal-equations""")
    proof.interpret("One formula serves for any number of regressors, and it is linear in $y$.")


@topic("The residuals")
def residual_properties(proof: Section) -> None:
    proof.say(r"The fitted values are $\hat y = X \hat\beta$, and the residuals $e = y - \hat y$.")
    proof.state("The residuals are orthogonal to each regressor, and to the fitted values.")
    proof.calc(r"""X'e
        = X'y - X'X \hat\beta % the definition of $e$
        = 0 % the normal equations @normal-equations""")
    proof.calc(r"""\hat y' e
        = \hat\beta' X'e % $\hat y = X \hat\beta$, and transposing reverses a product
        = 0 % $X'e = 0$""")
    if proof.intercept:
        proof.calc(r"""\iota' e
            = 0 % $\iota$ is a column of $X$, so this is one row of $X'e = 0$""")
    proof.interpret(
        r"This holds in every sample, by construction. The errors have no such property: "
        r"$X'\epsilon$ is zero only on average."
    )


@topic("The fit passes through the means")
def line_through_means(proof: Section) -> None:
    require(proof.intercept, "an intercept")
    proof.state(r"At $\bar x$, the means of the columns of $X$, the fit is the mean of $y$.")
    proof.calc(r"""\bar y
        = \iota'(X \hat\beta + e) / n % $y = X \hat\beta + e$
        = \iota' X \hat\beta / n % $\iota'e = 0$ @residual-properties
        = \bar x' \hat\beta % the definition of $\bar x$""")
    proof.interpret("Once the slopes are known, this equation gives the intercept.")


@topic("The estimate is the global minimum")
def global_minimum(proof: Section) -> None:
    proof.state("No coefficients $b$ give a smaller sum of squares.")
    proof.calc(r"""(y - Xb)'(y - Xb)
        = (e + X(\hat\beta - b))'(e + X(\hat\beta - b)) % $y = X \hat\beta + e$
        = e'e + 2 (\hat\beta - b)'X'e + \|X(\hat\beta - b)\|^2 % multiply out
        = e'e + \|X(\hat\beta - b)\|^2 % $X'e = 0$ @residual-properties
        \ge e'e % a squared length is never negative""")
    proof.interpret(r"As $X$ has full column rank, the two are equal only where $b = \hat\beta$.")


def _right_angle(proof: Section) -> Diagram:
    model, origin, foot, top = proof.linear, (22, 6), (62, 14), (62, 40)
    strokes = (
        Stroke(((0, 0), (72, 0), (96, 22), (24, 22), (0, 0)), "dotted"),
        Stroke((origin, top), "thick"),
        Stroke((origin, foot, top)),
        Stroke(((59, 13.4), (59, 16.4), (62, 17))),
    )
    labels = (
        Label((42, 27), model.response, "right"),
        Label((46, 6), Relation(model.fitted, "=", model.hat * model.response)),
        Label((64, 29), Relation(model.residual, "=", model.residual_maker * model.response)),
    )
    caption = ("The dotted plane is the span of the columns of ", model.design, ".")
    return Diagram((96, 42), strokes, (origin, foot, top), labels, caption)


@topic("Projections")
def projections(proof: Section) -> None:
    proof.define(proof.linear.hat, proof.linear.residual_maker)
    proof.state(
        "$H$ is symmetric and idempotent, leaves $X$ as it is, and gives the fitted values."
    )
    proof.calc(r"""H'
        = X ((X'X)^{-1})' X' % transposing reverses a product
        = H % $X'X$ is symmetric, and so is its inverse""")
    proof.calc(r"""HX
        = X (X'X)^{-1} X'X % the definition of $H$
        = X % $(X'X)^{-1} X'X = I$""")
    proof.calc(r"""HH
        = HX (X'X)^{-1} X' % the definition of $H$
        = H % $HX = X$""")
    proof.calc(r"""\hat y
        = X (X'X)^{-1} X'y % $\hat y = X \hat\beta$ @ols-estimates
        = Hy % the definition of $H$""")
    proof.calc(r"""tr(H)
        = tr((X'X)^{-1} X'X) % the trace is cyclic
        = tr(I_k) % $(X'X)^{-1} X'X = I$
        = k % add up the diagonal""")
    proof.state("$M$ is symmetric and idempotent too, removes $X$, and gives the residuals.")
    for claim in ("M' = M", "MX = 0", "MH = 0", "MM = M", "tr(M) = n - k"):
        proof.prove(claim)
    proof.calc(r"""e
        = y - Hy % $e = y - \hat y$ and $\hat y = Hy$
        = My % the definition of $M$""")
    proof.show(_right_angle(proof))
    proof.interpret(
        "$H$ drops a perpendicular from $y$ to the span of the columns of $X$, and $M$ gives the "
        "perpendicular itself. Their traces are the dimensions of the two spaces. The same lines "
        "serve for the projections $P_Z$ and $M_Z$ of any $Z$ of full column rank."
    )


def _centre(proof: Section) -> str:
    """What the sums of squares are taken about."""
    return r" - \bar y \iota" if proof.intercept else ""


@topic("Total = explained + residual")
def sst_decomposition(proof: Section) -> None:
    model, c = proof.linear, _centre(proof)
    proof.define(model.ss_total, model.ss_explained, model.ss_residual)
    proof.state("The total sum of squares splits in two.")
    why = r"$\hat y'e = 0$ and $\iota'e = 0$" if proof.intercept else r"$\hat y'e = 0$"
    proof.calc(rf"""TSS
        = (\hat y{c} + e)'(\hat y{c} + e) % $y = \hat y + e$
        = ESS + 2 (\hat y{c})'e + RSS % multiply out
        = ESS + RSS % {why} @residual-properties""")
    proof.interpret("This is Pythagoras' theorem: the fit and the residuals meet at a right angle.")


@topic("The explained sum of squares")
def explained_sum(proof: Section) -> None:
    less = r" - n \bar y^2" if proof.intercept else ""
    proof.state("The explained sum needs only the estimate and $X'y$.")
    why = r"centred sums @centred-sums; $\iota'\hat y = n \bar y$" if less else "by definition"
    proof.calc(rf"""ESS
        = \hat y' \hat y{less} % {why}
        = \hat\beta' X'X \hat\beta{less} % $\hat y = X \hat\beta$
        = \hat\beta' X'y{less} % the normal equations @normal-equations""")
    proof.interpret("So the fit can be judged without computing a single residual.")


@topic("R² and adjusted R²")
def r_squared(proof: Section) -> None:
    proof.define(proof.linear.r_squared, proof.linear.adjusted_r_squared)
    proof.state("$R^2$ lies between 0 and 1, and adjusting never raises it.")
    proof.calc(r"""R^2
        = \frac{ESS}{TSS} % $TSS = ESS + RSS$ @sst-decomposition
        \ge 0 % both are sums of squares""")
    proof.calc(r"""R^2
        = 1 - \frac{RSS}{TSS} % by definition
        \le 1 % both are sums of squares""")
    slopes = "k - 1" if proof.intercept else "k"
    proof.calc(rf"""\bar R^2
        = R^2 - \frac{{{slopes}}}{{n - k}} \frac{{RSS}}{{TSS}}
          % put in the definitions, and collect terms
        \le R^2 % what is taken off is never negative""")
    proof.interpret(
        "$R^2$ is the share of the variation that the fit accounts for. The adjusted one charges "
        "for each regressor, and can be negative."
    )


@topic("R² is a squared correlation")
def r_squared_correlation(proof: Section) -> None:
    require(proof.intercept, "an intercept")
    proof.state("$R^2$ is the squared correlation of the response with its fitted values.")
    proof.say(r"The fitted values have the mean $\bar y$ too, so the centred cross product is")
    proof.lemma(r"""(y - \bar y \iota)'(\hat y - \bar y \iota)
        = ESS + e'(\hat y - \bar y \iota) % $y = \hat y + e$
        = ESS % $\hat y'e = 0$ and $\iota'e = 0$ @residual-properties""")
    proof.calc(r"""\frac{((y - \bar y \iota)'(\hat y - \bar y \iota))^2}{TSS \cdot ESS}
        = \frac{ESS}{TSS} % by the lines above
        = R^2 % $TSS = ESS + RSS$ @sst-decomposition""")
    proof.interpret("That is why its root is called the multiple correlation.")


@topic("The hat matrix and leverage")
def hat_matrix(proof: Section) -> None:
    proof.say(
        r"Write $x_i$ for a row of $X$, as a column. Its leverage is $h_{ii}$, an entry of $H$."
    )
    proof.state("The leverages lie between 0 and 1, and add up to the number of coefficients.")
    proof.calc(r"""h_{ij}
        = [X (X'X)^{-1} X']_{ij} % the definition of $H$
        = x_i' (X'X)^{-1} x_j % take the entry""")
    proof.calc(r"""h_{ii}
        = [H H']_{ii} % $H$ is symmetric and idempotent @projections
        = \sum_j h_{ij}^2 % take the entry
        \ge 0 % squares are never negative""")
    proof.calc(r"""h_{ii}
        = 1 - [M]_{ii} % $H = I - M$
        \le 1 % $[M]_{ii}$ is a sum of squares in the same way""")
    proof.calc(r"""\sum_i h_{ii}
        = tr(H) % the definition of the trace
        = k % the trace of a projection @projections""")
    proof.interpret(
        r"The leverage is the weight of $y_i$ in its own fitted value. It averages $k/n$, and a "
        "row far above that pulls the fit towards itself."
    )


@topic("Changing the units of the regressors")
def rescaling(proof: Section) -> None:
    proof.say("Let $G$ be any invertible matrix, which rescales or recombines the columns of $X$.")
    proof.let(r"G \in \mathbb{R}^{k \times k}", "Z = XG", "b = (Z'Z)^{-1} Z'y")
    proof.state("The coefficients undo the change, and the fitted values stay as they were.")
    proof.prove(r"b = G^{-1} \hat\beta").prove(r"Zb = \hat y")
    proof.interpret("The fit depends only on the space that the columns span.")
