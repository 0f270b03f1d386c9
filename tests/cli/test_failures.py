"""What the command line does when something around it goes wrong."""

import json
import os
import sys

import pytest

from symreg.cli import main
from symreg.cli.options import json_text
from symreg.verification import api


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["verify", "--modle", "y ~ x", "a = a"], "no option --modle: did you mean --model?"),
        (["verify", "--fromat=json"], "no option --fromat: did you mean --format?"),
        (["verify", "-q", "a = a"], "no option -q"),
        (["fit", "--exat", "a.csv", "y ~ x"], "did you mean --exact?"),
        (["verify", "--format", "json", "-a = ("], "never closed"),
        (["verify", "-a", "--error_name", "u"], "a claim needs"),
    ],
)
def test_a_mistyped_option_is_named_and_a_claim_is_no_option(arguments, message, capsys):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err


def test_an_internal_error_is_no_refutation(monkeypatch, capsys):
    monkeypatch.setattr(api, "verify", lambda *arguments, **options: 1 / 0)
    assert main(["verify", "a = a"]) == 70
    (line,) = capsys.readouterr().err.splitlines()
    assert "internal error" in line and "ZeroDivisionError" in line


@pytest.mark.parametrize(("claim", "status"), [("a = a", 0), ("a = b", 1), ("a = (", 2)])
def test_with_closed_streams_the_status_still_tells(claim, status, monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    assert main(["verify", claim]) == status
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        stream.close()


def test_json_escapes_all_that_a_terminal_could_obey():
    data = {"β\x9b": "\x7f\x1b\u202e\u2028\U000e0001"}
    text = json_text(data)
    assert json.loads(text) == data and "β" in text and text.replace("\n", "").isprintable()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_gives_valid_json(tmp_path, capsys):
    (tmp_path / os.fsdecode(b"caf\xe9\xc2\x9b.md")).write_text("$SST = SSE + SSR$")
    assert main(["check", str(tmp_path), "--format", "json"]) == 0
    shown = capsys.readouterr().out
    assert json.loads(shown)["statements"][0]["path"].endswith("caf(U+DCE9)\x9b.md")
    assert "\x9b" not in shown
