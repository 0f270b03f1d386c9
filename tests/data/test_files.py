"""Files as spreadsheets and people save them."""

import csv
import datetime
import gzip
import io
import subprocess
import sys
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import symreg
from symreg import SymregError
from symreg.data.columns import Reading
from symreg.data.gathering import gather
from symreg.data.request import Request

CLEAN = "x,y\n1.5,2\n2.5,4\n3.5,5\n4.5,4\n5.5,7\n"
Y = [2, 4, 5, 4, 7]


def read(content, formula="y ~ x", **options):
    content = content.encode() if isinstance(content, str) else content
    return symreg.fit(formula, io.BytesIO(content), **options)


def with_x(*cells, separator="\t"):
    return "".join(f"{x}{separator}{y}\n" for x, y in zip(["x", *cells], "y24547", strict=True))


def assert_base(fit, slope=1):
    assert (fit.nobs, fit.params[1], fit.rsquared) == approx((5, slope, 25 / 33))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", ', "').replace("\n", '"\n'),
        CLEAN.replace("\n", ",,\n,,,\n\n"),
        CLEAN.replace("\n", ",é\n").encode("cp1252"),
        CLEAN.replace("3.5", "# a remark, and more\n3.5"),
        CLEAN.upper().rstrip(),
        "Growth of y with x\nsep=,\n,\n" + CLEAN,
        CLEAN.replace("y\n", "y\nmg,cm\n") + "\nSource: trial 7, 2020\n",
        "id," + CLEAN.replace("\n", "\nAverage,", 5),
        '"x" "y"\n"1" 1 2\n"2" 2 4\n"3" 3 5\n"4" 4 4\n"5" 5 7\n',
        "id," + CLEAN.replace("\n", "\nSD,", 5),
        "```csv\n" + CLEAN + "```\n",
        CLEAN + "1 Provisional figures\n* p < 0.05\n" + "Data from 2020\n",
        CLEAN.replace("3.5", "#6,60\n3.5"),
        CLEAN.replace("y\n", "y,\n"),
        CLEAN.replace(",", " ").replace("3.5", "# 6 60\n3.5"),
        "x,y,note\n" + CLEAN[4:].replace(",4\n", ',4,"a,\nb"\n'),
        '"x","y"\n"7",1,2\n"3",2,4\n"9",3,5\n"4",4,4\n"1",5,7\n',
        gzip.compress(CLEAN.encode(), mtime=0),
        with_x(*(f"2024-03-0{day} 12:00:00.000000001" for day in range(1, 6))),
        with_x("2-", "1-", "0", "1", "2"),
        with_x(*(f"{day} days 06:00:00" for day in range(5))),
        CLEAN + "6.5,#DIV/0!\n",
        "# " + CLEAN,
        "# " + CLEAN.replace(",", " "),
        "y against x\nid " + CLEAN.replace(",", " ").replace("\n", "\n9 ", 5),
        CLEAN.replace(",", "\t").replace("\n", "\t8\n").replace("x\ty\t8", "x\t\ty\tz"),
        with_x("−2", "(1)", "0", "+1", " 2e0 "),
        with_x("$998", "$999", "$1,000.00", "$1,001", "$1,002"),
        with_x("998,5", "999,5", "1.000,5", "1 001,5", "1'002,5"),
        with_x("１", "２．０", "3", "4", "5"),
        with_x("1%", "2%", "3%", "4 %", "5%"),
        with_x(*(1_700_000_000_000_000_000 + x for x in range(5))),
        with_x(*(f"1700000000000000000{x}.5" for x in range(5))),
        with_x(*(f"2024-03-0{day}T12:00:00Z" for day in range(1, 6))),
        with_x("30/01/2024", "31/01/2024", "01/02/2024", "02/02/2024", "03/02/2024"),
        with_x(*(f'"March {day}, 2024"' for day in range(1, 6)), separator=","),
    ],
)
def test_variants_give_the_clean_result(content):
    assert_base(read(content))


@pytest.mark.parametrize("gap", ["", "NA", "#N/A", ".", "..", ":", "***", "—", " n/a "])
def test_gaps_are_counted(gap):
    fit = read(f"{CLEAN}{gap},9\n\n")
    assert_base(fit)
    assert "5 rows used, 1 left out" in str(fit)


def test_what_is_passed_over_is_noted():
    assert read(CLEAN + "The end\n").notes == ["Line 7 is not data and was passed over: The end"]


@pytest.mark.parametrize("gap", ["-999", "-999.0", "-9.99e2", "n.d.", " n.d."])
def test_codes_for_a_missing_value(gap):
    fit = read(f"{CLEAN}9,{gap}\n{gap},9\n", missing=[-999, "n.d."])
    assert_base(fit)
    assert fit.left_out == 2


def test_a_rule_beneath_the_header_is_no_row():
    fit = read(CLEAN.replace("y\n", "y\n---,:--\n").replace(",", " | "))
    assert (fit.nobs, fit.left_out) == (5, 0)


def test_a_format_may_have_a_time_zone():
    content = with_x(*(f"{day}/3/2024 0{day}:00 +0{day}00" for day in range(1, 6)))
    assert_base(read(content, date_format="%d/%m/%Y %H:%M %z"))


def test_a_code_is_missing_among_dates_and_decimal_commas():
    dates = with_x(*(f"2024-03-0{day}" for day in range(1, 6)))
    assert_base(read(dates + "-9\t1\n", missing=-9))
    commas = CLEAN.replace(",", ";").replace(".", ",")
    assert_base(read(commas + "-99,90;1\n", missing=[-99.9]))


@pytest.mark.parametrize(
    "cells",
    [
        ("2020Q3", "2020Q4", "2021Q1", "2021Q2", "2021Q3"),
        ("2020-Q3", "2020-Q4", "2021-Q1", "2021-Q2", "2021-Q3"),
        ("Q3 2020", "Q4 2020", "Q1 2021", "Q2 2021", "Q3 2021"),
        ("2020M07", "2020M10", "2021M01", "2021M04", "2021M07"),
        ("2020-07", "2020-10", "2021-01", "2021-04", "2021-07"),
        ("Jul-20", "Oct-20", "Jan-21", "Apr-21", "Jul-21"),
    ],
)
def test_quarters_and_months_are_their_first_days(cells):
    fit = read(with_x(*cells))
    assert fit.params.tolist() == approx(np.polyfit([0, 92, 184, 274, 365], Y, 1)[::-1])
    assert "x holds dates, counted in days since 2020-07-01." in fit.notes


def test_a_century_is_never_guessed():
    content = with_x("12/30/68", "12/31/68", "1/1/69", "1/2/69", "1/3/69")
    for options in ({}, {"date_format": "%m/%d/%y"}):
        with pytest.raises(SymregError, match=r"no century: .*'%m/%d/%y from 1950'"):
            read(content, **options)
    assert_base(read(content, date_format="%m/%d/%y from 1950"))
    assert_base(read(content.replace("68", "99").replace("69", "00"), date_format="%m/%d/%y"))
    with pytest.raises(SymregError, match="no century"):  # these could be days, too
        read(with_x("Jan-20", "Jan-21", "Jan-22", "Jan-23", "Jan-24"))


def test_eight_digits_are_ambiguous_only_if_all_are_dates():
    content = with_x(*range(20240227, 20240230), 20240301, 20240302)
    with pytest.raises(SymregError, match="--date-format %Y%m%d or --date-format none"):
        read(content + "NA\t1\n")
    assert_base(read(content, date_format="%Y%m%d"))
    assert read(content, date_format="none").params[1] < 0.1
    assert_base(read(with_x(*range(20240227, 20240232))))
    with pytest.raises(SymregError, match="'20240230' is no date"):
        read(content.replace("20240227", "20240230"), date_format="%Y%m%d")


def test_clock_times_are_durations():
    assert_base(read(with_x("22:30:00", "23:30:00", "24:30:00", "25:30:00", "26:30:00")), slope=24)
    with pytest.raises(SymregError, match="'1:30' is no time"):
        read(with_x("1:30", "2:30", "3:30", "4:30", "5:30"))


def test_an_ambiguous_number_names_the_option():
    content = with_x("1,001", "1,002", "1,003", "1,004", "1,005", separator=";")
    with pytest.raises(SymregError, match=r"line 2, '1,001' .* --decimal"):
        read(content)
    assert_base(read(content, decimal="."))
    assert_base(read(content, decimal=","), slope=1000)
    assert_base(read(content.replace(";7", ";7,0")), slope=1000)


def test_an_ambiguous_date_names_the_option():
    content = with_x(*(f"0{day}/03/2024" for day in range(1, 6)))
    with pytest.raises(SymregError, match="--date-format '%d/%m/%Y' or --date-format '%m/%d/%Y'"):
        read(content)
    assert_base(read(content, date_format="%d/%m/%Y"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("3.5", "3.5kg"), "column 'x', line 4, '3.5kg' is not a number"),
        (CLEAN.replace("3.5,5", "a,b"), "line 4, 'b' is not a number"),
        (CLEAN.replace("3.5", "inf"), "column 'x' is not finite in line 4"),
        (CLEAN.replace("3.5", "3,5"), "line 4 has 3 cells"),
        (CLEAN.replace("3.5", '"3,5"'), "line 4, '3,5' is not a number with a decimal point"),
        (CLEAN.replace("3.5", "3.5%"), "is not in %"),
        (CLEAN.replace(",", " ").replace("3.5", ""), "line 4 has 1 cells"),
        (CLEAN.replace("x,", "xs,"), "did you mean 'xs'"),
        (CLEAN.replace("x,y", "x,y,x"), "could be any of"),
        ('id,x,y\na,1,2\n",2,4\n",3,5\nb,4,4\n', "line 3 has rows inside"),
        ('x,y\n1,2\n2,4\n# a,b,"c\n3,5\n4,4\n', "line 4 has rows inside"),
        ('id,x,y\n"a\nb",1,2\nc,two,4\nd,3,5\n', "line 4, 'two'"),
        ("x,y\n1,2,1\n2,3,9\n3,6,2\n", "line 2 has 3 cells"),
        (CLEAN + "∞,7\n", "'∞' is not a number"),
        (CLEAN + "Total,22\n", "'Total' is not a number.* --rows 1:5"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cannot read"),
        (CLEAN.replace("\n", " €\n").replace("y €", "y").encode("cp1252"), "not UTF-8"),
        (CLEAN.replace("3.5", "3_5"), "is not a number"),
        (CLEAN[4:], "header row"),
        ("", "header row"),
        ("x,y\n", "has 0"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "no readable workbook"),
    ],
)
def test_refusals(content, message):
    with pytest.raises(SymregError, match=message):
        read(content)


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Trial")
    for row in (["A title"], [], [None, "Day", "x", "y"]):
        sheet.append(row)
    for j, y in enumerate([2, 4, 5, 4, 7]):
        sheet.append([None, datetime.date(2024, 1, 1 + j), 1.234 + j, y])
    book.save(path := tmp_path / "data.xlsx")
    assert_base(symreg.fit("y ~ day", path))
    assert_base(symreg.fit("y ~ x", path, decimal=","))
    assert (
        "The data is from Trial, the first sheet to have it."
        in symreg.fit("y ~ x", str(path)).notes
    )


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(book):
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def test_a_sheet_is_chosen_by_name_and_a_hidden_one_only_so():
    rows = [("x", "y"), *enumerate(Y)]
    book = workbook(Notes=[["none"]], Draft=[("x", "y"), *((2 * x, y) for x, y in rows[1:])])
    book["Draft"].sheet_state = "hidden"
    with pytest.raises(SymregError, match=r"--sheet .* 'Draft'"):
        read(saved(book))
    assert_base(read(saved(book), sheet="draft"), slope=0.5)
    assert_base(read(saved(workbook(A=rows[:3], **{"2024": rows})), sheet=2024))
    with pytest.raises(SymregError, match="no sheet 'B'"):
        read(saved(book), sheet="B")


def test_a_percentage_has_a_note_in_text_and_in_a_workbook():
    assert read(with_x("1%", "2%", "3%", "4%", "5%")).notes == ["x is in %, as written."]
    book = workbook(A=[("x", "y"), *((x / 100, y) for x, y in enumerate(Y))])
    assert read(saved(book)).notes == []
    for code in ("0%", "0.0%"):
        book["A"]["A2"].number_format = code
        assert_base(fit := read(saved(book)), slope=100)
        assert fit.notes == ["A cell that the workbook shows as 5% is read as 0.05."]
    with pytest.raises(SymregError, match="the fit read 5% as 5"):
        read(with_x("1%", "2%", "3%", "4%", "5%")).predict(io.BytesIO(saved(book)))


@pytest.mark.parametrize(
    "options",
    [
        {"rows": (0, 3)},
        {"rows": (1, 6)},
        {"rows": (3, 2)},
        {"rows": 3},
        {"rows": "1:3"},
        {"sheet": "A"},
        {"decimal": ";"},
        {"date_format": "dd/mm"},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(SymregError, match=next(iter(options))):
        read(CLEAN, **options)


def test_parquet():
    assert_base(read(pd.read_csv(io.StringIO(CLEAN)).to_parquet(), "Y ~ x"))


def test_a_header_in_another_encoding_is_named_as_the_cause():
    with pytest.raises(SymregError, match="not UTF-8"):
        read(CLEAN.replace("x", "Größe").encode("cp1252"), "y ~ Größe")


@pytest.mark.parametrize(
    ("line", "used", "left_out"),
    [
        ("\n", 0, 0),
        ("a,,\n", 0, 1),
        ("b,1\n", 0, 1),
        ("# a remark\n", 0, 0),
        ('"a\nb",1,1\n', 1, 0),
    ],
)
def test_rows_keep_their_places_past_a_block_of_the_parser(line, used, left_out):
    rows = f"{'b' * 200},3.5,4\n{'c' * 200},1.5,3\n" * 3000
    content = f"Title\n\nid,x,y\n{rows}{line}{rows}"
    fit = read(content + "The end\n")
    assert (fit.nobs, fit.left_out) == (12_000 + used, left_out)
    with pytest.raises(SymregError, match=f"line {content.count(chr(10)) + 1:,}, 'z'"):
        read(content + "a,z,1\n")


def test_a_plain_file_does_not_wait_for_pandas(tmp_path):
    (path := tmp_path / "data.csv").write_text(CLEAN + "NA,1\n")
    script = "import sys, symreg; symreg.fit('y ~ x', sys.argv[1]); print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, path]).strip() == b"False"


CELLS = ["1", "2.5", "3,5", "1,000", "", " ", "x", "NA", '"', "5%", "2020-01-02", "1/2/20", "yes"]
CELLS += ["1e999", "nan", "(4)", "#", "\0", "Total", "0x10", "٣", "9" * 400, "1e-400"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=3), max_size=5), st.sampled_from(",;\t "))
def test_any_table_gives_a_fit_or_a_refusal(rows, separator):
    with suppress(SymregError):
        fit = read("\n".join(separator.join(row) for row in [["x", "y"], *rows, "12", "37"]))
        assert fit.nobs + fit.left_out <= len(rows) + 2


def test_any_way_of_saving_a_table_gives_its_numbers():
    compared = []
    cents = st.integers(-(10**7), 10**7)

    @settings(max_examples=60)
    @given(
        rows=st.lists(st.tuples(cents, cents), min_size=2, max_size=8),
        separator=st.sampled_from(",;\t| "),
        marks=st.sampled_from([("", "."), (",", "."), (".", ","), ("\u00a0", ",")]),
        ending=st.sampled_from(["\n", "\r\n", "\r"]),
        encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
        above=st.sampled_from(["", "A title\n\n", "# x and y\n"]),
        beneath=st.sampled_from(["", "\n\n", "\nSource: a survey\n"]),
    )
    def check(rows, separator, marks, ending, encoding, above, beneath):
        spelling = str.maketrans(dict(zip(",.", marks, strict=True)))
        writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n")
        writer.writerow(["x", "y"])
        writer.writerows([f"{each / 100:,.2f}".translate(spelling) for each in row] for row in rows)
        content = (above + text.getvalue() + beneath).replace("\n", ending).encode(encoding)
        request = Request(dict.fromkeys("xy", Reading()), totals_matter=False)
        columns = gather(io.BytesIO(content), request).columns
        assert np.c_[columns["x"].values, columns["y"].values].tolist() == [
            [each / 100 for each in row] for row in rows
        ]
        compared.append(rows)

    check()
    assert len(compared) >= 60


@pytest.mark.parametrize("unit", ["R$ ", "US$", "USD ", "kr ", "₹", "Rs. "])
def test_money_is_a_number_in_any_usual_currency(unit):
    assert_base(read(with_x(*(f"{unit}{x}" for x in range(1, 6)))))


def test_two_currencies_in_one_column_are_refused():
    with pytest.raises(SymregError, match=r"is not in \$"):
        read(with_x("$1", "$2", "R$3", "$4", "$5"))


def test_a_date_may_have_its_weekday():
    days = [datetime.date(2023, 1, day) for day in range(2, 7)]
    assert_base(read(with_x(*(f"{day:%A, %B} {day.day}, 2023" for day in days))))


@pytest.mark.parametrize(
    ("formula", "options"),
    [("y ~ C(x)", {}), ("y ~ 1", {"cluster": "x"}), ("y ~ 1", {"subset": "x == '1.10'"})],
)
@pytest.mark.parametrize("twins", [("1.1", "1.10"), ("01", "001")])
def test_labels_that_are_one_number_are_not_merged(formula, options, twins):
    with pytest.raises(SymregError, match="may be one label or two"):
        read(with_x(*twins, *twins, "2"), formula, **options)


def test_a_whole_label_may_have_a_decimal_zero():
    assert len(read(with_x("1", "1.0", "2", "2.0", "2"), "y ~ C(x)").params) == 2


def test_sodium_is_no_missing_value():
    fit = read(with_x("Na", "K", "Na", "K", "NA"))
    assert (fit.nobs, fit.params[1]) == (4, approx(-0.5))


@pytest.mark.parametrize("levels", [("NA", "EU"), ("+", "-"), ("1.1", "1.10")])
def test_every_level_of_a_categorical_counts(levels):
    x = pd.Categorical([*levels, *levels, None])
    fit = symreg.fit("y ~ x", pd.DataFrame({"x": x, "y": Y}))
    assert fit.nobs == 4
    assert fit.predict(x=list(levels)).mean == approx([3.5, 4])


@pytest.mark.parametrize("text", ["a,BDL\na,4\nb,5\na,9\nb,8\n", "a,4\nb,5\na,9\nb,8\nb,pending\n"])
def test_a_first_or_last_row_with_a_level_is_no_remark(text):
    with pytest.raises(SymregError, match="is not a number"):
        read(f"x,y\n{text}")


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = workbook(data=[["x", "y"], [1, 2], [None, 4], [2, 5], [None, 4], [None, 9]])
    book["data"].merge_cells("A2:A3")
    book["data"].merge_cells("A4:A6")
    fit = read(saved(book))
    assert (fit.nobs, fit.params[1]) == (5, approx(3))
