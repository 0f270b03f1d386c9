"""verify, derive and check."""

import csv
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path

import sympy
from sympy.core.cache import clear_cache

import symreg
from benchmarks.measure import SYMREG, Cost, Row, call_cost, process_cost, statsmodels_cost

ROOT = Path(__file__).parent.parent

n = sympy.Symbol("n", integer=True, positive=True)
i = sympy.Idx("i")
x, y = sympy.IndexedBase("x"), sympy.IndexedBase("y")


def expert_sum(summand: sympy.Expr) -> sympy.Expr:
    """Expand a sum, pull out its constants, and hide each power sum behind a symbol."""
    pulled = sympy.factor_terms(sympy.Sum(sympy.expand(summand), (i, 1, n)).expand())
    sums = pulled.atoms(sympy.Sum)
    return pulled.xreplace(
        {each: n if each.function == 1 else sympy.Symbol(f"P({each.function})") for each in sums}
    )


def expert(identity: str) -> None:
    """SymPy at its best: inner sums first, then expand, factor_terms and factor."""
    clear_cache()  # the claim has not been seen before
    x_bar, y_bar = expert_sum(x[i]) / n, expert_sum(y[i]) / n
    slope = expert_sum((x[i] - x_bar) * (y[i] - y_bar)) / expert_sum((x[i] - x_bar) ** 2)
    a, b = sympy.symbols("a b")
    fitted = a + b * x[i]
    summand = {
        "residuals": x[i] * (y[i] - fitted),
        "SST": (y[i] - y_bar) ** 2 - (fitted - y_bar) ** 2 - (y[i] - fitted) ** 2,
    }[identity]
    gap = expert_sum(summand).xreplace({a: y_bar - slope * x_bar, b: slope})
    assert sympy.factor(gap) == 0


def unseen(claim: str) -> Callable[[], None]:
    """Each call proves a claim with a text of its own, so that no cache can have it."""
    numbers = count(2)

    def prove() -> None:
        assert symreg.verify(claim.replace("#", str(next(numbers))))

    return prove


def slowest_reference_claim() -> Row:
    with open(ROOT / "tests/verification/claims.tsv", encoding="utf-8") as file:
        claims = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))

    def work(row: dict[str, str]) -> Callable[[], object]:
        law = ("iid", "w") if row["errors"] == "weighted" else (row["errors"],)
        return lambda: symreg.verify(row["claim"], symreg.Model(row["model"], *law))

    def seconds(row: dict[str, str]) -> float:
        start = time.perf_counter()
        work(row)()
        return time.perf_counter() - start

    slowest = max(claims, key=lambda row: min(seconds(row), seconds(row)))
    cost = call_cost(work(slowest))
    return Row(f"verify, the slowest of {len(claims)} claims", cost, "100 ms", Cost(0.1, 0), 1)


def rows() -> Iterator[Row]:
    for name, claim in (("residuals", r"# \sum x_i e_i = 0"), ("SST", "# SST = # (SSE + SSR)")):
        theirs = call_cost(lambda name=name: expert(name))
        yield Row(f"verify, {name} identity", call_cost(unseen(claim)), "SymPy, expert", theirs, 50)
    yield slowest_reference_claim()

    script = statsmodels_cost(ROOT / "examples/cars.csv", "dist ~ speed")
    ours = process_cost(SYMREG, "verify", "SST = SSE + SSR")
    yield Row("symreg verify", ours, "statsmodels script", script, 2)

    yield Row("derive, one result", call_cost(lambda: symreg.derive(r"Var(\hat\beta_0)")))
    yield Row("symreg derive --all", process_cost(SYMREG, "derive", "--all", runs=2))
    three = ("--model", "y ~ x + z + v")
    yield Row(
        "symreg derive --all, 3 regressors", process_cost(SYMREG, "derive", "--all", *three, runs=1)
    )

    with tempfile.TemporaryDirectory() as folder:
        for lines in (1_000, 10_000):
            path = Path(folder, f"chapter{lines}.md")
            path.write_text(chapter(lines), encoding="utf-8")
            yield Row(f"symreg check, {lines:,} lines", process_cost(SYMREG, "check", path, runs=1))


def chapter(lines: int) -> str:
    """Notes in which no two derivations are alike, at five links in ten lines."""
    passage = r"""Scaling by # changes nothing of note, as $E[# \hat\beta_1] = # \beta_1$ and

$$\begin{aligned}
# SSR &= # \sum_{i=1}^n (y_i - \hat\beta_0 - \hat\beta_1 x_i)^2 \\
&= # \sum_{i=1}^n \left( (y_i - \bar y) - \hat\beta_1 (x_i - \bar x) \right)^2 \\
&= # (S_{yy} - 2 \hat\beta_1 S_{xy} + \hat\beta_1^2 S_{xx}) \\
&= # (SST - SSE).
\end{aligned}$$


"""
    opening = "The model is $y_i = \\beta_0 + \\beta_1 x_i + \\epsilon_i$.\n\n"
    return opening + "".join(passage.replace("#", str(k + 2)) for k in range(lines // 10))
