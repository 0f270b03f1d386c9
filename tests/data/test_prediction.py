"""New data is read as the fit's own was, and no result is saved over either."""

import io
import json
import pickle
import subprocess
import sys

import pytest
from pytest import approx

import symreg
from symreg import SymregError
from symreg.cli import main


def fitted(*cells, **options):
    """The line 2.4 + (x - x₁), where x goes up in steps of 1."""
    text = "".join(f"{x}\t{y}\n" for x, y in zip(["x", *cells], "y24547", strict=True))
    return symreg.fit("y ~ x", io.StringIO(text), **options)


DAY_FIRST = ("30/01/2024", "31/01/2024", "01/02/2024", "02/02/2024", "03/02/2024")
COMPACT = (20240130, 20240131, 20240201, 20240202, 20240203)


@pytest.mark.parametrize(
    ("cells", "options", "new"),
    [
        (DAY_FIRST, {}, "09/02/2024"),
        (DAY_FIRST, {}, "2024-02-09"),
        (COMPACT, {"date_format": "%Y%m%d"}, "20240209"),
        (COMPACT, {"date_format": "%Y%m%d"}, 20240209),
        (range(20240101, 20240106), {"date_format": "none"}, 20240111),
        (range(20240099, 20240104), {}, 20240109),
        ([f"12/{day}/68" for day in range(27, 32)], {"date_format": "%m/%d/%y"}, "1/6/69"),
        ([f"{x},125" for x in range(1, 6)], {"decimal": ","}, "11,125"),
        ([f"{x},0" for x in range(1001, 1006)], {}, "1.011"),
        ([f"{x}%" for x in range(1, 6)], {}, "11%"),
    ],
)
def test_new_values_are_read_alike(cells, options, new):
    fit = pickle.loads(pickle.dumps(fitted(*cells, **options)))
    for prediction in (fit.predict(x=new), fit.predict(io.StringIO(f"Title\nid\tx\na\t{new}\n"))):
        assert prediction.mean == approx([12.4])


@pytest.mark.parametrize(
    ("cells", "options", "new", "message"),
    [
        (DAY_FIRST, {}, "02/20/2024", "no date in the format %d/%m/%Y"),
        (COMPACT, {"date_format": "%Y%m%d"}, 20240230, "fitted as dates"),
        (range(5), {}, "2024-02-09", "fitted as numbers"),
        (range(5), {}, "5%", "not fitted in %"),
        (range(5), {"missing": [-999]}, -999, "none missing"),
        ([x + 0.5 for x in range(5)], {}, "1,5", "decimal point"),
    ],
)
def test_new_values_that_are_written_otherwise_are_refused(cells, options, new, message):
    with pytest.raises(SymregError, match=message):
        fitted(*cells, **options).predict(x=new)


def test_a_file_of_points_may_have_weights_and_chosen_rows():
    fit = symreg.fit(
        "y ~ x", {"x": [1, 2, 3, 4], "y": [2, 4, 5, 4], "w": [1, 2, 1, 2]}, weights="w"
    )
    from_file = fit.predict(io.StringIO("x,w\n1,1\n9,4\n"), rows=(2, 2))
    assert from_file.pred_se == approx(fit.predict(x=9, w=4).pred_se)
    assert fit.predict(io.StringIO("x\n9\n")).to_dict()["pred_se"] == [None]


def test_a_mean_needs_no_columns_from_a_file():
    assert symreg.fit("y ~ 1", y=[1, 2, 6]).predict(io.StringIO("x\n1\n")).mean == approx([3])


@pytest.fixture
def files(tmp_path):
    (data := tmp_path / "data.txt").write_text("x y\n1 2\n2 4\n3 5\n4 4\n5 7\n")
    (new := tmp_path / "new.txt").write_text("x\n10\n")
    return data, new


def test_predictions_on_the_command_line(files, capsys):
    command = ["fit", str(files[0]), "y ~ x", "--predict", str(files[1])]
    assert main([*command, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["prediction"]["mean"] == approx([11.4])
    assert main(command) == 0
    assert "11.4" in capsys.readouterr().out.partition("Predictions")[2]


def test_no_result_is_saved_over_its_data(files):
    data, new = files
    before = [file.read_text() for file in files]
    fit = symreg.fit("y ~ x", data)
    for result, file in (
        (fit, data),
        (pickle.loads(pickle.dumps(fit)), data),
        (fit.predict(new), new),
    ):
        with pytest.raises(SymregError, match="was read from it"):
            result.save(file)
    for file in files:
        assert main(["fit", str(data), "y ~ x", "--predict", str(new), "-o", str(file)]) == 2
    with data.open() as stream:
        command = [sys.executable, "-m", "symreg", "fit", "-", "y ~ x", "-o", data]
        assert (
            b"was read from it" in subprocess.run(command, stdin=stream, capture_output=True).stderr
        )
    assert [file.read_text() for file in files] == before
