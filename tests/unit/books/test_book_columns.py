"""The column parsers: numbers, dates, labels, IDs and features."""

import numpy as np
import pandas as pd
import pytest

from cldd_core.books.build import build_book, read_book
from cldd_core.books.dates import dates
from cldd_core.books.features import read_feature
from cldd_core.books.labels import identifiers
from cldd_core.books.numbers import numbers
from cldd_core.books.spec import BookSpec
from cldd_core.errors import BadInput
from tests.support.tables import column_of, saved


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,234.5", "12", "1,234"], {}, [1234.5, 12, 1234]),
        (["1.234,5", "1.234", "0,5"], {}, [1234.5, 1234, 0.5]),
        (["1\u202f234,5", "1 000"], {}, [1234.5, 1000]),
        (["1'234.50", "12,34,567.5"], {}, [1234.5, 1234567.5]),
        (
            ["(1.5)", "2.5-", "\u22123.5", "-$4.5", "$-5.5", "($6.5)", "+7"],
            {},
            [-1.5, -2.5, -3.5, -4.5, -5.5, -6.5, 7],
        ),
        (["USD 5", "6 EUR", "£7"], {}, [5, 6, 7]),
        ([" 10.49%", "0", "5 %"], {}, [0.1049, 0, 0.05]),
        (["10.49%"], {"percent": "points"}, [10.49]),
        ([" 36 months", "1 month"], {}, [36, 1]),
        (["1,5E+3", "2e-2"], {}, [1500, 0.02]),
        (["1", "", "NA", "null", "-", "?", "#DIV/0!"], {}, [1] + [np.nan] * 6),
        (["1", "-999", "Not Stated"], {"blank": ["-999", "not stated"]}, [1, np.nan, np.nan]),
        (["1.234"], {"decimal": "comma"}, [1234]),
        (["1.234"], {"decimal": "point"}, [1.234]),
    ],
)
def test_numbers(tmp_path, cells, options, expected):
    np.testing.assert_array_equal(numbers(column_of(tmp_path, cells, **options), "x"), expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["5", "1.234"], "'1.234' on line 3.*Set `decimal`"),
        (["5", "1,234"], "'1,234' on line 3.*Set `decimal`"),
        (["1.5"] * 9 + ["1,5"], "'1,5' on line 11"),
        (["5%", "6%", "0.07"], "'0.07' on line 4"),
        (["5", "6", "7k"], "'7k' on line 4"),
        (["5k", "6k"], "'5k' on line 2"),
        (["5", "inf"], "'inf' on line 3"),
    ],
)
def test_unclear_numbers_are_refused(tmp_path, cells, message):
    with pytest.raises(BadInput, match=message):
        numbers(column_of(tmp_path, cells), "x")


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "31 Jan 2024", "31-JAN-24"),
        *("31JAN2024", "January 31st, 2024", "20240131", "45322", "1706659200000"),
        *(
            "2024-01-31T00:00:00.000Z",
            "2024-01-31 05:30:00+05:30",
            "1/31/2024 12:00 AM",
            "31JAN2024:00:00:00",
        ),
    ],
)
def test_dates(tmp_path, cell):
    assert dates(column_of(tmp_path, [cell, ""]), "x").astype(str).tolist() == ["2024-01-31T00:00:00", "NaT"]


def test_unclear_dates_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"'01/02/2024' on line 3.*`date_order`"):
        dates(column_of(tmp_path, ["01/01/2024", "01/02/2024"]), "x")
    with pytest.raises(BadInput, match="'2023-02-30' on line 2, which is not a date"):
        dates(column_of(tmp_path, ["2023-02-30"]), "x")
    assert dates(column_of(tmp_path, ["01/02/2024"], date_order="day-first"), "x") == np.datetime64(
        "2024-02-01"
    )


def test_ids_are_text(tmp_path):
    path = saved(tmp_path, "who,x,y\n007,1,0\n7,4,1\nNA,2,0\n")
    book, summary = read_book(path, BookSpec(outcome="y", bad=["1"], entity="who"))
    assert book.entities.tolist() == ["007", "7", "NA"]
    assert summary.columns[0].distinct == 3


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["a", "b", "a "], "line 4, the same ID as on line 2"), (["a", ""], "blank"), (["1.2E+15"], "rounded")],
)
def test_unusable_ids_are_refused(tmp_path, cells, message):
    with pytest.raises(BadInput, match=message):
        identifiers(column_of(tmp_path, cells), "x", unique=True)


@pytest.mark.parametrize("numeric", [range(50), [0, 1, 2] * 17], ids=["varied", "few values"])
def test_a_stray_cell_does_not_make_numbers_a_category(tmp_path, numeric):
    cells = ["about 5", *numeric]
    with pytest.raises(BadInput, match="'about 5' on line 2"):
        read_feature(column_of(tmp_path, cells), "x")
    assert read_feature(column_of(tmp_path, cells, blank=["about 5"]), "x").type == "number"
    assert read_feature(column_of(tmp_path, cells, categorical=["X"]), "x").type == "category"


def test_bands_are_categories(tmp_path):
    feature = read_feature(column_of(tmp_path, ["0", "1", "2", "3+", "NA"] * 10), "x")
    assert (list(feature.values.categories), feature.missing_share) == (["0", "1", "2", "3+"], 0.2)


def summary_of(outcomes, decisions=None, **spec):
    frame = pd.DataFrame({"x": np.sin(np.arange(len(outcomes))), "y": outcomes, "d": decisions or 1})
    return build_book(frame, BookSpec(**{"outcome": "y", "funded": "d"} | spec))[1]


@pytest.mark.parametrize(
    "outcomes", [[1, 0, 1, None, 0], ["1.0", "0", "TRUE", "", "false"], [True, False, 1, "NA", 0.0]]
)
def test_a_blank_outcome_is_unknown(outcomes):
    summary = summary_of(outcomes, bad=["1"])
    assert (summary.bad, summary.known, summary.unresolved) == (2, 4, 1)


@pytest.mark.parametrize(
    ("outcomes", "spec", "message"),
    [
        (["good", "bad", "good"], {}, "'good', 'bad'"),
        ([1, 2, 1], {}, "'1', '2'"),
        (["lost", "paid", "open"], {"bad": ["lost"]}, "which are `good` and which `unresolved`"),
        (["lost", "sold", "other"], {"bad": ["lost", "sold"]}, "which are `good`"),
        (["lost", "Current"], {"bad": ["lost"]}, "which are `good`"),
        (["lost", "paid"], {"bad": ["1"]}, "'1' does not occur"),
        (
            ["lost", "default", "paid"],
            {"bad": ["lost", "defalt"], "good": ["paid"]},
            "'defalt' does not occur",
        ),
        (["lost", "paid"], {"bad": ["lost"], "good": ["LOST"]}, "also listed"),
        (["a", "b", "c", "d"], {"bad": ["a"], "good": ["b"], "unresolved": ["c"]}, "'d' on row 4"),
        ([None, None], {"bad": ["1"]}, "No funded row has a known outcome"),
        ([0, 1], {"bad": ["1"], "keep": ["y"]}, "both `outcome` and `keep`"),
        ([0, 1], {"outcome": None, "funded": None}, "No outcome column"),
    ],
)
def test_unclear_outcomes_are_refused(outcomes, spec, message):
    with pytest.raises(BadInput, match=message):
        summary_of(outcomes, **spec)


@pytest.mark.parametrize("spec", [{"good": ["paid"]}, {"unresolved": ["open"]}])
def test_open_loans_and_declines_are_never_good(spec):
    decisions = ["Yes", "approved", "1", "Declined", "no"]
    summary = summary_of(["lost", "paid", "open", "paid", "lost"], decisions, bad=["lost"], **spec)
    assert (summary.funded, summary.known, summary.unresolved, summary.bad) == (3, 2, 1, 1)


def test_decisions_must_be_clear():
    with pytest.raises(BadInput, match="funded_values"):
        summary_of([0, 1, 0], ["A", "A", "R"], bad=["1"])
    with pytest.raises(BadInput, match="a blank on row 3"):
        summary_of([0, 1, 0], [1, 1, None], bad=["1"])
    assert summary_of([0, 1, 0], ["A", "A", "R"], bad=["1"], funded_values=["a"]).funded == 2


def test_a_batch_of_applicants_needs_no_outcome():
    summary = summary_of([5, 7, 5], [1, 0, 1], outcome=None)
    assert (summary.funded, summary.known, summary.features) == (2, 0, ["x", "y"])
