"""Wide fits, categories with clusters, and instruments: a process's first call, and later ones.

`python -m benchmarks.wide CASE WHO SIZE...` times one of them.
"""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.measure import MIB, Cost, Row

Work = Callable[[], object]
ROBUST_SIZES = ((4_000, 25), (4_000, 95), (150_000, 60), (800_000, 12))


def rows() -> Iterator[Row]:
    for n, k in ROBUST_SIZES:
        yield from _compared(f"HC3, {n:,} × {k}", ("robust", n, k), {"statsmodels": 2})
    work = "200 levels and clusters, n = 200,000"
    yield from _compared(work, ("category", 200_000, 200), {"statsmodels": 2, "pyfixest": None})
    work = "two-stage least squares, n = 1,000,000"
    yield from _compared(work, ("two_stage", 1_000_000, 5), {"linearmodels": 2})


def _compared(work: str, case: tuple, targets: dict[str, float | None]) -> Iterator[Row]:
    def costs(who: str) -> tuple[Cost, Cost]:
        command = [sys.executable, "-m", "benchmarks.wide", case[0], who, *map(str, case[1:])]
        first, later, peak = map(float, subprocess.check_output(command, text=True).split())
        return Cost(first, peak), Cost(later, peak)

    ours = costs("symreg")
    for peer, target in targets.items():
        for call, own, theirs in zip(("first", "later"), ours, costs(peer), strict=True):
            yield Row(f"{work}, {call} call", own, peer, theirs, target)


def robust(who: str, n: int, k: int) -> Work:
    rng = np.random.default_rng([n, k])
    columns = rng.normal(3, 1, (k, n)) + rng.normal(size=n)
    y = 1 + rng.normal(0, 0.3, k) @ columns + rng.normal(size=n) * columns[0]
    if who == "symreg":
        from symreg import fit

        data = {"y": y} | {f"x{j}": column for j, column in enumerate(columns)}
        formula = "y ~ " + " + ".join(f"x{j}" for j in range(k))
        return lambda: _figures(fit(formula, data, cov="HC3"))
    from statsmodels.api import OLS, add_constant

    design = add_constant(columns.T)
    return lambda: _figures(OLS(y, design, hasconst=True).fit(cov_type="HC3", use_t=True))


def category(who: str, n: int, levels: int) -> Work:
    import pandas as pd

    rng = np.random.default_rng([n, levels])
    (x, z, noise), group, firm = (
        rng.normal(size=(3, n)),
        *rng.integers(0, [[levels], [500]], (2, n)),
    )
    y = x - z + rng.normal(size=levels)[group] + rng.normal(size=500)[firm] + noise
    data = pd.DataFrame({"y": y, "x": x, "z": z, "g": group, "firm": firm})
    formula = "y ~ x + z + C(g)"
    if who == "symreg":
        from symreg import fit

        return lambda: _figures(fit(formula, data, cluster="firm"))
    if who == "pyfixest":  # which absorbs the category, and so gives none of its coefficients
        from pyfixest import feols

        return lambda: feols("y ~ x + z | g", data, vcov={"CRV1": "firm"}, lean=True).pvalue()
    from statsmodels.formula.api import ols

    return lambda: _figures(ols(formula, data).fit(cov_type="cluster", cov_kwds={"groups": firm}))


def two_stage(who: str, n: int, k: int) -> Work:
    rng = np.random.default_rng([n, k])
    controls, instruments, (u, v) = (rng.normal(size=(count, n)) for count in (k, 3, 2))
    x = instruments.sum(0) + controls[0] + u + v
    y = 1 + x + controls.sum(0) + u
    if who == "symreg":
        from symreg import fit

        w, z = (
            {f"{c}{j}": v for j, v in enumerate(vs)}
            for c, vs in [("w", controls), ("z", instruments)]
        )
        formula = f"y ~ {' + '.join(['x', *w])} | {' + '.join([*z, *w])}"
        return lambda: _figures(fit(formula, {"y": y, "x": x, **w, **z}))
    from linearmodels.iv import IV2SLS

    exogenous = np.vstack([np.ones(n), controls]).T
    return lambda: _figures(IV2SLS(y, exogenous, x, instruments.T).fit(cov_type="unadjusted"))


def _figures(fit) -> object:
    return fit.params, fit.pvalues


def _seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


if __name__ == "__main__":
    case, who, *size = sys.argv[1:]
    work = {each.__name__: each for each in (robust, category, two_stage)}[case](
        who, *map(int, size)
    )
    first, later = _seconds(work), [_seconds(work)]
    while sum(later) < 0.5:
        later.append(_seconds(work))
    tracemalloc.start()
    work()
    print(first, min(later), tracemalloc.get_traced_memory()[1] / MIB)
