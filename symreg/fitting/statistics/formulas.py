"""The model's scalar formulas for any number of regressors, lambdified over the sums of squares."""

from collections.abc import Callable
from functools import cache
from typing import Any

from symreg.derivations.lambdified import lambdify
from symreg.derivations.pipeline import SYMPY
from symreg.kernel.terms import ONE, N, Name, Symbol, Term, substitute
from symreg.model import inference
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula, column


def _symbol(letters: str) -> Any:
    return Symbol(Name(letters))


class AnySize(Estimator):
    """An estimator of which nothing is known but these symbols."""

    p, df_total, df_explained = map(_symbol, ("p", "df_total", "df_explained"))
    ss_total, ss_explained, ss_residual = map(_symbol, ("SST", "SSE", "SSR"))
    df_residual, log_weights, residual = N - p, _symbol("log_weights"), _symbol("e")

    def hat(self, i: Term, j: Term) -> Any:
        return _symbol("h")

    def mean(self, term: Term) -> Any:
        return Symbol(Name("y", "bar"))


_FORMULA = Formula(column("y"), ())
ANY, _WEIGHTED = AnySize(_FORMULA), AnySize(_FORMULA, column("w"), solver=SYMPY)

FIGURES: dict[str, Callable[[Estimator], Term]] = {
    "ss_total": lambda fit: fit.ss_total,
    "ss_explained": lambda fit: fit.ss_explained,
    "ss_residual": lambda fit: fit.ss_residual,
    "ms_explained": lambda fit: fit.ms_explained,
    "ms_residual": lambda fit: fit.ms_residual,
    "rsquared": lambda fit: fit.r_squared,
    "rsquared_adj": lambda fit: fit.adjusted_r_squared,
    "sigma": lambda fit: fit.error_deviation,
    "fvalue": lambda fit: fit.f,
    "loglik": lambda fit: fit.maximum_likelihood.log_likelihood,
    "aic": inference.aic,
    "bic": inference.bic,
}
# An auxiliary regression's R² is often so small that 1 − SSR/SST would lose it.
AUXILIARY: dict[str, Term] = {
    "studentised": inference.lagrange_multiplier(ANY.ss_explained / ANY.ss_total),
    "original": inference.original_breusch_pagan(ANY),
}
AUXILIARY_INPUTS = N, ANY.ss_total, ANY.ss_explained, ANY.mean(ANY.y)


@cache
def of_sums(name: str) -> Callable[..., Any]:
    """A function of an arithmetic, n, p, two degrees of freedom, SST, SSE, SSR and Σ ln w."""
    sizes = N, ANY.p, ANY.df_total, ANY.df_explained
    sums = ANY.ss_total, ANY.ss_explained, ANY.ss_residual, ANY.log_weights
    return lambdify([*sizes, *sums], FIGURES[name](_WEIGHTED))


@cache
def of_auxiliary(name: str) -> Callable[..., Any]:
    return lambdify(AUXILIARY_INPUTS, AUXILIARY[name])


@cache
def of_row(quantity: Callable[[Estimator], Term]) -> Callable[..., Any]:
    """A function of an arithmetic, a residual, a leverage, n and p, in units that make SSR 1."""
    term = substitute(quantity(ANY), {ANY.ss_residual: ONE})
    return lambdify([ANY.residual, ANY.hat(ONE, ONE), N, ANY.p], term)
