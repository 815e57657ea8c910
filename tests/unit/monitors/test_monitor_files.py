"""What a monitor makes of the files that lenders send."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.monitoring.lenders import COLUMNS, SPEC, Follower, changes, extract, lend, month_end
from cldd_core.errors import BadInput
from cldd_core.monitors.spec import Monitor

BOOK = lend(16, 200, seed=1)


def followed(months, feed=changes, book=BOOK, **spec):
    follower = Follower.of(**spec)
    for month in months:
        follower.send(feed(book, month), month_end(month))
    return follower


def figures(follower):
    return follower.report().model_dump(exclude={"changes", "request"})


def one_loan(**cells):
    row = {"loan": "a", "issued": "2020-01-10", "pd": 0.1, "ratio": 1, "months": 12, "status": "current"}
    return pd.DataFrame([row | {"defaulted": None} | cells])


def test_changes_the_whole_book_and_one_late_file_give_the_same_report():
    expected = figures(followed(range(15)))
    assert figures(followed(range(15), extract)) == expected == figures(followed([14], extract))
    counts, truth = expected["loans"], extract(BOOK, 14).status.value_counts()
    assert (counts["bad"], counts["good"], counts["open"]) == (truth.bad, truth.good, truth.current)


@settings(max_examples=5)
@given(st.integers(0, 1000), st.integers(2, 4))
def test_a_days_rows_may_come_in_any_order_and_any_batches(seed, batches):
    whole, parts = followed([3, 4], extract), followed([3], extract)
    rows = extract(BOOK, 4).sample(frac=1, random_state=seed)
    for batch in range(batches):
        parts.send(rows[batch::batches], month_end(4))
    ours, theirs = parts.report(), whole.report()
    assert (ours.loans, ours.stability) == (theirs.loans, theirs.stability)
    assert ours.calibration.expected == pytest.approx(theirs.calibration.expected)


def test_open_loans_are_never_good_even_past_their_window():
    follower = followed(
        [15], lambda book, month: extract(book, month).replace({"status": {"good": "current"}})
    )
    report = follower.report()
    assert (report.loans.good, report.loans.open) == (0, report.loans.funded - report.loans.bad)
    assert [each.bad_rate for each in report.vintages] == [None] * 16


def test_loans_that_vanish_are_counted_until_they_return():
    follower, rows = followed([4], extract), extract(BOOK, 5)
    purged = rows[rows.status == "current"].index[:40]
    assert follower.send(rows.drop(purged), month_end(5)) == ["loans-missing"]
    report = follower.report()
    assert (report.loans.vanished, report.changes.vanished, report.loans.good) == (40, 40, 0)
    assert follower.send(extract(BOOK, 6), month_end(6)) == []
    assert follower.report().loans.vanished == 0


@pytest.mark.parametrize(("files", "vanished"), [(None, 0), ("changes", 0), ("whole-book", 360)])
def test_a_file_that_repeats_few_loans_is_of_changes_unless_declared_whole(files, vanished):
    follower = followed([1], extract, files=files)
    follower.send(extract(BOOK, 1)[::10], date(2020, 3, 1))
    assert follower.report().loans.vanished == vanished


def test_loans_that_pass_their_window_with_no_word_are_overdue():
    follower = followed([0], extract)
    assert "loans-missing" in follower.send(one_loan(issued="2021-04-01"), date(2021, 4, 30))
    assert (follower.report().loans.overdue, follower.report().loans.good) == (200, 0)


def test_a_settled_loan_is_corrected_by_its_id_alone_and_the_earlier_day_still_rebuilds():
    follower = followed([15], extract)
    earlier, before = follower.plan, follower.report()
    loan = extract(BOOK, 15).query("status == 'good'").loan.iloc[0]
    follower.send(pd.DataFrame({"loan": [loan], "status": "bad", "defaulted": "2020-08-01"}), month_end(16))
    assert follower.report().vintages[0].counts.bad == before.vintages[0].counts.bad + 1
    follower.plan = earlier
    assert follower.report() == before


def test_an_update_reads_no_settled_vintage():
    book, read = lend(41, 20, seed=2), []
    follower = followed([39], extract, book)

    class Watched(dict):
        def __getitem__(self, key):
            read.append(key)
            return super().__getitem__(key)

    terms = [each.terms for each in follower.portfolio.vintages]
    follower.blobs = Watched(follower.blobs)
    follower.send(changes(book, 40), month_end(40))
    assert [key for key in terms if key in read] == terms[-14:]


def test_a_refreshed_pd_or_date_does_not_replace_the_first():
    follower = followed([15], extract)
    before, rows = follower.report(), extract(BOOK, 15)
    follower.send(rows.assign(pd=np.where(rows.status == "bad", 1, 0.01)), month_end(15))
    assert "PD keep its first" in follower.plan.notes[0]
    follower.send(rows[:1].assign(issued=pd.Timestamp("2019-12-31")), month_end(15))
    assert follower.report().vintages == before.vintages


def test_a_default_after_the_window_is_shown_apart_and_a_blank_is_no_news():
    follower = Follower.of()
    rows = [
        one_loan(status="bad", defaulted="2021-01-10"),
        one_loan(loan="b", status="bad", defaulted="2021-01-09"),
    ]
    follower.send(pd.concat(rows), date(2021, 2, 1))
    follower.send(pd.DataFrame({"loan": ["b"], "status": [""]}), date(2021, 3, 1))
    assert (follower.report().loans.bad, follower.report().loans.bad_after_window) == (1, 1)


def test_without_event_dates_the_updates_date_the_defaults():
    undated = {name: column for name, column in COLUMNS.items() if name != "event_at"}
    book = lend(15, 150, seed=3)
    dated, guessed = (followed(range(15), book=book, columns=each).report() for each in (COLUMNS, undated))
    assert guessed.timing.due == pytest.approx(dated.timing.due)


def test_defaults_within_the_reporting_lag_wait_with_what_was_due():
    lagged = followed([12], extract, reporting_lag_days=31).report()
    assert lagged.loans.bad > lagged.calibration.defaults == followed([11], extract).report().loans.bad


def test_declines_need_no_pd_and_overrides_are_counted():
    columns = COLUMNS | {"funded": "decision", "amount": "lent"}
    follower = Follower.of(columns=columns, funded_values=["book"], cutoff=0.2)
    follower.send(one_loan(decision="refer", pd=None, lent=None, status="n/a yet"), date(2020, 1, 20))
    rows = [("a", "book", 0.3), ("b", "refer", 0.1), ("c", "book", 0.1), ("d", "refer", 0.5)]
    table = pd.concat(one_loan(loan=loan, decision=said, pd=score, lent=100) for loan, said, score in rows)
    follower.send(table, date(2020, 1, 31))
    vintage = follower.report().vintages[0]
    assert (vintage.approval_rate, vintage.amount, vintage.mean_pd) == (0.5, 200, 0.2)
    assert (vintage.overrides.funded_above, vintage.overrides.declined_within) == (1, 1)


def test_small_batches_wait_for_their_bins_whatever_type_each_gives_a_column():
    follower, rows = Follower.of(), extract(BOOK, 1)
    follower.send(rows[:1].assign(months=None), month_end(0))
    follower.send(rows[1:3].assign(months="none given"), month_end(0))
    assert follower.portfolio.scores is None
    follower.send(rows[3:], month_end(1))
    shifts = follower.report().stability.inputs
    assert [(each.rows, each.reference_rows, each.moved) for each in shifts] == [(200, 200, False)] * 2


@pytest.mark.parametrize(
    ("table", "field", "said"),
    [
        (one_loan(loan="b", pd=7), "pd", "between 0 and 1"),
        (one_loan(loan="b", pd=None), "pd", "needs a PD"),
        (one_loan(loan="b", issued="2020-07-01"), "issued", "after 2020-06-30"),
        (one_loan(status="written off"), "status", "not declared"),
        (one_loan(status="bad", defaulted="2020-07-01"), "defaulted", "after 2020-06-30"),
        (one_loan(status="bad", defaulted="2019-07-01"), "defaulted", "before the decision"),
        (one_loan(status="bad").drop(columns="defaulted"), "columns.event_at", "no column"),
        (one_loan().rename(columns={"status": "state"}), "columns.outcome", "no column"),
        (one_loan(loan="b").drop(columns="ratio"), "features", "no column"),
        (one_loan(loan="b")[["loan", "status"]], "loan", "has not seen"),
        (one_loan(loan="0A"), "loan", "leading zeros"),
        (pd.concat([one_loan(), one_loan()]), "loan", "same ID"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(table, field, said):
    (follower := Follower.of()).send(one_loan(), month_end(0))
    with pytest.raises(BadInput, match=said) as refused:
        follower.send(table, month_end(5))
    assert refused.value.field == field


@pytest.mark.parametrize(
    "change",
    [
        {"forecast_id": "report_1"},
        {"approval_rate": 0.5},
        {"live_from": "2020-01-15"},
        {"features": ["status"]},
        {"segments": ["Region", "region"]},
        {"columns": COLUMNS | {"pd": "loan"}},
        {"outcome_window_days": 12},
    ],
)
def test_a_spec_that_cannot_work_is_refused(change):
    with pytest.raises(BadInput):
        Monitor.parse(SPEC | change)
