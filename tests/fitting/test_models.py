"""Categories, joint tests, robust covariances, instruments and influence, against R and others."""

import io
import json
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from statsmodels.sandbox.regression.gmm import IV2SLS

import symreg
from symreg import SymregError
from symreg.cli import main
from symreg.derivations import catalogue
from symreg.derivations.matrices import catalogue as matrix_catalogue
from symreg.errors import LimitError


def frame(n, seed=0):
    rng = np.random.default_rng(seed)
    x, z, v, u, t = rng.normal(size=(5, n))
    data = {"x": x + z + v + u / 2, "z": z, "v": v, "t": t + 5, "w": rng.uniform(0.5, 2, n)}
    data |= {"g": np.resize(["b", "a", "c"], n), "h": rng.integers(1, 3, n) * 5}
    return pd.DataFrame(data | {"firm": rng.integers(0, 12, n), "y": data["x"] + t + u * (2 + z)})


DATA = frame(80)


def close(ours, theirs, digits=8):
    theirs = np.asarray(theirs, float)
    np.testing.assert_allclose(
        np.asarray(ours, float), theirs, 10.0**-digits, 1e-13 * np.abs(theirs).max()
    )


@pytest.mark.parametrize("number", range(13))
def test_the_command_line_has_the_figures_of_r(shared, capsys, number):
    case = json.loads((shared / "data/r/models.json").read_text())[number]
    path, tests = str(shared / "data/r" / case["file"]), case["f_test"]
    options = [f"--{key}={value}" for key, value in case["options"].items()]
    options += [f"--test={each['hypothesis']}" for each in tests]
    assert main(["fit", path, case["formula"], *options, "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    fit = symreg.fit(case["formula"], path, **case["options"])
    pairs = [
        *((found[key], expected) for key, expected in case["expected"].items()),
        *zip(found.get("tests", []), tests, strict=True),
        *((fit.t_test(each["combination"])._asdict(), each) for each in case["t_test"]),
    ]
    for ours, theirs in pairs:
        if isinstance(theirs, dict):
            ours, theirs = ([each["statistic"], each["pvalue"]] for each in (ours, theirs))
        np.testing.assert_allclose(ours, theirs, rtol=1e-7)


COVARIANCES = [
    ({}, {}),
    *(({"cov": kind}, {"cov_type": kind}) for kind in ("HC0", "HC1", "HC2", "HC3")),
    *(
        (
            {"cov": "HAC", "lags": lags},
            {"cov_type": "HAC", "cov_kwds": {"maxlags": lags, "use_correction": True}},
        )
        for lags in (0, 5)
    ),
    ({"cluster": "firm"}, {"cov_type": "cluster"}),
]


@pytest.mark.parametrize(("ours", "theirs"), COVARIANCES)
@pytest.mark.parametrize(
    ("right", "n", "weights", "exact"),
    [
        ("x", 40, None, False),
        ("x + t", 21_000, "w", False),
        ("C(g) + x + t", 60, "w", True),
        ("0 + x + t + z", 60, None, False),
    ],
)
def test_one_covariance_drives_everything(right, n, weights, exact, ours, theirs):
    data = frame(n, n)
    fit = symreg.fit(f"y ~ {right}", data, weights=weights, exact=exact, **ours)
    model = smf.wls(f"y ~ {right}", data, weights=data.w if weights else 1)
    if "cluster" in ours:
        theirs = theirs | {"cov_kwds": {"groups": data.firm}}
    peer = sm.OLS(model.wendog, model.wexog).fit(use_t=True, **theirs)
    for name in ("params", "bse", "pvalues"):
        close(getattr(fit, name), getattr(peer, name))
    close(fit.cov_params, peer.cov_params())
    close(fit.conf_int, peer.conf_int())
    units, place = np.eye(len(fit.terms)), fit.terms.index("x")
    overall = peer.f_test(units[-fit.df_model :])
    close([fit.fvalue, fit.f_pvalue], [overall.fvalue, overall.pvalue])
    weights, text = 2 * units[place] - units[0] / 4, f"2*x - {fit.terms[0]}/4 = 1"
    single = peer.t_test((weights, 1))
    close(fit.t_test(text)[:2], [single.tvalue.item(), single.pvalue])
    close(fit.f_test(text)[:2], [single.tvalue.item() ** 2, single.pvalue])
    close(fit.predict(data[:5]).se, peer.t_test(model.exog[:5]).sd)
    slope = rf"\hat\beta_{place + (fit.terms[0] != 'Intercept')}"
    close([fit.evaluate(f"SE(3 {slope})"), fit.evaluate("F")], [3 * fit.bse["x"], fit.fvalue])


def test_heteroskedastic_errors_mean_hc3():
    fit = symreg.fit(symreg.Model("y ~ x", errors="heteroskedastic"), DATA)
    assert fit.bse.tolist() == fit.robust_bse.HC3.tolist() != symreg.fit("y ~ x", DATA).bse.tolist()
    assert "HC3" in str(fit)


@pytest.mark.parametrize(
    ("right", "terms"),
    [
        ("g + x", "Intercept g[T.b] g[T.c] x"),
        ("g:x + C(h)", "Intercept C(h)[T.10] g[a]:x g[b]:x g[c]:x"),
        ("x + g:x", "Intercept x x:g[T.b] x:g[T.c]"),
        ("0 + x + g + C(h)", "x g[a] g[b] g[c] C(h)[T.10]"),
        ("g*C(h)", "Intercept g[T.b] g[T.c] C(h)[T.10] g[T.b]:C(h)[T.10] g[T.c]:C(h)[T.10]"),
        ("g + g:C(h)", "Intercept g[T.b] g[T.c] g[a]:C(h)[T.10] g[b]:C(h)[T.10] g[c]:C(h)[T.10]"),
        ("x*I(z>0)", "Intercept x I(z>0) x:I(z>0)"),
        ("0 + I(z>0)", "I(z>0)[False] I(z>0)[True]"),
        ("I(g=='a') + I((z>0)*x)", "Intercept I(g=='a') I((z>0)*x)"),
    ],
)
def test_categories_are_coded_as_in_r(right, terms):
    fit, peer = symreg.fit(f"y ~ {right}", DATA), smf.ols(f"y ~ {right}", DATA).fit()
    assert fit.terms == terms.split()
    close(np.sort(fit.params), np.sort(peer.params))
    again = pickle.loads(pickle.dumps(fit))
    close(again.predict(DATA[3:5]).mean, peer.fittedvalues[3:5])
    close(fit.evaluate(r"\sum e_i^2"), peer.ssr)


@pytest.mark.parametrize(
    ("values", "levels"),
    [
        (["b", "C", "a"], "a b C"),
        (["None", "Low", "High"], "High Low None"),
        (["yes", "no", "maybe"], "maybe no yes"),
        (pd.Categorical([10, 9, 2]), "2 9 10"),
        (pd.Categorical(["a", "b", "c"], ["c", "a", "unused", "b"], ordered=True), "c a b"),
        (pl.Series(["c", "a", "b"], dtype=pl.Categorical), "a b c"),
    ],
)
def test_the_order_of_levels(values, levels):
    fit = symreg.fit("y ~ 0 + g", g=values, y=[1, 2, 4])
    assert fit.terms == [f"g[{level}]" for level in levels.split()]


@pytest.mark.parametrize(
    "cells", ["1 2 x 4 5 6", "x 2 3 4 5 6", "a b c a b 7", "1kg 2kg 3kg 1kg 2kg"]
)
def test_a_stray_word_is_refused_and_c_takes_it(cells):
    text = "g,y\n" + "".join(f"{cell},{j * j}\n" for j, cell in enumerate(["", *cells.split()] * 2))
    with pytest.raises(SymregError, match=r"line \d+, '\w+' is not a number"):
        symreg.fit("y ~ g", io.StringIO(text.replace("\n,0\n", "\n1,0\n")))
    assert symreg.fit("y ~ C(g)", io.StringIO(text)).df_model == len(set(cells.split())) - 1


def test_a_whole_term_is_tested_as_two_fits_compare():
    fit, shorter = symreg.fit("y ~ x*g", DATA), symreg.fit("y ~ x + g", DATA)
    f = (shorter.ss_residual - fit.ss_residual) / 2 / fit.ms_residual
    for text in ("x:g", "x:g[T.b] = x : g[T.c] = 0", "`x:g[T.b]`, x:g[T.c] == 0"):
        assert fit.f_test(text) == (approx(f), approx(fit.f_test("x:g").pvalue), (2, 74))


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("g ~ x", {}, "holds categories"),
        ("y ~ log(g)", {}, "holds categories"),
        ("y ~ x", {"weights": "g"}, "holds categories"),
        ("y ~ x", {"weights": "1/x"}, "must be positive"),
        ("y ~ x", {"weights": "1/y^2"}, "also a weight"),
        ("y ~ g", {"subset": "g == 'a'"}, "is a in every row"),
        ("y ~ x", {"subset": "g > 1"}, "holds words"),
        ("y ~ x", {"subset": "x"}, "no condition"),
        ("y ~ x", {"subset": "x > 99"}, "no row"),
        ("y ~ x", {"subset": "x > 1 and z < 1"}, "& between conditions"),
        ("y ~ g:C(h)", {}, "collinear"),
        ("y ~ x", {"cov": "HC9"}, "choose"),
        ("y ~ x", {"cov": "HAC"}, "go together"),
        ("y ~ x", {"lags": 2}, "go together"),
        ("y ~ x", {"cov": "HAC", "lags": 80}, "fewer than"),
        ("y ~ x", {"cov": "HC3", "cluster": "firm"}, "leave out cov"),
        ("y ~ x", {"cluster": "h", "subset": "h == 5"}, "at least two"),
        ("y ~ x + t | z", {}, "fewer instruments"),
        ("y ~ g | z", {}, "fewer instruments"),
        ("y ~ x | z + I(2*z)", {}, "collinear"),
    ],
)
def test_refusals(formula, options, message):
    with pytest.raises(SymregError, match=message):
        symreg.fit(formula, DATA, **options)


@pytest.mark.parametrize(
    "text", ["q = 0", "x*t = 0", "x = 0, x = 1", "1 = 1", "x > 0", "", "g + x", "x/0", "x^2", "xx"]
)
def test_a_hypothesis_that_is_not_linear_or_not_known_is_refused(text):
    with pytest.raises(SymregError):
        symreg.fit("y ~ x + t + g", DATA).f_test(text)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*"xtg0129+-*/=,()`. ", "g[T.b]", "1e9"]), max_size=9).map("".join))
def test_any_text_gives_a_test_or_a_refusal(text):
    try:
        test = FIT.f_test(text)
    except SymregError:
        return
    assert test.statistic >= 0 and 0 <= test.pvalue <= 1


FIT = symreg.fit("y ~ x + t + g", DATA)


def test_an_unseen_level_is_named():
    with pytest.raises(SymregError, match="'d' in row 2, a level that the fit has not seen"):
        FIT.predict(x=1, t=2, g=["a", "d"])
    with pytest.raises(SymregError, match="none missing"):
        FIT.predict(x=1, t=2, g=None)
    with pytest.raises(SymregError, match="'7' in row 1"):
        symreg.fit("y ~ C(h)", DATA).predict(h=7.0)


def test_a_subset_keeps_track_of_its_rows():
    data = DATA.assign(z=DATA.z.mask(DATA.index % 7 == 0), y=DATA.y.mask(DATA.index == 1))
    fit = symreg.fit("y ~ x", data, subset="!(g == 'c') & (z > 0 | h = 5)", rows=(2, 70))
    chosen = data[1:70].query("g != 'c' and (z > 0 or h == 5)").dropna(subset="y")
    assert fit.rows.tolist() == chosen.index.tolist()
    close(fit.params, np.polyfit(chosen.x, chosen.y, 1)[::-1])
    days = pd.date_range("2024-01-01", periods=80)
    assert symreg.fit("y ~ x", DATA.assign(d=days), subset="d >= '2024-03-01'").nobs == 20


def test_weights_are_an_expression_unless_they_are_a_column():
    right = symreg.fit("y ~ x", DATA.assign(r=1 / DATA.w**2), weights="r")
    for data, weights in [(DATA, "1/w^2"), (DATA.assign(**{"t-w": 1 / DATA.w**2}), "t-w")]:
        fit = symreg.fit("y ~ x", data, weights=weights)
        close([*fit.bse, fit.aic, fit.evaluate("SSR")], [*right.bse, right.aic, right.ss_residual])
    slope = symreg.lambdify(r"\hat\beta_1", symreg.Model(weights="1/w^2"))
    close(slope(x=DATA.x, y=DATA.y, w=DATA.w), right.params[1])


def test_a_dot_reads_only_the_columns_that_it_keeps(tmp_path):
    data = DATA[["x", "g", "y"]].assign(junk=np.resize(["1", "?x"], 80))
    data.to_csv(tmp_path / "a.csv")
    data.set_index(data.index * 2 + data.index % 2).to_parquet(tmp_path / "a.parquet")
    for source in (data, tmp_path / "a.csv", tmp_path / "a.parquet"):
        assert symreg.fit("Y ~ . - junk", source).terms == ["Intercept", "x", "g[T.b]", "g[T.c]"]


@pytest.mark.parametrize("offset", [0, 10**9])
@pytest.mark.parametrize("options", [{}, {"cov": "HC1"}, {"cluster": "firm"}, {"weights": "w"}])
def test_instruments_and_their_diagnostics(options, offset):
    data = frame(200).round(3)
    shifted = data.assign(z=[f"{offset + z:.3f}" for z in data.z])
    fit = symreg.fit("y ~ x + t | z + v + t", shifted, exact=bool(offset), **options)
    root = np.sqrt(data.w if "weights" in options else np.ones(200))
    y, x, z = (
        np.multiply(np.array(each).T, np.array(root)).T
        for each in (
            data.y,
            sm.add_constant(data[["x", "t"]]),
            sm.add_constant(data[["t", "z", "v"]]),
        )
    )
    kind = {"cov_type": options.get("cov", "nonrobust")}
    if "cluster" in options:
        kind = {"cov_type": "cluster", "cov_kwds": {"groups": data.firm}}
    peer, fitted = IV2SLS(y, x, z).fit(), z @ np.linalg.lstsq(z, x)[0]
    close(fit.params, peer.params)
    second = sm.OLS(fitted @ peer.params + peer.resid, fitted).fit(**kind)
    close(fit.cov_params, second.cov_params())
    first = sm.OLS(x[:, 1], z).fit(use_t=True, **kind).f_test(np.eye(4)[2:])
    close(fit.weak_instruments[:2], [first.fvalue, first.pvalue])
    added = sm.OLS(y, np.c_[x, fitted[:, 1]]).fit(use_t=True, **kind).f_test(np.eye(4)[3:])
    close(fit.wu_hausman[:2], [added.fvalue, added.pvalue])
    close(fit.sargan.statistic, 200 * (1 - sm.OLS(peer.resid, z).fit().ssr / fit.ss_residual))
    close(fit.evaluate(r"SE(\hat\beta_1)"), fit.bse["x"])
    close(fit.leverage, fit.evaluate("h_{ii}"))


def test_a_worked_solution_tells_the_stages_apart():
    assert "β̂₁[x ~ z + v]" in str(symreg.fit("y ~ x | z + v", DATA).explain("params"))


def test_a_bar_is_never_ignored():
    slope = np.cov(DATA.z, DATA.y)[0, 1] / np.cov(DATA.z, DATA.x)[0, 1]
    fit, columns = symreg.fit("y ~ x | z", DATA), {name: DATA[name] for name in "xyz"}
    found = symreg.lambdify(r"\hat\beta_1", "y ~ x | z")(**columns)
    close([fit.params["x"], fit.evaluate(r"\hat\beta_1"), found], [slope] * 3)
    assert fit.sargan is None and math.isnan(fit.aic) and math.isnan(fit.white.pvalue)
    assert len(symreg.fit("y ~ x + t | g + z", DATA).first_stages) == 2
    z = np.c_[np.ones(80), DATA.z]
    fitted = z @ np.linalg.lstsq(z, DATA.x)[0]
    close(symreg.fit("y ~ 0 + x | z", DATA).params, [fitted @ DATA.y / (fitted @ DATA.x)])
    with pytest.raises(SymregError, match="do not identify"):
        symreg.fit("y ~ x | z", x=[1, 2, 1, 2], z=[1, 1, 2, 2], y=[1, 3, 2, 7])
    with pytest.raises(SymregError, match="use an estimate"):
        fit.evaluate(r"Var(\hat\beta_1)", sigma=1)


@pytest.mark.parametrize("outlier", [0, 1e7])
def test_influence_is_that_of_leaving_each_row_out(outlier):
    data = frame(15)
    data.loc[3, "x"] += outlier
    fit = symreg.fit("y ~ x + t", data, weights="w")
    for row in range(15):
        without = symreg.fit("y ~ x + t", data.drop(row), weights="w")
        predicted = without.predict(data)
        moved = data.w @ (predicted.mean - fit.fittedvalues) ** 2
        close(fit.cooks_distance[row], moved / 3 / fit.ms_residual, 7)
        close(fit.resid_studentized[row], ((data.y - predicted.mean) / predicted.pred_se)[row], 7)
    close(fit.vif["t"], 1 / (1 - symreg.fit("t ~ x", data, weights="w").rsquared))


def test_too_few_clusters_leave_a_joint_test_undefined():
    fit = symreg.fit("y ~ x + t + z", DATA, cluster="h")
    assert math.isnan(fit.fvalue) and fit.f_test("x").df == (1, 1)
    assert "singular" in " ".join(fit.notes)


@pytest.mark.parametrize("exact", [False, True])
def test_many_levels_of_which_one_has_a_single_row(exact):
    data = frame(400).assign(k=np.r_[np.arange(399) % 30, 30])
    fit = symreg.fit("y ~ C(k) + x", data, cov="HC1", exact=exact)
    close(fit.bse, smf.ols("y ~ C(k) + x", data).fit(cov_type="HC1").bse)
    assert np.isnan([fit.robust_bse.HC3[0], fit.cooks_distance[-1]]).all()
    with pytest.raises(SymregError, match=r"'I\(k > 9\)' is collinear with .* 16 more"):
        symreg.fit("y ~ C(k) + I(k > 9)", data)


def test_a_thousand_columns_and_no_more():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(1002, 1500))
    data = {f"x{j}": line for j, line in enumerate(table)}
    fit = symreg.fit("x0 ~ . - x1001", data)
    design = np.c_[np.ones(1500), table[1:-1].T]
    close(fit.params, np.linalg.solve(design.T @ design, design.T @ table[0]))
    with pytest.raises(LimitError):
        symreg.fit("x0 ~ .", data)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x*g", {"cluster": "firm"}),
        ("y ~ g", {"cov": "HAC", "lags": 2, "exact": True}),
        ("y ~ x + t | z + v + t", {"weights": "1/w"}),
        ("y ~ x | z", {"cov": "HC3"}),
    ],
)
def test_every_kind_of_fit_has_a_report(formula, options):
    fit = symreg.fit(formula, DATA.round(2), **options)
    page = fit.markdown()
    assert "Worked solution" in page and " nan" not in page and "undefined for" not in page
    json.dumps(fit.to_dict(), allow_nan=False)


@pytest.mark.parametrize("options", [{"cov": "HC1"}, {"cluster": "firm"}])
@pytest.mark.parametrize(
    ("expression", "defined"),
    [
        ("F tr(H)", []),
        ("a", ["a = F tr(H)"]),
        (r"SE(\hat\beta_1) tr(H)", []),
        (r"s_{\hat\beta_1} tr(H)", []),
        ("F[y ~ x]", []),
        ("t[y ~ x]", []),
        (r"SE(\hat\beta_1[y ~ x])", []),
        (r"\sum_i SE(\hat\beta_{1(i)})", []),
        (r"F Var(\hat\beta_1) / \sigma^2", []),
        (r"SE(\hat\beta_1) Var(\hat\beta_1) / \sigma^2", []),
        (r"SE(\bar y)", []),
    ],
)
def test_a_robust_fit_never_evaluates_a_classical_figure(expression, defined, options):
    assert symreg.fit("y ~ x + z", DATA).evaluate(expression, given=defined) > 0
    with pytest.raises(SymregError, match="robust"):
        symreg.fit("y ~ x + z", DATA, **options).evaluate(expression, given=defined)


def test_a_robust_fit_evaluates_what_needs_no_covariance():
    fit = symreg.fit("y ~ x + z", DATA, cov="HC1")
    assert fit.evaluate("F tr(H)", given="F = 2") == approx(6)
    assert fit.evaluate("R^2[y ~ x]") == approx(DATA.x.corr(DATA.y) ** 2)


def test_the_standard_error_of_a_vector_is_no_root_of_its_covariance():
    fit = symreg.fit("y ~ x + z", DATA)
    assert fit.evaluate(r"SE(c'\hat\beta)", c=[0, 1, 0]) == approx(fit.bse["x"])
    with pytest.raises(SymregError, match="one estimate"):
        fit.evaluate(r"SE(\hat\beta)")


def test_a_fit_is_not_saved_over_the_points_that_it_predicted_at(tmp_path):
    fit, points = symreg.fit("y ~ x", DATA), tmp_path / "points.txt"
    points.write_text("x\n1\n2\n")
    for result in (fit.predict(points), fit, fit.predict(x=3), pickle.loads(pickle.dumps(fit))):
        with pytest.raises(SymregError, match="was read from it"):
            result.save(points)
    assert points.read_text() == "x\n1\n2\n"


def test_slips_in_options_and_hypotheses_are_named():
    with pytest.raises(SymregError, match="'cov_type' is not among the options"):
        symreg.fit("y ~ x", DATA, cov_type="HC1")
    fit = symreg.fit("y ~ x + C(firm)", DATA)
    with pytest.raises(SymregError, match="a value of its own"):
        fit.t_test("x = 1", null=2)
    with pytest.raises(SymregError, match=r"'C\(firm\)', "):
        fit.f_test("firm")


def test_a_refused_interaction_of_categories_says_what_it_needs():
    lacking = DATA[(DATA.g != "b") | (DATA.h != 10)]
    for formula, data in [("y ~ g:C(h)", DATA), ("y ~ g*C(h)", lacking)]:
        with pytest.raises(SymregError, match="rows in each of its cells"):
            symreg.fit(formula, data)


def test_the_manual_pairs_figures_with_derivations_that_exist():
    manual = (Path(__file__).parents[2] / "docs/catalogue.md").read_text(encoding="utf-8")
    table = manual.split("| Figure | Derivation | In matrices | Number |")[1].split("\n\n")[0]
    rows = [line.split("|")[2:5] for line in table.splitlines()[2:]]
    columns = zip(*rows, strict=True)
    scalar, matrix, figures = (set(re.findall("`(.+?)`", "".join(each))) for each in columns)
    assert set() < scalar <= catalogue.TOPICS.keys()
    assert set() < matrix <= matrix_catalogue.TOPICS.keys()
    assert set() < figures <= set(dir(symreg.fit("y ~ x", DATA)))
