"""The examples in the manual run, and print what the manual says. `...` stands for any text."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from symreg.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(autouse=True)
def beside_the_examples(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "transcript",
    [
        pytest.param(transcript, id=f"{page.name}: {transcript.splitlines()[0]}")
        for page in PAGES
        for block in blocks(page, "console")
        for transcript in re.split(r"^\$ ", block, flags=re.M)[1:]
    ],
)
def test_a_command_prints_what_is_shown(transcript, capsys, request):
    command, _, shown = transcript.partition("\n")
    program, *arguments = shlex.split(command, comments=True)
    if any(argument.endswith(".pdf") for argument in arguments):
        request.getfixturevalue("pdflatex")
    status = main(arguments)
    printed = "".join(capsys.readouterr())
    assert program == "symreg"
    if shown.strip():
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), printed
    else:
        assert status == 0, printed


@each_page
def test_the_python_examples(page):
    names = {}
    for block in blocks(page, "python"):
        if not block.startswith(">>>"):
            exec(block, names)
            continue
        example = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
        assert not doctest.DocTestRunner(optionflags=LOOSELY).run(example, clear_globs=False).failed
        names = example.globs


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
