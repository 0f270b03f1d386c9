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


def test_a_claim_is_derived_under_its_hypotheses(capsys):
    assert main(["derive", r"\hat\beta_0 = \bar y", "--given", r"\bar x = 0", "--format=json"]) == 0
    data = json.loads(capsys.readouterr().out)
    assert data["results"][0]["text"] == "β̂₀ = y\N{COMBINING MACRON}"
    assert not any(step["leap"] for step in data["steps"])


@pytest.mark.parametrize(("claim", "status"), [("SST = SSE", 1), (r"E[R^2] \le 1", 3)])
def test_an_unproved_claim_gives_its_verdict_and_leaves_the_file(claim, status, tmp_path, capsys):
    (page := tmp_path / "answers.md").write_text("old")
    assert main(["derive", r"\sum e_i = 0", claim, "-o", str(page)]) == status
    assert ("Refuted" if status == 1 else "Undecided") in capsys.readouterr().out
    assert page.read_text() == "old"


def test_questions_and_answers_are_numbered_alike(capsys):
    asked = ["derive", r"\sum e_i = 0", "r-squared", r"Var(\bar y)"]
    assert main(asked) == main([*asked, "--questions"]) == 0
    answers, questions = capsys.readouterr().out.split("Questions\n")
    for page in (answers, questions):
        assert [page.count(f"Question {number}") for number in (1, 2, 3, 4)] == [1, 1, 1, 0]
        assert "Show that Σᵢ eᵢ = 0" in page
    assert "σ²/n" in answers
    assert "σ²/n" not in questions
    assert "Notation: eᵢ, residual" in questions


@pytest.mark.parametrize("name", ["sheet.qmd", "sheet.Rmd"])
def test_quarto_and_r_markdown_are_markdown(name, tmp_path):
    for each in (name, "sheet.md"):
        assert main(["derive", r"\sum e_i = 0", "-o", str(tmp_path / each)]) == 0
    assert (tmp_path / name).read_bytes() == (tmp_path / "sheet.md").read_bytes()


def test_a_change_of_setup_is_not_part_of_the_question_before(capsys):
    assert main(["derive", r"\sum e_i = 0", "X'e = 0", "--questions"]) == 0
    page = capsys.readouterr().out
    assert page.index("The setup from question 2 on") < page.index("The model is y = X β")
