"""A fit's summary and its report."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from symreg.evaluation.compiler import compile_term
from symreg.evaluation.formulas import compiled, over_sums
from symreg.fitting.pages import worked
from symreg.fitting.pages.remarks import rows
from symreg.fitting.statistics.figures import TERMS, Figures
from symreg.fitting.statistics.formats import (
    DIGITS,
    figure,
    figure_term,
    percent,
    probability,
    typeset,
)
from symreg.kernel.terms import Element, Name, Named, Neg, Symbol, Term, multiply
from symreg.report.blocks import (
    Annotated,
    Block,
    Document,
    Figure,
    Heading,
    Items,
    Paragraph,
    Table,
    Text,
)

MAX_WORKED_REGRESSORS = 12
_ZONES = {
    "positive": "so the tables show positive autocorrelation",
    "negative": "so the tables show negative autocorrelation",
    "none": "so the tables show no autocorrelation",
    "inconclusive": "so the tables are inconclusive, and only the exact p-value decides",
}


def summary(fit: Figures, notes: Sequence[str]) -> Document:
    page = _Page(fit)
    robust = [page.robust()] if fit.model.errors == "heteroskedastic" else []
    blocks = (*page.opening(), *robust, *page.diagnostics(findings=True), *_notes(notes))
    return Document(fit.model.formula, blocks)


def report(fit: Figures, notes: Sequence[str]) -> Document:
    from symreg.fitting.pages.plots import CAPTION, png

    page = _Page(fit)
    blocks = (
        *page.opening(),
        *_notes(notes),
        Heading("Analysis of variance"),
        page.anova(),
        *page.further(),
        Heading("Robust standard errors"),
        page.robust(),
        Heading("Diagnostics"),
        *page.diagnostics(findings=False),
        *page.conclusions(),
        Figure(png(fit), CAPTION),
        *(worked.whole(fit) if fit.df_model <= MAX_WORKED_REGRESSORS else ()),
    )
    return Document(f"Least squares: {fit.model.formula}", blocks)


def _notes(notes: Sequence[str]) -> list[Block]:
    return [Items(tuple(notes))] if notes else []


class _Page:
    def __init__(self, fit: Figures) -> None:
        self.fit, self.regression = fit, over_sums(fit.model)
        self.fractions = fit.estimation.literal

    def values(self, name: str) -> list[Any]:
        """An attribute's figures: as fractions where the fit is exact."""
        if not self.fractions:
            return np.atleast_1d(getattr(self.fit, name)).tolist()
        solution = self.fit.estimation.solution
        steps = compiled(TERMS[name], solution.regression)
        try:
            return [solution[each] for each in steps]
        except ArithmeticError:
            return [math.nan] * len(steps)

    def shown(self, name: str, digits: int = DIGITS) -> list[Text]:
        return [typeset(figure(value, digits, self.fractions)) for value in self.values(name)]

    def opening(self) -> Iterator[Block]:
        yield self.equation()
        yield self.coefficients()
        yield Items(tuple(self.overall()))

    def equation(self) -> Annotated:
        regression = self.regression
        terms = []
        for column, value, error in zip(
            regression.columns, *map(self.values, ("params", "bse")), strict=True
        ):
            term = multiply(figure_term(abs(value), DIGITS, self.fractions), column)
            terms.append(
                (Neg(term) if value < 0 else term, f"({figure(error, 4, self.fractions)})")
            )
        return Annotated(_estimated(regression.y, self.fit.model.parsed.labels[0]), tuple(terms))

    def coefficients(self) -> Table:
        fit = self.fit
        tail = (1 - fit.confidence) / 2
        header = ("", "Estimate", "Std. error", "t", "p", percent(tail), percent(1 - tail))
        columns = (
            fit.terms,
            self.shown("params"),
            self.shown("bse"),
            [_number(t, 4) for t in fit.tvalues],
            map(_chance, fit.pvalues),
            *([_number(ends[side]) for ends in fit.conf_int] for side in (0, 1)),
        )
        return Table(header, tuple(zip(*columns, strict=True)))

    def overall(self) -> Iterator[Text]:
        fit, regression, shown = self.fit, self.regression, self.shown
        left_out = f"{fit.left_out:,}" if fit.left_out else "none"
        yield f"{rows(fit.nobs)} used, {left_out} left out"
        yield "Residual standard error ", *shown("sigma"), f" on {fit.df_resid:,} df"
        if fit.df_model:
            label = "" if regression.intercept else "Uncentred ", regression.r_squared, " = "
            yield label, *shown("rsquared"), ", adjusted ", *shown("rsquared_adj")
            df = f" on {fit.df_model} and {fit.df_resid:,} df, p-value "
            yield regression.f, " = ", *shown("fvalue"), df, _chance(fit.f_pvalue)

    def anova(self) -> Table:
        fit, regression, shown = self.fit, self.regression, self.shown

        def line(total: Named, name: str, df: int, *rest: Text) -> tuple[Text, ...]:
            source = total.gloss.replace(" sum of squares", "").capitalize(), " (", total, ")"
            return source, f"{df:,}", *shown(name), *rest, *[""] * (3 - len(rest))

        test = (*shown("ms_explained"), *shown("fvalue"), _chance(fit.f_pvalue))
        df_total = int(fit.estimation.solution[compile_term(regression.df_total)])
        lines = (
            line(regression.ss_explained, "ss_explained", fit.df_model, *test),
            line(regression.ss_residual, "ss_residual", fit.df_resid, *shown("ms_residual")),
            line(regression.ss_total, "ss_total", df_total),
        )
        return Table(("Source", "df", "Sum of squares", "Mean square", "F", "p"), lines)

    def further(self) -> Iterator[Block]:
        fit = self.fit
        text: list[Text] = ["Log-likelihood ", _number(fit.loglik), ", AIC ", _number(fit.aic), "."]
        if test := fit.correlation:
            text += [" Correlation ", _number(test.r), ", t ", _number(test.statistic, 4)]
            text += [", p-value ", _chance(test.pvalue), "."]
        yield Paragraph(tuple(text))

    def robust(self) -> Table:
        errors = self.fit.robust_bse
        columns = (map(_number, each) for each in errors.values())
        return Table(("", *errors), tuple(zip(self.fit.terms, *columns, strict=True)))

    def diagnostics(self, findings: bool) -> list[Block]:
        serial = self.fit.durbin_watson
        tests: list[tuple[Any, str, float]] = [(serial, "", serial.p_two_sided)]
        tests += [(test, str(test.df), test.pvalue) for test in self.fit.variance_tests]
        lines = tuple(
            (test.name, *[test.finding] * findings, _number(test.statistic, 4), df, _chance(p))
            for test, df, p in tests
            if not test.undefined
        )
        header = (
            "Test",
            *[f"Finding at {percent(serial.level)}"] * findings,
            "Statistic",
            "df",
            "p",
        )
        return [Table(header, lines, labels=1 + findings)] if lines else []

    def conclusions(self) -> Iterator[Block]:
        serial = self.fit.durbin_watson
        tests: tuple[Any, ...] = (serial, *self.fit.variance_tests)
        yield Items(tuple(f"{test.name}. {test.conclusion}" for test in tests))
        if not serial.undefined:
            yield Paragraph(tuple(self.bounds()))

    def bounds(self) -> Iterator[Text]:
        serial, statistic = self.fit.durbin_watson, self.regression.durbin_watson
        nearer = statistic if serial.statistic < 2 else 4 - statistic
        yield "The exact one-sided Durbin-Watson p-values are ", _chance(serial.p_positive)
        yield " for positive autocorrelation and ", _chance(serial.p_negative), " for negative. "
        yield f"For a one-sided test at {percent(serial.level)}, the bounds are "
        for end, value in (("L", serial.d_lower), ("U", serial.d_upper)):
            yield (
                Symbol(Name("d", sub=end)),
                f" = {value:.3f}",
                " and " if end == "L" else ". Here ",
            )
        yield (
            nearer,
            f" is {min(serial.statistic, 4 - serial.statistic):.3f}, {_ZONES[serial.zone]}.",
        )


def _estimated(response: Term, label: str) -> Term:
    name = response.name if isinstance(response, Element) else Name(label)
    return Symbol(name._replace(accent="hat"))


def _number(value: float, digits: int = DIGITS) -> Text:
    return typeset(figure(value, digits))


def _chance(p: float) -> Text:
    return typeset(probability(p))
