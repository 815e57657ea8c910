"""Columns that give the answer away are set aside, and honest strong predictors are not."""

import numpy as np
import pandas as pd
import pytest

from cldd_core.books.build import build_book, read_book
from cldd_core.books.spec import BookSpec
from cldd_core.books.storage import book_digest

ROWS = 2_000
RNG = np.random.default_rng(3)
SCORE, NOISE, DRAW = RNG.normal(680, 60, ROWS).round(), RNG.lognormal(size=ROWS), RNG.random(ROWS)
FUNDED = SCORE >= 640
BAD = FUNDED & (RNG.random(ROWS) < 1 / (1 + np.exp((SCORE - 660) / 20)))
DECIDED = pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(0, 300, ROWS), "D")
DAYS = pd.to_timedelta(RNG.integers(1, 900, ROWS), "D")


def built(column, name="x", **spec):
    frame = pd.DataFrame({name: column, "other": DRAW[::-1], "y": BAD, "funded": FUNDED, "decided": DECIDED})
    roles = {"outcome": "y", "bad": ["1"], "funded": "funded", "decided_at": "decided"}
    return build_book(frame, BookSpec(**roles | spec))


SET_ASIDE = {
    "copy of the outcome": (~BAD, "outcome away"),
    "recovered on some defaults": (np.where(BAD & (DRAW < 0.4), NOISE, 0), "outcome away"),
    "filled for defaults only": (np.where(BAD, NOISE, np.nan), "outcome away"),
    "status in words": (np.where(BAD, np.where(DRAW < 0.5, "sold", "lost"), "closed"), "outcome away"),
    "copy of the decision": (FUNDED, "decision away"),
    "rate of funded loans": (np.where(FUNDED, NOISE, np.nan), "decision away"),
    "spending": (np.where(FUNDED & (DRAW < 0.7), NOISE, 0), "decision away"),
    "decline reason": (np.where(FUNDED, "", np.where(DRAW < 0.5, "score", "income")), "decision away"),
    "row number": (np.arange(ROWS), "numbers or identifies"),
    "shuffled number": (RNG.permutation(9 * ROWS)[:ROWS] + 10**6, "numbers or identifies"),
    "free text": ([f"note {value}" for value in NOISE], "free text"),
    "later date": (DECIDED + DAYS, "follows the decision"),
    "later serial date": ((DECIDED + DAYS - pd.Timestamp("1899-12-30")).days, "follows the decision"),
    "constant": (1, "same value"),
    "empty": (None, "no values"),
}
HONEST = {
    "score with a cutoff": SCORE,
    "score with overrides": np.where(DRAW < 0.02, SCORE[::-1], SCORE),
    "skewed score": np.exp(SCORE / 60),
    "grade with a cutoff": pd.cut(SCORE, [0, 600, 639, 700, 760, 1000], labels=list("EDCBA")),
    "knock-out count": np.where(FUNDED, 0, 1 + (3 * DRAW).astype(int)),
    "many small categories": [f"branch {int(400 * value)}x" for value in DRAW],
    "informative blanks": np.where(np.where(BAD, 0.7, 0.1) > DRAW, np.nan, NOISE),
    "whole incomes": (NOISE * 1e7).round(),
    "earlier date": DECIDED - DAYS,
}


@pytest.mark.parametrize("name", SET_ASIDE)
def test_set_aside_unless_kept(name):
    column, reason = SET_ASIDE[name]
    book, summary = built(column, name)
    assert list(book.features) == ["other"]
    assert reason in summary.columns[0].set_aside
    assert name in built(column, name, keep=[name])[0].features


@pytest.mark.parametrize("name", HONEST)
def test_honest_columns_stay(name):
    assert built(HONEST[name])[1].features == ["x", "other"]


@pytest.mark.parametrize(
    ("name", "stays"), [("member_id", False), ("MemberID", False), ("AMOUNT_PAID", True)]
)
def test_a_name_marks_an_id_that_repeats(name, stays):
    assert (name in built((DRAW * 5_000).round(), name)[1].features) == stays


def test_a_cutoff_is_noted():
    assert any("'x' all but settles who was funded" in note for note in built(SCORE)[1].notes)


def test_dates_need_a_decision_date():
    assert (built(DECIDED - DAYS)[0].features.x == DAYS.days).all()
    assert "without `decided_at`" in built(DECIDED - DAYS, decided_at=None)[1].columns[0].set_aside


@pytest.mark.parametrize("rows", [40, 300, 3_000])
def test_noise_is_not_called_a_leak(rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame(rng.normal(size=(rows, 30))).assign(
        y=rng.random(rows) < 0.3, d=rng.random(rows) < 0.7
    )
    assert len(build_book(frame, BookSpec(outcome="y", bad=["1"], funded="d"))[1].features) == 30


LENDING_CLUB = {
    "outcome": "loan_status",
    "bad": ["Charged Off"],
    "good": ["Fully Paid"],
    "decided_at": "issue_d",
}
SERVICING = {"total_pymnt", "recoveries", "last_pymnt_d"}
REAL = {
    "taiwan": ({"outcome": "default.payment.next.month", "bad": ["1"]}, (30_000, 30_000, 6_636), {"ID"}),
    "hmeq": ({"outcome": "BAD", "bad": ["1"], "amount": "LOAN"}, (5_960, 5_960, 1_189), set()),
    "german": ({"outcome": "creditability", "bad": ["bad"]}, (1_000, 1_000, 300), set()),
    "card-applications": (
        {"outcome": "DEFAULT", "bad": ["1"], "funded": "CARDHLDR"},
        (13_444, 10_499, 996),
        {"EXP_INC", "EXPRATIO"},
    ),
    "sba-loans": (
        {"outcome": "MIS_Status", "bad": ["CHGOFF"]},
        (2_102, 2_102, 686),
        {"loan", "ChgOffPrinGr", "ChgOffDate", "ApprovalDate", "DisbursementDate"},
    ),
    "lending-club-2019": (LENDING_CLUB, (2_000, 1_215, 241), {"loan", *SERVICING}),
    "lending-club-export": (LENDING_CLUB, (1_097, 966, 207), SERVICING),
}


@pytest.mark.parametrize("name", REAL)
def test_real_books(real_data, name):
    spec, counts, set_aside = REAL[name]
    _, summary = read_book(real_data / f"{name}.csv", BookSpec(**spec))
    assert (summary.rows, summary.known, summary.bad) == counts
    assert {column.name for column in summary.columns if column.set_aside} == set_aside


def test_a_two_line_header_gives_the_same_book(real_data):
    clean, _ = read_book(real_data / "taiwan.csv", BookSpec(**REAL["taiwan"][0]))
    published, _ = read_book(real_data / "taiwan-two-line-header.csv", BookSpec(outcome="DEFAULT", bad=["1"]))
    assert book_digest(published) == book_digest(clean)


def test_an_exported_percentage_is_a_number(real_data):
    book, _ = read_book(real_data / "lending-club-export.csv", BookSpec(**LENDING_CLUB))
    assert book.features.int_rate[0] == 0.1049
