"""Rows that a frame cannot speak for must not be counted as if it could."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from cldd_core.books.table import from_frame
from cldd_core.errors import BadInput
from cldd_core.evaluations.judging import judge
from cldd_core.evaluations.risk import Loans, accepted_risk
from cldd_core.frames.integrity import KeyedRows, overlap
from cldd_core.frames.relabelling import read_changes
from tests.support.frames import UNDATED, Frozen, decided

EXPLORED = {"outcome": "bad", "funded": "funded", "explored": "tried"}
WITH_CHANCES = EXPLORED | {"explore_probability": "p"}
DATED = UNDATED | {
    "columns": {"id": "id", "outcome": "bad", "decided_at": "day", "known_at": "known"},
    "outcomes_final": False,
    "outcome_window_days": 100,
}


def test_declines_that_exploration_seldom_picks_cannot_pass_unseen():
    """They are a tenth of the accepted and 60% bad, so the true risk is 6.9%. Most draws hold none."""
    rng, rows, weight = np.random.default_rng(0), np.arange(4000), np.ones(4000)
    approved, seldom, passes = rows < 2000, rows >= 3600, 0
    chance, risk = np.where(seldom, 0.001, 0.5), np.where(seldom, 0.6, 0.01)
    for _ in range(200):
        explored = ~approved & (rng.random(4000) < chance)
        seen = approved | explored
        loans = Loans(rows, weight, approved, explored, seen, seen & (rng.random(4000) < risk), chance)
        passes += accepted_risk(loans, rows, 4000, 0.05, 0.05, None, 1).upper <= 0.05
    assert passes <= 0.05 * 200


@pytest.mark.parametrize(("rate", "passes"), [(0.002, False), (0.5, True)])
def test_a_review_plan_too_thin_to_reach_the_band_cannot_pass(rate, passes):
    looked = ["yes", None] * 200 if passes else ["yes"] + [None] * 399
    table = {"id": [f"{n:04}" for n in range(2000)], "bad": 0, "review": looked * 4 + looked[1:] + [None]}
    columns, plan = {"id": "id", "outcome": "bad"}, {"column": "review", "rate": rate}
    frozen = Frozen(table, columns=columns, review_plan=plan)
    decisions = decided([0.01] * 1600 + [0.2] * 400, accept_at_or_below=0.1, review={"up_to": 0.3})
    assert (
        judge(frozen.frame, frozen.manifest, frozen.known(), decisions, 0.05).risk.upper <= 0.05
    ) == passes


def test_every_decline_needs_its_chance_of_being_explored():
    table = {"bad": 0, "funded": [1, 0, 0], "tried": [0, 1, 0]}
    Frozen(table | {"p": [None, 0.5, 0]}, population="applicants", columns=WITH_CHANCES)
    with pytest.raises(BadInput, match="a decline's chance"):
        Frozen(table | {"p": [None, 0.5, None]}, population="applicants", columns=WITH_CHANCES)


@pytest.mark.parametrize(
    ("tried", "columns"), [([0, 0], EXPLORED), ([0, 1], EXPLORED), ([0, 1], WITH_CHANCES)]
)
def test_booked_loans_are_not_applicants_because_some_were_explored(tried, columns):
    with pytest.raises(BadInput, match="booked loans alone"):
        Frozen({"bad": 0, "funded": 1, "tried": tried, "p": 0.1}, population="applicants", columns=columns)


def test_a_lender_may_have_explored_every_decline():
    table = {"bad": 0, "funded": 1, "tried": [0, 1], "p": [None, 1]}
    assert Frozen(table, population="applicants", columns=WITH_CHANCES).frame.explored.sum() == 1


def one_loan(bad, known=None):
    return {"id": ["a"], "day": "2020-01-01", "bad": bad, "known": known}


@pytest.mark.parametrize(("sent_on", "unresolved"), [("2020-05-09", 1), ("2020-05-10", 0)])
def test_good_does_not_ripen_while_a_default_may_still_be_reported(sent_on, unresolved):
    frozen = Frozen(one_loan(0), DATED, as_of=sent_on, reporting_lag_days=30)
    assert frozen.outcomes(date(2020, 12, 31)).overall.unresolved == unresolved


def test_a_correction_overrides_a_label_that_was_not_yet_known():
    today = date(2020, 6, 1)
    frozen = Frozen(one_loan(1, "2020-03-01"), DATED, as_of=today)
    for loan in (one_loan(0, "2020-09-01"), one_loan(1, "2020-03-01")):
        table = from_frame(pd.DataFrame(loan), frozen.manifest)
        frozen.batches.append(
            read_changes(table, frozen.frame, frozen.manifest, frozen.batches, today, today)
        )
    assert frozen.outcomes(date(2020, 12, 31)).overall.bad == 1


@pytest.mark.parametrize(("loan", "shared"), [("L1", True), ("L2", False)])
def test_a_frames_own_loan_is_found_in_a_book_that_renames_its_borrowers(loan, shared):
    columns = {"id": "id", "entity": "who", "outcome": "bad"}
    frozen = Frozen({"id": ["L1"], "who": "ann", "bad": 0}, columns=columns)
    book = Frozen({"id": [loan], "who": "5f3a", "bad": 0}, columns=columns).frame.as_book()
    assert bool(overlap(KeyedRows.of(frozen.frame), "b", book)) == shared
