"""The panel of plots. Many points are drawn as their density, in which a lone one still shows."""

import io
import math
import textwrap
import warnings
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from scipy import special

from symreg.data.columns import Column
from symreg.evaluation.arithmetic import FLOATS
from symreg.evaluation.sample import Sample
from symreg.fitting.statistics.figures import Figures
from symreg.fitting.statistics.formats import percent
from symreg.fitting.statistics.prediction import Prediction, at_points
from symreg.model.formula import column, column_names
from symreg.notation.characters import printable

CAPTION = (
    "The data with the fit, and the residuals: against the regressor, against the fitted values, "
    "in row order, as a histogram, and against normal quantiles at (i − 0.5)/n."
)
MAX_SEGMENTS, MAX_POINTS, CELLS = 300, 5000, 160
MAX_TICKS, LABEL_WIDTH = 10, 34  # the names, and the letters, that fit along one plot
POINT, LINE, FAINT = "#1f5c99", "#c2432b", "#9a9a9a"
_DENSITY = LinearSegmentedColormap.from_list("density", ["#7fb0dc", "#0a2540"])


class Panel(Figure):
    """A matplotlib figure that Jupyter shows without pyplot."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # a glyph is missing
            self.savefig(picture, format="png", dpi=130, metadata={"Software": None})
        return picture.getvalue()


def png(fit: Figures) -> bytes:
    return panel(fit)._repr_png_()


def panel(fit: Figures) -> Panel:
    figure = Panel(figsize=(10, 6.4), layout="constrained")
    data, against_x, against_fitted, in_order, histogram, quantiles = figure.subplots(
        2, 3, gridspec_kw={"hspace": 0.08}
    ).flat
    design, fitted, residuals = fit.design, fit.fittedvalues, fit.resid
    name, x = _abscissa(fit)
    _data(data, fit, name, x, fitted, fitted + residuals)
    label = "Residual"
    if design.weight is not None:
        residuals *= np.sqrt(design.sample.variable(FLOATS, design.weight, slice(None)))
        label = "Weighted residual"
    for axes, across, title, along in (
        (against_x, x, "Against the regressor", name),
        (against_fitted, fitted, "Against the fitted values", "Fitted value"),
        (in_order, np.arange(1.0, fit.nobs + 1), "In row order", "Row"),
    ):
        _points(axes, across, residuals)
        axes.axhline(0, color=LINE, linewidth=1)
        _label(axes, title, along, label)
    if name in design.sample.columns and (levels := design.sample.columns[name].levels):
        _name_levels(against_x, levels)
    if fit.nobs <= MAX_SEGMENTS:
        in_order.plot(np.arange(1, fit.nobs + 1), residuals, color=FAINT, linewidth=0.6, zorder=1)
    bins = min(2 * round(fit.nobs ** (1 / 3)) + 1, 80)
    histogram.hist(residuals, bins, color=POINT, edgecolor="white", linewidth=0.4)
    _label(histogram, "Histogram", label, "Rows")
    histogram.locator_params("y", integer=True)
    in_order.locator_params("x", integer=True)
    _quantiles(quantiles, residuals)
    _label(quantiles, "Normal Q-Q plot", "Normal quantile", label)
    return figure


def _abscissa(fit: Figures) -> tuple[str, np.ndarray]:
    """A single regressor, or the first column behind several. A category is the last choice."""
    design = fit.design
    if not fit.df_model:
        return "Row", np.arange(1.0, fit.nobs + 1)
    if fit.df_model == 1:
        return design.labels[1], design.sample.variable(FLOATS, design.variables[0], slice(None))
    columns = design.sample.columns
    used = (columns[name] for name in column_names(*design.formula.regressors))
    name = min(used, key=lambda each: each.level is not None).name  # a dummy has its category's
    return name, columns[name].floats(slice(None))


def _data(
    axes: Axes, fit: Figures, name: str, x: np.ndarray, fitted: np.ndarray, y: np.ndarray
) -> None:
    design = fit.design
    names = column_names(*design.formula.regressors)
    if len(names) > 1 and fit.df_model > 1:
        x = fitted
        axes.plot([x.min(), x.max()], [x.min(), x.max()], color=LINE, linewidth=1.5)
        _label(axes, "Data against the fit", "Fitted value", design.labels[-1])
    else:
        across, curve = _curve(fit, x)
        axes.fill_between(across, *curve.conf_int.T, color=LINE, alpha=0.18, linewidth=0, zorder=3)
        axes.plot(across, curve.mean, color=LINE, linewidth=1.5, zorder=4)
        title = f"Data, fit and {percent(fit.confidence)} band"
        _label(axes, title, name, design.labels[-1])
    if fit.nobs <= MAX_SEGMENTS:
        axes.vlines(x, fitted, y, color=FAINT, linewidth=0.6, zorder=1)
    _points(axes, x, y)


def _curve(fit: Figures, x: np.ndarray) -> tuple[np.ndarray, Prediction]:
    """Along the abscissa: a single regressor, or the one column behind them all."""
    across, regressors = np.linspace(x.min(), x.max(), 200), fit.design.formula.regressors
    if fit.df_model == 1:
        regressors = (column("x"),)
    points = Sample({name: Column(name, across) for name in column_names(*regressors)}, len(across))
    with np.errstate(all="ignore"):
        return across, at_points(fit, regressors, points)


def _points(axes: Axes, x: np.ndarray, y: np.ndarray) -> None:
    if len(x) <= MAX_POINTS:
        size, alpha = (4, 0.85) if len(x) <= MAX_SEGMENTS else (2, 0.5)
        axes.plot(x, y, "o", color=POINT, markersize=size, alpha=alpha, markeredgewidth=0)
        return
    (across, left, right), (up, bottom, top) = _cells(x), _cells(y)
    counts = np.bincount(up * CELLS + across, minlength=CELLS**2).reshape(CELLS, CELLS)
    extent, norm = (left, right, bottom, top), LogNorm(1, max(counts.max(), 2))
    axes.imshow(
        counts,
        _DENSITY,
        norm,
        aspect="auto",
        interpolation="nearest",
        origin="lower",
        extent=extent,
    )


def _cells(values: np.ndarray) -> tuple[np.ndarray, float, float]:
    low, high = float(values.min()), float(values.max())
    margin = max((high - low) / 25, 1e-12 * abs(low)) or 1
    low, high = low - margin, high + margin
    return ((values - low) * (CELLS / (high - low))).astype(np.intp), low, high


def normal_quantiles(ranks: np.ndarray, n: int) -> np.ndarray:
    return special.ndtri((ranks - 0.5) / n)


def _quantiles(axes: Axes, residuals: np.ndarray) -> None:
    """Of many rows, it keeps all in the tails and an even spread between them."""
    n = len(residuals)
    ranks = np.arange(1, n + 1)
    if n > MAX_POINTS:
        ranks = np.unique(np.ceil(n * special.ndtr(np.linspace(-7, 7, 4000))).astype(int))
    across, ordered = normal_quantiles(ranks, n), np.sort(residuals)
    _points(axes, across, ordered[ranks - 1])
    low, high = np.quantile(ordered, [0.25, 0.75])
    line = (low + high) / 2 + (high - low) / (2 * special.ndtri(0.75)) * across[[0, -1]]
    axes.plot(across[[0, -1]], line, color=LINE, linewidth=1)


def _name_levels(axes: Axes, levels: Sequence[str]) -> None:
    places = range(0, len(levels), math.ceil(len(levels) / MAX_TICKS))
    names = [_wrapped(levels[place], 1) for place in places]
    axes.set_xticks(places, names, rotation=30, ha="right", parse_math=False, usetex=False)


def _wrapped(text: str, lines: int = 3) -> str:
    return textwrap.fill(printable(text), LABEL_WIDTH, max_lines=lines, placeholder="…")


def _label(axes: Axes, title: str, across: str, up: str) -> None:
    axes.set_title(title, fontsize=11)
    axes.set_xlabel(_wrapped(across), parse_math=False, usetex=False)
    axes.set_ylabel(_wrapped(up), parse_math=False, usetex=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.locator_params(nbins=6)
