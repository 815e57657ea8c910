"""The signs that come before red: early arrears, a segment going wrong, and outcomes that do not arrive."""

from collections.abc import Iterator

import numpy as np

from cldd_core.monitors import binning
from cldd_core.monitors.excess import Excess
from cldd_core.monitors.outcomes import Outcomes, scaled, sums
from cldd_core.monitors.portfolio import Portfolio, Totals
from cldd_core.monitors.report import RiskTest
from cldd_core.monitors.tallies import EARLY_MONTHS
from cldd_core.monitors.timing import MONTH, tick
from cldd_core.stats.arrays import Flags

FALSE_WARNING = 0.005
"""In one update, for each kind."""
ARREARS_REFERENCE_MONTHS = 12
SILENT_MONTHS = 3
WATCHED_MONTHS = 12
"""How long after it matures a vintage can still raise a warning."""


def watched(outcomes: Outcomes) -> Flags:
    development = outcomes.development
    return outcomes.live & (development.ages < development.oldest + MONTH * WATCHED_MONTHS)


def early_arrears(outcomes: Outcomes, portfolio: Portfolio) -> RiskTest | None:
    """Each young vintage's arrears, against those of the year before it at the same age."""
    assert portfolio.as_of
    limits, today = outcomes.watch.spec.limits, tick(portfolio.as_of)
    aged = [(today - tick(each.month), each) for each in outcomes.vintages]
    earlier = [v for age, v in aged if EARLY_MONTHS < age // MONTH <= EARLY_MONTHS + ARREARS_REFERENCE_MONTHS]
    rows = []
    for age, vintage in aged:
        if (reading := vintage.arrears.get(month := age // MONTH)) is not None:
            # A reading from earlier in its month would have had less time to show arrears.
            alike = [v for v in earlier if month in v.arrears and v.arrears[month].age >= age - 3]
            if lent := sum(v.risk.loans for v in alike):
                behind = sum(v.arrears[month].loans for v in alike) + 0.5
                expected = vintage.risk.loans * behind / lent
                error = expected**2 * (1 / behind + limits.vintage_spread**2 / len(alike))
                rows.append((vintage.risk.loans, reading.loans, expected, error))
    if not rows:
        return None
    loans, behind_now, due, errors = np.array(rows).T
    spread = limits.vintage_spread**2 * float(due @ due)
    found = Excess("early arrears", int(loans.sum()), int(behind_now.sum()), due.sum(), errors.sum(), spread)
    return found.test(limits.tolerance, FALSE_WARNING)


def segment_tests(outcomes: Outcomes, portfolio: Portfolio) -> list[RiskTest]:
    found = list(_segments(outcomes, portfolio))
    return [each.test(outcomes.watch.spec.limits.tolerance, FALSE_WARNING / len(found)) for each in found]


def silence(outcomes: Outcomes) -> Excess | None:
    """The last months' defaults, if they are shown to be under half what this book's own record implies."""
    everything = outcomes.so_far("", outcomes.risk, outcomes.live)
    if not everything.defaults:
        # With none at all there is no curve, and only mature vintages are sure to have had theirs due.
        mature = outcomes.so_far(
            "all the mature vintages", outcomes.risk, outcomes.live & outcomes.development.mature
        )
        return mature if _too_few(mature) else None
    if not outcomes.development.curve.learned:
        return None
    recent = outcomes.lately(SILENT_MONTHS, outcomes.risk[1])
    before = (everything.defaults - recent.defaults) / max(everything.expected - recent.expected, 1e-9)
    recent = scaled(recent, min(before, 1))
    return recent if _too_few(recent) else None


def _too_few(excess: Excess) -> bool:
    return 1 - excess.chance_of_at_least(excess.defaults + 1, 0.5) < FALSE_WARNING


def _segments(outcomes: Outcomes, portfolio: Portfolio) -> Iterator[Excess]:
    among = watched(outcomes)
    for column, bins in portfolio.segments.items():
        names = [binning.OTHER, binning.BLANK, *bins.levels]
        padded = [[*each.segments[column], *[Totals()] * len(names)] for each in outcomes.vintages]
        for code, name in enumerate(names):
            if (totals := sums([each[code] for each in padded]))[0] @ among:
                yield outcomes.so_far(f"{column}: {name}", totals, among)
