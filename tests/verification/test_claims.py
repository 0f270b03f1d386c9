"""Whole claims, from their LaTeX to their verdicts.

claims.tsv was labelled by brute force at 80 digits. course_claims.tsv is model-labelled, and
marks as "open" the true claims that the kernel cannot decide.
"""

import csv
import random
import re
from itertools import islice
from pathlib import Path

import pytest

import symreg
from symreg.kernel.evaluation import Evaluator
from symreg.kernel.problem import Problem
from symreg.kernel.ruling import refute
from symreg.model.regression import regression
from symreg.search.examples import examples

STATUS = {"true": "proved", "false": "refuted", "undecided": "undecided", "open": "undecided"}
SLIPS = [
    (r" - ", " + "),
    (r" \+ ", " - "),
    (r"\^2", ""),
    (r"\bn (?=[\\(A-Z])", ""),
    (r"n - 2", "n - 1"),
    (r"\\hat(?=\\beta)", ""),
    (r"\\bar x", r"\\bar y"),
    (r"x_i", "y_i"),
    (r"S_\{xx\}", "S_{xy}"),
    (r"\\le\b", r"\\ge"),
    (r"\\ge\b", r"\\le"),
    (r"SSR", "SST"),
    (r"(?<= = )", "2 \\\\cdot "),
]


def read(name):
    with open(Path(__file__).with_name(name), encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


ROWS = read("claims.tsv") + read("course_claims.tsv")


def verdict(row, claim):
    weighted = row["errors"] == "weighted"
    model = symreg.Model(row["model"], *(("iid", "w") if weighted else (row["errors"],)))
    return symreg.verify(claim, model, given=[h for h in row.get("given", "").split(";") if h])


def assert_no_example_refutes(found):
    setting = regression(found.model).setting
    for link in found.links:
        problem = Problem(link, setting, found.given)
        for example in islice(examples(problem), 4):
            assert refute(problem, Evaluator(example, setting)) is None


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['model']}: {row['claim']}")
def test_verdict(row):
    found = verdict(row, row["claim"])
    assert found.status == STATUS[row["truth"]]
    if found:
        assert_no_example_refutes(found)


def test_nearly_all_slips_are_decided():
    chance, statuses = random.Random(0), []
    for row in (row for row in ROWS if row["truth"] == "true"):
        places = [(m, new) for old, new in SLIPS for m in re.finditer(old, row["claim"])]
        for match, new in chance.sample(places, min(1, len(places))):
            claim = row["claim"][: match.start()] + match.expand(new) + row["claim"][match.end() :]
            try:
                found = verdict(row, claim)
            except symreg.SymregError:  # the slip made it malformed
                continue
            statuses.append(found.status)
            if found:
                assert_no_example_refutes(found)
    print({status: statuses.count(status) for status in set(statuses)})
    assert len(statuses) > 300
    assert statuses.count("undecided") <= 0.03 * len(statuses)
