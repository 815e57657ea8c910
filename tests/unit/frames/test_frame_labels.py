from datetime import date

import numpy as np
import pandas as pd
import pytest

from cldd_core.books.storage import to_bytes
from cldd_core.books.table import from_frame, read_table
from cldd_core.errors import BadInput
from cldd_core.frames.frame import Frame
from cldd_core.frames.ids import features_csv
from cldd_core.frames.relabelling import read_changes
from cldd_core.frames.spec import SplitSpec
from cldd_core.frames.splitting import split_file
from cldd_core.policies.checkpoint import Scale
from cldd_core.policies.scores_file import read_scores
from tests.support.frames import UNDATED, Frozen
from tests.support.holdout import loans, manifest, with_columns

DATED = UNDATED | {
    "columns": {"id": "id", "outcome": "bad", "decided_at": "day", "event_at": "event", "known_at": "known"},
    "outcomes_final": False,
    "as_of": "2020-12-31",
    "outcome_window_days": 100,
}


def one_loan(bad, event=None, known=None):
    return {"id": ["a"], "day": "2020-01-01", "bad": bad, "event": event, "known": known}


def test_a_blank_outcome_is_unknown():
    seen = Frozen({"bad": [1, 0, 1, None, 0]}).outcomes().overall
    assert (seen.bad, seen.unresolved, seen.rate) == (2, 1, 0.5)


def test_outcomes_must_be_declared():
    with pytest.raises(BadInput, match="`good` and which `unresolved`"):
        Frozen({"bad": ["lost", "paid", "running"]}, bad=["lost"], good=[])
    with pytest.raises(BadInput, match="Choose from '1', '2'"):
        Frozen({"bad": [1, 2]}, bad=["yes"], good=[])


@pytest.mark.parametrize("dated", [True, False])
def test_an_immature_frame_gives_provisional_best_and_worst_cases(dated):
    table = {"bad": [1] * 8 + [0] * 72 + [None] * 20, "day": ["2020-01-01"] * 80 + ["2020-12-01"] * 20}
    frozen = Frozen(table, DATED, columns={"outcome": "bad", **({"decided_at": "day"} if dated else {})})
    report = frozen.outcomes()
    assert (report.overall.rate, report.overall.best_case, report.overall.worst_case) == (0.1, 0.08, 0.28)
    assert report.provisional


@pytest.mark.parametrize(
    ("loan", "as_of", "lag", "expected"),
    [
        (one_loan(1, "2020-04-10"), "2020-04-10", 0, "bad"),  # day 100 is inside the window
        (one_loan(1, "2020-04-11"), "2020-12-31", 0, "good"),
        (one_loan(1, "2020-02-01"), "2020-04-09", 0, "early_defaults"),
        (one_loan(1, "2020-02-01"), "2020-04-10", 1, "early_defaults"),
        (one_loan(1, "2020-02-01", "2020-06-01"), "2020-05-31", 0, "unresolved"),
        (one_loan(1, "2020-02-01", "2020-06-01"), "2020-06-01", 0, "bad"),
        (one_loan(1), "2020-12-31", 0, "bad"),
        (one_loan(0, "2020-02-01"), "2020-12-31", 0, "good"),
        (one_loan(None), "2020-12-31", 0, "unresolved"),
    ],
)
def test_what_was_known_of_one_loan(loan, as_of, lag, expected):
    seen = (
        Frozen(loan, DATED, reporting_lag_days=lag).outcomes(date.fromisoformat(as_of)).overall.model_dump()
    )
    seen["good"] = seen["mature"] - seen["bad"] - seen["unresolved"]
    assert [kind for kind in ("good", "bad", "unresolved", "early_defaults") if seen[kind]] == [expected]


def test_a_revision_is_never_backdated():
    frozen = Frozen(one_loan(0), DATED)
    table = from_frame(pd.DataFrame(one_loan(1, "2020-02-01", "2020-03-01")), frozen.manifest)
    frozen.batches.append(
        read_changes(
            table, frozen.frame, frozen.manifest, frozen.batches, frozen.manifest.as_of, date(2021, 6, 1)
        )
    )
    assert [frozen.outcomes(day).overall.bad for day in (date(2020, 12, 31), date(2021, 6, 1))] == [0, 1]


def test_prevalence_and_precision_by_lag():
    table = {
        "id": list("abcd"),
        "day": "2020-01-01",
        "bad": [1, 1, 0, 0],
        "known": None,
        "old": [0.2, 0.9, 0.1, 0.5],
    }
    table["event"] = ["2020-01-06", "2020-03-15", None, None]
    report = Frozen(table, DATED, columns=DATED["columns"] | {"incumbent_pd": "old"}).outcomes()
    lags = {lag.days: (lag.prevalence, lag.average_precision) for lag in report.lags}
    assert [lags[days] for days in (3, 7, 100)] == [
        (0, None),
        (0.25, pytest.approx(1 / 3)),
        (0.5, pytest.approx(5 / 6)),
    ]
    assert set(report.by) == {"decision", "eventual outcome", "score band"}


@pytest.mark.parametrize(
    ("added", "changes", "cause"),
    [
        (
            {"lost": lambda t: (t.status != "Fully Paid") * t.income},
            {"features": ["lost"]},
            "gives the outcome away",
        ),
        ({}, {"as_of": "31.03.2019"}, "year-month-day"),
        ({}, {"features": ["status"]}, "a model may not read"),
        ({"seen": "2020-03-01"}, {"features": ["seen"]}, "after the decision"),
        (
            {"seen": "2020-03-01"},
            {"columns": with_columns(features_as_of="seen")},
            "not on or before the decision",
        ),
        ({"loan": lambda t: t.status.rank(method="first").astype(int)}, {}, "order of the IDs"),
        ({"funded": 1}, {"population": "applicants", "columns": with_columns(funded="funded")}, "no decline"),
        ({}, {"eligibility": [{"column": "status", "values": ["Fully Paid"]}]}, "part of the outcome"),
    ],
)
def test_freezing_refuses(added, changes, cause):
    with pytest.raises(BadInput, match=cause):
        Frozen(loans().assign(**added), manifest(**changes))


def test_the_period_and_the_filter_choose_the_rows():
    table = loans()
    frozen = Frozen(
        table, manifest(period={"end": "2020-02-15"}, eligibility=[{"column": "Income", "min": 50}])
    )
    assert frozen.frame.ids.tolist() == table.query("issued <= '2020-02-15' and income >= 50").loan.tolist()


def test_generated_ids_keep_nothing_of_the_files_order():
    table = pd.DataFrame({"bad": [1] * 100 + [0] * 300, "x": np.arange(400) % 2})
    first, second = Frozen(table), Frozen(table[::-1])
    assert (first.known().bad == second.known().bad).all()
    assert abs(np.corrcoef(first.known().bad, np.arange(400))[0, 1]) < 0.15


def test_a_download_is_inert_in_a_spreadsheet_and_its_ids_come_back():
    ids = ["007", "7", "NA", "=1+1", "'=1+1", "-5", "a,b"]
    table = {
        "id": ids,
        "bad": [0] * 7,
        "@x": ["=cmd", "b", None, "b", "b", "b", "b"],
        "n": [-1.5, None, *range(5)],
    }
    frozen = Frozen(table, columns={"id": "id", "outcome": "bad"}, features=["@x", "n"])
    frame = Frame.from_bytes(to_bytes(frozen.frame.as_book()))
    header, *lines = features_csv(frame, frozen.manifest).decode().splitlines()
    assert (header, lines[2], lines[3]) == ('"id","\'@x","n"', '"007","\'=cmd",-1.5', '"7","b",')
    assert not any(line.startswith(('"=', '"-')) for line in lines)
    scored = "\n".join([f"{header},pd", *(f"{line},0.{place}" for place, line in enumerate(lines))])
    assert read_scores(scored.encode(), "id", frame.ids, Scale()).tolist() == [n / 10 for n in range(7)]


@pytest.mark.parametrize("decided_at", ["issued", None])
def test_a_split_shares_no_entity_and_keeps_time_in_order(tmp_path, decided_at):
    loans().assign(customer=lambda t: t.index % 900).to_csv(tmp_path / "all.csv", index=False)
    done = split_file(
        tmp_path / "all.csv", SplitSpec(entity="customer", decided_at=decided_at), tmp_path / "out"
    )
    parts = [pd.read_csv(path) for path in done.rows]
    assert sum(part.customer.nunique() for part in parts) == 900
    assert sum(map(len, parts)) == 1200 - done.left_out
    assert len(parts[2]) == pytest.approx(360, abs=40)
    if decided_at:
        assert parts[0].issued.max() < parts[1].issued.min() <= parts[1].issued.max() < parts[2].issued.min()
    with pytest.raises(BadInput, match="exists"):
        split_file(tmp_path / "all.csv", SplitSpec(), tmp_path / "out")


@pytest.mark.parametrize("frozen_on", ["2009-12-31", "2014-08-31"])
def test_sba_loans_as_known_on_two_days(real_data, frozen_on):
    columns = {"id": "loan", "outcome": "MIS_Status", "decided_at": "ApprovalDate", "event_at": "ChgOffDate"}
    spec = DATED | {
        "columns": columns,
        "bad": ["CHGOFF"],
        "good": [],
        "outcome_window_days": 1826,
        "as_of": frozen_on,
    }
    frozen = Frozen(read_table(real_data / "sba-loans.csv"), spec, features=["NoEmp"])
    early = frozen.outcomes(date(2009, 12, 31)).overall
    assert (early.decided, early.mature, early.bad, early.unresolved) == (2066, 965, 60, 0)
    assert (early.open, early.early_defaults) == (1101, 231)
    if frozen_on == "2014-08-31":
        assert (frozen.outcomes().overall.mature, frozen.outcomes().overall.bad) == (2050, 542)
    with pytest.raises(BadInput, match="'ChgOffPrinGr': It gives the outcome away"):
        Frozen(read_table(real_data / "sba-loans.csv"), spec, features=["ChgOffPrinGr"])


def test_real_declines_carry_no_label(real_data):
    spec = UNDATED | {"population": "applicants", "columns": {"outcome": "DEFAULT", "funded": "CARDHLDR"}}
    table = read_table(real_data / "card-applications.csv")
    frozen = Frozen(table, spec, features=["AGE", "INCOME"])
    assert (len(frozen.frame), frozen.known().resolved.sum(), frozen.known().bad.sum()) == (
        13_444,
        10_499,
        996,
    )
    with pytest.raises(BadInput, match=r"'EXP_INC': It gives the decision away.*'EXPRATIO'"):
        Frozen(table, spec, features=["AGE", "EXP_INC", "EXPRATIO"])
