"""fit and lambdify against their peers, each with its arrays laid out for it."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan, het_white
from statsmodels.stats.stattools import durbin_watson

import symreg
from benchmarks import wide
from benchmarks.measure import SYMREG, Row, call_cost, process_cost, statsmodels_cost

SIZES = (30, 1_000, 100_000, 1_000_000, 5_000_000)
CARS = Path(__file__).parents[1] / "examples/cars.csv"


def rows() -> Iterator[Row]:
    yield from wide.rows()
    for n in SIZES:
        yield from _in_memory(*_line(n))
    yield from _largest(*_line(SIZES[-1]))
    yield from _hard_data()
    yield _batch()
    yield _durbin_watson(*_line(100_000))
    yield from _processes()


def _line(*shape: int, noise: float = 5) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(shape)
    x = rng.uniform(0, 100, shape)
    return x, 3 + 0.5 * x + rng.normal(0, noise, shape)


def _estimates(x: np.ndarray, y: np.ndarray) -> object:
    fit = symreg.fit(x=x, y=y)
    return fit.params, fit.bse, fit.pvalues, fit.rsquared


def _diagnostics(x: np.ndarray, y: np.ndarray) -> object:
    fit = symreg.fit(x=x, y=y)
    tests = fit.f_pvalue, fit.durbin_watson.statistic, fit.breusch_pagan.pvalue, fit.white.pvalue
    return fit.params, fit.bse, fit.pvalues, fit.rsquared, tests


def _their_diagnostics(design: np.ndarray, y: np.ndarray) -> object:
    fit = sm.OLS(y, design, hasconst=True).fit()
    e = fit.resid
    tests = fit.f_pvalue, durbin_watson(e), het_breuschpagan(e, design), het_white(e, design)
    return fit.params, fit.bse, fit.pvalues, fit.rsquared, tests


def _against_linregress(work: str, x: np.ndarray, y: np.ndarray, target: float | None) -> Row:
    ours, theirs = call_cost(partial(_estimates, x, y)), call_cost(partial(stats.linregress, x, y))
    return Row(work, ours, "linregress", theirs, target)


def _in_memory(x: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    n = len(x)
    yield _against_linregress(f"fit, n = {n:,}", x, y, 2)
    ours = call_cost(partial(_diagnostics, x, y))
    theirs = call_cost(partial(_their_diagnostics, sm.add_constant(x), y))
    yield Row(f"fit with diagnostics, n = {n:,}", ours, "statsmodels", theirs, 3 if n < 1e5 else 20)


def _largest(x: np.ndarray, y: np.ndarray) -> Iterator[Row]:
    work, ours = f"fit, n = {len(x):,}", call_cost(partial(_estimates, x, y))
    moments = [
        pl.cov("x", "y"),
        pl.all().var().name.suffix("_v"),
        pl.all().mean().name.suffix("_m"),
    ]
    polars = partial(pl.DataFrame({"x": x, "y": y}).select, moments)
    yield Row(work, ours, "polars cov and var", call_cost(polars))
    yield Row(work, ours, "one read of the arrays", call_cost(lambda: (x.max(), y.max())))
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "xy.npy"), [x, y])
        mapped = call_cost(partial(_diagnostics, *np.load(path, mmap_mode="r")))
        yield Row(f"fit with diagnostics, n = {len(x):,}, memory-mapped", mapped)


def _hard_data() -> Iterator[Row]:
    for n in (30, 1_000_000):
        x, y = _line(n)
        yield _against_linregress(f"fit, n = {n:,}, x near 1.7e9", x + 1.7e9, y, None)
        yield _against_linregress(f"fit, n = {n:,}, no slope", x, y - 0.5 * x, None)
        yield _against_linregress(f"fit, n = {n:,}, R² = 0.999995", *_line(n, noise=0.03), None)
        yield _against_linregress(f"fit, n = {n:,}, perfect", *_line(n, noise=0), None)


def _batch() -> Row:
    x, y = _line(10_000, 50)
    ours = call_cost(partial(symreg.lambdify(r"\hat\beta_1"), x=x, y=y))
    theirs = call_cost(partial(stats.linregress, x, y, axis=1))
    return Row("lambdify, 10,000 samples of n = 50", ours, "linregress with an axis", theirs, 30)


def _durbin_watson(x: np.ndarray, y: np.ndarray) -> Row:
    ours, design = (
        call_cost(lambda: symreg.fit(x=x, y=y).durbin_watson.p_positive),
        sm.add_constant(x),
    )
    theirs = call_cost(lambda: sm.OLS(y, design, hasconst=True).fit())
    work = f"fit and exact Durbin-Watson p-value, n = {len(x):,}"
    return Row(work, ours, "statsmodels' fit alone", theirs, 1 / 5)


def _processes() -> Iterator[Row]:
    def row(work: str, path: Path, formula: str, runs: int, target: float | None = None) -> Row:
        ours = process_cost(SYMREG, "fit", path, formula, runs=runs)
        theirs = statsmodels_cost(path, formula, runs)
        return Row(f"symreg fit, {work}", ours, "statsmodels script", theirs, target)

    yield row("cars", CARS, "dist ~ speed", 5, 1)
    with tempfile.TemporaryDirectory() as folder:
        for n in (1_000_000, 4_000_000):
            x, y = _line(n)
            pl.DataFrame({"x": x, "y": y}).write_csv(
                path := Path(folder, "xy.csv"), float_precision=6
            )
            yield row(f"CSV of {n:,} rows", path, "y ~ x", 2)
