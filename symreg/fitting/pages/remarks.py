"""What a reader of a fit should know: how the data was read, and why a figure is undefined."""

import math
from collections.abc import Iterator

from symreg.fitting.solving.coding import TRUTH
from symreg.fitting.statistics.covariance import Variant
from symreg.fitting.statistics.distributions import Tiny
from symreg.fitting.statistics.figures import Figures
from symreg.notation.characters import escape, restore_glyphs


def notes(fit: Figures) -> list[str]:
    return [*_on_the_data(fit), *_on_the_model(fit), *_on_undefined_figures(fit)]


def on_typesetting(fit: Figures) -> list[str]:
    """If a name has letters for which pdflatex has no glyph."""
    names = (name for name in fit.design.labels if restore_glyphs(escape(name)) != escape(name))
    if (name := next(names, None)) is None:
        return []
    return [
        f"pdflatex cannot set some letters of {name}, so LaTeX and PDF show their code points. "
        "Save as .html to see them, or rename the column."
    ]


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"


def _on_the_data(fit: Figures) -> Iterator[str]:
    sample = fit.design.sample
    if fit.left_out:
        verb = "was" if fit.left_out == 1 else "were"
        yield f"{rows(fit.left_out)} with a missing value {verb} left out."
    yield from sample.notes
    yield from (column.note for column in sample.columns.values() if column.note)
    for name, levels in fit.coding.levels.items():
        if levels != TRUTH:
            yield f"{name} has {len(levels):,} levels, and the first is {levels[0]}."


def _on_the_model(fit: Figures) -> Iterator[str]:
    if not fit.model.parsed.intercept:
        yield "Without an intercept, the sums of squares, R² and F are uncentred."
    if fit.model.weights is not None:
        yield (
            f"Rows are weighted by {fit.model.weights}. The diagnostics use each residual times "
            "the root of its weight."
        )
    if fit.covariance.variant.cluster is not None and not fit.covariance.undefined:
        yield f"There are {fit.covariance.df + 1:,} clusters."
    if fit.design.instruments:
        yield (
            "With instruments, R² may be negative, and the likelihood, the influence of rows and "
            "the tests on residuals are undefined."
        )
    if fit.sargan and fit.covariance.robust:
        yield "Sargan's test assumes independent errors of equal variance, whatever the covariance."
    if any(isinstance(p, Tiny) for p in (*fit.pvalues, fit.f_pvalue)):
        yield "A p-value is below 1e−300. It is printed in full, but as a float it may be 0."


def _on_undefined_figures(fit: Figures) -> Iterator[str]:
    tests = "t, F, their p-values, the log-likelihood, AIC and the tests on residuals are undefined"
    if not fit.df_model:
        yield "With no regressor, F and the tests of equal variances are undefined."
    if not fit.df_resid:
        yield (
            "There are only as many rows as coefficients, so the fit is perfect. Standard errors, "
            f"intervals, adjusted R², {tests}."
        )
    elif math.isnan(fit.rsquared):
        yield f"{fit.model.parsed.labels[0]} is constant, so the fit is perfect: R², {tests}."
    elif fit.solution.perfect:
        yield f"The fit is perfect, up to the rounding of the data: {tests}."
    if fit.df_resid and fit.covariance_of(Variant("HC2")).undefined:
        yield "A row has leverage 1, so HC2, HC3 and that row's influence are undefined."
    if fit.solution.perfect:
        return
    if not fit.covariance.undefined and (
        0 in list(fit.bse) or (fit.df_model and math.isnan(fit.fvalue))
    ):
        yield (
            "The robust covariance is singular, as with fewer clusters than coefficients, so some "
            "tests are undefined."
        )
    if fit.design.instruments:
        return
    if fit.durbin_watson.undefined:
        yield f"The Durbin-Watson p-value is undefined: {fit.durbin_watson.undefined}."
    for name, test in (("The Breusch-Pagan", fit.breusch_pagan), ("White's", fit.white)):
        if test.undefined and fit.df_model:
            yield f"{name} test is undefined: {test.undefined}."
