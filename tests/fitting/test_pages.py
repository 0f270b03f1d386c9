"""The summary, the report and the plots."""

import html
import io
import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import symreg
from symreg.cli import main

CARS = str(Path(__file__).parents[2] / "examples/cars.csv")
X, Y = np.arange(1, 6), np.array([2, 4, 5, 4, 7])
W = [1, 3, 2, 5, 9]


def test_cars_from_the_command_line(capsys):
    assert main(["fit", CARS, "dist ~ speed", "--format", "json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["terms"] == ["Intercept", "speed"]
    assert found["params"] == approx([-17.5790948905109, 3.93240875912409], rel=1e-13)
    assert found["rsquared"] == approx(0.651079380758251, rel=1e-13)


def test_the_summary_fits_a_screen(capsys):
    assert main(["fit", CARS, "dist ~ speed"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80


def test_standard_input_and_a_tiny_p_value(capsys, monkeypatch):
    rows = "".join(f"{x},{10 * x + (-1) ** x}\n" for x in range(1, 201))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"x,y\n{rows}".encode())))
    assert main(["fit", "-", "y ~ x", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out, parse_float=str)["pvalues"][1].endswith("e-549")


def test_bad_input_leaves_the_old_report(tmp_path, capsys):
    (report := tmp_path / "report.html").write_text("old")
    assert main(["fit", CARS, "dist ~ sped", "-o", str(report)]) == 2
    assert "did you mean 'speed'" in capsys.readouterr().err
    assert report.read_text() == "old"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ 1", {}),
        ("log(y) ~ 0 + sqrt(x)", {"weights": "w"}),
        ("y ~ x + I(x**2) + I(x**3)", {"exact": True}),
        ("y ~ x * w + I(x**3)", {}),
        ("I(2*x + w) ~ x + I(v*x/x)", {}),
    ],
)
def test_every_kind_of_fit_has_a_report(formula, options):
    fit = symreg.fit(formula, {"x": X, "y": Y, "w": W, "v": W}, **options)
    page = fit.markdown()
    assert all(part in page for part in ("Analysis of variance", "Worked solution", "png"))
    assert " nan" not in page


def test_a_large_report_shows_the_fits_own_figures():
    x, y, w = np.random.default_rng(0).uniform(1, 2, (3, 12_000))
    fit = symreg.fit(x=x, y=y, weights=w)
    assert f"{fit.durbin_watson.statistic:.6g}" in str(fit.explain("durbin_watson"))
    assert f"{fit.aic:.6g}" in str(fit.explain("aic"))


def test_names_stay_text(pdflatex, tmp_path):
    names = ["a_b & 50% <x>", r"\input{f}", "$\x1b[2J"]
    fit = symreg.fit(
        "`{}` ~ `{}` + `{}`".format(*names), dict(zip(names, [Y, X, X**2], strict=True))
    )
    assert names[0] in str(fit) and names[1] in str(fit) and "\x1b" not in str(fit)
    assert html.escape(names[0]) in fit.html() and "<x>" not in fit.html()
    fit.save(tmp_path / "report.pdf")
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")


def test_the_user_is_told_of_a_name_that_pdflatex_cannot_set(tmp_path, capsys):
    (data := tmp_path / "data.csv").write_text("身高,größe,y\n1,3,2\n2,1,4\n3,4,5\n4,1,4\n")
    for name, told in (("身高", True), ("größe", False)):
        assert main(["fit", str(data), f"y ~ {name}", "-o", str(tmp_path / "report.tex")]) == 0
        assert ("code points" in capsys.readouterr().err) == told
        assert ("code points" in (tmp_path / "report.tex").read_text()) == told


def test_the_quantiles_are_at_i_less_a_half():
    points = symreg.fit(x=X, y=Y).plot().axes[-1].lines[0]
    assert points.get_xdata()[0] == approx(-1.28155156554)
    assert points.get_ydata() == approx([-1.4, -0.4, 0.6, 0.6, 0.6])


def test_many_rows_are_drawn_as_a_density_that_keeps_an_outlier():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000))
    y[0] = 50
    axes = symreg.fit(x=x, y=y).plot().axes
    counts = axes[0].images[0].get_array()
    assert (counts.sum(), counts[80:].sum()) == (20_000, 1)
    assert axes[-1].lines[0].get_ydata().max() == approx(50, abs=0.1)


def test_an_auxiliary_regression_has_its_own_sums():
    worked = str(symreg.fit("dist ~ speed", CARS).explain("breusch_pagan_original"))
    assert "BP = SSE_{aux}/" in worked


def test_durbin_watson_is_not_worked_out_with_instruments():
    fit = symreg.fit("y ~ x | z", {"x": X, "y": Y, "z": W})
    assert "DW" not in str(fit.explain("durbin_watson"))


def test_residuals_are_plotted_against_the_levels_of_a_category():
    axes = symreg.fit("y ~ g", {"y": Y, "g": list("bacab")}).plot().axes[1]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["a", "b", "c"]
    assert list(axes.lines[0].get_xdata()) == [1, 0, 2, 0, 1]


def test_a_long_name_is_wrapped_along_its_axis():
    name = "total household income before tax in the last calendar year"
    label = symreg.fit(f"y ~ `{name}`", {"y": Y, name: X}).plot().axes[0].get_xlabel()
    assert label.split() == name.split()
    assert len(label.splitlines()) == 2
