"""The worked solution of a fit: of one figure, of any formula, or of them all."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from symreg.errors import SymregError
from symreg.evaluation.compiler import compile_term
from symreg.evaluation.exact import EXACT
from symreg.evaluation.formulas import NUMERICAL, over_sums
from symreg.evaluation.program import program
from symreg.fitting.functions import with_arguments
from symreg.fitting.pages.workings import Workings
from symreg.fitting.solving.estimation import EXACT_ROWS
from symreg.fitting.solving.solution import Solution
from symreg.fitting.statistics.distributions import t_critical
from symreg.fitting.statistics.figures import TERMS, Figures, correlation_t
from symreg.fitting.statistics.formats import DIGITS, percent, probability, typeset
from symreg.fitting.statistics.heteroskedasticity import original, studentised
from symreg.fitting.statistics.residuals import response
from symreg.kernel.numbers import rational
from symreg.kernel.terms import Name, Named, Relation, Term, add, multiply
from symreg.model import inference
from symreg.report.blocks import Block, Chain, Document, Heading, Paragraph, Row, Text
from symreg.report.presentable import Presentable

SECTIONS = {
    "Estimates": ("params",),
    "Sums of squares": ("ss_residual", "rsquared", "rsquared_adj", "sigma"),
    "Tests and intervals": ("bse", "pvalues", "conf_int", "f_pvalue", "correlation"),
    "Likelihood": ("aic",),
    "Diagnostics": ("durbin_watson", "breusch_pagan", "breusch_pagan_original", "white"),
}
_ONE_NUMBER = "a worked solution is of one number: choose a row, as in "
_BY_ROW = {"resid": "e_1", "fittedvalues": r"\hat y_1", "leverage": "h_{1,1}"}
_VARIANCE_TESTS = {
    "breusch_pagan": ("breusch_pagan", studentised, "the regressors"),
    "breusch_pagan_original": ("breusch_pagan", original, "the regressors"),
    "white": ("white", studentised, "the regressors, their squares and their products"),
}


@dataclass(frozen=True, repr=False)
class Worked(Presentable):
    blocks: tuple[Block, ...]

    def document(self) -> Document:
        return Document("Worked solution", self.blocks)


def explain(fit: Figures, figure: Any, given: Mapping[str, Any]) -> Worked:
    if isinstance(figure, str) and figure in (sections := _Sections(fit)).figures and not given:
        return Worked(tuple(sections.figures[figure]()))
    if isinstance(figure, str) and figure in _BY_ROW:
        raise SymregError(_ONE_NUMBER + _BY_ROW[figure])
    compiled, estimation = program(figure, fit.model), fit.estimation
    sample, constants = with_arguments(compiled, estimation, given)
    if compiled.indices or any(each.values.ndim > 1 for each in constants.values()):
        raise SymregError(_ONE_NUMBER + "e_1 or h_{1,1}")
    estimation.design.check_unchanged()
    values = compiled.values(EXACT, sample, constants, compiled.own(estimation.exact.sums))
    return Worked(tuple(Workings(values, estimation.literal).chains(compiled.term)))


def whole(fit: Figures) -> Iterator[Block]:
    yield Heading("Worked solution")
    shown = "Roots and logarithms" if fit.estimation.literal else "Numbers"
    yield Paragraph(f"{shown} are shown to {DIGITS} significant digits, and are carried in full.")
    figures = _Sections(fit).figures
    for title, names in SECTIONS.items():
        if blocks := [block for name in names for block in figures[name]()]:
            yield from (Heading(title, 2), *blocks)


class _Sections:
    """`figures` gives the blocks for each attribute of the fit."""

    def __init__(self, fit: Figures) -> None:
        self.fit, self.regression = fit, over_sums(fit.model)
        estimation = fit.estimation
        estimation.design.check_unchanged()
        read = partial(estimation.design.sample.read, EXACT)
        values = Solution(self.regression, EXACT, fit.nobs, estimation.fractions, read)
        self.workings = Workings(values, estimation.literal)
        self.figures: dict[str, Callable[[], Iterable[Block]]] = {
            **{name: partial(self._family, family) for name, family in TERMS.items()},
            **{name: partial(self._auxiliary, name) for name in _VARIANCE_TESTS},
            "params": self._estimates,
            "tvalues": self._t_tests,
            "pvalues": self._t_tests,
            "conf_int": self._intervals,
            "f_pvalue": self._f_test,
            "correlation": self._correlation,
            "robust_bse": self._robust,
            "aic": self._aic,
            "durbin_watson": self._durbin_watson,
        }

    def _chains(self, *terms: Term) -> Iterator[Block]:
        return (chain for term in terms for chain in self.workings.chains(term))

    def _family(self, family: Callable[[Any], Iterable[Term]]) -> Iterator[Block]:
        return self._chains(*family(self.regression))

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

    def _t_tests(self) -> Iterator[Block]:
        law = f"t with {self.fit.df_resid:,} degrees of freedom, on both sides"
        for j, estimate in enumerate(self.regression.estimates):
            value = self.regression.t_statistic(j)
            yield from self._chains(Named(Name("t"), value, (estimate,), "call", "t against 0"))
            yield from _tail(self.fit.pvalues[j], law)

    def _intervals(self) -> Iterator[Block]:
        fit = self.fit
        if not fit.df_resid:
            return
        critical = t_critical(fit.confidence, fit.df_resid)
        self.workings.values[compile_term(inference.CRITICAL_T)] = rational(critical)
        yield from self._family(TERMS["bse"])
        known = Relation(inference.CRITICAL_T, "=", self.workings.number(inference.CRITICAL_T))
        yield Paragraph((f"The ends of the {percent(fit.confidence)} intervals, with ", known, ":"))
        yield from self._family(TERMS["conf_int"])

    def _f_test(self) -> Iterator[Block]:
        fit = self.fit
        if fit.df_model:
            yield from self._family(TERMS["fvalue"])
            yield from _tail(
                fit.f_pvalue, f"F with {fit.df_model} and {fit.df_resid:,} degrees of freedom"
            )

    def _correlation(self) -> Iterator[Block]:
        if self.fit.correlation is not None:
            yield from self._family(correlation_t)

    def _robust(self) -> Iterator[Block]:
        regression = self.regression
        pairs = ((j, kind) for kind in inference.SANDWICH for j in range(regression.p))
        return self._chains(*(inference.robust_standard_error(regression, *pair) for pair in pairs))

    def _aic(self) -> Iterator[Block]:
        for term, value in self.fit.log_weights.items():
            self.workings.values[compile_term(term)] = rational(value)
        return self._family(TERMS["aic"])

    def _durbin_watson(self) -> Iterator[Block]:
        if self.fit.estimation.perfect:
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
        solved = getattr(self.fit.auxiliaries, regression).in_fractions
        auxiliary = over_sums(
            dataclasses.replace(solved.regression.model, sums=self.fit.model.sums)
        )
        workings = Workings(Solution(auxiliary, EXACT, solved.n, solved.sums), fractions=False)
        squares = Relation(auxiliary.y, "=", response(self.regression))
        yield Paragraph((f"{test.name}. In the regression of ", squares, f" on {regressors}:"))
        yield workings.chain(*statistic(auxiliary))
        degrees = "degrees" if test.df > 1 else "degree"
        yield from _tail(test.pvalue, f"χ² with {test.df} {degrees} of freedom")


def _tail(p: float, law: str) -> Iterator[Block]:
    if not math.isnan(p):
        text: Text = (f"Under {law}, the p-value is ", typeset(probability(p)), ".")
        yield Paragraph(text)
