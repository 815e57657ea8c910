"""US Small Business Administration loans, replayed month by month through the financial crisis."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.monitoring.lenders import Follower
from cldd_core.monitors.report import MonitorReport

# `Term` is left out, since it all but gives the outcome away.
FEATURES = ["GrAppv", "NoEmp", "Portion"]
TRAINED_TO = "2003-12-31"
LAST_UPDATE = "2010-12-31"


def scored(folder: Path, window_days: int) -> pd.DataFrame:
    """With PDs from a logistic model of the loans approved up to 2003."""
    loans = pd.read_csv(
        folder / "sba-loans.csv", dtype={"loan": str}, parse_dates=["ApprovalDate", "ChgOffDate"]
    )
    loans["defaulted"] = loans.ChgOffDate.where(loans.MIS_Status == "CHGOFF")
    bad = (loans.defaulted - loans.ApprovalDate).dt.days <= window_days
    inputs, past = np.log1p(loans[FEATURES]), loans.ApprovalDate <= TRAINED_TO
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(inputs[past], bad[past])
    return loans.assign(issued=loans.ApprovalDate, pd=model.predict_proba(inputs)[:, 1])


def first_red(loans: pd.DataFrame, window_days: int, live_from: str) -> MonitorReport | None:
    follower = Follower.of(features=FEATURES, outcome_window_days=window_days, live_from=live_from)
    sent = pd.Series(dtype=str)
    for day in pd.date_range(live_from, LAST_UPDATE, freq="ME"):
        rows = loans[loans.issued <= day]
        bad, closed = rows.defaulted <= day, rows.issued + pd.Timedelta(days=window_days) <= day
        status = pd.Series(np.where(bad, "bad", np.where(closed, "good", "current")), rows.index)
        known = rows[["loan", "issued", "pd", *FEATURES]].assign(
            status=status, defaulted=rows.defaulted.where(bad)
        )
        if (changed := status != sent.reindex(status.index)).any():
            follower.send(known[changed], day.date())
            if any(alarm.level == "red" for alarm in follower.plan.alarms):
                return follower.report()
        sent = status
    return None


def replay(_: int) -> Iterator[str]:
    yield "| Window | Live from | First red | Why |\n|---|---|---|---|"
    for years, live_from in ((3, "2007-01-01"), (3, "2004-01-01"), (5, "2004-01-01")):
        window = round(365.25 * years)
        report = first_red(scored(Path(os.environ["CLDD_TEST_DATA"]), window), window, live_from)
        found = f"{report.as_of:%Y-%m} | {report.alarms[0].why}" if report else "Never | "
        yield f"| {years} years | {live_from[:7]} | {found} |"
