"""Data in memory, in each container and type."""

import copy
import datetime
import math
import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pytest import approx

import symreg
from symreg import SymregError

X, Y = [1, 2, 3, 4, 5], [2, 4, 5, 4, 7]
NS = 1_700_000_000_000_000_000
DAYS = [datetime.date(2024, 2, 27) + datetime.timedelta(day) for day in range(5)]


def assert_base(fit, left_out=0):
    assert (fit.params[1], fit.bse[1]) == approx((1, 0.326598632371))
    assert (fit.nobs, fit.left_out) == (5, left_out)
    assert ("1 row with a missing value was left out." in fit.notes) == bool(left_out)


@pytest.mark.parametrize(
    "frame", [dict, pd.DataFrame, pl.DataFrame, pa.table, lambda d: pd.DataFrame(d).to_records()]
)
def test_frames(frame):
    data = frame({"note": list("abcde"), "Dose mg": X, "y": Y})
    assert_base(symreg.fit("Y ~ dose_mg", data))
    with pytest.raises(SymregError, match="did you mean 'Dose mg'"):
        symreg.fit("y ~ dose_ml", data)


@pytest.mark.parametrize(
    "x",
    [
        range(1, 6),
        tuple(X),
        np.array(X, np.uint8),
        np.array(X, ">f8"),
        np.array(X, np.longdouble),
        np.array(X[::-1])[::-1],
        list(map(Fraction, X)),
        list(map(Decimal, X)),
        list(map(str, X)),
        np.array(X, "S"),
        pd.Series(X, dtype="Float32"),
        pd.Series(X, dtype="string"),
        pd.Index(X),
        pl.Series(X, dtype=pl.Decimal(9, 2)),
        pa.array(X),
        np.array(X, "m8[D]"),
        [datetime.timedelta(day) for day in X],
    ],
)
def test_columns(x):
    assert_base(symreg.fit(x=x, y=Y))


@pytest.mark.parametrize(
    "x",
    [
        [*X, None],
        [*X, math.nan],
        [*X, pd.NA],
        [*map(str, X), ""],
        np.ma.masked_equal([*X, 99], 99),
        np.ma.masked_invalid([*X, math.inf]),
        pd.Series([*(NS + x for x in X), None], dtype="Int64"),
        pl.Series([*(NS + x for x in X), None]),
        pa.chunked_array([[NS + x for x in X], [None]], pa.int64()),
        pa.array([*(NS + x for x in X), None]),
        pd.array([*(NS + x for x in X), None]),
        pd.Index([*(NS + x for x in X), None], dtype="Int64"),
        pl.Series([*(NS**2 + x for x in X), None], dtype=pl.Int128),
        [*(NS + x for x in X), None],
        [*(NS + x for x in X), math.nan],
        [*DAYS, None],
        pd.to_datetime([*DAYS, None]),
    ],
)
def test_a_missing_value_leaves_its_row_out(x):
    assert_base(symreg.fit(x=x, y=[*Y, 50]), left_out=1)


@pytest.mark.parametrize(
    "x",
    [
        DAYS,
        list(map(str, DAYS)),
        np.array(DAYS, "M8[D]"),
        np.array(DAYS, "M8[ns]"),
        pd.Series(pd.to_datetime(DAYS, utc=True)),
        pd.to_datetime(DAYS, utc=True),
        pl.Series(DAYS),
        pa.array(DAYS),
        pd.period_range(DAYS[0], periods=5),
        [pd.Timestamp(day, tz="UTC").tz_convert("Asia/Tokyo") for day in DAYS],
    ],
)
def test_dates_count_days_from_the_first(x):
    fit = symreg.fit(x=x, y=Y)
    assert_base(fit)
    assert "x holds dates, counted in days since 2024-02-27." in fit.notes
    assert fit.predict(x=datetime.date(2024, 3, 8)).mean == approx([12.4])


@pytest.mark.parametrize("x", [[False, True, True, False], ["no", "Yes", "yes", "No"]])
def test_truth_values_are_one_and_zero(x):
    assert symreg.fit(x=x, y=[1, 5, 7, 3]).params.tolist() == approx([2, 4])


def test_a_record_batch_keeps_large_integers_beside_a_null():
    batch = pa.record_batch({"x": [*(NS + x for x in X), None], "y": [*Y, 50]})
    assert_base(symreg.fit("y ~ x", batch), left_out=1)


def test_an_index_is_a_column():
    frame = pd.DataFrame({"y": Y}, index=X)
    assert_base(symreg.fit(x=frame.index, y=frame.y))


def test_quarters_are_their_first_days():
    quarters = pd.Series(pd.period_range("2020Q3", periods=5, freq="Q"))
    days = symreg.fit(x=[0, 92, 184, 274, 365], y=Y)
    assert symreg.fit(x=quarters, y=Y).params.tolist() == approx(days.params.tolist())


def test_small_integers_do_not_overflow_when_squared():
    x = np.arange(10_000, 70_000, 10_000, np.int32)
    for formula in ("y ~ I(x**2)", "y ~ I(x^2)", "y ~ x + x^2"):
        assert symreg.fit(formula, x=x, y=np.arange(1, 7) ** 2).params[-1] == approx(
            1e-8, abs=1e-20
        )


@pytest.mark.parametrize("dtype", [float, np.float32, object])
def test_missing_and_rows_choose_among_arrays(dtype):
    assert_base(symreg.fit(x=np.array([*X, -9.9], dtype), y=[*Y, 1], missing=[-9.9]), left_out=1)
    frame = pd.DataFrame({"x": ["mg", *X, "Total"], "y": [0, *Y, 22]})
    assert_base(symreg.fit("y ~ x", frame, rows=(2, 6)))
    with pytest.raises(SymregError, match="row 7, 'Total'"):
        symreg.fit("y ~ x", frame, rows=(2, 7))


@pytest.mark.parametrize("name", ["rows", "missing", "sheet", "confidence", "weights", "exact"])
def test_a_keyword_that_the_formula_names_is_a_column(name):
    assert_base(fit := symreg.fit(f"y ~ {name}", y=Y, **{name: np.array(X)}))
    assert fit.predict(**{name: [10]}).mean == approx([11.4])


def test_beside_a_frame_such_a_keyword_is_the_option():
    assert_base(symreg.fit("y ~ rows", {"rows": [*X, 9], "y": [*Y, 0]}, rows=(1, 5)))


def test_whole_numbers_that_are_all_dates_are_ambiguous():
    x = [int(f"{day:%Y%m%d}") for day in DAYS]
    with pytest.raises(SymregError, match="date_format="):
        symreg.fit(x=x, y=Y)
    assert_base(symreg.fit(x=x, y=Y, date_format="%Y%m%d"))
    numbers = symreg.fit(x=x, y=Y, date_format="none")
    assert numbers.params[1] == approx(symreg.lambdify(r"\hat\beta_1")(x=x, y=Y))


def test_series_are_paired_by_label():
    x, y = pd.Series(X), pd.Series(Y)
    assert_base(symreg.fit(x=x, y=y[::-1]))
    assert symreg.lambdify(r"\hat\beta_1")(x=x, y=y[::-1]) == 1
    with pytest.raises(SymregError, match="different labels"):
        symreg.fit(x=x, y=pd.Series(Y, range(1, 6)))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [None, 2, math.inf, 4, 5]}, "column 'x' is not finite in row 3"),
        ({"x": [1, 2, "three", 4, 5]}, "column 'x', row 3, 'three' is not a number"),
        ({"x": [1, -2, 3, 4, 5], "model": "y ~ log(x)"}, r"ln\(x\) .* row 2, where 'x' is -2"),
        ({"x": [1, 2, 0, 4, 5], "model": "y ~ I(1/x)"}, "row 3"),
        ({"model": "y ~ I(x/0)"}, "no finite value"),
        ({"model": "y ~ I(x/x)"}, "the same in every row"),
        ({"weights": [1, 1, 0, 1, 1]}, "must be positive.* row 3"),
        ({"y": pd.Series(Y, dtype="category")}, "categories"),
        ({"x": np.array(X) * 1j}, "real numbers"),
        ({"x": X[:4]}, "'x' has 4"),
        ({"x": 3}, "a single value"),
        ({"x": [X, X]}, "lambdify"),
        ({"x": [X, [1]]}, "differ in length"),
        ({"x": set(X)}, "no column of numbers"),
        ({"x": [None] * 5}, "'x' has no values"),
        ({"x": [1] + [None] * 4}, "after 4 with a missing value"),
        ({"x": [], "y": []}, "has 0"),
        ({"z": X}, "'z' is neither"),
        ({"confidence": 95}, "0.95"),
        ({"data": {"x": X, "y": Y}}, "once"),
        ({"model": X}, "formula first"),
    ],
)
def test_refusals_name_the_cause(arguments, message):
    with pytest.raises(SymregError, match=message):
        symreg.fit(**{"x": X, "y": Y} | arguments)


def test_one_value_holds_at_every_new_point():
    fit = symreg.fit("y ~ x + z", x=X, z=[1, 0, 0, 2, 1], y=Y)
    assert fit.predict(x=[1, 9], z=2).mean == approx(fit.predict(x=[1, 9], z=[2, 2]).mean)
    assert fit.t_test(-1) == fit.t_test("z")


def test_labelled_figures():
    params = symreg.fit("y ~ I(x ** 2)", x=np.sqrt(X), y=Y).params
    assert dict(params) == approx({"Intercept": 1.4, "I(x ** 2)": 1})
    assert params["I(x^2)"] == params[1] == params[-1] == (2 * params)[1] / 2
    with pytest.raises(KeyError, match="no term 'x'"):
        params["x"]


def test_a_small_fit_keeps_its_own_data():
    x, y = np.array(X, float), np.array(Y, float)
    fit = symreg.fit(x=x, y=y)
    y[:] = 0
    assert fit.to_dict() == symreg.fit(x=X, y=Y).to_dict()
    assert (
        pickle.loads(pickle.dumps(fit)).to_dict() == copy.deepcopy(fit).to_dict() == fit.to_dict()
    )


def test_a_large_fit_notices_a_change():
    x, y = np.random.default_rng(0).integers(100, size=(2, 300_000)).astype(float)
    fit = symreg.fit(x=x, y=y)
    slope = fit.params["x"]
    x[:2], y[:2] = x[1::-1].copy(), y[1::-1].copy()
    assert fit.params["x"] == slope
    for name in ("durbin_watson", "white", "robust_bse", "resid"):
        with pytest.raises(SymregError, match="has changed"):
            getattr(fit, name)
    with pytest.raises(SymregError, match="has changed"):
        fit.evaluate(r"\sum |e_i|")


def test_a_memory_map_is_read_in_blocks(tmp_path):
    np.save(tmp_path / "xy.npy", np.random.default_rng(0).normal(size=(2, 10**6)).astype("f4"))
    x, y = np.load(tmp_path / "xy.npy", mmap_mode="r")
    tracemalloc.start()
    fit = symreg.fit(x=x, y=y)
    figures = fit.white.pvalue, fit.durbin_watson.statistic, fit.robust_bse.HC3["x"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.isfinite(figures).all()
    assert peak < x.nbytes


def test_threads_do_not_meet():
    x, y = np.random.default_rng(0).normal(size=(2, 50))

    def figures(j):
        return symreg.fit(f"y ~ x + I(x**{j % 4 + 2}) + exp(x)", x=x + j % 2 * 30, y=y).to_dict()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(figures, range(12))) == list(map(figures, range(12)))


def test_a_matrix_of_one_column_is_a_column():
    x, y = np.arange(1, 6)[:, None], [2, 4, 5, 4, 7]
    assert symreg.fit(x=x, y=y).params.tolist() == pytest.approx([1.4, 1])
    with pytest.raises(symreg.SymregError, match="each regressor by its name"):
        symreg.fit(x=np.c_[x, x], y=y)


def test_a_prediction_takes_a_date_as_text():
    fit = symreg.fit(x=[f"2020-01-0{day}" for day in range(1, 6)], y=[2, 4, 5, 4, 7])
    assert fit.predict(x="2020-01-10").mean == pytest.approx([11.4])
    with pytest.raises(symreg.SymregError, match="name each regressor"):
        fit.predict([6, 7])
    with pytest.raises(symreg.SymregError, match="choose a row, as in e_1"):
        fit.explain("resid")
