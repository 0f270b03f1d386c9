"""Blocks of columns, restrictions on the coefficients, and single rows."""

from symreg.derivations.matrices.section import NORMAL_ERRORS, Section, topic

_BLOCKS = (
    r"Split the columns, as $X = \begin{bmatrix} X_1 & X_2 \end{bmatrix}$, and the coefficients "
    "likewise. Let $P_1$ project on $X_1$, and let $M_1 = I - P_1$ @projections."
)
_RESTRICTIONS = r"R \in \mathbb{R}^{q \times k}"
_MIDDLE = "W = R (X'X)^{-1} R'"


@topic("The Frisch-Waugh-Lovell theorem")
def frisch_waugh_lovell(proof: Section) -> None:
    proof.say(_BLOCKS)
    proof.state(
        "Regressing $M_1 y$ on $M_1 X_2$ gives the same slopes and residuals as the whole fit."
    )
    proof.calc(r"""P_1 M
        = X_1 (X_1'X_1)^{-1} X_1' M % the definition of $P_1$
        = 0 % $X_1$ is a block of $X$, and $X'M = 0$ @projections""")
    proof.say("So $P_1 H = P_1$ and $M_1 M = M$, and since $e = My$, also $M_1 e = e$.")
    proof.calc(r"""M_1 y
        = M_1 X_1 \hat\beta_1 + M_1 X_2 \hat\beta_2 + M_1 e % $y = X \hat\beta + e$
        = M_1 X_2 \hat\beta_2 + e % $M_1 X_1 = 0$ and $M_1 e = e$""")
    proof.calc(r"""\hat\beta_2
        = (X_2' M_1 X_2)^{-1} X_2' M_1 X_2 \hat\beta_2 % a matrix cancels its inverse
        = (X_2' M_1 X_2)^{-1} X_2' (M_1 y - e) % by the lines above
        = (X_2' M_1 X_2)^{-1} X_2' M_1 y % $X_2' e = 0$""")
    proof.say("Put this into $e = M_1 y - M_1 X_2 \\hat\\beta_2$, which holds for every $y$:")
    proof.calc(r"""M
        = M_1 - M_1 X_2 (X_2' M_1 X_2)^{-1} X_2' M_1 % both sides turn $y$ into $e$""")
    proof.interpret(
        "A coefficient uses only the part of its regressor that the others cannot explain."
    )


@topic("The partitioned inverse")
def partitioned_inverse(proof: Section) -> None:
    proof.say(_BLOCKS).let("B = (X_1'X_1)^{-1} X_1'X_2", "V = (X_2' M_1 X_2)^{-1}")
    blocks = r"\begin{bmatrix} (X_1'X_1)^{-1} + BVB' & -BV \\ -VB' & V \end{bmatrix}"
    sweep = r"\begin{bmatrix} I_{k_1} & -B \\ 0 & I_{k_2} \end{bmatrix}"
    proof.let(f"T = {sweep}").state("The inverse of $X'X$ can be found block by block.")
    proof.say("The matrix $T$ takes $X_1$ out of $X_2$, which leaves two orthogonal blocks.")
    proof.lemma(r"""XT
        = \begin{bmatrix} X_1 & X_2 - X_1 B \end{bmatrix} % multiply the blocks
        = \begin{bmatrix} X_1 & M_1 X_2 \end{bmatrix} % $X_1 B = P_1 X_2$""")
    proof.calc(rf"""(X'X)^{{-1}}
        = T ((XT)' XT)^{{-1}} T' % $T$ is triangular, and so has an inverse
        = T \begin{{bmatrix}} X_1'X_1 & 0 \\ 0 & X_2' M_1 X_2 \end{{bmatrix}}^{{-1}} T'
          % $M_1 X_1 = 0$
        = T \begin{{bmatrix}} (X_1'X_1)^{{-1}} & 0 \\ 0 & V \end{{bmatrix}} T' % invert each block
        = {blocks} % multiply the blocks""")
    proof.interpret(
        r"With equal error variances, $\sigma^2 V$ is the covariance of $\hat\beta_2$. It is large "
        "when $X_1$ explains most of $X_2$, which is what collinearity means."
    )


@topic("A regressor left out")
def omitted_variable_bias(proof: Section) -> None:
    proof.say(
        "Suppose that $y$ is regressed on the first block of columns alone, leaving out $X_2$."
    )
    proof.let("b = (X_1'X_1)^{-1} X_1'y").state("The short regression is biased.")
    proof.prove(r"E[b] = \beta_1 + (X_1'X_1)^{-1} X_1'X_2 \beta_2")
    proof.interpret(
        "The bias is the effect of what was left out, times its regression on what was kept. It "
        r"vanishes if $\beta_2 = 0$, or if the blocks are orthogonal."
    )


@topic("Restricted least squares")
def restricted_least_squares(proof: Section) -> None:
    proof.say("Ask the coefficients to meet $q$ independent restrictions, $Rb = r$.")
    proof.let(
        _RESTRICTIONS,
        _MIDDLE,
        r"d = R \hat\beta - r",
        r"\tilde\beta = \hat\beta - (X'X)^{-1} R' W^{-1} d",
    )
    proof.state(r"$\tilde\beta$ meets them, at this cost in fit.")
    proof.calc(r"""R \tilde\beta
        = R \hat\beta - W W^{-1} d % the definitions of $\tilde\beta$ and $W$
        = r % $W W^{-1} = I$, and the definition of $d$""")
    proof.calc(r"""\|y - X \tilde\beta\|^2
        = e'e + \|X (\hat\beta - \tilde\beta)\|^2 % split the sum of squares @global-minimum
        = e'e + d' W^{-1} R (X'X)^{-1} X'X (X'X)^{-1} R' W^{-1} d % the definition of $\tilde\beta$
        = e'e + d' W^{-1} W W^{-1} d % $(X'X)^{-1} X'X = I$, and the definition of $W$
        = e'e + d' W^{-1} d % $W W^{-1} = I$""")
    proof.let("Rb = r").state("No other coefficients that meet them fit better.")
    proof.lemma(r"""(\tilde\beta - b)' X'(y - X \tilde\beta)
        = (\tilde\beta - b)' X'X (\hat\beta - \tilde\beta) % the normal equations @normal-equations
        = (R \tilde\beta - Rb)' W^{-1} d % the definition of $\tilde\beta$
        = 0 % both meet the restrictions""")
    proof.calc(r"""\|y - Xb\|^2
        = \|y - X \tilde\beta\|^2 + \|X (\tilde\beta - b)\|^2 % the cross term above is zero
        \ge \|y - X \tilde\beta\|^2 % a squared length is never negative""")
    proof.interpret(
        r"The further $\hat\beta$ is from meeting the restrictions, the more they cost."
    )


@topic("The general F test", spherical=True)
def general_f_test(proof: Section) -> None:
    proof.say(
        "Test $q$ independent restrictions. Imposing them raises the residual sum by "
        "$d' W^{-1} d$ @restricted-least-squares."
    )
    proof.let(
        _RESTRICTIONS,
        NORMAL_ERRORS,
        r"R \beta = r",
        _MIDDLE,
        r"d = R \hat\beta - r",
        "Z = X (X'X)^{-1} R'",
    )
    proof.state("If they are true, that rise, scaled by $q s^2$, has the F distribution.")
    proof.lemma(r"""d
        = R (\hat\beta - \beta) % $R \beta = r$
        = Z' \epsilon % the estimate is linear in the errors @linear-estimator""")
    proof.lemma(r"""d' W^{-1} d / \sigma^2
        = \epsilon' Z (Z'Z)^{-1} Z' \epsilon / \sigma^2 % $Z'Z = W$
        \sim \chi^2_q % Cochran's theorem @quadratic-forms: a projection on $q$ columns""")
    proof.calc(r"""\frac{d' W^{-1} d}{q s^2}
        \sim F_{q, n-k}
          % $d$ is a function of $\hat\beta$, so independent of $s^2$ @sampling-distributions""")
    proof.interpret("Any set of linear restrictions is tested by how much worse it makes the fit.")


@topic("Leaving one observation out")
def leave_one_out(proof: Section) -> None:
    proof.say(
        r"Write $X_{(i)}$, $y_{(i)}$ and $\hat\beta_{(i)}$ for the data and the estimate without "
        r"one row."
    )
    proof.let("V = (X'X)^{-1}")
    update = r"V + \frac{V x_i x_i' V}{1 - h_{ii}}"
    proof.state(
        "The inverse needs only a correction of rank one, by Sherman and Morrison's formula."
    )
    proof.lemma(rf"""X_{{(i)}}' X_{{(i)}} ({update})
        = (X'X - x_i x_i') ({update}) % a product is a sum over rows
        = I - x_i x_i' V + \frac{{x_i x_i' V - h_{{ii}} x_i x_i' V}}{{1 - h_{{ii}}}}
          % $x_i' V x_i = h_{{ii}}$ @hat-matrix
        = I % collect terms""")
    proof.calc(rf"""(X_{{(i)}}' X_{{(i)}})^{{-1}}
        = {update} % by the lines above""")
    proof.state(
        "The change in the estimate, and the error of predicting the row, follow from the full fit."
    )
    proof.lemma(r"""X_{(i)}' (y_{(i)} - X_{(i)} \hat\beta)
        = X'e - x_i e_i % a product is a sum over rows
        = -x_i e_i % $X'e = 0$ @residual-properties""")
    proof.calc(rf"""\hat\beta_{{(i)}}
        = \hat\beta + (X_{{(i)}}' X_{{(i)}})^{{-1}} X_{{(i)}}' (y_{{(i)}} - X_{{(i)}} \hat\beta)
          % add and subtract $\hat\beta$
        = \hat\beta - ({update}) x_i e_i % by the lines above
        = \hat\beta - \frac{{V x_i e_i}}{{1 - h_{{ii}}}}
          % $x_i' V x_i = h_{{ii}}$; collect terms""")
    proof.calc(r"""y_i - x_i' \hat\beta_{(i)}
        = e_i + \frac{h_{ii} e_i}{1 - h_{ii}} % put in $\hat\beta_{(i)}$
        = \frac{e_i}{1 - h_{ii}} % collect terms""")
    proof.calc(r"""RSS_{(i)}
        = \|y - X \hat\beta_{(i)}\|^2 - (y_i - x_i' \hat\beta_{(i)})^2 % all the rows, less one
        = RSS + \frac{h_{ii} e_i^2}{(1 - h_{ii})^2} - \frac{e_i^2}{(1 - h_{ii})^2}
          % split the sum @global-minimum
        = RSS - \frac{e_i^2}{1 - h_{ii}} % collect terms""")
    proof.interpret(
        "A row is influential when both its residual and its leverage are large. Cross-validation "
        "by single rows needs only one fit."
    )


@topic("Cook's distance")
def cooks_distance(proof: Section) -> None:
    proof.say("Measure a row's influence by how far the fitted values move when it is left out.")
    proof.state("Cook's distance needs only that row's residual and leverage.")
    proof.calc(r"""\frac{\|X (\hat\beta - \hat\beta_{(i)})\|^2}{k s^2}
        = \frac{e_i^2 \|X (X'X)^{-1} x_i\|^2}{k s^2 (1 - h_{ii})^2} % the change @leave-one-out
        = \frac{e_i^2 x_i' (X'X)^{-1} x_i}{k s^2 (1 - h_{ii})^2} % $(X'X)^{-1} X'X = I$
        = \frac{e_i^2 h_{ii}}{k s^2 (1 - h_{ii})^2} % the leverage @hat-matrix""")
    proof.interpret("An outlier in the middle of the data does far less harm than one at its edge.")


@topic("More regressors never fit worse")
def r_squared_never_falls(proof: Section) -> None:
    proof.say("Regressing $y$ on the first block of columns, $X_1$, leaves the residuals $M_1 y$.")
    proof.state("The residual sum of the fit on $X_1$ alone is at least that of the whole fit.")
    proof.calc(r"""\|M_1 y\|^2
        = \|M_1 X_2 \hat\beta_2 + e\|^2 % regress in two stages @frisch-waugh-lovell
        = \|M_1 X_2 \hat\beta_2\|^2 + RSS % $M_1 e = e$ and $X_2' e = 0$
        \ge RSS % a squared length is never negative""")
    proof.interpret("So $R^2$ cannot fall when columns are added, however useless they are.")


@topic("An irrelevant regressor", spherical=True)
def irrelevant_regressor(proof: Section) -> None:
    proof.say("Compare the whole fit with $b$, the fit on the first block of columns alone.")
    proof.let("b = (X_1'X_1)^{-1} X_1'y", "B = (X_1'X_1)^{-1} X_1'X_2", "V = (X_2' M_1 X_2)^{-1}")
    proof.state(r"Including $X_2$ never makes the estimate of $\beta_1$ vary less.")
    proof.calc(r"""Var(\hat\beta_1)
        = \sigma^2 (X_1'X_1)^{-1} + \sigma^2 BVB' % a block of the inverse @partitioned-inverse
        = Var(b) + \sigma^2 BVB' % the covariance of the short regression @variances
        \ge Var(b) % $V$ is positive definite""")
    proof.interpret(
        r"If $\beta_2 = 0$, both estimates are unbiased, and the longer one is wasteful."
    )
