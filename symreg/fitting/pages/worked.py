"""The worked solution of a fit: of one figure, of any formula, or of them all."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from symreg.errors import SymregError
from symreg.evaluation.algebra import EXACT_ALGEBRA
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import NUMERICAL, over_sums, robust_covariance, sums_of
from symreg.evaluation.sums import pairs
from symreg.evaluation.values import Values
from symreg.fitting.functions import EXACT_ROWS, bind, exact_sums
from symreg.fitting.pages.workings import Workings
from symreg.fitting.statistics.distributions import t_critical
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.formats import DIGITS, figure, percent, probability, typeset
from symreg.fitting.statistics.formulas import AUXILIARY, AUXILIARY_INPUTS, FIGURES
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Name, Named, Relation, Symbol, Term, add, multiply, substitute
from symreg.model import inference
from symreg.model.estimators import Estimator
from symreg.report.blocks import Block, Chain, Document, Heading, Paragraph, Row, Text
from symreg.report.presentable import Presentable

SECTIONS = {
    "Estimates": ("params",),
    "Sums of squares": ("ss_residual", "rsquared", "rsquared_adj", "sigma"),
    "Tests and intervals": ("bse", "pvalues", "conf_int", "f_pvalue", "correlation"),
    "Likelihood": ("aic", "bic"),
    "Diagnostics": ("durbin_watson", "breusch_pagan", "breusch_pagan_original", "white"),
}
_ONE_NUMBER = "a worked solution is of one number: choose a row, as in "
_BY_ROW = {"resid": "e_1", "fittedvalues": r"\hat y_1", "leverage": "h_{1,1}"}
_NOT_WORKED = """
    cov_params vif cooks_distance resid_studentized first_stages weak_instruments wu_hausman sargan
""".split()  # noqa: SIM905
_VARIANCE_TESTS = {
    "breusch_pagan": ("breusch_pagan", "studentised", "the regressors"),
    "breusch_pagan_original": ("breusch_pagan", "original", "the regressors"),
    "white": ("white", "studentised", "the regressors, their squares and their products"),
}


@dataclass(frozen=True, repr=False)
class Worked(Presentable):
    blocks: tuple[Block, ...]

    def document(self) -> Document:
        return Document("Worked solution", self.blocks)


def explain(fit: Figures, wanted: Any, arguments: Mapping[str, Any]) -> Worked:
    if isinstance(wanted, str) and wanted in (sections := _Sections(fit)).figures and not arguments:
        return Worked(tuple(sections.figures[wanted]()))
    if isinstance(wanted, str) and wanted in _BY_ROW:
        raise SymregError(_ONE_NUMBER + _BY_ROW[wanted])
    if wanted in _NOT_WORKED:
        raise SymregError(f"{wanted} has no worked solution: read fit.{wanted}")
    compiled, sample, constants = bound = bind(fit, wanted, arguments)
    if compiled.indices or bound.is_batch:
        raise SymregError(_ONE_NUMBER + "e_1 or h_{1,1}")
    fit.design.table.check_unchanged()
    sums = fit.design.sums(EXACT_ALGEBRA, fit.solution.exact.gram, compiled.variables)
    values = compiled.values(EXACT, sample, constants, sums)
    return Worked(tuple(Workings(values, fit.solution.literal).chains(compiled.term)))


def whole(fit: Figures) -> Iterator[Block]:
    yield Heading("Worked solution")
    shown = "Roots and logarithms" if fit.solution.literal else "Numbers"
    yield Paragraph(f"{shown} are shown to {DIGITS} significant digits, and are carried in full.")
    figures = _Sections(fit).figures
    for title, names in SECTIONS.items():
        if blocks := [block for name in names for block in figures[name]()]:
            yield from (Heading(title, 2), *blocks)


class _Sections:
    """`figures` gives the blocks for each attribute of the fit."""

    def __init__(self, fit: Figures) -> None:
        self.fit, self.regression = fit, over_sums(fit.design.model, fit.covariance.robust)
        fit.design.table.check_unchanged()
        values = fit.design.sample.values(EXACT)
        sums = exact_sums(fit, list(self.regression.formula.variables))
        values.update(zip(sums_of(self.regression), sums, strict=True))
        self.workings = Workings(values, fit.solution.literal)
        self.figures: dict[str, Callable[[], Iterable[Block]]] = {
            **{name: partial(self._figure, term) for name, term in FIGURES.items()},
            **{name: partial(self._likelihood, name) for name in ("loglik", "aic", "bic")},
            **{name: partial(self._auxiliary, name) for name in _VARIANCE_TESTS},
            "params": self._estimates,
            "bse": self._standard_errors,
            "tvalues": self._t_tests,
            "pvalues": self._t_tests,
            "conf_int": self._intervals,
            "fvalue": self._f_test,
            "f_pvalue": self._f_test,
            "correlation": self._correlation,
            "robust_bse": self._robust,
            "durbin_watson": self._durbin_watson,
        }
        if fit.covariance.robust:
            matrix = fit.cov_params
            for pair in pairs(len(matrix)):
                self._put(robust_covariance(*pair), matrix[pair])

    def _put(self, term: Term, value: float) -> None:
        if math.isfinite(value):
            self.workings.values[compile_term(term)] = rational(value)

    def _chains(self, *terms: Term) -> Iterator[Block]:
        return (chain for term in terms for chain in self.workings.chains(term))

    def _figure(self, term: Callable[[Estimator], Term]) -> Iterator[Block]:
        return self._chains(term(self.regression))

    def _estimates(self) -> Iterator[Block]:
        regression, number = self.regression, self.workings.number
        if regression.solver is NUMERICAL:
            sums = regression.response_sums
            yield from self._chains(*(entry for row in regression.gram for entry in row), *sums)
            yield Paragraph("The slopes solve the normal equations:")
            for row, total in zip(regression.gram, sums, strict=True):
                line = add(map(multiply, map(number, row), regression.slopes))
                yield Chain(number(total), (Row("=", line),))
        yield from self._chains(*regression.slopes, *regression.estimates)

    def _standard_errors(self) -> Iterator[Block]:
        regression, covariance = self.regression, self.fit.covariance
        if covariance.robust and covariance.undefined:
            return
        if covariance.robust:
            entry = robust_covariance(0, 0).name._replace(sub="j,j")
            yield Paragraph(
                (
                    Symbol(entry),
                    f" is on the diagonal of the robust covariance ({covariance.name}).",
                )
            )
        yield from self._chains(*map(regression.standard_error, regression.estimates))

    def _t_tests(self) -> Iterator[Block]:
        covariance = self.fit.covariance
        if covariance.robust and covariance.undefined:
            return
        law = f"t with {covariance.df:,} degrees of freedom, on both sides"
        for j, estimate in enumerate(self.regression.estimates):
            value = self.regression.t_statistic(j)
            yield from self._chains(Named(Name("t"), value, (estimate,), "call", "t against 0"))
            yield from _tail(self.fit.pvalues[j], law)

    def _intervals(self) -> Iterator[Block]:
        fit, regression = self.fit, self.regression
        if fit.covariance.undefined:
            return
        self._put(inference.CRITICAL_T, t_critical(fit.confidence, fit.covariance.df))
        yield from self._chains(*map(regression.standard_error, regression.estimates))
        known = Relation(inference.CRITICAL_T, "=", self.workings.number(inference.CRITICAL_T))
        yield Paragraph((f"The ends of the {percent(fit.confidence)} intervals, with ", known, ":"))
        for j in range(regression.p):
            yield from self._chains(*inference.coefficient_interval(regression, j))

    def _f_test(self) -> Iterator[Block]:
        fit = self.fit
        if not fit.df_model or (fit.f_is_wald and math.isnan(fit.fvalue)):
            return
        if fit.f_is_wald:
            yield Paragraph(
                (
                    "Wald's statistic for all the slopes, over their number, is F = ",
                    typeset(figure(fit.fvalue)),
                    ".",
                )
            )
        else:
            yield from self._chains(self.regression.f)
        law = f"F with {fit.df_model} and {fit.covariance.df:,} degrees of freedom"
        yield from _tail(fit.f_pvalue, law)

    def _correlation(self) -> Iterator[Block]:
        if self.fit.correlation is not None:
            r = inference.regressor_correlation(self.regression)
            yield from self._chains(r if self.fit.covariance.robust else inference.correlation_t(r))

    def _robust(self) -> Iterator[Block]:
        regression = self.regression
        pairs = ((j, kind) for kind in inference.SANDWICH for j in range(regression.p))
        return self._chains(*(inference.robust_standard_error(regression, *pair) for pair in pairs))

    def _likelihood(self, name: str) -> Iterator[Block]:
        if not self.fit.design.instruments:
            self._put(self.regression.log_weights, self.fit.log_weights)
            yield from self._figure(FIGURES[name])

    def _durbin_watson(self) -> Iterator[Block]:
        if self.fit.solution.perfect or self.fit.design.instruments:
            return
        quantity, values = self.regression.durbin_watson, self.workings.values
        if self.fit.nobs > EXACT_ROWS:  # the fit has the quotient, which saves an exact pass
            above, below = map(compile_term, quantity.value.children)
            values[above] = rational(self.fit.durbin_watson.statistic) * values[below]
        yield from self._chains(quantity)

    def _auxiliary(self, name: str) -> Iterator[Block]:
        test, (regression, statistic, regressors) = getattr(self.fit, name), _VARIANCE_TESTS[name]
        if test.undefined:
            return
        sums = map(rational, getattr(self.fit.auxiliaries, regression).sums)
        values = Values(EXACT, self.fit.nobs).given(dict(zip(AUXILIARY_INPUTS, sums, strict=True)))
        squares = inference.auxiliary_response(self.regression) / self.regression.ml_variance
        yield Paragraph((f"{test.name}. In the regression of ", squares, f" on {regressors}:"))
        names = self.regression.ss_total.name, self.regression.ss_explained.name, Name("y", "bar")
        marked = (Symbol(name._replace(sub="aux")) for name in names)
        local = dict(zip(AUXILIARY_INPUTS[1:], marked, strict=True))
        values = values.given({new: values[compile_term(old)] for old, new in local.items()})
        yield Workings(values, fractions=False).chain(substitute(AUXILIARY[statistic], local))
        degrees = "degrees" if test.df > 1 else "degree"
        yield from _tail(test.pvalue, f"χ² with {test.df} {degrees} of freedom")


def _tail(p: float, law: str) -> Iterator[Block]:
    if not math.isnan(p):
        text: Text = (f"Under {law}, the p-value is ", typeset(probability(p)), ".")
        yield Paragraph(text)
