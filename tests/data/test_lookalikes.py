"""Rows and cells that look like plain data and are not, beside real ones that look like them."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import symreg
from symreg import SymregError

X = [12, 25, 31, 47, 58, 63, 79, 84]
Y = [3.1, 5.9, 6.4, 10.2, 11.3, 13.8, 15.1, 17.7]
STATES = ["Ohio", "Texas", "Utah", "Iowa", "Maine", "Idaho", "Nevada", "Oregon"]
ROWS = [f"{state},{x},{y}\n" for state, x, y in zip(STATES, X, Y, strict=True)]
HEADER, BODY = "state,x,y\n", "".join(ROWS)


def read(text, **options):
    return symreg.fit("y ~ x", io.StringIO(text), **options)


def with_x(cells):
    return "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(cells, Y, strict=True))


def assert_line(fit, x=X, y=Y):
    assert (fit.nobs, fit.params[1]) == approx((len(x), np.polyfit(x, y, 1)[0]))


@pytest.mark.parametrize("row", ["{}\t{}\n", '"{}","{}"\n'])
def test_points_beside_decimal_commas_group_thousands(row):
    cells = [("x", "y"), ("1.200", "3,1"), ("2.500", "5,9"), ("4.700", "10,2")]
    text = "".join(row.format(*each) for each in cells)
    assert_line(read(text), [1200, 2500, 4700], [3.1, 5.9, 10.2])


def test_points_among_hundreds_are_in_doubt():
    text = "x,y\n1.200,3\n950,2\n4.700,10\n"
    with pytest.raises(SymregError, match="--decimal"):
        read(text)
    assert_line(read(text, decimal=","), [1200, 950, 4700], [3, 2, 10])
    assert_line(read(text.replace("950", "9.500")), [1.2, 9.5, 4.7], [3, 2, 10])


@pytest.mark.parametrize("size", [2, 4])
@pytest.mark.parametrize("above", [True, False])
@pytest.mark.parametrize("grand", ["", "All,399,83.5\n"])
def test_subtotals(size, above, grand):
    parts = []
    for group in (slice(j, j + size) for j in range(0, 8, size)):
        parts += ["".join(ROWS[group]), f"Part,{sum(X[group])},{sum(Y[group]):.1f}\n"]
    parts.append(grand)
    with pytest.raises(SymregError, match=r"\((Part|All) .* sums"):
        read(HEADER + "".join(reversed(parts) if above else parts))


@pytest.mark.parametrize(
    ("above", "beneath", "rows"),
    [
        *((row, "", (2, 9)) for row in ("Nation,49.88,10.44\n", "Mid,52.5,10.75\n")),
        *((row, "", (2, 9)) for row in (",(1),(2)\n", ",1,2\n", ",2020,2021\n", ",'000,%\n")),
        ("", "\nMin,12,3.1\nMax,84,17.7\n", (1, 8)),
        ("", "Min,12,3.1\nMax,84,17.7\n", (1, 8)),
        ("", "\nN,8,8\n", (1, 8)),
        ("", "Median,52.5,10.75\n", (1, 8)),
        ("", "Guam,..,..\nTotal,408,85.7\n", (1, 9)),
        ("", "\n,2019,2020\nRome,2800,1285\nOslo,700,454\n", (1, 8)),
        ("", ",2019,2020\nRome,2800,1285\nOslo,700,454\n", (1, 8)),
        ("", "Percent change,,\nOhio,2.5,1.2\nTexas,0.7,4.5\n", (1, 8)),
    ],
)
def test_a_refusal_offers_the_rows_of_data(above, beneath, rows):
    text = HEADER + above + BODY + beneath
    with pytest.raises(SymregError, match="--rows {}:{} ".format(*rows)):
        read(text)
    assert_line(read(text, rows=rows))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        (HEADER + ",0,0\n" + BODY, 9),
        (HEADER + BODY + "\nGuam,40,9.5\n", 9),
        (HEADER + BODY + "Guam,84,17.7\n", 9),
        (HEADER + BODY + "Guam,,\nSamoa,40,9.5\n", 9),
        ("x,y\n2001,2003\n2004,2005\n2002,2007\n2008,2009\n", 4),
        ("x,y\n" + "10,21\n20,40\n30,61\n" * 6, 18),
    ],
)
def test_real_rows_stay(text, count):
    assert read(text).nobs == count


def test_fiscal_years():
    def years(first):
        return with_x(f"{year}-{(year + 1) % 100:02}" for year in range(first, first + 8))

    with pytest.raises(SymregError, match="'%Y-%m' or --date-format '%Y-%N'"):
        read(years(2003))
    for first, options in ((2003, {"date_format": "%Y-%N"}), (1995, {})):
        days = [pd.Timestamp(year, 1, 1).toordinal() for year in range(first, first + 8)]
        assert_line(read(years(first), **options), days)


def test_months_in_six_digits():
    months = pd.date_range("2019-09", periods=8, freq="MS")
    text = with_x(months.strftime("%Y%m"))
    with pytest.raises(SymregError, match="--date-format %Y%m or"):
        read(text)
    assert_line(read(text, date_format="%Y%m"), (months - months[0]).days)


def test_days_without_a_year_name_the_option():
    text = with_x(f"{day}-Jan" for day in range(13, 21))
    with pytest.raises(SymregError, match=r"--date-format, such as %d-%b"):
        read(text)
    assert_line(read(text, date_format="%d-%b"), range(8))


def test_an_accounting_zero():
    text = with_x([" $ -  ", *(f" $ {x} " for x in X[1:])])
    assert_line(read(text), [0, *X[1:]])
    assert read(text, missing=["$ -"]).left_out == 1


def test_a_workbook_is_described_as_it_is_shown(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "data.xlsx"
    for row in [("state", "x", "y"), *zip(STATES, X, Y, strict=True), ("All", 399, 83.5)]:
        book.active.append(row)
    book.active.row_dimensions[4].hidden = True
    book.save(path)
    with pytest.raises(SymregError, match=r"\(All 399 83\.5\)"):
        symreg.fit("y ~ x", path)
    assert "1 in all, from line 4" in symreg.fit("y ~ x", path, rows=(1, 8)).notes[0]
    assert symreg.fit("y ~ x", path, rows=(4, 8)).notes == []


def test_periods_in_parquet_are_not_taken_for_numbers():
    frame = pd.DataFrame({"x": pd.period_range("2020-01", periods=8, freq="M"), "y": Y})
    with pytest.raises(SymregError, match="'x' holds periods"):
        symreg.fit("y ~ x", io.BytesIO(frame.to_parquet()))


def test_an_integer_past_any_float():
    with pytest.raises(SymregError, match=r"'x' has a number past 1\.8e308"):
        symreg.fit(x=[10**400, 2, 3, 4], y=[1, 2, 3, 5])
