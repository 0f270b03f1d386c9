"""Which rows of a file are data: second tables, comments and totals. Each refusal has a way on."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import symreg
from symreg import SymregError
from symreg.cli import main

FAULTS = Path(__file__).parent / "faults"
with (FAULTS / "expected.tsv").open() as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))
# For each file that is refused: the cause that is named, and the option that is offered.
REFUSALS = {
    "stacked.csv": ("a second table", "--rows 1:5"),
    "total-in-words.csv": ("sums or means", "--rows 1:5"),
    "sum-then-mean.xlsx": ("sums or means", "--rows 1:5"),
    "hash-labels.csv": ("data or a comment", "--rows 1:5"),
    "commented-row.csv": ("data or a comment", "--rows 1:5"),
    "two-digit-years.csv": ("no century", "--date-format '%m/%d/%y from 1950'"),
    "compact-dates.csv": ("a date or a number", "--date-format %Y%m%d"),
    "stata.dta": ("format is not one that can be read", None),
}


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_files_that_mislead(case, capsys):
    command = ["fit", str(FAULTS / case["file"]), "y ~ x", "--format=json"]
    command += case["options"].split()
    if case["file"] in REFUSALS:
        cause, option = REFUSALS[case["file"]]
        assert (case["may_refuse"], main(command)) == ("yes", 2)
        message = capsys.readouterr().err
        assert cause in message
        if option is None:
            return
        assert option in message
        command += option.replace("'", "").split(" ", 1)
    assert main(command) == 0
    fit = json.loads(capsys.readouterr().out)
    assert (fit["nobs"], fit["params"][1]) == approx(
        (int(case["rows"]), float(case["slope"])), 1e-5
    )


def read(text, formula="y ~ x", **options):
    return symreg.fit(formula, io.StringIO(text), **options)


def offered_rows(text, formula="y ~ x"):
    with pytest.raises(SymregError) as refusal:
        read(text, formula)
    offers = re.findall(r"rows=\((\d+), (\d+)\)", str(refusal.value))
    return [(int(first), int(last)) for first, last in offers]


def lines(labels, values, places=2):
    return "".join(
        ",".join([label, *(f"{value:8.{places}f}" for value in row)]) + "\n"
        for label, row in zip(labels, values, strict=True)
    )


def test_monthly_factors_above_annual_ones():
    values = np.random.default_rng(0).normal(0.5, 4, (40, 3)).round(2)
    months = [f"{1990 + j // 12}{j % 12 + 1:02}" for j in range(36)]
    header = ",Mkt-RF,SMB,HML\r\n"
    text = (
        "This file was made from the 202401 database.\r\nThe bill return is from X, Inc.\r\n\r\n"
        f"{header}{lines(months, values[:36])}\r\n Annual Factors: January-December \r\n"
        f"{header}{lines(['  1990', '  1991', '  1992', '  1993'], values[36:])}"
        "\r\nCopyright 2024 The Compiler\r\n"
    )
    formula = "HML ~ `Mkt-RF`"
    for rows, count in zip(offered_rows(text, formula), (36, 40), strict=True):
        fit = read(text, formula, rows=rows)
        assert (fit.nobs, fit.left_out) == (count, 0)
        assert fit.params.tolist() == approx(np.polyfit(*values[:count, ::2].T, 1)[::-1])


ROWS = "North,12.5,30\nSouth,7.25,19\nEast,20,44\nWest,16.5,41\nIslands,3,8\n"
TABLE = "region,x,y\n" + ROWS


@pytest.mark.parametrize(
    "second",
    [
        "region,x,y\nA,1,2\n",
        "REGION,X,Y\nA,1,2\n",
        "\nLast year\nA,1,2\n",
        "\nregion,cost,price\nA,1,2\n",
        "region,cost,price\nA,1,2\n",
    ],
)
def test_a_second_table_is_not_pooled(second):
    assert offered_rows(TABLE + second)[0] == (1, 5)


@pytest.mark.parametrize(
    "foot",
    [
        *(f"{word},59.25,142\n" for word in ("Total", "Summe", "合計", "Итого", "", "All regions")),
        "Total,59.3,142\n",
        "Total,59.26,143\n",
        "Total,59.25,33.1\n",
        "Moyenne,11.85,28.4\n",
        "Media,11.9,28\n",
        "\nSum,59.25,142\nMean,11.85,28.4\n\nSource: a survey\n",
        "Min,3,8\nMax,20,44\nMean,11.85,28.4\nSD,6.86,15.1\n",
    ],
)
def test_summaries_beneath_the_data(foot):
    without, with_all = offered_rows(TABLE + foot)
    assert without == (1, 5)
    assert read(TABLE + foot, rows=without).to_dict() == read(TABLE).to_dict()
    assert read(TABLE + foot, rows=with_all).nobs > 5


def test_a_total_above_or_among_the_data():
    assert offered_rows("region,x,y\nNation,59.25,142\n" + ROWS) == [(2, 6), (1, 6)]
    with pytest.raises(SymregError, match=r"line 7 \(Zwischensumme"):
        read(TABLE + "Zwischensumme,59.25,142\n" + ROWS * 3)


def test_a_total_shows_in_a_column_that_is_not_fitted():
    text = (
        "land,people,x,y\nAa,512,1.5,2\nBb,77,2.5,4\nCc,310,3.5,5\nDd,95,4.5,4\nAll,994,2.49,3.3\n"
    )
    assert offered_rows(text)[0] == (1, 4)


def test_totals_of_rounded_rows():
    generator = np.random.default_rng(0)
    for count in (5, 12, 50, 400):
        for places in (0, 1, 2):
            values = generator.uniform(10, 90, (count, 2))
            labels = [f"S{j}" for j in range(count)]
            text = "id,x,y\n" + lines([*labels, "Yhteensä"], [*values, values.sum(0)], places)
            assert offered_rows(text)[0] == (1, count)


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2\n2,4\n3,6\n",
        "x,y\n1,2\n2,4\n4,8\n5,10\n3,6\n",
        "x,y\n1,2\n2,4\n3,5\n5,10\n",
        "x,y\n10,2.1\n20,3.9\n30,6.2\n40,7.8\n100,19.1\n",
        "id,x,y\nS1,10,2.1\nS2,20,3.9\nS3,30,6.2\nS4,40,7.8\nS5,100,19.1\n",
        "x,y\n-1,10\n1,20\n-1,12\n1,18\n0,15\n0,15\n",
        "x,y\n0,3\n0,4\n1,8\n0,2\n1,9\n",
        "x,y\n" + "".join(f"{2**k},{3 * 2**k + k % 2}\n" for k in range(15)),
        "id,x,y\n#1,1,2\n#2,2,4\n#3,3,5\n",
        TABLE + "Total,9,25\n",
        TABLE + "Mean,18,37\n",
        TABLE + "Mainland,400,950\n",
        TABLE + "Note: late,9,25\n",
    ],
)
def test_real_last_rows_stay(text):
    assert read(text).nobs == text.count("\n") - 1


def test_a_total_that_is_left_out_anyway_is_not_refused():
    assert read(TABLE + "Total,,142\n").left_out == 1


def test_a_row_of_na_vouches_for_the_row_above():
    assert read(TABLE + "Mainland,59.25,142\nNA,NA,NA\n").nobs == 6
