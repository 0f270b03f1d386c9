"""A line that holds only in a reading which the text puts in doubt is not called proved."""

import pytest

from symreg.checking.claims import caveats

LINE = r"$y_i = \beta_0 + \beta_1 x_i + u_i$. "
MATRIX = r"$y = X\beta + u$. "
FIXTURES = {
    "if its coefficients are the estimates": [
        MATRIX + r"$$\hat\beta = (X'X)^{-1}X'y$$ $$X(X'X)^{-1}X'y = X\beta$$",
        MATRIX + r"The estimate is $\hat\beta = (X'X)^{-1}X'y$. $$\hat y = X\beta$$",
    ],
    "because its moments are zero": [
        LINE + r"$$Cor(y, \hat y)^2 = \frac{Cov(y, \hat y)}{Var(y) Var(\hat y)}$$"
    ],
    "in the usual model": [
        r"$y_i = \beta_0 + \beta_1 (x_i - \bar x) + u_i$ "
        r"$$\hat\beta_0 = \bar y - \hat\beta_1 \bar x$$",
        r"$y_t = \beta_0 + \beta_1 y_{t-1} + u_t$ $$E[\hat\beta_1] = \beta_1$$",
        r"$y_t = y_{t-1} + u_t$ $$Var(y_t) = \sigma^2$$",
        r"$\sqrt{y_i} = \beta_0 + \beta_1 x_i + u_i$ $$Var(y_i) = \sigma^2$$",
        LINE + r"$y_i \sim Poisson(\mu_i)$ $$Var(\hat\beta_1) = \sigma^2/S_{xx}$$",
        LINE + r"$Var(y_i | x_i) = \sigma^2/w$ $$Var(\hat\beta_1) = \sigma^2/S_{xx}$$",
        LINE + r"$y_i = \exp(a x_i) + u_i$ $$E[y_i] = \beta_0 + \beta_1 x_i$$",
        LINE + r"$(\hat\beta_0, \hat\beta_1) = \arg\min \sum |y_i - b_0 - b_1 x_i|$ "
        r"$$\hat\beta_1 = S_{xy}/S_{xx}$$",
        MATRIX + r"$\beta \sim N(0, \tau^2 I)$ $$Var(y) = \sigma^2 I$$",
    ],
    "for the usual estimates": [
        LINE + r"We fit by weighted least squares. $$\sum \hat u_i = 0$$",
        MATRIX + r"Let $\hat\beta$ be the ridge estimator. $$E[\hat\beta] = \beta$$",
        LINE + r"In ridge regression, $$\sum e_i x_i = 0$$",
        LINE + r"By maximum likelihood, $$E[\hat\sigma^2] = \sigma^2$$",
    ],
    "for a square design": [MATRIX + r"$$(X'X)^{-1}X' = X^{-1}$$"],
    "if every regressor is fitted": [
        r"$y_i = \beta_0 + \beta_1 x_i + \beta_2 z_i + u_i$, but we regress $y$ on $x$ alone. "
        r"$$E[\hat\beta_1] = \beta_1$$"
    ],
    "for sums of squares about zero": [r"$y_i = \beta x_i + u_i$ $$SST = SSR + SSE$$"],
    "if SSE and SSR have changed places": [LINE + "$$R^2 = SSR/SST$$ $$R^2 = 1 - SSR/SST$$"],
    "with an intercept": [
        LINE + r"Without an intercept, $$\sum \hat u_i = 0$$",
        MATRIX + r"We fit through the origin. $$\sum_i \hat u_i = 0$$",
    ],
    "for regressors that are not random": [
        r"$X_i \sim N(\mu, \sigma^2)$ $$Var(\bar X) = \frac1n \sum Var(X_i)$$",
        LINE + r"$Var(x_i) = \sigma_x^2$ $$Var(y_i) = Var(u_i)$$",
        MATRIX + r"$$E[(X'X)^{-1}] = (E[X'X])^{-1}$$",
    ],
    "if each size is that of the sample": [
        LINE + r"Let $m < n$. $$\sum_{i=1}^m \hat u_i = 0$$",
        r"$$\sum_{t=1}^T 1 = N$$",
    ],
    "if a function is a factor": [
        r"$$\sigma(-z) = -\sigma(z)$$",
        r"$\gamma(h) = Cov(y_t, y_{t+h})$ $$\gamma(-h) = -\gamma(h)$$",
    ],
    "if its errors are those of the last model": [
        LINE + r"$y_i = \gamma_0 + \gamma_1 x_i + \gamma_2 z_i + v_i$ $$\hat u_i = \hat v_i$$",
        r"$y = X\beta + e$ $$X'e = 0$$",
        MATRIX + r"$e = u$ $$X'e = 0$$",
    ],
    "if x and y are the variables of the last model": [
        r"$z_i = x_i^2$, $y_i = \beta_0 + \beta_1 z_i + u_i$ "
        r"$$\hat\beta_0 = \bar y - \hat\beta_1 \bar x$$",
        r"$g = \sum Y_i$. $X_i = \pi_0 + \pi_1 Z_i + v_i$ $$\sum Z_i Y_i = \sum X_i Z_i$$",
    ],
    "for the usual means": [r"$\bar x = \sum w_i x_i / \sum w_i$ $$\sum (x_i - \bar x) = 0$$"],
    "if what is differentiated is constant": [
        r"$\mu = \beta_0 + \beta_1 x$ $$\frac{\partial \mu}{\partial \beta_1} = 0$$"
    ],
    "if its vectors are numbers": [
        r"$v \in \mathbb{R}^n$ $$(w \cdot v)^2 = (w \cdot w)(v \cdot v)$$"
    ],
    "if the estimated variance is the true one": [
        LINE + r"$$\widehat{Var}(\hat\beta_1) = \sigma^2/S_{xx}$$"
    ],
}
CASES = [(row, text) for row in caveats.CAVEATS for text in FIXTURES[row.case]]


@pytest.mark.parametrize(("row", "text"), CASES, ids=[text for _, text in CASES])
def test_a_caveat_is_needed(check, monkeypatch, row, text):
    assert row.case in check(text).statements[-1].message
    monkeypatch.setattr(caveats, "CAVEATS", [each for each in caveats.CAVEATS if each is not row])
    assert check(text).statements[-1].status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        r"Let $A$ and $B$ be $n \times n$ matrices. $$(AB)^{-1} = A^{-1} B^{-1}$$",
        r"$A \in \mathbb{R}^{n \times n}$ $$AB = BA$$",
        r"$$\frac{\vec x \cdot \vec y}{\vec x \cdot \vec x} = \frac{\vec y}{\vec x}$$",
        MATRIX + r"$$\hat\beta = \arg\min_b \|y - Xb\|^2 + \lambda b'b$$ $$E[\hat\beta] = \beta$$",
        MATRIX + r"$b = (X'\hat\Omega X)^{-1} X'\hat\Omega y$ $$E[b] = \beta$$",
        MATRIX + r"With $k$ predictors plus an intercept, $$E[e'e] = (n - k) \sigma^2$$",
        MATRIX + r"$X'WX \hat\beta = X'Wy$ $$\hat\beta = (X'X)^{-1} X'y$$",
        r"A sample of $n < N$ has $\mu = \frac1N \sum_{i=1}^N y_i$. $$\bar y = \mu$$",
        LINE + r"$Var(y_i) = \sigma^2 x_i$ $$Var(\hat\beta_1) = \sigma^2/S_{xx}$$",
        LINE + r"$u_i \sim U(0, 1)$ $$E[\hat\beta_0] = \beta_0$$",
        LINE + r"$u_i \sim Exp(1)$ $$E[\hat\beta_0] = \beta_0$$",
        LINE + r"The errors have unequal variances. $$Var(\hat\beta_1) = \sigma^2/S_{xx}$$",
        LINE + r"Now $x_i$ is correlated with $u_i$. $$E[\hat\beta_1] = \beta_1$$",
    ],
)
def test_what_the_text_has_said_is_not_lost(check, text):
    assert check(text).statements[-1].status != "proved"


@pytest.mark.parametrize(
    "text",
    [
        LINE + r"$$E[\hat y(x)] = \beta_0 + \beta_1 x$$",
        LINE + r"$$\sigma^2(u_i) = Var(y_i)$$",
        LINE + r"$$\frac1N \sum_{i=1}^n \hat y_i = \bar y$$",
        LINE + r"$u_i \sim t_5$ $$E[\hat\beta_0] = \beta_0$$",
        MATRIX + r"$\hat\beta_R = \arg\min_b \|y - Xb\|^2 + \lambda b'b$ $$E[\hat\beta] = \beta$$",
        LINE + r"Unlike ridge, OLS has $$E[\hat\beta_1] = \beta_1$$",
        r"$y_t = y_{t-1} + u_t$ " + LINE + r"$$Var(y_i) = \sigma^2$$",
    ],
)
def test_a_sound_line_beside_them_is_proved(check, text):
    assert check(text).statements[-1].status == "proved"


def test_a_deviation_that_words_define_is_not_held_to_its_usual_meaning(check):
    law = r"$$\frac{\hat\beta_1 - \beta_1}{s} \sim t_{n-2}$$"
    assert check(LINE + law).faults
    assert not check(LINE + "Write $s$ for the standard error of the slope." + law).faults
