"""Proofs about matrices, beside SymPy on the claims that it can finish."""

import csv
import signal
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sympy
from sympy.core.cache import clear_cache

import symreg
from benchmarks.measure import Cost, Row, call_cost
from symreg.errors import SymregError
from symreg.names.matrices import read_matrix_claim
from symreg.notation.symbolic import to_sympy

CLAIMS = Path(__file__).parent.parent / "tests/verification"
PATIENCE = 0.2  # seconds that SymPy gets for one claim, which keeps the run under a minute

Work = Callable[[], object]


def true_claims() -> Iterator[tuple[str, symreg.Model, list[str]]]:
    for path in sorted(CLAIMS.glob("matrix_*.tsv")):
        with open(path, encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["truth"] == "true":
                    given = [each.strip() for each in row["given"].split(";;") if each.strip()]
                    yield row["claim"], symreg.Model(row["model"], row["errors"]), given


def prove(claim: str, model: symreg.Model, given: list[str]) -> None:
    assert symreg.verify(claim, model, given=given), claim


def for_sympy(claim: str, model: symreg.Model, given: list[str]) -> list[Any]:
    """What has to be 0, with every name written out. Nothing if SymPy has no form for it."""
    try:
        links = read_matrix_claim([claim, *given], model).links
        if all(link.operator == "=" for link in links):
            return [to_sympy(link.left - link.right) for link in links]
    except SymregError:
        pass
    return []


def expert(gaps: list[Any]) -> bool:
    """SymPy at its best: multiply out and cancel, and simplify only if that is not enough."""
    clear_cache()  # the claim has not been seen before

    def is_zero(value: Any) -> bool:
        return bool(value == 0 or getattr(value, "is_ZeroMatrix", False))

    expanded = (gap.doit().expand().doit() for gap in gaps)
    return all(is_zero(gap) or is_zero(sympy.simplify(gap)) for gap in expanded)


def finishes(gaps: list[Any]) -> bool:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    start = time.perf_counter()
    signal.setitimer(signal.ITIMER_REAL, PATIENCE)
    try:
        return expert(gaps)
    except KeyboardInterrupt:
        if time.perf_counter() - start < PATIENCE:
            raise
        return False
    except (AttributeError, NotImplementedError, TypeError, ValueError):  # from inside SymPy
        return False
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def timed(work: Work) -> tuple[float, Work]:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start, work


def cost(choose: Callable[[list[float]], float], timings: list[tuple[float, Work]]) -> Cost:
    """Of the median or the slowest piece of work."""
    seconds = choose([each for each, _ in timings])
    return Cost(seconds, call_cost(dict(timings)[seconds]).peak_mib)


def rows() -> Iterator[Row]:
    """Each proof is timed once, at first sight, so that no cache has its claim."""
    claims = list(true_claims())
    prove("H^3 = H H", symreg.Model("y ~ ."), [])  # which loads the modules
    ours = [timed(partial(prove, *claim)) for claim in claims]
    for name, choose, limit in (("median", statistics.median_high, 0.01), ("slowest", max, 2)):
        work = f"verify, the {name} of {len(claims)} matrix claims"
        yield Row(work, cost(choose, ours), f"{limit * 1000:g} ms", Cost(limit, 0), 1)

    stated = enumerate(for_sympy(*claim) for claim in claims)
    finished = {number: gaps for number, gaps in stated if gaps and finishes(gaps)}
    shared = [ours[number] for number in finished]
    theirs = [timed(partial(expert, gaps)) for gaps in finished.values()]
    for name, choose in (("median", statistics.median_high), ("slowest", max)):
        work = f"verify, the {name} of the {len(finished)} that SymPy finishes"
        yield Row(work, cost(choose, shared), "SymPy, expert", cost(choose, theirs))
