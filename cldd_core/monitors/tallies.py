"""From one vintage's loans to its totals."""

from datetime import date, timedelta

import numpy as np

from cldd_core.monitors import timing
from cldd_core.monitors.binning import MOST_SEGMENT_LEVELS
from cldd_core.monitors.loans import BAD, GOOD, OPEN, Loans
from cldd_core.monitors.portfolio import Arrears, Counts, Overrides, Ranks, Totals, Vintage
from cldd_core.monitors.reading import day_number
from cldd_core.monitors.spec import Monitor, Watch
from cldd_core.stats.arrays import Flags, Floats, Index
from cldd_core.stats.metrics import totals_by_score
from cldd_core.stats.validation import GRADE_EDGES, bin_of

GRACE_DAYS = 45
"""Files come monthly, so news this old is late."""
EARLY_MONTHS = 4


def horizon(spec: Monitor, as_of: date) -> date:
    """The last day whose defaults have all reached the files."""
    return as_of - timedelta(spec.reporting_lag_days)


def is_settled(spec: Monitor, month: date, as_of: date) -> bool:
    """Whether time alone can no longer change a vintage's totals."""
    return (horizon(spec, as_of) - timing.matures_on(month, spec.outcome_window_days)).days > GRACE_DAYS


def tally(watch: Watch, before: Vintage, loans: Loans, as_of: date) -> Vintage:
    spec, funded = watch.spec, loans.funded
    last_day, closes = day_number(horizon(spec, as_of)), loans.decided + spec.outcome_window_days
    defaulted, unresolved = funded & (loans.state == BAD), funded & (loans.state == OPEN)
    in_window = defaulted & (loans.defaulted <= closes)
    unheard = unresolved & (loans.listed < closes)
    overdue = unheard & ~loans.vanished & (closes + GRACE_DAYS < last_day)
    counts = Counts(
        applications=len(loans),
        funded=funded.sum(),
        bad=in_window.sum(),
        bad_after_window=(defaulted & ~in_window).sum(),
        good=(funded & (loans.state == GOOD)).sum(),
        open=(unresolved & ~loans.vanished).sum(),
        vanished=(unresolved & loans.vanished).sum(),
        overdue=overdue.sum(),
        unaccounted=(overdue | (unheard & loans.vanished)).sum(),
    )
    counted = in_window & (loans.defaulted <= last_day)
    pd, bad, start = np.nan_to_num(loans.pd[funded]), counted[funded], timing.tick(before.month)
    ages, defaults = np.unique(
        timing.ticks(loans.defaulted[counted & loans.dated]) - start, return_counts=True
    )
    days = loans.decided[funded] - day_number(before.month)
    found = {
        "counts": counts,
        "risk": Totals(loans=len(pd), pd=pd.sum(), bad=bad.sum()),
        "swap_ins": _grouped(loans.swap_in[funded].astype(np.intp), 2, pd, bad)[1],
        "grades": _grouped(bin_of(pd), len(GRADE_EDGES) - 1, pd, bad),
        "segments": {
            name: _trimmed(_grouped(codes.astype(np.intp), MOST_SEGMENT_LEVELS + 2, pd, bad))
            for name, codes in zip(spec.segments, loans.segments[funded].T, strict=True)
        },
        "mean_day": float(np.average(days, weights=pd + 1e-12)) if len(pd) else 15.0,
        "defaults": dict(zip(ages.tolist(), defaults.tolist(), strict=True)),
        "ranks": ranks(*totals_by_score(pd, pd, bad, ~bad)) if bad.any() else None,
    }
    if spec.columns.amount:
        found["amount"], found["bad_amount"] = (
            float(np.nansum(loans.amount[r])) for r in (funded, in_window)
        )
    if watch.cutoff is not None:
        above, within = loans.pd > watch.cutoff, loans.pd <= watch.cutoff
        found["overrides"] = Overrides(
            above_cutoff=above.sum(),
            funded_above=(above & funded).sum(),
            within_cutoff=within.sum(),
            declined_within=(within & ~funded).sum(),
        )
    age = timing.tick(as_of) - start
    if spec.columns.days_past_due and 1 <= age // timing.MONTH <= EARLY_MONTHS:
        behind = defaulted | (unresolved & (loans.days_past_due >= spec.limits.arrears_days))
        found["arrears"] = {**before.arrears, age // timing.MONTH: Arrears(age=age, loans=behind.sum())}
    return before.model_copy(update=found)


def ranks(pd: Floats, bad: Floats, rest: Floats) -> Ranks | None:
    """From the sums of PDs, of defaults and of other loans at each score, lowest first. DeLong's variance."""
    defaults, others = bad.sum(), rest.sum()
    if not (defaults and others and pd.sum()):
        return None
    rest_below, bad_above = (rest.cumsum() - rest / 2) / others, 1 - (bad.cumsum() - bad / 2) / defaults
    auc = bad @ rest_below / defaults
    variance = bad @ (rest_below - auc) ** 2 / defaults**2 + rest @ (bad_above - auc) ** 2 / others**2
    # With right PDs, a default's mean place among all the loans is the same at any age.
    loans = bad + rest
    place = pd @ (loans.cumsum() - loans / 2) / (pd.sum() * loans.sum())
    implied = min((2 * place - 1) * loans.sum() / others, 1)
    # A few defaults say little about their own spread, so add one at random.
    return Ranks(gini=2 * auc - 1, variance=4 * variance + 1 / (3 * defaults**2), implied=implied)


def _grouped(group: Index, groups: int, pd: Floats, bad: Flags) -> list[Totals]:
    sums = (np.bincount(group, values, groups).tolist() for values in (None, pd, bad))
    return [Totals(loans=loans, pd=risk, bad=defaults) for loans, risk, defaults in zip(*sums, strict=True)]


def _trimmed(totals: list[Totals]) -> list[Totals]:
    return totals[: max((place + 1 for place, each in enumerate(totals) if each.loans), default=0)]
