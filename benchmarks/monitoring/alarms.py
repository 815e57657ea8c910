"""False alarms and power, on simulated lenders."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.monitoring.histories import WATCH, Lender, history
from benchmarks.monitoring.lenders import WINDOW, Follower, changes, lend, month_end
from cldd_core.monitors import timing
from cldd_core.monitors.alarms import alarms, red_alarms
from cldd_core.monitors.excess import Excess
from cldd_core.monitors.outcomes import FALSE_RED, UPDATES, Outcomes
from cldd_core.monitors.portfolio import Changes, Portfolio
from cldd_core.monitors.stability import stability

TURN, FOLLOWED = 18, 18
"""Risk doubles from this vintage on, and the monitor is followed for so many months more."""


def false_alarms(lender: Lender, seeds: range) -> tuple[float, float]:
    """The share of runs that are ever red in 36 updates, and the share of updates with an amber alarm."""
    red = amber = 0
    for seed in seeds:
        raised = [
            {a.level for a in alarms(WATCH, each, Changes())}
            for each in history(lender, range(UPDATES), seed)
        ]
        red += any("red" in levels for levels in raised)
        amber += sum("amber" in levels for levels in raised)
    return red / len(seeds), amber / len(seeds) / UPDATES


def false_alarms_from_files(loans: int, seeds: range) -> tuple[float, float]:
    """The same through the whole intake, loan by loan."""
    red = amber = 0
    for seed in seeds:
        multiples = np.random.default_rng([seed, 1]).lognormal(-0.005, 0.1, UPDATES)
        book, follower, raised = lend(UPDATES, loans, seed, multiples.__getitem__), Follower.of(), []
        for month in range(UPDATES):
            follower.send(changes(book, month), month_end(month))
            raised.append({alarm.level for alarm in follower.plan.alarms})
        red += any("red" in levels for levels in raised)
        amber += sum("amber" in levels for levels in raised)
    return red / len(seeds), amber / len(seeds) / UPDATES


def is_red(portfolio: Portfolio) -> bool:
    return any(red_alarms(Outcomes(WATCH, portfolio)))


def psi_is_high(portfolio: Portfolio) -> bool:
    return stability(WATCH.spec, portfolio).scores.psi > 0.25


def mature_vintage_fails(portfolio: Portfolio) -> bool:
    """The usual back-test, on the newest mature vintage, with the same limit on false alarms."""
    risk = [v.risk for v in portfolio.vintages if timing.matures_on(v.month, WINDOW) <= portfolio.as_of][-1]
    found = Excess("", risk.loans, risk.bad, risk.pd, vintage_variance=(0.1 * risk.pd) ** 2)
    return found.test(1.25, FALSE_RED / UPDATES).failed


def months_to_alarm(
    rule, lender: Lender, seeds: range, turn: int = TURN, followed: int = FOLLOWED
) -> np.ndarray:
    """1 is the end of the first bad vintage's month. Infinite if the rule stays silent."""
    doubled = replace(lender, risk=lambda month: 2 if month >= turn else 1)
    runs = (enumerate(history(doubled, range(turn, turn + followed), seed), 1) for seed in seeds)
    return np.array([next((month for month, each in run if rule(each)), np.inf) for run in runs])


def sound(first_seed: int) -> Iterator[str]:
    yield "| Sound model | Runs | Ever red in 36 updates | Updates with amber |\n|---|---|---|---|"
    cases = {
        "300 loans a month": (Lender(300), 300),
        "100,000 loans a month": (Lender(100_000), 300),
        "100,000, defaults booked at month ends": (Lender(100_000, dating="month-end"), 60),
        "100,000, lent on the 1st, defaults every 30 days": (
            Lender(100_000, timing="every 30 days", dating="monthly"),
            60,
        ),
        "100,000, with risk always 1.1 times the PDs": (Lender(100_000, lambda _: 1.1), 60),
        "100,000, with risk always at the tolerance": (Lender(100_000, lambda _: 1.25), 60),
    }
    for name, (lender, runs) in cases.items():
        red, amber = false_alarms(lender, range(first_seed, first_seed + runs))
        yield f"| {name} | {runs} | {red:.1%} | {amber:.1%} |"
    red, amber = false_alarms_from_files(300, range(first_seed, first_seed + 20))
    yield f"| 300, from monthly files | 20 | {red:.1%} | {amber:.1%} |"


def power(first_seed: int) -> Iterator[str]:
    yield (
        "| Risk doubles | Alarm | Runs | Within 6 months | Within 9 | Median month "
        "|\n|---|---|---|---|---|---|"
    )
    even, late = Lender(1500), Lender(1500, timing="late")
    for name, lender, alarm, rule, runs, turn in (
        ("Defaults even over months 3 to 12", even, "This monitor", is_red, 1000, TURN),
        ("The same", even, "PSI over 0.25", psi_is_high, 100, TURN),
        ("The same", even, "Waiting for a vintage to mature", mature_vintage_fails, 200, TURN),
        ("Defaults peak late", late, "This monitor", is_red, 400, TURN),
        ("The same", late, "PSI over 0.25", psi_is_high, 100, TURN),
        ("The same", late, "Waiting for a vintage to mature", mature_vintage_fails, 200, TURN),
        ("Even, from day 90", Lender(1500, timing="even from day 90"), "This monitor", is_red, 400, TURN),
        ("Even, after only 12 sound months", even, "This monitor", is_red, 400, 12),
        ("Even, after 60 sound months", even, "This monitor", is_red, 200, 60),
        ("Even, from launch, with no older loans", even, "This monitor", is_red, 200, 0),
    ):
        months = months_to_alarm(rule, lender, range(first_seed, first_seed + runs), turn)
        median = f"{np.median(months):g}".replace("inf", "Never")
        yield (
            f"| {name} | {alarm} | {runs:,} | {np.mean(months <= 6):.1%} | {np.mean(months <= 9):.1%} | "
            f"{median} |"
        )
