"""Many monitored years, quickly: vintages' totals are drawn directly, and the real alarms judge them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.monitoring.lenders import COLUMNS, SPEC, TIMINGS, WINDOW, days, first_day, month_end, pd_at
from cldd_core.monitors import timing
from cldd_core.monitors.portfolio import Arrears, Bins, Counts, Portfolio, Totals, Vintage
from cldd_core.monitors.spec import Monitor, Watch
from cldd_core.monitors.tallies import EARLY_MONTHS, ranks

LEVELS = 40
PDS = pd_at((np.arange(LEVELS) + 0.5) / LEVELS)
APPROVED, SWAPPED_IN, SEGMENTS = 0.7, 4, 4
"""The swap-ins are the loans at the riskiest few levels."""
DECILES = np.append(np.full(10, 0.1), [0, 0])
RARE_CATEGORIES = np.array([0.5, 0.25, 0.12, 0.06, 0.03, 0.02, 0.01, 0.005, 0.002, 0.001, 0.001, 0.001])
INPUTS = {f"x{place}": DECILES if place < 14 else RARE_CATEGORIES for place in range(20)}
BINS = Bins(edges=list(range(9)))

# Every kind of test is switched on, since the promise is for all of them together.
WATCH = Watch(
    spec=Monitor.parse(
        SPEC
        | {"columns": COLUMNS | {"funded": "funded", "swap_in": "swap_in", "days_past_due": "late"}}
        | {"features": list(INPUTS), "segments": ["region"]}
    )
)


@dataclass(frozen=True)
class Lender:
    loans: int
    """A month."""
    risk: Callable[[int], float] = lambda _: 1
    """A vintage's true risk over its PDs, before it varies."""
    spread: float = 0.1
    timing: str = "even"
    dating: str = "daily"
    """Or "monthly": decisions are dated on the 1st. Or "month-end": defaults are."""


class _Drawn:
    """One vintage, with its whole future."""

    def __init__(self, lender: Lender, month: int, rng: np.random.Generator) -> None:
        self.month, self.start = month, first_day(month)
        self.applications = round(lender.loans / APPROVED)
        self.loans = rng.multinomial(rng.binomial(self.applications, APPROVED), np.full(LEVELS, 1 / LEVELS))
        multiple = lender.risk(month) * rng.lognormal(-(lender.spread**2) / 2, lender.spread)
        self.level = np.repeat(np.arange(LEVELS), rng.binomial(self.loans, np.minimum(PDS * multiple, 1)))
        count, length = len(self.level), 1 if lender.dating == "monthly" else month_end(month).day
        decided = self.start + days(rng.integers(0, length, count))
        on = decided + days(TIMINGS[lender.timing](rng.random(count)))
        if lender.dating == "month-end":
            on = (on.astype("datetime64[M]") + np.timedelta64(1, "M")).astype("datetime64[D]") - days(1)
        self.ages = timing.ticks(on) - timing.ticks(self.start)
        self.ages[on > decided + days(WINDOW)] = 10**6
        self.segment, self.mean_day = rng.integers(0, SEGMENTS, count), (length - 1) / 2
        self.scores = rng.multinomial(self.applications, DECILES).tolist()
        self.inputs = {name: rng.multinomial(self.applications, p).tolist() for name, p in INPUTS.items()}
        self.arrears = {
            age: Arrears(age=31 * age + 30, loans=rng.binomial(self.loans.sum(), 0.008 * age * multiple))
            for age in range(1, EARLY_MONTHS + 1)
        }

    def at(self, month: int) -> Vintage:
        come = self.ages < timing.MONTH * (month - self.month + 1)
        bad, pd, loans = (
            np.bincount(self.level[come], minlength=LEVELS),
            self.loans * PDS,
            int(self.loans.sum()),
        )
        ages, defaults = np.unique(self.ages[come], return_counts=True)
        segments = np.bincount(self.segment[come], minlength=SEGMENTS).tolist()

        def totals(levels: slice) -> Totals:
            return Totals(loans=self.loans[levels].sum(), pd=pd[levels].sum(), bad=bad[levels].sum())

        return Vintage.model_construct(
            month=self.start.item(),
            counts=Counts(applications=self.applications, funded=loans),
            risk=totals(slice(None)),
            swap_ins=totals(slice(-SWAPPED_IN, None)),
            grades=[],
            segments={
                "region": [Totals(loans=loans // SEGMENTS, pd=pd.sum() / SEGMENTS, bad=n) for n in segments]
            },
            mean_day=self.mean_day,
            defaults=dict(zip(ages.tolist(), defaults.tolist(), strict=True)),
            ranks=ranks(pd, bad, self.loans - bad),
            arrears={age: each for age, each in self.arrears.items() if age <= month - self.month},
            scores=self.scores,
            inputs=self.inputs,
        )


def history(lender: Lender, updates: range, seed: int) -> Iterator[Portfolio]:
    """The portfolio at the end of each of these months. Lending began in month 0."""
    rng = np.random.default_rng(seed)
    drawn, vintages = [_Drawn(lender, month, rng) for month in range(updates.stop)], {}
    for month in updates:
        for each in drawn[: month + 1]:
            if each.month not in vintages or month - each.month <= 13:
                vintages[each.month] = each.at(month)
        yield Portfolio.model_construct(
            as_of=month_end(month),
            vintages=list(vintages.values()),
            scores=BINS,
            inputs=dict.fromkeys(INPUTS, BINS),
            segments={"region": Bins(levels=["north", "south"])},
        )
