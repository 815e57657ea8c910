"""Cells that read as ordinary numbers and are not: shifted, special, absurd, or filled in after default."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.books import special_values
from cldd_core.books.alignment import shared_columns
from cldd_core.books.build import build_book, read_book
from cldd_core.books.leaks import Screen
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import from_bytes, to_bytes
from cldd_core.errors import BadInput
from cldd_service.cli.spec_files import read_spec
from tests.support.tables import saved

ROLES = {"outcome": "bad", "bad": ["1"]}
RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "bad": np.resize([1, 0, 0, 0, 0], 500),
        "income": RNG.lognormal(10, 0.5, 500).round(),
        "home": RNG.choice(["Rent", "Own", "Other"], 500),
        "ratio": RNG.uniform(5, 60, 500).round(1),
        "region": RNG.choice(["North", "South"], 500),
        "months": RNG.integers(0, 24, 500),
    }
)


def summary_of(table, **options):
    return {column.name: column for column in build_book(table, BookSpec(**ROLES, **options))[1].columns}


def with_lines(change, rows=(40, 41, 300)):
    header, *lines = [line.split(",") for line in LOANS.to_csv(index=False).splitlines()]
    return "\n".join(
        ",".join(cells) for cells in [header, *(change(c) if n in rows else c for n, c in enumerate(lines))]
    )


@pytest.mark.parametrize(
    "options", [{}, {"drop": ["ratio", "months"]}, {"categorical": ["ratio", "income", "months"]}]
)
@pytest.mark.parametrize(
    ("change", "side"),
    [
        (lambda cells: [cells[0], "12", *cells[1:-1]], "right"),  # 12,500 with no quotation marks
        (lambda cells: [*cells[:4], "", cells[4]], "right"),
        (lambda cells: [cells[0], *cells[2:], ""], "left"),
    ],
)
def test_shifted_rows_are_called_so_and_no_option_loads_them(tmp_path, change, side, options):
    with pytest.raises(BadInput, match=rf"shifted .*3 rows in all.* line 42 .* {side}") as refused:
        read_book(saved(tmp_path, with_lines(change)), BookSpec(**ROLES, **options))
    assert not any(option in refused.value.remedy for option in ("blank", "categorical", "drop"))


@pytest.mark.parametrize("word", ["unknown", "Other"])
def test_one_word_among_numbers_is_no_shift(tmp_path, word):
    file = saved(tmp_path, with_lines(lambda cells: [*cells[:3], word, *cells[4:]]))
    with pytest.raises(BadInput, match="unlike the numbers"):
        read_book(file, BookSpec(**ROLES))
    assert read_book(file, BookSpec(**ROLES, blank=[word]))[1].rows == 500


@pytest.mark.parametrize("resting", [0, np.nan])
def test_a_fee_that_only_some_defaults_incur_is_set_aside(resting):
    charged = (LOANS.bad == 1) & (LOANS.bad.cumsum() <= 24)
    columns = summary_of(LOANS.assign(fees_collected=np.where(charged, LOANS.ratio, resting)))
    assert "gives the outcome away" in columns["fees_collected"].set_aside
    assert columns["ratio"].role == "feature"


@pytest.mark.parametrize("rate", [0.03, 0.2, 0.5])
def test_a_rare_and_strong_warning_sign_is_not_taken_for_a_leak(rate):
    rng, everyone, alarms = np.random.default_rng(1), np.ones(2000, bool), 0
    for _ in range(200):
        sign = rng.random(2000) < rng.uniform(0.005, 0.03)
        odds = rate / (1 - rate) * np.where(sign, 5, 1)
        bad = rng.random(2000) < odds / (1 + odds)
        alarms += Screen(everyone, everyone, bad).outcome_leak("sign", sign.astype(float)) is not None
    assert alarms == 0


def test_servicing_columns_are_known_by_name():
    names = [
        "LP_ServiceFees",
        "LP_CustomerPayments",
        "LP_GrossPrincipalLoss",
        "paid_late_fees",
        "interest_paid",
    ]
    columns = summary_of(
        LOANS.assign(**dict.fromkeys([*names, "interest_rate", "late_payments"], LOANS.ratio))
    )
    assert [name for name, column in columns.items() if column.set_aside] == names


def coded(values, codes, share=0.03):
    rng = np.random.default_rng(2)
    return np.where(rng.random(len(values)) < share * len(codes), rng.choice(codes, len(values)), values)


ORDINARY = {
    "count": RNG.poisson(1, 3000),
    "months": RNG.integers(0, 400, 3000),
    "score": RNG.normal(690, 50, 3000).round(),
    "income": RNG.lognormal(10, 0.7, 3000).round(-2),
    "balance": np.where(RNG.random(3000) < 0.4, 0, RNG.lognormal(8, 1, 3000).round()),
    "capped amount": np.minimum(RNG.lognormal(9.3, 0.7, 3000).round(-3), 35_000),
    "term": RNG.choice([12, 24, 36, 48, 60, 84], 3000),
    "change": RNG.standard_t(2, 3000).round(1),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_columns_have_no_special_values(name):
    assert special_values.find(ORDINARY[name].astype(float)) == []


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("count", [96, 98]),
        ("count", [-9, 99, 999]),
        ("months", [-9, -8, -7]),
        ("months", [-1]),
        ("score", [0, 9999]),
        ("income", [9_999_999]),
        ("income", [-1]),
        ("change", [-999.5]),
    ],
)
def test_codes_far_from_the_other_values_are_found(name, codes):
    assert special_values.find(coded(ORDINARY[name], codes).astype(float)) == codes


def test_special_values_are_named_and_once_declared_are_levels():
    table = LOANS.assign(months=coded(LOANS.months, [-9, -8, 98]))
    _, summary = build_book(table, BookSpec(**ROLES))
    assert summary.columns[-1].special_values == [-9, -8, 98]
    assert "`--special months=-9,-8,98`" in summary.notes[-1]

    book, summary = build_book(table, BookSpec(**ROLES, special=["months=-9,-8,98"]))
    features, special = from_bytes(to_bytes(book)).features, table.months.isin([-9, -8, 98])
    assert (features.months.isna() == special).all()
    assert (features["months (special)"] == table.months.astype(str).where(special, "none")).all()
    assert not any("--special" in note for note in summary.notes)
    # A frame holds the same loans as they were written, and must still be seen to overlap.
    (months,) = shared_columns(features.filter(like="months"), table[["months"]].astype(float))
    assert (months.first == months.second).all()


@given(
    st.lists(st.sampled_from([-9.0, 0.0, 0.5, 3.0, 98.0, np.nan]), min_size=1),
    st.sets(st.sampled_from([-9.0, 0.5, 98.0, 1e20]), min_size=1),
)
def test_parting_codes_from_numbers_loses_nothing(values, codes):
    written = pd.DataFrame({"x": values})
    book = pd.DataFrame(special_values.parted("x", np.array(values), sorted(codes)))
    pd.testing.assert_frame_equal(special_values.as_written(book), written)
    pd.testing.assert_frame_equal(special_values.parted_like(written, book), book)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("98", "not a column and"),
        ("months=x", "not a column and"),
        ("home=1", "not a feature of numbers"),
        ("month=1", "Did you mean"),
    ],
)
def test_a_wrong_declaration_is_refused(entry, message):
    with pytest.raises(BadInput, match=message):
        summary_of(LOANS, special=[entry])


def test_an_absurd_amount_is_refused():
    with pytest.raises(BadInput, match=r"'income' has '1e\+308' on row 4 .* no loan is larger"):
        summary_of(LOANS.assign(income=LOANS.income.mask(LOANS.index == 3, 1e308)), amount="income")


@pytest.mark.parametrize("content", ["", "\n", "# to do\n"])
def test_an_empty_spec_file_is_refused(tmp_path, content):
    with pytest.raises(BadInput, match="spec is empty"):
        read_spec(saved(tmp_path, content))
    assert read_spec(saved(tmp_path, "{}")) == {}
