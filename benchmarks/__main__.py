"""Print one Markdown table of every benchmark, or of those named: proving, matrices, fitting."""

import sys
from importlib import import_module

from benchmarks.measure import Row


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def cells(row: Row) -> list[str]:
    ours = [row.work, duration(row.ours.seconds), f"{row.ours.peak_mib:.1f}"]
    if row.theirs is None:
        return [*ours, "", "", "", ""]
    ratio = row.theirs.seconds / row.ours.seconds
    target = "" if row.target is None else f"{row.target:g}" + " (missed)" * (ratio < row.target)
    return [*ours, row.peer, f"{row.theirs.peak_mib:.1f}", f"{ratio:.3g}", target]


print("| Work | Time | MiB | Peer | Its MiB | Its time / ours | Target |")
print("|---|--:|--:|---|--:|--:|---|")
for group in sys.argv[1:] or ("proving", "matrices", "fitting"):
    for measured in import_module(f"benchmarks.{group}").rows():
        print("|", " | ".join(cells(measured)), "|", flush=True)
