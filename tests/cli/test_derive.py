import json
import subprocess
import sys
from decimal import Decimal

import pytest

from symreg.cli import main
from symreg.cli.options import Output
from symreg.derivations import api, catalogue


def test_without_an_argument_the_names_are_listed(capsys):
    assert main(["derive"]) == 0
    listing = capsys.readouterr().out
    assert all(name in listing for name in catalogue.TOPICS)


def test_the_options_choose_the_model_and_the_notation(capsys):
    options = [
        "--model",
        "dist ~ speed",
        "--weights",
        "w",
        "--sums",
        "ESS/RSS",
        "--error-name",
        "u",
    ]
    assert main(["derive", "sst-decomposition", *options, "--format", "json"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert data["results"][0]["text"] == "TSS = ESS + RSS"
    assert data["model"]["weights"] == "w"


@pytest.mark.parametrize(
    ("name", "options", "start"),
    [
        ("proof.tex", [], "\\documentclass"),
        ("proof.tex", ["--format", "latex"], "% "),
        ("proof.md", [], "# "),
        ("proof.HTML", [], "<!DOCTYPE html>"),
        ("proof.json", [], "{"),
    ],
)
def test_the_suffix_chooses_the_format(name, options, start, tmp_path, capsys):
    assert main(["derive", "r-squared", "-o", str(tmp_path / name), *options]) == 0
    assert (tmp_path / name).read_text(encoding="utf-8").startswith(start)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["derive", "r-squard"], "did you mean r-squared"),
        (["derive", "r-squared", "--all"], "only one"),
        (["derive", "f-test", "--model", "y ~ 1"], "needs a regressor"),
        (["derive", "f-test", "--errors", "cauchy"], "heteroskedastic"),
        (["derive", "f-test", "--format", "json", "-o", "page.pdf"], "leave out --format"),
        (["derive", "--al"], "no option --al"),
        (["prove"], "prove"),
    ],
)
def test_bad_input_gets_status_2_and_a_message(arguments, message, capsys):
    assert main(arguments) == 2
    printed = capsys.readouterr()
    assert printed.out == ""
    assert message in printed.err


def test_ctrl_c_ends_quietly(monkeypatch, capsys):
    def interrupted(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(api, "derive", interrupted)
    assert main(["derive", "--all"]) == 130
    assert capsys.readouterr().err == ""


def test_a_closed_pipe_ends_quietly():
    command = [sys.executable, "-m", "symreg", "derive"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
        assert process.wait() == 141


def test_json_keeps_a_number_that_is_too_small_for_a_float(capsys):
    Output(format="json").show(None, lambda: {"p": Decimal("9.6e-549")})
    assert json.loads(capsys.readouterr().out, parse_float=Decimal) == {"p": Decimal("9.6e-549")}
