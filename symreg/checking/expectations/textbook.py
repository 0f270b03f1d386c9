"""The formulas of a course that notes give as definitions, and the names that authors use in them.

Names are matched as `monomials.plain` spells them.
"""

from typing import NamedTuple

from symreg.names.resolver import table


class Formula(NamedTuple):
    """`head` matches what it is a formula for. One that `is_part` may have more factors."""

    title: str
    head: str
    text: str
    is_part: bool = False


ROLES: dict[str, str] = table(
    {
        "σ s": r"[sSσ](\(?−?i\)?|[eεuUηvν])?|SER|RSE",
        "σx": r"[sσ][xXdD]",
        "ei": r"[eεur][ijt]|[yY]i−[yYμ]i",
        "ri": r"[rt][ij]\*?",
        "hii": r"[hHpP](ii|jj|tt)|h[ijt]",
        "xi": r"[xXz][ijt]",
        "r ρ R Rj Ru Rr r12 r13 r23": r"[rRρφ](?!SS)\w*|[Cc]orr?\(.*",
        "ρxz": r"[rRρ]([xXdD][zZ]|[zZ][xXdD])|[Cc]orr?\([xXdDzZ].?[xXdDzZ].?\)",
        "ρzu": r"ρ[zZ][uUεe]|ρ[uUεe][zZ]|[Cc]orr?\([zZ].?[uUεe].?\)",
        "n": r"[nNTm]",
        "n1 n2": r"[nN]\w",
        "n−1": r"[nNT]−1",
        "n−2 n−k": r"[nNT]−.*|df.*",
        "q k": r"(\d+|[dgkmpqrJKLM]\w?)([−+]\w+)?|df.*",
        "SSR SSRr SSRu ESS SST": r"Σ.*|\(.*\)′.*|(?!.*−)([A-Z]{2}.*|.*′.*|[SQ]([RrUu01].?|\(.*)?)",
        "SSR0": r"[SR]S*R?([Rr0]|\*)",
        "SSR1": r"[SR]S*R?([Uu][Rr]?|1)",
        "x0": r"[xX](0|\*|f|h|new)",
        "β": r"[βb]\d?",
        "X′X": r"X.?′.*X.?",
        "Q": r"[QA](xx|XX|x|X)?|M(xx|XX)?|E\(x.*",
        "Ω": r"[ΩSΣB]|E\(.*[eεu].*",
        "Rb−r": r".*[βbθ].*−.+",
        "RVR′": r"[RC].*[RC]′|Var\(.*−Var\(.*",
        "V": r"V.*|[Vv]ar\(.*",
        "bias": r"[Bb]ias(?!2).*",
        "x0−x̄ xi−x̄": r"[xX].{0,3}−[xX]\u0304",
        "Sxx": r"S[SxX]{1,3}|Σ.*",
        "uj": r"[uU][ijk]",
        "y": r"[yYt]",
        "c": r"E\([xX][it]? ?[yY][it]?\)",
        "G": r"E\([xX][it]?′? ?[xX][it]?′?\)",
        "m": r"E\(.*",
        "θ": r"[βθμσ]\w*",
        "dj": r"[dsσ][ijk]",
    }
)
_ANY = r"(?!.*2$).*"  # but a square
_SLOPES_VARIANCE = r"(A?[Vv]ar|hat\(Var\)|A?V)\(.?[βb][^−+]*"
_COVARIANCE = rf"{_SLOPES_VARIANCE}|[VΣ].*|√n.*"
_F = r"F(?!\().*"
_MARGIN = r"±|(?i:se).*|s[^2]*"
_LIKELIHOOD = r"(ln\()?[ℓlL](\(.*)?\)?"
_PARTIAL = r"r.+"

# fmt: off
FORMULAS = (
    Formula("the t of a correlation", "[tT].{0,3}", r"\frac{r \sqrt{n - 2}}{\sqrt{1 - r^2}}"),
    Formula("the F statistic", _F, r"\frac{(SSR_r - SSR_u)/q}{SSR_u/(n - k)}"),
    Formula("the F statistic", _F, r"\frac{ESS/q}{SSR/(n - k)}"),
    Formula("the F statistic", _F, r"\frac{R^2/q}{(1 - R^2)/(n - k)}"),
    Formula("the F statistic", _F, r"\frac{(R_u^2 - R_r^2)/q}{(1 - R_u^2)/(n - k)}"),
    Formula("the law of an F statistic", ".*", r"F(q, n - k)"),
    Formula("the Wald statistic", "[WFH].?", r"(Rb - r)'(RVR')^{-1}(Rb - r)", is_part=True),
    Formula("R²", "R2", r"1 - \frac{SSR}{SST}"),
    Formula("the estimate of σ²", "[sSσ][eεuU]?2|MSE", r"\frac{SSR}{n - q}"),
    Formula("the estimate of σ", "[sSσ][eεuU]?|SER|RSE", r"\sqrt{\frac{SSR}{n - q}}"),
    Formula("the bias", r"[Bb]ias\(.*", r"m - \theta"),
    Formula("the linear projection", "[βγb].{0,3}", r"G^{-1} c"),
    Formula("the ridge estimate", "[βθbw].*", r"(X'X + \lambda I)^{-1} X' y"),
    Formula("a deleted residual", "[eεud].*", r"\frac{e_i}{1 - h_{ii}}"),
    Formula("a rescaled residual", "[eεud].*", r"\frac{e_i}{\sqrt{1 - h_{ii}}}"),
    Formula("the adjusted R²", "R.*2.*", r"1 - (1 - R^2) \frac{n - 1}{n - k}"),
    Formula("the adjusted R²", "R.*2.*", r"1 - \frac{SSR/(n - k)}{SST/(n - 1)}"),
    Formula("Mallows's Cₚ", "Cp", r"\frac{SSR}{s^2} - n + 2k"),
    Formula("a partial correlation", _PARTIAL,
            r"\frac{r_{12} - r_{13} r_{23}}{\sqrt{(1 - r_{13}^2)(1 - r_{23}^2)}}"),
    Formula("a studentised residual", _ANY, r"\frac{e_i}{s \sqrt{1 - h_{ii}}}"),
    Formula("Cook's distance", "D.?", r"\frac{e_i^2 h_{ii}}{k s^2 (1 - h_{ii})^2}"),
    Formula("Cook's distance", "D.?", r"\frac{r_i^2 h_{ii}}{k (1 - h_{ii})}"),
    Formula("DFFITS", "DFFITS.*", r"r_i \sqrt{\frac{h_{ii}}{1 - h_{ii}}}"),
    Formula("PRESS", "PRESS.*|(?!R).*CV.*", r"\sum_i \frac{e_i^2}{(1 - h_{ii})^2}", is_part=True),
    Formula("a variance inflation factor", "VIF.*", r"\frac{1}{1 - R_j^2}"),
    Formula("the variance of a slope", _SLOPES_VARIANCE,
            r"\frac{\sigma^2}{1 - R_j^2}", is_part=True),
    Formula("the variance of least squares", _SLOPES_VARIANCE, r"\sigma^2 (X'X)^{-1}"),
    Formula("the variance of a difference of means", "V.*",
            r"\sigma^2 \left(\frac{1}{n_1} + \frac{1}{n_2}\right)"),
    Formula("the variance of an instrumental slope", _SLOPES_VARIANCE,
            r"\frac{\sigma^2}{\rho_{xz}^2}", is_part=True),
    Formula("the limit of an instrumental slope", "plim.*|β.*",
            r"\beta + \frac{\rho_{zu}}{\rho_{xz}} \frac{\sigma}{\sigma_x}"),
    Formula("the sandwich variance", _COVARIANCE, r"Q^{-1} \Omega Q^{-1}"),
    Formula("the robust variance", f"{_COVARIANCE}|[ΩS].?", r"\sum_i e_i^2 x_i x_i'", is_part=True),
    Formula("the robust variance", _SLOPES_VARIANCE,
            r"\sum_i (x_i - \bar x)^2 e_i^2", is_part=True),
    Formula("the variance of instrumental variables", _COVARIANCE + "|hat.*",
            r"\sigma^2 (Z'X)^{-1} Z'Z (X'Z)^{-1}"),
    Formula("the variance HC1", ".*HC1.*", r"\frac{n}{n - k}", is_part=True),
    Formula("the mean squared error", r"MSE\(.*", r"V + \text{bias}^2"),
    Formula("the standard error of a prediction", _MARGIN,
            r"s \sqrt{1 + \frac{1}{n} + \frac{(x_0 - \bar x)^2}{S_{xx}}}", is_part=True),
    Formula("the standard error of a fitted mean", _MARGIN,
            r"s \sqrt{\frac{1}{n} + \frac{(x_0 - \bar x)^2}{S_{xx}}}", is_part=True),
    Formula("the standard error of a prediction", _MARGIN, r"s \sqrt{1 + x_0'(X'X)^{-1} x_0}",
            is_part=True),
    Formula("the variance of a residual", r"(V|[Vv]ar)\([eErεu][ij].*", r"\sigma^2 (1 - h_{ii})"),
    Formula("the likelihood ratio", "LR|.*ln.*", r"n \ln \frac{SSR_0}{SSR_1}"),
    Formula("the variance of an AR(1) series", r"V(ar)?\([uε]t\)|σ[uε]2|γ0",
            r"\frac{\sigma^2}{1 - \rho^2}"),
    Formula("the normal log-likelihood", _LIKELIHOOD,
            r"-\frac{n}{2} \ln(2 \pi \sigma^2) - \frac{SSR}{2 \sigma^2}"),
    Formula("minus the normal log-likelihood", _LIKELIHOOD,
            r"\frac{n}{2} \ln(2 \pi \sigma^2) + \frac{SSR}{2 \sigma^2}"),
    Formula("the normal log-likelihood", _LIKELIHOOD,
            r"-\frac{n}{2} \ln(2 \pi) - \frac{n}{2} \ln \sigma^2 - \frac{SSR}{2 \sigma^2}"),
    Formula("minus the normal log-likelihood", _LIKELIHOOD,
            r"\frac{n}{2} \ln(2 \pi) + \frac{n}{2} \ln \sigma^2 + \frac{SSR}{2 \sigma^2}"),
    Formula("the score of σ²", r"∂(ln)?[ℓlL].*∂σ\^2",
            r"-\frac{n}{2 \sigma^2} + \frac{SSR}{2 \sigma^4}"),
    Formula("minus the score of σ²", r"∂(ln)?[ℓlL].*∂σ\^2",
            r"\frac{n}{2 \sigma^2} - \frac{SSR}{2 \sigma^4}"),
    Formula("ridge's fitted values", ".*", r"\sum_j \frac{d_j^2}{d_j^2 + \lambda} u_j u_j' y"),
    Formula("ridge's fitted values", ".*", r"\sum_j \frac{d_j}{d_j + \lambda} u_j u_j' y"),
    Formula("the Durbin-Watson statistic", "d|DW", r"2(1 - \rho)"),
    Formula("ridge's degrees of freedom", "df.*|tr.*", r"\sum_j \frac{d_j^2}{d_j^2 + \lambda}"),
    Formula("ridge's degrees of freedom", "df.*|tr.*", r"\sum_j \frac{d_j}{d_j + \lambda}"),
)
# fmt: on
