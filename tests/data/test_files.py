"""Files as spreadsheets and people save them."""

import datetime
import io
import subprocess
import sys
from contextlib import suppress

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import symreg
from symreg import SymregError

CLEAN = "x,y\n1.5,2\n2.5,4\n3.5,5\n4.5,4\n5.5,7\n"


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
        CLEAN.replace("3.5", "# a remark, and more\nx,y\n3.5"),
        CLEAN.upper().rstrip(),
        "Growth of y with x\nsep=,\n,\n" + CLEAN,
        CLEAN.replace("y\n", "y\nmg,cm\n") + "\nSource: trial 7, 2020\n",
        "id," + CLEAN.replace("\n", "\na,", 5) + "Total,17.5,22\n",
        "id," + CLEAN.replace("\n", "\nAverage,", 5),
        '"x" "y"\n"1" 1 2\n"2" 2 4\n"3" 3 5\n"4" 4 4\n"5" 5 7\n',
        "id," + CLEAN.replace("\n", "\nSD,", 5),
        "id," + CLEAN.replace("\n", "\na,", 5) + "\nMean,3.5,4.4\nSD,1.6,1.8\nMax,5.5,7\n",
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


@pytest.mark.parametrize("gap", ["", "NA", "#N/A", "."])
def test_gaps_are_counted(gap):
    fit = read(f"{CLEAN}{gap},9\n\n")
    assert_base(fit)
    assert "5 rows used, 1 left out" in str(fit)


def test_what_is_passed_over_is_noted():
    assert "Line 7 is not data and was passed over: Total 22" in read(CLEAN + "Total,22\n").notes


@pytest.mark.parametrize(
    "content", [CLEAN + "17.5,22\n", "id," + CLEAN.replace("\n", "\na,", 5) + "Summe,17.5,22\n"]
)
def test_a_last_row_that_sums_the_others_is_neither_fitted_nor_dropped(content):
    with pytest.raises(SymregError, match="last row is the sum of the rows above"):
        read(content)


def test_a_row_of_na_vouches_for_such_a_row():
    assert read(CLEAN + "17.5,22\nNA,NA\n").nobs == 6


def test_a_doubling_series_has_no_total():
    assert read("x,y\n" + "".join(f"{2**k},{3 * 2**k + k % 2}\n" for k in range(15))).nobs == 15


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
        ("id,x,y\nTotal,6,9\na,1,2\nb,2,4\nc,3,3\n", "line 2 .* may be a summary"),
        ("id,x,y\na,1,2\nb,2,4\nSubtotal,3,6\nc,3,3\n", "line 4 .* may be a summary"),
        ("id,x,y\na,1,2\nb,2,4\nMax,2,4\nMean,1.5,3\n", "line 4 .* may be a summary"),
        ('id,x,y\na,1,2\n",2,4\n",3,5\nb,4,4\n', "line 4 has rows inside"),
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


def test_parquet():
    assert_base(read(pd.read_csv(io.StringIO(CLEAN)).to_parquet(), "Y ~ x"))


def test_a_header_in_another_encoding_is_named_as_the_cause():
    with pytest.raises(SymregError, match="not UTF-8"):
        read(CLEAN.replace("x", "Größe").encode("cp1252"), "y ~ Größe")


def outcome(content):
    try:
        return read(content).to_dict()
    except SymregError as error:
        return str(error)


ODD_LINES = ["", "\n\n", "a,,\n", ",,\n", "Total,1e6,1e6\n", "The end of it\n", "# was 3,9,9\n"]
ODD_LINES += ['"a\nb",1,1\n', '",2,4\n",3,5\n', "Note: late,,\n", ",1417.5,1622\n", "a,1\n"]
ODD_LINES += ["The end of it,,\n"]


@pytest.mark.parametrize("line", ODD_LINES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_large_file_reads_as_a_small_one_does(monkeypatch, line, encoding):
    start, rows = "Title\n\nid," + CLEAN.replace("\n", '\n"a",', 5), "b,3.5,4\n" * 400
    files = [text.encode(encoding) for text in (start + line + rows, start + rows + line)]
    small = list(map(outcome, files))
    monkeypatch.setattr("symreg.data.files.LARGE_BYTES", 0)
    assert list(map(outcome, files)) == small


def test_a_plain_file_does_not_wait_for_arrow(tmp_path):
    (path := tmp_path / "data.csv").write_text(CLEAN)
    script = "import sys, symreg; symreg.fit('y ~ x', sys.argv[1]); print('pyarrow' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script, path]).strip() == b"False"


CELLS = ["1", "2.5", "3,5", "1,000", "", " ", "x", "NA", '"', "5%", "2020-01-02", "1/2/20", "yes"]
CELLS += ["1e999", "nan", "(4)", "#", "\0", "Total", "0x10", "٣", "9" * 400, "1e-400"]


@settings(max_examples=300)
@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=3), max_size=5), st.sampled_from(",;\t "))
def test_any_table_gives_a_fit_or_a_refusal(rows, separator):
    with suppress(SymregError):
        fit = read("\n".join(separator.join(row) for row in [["x", "y"], *rows, "12", "37"]))
        assert fit.nobs + fit.left_out <= len(rows) + 2
