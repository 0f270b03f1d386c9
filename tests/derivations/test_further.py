"""The right side of each result, as derived, against NumPy's fit or a simulation of its left."""

import dataclasses
import math
from pathlib import Path

import numpy as np
import pytest

from symreg import Model, SymregError, derive
from symreg.derivations.topics.further import CHAPTERS
from symreg.kernel import terms as t
from symreg.notation.unicode import unicode

NAMES = [topic.name for chapter in CHAPTERS.values() for topic in chapter]
SIZE, POPULATION, SAMPLES = 16, 400_000, 4000
LEFT_OUT = t.Index("i")


@pytest.fixture
def rng():
    return np.random.default_rng(11)


def value(term, known, at):
    """`known` has the letters by their printed names. An unindexed one is a whole population."""

    def of(part):
        return value(part, known, at)

    match term:
        case t.Number(number):
            return float(number)
        case t.Symbol():
            return len(known["x"]) if term == t.N else known[unicode(term)]
        case t.Index():
            return at[term]
        case t.Element(name, position):
            return known[name.base] if position == t.UNIT else known[name.base][at[position]]
        case t.Named():
            return of(term.value)
        case t.Add(parts):
            return sum(map(of, parts))
        case t.Mul(parts):
            return math.prod(map(of, parts))
        case t.Neg(part):
            return -of(part)
        case t.Div(above, below):
            return of(above) / of(below)
        case t.Pow(base, power):
            return of(base) ** of(power)
        case t.Call(function, part):
            return getattr(np, function)(of(part))
        case t.Sum() if not term.free:
            if term not in known:
                known[term] = total(term, known, at)
            return known[term]
        case t.Sum():
            return total(term, known, at)
        case t.Moment("E", (part,)):
            return np.mean(of(part))
        case t.Moment(_, parts):
            return np.cov(of(parts[0]), of(parts[-1]))[0, 1]
    raise AssertionError(term)


def total(term, known, at):
    rows = [row for row in range(len(known["x"])) if row != at.get(term.skip)]
    return sum(value(term.body, known, at | {term.index: row}) for row in rows)


def right_sides(name, known, at=(), model=None):
    """The value of each equation's right side, and the variance of each normal limit."""
    relations = (step.relation for step in derive(name, model).conclusions)
    sides = (each.right for each in relations if each.operator in ("=", "→d"))
    terms = (side.parameters[1] if isinstance(side, t.Distribution) else side for side in sides)
    return [value(term, dict(known), dict(at)) for term in terms]


@dataclasses.dataclass
class Fit:
    b: np.ndarray
    fitted: np.ndarray
    ssr: float
    r2: float


def design(*regressors):
    return np.column_stack([np.ones(len(regressors[0])), *regressors])


def ols(y, *regressors):
    b = np.linalg.lstsq(design(*regressors), y, rcond=None)[0]
    fitted = design(*regressors) @ b
    ssr = np.sum((y - fitted) ** 2, axis=0)
    return Fit(b, fitted, ssr, 1 - ssr / (len(y) * np.var(y, axis=0)))


def covariance_of_estimates(errors, *regressors):
    solve = np.linalg.pinv(design(*regressors))
    return solve @ errors @ solve.T


def iv_slope(y, x, z):
    return np.linalg.solve(design(z).T @ design(x), design(z).T @ y)[1]


@pytest.fixture
def data(rng):
    x, y, z, w = rng.normal(size=(4, 4)) @ rng.normal(1, size=(4, SIZE))
    return {"x": x, "y": y, "z": z, "w": w, "σ": 1.5, "β₁": 2.0}


def test_rescaling(data):
    a, b, c, d = -2, 3, 0.5, 7
    new = ols(a * data["y"] + b, c * data["x"] + d)
    found = right_sides("rescaling", data | {"a": a, "b": b, "c": c, "d": d})
    assert found == pytest.approx([new.b[1], new.b[0], new.r2])


def test_the_reverse_regression(data):
    product = ols(data["y"], data["x"]).b[1] * ols(data["x"], data["y"]).b[1]
    assert right_sides("reverse-regression", data) == pytest.approx([product])


def test_a_second_regressor(data):
    x, y, z = (data[letter] for letter in "xyz")
    variance = covariance_of_estimates(data["σ"] ** 2 * np.eye(SIZE), x, z)[1, 1]
    assert right_sides("partialling-out", data) == pytest.approx([ols(y, x, z).b[1]])
    assert right_sides("variance-inflation", data) == pytest.approx([variance])


def test_an_irrelevant_regressor(data, rng):
    x, z = data["x"], data["z"]
    ys = (1 + data["β₁"] * x)[:, None] + rng.normal(size=(SIZE, 50_000))
    long, short = ols(ys, x, z).b[1], ols(ys, x).b[1]
    *means, inflated, _ = derive("irrelevant-regressor").conclusions
    found = [value(step.relation.right, data, {}) for step in means]
    assert found == pytest.approx([long.mean(), short.mean()], rel=0.01)
    share = value(inflated.relation.right.denominator, data, {})
    assert short.var() / share == pytest.approx(long.var(), rel=0.03)


def test_nested_models(data):
    x, y, z, w = (data[letter] for letter in "xyzw")
    short, long = ols(y, x), ols(y, x, z, w)
    assert right_sides("r-squared-never-falls", data) == pytest.approx([short.ssr])
    f = (short.ssr - long.ssr) / 2 / (long.ssr / (SIZE - 4))
    assert right_sides("exclusion-test", data) == pytest.approx([f])


def test_the_cited_laws_of_the_exclusion_test(data, rng):
    x, z, w = (data[letter] for letter in "xzw")
    ys = (1 + 2 * x)[:, None] + rng.normal(size=(SIZE, 50_000))
    rise, ssr = ols(ys, x).ssr - ols(ys, x, z, w).ssr, ols(ys, x, z, w).ssr
    cochran, fisher = derive("exclusion-test").citations
    laws = [each.right for each in (*cochran.conclusions[:2], *fisher.conclusions)]
    statistics = rise, ssr, rise / 2 / (ssr / (SIZE - 4))
    for law, statistic in zip(laws, statistics, strict=True):
        draw = {"chi-squared": rng.chisquare, "F": rng.f}[law.family]
        expected = draw(*(value(each, data, {}) for each in law.parameters), size=50_000)
        chances = [0.25, 0.5, 0.95]
        assert np.quantile(statistic, chances) == pytest.approx(
            np.quantile(expected, chances), 0.05
        )
    assert abs(np.corrcoef(rise, ssr)[0, 1]) < 0.02


def test_groups(data):
    x, z = np.arange(SIZE) % 3 % 2, (np.arange(SIZE) < 7).astype(int)
    y, data = data["y"], data | {"x": x, "z": z}
    assert right_sides("difference-of-means", data) == pytest.approx(ols(y, x).b[::-1])
    found = right_sides("difference-in-differences", data)
    assert found == pytest.approx([ols(y, x, z, x * z).b[3]])


@pytest.mark.parametrize("row", [0, 9])
def test_leaving_one_out(data, row):
    x, y, other = data["x"], data["y"], 4
    whole, rest = ols(y, x), ols(np.delete(y, row), np.delete(x, row))
    line, at = design(x) @ rest.b, {LEFT_OUT: row, t.Index("j"): other}
    expected = [line[other], y[row] - line[row], whole.b[1] - rest.b[1]]
    assert right_sides("leave-one-out", data, at) == pytest.approx(expected)
    distance = np.sum((whole.fitted - line) ** 2) / (2 * whole.ssr / (SIZE - 2))
    assert right_sides("cooks-distance", data, at) == pytest.approx([distance])


def test_correlated_errors(data):
    x, data = data["x"], data | {"ρ": 0.6}
    lags = np.abs(np.subtract.outer(np.arange(SIZE), np.arange(SIZE)))
    fading, equal = (data["σ"] ** 2 * 0.6**power for power in (lags, np.sign(lags)))
    expected = [covariance_of_estimates(fading, x)[1, 1]]
    assert right_sides("serial-correlation", data) == pytest.approx(expected)
    expected = [equal.mean(), covariance_of_estimates(equal, x)[1, 1]]
    assert right_sides("equicorrelation", data) == pytest.approx(expected)


def test_the_instrumental_variables_slope_in_a_sample(data):
    x, y, z = (data[letter] for letter in "xyz")
    assert right_sides("two-stage-least-squares", data) == pytest.approx([iv_slope(y, x, z)])
    z = (z > np.median(z)).astype(int)
    assert right_sides("wald-ratio", data | {"z": z}) == pytest.approx([iv_slope(y, x, z)])


def population(x, error, **others):
    line = {"β₀": 1.0, "β₁": 2.0, "σ": error.std()}
    return {"x": x, "ε": error, "y": 1 + 2 * x + error, **line, **others}


@pytest.fixture
def draws(rng):
    """Four independent variables that are skewed, and so far from normal. Each has mean zero."""
    return rng.gamma(4, 0.5, size=(4, POPULATION)) - 2


def test_limits_of_least_squares(draws):
    w, v, error, _ = draws

    def agree(name, known, *more):
        expected = [*ols(known["y"], known["x"]).b[::-1], *more]
        found = right_sides(name, known)
        assert found == pytest.approx(expected[: len(found)], rel=0.01)

    agree("probability-limits", population(w + 1, error))
    agree("endogeneity", population(w + error, error))
    agree("measurement-error-in-x", population(w, error, w=w, v=v) | {"x": w + v})
    noisy = population(w, error, v=v + 3) | {"y": 1 + 2 * w + error + v + 3}
    agree("measurement-error-in-y", noisy, np.var(error + v))


def test_limits_with_an_instrument(draws):
    z, v, error, _ = draws
    known = population(z + v + error, error, z=z)
    slope = iv_slope(known["y"], known["x"], z)
    assert ols(known["y"], known["x"]).b[1] > slope + 0.3
    for name in ("iv-identification", "iv-consistency"):
        assert right_sides(name, known) == pytest.approx([slope], rel=0.01)


@pytest.mark.parametrize(
    ("name", "errors"),
    [
        ("asymptotic-normality", "iid"),
        ("asymptotic-normality", "heteroskedastic"),
        ("iv-variance", "iid"),
    ],
)
def test_limit_laws(name, errors, rng):
    size = 500
    z, v, error = rng.uniform(-1, 1, size=(3, SAMPLES, size))
    error = error * z if errors == "heteroskedastic" else error
    x = z + (v + error) / 2 if name == "iv-variance" else z
    centred = z - z.mean(axis=1, keepdims=True)
    misses = np.sqrt(size) * np.sum(centred * error, axis=1) / np.sum(centred * x, axis=1)
    known = population(x.ravel(), error.ravel(), z=z.ravel())
    (variance,) = right_sides(name, known, model=Model(errors=errors))
    assert misses.var() == pytest.approx(variance, rel=0.08)
    assert np.mean(np.abs(misses) < 1.96 * np.sqrt(variance)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("variance-inflation", "wage ~ educ + exper", "R²[educ ~ exper]"),
        ("partialling-out", "w ~ z", "ζᵢ"),
        ("exclusion-test", "y ~ x + z", "F_{1, n − 3}"),
        ("difference-in-differences", "y ~ treated * after", "treatedᵢ ∈ {0, 1}"),
        ("iv-identification", "wage ~ educ | near", "Cov(near, wage)/Cov(near, educ)"),
        ("endogeneity", Model(error_name="u", coefficients="alpha-beta"), "β + Cov(x, u)/Var(x)"),
        ("r-squared-never-falls", Model(sums="ESS/RSS"), "RSS[y ~ x] = RSS +"),
    ],
)
def test_a_result_takes_the_users_names_and_notation(name, model, expected):
    assert expected in str(derive(name, model))


@pytest.mark.parametrize(
    ("name", "model", "lack"),
    [
        ("cooks-distance", "y ~ x + z", "straight line"),
        ("rescaling", Model(weights="w"), "unweighted"),
        ("partialling-out", "y ~ x + z + w", "at most two regressors"),
        ("difference-in-differences", "y ~ x + z + w", "two columns and their product"),
        ("measurement-error-in-x", "y ~ log(x)", "not transformed"),
        ("wald-ratio", "y ~ x | z + w", "one instrument"),
        ("iv-variance", "y ~ x | x", "one instrument"),
        ("endogeneity", "y ~ x | z", "without instruments"),
    ],
)
def test_a_model_of_another_shape_is_refused_with_the_reason(name, model, lack):
    with pytest.raises(SymregError, match=f"{name} .*{lack}"):
        derive(name, model)


def test_the_error_is_not_defined_by_an_equation_that_is_not_the_true_one():
    assert "ε = y − β₀ − β₁ x" not in str(derive("measurement-error-in-x"))


def test_the_manual_lists_every_result():
    manual = (Path(__file__).parents[2] / "docs/further-results.md").read_text(encoding="utf-8")
    rows = [line.split("`")[1] for line in manual.splitlines() if line.startswith("| `")]
    assert rows == NAMES
