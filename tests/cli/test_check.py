import json
from pathlib import Path

from symreg.cli import main

NOTES = str(Path(__file__).parents[2] / "examples" / "notes.tex")


def test_faults_give_status_1_and_the_last_line_counts(capsys):
    assert main(["check", NOTES]) == 1
    shown = capsys.readouterr().out
    assert shown.startswith(f"{NOTES}:19: refuted: ")
    assert "3 faulty" in shown.splitlines()[-1]


def test_sound_notes_give_status_0_and_verbose_shows_how_they_were_read(tmp_path, capsys):
    (tmp_path / "a.md").write_text(r"$\sum x_i e_i = 0$")
    assert main(["check", str(tmp_path), "--verbose", "--model", "y ~ 0 + x"]) == 0
    assert "a.md:1: proved: Σᵢ xᵢ eᵢ = 0" in capsys.readouterr().out


def test_json_has_an_entry_for_each_link(capsys):
    main(["check", NOTES, "--format", "json"])
    entries = json.loads(capsys.readouterr().out)["statements"]
    assert all(entry.keys() >= {"path", "line", "source", "status", "code"} for entry in entries)
    assert [entry["line"] for entry in entries if entry["status"] == "refuted"] == [19, 24, 35]


def test_a_files_name_cannot_forge_a_github_command(tmp_path, capsys):
    (tmp_path / "a,b::\x1b.md").write_text("$SST = SSE - SSR$")
    main(["check", str(tmp_path), "--format", "github"])
    annotation, _ = capsys.readouterr().out.splitlines()
    assert annotation.startswith("::error file=") and annotation.isprintable()
    assert "a%2Cb%3A%3A(U+001B).md,line=1,title=symreg refuted::this does not hold%0A" in annotation


def test_a_missing_file_gives_status_2(capsys):
    assert main(["check", "no-such.tex"]) == 2
    assert "cannot read no-such.tex" in capsys.readouterr().err


def test_strict_gives_status_3_for_a_claim_that_went_unchecked(tmp_path):
    (tmp_path / "a.md").write_text(r"$\sum x_i e_i = 0$")
    assert main(["check", str(tmp_path), "--strict"]) == 0
    (tmp_path / "b.md").write_text(r"$\sum x_i e_i = f(x)$")
    assert main(["check", str(tmp_path), "--strict"]) == 3
    assert main(["check", str(tmp_path)]) == 0
