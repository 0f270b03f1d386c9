"""How every benchmark is timed and weighed."""

import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SYMREG = str(Path(sys.executable).with_name("symreg"))
MIB = 2**20


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Row:
    """One piece of work. `target` is the least ratio of the peer's time to ours that we want."""

    work: str
    ours: Cost
    peer: str = ""
    theirs: Cost | None = None
    target: float | None = None


def best_time(work: Callable[[], object], seconds: float = 0.5) -> float:
    """The least of at least three timings, after a call that warms up."""
    work()
    timings: list[float] = []
    while len(timings) < 3 or sum(timings) < seconds:
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return min(timings)


def call_cost(work: Callable[[], object]) -> Cost:
    """The time of a call, and the most that Python and NumPy allocate during one."""
    seconds = best_time(work)
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return Cost(seconds, peak / MIB)


# A child starts with its parent's peak memory, so a small process in between does the weighing.
_WEIGH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def process_cost(*command: str | os.PathLike[str], runs: int = 5, status: int = 0) -> Cost:
    """The least wall time of a whole process, and its peak resident memory."""
    costs = []
    for _ in range(runs):
        report = subprocess.check_output([sys.executable, "-c", _WEIGH, *command], text=True)
        exited, seconds, resident = map(float, report.split())
        if exited != status:
            raise RuntimeError(f"{command} exited with {exited:.0f}")
        unit = 1 if sys.platform == "darwin" else 1024
        costs.append(Cost(float(seconds), resident * unit / MIB))
    return min(costs, key=lambda cost: cost.seconds)


_STATSMODELS = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols(sys.argv[2], pandas.read_csv(sys.argv[1])).fit().summary())
"""


def statsmodels_cost(path: Path, formula: str, runs: int = 5) -> Cost:
    """Of the script that whole processes are measured against."""
    return process_cost(sys.executable, "-c", _STATSMODELS, path, formula, runs=runs)
