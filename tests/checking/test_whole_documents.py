import random
import re
from pathlib import Path

import pytest

import symreg
from symreg.derivations.catalogue import CHAPTERS, FIRST_COURSE
from symreg.derivations.handout import Handout
from symreg.derivations.matrices.catalogue import MatrixHandout

DOCUMENTS = sorted((Path(__file__).parent / "documents").iterdir())
SLIPS = {" - ": " + ", r" \+ ": " - ", r"\^2": "", r"\\(?:bar|overline)\{([xyXY])\}": r"\1_i"}


@pytest.mark.parametrize("path", DOCUMENTS, ids=lambda path: path.name)
def test_sound_notes_in_any_style_are_proved_and_raise_no_alarm(path):
    report = symreg.check(path)
    assert report.faults == ()
    assert sum(each.status == "proved" for each in report.statements) >= 15


def test_nine_in_ten_planted_slips_are_found(check):
    chance, found = random.Random(0), []
    for path in DOCUMENTS:
        lines = path.read_text(encoding="utf-8").split("\n")
        statements = symreg.check(path).statements
        unproved = {each.line for each in statements if each.status != "proved"}
        places = [
            (line, match, new)
            for line in sorted({each.line for each in statements} - unproved)
            for old, new in SLIPS.items()
            for match in re.finditer(old, lines[line - 1])
        ]
        for line, match, new in chance.sample(places, 7):
            wrong = match.string[: match.start()] + match.expand(new) + match.string[match.end() :]
            report = check("\n".join([*lines[: line - 1], wrong, *lines[line:]]), path.name)
            found.append(line in [fault.line for fault in report.faults])
    assert sum(found) >= 0.9 * len(found)


def test_real_lectures(shared):
    report = symreg.check(shared / "lectures")
    assert {(Path(fault.path).stem, fault.line) for fault in report.faults} == {
        *(("univariate-regression", line) for line in (70, 153, 155, 223)),
        ("bivariate-regression", 21),
        ("slr-olsdist", 98),
        ("slr-pss", 108),
        ("slr-mle", 49),
        ("slr-mle", 95),
        ("slr-wls", 86),
    }
    assert sum(each.status == "proved" for each in report.statements) >= 200


@pytest.mark.parametrize(
    ("suffix", "chapters", "notation"),
    [
        (".tex", CHAPTERS, {}),
        (".tex", None, {"formula": "y ~ ."}),
        (".tex", FIRST_COURSE, {"sums": "SSR/SSE", "error_name": "u"}),
        (".md", FIRST_COURSE, {"sums": "ESS/RSS", "coefficients": "alpha-beta"}),
    ],
)
def test_our_own_handout_is_proved_again(tmp_path, suffix, chapters, notation):
    handout, model = tmp_path / f"handout{suffix}", symreg.Model(**notation)
    (Handout(chapters, model) if chapters else MatrixHandout(model)).save(handout)
    report = symreg.check(handout)
    assert report.faults == ()
    assert sum(each.status == "proved" for each in report.statements) >= 100
