"""Knowing a loan by its content: copies are found, and chance is not taken for one."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cldd_core.books.build import read_book
from cldd_core.books.shared_keys import Keys
from cldd_core.books.spec import BookSpec
from cldd_core.frames.integrity import KeyedRows, in_common, reused
from tests.support.frames import Frozen
from tests.support.holdout import loans, manifest


def applicants(rng, rows, shift=0):
    income = rng.lognormal(10 + shift, 0.6, rows)
    return pd.DataFrame(
        {
            "income": income,
            "limit": (income / 5000).round() * 500,
            "ratio": rng.beta(2, 5, rows),
            "age": rng.integers(20, 70, rows) * 1.0,
            "arrears": np.where(rng.random(rows) < 0.2, np.nan, rng.poisson(0.3, rows)),
            "home": pd.Categorical(rng.choice(["own", "rent", "other"], rows)),
        }
    )


def shared(first, second, ids=(None, None)):
    keys = [
        None if each is None else Keys(pd.Series(map(str, each), dtype="str"), of_rows=True) for each in ids
    ]
    return bool(in_common(KeyedRows(first, keys[0]), KeyedRows(second, keys[1])))


EDITS = {
    "none": lambda t: t,
    "added and dropped": lambda t: t.drop(columns=["income", "limit"]).assign(other=t.age**2),
    "decimals": lambda t: t.round({"income": -2, "ratio": 2}),
    "steps": lambda t: t.assign(income=(t.income / 250).round() * 250, ratio=(t.ratio * 40).round() / 40),
    "digits": lambda t: t.assign(
        **{name: [float(f"{v:.3g}") for v in t[name]] for name in ("income", "ratio")}
    ),
    "float32": lambda t: t.assign(
        **{name: t[name].astype("float32").astype(float) for name in ("income", "ratio")}
    ),
    "one rescaled": lambda t: t.assign(ratio=t.ratio * 100),
    "one imputed": lambda t: t.fillna({"arrears": 0}),
    "respelled": lambda t: t.assign(home=t.home.cat.rename_categories(str.upper)).rename(columns=str.title),
    "renamed": lambda t: t.add_prefix("app_"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_tenth_of_a_frame_is_found_in_an_edited_book(edit):
    rng = np.random.default_rng(0)
    frame, others = applicants(rng, 1000), applicants(rng, 3000)
    assert shared(frame, EDITS[edit](pd.concat([others, frame[:100]])))
    assert not shared(frame, EDITS[edit](others))


@given(
    st.integers(0, 10**6),
    st.integers(1, 3000),
    st.integers(1, 3000),
    st.sets(st.integers(0, 5), min_size=1),
    st.sampled_from([0, 1]),
)
def test_independent_samples_share_nothing_whatever_their_columns(seed, rows, others, columns, shift):
    rng = np.random.default_rng(seed)
    first, second = applicants(rng, rows, shift), applicants(rng, others)
    assert not shared(first.round(2).iloc[:, sorted(columns)], second)


@pytest.mark.parametrize("by", [None, "income"])
def test_row_numbers_of_unrelated_files_collide_even_if_both_were_sorted(by):
    rng = np.random.default_rng(1)
    first, second = (t.sort_values(by) if by else t for t in (applicants(rng, 800), applicants(rng, 800)))
    assert not shared(first, second, (range(1, 801), range(1, 801)))


def test_shared_ids_count_where_chance_cannot_explain_them_or_content_cannot_clear_them():
    rng = np.random.default_rng(2)
    first, second = applicants(rng, 500), applicants(rng, 500)
    assert shared(first, second, (range(0, 1000, 2), [*range(1, 980, 2), *range(0, 20, 2)]))
    assert shared(first, second, (range(500), range(499, 999)))
    assert shared(first[["age"]], second[["home"]], (range(500), range(500)))
    assert shared(first[["home"]], first[["home"]], (range(500), range(500)))
    assert shared(first[["home"]], first[["home"]], (range(500), [f"v2/{n}" for n in range(500)]))


def test_a_borrower_may_return_to_a_later_frame():
    first = Frozen(loans(), manifest())
    later = Frozen(loans(start="2021-01-01").assign(loan=lambda t: "new" + t.loan.str[::-1]), manifest())
    assert reused(later.frame, later.manifest, first.frame, first.manifest) is None


@pytest.mark.parametrize(
    ("file", "outcome", "bad"),
    [
        ("taiwan.csv", "default.payment.next.month", 1),
        ("hmeq.csv", "BAD", 1),
        ("sba-loans.csv", "MIS_Status", "CHGOFF"),
    ],
)
def test_real_books_with_their_own_look_alikes(real_data, file, outcome, bad):
    rng, table = (
        np.random.default_rng(3),
        read_book(real_data / file, BookSpec(outcome=outcome, bad=[bad]))[0].features,
    )
    for _ in range(10):
        rows, cut = table.sample(frac=1, random_state=rng), len(table) // 4
        columns = list(rng.choice(table.columns, rng.integers(1, table.shape[1]), replace=False))
        assert not shared(rows[:cut][columns], rows[cut:])
        assert shared(rows[:cut], rows[cut - 100 :])
