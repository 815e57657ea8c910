"""A simulated lender's loans, its monthly extracts, and a monitor that follows them in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from cldd_core.books.table import from_frame
from cldd_core.canonical import digest
from cldd_core.jobs import InMemory
from cldd_core.monitors.alarms import alarms
from cldd_core.monitors.intake import take_in
from cldd_core.monitors.job import MONITOR
from cldd_core.monitors.portfolio import Portfolio
from cldd_core.monitors.report import MonitorReport, UpdatePlan, UpdateRequest
from cldd_core.monitors.spec import Monitor, Watch

START, WINDOW = np.datetime64("2020-01"), 365
COLUMNS = {"id": "loan", "decided_at": "issued", "pd": "pd", "outcome": "status", "event_at": "defaulted"}
SPEC = {
    "name": "cards-live",
    "columns": COLUMNS,
    "features": ["ratio", "months"],
    "bad": ["bad"],
    "good": ["good"],
    "unresolved": ["current"],
    "outcome_window_days": WINDOW,
}

# Days from the decision to the default, from a uniform draw.
Timing = Callable[[np.ndarray], np.ndarray]
TIMINGS: dict[str, Timing] = {
    "even": lambda u: 61 + 304 * u,  # the third month on book to the twelfth
    "even from day 90": lambda u: 90 + 275 * u,
    "late": lambda u: 61 + 304 * np.sqrt(u),  # rising to a peak in the twelfth
    "every 30 days": lambda u: 90 + 30 * np.floor(10 * u),
}


def pd_at(quantile: np.ndarray) -> np.ndarray:
    """PDs with a mean of 7% and a Gini of about 0.45."""
    return expit(-2.905 + 0.9 * ndtri(quantile))


def first_day(month: int) -> np.datetime64:
    return (START + np.timedelta64(month, "M")).astype("datetime64[D]")


def month_end(month: int) -> date:
    return (first_day(month + 1) - np.timedelta64(1, "D")).item()


def days(counts: np.ndarray) -> np.ndarray:
    return np.asarray(counts).astype("timedelta64[D]")


def lend(
    months: int, loans: int, seed: int, risk: Callable[[int], float] = lambda _: 1, timing: str = "even"
) -> pd.DataFrame:
    """Every loan, with its whole future. `risk` gives a vintage's true risk over its PDs."""
    rng, rows = np.random.default_rng(seed), months * loans
    month, quantile = np.repeat(np.arange(months), loans), rng.uniform(1e-6, 1 - 1e-6, rows)
    starts = np.array([first_day(each) for each in range(months + 1)])
    issued = starts[month] + days(rng.random(rows) * np.diff(starts).astype(int)[month])
    scores = pd_at(quantile).round(5)
    bad = rng.random(rows) < scores * np.array([risk(each) for each in range(months)])[month]
    defaulted = np.where(bad, issued + days(TIMINGS[timing](rng.random(rows))), np.datetime64("NaT", "D"))
    return pd.DataFrame(
        {
            "loan": "L" + pd.RangeIndex(rows).astype(str),
            "issued": issued,
            "pd": scores,
            "ratio": (ndtri(quantile) + rng.normal(size=rows)).round(4),
            "months": rng.choice([12, 24, 36, 60], rows),
            "region": rng.choice(["north", "south", "west"], rows),
            "defaulted": defaulted,
        }
    )


def extract(book: pd.DataFrame, month: int) -> pd.DataFrame:
    """The whole book, as the lender knew it at a month's end."""
    day = pd.Timestamp(month_end(month))
    rows = book[book.issued <= day]
    bad, closed = rows.defaulted <= day, rows.issued + pd.Timedelta(days=WINDOW) <= day
    status = np.where(bad, "bad", np.where(closed, "good", "current"))
    return rows.assign(status=status, defaulted=rows.defaulted.where(bad))


def changes(book: pd.DataFrame, month: int) -> pd.DataFrame:
    """The rows that are new or different since the month before."""
    now = extract(book, month)
    return now[now.status != extract(book, month - 1).status.reindex(now.index)]


@dataclass
class Follower:
    """What the service does with each update, with a dict for its database."""

    watch: Watch
    portfolio: Portfolio
    blobs: dict[str, bytes]
    plan: UpdatePlan | None = None

    @classmethod
    def of(cls, promise: dict | None = None, **spec: object) -> Follower:
        monitor = Monitor.parse(SPEC | spec)
        return cls(Watch(spec=monitor, cutoff=monitor.cutoff, promise=promise), Portfolio(), {})

    def send(self, table: pd.DataFrame, as_of: date) -> list[str]:
        """Returns the codes of the alarms."""
        cells = from_frame(table, self.watch.spec)
        intake = take_in(self.watch, self.portfolio, cells, as_of, self.blobs.__getitem__)
        self.portfolio, totals = intake.portfolio, intake.portfolio.to_bytes()
        self.blobs |= {**intake.blobs, digest(totals): totals}
        self.plan = UpdatePlan(
            request=UpdateRequest(monitor_id="monitor", as_of=as_of, watch=self.watch),
            portfolio=digest(totals),
            changes=intake.changes,
            alarms=alarms(self.watch, self.portfolio, intake.changes),
            notes=intake.notes,
        )
        return [alarm.code for alarm in self.plan.alarms]

    def report(self) -> MonitorReport:
        inputs = InMemory(blobs=self.blobs)
        return MONITOR.run(self.plan, MONITOR.unit(), inputs)
