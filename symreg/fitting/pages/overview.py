"""A fit's summary and its report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from symreg.fitting.functions import EXACT_ROWS
from symreg.fitting.pages import worked
from symreg.fitting.pages.remarks import on_typesetting, rows
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.formats import (
    DIGITS,
    figure,
    figure_term,
    percent,
    probability,
    typeset,
)
from symreg.kernel.terms import Element, Name, Named, Neg, Symbol, Term, multiply
from symreg.model.estimators import Estimator
from symreg.model.formula import Formula, column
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

INFLUENTIAL_ROWS, PAGE_ROWS = 5, 36
_ZONES = {
    "positive": "so the tables show positive autocorrelation",
    "negative": "so the tables show negative autocorrelation",
    "none": "so the tables show no autocorrelation",
    "inconclusive": "so the tables are inconclusive, and only the exact p-value decides",
}


def summary(fit: Figures, notes: Sequence[str]) -> Document:
    page = _Page(fit)
    blocks = (
        *page.opening(),
        *page.instruments(),
        *page.diagnostics(findings=True),
        *_notes(notes),
    )
    return Document(fit.model.formula, blocks)


def report(fit: Figures, notes: Sequence[str], sections: Sequence[Block] = ()) -> Document:
    """Any further `sections` stand before the worked solution."""
    from symreg.fitting.pages.plots import CAPTION, png

    page = _Page(fit)
    if fit.design.instruments:
        analysis = [Heading("Instruments"), *page.instruments()]
    else:
        analysis = [Heading("Analysis of variance"), page.anova(), *page.further()]
    blocks = (
        *page.opening(),
        *_notes([*notes, *on_typesetting(fit)]),
        *sections,
        *analysis,
        Heading("Robust standard errors and variance inflation"),
        page.robust(),
        Heading("Diagnostics"),
        *page.diagnostics(findings=False),
        *(() if fit.design.instruments else page.conclusions()),
        *page.influence(),
        Figure(png(fit), CAPTION),
        *(worked.whole(fit) if page.can_be_worked else ()),
    )
    pieces = (piece for block in blocks for piece in _on_pages(block))
    return Document(f"{page.method}: {fit.model.formula}", tuple(pieces))


def _on_pages(block: Block) -> list[Block]:
    """LaTeX does not break a table, and would lose the rows past the foot of the page."""
    if not isinstance(block, Table):
        return [block]
    starts = range(0, len(block.rows), PAGE_ROWS)
    return [replace(block, rows=block.rows[start : start + PAGE_ROWS]) for start in starts]


def tests(fit: Figures, hypotheses: Sequence[str]) -> list[Block]:
    """A single restriction also has its left side less its right, with the standard error."""
    lines = []
    for hypothesis in hypotheses:
        test = fit.f_test(hypothesis)
        single: list[Text] = ["", "", ""]
        if test.df[0] == 1:
            single = [
                *map(_number, fit.combination(hypothesis)),
                _number(fit.t_test(hypothesis)[0], 4),
            ]
        lines.append((hypothesis, *single, *_test_cells(test)))
    header = ("Hypothesis", "Estimate", "Std. error", "t", "F", "df", "p")
    return [Heading("Tests"), Table(header, tuple(lines))] if lines else []


def _test_cells(test: Any) -> tuple[Text, ...]:
    df = ", ".join(map(str, np.atleast_1d(test.df)))
    return _number(test.statistic, 4), df, _chance(test.pvalue)


def _notes(notes: Sequence[str]) -> list[Block]:
    return [Items(tuple(notes))] if notes else []


class _Page:
    def __init__(self, fit: Figures) -> None:
        self.fit, self.fractions = fit, fit.solution.literal
        self.method = "Two-stage least squares" if fit.design.instruments else "Least squares"
        # Only the names of its statistics are used, and those do not depend on the regressors.
        line = Formula(column("y"), (column("x"),), fit.design.intercept)
        self.regression = Estimator(line, fit.model.weight, fit.model.notation)

    @property
    def can_be_worked(self) -> bool:
        """With instruments, the working sums over the rows exactly."""
        design = self.fit.design
        return design.narrow and not (design.instruments and design.n > EXACT_ROWS)

    def values(self, name: str) -> list[Any]:
        """An attribute's figures: as fractions where the fit is exact."""
        fit, covariance = self.fit, self.fit.covariance
        if self.fractions and name == "params":
            return fit.solution.estimates.tolist()
        if self.fractions and name == "bse" and not (covariance.robust or covariance.undefined):
            return covariance.standard_errors().tolist()
        if self.fractions and name != "bse":
            return [fit.unrounded(name)]
        return np.atleast_1d(getattr(fit, name)).tolist()

    def shown(self, name: str, digits: int = DIGITS) -> list[Text]:
        return [typeset(figure(value, digits, self.fractions)) for value in self.values(name)]

    def opening(self) -> Iterator[Block]:
        if self.fit.design.narrow:  # a longer one cannot be read
            yield self.equation()
        yield self.coefficients()
        yield Items(tuple(self.overall()))

    def equation(self) -> Annotated:
        formula = self.fit.design.formula
        terms = []
        for regressor, value, error in zip(
            formula.row(formula.regressors), *map(self.values, ("params", "bse")), strict=True
        ):
            term = multiply(figure_term(abs(value), DIGITS, self.fractions), regressor)
            terms.append(
                (Neg(term) if value < 0 else term, f"({figure(error, 4, self.fractions)})")
            )
        return Annotated(_estimated(formula.response, formula.labels[0]), tuple(terms))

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
        if fit.design.instruments:
            labels = ", ".join(fit.design.labels[z] for z in fit.design.instruments if z)
            yield f"{self.method}, with the instruments {labels}"
        if fit.covariance.robust:
            yield f"Robust standard errors, tests and intervals: {fit.covariance.name}"
        yield "Residual standard error ", *shown("sigma"), f" on {fit.df_resid:,} df"
        if fit.df_model:
            label = "" if regression.intercept else "Uncentred ", regression.r_squared, " = "
            yield label, *shown("rsquared"), ", adjusted ", *shown("rsquared_adj")
            df = f" on {fit.df_model} and {fit.covariance.df:,} df, p-value "
            f = ("Wald ", regression.f, " = ", _number(fit.fvalue))
            yield (
                f if fit.f_is_wald else (regression.f, " = ", *shown("fvalue")),
                df,
                _chance(fit.f_pvalue),
            )

    def anova(self) -> Table:
        fit, regression, shown = self.fit, self.regression, self.shown

        def line(total: Named, name: str, df: int, *rest: Text) -> tuple[Text, ...]:
            source = total.gloss.replace(" sum of squares", "").capitalize(), " (", total, ")"
            return source, f"{df:,}", *shown(name), *rest, *[""] * (3 - len(rest))

        test = shown("ms_explained")
        if not fit.f_is_wald:
            test += [*shown("fvalue"), _chance(fit.f_pvalue)]
        lines = (
            line(regression.ss_explained, "ss_explained", fit.df_model, *test),
            line(regression.ss_residual, "ss_residual", fit.df_resid, *shown("ms_residual")),
            line(regression.ss_total, "ss_total", fit.df_model + fit.df_resid),
        )
        return Table(("Source", "df", "Sum of squares", "Mean square", "F", "p"), lines)

    def further(self) -> Iterator[Block]:
        fit = self.fit
        text: list[Text] = ["Log-likelihood ", _number(fit.loglik), ", AIC ", _number(fit.aic)]
        text += [", BIC ", _number(fit.bic), "."]
        if test := fit.correlation:
            text += [" Correlation ", _number(test.r), ", t ", _number(test.statistic, 4)]
            text += [", p-value ", _chance(test.pvalue), "."]
        yield Paragraph(tuple(text))

    def robust(self) -> Table:
        fit, errors = self.fit, self.fit.robust_bse
        columns = (map(_number, each) for each in errors.values())
        inflation = [*[""] * (len(fit.terms) - fit.df_model), *(_number(v, 4) for v in fit.vif)]
        return Table(("", *errors, "VIF"), tuple(zip(fit.terms, *columns, inflation, strict=True)))

    def instruments(self) -> list[Block]:
        fit = self.fit
        found: dict[str, Any] = {f"Weak instruments ({x})": t for x, t in fit.first_stages.items()}
        found |= {"Wu-Hausman": fit.wu_hausman, "Sargan": fit.sargan}
        lines = tuple((name, *_test_cells(test)) for name, test in found.items() if test)
        return [Table(("Test", "Statistic", "df", "p"), lines)] if lines else []

    def influence(self) -> Iterator[Block]:
        fit, distances = self.fit, self.fit.cooks_distance
        if np.isnan(distances).all():
            return
        figures = distances, fit.resid_studentized, fit.leverage
        lines = tuple(
            (fit.design.sample.place(row), *(_number(float(each[row]), 4) for each in figures))
            for row in np.argsort(-distances, kind="stable")[:INFLUENTIAL_ROWS].tolist()
        )
        header = ("Most influential", "Cook's distance", "Studentised residual", "Leverage")
        yield Table(header, lines)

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
