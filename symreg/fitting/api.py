"""symreg.fit, and the fit that it returns."""

from __future__ import annotations

import dataclasses
import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from symreg.data.headings import among
from symreg.data.request import as_reading
from symreg.errors import SymregError
from symreg.fitting.functions import evaluate
from symreg.fitting.pages import overview, remarks
from symreg.fitting.pages.worked import Worked, explain
from symreg.fitting.preparation import Plan, Prepared, plan
from symreg.fitting.solving.design import design
from symreg.fitting.solving.solution import solve
from symreg.fitting.statistics.covariance import Variant
from symreg.fitting.statistics.distributions import Tiny
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.labelled import Labelled
from symreg.fitting.statistics.prediction import Prediction, predict
from symreg.kernel.caching import cached
from symreg.model.specification import Model, as_model
from symreg.report.blocks import Document
from symreg.report.files import InputFile, input_files
from symreg.report.presentable import Presentable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_KEYS = """
    terms nobs left_out df_model df_resid params bse tvalues pvalues confidence conf_int ss_total
    ss_explained ss_residual ms_explained ms_residual rsquared rsquared_adj sigma fvalue f_pvalue
    loglik aic correlation durbin_watson breusch_pagan breusch_pagan_original white robust_bse notes
    bic cov_type df_tests cov_params vif first_stages weak_instruments wu_hausman sargan
""".split()  # noqa: SIM905
_ROW_KEYS = ("rows", "cooks_distance", "resid_studentized")
MAX_LISTED_ROWS = 10_000
_TEST_KEYS = """
    name r statistic pvalue df p_positive p_negative p_two_sided d_lower d_upper zone conclusion
""".split()  # noqa: SIM905


def fit(
    model: Model | str | None = None,
    data: Any = None,
    *,
    weights: Any = None,
    cov: str | None = None,
    lags: int | None = None,
    cluster: Any = None,
    subset: Any = None,
    confidence: float = 0.95,
    exact: bool = False,
    decimal: Literal[".", ","] | None = None,
    date_format: str | None = None,
    missing: Any = None,
    sheet: str | None = None,
    rows: tuple[int, int] | None = None,
    **columns: Any,
) -> Fit:
    """Fit a model by least squares: `fit("dist ~ speed", data)` or `fit(x=x, y=y)`.

    `data` is a data frame, a mapping of arrays, or a file or its path. `weights` is a column or an
    expression such as "1/x", and `subset` a condition such as "cyl > 4". `cov` is "HC0" to "HC3",
    or "HAC" with `lags`, and `cluster` names a column: either sets the covariance behind every
    standard error, test and interval. `exact` reads decimals as they were typed and shows
    fractions. `decimal` and `date_format` settle what the data leaves ambiguous, and `missing`
    lists its codes for a missing value. `sheet` chooses a workbook's sheet, and `rows` the first
    and the last row, counted from 1 beneath the header.

    Where the columns are keywords, a keyword that is a name in the formula is a column, and
    `weights`, `subset` and `cluster` may be arrays.
    """
    if not (model is None or isinstance(model, str | Model)):
        raise SymregError('give a formula first, as in fit("y ~ x", data), or write fit(x=x, y=y)')
    options = _Options(
        weights,
        cluster,
        subset,
        cov,
        lags,
        confidence,
        exact,
        decimal,
        date_format,
        missing,
        sheet,
        rows,
    )
    if data is None:
        options = _without_columns(options, _specified(model, None).parsed.columns, columns)
    if not (isinstance(options.confidence, float) and 0 < options.confidence < 1):
        raise SymregError(f"confidence cannot be {confidence!r}: give a share such as 0.95")
    if data is not None and columns:
        raise SymregError(
            f"{next(iter(columns))!r} is not among the options, {', '.join(_Options._fields)}. "
            "If it is a column, give the data once: as a table, or as keywords"
        )
    arrays = {k: v for k, v in zip(_ARRAYS, options, strict=False) if not isinstance(v, str | None)}
    if arrays:
        names: dict[str, Any] = {key: key for key in arrays}
        columns, options = columns | arrays, options._replace(**names)
    if (data is None) == (not columns):
        raise SymregError(
            'give the data once: as in fit("y ~ x", data), with any weights, clusters or subset '
            "named by its columns, or as in fit(x=x, y=y)"
        )
    model = _specified(model, options.weights)
    default = "HC3" if model.errors == "heteroskedastic" else "classical"
    variant = Variant.chosen(options.cov, options.lags, options.cluster, default)
    reading = as_reading(options.decimal, options.date_format, options.missing)
    planned = plan(model, options.cluster, options.subset, reading)
    planned, sample = planned.read(columns or data, options.sheet, options.rows, tuple(arrays))
    if not model.parsed.dot:
        _refuse_spare(columns, planned)
    prepared = planned.prepare(sample.as_typed() if options.exact else sample)
    inputs = () if columns else input_files(data)
    return _fit(model, prepared, variant, options.confidence, options.exact, inputs)


def _refuse_spare(columns: dict[str, Any], planned: Plan) -> None:
    if len(columns) > len(planned.readings):
        spare = next(key for key in columns if key not in planned.readings)
        formula = planned.model.formula
        raise SymregError(f"{spare!r} is neither an option nor in {formula}: leave it out")


_ARRAYS = ("weights", "cluster", "subset")  # the first of the options


class _Options(NamedTuple):
    weights: Any = None
    cluster: Any = None
    subset: Any = None
    cov: str | None = None
    lags: int | None = None
    confidence: float = 0.95
    exact: bool = False
    decimal: str | None = None
    date_format: str | None = None
    missing: Any = None
    sheet: str | None = None
    rows: tuple[int, int] | None = None


def _without_columns(
    options: _Options, names: tuple[str, ...], columns: dict[str, Any]
) -> _Options:
    """Move each option that the formula names, and that holds values, to the columns."""
    for key in _named_options(names):
        value = getattr(options, key)
        if not isinstance(value, str | float | int | None) and not among([key], columns):
            columns[key] = value
            options = options._replace(**{key: _Options._field_defaults[key]})
    return options


@lru_cache(maxsize=256)
def _named_options(names: tuple[str, ...]) -> list[str]:
    return among(_Options._fields, names)


@lru_cache(maxsize=256)
def _specified(given: Model | str | None, weights: str | None) -> Model:
    model = as_model(given)
    return model if weights is None else dataclasses.replace(model, weights=weights)


def _fit(
    model: Model,
    prepared: Prepared,
    variant: Variant,
    confidence: float,
    exact: bool,
    inputs: tuple[InputFile, ...],
) -> Fit:
    solution = solve(design(prepared.model, prepared.sample), exact)
    fitted = Fit(model, solution, prepared.coding, variant, confidence)
    fitted._inputs = inputs
    return fitted


class Fit(Figures, Presentable):
    """A fitted model. Printed, it is a summary; `save` writes the whole report."""

    _inputs: tuple[InputFile, ...] = ()

    @property
    def inputs(self) -> tuple[InputFile, ...]:
        return self._inputs

    @cached
    def notes(self) -> list[str]:
        """How the data was read, and the reason for each undefined figure."""
        return remarks.notes(self)

    def evaluate(self, expression: Any, /, **values: Any) -> Any:
        r"""Any formula on this data: `fit.evaluate(r"\hat\beta_0 + \hat\beta_1 c", c=21)`.

        A free index gives an array. An exact fit gives a Fraction where the value is one.
        `given=[...]` defines further names.
        """
        return evaluate(self, expression, values)

    def explain(self, figure: Any, /, **values: Any) -> Worked:
        """The worked solution for an attribute, such as "bse", or for any formula."""
        return explain(self, figure, values)

    def predict(self, data: Any = None, /, **columns: Any) -> Prediction:
        """The fitted mean and both intervals at new points: `fit.predict(speed=[10, 21])`.

        `data` is a frame, a mapping or a file, from which `sheet` and `rows` choose as in `fit`.
        Its values are read as the fit's own were, and `save` will not write over it.
        """
        if data is None:
            return predict(self, columns, self.inputs)
        if columns.keys() - {"sheet", "rows"}:
            raise SymregError("give the new points once: as a data frame, or as keywords")
        self._inputs = tuple(dict.fromkeys([*self._inputs, *input_files(data)]))
        return predict(self, data, self.inputs, **columns)

    def plot(self) -> Figure:
        """The data with the fit, and five views of the residuals, as a matplotlib figure."""
        from symreg.fitting.pages.plots import panel

        return panel(self)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain data, with None if undefined and a Decimal if below 1e-300.

        Those of each row are left out of a long fit.
        """
        keys = (*_KEYS, *_ROW_KEYS) if self.nobs <= MAX_LISTED_ROWS else _KEYS
        return {"formula": self.model.formula} | {key: plain(getattr(self, key)) for key in keys}

    def summary(self) -> Document:
        return overview.summary(self, self.notes)

    def document(self) -> Document:
        return overview.report(self, self.notes)

    def __reduce__(self) -> tuple[Any, ...]:
        self.design.table.check_unchanged()
        prepared = Prepared(self.design.model, self.design.sample, self.coding)
        options = self.covariance.variant, self.confidence, self.solution.literal, self.inputs
        return _fit, (self.model, prepared, *options)


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return plain(value.tolist())
    if isinstance(value, Tiny):
        return value.exact
    if hasattr(value, "statistic"):
        return {key: plain(getattr(value, key)) for key in _TEST_KEYS if hasattr(value, key)}
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, Labelled | list | tuple):
        return list(map(plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
